"""What a whole cross-validation scores when the labels mean nothing."""

from dataclasses import replace

import numpy as np

from plat_core.data.folds import assign_folds
from plat_core.evaluation.splits import Splits


def shuffle_targets(targets: np.ndarray, groups: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Shuffle classes between the groups that have one class, and within those that have several."""
    _, firsts, members = np.unique(groups, return_index=True, return_inverse=True)
    mixed = np.bincount(members, weights=targets != targets[firsts][members]) > 0
    of_group = targets[firsts]
    of_group[~mixed] = generator.permutation(of_group[~mixed])
    within = np.empty_like(targets)
    within[np.argsort(members, kind="stable")] = targets[
        np.lexsort((generator.random(len(targets)), members))
    ]
    return np.where(mixed[members], within, of_group[members])


def shuffle_splits(splits: Splits, generator: np.random.Generator) -> Splits:
    """The same samples under shuffled labels, in fresh stratified folds."""
    targets = shuffle_targets(splits.targets, splits.groups, generator)
    folds = assign_folds(targets, splits.groups, folds=len(splits), seed=int(generator.integers(2**32)))
    return replace(splits, targets=targets, folds=folds)
