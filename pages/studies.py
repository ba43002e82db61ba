from functools import partial

import streamlit as st

from plat_core.runs.study_job import delete_study, resume_study, saved_studies, start_study, study_job
from plat_core.ui.destructive import delete_button
from plat_core.ui.jobs import watch_job
from plat_core.ui.studies import open_results, show_charts, show_reading, study_label
from plat_core.ui.studies_form import study_form
from plat_core.ui.text import plain
from plat_core.ui.widgets import kept

st.title("Studies")
st.markdown("Repeat the experiments of the PLAT paper, or sweep simulations of your own.")

if study := study_form():
    st.session_state["study-shown"] = start_study(study).name

saved = saved_studies()
if not saved:
    st.info("No study has been run yet. Choose one above and start it. It goes on if you leave this page.")
    st.stop()

folders = {folder.name: folder for folder in saved}
if st.session_state.get("study-shown") not in folders:
    st.session_state["study-shown"] = next(iter(folders))
with st.container(horizontal=True, vertical_alignment="bottom"):
    name = st.selectbox(
        "Your studies",
        list(folders),
        format_func=lambda name: study_label(saved[folders[name]]),
        **kept("study-shown"),
    )
    folder = folders[name]
    st.markdown(
        ":orange-badge[Simulated data]" if saved[folder].study.scenarios else ":blue-badge[Real data]",
        width="content",
    )
    subject = f"**{plain(study_label(saved[folder]))}**, with its results,"
    delete_button(subject, partial(delete_study, folder), key=f"Delete-{name}")

job = study_job(folder)
if job and watch_job(job, lambda status: show_charts(open_results(folder))).active:
    st.stop()

results = open_results(folder)
if results.finished:
    show_reading(results)
else:
    st.caption("This study is not finished. When it is run again, it goes on from the tasks that are done.")
    if not job and st.button("Resume"):
        resume_study(folder)
        st.rerun()
    show_charts(results)
