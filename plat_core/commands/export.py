"""Write a run as one file, to open on another machine."""

import argparse
import warnings
from pathlib import Path

from plat_core.commands._terminal import show_notices


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run's folder, id or name")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.zip", help="where to write")
    parser.add_argument(
        "--include-patients",
        action="store_true",
        help="include the training samples' ids, values and sheet, and the models that would reveal them",
    )


def run(arguments: argparse.Namespace) -> None:
    from plat_core.runs.catalogue import open_run
    from plat_core.runs.exchange import export_run

    opened = open_run(arguments.run)
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        export_run(opened, arguments.out, include_patients=arguments.include_patients)
    show_notices(str(warning.message) for warning in caught)
    holds = "includes" if arguments.include_patients and opened.has_patients else "leaves out"
    print(f"Wrote {arguments.out}. It {holds} the patients' values and ids.")
