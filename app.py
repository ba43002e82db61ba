"""The dashboard: start it with ``plat`` or ``streamlit run app.py``."""

import streamlit as st

from plat_core.ui import navigation
from plat_core.ui.access import Access


def main() -> None:
    navigation.show_page()


access = Access()
app = st.App(
    main, middleware=access.middleware, lifespan=access.announce, on_script_error=navigation.show_failure
)
