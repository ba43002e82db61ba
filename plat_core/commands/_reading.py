"""The arguments that say which files to read, and how."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from plat_core.commands._terminal import show_progress
from plat_core.errors import InputError

if TYPE_CHECKING:
    from plat_core.data.cohort import Measurements

_OVERRULES = (
    *("worksheet", "samples_worksheet", "genes_in", "scale"),
    *("decimal", "id_column", "value_column", "probes"),
)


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


def read_from_arguments(arguments: argparse.Namespace, *, listed_only: bool = False) -> "Measurements":
    """Read what the arguments name. With ``listed_only``, samples that the sheet lacks are not loaded."""
    from plat_core.data.reading import read_measurements
    from plat_core.data.scale import SCALE_NAMES

    if bool(arguments.cohort) == bool(arguments.expression or arguments.samples):
        raise InputError("Give either expression files or --cohort NAME.")
    where: dict[str, list[str]] = {}
    for condition in arguments.where:
        column, equals, value = condition.partition("=")
        if not equals:
            raise InputError(f"--where needs a column and a value, such as tissue=Breast, not {condition!r}.")
        where.setdefault(column, []).append(value)
    overrules = {name: getattr(arguments, name) for name in _OVERRULES}
    if arguments.cohort:
        measurements = _load_named(arguments.cohort, where, overrules)
    else:
        measurements = read_measurements(
            arguments.expression,
            arguments.samples,
            where=where,
            listed_only=listed_only,
            progress=show_progress,
            **overrules,
        )
    samples, genes = measurements.expression.shape
    advice = "" if arguments.cohort or arguments.scale else " If they are not, give --scale."
    print(
        f"Read {samples:,} × {genes:,} values (samples × genes) as {SCALE_NAMES[measurements.scale]}.{advice}",
        file=sys.stderr,
    )
    return measurements


def _load_named(name: str, where: dict[str, list[str]], overrules: dict[str, Any]) -> "Measurements":
    from plat_core.data.bundled import BUNDLED, load_measurements
    from plat_core.data.public import is_public, load_public

    if is_public(name):
        return load_public(name, where=where, progress=show_progress, **overrules)
    if name in BUNDLED and (where or overrules["scale"]):
        raise InputError(
            "A bundled cohort is read as it is. --where and --scale are for files and public data."
        )
    return load_measurements(name)
