"""Hold predictions against the new samples' known classes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from plat_core.data.cohort import Measurements
from plat_core.errors import name_some
from plat_core.evaluation.intervals import estimate_auc
from plat_core.evaluation.metrics import call_classes, count_confusion, score_predictions
from plat_core.runs.new_samples import Match, Scoring
from plat_core.runs.overlap import find_overlap
from plat_core.runs.store import Run

_NEED_TWO_CLASSES = ("precision", "f1", "roc_auc_low", "roc_auc_high")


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
    external : bool
        Whether the samples were checked against the training samples and patients, and hold none of them.
        Where that could not be done, a notice of the prediction says why.
    """

    labels: pd.Series
    metrics: dict[str, float]
    confusion: pd.DataFrame
    external: bool

    @property
    def title(self) -> str:
        samples = f"{len(self.labels):,} {'sample' if len(self.labels) == 1 else 'samples'}"
        if self.external:
            return f"External validation on {samples}"
        return f"Agreement with the sheet on {samples}, which may include training patients"


def validate(
    run: Run,
    measurements: Measurements,
    match: Match,
    scoring: Scoring,
    truth: np.ndarray,
    probabilities: np.ndarray,
) -> tuple[Validation | None, list[str]]:
    """The validation of the scored samples, if any of them counts, and notices of those that do not."""
    ids, truth = match.ids[scoring.rows], truth[scoring.rows]
    overlap, unknown = find_overlap(run, measurements, match, scoring, truth), truth < 0
    notices = [
        f"The validation leaves out {left_out.sum():,} of {len(ids):,} samples, which {reason}: "
        f"{name_some(ids[left_out])}."
        for left_out, reason in (
            (unknown, "have none of the run's classes"),
            (overlap.seen & ~unknown, "the run was trained on, or which come from its patients"),
        )
        if left_out.any()
    ]
    counted = ~unknown & ~overlap.seen
    if not counted.any():
        return None, notices
    if overlap.unchecked:
        notices.append(
            f"Whether the run was trained on these samples' patients could not be checked: {overlap.unchecked}."
        )
    targets, probabilities = truth[counted], probabilities[counted]
    calls = call_classes(probabilities, run.shares)
    metrics = score_predictions(targets, probabilities, calls)
    if len(np.unique(targets)) > 1:
        area = estimate_auc(targets, probabilities, groups=overlap.groups[counted])
        metrics |= {"roc_auc_low": area.low, "roc_auc_high": area.high}
    else:
        metrics |= dict.fromkeys(_NEED_TWO_CLASSES, np.nan)
    validation = Validation(
        labels=pd.Series([run.classes[target] for target in targets], index=ids[counted]),
        metrics=metrics,
        confusion=pd.DataFrame(count_confusion(targets, calls, len(run.classes)), run.classes, run.classes),
        external=overlap.unchecked is None,
    )
    return validation, notices
