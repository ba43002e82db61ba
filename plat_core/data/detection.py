"""The low end of a table: how deep each sample is, which genes rise above the noise, and what a log hides."""

import math

import numpy as np
import pandas as pd

from plat_core.data.blocks import gene_blocks
from plat_core.data.cohort import Measurements, Scale
from plat_core.data.preprocessing import spread

_SAMPLES_LOOKED_AT = 20
_GENES_FOR_LEVEL = 1000
_BROAD_SHARE = 0.05
"""Of the strong genes' variance, between the classes."""
_FEWEST_READS = 10
# As shares of a well-expressed gene's level: about one count per million, and all that a shallow one can ask.
_LOWEST_BAR, _HIGHEST_BAR = 1 / 64, 1 / 8


def measure_samples(measurements: Measurements) -> pd.DataFrame:
    """Each sample's ``depth``, its ``detected`` genes and its ``missing`` share of genes.

    Depth is the total of counts, and otherwise the median ratio to the average sample. A gene is detected if
    it lies above the sample's lowest value, which is how zero looks on any scale.
    """
    values, parts = measurements.expression.to_numpy(), []
    lowest = np.fmin.reduce(values, axis=1)[:, None]
    for block in gene_blocks(values):
        finite = np.isfinite(block)
        total = block.sum(axis=1, dtype=np.float64, where=finite)
        parts.append([total, np.count_nonzero(block > lowest, axis=1), np.count_nonzero(finite, axis=1)])
    depth, detected, measured = np.sum(parts, axis=0)
    if measurements.scale in ("linear", "log"):
        logs = _some_logs(measurements)
        depth = np.exp2((logs - logs.mean()).median(axis=1).fillna(0).clip(-60, 60).to_numpy())
    return pd.DataFrame({"depth": depth, "detected": detected, "missing": 1 - measured / values.shape[1]})


def strong_genes_differ(measurements: Measurements, labels: pd.Series) -> bool:
    """Whether the classes differ broadly in the best-expressed genes, as tissues do. Depth leaves those alone."""
    logs = _some_logs(measurements)
    logs = logs.loc[:, logs.fillna(logs.min()).mean().rank(pct=True) > 0.75]
    logs = logs.sub((logs - logs.mean()).median(axis=1), axis=0)
    within = (logs - logs.groupby(labels.to_numpy()).transform("mean")).var(ddof=labels.nunique())
    return bool((1 - within / logs.var()).mean() > _BROAD_SHARE)


def _some_logs(measurements: Measurements) -> pd.DataFrame:
    """Log values of an even pick of the genes, with NaN for gaps and zeros."""
    values = measurements.expression.to_numpy()
    some = pd.DataFrame(values[:, spread(np.arange(values.shape[1]), _GENES_FOR_LEVEL)], dtype=float)
    some = some.where(np.isfinite(some))
    return some if measurements.scale == "log" else np.log2(some.where(some > 0))


def well_expressed(values: np.ndarray, scale: Scale, rows: np.ndarray, *, samples: int) -> np.ndarray:
    """Which genes have ten reads and about one count per million in at least ``samples`` of the ``rows``.

    A table without a floor of zeros, such as an array's, does not say what a read is worth, and keeps all.
    """
    some = _some_samples(values, rows)
    if scale == "simulated" or not (scale == "counts" or has_floor(some)):
        return np.ones(values.shape[1], dtype=bool)
    base = (log_base(some) or 2) if scale == "log" else None
    linear = some if base is None else base**some
    floors = np.fmin.reduce(linear, axis=1, keepdims=True) * (scale != "counts")
    above = np.where(linear > floors, linear - floors, np.nan)
    if np.isnan(above).all():
        return np.ones(values.shape[1], dtype=bool)
    read = 1 if scale == "counts" else np.nanmedian(np.fmin.reduce(above, axis=1))
    typical = np.nanquantile(above, 0.75)
    bar = np.nanmedian(floors) + np.clip(_FEWEST_READS * read, _LOWEST_BAR * typical, _HIGHEST_BAR * typical)
    bar = bar if base is None else math.log(bar, base)
    blocks = gene_blocks(values)
    return np.concatenate([np.count_nonzero((block >= bar)[rows], axis=0) >= samples for block in blocks])


def has_floor(values: np.ndarray) -> bool:
    """Whether many of a sample's genes share its lowest value, as undetected genes do."""
    some = _some_samples(values)
    ties = np.count_nonzero(some == np.fmin.reduce(some, axis=1, keepdims=True), axis=1)
    return bool(np.median(ties) > max(1, 0.002 * some.shape[1]))


def log_base(values: np.ndarray) -> float | None:
    """The base of a table of logarithms, if undoing it gives whole reads or samples of one total."""
    some = _some_samples(values)
    for base in (2, math.e, 10):
        linear = base ** some.clip(max=100)
        totals = np.nansum(linear, axis=1)
        if totals.std() < 1e-3 * totals.mean() or np.mean([_in_whole_reads(row) for row in linear]) > 0.5:
            return base
    return None


def _in_whole_reads(sample: np.ndarray) -> bool:
    lowest = np.unique(sample[np.isfinite(sample)])[:40]
    if len(lowest) < 10:
        return False
    gaps = np.diff(lowest)
    reads = np.rint(gaps / gaps.min()).cumsum()
    return bool(np.abs(gaps.cumsum() * reads[-1] / gaps.sum() - reads).max() < 0.1 and reads[-1] < 400)


def _some_samples(values: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
    some = values[spread(np.arange(len(values)) if rows is None else rows, _SAMPLES_LOOKED_AT)].astype(float)
    return np.where(np.isfinite(some), some, np.nan)
