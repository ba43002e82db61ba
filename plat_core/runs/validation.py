"""Hold predictions against the new samples' known classes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from plat_core.data.alignment import rank_within_samples
from plat_core.data.cohort import Measurements
from plat_core.data.design import find_design
from plat_core.data.preprocessing import spread
from plat_core.errors import name_some
from plat_core.evaluation.intervals import estimate_auc
from plat_core.evaluation.metrics import call_classes, count_confusion, score_predictions
from plat_core.inference.scores import in_blocks
from plat_core.runs.new_samples import Match
from plat_core.runs.store import Run

_FINGERPRINT_GENES = 200
_FEWEST_FINGERPRINT_GENES = 20
_BLOCK_SAMPLES = 256


@dataclass(frozen=True, kw_only=True, eq=False)
class Validation:
    """How the predictions compare with the known classes.

    Attributes
    ----------
    labels : Series indexed by sample
        The true classes of the samples that count.
    metrics : dict
        All of ``METRICS``, with ``roc_auc_low`` and ``roc_auc_high``. What one class cannot show is NaN.
    confusion : DataFrame
        Counts by true class (rows) and predicted class (columns).
    """

    labels: pd.Series
    metrics: dict[str, float]
    confusion: pd.DataFrame


def validate(
    run: Run,
    measurements: Measurements,
    match: Match,
    truth: np.ndarray,
    scored: np.ndarray,
    probabilities: np.ndarray,
) -> tuple[Validation | None, list[str]]:
    """The validation of the rows ``scored``, if any of them counts, and notices of those that do not."""
    ids, truth = match.ids[scored], truth[scored]
    unknown, seen = truth < 0, _trained_on(run, match)[scored]
    notices = [
        f"The validation leaves out {left_out.sum():,} of {len(ids):,} samples, which {reason}: "
        f"{name_some(ids[left_out])}."
        for left_out, reason in (
            (unknown, "have none of the run's classes"),
            (seen, "the run was trained on"),
        )
        if left_out.any()
    ]
    counted = ~unknown & ~seen
    if not counted.any():
        return None, notices
    targets, probabilities = truth[counted], probabilities[counted]
    calls = call_classes(probabilities, run.shares)
    metrics = score_predictions(targets, probabilities, calls) | {
        "roc_auc_low": np.nan,
        "roc_auc_high": np.nan,
    }
    if len(np.unique(targets)) > 1:
        area = estimate_auc(targets, probabilities, groups=find_design(measurements).groups[scored][counted])
        metrics |= {"roc_auc_low": area.low, "roc_auc_high": area.high}
    validation = Validation(
        labels=pd.Series([run.classes[target] for target in targets], index=ids[counted]),
        metrics=metrics,
        confusion=pd.DataFrame(count_confusion(targets, calls, len(run.classes)), run.classes, run.classes),
    )
    return validation, notices


def _trained_on(run: Run, match: Match) -> np.ndarray:
    """Which new samples are training samples. Ids can change or coincide, so their genes' ranks decide."""
    genes = spread(run.preprocessor.kept_[match.present], _FINGERPRINT_GENES)
    if not run.has_patients or len(genes) < _FEWEST_FINGERPRINT_GENES:
        return np.zeros(len(match.raw), dtype=bool)
    old, new = (
        rank_within_samples(values[:, genes].astype(np.float32)) for values in (run.splits.values, match.raw)
    )
    for ranks in (old, new):
        ranks /= np.linalg.norm(ranks, axis=1, keepdims=True) + 1e-9
    blocks = in_blocks(new, _BLOCK_SAMPLES)
    return np.concatenate([(block @ old.T).max(axis=1) > 0.9999 for block in blocks])
