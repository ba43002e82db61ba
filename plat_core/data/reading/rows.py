"""Stream the rows of a text table into one matrix, several blocks at a time."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import compress

import numpy as np

from plat_core.data import limits
from plat_core.data.reading.cells import Cells, is_comment, split_rows, tidy
from plat_core.data.reading.files import Text
from plat_core.data.reading.names import is_total
from plat_core.data.reading.numerals import Numerals, is_number
from plat_core.data.reading.table import Body, RowStack
from plat_core.errors import InputError, name_some
from plat_core.progress import Progress

_BLOCK_CHARACTERS = 2**20
_REMARK = re.compile(r":(\s|$)|\S+ \S+ \S")
_WORKERS = min(4, os.cpu_count() or 1)


@dataclass(frozen=True, kw_only=True)
class _Block:
    body: Body
    skipped: list[str]


@dataclass(frozen=True, kw_only=True)
class RowReader:
    """Reads what is below a table's header.

    Attributes
    ----------
    first_lines : str
        The rows that were already taken from ``text`` to find the header.
    check : callable
        Is given the number of rows and the lines that held no values, to refuse a table that is cut short.
    """

    text: Text
    first_lines: str
    columns: list[str]
    numerals: Numerals
    check: Callable[[int, list[str]], None]
    progress: Progress

    def load(self, values: Sequence[int], texts: Sequence[int]) -> Body:
        wanted = np.zeros(len(self.columns), bool)
        wanted[list(values)] = True
        stack = RowStack(len(values))
        cells: dict[int, list[str]] = {column: [] for column in texts}
        text_rows, skipped, barren = [], [], 0
        for block, share in self._read_blocks(lambda source: self._read(source, wanted, texts)):
            stack.add(block.body.values, share_done=share)
            for column, found in block.body.texts.items():
                cells[column] += found
            text_rows += block.body.text_rows
            skipped += block.skipped
            barren += not len(block.body.values)
            if len(skipped) + len(text_rows) > 1000 or barren > 8:
                raise InputError(f"Long stretches of {self.text.name} hold no numbers. Give only the table.")
            self.progress(share, f"Reading {self.text.name}: {stack.height:,} rows")
        self.check(stack.height, skipped)
        notices = self.numerals.notices()
        if remarks := [repr(line[:60]) for line in skipped if not is_comment(line)]:
            notices.append(f"Skipped lines of {self.text.name} that hold no values: {name_some(remarks)}.")
        return Body(values=stack.finish(), texts=cells, text_rows=text_rows, notices=notices)

    def _read_blocks(self, read: Callable[[str], _Block]) -> Iterator[tuple[_Block, float]]:
        """Each block in order, with the share of the file that had been read by its end."""
        blocks = self.text.blocks(_BLOCK_CHARACTERS, most=limits.MOST_UNPACKED_BYTES)
        # A short first block is read alone, because it settles the decimal mark for the others.
        first = self.text.stream.read(_BLOCK_CHARACTERS // 8) + self.text.line()
        yield read(self.first_lines + first), self.text.share_read()
        waiting: deque[tuple[Future[_Block], float]] = deque()
        with ThreadPoolExecutor(_WORKERS) as pool:
            for block in blocks:
                waiting.append((pool.submit(read, block), self.text.share_read()))
                if len(waiting) > 2 * _WORKERS:
                    future, share = waiting.popleft()
                    yield future.result(), share
            yield from ((future.result(), share) for future, share in waiting)

    def _read(self, text: str, wanted: np.ndarray, texts: Sequence[int]) -> _Block:
        delimiter, width = self.numerals.delimiter, len(self.columns)
        skipped: list[str] = []
        if (cells := Cells.of_text(text, delimiter, width)) is None:
            rows = split_rows(text.replace("\0", ""), delimiter, self.text.name)
            cells = Cells.of_rows(list(self._even_rows(rows, skipped)), width)
        values, words = self.numerals.parse(cells, wanted)
        found = {column: cells.column(column) for column in dict.fromkeys(texts)}
        names = found[texts[0]] if texts else [""] * len(values)
        kept = np.ones(len(values), bool)
        text_rows = []
        for row in np.flatnonzero(words.any(axis=1) | np.isnan(values).all(axis=1)).tolist():
            row_cells = cells.row(row)
            value_cells = list(compress(row_cells, wanted))
            if not words[row].any():
                # A row without values is a gene that was not measured, unless its name is a remark.
                if names[row] and not is_comment(names[row]) and " " not in names[row]:
                    continue
                skipped += filter(None, [names[row]])
            elif (
                words[row].sum() > 1 and np.isnan(values[row]).all() and not any(map(is_number, value_cells))
            ):
                text_rows.append((names[row], value_cells))
            else:
                column = np.flatnonzero(wanted)[words[row].argmax()]
                raise InputError(
                    f"{self.text.name} has {row_cells[column][:60]!r} where a number belongs, in the row "
                    f"{names[row]} and the column {self.columns[column]}. Put the number there, or leave the "
                    "cell empty."
                )
            kept[row] = False
        if not kept.all():
            values, found = values[kept], {column: list(compress(found[column], kept)) for column in found}
        return _Block(body=Body(values=values, texts=found, text_rows=text_rows), skipped=skipped)

    def _even_rows(self, rows: Iterable[list[str]], skipped: list[str]) -> Iterator[list[str]]:
        """Rows at the header's width. Remarks are set aside; a row with cells lost or gained is refused."""
        width = len(self.columns)
        named = max((place + 1 for place, name in enumerate(self.columns) if name), default=width)
        for row in rows:
            if named <= len(row) and not "".join(row[width:]).strip():
                yield row[:width] + [""] * (width - len(row))
            elif (
                is_comment(row[0])
                or is_total(tidy(row[0]))
                or _REMARK.search(row[0])
                or not any(is_number(tidy(cell)) for cell in row[1:])
            ):
                skipped.append(tidy(" ".join(row)))
            else:
                cause = "the file is cut short" if len(row) < width else "a name holds the separator"
                raise InputError(
                    f"The row {tidy(row[0])[:60]} of {self.text.name} has {len(row):,} cells where the "
                    f"header has {width:,}. Perhaps {cause}. Mend that row, or export the table again."
                )
