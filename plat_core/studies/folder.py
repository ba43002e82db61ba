"""A study's folder: ``study.json``, a file for each finished task under ``tasks``, and CSV tables."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from plat_core import __version__
from plat_core.errors import InputError, name_some
from plat_core.paths import write_json
from plat_core.studies.protocols import PROTOCOLS, Study

FORMAT = 2
RECORD, TASKS = "study.json", "tasks"
TABLES = ("scores", "summary", "tests", "search", "ablation", "samples_needed")
METHODS = {"ensemble": 2, "single": 1, "classic": 1}
"""By recipe. Raise one when a task would give another result than before: a study never mixes two methods."""
# Format 1 names only the release.
_METHODS_OF_RELEASE = {"0.1.0": 1, "0.2.0": 1}


@dataclass(frozen=True, kw_only=True)
class Record:
    """What ``study.json`` holds.

    Attributes
    ----------
    gpu : bool or None
        Whether the tasks were cut for a GPU, which takes larger stacks. The first start settles it.
    version : str
        Of the PLAT that began the study.
    methods : int or None
        Its ``methods_of``, if they are known.
    """

    study: Study
    gpu: bool | None = None
    finished: bool = False
    version: str = __version__
    methods: int | None

    def write(self, folder: Path) -> None:
        write_json(folder / RECORD, {"format": FORMAT, **vars(self), "study": vars(self.study)})


def methods_of(study: Study) -> int:
    """The number of the methods by which this release runs a study. ``breast`` also fits the default PLAT."""
    return max(METHODS[recipe] for recipe in (study.recipe, *["ensemble"] * (study.name == "breast")))


def _read_study(settings: dict[str, Any]) -> Study:
    lists: dict[str, Any] = {key: tuple(value) for key, value in settings.items() if isinstance(value, list)}
    return Study(**settings | lists)


def read_record(folder: Path) -> Record:
    if not (folder / RECORD).is_file():
        raise InputError(f"There is no study in {folder}: it has no {RECORD}.")
    try:
        content = json.loads((folder / RECORD).read_bytes())
        if content.pop("format") <= FORMAT:
            content.setdefault("methods", _METHODS_OF_RELEASE.get(content["version"]))
            record = Record(**content | {"study": _read_study(content["study"])})
            if record.study.name in PROTOCOLS:
                return record
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{folder / RECORD} is damaged. Run the study again in a new folder.") from error
    raise InputError(f"The study in {folder} was made by a newer PLAT. Upgrade PLAT to open it.")


def check_folder(folder: Path, study: Study) -> Record | None:
    """The record of an earlier start of this study, if any. A folder that holds other work is refused."""
    if not (folder / RECORD).exists():
        if taken := [
            name for name in (TASKS, *(f"{table}.csv" for table in TABLES)) if (folder / name).exists()
        ]:
            raise InputError(
                f"{folder} already has {name_some(taken)}, but no {RECORD}. Choose another folder."
            )
        return None
    record = read_record(folder)
    if record.study.work != study.work:
        raise InputError(
            f"{folder} holds a study with other settings, from: {' '.join(record.study.command())}. "
            "Run that to go on with it, or choose another folder."
        )
    if record.methods != methods_of(study) and not record.finished:
        raise InputError(
            f"The study in {folder} was begun by PLAT {record.version}, whose results may differ from those "
            f"of {__version__}. Choose another folder."
        )
    return record
