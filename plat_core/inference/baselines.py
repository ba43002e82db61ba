"""The logits of the linear models and of the forest, for standardised samples (samples, genes)."""

import numpy as np

from plat_core.inference.scores import State


def linear_logits(state: State, standardised: np.ndarray) -> np.ndarray:
    return standardised @ state["coef_"].T.astype(standardised.dtype) + state["intercept_"]


def forest_logits(state: State, standardised: np.ndarray) -> np.ndarray:
    """Walk every sample down every tree at once, a level at a time."""
    values, nodes, roots = standardised.astype(np.float32, copy=False), state["nodes_"], state["roots_"]
    places = np.tile(roots, (len(values), 1))
    samples, trees = np.nonzero(nodes["children_left"][places] > 0)
    while len(samples):
        at = places[samples, trees]
        goes_left = values[samples, nodes["feature"][at]] <= nodes["threshold"][at]
        below = roots[trees] + np.where(goes_left, nodes["children_left"][at], nodes["children_right"][at])
        places[samples, trees] = below
        # A child always lies after its parent, so even a damaged tree cannot loop.
        going_on = (nodes["children_left"][below] > 0) & (below > at)
        samples, trees = samples[going_on], trees[going_on]
    logs = np.log(nodes["value"][places].mean(axis=1) + 1e-9)
    return logs[:, 1:] - logs[:, :1] if logs.shape[1] == 2 else logs
