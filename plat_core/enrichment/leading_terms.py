"""The gene sets that a run keeps for its story and report."""

from collections.abc import Mapping

import pandas as pd

from plat_core.enrichment.background import prepare_background
from plat_core.enrichment.overrepresentation import enrich_list

RANKING_SIZE = 100
_LIBRARIES = ("hallmark", "go_bp")
_STORED_TERMS = 50


def list_size(wanted: int, genes: int) -> int:
    """A list holds at most a fifth of a short panel, or it would be its own background."""
    return max(1, min(wanted, genes // 5))


def enrichment_table(
    genes: pd.DataFrame, symbols: Mapping[str, str], *, among: pd.Index | None
) -> pd.DataFrame:
    """The leading terms of each ``library`` for each ``class``'s top genes by attribution.

    ``among`` holds the genes that the model could choose from, if those are not all.
    """
    tables = []
    for name, own in (genes if among is None else genes[genes["gene"].isin(among)]).groupby(
        "class", sort=False
    ):
        used = own[own["attribution"] > 0]
        top = used.nlargest(list_size(RANKING_SIZE, len(own)), "attribution")["gene"]
        for library in _LIBRARIES:
            terms = enrich_list(top, prepare_background(own["gene"], library, symbols=symbols))
            tables.append(terms.head(_STORED_TERMS).assign(**{"library": library, "class": name}))
    return pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)
