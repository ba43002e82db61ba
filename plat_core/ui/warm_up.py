"""Load the pages' libraries while the Home page is being read, so that the first click is quick."""

import threading
from importlib import import_module

import streamlit as st

_MODULES = ("training", "training_form", "results", "explain", "enrichment_views", "story", "reading")
_loading = threading.Lock()


@st.cache_resource(show_spinner=False)
def start() -> None:
    threading.Thread(target=_load, daemon=True).start()


def wait() -> None:
    """Let the loading end, since two threads that import one package can see it half made."""
    with _loading:
        pass


def _load() -> None:
    with _loading:
        for name in _MODULES:
            import_module(f"{__package__}.{name}")
