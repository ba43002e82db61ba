import streamlit as st

from plat_core.runs.compare import compare_runs
from plat_core.ui import compare

st.title("Compare")
runs = compare.pick_runs()
comparison = compare_runs(runs)
compare.show_runs(runs)
scores, genes = st.columns(2, gap="large")
with scores:
    compare.show_scores(comparison)
with genes:
    compare.show_overlap(runs, comparison)
compare.show_tables(comparison)
