"""Write tables that are safe to open in a spreadsheet: a name such as ``=SUM(1)`` stays text."""

import io
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

# A number with a sign, or a sign alone, is no formula.
_FORMULA = re.compile(r"(?![+-]?[\d.]*$)\s*[=+\-@]")


def _as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def to_csv(table: pd.DataFrame) -> bytes:
    """The columns as UTF-8 CSV, with an apostrophe before any text that a spreadsheet would run."""
    guarded = table.apply(lambda column: column if column.dtype.kind in "biuf" else column.map(_as_text))
    return guarded.rename(columns=_as_text).to_csv(index=False).encode()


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
