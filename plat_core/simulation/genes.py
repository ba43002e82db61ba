"""The generator: negative binomial counts whose means follow a hidden gradient and the class."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from plat_core.simulation.settings import Settings

GRADIENT_REACH = 4.5
"""Integrals over the gradient u run this many standard deviations each way."""
KNOTS = np.linspace(-GRADIENT_REACH, GRADIENT_REACH, 13)
"""Values of u at which smooth functions of it are computed, to be interpolated between."""

_HIGHEST_LOG_MEAN = 14.0
_LOWEST_DISPERSION = 1e-3
_CELLS_AT_ONCE = 500_000
_GOLDEN_RATIO = (1 + 5**0.5) / 2


@dataclass(frozen=True, eq=False)
class Genes:
    """Each gene's gradient effect A, class effect B and dispersion θ, as arrays of shape (genes,)."""

    gradient_effect: np.ndarray
    class_effect: np.ndarray
    dispersion: np.ndarray

    def __len__(self) -> int:
        return len(self.dispersion)

    def __getitem__(self, which: np.ndarray | slice) -> "Genes":
        return Genes(self.gradient_effect[which], self.class_effect[which], self.dispersion[which])

    @property
    def informative(self) -> np.ndarray:
        return self.class_effect != 0

    def scaled(self, factor: float) -> Self:
        return replace(self, class_effect=self.class_effect * factor)

    def log_mean(self, gradient: np.ndarray, case: np.ndarray | bool) -> np.ndarray:
        """u·A + y·B, of shape (samples, genes). It is capped so that counts fit 32 bits."""
        log_mean = np.outer(gradient, self.gradient_effect)
        log_mean[np.broadcast_to(case, len(gradient))] += self.class_effect
        return np.minimum(log_mean, _HIGHEST_LOG_MEAN, out=log_mean)

    def draw_overdispersion(self, samples: int, random: np.random.Generator) -> np.ndarray:
        """Gamma factors of mean 1. A Poisson count at the mean times such a factor is negative binomial."""
        return random.standard_gamma(self.dispersion, (samples, len(self))) / self.dispersion

    def rates(self, gradient: np.ndarray, case: np.ndarray, overdispersion: np.ndarray) -> np.ndarray:
        return np.minimum(np.exp(self.log_mean(gradient, case)) * overdispersion, 2e9)

    def draw_counts(self, gradient: np.ndarray, case: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Counts of shape (samples, genes)."""
        counts = np.empty((len(gradient), len(self)), dtype=np.int32)
        for rows in blocks(len(gradient), width=len(self)):
            overdispersion = self.draw_overdispersion(len(gradient[rows]), random)
            counts[rows] = random.poisson(self.rates(gradient[rows], case[rows], overdispersion))
        return counts

    def log_moments(self, case: bool) -> np.ndarray:
        """The mean and the variance of log(1 + count) at each of ``KNOTS``, of shape (2, knots, genes).

        By Frullani's integral, log(1 + x) = ∫ exp(-t) (1 - exp(-tx)) d(log t), and weighting that by
        -2 (log t + Euler's γ) gives its square. The expectation of exp(-tx) is known in closed form, and
        the trapezoid rule converges exponentially here, so a few dozen terms replace a sum over all counts.
        """
        log_mean = self.log_mean(KNOTS, case).astype(np.float32)
        dispersion = self.dispersion.astype(np.float32)
        odds = np.exp(log_mean) / dispersion
        step = 0.9
        first, second = np.zeros((2, *odds.shape), dtype=np.float32)
        for log_t in np.arange(2.5, -11 - log_mean.max(initial=0), -step):
            t = np.exp(log_t)
            term = np.expm1(-dispersion * np.log1p(odds * float(-np.expm1(-t)))) * float(-step * np.exp(-t))
            first += term
            second -= term * float(2 * (log_t + np.euler_gamma))
        return np.stack([first, np.maximum(second - first**2, 0)])


def draw_genes(settings: Settings, random: np.random.Generator) -> Genes:
    """Draw the genes' parameters, with the informative genes at random places."""
    constants, p = settings.constants, settings.p
    class_effect = np.zeros(p)
    informative = random.choice(p, settings.informative, replace=False)
    class_effect[informative] = random.normal(constants.effect_mean, constants.effect_sd, len(informative))
    dispersion = random.gamma(constants.dispersion_shape, 1 / constants.dispersion_rate, p)
    return Genes(
        random.normal(0, constants.gradient_sd, p), class_effect, np.maximum(dispersion, _LOWEST_DISPERSION)
    )


def draw_hidden(n: int, random: np.random.Generator) -> np.ndarray:
    """Each sample's gradient u and its label noise before scaling by σ: standard normals of shape (2, n).

    The pairs are stratified: they lie on a randomly shifted spiral lattice, in random order. So the classes
    are balanced at every σ, and follow the gradient as closely as in the population. With independent pairs,
    chance alone moves the error of a model trained on 80 samples of 5,000 genes by more than the tolerance.
    """
    steps, (turn, shift) = random.permutation(n), random.random(2)
    angle = 2 * np.pi * (steps / n + turn)
    radius = np.sqrt(-2 * np.log1p(-((steps * _GOLDEN_RATIO + shift) % 1)))
    return radius * np.stack([np.cos(angle), np.sin(angle)])


def draw_samples(n: int, label_noise: float, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's gradient u, and whether it is a case."""
    hidden = draw_hidden(n, random)
    return hidden[0], is_case(hidden, label_noise)


def is_case(hidden: np.ndarray, label_noise: float) -> np.ndarray:
    return hidden[0] + label_noise * hidden[1] > 0


def gradient_grid(label_noise: float, *, spacing: float = 0.05) -> tuple[np.ndarray, np.ndarray]:
    """A grid of u, and the log probability of each point with each class, of shape (2, points).

    No point lies at 0, where the class changes at a stroke when there is little label noise.
    """
    half = np.arange(spacing / 2, GRADIENT_REACH, spacing)
    grid = np.concatenate([-half[::-1], half])
    log_prior = special.log_ndtr(np.stack([-grid, grid]) / label_noise) - grid**2 / 2
    return grid, log_prior - special.logsumexp(log_prior)


def blocks(length: int, *, width: int) -> list[slice]:
    """Cut the rows of a matrix into blocks whose temporary copies stay small."""
    rows = max(1, _CELLS_AT_ONCE // max(width, 1))
    return [slice(start, start + rows) for start in range(0, length, rows)]
