"""The parts of the Story page."""

import plotly.graph_objects as go
import streamlit as st

from plat_core.runs.story import STEPS, Step
from plat_core.ui.navigation import go_to
from plat_core.ui.text import plain
from plat_core.ui.widgets import chart

_STEP = "story-step"
# A step fills the window, and its words grow with it, so that it can be read from the back of a room.
_STYLE = """<style>
.stMainBlockContainer.stMainBlockContainer {padding-bottom: 0}
.st-key-story-chart {flex: none; height: max(20rem, 100vh - 14.2rem)}
.st-key-story-words p {font-size: clamp(1rem, min(1.36vw, 2.4vh), 1.8rem); line-height: 1.4}
.st-key-story-terms p {font-size: clamp(0.85rem, min(1.05vw, 1.85vh), 1.3rem); line-height: 1.35}
.st-key-story-terms p {margin-bottom: 0.4em; opacity: 0.8}
.st-key-story-words h3 {font-size: clamp(1.2rem, min(1.7vw, 3vh), 2.2rem)}
</style>"""


def pick_step() -> str:
    """The steps by name, with Back and Next. The address keeps the place."""
    names, asked = list(STEPS), st.query_params.get("step")
    name = st.session_state[_STEP] = asked if asked in names else names[0]
    place = names.index(name)

    def move(to: str | None = None) -> None:
        st.query_params["step"] = to or st.session_state[_STEP]

    with st.container(horizontal=True, vertical_alignment="center"):
        st.segmented_control(
            "Step",
            names,
            format_func=lambda each: f"{names.index(each) + 1} · {each.capitalize()}",
            key=_STEP,
            on_change=move,
            required=True,
            label_visibility="collapsed",
        )
        st.space("stretch")
        st.button("Back", on_click=move, args=[names[place - 1]], disabled=not place, shortcut="Left")
        if name != names[-1]:
            st.button("Next", on_click=move, args=[names[place + 1]], type="primary", shortcut="Right")
        elif st.button("Get the report", type="primary"):
            go_to("report")
    return name


def show_step(step: Step, *, key: str) -> None:
    st.html(_STYLE)
    picture, words = st.columns([3, 2], gap="medium")
    with picture, st.container(key="story-chart"):
        chart(_enlarge(step.figure), key=f"story-{key}", height="stretch")
    with words.container(key="story-words"):
        st.subheader(step.title, anchor=False)
        st.markdown("\n\n".join(map(plain, step.sentences)))
    terms = (f"**{term}:** {meaning}" for term, meaning in step.meanings.items())
    words.container(key="story-terms").markdown("\n\n".join(terms))


def _enlarge(figure: go.Figure) -> go.Figure:
    axis = {"tickfont_size": 15, "title_font_size": 17}
    return figure.update_layout(font_size=17, legend_font_size=15, xaxis=axis, yaxis=axis)
