"""Folders of results: a JSON record and Parquet tables, written whole and checked when read.

Whatever holds a patient's values or id lies under a folder named ``patients``, and an export leaves it out.
``disclosure`` deals with what could be worked out from the rest.
"""

import json
import os
import uuid
import zlib
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from plat_core.errors import InputError
from plat_core.paths import sweep, to_json, write_json

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 2
PATIENTS = "patients"
CHECKS = "checks"
RECORD = "record.json"
WITHHELD = "withheld"
"""In the record of an export without patients, what else it left out for their sake."""


def delete_folder(folder: Path) -> None:
    """Remove a folder so that no reader finds half of it. What a kill leaves of it is swept later."""
    with suppress(FileNotFoundError):
        folder.rename(folder.with_name(f".deleted-{uuid.uuid4().hex}"))
    sweep(folder.parent)


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(2**22):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _is_whole(path: Path, checksum: int) -> bool:
    """Whether a file has this checksum. A process reads it again only once it has been written to."""
    if not path.is_file():
        return False
    status = path.stat()
    version = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return _checksum_of_version(path, version) == checksum


@lru_cache(maxsize=1024)
def _checksum_of_version(path: Path, version: tuple[int, ...]) -> int:
    return _checksum(path)


def _record_checksum(record: Mapping[str, Any]) -> int | None:
    """The checksum of a record's content, however its file is laid out. Format 1 has none."""
    return None if record["format"] == 1 else zlib.crc32(to_json(record).encode())


def with_checksum(record: Mapping[str, Any]) -> Mapping[str, Any]:
    """A record as it is stored, in the format that it names."""
    checksum = _record_checksum(record)
    return record if checksum is None else {**record, "checksum": checksum}


def write_record(folder: Path, record: Mapping[str, Any]) -> None:
    write_json(folder / RECORD, with_checksum(record))


def seal(folder: Path, record: Mapping[str, Any], tables: "Mapping[str, pd.DataFrame]") -> None:
    """Add tables to a draft folder, then the record with a checksum of each file, and flush all to disk.

    A table is named by its path without the suffix: ``"genes"`` or ``"patients/predictions"``.
    """
    for name, table in tables.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        table.to_parquet(folder / f"{name}.parquet")
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    checksums = {path.relative_to(folder).as_posix(): _checksum(path) for path in files}
    write_record(folder, {"format": FORMAT, **record, "files": checksums})
    for path in (*files, folder / RECORD):
        with path.open("r+b") as file:
            os.fsync(file.fileno())


class Results:
    """A sealed folder, read a table at a time."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        is_check = folder.parent.name == CHECKS and (folder.parents[1] / RECORD).is_file()
        self._run_folder = folder.parents[1] if is_check else folder
        self._tables: dict[str, pd.DataFrame] = {}
        try:
            self.record: dict[str, Any] = json.loads((folder / RECORD).read_bytes())
            is_newer = self.record["format"] > FORMAT
            self._checksums = dict(self.record["files"])
            is_whole = self.record.pop("checksum", None) == _record_checksum(self.record)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise self._damaged(RECORD) from error
        if is_newer:
            raise InputError(f"{folder.name} was made by a newer PLAT. Upgrade PLAT to open it.")
        if not is_whole:
            raise self._damaged(RECORD)

    def has(self, name: str) -> bool:
        """Whether a table or a subfolder is there. Those of patients may have been left out of an export."""
        if PATIENTS in Path(name).parts and not (self._run_folder / PATIENTS).is_dir():
            return False
        return bool(self._files(name))

    def checked(self, name: str) -> Path:
        """The path of a file or a subfolder, once all of it is known to be as it was written."""
        if not self.has(name):
            if name in self.record.get(WITHHELD, ()):
                raise InputError(
                    f"This needs {name}, from which patients' values could be worked out, and the run was "
                    "exported without them. Use a model that the export holds, or export it with the patients."
                )
            if self._files(name):
                raise InputError("This needs the patients' values, and the run was exported without them.")
            raise self._damaged(name)
        for file in self._files(name):
            is_outside = Path(file).anchor or ".." in Path(file).parts
            if is_outside or not _is_whole(self.folder / file, self._checksums[file]):
                raise self._damaged(file)
        return self.folder / name

    def table(self, name: str) -> "pd.DataFrame":
        """A stored table. It is shared between callers, so copy it before changing it."""
        if name not in self._tables:
            self._tables[name] = self._read(name, columns=None)
        return self._tables[name]

    def row_names(self, name: str) -> "pd.Index":
        """A stored table's index, without the time that its columns would take."""
        return self._read(name, columns=[]).index

    def _read(self, name: str, *, columns: list[str] | None) -> "pd.DataFrame":
        # pandas' own reader goes through Arrow's datasets, which take longer to set up than these tables to read.
        from pyarrow.parquet import ParquetFile

        if f"{name}.parquet" not in self._checksums:
            tables = [file.removesuffix(".parquet") for file in self._checksums if file.endswith(".parquet")]
            raise InputError(f"{self.folder.name} has no table {name!r}. It has {', '.join(tables)}.")
        with ParquetFile(self.checked(f"{name}.parquet")) as file:
            return file.read(columns, use_threads=False, use_pandas_metadata=True).to_pandas(
                use_threads=False
            )

    def _files(self, name: str) -> list[str]:
        files, folder = (name, f"{name}.parquet"), f"{name}/"
        return [file for file in self._checksums if file in files or file.startswith(folder)]

    def _damaged(self, file: str) -> InputError:
        if not self.folder.is_dir():
            return InputError(f"There is no run {self.folder.name}. It may have been deleted.")
        path = (self.folder.relative_to(self._run_folder) / file).as_posix()
        remedy = "train again" if self.folder == self._run_folder else "run that check again"
        return InputError(
            f"{self._run_folder.name} is damaged: {path} is missing or has changed. Restore it from a copy, "
            f"or {remedy}."
        )
