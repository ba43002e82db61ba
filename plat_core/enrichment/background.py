"""Match a library of gene sets to the genes that were measured."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import repeat

import numpy as np
import pandas as pd
from scipy import sparse

from plat_core.data.gene_ids import Species, map_genes
from plat_core.data.gene_sets import Library, LibrarySource, load_library
from plat_core.errors import InputError

SMALLEST_SET, LARGEST_SET = 10, 500
_SMALLEST_FAMILY = 50


@dataclass(frozen=True, kw_only=True, eq=False)
class Background:
    """A library cut down to the measured genes, ready to test many lists.

    Attributes
    ----------
    genes : ndarray of str
        The distinct genes that a set could hold: current symbols, and names that the library uses as they are.
    terms : ndarray of str
        The sets that are tested. There may be none.
    set_sizes : ndarray of int
        How many of the measured genes each has.
    terms_of_genes : sparse array of bool, of shape (genes, terms)
    matched_share : float
        The share of the given names that stand for one of ``genes``.
    """

    library: Library
    genes: np.ndarray
    terms: np.ndarray
    set_sizes: np.ndarray
    terms_of_genes: sparse.csr_array
    matched_share: float
    species: Species
    _places: dict[str, int]

    @property
    def size(self) -> int:
        return len(self.genes)

    def describe(self) -> str:
        """Say in plain words what lists are tested against, or why they cannot be."""
        how = "matched a human gene through mouse orthologs" if self.species == "mouse" else "were recognised"
        rest = ", and the others are left out of every list" * (self.matched_share < 1)
        text = f"Background: {self.size:,} of the measured genes; {self.matched_share:.0%} of their names {how}{rest}. "
        sizes = f"{SMALLEST_SET} to {LARGEST_SET} of these genes"
        if len(self.terms):
            return f"{text}Tested: the {len(self.terms):,} sets of {self.library.title} that have {sizes}."
        text += f"No set of {self.library.title} has {sizes}, so none can be tested. "
        if self.matched_share > 0.5:
            return f"{text}It takes more genes, or a library whose sets cover these."
        return (
            f"{text}Use gene symbols, Entrez or Ensembl ids (for probes, give a probe table), or a GMT file "
            "with the same names."
        )

    def describe_list(self, genes: Sequence[str]) -> str:
        """Say how long a list is, and how many of its genes are tested where those are fewer."""
        tested = len(set(self.places(genes).tolist()) - {-1})
        length = "1 gene" if len(genes) == 1 else f"{len(genes):,} genes"
        return f"{length}." if tested == len(genes) else f"{length}, tested as {tested:,} recognised ones."

    def require_terms(self) -> None:
        if not len(self.terms):
            raise InputError(self.describe())

    def places(self, genes: Iterable[str]) -> np.ndarray:
        """Each gene's place in the background, or -1."""
        names = [str(gene) for gene in genes]
        places = np.array([self._places.get(name, -1) for name in names], dtype=np.int64)
        if len(unknown := np.flatnonzero(places < 0)):
            symbols = map_genes([names[position] for position in unknown]).table["symbol"]
            places[unknown] = _Names(symbols).find(self._places)
        return places

    def members(self, term: str) -> list[str]:
        """A tested set's measured genes."""
        return self.genes[self.membership[np.flatnonzero(self.terms == term)].indices].tolist()

    @cached_property
    def membership(self) -> sparse.csr_array:
        """Which genes each set has, of shape (terms, genes)."""
        return self.terms_of_genes.T.tocsr()

    @cached_property
    def term_index(self) -> pd.Index:
        """The terms in pandas's own form, which it need not convert anew for every table."""
        return pd.Index(self.terms)


def prepare_background(
    background: Iterable[str], library: LibrarySource = "go_bp", *, symbols: Mapping[str, str] | None = None
) -> Background:
    """Match a library to the measured genes. The arguments are those of :func:`enrich`."""
    names = as_names(background, "background")
    return _prepare(names, load_library(library), tuple((symbols or {}).items()))


@lru_cache(maxsize=12)
def _prepare(names: tuple[str, ...], library: Library, symbols: tuple[tuple[str, str], ...]) -> Background:
    mapping = map_genes(names, dict(symbols))
    names = tuple(mapping.table.index.tolist())
    known = mapping.table["symbol"].notna().to_numpy()
    columns, genes = pd.factorize(np.where(known, mapping.table["symbol"], np.array(names, dtype=object)))
    places = dict(zip(map(str.upper, names), columns.tolist(), strict=True))
    places |= {gene: place for place, gene in enumerate(genes)}
    places |= zip(names, columns.tolist(), strict=True)

    written, found = library.membership[0], _library_names(library).find(places)
    measured = np.flatnonzero(found >= 0)
    to_background = sparse.csr_array(
        (np.ones(len(measured), dtype=bool), (found[measured], measured)), shape=(len(genes), len(found))
    )
    by_gene = to_background @ written
    sizes = np.bincount(by_gene.indices, minlength=len(library.lines))
    tested = np.flatnonzero((sizes >= SMALLEST_SET) & (sizes <= LARGEST_SET))
    is_known = np.bincount(columns, known, len(genes)) > 0
    kept = _recognised(genes, known=is_known, in_library=np.diff(by_gene.indptr) > 0)
    renumbered = np.where(kept, np.cumsum(kept) - 1, -1).tolist()
    return Background(
        library=library,
        genes=genes[kept],
        terms=np.array(list(library.lines), dtype=object)[tested],
        set_sizes=sizes[tested],
        terms_of_genes=by_gene[np.flatnonzero(kept)][:, tested],
        matched_share=float(kept[columns].mean()) if names else 0.0,
        species=mapping.species,
        _places={name: renumbered[place] for name, place in places.items()},
    )


def _recognised(genes: np.ndarray, *, known: np.ndarray, in_library: np.ndarray) -> np.ndarray:
    """Mark the genes that the library's sets could have held.

    Any other name can never be a hit. Models seldom choose such genes, so with them in the background every
    list would seem rich in every set.
    """
    if (in_library & ~known).sum() <= (in_library & known).sum():
        return known | in_library
    # The library is written in the data's own names, such as probes. These count, in a set or not, unless
    # they are a whole family of ids (LOC1, LOC2, ...) that it never uses.
    families, _ = pd.factorize(pd.Index(genes).str.replace(r"\d.*", "0", regex=True))
    unused = (np.bincount(families, in_library) == 0) & (np.bincount(families) >= _SMALLEST_FAMILY)
    return known | ~unused[families]


class _Names:
    """Genes to look up by their current symbol, or else by the name that they were given."""

    def __init__(self, symbols: pd.Series) -> None:
        names = [*symbols.tolist(), *map(str.upper, symbols.index.tolist())]
        self._numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
        self._keys = np.array([self._numbers[name] for name in names], np.int64).reshape(2, -1)

    def find(self, places: dict[str, int]) -> np.ndarray:
        # A library names more genes than most cohorts measure, so it is the cohort's that are looked up.
        numbers = np.fromiter(map(self._numbers.get, places, repeat(-1)), np.int64, len(places))
        found = np.full(len(self._numbers) + 1, -1)
        found[numbers] = np.fromiter(places.values(), np.int64, len(places))
        by_symbol, by_name = found[self._keys[0]], found[self._keys[1]]
        return np.where(by_symbol < 0, by_name, by_symbol)


@lru_cache(maxsize=12)
def _library_names(library: Library) -> _Names:
    return _Names(library.membership[1]["symbol"])


def as_names(genes: Iterable[str], role: str) -> tuple[str, ...]:
    if isinstance(genes, str) or not isinstance(genes, Iterable):
        raise InputError(f"The {role} must be a list of gene names, not {genes!r}.")
    return tuple(genes.tolist() if isinstance(genes, pd.Index | pd.Series | np.ndarray) else genes)
