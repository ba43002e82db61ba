"""Read a sample sheet, a CLS file or a probe table as rows of text."""

import re
import statistics
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from plat_core.data import limits
from plat_core.data.reading.cells import find_delimiter, is_comment, split_rows, tidy_all
from plat_core.data.reading.files import Text, file_kind, open_text
from plat_core.data.reading.names import is_heading, made_unique
from plat_core.data.reading.parquet import open_parquet
from plat_core.data.reading.text_table import series_descriptions
from plat_core.data.reading.workbook import read_worksheets, with_merged_rows, with_values
from plat_core.errors import InputError
from plat_core.progress import silent


@dataclass(frozen=True, kw_only=True)
class Sheet:
    """A table of text.

    Attributes
    ----------
    rows : list
        The header, and then the other rows at its width.
    by_position : bool
        The rows have no ids and follow the order of the samples, as in a CLS file.
    """

    name: str
    rows: list[list[str]]
    worksheet: str | None = None
    by_position: bool = False
    notices: tuple[str, ...] = ()

    @cached_property
    def columns(self) -> dict[str, list[str]]:
        """The cells below each heading. Every column gets a heading of its own."""
        headings = made_unique([name or f"column {place + 1}" for place, name in enumerate(self.rows[0])])
        return {heading: [row[place] for row in self.rows[1:]] for place, heading in enumerate(headings)}

    @cached_property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows[1:], columns=list(self.columns), dtype=object)

    def turned(self) -> "Sheet":
        """The same sheet, if its samples are in columns."""
        rows = [list(column) for column in zip(*self.rows, strict=True)]
        notice = f"Read {self.name} with a column for each sample."
        return Sheet(name=self.name, rows=rows, worksheet=self.worksheet, notices=(*self.notices, notice))

    def likely_ids(self) -> list[str]:
        """The cells that may be sample ids, whichever way round the sheet is."""
        across = self.rows[0][1:] if len(self.rows[0]) > len(self.rows) else []
        return [*across, *(cell for column in self.id_columns()[:5] for cell in self.columns[column] if cell)]

    def id_columns(self) -> list[str]:
        """The columns that could hold ids: those named so first, then those whose cells mostly differ."""
        height = len(self.rows) - 1
        named = [name for name in self.columns if is_heading(name)]
        # A column of row numbers would pair numbered samples by position.
        numbering = [[str(row + start) for row in range(height)] for start in (0, 1)]
        return named + [
            name
            for place, (name, cells) in enumerate(self.columns.items())
            if name not in named
            and len(set(cells)) > (0.3 if place == 0 else 0.8) * height
            and not (named and cells in numbering)
        ]


def read_sheets(path: Path, worksheet: str | None = None) -> list[Sheet]:
    """The tables in a file: one, or one for each worksheet that is filled."""
    kind = file_kind(path)
    if kind == "text":
        with open_text(path) as text:
            sheets = [_text_sheet(text, None)]
    elif kind == "workbook":
        worksheets = read_worksheets(path, worksheet)
        # A worksheet of expression values has the samples' ids too, and says nothing about them.
        values = [found.name for found in with_values(worksheets) if found.mostly_numbers()]
        worksheets = [found for found in worksheets if found.name not in values] or worksheets
        sheets = [
            _text_sheet(with_merged_rows(path, found).as_text(path.name), found.name) for found in worksheets
        ]
    elif kind == "parquet":
        with open_parquet(path, silent) as table:
            columns = table.load([], range(len(table.columns))).texts.values()
        sheets = [Sheet(name=path.name, rows=[table.columns, *map(list, zip(*columns, strict=True))])]
    else:
        raise InputError(f"{path.name} is an h5ad file. Give it as the expression file; it needs no sheet.")
    if not (sheets := [sheet for sheet in sheets if len(sheet.rows) > 1]):
        raise InputError(
            f"{path.name} has no rows below a header. Check that it is the right file, and complete."
        )
    return sheets


def _text_sheet(text: Text, worksheet: str | None) -> Sheet:
    content = text.line() + "".join(text.blocks(2**20, most=limits.MOST_SHEET_BYTES))
    lines = [line for line in content.split("\n", 2000)[:2000] if line.strip()]
    if len(lines) > 2 and re.fullmatch(r"\d+\s+\d+\s+1", lines[0].strip()) and lines[1].startswith("#"):
        return _cls_sheet(text.name, lines)
    rows = list(map(tidy_all, split_rows(content, find_delimiter(lines[:400]), text.name)))
    if accessions := next((row for row in rows[:2000] if row[0] == "!Sample_geo_accession"), None):
        facts = series_descriptions(rows, len(accessions)).values()
        return Sheet(name=text.name, rows=[list(row) for row in zip(*facts, strict=True)])
    if not (rows := [row for row in rows if any(row)]):
        return Sheet(name=text.name, rows=[])
    start = _find_header(rows)
    header, body = rows[start], [row for row in rows[start + 1 :] if any(row[1:]) or not is_comment(row[0])]
    if body and all(len(row) == len(header) + 1 for row in body) and any(row[-1] for row in body):
        header = ["", *header]  # R leaves out the header's first cell
    for row in body:
        if any(row[len(header) :]) and not is_comment(row[0]) and _filled(row) >= _filled(header):
            raise InputError(
                f"The row {row[0]} of {text.name} has {len(row)} cells where the header has {len(header)}. "
                "Put quotes around a value that holds the separator."
            )
    table = [row[: len(header)] + [""] * (len(header) - len(row)) for row in (header, *body)]
    used = [place for place in range(len(header)) if any(row[place] for row in table)]
    rows = table if len(used) == len(header) else [[row[place] for place in used] for row in table]
    return Sheet(name=text.name, rows=rows, worksheet=worksheet)


def _filled(row: list[str]) -> int:
    return len(set(row) - {""})


def _find_header(rows: list[list[str]]) -> int:
    """The first row that is as full as the table, preferring one that names a column of ids."""
    start = next((place for place, row in enumerate(rows) if not is_comment(row[0])), 0)
    # QIIME and others mark the header itself with a #. Then the row below has values that come again.
    if (
        start
        and len(rows[start - 1]) == len(rows[start])
        and not any(cell and is_heading(cell) for cell in rows[start])
    ):
        below = rows[start + 1 : start + 200]
        if any(
            cell and cell == other for row in below for cell, other in zip(rows[start], row, strict=False)
        ):
            rows[start - 1][0] = rows[start - 1][0].lstrip("# ")
            return start - 1
    top = rows[start : start + 200]
    usual = statistics.median_high(map(_filled, top))
    for place, row in enumerate(top[:30]):
        for column, cell in enumerate(row):
            later = (other[column] for other in top[place + 1 :] if column < len(other))
            if (
                cell
                and is_heading(cell)
                and sum(map(bool, row)) >= usual
                and not is_comment(row[0])
                and cell not in later
            ):
                return start + place
    width = statistics.median_high(map(len, top))
    return start + next(
        place
        for place, row in enumerate(top)
        if _filled(row) + (not row[0] or len(row) == width - 1) >= usual
    )


def _cls_sheet(file_name: str, lines: list[str]) -> Sheet:
    """GenePattern's class file: two counts, the classes' names, and a code or a name for each sample."""
    classes, codes = lines[1][1:].split(), " ".join(lines[2:]).split()
    distinct, notices = list(dict.fromkeys(codes)), []
    if set(distinct) <= set(classes) and not all(code.isdecimal() for code in distinct):
        meaning = {code: code for code in distinct}
    elif set(distinct) <= {str(code) for code in range(len(classes))}:
        meaning = {str(code): name for code, name in enumerate(classes)}
    elif len(distinct) == len(classes):
        numbered = all(code.isdecimal() for code in distinct)
        meaning = dict(zip(sorted(distinct, key=int) if numbered else distinct, classes, strict=True))
    else:
        raise InputError(
            f"{file_name} names {len(classes)} classes but uses {len(distinct)}. Correct its second line."
        )
    if any(code != name for code, name in meaning.items()):
        pairs = ", ".join(f"{code} as {name}" for code, name in meaning.items())
        notices.append(f"Read the codes in {file_name} in the order of the samples: {pairs}.")
    rows = [["class"], *([meaning[code]] for code in codes)]
    return Sheet(name=file_name, rows=rows, by_position=True, notices=tuple(notices))
