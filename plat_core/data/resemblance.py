"""Whether new samples were measured as the training samples were."""

from dataclasses import dataclass

import numpy as np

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
    marks = _marks(_residuals(values, centroids, deviations), centroids)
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
    centroids = profile.centroids[:, genes]
    residuals = _residuals(values, centroids, profile.deviations[genes])
    scores = (_marks(residuals, centroids) - profile.centres) / profile.spreads
    offset = 0.0
    if len(values) >= _SAMPLES_FOR_OFFSETS:
        # Together, samples show offsets that each one's own variation hides.
        offset = np.mean(residuals.mean(axis=0) ** 2 - residuals.var(axis=0) / len(values))
    return Resemblance(
        remoteness=np.maximum(scores[:, 0], np.abs(scores[:, 1:]).max(axis=1)),
        offset=float(offset / max(1.0, np.exp(profile.centres[0]))),
    )


def class_means(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each class's average sample, in the order of the classes' names."""
    members = (labels == np.unique(labels)[:, None]).astype(values.dtype)
    return members @ values / members.sum(axis=1, keepdims=True)


def _residuals(values: np.ndarray, centroids: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """Standardised differences from the nearest class, so that the mix of classes plays no part."""
    middle = centroids.mean(axis=0)
    scaled, classes = (values - middle) / deviations, (centroids - middle) / deviations
    scaled -= classes[((classes**2).sum(axis=1) - 2 * scaled @ classes.T).argmin(axis=1)]
    # The cap keeps a few genes that were silent in training from outweighing the rest.
    return np.clip(scaled, -5, 5, out=scaled)


def _marks(residuals: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """Each sample's log distance, shift and tilt."""
    genes = residuals.shape[1]
    levels = centroids.mean(axis=0) - centroids.mean()
    distances = np.einsum("ij,ij->i", residuals, residuals) / genes
    tilts = residuals @ levels / (genes * levels.std() + 1e-9)
    return np.column_stack([np.log(distances + 0.1), residuals.mean(axis=1), tilts])
