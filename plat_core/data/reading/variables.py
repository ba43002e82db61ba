"""Tell clinical variables from the genes that they stand among.

No one sign is safe. ``raptor`` is a gene, ``HER2`` may be a pathologist's score, and a rare transcript is
counted in 0s and 1s. So a feature's name, its values and its place each give points, and each is judged
against the table's other features.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from plat_core.data.gene_ids import map_genes
from plat_core.data.reading.cells import matching
from plat_core.data.reading.names import CLINICAL, DATE, GENE_ID, LOST
from plat_core.data.reading.table import Orientation
from plat_core.data.scale import HIGHEST_LOG

# A name's points. "Plausible" is an alias, or an unknown name of a style that the table often uses.
_GENE, _PLAUSIBLE, _SYMBOL, _WORD, _PHRASE, _CLINICAL = range(6)
_ENOUGH = 5

# Accessions and clones, open reading frames, microRNAs, Rfam families, and probes of several genes.
_OTHER_ID = (
    r"[\d.]+|\S*\d{4}\S*|\S+ \(\d+\)|C\w\w?orf\d.*|(?i:(\w+-)?(mir|let)[-\d]\S*|mt-\w+|AFFX\S+)"
    r"|RP\d+-\S+|CT[A-D]-\S+|(LA16c|XX[a-z]+)-\S+"
    r"|7SK|U\d+(atac)?|sno[A-Z]\S*|Y_RNA|\d\S*S_rRNA|Metazoa_SRP|Vault|.*(///|___).*"
)
_WORD_STYLE = r".*\p{Ll}{3}.*|\p{Lu}?\p{Ll}{1,2}([\W_]?\d*)|\p{Lu}{2,}(_\p{Lu}{2,})+"
_PHRASE_STYLE = r".*[ %].*|_.*|.*\p{Ll}{4}.*[_.(\[/].*|.*[_.(\[/].*\p{Ll}{4}.*"
_MOUSE_STYLE = r"[A-Z][a-z]*\d[a-zA-Z\d-]*|[A-Z][a-z]{1,3}"
_USUAL_COUNT = 20
_SAMPLES_LOOKED_AT = 100
_MOST_DECIMALS = 4


@dataclass(frozen=True)
class Variables:
    """Marks the features that are ``found`` to be no genes, and the ``doubtful`` ones that stay genes."""

    found: np.ndarray
    doubtful: np.ndarray


def find_variables(names: Sequence[str], values: np.ndarray | None, *, genes_in: Orientation) -> Variables:
    """Mark the clinical variables among a table's numeric features.

    Parameters
    ----------
    names : sequence of str
        In the table's order.
    values : array of shape (features, samples), or None
        Without them, only those are found whose name and place suffice.
    genes_in : {"rows", "columns"}
        Variables are often added as columns, and seldom as rows.
    """
    named, only_ids = _name_points(names)
    in_columns = genes_in == "columns"
    other_kind = off_scale = unlikely = coded = np.zeros(len(names), bool)
    if values is not None and (named == _GENE).any():
        spread = values[:, :: -(-values.shape[1] // _SAMPLES_LOOKED_AT)]
        other_kind = _of_another_precision(spread, named == _GENE)
        off_scale, unlikely, coded = _of_another_range(spread, named == _GENE)
    outer = _at_the_ends((named + unlikely > _PLAUSIBLE) | other_kind | off_scale)
    valued = np.select([other_kind, off_scale | (coded & outer), unlikely], [3, 2, 1])
    points = named + valued + outer + in_columns * (1 + (only_ids & (named >= _SYMBOL)))
    near = (points == _ENOUGH - 1) & ((named > _GENE) | off_scale)
    found = points >= _ENOUGH
    return Variables(found, ~found & (near | (in_columns & (named >= _SYMBOL))))


def _name_points(names: Sequence[str]) -> tuple[np.ndarray, bool]:
    """How unlike a gene's each name is, and whether the genes have ids in place of symbols."""
    texts = pa.array(names, pa.string())
    ids = matching(texts, GENE_ID.pattern) | matching(texts, _OTHER_ID) | matching(texts, DATE)
    ids |= pd.Index(names).isin(LOST)
    points = np.select(
        [matching(texts, _PHRASE_STYLE), matching(texts, _WORD_STYLE)], [_PHRASE, _WORD], _SYMBOL
    )
    known, approved = np.zeros((2, len(names)), bool)
    if len(rest := np.flatnonzero(~ids)):
        mapping = map_genes([names[place] for place in rest.tolist()])
        symbols = mapping.table["symbol"].fillna("")
        known[rest] = (symbols != "") & (points[rest] != _PHRASE)  # "CRP (mg/L)" is no compound id
        approved[rest] = symbols.str.upper() == symbols.index.str.upper()
        if mapping.species == "mouse":
            known |= matching(texts, _MOUSE_STYLE)  # only those with a human ortholog can be looked up
    unknown = ~(ids | known)
    styles = 2 * points + matching(texts, r".*\d.*")
    # Other species and platforms: the style, stem or affix that most names have is the table's kind of id.
    bearers = np.bincount(styles[unknown], minlength=2 * _CLINICAL)
    native = unknown & (bearers[styles] > max(len(names) / 3, 3 * (~unknown).sum()))
    native |= _is_shared(pc.replace_substring_regex(texts, r"\d.*", "0"))  # X1, X2
    affixes = pc.replace_substring_regex(texts, r"[A-Z][A-Z\d-]+", "")
    native |= _is_shared(affixes) & ~matching(affixes, "")  # ESR1_expr, PGR_expr
    genes = ids | approved | native
    inner = unknown & ~_at_the_ends(~genes)
    words = unknown & (points == _WORD)
    if words.mean() >= 0.25 or (known.mean() < 0.98 and (words & inner).sum() > 1):
        points[words] = _SYMBOL  # a panel of proteins, or an old annotation with nicknames
    usual = np.bincount(styles[inner], minlength=2 * _CLINICAL)[styles] >= _USUAL_COUNT
    points = np.select(
        [matching(texts, CLINICAL), genes, known | usual], [_CLINICAL, _GENE, _PLAUSIBLE], points
    )
    return points, bool(known.sum() < 0.05 * genes.sum())


def _is_shared(keys: pa.Array) -> np.ndarray:
    codes = np.array(keys.dictionary_encode().indices)
    return np.bincount(codes)[codes] > max(2, len(keys) / 2)


def _at_the_ends(marked: np.ndarray) -> np.ndarray:
    """The unbroken runs of marked features that the table starts and ends with."""
    return np.logical_and.accumulate(marked) | np.logical_and.accumulate(marked[::-1])[::-1]


def _of_another_precision(values: np.ndarray, genes: np.ndarray) -> np.ndarray:
    """Mark features with fewer or more decimals than the genes have: whole numbers among logs, for one."""
    measured = np.isfinite(values) & (values != 0)
    sizes = np.abs(np.where(measured, values, 0), dtype=float)
    # Single precision blurs the last digits.
    blur, decimals = sizes * 2e-7, np.zeros(values.shape, np.int8)
    for places in range(_MOST_DECIMALS):
        decimals += np.abs(sizes - sizes.round(places)) > blur
    count, most = measured.sum(axis=1), decimals.max(axis=1)
    if not (reference := genes & (count > 0)).any():
        return np.zeros(len(values), bool)
    usual = np.median(most[reference])
    varies = np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)
    # A value lacks a decimal by chance one time in ten.
    coarse = varies & ((usual - most) * count >= 5)
    fine = (count >= 3) & ((decimals > usual).sum(axis=1) > count / 2)
    odd = coarse | fine
    # Estimated counts, and logs of 0s and 1s, make many genes odd in the same way.
    alike = np.bincount(most[odd & genes & ~_at_the_ends(odd | ~genes)], minlength=_MOST_DECIMALS + 1)
    # So does rounding to significant digits, where the size of a value sets its decimals.
    digits = most + np.floor(np.log10(sizes.max(axis=1).clip(1e-9)))
    typical, whole = np.median(digits[reference]), most == 0
    odd &= (usual == 0) | np.where(genes, whole & (digits < typical), whole | (digits != typical))
    return odd & (alike[most] < 0.005 * genes.sum())


def _of_another_range(values: np.ndarray, genes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Mark the features that the genes' scale rules out, those of an unlikely range, and coded classes."""
    ordered = np.sort(np.where(np.isfinite(values), values, np.nan), axis=1)
    count = np.isfinite(ordered).sum(axis=1)
    least, low, high, most = (
        ordered[np.arange(len(values)), (share * np.maximum(count - 1, 0)).round().astype(int)]
        for share in (0, 0.1, 0.9, 1)
    )
    floor = np.quantile(np.nan_to_num(least[genes]), 0.02)
    ceiling = np.quantile(np.nan_to_num(most[genes]), 0.98, method="lower")
    if ceiling <= HIGHEST_LOG:
        off_scale = np.fmax(high, -low) > 2 * max(ceiling, -floor, 10)
    else:
        off_scale = (low < 0) & (floor >= 0)
    # Ages, percentages and grades.
    small = (least >= 0) & (least < most) & (most <= 100) & ~(ordered % 1 > 0).any(axis=1)
    levels = 1 + (np.diff(ordered, axis=1) > 0).sum(axis=1)
    enough = count >= 6
    return off_scale, enough & (small | (high < floor) | (low > ceiling)), enough & small & (levels <= 5)
