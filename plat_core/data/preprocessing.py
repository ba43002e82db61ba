"""Bring raw values to a log scale, using nothing but the training samples."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from plat_core.data.cohort import Measurements, Scale
from plat_core.errors import InputError

# A typical gene is brought to this level, which in RNA-seq comes close to counts per million. Tying it to
# the data's real depth would make the result depend on that depth.
_TYPICAL_LEVEL = 64.0
_BARELY_EXPRESSED = np.log2(1.1)
_MOST_ANCHORS = 1000
_REFERENCE_SAMPLES = 100
# In a short panel of normalised values, a shift of most genes is likelier biology than depth.
_FEWEST_GENES_FOR_LINEAR_DEPTH = 200
_BLOCK_CELLS = 2**18


class Preprocessor:
    """Normalise for depth, take logarithms, filter genes and impute, as a scikit-learn transformer does.

    A sample's depth is the median ratio of its values to the training samples' average profile, so one
    sample can be transformed alone, and multiplying any sample by a factor changes nothing.

    Parameters
    ----------
    scale : {"counts", "linear", "log", "simulated"}

    Attributes
    ----------
    kept_ : ndarray of int
        Positions of the genes that vary, are measured in at least half of the training samples and, for
        counts and linear values, are expressed in at least two.
    means_ : ndarray of shape (kept genes,)
        Mean log values, which stand in for missing ones.
    anchors_, reference_ : ndarray
        Positions and average levels of the genes that depth is measured on; empty where it is not.
    unit_ : float
        The depth of a sample whose own cannot be measured.
    """

    def __init__(self, scale: Scale) -> None:
        self.scale = scale

    def fit(
        self,
        values: ArrayLike,
        y: object = None,
        *,
        rows: ArrayLike | None = None,
        allowed: np.ndarray | bool = True,
    ) -> Self:
        """Learn from ``values`` (samples × genes), or only from its ``rows``. Labels are not used.

        Only the genes of the mask ``allowed`` can be kept.
        """
        values, rows = _with_rows(values, rows)
        self._fit_depth(values, rows)
        means, usable = [], []
        for _, block in self._log_blocks(values, rows, np.arange(values.shape[1])):
            missing = np.isnan(block)
            measured = len(rows) - missing.sum(axis=0) if missing.any() else len(rows)
            highest, lowest = np.fmax.reduce(block), np.fmin.reduce(block)
            # The margin is for rounding, which dividing by depth adds to a constant gene.
            keep = (highest - lowest > 1e-5 * np.abs(highest)) & (2 * measured >= len(rows))
            if self._has_depth:
                keep &= (block > _BARELY_EXPRESSED).sum(axis=0, dtype=np.int32) >= 2
            block[missing] = 0
            means.append(block.sum(axis=0, dtype=np.float64) / np.maximum(measured, 1))
            usable.append(keep)
        self.kept_ = np.flatnonzero(np.concatenate(usable) & allowed)
        if not len(self.kept_):
            raise InputError(
                f"None of the {values.shape[1]:,} genes can be learnt from: each is the same in all samples, "
                "missing in most, or barely expressed. Check that this is the right expression file."
            )
        self.means_ = np.concatenate(means)[self.kept_].astype(np.float32)
        return self

    def transform(self, values: ArrayLike, *, rows: ArrayLike | None = None) -> np.ndarray:
        """Log values without gaps, as float32 of shape (samples or ``rows``, kept genes)."""
        values, rows = _with_rows(values, rows)
        result = np.empty((len(rows), len(self.kept_)), dtype=np.float32)
        for place, block in self._log_blocks(values, rows, self.kept_):
            np.copyto(block, self.means_[place], where=np.isnan(block))
            result[:, place] = block
        return result

    @property
    def _has_depth(self) -> bool:
        return self.scale in ("counts", "linear")

    def _fit_depth(self, values: np.ndarray, rows: np.ndarray) -> None:
        self.anchors_, self.reference_, self.unit_ = np.empty(0, np.int64), np.empty(0, np.float32), 1.0
        if not self._has_depth:
            return
        # Square roots keep a few huge genes, or one odd sample, from setting the average profile.
        roots = _cells(values, spread(rows, _REFERENCE_SAMPLES), slice(None))
        np.sqrt(np.maximum(roots, 0, out=roots), out=roots)
        gaps = np.isnan(roots)
        roots[gaps] = 0
        sizes = roots.sum(axis=1, dtype=np.float64) / _count_measured(gaps, axis=1)
        if not sizes.any():
            return
        weights = np.divide(1, sizes, out=np.zeros_like(sizes), where=sizes > 0)
        profile = np.einsum("i,ij->j", weights, roots) / _count_measured(gaps[sizes > 0], axis=0)
        order = np.argsort(profile)
        mass = np.cumsum(profile[order])
        typical = profile[order[np.searchsorted(mass, mass[-1] / 2)]]
        self.unit_ = float((np.median(sizes[sizes > 0]) * typical) ** 2 / _TYPICAL_LEVEL)
        if self.scale == "counts" or len(profile) >= _FEWEST_GENES_FOR_LINEAR_DEPTH:
            # A panel has no silent majority to leave out, and may be mostly one huge gene.
            floor = min(typical / 4, np.median(profile[profile > 0]))
            self.anchors_ = np.sort(spread(order[profile[order] >= floor], _MOST_ANCHORS))
            self.reference_ = (_TYPICAL_LEVEL * (profile[self.anchors_] / typical) ** 2).astype(np.float32)

    def depths(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """What the ``rows`` of raw values are divided by before their logarithm is taken."""
        if not len(self.anchors_):
            return np.full(len(rows), self.unit_, dtype=np.float32)
        ratios = _cells(values, rows, self.anchors_) / self.reference_
        ratios[~(ratios > 0)] = np.inf
        ratios.sort(axis=1)
        found, samples = np.isfinite(ratios).sum(axis=1), np.arange(len(rows))
        medians = (ratios[samples, (found - 1) // 2] + ratios[samples, found // 2]) / 2
        return np.where(found > 0, medians, np.float32(self.unit_))

    def _log_blocks(
        self, values: np.ndarray, rows: np.ndarray, genes: np.ndarray
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """Log values with NaN for gaps, a few of ``genes`` at a time, so that the work stays in the cache."""
        depths = self.depths(values, rows)[:, None]
        width = max(64, _BLOCK_CELLS // max(len(rows), 1))
        for start in range(0, len(genes), width):
            place = slice(start, start + width)
            block = _cells(values, rows, genes[place])
            if self.scale != "log":
                # Negative intensities are background noise.
                np.maximum(block, 0, out=block)
                block /= depths
                block += 1
                (np.log if self.scale == "simulated" else np.log2)(block, out=block)
            yield place, block


def log_expression(measurements: Measurements, genes: Sequence[str] | None = None) -> pd.DataFrame:
    """The whole cohort on a log scale, for plots and never for scores. Missing values stay missing.

    Returns
    -------
    DataFrame of shape (samples, ``genes`` or all genes)
    """
    expression = measurements.expression
    names = expression.columns if genes is None else pd.Index(genes, name=expression.columns.name)
    positions = expression.columns.get_indexer(names)
    if (positions < 0).any():
        raise InputError(f"{measurements.name} has no gene called {names[positions < 0][0]!r}.")
    values = log_values(expression.to_numpy(), measurements.scale, genes=positions)
    return pd.DataFrame(values, index=expression.index, columns=names, copy=False)


def log_values(
    values: np.ndarray, scale: Scale, *, genes: np.ndarray, rows: np.ndarray | None = None
) -> np.ndarray:
    """What ``log_expression`` gives, for the positions ``rows`` and ``genes`` of a bare matrix."""
    values, rows = _with_rows(values, rows)
    preprocessor = Preprocessor(scale)
    preprocessor._fit_depth(values, rows)
    result = np.empty((len(rows), len(genes)), dtype=np.float32)
    for place, block in preprocessor._log_blocks(values, rows, genes):
        result[:, place] = block
    return result


def spread(positions: np.ndarray, most: int) -> np.ndarray:
    """At most ``most`` of the positions, evenly spaced."""
    return positions[np.linspace(0, len(positions) - 1, min(most, len(positions))).round().astype(int)]


def _with_rows(values: ArrayLike, rows: ArrayLike | None) -> tuple[np.ndarray, np.ndarray]:
    values = np.asarray(values)
    every = np.arange(len(values))
    return values, every if rows is None else every[np.asarray(rows)]


def _cells(values: np.ndarray, rows: np.ndarray, genes: np.ndarray | slice) -> np.ndarray:
    """A float32 copy of some cells, with NaN for infinities."""
    if not isinstance(genes, slice) and len(genes) and (np.diff(genes) == 1).all():
        genes = slice(genes[0], genes[-1] + 1)
    if values.flags.f_contiguous:
        block = values.T[genes].take(rows, axis=1).T
    elif isinstance(genes, slice):
        block = values[rows, genes]
    elif len(genes) and genes.max() - genes.min() < 2 * len(genes):
        # Copying a stretch and thinning it is several times quicker than picking cell by cell.
        block = values[rows, genes.min() : genes.max() + 1].take(genes - genes.min(), axis=1)
    else:
        block = values[np.ix_(rows, genes)]
    with np.errstate(over="ignore"):
        block = block.astype(np.float32, copy=False)
    block[np.isinf(block)] = np.nan
    return block


def _count_measured(gaps: np.ndarray, *, axis: int) -> np.ndarray | int:
    """At least 1, since it is divided by."""
    return np.maximum(gaps.shape[axis] - gaps.sum(axis=axis), 1) if gaps.any() else gaps.shape[axis]
