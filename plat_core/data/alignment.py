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

from plat_core.data.resemblance import class_means
from plat_core.errors import InputError

_FEWEST_GENES = 30
_LEAST_AGREEMENT = 0.35
_LARGEST_DOUBT = 0.4
_CLASS_GENES = 100
_SAMPLES_FOR_COHERENCE = 15
_CLEAR_COHERENCE = 0.15
_LEAST_COHERENCE_KEPT = 0.3


@dataclass(frozen=True, kw_only=True, eq=False)
class Alignment:
    """Two cohorts on one footing.

    Attributes
    ----------
    training, new : ndarray of float32, shape (samples, genes)
    agreement : ndarray of shape (new samples,)
        The correlation of each sample's ranks with those of the class that it is most like.
    """

    training: np.ndarray
    new: np.ndarray
    agreement: np.ndarray


def align(training: np.ndarray, labels: np.ndarray, new: np.ndarray) -> Alignment:
    """Rank both cohorts' shared genes within each sample, and take the platform's offsets off the new one.

    Parameters
    ----------
    training, new : ndarray of shape (samples, shared genes)
        Each on any rising scale. NaN is missing.
    labels : ndarray
        The training samples' classes.

    Raises
    ------
    InputError
        Where the two have too little in common for the result to be trusted.
    """
    genes = training.shape[1]
    if genes < _FEWEST_GENES:
        raise InputError(
            f"These samples are on another scale or platform than the training data, and share only {genes} "
            f"genes with them. Aligning the two takes at least {_FEWEST_GENES}. Give a file with more of the "
            "run's genes, processed as the training file was."
        )
    training, new = rank_within_samples(training), rank_within_samples(new)
    centroids = class_means(training, labels)
    within = training - centroids[np.unique(labels, return_inverse=True)[1]]
    agreement = (_standardise(new.T).T @ _standardise(centroids.T)).max(axis=1) / genes
    _check_agreement(float(np.median(agreement)), genes)

    middle = centroids.mean(axis=0)
    contrasts = centroids - middle
    # The platform's own profile is the training profile only in part, so that is a predictor too.
    predictors = np.vstack([np.ones(genes), middle, contrasts]).astype(np.float64)
    solver = np.linalg.pinv(predictors, rcond=1e-5)
    average = new.mean(axis=0)
    mix = (average @ solver)[2:]
    scatter = (average - average @ solver @ predictors).std()
    _check_doubt(scatter * np.linalg.norm(solver[:, 2:], axis=0), (within @ solver[:, 2:]).std(axis=0), genes)
    _check_coherence(within, contrasts, new)

    offsets = average - middle - mix @ contrasts
    # The average of a few samples differs by their own biology too; that share is no offset.
    biology = within.var(axis=0).mean() * (1 / len(new) + 1 / len(training))
    offsets *= max(0.0, 1 - biology / max(np.mean(offsets**2), 1e-12))
    new -= offsets
    # Platforms also disagree on single genes. Noise keeps the model from leaning on a few of them, and from
    # drawing its boundary tight around the class that varies least.
    noise = min(offsets.std(), training.std(axis=0).mean())
    training += noise * np.random.default_rng(0).standard_normal(training.shape, dtype=np.float32)
    return Alignment(training=training, new=new, agreement=agreement)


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
            "Either the gene names do not belong to their rows, or one of the files holds z-scores or "
            "log ratios, which hide how far a sample is from each class. Give values that were not centred "
            "gene by gene."
        )


def _check_doubt(errors: np.ndarray, spreads: np.ndarray, genes: int) -> None:
    """Both are per class, in units in which a class lies 1 away from the others."""
    if (errors > _LARGEST_DOUBT * np.hypot(0.5, spreads)).any():
        raise InputError(
            f"These samples are from another platform, and over the {genes:,} shared genes the platforms "
            "differ too much, and the classes too little, to tell where one class ends. Give a file with "
            "more of the run's genes, or train on samples from this platform."
        )


def _check_coherence(within: np.ndarray, contrasts: np.ndarray, new: np.ndarray) -> None:
    """Refuse a cohort in which the genes that mark a class do not rise and fall together as in training.

    They do so even within one class, and on any platform, but not in a tissue that lacks the programme.
    """
    if len(new) < _SAMPLES_FOR_COHERENCE:
        return
    effects = contrasts / np.maximum(within.std(axis=0), 1e-3)
    expected, found = [], []
    for effect in effects:
        top = np.argsort(-np.abs(effect))[: min(_CLASS_GENES, len(effect) // 3)]
        expected.append(_mean_correlation(within[:, top] * np.sign(effect[top])))
        found.append(_mean_correlation(new[:, top] * np.sign(effect[top])))
    if np.mean(expected) >= _CLEAR_COHERENCE and np.mean(found) < _LEAST_COHERENCE_KEPT * np.mean(expected):
        raise InputError(
            "The genes that tell the classes apart rise and fall together in the training samples (mean "
            f"correlation {np.mean(expected):.2f}) but not in these ({np.mean(found):.2f}). These are "
            "probably another tissue or disease, of which the run knows nothing. Train on samples like them."
        )


def _mean_correlation(values: np.ndarray) -> float:
    genes = values.shape[1]
    return float((_standardise(values).sum(axis=1).var() - genes) / (genes * (genes - 1)))


def _standardise(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-6)
