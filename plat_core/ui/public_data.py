"""Download a public cohort, choose among its samples, and load it."""

import pandas as pd
import streamlit as st

from plat_core.data.cohort import Measurements
from plat_core.data.downloads import Download, describe_size
from plat_core.data.public import XENA, load_public, public_download, public_sheet
from plat_core.errors import InputError
from plat_core.ui.text import plain
from plat_core.ui.widgets import progress_bar

_GEO = "geo"
_MOST_VALUES = 200


def public_data_form() -> Measurements | None:
    """Draw the form. Returns the data in the run in which the user loads them. Only a click asks a server."""
    titles = {name: cohort.title for name, cohort in XENA.items()} | {_GEO: "A GEO series, by accession"}
    name = st.selectbox("Public cohort", list(titles), format_func=titles.__getitem__)
    if name == _GEO:
        name = st.text_input("Accession", placeholder="GSE2034").strip().upper()
        if not name:
            return None
    else:
        st.caption(f"{XENA[name].summary} {XENA[name].credit}")
    try:
        download = public_download(name)
        if download.missing:
            _offer(download)
            return None
        where = _choose_samples(_sheet(name, download.files[0].path.stat().st_mtime_ns), name)
        probes = None if name in XENA else _ask_for_probes()
        if where is not None and st.button("Load these samples", type="primary"):
            with progress_bar() as progress:
                return load_public(name, where=where, progress=progress, probes=probes)
    except InputError as error:
        st.error(plain(error))
    return None


def fetch_button(download: Download, label: str) -> None:
    """A button that downloads under a progress bar, and then draws the page again."""
    if st.button(label, type="primary"):
        with progress_bar() as progress:
            download.fetch(progress)
        st.rerun()


def _offer(download: Download) -> None:
    sizes = st.session_state.setdefault("download-sizes", {})
    if download.title in sizes:
        st.caption("It is downloaded once and kept on this computer. Stay on this page until it is done.")
        fetch_button(download, f"Download ({describe_size(sizes[download.title])})")
        return
    st.caption("This needs the internet. Only the file's name is sent; nothing of yours is.")
    if st.button("Check its size", type="primary"):
        with st.spinner("Asking the server"):
            sizes[download.title] = download.size()
        st.rerun()


@st.cache_data(max_entries=4, show_spinner="Reading the sample sheet")
def _sheet(name: str, modified: int) -> pd.DataFrame:
    return public_sheet(name)


def _choose_samples(sheet: pd.DataFrame, name: str) -> dict[str, list[str]] | None:
    """The values to keep in each chosen column, or None while no sample has them all."""
    counts = sheet.nunique()
    columns = st.multiselect(
        "Choose samples by",
        counts.index[counts.between(2, _MOST_VALUES)],
        placeholder="All samples",
        help="Fewer samples, such as those of one tissue, load faster and need less memory.",
        key=f"choose-{name}",
    )
    where, kept = {}, pd.Series(True, index=sheet.index)
    for column in columns:
        values = sorted(sheet[column].dropna().unique())
        if chosen := st.multiselect(plain(column), values, placeholder="Any", key=f"choose-{name}-{column}"):
            where[column] = chosen
            kept &= sheet[column].isin(chosen)
    if not kept.any():
        st.warning("No sample has all of these values. Remove one of them.")
        return None
    st.caption(f"{kept.sum():,} of {len(sheet):,} samples chosen.")
    return where


def _ask_for_probes() -> str | None:
    path = st.text_input(
        "Path of a probe table (optional)",
        help="A GEO series names its rows by probe. Pathways need a table of probes and gene symbols, "
        "such as the platform's annotation file.",
    )
    return path.strip() or None
