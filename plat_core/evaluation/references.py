"""Predictors so simple that a model which does not beat them has found nothing of its own."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from plat_core.data.correlation import correlate
from plat_core.data.design import Design, column_values
from plat_core.evaluation.splits import Fold
from plat_core.evaluation.verdict import BATCH, COLUMNS
from plat_core.models.baselines import RidgeClassifier

_MOST_LEVELS = 200


def predict_from_best_gene(fold: Fold) -> tuple[np.ndarray, int]:
    """Test probabilities from the gene that best tracks the classes in training, and that gene's position."""
    inside = fold.training_targets[:, None] == np.arange(len(fold.splits.classes))
    best = int((correlate(fold.training_values, inside) ** 2).sum(axis=0).argmax())
    training, test = (
        values[:, [best]].astype(np.float64) for values in (fold.training_values, fold.test_values)
    )
    centre, spread = training.mean(), training.std()
    model = LogisticRegression().fit((training - centre) / spread, fold.training_targets)
    return model.predict_proba((test - centre) / spread), int(fold.preprocessor.kept_[best])


def reference_columns(design: Design) -> dict[str, list[str]]:
    """The sheet's columns that the references ``BATCH`` and ``COLUMNS`` predict from, if they have any."""
    batch = [design.batch_column] if design.batch_column else []
    columns = {BATCH: batch, COLUMNS: [column for column in design.covariates if column not in batch]}
    return {name: chosen for name, chosen in columns.items() if chosen}


def encode_columns(sheet: pd.DataFrame, columns: Sequence[str], *, categories: bool = False) -> np.ndarray:
    """Sheet columns as numbers: a quantity as it is, and an indicator for each value of anything else."""
    parts = []
    for column in columns:
        values = column_values(sheet[column], categories=categories)
        if values.dtype == float:
            parts.append(values.to_numpy()[:, None])
        else:
            codes = pd.factorize(values, use_na_sentinel=False)[0]
            parts.append(codes[:, None] == np.argsort(-np.bincount(codes), kind="stable")[:_MOST_LEVELS])
    return np.hstack(parts, dtype=np.float64)


def predict_from_columns(fold: Fold, encoded: np.ndarray) -> np.ndarray:
    model = RidgeClassifier().fit(encoded[fold.training_rows], fold.training_targets, fold.training_groups)
    return model.predict_proba(encoded[fold.test_rows])
