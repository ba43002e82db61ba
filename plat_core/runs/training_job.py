"""An analysis as a background job."""

import shutil
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from plat_core.data.cohort import Cohort
from plat_core.data.storage import open_measurements, save_measurements
from plat_core.runs.catalogue import new_run_folder
from plat_core.runs.folders import delete_folder
from plat_core.runs.jobs import Job, new_job
from plat_core.runs.settings import Settings
from plat_core.runs.store import Run, check_name

if TYPE_CHECKING:
    from plat_core.runs.job_process import JobContext

SUBJECT = "training"
_BYTES_PER_VALUE = 12


def memory_needed(cells: int) -> int:
    """What a job that trains on this many values is expected to need."""
    return 2**30 + _BYTES_PER_VALUE * cells


def start_training(cohort: Cohort, settings: Settings, *, name: str) -> Job:
    """Start ``analyse`` in the background. The job's result is the run's id."""
    name = check_name(name)
    parameters = {"settings": asdict(settings), "name": name, "run": new_run_folder().name}
    job = new_job(
        train, title=name, subject=SUBJECT, memory=memory_needed(cohort.expression.size), **parameters
    )
    try:
        save_measurements(cohort, job.folder / "cohort")
        return job.start()
    except BaseException:
        job.delete()
        raise


def train(context: "JobContext", *, settings: dict[str, Any], name: str, run: str) -> str:
    from plat_core.runs.pipeline import analyse

    folder, target = context.job.folder, new_run_folder().with_name(run)
    # A job that was killed after its last step, and is run again, has only to tidy up.
    if not target.exists():
        cohort = open_measurements(folder / "cohort")
        assert isinstance(cohort, Cohort)
        chosen = Settings.from_record(settings)
        if chosen.options.device == "auto":
            chosen = replace(chosen, options=replace(chosen.options, device=context.device))
        # The run is built inside the job's folder, so a killed job leaves nothing among the runs.
        shutil.rmtree(folder / "work", ignore_errors=True)
        built = analyse(
            cohort,
            chosen,
            name=name,
            out=folder / "work" / run,
            progress=context.progress,
            curves=context.live,
        )
        built.folder.rename(target)
    delete_folder(folder / "cohort")
    return Run(target).id
