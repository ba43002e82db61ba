"""One cohort whose random numbers stay fixed while the calibration moves σ and the effect factor."""

import warnings

import numpy as np
from scipy import linalg
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from plat_core.simulation.genes import Genes, draw_hidden, is_case

_HIGH_RATE = 40


class TrainingDraw:
    """A cohort of ``n`` samples, whose first ``samples`` logistic regression is fitted on.

    Genes without a class effect do not depend on the class, so their counts and their part of the
    Gram matrix are computed once. Only the informative genes are redone at each step.
    """

    def __init__(self, genes: Genes, *, n: int, samples: int, random: np.random.Generator) -> None:
        self._genes, self._informative = genes, genes.informative
        self._training, self._rest = np.split(draw_hidden(n, random), [samples], axis=1)
        self._overdispersion = genes[self._informative].draw_overdispersion(samples, random)
        self._quantiles = random.random(self._overdispersion.shape)
        self._seed = random.integers(2**63)
        self._other_counts = genes[~self._informative].draw_counts(
            self._training[0], np.zeros(samples, bool), random
        )
        self._others, self._other_mean, self._other_scale = _standardise(self._other_counts)
        self._other_gram = self._others @ self._others.T if samples < len(genes) else None

    def complete(
        self, label_noise: float, effect_factor: float, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The whole cohort's counts, of shape (n, genes), and which samples are cases."""
        case = is_case(np.hstack([self._training, self._rest]), label_noise)
        counts = np.empty((len(case), len(self._genes)), dtype=np.int32)
        samples = len(self._other_counts)
        counts[:samples, ~self._informative] = self._other_counts
        counts[:samples, self._informative] = self._informative_counts(case[:samples], effect_factor)
        counts[samples:] = self._genes.scaled(effect_factor).draw_counts(
            self._rest[0], case[samples:], random
        )
        return counts, case

    def fit(self, label_noise: float, effect_factor: float) -> tuple[np.ndarray, float]:
        """Logistic regression's weights on log(1 + count), informative genes first, and its intercept."""
        case = is_case(self._training, label_noise)
        values, mean, scale = _standardise(self._informative_counts(case, effect_factor))
        if self._other_gram is None:
            weights, intercept = _regress(np.hstack([values, self._others]), case)
        else:
            # An L2 fit sees the samples only through their inner products, which a Cholesky factor keeps in
            # far fewer columns. Centring left the Gram matrix singular, hence the touch on its diagonal.
            gram = self._other_gram + values @ values.T
            gram[np.diag_indices_from(gram)] += 1e-4 * len(self._informative)
            factor = linalg.cholesky(gram, lower=True, overwrite_a=True, check_finite=False)
            rotated, intercept = _regress(factor, case)
            dual = linalg.solve_triangular(factor, rotated, trans="T", lower=True, check_finite=False)
            weights = np.concatenate([dual @ values, dual @ self._others])
        weights = weights / np.concatenate([scale, self._other_scale])
        return weights, intercept - float(weights @ np.concatenate([mean, self._other_mean]))

    def _informative_counts(self, case: np.ndarray, effect_factor: float) -> np.ndarray:
        genes = self._genes[self._informative].scaled(effect_factor)
        rates = genes.rates(self._training[0], case, self._overdispersion)
        return poisson_at(self._quantiles, rates, np.random.default_rng(self._seed))


def poisson_at(quantiles: np.ndarray, rates: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Poisson counts by inversion, so that a small change of rate changes few of them.

    High rates would take many steps, and their Poisson noise hardly shows on a log scale, so they are
    drawn afresh.
    """
    flat = rates.ravel()
    counts = np.zeros(len(flat), dtype=np.int32)
    high = flat > _HIGH_RATE
    counts[high] = random.poisson(flat[high])
    active = np.flatnonzero(~high)
    rate, left = flat[active], quantiles.ravel()[active]
    mass = np.exp(-rate)
    for count in range(1, 4 * _HIGH_RATE):
        left = left - mass
        beyond = np.flatnonzero(left > 0)
        if not len(beyond):
            break
        active, rate, left = active[beyond], rate[beyond], left[beyond]
        mass = mass[beyond] * rate / count
        counts[active] = count
    return counts.reshape(rates.shape)


def _standardise(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    values = np.log1p(counts, dtype=np.float32)
    mean = values.mean(axis=0)
    values -= mean
    scale = np.sqrt(np.einsum("ij,ij->j", values, values) / len(values))
    scale[scale < 1e-4] = 1
    values /= scale
    return values, mean, scale


def _regress(features: np.ndarray, case: np.ndarray) -> tuple[np.ndarray, float]:
    # The yardstick is scikit-learn's default fit, which on a few draws stops at its limit of iterations.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = LogisticRegression().fit(features, case)
    return model.coef_[0].astype(np.float32), float(model.intercept_[0])
