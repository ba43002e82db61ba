"""Whether the genes go with the label at all, whatever a model makes of them. All of it is within strata."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression
from scipy.special import stdtr

from plat_core.data.blocks import gene_blocks
from plat_core.data.cohort import explained_classes
from plat_core.data.correlation import centre, contrast_weights, correlate, level_means
from plat_core.data.false_discovery import benjamini_hochberg
from plat_core.data.resampling import Resampling
from plat_core.evaluation.splits import Fold

SHUFFLES = 200
_CAUTION = 0.85
_SQUARINGS = 4
# It makes a shuffle that repeats the real labels count as a tie, whatever the rounding.
_MARGIN = 1e-4


@dataclass(frozen=True, eq=False)
class Association:
    """What ``associate`` found.

    Attributes
    ----------
    p_value : float
        Of the hypothesis that no gene goes with the label.
    genes : list of DataFrame
        For each explained class, a row for each gene: the ``difference`` of its mean log value from the other
        samples', the ``p_value`` and ``fdr`` of ``t_test``, and its ``local_fdr``.
    """

    p_value: float
    genes: list[pd.DataFrame]


def associate(fold: Fold, *, seed: int = 0) -> Association:
    """Test the fold's training genes together and one by one, against one set of shuffled labels."""
    values, targets, resampling = fold.training_values, fold.training_targets, fold.training_resampling
    labels = np.vstack([targets, resampling.shuffles(targets, SHUFFLES, np.random.default_rng(seed))]).T
    totals, tables = np.zeros((_SQUARINGS, SHUFFLES + 1)), []
    for target in explained_classes(len(fold.splits.classes)):
        inside = targets == target
        strengths = np.abs(correlate(values, labels == target, resampling.strata))
        strengths *= resampling.can_compare(inside)
        totals += _power_sums(strengths)
        weights = contrast_weights(inside, resampling.strata_for(inside)).astype(values.dtype)
        p_values = pd.Series(t_test(values, inside, resampling))
        rising = p_values.sort_values()
        columns = {
            "difference": weights @ values,
            "p_value": p_values,
            "fdr": pd.Series(benjamini_hochberg(rising.to_numpy()), rising.index),
            "local_fdr": local_fdr(strengths),
        }
        tables.append(pd.DataFrame(columns))
    return Association(_adaptive_p_value(totals), tables)


def _power_sums(strengths: np.ndarray) -> np.ndarray:
    """Each row's sums of r to the powers 2, 4, 8 and 16, which suit ever sparser signals."""
    powers, sums = np.square(strengths), []
    for _ in range(_SQUARINGS):
        sums.append(powers.sum(axis=1, dtype=np.float64))
        # Numbers too small for single precision would be a hundred times slower to multiply.
        np.square(np.maximum(powers, 1e-18, out=powers), out=powers)
    return np.array(sums)


def _adaptive_p_value(totals: np.ndarray) -> float:
    """The adaptive sum of powered scores test, for (powers, labellings) with the real labelling first.

    A labelling is scored by its best rank under any power, so choosing the power is part of what is shuffled.
    """
    ranks = (totals[:, None, :] >= totals[:, :, None] * (1 - _MARGIN)).sum(axis=2)
    scores = ranks.min(axis=0) + ranks.mean(axis=0) / (ranks.shape[1] + 1)
    return float(np.mean(scores <= scores[0]))


def local_fdr(strengths: np.ndarray) -> np.ndarray:
    """Each gene's chance of being a fluke, from correlations (labellings, genes) with the real one first.

    At each strength, it is the number of genes that shuffled labels put there over the number that the real
    labels do, smoothed so that it never rises with the strength.
    """
    order = np.argsort(-strengths[0], kind="stable")
    bars = strengths[0, order] * (1 - _MARGIN)
    as_strong = np.array(
        [len(row) - row.searchsorted(bars) for row in np.sort(strengths[1:], axis=1)], np.int32
    )
    # A list gets cut where it looks luckiest, so the mean alone would promise a little too much.
    expected = np.maximum(
        as_strong.mean(axis=0) + 1 / len(as_strong), np.quantile(as_strong, _CAUTION, axis=0)
    )
    return isotonic_regression(np.diff(expected, prepend=0)).x.clip(max=1)[np.argsort(order)]


def t_test(values: np.ndarray, inside: np.ndarray, resampling: Resampling) -> np.ndarray:
    """Each column's two-sided p-value for the samples ``inside`` against the rest, within strata.

    A unit's samples on one side count as one, their mean, and units on both sides are paired. The p-value is
    the larger of Welch's and Student's: with a small class, Welch's is fooled by a gene that is silent in all
    of it, and Student's by one outlier in it. With several strata, these are the tests of a regression with a
    term for each, by its HC2 and its ordinary standard error.
    """
    keys = np.column_stack([resampling.strata, resampling.units, inside])
    cells, cell_of_sample = np.unique(keys, axis=0, return_inverse=True)
    # A stratum of one class says nothing.
    used = centre(cells[:, 2].astype(float), cells[:, 0]) != 0
    strata, units, side = (np.unique(column, return_inverse=True)[1] for column in cells[used].T)
    if not resampling.can_compare(inside) or np.bincount(side, minlength=2).min() < 2:
        return np.ones(values.shape[1])
    contrast, weights = centre(side.astype(float), strata), contrast_weights(side == 1, strata)
    leverages = 1 / np.bincount(strata)[strata] + contrast * weights
    factors = weights / np.sqrt(np.maximum(1 - leverages, 1e-9))
    squares = np.array([weights**2 * (side == each) for each in (0, 1)])
    sizes = squares.sum(axis=1) ** 2 / np.square(squares).sum(axis=1)
    freedom, repeats = len(side) - strata.max() - 2, np.bincount(units)

    blocks = []
    for block in gene_blocks(values):
        means = level_means(block.astype(np.float64), cell_of_sample)[used]
        differences = weights @ means
        residuals = centre(means, strata) - np.outer(contrast, differences)
        pulls = level_means(factors[:, None] * residuals, units)
        welch = np.abs(differences) / np.sqrt(repeats**2 @ np.square(pulls) + 1e-18)
        np.square(residuals, out=residuals)
        variances = np.array([factors**2 * (side == each) for each in (0, 1)]) @ residuals + 1e-30
        apart, pooled = variances.sum(axis=0), residuals.sum(axis=0) / freedom * (weights @ weights) + 1e-30
        tests = (
            (welch, apart**2 / (1 / np.maximum(sizes - 1, 1) @ np.square(variances))),
            (welch * np.sqrt(apart / pooled), freedom),
        )
        most = max(len(repeats) - 1, 1)
        blocks.append(np.max([2 * stdtr(np.minimum(own, most), -t) for t, own in tests], axis=0))
    return np.concatenate(blocks)


def list_fdr(scores: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """For each gene, the least expected share of flukes in a list that is cut from the top and holds it.

    The genes are ranked by the size of ``scores``, and one that scores 0 is on no list.
    """
    order = np.argsort(-np.abs(scores), kind="stable")[: np.count_nonzero(scores)]
    shares, rates = chances[order].cumsum() / np.arange(1, len(order) + 1), np.ones(len(scores))
    rates[order] = np.minimum.accumulate(shares[::-1])[::-1]
    return rates
