"""Cross-validation folds, each preprocessed from its own training part."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from plat_core.data.cohort import Cohort, Scale, explained_classes
from plat_core.data.folds import assign_folds
from plat_core.data.preprocessing import Preprocessor
from plat_core.errors import InputError
from plat_core.evaluation.metrics import comparable_rows

_MOST_BATCH_FOLDS = 10


@dataclass(frozen=True, kw_only=True, eq=False)
class Splits:
    """A cohort's raw values with their classes, groups and folds.

    Attributes
    ----------
    targets : ndarray of shape (samples,)
        Positions in ``classes``.
    folds : ndarray of shape (samples,)
        The fold that tests each sample.
    """

    values: np.ndarray
    scale: Scale
    classes: Sequence[str]
    targets: np.ndarray
    groups: np.ndarray
    folds: np.ndarray

    def __len__(self) -> int:
        return int(self.folds.max()) + 1

    def __iter__(self) -> Iterator["Fold"]:
        for number in range(len(self)):
            tested = self.folds == number
            # When batches make the folds, a patient may span two, and must then stay out of training.
            training = ~np.isin(self.groups, self.groups[tested])
            yield Fold(self, np.flatnonzero(training), np.flatnonzero(tested))

    def whole(self) -> "Fold":
        """All samples for training and none for testing: what the final model is fitted to."""
        return Fold(self, np.arange(len(self.targets)), np.arange(0))


@dataclass(frozen=True, eq=False)
class Fold:
    """Rows to train on and rows to test on. Their log values are made on first use."""

    splits: Splits
    training_rows: np.ndarray
    test_rows: np.ndarray

    @cached_property
    def preprocessor(self) -> Preprocessor:
        return Preprocessor(self.splits.scale).fit(self.splits.values, rows=self.training_rows)

    def log_values(self, rows: np.ndarray) -> np.ndarray:
        """Any rows of the cohort, as this fold's models take them."""
        return self.preprocessor.transform(self.splits.values, rows=rows)

    @cached_property
    def training_values(self) -> np.ndarray:
        return self.log_values(self.training_rows)

    def spare_training_values(self) -> np.ndarray:
        """A copy that may be overwritten. The fold lets go of its own, and makes it again when asked."""
        vars(self).pop("training_values", None)
        return self.log_values(self.training_rows)

    @cached_property
    def test_values(self) -> np.ndarray:
        return self.log_values(self.test_rows)

    @property
    def training_targets(self) -> np.ndarray:
        return self.splits.targets[self.training_rows]

    @property
    def test_targets(self) -> np.ndarray:
        return self.splits.targets[self.test_rows]

    @property
    def training_groups(self) -> np.ndarray:
        return self.splits.groups[self.training_rows]

    @property
    def shares(self) -> np.ndarray:
        """Each class's share of the training samples."""
        sizes = np.bincount(self.training_targets, minlength=len(self.splits.classes))
        return sizes / len(self.training_rows)


def split_cohort(
    cohort: Cohort,
    *,
    classes: Sequence[str],
    groups: np.ndarray,
    folds: int = 5,
    seed: int = 0,
    batches: pd.Series | None = None,
) -> Splits:
    """Stratified folds that keep each group whole or, with ``batches``, folds that leave whole batches out."""
    targets = pd.Index(classes).get_indexer(cohort.labels)
    if batches is None:
        assigned = assign_folds(targets, groups, folds=folds, seed=seed)
    else:
        assigned = assign_folds(targets, batches, folds=_MOST_BATCH_FOLDS, seed=seed)
    splits = Splits(
        values=cohort.expression.to_numpy(),
        scale=cohort.scale,
        classes=classes,
        targets=targets,
        groups=groups,
        folds=assigned,
    )
    for fold in splits:
        for absent in np.setdiff1d(targets, fold.training_targets):
            if batches is None:
                raise InputError(
                    f"All samples of the class {classes[absent]} come from one patient or are copies of one "
                    "sample, so the class cannot be both trained on and tested. Add patients to it, or leave "
                    "it out."
                )
            raise InputError(
                f"Leaving out a batch of {batches.name} leaves no sample of the class {classes[absent]} to "
                "train on. In these data the class and the batch cannot be told apart."
            )
    return splits


def compares_batches(splits: Splits, batches: pd.Series) -> bool:
    """Whether the ROC-AUC sets samples of one left-out batch against those of another.

    A batch's own quirks then move all of its samples' scores together, and only batches are independent.
    """
    return any(
        batches[rows].nunique() > 1
        for target in explained_classes(len(splits.classes))
        for rows in comparable_rows(splits.targets == target, splits.folds)
    )
