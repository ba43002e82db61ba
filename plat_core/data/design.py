"""Which samples belong together, and what the sample sheet's columns are for."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from plat_core.data.cohort import Cohort, Measurements
from plat_core.data.components import variable_expression
from plat_core.data.confounding import FALSE_ALARMS, score_columns, subclassify
from plat_core.data.detection import measure_samples, strong_genes_differ
from plat_core.data.intraclass import Residuals
from plat_core.data.labels import find_column
from plat_core.data.patients import find_patients
from plat_core.data.resampling import Resampling
from plat_core.data.sheet_columns import (
    Kind,
    batch_rank,
    batch_values,
    column_kind,
    column_values,
    is_measured,
    repeats,
)
from plat_core.errors import InputError

DEPTH, DETECTED = "sample depth", "detected genes"
"""The names under which these measures stand beside the sheet's columns."""

# A batch that moves the genes need only lean towards a class to lend a model some of its score.
_LEANING = 0.1
_UNEVEN_DEPTH, _NEARLY_ALL_GENES = 1.3, 0.85
# In a short panel, a shift of most genes is likelier biology than depth.
_FEWEST_GENES_FOR_DEPTH = 100
_SMALLEST_MEAN_STRATUM = 4


@dataclass(frozen=True, kw_only=True, eq=False)
class Design:
    """How a cohort's samples depend on each other.

    Attributes
    ----------
    groups : ndarray of int, shape (samples,)
        Samples with one number share a patient or a profile, and stay on one side of every split.
    patient_column, batch_column : str or None
        The foremost of each kind. Batches of the second can be left out.
    covariates : list of str
        The sheet's columns that could serve as predictors, the technical ones among them.
    technical : DataFrame
        The columns and measures that say how the samples were processed, as names or as quantities: the
        batch column, the confounders, and those that move the genes.
    confounders : list of str
        Those of them that go with the label. A signal must hold among samples that are alike in these.
    defining : list of str
        The other columns from which the label follows.
    columns : DataFrame
        How well each of all these predicts the label, as ``score_columns`` gives it, with its ``role``.
    alike_classes : list of str
        Those whose samples may all be replicates of one patient.
    duplicates : DataFrame
        The near-identical pairs, as ``find_duplicates`` gives them.
    measures : DataFrame
        As ``measure_samples`` gives it.
    variable : ndarray of shape (samples, genes)
        What the samples were compared on, from ``variable_expression``.
    notices : list of str
        What was found, without samples' ids.
    """

    groups: np.ndarray
    patient_column: str | None
    batch_column: str | None
    covariates: list[str]
    technical: pd.DataFrame
    confounders: list[str]
    defining: list[str]
    columns: pd.DataFrame
    alike_classes: list[str]
    duplicates: pd.DataFrame
    measures: pd.DataFrame
    variable: np.ndarray
    notices: list[str]

    def strata(self, labels: pd.Series, *, without: str | None = None) -> tuple[np.ndarray, list[str]]:
        """A number for each set of samples that were processed alike, and the columns that say so.

        Every confounder counts. Another batch column counts unless it would leave too few samples in a set.
        """
        samples = len(self.groups)
        strata, used = np.zeros(samples, dtype=np.int64), list[str]()
        others = [name for name, values in self.technical.items() if values.dtype != float]
        for name in dict.fromkeys([*self.confounders, *others]):
            crossed = subclassify(strata, self.technical[name], labels)
            has_room = _SMALLEST_MEAN_STRATUM * (crossed.max() + 1) <= samples
            if name != without and (name in self.confounders or has_room):
                strata, used = crossed, [*used, name]
        return strata, used


def find_design(
    cohort: Measurements, *, group: str | None = None, batch: str | None = None, ignore: Sequence[str] = ()
) -> Design:
    """Find the patients, the batches and the columns that define the label.

    Parameters
    ----------
    group, batch : str, optional
        The columns that name each sample's patient and batch. Others are still looked for.
    ignore : sequence of str
        Columns that play no part. ``"sample depth"`` and ``"detected genes"`` may be among them.
    """
    labels = cohort.labels if isinstance(cohort, Cohort) else pd.Series("", cohort.expression.index, name="")
    ignored = {find_column([*cohort.samples.columns, DEPTH, DETECTED], name) for name in ignore}
    group, batch = (find_column(cohort.samples.columns, name) if name else None for name in (group, batch))
    _check_choices(str(labels.name), group, batch, ignored)
    names = [name for name in cohort.samples if name != labels.name and name not in ignored]
    sheet = pd.DataFrame(
        {name: column_values(cohort.samples[name], categories=True) for name in names}, labels.index
    )
    kinds = _find_kinds(sheet, labels, group, batch)

    variable = variable_expression(cohort)
    patients = find_patients(variable, labels, sheet, kinds)
    resampling = Resampling.of(patients.groups)
    sheet = sheet.drop(columns=patients.columns)
    moving = _columns_that_move_genes(sheet, kinds, variable, labels, patients.groups)
    values = _predictors(sheet, kinds, moving, batch)
    columns = score_columns(values, labels, resampling)
    columns["role"] = [
        _role(row, kinds[row["column"]], values[row["column"]], moving, labels.nunique())
        for row in columns.to_dict("records")
    ]
    measures = measure_samples(cohort)
    depths = {
        name: own for name, own in _depths(cohort, measures, variable, labels).items() if name not in ignored
    }
    uneven = score_columns(depths, labels, resampling).query("predicts").assign(role="confounder")
    columns = pd.concat([columns, uneven]).sort_values(
        "balanced_accuracy", ascending=False, kind="stable", ignore_index=True
    )

    roles = {role: own.tolist() for role, own in columns.groupby("role")["column"]}
    confounders = roles.get("confounder", [])
    others = sorted((name for name in values if name in roles.get("technical", [])), key=batch_rank)
    ranked, values = sorted([*confounders, *others], key=lambda name: name != batch), values | depths
    batch = next((name for name in ranked if values[name].dtype != float), None)
    kept = [name for name in ranked if name == batch or name in (*confounders, *moving)]
    return Design(
        groups=patients.groups,
        patient_column=next(iter(patients.columns), None),
        batch_column=batch,
        covariates=[name for name in values if name in sheet],
        technical=pd.DataFrame({name: values[name] for name in kept}, labels.index),
        confounders=confounders,
        defining=roles.get("defining", []),
        columns=columns,
        alike_classes=patients.alike_classes,
        duplicates=patients.duplicates,
        measures=measures,
        variable=variable,
        notices=patients.notices,
    )


def _check_choices(label: str, group: str | None, batch: str | None, ignored: Collection[str]) -> None:
    if group == label:
        raise InputError(
            f"The column {group!r} is the label, so it cannot also group the samples: a class would never "
            "be both trained on and tested. Name the column that says which patient each sample is from."
        )
    if batch == label:
        raise InputError(
            f"The column {batch!r} is the label, so it cannot also be the batch. Name the column that says "
            "how or where each sample was processed."
        )
    if batch is not None and batch == group:
        raise InputError(f"The column {batch!r} cannot be both the patient and the batch. Choose one.")
    for name, role in ((label, "label"), (group, "patient column"), (batch, "batch column")):
        if name in ignored:
            raise InputError(f"The column {name!r} is the {role}, so it cannot be ignored.")


def _find_kinds(
    sheet: pd.DataFrame, labels: pd.Series, group: str | None, batch: str | None
) -> dict[str, Kind]:
    kinds = {name: column_kind(sheet[name], str(labels.name), labels.unique()) for name in sheet}
    if group:
        kinds = {name: "id" if kind == "patient" else kind for name, kind in kinds.items()} | {
            group: "patient"
        }
    if batch:
        kinds[batch] = "technical"
    return kinds


def _columns_that_move_genes(
    sheet: pd.DataFrame,
    kinds: Mapping[str, Kind],
    variable: np.ndarray,
    labels: pd.Series,
    groups: np.ndarray,
) -> list[str]:
    """Of the columns that could name batches, those whose patients of one value resemble each other."""
    names = [
        name
        for name in sheet
        if repeats(sheet[name])
        and (kinds[name] == "technical" or _could_be_batches(sheet[name], kinds[name]))
    ]
    if not names:
        return []
    firsts = np.unique(groups, return_index=True)[1]
    residuals = Residuals(variable[firsts], pd.factorize(labels)[0][firsts])
    return [name for name in names if residuals.test(sheet[name].iloc[firsts]).p_value < FALSE_ALARMS]


def _could_be_batches(texts: pd.Series, kind: Kind) -> bool:
    """Batches are named, or numbered in turn."""
    values = column_values(texts)
    in_turn = values.dtype != float or (not is_measured(texts) and np.ptp(values.dropna()) < values.nunique())
    return kind in ("id", "unknown") and in_turn


def _predictors(
    sheet: pd.DataFrame, kinds: Mapping[str, Kind], moving: Collection[str], batch: str | None
) -> dict[str, pd.Series]:
    """The columns that hold a quantity or repeated names, each in that form."""
    found = {}
    for name, texts in sheet.items():
        read = batch_values if kinds[name] == "technical" else column_values
        values = texts if name == batch or (name in moving and kinds[name] != "technical") else read(texts)
        is_quantity = values.dtype == float and kinds[name] not in ("id", "patient")
        if values.nunique() >= 2 and (
            name == batch or is_quantity or (values.dtype != float and repeats(values))
        ):
            found[name] = values
    return found


def _role(row: Mapping, kind: Kind, values: pd.Series, moving: Collection[str], classes: int) -> str:
    """``confounder``, ``technical``, ``defining`` or ``covariate``, for a row of ``score_columns``."""
    moves, determines = row["column"] in moving, row["determines"] and row["predicts"]
    if kind == "technical":
        return (
            "confounder"
            if determines or row["p_value"] < (_LEANING if moves else FALSE_ALARMS)
            else "technical"
        )
    # With one value to a class, nothing in the data can show that a column is not the batch. But 0 and 1
    # are how a label is coded.
    mirrors = determines and kind != "clinical" and values.nunique() <= classes and set(values) != {"0", "1"}
    if mirrors or (moves and (determines or row["p_value"] < _LEANING)):
        return "confounder"
    return "defining" if determines else "covariate"


def _depths(
    cohort: Measurements, measures: pd.DataFrame, variable: np.ndarray, labels: pd.Series
) -> dict[str, pd.Series]:
    """Depth and detected genes, where they could set the classes apart."""
    is_panel = cohort.scale != "counts" and cohort.expression.shape[1] < _FEWEST_GENES_FOR_DEPTH
    if cohort.simulated or is_panel or labels.nunique() < 2:
        return {}
    measures = measures.set_axis(labels.index)
    medians = measures["depth"].groupby(labels).median()
    if cohort.scale == "counts":
        is_uneven = medians.max() > _UNEVEN_DEPTH * medians.min()
    else:
        # Biology raises some genes and lowers others.
        deep, shallow = (
            variable[labels == name].mean(axis=0) for name in (medians.idxmax(), medians.idxmin())
        )
        is_uneven = np.mean(deep > shallow) >= _NEARLY_ALL_GENES
    # Different tissues express different numbers of genes at any depth.
    could = {DEPTH: is_uneven, DETECTED: not strong_genes_differ(cohort, labels)}
    return {
        name: measures[column] for name, column in ((DEPTH, "depth"), (DETECTED, "detected")) if could[name]
    }
