from functools import partial

import streamlit as st

from plat_core.ui import hybrid
from plat_core.ui.navigation import nothing_to_show
from plat_core.ui.state import run_page
from plat_core.ui.widgets import lazy_tabs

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
    st.warning("BAH is not clearly better than chance, so no gene or pathway that it attends to is reliable.")
views = {title: partial(show, run) for title, show in VIEWS.items()}
lazy_tabs(views, key="hybrid-view", default=None if has_signal else "What each part adds")
