import streamlit as st

from plat_core.simulation.files import simulation_archive
from plat_core.ui.simulation import pick_simulation, show_charts, show_measures
from plat_core.ui.state import go_to_training

st.title("Simulate")
st.markdown(
    ":orange-badge[Simulated data] Invent a cohort whose answer is known, and see if a model finds it."
)
simulation = pick_simulation()
with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
    show_measures(simulation)
    if st.button("Train on this cohort", type="primary"):
        go_to_training(simulation.cohort)
    st.download_button(
        "Download", lambda: simulation_archive(simulation), "simulated_cohort.zip", on_click="ignore"
    )
show_charts(simulation)
