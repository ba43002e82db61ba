"""Which files to read, and what the user has overruled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from plat_core.data.cohort import Scale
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

    def __post_init__(self) -> None:
        if not self.expression:
            raise InputError("No expression file was given. Give a table, or one file for each sample.")
        for name, kind in (("genes_in", Orientation), ("scale", Scale), ("decimal", Decimal)):
            if (value := getattr(self, name)) not in (None, *get_args(kind)):
                raise InputError(f"{name} cannot be {value!r}. Choose from {', '.join(get_args(kind))}.")

    def arguments(self) -> list[str]:
        """The same, as arguments of ``plat train``."""
        words = [str(path) for path in self.expression]
        for name, value in vars(self).items():
            if value is not None and name not in ("expression", "where"):
                words += [f"--{name.replace('_', '-')}", str(value)]
        for column, values in self.where.items():
            for value in values:
                words += ["--where", f"{column}={value}"]
        return words
