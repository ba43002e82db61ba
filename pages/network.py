from plat_core.ui.navigation import nothing_to_show
from plat_core.ui.network import show_network
from plat_core.ui.state import require_signal, run_page

run = run_page("Network")
if "plat" not in run.models:
    nothing_to_show(
        "This run has no PLAT network to draw.", train="Train with PLAT", runs="Choose another run"
    )
require_signal(run, "plat")
show_network(run)
