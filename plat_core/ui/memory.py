"""Results that a browser session keeps between clicks."""

from collections.abc import Callable
from typing import TypeVar

import streamlit as st

_Result = TypeVar("_Result")


def remembered(name: str, fingerprint: object, work: Callable[[], _Result]) -> _Result:
    """Do the work once in this browser session, and again only when the fingerprint changes."""
    slot = f"remembered-{name}"
    if slot not in st.session_state or st.session_state[slot][0] != fingerprint:
        st.session_state.pop(slot, None)  # two large matrices may not fit in memory together
        st.session_state[slot] = fingerprint, work()
    return st.session_state[slot][1]
