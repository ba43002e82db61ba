"""Score new samples with a saved run."""

import argparse
import math
from pathlib import Path

from plat_core.commands._reading import add_reading_arguments, read_from_arguments
from plat_core.commands._terminal import show_notices
from plat_core.errors import InputError
from plat_core.paths import staged_output, user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run's folder, id or name, or an exported file")
    add_reading_arguments(parser)
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FILE.csv", help="where to write; also .tsv or .xlsx"
    )
    parser.add_argument("--model", metavar="NAME", help="one of the run's models; by default its first")
    parser.add_argument(
        "--label",
        metavar="COLUMN",
        help="the sheet's column of true classes, for a validation; by default the run's own label",
    )


def run(arguments: argparse.Namespace) -> None:
    from plat_core.data.spreadsheets import write_table
    from plat_core.evaluation.metrics import METRICS
    from plat_core.runs.exchange import opened_run
    from plat_core.runs.predict import predict, validation_columns

    _check_replaceable(arguments)
    with staged_output(arguments.out) as draft, opened_run(arguments.run) as opened:
        measurements = read_from_arguments(arguments)
        show_notices(measurements.notices)
        label = arguments.label
        if label is None and opened.label in validation_columns(opened, measurements):
            label = opened.label
        prediction = predict(opened, measurements, model=arguments.model, label=label)
        show_notices(prediction.notices)
        write_table(prediction.table, draft)

    calls = prediction.table["prediction"].value_counts()
    counts = [f"{count:,} as {name}" for name, count in calls.items()]
    if unscored := len(prediction.table) - calls.sum():
        counts.append(f"{unscored:,} without a prediction")
    print(f"Wrote {arguments.out}: {', '.join(counts)}.\n{prediction.rule}")
    if validation := prediction.validation:
        print(f"\n{validation.title}")
        metrics = validation.metrics
        interval = f"  (95% interval {metrics['roc_auc_low']:.3f} to {metrics['roc_auc_high']:.3f})"
        for name, title in METRICS.items():
            if not math.isnan(metrics[name]):
                print(f"{title:<18} {metrics[name]:.3f}{interval if name == 'roc_auc' else ''}")


def _check_replaceable(arguments: argparse.Namespace) -> None:
    """Nothing is replaced but an empty file or earlier predictions, and not those if they are to be read."""
    out = user_path(arguments.out)
    if not out.is_file() or not out.stat().st_size:
        return
    if not _holds_predictions(out):
        raise InputError(
            f"{arguments.out} already exists, and holds something other than predictions. Choose another name "
            "for --out."
        )
    inputs = map(user_path, filter(None, [*arguments.expression, arguments.samples]))
    if any(path.exists() and out.samefile(path) for path in inputs):
        raise InputError(f"{arguments.out} is one of the files to read. Choose another name for --out.")


def _holds_predictions(path: Path) -> bool:
    import pandas as pd

    from plat_core.data.reading.workbook import read_worksheets
    from plat_core.runs.predict import is_prediction_table

    suffix = path.suffix.lower()
    try:
        if suffix == ".xlsx":
            (worksheet,) = read_worksheets(path, None)
            header = worksheet.rows[0]
        else:
            header = list(pd.read_csv(path, sep="\t" if suffix == ".tsv" else ",", nrows=0, compression=None))
    except ValueError:
        # It is no table, or a workbook of several.
        return False
    return is_prediction_table([str(name) for name in header])
