"""The features through the command line and the dashboard, beside plain scripts."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cache, partial

import psutil
from playwright.sync_api import Locator

from benchmarks.speed import plain_ways
from benchmarks.speed.features import FEATURES
from benchmarks.speed.stopwatch import Cost, Job, measure
from benchmarks.speed.workload import LABEL, Workload
from tests.browser.driver import Visitor, chromium, serve

_LONGEST_WAIT_MS = 300_000


@dataclass(frozen=True)
class Script:
    """What a plain script imports, and its steps: features' names, or keys of ``SCRIPT_STEPS``."""

    title: str
    imports: str
    steps: tuple[str, ...]


SCRIPTS = {
    "audit": Script(
        "Read and audit", "pandas, sklearn.linear_model, sklearn.model_selection", ("read", "audit")
    ),
    "simulate": Script("Simulate and write", "pandas, sklearn.linear_model", ("simulate", "write")),
    "analysis": Script(
        "Read and default analysis",
        # Making any optimiser imports torch._dynamo.
        "pandas, sklearn.model_selection, torch, torch._dynamo, shap, gseapy",
        ("read", "analysis"),
    ),
    "enrich": Script("Enrichment of a run's genes", "pandas, gseapy", ("one_list",)),
    "predict": Script("Read and predict", "pandas, torch", ("read_new", "predict")),
    "report": Script("Report", "", ()),
}
SCRIPT_STEPS: dict[str, Callable[[Workload], Job]] = {
    "write": lambda work: partial(plain_ways.write_counts, work.cohort.expression, work.folder / "plain.csv"),
    "read_new": lambda work: partial(lambda file, _: plain_ways.read(file), work.new_file),
    "one_list": lambda work: partial(
        lambda genes, _: plain_ways.enrich(genes[:100], genes, "go_bp"),
        work.cohort.expression.columns.tolist(),
    ),
}


def script_cost(script: Script, step_cost: Callable[[str], Cost]) -> Cost | None:
    """The imports in a new interpreter, plus the steps as they were timed in this one."""
    if not script.steps:
        return None
    start, steps = _import_cost(script.imports), [step_cost(step) for step in script.steps]
    return Cost(
        start.seconds + sum(step.seconds for step in steps),
        start.run_seconds + sum(step.run_seconds for step in steps),
        start.megabytes + max(step.megabytes for step in steps),
    )


def plain_job(work: Workload, step: str) -> Job | None:
    return SCRIPT_STEPS[step](work) if step in SCRIPT_STEPS else FEATURES[step].prepare(work)[1]


@cache
def _import_cost(modules: str) -> Cost:
    return _python_cost("-c", f"import {modules}")


def _python_cost(*arguments: object) -> Cost:
    # A new home each time, so that no file is read from the cache.
    with tempfile.TemporaryDirectory() as home:
        command, environment = [sys.executable, *map(str, arguments)], os.environ | {"PLAT_HOME": home}
        return measure(
            lambda _: subprocess.run(command, env=environment, check=True, capture_output=True),
            processes=_python_children,
        )


def _python_children() -> list[psutil.Process]:
    """The commands, or the dashboard's server and its workers, and not the browser."""
    children = psutil.Process().children(recursive=True)
    return [child for child in children if child.as_dict(["exe"])["exe"] == psutil.Process().exe()]


def command_costs(work: Workload, features: Collection[str]) -> Iterator[tuple[str, Cost]]:
    def cohort() -> list[object]:
        return [work.files[0], "--samples", work.files[1], "--label", LABEL]

    out = work.folder
    commands: dict[str, Callable[[], list[object]]] = {
        "audit": lambda: ["audit", *cohort()],
        "simulate": lambda: ["simulate", "--n", work.samples, "--p", work.genes, "--out", out / "simulated"],
        "analysis": lambda: ["train", *cohort()],
        "enrich": lambda: ["enrich", work.run.folder, "--library", "go_bp"],
        "predict": lambda: ["predict", work.run.folder, work.new_file, "--out", out / "predictions.csv"],
        "report": lambda: ["report", work.run.folder, "--out", out / "report.html"],
    }
    for name, arguments in commands.items():
        if name in features:
            yield name, _python_cost("-m", "plat_core", *arguments())


def dashboard_costs(work: Workload, features: Collection[str]) -> Iterator[tuple[str, Cost]]:
    """One visit to a new server, timed from each action until its outcome shows."""
    steps = ["audit", "analysis", "predict", "report"]
    if not set(steps) & set(features):
        return
    (matrix, sheet), new = work.files, work.new_file
    with serve(os.environ["PLAT_HOME"], stderr=subprocess.DEVNULL) as link, chromium() as browser:
        visitor = Visitor(browser, link)
        visitor.context.set_default_timeout(_LONGEST_WAIT_MS)
        page, uploaders = visitor.page, visitor.page.locator("input[type=file]")

        def wait_for(locator: Locator) -> None:
            # Playwright's own wait soon looks only twice a second.
            deadline = time.monotonic() + _LONGEST_WAIT_MS / 1000
            while not locator.first.is_visible():
                if time.monotonic() > deadline:
                    raise TimeoutError(locator)
                page.wait_for_timeout(50)

        def upload() -> None:
            uploaders.nth(1).set_input_files(sheet)
            uploaders.nth(0).set_input_files(matrix)
            # The page asks before it reads a large file.
            read, onward = (
                page.get_by_role("button", name=name, exact=True) for name in ("Read", "Continue to training")
            )
            wait_for(read.or_(onward))
            if read.count():
                read.click()
            wait_for(onward)
            wait_for(page.locator('[data-test-script-state="notRunning"]'))

        def train() -> None:
            page.get_by_role("button", name="Start training").click()
            page.wait_for_url(re.compile("/results"))

        def predict() -> None:
            uploaders.nth(0).set_input_files(new)
            wait_for(page.get_by_role("heading", name="Predictions"))

        def report() -> None:
            with page.expect_download() as download:
                page.get_by_role("button", name="Download the report").click()
            download.value.path()

        arrivals = (
            partial(visitor.open, "data"),
            partial(visitor.press, "Continue to training"),
            lambda: visitor.open(f"predict?run={work.run.id}"),
            lambda: visitor.open(f"report?run={work.run.id}"),
        )
        for name, arrive, act in zip(steps, arrivals, (upload, train, predict, report), strict=True):
            # Training needs the upload.
            if name not in features and (name != "audit" or "analysis" not in features):
                continue
            arrive()
            cost = measure(lambda _, act=act: act(), processes=_python_children)
            visitor.settle()
            if name in features:
                yield name, cost
