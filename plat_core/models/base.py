"""What all classifiers share: checks, imputation, standardisation and the scikit-learn contract."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from plat_core.data.resampling import Resampling
from plat_core.errors import InputError
from plat_core.inference.scores import score, standardise
from plat_core.progress import Monitor
from plat_core.threads import threads_to_suit

_BLOCK_CELLS = 2**20
_ARRAY = {"dtype": (np.float64, np.float32), "ensure_all_finite": "allow-nan"}


@dataclass(frozen=True, kw_only=True, eq=False)
class Training:
    """What ``fit`` was given, checked. ``targets`` are class numbers from 0."""

    values: np.ndarray
    overwrite: bool
    targets: np.ndarray
    resampling: Resampling
    monitor: Monitor | None


class GeneClassifier(ClassifierMixin, BaseEstimator):
    """A classifier of log-scale expression. A subclass provides ``_fit`` and ``logits``.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
    means_, scales_ : ndarray of shape (genes,)
        A value is standardised as ``(value - mean) * scale``. A constant gene's scale is 0.
    attributions_ : ndarray of shape (1 or classes, genes)
        How much of the model's separation of the classes each gene makes; a row for each class if there
        are more than two.
    """

    holds_patient_values = False
    """Whether the fitted state includes training samples, as support vectors do."""

    check_values: Callable[[np.ndarray], None] | None = None
    """Sees what is about to be scored, and may refuse it. A run sets it on the models that it hands out."""

    attributions_: np.ndarray

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | Resampling | None = None,
        *,
        monitor: Monitor | None = None,
        overwrite: bool = False,
    ) -> Self:
        """Fit to ``X`` (samples × genes, on a log scale; gaps are imputed) and the classes ``y``.

        Samples that share a value of ``groups`` stay together in the inner folds; a ``Resampling`` also keeps
        those even in batches. With ``overwrite``, the model may use ``X`` as its working memory, which saves a
        copy of a large matrix and spoils ``X``.
        """
        values, labels = validate_data(self, X, y, **_ARRAY)
        with _allowing_small_classes():
            check_classification_targets(labels)
        if not isinstance(groups, Resampling):
            groups = Resampling.of(range(len(labels)) if groups is None else groups)
        check_consistent_length(labels, groups.patients)
        self.classes_, targets = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError(
                f"All samples are of one class, {self.classes_[0]}, so there is nothing to tell apart."
            )
        if not np.ptp(groups.patients):
            raise InputError(
                "All training samples are in one group, so none can be left out to check the model."
            )
        self.means_, self.scales_ = fit_standardisation(values)
        overwrite = overwrite and values.dtype == np.float32 and values.flags.carray
        with threads_to_suit(values.size), _allowing_small_classes():
            self._fit(
                Training(
                    values=values, overwrite=overwrite, targets=targets, resampling=groups, monitor=monitor
                )
            )
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Probabilities of shape (samples, classes), in the order of ``classes_``."""
        return score(self._validate(X), vars(self), self.logits)

    def _validate(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        values = validate_data(self, X, reset=False, **_ARRAY)
        if self.check_values:
            self.check_values(values)
        return values

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The likeliest class of each sample."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    @property
    def feature_importances_(self) -> np.ndarray:
        """The model's attribution to each gene: non-negative, in column order."""
        check_is_fitted(self)
        return self.attributions_.mean(axis=0)

    def standardise(self, values: np.ndarray, dtype: DTypeLike = np.float32) -> np.ndarray:
        """Values as the model sees them, with gaps at the training mean."""
        return standardise(values, self.means_, self.scales_, dtype)

    def _standardise_training(self, training: Training) -> np.ndarray:
        values = training.values if training.overwrite else np.empty(training.values.shape, np.float32)
        for rows, block in self._standardised_blocks(training):
            values[rows] = block
        return values

    def _standardised_blocks(self, training: Training) -> Iterator[tuple[slice, np.ndarray]]:
        """A few samples at a time, in order, so that the work stays in the cache."""
        height = max(16, _BLOCK_CELLS // 4 // self.n_features_in_)
        for start in range(0, len(training.values), height):
            rows = slice(start, start + height)
            yield rows, self.standardise(training.values[rows])

    def logits(self, standardised: np.ndarray) -> np.ndarray:
        """Shape (samples, 1), the log odds of the second class, or (samples, classes) for more than two."""
        raise NotImplementedError

    def _fit(self, training: Training) -> None:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


@contextmanager
def _allowing_small_classes() -> Iterator[None]:
    """A fold of many triplicates has few samples of each, and scikit-learn then suspects a quantity."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes", UserWarning)
        yield


def fit_standardisation(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean, and the reciprocal of its standard deviation or else 0, skipping gaps."""
    means, scales = np.zeros((2, values.shape[1]))
    width = max(64, _BLOCK_CELLS // 8 // len(values))
    for start in range(0, values.shape[1], width):
        place = slice(start, start + width)
        block = values[:, place].astype(np.float64)
        gaps = np.isnan(block)
        measured = np.maximum(len(block) - gaps.sum(axis=0), 1) if gaps.any() else len(block)
        block[gaps] = 0
        means[place] = block.sum(axis=0) / measured
        block -= means[place]
        block[gaps] = 0
        deviations = np.sqrt(np.einsum("ij,ij->j", block, block) / measured)
        np.divide(1, deviations, out=scales[place], where=deviations > 1e-7 * np.abs(means[place]))
    return means, scales
