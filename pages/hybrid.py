import streamlit as st

from plat_core.ui import hybrid
from plat_core.ui.navigation import nothing_to_show
from plat_core.ui.state import run_page

VIEWS = {
    "Attention": hybrid.show_attention,
    "Pathways": hybrid.show_pathways,
    "Stability": hybrid.show_stability,
    "What each part adds": hybrid.show_parts,
    "Fusion and PCA": hybrid.show_fusion,
}

run = run_page("Inside BAH")
if "bah" not in run.models:
    nothing_to_show(
        "This run has no BAH model. BAH weighs each gene, then joins the calls of an SVM and a neural "
        "network. Add it to the models when you train.",
        train="Train with BAH",
        runs="Open another run",
    )

has_signal = run.verdict("bah").outcome != "none"
if not has_signal:
    st.warning("BAH did no better than chance here, so no gene or pathway that it attends to is reliable.")
tabs = st.tabs(
    list(VIEWS), default=None if has_signal else "What each part adds", key="hybrid-view", on_change="rerun"
)
for tab, show in zip(tabs, VIEWS.values(), strict=True):
    if tab.open:
        with tab:
            show(run)
