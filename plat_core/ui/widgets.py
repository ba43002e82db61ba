"""Charts, tables, downloads and progress, the same way on every page."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import plotly.graph_objects as go
import streamlit as st

from plat_core.errors import InputError
from plat_core.figures.theme import CHART_CONFIG, FADED
from plat_core.progress import Progress
from plat_core.ui.navigation import CAUTION
from plat_core.ui.text import plain

if TYPE_CHECKING:
    import pandas as pd


def kept(key: str) -> dict[str, Any]:
    """The options of a widget whose value lasts while other pages are visited."""
    return {"key": key, "persist_state": "session"}


def number_box(label: str, low: float, high: float, value: Any, *, step: Any = 1, **options: Any) -> Any:
    """A number from ``low`` to ``high``. Any other ends the page with the reason.

    Streamlit's own limits keep such a number in the browser, and a button then goes ahead with the one before.
    """
    number = st.number_input(label, value=value, step=step, **options)
    if number is not None and not low <= number <= high:
        raise InputError(f"{label} must be from {low:,} to {high:,}, not {number:,}.")
    return number


def chart(
    figure: go.Figure, *, key: str | None = None, height: Literal["content", "stretch"] = "content"
) -> None:
    st.plotly_chart(figure, key=key, height=height, config=CHART_CONFIG)


def clickable_chart(figure: go.Figure, *, key: str, sets: str) -> None:
    """Draw a chart on which a click puts the point's first ``customdata`` in ``st.session_state[sets]``."""
    clicks = f"{key}-clicks"
    # A new key after each click clears Plotly's own selection, which would otherwise swallow a second click.
    widget = f"{key}-{st.session_state.get(clicks, 0)}"

    def remember() -> None:
        _remember_click(widget, sets)
        st.session_state[clicks] = st.session_state.get(clicks, 0) + 1

    st.plotly_chart(figure, key=widget, config=CHART_CONFIG, on_select=remember, selection_mode="points")


def numbered_bars(figure: go.Figure, *, key: str, sets: str, chosen: int) -> None:
    """A clickable chart of the bars 1, 2, ..., with all faded but the ``chosen`` one.

    A style does the fading, since the browser builds a chart anew when anything in its figure changes.
    """
    bar = f".st-key-{key} .bars .point"
    faded = f"{bar}:not(:nth-child({chosen})) {{opacity: {FADED}}}"
    st.html(f"<style>{bar} path {{opacity: 1 !important}} {faded}</style>")
    remember = partial(_remember_click, key, sets)
    st.plotly_chart(figure, key=key, config=CHART_CONFIG, on_select=remember, selection_mode="points")


def _remember_click(widget: str, sets: str) -> None:
    for point in st.session_state[widget].selection.points[:1]:
        if "customdata" in point:
            st.session_state[sets] = point["customdata"][0]


def table(frame: "pd.DataFrame", *, name: str, shown: "pd.DataFrame | None" = None, **options: Any) -> None:
    """Show a table, or the part ``shown`` of it, above buttons that download all of it as ``name``."""
    st.dataframe(frame if shown is None else shown, hide_index=True, placeholder="", **options)
    download_buttons(frame, name=name)


def download_buttons(frame: "pd.DataFrame", *, name: str) -> None:
    """Buttons for a table as CSV and Excel. The files carry the page's caution."""
    from plat_core.data.spreadsheets import to_csv, to_excel
    from plat_core.evaluation.caution import with_caution

    frame = with_caution(frame, st.session_state.get(CAUTION))
    with st.container(horizontal=True, width="content"):
        for label, suffix, write in (
            ("CSV", "csv", lambda: to_csv(frame)),
            ("Excel", "xlsx", lambda: to_excel({"table": frame})),
        ):
            file = f"{name}.{suffix}"
            st.download_button(f"Download {label}", write, file, key=file, on_click="ignore", type="tertiary")


def bullets(lines: Iterable[str]) -> None:
    """A list of plain-text sentences, such as notices."""
    st.markdown("\n".join(f"- {plain(line)}" for line in lines))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar for work that is done in the page's own process. It goes when the work ends."""
    place, shown = st.empty(), -math.inf

    def show(share: float, step: str) -> None:
        nonlocal shown
        # The browser takes a core to draw every update.
        if time.monotonic() - shown > 0.3:
            place.progress(min(max(share, 0.0), 1.0), plain(step))
            shown = time.monotonic()

    try:
        yield show
    finally:
        place.empty()


def lazy_tabs(views: Mapping[str, Callable[[], None]], *, key: str, default: str | None = None) -> None:
    """Tabs of which only the open one is worked out."""
    tabs = st.tabs(list(views), default=default, key=key, on_change="rerun")
    for tab, show in zip(tabs, views.values(), strict=True):
        if tab.open:
            with tab:
                show()
