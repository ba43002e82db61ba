"""Control the share of false findings among many tests."""

import numpy as np


def benjamini_hochberg(rising: np.ndarray) -> np.ndarray:
    """The false-discovery rates of rising p-values. Importing ``scipy.stats`` would slow the page."""
    scaled = rising * len(rising) / np.arange(1, len(rising) + 1)
    return np.minimum.accumulate(scaled[::-1])[::-1]
