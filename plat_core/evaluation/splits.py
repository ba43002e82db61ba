"""Cross-validation folds, each preprocessed from its own training part."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from plat_core.data.cohort import Cohort, Scale, explained_classes
from plat_core.data.design import Design
from plat_core.data.detection import well_expressed
from plat_core.data.preprocessing import Preprocessor
from plat_core.data.resampling import MOST_BATCH_FOLDS, Resampling
from plat_core.errors import InputError
from plat_core.evaluation.metrics import comparable_rows

# As in edgeR: a gene must be expressed in about as many samples as the smallest class has.
_SHARE_OF_SMALLEST_CLASS, _MOST_SAMPLES_ASKED = 0.7, 0.2


@dataclass(frozen=True, kw_only=True, eq=False)
class Splits:
    """A cohort's raw values with their classes, design and folds.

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
    resampling: Resampling
    folds: np.ndarray

    @property
    def groups(self) -> np.ndarray:
        """Each sample's patient."""
        return self.resampling.patients

    def __len__(self) -> int:
        return int(self.folds.max()) + 1

    def __iter__(self) -> Iterator["Fold"]:
        for number in range(len(self)):
            tested = self.folds == number
            yield Fold(self, self.resampling.training_rows(tested), np.flatnonzero(tested))

    def halves(self, seed: int) -> "Splits":
        """Two folds, which share no patient."""
        return replace(self, folds=self.resampling.folds(self.targets, count=2, seed=seed))

    def shuffled(self, generator: np.random.Generator) -> "Splits":
        """The same samples under shuffled labels, in fresh folds of the same kind."""
        (targets,) = self.resampling.shuffles(self.targets, 1, generator)
        folds = self.resampling.outer_folds(targets, count=len(self), seed=int(generator.integers(2**32)))
        return replace(self, targets=targets, folds=folds)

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
        values, scale, rows = self.splits.values, self.splits.scale, self.training_rows
        share = min(_SHARE_OF_SMALLEST_CLASS * self.shares.min(), _MOST_SAMPLES_ASKED)
        allowed = well_expressed(values, scale, rows, samples=max(2, round(share * len(rows))))
        return Preprocessor(scale).fit(values, rows=rows, allowed=allowed)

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
    def training_resampling(self) -> Resampling:
        return self.splits.resampling[self.training_rows]

    @property
    def shares(self) -> np.ndarray:
        """Each class's share of the training samples."""
        sizes = np.bincount(self.training_targets, minlength=len(self.splits.classes))
        return sizes / len(self.training_rows)


def split_cohort(
    cohort: Cohort,
    *,
    classes: Sequence[str],
    resampling: Resampling | None = None,
    folds: int = 5,
    seed: int = 0,
) -> Splits:
    """The cohort in the outer folds of ``resampling``. By default each sample is a patient of its own."""
    targets = pd.Index(classes).get_indexer(cohort.labels)
    resampling = resampling or Resampling.of(range(len(targets)))
    splits = Splits(
        values=cohort.expression.to_numpy(),
        scale=cohort.scale,
        classes=classes,
        targets=targets,
        resampling=resampling,
        folds=resampling.outer_folds(targets, count=folds, seed=seed),
    )
    for fold in splits:
        for absent in np.setdiff1d(targets, fold.training_targets):
            if resampling.leaves_batches_out:
                raise InputError(
                    f"Leaving out a batch leaves no sample of the class {classes[absent]} to train on. In "
                    "these data the class and the batch cannot be told apart."
                )
            raise InputError(
                f"All samples of the class {classes[absent]} come from one patient or are copies of one "
                "sample, so the class cannot be both trained on and tested. Add patients to it, or leave it out."
            )
    return splits


def plan_resampling(
    design: Design, labels: pd.Series, *, leave_batch_out: bool
) -> tuple[Resampling, list[str]]:
    """The one ``Resampling`` of a run, and the columns that its strata are made of."""
    strata, columns = design.strata(labels)
    resampling = Resampling.of(design.groups, strata)
    if not leave_batch_out:
        return resampling, columns
    if design.batch_column is None:
        raise InputError("No column of the sheet looks like a batch. Name the batch column.")
    batches = pd.factorize(design.technical[design.batch_column], use_na_sentinel=False)[0]
    targets = pd.factorize(labels, sort=True)[0]
    sides = (targets == target for target in explained_classes(targets.max() + 1))
    is_nested = any(rows.all() for inside in sides for rows in comparable_rows(inside, batches))
    if is_nested:
        strata, columns = design.strata(labels, without=design.batch_column)
    # Where samples are set against those of another batch, a batch's quirks move all of its scores together.
    units = batches if is_nested or batches.max() >= MOST_BATCH_FOLDS else resampling.patients
    return replace(resampling, strata=strata, units=units, batches=batches), columns
