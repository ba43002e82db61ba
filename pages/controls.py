from functools import partial

from plat_core.ui import controls
from plat_core.ui.state import pick_model, run_page, show_caution
from plat_core.ui.widgets import lazy_tabs

run = run_page("Controls")
model = pick_model(run)
show_caution(run, model)

views = {
    "Do the genes come back?": partial(controls.show_stability, run, model),
    "Do they matter?": partial(controls.show_genes, run, model),
}
if model == "plat":
    views["Do attention and branches matter?"] = partial(controls.show_parts, run)
views["Which explainer finds the truth?"] = partial(controls.show_explainers, run, model)
lazy_tabs(views, key="controls-view")
