"""Accuracy on nine real tasks, 5-fold on two splits, beside scikit-learn's ridge.

python -m benchmarks.accuracy FOLDER [MODEL ...]

FOLDER holds the cohorts gse3143, expo, vdx and imvigor210, each as expression.tsv.gz and samples.tsv.
"""

import sys
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold

from benchmarks.plain import plain_ridge
from benchmarks.timing import print_table
from plat_core import Cohort, load_cohort, read_cohort
from plat_core.models.registry import make_model

TASKS = {
    "tcga_brca": ("er_status", "pr_status", "her2_status"),
    "gse3143": ("er_status", "vital_status"),
    "expo": ("er_status", "grade"),
    "vdx": ("metastasis_5y",),
    "imvigor210": ("response",),
}


def load_task(folder: Path, name: str, label: str) -> Cohort:
    if name == "tcga_brca":
        return load_cohort(name, label)
    return read_cohort(folder / name / "expression.tsv.gz", folder / name / "samples.tsv", label=label)


def score(
    model: BaseEstimator, values: np.ndarray, targets: np.ndarray, splits: range = range(2)
) -> np.ndarray:
    """The mean ROC-AUC and Brier score over the test folds."""
    scores = []
    for split in splits:
        for training, test in StratifiedKFold(5, shuffle=True, random_state=split).split(values, targets):
            chances = clone(model).fit(values[training], targets[training]).predict_proba(values[test])[:, 1]
            scores.append((roc_auc_score(targets[test], chances), brier_score_loss(targets[test], chances)))
    return np.mean(scores, axis=0)


def main(folder: Path, names: list[str]) -> None:
    models = {"scikit-learn ridge": plain_ridge()} | {name: make_model(name) for name in names}
    cohorts = {
        f"{name} {label}": load_task(folder, name, label)
        for name, labels in TASKS.items()
        for label in labels
    }
    scores = Parallel(n_jobs=-1)(
        delayed(score)(model, cohort.expression.to_numpy(), np.unique(cohort.labels, return_inverse=True)[1])
        for cohort in cohorts.values()
        for model in models.values()
    )
    areas, briers = np.reshape(scores, (len(cohorts), len(models), 2)).transpose(2, 0, 1)
    rows = [[task, *(f"{area:.3f}" for area in row)] for task, row in zip(cohorts, areas, strict=True)]
    rows += [
        [title, *(f"{mean:.4f}" for mean in table.mean(axis=0))]
        for title, table in (("Mean AUC", areas), ("Mean Brier", briers))
    ]
    print_table(["Task", *models], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["plat", "mlp", "bah", "ridge", "elastic_net"])
