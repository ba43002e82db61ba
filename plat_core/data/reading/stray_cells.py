"""Refuse a worksheet that has a cell far from its table.

The workbook library makes room for every cell up to the last one, so a stray key stroke in the last row
costs gigabytes. Where a format is XML, each row's end is found in its text before the library sees it.
"""

import re
import zipfile
from collections.abc import Iterable, Iterator
from html import unescape
from pathlib import PurePosixPath
from xml.etree import ElementTree

import numpy as np
from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from plat_core.data import limits
from plat_core.errors import InputError

_REFERENCE = re.compile(rb' r="([A-Z]{1,3}\d+)"')

RowEnds = Iterable[tuple[int, int]]
"""The row and the column of the last filled cell in each filled row, counted from 0."""


def refuse_stray_cell(ends: RowEnds, *, worksheet: str, file_name: str) -> None:
    cells = np.array(list(ends), np.int64).reshape(-1, 2)
    if not len(cells):
        return
    table = np.array([len(cells), np.quantile(cells[:, 1], 0.75, method="lower") + 1])
    if (cells.max(axis=0) + 1).prod() > max(limits.MOST_EMPTY_CELLS, 4 * table.prod()):
        stray = xl_rowcol_to_cell(*cells[(cells / table).max(axis=1).argmax()].tolist())
        raise InputError(
            f"The cell {stray} in the worksheet {worksheet} of {file_name} lies far from the table. "
            "Clear it, and save the workbook again."
        )


def xlsx_row_ends(archive: zipfile.ZipFile, worksheet: str) -> Iterator[tuple[int, int]]:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    link = {each.get("name"): value for each in sheets for key, value in each.items() if key.endswith("}id")}
    target = {each.get("Id"): each.attrib["Target"] for each in links}[link[worksheet]]
    xml = archive.read(str(PurePosixPath("/xl", target)).lstrip("/"))
    start = 0
    for closing in re.finditer(rb"row>", xml):
        # A cell that is only formatted has no value, and takes no room.
        value = max(xml.rfind(mark, start, closing.start()) for mark in (b"v>", b"is>"))
        if value >= 0 and (cell := _REFERENCE.match(xml, xml.rfind(b' r="', start, value))):
            yield xl_cell_to_rowcol(cell[1].decode())
        start = closing.end()


def ods_row_ends(archive: zipfile.ZipFile) -> Iterator[tuple[str, RowEnds]]:
    """Each worksheet's name and row ends. This format writes a run of like rows or cells once."""
    for table in archive.read("content.xml").split(b"<table:table ")[1:]:
        ends, height = [], 0
        for row in re.split(rb"<table:table-row(?=[ >])", table)[1:]:
            height += sum(map(int, re.findall(rb'number-rows-repeated="(\d+)"', row))) or 1
            if (value := row.rfind(b"office:value-type")) >= 0:
                runs = re.findall(rb'number-columns-repeated="(\d+)"', row[:value])
                written = len(re.findall(rb"<table:(?:covered-)?table-cell", row[:value]))
                ends.append((height - 1, written + sum(int(run) - 1 for run in runs) - 1))
        name = re.search(rb'table:name="([^"]*)"', table)
        yield unescape(name[1].decode(errors="replace")) if name else "", ends


def loaded_row_ends(rows: Iterable[list], first_column: int) -> Iterator[tuple[int, int]]:
    """For the binary formats, from the library's rows, which start at the top of the worksheet."""
    for place, row in enumerate(rows):
        if row.count("") < len(row):
            last = next(column for column in reversed(range(len(row))) if row[column] != "")
            yield place, first_column + last
