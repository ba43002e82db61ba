"""Choose BAH's genes and put them in order, by their values alone: labels and column order play no part."""

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from plat_core.data.preprocessing import spread

MOST_GENES = 3000
_MOST_SILENT_SHARE = 0.9
_SAMPLES_FOR_ORDER = 1000
_BLOCK_CELLS = 2**18


def choose_genes(values: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """The positions of the genes that vary most, in that order, without those that are mostly silent.

    A gene is silent in a sample where it is missing or at its lowest value, which is how zero looks on any
    log scale.

    Parameters
    ----------
    values : ndarray of shape (samples, genes)
    scales : ndarray of shape (genes,)
        The reciprocal of each gene's standard deviation, or 0 for a constant gene.
    """
    samples, genes = values.shape
    probe, lowest = np.random.default_rng(0).standard_normal((samples,)), np.fmin.reduce(values)
    heard, fingerprints = np.zeros((2, genes))
    height = max(4, _BLOCK_CELLS // genes)
    for start in range(0, samples, height):
        block = values[start : start + height]
        heard += (block > lowest).sum(axis=0, dtype=np.int32)
        fingerprints += probe[start : start + height] @ np.where(np.isnan(block), 0, block)
    usable = np.flatnonzero((heard / samples >= 1 - _MOST_SILENT_SHARE) & (scales > 0))
    if not len(usable):
        usable = np.arange(genes)
    # Genes that came standardised all tie, and neither rounding error nor position may decide among them.
    steadiness = np.log(scales[usable] + 1e-300).round(4)
    return usable[np.lexsort((fingerprints[usable], steadiness))[:MOST_GENES]]


def order_genes(standardised: np.ndarray) -> np.ndarray:
    """An order that puts correlated columns side by side: the leaves of an average-linkage tree."""
    if standardised.shape[1] < 2:
        return np.arange(standardised.shape[1])
    some = standardised[spread(np.arange(len(standardised)), _SAMPLES_FOR_ORDER)]
    correlations = squareform(some.T @ some, checks=False) / len(some)
    return hierarchy.leaves_list(hierarchy.linkage(correlations.max() - correlations, "average"))
