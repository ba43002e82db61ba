"""What each gene is to a model: how much the model uses it, and how well it marks what the model found."""

import numpy as np
import pandas as pd

from plat_core.data.cohort import explained_classes
from plat_core.data.correlation import correlate
from plat_core.evaluation.splits import Fold


def describe_genes(
    attributions: np.ndarray, probabilities: np.ndarray, whole: Fold, genes: pd.Index
) -> pd.DataFrame:
    """A row for each explained ``class`` and each ``gene`` that the model could use.

    Parameters
    ----------
    attributions : ndarray of shape (explained classes, kept genes)
        The final model's.
    probabilities : ndarray of shape (samples, classes)
        Out of fold.

    Returns
    -------
    DataFrame
        ``attribution``; ``marker``, the correlation with the out-of-fold log odds; and ``difference``, the
        mean log value in the class less that of the rest.
    """
    explained = list(explained_classes(len(whole.splits.classes)))
    values, inside = whole.training_values, whole.training_targets[:, None] == explained
    chances = probabilities[:, explained].clip(1e-9, 1 - 1e-9)
    contrasts = inside / inside.sum(axis=0) - ~inside / (~inside).sum(axis=0)
    return pd.DataFrame(
        {
            "class": np.repeat([whole.splits.classes[target] for target in explained], values.shape[1]),
            "gene": np.tile(genes[whole.preprocessor.kept_], len(explained)),
            "attribution": attributions.ravel(),
            "marker": correlate(values, np.log(chances / (1 - chances))).ravel(),
            "difference": (contrasts.T.astype(values.dtype) @ values).ravel(),
        }
    )
