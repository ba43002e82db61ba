"""Which files to read, and what the user has overruled."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from plat_core import __version__
from plat_core.data.cohort import Scale
from plat_core.data.reading.files import check_file
from plat_core.data.reading.many_files import files_in
from plat_core.data.reading.numerals import Decimal
from plat_core.data.reading.table import Orientation
from plat_core.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Source:
    """The arguments of ``read_measurements``, with absolute paths."""

    expression: list[Path]
    samples: Path | None = None
    worksheet: str | None = None
    samples_worksheet: str | None = None
    genes_in: Orientation | None = None
    scale: Scale | None = None
    decimal: Decimal | None = None
    id_column: str | None = None
    value_column: str | None = None
    probes: Path | None = None
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    listed_only: bool = False

    def __post_init__(self) -> None:
        if not self.expression:
            raise InputError("No expression file was given. Give a table, or one file for each sample.")
        for name, kind in (("genes_in", Orientation), ("scale", Scale), ("decimal", Decimal)):
            if (value := getattr(self, name)) not in (None, *get_args(kind)):
                raise InputError(f"{name} cannot be {value!r}. Choose from {', '.join(get_args(kind))}.")

    def expression_files(self) -> tuple[list[Path], list[str]]:
        """The files to read values from, those in folders too, and notices about the ones left out."""
        files, notices = [], []
        for path in self.expression:
            found, said = files_in(path, besides=self._tables()) if path.is_dir() else ([path], [])
            files += found
            notices += said
        if len(files) > 1:  # a shell pattern may have caught the sheet too
            files = [path for path in files if path not in self._tables()] or files[:1]
        for path in (*files, *self._tables()):
            check_file(path)
        return files, notices

    def fingerprint(self) -> str:
        """A digest that changes with any of the files and with any option."""
        # An edit can put a file's size and modification time back, but not the time of its last change.
        states = [
            (str(path), (state := path.stat()).st_size, state.st_mtime_ns, state.st_ctime_ns)
            for path in (*self.expression_files()[0], *filter(None, [self.probes]))
        ]
        # A sheet is small, and scripts often write the same one anew before each reading.
        sheet = None
        if self.samples:
            with self.samples.open("rb") as file:
                sheet = hashlib.file_digest(file, "sha256").hexdigest()
        return hashlib.sha256(
            json.dumps([__version__, states, sheet, self.arguments(), self.listed_only]).encode()
        ).hexdigest()[:32]

    def _tables(self) -> list[Path]:
        return [path for path in (self.samples, self.probes) if path]

    def arguments(self) -> list[str]:
        """The same, as arguments of ``plat train``, which always loads only the listed samples."""
        words = [str(path) for path in self.expression]
        for name, value in vars(self).items():
            if value is not None and name not in ("expression", "where", "listed_only"):
                words += [f"--{name.replace('_', '-')}", str(value)]
        for column, values in self.where.items():
            for value in values:
                words += ["--where", f"{column}={value}"]
        return words
