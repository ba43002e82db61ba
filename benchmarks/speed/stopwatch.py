"""Time and peak memory of one job, of which only some steps may have been run."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import psutil

_Step = TypeVar("_Step")
_LOOP_SECONDS = 0.7
_SHORT_SECONDS = 0.25


@dataclass(frozen=True)
class Cost:
    """``run_seconds`` is the part of ``seconds`` that was really spent; the rest is scaled from it."""

    seconds: float
    run_seconds: float
    megabytes: float


class Stopwatch:
    """Given to a job, which may pass its long loops through ``some``."""

    def __init__(self) -> None:
        self.skipped = 0.0

    def some(self, steps: Sequence[_Step], *, limit: float = _LOOP_SECONDS) -> Iterator[_Step]:
        """Yield steps for ``limit`` seconds, and count the others at the pace of those."""
        start, skipped_before = time.perf_counter(), self.skipped
        for done, step in enumerate(steps, start=1):
            yield step
            taken = time.perf_counter() - start
            if taken > limit:
                self.skipped += (taken + self.skipped - skipped_before) / done * (len(steps) - done)
                return


Job = Callable[[Stopwatch], object]


def measure(job: Job, *, processes: Callable[[], list[psutil.Process]] | None = None) -> Cost:
    """Run a job once. Memory is the peak total of ``processes``, or else this process's rise."""
    watched = processes or (lambda: [psutil.Process()])
    floor, finished = 0 if processes else _resident(watched()), threading.Event()
    peak = floor

    def sample() -> None:
        nonlocal peak
        while not finished.wait(0.05 if processes else 0.01):
            peak = max(peak, _resident(watched()))

    sampler, watch = threading.Thread(target=sample), Stopwatch()
    sampler.start()
    start = time.perf_counter()
    try:
        job(watch)
        taken = time.perf_counter() - start
    finally:
        finished.set()
        sampler.join()
    return Cost(taken + watch.skipped, taken, (peak - floor) / 2**20)


def measure_steadily(job: Job, *, warm_up: bool) -> Cost:
    """The median of three runs of a short job. A warm-up keeps lazy imports out of the time."""
    if warm_up:
        job(Stopwatch())
    costs = [measure(job)]
    if costs[0].run_seconds < _SHORT_SECONDS:
        costs += [measure(job), measure(job)]
    return sorted(costs, key=lambda cost: cost.seconds)[len(costs) // 2]


def _resident(processes: list[psutil.Process]) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total
