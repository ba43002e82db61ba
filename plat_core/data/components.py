"""A cohort's main directions of variation, for looking at it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from plat_core.data.cohort import Measurements
from plat_core.data.preprocessing import log_values, spread

VARIABLE_GENES = 2000
_SAMPLES_FOR_VARIANCE = 300


@dataclass(frozen=True, kw_only=True, eq=False)
class Components:
    """Principal components of the most variable genes.

    Attributes
    ----------
    scores : DataFrame of shape (samples, components)
        With the columns ``PC1``, ``PC2`` and so on.
    shares : ndarray of shape (components,)
        Each one's share of those genes' variance.
    genes : int
        How many genes were used.
    """

    scores: pd.DataFrame
    shares: np.ndarray
    genes: int


def variable_expression(measurements: Measurements) -> np.ndarray:
    """Centred log values of the genes that vary most, in that order, with zero for what is missing.

    Returns
    -------
    ndarray of float32, shape (samples, at most ``VARIABLE_GENES`` genes)
    """
    values, scale = measurements.expression.to_numpy(), measurements.scale
    rows = spread(np.arange(len(values)), _SAMPLES_FOR_VARIANCE)
    some = _centre(log_values(values, scale, genes=np.arange(values.shape[1]), rows=rows))
    variances = np.einsum("ij,ij->j", some, some)
    genes = np.argsort(-variances, kind="stable")[: min(VARIABLE_GENES, np.count_nonzero(variances > 1e-8))]
    if len(rows) == len(values):
        return some[:, genes]
    # Genes are gathered much more quickly in the order in which they lie.
    in_place, ranks = np.unique(genes, return_inverse=True)
    return _centre(log_values(values, scale, genes=in_place)).take(ranks, axis=1)


def principal_components(
    measurements: Measurements, *, count: int = 5, variable: np.ndarray | None = None
) -> Components:
    """The leading ``count`` components. Those that the data are too small to have are zero.

    ``variable`` is the measurements' ``variable_expression``, where that is at hand.
    """
    values = variable_expression(measurements) if variable is None else variable
    scores = np.zeros((len(values), count))
    if values.size:
        left, lengths, _ = leading_directions(values, count)
        found = left * lengths
        # A component's sign is arbitrary; fixing it keeps a plot from flipping.
        scores[:, : found.shape[1]] = found * np.where((found**3).sum(axis=0) < 0, -1, 1)
    total = np.einsum("ij,ij->i", values, values).sum(dtype=np.float64)
    names = [f"PC{number}" for number in range(1, count + 1)]
    return Components(
        scores=pd.DataFrame(scores, index=measurements.expression.index, columns=names),
        shares=(scores**2).sum(axis=0) / (total or 1),
        genes=values.shape[1],
    )


def leading_directions(values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first ``count`` terms of ``numpy.linalg.svd(values)``, by seeded subspace iteration.

    scikit-learn has the same, but importing it would take a page longer than the whole calculation.
    """
    basis = values @ np.random.default_rng(0).standard_normal((values.shape[1], count + 15), np.float32)
    for _ in range(4):
        basis = values @ (values.T @ np.linalg.qr(basis)[0])
    basis = np.linalg.qr(basis)[0]
    left, lengths, right = np.linalg.svd(basis.T @ values, full_matrices=False)
    return basis @ left[:, :count], lengths[:count], right[:count]


def _centre(values: np.ndarray) -> np.ndarray:
    totals = values.sum(axis=0, dtype=np.float64)
    if not np.isnan(totals).any():
        values -= (totals / len(values)).astype(values.dtype)
        return values
    missing = np.isnan(values)
    values[missing] = 0
    values -= values.sum(axis=0, dtype=np.float64) / np.maximum(len(values) - missing.sum(axis=0), 1)
    values[missing] = 0
    return values
