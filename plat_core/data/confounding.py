"""How far the sample sheet alone gives the label away."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from plat_core.data.folds import assign_folds

MISSING = "(missing)"
_FALSE_ALARMS = 0.01
_LEAST_GAIN = 0.15


def score_columns(columns: Mapping[str, pd.Series], labels: pd.Series, groups: np.ndarray) -> pd.DataFrame:
    """Cross-validate a look-up table from each column's values to the classes.

    Parameters
    ----------
    columns : mapping of Series
        As ``column_values`` gives them. Quantities are cut into ranges.

    Returns
    -------
    DataFrame
        A row per ``column``, best first: its ``balanced_accuracy``, the chi-squared ``p_value``, whether it
        ``predicts`` the label clearly above chance, and whether it ``determines`` it: no value is shared
        by two classes.
    """
    classes = pd.factorize(labels, sort=True)[0]
    sizes = np.bincount(classes)
    folds = assign_folds(classes, groups, folds=5, seed=0)
    rows = []
    for name, values in columns.items():
        levels = pd.factorize(_levels(values, labels))[0]
        by_fold = np.zeros((folds.max() + 1, levels.max() + 1, len(sizes)))
        np.add.at(by_fold, (folds, levels, classes), 1)
        counts = by_fold.sum(axis=0)
        training = counts - by_fold
        shares = training / np.maximum(training.sum(axis=1, keepdims=True), 1)
        # Tied classes share the credit, so that a value not seen in training scores at chance.
        calls = np.isclose(shares, shares.max(axis=2, keepdims=True))
        accuracy = np.mean((by_fold * calls / calls.sum(axis=2, keepdims=True)).sum(axis=(0, 1)) / sizes)
        # Repeats of a patient are not fresh evidence.
        p_value = _p_value(counts * len(np.unique(groups)) / len(groups))
        gain = (accuracy - 1 / len(sizes)) / (1 - 1 / len(sizes))
        determines = bool(((counts > 0).sum(axis=1) == 1).all())
        predicts = gain >= _LEAST_GAIN and (p_value < _FALSE_ALARMS / len(columns) or determines)
        rows.append((name, accuracy, p_value, predicts, determines))
    table = pd.DataFrame(rows, columns=["column", "balanced_accuracy", "p_value", "predicts", "determines"])
    return table.sort_values("balanced_accuracy", ascending=False, kind="stable", ignore_index=True)


def _levels(values: pd.Series, labels: pd.Series) -> pd.Series:
    """Each value itself, the number of the range that a quantity lies in, or ``MISSING``."""
    if values.dtype == float:
        ranges = max(labels.nunique(), min(len(values) // 15, 10))
        values = np.ceil(values.rank(pct=True) * ranges)
    return values.astype(object).where(values.notna(), MISSING)


def _p_value(counts: np.ndarray) -> float:
    if min(counts.shape) < 2:
        return 1.0
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return float(chdtrc(freedom, ((counts - expected) ** 2 / expected).sum()))
