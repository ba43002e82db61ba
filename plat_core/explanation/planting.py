"""Plant a known signal in a real cohort, whose own signal is first shuffled away."""

from dataclasses import replace

import numpy as np

from plat_core.evaluation.splits import Splits

# A planted gene's expected t. About half such genes then lead a ranking, which is where rankings differ.
_STRENGTH = 3.5
_LARGEST_LOG2_CHANGE = 4.0


def plant_signal(splits: Splits, *, genes: int, generator: np.random.Generator) -> tuple[Splits, np.ndarray]:
    """The cohort under two shuffled classes, with some well-expressed genes lowered in one or the other.

    Counts are thinned binomially, so they stay counts with their own noise. Other values are scaled or
    shifted. The genes keep their real correlations, which no simulation has.

    Returns
    -------
    splits : Splits
    planted : ndarray of int
        The genes' columns.
    """
    sizes = np.bincount(splits.targets)
    chosen = splits.targets == np.abs(sizes - sizes.sum() / 2).argmin()
    # A shuffle within batches would leave the part of the real signal that goes with them.
    unstratified = replace(splits.resampling, strata=np.zeros_like(splits.targets))
    shuffled = replace(
        splits, targets=chosen.astype(int), classes=["Rest", "Chosen"], resampling=unstratified
    ).shuffled(generator)

    whole = splits.whole()
    logs = whole.training_values
    expressed = np.argsort(-whole.preprocessor.means_, kind="stable")[: max(genes, logs.shape[1] // 2)]
    picked = generator.choice(expressed, genes, replace=False)
    patients = np.array([len(np.unique(splits.groups[shuffled.targets == side])) for side in (0, 1)])
    changes = _STRENGTH * np.sqrt((1 / patients).sum()) * logs[:, picked].std(axis=0)
    lowered = shuffled.targets[:, None] == generator.integers(2, size=genes)

    planted = whole.preprocessor.kept_[picked]
    values = splits.values.astype(np.result_type(splits.values, np.float32))
    if splits.scale == "log":
        values[:, planted] -= lowered * changes
    else:
        bits = changes / np.log(2) if splits.scale == "simulated" else changes
        kept = 2.0 ** -(lowered * np.minimum(bits, _LARGEST_LOG2_CHANGE))
        counts = values[:, planted]
        # Whole reads are thinned. Estimated fractions of reads, and values that are no counts, are scaled.
        reads = np.floor(np.nan_to_num(counts, posinf=0).clip(min=0)).astype(np.int64) * (
            splits.scale != "linear"
        )
        values[:, planted] = generator.binomial(reads, kept) + (counts - reads) * kept
    return replace(shuffled, values=values, resampling=splits.resampling), planted
