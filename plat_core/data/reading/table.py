"""What the readers of each format hand to the stages after them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from plat_core.data import limits

Orientation = Literal["rows", "columns"]


@dataclass(frozen=True, kw_only=True)
class Body:
    """The rows of a table.

    Attributes
    ----------
    values : array of shape (rows, the value columns asked for)
    texts : dict
        The cells of each text column that was asked for, by its position.
    text_rows : list
        The name and value cells of each row that held words throughout.
    """

    values: np.ndarray
    texts: dict[int, list[str]]
    text_rows: list[tuple[str, list[str]]] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Table:
    """A table whose top has been looked at, and whose rows are still to be loaded.

    Attributes
    ----------
    numeric : list of bool
        Whether each column holds numbers.
    preview : callable
        Gives the first cells of a column.
    height : int
        About how many rows there are.
    load : callable
        Takes the positions of the value columns, and of the text columns with the rows' names first.
    header_rows : list
        The name and cells of each row beside the header that describes the columns.
    genes_in : {"rows", "columns"} or None
        Set where the format fixes it.
    """

    name: str
    columns: list[str]
    numeric: list[bool]
    preview: Callable[[int], list[str]]
    height: int
    load: Callable[[Sequence[int], Sequence[int]], Body]
    header_rows: list[tuple[str, list[str]]] = field(default_factory=list)
    genes_in: Orientation | None = None
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Matrix:
    """Values with the names of both sides. Gene names may still repeat, or name no gene.

    Attributes
    ----------
    values : array of shape (genes, samples)
        Later stages change it in place.
    symbols : list of str
        A symbol for each gene, or an empty list.
    samples : DataFrame
        What is known about each sample, indexed by its id.
    genes_in : {"rows", "columns"}
        How the file lay.
    """

    values: np.ndarray
    genes: list[str]
    symbols: list[str]
    samples: pd.DataFrame
    notices: list[str]
    genes_in: Orientation = "rows"


def empty_matrix(height: int, width: int, *, single: bool = False) -> np.ndarray:
    """Room for values whose number is known, in single precision if asked for or if they are many."""
    return np.empty((height, width), np.float32 if single or height * width > limits.LARGE_CELLS else float)


class RowStack:
    """One matrix that grows in place as rows arrive, and turns to single precision once it is large."""

    def __init__(self, width: int) -> None:
        self.height = 0
        self._values = np.empty((0, width))

    @np.errstate(over="ignore")  # too large for single precision is infinite, which later stages report
    def add(self, rows: np.ndarray, *, share_done: float) -> None:
        start, width = self.height, self._values.shape[1]
        self.height += len(rows)
        expected = int(self.height / max(share_done, 1e-6))
        # The forecast is rough, so it refuses only what is far past the limits.
        least = max(self.height, expected // 2 if self.height * width > limits.LARGE_CELLS else 0)
        limits.check_size(genes=max(least, width), samples=min(least, width))
        if self.height * width > limits.LARGE_CELLS and self._values.dtype == np.float64:
            self._values = self._values[:start].astype(np.float32)
        if not start:
            # Memory that is never written costs nothing, so a generous first guess is free.
            room = min(expected + expected // 10, limits.LARGE_CELLS // max(width, 1))
            self._values = np.empty((max(room, self.height), width), self._values.dtype)
        elif self.height > len(self._values):
            room = max(self.height, min(expected + expected // 50, 2 * self.height))
            self._values.resize((room, width), refcheck=False)
        self._values[start : self.height] = rows

    def finish(self) -> np.ndarray:
        self._values.resize((self.height, self._values.shape[1]), refcheck=False)
        return self._values


def keep_rows(values: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Move the rows at these rising positions to the top, in place: a compendium has no room for a copy."""
    if len(kept) == len(values):
        return values
    step = max(1, 2**20 // max(1, values.shape[1]))
    for start in range(0, len(kept), step):
        rows = kept[start : start + step]
        values[start : start + len(rows)] = values[rows]
    return values[: len(kept)]
