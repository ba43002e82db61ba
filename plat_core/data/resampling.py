"""The one place that knows patients and batches when samples are split, shuffled or counted."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

MOST_BATCH_FOLDS = 10
# To compare two classes, a share of the smaller must be paired within strata, between these two numbers.
_LEAST_OVERLAP, _FEWEST_PAIRS, _ENOUGH_PAIRS = 0.25, 3, 8


@dataclass(frozen=True, kw_only=True, eq=False)
class Resampling:
    """How a cohort's samples depend on each other. Every attribute has a number for each sample.

    Attributes
    ----------
    patients : ndarray of int
        Samples with one number stay on one side of every split.
    strata : ndarray of int
        Samples with one number were processed alike. Folds are even in them, labels are shuffled within
        them, and genes are compared within them.
    units : ndarray of int
        What intervals, tests and shuffles take to be independent: patients, or else whole batches.
    batches : ndarray of int
        What the outer folds leave out whole. Where they leave out patients instead, it is -1 throughout.

    Examples
    --------
    >>> Resampling.of(["a", "a", "b", "b", "c", "c"]).folds(np.array([0, 1] * 3), count=3, seed=0)
    array([1, 1, 2, 2, 0, 0])
    """

    patients: np.ndarray
    strata: np.ndarray
    units: np.ndarray
    batches: np.ndarray

    @classmethod
    def of(cls, patients: ArrayLike, strata: ArrayLike | None = None) -> Self:
        """From each sample's patient and, if they differ, its stratum. Both may be names."""
        numbers = _numbered(patients)
        return cls(
            patients=numbers,
            strata=np.zeros_like(numbers) if strata is None else _numbered(strata),
            units=numbers,
            batches=np.full_like(numbers, -1),
        )

    def __len__(self) -> int:
        return len(self.patients)

    def __getitem__(self, rows: np.ndarray) -> Self:
        """The same design for some of the samples, such as a training part."""
        return type(self)(**{each.name: getattr(self, each.name)[rows] for each in fields(self)})

    @property
    def leaves_batches_out(self) -> bool:
        return bool(self.batches[0] >= 0)

    def folds(self, targets: np.ndarray, *, count: int, seed: int) -> np.ndarray:
        """Each sample's fold, of up to ``count`` that keep patients whole and classes and strata even."""
        return _deal(targets, self.patients, self.strata, count=count, seed=seed)

    def outer_folds(self, targets: np.ndarray, *, count: int, seed: int) -> np.ndarray:
        """The folds that scores come from: ``folds``, or whole batches if those are left out."""
        if self.leaves_batches_out:
            return _deal(targets, self.batches, self.batches, count=MOST_BATCH_FOLDS, seed=seed)
        return self.folds(targets, count=count, seed=seed)

    def pools(self, targets: np.ndarray, folds: np.ndarray, *, size: int) -> np.ndarray:
        """A number for each set of about ``size`` patients of one class and fold. Fewer make one set together."""
        samples = pd.DataFrame({"fold": folds, "target": targets, "patient": self.patients})
        replicates = samples.groupby(list(samples))["patient"].transform("size")
        cells = [samples["fold"], samples["target"]]
        # No patient may outweigh the others through replicates.
        count = replicates.groupby(cells).transform("size") // (
            size * replicates.groupby(cells).transform("max")
        )
        turn = samples.groupby(cells)["patient"].rank(method="dense") % count.clip(lower=1)
        return samples.groupby([*cells, turn]).ngroup().to_numpy()

    def training_rows(self, tested: np.ndarray) -> np.ndarray:
        """The rows that may be trained on beside the mask ``tested``. A patient can span two batches."""
        return np.flatnonzero(~np.isin(self.patients, self.patients[tested]))

    def shuffles(self, targets: np.ndarray, count: int, generator: np.random.Generator) -> np.ndarray:
        """Labels (``count``, samples) that keep the design and mean nothing else.

        Within each stratum, classes are exchanged between the units that have one class, and inside those
        that have several.
        """
        _, firsts, members = np.unique(self.units, return_index=True, return_inverse=True)
        mixed = np.bincount(members, weights=targets != targets[firsts][members]) > 0
        pure, cells = firsts[~mixed], members * (self.strata.max() + 1) + self.strata
        shuffled = np.empty((count, len(targets)), targets.dtype)
        for labels in shuffled:
            of_unit = targets[firsts]
            of_unit[~mixed] = _reorder_within(
                targets[pure], self.strata[pure], generator.permutation(len(pure))
            )
            within = _reorder_within(targets, cells, generator.random(len(targets)).argsort())
            labels[:] = np.where(mixed[members], within, of_unit[members])
        return shuffled

    def can_compare(self, inside: np.ndarray) -> bool:
        """Whether enough samples of the mask ``inside`` have a counterpart outside it in their stratum."""
        sizes = np.array([np.bincount(self.strata, weights=side) for side in (inside, ~inside)])
        smaller = sizes.sum(axis=1).min()
        needed = np.clip(_LEAST_OVERLAP * smaller, np.clip(smaller, 1, _FEWEST_PAIRS), _ENOUGH_PAIRS)
        return bool(sizes.min(axis=0).sum() >= needed)

    def strata_for(self, inside: np.ndarray) -> np.ndarray | None:
        """The strata in which to measure a difference, or None if only a raw one can be had."""
        return self.strata if self.can_compare(inside) else None


def _numbered(names: ArrayLike) -> np.ndarray:
    return pd.factorize(np.asarray(names), use_na_sentinel=False)[0].astype(np.int64)


def _reorder_within(values: np.ndarray, pools: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Give each pool its own values back, in the order in which they come in the permutation ``order``."""
    reordered = np.empty_like(values)
    reordered[np.argsort(pools, kind="stable")] = values[order[np.argsort(pools[order], kind="stable")]]
    return reordered


def _deal(
    targets: np.ndarray, groups: np.ndarray, strata: np.ndarray, *, count: int, seed: int
) -> np.ndarray:
    """Deal out groups, largest first and a stratum at a time, each to the fold that is shortest of its classes.

    So every class that spans two groups is in every training part, which scikit-learn's
    ``StratifiedGroupKFold`` does not promise. With fewer groups than ``count`` there are fewer folds.
    """
    classes, members = np.unique(targets, return_inverse=True)[1], _numbered(groups)
    counts = np.zeros((members.max() + 1, classes.max() + 1))
    np.add.at(counts, (members, classes), 1)
    # Squaring makes a group count by its rarest class first.
    shares = counts / counts.sum(axis=0)
    order = np.random.default_rng(seed).permutation(len(counts))
    stratum = strata[np.unique(members, return_index=True)[1]]
    order = order[np.lexsort((stratum[order], -(shares[order] ** 2).sum(axis=1)))]

    filled = np.zeros((min(count, len(counts)), counts.shape[1]))
    sizes = np.zeros(len(filled))
    fold_of_group = np.empty(len(counts), dtype=np.int64)
    for group in order:
        crowding = (filled @ shares[group]).round(12)
        fold = fold_of_group[group] = np.lexsort((sizes, crowding))[0]
        filled[fold] += shares[group]
        sizes[fold] += counts[group].sum()
    return fold_of_group[members]
