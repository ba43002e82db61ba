"""Worksheets as tab-separated text, so that one reader finds the table in both."""

import csv
import io
import statistics
import zipfile
import zlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import ParseError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    load_workbook,
)

from plat_core.data import limits
from plat_core.data.labels import plain_form
from plat_core.data.reading.files import Text, check_unpacked_size, damaged, open_binary
from plat_core.data.reading.stray_cells import loaded_row_ends, ods_row_ends, refuse_stray_cell, xlsx_row_ends
from plat_core.errors import InputError, name_some

_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, ParseError, KeyError)


@dataclass(frozen=True)
class Worksheet:
    name: str
    rows: list[list]

    def numbers(self) -> int:
        """About how many cells hold a number, also one that is stored as text."""
        top = self.rows[:50]
        found = sum(str(cell)[-1:].isdigit() and not str(cell)[0].isalpha() for row in top for cell in row)
        return found * len(self.rows) // len(top)

    def mostly_numbers(self) -> bool:
        """Whether the last rows have only numbers beside their names."""
        words = [sum(isinstance(cell, str) and cell != "" for cell in row) for row in self.rows[-20:]]
        return statistics.median(words) <= max(1, len(self.rows[0]) / 5) and len(self.rows[0]) > 6

    def has_fractions(self) -> bool:
        return any(isinstance(cell, float) and not cell.is_integer() for row in self.rows for cell in row)

    def as_text(self, file_name: str) -> Text:
        stream = io.StringIO()
        csv.writer(stream, delimiter="\t", lineterminator="\n").writerows(
            [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row]
            for row in self.rows
        )
        size = stream.tell()
        stream.seek(0)
        return Text(file_name, size, stream, lambda: stream.tell() / size)


def with_values(worksheets: list[Worksheet]) -> list[Worksheet]:
    """The worksheets that have about as many numbers as any."""
    most = max(worksheet.numbers() for worksheet in worksheets)
    return [worksheet for worksheet in worksheets if worksheet.numbers() >= 0.8 * most]


def worksheet_names(path: Path) -> list[str]:
    return _open(path).sheet_names


def read_worksheets(path: Path, name: str | None) -> list[Worksheet]:
    """The worksheet of this name, or else all that hold anything."""
    workbook = _open(path)
    names = [found for found in workbook.sheet_names if name is None or plain_form(found) == plain_form(name)]
    if not names:
        raise InputError(
            f"{path.name} has no worksheet {name!r}. Choose from {name_some(workbook.sheet_names, most=20)}."
        )
    sheets = [Worksheet(found, _load_sheet(workbook, path, found).to_python()) for found in names]
    if not (filled := [sheet for sheet in sheets if sheet.rows]):
        raise InputError(f"The worksheet {name_some(names)} of {path.name} is empty.")
    return filled


def with_merged_rows(path: Path, worksheet: Worksheet) -> Worksheet:
    """Give every row the value of a cell that is merged down its column, as a class is over its samples."""
    try:
        sheet = _open(path).get_sheet_by_name(worksheet.name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return worksheet
    except CalamineError as error:
        raise damaged(path, error) from error
    rows, (first_row, first_column) = [list(row) for row in worksheet.rows], sheet.start or (0, 0)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        column = left - first_column
        if left == right and top >= first_row and 0 <= column < len(rows[0]):
            for row in rows[top - first_row + 1 : bottom - first_row + 1]:
                row[column] = rows[top - first_row][column]
    return Worksheet(worksheet.name, rows)


def _open(path: Path) -> CalamineWorkbook:
    with open_binary(path) as file:
        try:
            if zipfile.is_zipfile(file):
                archive = zipfile.ZipFile(file)
                size = sum(part.file_size for part in archive.infolist())
                check_unpacked_size(path.name, size, most=limits.MOST_WHOLE_FILE_BYTES)
                # OpenDocument's worksheets are all loaded as the file opens.
                for name, ends in ods_row_ends(archive) if "content.xml" in archive.namelist() else ():
                    refuse_stray_cell(ends, worksheet=name, file_name=path.name)
            file.seek(0)
            return load_workbook(file)
        except _DAMAGE as error:
            raise damaged(path, error) from error


def _load_sheet(workbook: CalamineWorkbook, path: Path, name: str) -> CalamineSheet:
    refuse = partial(refuse_stray_cell, worksheet=name, file_name=path.name)
    with open_binary(path) as file:
        try:
            if (
                zipfile.is_zipfile(file)
                and "xl/workbook.xml" in (archive := zipfile.ZipFile(file)).namelist()
            ):
                refuse(xlsx_row_ends(archive, name))
                return workbook.get_sheet_by_name(name, load_merged_cells=False)
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        except _DAMAGE as error:
            raise damaged(path, error) from error
    if sheet.start:
        refuse(loaded_row_ends(sheet.iter_rows(), sheet.start[1]))
    return sheet
