"""Which known gene sets a list or a ranking of genes points to. No gene ever leaves the computer."""

from plat_core.enrichment.overrepresentation import SIGNIFICANT, Background, enrich, prepare_background

__all__ = ["SIGNIFICANT", "Background", "enrich", "prepare_background"]
