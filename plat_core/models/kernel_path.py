"""BAH's first path: PCA to 90% of the variance, then an RBF SVM."""

import numpy as np
import pandas as pd
import torch
from sklearn.svm import SVC
from torch import Tensor

from plat_core.data.cohort import explained_classes
from plat_core.networks.hybrid import KernelPath, rbf_kernel
from plat_core.networks.sample_space import eigenvectors

KEPT_VARIANCE = 0.9
# An SVM's time and memory grow with the square of its samples.
MOST_SAMPLES = 2500


def fit_kernel_path(
    weighted: Tensor, targets: np.ndarray, *, classes: int, seed: int
) -> tuple[KernelPath, np.ndarray]:
    """Fit an SVM (C = 1, gamma "scale", balanced classes) for each class against the rest.

    Parameters
    ----------
    weighted : Tensor of shape (samples, genes)

    Returns
    -------
    path : KernelPath
    shares : ndarray
        The share of the variance on each principal component, kept or not.
    """
    rows = _draw_evenly(targets, seed)
    weighted, targets = weighted[rows], targets[rows]
    centre = weighted.mean(0)
    centred = weighted - centre
    components, shares = _principal_components(centred)
    points = centred @ components.T
    root_of_gamma = points.square().sum(1).mean().clamp_min(1e-12).rsqrt()
    points *= root_of_gamma
    kernel = rbf_kernel(points, points).cpu().double().numpy()

    outputs = explained_classes(classes)
    coefficients, intercepts = np.zeros((len(points), len(outputs))), np.zeros(len(outputs))
    for output, target in enumerate(outputs):
        inside = targets == target
        if inside.all() or not inside.any():
            # A class that lies wholly in the left-out fold gets the score of a margin.
            intercepts[output] = 1 if inside.all() else -1
            continue
        # Without a seed of its own, SVC draws one from NumPy's global generator.
        machine = SVC(kernel="precomputed", class_weight="balanced", random_state=0).fit(kernel, inside)
        coefficients[machine.support_, output] = machine.dual_coef_[0]
        intercepts[output] = machine.intercept_[0]
    support = np.flatnonzero(coefficients.any(axis=1))
    state = {
        "centre": centre,
        "components": components * root_of_gamma,
        "support": points[torch.from_numpy(support)],
        "coefficients": torch.from_numpy(coefficients[support]).float(),
        "intercepts": torch.from_numpy(intercepts).float(),
    }
    return KernelPath(state), shares


def _draw_evenly(targets: np.ndarray, seed: int) -> np.ndarray:
    """At most ``MOST_SAMPLES`` rows, from each class in turn, so that only the large classes are thinned."""
    shuffled = pd.Series(targets).sample(frac=1, random_state=np.random.default_rng(seed))
    return np.sort(shuffled.groupby(shuffled).cumcount().sort_values(kind="stable").index[:MOST_SAMPLES])


def _principal_components(centred: Tensor) -> tuple[Tensor, np.ndarray]:
    """The fewest components (components, genes) that hold 90% of the variance, and every one's share."""
    wide = len(centred) < centred.shape[1]
    variances, vectors = eigenvectors(centred if wide else centred.T)
    variances = variances.clamp_min(1e-12)
    shares = (variances / variances.sum()).flatten().cpu().numpy()
    leading = vectors[: np.searchsorted(shares.cumsum(), KEPT_VARIANCE) + 1]
    return (leading @ centred / variances[: len(leading)].sqrt() if wide else leading), shares
