"""Open a text file or a worksheet as a table, with the extras of GCT and of GEO's series matrix."""

import csv
import io
import re
from collections.abc import Collection

from plat_core.data.reading.cells import find_delimiter, is_comment, split_rows, tidy_all
from plat_core.data.reading.files import Text
from plat_core.data.reading.layout import Layout, find_layout
from plat_core.data.reading.numerals import Decimal, Numerals
from plat_core.data.reading.rows import RowReader
from plat_core.data.reading.table import Table
from plat_core.errors import InputError, name_some
from plat_core.progress import Progress

_SERIES_BEGINS, _SERIES_ENDS = "!series_matrix_table_begin", "!series_matrix_table_end"


def open_text_table(
    text: Text, *, decimal: Decimal | None, known_ids: Collection[str], progress: Progress
) -> Table:
    lines = _first_lines(text, least=15)
    delimiter = find_delimiter(lines)

    def split(lines: list[str]) -> list[list[str]]:
        rows = map(tidy_all, split_rows("".join(lines), delimiter, text.name))
        return [row for row in rows if any(row)]

    if not (rows := split(lines)):
        raise InputError(f"{text.name} is empty. Export or download it again.")
    declared, series = _gct_sizes(rows), any(row[0] == _SERIES_BEGINS for row in rows)
    if declared:
        rows += split(_first_lines(text, least=declared[3]))
        layout = _gct_layout(rows, declared, text.name)
    elif series:
        layout = _series_layout(rows, text.name)
    else:
        layout = find_layout(rows, text.name, known_ids)

    def check(height: int, skipped: list[str]) -> None:
        if declared and height != declared[0]:
            raise InputError(
                f"The second line of {text.name} promises {declared[0]:,} genes, but there are {height:,}. "
                "If the file is complete, correct that line."
            )
        if series and _SERIES_ENDS not in skipped:
            raise InputError(f"{text.name} is cut short before the end of its table. Download it again.")

    body = rows[layout.start :]
    # The rows are written out again, so that one routine reads them and all the later ones.
    first_lines = io.StringIO()
    csv.writer(first_lines, delimiter=delimiter, lineterminator="\n").writerows(body)
    reader = RowReader(
        text=text,
        first_lines=first_lines.getvalue(),
        columns=layout.columns,
        numerals=Numerals(text.name, delimiter, decimal),
        check=check,
        progress=progress,
    )
    titles = name_some(repr(title[:60]) for title in layout.titles)
    full_rows = [row for row in body if len(row) > 1]
    return Table(
        name=text.name,
        columns=layout.columns,
        numeric=layout.numeric,
        preview=lambda column: [row[column] if column < len(row) else "" for row in full_rows],
        height=len(body) * max(text.least_size // sum(map(len, lines)), 1),
        load=reader.load,
        header_rows=layout.header_rows,
        genes_in="rows" if declared or series else None,
        notices=[f"Skipped lines above the table in {text.name}: {titles}."] if titles else [],
    )


def _first_lines(text: Text, *, least: int) -> list[str]:
    """Enough of the next lines to show the layout: more where they are short. Quotes end with them."""
    lines: list[str] = []
    rows = size = quotes = 0
    while len(lines) < 20_000 and size < 2**26 and (line := text.line()):
        lines.append(line)
        size += len(line)
        quotes += line.count('"')
        rows += not is_comment(line) and bool(line.strip(" \t,;\n"))
        if rows >= least + 20 * (quotes % 2) and (rows >= 200 or size > 16_000):
            break
    return lines


def _gct_sizes(rows: list[list[str]]) -> tuple[int, int, int, int] | None:
    """The numbers of genes, samples, columns about genes and rows about samples that a GCT file declares."""
    if len(rows) < 3 or not re.fullmatch(r"#1\.[23]", rows[0][0]):
        return None
    sizes = [int(size) for size in re.findall(r"\d{1,9}", " ".join(rows[1]))]
    if len(sizes) == 2:
        sizes += [1, 0]
    return (sizes[0], sizes[1], sizes[2], sizes[3]) if len(sizes) == 4 else None


def _gct_layout(rows: list[list[str]], declared: tuple[int, int, int, int], file_name: str) -> Layout:
    _, samples, details, descriptions = declared
    columns = rows[2]
    if (found := sum(map(bool, columns[1 + details :]))) != samples:
        raise InputError(
            f"The second line of {file_name} promises {samples:,} samples, but there are {found:,}. "
            "If the file is complete, correct that line."
        )
    return Layout(
        columns=columns,
        numeric=[place > details for place in range(len(columns))],
        start=3 + descriptions,
        header_rows=[(row[0], row + [""] * (len(columns) - len(row))) for row in rows[3 : 3 + descriptions]],
        titles=[],
    )


def _series_layout(rows: list[list[str]], file_name: str) -> Layout:
    header = [row[0] for row in rows].index(_SERIES_BEGINS) + 1
    if header + 1 >= len(rows) or rows[header + 1][0] == _SERIES_ENDS:
        raise InputError(
            f"{file_name} describes the samples but holds no expression values, as is usual for sequencing. "
            "Download the counts from the supplementary files on the series' GEO page, and give this file "
            "as their sample sheet."
        )
    columns = rows[header]
    return Layout(
        columns=columns,
        numeric=[place > 0 for place in range(len(columns))],
        start=header + 1,
        header_rows=list(series_descriptions(rows, len(columns)).items()),
        titles=[],
    )


def series_descriptions(rows: list[list[str]], width: int) -> dict[str, list[str]]:
    """What a series matrix says of its samples: for each fact, its name and then each sample's cell.

    A sample that lacks one characteristic has its later ones moved up a line, so they are placed by key.
    """
    facts: dict[str, list[str]] = {}
    for row in rows:
        field = row[0].removeprefix("!Sample_")
        if field == row[0] or field.startswith("contact_"):
            continue
        for place, cell in enumerate(row[1:width], start=1):
            key, colon, value = cell.partition(":")
            if not (colon and field.startswith("characteristics")):
                key, value = field, cell
            if cell:
                cells = facts.setdefault(key.strip(), [key.strip()] + [""] * (width - 1))
                cells[place] = cells[place] or value.strip()
    return facts
