"""Test whether a gene list holds more of a gene set than a random list of the measured genes would."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from math import lgamma

import numpy as np
import pandas as pd

from plat_core.data.false_discovery import benjamini_hochberg
from plat_core.data.gene_sets import LibrarySource
from plat_core.enrichment.background import LARGEST_SET, Background, as_names, prepare_background
from plat_core.errors import InputError, name_some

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
        All genes that could have been on the list. Names that are not recognised are left out of both.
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
    listed = as_names(genes, "gene list")
    prepared = prepare_background(background, library, symbols=symbols)
    prepared.require_terms()
    table = enrich_list(listed, prepared)
    if listed and not table["list_size"].iat[0]:
        raise InputError(
            f"None of the listed genes ({name_some(listed)}) is a recognised gene of the background. "
            "The background must be all measured genes, those on the list included."
        )
    return table


def enrich_list(genes: Iterable[str], background: Background) -> pd.DataFrame:
    """Test one list against a prepared background. The table is that of :func:`enrich`."""
    places = background.places(genes)
    listed = pd.unique(places[places >= 0])
    hits = background.terms_of_genes[listed].tocsc()
    overlap, set_size = np.diff(hits.indptr), background.set_sizes
    p_value = _hypergeometric_tail(overlap, set_size, len(listed), background.size)
    # Most sets have no hit, and need neither sorting nor a list of genes.
    hit = np.flatnonzero(overlap)
    hit = hit[np.argsort(p_value[hit], kind="stable")]
    order = np.concatenate([hit, np.flatnonzero(overlap == 0)])
    names, starts = tuple(background.genes[listed[hits.indices]].tolist()), hits.indptr.tolist()
    found = np.empty(len(order), dtype=object)
    found.fill(())
    found[: len(hit)] = np.fromiter((names[starts[row] : starts[row + 1]] for row in hit.tolist()), object)
    return pd.DataFrame(
        {
            "term": background.term_index.take(order),
            "p_value": p_value[order],
            "fdr": benjamini_hochberg(p_value[order]),
            "fold_enrichment": (overlap / set_size * background.size / max(len(listed), 1))[order],
            "overlap": overlap[order],
            "set_size": set_size[order],
            "list_size": np.full(len(order), len(listed)),
            "background_size": np.full(len(order), background.size),
            "genes": found,
        },
        copy=False,
    )


@lru_cache(maxsize=12)
def _log_factorials(largest: int) -> np.ndarray:
    return np.fromiter(map(lgamma, range(1, largest + 2)), float)


def _hypergeometric_tail(overlap: np.ndarray, set_size: np.ndarray, drawn: int, total: int) -> np.ndarray:
    """P(X ≥ overlap), from one table of tails for each distinct set size.

    Thousands of sets share a few hundred sizes, and ``scipy.stats.hypergeom.sf`` sums each tail afresh.
    """
    rows, sizes = pd.factorize(set_size)
    hits = np.arange(min(drawn, LARGEST_SET) + 1)
    log_factorial = _log_factorials(total)

    def log_choose(among: np.ndarray | int, chosen: np.ndarray | int) -> np.ndarray:
        ways = log_factorial[among] - log_factorial[chosen] - log_factorial[np.abs(among - chosen)]
        return np.where(chosen <= among, ways, -np.inf)

    inside = sizes[:, None]
    mass = np.exp(
        log_choose(inside, hits) + log_choose(total - inside, drawn - hits) - log_choose(total, drawn)
    )
    tails = mass[:, ::-1].cumsum(axis=1)[:, ::-1]
    return np.maximum(tails[rows, overlap] / tails[rows, 0], np.finfo(float).tiny)
