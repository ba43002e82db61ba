"""Where the bundled files and the user's own files live."""

import os
from pathlib import Path

from plat_core.paths.scratch import sweep

_PACKAGE = Path(__file__).parents[1]
APP_FOLDER = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
ASSETS = APP_FOLDER / "assets"


def user_path(path: str | os.PathLike[str]) -> Path:
    """A path as the user typed it, with ``~`` for their home folder."""
    # Path.expanduser fails on a name that only starts with a tilde, such as "~50 genes".
    return Path(os.path.expanduser(path))  # noqa: PTH111


def real_path(path: str | os.PathLike[str]) -> Path:
    """Where a user's path leads, through any links."""
    # Path.resolve raises a RuntimeError on a circle of links.
    return Path(os.path.realpath(user_path(path)))


def home_folder(name: str) -> Path:
    """A folder under ``PLAT_HOME`` that only its owner can read, without what killed processes left there."""
    from platformdirs import user_data_dir

    folder = Path(os.environ.get("PLAT_HOME") or user_data_dir("plat")).expanduser().absolute() / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    sweep(folder)
    return folder
