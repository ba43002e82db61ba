"""Turn logits into probabilities that mean what they say."""

import numpy as np
from scipy.optimize import minimize

from plat_core.inference.scores import to_probabilities

# With no signal the best slope is 0 or below, which would erase or reverse the model's ranking.
_GENTLEST_SLOPE = 0.02


def fit_calibration(logits: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
    """Platt scaling: the slope, and an offset for each logit, of least log loss.

    Parameters
    ----------
    logits : ndarray of shape (samples, 1 or classes)
        Each from a model that was not trained on that sample.
    """
    outputs = logits.shape[1]
    classes = max(outputs, 2)
    # Platt's softened targets keep the slope finite when the classes are wholly apart.
    doubt = 1 / (np.bincount(targets)[targets, None] + 2)
    wanted = np.where(targets[:, None] == np.arange(classes), 1 - doubt, doubt / (classes - 1))
    centre = logits.mean(axis=0, dtype=np.float64)
    spread = max(float((logits - centre).std()), 1e-6)
    scores = (logits - centre) / spread

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        probabilities = to_probabilities(parameters[0] * scores + parameters[1:])
        errors = (probabilities - wanted)[:, -outputs:]
        gradient = np.append((errors * scores).sum(), errors.sum(axis=0))
        return -(wanted * np.log(probabilities + 1e-300)).sum(), gradient

    bounds = [(_GENTLEST_SLOPE, None)] + [(None, None)] * outputs
    best = minimize(loss, np.append(1.0, np.zeros(outputs)), jac=True, bounds=bounds).x
    slope = float(best[0] / spread)
    return slope, best[1:] - slope * centre
