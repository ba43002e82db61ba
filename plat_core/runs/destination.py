"""Where a new run goes. The place is checked before any work is done for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from plat_core.errors import InputError
from plat_core.paths import staged, user_path
from plat_core.runs.catalogue import new_run_folder


def choose_destination(out: Path | str | None) -> Path:
    """The folder that a run will have: ``out`` if it can take one, or else a new one under ``PLAT_HOME``."""
    folder = new_run_folder() if out is None else user_path(out).absolute()
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{out} already exists, and a run never replaces other files. Choose a new folder.")
    return folder


@contextmanager
def drafted_run(folder: Path) -> Iterator[Path]:
    """An empty folder to write a run in. It becomes ``folder`` whole, or not at all."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with staged(folder) as draft:
        draft.mkdir(mode=0o700)
        yield draft
