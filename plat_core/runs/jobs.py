"""Background jobs. Each is a detached process, so it outlives a page, a tab and the server.

A job's folder holds ``job.json`` (what to do), ``process.json`` (who does it) and ``status.json``.
"""

import json
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import psutil

from plat_core.errors import DISK_FULL
from plat_core.paths import home_folder, write_json
from plat_core.runs.folders import delete_folder
from plat_core.runs.launch import launch

State = Literal["queued", "running", "done", "failed", "cancelled"]


@dataclass(frozen=True)
class Status:
    state: State
    share: float = 0.0
    step: str = "Starting"
    error: str = ""
    live: dict[str, Any] = field(default_factory=dict)
    """Whatever the task shows while it works, such as loss curves."""
    result: Any = None

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")


@dataclass(frozen=True)
class Job:
    folder: Path
    task: str
    """A function, as ``module:name``, that takes a ``JobContext`` and then ``parameters`` by keyword."""
    title: str
    subject: str
    """What the job works on, by which a page finds it again."""
    parameters: dict[str, Any]
    memory: int
    """The bytes that it is expected to need."""

    @classmethod
    def open(cls, folder: Path) -> "Job":
        return cls(folder, **json.loads((folder / "job.json").read_bytes()))

    @property
    def id(self) -> str:
        return self.folder.name

    def start(self) -> "Job":
        """Start the job, or start it again after it failed or was cancelled."""
        if self.status().active:
            return self
        # A process that has reported its end may still be on its way out.
        self._stop()
        (self.folder / "status.json").unlink(missing_ok=True)
        self.register(launch(self.folder))
        return self

    def register(self, process: psutil.Process) -> None:
        # The start time tells this process from a later one that is given the same number.
        write_json(self.folder / "process.json", [process.pid, process.create_time()])

    def report(self, status: Status) -> None:
        write_json(self.folder / "status.json", vars(status))

    def status(self) -> Status:
        # Asked first, because a job writes its last status before it exits.
        alive = self._process() is not None
        try:
            status = Status(**json.loads((self.folder / "status.json").read_bytes()))
        except (OSError, ValueError):
            status = Status("queued")
        if status.active and not alive:
            return Status("failed", status.share, status.step, self._cause_of_death())
        return status

    def cancel(self) -> None:
        if self.status().active:
            self._stop()
            if self.status().state != "done":
                self.report(Status("cancelled"))

    def delete(self) -> None:
        self._stop()
        delete_folder(self.folder)

    def _stop(self) -> None:
        if process := self._process():
            with suppress(psutil.NoSuchProcess):
                children = process.children(recursive=True)
                process.kill()
                for child in children:
                    # A pool's resource tracker ignores this signal, and ends once it has freed the semaphores.
                    with suppress(psutil.NoSuchProcess):
                        child.terminate()
            while self._process():
                time.sleep(0.02)

    def _process(self) -> psutil.Process | None:
        with suppress(OSError, ValueError, psutil.Error):
            number, started = json.loads((self.folder / "process.json").read_bytes())
            process = psutil.Process(number)
            if abs(process.create_time() - started) < 2 and process.status() != psutil.STATUS_ZOMBIE:
                return process
        return None

    def _cause_of_death(self) -> str:
        if psutil.disk_usage(str(self.folder.parent)).free < 2**20:
            return DISK_FULL
        return "Its process was stopped from outside, by a restart, a kill or a lack of memory."


def new_job(
    task: Callable[..., object], *, title: str, subject: str, memory: int = 2**30, **parameters: Any
) -> Job:
    """A job that has not started, so that its inputs can be put in its folder first."""
    _forget_old_jobs()
    folder = home_folder("jobs") / f"{time.time_ns()}-{uuid.uuid4().hex[:6]}"
    folder.mkdir(mode=0o700)
    job = Job(folder, f"{task.__module__}:{task.__name__}", title, subject, parameters, memory)
    write_json(folder / "job.json", {name: value for name, value in vars(job).items() if name != "folder"})
    return job


def _forget_old_jobs() -> None:
    """Remove the folders of jobs that were done, or that were never started, an hour ago."""
    for folder in home_folder("jobs").glob("[0-9]*"):
        with suppress(OSError, ValueError):
            is_old = time.time() - folder.stat().st_mtime > 3600
            if is_old and (
                not (folder / "process.json").exists() or Job.open(folder).status().state == "done"
            ):
                delete_folder(folder)


def list_jobs(subject: str | None = None) -> list[Job]:
    """The jobs that have been started, oldest first."""
    jobs = []
    for marker in sorted(home_folder("jobs").glob("[0-9]*/process.json")):
        # Another tab may delete a job meanwhile.
        with suppress(OSError, ValueError):
            jobs.append(Job.open(marker.parent))
    return [job for job in jobs if subject in (None, job.subject)]
