"""Test whether a gene list holds more of a gene set than a random list of the measured genes would."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import repeat

import numpy as np
import pandas as pd
from scipy import sparse, special

from plat_core.data.false_discovery import benjamini_hochberg
from plat_core.data.gene_ids import Species, map_genes
from plat_core.data.gene_sets import Library, LibrarySource, load_library
from plat_core.errors import InputError, name_some

SMALLEST_SET, LARGEST_SET = 10, 500
SIGNIFICANT = 0.05
"""The false-discovery rate below which a term is called enriched."""


def enrich(
    genes: Iterable[str],
    background: Iterable[str],
    library: LibrarySource = "go_bp",
    *,
    symbols: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Find the gene sets that are over-represented in a list, by the hypergeometric test.

    Parameters
    ----------
    genes : iterable of str
        The list, in any kind of id. Genes outside the background are left out.
    background : iterable of str
        All genes that could have been on the list.
    library : str, Path or mapping
        A library's name, the path of a GMT file, or a mapping from each set's name to its genes.
    symbols : mapping, optional
        Symbols for names that are not gene ids, such as probes.

    Returns
    -------
    DataFrame
        A row for each set with 10 to 500 genes in the background, by rising ``p_value``: ``term``,
        ``p_value``, ``fdr`` (Benjamini-Hochberg, over all these rows), ``fold_enrichment``, ``overlap``,
        ``set_size``, ``list_size``, ``background_size`` and ``genes`` (a tuple, in the order given).
    """
    listed = _as_names(genes, "gene list")
    prepared = prepare_background(background, library, symbols=symbols)
    if not len(prepared.terms):
        raise InputError(prepared.describe())
    table = prepared.enrich(listed)
    if listed and not table["list_size"].iat[0]:
        raise InputError(
            f"None of the listed genes ({name_some(listed)}) is in the background. "
            "The background must be all measured genes, those on the list included."
        )
    return table


@dataclass(frozen=True, kw_only=True, eq=False)
class Background:
    """A library cut down to the measured genes, ready to test many lists.

    Attributes
    ----------
    genes : ndarray of str
        The distinct measured genes: current symbols, and the given names where none is known.
    terms : ndarray of str
        The sets that are tested. There may be none.
    set_sizes : ndarray of int
        How many of the measured genes each has.
    matched_share : float
        The share of the given names that are a known gene or occur in the library.
    """

    library: Library
    genes: np.ndarray
    terms: np.ndarray
    set_sizes: np.ndarray
    matched_share: float
    species: Species
    _places: dict[str, int]
    _terms_of_genes: sparse.csr_array

    @property
    def size(self) -> int:
        return len(self.genes)

    def describe(self) -> str:
        """Say in plain words what lists are tested against, or why they cannot be."""
        how = "matched a human gene through mouse orthologs" if self.species == "mouse" else "were recognised"
        text = f"Background: {self.size:,} measured genes; {self.matched_share:.0%} of their names {how}. "
        sizes = f"{SMALLEST_SET} to {LARGEST_SET} of these genes"
        if len(self.terms):
            return f"{text}Tested: the {len(self.terms):,} sets of {self.library.title} that have {sizes}."
        return (
            f"{text}No set of {self.library.title} has {sizes}, so none can be tested. Use gene symbols, "
            "Entrez or Ensembl ids (for probes, give a probe table), or a GMT file with the same names."
        )

    def places(self, genes: Iterable[str]) -> np.ndarray:
        """Each gene's place in the background, or -1."""
        names = [str(gene) for gene in genes]
        places = np.array([self._places.get(name, -1) for name in names], dtype=np.int64)
        if len(unknown := np.flatnonzero(places < 0)):
            symbols = map_genes([names[position] for position in unknown]).table["symbol"]
            places[unknown] = _Names(symbols).find(self._places)
        return places

    def locate(self, genes: Iterable[str]) -> np.ndarray:
        """The places of a list's distinct genes in the background, in the list's order."""
        places = self.places(genes)
        return pd.unique(places[places >= 0])

    def members(self, term: str) -> list[str]:
        """A tested set's measured genes."""
        return self.genes[self.membership[np.flatnonzero(self.terms == term)].indices].tolist()

    def enrich(self, genes: Iterable[str]) -> pd.DataFrame:
        """Test one list. The table is that of :func:`enrich`."""
        listed = self.locate(genes)
        hits = self._terms_of_genes[listed].tocsc()
        overlap, set_size = np.diff(hits.indptr), self.set_sizes
        p_value = _hypergeometric_tail(overlap, set_size, len(listed), self._log_factorial)
        # Most sets have no hit, and need neither sorting nor a list of genes.
        hit = np.flatnonzero(overlap)
        hit = hit[np.argsort(p_value[hit], kind="stable")]
        order = np.concatenate([hit, np.flatnonzero(overlap == 0)])
        names, starts = tuple(self.genes[listed[hits.indices]].tolist()), hits.indptr.tolist()
        found = np.empty(len(order), dtype=object)
        found.fill(())
        found[: len(hit)] = np.fromiter(
            (names[starts[row] : starts[row + 1]] for row in hit.tolist()), object
        )
        return pd.DataFrame(
            {
                "term": self._term_column.take(order),
                "p_value": p_value[order],
                "fdr": benjamini_hochberg(p_value[order]),
                "fold_enrichment": (overlap / set_size * self.size / max(len(listed), 1))[order],
                "overlap": overlap[order],
                "set_size": set_size[order],
                "list_size": np.full(len(order), len(listed)),
                "background_size": np.full(len(order), self.size),
                "genes": found,
            },
            copy=False,
        )

    @cached_property
    def membership(self) -> sparse.csr_array:
        """Which genes each set has, of shape (terms, genes)."""
        return self._terms_of_genes.T.tocsr()

    @cached_property
    def _term_column(self) -> pd.Index:
        """pandas converts text that it is given anew for every table, but not text in its own form."""
        return pd.Index(self.terms)

    @cached_property
    def _log_factorial(self) -> np.ndarray:
        return special.gammaln(np.arange(self.size + 1) + 1)


def prepare_background(
    background: Iterable[str], library: LibrarySource = "go_bp", *, symbols: Mapping[str, str] | None = None
) -> Background:
    """Match a library to the measured genes. The arguments are those of :func:`enrich`."""
    names = _as_names(background, "background")
    return _prepare(names, load_library(library), tuple((symbols or {}).items()))


@lru_cache(maxsize=12)
def _prepare(names: tuple[str, ...], library: Library, symbols: tuple[tuple[str, str], ...]) -> Background:
    mapping = map_genes(names, dict(symbols))
    names = tuple(mapping.table.index.tolist())
    known = mapping.table["symbol"].notna().to_numpy()
    # A name that matches nothing stays in: it could have been chosen, and the user's own sets may hold it.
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
    sizes = np.bincount(by_gene.indices, minlength=len(library.sets))
    tested = np.flatnonzero((sizes >= SMALLEST_SET) & (sizes <= LARGEST_SET))
    return Background(
        library=library,
        genes=genes,
        terms=np.array(list(library.sets), dtype=object)[tested],
        set_sizes=sizes[tested],
        _terms_of_genes=by_gene[:, tested],
        matched_share=float(np.mean(known | np.isin(columns, found, kind="table"))) if names else 0.0,
        species=mapping.species,
        _places=places,
    )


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


def _as_names(genes: Iterable[str], role: str) -> tuple[str, ...]:
    if isinstance(genes, str) or not isinstance(genes, Iterable):
        raise InputError(f"The {role} must be a list of gene names, not {genes!r}.")
    return tuple(genes.tolist() if isinstance(genes, pd.Index | pd.Series | np.ndarray) else genes)


def _hypergeometric_tail(
    overlap: np.ndarray, set_size: np.ndarray, drawn: int, log_factorial: np.ndarray
) -> np.ndarray:
    """P(X ≥ overlap), from one table of tails for each distinct set size.

    Thousands of sets share a few hundred sizes, and ``scipy.stats.hypergeom.sf`` sums each tail afresh.
    """
    rows, sizes = pd.factorize(set_size)
    hits = np.arange(min(drawn, LARGEST_SET) + 1)
    total = len(log_factorial) - 1

    def log_choose(among: np.ndarray | int, chosen: np.ndarray | int) -> np.ndarray:
        ways = log_factorial[among] - log_factorial[chosen] - log_factorial[np.abs(among - chosen)]
        return np.where(chosen <= among, ways, -np.inf)

    inside = sizes[:, None]
    mass = np.exp(
        log_choose(inside, hits) + log_choose(total - inside, drawn - hits) - log_choose(total, drawn)
    )
    tails = mass[:, ::-1].cumsum(axis=1)[:, ::-1]
    return np.maximum(tails[rows, overlap] / tails[rows, 0], np.finfo(float).tiny)
