"""Intervals and paired tests that respect groups and the overlap between folds."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from plat_core.data.cohort import explained_classes
from plat_core.data.resampling import Resampling
from plat_core.evaluation.metrics import auc_with_influences, mixed_blocks

_Z = float(ndtri(0.975))
_RESAMPLES = 400
_TOO_FEW_FOR_A_VARIANCE = 5
_MOST_TRIALS_FOR_A_PATIENT = 4


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval, and the two-sided p-value against chance or against no difference."""

    value: float
    low: float
    high: float
    p_value: float


def format_interval(low: float, high: float) -> str:
    """An interval to two decimals, rounded outwards so that it never looks surer than it is."""
    return f"{math.floor(round(100 * low, 6)) / 100:.2f} to {math.ceil(round(100 * high, 6)) / 100:.2f}"


def estimate_auc(
    targets: np.ndarray, probabilities: np.ndarray, *, groups: np.ndarray, folds: np.ndarray | None = None
) -> Estimate:
    """The ROC-AUC, with Wilson's interval for the number of trials that has the same variance."""
    area, influences = auc_with_influences(targets, probabilities, folds)
    variance = _variance(influences, targets, groups) * _overlap(folds, area)
    return _wilson(area, variance, _sure_trials(targets, groups))


def estimate_auc_within(
    targets: np.ndarray, probabilities: np.ndarray, *, resampling: Resampling, folds: np.ndarray
) -> Estimate | None:
    """``estimate_auc`` between samples of one stratum, or None if a class has too few to be compared with."""
    sides = [targets == target for target in explained_classes(probabilities.shape[1])]
    if not all(map(resampling.can_compare, sides)):
        return None
    # Each fold has its own model, and only its ranks mean the same as another's.
    by_fold = pd.DataFrame(probabilities).groupby(folds)
    ranks = ((by_fold.rank() - 0.5) / by_fold.transform("count")).to_numpy()
    area, influences = auc_with_influences(targets, ranks, resampling.strata, pool=False)
    variance = _variance(influences, targets, resampling.units) * _overlap(folds, area)
    compared = np.any([rows for side in sides for rows in mixed_blocks(side, resampling.strata)], axis=0)
    return _wilson(area, variance, _sure_trials(targets[compared], resampling.units[compared]))


def _wilson(area: float, variance: float, sure: float) -> Estimate:
    # A perfect score has no variance, and a handful of patients, or of misses, often have too little by luck.
    trials = area * (1 - area) / variance if variance > 1e-15 else sure
    trials = min(trials, sure * float(np.clip(sure / _TOO_FEW_FOR_A_VARIANCE, 1, _MOST_TRIALS_FOR_A_PATIENT)))
    centre = (area + _Z**2 / (2 * trials)) / (1 + _Z**2 / trials)
    reach = _Z * np.sqrt(area * (1 - area) / trials + _Z**2 / (4 * trials**2)) / (1 + _Z**2 / trials)
    p_value = 2 * ndtr(-abs(area - 0.5) * np.sqrt(4 * trials))
    return Estimate(area, float(centre - reach), float(min(centre + reach, 1)), float(p_value))


def compare_auc(
    targets: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    *,
    groups: np.ndarray,
    folds: np.ndarray | None = None,
) -> Estimate:
    """How far the ROC-AUC of the probabilities ``first`` is above that of ``second``, on the same samples."""
    (one, own), (other, theirs) = (auc_with_influences(targets, scores, folds) for scores in (first, second))
    difference, error = one - other, np.sqrt(_variance(own - theirs, targets, groups) * _overlap(folds, 0.5))
    if error < 1e-9 and difference:
        error = 0.5 / np.sqrt(_sure_trials(targets, groups))
    p_value = 2 * ndtr(-abs(difference) / error) if difference else 1.0
    return Estimate(
        difference, float(difference - _Z * error), float(difference + _Z * error), float(p_value)
    )


def _variance(influences: np.ndarray, targets: np.ndarray, groups: np.ndarray) -> float:
    """DeLong's variance, summed by group, with n / (n - 1) for the groups of each class."""
    members = np.unique(groups, return_inverse=True)[1]
    counts = np.bincount(np.unique(targets * len(members) + members) // len(members))[targets]
    totals = np.bincount(members, weights=influences * np.sqrt(counts / np.maximum(counts - 1, 1)))
    return float(totals @ totals)


def _overlap(folds: np.ndarray | None, area: float) -> float:
    """How much the variance grows because each fold's test samples train the other folds' models.

    At chance it is Nadeau and Bengio's 1 + k / (k - 1). The 1 is owed to fitted noise, and fades as more of
    the score is signal; ``benchmarks/verdict.py`` measures the intervals' coverage.
    """
    count = 1 if folds is None else len(np.unique(folds))
    return 4 * area * (1 - area) + count / (count - 1) if count > 1 else 1


def _sure_trials(targets: np.ndarray, groups: np.ndarray) -> float:
    """The trials that an AUC is worth however its scores are spread: the patients of its rarer side.

    With more than two classes it is a mean of such AUCs, which is surer than the rarest class's own.
    """
    sides = [targets == target for target in np.unique(targets)]
    rarer = np.array([min(len(np.unique(groups[rows])) for rows in (side, ~side)) for side in sides])
    if len(sides) <= 2:
        return float(rarer[0])
    return float(min(len(rarer) ** 2 / (1 / rarer).sum(), len(np.unique(groups))))


def mean_difference(
    values: np.ndarray, inside: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's mean inside less its mean outside, and the ends of a 95% interval.

    The interval is a Bayesian bootstrap over groups, which never leaves a side empty.
    """
    members = np.unique(groups, return_inverse=True)[1]
    draws = np.random.default_rng(0).exponential(size=(_RESAMPLES + 1, members.max() + 1))[:, members]
    draws[0] = 1
    means = [
        draws[:, side] @ values[side] / draws[:, side].sum(axis=1, keepdims=True)
        for side in (inside, ~inside)
    ]
    differences = means[0] - means[1]
    low, high = np.quantile(differences[1:], [0.025, 0.975], axis=0)
    return differences[0], low, high
