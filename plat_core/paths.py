"""Where the bundled files and the user's own files live, and how to write there safely."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from plat_core.errors import InputError

_PACKAGE = Path(__file__).parent
APP_FOLDER = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
ASSETS = APP_FOLDER / "assets"


def user_path(path: str | os.PathLike[str]) -> Path:
    """A path as the user typed it, with ``~`` for their home folder."""
    # Path.expanduser fails on a name that only starts with a tilde, such as "~50 genes".
    return Path(os.path.expanduser(path))  # noqa: PTH111


def home_folder(name: str) -> Path:
    """A folder under ``PLAT_HOME`` that only its owner can read, made on first use."""
    from platformdirs import user_data_dir

    folder = Path(os.environ.get("PLAT_HOME") or user_data_dir("plat")).expanduser().absolute() / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a path to write a file or a new folder at. It becomes ``target`` whole, or not at all."""
    draft = target.with_name(f".draft-{uuid.uuid4().hex[:8]}-{target.name}")
    try:
        yield draft
        draft.replace(target)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        else:
            draft.unlink(missing_ok=True)


@contextmanager
def staged_output(path: Path | str) -> Iterator[Path]:
    """``staged`` for a file that the user has named. Its folder is made, and a link is followed."""
    target = user_path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is a folder or a device. Give the name of a file to write.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with staged(target) as draft:
        yield draft


def to_json(content: object) -> str:
    """JSON, with NumPy's numbers and arrays as Python's."""
    return json.dumps(content, indent=1, default=lambda value: value.tolist())


def write_json(path: Path, content: object) -> None:
    """Write a file whole."""
    with staged(path) as draft:
        draft.write_text(to_json(content), "utf-8")
