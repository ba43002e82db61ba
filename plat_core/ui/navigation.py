"""The pages, in the order of a first visit, and the ways from one to another."""

from pathlib import Path
from typing import NoReturn

import streamlit as st

from plat_core.errors import InputError
from plat_core.paths import APP_FOLDER
from plat_core.ui.text import plain

SECTIONS = {
    "": {"home": "Home"},
    "1 · Choose data": {"data": "Data", "simulate": "Simulate"},
    "2 · Train": {"train": "Train", "results": "Results"},
    "3 · Understand": {
        "story": "Story",
        "network": "Network",
        "explain": "Explain",
        "genes": "Genes",
        "shap_values": "SHAP",
        "enrichment": "Enrichment",
        "controls": "Controls",
        "hybrid": "Inside BAH",
    },
    "4 · Use and share": {
        "report": "Report",
        "panel": "Gene panel",
        "predict": "Predict",
        "compare": "Compare",
        "runs": "Runs",
    },
    "Research": {"studies": "Studies"},
}
_CHART_DOWNLOADS = Path(__file__).with_name("chart_downloads.js").read_text(encoding="utf-8")


def _path(page: str) -> str:
    return str(APP_FOLDER / "pages" / f"{page}.py")


def show_page() -> None:
    st.set_page_config(page_icon=APP_FOLDER / "assets" / "icon.svg", layout="wide", initial_sidebar_state=220)
    # Streamlit leaves a sixth of a projector's height empty above the title.
    st.html("<style>.stMainBlockContainer {padding: 3.2rem 2.5rem 3rem}</style>")
    st.sidebar.html(f"<script>{_CHART_DOWNLOADS}</script>", unsafe_allow_javascript=True)
    sections = {
        section: [st.Page(_path(page), title=title, default=page == "home") for page, title in pages.items()]
        for section, pages in SECTIONS.items()
    }
    page = st.navigation(sections, expanded=True)
    st.set_page_config(page_title=f"{page.title} · PLAT")
    try:
        page.run()
    except (InputError, OSError) as error:
        st.error(plain(error))


def link(page: str, label: str, **query: str) -> None:
    st.page_link(_path(page), label=f":primary[**{label}** →]", query_params=query)


def go_to(page: str) -> NoReturn:
    st.switch_page(_path(page))


def nothing_to_show(message: str, **links: str) -> NoReturn:
    """End the page with what to do first. ``message`` is Markdown; ``links`` maps pages to their labels."""
    st.info(message)
    for page, label in links.items():
        link(page, label)
    st.stop()
