"""Write files and folders whole, and where the user has named the place, check it before the work starts."""

import json
import os
import shutil
import uuid
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from plat_core.errors import InputError
from plat_core.paths.places import home_folder, real_path, user_path
from plat_core.paths.scratch import Scratch, sweep


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a path to write a file or a new folder at. It becomes ``target`` whole, or not at all."""
    with Scratch(target.parent) as scratch:
        yield scratch / target.name
        (scratch / target.name).replace(target)


def to_json(content: object) -> str:
    """JSON, with NumPy's numbers and arrays as Python's."""
    return json.dumps(content, indent=1, default=lambda value: value.tolist())


def write_json(path: Path, content: object) -> None:
    """Write a file whole."""
    with staged(path) as draft:
        draft.write_text(to_json(content), "utf-8")


@contextmanager
def writing_to(path: str | os.PathLike[str]) -> Iterator[None]:
    """Report a refusal of the file system under the path that the user gave."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Choose another place.") from error


def check_output_folder(path: str | os.PathLike[str]) -> Path:
    """Where a folder that the user has named really is, once it is known that files can be put there.

    It need not exist, and is not made. Permissions do not tell the whole story, so this is found by trying.
    """
    folder = real_path(path)
    with writing_to(path):
        if os.path.lexists(folder) and not folder.is_dir():
            raise InputError(f"{path} already exists, and is a file. Choose a folder.")
        sweep(folder.parent)
        nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
        with Scratch(nearest) as scratch:
            (scratch / folder.relative_to(nearest)).mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def staged_output(path: Path | str, *, replace: bool = True) -> Iterator[Path]:
    """``staged`` for a file that the user has named. Do the work inside, so that the place is checked first.

    The draft has the file's name. The file's folder is made, and a link is followed. If the place is taken
    during the work, the draft is kept under another name, which the ``InputError`` gives.

    Parameters
    ----------
    replace : bool
        Whether a file that is there at the start may be replaced.
    """
    target = real_path(path)
    with writing_to(path):
        if before := _version(target):
            if not target.is_file():
                raise InputError(f"{path} is a folder or a device. Give the name of a file to write.")
            if not replace:
                raise InputError(f"{path} already exists. Choose a new file.")
            # A rename would replace a read-only file.
            target.open("ab").close()
        if not target.parent.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
        scratch = Scratch(target.parent)
    with scratch as folder:
        draft = folder / user_path(path).name
        yield draft
        with suppress(OSError):
            if _version(target) in (None, before):
                draft.replace(target)
                return
        _keep_elsewhere(draft, path)


@contextmanager
def staged_folder(
    path: Path | str, *, replace: Collection[str] = (), last: Sequence[str] = (), private: bool = False
) -> Iterator[Path]:
    """``staged_output`` for a folder: yield an empty one, whose content then goes to ``path``.

    A folder that exists is filled and not replaced, since a shell may be in it.

    Parameters
    ----------
    replace : names
        The files there that may be replaced.
    last : names
        What is moved into it last, in this order.
    private : bool
        Whether only the owner may read what is written.
    """
    target = check_output_folder(path)
    with writing_to(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        # A folder that exists may be another disk, or the only place that its user can write to.
        scratch = Scratch(target if target.is_dir() else target.parent)
    with scratch as parent:
        draft = parent / "folder"
        draft.mkdir(mode=0o700 if private else 0o777)
        yield draft
        with suppress(OSError):
            if not target.is_dir():
                draft.rename(target)
                return
            parts = sorted(draft.iterdir(), key=lambda part: [part.name == name for name in last[::-1]])
            if not any(os.path.lexists(target / part.name) for part in parts if part.name not in replace):
                _move_into(target, parts, private=private)
                return
        _keep_elsewhere(draft, path)


def _move_into(folder: Path, parts: list[Path], *, private: bool) -> None:
    """Move all of ``parts``, or put back those that have gone."""
    with ExitStack() as undo:
        for part in parts:
            if private:
                # Some file systems, such as a memory stick's, have no permissions.
                with suppress(OSError):
                    part.chmod(0o700 if part.is_dir() else 0o600)
            undo.callback(part.replace(folder / part.name).rename, part)
        undo.pop_all()


def _keep_elsewhere(draft: Path, path: Path | str) -> NoReturn:
    """Save finished work that cannot have its place, beside that or else under ``PLAT_HOME``, and say where."""
    target = real_path(path)
    name = f"{target.stem}-{uuid.uuid4().hex[:6]}{target.suffix}"
    try:
        kept = draft.rename(target.parent / name)
    except OSError:
        kept = home_folder("rescued") / name
        with staged(kept) as copy:
            shutil.move(draft, copy)
    raise InputError(f"{path} was taken or locked during the work. The result is saved as {kept}.")


def _version(path: Path) -> tuple[int, ...] | None:
    """What changes when a file is replaced or written to. There is none if nothing has that name."""
    try:
        status = path.lstat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
