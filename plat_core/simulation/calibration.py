"""Set the label noise, and if need be the class effects, so that logistic regression errs as asked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import interpolate, optimize, special

from plat_core.errors import InputError
from plat_core.simulation.genes import KNOTS, Genes, gradient_grid
from plat_core.simulation.settings import Settings
from plat_core.simulation.training_draw import Regression, TrainingDraw

TOLERANCE = 0.05
"""How far the error may lie from the target."""

_CLOSE_ENOUGH = 0.003
_FIRST_NOISE = 0.3
_LEAST_NOISE = 0.02


@dataclass(frozen=True, kw_only=True, eq=False)
class Calibration:
    """Where the search ended, and how it got there.

    Attributes
    ----------
    label_noise : float
        σ.
    effect_factor : float
        What all class effects were multiplied by: 1 unless no σ reached the target.
    error : float
        Logistic regression's expected error on new samples, averaged over the training draws.
    trace : DataFrame
        Those three at each step.
    """

    label_noise: float
    effect_factor: float
    error: float
    trace: pd.DataFrame

    def describe(self) -> str:
        if self.effect_factor == 1:
            return f"A label noise of σ = {self.label_noise:.3g} reached the target."
        return (
            f"No label noise reached the target, so all class effects were multiplied by "
            f"{self.effect_factor:.3g}, at σ = {self.label_noise:.3g}."
        )


def calibrate(
    genes: Genes, settings: Settings, random: np.random.Generator
) -> tuple[Calibration, TrainingDraw]:
    """Search for the target error. Also returns the training draw whose own error lies nearest to it."""
    samples = round(settings.n * settings.constants.train_share)
    # Small training sets differ most from draw to draw, and cost least.
    count = int(np.clip(round(np.sqrt(200 / samples) * (1 + 60 / np.sqrt(len(genes)))), 1, 10))
    regressions = [
        Regression(TrainingDraw(genes, n=settings.n, samples=samples, random=child))
        for child in random.spawn(count)
    ]
    population = _Population(genes)
    errors: dict[tuple[float, float], np.ndarray] = {}

    def miss(noise: float, factor: float) -> float:
        if (noise, factor) not in errors:
            fits = [regression.fit(noise, factor) for regression in regressions]
            errors[noise, factor] = population.errors(fits, noise, factor)
        gap = float(errors[noise, factor].mean()) - settings.target_error
        return 0.0 if abs(gap) < _CLOSE_ENOUGH else gap

    if miss(_FIRST_NOISE, 1.0) < 0:
        # The gradient alone errs at arctan(σ) / π. Far beyond the σ at which that meets the target, the
        # gradient is only a nuisance that some training sets fall for, and the error swings between them.
        last_noise, factors = max(1.6 * np.tan(np.pi * settings.target_error), 0.5), [0.5, 0.0]
    else:
        last_noise, factors = _LEAST_NOISE, [2.0, 4.0, 8.0, 16.0, 64.0]
    if not _search(lambda noise: miss(noise, 1.0), _FIRST_NOISE, [last_noise]):
        _search(lambda factor: miss(last_noise, factor), 1.0, factors)

    trace = pd.DataFrame(
        [(*point, error.mean()) for point, error in errors.items()],
        columns=["label_noise", "effect_factor", "error"],
    )
    # Without class effects no gene would be informative.
    gaps = (trace["error"] - settings.target_error).abs()[trace["effect_factor"] > 0]
    noise, factor, error = trace.loc[gaps.idxmin()].tolist()
    if gaps.min() > TOLERANCE:
        raise InputError(
            f"A target error of {settings.target_error:g} cannot be reached with {settings.n:,} samples and "
            f"{settings.informative:,} informative genes of {settings.p:,}; the nearest was {error:.2f}. "
            "Raise r or n, or choose a target nearer to that."
        )
    typical = regressions[np.abs(errors[noise, factor] - settings.target_error).argmin()].draw
    # brentq leaves ``miss`` in a reference cycle, which would hold the regressions' matrices for long.
    regressions.clear()
    return Calibration(label_noise=noise, effect_factor=factor, error=error, trace=trace), typical


def _search(miss: Callable[[float], float], start: float, ladder: Sequence[float]) -> bool:
    """Climb the ladder until the target is passed, then close in on it. Says whether it was passed."""
    if miss(start) == 0:
        return True
    for rung in ladder:
        if miss(start) * miss(rung) <= 0:
            optimize.brentq(miss, start, rung, xtol=1e-3, rtol=0.01, maxiter=8, disp=False)
            return True
        start = rung
    return False


class _Population:
    """Scores linear classifiers on infinitely many new samples.

    Given the gradient and the class, genes are independent, so a weighted sum of them is close to normal,
    with a mean and a variance that follow from the genes' own. That is both quicker and steadier than a
    large fresh draw.
    """

    def __init__(self, genes: Genes) -> None:
        self._genes = genes[genes.informative]
        self._controls = self._genes.log_moments(case=False)
        self._others = genes[~genes.informative].log_moments(case=False)
        self._cases: dict[float, np.ndarray] = {}

    def errors(self, fits: list[tuple[np.ndarray, float]], label_noise: float, factor: float) -> np.ndarray:
        if factor not in self._cases:
            self._cases[factor] = self._genes.scaled(factor).log_moments(case=True)
        weights = np.column_stack([weights for weights, _ in fits])
        own, others = np.split(np.stack([weights, weights**2]), [len(self._genes)], axis=1)
        at_knots = np.stack([self._controls @ own, self._cases[factor] @ own]) + self._others @ others
        grid, log_prior = gradient_grid(label_noise)
        mean, variance = interpolate.CubicSpline(KNOTS, at_knots, axis=2)(grid).swapaxes(0, 1)
        margin = (mean + [intercept for _, intercept in fits]) / np.sqrt(np.maximum(variance, 1e-12))
        wrong = special.ndtr(margin * np.array([1, -1])[:, None, None])
        return np.einsum("cg,cgd->d", np.exp(log_prior), wrong)
