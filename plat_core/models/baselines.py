"""The linear models that a network has to beat."""

import warnings
from collections.abc import Iterator

import numpy as np
from scipy import linalg
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, enet_path

from plat_core.data.cohort import explained_classes
from plat_core.data.correlation import contrast_weights
from plat_core.inference.baselines import linear_logits
from plat_core.inference.scores import to_probabilities
from plat_core.models.base import GeneClassifier, Training
from plat_core.models.calibration import fit_calibration

_RIDGE_C = (0.0001, 0.001, 0.01, 0.1, 1.0)
# The Gram matrix grows with the square of the samples. Up to here it beats hundreds of passes over the genes.
_MOST_SAMPLES_FOR_GRAM = 5000
_MOST_CELLS_TO_COPY = 2**26


class LinearClassifier(GeneClassifier):
    """Logits that are ``standardised @ coef_.T + intercept_``, with a penalty chosen on 3 inner folds."""

    coef_: np.ndarray
    intercept_: np.ndarray

    def __init__(self, random_state: int | None = 0) -> None:
        self.random_state = random_state

    def logits(self, standardised: np.ndarray) -> np.ndarray:
        return linear_logits(vars(self), standardised)

    def _fit(self, training: Training) -> None:
        values = self._standardise_training(training)
        inside = training.targets[:, None] == explained_classes(len(self.classes_))
        seed = int(np.random.default_rng(self.random_state).integers(2**32))
        folds = training.resampling.folds(training.targets, count=3, seed=seed)
        with (
            # The weakest penalties converge slowly, and are judged by their inner score all the same.
            warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
            # Standardised values are finite, and each of the many fits would check them again.
            config_context(assume_finite=True, skip_parameter_validation=True),
        ):
            self._solve(values, training.targets, [folds == fold for fold in np.unique(folds)])
        contrasts = contrast_weights(inside).T.astype(np.float32)
        self.attributions_ = np.abs(self.coef_ * (contrasts @ values), dtype=np.float64)
        self.n_parameters_ = self.coef_.size + self.intercept_.size

    def _solve(self, values: np.ndarray, targets: np.ndarray, left_out: list[np.ndarray]) -> None:
        raise NotImplementedError


class RidgeClassifier(LinearClassifier):
    """L2-penalised logistic regression, with ``C_`` from 0.0001 to 1 chosen by inner log loss."""

    def _solve(self, values: np.ndarray, targets: np.ndarray, left_out: list[np.ndarray]) -> None:
        samples, genes = values.shape
        # The solution lies in the span of the samples, and a Cholesky factor gives coordinates in it.
        in_span = samples < min(genes, _MOST_SAMPLES_FOR_GRAM + 1)
        inputs = values
        if in_span:
            gram = (values @ values.T).astype(np.float64)
            gram[np.diag_indices(samples)] += 1e-7 * gram.trace() + 1e-9
            inputs = linalg.cholesky(gram, lower=True, overwrite_a=True).astype(np.float32)

        # A class that is all in one fold cannot be judged there.
        left_out = [rows for rows in left_out if len(np.unique(targets[~rows])) == len(self.classes_)]
        paths = [_ridge_path(inputs, targets, ~rows) for rows in left_out]
        self.C_, least = _RIDGE_C[2], np.inf
        for strength, *models in zip(_RIDGE_C, *paths, strict=True):
            loss = sum(
                _log_loss((inputs @ model.coef_.T)[rows] + model.intercept_, targets[rows])
                for model, rows in zip(models, left_out, strict=True)
            )
            # The loss falls and then rises as the penalty weakens.
            if loss >= least or not models:
                break
            self.C_, least = strength, loss

        model = LogisticRegression(max_iter=300).fit(inputs, targets, np.full(samples, self.C_))
        self.coef_, self.intercept_ = model.coef_, model.intercept_
        if in_span:
            self.coef_ = linalg.solve_triangular(inputs, self.coef_.T, lower=True, trans="T").T @ values


def _ridge_path(inputs: np.ndarray, targets: np.ndarray, used: np.ndarray) -> Iterator[LogisticRegression]:
    # The folds' paths advance together, so a copy of each one's rows would triple a large matrix.
    if inputs.size <= _MOST_CELLS_TO_COPY:
        inputs, targets, used = inputs[used], targets[used], used[used]
    model = LogisticRegression(max_iter=300, warm_start=True, tol=1e-3)
    for strength in _RIDGE_C:
        # Weighing every sample by C is the same as setting C, which scikit-learn is renaming.
        yield model.fit(inputs, targets, strength * used)


def _log_loss(logits: np.ndarray, targets: np.ndarray) -> float:
    return -np.log(to_probabilities(logits)[np.arange(len(targets)), targets] + 1e-15).sum()


class ElasticNetClassifier(LinearClassifier):
    """An elastic net (half L1, half L2) on each class's indicator, calibrated on the inner folds.

    Least squares allows coordinate descent, which is far quicker on wide data than a logistic solver.
    """

    def _solve(self, values: np.ndarray, targets: np.ndarray, left_out: list[np.ndarray]) -> None:
        wanted = (targets[:, None] == explained_classes(len(self.classes_))).astype(np.float32)
        strongest = 2 * np.abs(values.T @ (wanted - wanted.mean(axis=0))).max() / len(values)
        penalties = max(strongest, 1e-6) * np.geomspace(0.9, 0.02, 12)
        scores = np.empty((len(penalties), *wanted.shape))
        for rows in left_out:
            coefficients, intercepts = _elastic_path(values[~rows], wanted[~rows], penalties)
            scores[:, rows] = values[rows] @ coefficients.mT + intercepts[:, None]
        best = int(((scores - wanted) ** 2).sum(axis=(1, 2)).argmin())
        coefficients, intercepts = _elastic_path(values, wanted, penalties[: best + 1])
        slope, offsets = fit_calibration(scores[best], targets)
        self.alpha_ = float(penalties[best])
        self.coef_, self.intercept_ = slope * coefficients[-1], slope * intercepts[-1] + offsets


def _elastic_path(
    values: np.ndarray, wanted: np.ndarray, penalties: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients (penalties, outputs, genes) and intercepts (penalties, outputs)."""
    means = values.mean(axis=0)
    centred = np.subtract(values, means, order="F")
    paths = [
        enet_path(
            centred,
            column - column.mean(),
            alphas=penalties,
            tol=1e-2,
            precompute=False,
            copy_X=False,
            check_input=False,
        )[1]
        for column in wanted.T
    ]
    coefficients = np.stack(paths).transpose(2, 0, 1)
    return coefficients, wanted.mean(axis=0) - coefficients @ means
