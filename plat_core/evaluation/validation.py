"""Fit a model to a fold, and cross-validate it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from plat_core.evaluation.grid import best_sizes
from plat_core.evaluation.search import search_sizes
from plat_core.evaluation.splits import Fold, Splits
from plat_core.models.base import GeneClassifier
from plat_core.models.registry import ModelOptions, make_model
from plat_core.progress import Monitor

_MOST_CELLS_TO_COPY = 2**27


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted model, and the search that chose its sizes, if there was one."""

    model: GeneClassifier
    search: pd.DataFrame | None = None


def fit_fold(name: str, options: ModelOptions, fold: Fold, monitor: Monitor | None = None) -> Fit:
    """Fit to the fold's training part. A search sees that part alone, so the test score stays unbiased."""
    # Preprocessing a compendium once more for each model costs little, and a third copy of it may not fit.
    overwrite = fold.splits.values.size > _MOST_CELLS_TO_COPY
    values = fold.spare_training_values() if overwrite else fold.training_values
    data = values, fold.training_targets, fold.training_resampling
    search = None
    if options.search and name == "plat":
        search = search_sizes(*data, options=options)
        options = replace(options, **vars(best_sizes(search)))
    return Fit(make_model(name, options).fit(*data, monitor=monitor, overwrite=overwrite), search)


def predict_fold(name: str, options: ModelOptions, fold: Fold) -> np.ndarray:
    """The test part's probabilities, from a model that is fitted to the training part."""
    return fit_fold(name, options, fold).model.predict_proba(fold.test_values)


def cross_validate(name: str, options: ModelOptions, splits: Splits) -> np.ndarray:
    """Each sample's probabilities (samples, classes) from the model of the fold that left it out."""
    probabilities = np.empty((len(splits.targets), len(splits.classes)))
    for fold in splits:
        probabilities[fold.test_rows] = predict_fold(name, options, fold)
    return probabilities
