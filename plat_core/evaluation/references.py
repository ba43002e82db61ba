"""Predictors so simple that a model which does not beat them has found nothing of its own."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from plat_core.data.correlation import correlate
from plat_core.data.design import DEPTH, DETECTED, Design
from plat_core.data.sheet_columns import column_values
from plat_core.evaluation.splits import Fold
from plat_core.evaluation.verdict import BATCH, COLUMNS, DEPTH_ALONE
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


def reference_columns(
    design: Design, sheet: pd.DataFrame, *, left_out: str | None
) -> dict[str, pd.DataFrame]:
    """The values that the references ``BATCH``, ``DEPTH_ALONE`` and ``COLUMNS`` predict from, if they have any.

    The column whose batches are ``left_out`` is in none, since it is the same throughout a test fold.
    """
    depths = [name for name in design.confounders if name in (DEPTH, DETECTED)]
    batches = dict.fromkeys([design.batch_column, *design.confounders])
    covariates = design.columns.loc[design.columns["role"] == "covariate", "column"].tolist()
    others = {name: column_values(sheet[name]) for name in design.covariates if name in covariates}
    references = {
        BATCH: design.technical[[name for name in batches if name not in (None, left_out, *depths)]],
        DEPTH_ALONE: design.technical[depths],
        COLUMNS: pd.DataFrame(others),
    }
    return {name: values for name, values in references.items() if values.shape[1]}


def encode_columns(columns: pd.DataFrame) -> np.ndarray:
    """Columns as numbers: a quantity as it is, and an indicator for each value of anything else."""
    parts = []
    for _, values in columns.items():
        if values.dtype == float:
            parts.append(values.to_numpy()[:, None])
        else:
            codes = pd.factorize(values, use_na_sentinel=False)[0]
            parts.append(codes[:, None] == np.argsort(-np.bincount(codes), kind="stable")[:_MOST_LEVELS])
    return np.hstack(parts, dtype=np.float64)


def predict_from_columns(fold: Fold, encoded: np.ndarray) -> np.ndarray:
    model = RidgeClassifier().fit(
        encoded[fold.training_rows], fold.training_targets, fold.training_resampling
    )
    return model.predict_proba(encoded[fold.test_rows])
