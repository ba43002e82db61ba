"""Score new samples with a saved run."""

import argparse
import math
from pathlib import Path
from typing import TYPE_CHECKING

from plat_core.commands._reading import add_reading_arguments, read_from_arguments
from plat_core.commands._terminal import show_notices
from plat_core.errors import InputError
from plat_core.paths import user_path

if TYPE_CHECKING:
    from plat_core.runs.store import Run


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

    with opened_run(arguments.run) as opened:
        _spare_inputs(arguments, opened)
        measurements = read_from_arguments(arguments)
        show_notices(measurements.notices)
        label = arguments.label
        if label is None and opened.label in validation_columns(opened, measurements):
            label = opened.label
        prediction = predict(opened, measurements, model=arguments.model, label=label)
    show_notices(prediction.notices)
    write_table(prediction.table, arguments.out)

    calls = prediction.table["prediction"].value_counts()
    print(f"Wrote {arguments.out}: {', '.join(f'{count:,} as {name}' for name, count in calls.items())}.")
    if validation := prediction.validation:
        print(f"\nValidation on {len(validation.labels):,} samples")
        metrics = validation.metrics
        interval = f"  (95% interval {metrics['roc_auc_low']:.3f} to {metrics['roc_auc_high']:.3f})"
        for name, title in METRICS.items():
            if not math.isnan(metrics[name]):
                print(f"{title:<18} {metrics[name]:.3f}{interval if name == 'roc_auc' else ''}")


def _spare_inputs(arguments: argparse.Namespace, run: "Run") -> None:
    """Earlier predictions may be replaced, but nothing that these are made from."""
    from plat_core.data.reading.many_files import files_in

    out = user_path(arguments.out)
    if not out.is_file():
        return
    given = filter(None, [arguments.run, *arguments.expression, arguments.samples, arguments.probes])
    inputs = [user_path(path) for path in given]
    folders = filter(Path.is_dir, map(user_path, arguments.expression))
    inputs += [file for folder in folders for file in files_in(folder, besides=inputs)[0]]
    inputs += [run.folder / name for name in ("record.json", *run.record["files"])]
    if any(path.exists() and out.samefile(path) for path in inputs):
        raise InputError(f"{arguments.out} is one of the files to read. Choose another name for --out.")
