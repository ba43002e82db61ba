"""Split samples into folds that keep each group whole and each class's share even."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def assign_folds(labels: ArrayLike, groups: ArrayLike | None, *, folds: int, seed: int) -> np.ndarray:
    """Give each sample the number of the fold that leaves it out.

    Groups are dealt out largest first, in a seeded order, each to the fold that is shortest of its classes.
    So every class that spans two groups is in every training part, which scikit-learn's
    ``StratifiedGroupKFold`` does not promise. With fewer groups than ``folds`` there are fewer folds.

    Returns
    -------
    ndarray of int, shape (samples,)
    """
    classes = np.unique(np.asarray(labels), return_inverse=True)[1]
    members = np.arange(len(classes)) if groups is None else pd.factorize(np.asarray(groups))[0]
    counts = np.zeros((members.max() + 1, classes.max() + 1))
    np.add.at(counts, (members, classes), 1)
    # Squaring makes a group count by its rarest class first.
    shares = counts / counts.sum(axis=0)
    order = np.random.default_rng(seed).permutation(len(counts))
    order = order[np.argsort(-(shares[order] ** 2).sum(axis=1), kind="stable")]

    filled = np.zeros((min(folds, len(counts)), counts.shape[1]))
    sizes = np.zeros(len(filled))
    fold_of_group = np.empty(len(counts), dtype=np.int64)
    for group in order:
        crowding = (filled @ shares[group]).round(12)
        fold = fold_of_group[group] = np.lexsort((sizes, crowding))[0]
        filled[fold] += shares[group]
        sizes[fold] += counts[group].sum()
    return fold_of_group[members]
