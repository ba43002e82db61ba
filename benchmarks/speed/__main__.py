"""Time every feature beside the plain way of doing it: python -m benchmarks.speed

A time marked ≈ is scaled up from the share of it that was run. In Python, imports and
shap's compilation are not timed, and memory is the rise in the process's size, which misses freed memory
that is reused. For commands and the dashboard it is the peak of all of PLAT's processes.
A plain script's time is that of its imports in a new interpreter plus that of its steps.
"""

import argparse
import compileall
import os
import tempfile
import time
import warnings
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

import plat_core
from benchmarks.plain import PlainLoop
from benchmarks.speed.features import FEATURES, NO_COUNTERPART
from benchmarks.speed.interfaces import SCRIPTS, command_costs, dashboard_costs, plain_job, script_cost
from benchmarks.speed.stopwatch import Cost, measure_steadily
from benchmarks.speed.workload import Workload
from benchmarks.timing import print_table, side_by_side
from plat_core import PLATClassifier, load_cohort

SIZES = {"small": (100, 1000), "medium": (500, 20_000), "large": (5000, 20_000)}
INTERFACES = ("python", "command", "dashboard")
BREAST = "breast"
# About how many seconds the longest rows take at the large size, on two cores.
_LONGEST = {
    ("command", "analysis"): 70,
    ("dashboard", "analysis"): 80,
    ("command", "simulate"): 40,
}
_NOT_RUN = "not run: raise --minutes"
_COLUMNS = ("Through", "PLAT, s", "Plain, s", "Times as fast", "PLAT, MiB", "Plain, MiB", "Plain way")


def shown(cost: Cost) -> object:
    if cost.seconds == cost.run_seconds:
        return cost.seconds
    return f"≈ {float(f'{cost.seconds:.3g}'):,g} ({100 * cost.run_seconds / cost.seconds:.2g}% run)"


def row(title: str, interface: str, ours: Cost, plain: Cost | None, plain_way: str) -> list[object]:
    if plain is None:
        return [title, interface, shown(ours), "", "", round(ours.megabytes), "", NO_COUNTERPART]
    memory = round(ours.megabytes), round(plain.megabytes)
    return [title, interface, shown(ours), shown(plain), plain.seconds / ours.seconds, *memory, plain_way]


def rows(work: Workload, chosen: Sequence[tuple[str, str]], *, deadline: float) -> Iterator[list[object]]:
    """A row for each chosen interface and feature. The longest come last, if there is time for them."""
    # Only at the smallest size are lazy imports a large part of the time, and a second run cheap.
    warm_up = (work.samples, work.genes) == SIZES["small"]

    @cache
    def plain_cost(step: str) -> Cost | None:
        job = plain_job(work, step)
        return job and measure_steadily(job, warm_up=warm_up)

    def through(interface: str, names: list[str]) -> Iterator[list[object]]:
        if interface == "python":
            for name in names:
                feature = FEATURES[name]
                ours = measure_steadily(feature.prepare(work)[0], warm_up=warm_up)
                yield row(feature.title, "Python", ours, plain_cost(name), feature.plain_way)
        else:
            for name, ours in (command_costs if interface == "command" else dashboard_costs)(work, names):
                script = SCRIPTS[name]
                yield row(script.title, interface, ours, script_cost(script, plain_cost), "script")

    last = [pair for pair in _LONGEST if pair in chosen and (work.samples, work.genes) == SIZES["large"]]
    for interface in INTERFACES:
        yield from through(
            interface, [pair[1] for pair in chosen if pair[0] == interface and pair not in last]
        )
    for interface, name in last:
        if time.monotonic() + _LONGEST[interface, name] < deadline:
            yield from through(interface, [name])
        else:
            yield [
                SCRIPTS[name].title,
                interface,
                _NOT_RUN,
                *[""] * 5,
            ]


def until(deadline: float, found: Iterator[list[object]]) -> Iterator[list[object]]:
    while time.monotonic() < deadline:
        if (following := next(found, None)) is None:
            return
        yield following
    yield ["The remaining rows", "", _NOT_RUN, *[""] * 5]


def breast_row() -> list[object]:
    cohort = load_cohort("tcga_brca", "er_status")
    data = cohort.expression.to_numpy(np.float32), cohort.labels.to_numpy()
    ours, plain = side_by_side(
        lambda: PLATClassifier(device="cpu").fit(*data), lambda: PlainLoop().fit(*data)
    )
    return ["Default ensemble against one plain network", ours, plain, plain / ours]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    names = [*FEATURES, BREAST]
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=INTERFACES)
    parser.add_argument("--features", nargs="+", choices=names, default=names)
    parser.add_argument(
        "--minutes",
        type=float,
        default=8.5,
        help="start no row after this (8.5)",
    )
    arguments = parser.parse_args()
    deadline = time.monotonic() + 60 * arguments.minutes
    chosen = [(way, name) for way in arguments.interfaces for name in FEATURES if name in arguments.features]
    # Solvers that are cut short say that they have not converged.
    warnings.simplefilter("ignore")
    # As pip does on installing, and has done for the plain scripts' libraries.
    compileall.compile_dir(plat_core.__path__[0], quiet=1)
    if BREAST in arguments.features:
        print_table(["tcga_brca ER", "PLAT, s", "Plain, s", "Times as fast"], [breast_row()])
    for size in arguments.sizes if chosen else ():
        samples, genes = SIZES[size]
        with tempfile.TemporaryDirectory() as folder:
            os.environ["PLAT_HOME"] = f"{folder}/home"
            work = Workload(Path(folder), samples=samples, genes=genes)
            print_table(
                [f"{samples:,} × {genes:,}", *_COLUMNS],
                until(deadline, rows(work, chosen, deadline=deadline)),
            )


if __name__ == "__main__":
    main()
