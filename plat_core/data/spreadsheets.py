"""Write tables that are safe to open in a spreadsheet: a name such as ``=SUM(1)`` stays text."""

import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from plat_core.paths import staged_output

# A number with a sign, or a sign alone, is no formula.
_FORMULA = re.compile(r"(?![+-]?[\d.]*$)\s*[=+\-@]")


def _as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write a workbook to ``.xlsx``, tabs to ``.tsv``, and CSV to any other name.

    To check the place before the table is worked out, give it the draft of a ``staged_output``.
    """
    suffix = path.suffix.lower()
    with staged_output(path) as draft:
        if suffix == ".xlsx":
            draft.write_bytes(to_excel({"PLAT": table}))
        else:
            draft.write_bytes(to_csv(table, separator="\t" if suffix == ".tsv" else ","))


def to_csv(table: pd.DataFrame, *, separator: str = ",") -> bytes:
    """The columns as UTF-8 CSV, with an apostrophe before any text that a spreadsheet would run."""
    guarded = table.apply(lambda column: column if column.dtype.kind in "biuf" else column.map(_as_text))
    return guarded.rename(columns=_as_text).to_csv(index=False, sep=separator).encode()


def to_excel(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """The columns of each table on a sheet of one workbook, with all text stored as text."""
    workbook = io.BytesIO()
    with pd.ExcelWriter(workbook, engine="xlsxwriter") as writer:
        for name, table in sheets.items():
            sheet = writer.book.add_worksheet(name)
            sheet.add_write_handler(str, _write_text)
            table.to_excel(writer, sheet_name=name, index=False, freeze_panes=(1, 0))
    return workbook.getvalue()


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> int:
    return sheet.write_string(row, column, text, *style) if text else sheet.write_blank(row, column, None)
