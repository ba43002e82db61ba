"""Tell whether a table's genes are its rows or its columns."""

from collections.abc import Collection, Sequence

from plat_core.data.reading.ids import loose_form
from plat_core.data.reading.names import (
    GENE_DETAIL,
    GENE_HEADING,
    MEASURES,
    MOST_MEASURES,
    SAMPLE_HEADING,
    is_heading,
    look_like_genes,
    look_like_samples,
)
from plat_core.data.reading.table import Orientation, Table

_NAMES_LOOKED_AT = 200


def find_orientation(table: Table, known_ids: Collection[str]) -> tuple[Orientation, bool]:
    """Where the genes are, and whether that is known or was only guessed from the table's shape.

    The surest sign that there is decides: the sample sheet's ids, the names themselves, the headings.
    """
    if table.genes_in:
        return table.genes_in, True
    text_columns = [place for place, numeric in enumerate(table.numeric) if not numeric or place == 0][:10]
    across = [
        name for name, numeric in zip(table.columns[1:], table.numeric[1:], strict=True) if numeric and name
    ]
    if len(across) <= MOST_MEASURES and any(name.casefold() in MEASURES for name in across):
        return "rows", True
    spread = across[:: max(1, len(across) // _NAMES_LOOKED_AT)]
    down = [table.preview(place) for place in text_columns]

    def in_sheet(names: Sequence[str]) -> list[bool]:
        # Numbers may be found in the sheet by chance, so they count only if nearly all of them are.
        found = [loose_form(name) in known_ids for name in names]
        return (
            found
            if sum(found) > 0.8 * len(found)
            else [hit and not name.isdecimal() for hit, name in zip(found, names, strict=True)]
        )

    for test, sign in ((in_sheet, 1), (look_like_samples, 1), (look_like_genes, -1)):
        shares = [sum(test(names)) / len(names) if names else 0 for names in (spread, *down)]
        if abs(lead := sign * (shares[0] - max(shares[1:]))) > 0.3:
            return "rows" if lead > 0 else "columns", True
    headings = [table.columns[place] for place in text_columns]
    if any(GENE_HEADING.fullmatch(name) or GENE_DETAIL.fullmatch(name) for name in headings):
        return "rows", True
    # Xena writes "sample" above its genes.
    if any(SAMPLE_HEADING.fullmatch(name) and name != "sample" for name in headings):
        return "columns", True
    if any(1 < len(set(cells)) <= len(cells) / 3 for cells in down):
        return "columns", False
    unnamed = all(table.numeric) and not is_heading(table.columns[0])
    return "rows" if table.height >= len(across) or unnamed else "columns", False
