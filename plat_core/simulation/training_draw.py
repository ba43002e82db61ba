"""One cohort whose random numbers stay fixed while the calibration moves σ and the effect factor."""

import warnings

import numpy as np
from scipy import linalg
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from plat_core.simulation.genes import Genes, blocks, draw_hidden, is_case

_HIGH_RATE = 40


class TrainingDraw:
    """A cohort of ``n`` samples, whose first ``samples`` are for training.

    Genes without a class effect do not depend on the class, so their ``other_counts`` are drawn once. Only
    the informative genes are redone at each step.
    """

    def __init__(self, genes: Genes, *, n: int, samples: int, random: np.random.Generator) -> None:
        self.genes = genes
        self._training, self._rest = np.split(draw_hidden(n, random), [samples], axis=1)
        self._overdispersion = genes[genes.informative].draw_overdispersion(samples, random)
        self._quantiles = random.random(self._overdispersion.shape)
        self._seed = random.integers(2**63)
        counts = genes[~genes.informative].draw_counts(self._training[0], np.zeros(samples, bool), random)
        self.other_counts = counts.astype(np.min_scalar_type(counts.max(initial=0)))

    def training_part(self, label_noise: float, effect_factor: float) -> tuple[np.ndarray, np.ndarray]:
        """The training samples' counts of the informative genes, and which samples are cases."""
        genes, case = self.genes[self.genes.informative], is_case(self._training, label_noise)
        counts, random = np.empty(self._quantiles.shape, np.int32), np.random.default_rng(self._seed)
        for rows in blocks(len(case), width=len(genes)):
            rates = genes.scaled(effect_factor).rates(
                self._training[0, rows], case[rows], self._overdispersion[rows]
            )
            counts[rows] = poisson_at(self._quantiles[rows], rates, random)
        return counts, case

    def complete(
        self, label_noise: float, effect_factor: float, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The whole cohort's counts, of shape (n, genes), and which samples are cases."""
        case = is_case(np.hstack([self._training, self._rest]), label_noise)
        counts = np.empty((len(case), len(self.genes)), dtype=np.int32)
        samples, informative = len(self.other_counts), self.genes.informative
        counts[:samples, ~informative] = self.other_counts
        counts[:samples, informative] = self.training_part(label_noise, effect_factor)[0]
        counts[samples:] = self.genes.scaled(effect_factor).draw_counts(self._rest[0], case[samples:], random)
        return counts, case


class Regression:
    """Logistic regression on a draw's training part. The other genes' share of the work is done once."""

    def __init__(self, draw: TrainingDraw) -> None:
        self.draw = draw
        self._others, self._other_mean, self._other_scale = _standardise(draw.other_counts)
        self._other_gram = self._others @ self._others.T if len(self._others) < len(draw.genes) else None

    def fit(self, label_noise: float, effect_factor: float) -> tuple[np.ndarray, float]:
        """The weights on log(1 + count), informative genes first, and the intercept."""
        counts, case = self.draw.training_part(label_noise, effect_factor)
        values, mean, scale = _standardise(counts)
        if self._other_gram is None:
            weights, intercept = _regress(np.hstack([values, self._others]), case)
        else:
            # An L2 fit sees the samples only through their inner products, which a Cholesky factor keeps in
            # far fewer columns. Centring left the Gram matrix singular, hence the touch on its diagonal.
            gram = self._other_gram + values @ values.T
            gram[np.diag_indices_from(gram)] += 1e-4 * len(self.draw.genes)
            # LAPACK works in place only on the transpose, which is the same matrix.
            factor = linalg.cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False)
            rotated, intercept = _regress(factor, case)
            dual = linalg.solve_triangular(factor, rotated, trans="T", lower=True, check_finite=False)
            weights = np.concatenate([dual @ values, dual @ self._others])
        weights = weights / np.concatenate([scale, self._other_scale])
        return weights, intercept - float(weights @ np.concatenate([mean, self._other_mean]))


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
