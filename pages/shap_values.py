from functools import partial

from plat_core.ui import shap_values
from plat_core.ui.state import pick_class, pick_model, require_signal, run_page
from plat_core.ui.widgets import lazy_tabs

run = run_page("SHAP")
model, of_class = pick_model(run), pick_class(run)
require_signal(run, model)

views = {
    "All patients": partial(shap_values.show_genes, run, model, of_class),
    "One patient": partial(shap_values.show_patient, run, model, of_class),
}
if "plat" in run.models:
    views["PLAT against the MLP"] = partial(shap_values.show_mlp_comparison, run, of_class)
lazy_tabs(views, key="shap-view")
