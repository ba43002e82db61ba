"""Load what the next click needs while a page is being read, so that the click is quick."""

import threading
from importlib import import_module

import streamlit as st

from plat_core.runs.launch import keep_spare

_MODULES = (
    *("training", "training_form", "results", "explain", "enrichment_views", "story"),
    *("reading", "preview", "audit", "public_data"),
)
_loading = threading.Lock()


@st.cache_resource(show_spinner=False)
def start() -> None:
    threading.Thread(target=_load, daemon=True).start()


def wait() -> None:
    """Let the loading end, since two threads that import one package can see it half made."""
    with _loading:
        pass


def prepare_for_files() -> None:
    """Load Plotly in the browser, and the gene tables here, while the user is choosing files."""
    from plat_core.data.gene_ids import map_genes
    from plat_core.figures.theme import new_figure
    from plat_core.ui.widgets import chart

    with st.sidebar:  # out of sight: style.css hides all of it but the links
        chart(new_figure())
    map_genes([])


def _load() -> None:
    with _loading:
        for name in _MODULES:
            import_module(f"{__package__}.{name}")
    keep_spare()
