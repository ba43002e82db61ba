"""Score new samples with a saved run, and validate it where their classes are known."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from plat_core.data.cohort import Measurements
from plat_core.data.labels import class_form, find_column, plain_form
from plat_core.errors import InputError, name_some
from plat_core.evaluation.metrics import call_classes
from plat_core.models.registry import MODELS
from plat_core.runs.exchange import opened_run
from plat_core.runs.new_samples import Match, Method, Scoring, match_samples, not_scored, stored_scoring
from plat_core.runs.store import Run, probability_columns

if TYPE_CHECKING:
    from plat_core.runs.validation import Validation

THRESHOLD = "threshold"


@dataclass(frozen=True, kw_only=True, eq=False)
class Prediction:
    """What a run says of new samples.

    Attributes
    ----------
    table : DataFrame
        ``sample``, ``prediction``, then ``p_<class>`` for each class, in the file's order. Then the
        ``threshold`` for the second class of two, or else ``threshold_<class>`` for each. A sample that could
        not be scored has only its id.
    rule : str
        How the calls follow from the probabilities, with the thresholds.
    method : {"stored", "refitted", "aligned"}
        The run's own model; one refitted on the shared genes; or one refitted on their ranks.
    genes_used : int
    missing_genes : list of str
        The stored model's genes that the file lacks, most important first.
    """

    table: pd.DataFrame
    rule: str
    method: Method
    genes_used: int
    missing_genes: list[str]
    notices: list[str]
    validation: "Validation | None"


def predict(
    run: Run | Path | str, measurements: Measurements, *, model: str | None = None, label: str | None = None
) -> Prediction:
    """Score new samples. Each gets the class of highest probability over its training share.

    Parameters
    ----------
    run : Run, path or str
        A run, its folder, id or name, or an exported file.
    model : str, optional
        One of the run's models; by default the first that it holds.
    label : str, optional
        The sheet's column of true classes, for a validation. It has no effect on the predictions.

    Raises
    ------
    InputError
        Where no trustworthy prediction can be made, with the reason.
    """
    if not isinstance(measurements, Measurements):
        raise InputError(
            f"predict takes the samples as read_measurements gives them, not as a {type(measurements).__name__}."
        )
    with opened_run(run) as opened:
        truth = None if label is None else _true_classes(opened, measurements, label)
        match = match_samples(opened, measurements, model)
        return _score(opened, measurements, match, choose_scoring(opened, match), truth)


def predict_without_training_libraries(
    run: Run, measurements: Measurements, *, model: str, label: str | None
) -> Prediction | None:
    """What ``predict`` gives, or ``None`` if that would import torch or scikit-learn."""
    if MODELS[model].inference is None:
        return None
    truth = None if label is None else _true_classes(run, measurements, label)
    match = match_samples(run, measurements, model)
    scoring = stored_scoring(run, match)
    return None if scoring is None else _score(run, measurements, match, scoring, truth)


def choose_scoring(run: Run, match: Match) -> Scoring:
    """By the stored model if it suits the samples, and otherwise by a refit. Their labels play no part."""
    if scoring := stored_scoring(run, match):
        return scoring
    from plat_core.runs.refit import refitted_scoring

    return refitted_scoring(run, match)


def _score(
    run: Run, measurements: Measurements, match: Match, scoring: Scoring, truth: np.ndarray | None
) -> Prediction:
    probabilities = (scoring.refit or match.stored).predict_proba(scoring.values)
    unlike = match.ids[np.setdiff1d(match.rows, scoring.rows)]
    notices = match.notices + scoring.notices
    notices += not_scored(unlike, "are unlike the others, as those of another tissue or platform are,")
    validation = None
    if caution := run.caution(match.model):
        notices.insert(0, f"Do not rely on these predictions. {caution.text}")
    if truth is not None:
        # It needs SciPy, which takes a quarter of the command's time to import.
        from plat_core.runs.validation import validate

        validation, left_out = validate(run, measurements, match, scoring, truth, probabilities)
        notices += left_out

    calls = [run.classes[call] for call in call_classes(probabilities, run.shares)]
    columns = {"prediction": calls} | dict(
        zip(probability_columns(run.classes), probabilities.T, strict=True)
    )
    thresholds, rule = _thresholds(run)
    table = pd.DataFrame(columns | thresholds, index=scoring.rows).reindex(pd.RangeIndex(len(match.ids)))
    table.insert(0, "sample", match.ids)
    return Prediction(
        table=table,
        rule=rule,
        method=scoring.method,
        genes_used=len(scoring.genes) if scoring.refit else int(match.present.sum()),
        missing_genes=match.missing,
        notices=notices,
        validation=validation,
    )


def _thresholds(run: Run) -> tuple[dict[str, float], str]:
    """The table's columns that say where a call changes, and the same in words."""
    shares = dict(zip(run.classes, run.shares, strict=True))
    if len(shares) == 2:
        positive = run.classes[1]
        return {THRESHOLD: shares[positive]}, (
            f"A sample is called {positive} where p_{positive} is above the threshold {shares[positive]:.3f}, "
            "that class's share in training."
        )
    listed = ", ".join(f"{name} {share:.3f}" for name, share in shares.items())
    return {f"{THRESHOLD}_{name}": share for name, share in shares.items()}, (
        "A sample is called the class whose probability is the largest multiple of its threshold, its share "
        f"in training: {listed}."
    )


def is_prediction_table(columns: list[str]) -> bool:
    """Whether these are the columns of a ``Prediction``'s table, of any run, with none added."""
    first, rest = columns[:2], columns[2:]
    probabilities = [name for name in rest if name.startswith("p_")]
    thresholds = [name for name in rest if name.partition("_")[0] == THRESHOLD]
    return (
        first == ["sample", "prediction"] and len(probabilities) > 1 and [*probabilities, *thresholds] == rest
    )


def validation_columns(run: Run, measurements: Measurements) -> list[str]:
    """The sheet's columns that hold the run's classes, with one named like its label first."""
    sheet = measurements.samples
    found = [name for name in sheet if (_class_numbers(run, sheet[name]) >= 0).any()]
    return sorted(found, key=lambda name: plain_form(name) != plain_form(run.label))


def _class_numbers(run: Run, column: pd.Series) -> np.ndarray:
    """Each sample's position in the run's classes, or -1."""
    numbers = {class_form(name): number for number, name in enumerate(run.classes)}
    return np.array([numbers.get(class_form(str(text)), -1) for text in column])


def _true_classes(run: Run, measurements: Measurements, label: str) -> np.ndarray:
    column = measurements.samples[find_column(measurements.samples.columns, label)]
    truth = _class_numbers(run, column)
    if (truth < 0).all():
        found = [text for text in column.dropna().unique() if text]
        advice = "Spell the classes as the run does." if found else "Predict without a label."
        raise InputError(
            f"The column {column.name!r} holds none of the run's classes ({name_some(run.classes)}). It has "
            f"{name_some(found) or 'no values'}. {advice}"
        )
    return truth
