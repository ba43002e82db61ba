"""The runs under ``PLAT_HOME``: where a new one goes, and how to find one."""

import re
import uuid
from datetime import datetime
from pathlib import Path

from plat_core.errors import InputError
from plat_core.paths import home_folder, user_path
from plat_core.runs.store import Run


def new_run_folder() -> Path:
    """A free place for a run under ``PLAT_HOME``."""
    return home_folder("runs") / f"{datetime.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:8]}"


def run_folders() -> list[Path]:
    """The folders of the runs under ``PLAT_HOME``, newest first, whole or damaged."""
    folders = (path for path in home_folder("runs").iterdir() if path.is_dir())
    return sorted((path for path in folders if re.match(r"\w", path.name)), reverse=True)


def list_runs() -> tuple[list[Run], dict[Path, str]]:
    """The runs under ``PLAT_HOME``, newest first, and the reason for each folder that does not open."""
    runs, damaged = [], {}
    for folder in run_folders():
        try:
            runs.append(Run(folder))
        except InputError as error:
            damaged[folder] = str(error)
    return runs, damaged


def open_run(run: Run | Path | str) -> Run:
    """Open a run by its folder, or by its id or name under ``PLAT_HOME``."""
    if isinstance(run, Run):
        return run
    path = user_path(run)
    # A run is often named after the folder of its data. One that has lost its record is still a run.
    if any((path / name).is_file() for name in ("record.json", "metrics.csv")):
        return Run(path.absolute())
    if by_id := [folder for folder in run_folders() if folder.name == str(run)]:
        return Run(by_id[0])
    named = [each for each in list_runs()[0] if each.name == str(run)]
    if len(named) > 1:
        raise InputError(
            f"Several runs are called {run}. Give one's id: {', '.join(each.id for each in named)}."
        )
    if not named and path.is_file():
        raise InputError(f"{run} is a file. If it is an exported run, add it with `plat import` first.")
    if not named:
        raise InputError(
            f"There is no run {run}. Give a run's folder, or an id or name that `plat runs` lists."
        )
    return named[0]
