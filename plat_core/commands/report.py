"""Write a run's report as one HTML file that opens offline."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run's folder, id or name, or an exported file")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.html", help="where to write")
    parser.add_argument(
        "--sample-ids",
        action="store_true",
        help="name the samples: add each one's prediction, the reader's notices and per-sample file names",
    )


def run(arguments: argparse.Namespace) -> None:
    from plat_core.runs.report import write_report

    write_report(arguments.run, arguments.out, sample_ids=arguments.sample_ids)
    print(
        f"Wrote {arguments.out}. It {'includes' if arguments.sample_ids else 'leaves out'} the samples' ids."
    )
