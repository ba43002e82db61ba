"""A sample sheet's columns: their values, and what their names and values suggest that they record."""

import re
from collections.abc import Iterable
from typing import Literal

import numpy as np
import pandas as pd

from plat_core.data.labels import is_placeholder, leaning, plain_form

Kind = Literal["patient", "id", "technical", "clinical", "unknown"]

_PERSON = r"patient|subject|donor|individual|participant|person|case|animal|mouse|pt|pat|subj"
_PATIENT = re.compile(
    rf"(.* )?({_PERSON})s? ?"
    r"(id|identifier|no|nr|num|number|code|barcode|name|submitter id|uuid)?( ch1)?|pid|usubjid"
)
_ID = re.compile(r"(.* )?(id|identifier|barcode|accession|uuid|index)|samples?( n(o|umber))?|unnamed.*")
_NUMBERED = re.compile(r"(id|\b(no|nr|num|number|code|barcode|accession|name))$")
# The surest signs of a batch come first.
_TECHNICAL = [
    re.compile(rf"\b({words})(s|es|id|\d+)?\b")
    for words in (
        r"\w*batch",
        "plate|flow ?cell|lane|run|chip|slide|sentrix|pool",
        "study|data ?set|cohort|series",
        "cent(re|er)|hospital|clinic|institut(e|ion)|lab|laboratory|facility|tss|biobank|vendor|provider"
        "|platform|instrument|machine|scanner|sequencer|kit|lot|reagent|operator|technician"
        "|(source|collection|clinical|trial|recruitment) site",
        "seq|sequencing|sequenced|scan|library|lib|prep|extraction|hybridi[sz]ation|processing|processed"
        "|shipment|storage|freezer|preservation|fixation|ffpe|rin|dv200|pmi|isch(a)?emi[ac]|reads|mapped",
    )
]
# These are technical unless the name is clinical too, as "treatment protocol" and "date of birth" are.
_PERHAPS_TECHNICAL = re.compile(r"\b(date|protocol|method)s?\b|^site\b")
_CLINICAL = re.compile(
    r"\b(age|sex|gender|race|ethnic\w*|ancestry|birth|dob|bmi|weight|height|smok\w*|alcohol|menopaus\w*"
    r"|status|state|label|class|group|arm|condition|outcome|target|case|control|phenotype|genotype|category"
    r"|\w*type|diagnos\w*|dx|disease|histolog\w*|patholog\w*|stage|grade|tnm|gleason|nodes?|size|risk"
    r"|tumou?r|cancer|malignan\w*|metasta\w*|tissue|organ|primary|biopsy|cell|strain|subgroup|cluster"
    r"|respon\w*|recist|bor|benefit|remission|relapse|recurren\w*|progress\w*|surviv\w*|vital|death|dead"
    r"|event|censor\w*|follow\w*|os|pfs|dfs|rfs|dss|time|timepoint|visit|days?|hours?|weeks?|months?"
    r"|treat\w*|\w*therapy|chemo\w*|drug|dose|surgery|expos\w*|infect\w*|severity|score|level|percent"
    r"|mut\w*|amp\w*|ihc|er|pr|her2|pam50|cms|msi|tmb|purity|source name|title|description|characteristics)"
    r"\d*\b"
)
_DATE = re.compile(r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})([ T].*)?")


def column_values(column: pd.Series, *, categories: bool = False) -> pd.Series:
    """A sheet column as floats if it holds a quantity, else as text. What is missing is NaN either way.

    With ``categories``, numbers are names, as those of batches are.
    """
    texts = column.astype(str).where(column.notna(), "")
    first: dict[str, str] = {}
    spellings = {
        text: first.setdefault(plain_form(text), text.strip())
        for text in texts.unique()
        if not is_placeholder(text)
    }
    texts = texts.map(spellings).astype(object)
    if categories:
        return texts
    numbers = pd.to_numeric(texts.str.replace(",", "."), errors="coerce").astype(float)
    numbers = numbers.where(np.isfinite(numbers))
    return numbers if numbers.count() >= 0.9 * texts.count() and numbers.nunique() > 6 else texts


def batch_values(column: pd.Series) -> pd.Series:
    """A technical column as names of batches if its values repeat, and otherwise as a quantity or a date."""
    texts = column_values(column, categories=True)
    if repeats(texts) and not is_measured(texts):
        return texts
    if _holds_dates(texts):
        return pd.to_datetime(texts, errors="coerce", format="mixed", utc=True).rank()
    return column_values(texts)


def is_measured(column: pd.Series) -> bool:
    """Whether a column holds a quantity with fractions, which numbers for patients or batches do not have."""
    values = column_values(column)
    return bool(values.dtype == float and (values % 1).any())


def repeats(texts: pd.Series) -> bool:
    """Whether a column has several values, each shared by two samples on average."""
    return 2 <= texts.nunique() <= texts.count() / 2


def column_kind(texts: pd.Series, label: str = "", classes: Iterable[str] = ()) -> Kind:
    """What a column is taken to record before the expression values have a say.

    Parameters
    ----------
    texts : Series
        As ``column_values`` gives it for categories.
    label, classes
        A column that is named or spelt like these is about the same thing.
    """
    words, sizes = _words(str(texts.name)), texts.value_counts()
    if (rank := batch_rank(str(texts.name))) < len(_TECHNICAL) and not _PATIENT.fullmatch(words):
        # A study id or a hospital number that hardly repeats is a patient's or a sample's.
        return "id" if rank and _NUMBERED.search(words) and texts.count() <= 4 * len(sizes) else "technical"
    # "Case" or "patient" may just as well head a column of yes and no.
    if _PATIENT.fullmatch(words) and len(sizes) >= 3 and sizes.iloc[0] <= len(texts) / 2:
        return "patient"
    if _ID.fullmatch(words):
        return "id"
    if _CLINICAL.search(words) or set(words.split()) & set(_words(label).split()):
        return "clinical"
    if _PERHAPS_TECHNICAL.search(words) or _holds_dates(texts):
        return "technical"
    spelt = {plain_form(name) for name in classes if len(name) > 2}
    answers = all(
        (leaning(value) and not value.isdigit()) or plain_form(value) in spelt for value in sizes.index
    )
    return "clinical" if answers else "unknown"


def batch_rank(name: str) -> int:
    """How surely a name is that of a batch column, from 0 for the surest."""
    words = _words(name)
    return next((rank for rank, pattern in enumerate(_TECHNICAL) if pattern.search(words)), len(_TECHNICAL))


def _holds_dates(texts: pd.Series) -> bool:
    return texts.count() > 0 and all(_DATE.fullmatch(text) for text in texts.dropna().unique())


def _words(name: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
