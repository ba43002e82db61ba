"""Start a job's process. A spare one can load torch, which takes seconds, before anyone asks for a job."""

import os
import subprocess
import sys
import threading
from concurrent.futures import Future
from pathlib import Path

import psutil

from plat_core.paths import home_folder

_spares: dict[Path, psutil.Popen] = {}
_lock = threading.Lock()
training_device: Future[str] = Future()
"""Where jobs train, in words, once a spare process has said so. Empty if it could not."""


def keep_spare() -> None:
    """Have a process ready for the next job. Without a job, it ends when this process does."""
    jobs = home_folder("jobs")
    with _lock:
        if jobs not in _spares:
            _spares[jobs] = _start(jobs, spare=True)


def launch(folder: Path) -> psutil.Process:
    """Give the job in ``folder`` to the spare process, or else to a new one."""
    with _lock:
        child = _spares.pop(folder.parent, None)
    if child is None or not child.is_running():
        child = _start(folder.parent, spare=False)
    with child.stdin:
        child.stdin.write(folder.name.encode())
    return child


def _start(jobs: Path, *, spare: bool) -> psutil.Popen:
    child = psutil.Popen(
        [sys.executable, "-P", "-m", "plat_core.runs.job_process", *["spare"] * spare],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE if spare else subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=jobs,
        env=os.environ | {"PLAT_HOME": str(jobs.parent)},
        # Out of reach of Ctrl+C. In a session of its own, Linux would ignore its low priority.
        process_group=0,
    )
    threading.Thread(target=_follow, args=[child], daemon=True).start()
    return child


def _follow(child: psutil.Popen) -> None:
    if child.stdout:
        with child.stdout:
            device = child.stdout.readline().decode().strip()
        with _lock:
            if not training_device.done():
                training_device.set_result(device)
    child.wait()
