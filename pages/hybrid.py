from functools import partial

from plat_core.ui import hybrid
from plat_core.ui.navigation import nothing_to_show
from plat_core.ui.state import run_page, show_caution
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
show_caution(run, "bah")
views = {title: partial(show, run) for title, show in VIEWS.items()}
lazy_tabs(views, key="hybrid-view", default=None if has_signal else "What each part adds")
