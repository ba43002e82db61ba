from functools import partial

import streamlit as st

from plat_core.runs.report import render_report
from plat_core.runs.story import RESEARCH_ONLY
from plat_core.ui.navigation import link
from plat_core.ui.state import run_page
from plat_core.ui.text import plain

run = run_page("Report")
offer, contents = st.columns(2, gap="large")
with offer:
    st.markdown("One file to take home. It opens in any browser with no internet, and prints well.")
    st.info(f"{plain(run.verdict().headline)} This is {RESEARCH_ONLY}.")
    sample_ids = run.has_patients and st.checkbox(
        "Include the samples' ids",
        key=f"report-ids-{run.id}",
        help="Adds each sample's prediction, and the notices and file names that name samples.",
    )
    st.download_button(
        "Download the report",
        partial(render_report, run, sample_ids=sample_ids),
        f"plat-report-{run.id}{'-with-sample-ids' * sample_ids}.html",
        type="primary",
        on_click="ignore",
    )
with contents, st.container(border=True):
    st.markdown(
        """**What it holds**
- The verdict, and the six steps of the story
- Tables of scores, genes and pathways, as CSV and Excel too
- Every chart as SVG and PNG
- The audit of the data, and any further checks that you have run
- A methods paragraph with versions and credits, and the DOME checklist for machine learning in biology
- The command that repeats the run"""
    )
    link("story", "Go through the story first")
