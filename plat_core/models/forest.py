"""A random forest, grown by scikit-learn and kept as plain arrays."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from joblib import cpu_count
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from plat_core.data.cohort import explained_classes
from plat_core.inference.baselines import forest_logits
from plat_core.models.base import GeneClassifier, Training
from plat_core.networks.sizes import check_whole_number

_FEWEST_CELLS_FOR_THREADS = 10**6
_MOST_TREES = 100_000
_STEPS_IN_A_DEVIATION = 4


class RandomForestClassifier(GeneClassifier):
    """A random forest of ``trees`` trees. Its attribution is the decrease in impurity.

    Each tree is grown in full on a bootstrap sample, and tries √genes at each node. It cuts a gene between
    steps of a quarter of a standard deviation.

    Attributes
    ----------
    nodes_ : dict of ndarray
        All trees' nodes, end to end, under scikit-learn's names. Its own tree objects, once saved, do not
        open in its next release.
    roots_ : ndarray of shape (trees,)
        Where each tree starts. A node's children count from there, and a leaf's are -1.
    """

    def __init__(self, trees: int = 200, random_state: int | None = 0) -> None:
        self.trees = trees
        self.random_state = random_state

    def logits(self, standardised: np.ndarray) -> np.ndarray:
        return forest_logits(vars(self), standardised)

    def _fit(self, training: Training) -> None:
        check_whole_number("trees", self.trees, _MOST_TREES)
        values, classes = self._standardise_training(training), len(self.classes_)
        # Sorting is most of a tree's work, and is twice as quick among ties. A cut lies midway between two
        # rounded values, so it parts the exact ones in the same way.
        values *= _STEPS_IN_A_DEVIATION
        values.round(out=values)
        values /= _STEPS_IN_A_DEVIATION
        # On a small cohort a tree is mostly Python, and threads would only wait for each other.
        threads = cpu_count() if values.size >= _FEWEST_CELLS_FOR_THREADS else 1
        seeds = np.random.default_rng(self.random_state).integers(2**63, size=self.trees)
        with ThreadPoolExecutor(threads) as pool:
            grown = list(pool.map(partial(_grow_tree, values, training.targets, classes), seeds))

        names = ("children_left", "children_right", "feature", "threshold", "weighted_n_node_samples")
        self.nodes_ = {name: np.concatenate([getattr(tree, name) for tree in grown]) for name in names}
        shares = np.concatenate([tree.value[:, 0] for tree in grown])
        self.nodes_["value"] = np.hstack([1 - shares, shares]) if classes == 2 else shares
        self.roots_ = np.cumsum([0, *(tree.node_count for tree in grown[:-1])])
        decreases = sum(tree.compute_feature_importances() for tree in grown)
        self.attributions_ = np.tile(
            decreases / (np.sum(decreases) or 1), (len(explained_classes(classes)), 1)
        )


def _grow_tree(values: np.ndarray, targets: np.ndarray, classes: int, seed: int) -> Any:
    """One tree's ``tree_``, from a bootstrap sample, as scikit-learn's forest grows it between its checks."""
    generator = np.random.default_rng(seed)
    draws = np.bincount(generator.integers(len(values), size=len(values)), minlength=len(values))
    # The variance of 0s and 1s is half of their Gini impurity, so it chooses the same cuts with less work.
    kind = DecisionTreeRegressor if classes == 2 else DecisionTreeClassifier
    tree = kind(max_features="sqrt", random_state=np.random.RandomState(generator.bit_generator))
    with config_context(assume_finite=True, skip_parameter_validation=True):
        return tree.fit(values, targets, draws, check_input=False).tree_
