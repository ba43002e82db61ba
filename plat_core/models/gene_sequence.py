"""Choose BAH's genes and put them in order. The order of the columns plays no part."""

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from plat_core.data.cohort import explained_classes
from plat_core.data.correlation import chance_correlation, correlate
from plat_core.data.preprocessing import spread
from plat_core.data.resampling import Resampling

MOST_GENES = 3000
_MOST_MARKERS = 100
_MOST_SILENT_SHARE = 0.9
_SAMPLES_FOR_ORDER = 1000
_BLOCK_CELLS = 2**18


def find_markers(values: np.ndarray, targets: np.ndarray, resampling: Resampling) -> np.ndarray:
    """The positions of the few genes that track a class far beyond chance, however little they vary.

    The bar allows for the number of genes, so that noise has none and the inner folds are not flattered.
    """
    inside = targets[:, None] == explained_classes(targets.max() + 1)
    strengths = np.nan_to_num(np.abs(correlate(values, inside, resampling.strata))).max(axis=0)
    bar = chance_correlation(len(np.unique(resampling.patients)), tests=strengths.size * inside.shape[1])
    return np.argsort(-strengths, kind="stable")[: min(_MOST_MARKERS, np.count_nonzero(strengths > bar))]


def choose_genes(values: np.ndarray, scales: np.ndarray, markers: np.ndarray) -> np.ndarray:
    """The positions of the ``markers`` and of the genes that vary most, without other mostly silent ones.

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
    is_marker = np.isin(np.arange(genes), markers)
    usable = np.flatnonzero(((heard / samples >= 1 - _MOST_SILENT_SHARE) & (scales > 0)) | is_marker)
    if not len(usable):
        usable = np.arange(genes)
    # Genes that came standardised all tie, and neither rounding error nor position may decide among them.
    steadiness = np.log(scales[usable] + 1e-300).round(4)
    ranked = usable[np.lexsort((fingerprints[usable], steadiness))]
    return ranked[np.sort(np.argsort(~is_marker[ranked], kind="stable")[:MOST_GENES])]


def order_genes(standardised: np.ndarray) -> np.ndarray:
    """An order that puts correlated columns side by side: the leaves of an average-linkage tree."""
    if standardised.shape[1] < 2:
        return np.arange(standardised.shape[1])
    some = standardised[spread(np.arange(len(standardised)), _SAMPLES_FOR_ORDER)]
    correlations = squareform(some.T @ some, checks=False) / len(some)
    return hierarchy.leaves_list(hierarchy.linkage(correlations.max() - correlations, "average"))
