"""Intervals and paired tests that respect groups and the overlap between folds."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from plat_core.evaluation.metrics import auc_with_influences

_Z = float(ndtri(0.975))
_RESAMPLES = 400
_TOO_FEW_FOR_A_VARIANCE = 5


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval, and the two-sided p-value against chance or against no difference."""

    value: float
    low: float
    high: float
    p_value: float


def estimate_auc(
    targets: np.ndarray, probabilities: np.ndarray, *, groups: np.ndarray, folds: np.ndarray | None = None
) -> Estimate:
    """The ROC-AUC, with Wilson's interval for the number of trials that has the same variance."""
    area, influences = auc_with_influences(targets, probabilities, folds)
    variance = _variance(influences, groups, folds)
    # A perfect score has no variance, and a handful of patients often have too little by luck.
    sure = _sure_trials(targets, groups)
    trials = area * (1 - area) / variance if variance > 1e-15 else sure
    if sure <= _TOO_FEW_FOR_A_VARIANCE:
        trials = min(trials, sure)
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
    difference, error = one - other, np.sqrt(_variance(own - theirs, groups, folds))
    if error < 1e-9 and difference:
        error = 0.5 / np.sqrt(_sure_trials(targets, groups))
    p_value = 2 * ndtr(-abs(difference) / error) if difference else 1.0
    return Estimate(
        difference, float(difference - _Z * error), float(difference + _Z * error), float(p_value)
    )


def _variance(influences: np.ndarray, groups: np.ndarray, folds: np.ndarray | None) -> float:
    """DeLong's variance summed by group, times Nadeau and Bengio's factor for overlapping training parts."""
    totals = np.bincount(np.unique(groups, return_inverse=True)[1], weights=influences)
    count = 1 if folds is None else len(np.unique(folds))
    overlap = 1 + count / (count - 1) if count > 1 else 1
    return float(overlap * totals @ totals * len(totals) / max(len(totals) - 1, 1))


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
