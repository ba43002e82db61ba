from functools import partial

from plat_core.ui import results
from plat_core.ui.state import pick_model, run_page
from plat_core.ui.widgets import lazy_tabs

VIEWS = {
    "Scores": results.show_scores,
    "Shuffled labels": results.show_permutation,
    "About the data": results.show_audit_findings,
    "Training": results.show_training,
}

run = run_page("Results")
model = pick_model(run)
results.show_verdict(run, model)
lazy_tabs({title: partial(show, run, model) for title, show in VIEWS.items()}, key="results-view")
