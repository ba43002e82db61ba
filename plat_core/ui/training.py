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
from plat_core.ui.navigation import go_to
from plat_core.ui.state import JOB, choose_run
from plat_core.ui.widgets import chart


def start(cohort: Cohort, settings: Settings, name: str = "") -> None:
    st.session_state[JOB] = start_training(cohort, settings, name=name.strip() or default_name(cohort)).id


def start_example() -> None:
    start(load_cohort("tcga_brca", "er_status"), Settings(), "Breast cancer example")


def follow_training() -> bool:
    """Show every unfinished analysis, and open this tab's once it is done. True while this tab's is at work."""
    own, busy = st.session_state.get(JOB), False
    for job in reversed(list_jobs(SUBJECT)):
        status = job.status()
        if status.state != "done":
            with st.container(border=True):
                status = watch_job(job, _show_losses if job.id == own else None)
        # A tab that was reloaded has forgotten its job, and takes the newest that is at work.
        if status.active and own is None:
            own = st.session_state[JOB] = job.id
        if job.id == own and status.state == "done":
            st.session_state[JOB] = ""
            choose_run(status.result)
            go_to("results")
        busy |= job.id == own and status.active
    return busy


def _show_losses(status: Status) -> None:
    chart(loss_figure(status.live), key="live-losses")
    st.caption(
        "The loss falls as a network learns; each line is one cross-validation fold. "
        "You can leave this page or close the tab, and training goes on."
    )
