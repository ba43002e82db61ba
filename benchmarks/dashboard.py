"""The dashboard in Chromium against an empty Streamlit app with one chart, idle and while a job trains.

python -m benchmarks.dashboard
"""

import os
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.timing import print_table
from plat_core import ModelOptions, Settings, load_cohort
from plat_core.networks.recipes import MOST_EPOCHS
from plat_core.runs.training_job import start_training
from tests.browser.driver import chromium, serve

REPEATS = 5
EMPTY_APP = """
import plotly.graph_objects as go
import streamlit as st

st.plotly_chart(go.Figure(go.Bar(y=[1, 2, 5 if st.toggle("Higher") else 3])))
"""
# The browser keeps the time, from the user's action to the last change in a chart or the end of the script.
STOPWATCH = """
window.watch = {start: 0, end: 0, drawn: false};
for (const action of ["mouseup", "keydown"])
  addEventListener(action, () => window.watch = {start: performance.now(), end: 0, drawn: false}, true);
new MutationObserver((changes) => {
  const drawn = changes.some(({target}) => target.closest(".cartesianlayer"))
    || (!watch.drawn && document.querySelector("[data-testid=stImage] img"));
  watch.drawn ||= drawn;
  if (drawn || changes.some(({attributeName}) => attributeName === "data-test-script-state"))
    watch.end = performance.now();
}).observe(document, {subtree: true, childList: true, attributeFilter: ["d", "data-test-script-state"]});
"""
AT_REST = """() => document.querySelector("[data-test-script-state=notRunning]")
  && !document.querySelector("[data-testid=stSkeleton]")
  && watch.drawn && performance.now() - watch.end > 400"""


def rest(page):
    page.wait_for_function(AT_REST, polling=100)
    return page.evaluate("(watch.end - watch.start) / 1000")


def visit(page, address):
    page.goto(address)
    return rest(page)


def redraw(page, action):
    page.bring_to_front()
    action(page)
    return rest(page)


def flip_toggle(page):
    page.get_by_test_id("stCheckbox").locator("label").first.click()


def click_other_branch(page):
    """The costliest click on Explain: a new branch changes the three other charts."""
    box = page.evaluate(
        """[...document.querySelectorAll(".st-key-branches .point")]
          .find((bar) => getComputedStyle(bar).opacity < 1).getBoundingClientRect().toJSON()"""
    )
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.locator(".hovertext").first.wait_for()
    page.mouse.down()
    page.mouse.up()


def lengthen_list(page):
    page.get_by_test_id("stNumberInputStepUp").click()


def raise_error(page):
    page.get_by_role("slider", name="Target error").press("ArrowRight")


def rows(state, tabs, addresses):
    """Each measure's medians. The two apps take turns, so that a busy spell hits them alike."""
    rounds = [
        {
            "empty opens": visit(tabs["visits"], addresses["empty"]),
            "Home appears": visit(tabs["visits"], addresses["home"]),
            "empty redraws": redraw(tabs["empty"], flip_toggle),
            "A click on Explain": redraw(tabs["explain"], click_other_branch),
            "A click on Enrichment": redraw(tabs["enrichment"], lengthen_list),
            "A Simulate slider, p = 1,000": redraw(tabs["simulate"], raise_error),
        }
        for _ in range(REPEATS)
    ]
    medians = {name: statistics.median(times[name] for times in rounds) for name in rounds[0]}
    opens, redraws = medians.pop("empty opens"), medians.pop("empty redraws")
    for (name, ours), empty, target in zip(
        medians.items(), (opens, redraws, redraws, redraws), ("1.5×", "3×", "3×", "about 1 s"), strict=True
    ):
        yield name, state, ours, empty, ours / empty, target


def wait_until(job, ready):
    while not ready(status := job.status()):
        assert status.active, status.error
        time.sleep(0.2)
    return status


def main():
    with ExitStack() as stack:
        home = os.environ["PLAT_HOME"] = stack.enter_context(tempfile.TemporaryDirectory())
        cohort = load_cohort("tcga_brca", "er_status")
        example = start_training(cohort, Settings(folds=2), name="Example")
        (script := Path(home, "empty.py")).write_text(EMPTY_APP)
        # Started from the repository, the empty app gets the dashboard's own Streamlit settings.
        command = [sys.executable, "-m", "streamlit", "run", script, "--server.port=0"]
        addresses = {
            "empty": stack.enter_context(
                serve(home, [*command, "--logger.hideWelcomeMessage=false", "--logger.level=error"])
            )
        }
        link = stack.enter_context(serve(home))
        addresses["home"] = link.split("?")[0]
        addresses |= {name: addresses["home"] + name for name in ("explain", "enrichment", "simulate")}
        context = stack.enter_context(chromium()).new_context(viewport={"width": 1280, "height": 720})
        context.add_init_script(STOPWATCH)
        tabs = {name: context.new_page() for name in ("visits", "empty", "explain", "enrichment", "simulate")}
        visit(tabs["visits"], link)
        wait_until(example, lambda status: status.state == "done")
        for name in tabs.keys() & addresses.keys():
            visit(tabs[name], addresses[name])

        table = list(rows("idle", tabs, addresses))
        endless = Settings(models=("plat",), options=ModelOptions(epochs=MOST_EPOCHS))
        job = start_training(cohort, endless, name="Load")
        stack.callback(job.cancel)
        wait_until(job, lambda status: status.live)
        table += rows("training", tabs, addresses)
        assert job.status().active, "the job ended before the measurements did"
        print_table(["Action", "Machine", "PLAT (s)", "Empty app (s)", "Ratio", "Target"], table)


if __name__ == "__main__":
    main()
