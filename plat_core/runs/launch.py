"""Start a job's process. A spare one can load torch, which takes seconds, before anyone asks for a job."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import psutil

from plat_core.paths import home_folder

_spares: dict[Path, psutil.Popen] = {}
_lock = threading.Lock()


def keep_spare() -> None:
    """Have a process ready for the next job. Without a job, it ends when this process does."""
    jobs = home_folder("jobs")
    with _lock:
        if jobs not in _spares:
            _spares[jobs] = _start(jobs, "plat_core.runs.pipeline", "plat_core.models.neural")


def launch(folder: Path) -> psutil.Process:
    """Give the job in ``folder`` to the spare process, or else to a new one."""
    with _lock:
        child = _spares.pop(folder.parent, None)
    if child is None or not child.is_running():
        child = _start(folder.parent)
    with child.stdin:
        child.stdin.write(folder.name.encode())
    return child


def _start(jobs: Path, *modules: str) -> psutil.Popen:
    child = psutil.Popen(
        [sys.executable, "-P", "-m", "plat_core.runs.job_process", *modules],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=jobs,
        env=os.environ | {"PLAT_HOME": str(jobs.parent)},
        # Out of reach of Ctrl+C. In a session of its own, Linux would ignore its low priority.
        process_group=0,
    )
    threading.Thread(target=child.wait, daemon=True).start()
    return child
