"""The Train page's choices."""

from typing import Any

import streamlit as st

from plat_core.data.bundled import BUNDLED, load_measurements
from plat_core.data.cohort import Cohort
from plat_core.data.labels import default_positive, label_cohort
from plat_core.models.registry import MODELS, ModelOptions, count_parameters, model_title
from plat_core.networks.recipes import MOST_EPOCHS, RECIPES
from plat_core.runs.launch import keep_spare, training_device
from plat_core.runs.settings import MOST_FOLDS, Settings
from plat_core.ui.design import pick_design
from plat_core.ui.memory import remembered
from plat_core.ui.navigation import link
from plat_core.ui.state import chosen_cohort
from plat_core.ui.text import class_sizes, plain
from plat_core.ui.widgets import kept, number_box

_OWN = "own"


def pick_cohort() -> Cohort:
    own = chosen_cohort()
    titles = ({_OWN: own.name} if own else {}) | {name: cohort.title for name, cohort in BUNDLED.items()}
    first, second, third = st.columns(3, vertical_alignment="bottom")
    source = first.selectbox("Data", list(titles), format_func=titles.__getitem__, **kept("train-source"))
    if own and source == _OWN:
        second.selectbox("What to predict", [own.label], disabled=True, help="Change it on the Data page.")
        cohort = own
    else:
        label = second.selectbox("What to predict", BUNDLED[source].labels, **kept(f"train-label-{source}"))
        cohort = remembered(
            "train-cohort", (source, label), lambda: label_cohort(load_measurements(source), label)
        )
    with third:
        link("data", "Use other data")
    sizes = class_sizes(cohort.labels)
    mark = ":orange-badge[Simulated data] " if cohort.simulated else ""
    st.caption(f"{mark}{len(cohort.labels):,} samples × {cohort.expression.shape[1]:,} genes · {sizes}")
    return cohort


def pick_settings(cohort: Cohort) -> Settings:
    first, second = st.columns([2, 1])
    models = first.multiselect(
        "Models",
        list(MODELS),
        Settings.models,
        model_title,
        help="The first is the one that is explained.\n"
        + "".join(f"\n- **{entry.title}**: {entry.summary}" for entry in MODELS.values()),
        **kept("train-models"),
    )
    recipe = second.selectbox(
        "Recipe",
        list(RECIPES),
        format_func=str.capitalize,
        help="".join(f"\n- **{name.capitalize()}**: {recipe.summary}" for name, recipe in RECIPES.items()),
        **kept("train-recipe"),
    )
    options = _pick_options(recipe)
    counts = count_parameters(options, genes=cohort.expression.shape[1], classes=len(cohort.classes))
    shown = [
        f"{model_title(name)} **{count:,}**" for name, count in counts.items() if name in (*models, "plat")
    ]
    st.markdown(f"Parameters in one network: {' · '.join(shown)}")
    return Settings(models=tuple(models), options=options, **_pick_validation(cohort))


def _pick_options(recipe: str) -> ModelOptions:
    columns = st.columns(5)
    branches = columns[0].select_slider(
        "Branches, q",
        (1, 2, 3, 4, 6, 8, 12, 16),
        4,
        help="Each sums up all genes in its own way.",
        **kept("train-q"),
    )
    # Every d on offer is a multiple of every h, so no choice is impossible.
    dim = columns[1].select_slider(
        "Nodes per branch, d", (8, 16, 24, 32, 48, 64, 96, 128), 32, **kept("train-d")
    )
    heads = columns[2].select_slider(
        "Attention heads, h",
        (1, 2, 4, 8),
        4,
        help="How many ways the branches weigh each other at once.",
        **kept("train-h"),
    )
    with columns[3]:
        epochs = number_box(
            "Epochs",
            1,
            MOST_EPOCHS,
            None,
            placeholder="Automatic",
            help="Passes over the samples.",
            **kept("train-epochs"),
        )
    with columns[4]:
        seed = number_box(
            "Seed", 0, 2**31 - 1, 0, help="The same seed gives the same result.", **kept("train-seed")
        )
    search = st.checkbox(
        "Search for the best sizes (slower)",
        help="Tries 32 sizes of PLAT, in place of q, d and h above, and 27 settings of BAH. "
        "The search is repeated inside each fold, so the reported score stays fair.",
        **kept("train-search"),
    )
    return ModelOptions(
        branches=branches,
        dim=dim,
        heads=heads,
        recipe=recipe,
        epochs=epochs,
        random_state=seed,
        search=search,
    )


def _pick_validation(cohort: Cohort) -> dict[str, Any]:
    chosen, design = pick_design(cohort)
    columns = iter(st.columns(3, vertical_alignment="bottom"))
    if len(cohort.classes) == 2:
        chosen["positive"] = next(columns).selectbox(
            "Positive class",
            cohort.classes,
            cohort.classes.index(default_positive(cohort.classes)),
            help="The class that sensitivity and precision are about.",
            **kept(f"train-positive-{cohort.classes}"),
        )
    with next(columns):
        chosen["folds"] = number_box(
            "Cross-validation folds",
            2,
            MOST_FOLDS,
            Settings.folds,
            help="Each part of the samples is tested by a model trained on the other parts.",
            **kept("train-folds"),
        )
    if design.batch_column:
        chosen["leave_batch_out"] = next(columns).checkbox(
            "Leave one batch out",
            help=f"Test on whole batches of {plain(design.batch_column)} that the model has not seen.",
            **kept("train-leave-batch"),
        )
    return chosen


def show_device() -> None:
    """Say where training will run. Only torch can tell, so the spare process answers a moment later."""
    keep_spare()

    @st.fragment(run_every=1)
    def look() -> None:
        if training_device.done():
            # Only a run of the whole page stops a fragment's timer.
            st.rerun()
        st.caption("Looking for a GPU…")

    if not training_device.done():
        look()
    elif training_device.result():
        st.caption(f"Training runs on this computer's {training_device.result()}.")
