"""Find the samples that two runs have in common, from their values: names change, and coincide."""

import numpy as np
import pandas as pd

from plat_core.data.alignment import rank_within_samples
from plat_core.runs.store import Run

_FEWEST_GENES, _FEWEST_RANKED_GENES, _MOST_GENES = 3, 20, 500
# A sample's squared distance to its copy, at most, as a share of that to the next nearest sample.
_GAP = 0.2
_BLOCK_SAMPLES = 512


def shared_samples(first: Run, second: Run) -> np.ndarray | None:
    """For each sample of the first run, its position in the second or -1. ``None`` if that cannot be told."""
    if not (first.has_patients and second.has_patients):
        return None
    places = pd.concat([_gene_places(first), _gene_places(second)], axis=1, join="inner").to_numpy()
    if len(places) < _FEWEST_GENES:
        return None
    places = places[:: -(-len(places) // _MOST_GENES)]
    one, other = (
        run.cohort.expression.to_numpy()[:, genes].astype(float)
        for run, genes in zip((first, second), places.T, strict=True)
    )
    if first.simulated or second.simulated:
        # Simulations with one seed share their noise, whatever else was changed.
        return _copies(one, other, gap=0)
    if len(places) < _FEWEST_RANKED_GENES:
        # So few genes tell samples apart only by their exact values.
        copies = _copies(np.nan_to_num(one), np.nan_to_num(other), gap=0)
        return copies if (copies >= 0).any() else None
    # Ranks are the same on every scale. Centred, they are so under another weighting of the genes too.
    one, other = rank_within_samples(one).astype(float), rank_within_samples(other).astype(float)
    copies = _copies(one, other, gap=_GAP)
    return np.where(
        copies >= 0, copies, _copies(one - one.mean(axis=0), other - other.mean(axis=0), gap=_GAP)
    )


def _gene_places(run: Run) -> pd.Series:
    places = pd.Series(np.arange(len(run.genes)), run.gene_index).rename(run.symbols)
    return places[~places.index.duplicated()]


def _copies(one: np.ndarray, other: np.ndarray, *, gap: float) -> np.ndarray:
    """Each row's position in ``other``, if it is there as it is or is far nearer to one row than to the rest."""
    found, lengths = [], (other**2).sum(axis=1)
    for block in np.array_split(one, 1 + len(one) // _BLOCK_SAMPLES):
        distances = (block**2).sum(axis=1, keepdims=True) - 2 * block @ other.T + lengths
        nearest, (least, next_least) = distances.argmin(axis=1), np.partition(distances, 1, axis=1)[:, :2].T
        found.append(np.where(least <= gap * next_least + 1e-10 * lengths[nearest], nearest, -1))
    return np.concatenate(found)
