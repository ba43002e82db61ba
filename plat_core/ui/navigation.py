"""The pages, in the order of a first visit, and the ways from one to another."""

from pathlib import Path
from typing import NoReturn

import streamlit as st

from plat_core.errors import InputError, explain_failure
from plat_core.paths import APP_FOLDER
from plat_core.ui import warm_up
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
        "enrichment": "Enrichment",
    },
    "4 · Use and share": {
        "report": "Report",
        "predict": "Predict",
        "panel": "Gene panel",
        "compare": "Compare",
        "runs": "Runs",
    },
    "Go deeper": {
        "controls": "Controls",
        "shap_values": "SHAP",
        "studies": "Studies",
        "hybrid": "Inside BAH",
    },
}
FIRST_STEPS = {"home": "Run the breast cancer example", "train": "Train on other data"}
"""The links of a page that needs a run and has none."""
CAUTION = "page-caution"
"""Where ``st.session_state`` holds the caution that the open page shows, for its downloads to carry."""
_FAULT = (
    "PLAT could not finish this page. Your files and saved runs are unchanged. Reload the page to try again. "
    "If it happens again, report the message in the terminal where PLAT was started."
)
_STYLE = Path(__file__).with_name("style.css")
_CHART_DOWNLOADS = Path(__file__).with_name("chart_downloads.js").read_text(encoding="utf-8")


def _path(page: str) -> str:
    return str(APP_FOLDER / "pages" / f"{page}.py")


def show_page() -> None:
    st.set_page_config(page_icon=APP_FOLDER / "assets" / "icon.svg", layout="wide", initial_sidebar_state=220)
    st.html(_STYLE)
    st.sidebar.html(f"<script>{_CHART_DOWNLOADS}</script>", unsafe_allow_javascript=True)
    sections = {
        section: [st.Page(_path(page), title=title, default=page == "home") for page, title in pages.items()]
        for section, pages in SECTIONS.items()
    }
    page = st.navigation(sections, expanded=True)
    st.set_page_config(page_title=f"{page.title} · PLAT")
    warm_up.wait()
    st.session_state.pop(CAUTION, None)
    try:
        page.run()
    except (InputError, OSError) as error:
        show_failure(error)


def show_failure(error: Exception) -> bool:
    """Stand in for Streamlit's error box, in pages, fragments and callbacks alike."""
    st.error(plain(explain_failure(error) or _FAULT))
    return True


def offer_hybrid_page() -> None:
    """Show the link to Inside BAH. It takes a style, since the pages are listed before one opens its run."""
    st.html('<style>a[href$="/hybrid"] {display: flex !important}</style>')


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
