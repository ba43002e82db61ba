"""Score new samples with a saved run."""

import argparse
import math
from pathlib import Path

from plat_core.commands._reading import add_reading_arguments, read_from_arguments
from plat_core.commands._terminal import show_notices
from plat_core.errors import InputError
from plat_core.paths import staged


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run's folder, id or name, or an exported file")
    add_reading_arguments(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.csv", help="where to write")
    parser.add_argument("--model", metavar="NAME", help="one of the run's models; by default its first")
    parser.add_argument(
        "--label",
        metavar="COLUMN",
        help="the sheet's column of true classes, for a validation; by default the run's own label",
    )


def run(arguments: argparse.Namespace) -> None:
    from plat_core.data.spreadsheets import to_csv
    from plat_core.evaluation.metrics import METRICS
    from plat_core.runs.exchange import opened_run
    from plat_core.runs.predict import predict, validation_columns

    inputs = [Path(arguments.run), *arguments.expression, arguments.samples, arguments.probes]
    if arguments.out.resolve() in [path.resolve() for path in inputs if path]:
        raise InputError(f"{arguments.out} is one of the files to read. Choose another name for --out.")
    with opened_run(arguments.run) as opened:
        measurements = read_from_arguments(arguments)
        show_notices(measurements.notices)
        label = arguments.label
        if label is None and opened.label in validation_columns(opened, measurements):
            label = opened.label
        prediction = predict(opened, measurements, model=arguments.model, label=label)
    show_notices(prediction.notices)
    arguments.out.parent.mkdir(parents=True, exist_ok=True)
    with staged(arguments.out) as draft:
        draft.write_bytes(to_csv(prediction.table))

    calls = prediction.table["prediction"].value_counts()
    print(f"Wrote {arguments.out}: {', '.join(f'{count:,} {name}' for name, count in calls.items())}.")
    if validation := prediction.validation:
        print(f"\nValidation on {len(validation.labels):,} samples")
        metrics = validation.metrics
        interval = f"  (95% interval {metrics['roc_auc_low']:.3f} to {metrics['roc_auc_high']:.3f})"
        for name, title in METRICS.items():
            if not math.isnan(metrics[name]):
                print(f"{title:<18} {metrics[name]:.3f}{interval if name == 'roc_auc' else ''}")
