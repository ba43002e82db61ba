"""Where tasks run: a local pool of processes with one more for each GPU, or a Dask cluster."""

import gc
import itertools
import shutil
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Executor, Future, wait
from contextlib import ExitStack
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, Self

import psutil
from joblib import cpu_count
from joblib.externals.loky import process_executor

from plat_core.errors import InputError
from plat_core.networks.sizes import check_whole_number
from plat_core.processes import worker_pool
from plat_core.studies.protocols import Study

if TYPE_CHECKING:
    from plat_core.studies.outcomes import Outcome
    from plat_core.studies.plan import Task

_BYTES_PER_WORKER = 2**30
_MOST_WORKERS = 256
# Dask copies a task's arguments to the scheduler as soon as it is submitted.
_MOST_SUBMITTED = 256


@cache
def _import_tasks() -> ModuleType:
    # loky would take a CUDA context or a large cohort for a leak, and start a worker that loads torch anew.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    # Searching torch's many new objects for garbage takes a fifth of the import, and finds none.
    gc.disable()
    try:
        return import_module("plat_core.studies.tasks")
    finally:
        gc.freeze()
        gc.enable()


def _call(function: str, **arguments: Any) -> Any:
    """Runs on a worker. Functions go by name, so that neither the client nor a scheduler imports torch."""
    tasks = _import_tasks()
    tasks.use_one_thread()
    return getattr(tasks, function)(**arguments)


class Workers(ExitStack):
    """The processes of one study. They start on entry, and on exit they stop with their tasks."""

    def __init__(self, study: Study, *, count: int | None, device: str, scheduler: Any) -> None:
        super().__init__()
        if count is not None:
            check_whole_number("workers", count, _MOST_WORKERS)
            if scheduler is not None:
                raise InputError("A Dask cluster has its own workers. Give a scheduler or workers, not both.")
        if device == "auto" and scheduler is None and not study.searches:
            # Such tasks are a simulation and a few small fits. The cores take many at once, and a GPU one.
            device = "cpu"
        self._study, self._count, self._device, self._scheduler = study, count, device, scheduler

    def __enter__(self) -> Self:
        if self._scheduler is not None:
            self._pool, count = self._connect(), 1
        else:
            roomy = max(1, psutil.virtual_memory().available // _BYTES_PER_WORKER)
            count = self._count or min(cpu_count(), roomy)
            self._pool = self._start(count)
        # One for each process, so that they all import torch at once.
        self._surveys = [self._survey(self._pool) for _ in range(count)]
        # Where a GPU is likely, its worker spends the same seconds on that import as the others.
        likely = self._scheduler is None and self._device != "cpu" and shutil.which("nvidia-smi")
        self._early = [self._start_for_gpu()] if likely else []
        return self

    def find_gpus(self) -> bool:
        """Wait for a worker to check the settings, start one for each GPU, and say whether there is any."""
        gpus = _result(wait(self._surveys, return_when=FIRST_COMPLETED).done.pop())
        if self._scheduler is not None or not gpus:
            places = [(self._pool, self._device)]
        else:
            places = [(self._early.pop() if self._early else self._start_for_gpu(), gpu) for gpu in gpus]
        self._places = itertools.cycle(places)
        return bool(gpus)

    def run(self, tasks: Iterable["Task"]) -> Iterator[tuple["Task", "Outcome"]]:
        """Start the tasks in order, and yield each as it ends."""
        waiting = iter(tasks)
        running: dict[Future, Task] = {}
        while True:
            for task in itertools.islice(waiting, _MOST_SUBMITTED - len(running)):
                pool, device = next(self._places) if task.suits_gpu else (self._pool, "cpu")
                future = pool.submit(_call, task.function, study=self._study, device=device, **task.arguments)
                running[future] = task
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), _result(future)

    def _survey(self, pool: Executor) -> Future:
        return pool.submit(_call, "survey", study=self._study, device=self._device)

    def _start(self, count: int) -> Executor:
        pool: Any = worker_pool(count, threads=1)
        # They hold nothing of value, and torch takes a third of a second to exit in good order.
        self.callback(pool.shutdown, kill_workers=True)
        return pool

    def _start_for_gpu(self) -> Executor:
        pool = self._start(1)
        self._survey(pool)
        return pool

    def _connect(self) -> Executor:
        try:
            from distributed import Client
        except ImportError as error:
            raise InputError(
                "A scheduler needs Dask. Install it with: pip install 'plat-omics[cluster]'"
            ) from error
        try:
            client = self.enter_context(Client(self._scheduler, set_as_default=False))
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(
                f"No Dask scheduler answered at {self._scheduler}. Check the address and, for tls://, the "
                f"certificates. Dask said: {error}"
            ) from error
        return client.get_executor(pure=False)


def _result(future: Future) -> Any:
    try:
        return future.result()
    except (BrokenExecutor, CancelledError) as error:
        raise InputError(
            "The workers were stopped from outside, by a kill, a lost connection or a lack of memory. The "
            "finished tasks are saved: run the study again to go on, if need be with fewer workers."
        ) from error
