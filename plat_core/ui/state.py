"""What one browser tab has chosen: its cohort, its run, and its place in the network."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, NoReturn, ParamSpec

import streamlit as st

from plat_core.errors import InputError
from plat_core.models.registry import model_title
from plat_core.ui.navigation import CAUTION, FIRST_STEPS, go_to, nothing_to_show, offer_hybrid_page
from plat_core.ui.text import plain
from plat_core.ui.widgets import kept

if TYPE_CHECKING:
    from plat_core.data.cohort import Cohort
    from plat_core.runs.store import Run

_COHORT, _RUN, _HEADER, _NODE_BRANCH = "cohort", "run", "header", "branch-of-node"
BRANCH, NODE, GENE, CLASS, MODEL = "branch", "node", "gene", "explained-class", "model"
"""Keys of ``st.session_state`` that pages share. They are cleared when another run is opened."""
JOB = "training-job"
_Arguments = ParamSpec("_Arguments")


def choose_cohort(cohort: "Cohort") -> "Cohort":
    """Make this the cohort that the Train page offers first."""
    st.session_state[_COHORT] = cohort
    st.session_state.pop("train-source", None)
    return cohort


def go_to_training(cohort: "Cohort") -> NoReturn:
    """Open the Train page's form on a cohort, even if this tab has an analysis at work."""
    choose_cohort(cohort)
    st.session_state.pop(JOB, None)
    go_to("train")


def chosen_cohort() -> "Cohort | None":
    return st.session_state.get(_COHORT)


def choose_run(run_id: str) -> None:
    if st.session_state.get(_RUN) != run_id:
        for key in (BRANCH, NODE, GENE, CLASS, MODEL):
            st.session_state.pop(key, None)
    st.session_state[_RUN] = st.query_params["run"] = run_id


@st.cache_resource(max_entries=8, show_spinner=False)
def _open(folder: Path, changed: int) -> "Run":
    from plat_core.runs.store import Run

    return Run(folder)


def current_run() -> "Run":
    """The run that the address names, or else this tab's, or else the newest. Without one, the page ends."""
    from plat_core.runs.catalogue import run_folders

    folders = {folder.name: folder for folder in run_folders()}
    if not folders:
        nothing_to_show(
            "There is no trained model yet. Train one first; the example takes a few seconds.", **FIRST_STEPS
        )
    run_id = st.query_params.get("run") or st.session_state.get(_RUN) or next(iter(folders))
    try:
        if run_id not in folders:
            raise InputError(f"There is no run {run_id} on this computer. It may have been deleted.")
        run = _open(folders[run_id], folders[run_id].stat().st_mtime_ns)
    except InputError as error:
        st.session_state.pop(_RUN, None)
        nothing_to_show(plain(error), runs="Choose another run")
    choose_run(run_id)
    return run


def run_page(title: str) -> "Run":
    """Start a page about a run: its title, and which run it shows."""
    header = st.session_state[_HEADER] = st.container(horizontal=True, vertical_alignment="bottom")
    heading = header.container(gap=None)
    heading.title(title)
    run = current_run()
    mark = " :orange-badge[Simulated data]" if run.simulated else ""
    sizes = f"{sum(run.record['class_sizes']):,} samples × {run.record['genes']:,} genes"
    if "bah" in run.models:
        offer_hybrid_page()
    heading.caption(f"**{plain(run.name)}** · {sizes} · {run.created:%d %b %Y, %H:%M}{mark}")
    return run


def run_fragment(
    show: Callable[Concatenate["Run", _Arguments], None],
) -> Callable[Concatenate["Run", _Arguments], None]:
    """Make a part of a run's page redraw by itself. If the run was deleted meanwhile, the page says so."""

    @wraps(show)
    def part(run: "Run", /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> None:
        if not run.folder.exists():
            st.rerun()
        show(run, *args, **kwargs)

    return st.fragment(part)


def pick_model(run: "Run") -> str:
    """A choice among the run's models, if it has several, beside the title. It lasts from page to page."""
    if len(run.models) == 1:
        return run.models[0]
    return st.session_state[_HEADER].selectbox(
        "Model", run.models, format_func=model_title, width=220, **kept(MODEL)
    )


def pick_class(run: "Run") -> str:
    """The class to explain against the rest: a choice beside the title, if there are more than two."""
    classes = run.explained_classes
    if len(classes) == 1:
        return classes[0]
    return st.session_state[_HEADER].selectbox("Class, against all others", classes, width=300, **kept(CLASS))


def chosen_node(run: "Run", of_class: str) -> tuple[int, int]:
    """The branch and the node that were chosen on any page. Until then, those that set the class apart best."""
    from plat_core.runs.gene_lists import top_nodes

    state, tops = st.session_state, top_nodes(run, of_class)
    branch = state.get(BRANCH) or next(iter(tops))
    # A node's number means nothing in another branch.
    if state.get(_NODE_BRANCH, branch) != branch:
        state.pop(NODE, None)
    state[_NODE_BRANCH] = branch
    return branch, state.get(NODE) or tops[branch]


def show_caution(run: "Run", model: str) -> None:
    """Head a page of the model's genes with its caution, if any. The page's tables and charts download with it."""
    if caution := run.caution(model):
        st.session_state[CAUTION] = caution
        st.container(key="caution").warning(f"**{caution.title}.** {plain(caution.text)}")


def require_signal(run: "Run", model: str) -> None:
    """Show the caution. If the model is no better than chance, end the page, unless the user asks to go on."""
    show_caution(run, model)
    if run.verdict(model).outcome == "none" and not st.toggle("Show it anyway", **kept(f"anyway-{run.id}")):
        nothing_to_show(
            "More patients, or another label, may give a signal.",
            results="See the verdict",
            data="Choose other data",
        )
