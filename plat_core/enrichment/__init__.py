"""Which known gene sets a list or a ranking of genes points to. No gene ever leaves the computer."""

from plat_core.enrichment.background import Background, prepare_background
from plat_core.enrichment.overrepresentation import SIGNIFICANT, enrich, enrich_list
from plat_core.enrichment.ranked import Ranking, enrich_ranked, rank_genes
from plat_core.enrichment.terms import (
    Network,
    collapse_terms,
    compare_lists,
    gene_term_network,
    term_title,
    with_joined_names,
)

__all__ = [
    "SIGNIFICANT",
    "Background",
    "Network",
    "Ranking",
    "collapse_terms",
    "compare_lists",
    "enrich",
    "enrich_list",
    "enrich_ranked",
    "gene_term_network",
    "prepare_background",
    "rank_genes",
    "term_title",
    "with_joined_names",
]
