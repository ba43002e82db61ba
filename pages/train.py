import streamlit as st

from plat_core.runs.store import LONGEST_NAME, default_name
from plat_core.ui.training import follow_training, start
from plat_core.ui.training_form import pick_cohort, pick_settings, show_device

st.title("Train")
if not follow_training():
    cohort = pick_cohort()
    settings = pick_settings(cohort)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input(
            "Name of the run", max_chars=LONGEST_NAME, placeholder=default_name(cohort), width=420
        )
        if st.button("Start training", type="primary"):
            start(cohort, settings, name)
            st.rerun()
    show_device()
