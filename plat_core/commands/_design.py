"""The arguments that say what the sample sheet's columns are for."""

from argparse import ArgumentParser


def add_design_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--label", required=True, metavar="COLUMN", help="the sheet's column to predict")
    group = parser.add_argument_group(
        "design", "PLAT finds patients and batches. Name a column to be sure of it."
    )
    group.add_argument(
        "--group", metavar="COLUMN", help="the column of patients, who stay on one side of every split"
    )
    group.add_argument("--batch", metavar="COLUMN", help="the column of batches")
    group.add_argument(
        "--ignore",
        action="append",
        default=[],
        metavar="COLUMN",
        help="a column that is no patient, batch or baseline; may be repeated",
    )
