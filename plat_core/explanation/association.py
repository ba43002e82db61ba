"""Whether each gene goes with the label at all, whatever a model makes of it."""

import numpy as np
from scipy import sparse
from scipy.optimize import isotonic_regression
from scipy.special import stdtr

from plat_core.data.cohort import explained_classes
from plat_core.data.correlation import correlate
from plat_core.evaluation.permutation import shuffle_targets

SHUFFLES = 100
_CAUTION = 0.85
_BLOCK_CELLS = 2**19


def t_test(values: np.ndarray, inside: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each column's two-sided p-value for the samples ``inside`` against the rest, by patient.

    A patient's samples on one side count as one, their mean, and patients on both sides are paired. The
    p-value is the larger of Welch's and Student's: with a small class, Welch's is fooled by a gene that is
    silent in all of it, and Student's by one outlier in it.
    """
    members = np.unique(groups, return_inverse=True)[1]
    patients = members.max() + 1
    sides = [_patient_means(members, side) for side in (inside, ~inside)]
    sizes = np.array([len(present) for present, _ in sides])
    if sizes.min() < 2:
        return np.ones(values.shape[1])
    width, blocks = max(64, _BLOCK_CELLS // len(values)), []
    for start in range(0, values.shape[1], width):
        block = values[:, start : start + width].astype(np.float64)
        pulls, differences, variances = np.zeros((patients, block.shape[1])), np.zeros(block.shape[1]), []
        for sign, size, (present, averaging) in zip((1, -1), sizes, sides, strict=True):
            means = sign * averaging @ block
            differences += means.mean(axis=0)
            own = (means - means.mean(axis=0)) / np.sqrt(size * (size - 1))
            pulls[present] += own
            variances.append(np.einsum("ij,ij->j", own, own) + 1e-30)
        apart = np.sum(variances, axis=0)
        pooled = sizes * (sizes - 1) @ variances / (sizes.sum() - 2) * (1 / sizes).sum()
        welch = np.abs(differences) / np.sqrt(np.einsum("ij,ij->j", pulls, pulls) + 1e-18)
        tests = (
            (welch, apart**2 / (1 / (sizes - 1) @ np.square(variances))),
            (welch * np.sqrt(apart / pooled), sizes.sum() - 2),
        )
        blocks.append(
            np.max([2 * stdtr(np.minimum(freedom, patients - 1), -t) for t, freedom in tests], axis=0)
        )
    return np.concatenate(blocks)


def _patient_means(members: np.ndarray, side: np.ndarray) -> tuple[np.ndarray, sparse.csr_array]:
    """The patients who have samples on this side, and the matrix that averages each one's."""
    present, rows, counts = np.unique(members[side], return_inverse=True, return_counts=True)
    shape = len(present), len(members)
    return present, sparse.csr_array((1 / counts[rows], (rows, np.flatnonzero(side))), shape=shape)


def chances_of_fluke(
    values: np.ndarray, targets: np.ndarray, groups: np.ndarray, *, seed: int = 0
) -> np.ndarray:
    """The local false-discovery rate, of shape (explained classes, genes), from shuffled labels.

    At each strength of correlation with the class, it is the number of genes that shuffled labels put there
    over the number that the real labels do, smoothed so that it never rises with the strength.
    """
    generator = np.random.default_rng(seed)
    labels = np.column_stack(
        [targets, *(shuffle_targets(targets, groups, generator) for _ in range(SHUFFLES))]
    )
    chances = []
    for target in explained_classes(targets.max() + 1):
        strengths = np.abs(correlate(values, labels == target)).astype(np.float32)
        order = np.argsort(-strengths[0], kind="stable")
        # The margin makes a shuffle that repeats the real labels count as a tie, whatever the rounding.
        bars = strengths[0, order] - 1e-6
        as_strong = np.array([len(row) - row.searchsorted(bars) for row in np.sort(strengths[1:], axis=1)])
        # A list gets cut where it looks luckiest, so the mean alone would promise a little too much.
        expected = np.maximum(as_strong.mean(axis=0) + 1 / SHUFFLES, np.quantile(as_strong, _CAUTION, axis=0))
        flukes = np.diff(expected, prepend=0)
        chances.append(isotonic_regression(flukes).x.clip(max=1)[np.argsort(order)])
    return np.array(chances)


def list_fdr(scores: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """For each gene, the least expected share of flukes in a list that is cut from the top and holds it.

    The genes are ranked by the size of ``scores``, and one that scores 0 is on no list.
    """
    order = np.argsort(-np.abs(scores), kind="stable")[: np.count_nonzero(scores)]
    shares, rates = chances[order].cumsum() / np.arange(1, len(order) + 1), np.ones(len(scores))
    rates[order] = np.minimum.accumulate(shares[::-1])[::-1]
    return rates
