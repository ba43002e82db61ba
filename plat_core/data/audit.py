"""Look a cohort over before training, for what could make a score mislead."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from plat_core.data.cohort import Cohort, Scale
from plat_core.data.design import DEPTH, DETECTED, Design
from plat_core.data.resemblance import class_means
from plat_core.errors import name_some

DEPTH_NAMES: dict[Scale, str] = {
    "counts": "total counts",
    "simulated": "total counts",
    "linear": "level against the average sample",
    "log": "level against the average sample",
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
        A row per ``sample``: its ``class``, ``depth``, ``detected`` genes, ``missing`` share of genes,
        ``distance`` from its class (the median sample has 1), and whether it is ``shallow`` or an ``outlier``.
    duplicates : DataFrame
        A row per near-identical pair: ``first``, ``second``, their classes, and their ``distance``.
    classes : DataFrame
        A row per ``class``: its ``samples``, independent ``patients`` and ``share``.
    columns : DataFrame
        How well each sheet column predicts the label, and its role: the design's ``columns``.
    """

    findings: list[str]
    samples: pd.DataFrame
    duplicates: pd.DataFrame
    classes: pd.DataFrame
    columns: pd.DataFrame


def audit_cohort(cohort: Cohort, design: Design) -> Audit:
    """Check depth, outliers, near-duplicates, class balance and confounding. No sample is removed."""
    samples = _sample_table(cohort, design)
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

    findings = [
        *_confounding_findings(design, cohort),
        *_depth_findings(design, samples, cohort.scale),
        *_replicate_findings(design, duplicates),
        *_column_findings(design, cohort),
        *_balance_findings(classes),
        *_quality_findings(samples),
    ]
    return Audit(
        findings=findings, samples=samples, duplicates=duplicates, classes=classes, columns=design.columns
    )


def _sample_table(cohort: Cohort, design: Design) -> pd.DataFrame:
    variable, labels, depths = design.variable, cohort.labels.to_numpy(), design.measures["depth"]
    _, places, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    residuals = variable - class_means(variable, labels)[places]
    # A member of a small class pulls its class's average towards itself.
    squares = np.einsum("ij,ij->i", residuals, residuals) * (sizes / np.maximum(sizes - 1, 1))[places]
    distances = np.sqrt((squares + 1e-9) / (np.median(squares) + 1e-9))
    return pd.DataFrame(
        {
            "sample": cohort.expression.index,
            "class": labels,
            **design.measures.astype({"detected": int}),
            "distance": distances,
            "shallow": (cohort.scale == "counts") & (depths < _SHALLOW * depths.median()),
            # Six median deviations are four standard ones.
            "outlier": distances > 1 + max(0.5, 6 * np.median(np.abs(distances - 1))),
        }
    )


def _confounding_findings(design: Design, cohort: Cohort) -> list[str]:
    findings = []
    for row in design.columns.query("role == 'confounder'").itertuples():
        if row.column in (DEPTH, DETECTED):
            continue
        if row.determines:
            findings.append(
                f"The label is completely confounded with {row.column}: no value of it is shared by two "
                "classes. A model that is tested on these same batches cannot tell the biology from them. If "
                "the column only restates the label, ignore it."
            )
        else:
            findings.append(
                f"The label is {'confounded' if row.predicts else 'unevenly mixed'} with {row.column}, which "
                f"alone predicts it with a balanced accuracy of {row.balanced_accuracy:.2f} (chance is "
                f"{1 / len(cohort.classes):.2f}). A signal counts only if it holds among samples that are "
                "alike in this column."
            )
    return findings


def _depth_findings(design: Design, samples: pd.DataFrame, scale: Scale) -> list[str]:
    findings = []
    for name, column, opening, measure in (
        (DEPTH, "depth", "The classes have different depths", DEPTH_NAMES[scale]),
        (DETECTED, "detected", "The classes differ in how many genes are detected", "count"),
    ):
        if name in design.confounders:
            medians = samples.groupby("class")[column].median().sort_values()
            low, high = (
                f"{value:,.0f}" if value >= 100 else f"{value:.2g}" for value in medians.iloc[[0, -1]]
            )
            findings.append(
                f"{opening}: the median {measure} is {high} in {medians.index[-1]} and {low} in "
                f"{medians.index[0]}. Weak genes drop out of shallow samples, and a model can see that, so a "
                "signal counts only if it holds among samples that are alike in this."
            )
    return findings


def _replicate_findings(design: Design, duplicates: pd.DataFrame) -> list[str]:
    # That there are repeats at all is among the design's notices.
    findings = []
    if design.alike_classes:
        findings.append(
            f"Classes whose samples are all as alike as replicates: {name_some(design.alike_classes)}. If they "
            "are from different patients, name the patient column."
        )
    if conflicts := (duplicates["first_class"] != duplicates["second_class"]).sum():
        findings.append(
            f"Near-identical pairs that differ in class: {conflicts:,}. They are paired samples, or a mix-up."
        )
    return findings


def _column_findings(design: Design, cohort: Cohort) -> list[str]:
    findings = [describe_defining(design.defining, cohort.label)] if design.defining else []
    rows = design.columns.query("role == 'covariate' and predicts").itertuples()
    if others := [f"{row.column} ({row.balanced_accuracy:.2f})" for row in rows]:
        findings.append(
            f"The sample sheet predicts {cohort.label} without any genes. Balanced accuracy by column, where "
            f"chance is {1 / len(cohort.classes):.2f}: {name_some(others)}. A model may be detecting the same "
            "thing."
        )
    return findings


def describe_defining(columns: list[str], label: str) -> str:
    """What the audit and the verdict say of the columns from which the label follows."""
    verb, each = ("defines", "it is") if len(columns) == 1 else ("each define", "they are")
    return (
        f"In the sample sheet, {name_some(columns)} {verb} the label {label}, so {each} no baseline to beat."
    )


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


def _quality_findings(samples: pd.DataFrame) -> list[str]:
    findings = []
    if shallow := samples["shallow"].sum():
        findings.append(f"Samples with under {_SHALLOW:.0%} of the median depth: {shallow:,}.")
    if outliers := samples["outlier"].sum():
        findings.append(
            f"Samples that lie far from the rest of their class: {outliers:,}. They are kept; check them for "
            "poor quality or a wrong label."
        )
    if gappy := (samples["missing"] > 0.5).sum():
        findings.append(f"Samples that lack a value for most genes: {gappy:,}.")
    return findings
