"""How far the sample sheet alone gives the label away."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from plat_core.data.correlation import correlate
from plat_core.data.resampling import Resampling

FALSE_ALARMS = 0.01
_LEAST_GAIN = 0.15
# A slip or two in a large sheet leaves a column what it is.
_WHOLLY = 0.98
_RANGES, _SMALLEST_RANGE = (2, 3, 5, 8, 13, 21, 34, 55), 6


def score_columns(
    columns: Mapping[str, pd.Series], labels: pd.Series, resampling: Resampling
) -> pd.DataFrame:
    """Cross-validate a look-up table from each column's values to the classes.

    Parameters
    ----------
    columns : mapping of Series
        As ``column_values`` gives them. Quantities are cut into ranges.

    Returns
    -------
    DataFrame
        A row per ``column``, best first: its ``balanced_accuracy``, the ``p_value`` of a chi-squared test, or of
        Kruskal and Wallis's for a quantity, whether it ``predicts`` the label clearly above chance, and whether it
        ``determines`` it: no value, or no range of a quantity, is shared by two classes.
    """
    classes = pd.factorize(labels, sort=True)[0]
    sizes = np.bincount(classes)
    folds = resampling.folds(classes, count=5, seed=0)
    # Repeats of a patient are not fresh evidence.
    worth = len(np.unique(resampling.patients)) / len(classes)
    rows = []
    for name, values in columns.items():
        levels = _levels(values, max(len(sizes), min(len(values) // 15, 10)))
        by_fold = np.zeros((folds.max() + 1, levels.max() + 1, len(sizes)))
        np.add.at(by_fold, (folds, levels, classes), 1)
        counts = by_fold.sum(axis=0)
        training = counts - by_fold
        shares = training / np.maximum(training.sum(axis=1, keepdims=True), 1)
        # Tied classes share the credit, so that a value not seen in training scores at chance.
        calls = np.isclose(shares, shares.max(axis=2, keepdims=True))
        accuracy = np.mean((by_fold * calls / calls.sum(axis=2, keepdims=True)).sum(axis=(0, 1)) / sizes)
        p_value = _chi_squared(counts * worth)
        if values.dtype == float:
            p_value = min(1, 2 * min(p_value, _kruskal_wallis(values, classes, worth)))
        determines = _determines(values, classes)
        gain = (accuracy - 1 / len(sizes)) / (1 - 1 / max(len(sizes), 2))
        predicts = gain >= _LEAST_GAIN and (p_value < FALSE_ALARMS / len(columns) or determines)
        rows.append((name, accuracy, p_value, predicts, determines))
    kinds = {
        "column": str,
        "balanced_accuracy": float,
        "p_value": float,
        "predicts": bool,
        "determines": bool,
    }
    table = pd.DataFrame(rows, columns=list(kinds)).astype(kinds)
    return table.sort_values("balanced_accuracy", ascending=False, kind="stable", ignore_index=True)


def subclassify(strata: np.ndarray, values: pd.Series, labels: pd.Series) -> np.ndarray:
    """Split each stratum by a column: by its values, or by ranges of a quantity.

    The ranges are the fewest within which the quantity follows no class by more than a standard error.
    """
    classes = pd.get_dummies(labels).to_numpy()
    for ranges in np.unique(np.minimum(_RANGES, max(len(values) // _SMALLEST_RANGE, 2))):
        split = pd.factorize(strata * len(values) + _levels(values, ranges))[0]
        if values.dtype != float:
            break
        ranks = values.rank().fillna(0).to_numpy()[:, None]
        if np.abs(correlate(ranks, classes, split)).max() * np.sqrt(len(values)) < 1:
            break
    return split


def _levels(values: pd.Series, ranges: int) -> np.ndarray:
    """A number for each value, or for each of so many ranges of a quantity. What is missing has its own."""
    if values.dtype == float:
        values = np.ceil(values.rank(pct=True) * ranges)
    return pd.factorize(values, use_na_sentinel=False)[0]


def _determines(values: pd.Series, classes: np.ndarray) -> bool:
    if values.dtype == float:
        # Each class gets a stretch of its own size, in the order of the classes' medians.
        by_class = values.groupby(classes)
        ends = by_class.count()[by_class.median().sort_values().index].cumsum().to_numpy()
        values = pd.Series(ends.searchsorted(values.rank()), values.index).where(values.notna())
    levels = pd.factorize(values)[0] + 1
    cells = np.zeros((levels.max() + 1, classes.max() + 1))
    np.add.at(cells, (levels, classes), 1)
    # Gaps that fall on several classes say nothing either way.
    cells[0] *= np.count_nonzero(cells[0]) == 1
    if 2 * cells.sum() < len(classes) or not cells.sum(axis=0).all():
        return False
    own = cells.argmax(axis=1)[:, None] == np.arange(cells.shape[1])
    return bool(((cells * own).sum(axis=0) / cells.sum(axis=0)).mean() >= _WHOLLY)


def _chi_squared(counts: np.ndarray) -> float:
    if min(counts.shape) < 2:
        return 1.0
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return float(chdtrc(freedom, ((counts - expected) ** 2 / expected).sum()))


def _kruskal_wallis(values: pd.Series, classes: np.ndarray, worth: float) -> float:
    ranks = values.rank()
    by_class = ranks.groupby(classes)
    between = (by_class.count() * (by_class.mean() - ranks.mean()) ** 2).sum()
    return float(chdtrc(classes.max(), worth * between / ranks.var())) if ranks.var() > 0 else 1.0
