"""Find the samples that share a patient: by column, by barcode, by the stem of their ids and by profile."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from plat_core.data.duplicates import connect, find_duplicates
from plat_core.data.intraclass import Residuals
from plat_core.data.sheet_columns import Kind, is_measured

# A patient's barcode in TCGA, TARGET and GTEx starts each of their samples' ids.
_BARCODE = (
    r"(?i)^(TCGA[-._]\w\w[-._][a-z0-9]{4}|TARGET[-._]\d\d[-._][a-z0-9]{6}|GTEX[-._][a-z0-9]{4,5})"
    r"(?:[-._]|$)"
)
_STEM = r"^(.*\d)(?:[-._ ][^-._ ]+|[A-Za-z]\w?)$"
_STEMS = "the stems of their ids"
_FALSE_ALARMS = 0.001
_MOST_SAMPLES_EACH = 8
# Samples of one age or stage are a little alike, and must be far more so to pass for one patient's.
_LEAST_CORRELATION: dict[Kind, float] = {"id": 0.01, "unknown": 0.01, "clinical": 0.3}
_SURELY_REPEATS = 0.1
_AGREEING_IN_MOST_GENES = 0.75
# Normal tissues of different patients spread about 0.6 times as widely as tumours.
_SPREAD_OF_REPLICATES = 0.35


@dataclass(frozen=True, kw_only=True, eq=False)
class Patients:
    """What ``find_patients`` found.

    Attributes
    ----------
    groups : ndarray of int, shape (samples,)
    columns : list of str
        The sheet's columns that group the samples, the surest first.
    duplicates : DataFrame
        The near-identical pairs, as ``find_duplicates`` gives them.
    alike_classes : list of str
        Those whose samples may all be replicates of one patient. They could not be kept together.
    """

    groups: np.ndarray
    columns: list[str]
    duplicates: pd.DataFrame
    alike_classes: list[str]
    notices: list[str]


def find_patients(
    variable: np.ndarray, labels: pd.Series, sheet: pd.DataFrame, kinds: Mapping[str, Kind]
) -> Patients:
    """Join every kind of link between samples.

    Parameters
    ----------
    variable : ndarray of shape (samples, genes)
        As ``variable_expression`` gives it.
    labels : Series indexed by sample
        All alike where the classes are not known.
    sheet : DataFrame
        Columns of text, whose ``kinds`` are those of ``column_kind``.
    """
    ids = labels.index.to_series().astype(str)
    barcodes = ids.str.extract(_BARCODE, expand=False).str.upper().str.replace(r"[._]", "-", regex=True)
    named = [name for name in sheet if kinds[name] == "patient"]
    columns = sorted(named, key=lambda name: -sheet[name].nunique())[:1]
    keys = {"their barcodes": barcodes} | {f"the column {name}": sheet[name] for name in columns}

    candidates = {name: sheet[name] for name in sheet if kinds[name] != "technical" and name not in columns}
    candidates = {name: texts for name, texts in candidates.items() if not is_measured(texts)}
    candidates[_STEMS] = ids.str.extract(_STEM, expand=False).where(barcodes.isna())
    classes = pd.factorize(labels)[0]
    while name := _likeliest_grouping(variable, classes, _join(keys), candidates, kinds):
        keys[f"the column {name}" if name in sheet else name] = candidates.pop(name)
        columns += [name] * (name in sheet)
    known = np.any([key.notna() for key in keys.values()], axis=0)
    notices = []
    for source, key in keys.items():
        samples, patients = _repeats(_join({source: key}))
        if samples:
            notices.append(
                f"Going by {source}, {samples:,} samples come from {patients:,} "
                f"{'patient' if patients == 1 else 'patients'} with several samples. "
                "A patient's samples stay on one side of every split."
            )

    duplicates, undone = _without_whole_classes(find_duplicates(variable), labels)
    twins = connect(duplicates[["first", "second"]].to_numpy(), len(ids))
    samples, sets = _repeats(twins)
    if samples:
        notices.append(
            f"{samples:,} samples have near-identical profiles, "
            f"in {sets:,} {'set' if sets == 1 else 'sets'}: probably replicates or repeated patients. "
            "Each set stays on one side of every split."
        )
    alike = _alike_classes(variable, labels, undone) if labels.nunique() > 1 and variable.size else []
    return Patients(
        groups=_join(keys | {"profiles": pd.Series(twins)}),
        columns=columns,
        duplicates=duplicates,
        alike_classes=[name for name in alike if not known[labels == name].all()],
        notices=notices,
    )


def _likeliest_grouping(
    variable: np.ndarray,
    classes: np.ndarray,
    groups: np.ndarray,
    candidates: Mapping[str, pd.Series],
    kinds: Mapping[str, Kind],
) -> str | None:
    """The candidate whose samples resemble each other most, beyond what ``groups`` and classes explain."""
    firsts = np.unique(groups, return_index=True)[1]
    columns = {name: column.iloc[firsts] for name, column in candidates.items()}
    columns = {name: own for name, own in columns.items() if _could_name_patients(own, classes[firsts])}
    if not columns:
        return None
    residuals, found = Residuals(variable[firsts], classes[firsts]), {}
    for name, column in columns.items():
        test = residuals.test(column)
        least = _LEAST_CORRELATION.get(kinds.get(name, "id"), 0)
        if test.p_value < _FALSE_ALARMS and test.correlation >= least:
            found[name] = test.correlation
    return max(found, key=found.__getitem__, default=None)


def _could_name_patients(column: pd.Series, classes: np.ndarray) -> bool:
    """Whether values repeat in small sets, or in many sets of one class each. Larger ones are batches."""
    by_value = pd.Series(classes).groupby(column.to_numpy())
    sizes = by_value.size()
    if sizes.empty or sizes.max() < 2 or sizes.max() > len(column) / 4:
        return False
    # Each class needs several patients to be both trained on and tested.
    patients = column.fillna(column.index.to_series()).groupby(classes).nunique()
    is_small = np.average(sizes, weights=sizes) <= _MOST_SAMPLES_EACH
    return bool(patients.min() >= 2 and (is_small or (patients.min() >= 4 and by_value.nunique().max() == 1)))


def _without_whole_classes(duplicates: pd.DataFrame, labels: pd.Series) -> tuple[pd.DataFrame, list[str]]:
    """Undo a loose set that is a whole class, and name it: a few normals among tumours look like repeats."""
    sets, undone = connect(duplicates[["first", "second"]].to_numpy(), len(labels)), list[str]()
    for name in sorted(labels.unique()):
        own = sets[(labels == name).to_numpy()]
        loose = (sets[duplicates["first"]] == own[0]) & (duplicates["distance"] > _SURELY_REPEATS)
        if (own == own[0]).all() and loose.any():
            duplicates, undone = duplicates[~loose], [*undone, name]
    return duplicates.reset_index(drop=True), undone


def _alike_classes(variable: np.ndarray, labels: pd.Series, undone: list[str]) -> list[str]:
    """The classes whose samples agree in most genes, as replicates do, and not only in a few markers."""
    members = {name: (labels == name).to_numpy() for name in sorted(labels.unique())}
    spreads = pd.Series(
        {name: variable[inside].std(axis=0, ddof=1).mean() for name, inside in members.items()}
    )
    alike = []
    for name, inside in members.items():
        is_alike = spreads[name] < _SPREAD_OF_REPLICATES * spreads.drop(name).median()
        if name in undone:
            first, *others = variable[inside]
            within, between = (np.median(np.abs(rows - first)) for rows in (others, variable[~inside]))
            is_alike |= within < _AGREEING_IN_MOST_GENES * between
        alike += [name] * bool(is_alike)
    return alike


def _join(keys: Mapping[str, pd.Series]) -> np.ndarray:
    """A number for each set of samples that share a value of any key."""
    pairs = []
    for key in keys.values():
        codes = pd.factorize(key)[0]
        _, firsts, places = np.unique(codes, return_index=True, return_inverse=True)
        pairs.append(np.column_stack([firsts[places], np.arange(len(codes))])[codes >= 0])
    return connect(np.vstack(pairs), len(codes))


def _repeats(groups: np.ndarray) -> tuple[int, int]:
    """How many samples share a group, and how many groups those are."""
    sizes = np.bincount(groups)
    return int(sizes[sizes > 1].sum()), int((sizes > 1).sum())
