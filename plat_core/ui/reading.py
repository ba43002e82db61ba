"""The form that takes users' files, for the Data and Predict pages."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st

from plat_core.data.cohort import Measurements
from plat_core.data.reading import read_measurements
from plat_core.data.reading.files import file_kind
from plat_core.data.reading.sheet import read_sheets
from plat_core.data.reading.source import Source
from plat_core.data.reading.workbook import worksheet_names
from plat_core.data.scale import SCALE_NAMES
from plat_core.errors import InputError
from plat_core.paths import user_path
from plat_core.ui.memory import remembered
from plat_core.ui.text import plain
from plat_core.ui.uploads import uploaded_paths
from plat_core.ui.widgets import kept, progress_bar

_UPLOAD, _PATH = "Upload", "Give paths (for large files)"
_AUTOMATIC = "Work it out"
_ASK_FIRST_BYTES = 200 * 2**20
_EXPRESSION_HELP = (
    "A table of genes and samples (CSV, TSV, Excel, Parquet, h5ad, GCT or a GEO series matrix, packed or "
    "not), or one HTSeq, STAR or Salmon file for each sample."
)
_SHEET_HELP = (
    "A table with each sample's id and what is known about it, or a CLS file. It is not needed where the "
    "expression file holds the labels."
)


def file_form(key: str, *, listed_only: bool = False) -> Measurements | None:
    """Ask for files and read them. Until that succeeds, show why not and return None.

    The same object is returned for as long as the files and the choices stay the same. With
    ``listed_only``, samples that the sheet lacks are not loaded.
    """
    uploading = (
        st.radio(
            "Files",
            [_UPLOAD, _PATH],
            horizontal=True,
            label_visibility="collapsed",
            **kept(f"{key}-way"),
        )
        == _UPLOAD
    )

    def ask(label: str, name: str, help: str) -> list[Path]:
        if uploading:
            return uploaded_paths(label, key=f"{key}-{name}", several=name == "expression", help=help)
        typed = st.text_input(label, help=help, **kept(f"{key}-{name}-path")).strip("\"' ")
        return [user_path(typed).absolute()] if typed else []

    try:
        left, right = st.columns(2)
        with left:
            expression = ask(
                "Expression file" + ("s" if uploading else " or folder"), "expression", _EXPRESSION_HELP
            )
        with right:
            samples = ask("Sample sheet", "samples", _SHEET_HELP)
        if not expression:
            return None
        source = Source(
            expression=expression, samples=samples[0] if samples else None, listed_only=listed_only
        )
        with st.expander("Choose samples, or overrule how the files are read"):
            source = _overrule(key, source)
            probes = ask("Probe table", "probes", "For arrays: a table of probe ids and their gene symbols.")
        return _read(key, replace(source, probes=probes[0] if probes else None), uploaded=uploading)
    except InputError as error:
        st.error(plain(error))
        return None


def _overrule(key: str, source: Source) -> Source:
    # Choices about one file make no sense for the next, so the widgets are named after the files.
    key = f"{key}-{source.expression[0]}"
    files = source.fingerprint()

    def select(label: str, options: Mapping[Any, str]) -> Any:
        return st.selectbox(
            label,
            [None, *options],
            format_func=lambda option: options.get(option, _AUTOMATIC),
            width=230,
            **kept(f"{key}-{label}"),
        )

    def worksheet(label: str, path: Path | None) -> str | None:
        if path is None or path.is_dir():
            return None
        names = remembered(
            label, files, lambda: worksheet_names(path) if file_kind(path) == "workbook" else []
        )
        return select(label, {name: name for name in names}) if len(names) > 1 else None

    with st.container(horizontal=True):
        source = replace(
            source,
            scale=select(
                "The values are", {scale: SCALE_NAMES[scale] for scale in ("counts", "linear", "log")}
            ),
            genes_in=select("The genes are", {"rows": "the rows", "columns": "the columns"}),
            decimal=select("Decimal mark", {"point": "point: 1.5", "comma": "comma: 1,5"}),
            worksheet=worksheet("Worksheet with the values", source.expression[0]),
            samples_worksheet=worksheet("Worksheet with the samples", source.samples),
            value_column=st.text_input(
                "Column of per-sample files",
                placeholder="such as TPM",
                width=230,
                **kept(f"{key}-measure"),
            )
            or None,
        )
        if (path := source.samples) is None:
            return source
        tab = source.samples_worksheet
        frame = remembered("sheet", (files, tab), lambda: read_sheets(path, tab)[-1].frame)
        source = replace(source, id_column=select("Column of sample ids", {name: name for name in frame}))
    with st.container(horizontal=True):
        groupings = [name for name in frame if 1 < frame[name].nunique() <= min(200, len(frame) / 2)]
        columns = st.multiselect("Load only some samples, by", groupings, **kept(f"{key}-where"))
        where = {
            name: st.multiselect(
                plain(name),
                sorted(set(frame[name]) - {""}),
                **kept(f"{key}-where-{name}"),
            )
            for name in columns
        }
    return replace(source, where={name: values for name, values in where.items() if values})


def _read(key: str, source: Source, *, uploaded: bool) -> Measurements | None:
    def read() -> Measurements:
        with progress_bar() as progress:
            measurements = read_measurements(**vars(source), cache=not uploaded, progress=progress)
        if not uploaded:
            return measurements
        # The command that repeats a run names the user's own files, not their passing copies.
        names = {str(path): path.name for path in (*source.expression, source.samples, source.probes) if path}
        return replace(measurements, arguments=[names.get(word, word) for word in measurements.arguments])

    fingerprint, asked = source.fingerprint(), f"{key}-asked"
    size = sum(path.stat().st_size for path in source.expression_files()[0])
    if size > _ASK_FIRST_BYTES and st.session_state.get(asked) != fingerprint:
        st.info(f"That is {size / 2**20:,.0f} MB. To load only some of the samples, choose them above first.")
        st.button(
            "Read",
            key=f"{key}-go",
            type="primary",
            on_click=st.session_state.update,
            args=[{asked: fingerprint}],
        )
        return None
    return remembered(key, fingerprint, read)
