"""Look a cohort over before training, for what could make a score mislead."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from plat_core.data.cohort import Cohort, Scale
from plat_core.data.confounding import score_columns
from plat_core.data.design import Design, column_values
from plat_core.data.resemblance import class_means
from plat_core.errors import name_some

DEPTH_NAMES: dict[Scale, str] = {
    "counts": "total counts",
    "simulated": "total counts",
    "linear": "total signal",
    "log": "mean log value",
}
_SHALLOW = 0.2
_FEW_PATIENTS = 10
_UNEVEN = 5


@dataclass(frozen=True, kw_only=True, eq=False)
class Audit:
    """What ``audit_cohort`` found.

    Attributes
    ----------
    findings : list of str
        Sentences on what deserves attention, gravest first, without samples' ids.
    samples : DataFrame
        A row per ``sample``: its ``class``, ``depth``, ``missing`` share of genes, ``distance`` from its
        class (the median sample has 1), and whether it is ``shallow`` or an ``outlier``.
    duplicates : DataFrame
        A row per near-identical pair: ``first``, ``second``, their classes, and their ``distance``.
    classes : DataFrame
        A row per ``class``: its ``samples``, independent ``patients`` and ``share``.
    columns : DataFrame
        How well each sheet column predicts the label, as ``score_columns`` gives it.
    """

    findings: list[str]
    samples: pd.DataFrame
    duplicates: pd.DataFrame
    classes: pd.DataFrame
    columns: pd.DataFrame


def audit_cohort(cohort: Cohort, design: Design) -> Audit:
    """Check depth, outliers, near-duplicates, class balance and confounding. No sample is removed."""
    samples = _sample_table(cohort, design.variable)
    first, second = (samples.iloc[design.duplicates[side]] for side in ("first", "second"))
    duplicates = pd.DataFrame(
        {
            "first": first["sample"].to_numpy(),
            "second": second["sample"].to_numpy(),
            "first_class": first["class"].to_numpy(),
            "second_class": second["class"].to_numpy(),
            "distance": design.duplicates["distance"].to_numpy(),
        }
    ).sort_values("distance", ignore_index=True)
    by_class = pd.Series(design.groups).groupby(samples["class"])
    classes = pd.DataFrame({"samples": by_class.size(), "patients": by_class.nunique()}).reset_index()
    classes["share"] = classes["samples"] / len(samples)

    candidates = {
        name: column_values(cohort.samples[name], categories=name == design.batch_column)
        for name in design.covariates
    }
    columns = score_columns(candidates, cohort.labels, design.groups)
    findings = [
        *_confounding_findings(columns, cohort, design.batch_column),
        *_duplicate_findings(duplicates),
        *_balance_findings(classes),
        *_depth_findings(samples, cohort, design.groups),
        *_quality_findings(samples),
    ]
    return Audit(findings=findings, samples=samples, duplicates=duplicates, classes=classes, columns=columns)


def _sample_table(cohort: Cohort, variable: np.ndarray) -> pd.DataFrame:
    values, labels = cohort.expression.to_numpy(), cohort.labels.to_numpy()
    with np.errstate(invalid="ignore"):
        totals, measured = values.sum(axis=1, dtype=np.float64), np.full(len(values), values.shape[1])
    if not np.isfinite(totals).all():
        totals[:], measured[:] = 0, 0
        for start in range(0, values.shape[1], 512):
            block = values[:, start : start + 512]
            finite = np.isfinite(block)
            totals += block.sum(axis=1, dtype=np.float64, where=finite)
            measured += np.count_nonzero(finite, axis=1)

    _, places, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    residuals = variable - class_means(variable, labels)[places]
    # A member of a small class pulls its class's average towards itself.
    squares = np.einsum("ij,ij->i", residuals, residuals) * (sizes / np.maximum(sizes - 1, 1))[places]
    distances = np.sqrt((squares + 1e-9) / (np.median(squares) + 1e-9))
    return pd.DataFrame(
        {
            "sample": cohort.expression.index,
            "class": labels,
            "depth": totals / np.maximum(measured, 1) if cohort.scale == "log" else totals,
            "missing": 1 - measured / values.shape[1],
            "distance": distances,
            "shallow": (cohort.scale == "counts") & (totals < _SHALLOW * np.median(totals)),
            # Six median deviations are four standard ones.
            "outlier": distances > 1 + max(0.5, 6 * np.median(np.abs(distances - 1))),
        }
    )


def _confounding_findings(columns: pd.DataFrame, cohort: Cohort, batch: str | None) -> list[str]:
    findings, others = [], []
    chance = 1 / len(cohort.classes)
    for row in columns.itertuples():
        if row.column == batch and row.determines:
            findings.append(
                f"The label is completely confounded with {batch}: no {batch} holds more than one class. No "
                "model can tell the biology from the batch here, however well it scores."
            )
        elif row.column == batch and row.predicts:
            findings.append(
                f"The label is confounded with {batch}, which alone predicts it with a balanced accuracy of "
                f"{row.balanced_accuracy:.2f} (chance is {chance:.2f}). A model may learn the batch instead "
                "of the biology: leave one batch out at a time to see."
            )
        elif row.predicts:
            others.append(f"{row.column} ({row.balanced_accuracy:.2f})")
    if others:
        findings.append(
            f"The sample sheet predicts {cohort.label} without any genes. Balanced accuracy by column, where "
            f"chance is {chance:.2f}: {name_some(others)}. A model may be detecting the same thing."
        )
    return findings


def _duplicate_findings(duplicates: pd.DataFrame) -> list[str]:
    # That there are repeats at all is among the design's notices.
    conflicts = (duplicates["first_class"] != duplicates["second_class"]).sum()
    finding = (
        f"Near-identical pairs that differ in class: {conflicts:,}. They are paired samples, or a mix-up."
    )
    return [finding] if conflicts else []


def _balance_findings(classes: pd.DataFrame) -> list[str]:
    findings = []
    few = classes[classes["patients"] < _FEW_PATIENTS]
    if len(few):
        sizes = name_some(
            f"{name} ({size})" for name, size in zip(few["class"], few["patients"], strict=True)
        )
        findings.append(
            f"Scores will be uncertain for classes with fewer than {_FEW_PATIENTS} patients: {sizes}."
        )
    ranked = classes.sort_values("samples")
    smallest, largest = ranked.iloc[0], ranked.iloc[-1]
    if largest["samples"] >= _UNEVEN * smallest["samples"]:
        findings.append(
            f"The classes are uneven: {largest['samples']:,} {largest['class']} against "
            f"{smallest['samples']:,} {smallest['class']}. Always answering {largest['class']} is right "
            f"{largest['share']:.0%} of the time, so go by balanced accuracy and ROC-AUC, not accuracy."
        )
    return findings


def _depth_findings(samples: pd.DataFrame, cohort: Cohort, groups: np.ndarray) -> list[str]:
    if cohort.scale != "counts":
        return []
    findings = []
    medians = samples.groupby("class")["depth"].median()
    uneven = medians.max() > 1.5 * medians.min()
    if uneven and score_columns({"depth": samples["depth"]}, cohort.labels, groups)["predicts"].all():
        findings.append(
            f"The classes were sequenced to different depths: a median of {medians.max():,.0f} counts in "
            f"{medians.idxmax()} and {medians.min():,.0f} in {medians.idxmin()}. Depth is normalised, but "
            "weak genes still drop out of shallow samples, and a model can see that."
        )
    if shallow := samples["shallow"].sum():
        findings.append(f"Samples with under {_SHALLOW:.0%} of the median depth: {shallow:,}.")
    return findings


def _quality_findings(samples: pd.DataFrame) -> list[str]:
    findings = []
    if outliers := samples["outlier"].sum():
        findings.append(
            f"Samples that lie far from the rest of their class: {outliers:,}. They are kept; check them for "
            "poor quality or a wrong label."
        )
    if gappy := (samples["missing"] > 0.5).sum():
        findings.append(f"Samples that lack a value for most genes: {gappy:,}.")
    return findings
