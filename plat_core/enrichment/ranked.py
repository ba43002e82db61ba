"""Ranked analysis (GSEA): does a gene set gather at either end of a ranking of all genes?"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from plat_core.data.false_discovery import benjamini_hochberg
from plat_core.data.gene_sets import LibrarySource
from plat_core.enrichment.background import Background, prepare_background
from plat_core.errors import InputError
from plat_core.progress import Progress, silent

# gseapy keeps every set's running score at every gene as Python floats, so it gets the sets in batches.
_CELLS_AT_ONCE = 3_000_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Ranking:
    """Distinct genes by falling score, matched to a library.

    Attributes
    ----------
    places : ndarray of int
        Each ranked gene's place in ``background``.
    """

    background: Background
    places: np.ndarray
    scores: np.ndarray

    def running_score(self, term: str) -> pd.DataFrame:
        """A row for each ranked ``gene``: its ``score``, whether it is ``in_set``, and ``running_score``.

        The running score rises at each of the set's genes, by its absolute score, and falls at all others.
        """
        genes = self.background.genes[self.places]
        in_set = pd.Index(genes).isin(self.background.members(term))
        rises = np.abs(self.scores) * in_set
        running = np.cumsum(rises / rises.sum() - ~in_set / max((~in_set).sum(), 1))
        return pd.DataFrame({"gene": genes, "score": self.scores, "in_set": in_set, "running_score": running})

    def test(self, *, seed: int = 0, progress: Progress = silent) -> pd.DataFrame:
        """Test every set with gseapy's multilevel method. The table is that of :func:`enrich_ranked`."""
        import gseapy

        membership = self.background.membership
        tested = np.flatnonzero(self.background.set_sizes < len(self.places))
        if not len(tested):
            raise InputError(self.background.describe())
        # gseapy reads meaning into names (capitals, semicolons, double underscores), so it gets numbers.
        ranking = pd.Series(self.scores, index=[f"G{place}" for place in self.places])
        rows: list[tuple[object, ...]] = []
        for batch in np.array_split(tested, 1 + len(tested) * len(ranking) // _CELLS_AT_ONCE):
            progress(len(rows) / len(tested), f"Testing {len(tested):,} gene sets")
            sets = {f"S{row}": [f"G{place}" for place in membership[[row]].indices] for row in batch}
            outcome = gseapy.prerank(
                ranking, sets, method="multilevel", min_size=1, threads=1, seed=seed, no_plot=True
            ).res2d
            for term, score, normalised, p_value, leading in outcome[
                ["Term", "ES", "NES", "NOM p-val", "Lead_genes"]
            ].itertuples(index=False):
                genes = tuple(self.background.genes[[int(gene[1:]) for gene in leading.split(";") if gene]])
                rows.append(
                    (self.background.terms[int(term[1:])], p_value, normalised, score, len(sets[term]), genes)
                )
        columns = ["term", "p_value", "normalised_score", "enrichment_score", "set_size", "genes"]
        table = pd.DataFrame(rows, columns=columns).fillna({"p_value": 1.0})
        table = table.sort_values(["p_value", "term"], ignore_index=True)
        table.insert(2, "fdr", benjamini_hochberg(table["p_value"].to_numpy()))
        return table


def rank_genes(
    scores: pd.Series, library: LibrarySource = "go_bp", *, symbols: Mapping[str, str] | None = None
) -> Ranking:
    """Put scores in the form that ranked analysis needs. The arguments are those of :func:`enrich_ranked`."""
    values = scores.to_numpy(dtype=float)
    # Zeros would form one great tie, in whose arbitrary order a set can seem to gather.
    usable = np.isfinite(values) & (values != 0)
    if not usable.any():
        raise InputError("No gene has a score other than zero, so there is no ranking to analyse.")
    names, values = scores.index[usable], values[usable]
    background = prepare_background(names, library, symbols=symbols)
    genes = pd.DataFrame({"place": background.places(names), "score": values}).query("place >= 0")
    genes = genes.sort_values("score", key=abs, ascending=False).drop_duplicates("place")
    # Other ties are shuffled, since files list gene families side by side, and then eased apart.
    genes = genes.sample(frac=1, random_state=0).sort_values("score", ascending=False, kind="stable")
    easing = np.arange(len(genes)) * 1e-14 * genes["score"].abs().to_numpy()
    return Ranking(
        background=background, places=genes["place"].to_numpy(), scores=genes["score"].to_numpy() - easing
    )


def enrich_ranked(
    scores: pd.Series,
    library: LibrarySource = "go_bp",
    *,
    symbols: Mapping[str, str] | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Find the gene sets that gather at the top or the bottom of a ranking, with no cut-off to choose.

    Parameters
    ----------
    scores : Series indexed by gene
        Signed scores of all measured genes. Genes with a zero or missing score are left out, as are names
        that are not recognised. Of several rows for one gene the strongest counts.
    library, symbols
        As in :func:`enrich`.

    Returns
    -------
    DataFrame
        A row for each set with 10 to 500 ranked genes, by rising ``p_value``: ``term``, ``p_value``, ``fdr``,
        ``normalised_score`` and ``enrichment_score`` (positive at the top), ``set_size``, and ``genes``, the
        set's genes up to the peak of the running score.
    """
    return rank_genes(scores, library, symbols=symbols).test(seed=seed)
