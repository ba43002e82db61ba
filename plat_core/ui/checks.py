"""A slow check on a page: its saved results, or else the way to get them."""

import streamlit as st

from plat_core.runs.checks.registry import (
    MOST_REPEATS,
    find_check,
    job_subject,
    obstacle,
    saved_check,
    saved_name,
    start_check,
)
from plat_core.runs.folders import Results
from plat_core.runs.jobs import list_jobs
from plat_core.runs.store import Run
from plat_core.ui.jobs import job_button
from plat_core.ui.text import plain
from plat_core.ui.widgets import number_box


def check_or_button(run: Run, name: str, *, model: str | None = None) -> Results | None:
    """A check's saved results. Without them, draw its button, its progress, or why it cannot run."""
    results = saved_check(run, name, model)
    if reason := obstacle(run, name, model):
        if results is None:
            st.info(plain(reason))
    elif results is None:
        st.write(f"{find_check(name).summary} It runs in the background, and is saved with the run.")
        offer_check(run, name, model=model, label=f"Run: {find_check(name).title}")
    return results


def offer_again(run: Run, name: str, *, model: str | None = None) -> None:
    """Under a check's results, offer to run it with other numbers of repeats."""
    if not obstacle(run, name, model):
        busy = any(
            job.status().state != "done" for job in list_jobs(job_subject(run, saved_name(run, name, model)))
        )
        with st.expander("Run it again, with other numbers", expanded=busy):
            offer_check(run, name, model=model, label="Run it again")


def offer_check(run: Run, name: str, *, model: str | None, label: str) -> None:
    subject = job_subject(run, saved_name(run, name, model))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        counts = {
            option: number_box(
                option.capitalize(), 1, MOST_REPEATS, default, key=f"{option}-{subject}", width=130
            )
            for option, default in find_check(name).counts.items()
        }
        job_button(label, subject=subject, start=lambda: start_check(run, name, model=model, **counts))
