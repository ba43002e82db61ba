import streamlit as st

from plat_core.runs.catalogue import list_runs
from plat_core.runs.jobs import list_jobs
from plat_core.ui import runs
from plat_core.ui.jobs import watch_job
from plat_core.ui.navigation import FIRST_STEPS, nothing_to_show

PAGE = 20

with st.container(horizontal=True, vertical_alignment="bottom"):
    st.title("Runs")
    if st.button("Import a run"):
        runs.import_dialog()

for job in list_jobs():
    if job.status().state != "done":
        with st.container(border=True):
            watch_job(job)

saved, damaged = list_runs()
if not saved and not damaged:
    nothing_to_show("Every analysis is saved here. There is none yet.", **FIRST_STEPS)
if len(saved) > PAGE:
    wanted = st.text_input("Find by name", width=400).casefold()
    saved = [run for run in saved if wanted in run.name.casefold()]
    st.caption(f"The newest {min(PAGE, len(saved))} of {len(saved)}.")
for run in saved[:PAGE]:
    runs.show_run(run)
for folder, reason in damaged.items():
    runs.show_damaged(folder, reason)
