"""Where a new run goes. The place is checked before any work is done for it."""

from contextlib import AbstractContextManager
from pathlib import Path

from plat_core.errors import InputError
from plat_core.paths import check_output_folder, staged_folder, user_path, writing_to
from plat_core.runs.catalogue import new_run_folder
from plat_core.runs.folders import PATIENTS, RECORD


def choose_destination(out: Path | str | None) -> Path:
    """The folder that a run will have: ``out`` if it can take one, or else a new one under ``PLAT_HOME``."""
    out = new_run_folder() if out is None else out
    folder = check_output_folder(out)
    with writing_to(out):
        if folder.exists() and any(folder.iterdir()):
            raise InputError(
                f"{out} already exists, and a run never replaces other files. Choose a new folder."
            )
    return user_path(out).absolute()


def drafted_run(folder: Path) -> AbstractContextManager[Path]:
    """An empty folder to write a run in, which then takes the place that ``choose_destination`` gave.

    If that has been taken meanwhile, the run is kept under another name, which the ``InputError`` gives.
    """
    return staged_folder(folder, last=(PATIENTS, RECORD), private=True)
