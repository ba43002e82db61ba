"""Which samples belong together, and what the sample sheet's columns are for."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from plat_core.data.cohort import Cohort, Measurements
from plat_core.data.components import variable_expression
from plat_core.data.duplicates import find_duplicates
from plat_core.data.labels import find_column, is_placeholder, plain_form
from plat_core.errors import InputError

_PERSON = r"patient|subject|donor|individual|participant|person|case|animal|mouse|pt|pat|subj"
_PATIENT_COLUMN = re.compile(
    rf"(.* )?({_PERSON})s? ?"
    r"(id|identifier|no|nr|num|number|code|barcode|name|submitter id|uuid)?( ch1)?|pid|usubjid"
)
# The surest signs of a batch come first.
_BATCH_COLUMNS = [
    re.compile(rf"\b({words})\d*\b")
    for words in (
        "batch|batches|batchid",
        "plate|flow ?cell|lane|run|chip|slide",
        "study|dataset|data set|cohort|series",
        "cent(re|er)|hospital|institution|lab|laboratory|tss|platform|instrument|sequencer|scan date|kit",
        r"(^|(source|collection|clinical|trial|sequencing) )site",
    )
]
# A patient's barcode in TCGA, TARGET and GTEx starts each of their samples' ids.
_BARCODE = (
    r"(?i)^(TCGA[-._]\w\w[-._][a-z0-9]{4}|TARGET[-._]\d\d[-._][a-z0-9]{6}|GTEX[-._][a-z0-9]{4,5})"
    r"(?:[-._]|$)"
)
_ID_COLUMN = re.compile(
    r"(.* )?(id|identifier|barcode|accession|uuid|index)|samples?( n(o|umber))?|unnamed.*"
)
_SURELY_REPEATS = 0.1


@dataclass(frozen=True, kw_only=True, eq=False)
class Design:
    """How a cohort's samples depend on each other.

    Attributes
    ----------
    groups : ndarray of int, shape (samples,)
        Samples with one number share a patient or a profile, and stay on one side of every split.
    covariates : list of str
        The sheet's columns that could serve as predictors, the batch among them.
    duplicates : DataFrame
        The near-identical pairs, as ``find_duplicates`` gives them.
    variable : ndarray of shape (samples, genes)
        What the samples were compared on, from ``variable_expression``.
    notices : list of str
        What was found, without samples' ids.
    """

    groups: np.ndarray
    patient_column: str | None
    batch_column: str | None
    covariates: list[str]
    duplicates: pd.DataFrame
    variable: np.ndarray
    notices: list[str]


def find_design(cohort: Measurements, *, group: str | None = None, batch: str | None = None) -> Design:
    """Group samples by patient column, barcode and near-identical profile, and find the batch column.

    Parameters
    ----------
    group, batch : str, optional
        The columns that name each sample's patient and batch. By default they are recognised by name.
    """
    sheet, ids = cohort.samples, cohort.expression.index
    labels = cohort.labels if isinstance(cohort, Cohort) else None
    others = [column for column in sheet.columns if labels is None or column != labels.name]
    patient = find_column(sheet.columns, group) if group else guess_patient_column(sheet[others])
    if patient is not None and patient not in others:
        raise InputError(
            f"The column {patient!r} is the label, so it cannot also group the samples: a class would never "
            "be both trained on and tested. Name the column that says which patient each sample is from."
        )
    others = [column for column in others if column != patient]
    batch = find_column(sheet.columns, batch) if batch else guess_batch_column(sheet[others])
    if labels is not None and batch is not None and batch == labels.name:
        raise InputError(
            f"The column {batch!r} is the label, so it cannot also be the batch. Name the column that says "
            "how or where each sample was processed."
        )

    barcodes = (
        ids.astype(str).str.extract(_BARCODE, expand=False).str.upper().str.replace(r"[._]", "-", regex=True)
    )
    links = {"their barcodes": _links_between_equals(pd.Series(barcodes))}
    if patient is not None:
        links[f"the column {patient}"] = _links_between_equals(_texts(sheet[patient]))
    notices = []
    for source, pairs in links.items():
        if len(pairs):
            samples, patients = _repeats(_connect(pairs, len(ids)))
            notices.append(
                f"Going by {source}, {samples:,} samples come from {patients:,} "
                f"{'patient' if patients == 1 else 'patients'} with several samples. "
                "A patient's samples stay on one side of every split."
            )

    variable = variable_expression(cohort)
    duplicates = find_duplicates(variable)
    if labels is not None:
        duplicates, alike = _without_whole_classes(duplicates, labels)
        notices += alike
    twins = duplicates[["first", "second"]].to_numpy()
    if len(twins):
        samples, sets = _repeats(_connect(twins, len(ids)))
        notices.append(
            f"{samples:,} samples have near-identical profiles, "
            f"in {sets:,} {'set' if sets == 1 else 'sets'}: probably replicates or repeated patients. "
            "Each set stays on one side of every split."
        )
    return Design(
        groups=_connect(np.vstack([*links.values(), twins]), len(ids)),
        patient_column=patient,
        batch_column=batch,
        covariates=[column for column in others if _can_predict(sheet[column], named=column == batch)],
        duplicates=duplicates,
        variable=variable,
        notices=notices,
    )


def guess_patient_column(sheet: pd.DataFrame) -> str | None:
    """The column whose name and values look like patients' ids."""
    found = {}
    for column in sheet.columns:
        if _PATIENT_COLUMN.fullmatch(_words(column)):
            sizes = _texts(sheet[column]).value_counts()
            # "Case" or "patient" may just as well head a column of yes and no.
            if len(sizes) >= 3 and sizes.iloc[0] <= len(sheet) / 2:
                found[column] = len(sizes)
    return max(found, key=found.__getitem__, default=None)


def guess_batch_column(sheet: pd.DataFrame) -> str | None:
    """The column whose name and values look like batches."""
    for pattern in _BATCH_COLUMNS:
        for column in sheet.columns:
            if pattern.search(_words(column)) and 2 <= _texts(sheet[column]).nunique() <= len(sheet) / 2:
                return str(column)
    return None


def column_values(column: pd.Series, *, categories: bool = False) -> pd.Series:
    """A sheet column as floats if it holds a quantity, else as text. What is missing is NaN either way.

    With ``categories``, numbers are names, as those of batches are.
    """
    texts = _texts(column)
    numbers = pd.to_numeric(texts.str.replace(",", "."), errors="coerce").astype(float)
    numbers = numbers.where(np.isfinite(numbers))
    if not categories and numbers.count() >= 0.9 * texts.count() and numbers.nunique() > 6:
        return numbers
    return texts


def _texts(column: pd.Series) -> pd.Series:
    """Each value under the first of its spellings, or NaN."""
    texts = column.astype(str).where(column.notna(), "")
    first: dict[str, str] = {}
    spellings = {
        text: first.setdefault(plain_form(text), text.strip())
        for text in texts.unique()
        if not is_placeholder(text)
    }
    return texts.map(spellings).astype(object)


def _words(name: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _can_predict(column: pd.Series, *, named: bool) -> bool:
    values = column_values(column, categories=named)
    if values.nunique() < 2:
        return False
    if named:
        return True
    if values.dtype == float:
        return not any(
            pattern.fullmatch(_words(str(column.name))) for pattern in (_ID_COLUMN, _PATIENT_COLUMN)
        )
    return values.nunique() <= values.count() / 2


def _without_whole_classes(duplicates: pd.DataFrame, labels: pd.Series) -> tuple[pd.DataFrame, list[str]]:
    """Undo a loose set that is a whole class: a few normal tissues among tumours look just like repeats."""
    sets = _connect(duplicates[["first", "second"]].to_numpy(), len(labels))
    notices = []
    for name in sorted(labels.unique()):
        own = sets[(labels == name).to_numpy()]
        loose = (sets[duplicates["first"]] == own[0]) & (duplicates["distance"] > _SURELY_REPEATS)
        if (own == own[0]).all() and loose.any():
            duplicates = duplicates[~loose]
            notices.append(
                f"The samples of class {name} are much alike, and were taken for different patients. If they "
                "are replicates of one, that class's scores are too high."
            )
    return duplicates.reset_index(drop=True), notices


def _links_between_equals(keys: pd.Series) -> np.ndarray:
    """Pairs of positions that tie each sample to the first with its key."""
    codes = pd.factorize(keys)[0]
    _, firsts, places = np.unique(codes, return_index=True, return_inverse=True)
    pairs = np.column_stack([firsts[places], np.arange(len(codes))])
    return pairs[(codes >= 0) & (pairs[:, 0] != pairs[:, 1])]


def _connect(pairs: np.ndarray, samples: int) -> np.ndarray:
    graph = coo_array((np.ones(len(pairs)), (pairs[:, 0], pairs[:, 1])), shape=(samples, samples))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def _repeats(groups: np.ndarray) -> tuple[int, int]:
    """How many samples share a group, and how many groups those are."""
    sizes = np.bincount(groups)
    return int(sizes[sizes > 1].sum()), int((sizes > 1).sum())
