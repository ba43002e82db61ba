"""The arguments that say which files to read, and how."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from plat_core.commands._terminal import show_progress
from plat_core.errors import InputError

if TYPE_CHECKING:
    from plat_core.data.cohort import Measurements


def add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "expression",
        nargs="*",
        type=Path,
        metavar="EXPRESSION",
        help="an expression table, or one file for each sample, or their folder",
    )
    parser.add_argument("--samples", type=Path, metavar="FILE", help="the sample sheet, or a CLS file")
    parser.add_argument("--cohort", metavar="NAME", help="a bundled or public cohort, in place of files")
    group = parser.add_argument_group(
        "reading", "PLAT works these out from the files. Give one to overrule it."
    )
    group.add_argument("--worksheet", metavar="NAME", help="the expression workbook's sheet")
    group.add_argument("--samples-worksheet", metavar="NAME", help="the sample workbook's sheet")
    group.add_argument("--genes-in", choices=["rows", "columns"], help="which way the table lies")
    group.add_argument("--scale", choices=["counts", "linear", "log"], help="what the values are")
    group.add_argument("--decimal", choices=["point", "comma"], help="the decimal mark")
    group.add_argument("--id-column", metavar="COLUMN", help="the sheet's column of sample ids")
    group.add_argument("--value-column", metavar="COLUMN", help="the column to take from per-sample files")
    group.add_argument("--probes", type=Path, metavar="FILE", help="a table of probe ids and gene symbols")
    group.add_argument(
        "--where",
        action="append",
        default=[],
        metavar="COLUMN=VALUE",
        help="load only the samples with this value in the sheet; may be repeated",
    )


def read_from_arguments(arguments: argparse.Namespace) -> "Measurements":
    from plat_core.data.bundled import BUNDLED, load_measurements
    from plat_core.data.public import is_public, load_public
    from plat_core.data.reading import read_measurements

    if bool(arguments.cohort) == bool(arguments.expression or arguments.samples):
        raise InputError("Give either expression files or --cohort NAME.")
    where: dict[str, list[str]] = {}
    for condition in arguments.where:
        column, equals, value = condition.partition("=")
        if not equals:
            raise InputError(f"--where needs a column and a value, such as tissue=Breast, not {condition!r}.")
        where.setdefault(column, []).append(value)
    if arguments.cohort and is_public(arguments.cohort):
        overrules = {"probes": arguments.probes, "scale": arguments.scale}
        return load_public(arguments.cohort, where=where, progress=show_progress, **overrules)
    if arguments.cohort in BUNDLED and (where or arguments.scale):
        raise InputError(
            "A bundled cohort is read as it is. --where and --scale are for files and public data."
        )
    if arguments.cohort:
        return load_measurements(arguments.cohort)
    return read_measurements(
        arguments.expression,
        arguments.samples,
        worksheet=arguments.worksheet,
        samples_worksheet=arguments.samples_worksheet,
        genes_in=arguments.genes_in,
        scale=arguments.scale,
        decimal=arguments.decimal,
        id_column=arguments.id_column,
        value_column=arguments.value_column,
        probes=arguments.probes,
        where=where,
        progress=show_progress,
    )
