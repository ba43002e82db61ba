"""Run a study, or what is left of it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from plat_core.errors import InputError
from plat_core.paths import check_output_folder, user_path
from plat_core.progress import Progress, silent
from plat_core.studies.folder import TASKS, Record, check_folder, methods_of
from plat_core.studies.outcomes import Outcome, load_outcome, save_outcome
from plat_core.studies.protocols import Study, choose_study
from plat_core.studies.workers import Workers

if TYPE_CHECKING:
    from plat_core.studies.results import StudyResults


def run_study(
    study: str | Study,
    out: str | PathLike[str],
    *,
    workers: int | None = None,
    device: str = "auto",
    scheduler: Any = None,
    progress: Progress = silent,
    **settings: Any,
) -> "StudyResults":
    """Run the tasks that the folder ``out`` does not hold yet, and write the study's tables there.

    Parameters
    ----------
    study : {"search", "ablation", "compare", "sparsity", "lightweight", "breast", "sweep"} or Study
    workers : int, optional
        Local processes; by default one for each core, as far as memory allows. Results do not depend on it.
    device : {"auto", "cpu", "cuda", "cuda:N", "mps"}
    scheduler : str or Dask cluster, optional
        Run on this cluster instead. Its workers need PLAT, but not this machine's files.
    **settings
        For a study given by name: ``quick=True`` for the quick preset, and any of ``seeds``, ``p``, ``r``,
        ``target_error``, ``n``, ``models``, ``recipe``, ``epochs`` and ``batch_size``.
    """
    if isinstance(study, str):
        study = choose_study(study, **settings)
    elif settings:
        raise InputError(f"A Study holds its own settings, so {', '.join(settings)} cannot be given with it.")
    folder = user_path(out)
    place = check_output_folder(out)
    check_folder(folder, study)
    progress(0.0, "Waiting for a worker")
    with Workers(study, count=workers, device=device, scheduler=scheduler) as pool:
        # pandas and scipy load while the workers start.
        from plat_core.studies.results import StudyResults

        gpu = pool.find_gpus()
        place.mkdir(parents=True, exist_ok=True)
        with _alone_in(folder):
            record = check_folder(folder, study) or Record(study=study, methods=methods_of(study))
            record = replace(record, study=study, gpu=gpu if record.gpu is None else record.gpu)
            record.write(folder)
            _run_tasks(record, folder / TASKS, pool, progress)
            results = StudyResults(folder)
            if results.scores.empty:
                raise InputError(f"No cohort could be simulated. {results.notices[0]}")
            results.write_tables()
            replace(record, finished=True).write(folder)
    progress(1.0, "Done")
    return results


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout as error:
        raise InputError(f"The study in {folder} is already running. Wait for it, or stop it.") from error
    with lock:
        yield


def _run_tasks(record: Record, folder: Path, pool: Workers, progress: Progress) -> None:
    from plat_core.studies.plan import plan

    folder.mkdir(exist_ok=True)
    stages = plan(record.study, gpu=bool(record.gpu))
    done: dict[str, Outcome] = {}
    clock = Clock()
    for stage in stages:
        tasks = stage.tasks(done)
        unit = stage.weight / sum(each.weight for each in stages) / sum(task.cost for task in tasks)
        waiting = []
        for task in tasks:
            if outcome := load_outcome(folder / f"{task.key}.json", arrays=True):
                done[task.key] = outcome
                clock.found += unit * task.cost
            else:
                waiting.append(task)
        finished = len(tasks) - len(waiting)
        progress(clock.share, f"{stage.title}, {finished} of {len(tasks)}{clock.time_left()}")
        for count, (task, outcome) in enumerate(pool.run(waiting), start=finished + 1):
            save_outcome(outcome, folder / f"{task.key}.json")
            done[task.key] = outcome
            clock.made += unit * task.cost
            progress(clock.share, f"{stage.title}, {count} of {len(tasks)}{clock.time_left()}")


class Clock:
    """The shares of a study that were ``found`` done and that were ``made`` since, which sets the pace."""

    def __init__(self) -> None:
        self.found = self.made = 0.0
        self._start = time.monotonic()

    @property
    def share(self) -> float:
        return min(self.found + self.made, 1.0)

    def time_left(self) -> str:
        taken = time.monotonic() - self._start
        # The first tasks also warm the workers up, and would give a wild guess.
        if not self.made or (self.made < 0.05 and taken < 10):
            return ""
        seconds = taken * (1 - self.share) / self.made
        return f"; about {seconds / 60:.0f} min left" if seconds > 120 else f"; about {seconds:.0f} s left"
