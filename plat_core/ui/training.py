"""Start an analysis from a page, and follow it."""

import streamlit as st

from plat_core.data.bundled import load_cohort
from plat_core.data.cohort import Cohort
from plat_core.figures.training import loss_figure
from plat_core.runs.jobs import Status, list_jobs
from plat_core.runs.settings import Settings
from plat_core.runs.store import default_name
from plat_core.runs.training_job import SUBJECT, start_training
from plat_core.ui.jobs import watch_job
from plat_core.ui.navigation import go_to, link
from plat_core.ui.state import JOB, choose_run
from plat_core.ui.text import plain
from plat_core.ui.widgets import chart

_SEEN = "training-jobs-seen"


def start(cohort: Cohort, settings: Settings, name: str = "") -> None:
    st.session_state[JOB] = start_training(cohort, settings, name=name.strip() or default_name(cohort)).id


def start_example() -> None:
    start(load_cohort("tcga_brca", "er_status"), Settings(), "Breast cancer example")


def follow_training() -> bool:
    """Show every unfinished analysis, and open this tab's once it is done. True while this tab's is at work."""
    state, busy = st.session_state, False
    seen = state.setdefault(_SEEN, set())
    for job in reversed(list_jobs(SUBJECT)):
        status = job.status()
        # A tab that was reloaded has forgotten its job, but its address has not.
        if status.active and job.id == st.query_params.get("job"):
            state.setdefault(JOB, job.id)
        own = job.id == state.get(JOB)
        if status.state != "done":
            seen.add(job.id)
            with st.container(border=True):
                status = watch_job(job, _show_losses if own else None)
        if own and status.active:
            busy = True
            if st.query_params.get("job") != job.id:
                st.query_params["job"] = job.id
        elif own and status.state == "done":
            del state[JOB]
            seen.discard(job.id)
            choose_run(status.result)
            go_to("results")
        elif job.id in seen and status.state == "done":
            link("results", f"{plain(job.title)} is done", run=status.result)
    return busy


def _show_losses(status: Status) -> None:
    chart(loss_figure(status.live), key="live-losses")
    st.caption(
        "The loss falls as a network learns; each line is one cross-validation fold. "
        "You can leave this page or close the tab, and training goes on."
    )
