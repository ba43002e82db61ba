"""Whether new samples were measured as the training samples were."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

_BLOCK_CELLS = 2**17
_SAMPLES_FOR_OFFSETS = 10
# A subtype alone sits up to about half a variance from the cohort's average; other platforms sit further.
_LARGEST_OFFSET = 0.8
# Distance, shift and tilt hardly vary among samples of pure noise, and a change this small does no harm.
_LEAST_SPREADS = np.array([0.12, 0.06, 0.06])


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
    """

    centroids: np.ndarray
    deviations: np.ndarray
    centres: np.ndarray
    spreads: np.ndarray


@dataclass(frozen=True, kw_only=True, eq=False)
class Resemblance:
    """How new samples lie against a ``Profile``.

    Attributes
    ----------
    remoteness : ndarray of shape (samples,)
        How unusual each sample would be among the training samples, in standard deviations.
    offset : float
        The mean squared offset of a gene, in variances; 0 where the samples are too few to show it.
    """

    remoteness: np.ndarray
    offset: float

    def within(self, limit: float) -> bool:
        """Whether the samples' median lies within ``limit`` deviations, or up to twice that for a few."""
        allowed = limit * (1 + 1 / np.sqrt(len(self.remoteness)))
        return bool(np.median(self.remoteness) <= allowed and self.offset <= _LARGEST_OFFSET)


def describe(values: np.ndarray, labels: np.ndarray) -> Profile:
    """Summarise training samples: log ``values`` of shape (samples, genes), without gaps."""
    centroids = class_means(values, labels)
    deviations = values.std(axis=0, ddof=1)
    deviations = np.maximum(deviations, np.median(deviations) / 4 + 1e-9)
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
    )


def compare(profile: Profile, values: np.ndarray, *, genes: np.ndarray | slice = slice(None)) -> Resemblance:
    """Place new samples' log ``values``, which have a column for each of the profile's ``genes``."""
    marks, offset = _place(
        values, np.ascontiguousarray(profile.centroids[:, genes]), profile.deviations[genes]
    )
    scores = (marks - profile.centres) / profile.spreads
    if len(values) < _SAMPLES_FOR_OFFSETS:
        offset = 0.0
    return Resemblance(
        remoteness=np.maximum(scores[:, 0], np.abs(scores[:, 1:]).max(axis=1)),
        offset=float(offset / max(1.0, np.exp(profile.centres[0]))),
    )


def class_means(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each class's average sample, in the order of the classes' names."""
    members = (labels == np.unique(labels)[:, None]).astype(values.dtype)
    return members @ values / members.sum(axis=1, keepdims=True)


def _place(values: np.ndarray, centroids: np.ndarray, deviations: np.ndarray) -> tuple[np.ndarray, float]:
    """Each sample's log distance, shift and tilt, and the mean squared offset of a gene."""
    samples, genes = values.shape
    levels = centroids.mean(axis=0) - centroids.mean()
    averages, marks = np.zeros(genes), []
    for residuals in _residuals(values, centroids, deviations):
        averages += residuals.sum(axis=0) / samples
        marks.append([np.vecdot(residuals, other) for other in (residuals, np.ones_like(levels), levels)])
    distances, shifts, tilts = np.hstack(marks) / genes
    # Together, samples show offsets that each one's own variation hides. A part is that variation still.
    squared = np.mean(averages**2)
    offset = squared - (distances.mean() - squared) / samples
    return np.column_stack([np.log(distances + 0.1), shifts, tilts / (levels.std() + 1e-9)]), offset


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
