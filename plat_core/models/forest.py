"""A random forest, grown by scikit-learn and kept as plain arrays."""

import numpy as np
from sklearn import ensemble

from plat_core.data.cohort import explained_classes
from plat_core.models.base import GeneClassifier, Training

_FEWEST_CELLS_FOR_THREADS = 10**6


class RandomForestClassifier(GeneClassifier):
    """A random forest of ``trees`` trees. Its attribution is the decrease in impurity.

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
        values, nodes = standardised.astype(np.float32, copy=False), self.nodes_
        places = np.tile(self.roots_, (len(values), 1))
        samples, trees = np.nonzero(nodes["children_left"][places] > 0)
        while len(samples):
            at = places[samples, trees]
            goes_left = values[samples, nodes["feature"][at]] <= nodes["threshold"][at]
            below = self.roots_[trees] + np.where(
                goes_left, nodes["children_left"][at], nodes["children_right"][at]
            )
            places[samples, trees] = below
            # A child always lies after its parent, so even a damaged tree cannot loop.
            going_on = (nodes["children_left"][below] > 0) & (below > at)
            samples, trees = samples[going_on], trees[going_on]
        logs = np.log(nodes["value"][places].mean(axis=1) + 1e-9)
        return logs[:, 1:] - logs[:, :1] if logs.shape[1] == 2 else logs

    def _fit(self, training: Training) -> None:
        # On a small cohort a tree is mostly Python, and threads would only wait for each other.
        threads = -1 if training.values.size >= _FEWEST_CELLS_FOR_THREADS else None
        forest = ensemble.RandomForestClassifier(self.trees, n_jobs=threads, random_state=self.random_state)
        forest.fit(self._standardise_training(training), training.targets)
        grown = [estimator.tree_ for estimator in forest.estimators_]
        names = ("children_left", "children_right", "feature", "threshold", "weighted_n_node_samples")
        self.nodes_ = {name: np.concatenate([getattr(tree, name) for tree in grown]) for name in names}
        self.nodes_["value"] = np.concatenate([tree.value[:, 0] for tree in grown])
        self.roots_ = np.cumsum([0, *(tree.node_count for tree in grown[:-1])])
        importances = forest.set_params(n_jobs=None).feature_importances_
        self.attributions_ = np.tile(importances, (len(explained_classes(len(self.classes_))), 1))
