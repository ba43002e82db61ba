"""Split lines of text into cells."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from plat_core.errors import InputError

_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\u200b\ufeff]")
_NUMERAL = re.compile(r"[-+\d.,eE\s]+")
_QUOTE, _LINE_FEED = b'"\n'


def tidy(cell: str) -> str:
    """A cell without its padding and its invisible characters."""
    if cell.isascii() and cell.isprintable():
        return cell.strip()
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).split())


def tidy_all(cells: list[str]) -> list[str]:
    joined = "".join(cells)
    return (
        cells if joined.isascii() and joined.isprintable() and " " not in joined else list(map(tidy, cells))
    )


def cell_texts(values: list[Any]) -> list[str]:
    return tidy_all(values) if set(map(type, values)) == {str} else list(map(cell_text, values))


def cell_text(value: object) -> str:
    """A typed cell as a text file would hold it."""
    if value is None or value is pd.NA or (isinstance(value, float) and np.isnan(value)):
        return ""
    return tidy(str(int(value) if isinstance(value, float) and value.is_integer() else value))


def matching(texts: pa.Array, pattern: str) -> np.ndarray:
    """Mark the texts that match in full. On a whole column, Arrow does so many times faster than ``re``."""
    return pc.match_substring_regex(texts, f"^(?:{pattern})$").to_numpy(zero_copy_only=False)


def is_comment(line: str) -> bool:
    return line.lstrip('"').startswith(("#", "!", "^", "```"))


def find_delimiter(lines: Sequence[str]) -> str:
    """The character between cells: a tab if most lines have one, else the one that splits them best."""
    lines = [line[:2000] for line in lines if line.strip() and not is_comment(line)][-50:]
    usual = [mark for mark in "\t,;| " if 2 * sum(mark in line for line in lines) >= len(lines)]
    if "\t" not in usual and {",", ";"} <= set(usual):
        return max(",;", key=lambda mark: _clean_share(lines, mark))
    return usual[0] if usual else "\t"


def split_rows(text: str, delimiter: str, file_name: str) -> list[list[str]]:
    """The cells of each line that has any."""
    # Series matrices and featureCounts have cells longer than the csv module's default limit.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    lines: Iterable[str] = io.StringIO(text, newline=None)
    if delimiter == " ":
        lines = (line.rstrip(" \n") + "\n" for line in lines)
    rows = [
        row for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True) if "".join(row).strip()
    ]
    if '"' in text:
        for cell in (cell for row in rows for cell in row if "\n" in cell and delimiter in cell):
            if delimiter != " " and cell.count(delimiter) >= len(rows[len(rows) // 2]) - 1:
                raise InputError(
                    f"In {file_name}, a quotation mark before {cell[:30]!r} is never closed, which runs "
                    "several lines together. Remove it."
                )
    return rows


def _clean_share(lines: Sequence[str], delimiter: str) -> float:
    other = ",;".replace(delimiter, "")
    cells = [cell for row in csv.reader(lines, delimiter=delimiter) for cell in row]
    return sum(other not in cell or bool(_NUMERAL.fullmatch(cell)) for cell in cells) / len(cells)


@dataclass(frozen=True)
class Cells:
    """A block of rows, as places in its text.

    CSV readers build each column apart, and that is most of their time on a table with thousands of columns.
    Here all of a block's numbers are handed to Arrow as one array that points into the text.

    Attributes
    ----------
    bounds : array of shape (rows, columns, 2)
        Where each cell starts and ends in ``data``.
    """

    data: bytes
    bounds: np.ndarray

    @classmethod
    def of_text(cls, text: str, delimiter: str, width: int) -> "Cells | None":
        """Split text whose lines all have ``width`` cells and simple quotes. Other text gives None."""
        data = (text if text.endswith("\n") else text + "\n").encode()
        codes = np.frombuffer(data, np.uint8)
        line_ends = codes == _LINE_FEED
        lines = np.count_nonzero(line_ends)
        ends = np.flatnonzero(line_ends | (codes == ord(delimiter)))
        quotes = np.flatnonzero(codes == _QUOTE) if b'"' in data else ends[:0]
        if len(quotes) and len(ends) != lines * width:
            ends = ends[np.searchsorted(quotes, ends) % 2 == 0]
        if len(ends) != lines * width or (codes[ends[width - 1 :: width]] != _LINE_FEED).any():
            return None
        bounds = _between(ends)
        if len(quotes):
            opened = np.flatnonzero(codes[bounds[:, 0]] == _QUOTE)
            if not np.array_equal((bounds[opened] - (0, 1)).ravel(), quotes):
                return None
            bounds[opened] += (1, -1)
        return cls(data, bounds.reshape(lines, width, 2))

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[str]], width: int) -> "Cells":
        data = "".join("\0".join(row) + "\0" for row in rows).encode()
        ends = np.flatnonzero(np.frombuffer(data, np.uint8) == 0)
        return cls(data, _between(ends).reshape(len(rows), width, 2))

    def column(self, column: int) -> list[str]:
        return self._texts(self.bounds[:, column])

    def row(self, row: int) -> list[str]:
        return self._texts(self.bounds[row])

    def _texts(self, bounds: np.ndarray) -> list[str]:
        buffers = [None, pa.py_buffer(np.ascontiguousarray(bounds)), pa.py_buffer(self.data)]
        with_gaps = pa.Array.from_buffers(pa.string(), max(bounds.size - 1, 0), buffers)
        return tidy_all(with_gaps.take(np.arange(0, bounds.size, 2)).to_numpy(zero_copy_only=False).tolist())

    def strings(self, wanted: np.ndarray) -> pa.Array:
        """Every cell and the gap after it, without a copy. The gaps and the cells not wanted are null."""
        valid = np.packbits(wanted.astype("<u2").ravel().view(bool), bitorder="little")
        buffers = [pa.py_buffer(part) for part in (valid, self.bounds, self.data)]
        return pa.Array.from_buffers(pa.string(), self.bounds.size - 1, buffers)


def _between(ends: np.ndarray) -> np.ndarray:
    bounds = np.empty((len(ends), 2), np.int32)
    bounds[:1, 0], bounds[:, 1] = 0, ends
    np.add(ends[:-1], 1, out=bounds[1:, 0], casting="unsafe")
    return bounds
