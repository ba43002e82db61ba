"""The best classifier that there can be, which the known model gives, and its ROC-AUC."""

import numpy as np
from scipy import integrate, special

from plat_core.simulation.genes import KNOTS, Genes, blocks, draw_samples, gradient_grid


def bayes_log_odds(genes: Genes, label_noise: float, counts: np.ndarray) -> np.ndarray:
    """Each sample's log odds of being a case, with the unseen gradient integrated out on a grid."""
    grid, log_prior = _fine_grid(genes, label_noise)
    return _log_odds(_log_likelihood(genes, grid, counts) + log_prior)


def bayes_auc(genes: Genes, label_noise: float, random: np.random.Generator) -> float:
    """The ROC-AUC of :func:`bayes_log_odds` on new samples, to about 0.003.

    Only the informative genes are drawn. All that the others tell is a noisy reading of the gradient, whose
    precision is their Fisher information, so one normal number stands in for them.
    """
    informative = genes[genes.informative]
    grid, log_prior = _fine_grid(genes, label_noise)
    gradient, case = draw_samples(int(np.clip(500_000 / len(informative), 1500, 4000)), label_noise, random)
    log_posterior = _log_likelihood(informative, grid, informative.draw_counts(gradient, case, random))

    # On this scale of the gradient, the reading's noise has a variance of 1 everywhere.
    precision = np.interp(grid, KNOTS, _information(genes[~genes.informative]))
    scale = integrate.cumulative_trapezoid(np.sqrt(precision), grid, initial=0)
    reading = np.interp(gradient, grid, scale) + random.standard_normal(len(gradient))
    log_posterior += log_prior
    log_posterior -= (reading[:, None, None] - scale) ** 2 / 2

    # The posteriors are exact, so counting each sample as that much of a case is steadier than its class.
    as_case = special.expit(np.sort(_log_odds(log_posterior)))
    as_control = 1 - as_case
    outranked = np.cumsum(as_control) - as_control / 2
    return float(np.clip(as_case @ outranked / (as_case.sum() * as_control.sum()), 0.5, 1))


def _information(genes: Genes) -> np.ndarray:
    """The Fisher information on the gradient in a control's counts, at each of ``KNOTS``."""
    mean = np.exp(genes.log_mean(KNOTS, False))
    return (mean * genes.dispersion / (mean + genes.dispersion)) @ genes.gradient_effect**2


def _fine_grid(genes: Genes, label_noise: float) -> tuple[np.ndarray, np.ndarray]:
    """A grid as fine as the posterior of the gradient is narrow."""
    posterior_sd = 1 / np.sqrt(1 + np.median(_information(genes)))
    return gradient_grid(label_noise, spacing=float(np.clip(posterior_sd, 0.005, 0.08)))


def _log_likelihood(genes: Genes, grid: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Shape (samples, 2, grid), less the terms that depend on neither class nor gradient.

    The rest is linear in the counts, and so a matrix product.
    """
    gradient, case = np.tile(grid, 2), np.repeat([False, True], len(grid))
    total = np.zeros((len(counts), len(gradient)))
    for columns in blocks(len(genes), width=len(gradient)):
        block = genes[columns]
        log_mean = block.log_mean(gradient, case)
        log_spread = np.log(np.exp(log_mean) + block.dispersion)
        total += counts[:, columns].astype(float) @ (log_mean - log_spread).T - log_spread @ block.dispersion
    return total.reshape(len(counts), 2, len(grid))


def _log_odds(log_posterior: np.ndarray) -> np.ndarray:
    peak = log_posterior.max(axis=2)
    # The floor keeps the exponential out of its slow range of denormal numbers.
    below = np.maximum(log_posterior - peak[:, :, None], -60, dtype=np.float32)
    control, case = (peak + np.log(np.exp(below).sum(axis=2))).T
    return case - control
