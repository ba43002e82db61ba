"""Show a background job on a page: its progress, a way to cancel it, and a way to run it again."""

from collections.abc import Callable

import streamlit as st

from plat_core.runs.jobs import Job, Status, list_jobs
from plat_core.ui.destructive import destructive_button
from plat_core.ui.text import plain


def watch_job(job: Job, show_live: Callable[[Status], None] | None = None) -> Status:
    """Draw a job's state. The whole page is drawn again when the job ends."""

    @st.fragment(run_every=0.6)
    def follow() -> None:
        status = job.status()
        if not status.active:
            st.rerun()
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.progress(min(status.share, 1.0), plain(f"{job.title}: {status.step}"))
            destructive_button("Cancel", job.cancel, key=f"cancel-{job.id}")
        if show_live:
            show_live(status)

    status = job.status()
    if status.active:
        follow()
    elif status.state == "failed":
        st.error(plain(f"{job.title} failed. {status.error}"))
    elif status.state == "cancelled":
        st.info(plain(f"{job.title} was cancelled."))
    if status.state in ("failed", "cancelled"):
        with st.container(horizontal=True):
            st.button("Run again", key=f"again-{job.id}", on_click=job.start)  # type: ignore[arg-type]
            destructive_button("Dismiss", job.delete, key=f"dismiss-{job.id}")
    return status


def job_button(label: str, *, subject: str, start: Callable[[], Job]) -> None:
    """A button that starts a job, or else the job on that subject that some tab has started."""
    unfinished = [job for job in list_jobs(subject) if job.status().state != "done"]
    if unfinished:
        if watch_job(unfinished[-1]).state == "done":
            st.rerun()
    elif st.button(label, key=f"start-{subject}", type="primary"):
        start()
        st.rerun()
