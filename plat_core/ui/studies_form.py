"""Choose a study, its preset and, for a sweep, its ranges."""

from typing import Any

import streamlit as st

from plat_core.models.registry import MODELS, model_title
from plat_core.networks.recipes import RECIPES
from plat_core.studies.protocols import PROTOCOLS, Study, choose_study
from plat_core.studies.report import AXIS_TITLES, axis_text
from plat_core.ui.widgets import kept

_LADDERS: dict[str, tuple[list[float], tuple[float, float]]] = {
    "n": ([25, 50, 100, 200, 400, 800, 1600, 3200], (50, 800)),
    "p": ([100, 200, 500, 1000, 2000, 5000, 10000, 20000], (1000, 1000)),
    "r": ([0.01, 0.02, 0.05, 0.1, 0.2, 0.5], (0.1, 0.2)),
    "target_error": ([0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4], (0.25, 0.25)),
}


def study_form() -> Study | None:
    """The chosen study, at the moment when the user starts it."""
    row = st.container(horizontal=True, vertical_alignment="bottom")
    name = row.selectbox(
        "Study",
        list(PROTOCOLS),
        format_func=lambda name: PROTOCOLS[name].title,
        width=230,
        **kept("study-name"),
    )
    preset = row.segmented_control(
        "Preset",
        ["Quick", "Full"],
        default="Quick",
        required=True,
        help="Quick gives a first look in seconds. Full is the whole protocol, with more seeds.",
        **kept("study-preset"),
    )
    recipe = row.selectbox(
        "Training recipe",
        list(RECIPES),
        list(RECIPES).index(Study.recipe),
        str.capitalize,
        help="\n\n".join(f"**{name.capitalize()}.** {recipe.summary}" for name, recipe in RECIPES.items()),
        width=160,
        **kept("study-recipe"),
    )
    caption = st.empty()
    ranges = _ranges() if name == "sweep" else {}
    study = choose_study(name, quick=preset == "Quick", recipe=recipe, **ranges)
    cohorts = len(study.scenarios) * study.seeds
    size = f"{cohorts:,} simulated cohorts" if cohorts else f"{study.seeds} splits of the patients"
    caption.caption(f"{study.protocol.question} It takes {size}.")
    return study if row.button("Start the study", type="primary") else None


def _ranges() -> dict[str, Any]:
    chosen: dict[str, Any] = {}
    for column, (axis, (ladder, ends)) in zip(st.columns(4, gap="medium"), _LADDERS.items(), strict=True):
        texts = {value: axis_text(axis, value) for value in ladder}
        low, high = column.select_slider(
            AXIS_TITLES[axis], ladder, ends, texts.__getitem__, **kept(f"study-{axis}")
        )
        chosen[axis] = [value for value in ladder if low <= value <= high]
    chosen["models"] = st.multiselect(
        "Models, besides ridge",
        [name for name in MODELS if name != "ridge"],
        ["plat"],
        model_title,
        **kept("study-models"),
    ) or ["ridge"]
    return chosen
