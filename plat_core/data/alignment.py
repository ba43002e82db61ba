"""Bring samples from another platform in line with the training samples, without their labels.

Ranks within each sample remove the scale. What remains is an offset for each gene, since every platform
favours some genes. Taking the difference of the two cohorts' averages for that offset would assume that they
have the same mix of classes. But a different mix moves the average along the differences between the
classes, which are known, and platforms move it every which way. So a regression across genes separates the
two, and only the second part is removed.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from plat_core.data.resemblance import class_means, describe, fewest_samples, recognise
from plat_core.data.scale import detect_scale
from plat_core.errors import InputError

_FEWEST_GENES, _FEWEST_SAMPLES = 30, 10
_LEAST_AGREEMENT = 0.35
_LARGEST_DOUBT = 0.4
_CLASS_GENES = 50
_LEAST_COHERENCE = 0.65
# Of the median sample's squared distance from the cohort's median.
_FURTHEST = 3.5


@dataclass(frozen=True, kw_only=True, eq=False)
class Alignment:
    """Two cohorts' ranks, which can be brought on one footing.

    Attributes
    ----------
    training, new : ndarray of float32, shape (samples, genes)
    rows : ndarray of int
        Which of the given samples ``new`` holds. Those that are unlike the others are left out.
    foreign : bool
        Whether there are ``platform_offsets`` to remove. If not, it was only the scale that differed.
    """

    training: np.ndarray
    new: np.ndarray
    rows: np.ndarray
    foreign: bool


def align(training: np.ndarray, labels: np.ndarray, new: np.ndarray) -> Alignment:
    """Rank both cohorts' shared genes within each sample, and see that the new one can be aligned.

    Parameters
    ----------
    training, new : ndarray of shape (samples, shared genes)
        Each on any rising scale. NaN is missing.
    labels : ndarray
        The training samples' classes.

    Raises
    ------
    InputError
        Where the two have too little in common, or there is too little to tell, for a trustworthy result.
    """
    genes = training.shape[1]
    if genes < _FEWEST_GENES:
        raise InputError(
            f"From {genes} genes, these samples cannot be told to be of the training platform and tissue. If "
            f"they are, give at least {fewest_samples(genes, strict=True)} samples together, processed as the "
            "training file was, or more of the run's genes. If they are from another platform, aligning them "
            f"takes at least {_FEWEST_GENES} of the run's genes: give the whole file, and a run that has as many."
        )
    rescaled = detect_scale(training) != detect_scale(new)
    training, new = rank_within_samples(training), rank_within_samples(new)
    if rescaled and len(rows := np.flatnonzero(recognise(describe(training, labels), new, strict=True))):
        return Alignment(training=training, new=new[rows], rows=rows, foreign=False)

    centroids = class_means(training, labels)
    agreement = (_standardise(new.T).T @ _standardise(centroids.T)).max(axis=1) / genes
    _check_agreement(float(np.median(agreement)), genes)
    rows = np.flatnonzero(_alike(new, centroids))
    if len(rows) < _FEWEST_SAMPLES:
        raise InputError(
            "These samples cannot be told to be of the training platform and tissue, and another platform "
            f"cannot be told from another tissue in fewer than {_FEWEST_SAMPLES} samples. Give at least "
            f"{_FEWEST_SAMPLES} samples of one platform together, better 30, with all of their genes."
        )
    new = new[rows]
    _check_doubt(training, labels, new)
    _check_coherence(training, labels, new)
    return Alignment(training=training, new=new, rows=rows, foreign=True)


def platform_offsets(training: np.ndarray, labels: np.ndarray, new: np.ndarray) -> np.ndarray:
    """What the new samples' platform adds to each gene's rank, for the ranks of an ``Alignment``."""
    centroids, within = _split_by_class(training, labels)
    predictors = _predictors(centroids)
    average = new.mean(axis=0)
    mix = (average @ np.linalg.pinv(predictors, rcond=1e-5))[2:]
    offsets = average - predictors[1] - mix @ predictors[2:]
    # The average of a few samples differs by their own biology too; that share is no offset.
    biology = within.var(axis=0).mean() * (1 / len(new) + 1 / len(training))
    return (offsets * max(0.0, 1 - biology / max(np.mean(offsets**2), 1e-12))).astype(np.float32)


def rank_within_samples(values: np.ndarray) -> np.ndarray:
    """Each value's rank in its sample, as a normal quantile, which keeps the highest genes apart.

    A missing value gets its gene's average.
    """
    ranks = np.full(values.shape, np.nan, dtype=np.float32)
    for sample, row in zip(values, ranks, strict=True):
        measured = ~np.isnan(sample)
        _, places, ties = np.unique(sample[measured], return_inverse=True, return_counts=True)
        row[measured] = ndtri((np.cumsum(ties) - ties / 2) / len(places))[places]
    missing = np.isnan(ranks)
    if missing.any():
        np.copyto(ranks, np.nansum(ranks, axis=0) / np.maximum((~missing).sum(axis=0), 1), where=missing)
    return ranks


def _check_agreement(agreement: float, genes: int) -> None:
    if agreement < max(_LEAST_AGREEMENT, 3 / np.sqrt(genes)):
        raise InputError(
            "The genes that are high in the training samples are not the ones that are high in these "
            f"(correlation {agreement:.2f} over {genes:,} shared genes), so the two cannot be aligned. "
            "They are another tissue, or the gene names do not belong to their rows, or a file holds z-scores "
            "or log ratios, which hide how far a sample is from each class. Give values that were not centred "
            "gene by gene, with all of the file's genes."
        )


def _alike(new: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """Which samples lie near the cohort's median, apart from any difference in class."""
    residuals, contrasts = new - np.median(new, axis=0), centroids[1:] - centroids[0]
    distances = np.mean((residuals - residuals @ np.linalg.pinv(contrasts) @ contrasts) ** 2, axis=1)
    return distances <= _FURTHEST * np.median(distances)


def _check_doubt(training: np.ndarray, labels: np.ndarray, new: np.ndarray) -> None:
    """Refuse a cohort whose offsets hide its mix of classes."""
    centroids, within = _split_by_class(training, labels)
    predictors, average = _predictors(centroids), new.mean(axis=0)
    solver = np.linalg.pinv(predictors, rcond=1e-5)
    # Both are per class, in units in which a class lies 1 away from the others.
    errors = (average - average @ solver @ predictors).std() * np.linalg.norm(solver[:, 2:], axis=0)
    spreads = (within @ solver[:, 2:]).std(axis=0)
    if (errors > _LARGEST_DOUBT * np.hypot(0.5, spreads)).any():
        raise InputError(
            f"These samples are from another platform, and over the {len(average):,} shared genes the "
            "platforms differ too much, and the classes too little, to tell where one class ends. Give a file "
            "with more of the run's genes, or train on samples from this platform."
        )


def _check_coherence(training: np.ndarray, labels: np.ndarray, new: np.ndarray) -> None:
    """Refuse a cohort unless the genes that mark the classes rise and fall together as in training.

    They do so even within one class, and on any platform, but not in a tissue that lacks the programme. The
    measure is the integrative correlation: the correlation between the two cohorts' correlations of genes.
    """
    centroids, within = _split_by_class(training, labels)
    effects = np.abs(centroids - centroids.mean(axis=0)).max(axis=0) / np.maximum(within.std(axis=0), 1e-3)
    markers = np.argsort(-effects)[:_CLASS_GENES]
    pairs = np.triu_indices(len(markers), 1)
    standardised = [_standardise(values[:, markers]) for values in (training, new)]
    expected, found = _standardise(np.column_stack([(each.T @ each)[pairs] for each in standardised])).T
    if (coherence := np.mean(expected * found)) < _LEAST_COHERENCE:
        raise InputError(
            "The genes that tell the classes apart do not clearly rise and fall together in these samples as "
            f"they do in the training samples (likeness {coherence:.2f}, where {_LEAST_COHERENCE} is needed). "
            "These may be of another tissue or disease, of which the run knows nothing: train on samples "
            "like them. If they are not, give more samples together, of every class and with all their genes."
        )


def _split_by_class(values: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The classes' averages, and each sample's difference from its own."""
    centroids = class_means(values, labels)
    return centroids, values - centroids[np.unique(labels, return_inverse=True)[1]]


def _predictors(centroids: np.ndarray) -> np.ndarray:
    """Of a new cohort's average: a constant, the middle of the classes, and each one's difference from it."""
    middle = centroids.mean(axis=0)
    # The platform's own profile is the training profile only in part, so that is a predictor too.
    return np.vstack([np.ones_like(middle), middle, centroids - middle]).astype(np.float64)


def _standardise(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-6)
