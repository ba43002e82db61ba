"""Add an exported run to this machine's runs."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE.zip", help="what `plat export` wrote")


def run(arguments: argparse.Namespace) -> None:
    from plat_core.runs.exchange import import_run

    imported = import_run(arguments.file)
    print(f"Imported {imported.name!r} as {imported.id}.")
