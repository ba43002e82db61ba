"""The inside of a background job: wait for a turn, do the task, and say how it ended."""

import os
import pkgutil
import sys
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import psutil
from filelock import BaseFileLock, FileLock, Timeout
from joblib import cpu_count

from plat_core.collector import collect_rarely
from plat_core.errors import explain_failure
from plat_core.paths import home_folder
from plat_core.runs.jobs import Job, Status, list_jobs

_CORES_PER_JOB = 4


@dataclass
class JobContext:
    """What a task is given: its folder, the GPU that is its alone, and a way to report."""

    job: Job
    device: str = "auto"
    live: dict[str, Any] = field(default_factory=dict)
    _step: str = ""
    _reported: float = 0.0

    def progress(self, share: float, step: str) -> None:
        if step != self._step or time.monotonic() - self._reported > 0.15:
            self.job.report(Status("running", share, step, live=self.live))
            self._step, self._reported = step, time.monotonic()


def _wait(job: Job, reason: str) -> None:
    job.report(Status("queued", step=reason))
    time.sleep(0.5)


def _take_turn(job: Job) -> tuple[JobContext, BaseFileLock]:
    """Jobs start in order, one on each GPU or each four cores, and only with memory to spare.

    The system frees a place's lock when its process ends, however it ends.
    """
    while any(other.id < job.id and other.status().state == "queued" for other in list_jobs()):
        _wait(job, "Waiting for earlier jobs")
    import torch

    gpus = torch.cuda.device_count()
    places = gpus or (1 if torch.backends.mps.is_available() else max(1, cpu_count() // _CORES_PER_JOB))
    torch.set_num_threads(min(torch.get_num_threads(), max(1, cpu_count() // places)))
    while True:
        claimed = sum(other.memory for other in list_jobs() if other.status().state == "running")
        if not claimed or claimed + job.memory < psutil.virtual_memory().available:
            for place in range(places):
                lock = FileLock(job.folder.parent / f"place-{place}.lock")
                try:
                    lock.acquire(blocking=False)
                except Timeout:
                    continue
                return JobContext(job, f"cuda:{place}" if gpus > 1 else "auto"), lock
        _wait(job, "Waiting for a running job to finish")


def _work(job: Job) -> None:
    job.register(psutil.Process())
    with (job.folder / "log.txt").open("wb") as log:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())
    try:
        context, lock = _take_turn(job)
        context.progress(0.0, "Starting")
        result = pkgutil.resolve_name(job.task)(context, **job.parameters)
        job.report(Status("done", 1.0, "Done", live=context.live, result=result))
        lock.release()
    except Exception as error:
        job.report(Status("failed", error=explain_failure(error) or f"{type(error).__name__}: {error}"))
        traceback.print_exc()


def _prepare() -> None:
    """Load what an analysis needs, and tell the dashboard where it will train."""
    from plat_core.data.gene_ids import map_genes
    from plat_core.networks.devices import describe_device

    for module in ("runs.pipeline", "models.neural", "models.baselines"):
        import_module(f"plat_core.{module}")
    map_genes([])
    # The dashboard may have handed over a job and gone.
    with suppress(OSError):
        os.write(sys.stdout.fileno(), f"{describe_device()}\n".encode())


def main(*, spare: bool) -> None:
    """Do the job whose id comes on standard input, if one does."""
    collect_rarely()
    if hasattr(os, "nice"):
        # The dashboard stays quick while a job takes every core.
        os.nice(15)
    if spare:
        _prepare()
    if name := sys.stdin.read():
        _work(Job.open(home_folder("jobs") / name))


if __name__ == "__main__":
    main(spare="spare" in sys.argv)
