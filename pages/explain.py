from functools import partial

from plat_core.ui import explain
from plat_core.ui.state import pick_class, pick_model, require_signal, run_page
from plat_core.ui.widgets import lazy_tabs

run = run_page("Explain")
model, of_class = pick_model(run), pick_class(run)
require_signal(run, model)

views = {}
if model == "plat":
    views["From branch to gene"] = partial(explain.show_network, run, of_class)
    views["Attention"] = partial(explain.show_attention, run, of_class)
views["Gene ranking"] = partial(explain.show_ranking, run, of_class, model)
if run.has("truth"):
    views["Planted genes found"] = partial(explain.show_recovery, run, model)
lazy_tabs(views, key="explain-view")
