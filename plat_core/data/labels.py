"""Turn one column of the sample sheet into classes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from plat_core.data.cohort import Cohort, Measurements
from plat_core.data.limits import MOST_CLASSES
from plat_core.errors import InputError, name_some

SMALLEST_CLASS = 3
"""With fewer samples, holding one out leaves too few to train and calibrate on."""

# "None" and "No" are absent on purpose: they are real answers to "which treatment?".
_PLACEHOLDER = re.compile(
    r"|n\.?a\.?|#?n/a|<na>|nan|null|missing|unknown|'?-{2,}|[.?_–—]|#(value|ref|div/0|num|null)!"
    r"|not[ _](available|applicable|reported|evaluated|assessed|determined|known)"
    r"|\[(not .*|unknown|discrepancy|pending|completed)\]"
)
_MANY_CLASSES = 12
# Word processors put these in place of a typed minus.
_DASH = re.compile("[\u2010-\u2014\u2212]")
_BETWEEN_WORDS = re.compile(r"(?<=[a-z]{3})[-_](?=[a-z]{4})")
_NO_MEANING = re.compile(r"(?<=\d)\.0+$|(?<=[a-z]{2})\.$")
_NEGATION = re.compile(r"^(no|non|not|un|never|without)\b|^(non|un)(?=[a-z]{4})|free$")
_NEGATIVE_WORDS = {
    *("0", "-", "n", "false", "neg", "negative", "absent", "low", "normal", "healthy", "benign", "adjacent"),
    *("control", "controls", "ctrl", "vehicle", "placebo", "mock", "baseline", "none", "wt", "wild"),
    *("wildtype", "alive", "living", "nr", "pd", "mss", "ctl", "hc", "dmso", "sham"),
}
_POSITIVE_WORDS = {
    *("1", "+", "y", "yes", "true", "pos", "positive", "present", "high", "tumor", "tumour", "cancer"),
    *("malignant", "case", "cases", "disease", "treated", "responder", "response", "r", "cr", "pcr"),
    *("dead", "deceased", "died", "relapse", "recurrence", "metastatic", "mut", "mutant", "mutated", "ko"),
}


def label_cohort(measurements: Measurements, label: str) -> Cohort:
    """Keep the samples that have a class in the column ``label``.

    Spellings that differ in case or spaces are one class. Samples with no label or a placeholder are left
    out, and so is a class that is too small to validate, as long as two others remain.
    """
    measurements = _label_out_of_genes(measurements, label)
    column = find_column(measurements.samples.columns, label)
    labels, notices = _classes_in(measurements.samples[column])
    sizes = labels.value_counts().sort_index()
    _check_classes(sizes, column)
    small = sizes[sizes < SMALLEST_CLASS]
    if len(small):
        notices.append(
            f"Left out classes with fewer than {SMALLEST_CLASS} samples, which cannot be both trained on "
            f"and tested: {_with_sizes(small)}."
        )
    kept = (labels.notna() & ~labels.isin(small.index)).to_numpy()
    expression, samples = measurements.expression, measurements.samples.assign(**{column: labels})
    if not kept.all():
        expression = pd.DataFrame(
            expression.to_numpy()[kept], index=expression.index[kept], columns=expression.columns, copy=False
        )
        samples = samples[kept]
    changes: dict[str, Any] = {
        "expression": expression,
        "samples": samples,
        "labels": samples[column],
        "notices": [*measurements.notices, *notices],
        "arguments": [*measurements.arguments, "--label", column],
    }
    return Cohort(**vars(measurements) | changes)


def label_columns(samples: pd.DataFrame) -> list[str]:
    """The columns that can be predicted. Those with very many classes are seldom meant, and come last."""
    classes = {}
    for column in samples.columns:
        sizes = _classes_in(samples[column])[0].value_counts()
        with suppress(InputError):
            _check_classes(sizes, column)
            classes[column] = len(sizes)
    return sorted(classes, key=lambda column: classes[column] > _MANY_CLASSES)


def find_column(columns: Iterable[str], name: str) -> str:
    """The sheet's column of this name, whatever its case and spacing."""
    columns = list(columns)
    if name in columns:
        return name
    forms = [re.sub("[ ._]", "", plain_form(text)) for text in (name, *columns)]
    found = [column for column, form in zip(columns, forms[1:], strict=True) if form == forms[0]]
    if len(found) == 1:
        return found[0]
    if not columns:
        raise InputError(
            f"There is no column {name!r}, because the expression file says nothing about its samples. "
            "Give a sample sheet too (--samples)."
        )
    raise InputError(
        f"The sample sheet has no column {name!r}. Choose from {name_some(found or columns, most=30)}."
    )


def default_positive(classes: Iterable[object]) -> str:
    """Which of two classes is the one to detect: the one whose name says so, else the last in the alphabet.

    Parameters
    ----------
    classes : iterable
        The two classes, or every sample's label.
    """
    return max({str(name) for name in classes}, key=lambda name: (leaning(name), name.casefold(), name))


def plain_form(text: str) -> str:
    """What is left of a name without its case and spare spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold()


def class_form(text: str) -> str:
    """What the spellings of a class share: 1.0 is 1, "Yes." is Yes, and "non-smoker" is "non smoker"."""
    return _NO_MEANING.sub("", _BETWEEN_WORDS.sub(" ", _DASH.sub("-", plain_form(text))))


def is_placeholder(text: str) -> bool:
    """Whether a cell of the sheet says only that its value is not known."""
    return bool(_PLACEHOLDER.fullmatch(plain_form(text)))


def _label_out_of_genes(measurements: Measurements, label: str) -> Measurements:
    """A label of numbers beside the genes can pass for one of them, and must not be trained on."""
    expression = measurements.expression
    if label not in expression.columns or plain_form(label) in map(plain_form, measurements.samples.columns):
        return measurements
    return replace(
        measurements,
        expression=expression.drop(columns=label),
        samples=measurements.samples.assign(**{label: expression[label].map("{:g}".format)}),
        notices=[*measurements.notices, f"Read {label} as the label, not as a gene."],
    )


def leaning(name: str) -> int:
    """Above 0 for a name such as "tumour" or "yes", below 0 for one such as "control", and otherwise 0."""
    text = class_form(name).replace("_", " ")
    words = set(re.findall(r"[a-z]+|[+-]$|^[01](?=$|:|\.0$)", text))
    if _NEGATION.search(text):
        return -2
    return -1 if words & _NEGATIVE_WORDS else int(bool(words & _POSITIVE_WORDS))


def _classes_in(column: pd.Series) -> tuple[pd.Series, list[str]]:
    """Each sample's class under its commonest spelling, or NaN; and what was changed."""
    texts = column.astype(object).fillna("").astype(str)
    counts = Counter(texts)
    spellings: dict[str, list[str]] = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        spellings.setdefault(class_form(text), []).append(text)
    classes, notices = dict[str, str](), []
    for form, found in spellings.items():
        if _PLACEHOLDER.fullmatch(form) or (form == "-" and "+" not in spellings):
            continue
        trimmed = Counter[str]()
        for text in found:
            trimmed[text.strip()] += counts[text]
        name = max(trimmed, key=trimmed.__getitem__)
        classes |= dict.fromkeys(found, name)
        if len(found) > 1:
            notices.append(f"Read the labels {name_some(map(repr, found))} as one class, {name}.")
    labels = texts.map(classes)
    if (unlabelled := labels.isna()).any():
        marks = name_some(sorted({text.strip() or "empty or NA" for text in texts[unlabelled]}))
        notices.append(
            f"Left out {unlabelled.sum():,} of {len(labels):,} samples that have no label in {column.name} "
            f"({marks}): {name_some(column.index[unlabelled])}."
        )
    return labels, notices


def _check_classes(sizes: pd.Series, column: str) -> None:
    if sizes.empty:
        raise InputError(f"No sample has a label in the column {column!r}. Choose another column.")
    if len(sizes) == 1:
        raise InputError(
            f"Every labelled sample is {sizes.index[0]} in the column {column!r}, so there is nothing to "
            "tell apart. Choose a column with at least two classes."
        )
    small = sizes[sizes < SMALLEST_CLASS]
    numeric = pd.to_numeric(sizes.index.str.replace(",", "."), errors="coerce").notna().mean() > 0.9
    if numeric and len(sizes) > 10 and (len(sizes) > 40 or len(small) > len(sizes) / 4):
        raise InputError(
            f"The column {column!r} holds {len(sizes):,} different numbers ({name_some(sizes.index)}). PLAT "
            "predicts classes, not quantities: add a column that groups them, such as low and high."
        )
    if len(sizes) > 5 and small.sum() > sizes.sum() / 2:
        raise InputError(
            f"Most samples have a value of their own in the column {column!r} ({name_some(sizes.index)}), "
            f"as with ids. Choose a column whose classes each have at least {SMALLEST_CLASS} samples."
        )
    if len(sizes) - len(small) < 2:
        raise InputError(
            f"The column {column!r} needs two classes of at least {SMALLEST_CLASS} samples, so that each can "
            f"be both trained on and tested. Too small: {_with_sizes(small)}. Add samples, or merge classes."
        )
    if len(sizes) - len(small) > MOST_CLASSES:
        raise InputError(
            f"The column {column!r} has {len(sizes):,} classes, and PLAT handles up to {MOST_CLASSES}. "
            "Merge classes, or choose the samples of some of them."
        )


def _with_sizes(sizes: pd.Series) -> str:
    return name_some((f"{name} ({size})" for name, size in sizes.items()), most=10)
