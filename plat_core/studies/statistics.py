"""What is read off a study's scores."""

import math

import numpy as np
import pandas as pd
from scipy import stats

_MOST_TO_ENUMERATE = 13


def paired_test(first: pd.Series, second: pd.Series) -> dict[str, float]:
    """The mean of ``first - second`` over the seeds that both have, and Wilcoxon's two-sided p-value."""
    # Scores on a small test part tie often, and rounding error would break those ties.
    differences = (first - second).dropna().round(10).to_numpy(dtype=float)
    moved = differences[differences != 0]
    if len(moved) > _MOST_TO_ENUMERATE:
        p_value = stats.wilcoxon(moved).pvalue
    elif len(moved) > 1:
        # What ``wilcoxon`` does here if there are ties, but vectorised: it would hold up a study's end.
        ranks = np.sign(moved) * stats.rankdata(np.abs(moved))
        p_value = stats.permutation_test([ranks], np.sum, permutation_type="samples", vectorized=True).pvalue
    else:
        p_value = 1.0
    return {"difference": differences.mean() if len(differences) else np.nan, "p_value": float(p_value)}


def samples_for(wanted: float, curve: pd.Series, *, ceiling: float) -> tuple[str, int | None]:
    """Where a curve of ROC-AUC against n first reaches ``wanted``, interpolated on a log scale of n."""
    sizes, areas = curve.index.to_numpy(), curve.to_numpy()
    if not (areas >= wanted).any():
        return ("never", None) if wanted > ceiling else ("over", int(sizes[-1]))
    first = int((areas >= wanted).argmax())
    if first == 0:
        return "at most", int(sizes[0])
    around = slice(first - 1, first + 1)
    return "about", round(math.exp(np.interp(wanted, areas[around], np.log(sizes[around]))))
