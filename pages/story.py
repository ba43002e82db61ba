from plat_core.runs.story import STEPS, STEPS_BY_CLASS
from plat_core.ui.state import pick_class, run_page
from plat_core.ui.story import pick_step, show_step

run = run_page("Story")
name = pick_step()
of_class = pick_class(run) if name in STEPS_BY_CLASS else run.explained_classes[0]
show_step(STEPS[name](run, of_class), key=name)
