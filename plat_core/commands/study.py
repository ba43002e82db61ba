"""Run a published study or a free sweep, and print its results beside the published ones."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path

from plat_core.commands._terminal import show_notices, show_progress
from plat_core.models.registry import MODELS
from plat_core.networks.recipes import RECIPES
from plat_core.studies.protocols import PROTOCOLS, Study


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", choices=PROTOCOLS, metavar="NAME", help=", ".join(PROTOCOLS))
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="the study's folder; run again to resume"
    )
    protocol = parser.add_argument_group("protocol", "By default the study's full protocol.")
    protocol.add_argument("--quick", action="store_true", help="start from the quick preset instead")
    protocol.add_argument("--seeds", type=int, metavar="N", help="cohorts for each scenario, or splits")
    for flag, kind, meaning in (
        ("--p", int, "numbers of genes"),
        ("--r", float, "shares of genes that are informative"),
        ("--n", int, "numbers of samples"),
        ("--target-error", float, "errors of logistic regression"),
    ):
        protocol.add_argument(flag, type=kind, nargs="+", action="extend", metavar="X", help=meaning)
    protocol.add_argument(
        "--model", dest="models", choices=MODELS, nargs="+", action="extend", metavar="NAME",
        help=f"any of {', '.join(MODELS)}; ridge is always added",
    )  # fmt: skip
    protocol.add_argument("--recipe", choices=RECIPES, help=f"default {Study.recipe}")
    protocol.add_argument(
        "--epochs", type=int, metavar="N", help="50 where single networks are compared, else the recipe's"
    )
    protocol.add_argument("--batch-size", type=int, metavar="N", help="likewise 32, or the recipe's")

    where = parser.add_argument_group("where to run")
    where.add_argument(
        "--workers", type=int, metavar="N", help="local processes; by default one for each core"
    )
    where.add_argument("--device", default="auto", help="auto, cpu, cuda, cuda:N or mps")
    where.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler, such as tls://node1:8786")


def run(arguments: Namespace) -> None:
    from plat_core.studies.run import run_study

    options = ["quick", "workers", "device", "scheduler", *(each.name for each in fields(Study)[1:])]
    chosen = {name: getattr(arguments, name) for name in options}
    results = run_study(arguments.name, arguments.out, progress=show_progress, **chosen)

    from plat_core.studies.report import report

    show_notices(results.notices)
    study, reading = results.study, report(results)
    data = "Simulated data" if study.scenarios else "Real data"
    print(f"{study.protocol.title}. {data}; seeds: {study.seeds}; recipe: {study.recipe}.\n")
    for title, table in reading.tables.items():
        print(f"{title}:\n")
        widths = [max(len(cell) for cell in (name, *table[name])) for name in table]
        for row in (table.columns, ["-" * width for width in widths], *table.to_numpy()):
            print(
                "| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) + " |"
            )
        print()
    for finding in reading.findings:
        print(f"- {finding}")
    print(f"\nSaved in {results.folder}: {', '.join(f'{name}.csv' for name in results.tables())}")
