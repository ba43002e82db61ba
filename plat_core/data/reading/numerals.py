"""Turn cells into numbers, in the way that the file writes them."""

import re
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plat_core.data.reading.cells import Cells, matching
from plat_core.errors import InputError

Decimal = Literal["point", "comma"]

_MISSING = r"(?i:|na|n/a|nan|-nan|<na>|null|none|nd|n\.[ad]\.|missing|[-.?–—]|-{2,3}|#[a-z/0]+[!?]?)"
_NUMBER_LIKE = re.compile(r"(?i)[-+−]?(inf(inity)?|[.,]?\d[\d.,'’\s]*(e[-+]?\d+)?)")
_MISSING_CELL = re.compile(_MISSING)
_PLAIN = r"(?i)^[-+]?(inf(inity)?|(\d+\.?\d*|\.\d+)(e[-+]?\d+)?)$"
_EITHER = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_SWAP_MARKS = bytes.maketrans(b".,", b",.")
_MARKS: dict[Decimal, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}


def is_number(cell: str) -> bool:
    """Whether a cell is a number in anyone's notation."""
    return _NUMBER_LIKE.fullmatch(cell) is not None


def is_missing(cell: str) -> bool:
    return _MISSING_CELL.fullmatch(cell) is not None


class Numerals:
    """Reads one file's numbers. Unless it is given, the first cells with a decimal mark settle which."""

    def __init__(self, file_name: str, delimiter: str, decimal: Decimal | None) -> None:
        self.file_name, self.delimiter, self.decimal = file_name, delimiter, decimal
        self.grouped: dict[str, str] = {}

    def parse(self, cells: Cells, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Read the columns that are marked as wanted.

        Returns
        -------
        values : array of shape (rows, wanted columns)
            NaN where a cell is missing or holds words.
        words : array of bool, of the same shape
        """
        ends = cells.bounds[..., 1]
        filled = (ends > cells.bounds[..., 0]) & wanted
        plain = filled & (np.frombuffer(cells.data, np.uint8).take(ends - 1) - ord("0") < 10)
        if (values := self._parse_plain(cells, plain)) is None:
            values, plain = np.full(plain.shape, np.nan), np.zeros_like(plain)
        words = np.zeros(values.shape, bool)
        if len(rest := np.flatnonzero(others := filled & ~plain)):
            values.flat[rest], words.flat[rest] = self._parse_any(cells.strings(others).drop_null())
        places = np.flatnonzero(wanted)
        side_by_side = len(places) and places[-1] - places[0] == len(places) - 1
        columns = slice(places[0], places[-1] + 1) if side_by_side else places
        return values[:, columns], words[:, columns]

    def notices(self) -> list[str]:
        notices = (
            [f"Read the commas in {self.file_name} as decimal marks."] if self.decimal == "comma" else []
        )
        return notices + [
            f"Read {cell} in {self.file_name} as {number}, and other numbers like it."
            for cell, number in list(self.grouped.items())[:1]
        ]

    def _parse_plain(self, cells: Cells, plain: np.ndarray) -> np.ndarray | None:
        """The values of the marked cells and NaN elsewhere; or None, if any is not a bare number."""
        decimal = self.decimal
        if decimal == "comma":
            cells = Cells(cells.data.translate(_SWAP_MARKS), cells.bounds)
        try:
            parsed = cells.strings(plain).cast(pa.float64())
        except pa.ArrowInvalid:
            return None
        with_gaps = np.frombuffer(parsed.buffers()[1], count=len(parsed))
        values = np.where(plain, with_gaps[::2].reshape(plain.shape), np.nan)
        if (
            decimal is None
            and b"." in cells.data
            and (fractions := plain & (values != np.rint(values))).any()
        ):
            # A point before three digits may part thousands, so those alone settle nothing.
            if (np.frombuffer(cells.data, np.uint8)[cells.bounds[fractions, 1] - 4] == ord(".")).all():
                return None
            self.decimal = "point"
        return values

    def _parse_any(self, cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        encoded = cells.dictionary_encode()
        texts = pc.utf8_trim(pc.utf8_normalize(encoded.dictionary, "NFKC"), ' \t\n\0"')
        texts = pc.replace_substring(texts, "−", "-")
        places = encoded.indices.to_numpy()
        if self.decimal is None:
            self.decimal = self._find_decimal(texts, np.bincount(places))
        mark, separator = _MARKS[self.decimal or "point"]
        grouping = f"[{separator}'’ ]"
        grouped = pc.match_substring_regex(texts, rf"^[-+]?[1-9]\d{{0,2}}({grouping}\d{{3}})+([{mark}]\d*)?$")
        bare = pc.if_else(grouped, pc.replace_substring_regex(texts, grouping, ""), texts)
        if mark == ",":
            bare = pc.replace_substring(pc.replace_substring(bare, ".", "?"), ",", ".")
        if (first := pc.index(grouped, True).as_py()) >= 0:
            self.grouped[texts[first].as_py()] = bare[first].as_py()
        values = pc.if_else(pc.match_substring_regex(bare, _PLAIN), bare, "nan").cast(pa.float64()).to_numpy()
        return values[places], (np.isnan(values) & ~matching(texts, _MISSING))[places]

    def _find_decimal(self, texts: pa.Array, counts: np.ndarray) -> Decimal | None:
        """Weigh the distinct cells, which occur ``counts`` times each."""
        either = matching(texts, _EITHER)
        point = counts[matching(texts, r"[-+]?([\d,'’ ]*\.\d+([eE].*)?|\d+(,\d{3}){2,})") & ~either].sum()
        comma = counts[matching(texts, r"[-+]?([\d.'’ ]*,\d+([eE].*)?|\d+(\.\d{3}){2,})") & ~either].sum()
        if point or comma:
            return "comma" if comma > point else "point"
        if not either.any():
            return None
        example = texts[int(either.argmax())].as_py()
        as_decimal: Decimal = "point" if "." in example else "comma"
        as_thousands: Decimal = "comma" if as_decimal == "point" else "point"
        doubtful, whole = counts[either].sum(), counts[matching(texts, r"[-+]?[1-9]\d*")].sum()
        ungrouped = counts[matching(texts, r"[-+]?\d{4,}")].sum()
        quoted = self.delimiter in example
        if whole <= doubtful / 9:
            if not quoted:
                return as_decimal
        elif quoted:
            return as_thousands
        elif doubtful >= 50 and not ungrouped and (either & matching(texts, ".*0")).any():
            # A program that writes the decimal 1.230 in full would not shorten 243.000 to 243.
            return as_thousands
        elif as_decimal == "point" and (self.delimiter == "," or ungrouped > doubtful / 4):
            return "point"
        raise InputError(
            f"In {self.file_name}, {example} could be {example.replace(',', '.')} with decimals, or "
            f"{re.sub('[.,]', '', example)} with a thousands separator. Say whether the decimal mark is a "
            "point or a comma (--decimal)."
        )
