"""Each gene's log2 fold change between a class and the other samples, within strata."""

import numpy as np
import pandas as pd

from plat_core.data.blocks import gene_blocks
from plat_core.data.cohort import explained_classes
from plat_core.data.correlation import contrast_weights
from plat_core.data.detection import has_floor, log_base
from plat_core.evaluation.splits import Fold

# In units of the smallest value above zero. It keeps a gene that is silent in one class finite.
_PRIOR = 0.5


def log2_fold_changes(whole: Fold, genes: pd.Index) -> pd.DataFrame:
    """A row for each of the cohort's ``genes`` that varies, and a column for each explained class.

    Counts and linear values give the ratio of the classes' means after depth is normalised, as DESeq2 and
    edgeR do. A difference of log(1 + x) would shrink it wherever x is small. Log values give the difference of
    their means, as limma does, unless they can be turned back into values with zeros.
    """
    splits, values = whole.splits, whole.splits.values
    explained = explained_classes(len(splits.classes))
    sides = [splits.targets == target for target in explained]
    weights = np.array([contrast_weights(side, splits.resampling.strata_for(side)) for side in sides])
    weights = np.vstack([weights.clip(min=0), -weights.clip(max=0)])
    base = log_base(values) if splits.scale == "log" else None
    is_linear = splits.scale != "log" or (base is not None and has_floor(values))
    floors = 0 if base is None else base ** np.fmin.reduce(values, axis=1, keepdims=True).astype(float)
    depths = whole.preprocessor.depths(values, whole.training_rows)[:, None]

    blocks, smallest = [], np.inf
    for raw in gene_blocks(values):
        block = raw.astype(np.float64)
        if is_linear:
            block = (block if base is None else base**block - floors).clip(min=0) / depths
            smallest = min(smallest, block.min(where=block > 1e-9, initial=np.inf))
        measured = np.isfinite(block)
        block[~measured] = 0
        with np.errstate(invalid="ignore"):
            means = weights @ block / (1 if measured.all() else weights @ measured)
        blocks.append(np.where(np.ptp(block, axis=0) > 0, means, np.nan))
    means = np.hstack(blocks)
    if is_linear:
        logs = np.log2(means + _PRIOR * smallest / np.count_nonzero(weights, axis=1).min())
    else:
        logs = means * np.log2(base or 2)
    inside, outside = np.split(logs, 2)
    names = [splits.classes[target] for target in explained]
    return pd.DataFrame((inside - outside).T, genes, names, dtype=np.float32).dropna(how="all")
