"""Whether new samples were measured as the training samples were.

Two things must hold. Each sample lies within the training samples' range. And the samples' average is
likelier to be the training platform's than another's, by a Bayes factor: with few genes a sample of another
platform is often within range, so finding no fault with it shows nothing.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

# In the training samples' deviations: for the median of many samples, and for single ones.
_SAME_PLATFORM, _NEAR, _UNUSUAL, _UNRECOGNISABLE = 2.5, 3.6, 5, 8
# About one in a hundred of the training platform's own samples is odd.
_TOO_MANY_ODD = 0.04
_BLOCK_CELLS = 2**17
# Distance, shift and tilt hardly vary among samples of pure noise, and a change this small does no harm.
_LEAST_SPREADS = np.array([0.12, 0.06, 0.06])
# Standard deviations. Platforms differ in each gene and in the level of all, both in units of the median
# gene's spread; and they stretch the genes' levels and the differences between the classes.
_GENE_OFFSET, _COMMON_OFFSET, _LEVEL_STRETCH, _CLASS_STRETCH = 0.8, 1.1, 0.3, 0.17
# Samples of one class differ in the last three ways too.
_OWN_OFFSET, _OWN_LEVEL_STRETCH, _OWN_CLASS_STRETCH = 0.2, 0.05, 0.25
# A batch's offsets cancel over many genes. So the share of a gene's variance that they may reach starts
# small, and grows to all of it at this many genes. A subtype alone sits half a variance from the average.
_GENES_FOR_ANY_BATCH, _LEAST_BATCH = 1000, 0.02
_DEGREES_OF_FREEDOM = 20
# With fewer values, samples of another platform pass too often by chance, and are then miscalled.
_FEWEST_VALUES, _FEWEST_VALUES_IF_STRICT = 30, 50
# A log Bayes factor: odds of 20 to 1.
_STRONG_EVIDENCE = 3
# The variance of a centroid of unknown size, as a share of a gene's.
_UNKNOWN_ERROR = 0.04


@dataclass(frozen=True, kw_only=True, eq=False)
class Profile:
    """A summary of the training samples' log values that holds no single sample's.

    Attributes
    ----------
    centroids : ndarray of shape (classes, genes)
    deviations : ndarray of shape (genes,)
        Standard deviations, with a floor.
    centres, spreads : ndarray of shape (3,)
        What to expect of a new sample's log distance from its class, of the shift of all its genes, and of
        the tilt between its low and high genes.
    sizes : ndarray of shape (classes,), optional
        The samples behind each centroid. Runs of format 1 did not store them.
    """

    centroids: np.ndarray
    deviations: np.ndarray
    centres: np.ndarray
    spreads: np.ndarray
    sizes: np.ndarray | None = None

    def of_genes(self, genes: np.ndarray) -> "Profile":
        """For a file that lacks a few genes."""
        centroids = np.ascontiguousarray(self.centroids[:, genes])
        return replace(self, centroids=centroids, deviations=self.deviations[genes])


@dataclass(frozen=True, kw_only=True, eq=False)
class Resemblance:
    """How new samples lie against a ``Profile``.

    Attributes
    ----------
    remoteness, distances : ndarray of shape (samples,)
        How unusual each sample would be among the training samples, in standard deviations: in any way,
        and in its distance from the nearest class.
    offsets : ndarray of shape (genes,)
        The samples' mean difference from their nearest classes.
    """

    remoteness: np.ndarray
    distances: np.ndarray
    offsets: np.ndarray


def describe(values: np.ndarray, labels: np.ndarray) -> Profile:
    """Summarise training samples: log ``values`` of shape (samples, genes), without gaps."""
    centroids = class_means(values, labels)
    deviations = _with_floor(values.std(axis=0, ddof=1))
    marks, _ = _place(values, centroids, deviations)
    # Samples lie closer to averages that they are part of than new ones will.
    samples, classes = len(values), len(centroids)
    optimism = np.log((samples + classes + 2) / (samples - classes))
    # The averages of a few samples are partly noise, which new samples seem to tilt away from.
    least = np.maximum(_LEAST_SPREADS, 0.3 / np.sqrt(samples))
    return Profile(
        centroids=centroids,
        deviations=deviations,
        centres=marks.mean(axis=0) + np.array([optimism, 0, 0]),
        spreads=np.maximum(marks.std(axis=0, ddof=1), least) * (1 + 8 / samples),
        sizes=np.unique(labels, return_counts=True)[1],
    )


def compare(profile: Profile, values: np.ndarray) -> Resemblance:
    """Place new samples' log ``values``, which have a column for each of the profile's genes and no gaps."""
    marks, offsets = _place(values, profile.centroids, profile.deviations)
    scores = (marks - profile.centres) / profile.spreads
    remoteness = np.maximum(scores[:, 0], np.abs(scores[:, 1:]).max(axis=1))
    return Resemblance(remoteness=remoteness, distances=scores[:, 0], offsets=offsets)


def recognise(profile: Profile, values: np.ndarray, *, strict: bool = False) -> np.ndarray:
    """Which of the new samples can be told to be of the training platform. If together they cannot, none.

    Parameters
    ----------
    values : ndarray of shape (samples, the profile's genes)
        Log values without gaps.
    strict : bool
        Ask for strong evidence, where the file already differs from the training file in other ways.
    """
    found = compare(profile, values)
    # The median of a few samples varies more.
    if np.median(found.remoteness) > _SAME_PLATFORM * (1 + 1 / np.sqrt(len(values))):
        return np.zeros(len(values), dtype=bool)
    within = ~_find_outliers(profile, values, found.remoteness)
    samples, genes = int(within.sum()), values.shape[1]
    if samples < fewest_samples(genes, strict=strict):
        return np.zeros_like(within)
    offsets = (found if within.all() else compare(profile, values[within])).offsets
    # Several samples of the training platform give far more evidence than one, so more is asked of them.
    needed = _STRONG_EVIDENCE if strict else min(np.log(samples), genes / 5, _STRONG_EVIDENCE)
    if np.median(found.distances) <= (_SAME_PLATFORM if strict else _NEAR):
        needed -= _allowance(genes, in_range=not strict and found.remoteness.max() <= _NEAR) / samples
    return within & (_log_bayes_factor(profile, offsets, samples) > needed)


def fewest_samples(genes: int, *, strict: bool) -> int:
    """How many samples it takes to ``recognise`` a platform by this many genes."""
    return math.ceil((_FEWEST_VALUES_IF_STRICT if strict else _FEWEST_VALUES) / genes)


def _find_outliers(profile: Profile, values: np.ndarray, remoteness: np.ndarray) -> np.ndarray:
    """The samples that are far off and likelier another platform's. Of several such, less far will do."""
    odd = remoteness > _NEAR
    for row in np.flatnonzero(odd):
        odd[row] = _log_bayes_factor(profile, compare(profile, values[[row]]).offsets, 1) < 0
    if odd.sum() <= max(1, _TOO_MANY_ODD * len(values)):
        odd &= remoteness > _UNUSUAL
    return odd | (remoteness > _UNRECOGNISABLE)


def _allowance(genes: int, *, in_range: bool) -> float:
    """How far the log Bayes factor of one odd sample of the training platform may fall below zero.

    The factor takes genes for nearly independent, and so overstates the case over many. The bound follows the
    oddest held-out samples of thirty cohorts. Over thousands of genes, to be ``in_range`` in every way says more.
    """
    return max(0, min((genes - 30) / 15, 6 + genes / 55)) + in_range * max(0, genes - 500) / 16


def _log_bayes_factor(profile: Profile, offsets: np.ndarray, samples: int) -> float:
    """For the training platform against another, given the samples' mean ``offsets`` from their classes."""
    centroids, sizes = profile.centroids.astype(float), profile.sizes
    between = centroids - np.average(centroids, axis=0, weights=sizes)
    variances = profile.deviations**2 - np.average(between**2, axis=0, weights=sizes)
    spreads = _with_floor(np.sqrt(np.maximum(variances, profile.deviations**2 / 10)))
    middle, unit = centroids.mean(axis=0), np.median(spreads)
    levels, contrasts = middle - middle.mean(), (centroids - middle) * np.sqrt(4 / len(centroids))

    own = np.vstack([_OWN_OFFSET * spreads, _OWN_LEVEL_STRETCH * levels, _OWN_CLASS_STRETCH * contrasts])
    independent = np.maximum(spreads**2 - (own**2).sum(axis=0), 0.3 * spreads**2)
    batch = np.clip(len(offsets) / _GENES_FOR_ANY_BATCH, _LEAST_BATCH, 1)
    share = 1 / samples + batch + (_UNKNOWN_ERROR if sizes is None else len(sizes) / sizes.sum())
    foreign = np.vstack(
        [np.full_like(levels, _COMMON_OFFSET * unit), _LEVEL_STRETCH * levels, _CLASS_STRETCH * contrasts]
    )
    same, other = (
        _log_density(
            offsets,
            share * independent + weight * (_GENE_OFFSET * unit) ** 2,
            np.vstack([np.sqrt(share) * own, np.sqrt(weight) * foreign]),
        )
        for weight in (_LEAST_BATCH, 1)
    )
    return same - other


def _log_density(point: np.ndarray, variances: np.ndarray, factors: np.ndarray) -> float:
    """Of Student's t with the scale matrix ``diag(variances) + factors.T @ factors``, up to a constant.

    Woodbury's identity spares that matrix, which has a row and a column for every gene.
    """
    point, factors = point / np.sqrt(variances), factors / np.sqrt(variances)
    core, along = np.eye(len(factors)) + factors @ factors.T, factors @ point
    distance = point @ point - along @ np.linalg.solve(core, along)
    volume = np.log(variances).sum() + np.linalg.slogdet(core)[1]
    freedom = _DEGREES_OF_FREEDOM + len(point)
    return -float(volume + (freedom + len(point)) * np.log1p(distance / freedom)) / 2


def _with_floor(deviations: np.ndarray) -> np.ndarray:
    return np.maximum(deviations, np.median(deviations) / 4 + 1e-9)


def class_means(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each class's average sample, in the order of the classes' names."""
    members = (labels == np.unique(labels)[:, None]).astype(values.dtype)
    return members @ values / members.sum(axis=1, keepdims=True)


def _place(
    values: np.ndarray, centroids: np.ndarray, deviations: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's log distance, shift and tilt, and each gene's mean offset from the samples' classes."""
    samples, genes = values.shape
    levels = centroids.mean(axis=0) - centroids.mean()
    averages, marks = np.zeros(genes), []
    for residuals in _residuals(values, centroids, deviations):
        averages += residuals.sum(axis=0) / samples
        marks.append([np.vecdot(residuals, other) for other in (residuals, np.ones_like(levels), levels)])
    distances, shifts, tilts = np.hstack(marks) / genes
    return np.column_stack(
        [np.log(distances + 0.1), shifts, tilts / (levels.std() + 1e-9)]
    ), averages * deviations


def _residuals(values: np.ndarray, centroids: np.ndarray, deviations: np.ndarray) -> Iterator[np.ndarray]:
    """Standardised differences from the nearest class, so that the mix of classes plays no part.

    They come a few samples at a time, so that the work stays in the cache.
    """
    middle = centroids.mean(axis=0)
    classes = (centroids - middle) / deviations
    lengths = np.vecdot(classes, classes)
    for block in np.array_split(values, min(len(values), 1 + values.size // _BLOCK_CELLS)):
        scaled = np.subtract(block, middle, order="C")
        scaled /= deviations
        scaled -= classes[(lengths - 2 * np.vecdot(scaled[:, None], classes)).argmin(axis=1)]
        # The cap keeps a few genes that were silent in training from outweighing the rest.
        yield np.clip(scaled, -5, 5, out=scaled)
