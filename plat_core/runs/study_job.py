"""A study as a background job, in a folder under ``PLAT_HOME``."""

import hashlib
import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from plat_core.errors import InputError
from plat_core.paths import home_folder
from plat_core.runs.folders import delete_folder
from plat_core.runs.jobs import Job, list_jobs, new_job
from plat_core.studies.folder import RECORD, Record, check_folder, methods_of, read_record
from plat_core.studies.protocols import Study

if TYPE_CHECKING:
    from plat_core.runs.job_process import JobContext


def start_study(study: Study) -> Path:
    """Start or resume a study unless it is running or finished, and give its folder.

    A study of the same tasks and methods is taken up again, whichever release began it.
    """
    study.check_scenarios()
    digest = hashlib.sha256(json.dumps([methods_of(study), study.work]).encode()).hexdigest()[:12]
    begun = (
        folder
        for folder, saved in saved_studies().items()
        if (saved.methods, saved.study.work) == (methods_of(study), study.work)
    )
    folder = next(begun, home_folder("studies") / f"{study.work['name']}-{digest}")
    record = check_folder(folder, study)
    if record is None:
        folder.mkdir(exist_ok=True)
        Record(study=study, methods=methods_of(study)).write(folder)
    if record and record.finished:
        # A search and its ablation share their tasks, and it is the one asked for that is read.
        replace(record, study=study).write(folder)
    else:
        resume_study(folder)
    return folder


def resume_study(folder: Path) -> Job:
    title = read_record(folder).study.protocol.title
    job = study_job(folder) or new_job(work, title=title, subject=_subject(folder), name=folder.name)
    return job.start()


def study_job(folder: Path) -> Job | None:
    """The job that works on a study, or that failed or was cancelled in it."""
    return next((job for job in list_jobs(_subject(folder)) if job.status().state != "done"), None)


def saved_studies() -> dict[Path, Record]:
    """The studies that can be opened, the last one started or finished first."""
    found = []
    for path in home_folder("studies").glob(f"[!.]*/{RECORD}"):
        # Another tab may delete one meanwhile.
        with suppress(OSError, InputError):
            found.append((path.stat().st_mtime_ns, path.parent, read_record(path.parent)))
    return {folder: record for _, folder, record in sorted(found, reverse=True)}


def delete_study(folder: Path) -> None:
    for job in list_jobs(_subject(folder)):
        job.delete()
    delete_folder(folder)


def work(context: "JobContext", *, name: str) -> str:
    import torch

    from plat_core.studies.run import run_study

    folder = home_folder("studies") / name
    # The job was given a share of the cores, as its number of threads.
    workers = torch.get_num_threads()
    study = read_record(folder).study
    device = context.device if study.searches else "auto"
    run_study(study, folder, workers=workers, device=device, progress=context.progress)
    return name


def _subject(folder: Path) -> str:
    return f"study-{folder.name}"
