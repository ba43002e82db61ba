"""Correlate every gene with a few per-sample scores, within strata."""

import numpy as np
from scipy import sparse
from scipy.special import stdtrit

from plat_core.data.blocks import gene_blocks

_BLOCK_CELLS = 2**20


def correlate(values: np.ndarray, scores: np.ndarray, strata: np.ndarray | None = None) -> np.ndarray:
    """Pearson's r of shape (scores, genes), for values (samples, genes) and scores (samples, scores).

    With ``strata`` it is the partial correlation: both lose their mean in each. Anything constant correlates 0.
    """
    scores = _unit_columns(scores.astype(np.float64), strata).astype(values.dtype)
    blocks = gene_blocks(values, cells=_BLOCK_CELLS)
    return np.hstack([scores.T @ _unit_columns(block, strata) for block in blocks])


def chance_correlation(patients: int, *, tests: int) -> float:
    """The size of correlation that any of so many ``tests`` reaches by chance one time in twenty."""
    freedom = max(patients - 2, 1)
    return float((1 + freedom / stdtrit(freedom, 0.025 / tests) ** 2) ** -0.5)


def contrast_weights(inside: np.ndarray, strata: np.ndarray | None = None) -> np.ndarray:
    """Each sample's weight in the mean inside less the mean outside, for each column of the mask ``inside``.

    With ``strata`` it is the weighted mean of their own differences, which a regression with a term for each
    stratum gives.
    """
    centred = centre(inside.astype(np.float64), strata)
    return centred / np.maximum(np.square(centred).sum(axis=0), 1e-12)


def centre(values: np.ndarray, strata: np.ndarray | None = None) -> np.ndarray:
    """Each column less its mean, or less its mean in each of the ``strata``."""
    # Taking off one row first leaves a constant column exactly 0, whatever the rounding of its mean.
    if strata is None or not np.ptp(strata):
        values = values - values[0]
        values -= values.mean(axis=0)
        return values
    _, firsts, levels = np.unique(strata, return_index=True, return_inverse=True)
    values = values - values[firsts[levels]]
    values -= level_means(values, levels)[levels]
    return values


def level_means(values: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The mean row of each level, for ``levels`` that count from 0. One that no row has gets zeros."""
    weights = (1 / np.bincount(levels)[levels]).astype(values.dtype)
    return sparse.csr_array((weights, (levels, np.arange(len(levels))))) @ values


def _unit_columns(block: np.ndarray, strata: np.ndarray | None) -> np.ndarray:
    block = centre(block, strata)
    lengths = np.sqrt(np.einsum("ij,ij->j", block, block))
    block /= np.where(lengths > 0, lengths, 1)
    return block
