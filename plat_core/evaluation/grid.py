"""The sizes that a search tries. A study plans its tasks from these, in a process that does without torch."""

import itertools
from dataclasses import replace
from typing import TYPE_CHECKING

from plat_core.networks.sizes import PLATSizes

if TYPE_CHECKING:
    import pandas as pd

GRID = tuple(itertools.starmap(PLATSizes, itertools.product((1, 2, 4, 8), (8, 16, 32, 64), (1, 4))))
"""The published grid."""


def distinct(sizes: PLATSizes) -> PLATSizes:
    """The sizes to train for these. One branch attends only to itself, so its heads change nothing."""
    return replace(sizes, heads=1) if sizes.branches == 1 else sizes


def best_sizes(search: "pd.DataFrame") -> PLATSizes:
    """The sizes of highest ``roc_auc``. Of equals, the first, which in the grid is the smallest."""
    best = search.iloc[int(search["roc_auc"].fillna(0).to_numpy().argmax())]
    return PLATSizes(int(best["branches"]), int(best["dim"]), int(best["heads"]))
