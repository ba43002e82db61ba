"""Find the header and the columns of numbers in the first rows of a text table."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from plat_core.data.reading.cells import is_comment
from plat_core.data.reading.ids import loose_form
from plat_core.data.reading.names import is_heading, is_total, look_like_genes
from plat_core.data.reading.numerals import is_missing, is_number
from plat_core.errors import InputError

_EMPTY, _NUMBER, _WORDS = range(3)
_STAR_COLUMNS = ["gene", "unstranded", "stranded_first", "stranded_second"]


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Where a table's parts lie.

    Attributes
    ----------
    start : int
        The first row of values.
    header_rows : list
        The name and cells of each row beside the header that describes the columns.
    titles : list of str
        The lines above the header that are no part of the table.
    """

    columns: list[str]
    numeric: list[bool]
    start: int
    header_rows: list[tuple[str, list[str]]]
    titles: list[str]


def find_layout(rows: list[list[str]], file_name: str, known_ids: Collection[str]) -> Layout:
    """Work out a table's layout from its first rows, none of them blank.

    The columns that hold numbers are found first. The values start at the first row that has numbers
    in those, and the header is the row above it that has the most names of its own.
    """
    width = _usual_width(rows)
    if width < 2:
        raise InputError(
            f"{file_name} has a single column. An expression table needs a column of gene names, and one of "
            "numbers for each sample."
        )
    if not any(row[-1] for row in rows if len(row) == width):
        # Where rows end in a separator and the header does not, the header has not lost its first cell.
        rows = [[*row, ""] if len(row) == width - 1 and row[-1] else row for row in rows]
    kinds = np.array([list(map(_kind, _fitted(row, width))) for row in rows], np.int8)
    kinds[[is_comment(row[0]) and len(row) < width - 1 for row in rows]] = _EMPTY
    with_numbers = np.flatnonzero((kinds[:, 1:] == _NUMBER).any(axis=1) | (kinds[:, 0] == _NUMBER))
    if not len(with_numbers):
        raise InputError(
            f"{file_name} has no rows of numbers. Check that it is the expression table, and complete."
        )
    lower = kinds[with_numbers[len(with_numbers) // 3 :]]
    numeric = (lower == _NUMBER).sum(axis=0) >= (lower == _WORDS).sum(axis=0)
    valued = numeric & (lower == _NUMBER).any(axis=0)
    valued[0] &= valued.sum() == 1  # a first column of numbers may be ids
    numbers, words = ((kinds[:, valued] == kind).sum(axis=1) for kind in (_NUMBER, _WORDS))
    # A line such as "Samples, 40" has a number in it, but is followed by the header.
    full = numbers + words > valued.sum() / 2
    header_follows = np.logical_or.accumulate(((words > numbers) & full)[::-1])[::-1]
    starts = np.flatnonzero((numbers > words) & (full | ~header_follows))
    if not len(starts):
        raise InputError(f"{file_name} has no column of numbers. Check that it is the expression table.")
    first = _first_values(rows, starts, full & (words >= numbers))
    while first and len(rows[first - 1]) == width and _names_a_gene(rows[first - 1][0]) and valued.sum() == 1:
        first -= 1  # a file with no header may start with a missing value
    above = [place for place in range(first) if full[place] or len(rows[place]) == width - 1 > 1]
    header = _choose_header(rows, above, first, valued, known_ids)
    if header is None:
        columns, start = _unnamed_columns(rows[first], valued, file_name), first
    else:
        columns, start = _header_cells(rows[header], width), max(header, *above, 0) + 1
    if (
        len(columns) == width
        and valued[-1]
        and not columns[-1]
        and not numeric[0]
        and loose_form(columns[0]) in known_ids
    ):
        columns = ["", *columns[:-1]]  # a spreadsheet has padded R's short header at the wrong end
    described = [
        place for place in above if place != header and valued.sum() > 1 and len(rows[place]) >= width
    ]
    return Layout(
        columns=columns,
        numeric=[bool(holds) for holds in numeric] + [True] * (len(columns) - width),
        start=start,
        header_rows=[(rows[place][0], _fitted(rows[place], len(columns))) for place in described],
        titles=[
            " ".join(filter(None, rows[place]))
            for place in range(start)
            if place != header and place not in described and not is_comment(rows[place][0])
        ],
    )


def _usual_width(rows: list[list[str]]) -> int:
    widths = Counter(len(row) for row in rows if any(map(is_number, row[1:] if len(row) < 50 else row[-9:])))
    widths = widths or Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width] * width, width))


def _kind(cell: str) -> int:
    if cell.replace(".", "", 1).isdecimal() or is_number(cell):
        return _NUMBER
    return _EMPTY if is_missing(cell) else _WORDS


def _fitted(row: list[str], width: int) -> list[str]:
    return row[:width] + [""] * (width - len(row))


def _first_values(rows: list[list[str]], starts: np.ndarray, worded: np.ndarray) -> int:
    """The first row of numbers, unless a header that says it is one comes soon after it."""
    for place in range(starts[0], min(starts[0] + 10, len(rows) - 1)):
        if (
            worded[place]
            and is_heading(rows[place][0])
            and not worded[: starts[0]].any()
            and starts[-1] > place
        ):
            return int(starts[starts > place][0])
    return int(starts[0])


def _names_a_gene(cell: str) -> bool:
    return not is_heading(cell) and bool(look_like_genes([cell])[0])


def _choose_header(
    rows: list[list[str]], above: list[int], first: int, valued: np.ndarray, known_ids: Collection[str]
) -> int | None:
    width = len(valued)

    def names(place: int) -> set[str]:
        return set(np.compress(valued, np.array(_header_cells(rows[place], width)[:width], object))) - {""}

    def merit(place: int) -> tuple[int, int, bool, int]:
        found = names(place)
        nearness = place if valued.sum() == 1 else -place
        return (
            len(found),
            sum(loose_form(name) in known_ids for name in found),
            is_heading(rows[place][0]),
            nearness,
        )

    # Ids that are numbers make the header look like a row of values.
    row = rows[first]
    named = max((len(names(place)) for place in above), default=0)
    whole = len(names(first)) == valued.sum() and all(name.isdecimal() for name in names(first))
    if len(row) == width - 1 or (is_heading(row[0]) and (row[0] or not above) and named < len(names(first))):
        return first if named < len(names(first)) else max(above, key=merit, default=first)
    if above:
        return max(above, key=merit)
    if whole and valued.sum() > 1 and not (is_number(row[0]) or is_total(row[0]) or _names_a_gene(row[0])):
        return first
    return None


def _header_cells(row: list[str], width: int) -> list[str]:
    """R leaves out the header's first cell."""
    return ["", *row] if len(row) == width - 1 else _fitted(row, max(width, len(row)))


def _unnamed_columns(row: list[str], valued: np.ndarray, file_name: str) -> list[str]:
    """Names for the files of one sample that HTSeq and STAR write without a header."""
    if row[0] == "N_unmapped" and len(valued) == len(_STAR_COLUMNS):
        return _STAR_COLUMNS
    if valued.sum() == 1:
        return ["gene", *("count" if holds else "symbol" for holds in valued[1:])]
    raise InputError(
        f"{file_name} has no header: it starts with {', '.join(row[:4])}. Add a row of column names."
    )
