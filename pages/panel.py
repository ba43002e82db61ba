from functools import partial

from plat_core.ui.panel import show_panel, show_patients
from plat_core.ui.state import pick_model, require_signal, run_page
from plat_core.ui.widgets import lazy_tabs

VIEWS = {"How few genes?": show_panel, "How many patients?": show_patients}

run = run_page("Gene panel")
model = pick_model(run)
require_signal(run, model)
lazy_tabs({title: partial(show, run, model) for title, show in VIEWS.items()}, key="panel-view")
