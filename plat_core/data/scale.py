"""Tell raw counts, linear values and log values apart."""

import numpy as np

from plat_core.data.cohort import Scale

SCALE_NAMES: dict[Scale, str] = {
    "counts": "raw counts",
    "linear": "linear values, such as TPM, FPKM or array intensities",
    "log": "log values",
    "simulated": "simulated counts",
}

_CELLS_LOOKED_AT = 300_000
# Log2 intensities from mass spectrometers, the highest in use, end near 40.
HIGHEST_LOG = 45


def detect_scale(values: np.ndarray) -> Scale:
    """Say what kind of values these are, from a spread of whole samples.

    Parameters
    ----------
    values : array of shape (samples, genes) or (genes,)
        Missing values are NaN.

    Returns
    -------
    {"counts", "linear", "log"}
        Estimated counts and counts divided by a size factor are counts.
    """
    samples = np.atleast_2d(values)
    samples = samples[:: max(1, min(samples.size // _CELLS_LOOKED_AT, len(samples) // 5))]
    measured = samples[np.isfinite(samples) & (samples != 0)]
    if measured.size == 0:
        return "counts"
    if (measured < 0).any():
        # Z-scores have far outliers, so the bulk decides.
        return "linear" if np.quantile(np.abs(measured), 0.95) > HIGHEST_LOG else "log"
    whole = np.mean(measured == np.rint(measured))
    if whole == 1:
        return "counts"
    if measured.max() <= HIGHEST_LOG or np.quantile(measured, 0.999) <= HIGHEST_LOG:
        return "log"
    # Salmon and RSEM split only ambiguous reads, which leaves many of their counts whole.
    if whole > 0.25 or (
        np.median(measured) > 1 and np.mean([_in_even_steps(sample) for sample in samples[:30]]) > 0.3
    ):
        return "counts"
    return "linear"


def _in_even_steps(sample: np.ndarray) -> bool:
    """Whether the lowest values are whole multiples of one step, too wide to come from rounding."""
    lowest = np.unique(sample[sample > 0])[:30].astype(float)
    if len(lowest) < 10:
        return False
    gaps = np.diff(lowest, prepend=0)
    steps = gaps / gaps.min()
    return bool(gaps.min() > 0.15 and np.abs(steps - np.rint(steps)).max() < 0.1)
