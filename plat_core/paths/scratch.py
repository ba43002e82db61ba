"""Hidden folders for unfinished work. They may hold patients' values, so none outlives its process for long.

A scratch folder goes when its work ends or fails, and when a signal asks the process to end. A process that is
killed outright cannot remove it, but the system then frees its lock, and the next use of that place sweeps it.
"""

import os
import re
import shutil
import signal
import threading
import uuid
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import FrameType

_SCRATCH = re.compile(r"\.(draft|deleted)-[0-9a-f]{32}")
_UNLOCKED_DRAFT = re.compile(r"\.draft-[0-9a-f]{8}-.+")
_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]
_owners: dict[Path, int] = {}
"""The process of each scratch folder in use. A forked child must leave its parent's alone."""


class Scratch:
    """A new folder in ``parent`` that only its owner can read, at ``path``.

    It lasts until the end of its ``with`` block or, without one, for as long as the object.
    """

    def __init__(self, parent: Path) -> None:
        from filelock import FileLock

        sweep(parent)
        # The lock would make a missing parent, and so bring back a run or a job that has been deleted.
        parent.stat()
        self.path = parent.absolute() / f".draft-{uuid.uuid4().hex}"
        lock = FileLock(_lock_file(self.path), thread_local=False)
        lock.acquire()
        _owners[self.path] = os.getpid()
        self.remove = weakref.finalize(self, _remove_own, self.path, lock.release)
        self.path.mkdir(mode=0o700)

    def __enter__(self) -> Path:
        # A program's own handlers stay, as does the ignoring of SIGHUP under nohup.
        is_main = threading.current_thread() is threading.main_thread()
        self._signals = [each for each in _SIGNALS if is_main and signal.getsignal(each) == signal.SIG_DFL]
        for each in self._signals:
            signal.signal(each, _remove_all_and_end)
        return self.path

    def __exit__(self, *error: object) -> None:
        self.remove()
        for each in self._signals:
            if signal.getsignal(each) is _remove_all_and_end:
                signal.signal(each, signal.SIG_DFL)


def sweep(parent: Path) -> None:
    """Remove the scratch folders in ``parent`` that no process is using, and folders renamed for deletion."""
    with suppress(OSError):
        for name in os.listdir(parent):  # noqa: PTH208
            if not name.startswith(".d"):
                continue
            # Another user's folders are out of reach, and a lock that is held raises a TimeoutError.
            with suppress(OSError):
                # Up to release 0.2.0 a run's draft had no lock, and a name that a user's folder could have.
                is_old = _UNLOCKED_DRAFT.fullmatch(name) and (parent / name / "preprocessor").is_dir()
                if is_old or _SCRATCH.fullmatch(name):
                    _remove_abandoned(parent / name)


def _remove_abandoned(folder: Path) -> None:
    from filelock import FileLock

    # Its owner takes the lock before it makes the folder, and keeps it until the folder is gone.
    if _lock_file(folder).exists():
        FileLock(_lock_file(folder)).acquire(blocking=False).lock.release()
    _remove(folder)
    _lock_file(folder).unlink(missing_ok=True)


def _lock_file(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.lock")


def _remove(folder: Path) -> None:
    if folder.is_symlink():
        folder.unlink()
    shutil.rmtree(folder, ignore_errors=True)


def _remove_own(folder: Path, unlock: Callable[[], None]) -> None:
    if _owners.get(folder) == os.getpid():
        _remove(folder)
        del _owners[folder]
        unlock()
        with suppress(OSError):
            _lock_file(folder).unlink()


def _remove_all_and_end(number: int, frame: FrameType | None) -> None:
    for folder in list(_owners):
        _remove_own(folder, lambda: None)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    # The first process of a container is not ended by a signal that it has no handler for.
    os._exit(128 + number)
