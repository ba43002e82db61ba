"""Find samples that are repeats of one another from their expression alone."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtr

from plat_core.data.components import leading_directions
from plat_core.data.preprocessing import spread

_MOST_COPIES = 12
_NEIGHBOURS = 2 * _MOST_COPIES
_FEWEST_GENES = 5
_SHARED_DIRECTIONS = 20
# The widest that a set of repeats may be, as a share of the squared distance to the next sample. Small
# biological clusters are commoner than look-alike pairs, so larger sets must be tighter.
_WIDEST_PAIR, _WIDEST_SET = 0.8, 0.65
_FALSE_ALARMS = 0.02
_FAINT_FDR, _MOST_OF_THE_COHORT = 0.05, 0.5
_SAMPLES_FOR_SPREAD = 200
_IDENTICAL = 1e-4
_PAIRS_AT_A_TIME = 2**21


def find_duplicates(variable: np.ndarray) -> pd.DataFrame:
    """Pairs of samples that are far closer to each other than either is to the rest.

    No fixed correlation tells repeats apart: unrelated normal tissues can be more alike than two runs of one
    tumour. What marks repeats is a gap between them and the next nearest sample, wider than chance leaves
    in data of that many dimensions. Samples in a large cluster of similar ones have no such gap.

    Parameters
    ----------
    variable : ndarray of shape (samples, genes)
        As ``variable_expression`` gives it.

    Returns
    -------
    DataFrame
        A row per pair: the positions ``first`` and ``second``, and ``distance``, their squared distance as
        a share of that to the nearest sample beyond the gap. Identical profiles have 0.
    """
    samples = len(variable)
    # Comparing all pairs grows with the square of the samples, so a compendium is compared on fewer genes.
    values = variable[:, : max(256, int(2e10 / samples**2))].copy()
    if samples < 4 or values.shape[1] < _FEWEST_GENES:
        return pd.DataFrame({"first": [], "second": []}, dtype=int).assign(distance=0.0)
    profiles = _profiles(values)
    neighbours, distances = _nearest(profiles)

    # A set of repeats is a small part of the cohort; half of it is a class.
    most = min(_MOST_COPIES - 1, max(1, samples // 4 - 1))
    gaps = distances[:, :most] / distances[:, 1 : most + 1]
    copies = np.arange(1, most + 1)
    # Among unrelated points in d dimensions, the k-th gap is below g with probability g ** (k * d / 2).
    by_chance = (_FALSE_ALARMS / samples) ** (2 / (_dimensions(distances, values.shape[1]) * np.sqrt(copies)))
    wide = gaps < np.minimum(by_chance, np.where(copies == 1, _WIDEST_PAIR, _WIDEST_SET))
    inside = (wide * copies).max(axis=1, keepdims=True)
    identical = distances <= _IDENTICAL
    alone = (inside[:, 0] == 0) & ~identical[:, 0]
    inside += _faint_repeats(profiles, neighbours, distances, alone).clip(max=most)[:, None]
    first, rank = np.nonzero((np.arange(distances.shape[1]) < inside) | identical)
    shares = np.where(identical, 0, distances / np.take_along_axis(distances, inside, axis=1))
    second = neighbours[first, rank]
    claims = pd.DataFrame(
        {
            "first": np.minimum(first, second),
            "second": np.maximum(first, second),
            "distance": shares[first, rank].astype(float),
        }
    )
    pairs = claims.groupby(["first", "second"], as_index=False)["distance"].agg(["max", "size"])
    # Both must agree: an outlier's nearest neighbour is no copy of it.
    pairs = pairs[(pairs["size"] == 2) | (pairs["max"] == 0)]
    return pairs.drop(columns="size").rename(columns={"max": "distance"}).reset_index(drop=True)


def _faint_repeats(
    profiles: np.ndarray, neighbours: np.ndarray, distances: np.ndarray, alone: np.ndarray
) -> np.ndarray:
    """How many of each sample's nearest neighbours are closer than unrelated samples get, among those ``alone``.

    Biology makes such pairs too, but in chains. They count only where most of these samples fall into sets
    whose members are all close to each other.
    """
    samples = len(profiles)
    some = profiles[spread(np.arange(samples), _SAMPLES_FOR_SPREAD)]
    low, middle, high = np.quantile((some @ some.T)[np.triu_indices(len(some), 1)], ndtr([-1, 0, 1]))
    p_values = ndtr((middle - (1 - distances / 2)) / max((high - low) / 2, 1e-6))
    p_values[~(alone[:, None] & alone[neighbours])] = 1
    # Benjamini and Hochberg's cut, among all pairs.
    rising = np.sort(p_values, axis=None)
    passing = rising[rising <= _FAINT_FDR * np.arange(1, rising.size + 1) / (samples * (samples - 1))]
    close = p_values <= passing.max(initial=-1)
    sets = connect(np.column_stack([close.nonzero()[0], neighbours[close]]), samples)
    links, sizes = close.sum(axis=1), np.bincount(sets)
    is_clique = (sizes > 1) & (np.bincount(sets, weights=links) == sizes * (sizes - 1))
    return links * (is_clique[sets].sum() >= _MOST_OF_THE_COHORT * alone.sum())


def connect(pairs: np.ndarray, samples: int) -> np.ndarray:
    """A number for each set of samples that the ``pairs`` of positions tie together."""
    graph = coo_array((np.ones(len(pairs)), (pairs[:, 0], pairs[:, 1])), shape=(samples, samples))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def _profiles(values: np.ndarray) -> np.ndarray:
    """Rows of length 1 that stress what is a sample's own over what it shares with its subtype."""
    values /= np.maximum(values.std(axis=0), 1e-6)
    # One array may be brighter than its replicate throughout.
    values -= values.mean(axis=1, keepdims=True)
    left, lengths, right = leading_directions(values, min(_SHARED_DIRECTIONS, min(values.shape) // 16) + 1)
    values -= (left * (lengths - lengths[-1])) @ right
    return values / np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-6)


def _nearest(profiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's nearest others, and the squared distances to them, nearest first."""
    count = min(_NEIGHBOURS, len(profiles) - 1)
    neighbours, distances = [], []
    step = max(256, _PAIRS_AT_A_TIME // len(profiles))
    for start in range(0, len(profiles), step):
        block = profiles[start : start + step] @ profiles.T
        block *= -2
        np.fill_diagonal(block[:, start:], np.inf)
        nearest = np.argpartition(block, count - 1, axis=1)[:, :count]
        nearest = np.take_along_axis(nearest, np.take_along_axis(block, nearest, 1).argsort(axis=1), 1)
        neighbours.append(nearest)
        distances.append(np.take_along_axis(block, nearest, 1) + 2)
    return np.vstack(neighbours), np.maximum(np.vstack(distances), _IDENTICAL)


def _dimensions(distances: np.ndarray, genes: int) -> float:
    """Levina and Bickel's estimate of the data's own dimension, from neighbours too far off to be copies."""
    count = distances.shape[1]
    near = max(1, count // 2)
    growth = np.median(np.log(distances[:, -1] / distances[:, near - 1])) / 2
    return min(genes - 2, np.sum(1 / np.arange(near, count)) / max(growth, 1e-9))
