"""How a model's calls fare in each batch that it had not seen. An AUC does not show a shift of all its scores."""

import numpy as np
import pandas as pd
from scipy.special import bdtr, ndtr, ndtri

_FALSE_ALARMS = 0.05


def count_calls(batches: pd.Series, classes: pd.Series, right: np.ndarray) -> pd.DataFrame:
    """For each ``batch`` and ``class``, its ``samples`` and how many of them were ``found``."""
    keys = {"batch": batches.fillna("").to_numpy(), "class": classes.to_numpy()}
    counts = pd.DataFrame(keys | {"right": right}).groupby(list(keys))["right"]
    return counts.agg(samples="size", found="sum").reset_index()


def failed_calls(calls: pd.DataFrame, area: float) -> pd.DataFrame:
    """The rows of ``count_calls`` in which most of a class is missed, and clearly more than the AUC implies."""
    # Between two normal classes of one spread, this is the sensitivity at the balanced threshold.
    expected = ndtr(ndtri(min(area, 0.999)) / np.sqrt(2))
    calls = calls.assign(share=calls["found"] / calls["samples"])
    is_clear = bdtr(calls["found"], calls["samples"], expected) < _FALSE_ALARMS / max(len(calls), 1)
    return calls[is_clear & (calls["share"] < 0.5)].sort_values("share")
