"""Run slow checks of a run's explanations, and save them with the run."""

import argparse

from plat_core.commands._terminal import show_notices, show_progress
from plat_core.errors import InputError

_COUNTS = {
    "shuffles": "shuffles of the labels",
    "repeats": "seeds, resamples or planted signals",
    "samples": "samples to explain with SHAP",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run's folder, id or name")
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help="checks to run, or 'all'; with none, list what has been found",
    )
    parser.add_argument("--model", metavar="NAME", help="by default the run's first")
    for option, meaning in _COUNTS.items():
        parser.add_argument(f"--{option}", type=int, metavar="N", help=f"how many {meaning}")
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda, cuda:N or mps")


def run(arguments: argparse.Namespace) -> None:
    from plat_core.runs.catalogue import open_run
    from plat_core.runs.checks.registry import CHECKS, cautioned_readings, obstacle, run_check

    opened, model = open_run(arguments.run), arguments.model
    opened.choose_model(model)
    names = arguments.names
    if names == ["all"]:
        obstacles = {name: obstacle(opened, name, model) for name in CHECKS}
        show_notices(filter(None, obstacles.values()))
        names = [name for name in CHECKS if not obstacles[name]]
    # Every name is looked up first, so that a slip in the last does not show only after the others' work.
    if reasons := [reason for name in names if (reason := obstacle(opened, name, model))]:
        raise InputError(" ".join(reasons))
    for name in names or CHECKS:
        check = CHECKS[name]
        if names:
            given = {option: getattr(arguments, option) for option in check.counts}
            counts = {option: count for option, count in given.items() if count is not None}
            run_check(opened, name, model=model, device=arguments.device, progress=show_progress, **counts)
        lines = cautioned_readings(opened, name, model) or [f"Not run. {check.summary}"]
        print(f"{check.title} ({name})", *(f"  {line}" for line in lines), sep="\n", flush=True)
