"""Whether samples that share a value resemble each other, by an analysis of variance over all genes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import fdtrc

from plat_core.data.correlation import level_means
from plat_core.data.preprocessing import spread

_MOST_CELLS = 2**22
_SAMPLES_FOR_DIMENSIONS = 300


@dataclass(frozen=True)
class Intraclass:
    """The share of the genes' variance that lies between a column's values, and its p-value."""

    correlation: float = 0.0
    p_value: float = 1.0


class Residuals:
    """The samples' profiles less their classes' means, to test any number of columns on.

    Parameters
    ----------
    variable : ndarray of shape (samples, genes)
        As ``variable_expression`` gives it.
    classes : ndarray of int
    """

    def __init__(self, variable: np.ndarray, classes: np.ndarray) -> None:
        self.classes = np.unique(classes, return_inverse=True)[1]
        values = variable[:, : _MOST_CELLS // len(variable)].copy()
        values -= level_means(values, self.classes)[self.classes]
        values /= np.maximum(values.std(axis=0), 1e-6)
        # With equal lengths, one odd sample cannot make its value look special.
        values /= np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-6)
        self.values = values - level_means(values, self.classes)[self.classes]
        self.total = float(np.square(self.values).sum(dtype=np.float64))
        self.freedom = len(values) - self.classes.max() - 1

        # Box's correction: genes that move together are worth fewer independent ones.
        some = self.values[spread(np.arange(len(values)), _SAMPLES_FOR_DIMENSIONS)]
        products = (some @ some.T)[np.triu_indices(len(some), 1)]
        self.dimensions = (self.total / len(values)) ** 2 / (products.var() + 1e-12) if len(products) else 1.0

    def test(self, column: pd.Series) -> Intraclass:
        """``column`` has a name or NaN for each sample. One that has none resembles no other."""
        codes = pd.factorize(column)[0]
        levels = np.unique(np.where(codes < 0, -1 - np.arange(len(codes)), codes), return_inverse=True)[1]
        counts = sparse.coo_array((np.ones(len(levels)), (levels, self.classes))).toarray()
        sizes = counts.sum(axis=1)
        # The classes' means have taken this much of the levels' freedom.
        freedom = len(sizes) - (counts**2 / np.outer(sizes, counts.sum(axis=0))).sum()
        if freedom < 1e-6 or self.freedom - freedom < 0.5 or not self.total:
            return Intraclass()
        between = sizes @ np.square(level_means(self.values, levels)).sum(axis=1)
        ratio = between / freedom / max((self.total - between) / (self.freedom - freedom), 1e-12)
        p_value = fdtrc(freedom * self.dimensions, (self.freedom - freedom) * self.dimensions, ratio)
        return Intraclass(float((ratio - 1) / (ratio - 1 + self.freedom / freedom)), float(p_value))
