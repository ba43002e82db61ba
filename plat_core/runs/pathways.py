"""Prepare a run's genes for enrichment."""

from dataclasses import dataclass

from plat_core.data.gene_sets import LibrarySource
from plat_core.enrichment import Background, prepare_background
from plat_core.runs.gene_lists import GeneList, background
from plat_core.runs.store import Run


@dataclass(frozen=True)
class Cut:
    """How many genes to take, and whether only those of one ``direction``, 1 or -1."""

    length: int
    direction: int = 0

    def take(self, genes: GeneList) -> list[str]:
        table = genes.top(len(genes.table))
        if self.direction:
            table = table[table["direction"] == self.direction]
        return table.index[: self.length].tolist()


def match_library(run: Run, library: LibrarySource, genes: GeneList | None = None) -> Background:
    """The library among the genes that a list was drawn from: by default, all that the models could use."""
    return prepare_background((genes and genes.background) or background(run), library, symbols=run.symbols)


def planted_set(run: Run) -> str | None:
    """The gene set that a simulation planted, if any."""
    return (run.record["truth"] or {}).get("gene_set")
