"""Make a long table of terms readable: merge repeats, compare lists, and link terms through their genes."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from plat_core.enrichment.background import Background
from plat_core.enrichment.overrepresentation import enrich_list

_MSIGDB_NAME = re.compile(r"(?:HALLMARK|REACTOME|WP)_([A-Z0-9_]+)")
_GO_ID = re.compile(r" \(GO:\d{7}\)$")
# These libraries write all in capitals. Words with a digit or no vowel keep them, and so do common acronyms.
_ACRONYM = re.compile(r"\d|^[^AEIOUY]+$|[DR]NAS?$|^(?:AKT|ATP|EGFR|JAK|KRAS|MAPK|MTOR|MYC|RAS|TNFA|UV|VEGF)$")
_SIMILAR = 0.5


def term_title(term: str) -> str:
    """A term's name for a chart, without its library's prefix or id. Other names stay as typed."""
    if found := _MSIGDB_NAME.fullmatch(term):
        words = [word if _ACRONYM.search(word) else word.lower() for word in found[1].split("_")]
        title = " ".join(words)
        return title[0].upper() + title[1:]
    return _GO_ID.sub("", term)


def with_joined_names(terms: pd.DataFrame) -> pd.DataFrame:
    """A table of terms with its lists of names as text, for a spreadsheet."""
    joined = {"genes": ", ".join, "similar_terms": "; ".join}
    return terms.assign(
        **{column: terms[column].map(join) for column, join in joined.items() if column in terms}
    )


def collapse_terms(table: pd.DataFrame, *, most: int = 500) -> pd.DataFrame:
    """Keep the best of each family of terms that rest on much the same genes.

    Going down the table, a term joins the first kept term with which it shares at least half of the genes
    that the two have on the list (Jaccard index). No p-value or FDR changes. Only the first ``most`` rows
    are kept or merged, since the work grows with their square.

    Returns
    -------
    DataFrame
        The kept rows, with a column ``similar_terms`` of the terms that each stands for.
    """
    table = table.head(most)
    table = table[table["genes"].map(len) > 0].reset_index(drop=True)
    links = table["genes"].explode()
    columns, genes = pd.factorize(links)
    hits = sparse.csr_array((np.ones(len(links)), (links.index, columns)), shape=(len(table), len(genes)))
    shared = (hits @ hits.T).toarray()
    sizes = shared.diagonal()
    similar = shared >= _SIMILAR * (sizes[:, None] + sizes - shared)
    terms, free = table["term"].to_numpy(), np.ones(len(table), dtype=bool)
    families = {}
    for row in range(len(table)):
        if free[row]:
            free[row] = False
            families[row] = terms[similar[row] & free].tolist()
            free &= ~similar[row]
    return (
        table.loc[list(families)]
        .assign(similar_terms=pd.Series(families, dtype=object))
        .reset_index(drop=True)
    )


def compare_lists(
    lists: Mapping[str, Iterable[str]], background: Background, *, terms_each: int = 3
) -> pd.DataFrame:
    """Test several lists, such as one for each branch, and keep each list's leading terms in all of them.

    Returns
    -------
    DataFrame
        The columns of :func:`enrich` and ``list``, with a row for each kept term in each list.
    """
    tables = {name: enrich_list(genes, background) for name, genes in lists.items()}
    leading = [collapse_terms(table, most=100)["term"].head(terms_each) for table in tables.values()]
    terms = pd.concat(leading).unique()
    kept = [
        table.set_index("term").loc[terms].reset_index().assign(list=name) for name, table in tables.items()
    ]
    return pd.concat(kept, ignore_index=True)


@dataclass(frozen=True, eq=False)
class Network:
    """Terms and their genes, laid out in a plane.

    Attributes
    ----------
    nodes : DataFrame
        ``name``, ``is_term``, ``x`` and ``y``. The terms come first, in the table's order.
    links : ndarray of shape (links, 2)
        The rows of a term and of one of its genes.
    """

    nodes: pd.DataFrame
    links: np.ndarray


def gene_term_network(table: pd.DataFrame, *, terms: int = 6, genes_each: int = 12) -> Network:
    """Link the table's first terms to their first genes, and to any other of their genes that is drawn."""
    table = table[table["genes"].map(len) > 0].head(terms).reset_index(drop=True)
    members = table["genes"].explode()
    drawn = pd.Index(members.groupby(level=0).head(genes_each).unique())
    members = members[members.isin(drawn)]
    links = np.column_stack([members.index, len(table) + drawn.get_indexer(members)])
    nodes = pd.DataFrame({"name": [*table["term"], *drawn]})
    nodes["is_term"] = nodes.index < len(table)
    nodes[["x", "y"]] = _lay_out(nodes["is_term"].to_numpy(), links)
    return Network(nodes, links)


def _lay_out(is_term: np.ndarray, links: np.ndarray, *, steps: int = 80) -> np.ndarray:
    """Fruchterman and Reingold's springs, with terms pushing hardest so that their long names have room."""
    count = len(is_term)
    linked = np.zeros((count, count))
    linked[links[:, 0], links[:, 1]] = linked[links[:, 1], links[:, 0]] = 1
    charge = np.where(is_term, 3.0, 1.0)
    repulsion = np.outer(charge, charge)
    angles = 2 * np.pi * np.arange(is_term.sum()) / max(is_term.sum(), 1)
    # Points are complex numbers. Terms start on a circle, and genes among their terms.
    points = np.sqrt(count) * np.exp(1j * angles)
    points = np.concatenate([points, linked[~is_term][:, is_term] @ points / linked[~is_term].sum(axis=1)])
    points += np.random.default_rng(0).normal(size=(count, 2)) @ [1, 1j]
    for heat in np.linspace(1.5, 0.02, steps):
        apart = points[:, None] - points
        distance = np.maximum(np.abs(apart), 0.01)
        # The pull to the centre keeps unconnected families from drifting off.
        force = (apart * (repulsion / distance**2 - 0.15 * linked * distance)).sum(
            axis=1
        ) - 0.6 * charge * points
        points += force * np.minimum(heat / np.maximum(np.abs(force), 1e-9), 1)
    return np.column_stack([points.real, points.imag])
