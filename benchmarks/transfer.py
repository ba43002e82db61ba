"""How well a run scores cohorts from other platforms.

Usage: python -m benchmarks.transfer [FOLDER], where the folder holds the cohorts gse3143, expo and vdx.
"""

import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.timing import print_table
from plat_core import Cohort, InputError, load_cohort, read_cohort
from plat_core.runs.pipeline import analyse
from plat_core.runs.predict import predict
from plat_core.runs.settings import Settings
from plat_core.runs.store import Run

COHORTS = Path(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parents[2] / "shared" / "cohorts")
TRANSFERS = {
    ("tcga_brca", "er_status"): ("gse3143", "expo", "vdx"),
    ("expo", "er_status"): ("tcga_brca", "gse3143", "vdx"),
    ("gse3143", "er_status"): ("tcga_brca", "expo", "vdx"),
    ("expo", "grade"): ("vdx",),
    ("vdx", "grade"): ("expo",),
}


def read(name: str, label: str) -> Cohort:
    if name == "tcga_brca":
        return load_cohort(name, label)
    return read_cohort(COHORTS / name / "expression.tsv.gz", COHORTS / name / "samples.tsv", label=label)


def right_alone(run: Run, cohort: Cohort, name: str) -> float | str:
    """The share of one class that is called rightly when the file holds nothing else."""
    rows = cohort.labels == name
    alone = replace(cohort, expression=cohort.expression[rows], samples=cohort.samples[rows])
    try:
        return float(np.mean(predict(run, alone).table["prediction"] == name))
    except InputError:
        return "refused"


def transfers(folder: Path) -> Iterator[list[object]]:
    for (source, label), targets in TRANSFERS.items():
        run = analyse(read(source, label), Settings(models=("plat",)), out=folder / f"{source}-{label}")
        for target in targets:
            cohort = read(target, label)
            try:
                prediction = predict(run, cohort, label=label)
            except InputError:
                yield [label, source, target, "", "refused", "", "", ""]
                continue
            assert prediction.validation is not None
            scores = [prediction.validation.metrics[name] for name in ("roc_auc", "balanced_accuracy")]
            alone = [right_alone(run, cohort, name) for name in run.classes]
            yield [label, source, target, prediction.genes_used, *scores, *alone]


if __name__ == "__main__":
    header = ["Label", "Trained on", "Scored", "Shared genes", "AUC", "Balanced accuracy"]
    with tempfile.TemporaryDirectory() as scratch:
        print_table([*header, "Negative class alone", "Positive class alone"], transfers(Path(scratch)))
