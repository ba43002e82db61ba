"""The dashboard: start it with ``plat`` or ``streamlit run app.py``."""

import os

import streamlit as st

from plat_core.ui import navigation
from plat_core.ui.access import Access


def main() -> None:
    navigation.show_page()


# When the server is killed, a child process frees its worker's semaphores, and would warn that it has.
os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")

access = Access()
app = st.App(
    main, middleware=access.middleware, lifespan=access.announce, on_script_error=navigation.show_failure
)
