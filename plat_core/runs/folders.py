"""Folders of results: a JSON record and Parquet tables, written whole and checked when read.

Whatever holds a patient's values or id lies under a folder named ``patients``, and an export leaves it out.
"""

import json
import os
import shutil
import uuid
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from plat_core.errors import InputError
from plat_core.paths import staged

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
PATIENTS = "patients"


def write_json(path: Path, content: object) -> None:
    with staged(path) as draft:
        # NumPy's numbers and arrays become Python's.
        draft.write_text(
            json.dumps(content, indent=1, default=lambda value: value.tolist()), encoding="utf-8"
        )


def delete_folder(folder: Path) -> None:
    """Remove a folder so that no reader finds half of it."""
    with suppress(FileNotFoundError):
        shutil.rmtree(folder.rename(folder.with_name(f".deleted-{uuid.uuid4().hex}")))


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(2**22):
            checksum = zlib.crc32(block, checksum)
    return checksum


def seal(folder: Path, record: Mapping[str, Any], tables: "Mapping[str, pd.DataFrame]") -> None:
    """Add tables to a draft folder, then the record with a checksum of each file, and flush all to disk.

    A table is named by its path without the suffix: ``"genes"`` or ``"patients/predictions"``.
    """
    for name, table in tables.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        table.to_parquet(folder / f"{name}.parquet")
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    checksums = {path.relative_to(folder).as_posix(): _checksum(path) for path in files}
    write_json(folder / "record.json", {"format": FORMAT, **record, "files": checksums})
    for path in (*files, folder / "record.json"):
        with path.open("r+b") as file:
            os.fsync(file.fileno())


class Results:
    """A sealed folder, read a table at a time."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._tables: dict[str, pd.DataFrame] = {}
        try:
            self.record: dict[str, Any] = json.loads((folder / "record.json").read_bytes())
            is_newer = self.record["format"] > FORMAT
            self._checksums = dict(self.record["files"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise self._damaged("record.json") from error
        if is_newer:
            raise InputError(f"{folder.name} was made by a newer PLAT. Upgrade PLAT to open it.")

    def has(self, name: str) -> bool:
        """Whether a table or a subfolder is there. Those of patients may have been left out of an export."""
        if PATIENTS in Path(name).parts and not (self.folder / PATIENTS).is_dir():
            return False
        return bool(self._files(name))

    def checked(self, name: str) -> Path:
        """The path of a file or a subfolder, once all of it is known to be as it was written."""
        if not self.has(name):
            if PATIENTS in Path(name).parts and self._files(name):
                raise InputError("This needs the patients' values, and the run was exported without them.")
            raise self._damaged(name)
        for file in self._files(name):
            path = self.folder / file
            if (
                ".." in path.parts[len(self.folder.parts) :]
                or not path.is_file()
                or _checksum(path) != self._checksums[file]
            ):
                raise self._damaged(file)
        return self.folder / name

    def table(self, name: str) -> "pd.DataFrame":
        """A stored table. It is shared between callers, so copy it before changing it."""
        import pandas as pd

        if name not in self._tables:
            self._tables[name] = pd.read_parquet(self.checked(f"{name}.parquet"))
        return self._tables[name]

    def _files(self, name: str) -> list[str]:
        return [
            file
            for file in self._checksums
            if file in (name, f"{name}.parquet") or file.startswith(f"{name}/")
        ]

    def _damaged(self, file: str) -> InputError:
        if not self.folder.is_dir():
            return InputError(f"There is no run {self.folder.name}. It may have been deleted.")
        return InputError(
            f"{self.folder.name} is damaged: {file} is missing or has changed. Restore it from a copy, or train again."
        )
