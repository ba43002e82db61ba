"""Buttons that destroy something, and that a double click presses once.

The page is redrawn between the two clicks, so the second may land on the button of the next thing in a list.
"""

import time
from collections.abc import Callable

import streamlit as st

_DOUBLE_CLICK_SECONDS = 0.6
_ACTED = "last-destroyed"


def destructive_button(label: str, action: Callable[[], object], *, key: str) -> None:
    """A button that acts at once, unless something was destroyed a moment ago. ``key`` names its subject."""

    def act() -> None:
        if time.monotonic() > st.session_state.get(_ACTED, 0) + _DOUBLE_CLICK_SECONDS:
            _act(action)

    st.button(label, key=key, on_click=act)


def delete_button(subject: str, action: Callable[[], object], *, key: str) -> None:
    """A Delete button that asks first. ``subject`` is Markdown, and ``key`` names it."""
    if st.button("Delete", key=key):
        _confirm(subject, action, key)


@st.dialog("Delete?")
def _confirm(subject: str, action: Callable[[], object], key: str) -> None:
    st.write(f"{subject} will be gone for good.")
    if st.button("Delete for good", type="primary", key=f"confirm-{key}"):
        _act(action)
        st.rerun()


def _act(action: Callable[[], object]) -> None:
    action()
    st.session_state[_ACTED] = time.monotonic()
