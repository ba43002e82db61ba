"""SHAP values of a run's own patients, and of one new sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from plat_core.data.cohort import Measurements
from plat_core.data.preprocessing import spread
from plat_core.errors import InputError, name_some
from plat_core.explanation.genes import strongest
from plat_core.runs.catalogue import open_run
from plat_core.runs.checks.trial import Findings, Trial
from plat_core.runs.folders import PATIENTS, Results
from plat_core.runs.store import Run

if TYPE_CHECKING:
    from plat_core.explanation.shapley import Shapley
    from plat_core.models.base import GeneClassifier

VALUES, SCORES = f"{PATIENTS}/values", f"{PATIENTS}/scores"
LEADING_GENES = 30
_WATERFALL_GENES = 12


@dataclass(frozen=True, kw_only=True, eq=False)
class Waterfall:
    """The way from the ``base`` score to one sample's ``score`` for one class.

    Attributes
    ----------
    steps : DataFrame indexed by gene
        The largest ``shap`` values, and each gene's ``level`` in standard deviations from its training mean.
    rest : float
        The value of all other genes together.
    """

    steps: pd.DataFrame
    rest: float
    base: float
    score: float
    unit: str


def measure(trial: Trial, *, samples: int) -> Findings:
    run, model = trial.run, trial.run.model(trial.model)
    rows, values, found = explain_patients(trial, model, samples=samples)
    names, ids = trial.names(run.preprocessor.kept_), run.cohort.expression.index[rows]
    patients = tabulate(found, model.standardise(values), names, ids, run.explained_classes)
    patients[SCORES]["label"] = run.cohort.labels[patients[SCORES]["sample"]].to_numpy()
    record = {
        "samples": len(rows),
        "unit": found.unit,
        "error": found.error,
        "every_gene": len(found.genes) == len(names),
    }
    return record, {"genes": mean_sizes(found, names, run.explained_classes)} | patients


def explain_patients(
    trial: Trial, model: "GeneClassifier", *, samples: int
) -> tuple[np.ndarray, np.ndarray, "Shapley"]:
    """The rows, log values and SHAP values of up to so many of the run's samples, in its mix of classes."""
    from plat_core.explanation.shapley import explain

    splits = trial.run.splits
    rows = np.sort(spread(np.argsort(splits.targets, kind="stable"), samples))
    values = trial.run.preprocessor.transform(splits.values, rows=rows)
    return rows, values, explain(model, values, progress=trial.progress)


def mean_sizes(found: "Shapley", names: np.ndarray, classes: Sequence[str]) -> pd.DataFrame:
    """For each ``class`` and ``gene``, the mean absolute value, as ``shap``."""
    index = pd.MultiIndex.from_product([classes, names[found.genes]], names=["class", "gene"])
    means = np.concatenate([np.abs(values).mean(axis=0) for values in found.values])
    return pd.Series(means, index, name="shap").reset_index()


def tabulate(
    found: "Shapley", levels: np.ndarray, names: np.ndarray, ids: pd.Index, classes: Sequence[str]
) -> dict[str, pd.DataFrame]:
    """Keep the values of the leading genes and of each sample's own largest, and the total of the others."""
    values, scores = [], []
    for output, name in enumerate(classes):
        own = found.values[output]
        kept = np.zeros(own.shape, dtype=bool)
        kept[:, strongest(np.abs(own).mean(axis=0), LEADING_GENES)] = True
        for row, sample in zip(kept, own, strict=True):
            row[strongest(sample, _WATERFALL_GENES)] = True
        rows, places = np.nonzero(kept)
        genes = found.genes[places]
        cells = {"sample": ids[rows], "gene": names[genes], "shap": own[kept], "level": levels[rows, genes]}
        values.append(pd.DataFrame({"class": name} | cells))
        totals = {"base": found.base[output, 0], "score": found.scores[output]}
        total = own.sum(axis=1, dtype=float) + found.rest[output]
        scores.append(pd.DataFrame({"class": name, "sample": ids, "total": total} | totals))
    return {VALUES: pd.concat(values, ignore_index=True), SCORES: pd.concat(scores, ignore_index=True)}


def ranked_genes(results: Results, of_class: str) -> pd.Series:
    """The mean absolute values that are not 0, largest first, indexed by gene."""
    genes = results.table("genes")
    sizes = genes[(genes["class"] == of_class) & (genes["shap"] > 0)].set_index("gene")["shap"]
    return sizes.sort_values(ascending=False, kind="stable")


def patient_waterfall(results: Results, sample: str, of_class: str) -> Waterfall:
    """For one of the samples that the check explained."""
    return _waterfall(results.table(VALUES), results.table(SCORES), sample, of_class, results.record["unit"])


def explain_new_sample(
    run: Run | Path | str, measurements: Measurements, *, model: str | None = None, sample: str
) -> dict[str, Waterfall]:
    """One new sample's waterfall for each explained class, from the model that ``predict`` uses."""
    from plat_core.explanation.shapley import explain
    from plat_core.runs.new_samples import match_samples
    from plat_core.runs.predict import choose_scoring

    run = open_run(run)
    scoring = choose_scoring(run, match_samples(run, measurements, model))
    values = scoring.values[measurements.expression.index[scoring.rows] == sample]
    if not len(values):
        raise InputError(f"The file has no sample {sample} that can be scored.")
    classifier = scoring.refit or run.model(model)
    found, names = explain(classifier, values), run.gene_index[scoring.genes].to_numpy()
    tables = tabulate(found, classifier.standardise(values), names, pd.Index([sample]), run.explained_classes)
    return {
        name: _waterfall(tables[VALUES], tables[SCORES], sample, name, found.unit)
        for name in run.explained_classes
    }


def _waterfall(
    values: pd.DataFrame, scores: pd.DataFrame, sample: str, of_class: str, unit: str
) -> Waterfall:
    values, scores = (
        table[(table["class"] == of_class) & (table["sample"] == sample)] for table in (values, scores)
    )
    steps = values.iloc[strongest(values["shap"].to_numpy(), _WATERFALL_GENES)].set_index("gene")[
        ["shap", "level"]
    ]
    rest = scores["total"].item() - float(steps["shap"].sum())
    return Waterfall(
        steps=steps, rest=rest, base=scores["base"].item(), score=scores["score"].item(), unit=unit
    )


def readings(run: Run, results: Results) -> list[str]:
    record, lines = results.record, []
    if not run.caution(record["model"]):
        for name in run.explained_classes:
            leaders = run.gene_labels[ranked_genes(results, name).index[:5]]
            lines.append(f"The genes that move the score for {name} most: {name_some(leaders) or 'none'}.")
    return [*lines, read_error(results)]


def read_error(results: Results) -> str:
    record = results.record
    return (
        f"In each of {record['samples']:,} samples the values add up to the model's score, to within "
        f"{max(record['error'], 1e-9):.0e} in {record['unit']}."
    )
