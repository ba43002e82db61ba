"""Which way a pathway's genes go. A set is enriched as much by genes that a class lacks as by those it has."""

from collections import Counter

import pandas as pd

from plat_core.runs.store import Run


def with_directions(run: Run, terms: pd.DataFrame, listed: pd.DataFrame) -> pd.DataFrame:
    """Add each term's ``direction`` in the class, such as "all lower" or "3 higher and 1 lower".

    ``listed`` holds the rows of a ``GeneList`` that the terms were found from.
    """
    sides: dict[str, str] = {}
    for gene, direction in zip(listed.index, listed["direction"], strict=True):
        # Terms name their genes by symbol. Of several rows for one symbol, the strongest speaks for it.
        sides.setdefault(run.symbols.get(gene, gene), "higher" if direction > 0 else "lower")
    return terms.assign(direction=[_describe(Counter(map(sides.get, genes))) for genes in terms["genes"]])


def _describe(counts: Counter[str | None]) -> str:
    found = [side for side in ("higher", "lower") if counts[side]]
    if len(found) == 1:
        return f"all {found[0]}" if counts.total() > 1 else found[0]
    return " and ".join(f"{counts[side]} {side}" for side in found)
