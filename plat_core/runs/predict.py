"""Score new samples with a saved run, and validate it where their classes are known."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from plat_core.data.alignment import rank_within_samples
from plat_core.data.cohort import Measurements
from plat_core.data.design import column_values, find_design
from plat_core.data.labels import find_column, plain_form
from plat_core.data.preprocessing import spread
from plat_core.data.shared_genes import arrange_genes
from plat_core.errors import InputError, name_some
from plat_core.evaluation.intervals import estimate_auc
from plat_core.evaluation.metrics import call_classes, count_confusion, score_predictions
from plat_core.runs.exchange import opened_run
from plat_core.runs.new_samples import Method, Scoring, prepare_scoring
from plat_core.runs.store import Run, probability_columns

_FINGERPRINT_GENES = 200
_FEWEST_FINGERPRINT_GENES = 20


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


@dataclass(frozen=True, kw_only=True, eq=False)
class Prediction:
    """What a run says of new samples.

    Attributes
    ----------
    table : DataFrame
        ``sample``, ``prediction``, then ``p_<class>`` for each class, in the file's order. A sample that
        could not be scored has only its id.
    method : {"stored", "refitted", "aligned"}
        The run's own model; one refitted on the shared genes; or one refitted on their ranks.
    genes_used : int
    missing_genes : list of str
        The stored model's genes that the file lacks, most important first.
    """

    table: pd.DataFrame
    method: Method
    genes_used: int
    missing_genes: list[str]
    notices: list[str]
    validation: Validation | None


def predict(
    run: Run | Path | str, measurements: Measurements, *, model: str | None = None, label: str | None = None
) -> Prediction:
    """Score new samples. Each gets the class of highest probability over its training share.

    Parameters
    ----------
    run : Run, path or str
        A run, its folder, id or name, or an exported file.
    model : str, optional
        One of the run's models; by default its first.
    label : str, optional
        The sheet's column of true classes, for a validation. It has no effect on the predictions.

    Raises
    ------
    InputError
        Where no trustworthy prediction can be made, with the reason.
    """
    with opened_run(run) as opened:
        truth = None if label is None else _true_classes(opened, measurements, label)
        scoring = prepare_scoring(opened, measurements, model=model)
        probabilities = scoring.model.predict_proba(scoring.values)
        calls = call_classes(probabilities, opened.shares)
        notices = list(scoring.notices)
        if (verdict := opened.verdict(model)).outcome in ("none", "confounded"):
            notices.insert(0, f"Do not rely on these predictions. {verdict.headline}")
        validation = None
        if truth is not None:
            validation, left_out = _validate(opened, measurements, scoring, truth, probabilities)
            notices += left_out

    ids = measurements.expression.index
    table = pd.DataFrame(probabilities, index=ids[scoring.rows], columns=probability_columns(opened.classes))
    table.insert(0, "prediction", [opened.classes[call] for call in calls])
    return Prediction(
        table=table.reindex(ids).rename_axis("sample").reset_index(),
        method=scoring.method,
        genes_used=len(scoring.genes) - len(scoring.missing) * (scoring.method == "stored"),
        missing_genes=scoring.missing,
        notices=notices,
        validation=validation,
    )


def validation_columns(run: Run, measurements: Measurements) -> list[str]:
    """The sheet's columns that hold the run's classes, with one named like its label first."""
    sheet = measurements.samples
    found = [name for name in sheet if (_class_numbers(run, sheet[name]) >= 0).any()]
    return sorted(found, key=lambda name: plain_form(name) != plain_form(run.label))


def _class_numbers(run: Run, column: pd.Series) -> np.ndarray:
    """Each sample's position in the run's classes, or -1."""
    numbers = {plain_form(name).removesuffix(".0"): number for number, name in enumerate(run.classes)}
    return np.array([numbers.get(plain_form(str(text)).removesuffix(".0"), -1) for text in column])


def _true_classes(run: Run, measurements: Measurements, label: str) -> np.ndarray:
    column = measurements.samples[find_column(measurements.samples.columns, label)]
    truth = _class_numbers(run, column)
    if (truth < 0).all():
        found = column_values(column, categories=True).dropna().unique()
        raise InputError(
            f"The column {column.name!r} holds none of the run's classes ({name_some(run.classes)}). It has "
            f"{name_some(found) or 'no values'}. Spell the classes as the run does."
        )
    return truth


def _validate(
    run: Run, measurements: Measurements, scoring: Scoring, truth: np.ndarray, probabilities: np.ndarray
) -> tuple[Validation | None, list[str]]:
    ids, truth = measurements.expression.index[scoring.rows], truth[scoring.rows]
    unknown, seen = truth < 0, _trained_on(run, measurements)[scoring.rows]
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
        area = estimate_auc(
            targets, probabilities, groups=find_design(measurements).groups[scoring.rows][counted]
        )
        metrics |= {"roc_auc_low": area.low, "roc_auc_high": area.high}
    validation = Validation(
        labels=pd.Series([run.classes[target] for target in targets], index=ids[counted]),
        metrics=metrics,
        confusion=pd.DataFrame(count_confusion(targets, calls, len(run.classes)), run.classes, run.classes),
    )
    return validation, notices


def _trained_on(run: Run, measurements: Measurements) -> np.ndarray:
    """Which new samples are training samples. Ids can change or coincide, so their genes' ranks decide."""
    new = arrange_genes(measurements, run.genes, run.symbols)
    kept = run.preprocessor.kept_
    genes = spread(kept[~np.isnan(new[:, kept]).all(axis=0)], _FINGERPRINT_GENES)
    if not run.has_patients or len(genes) < _FEWEST_FINGERPRINT_GENES:
        return np.zeros(len(new), dtype=bool)
    old, new = (
        rank_within_samples(values[:, genes].astype(np.float32)) for values in (run.splits.values, new)
    )
    for ranks in (old, new):
        ranks /= np.linalg.norm(ranks, axis=1, keepdims=True) + 1e-9
    return np.array([(old @ sample).max() > 0.9999 for sample in new])
