"""The one list of slow checks, and the one way to run them: from Python, a command or a background job."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from plat_core.errors import InputError
from plat_core.models.registry import model_title
from plat_core.networks.sizes import check_whole_number
from plat_core.progress import Progress, silent
from plat_core.runs.catalogue import open_run
from plat_core.runs.checks.trial import Trial
from plat_core.runs.folders import Results
from plat_core.runs.jobs import Job, new_job
from plat_core.runs.store import Run
from plat_core.runs.training_job import memory_needed
from plat_core.threads import threads_to_suit

if TYPE_CHECKING:
    from plat_core.runs.job_process import JobContext

MOST_REPEATS = 1000


@dataclass(frozen=True)
class Check:
    """A slow check.

    Attributes
    ----------
    module : str
        In this package, with ``measure`` and ``readings``.
    counts : dict
        The numbers of repeats that can be chosen, with their defaults.
    only : str, optional
        The one model that it is about, whichever is asked for.
    """

    title: str
    module: str
    summary: str
    counts: Mapping[str, int] = field(default_factory=dict)
    only: str | None = None

    @property
    def functions(self) -> ModuleType:
        return import_module(f"{__package__}.{self.module}")


CHECKS = {
    "permutation": Check(
        "Label-permutation test",
        "permutation",
        "Repeats the whole cross-validation on shuffled labels, to see what chance alone scores.",
        counts={"shuffles": 20},
    ),
    "stability": Check(
        "Stability",
        "stability",
        "Trains again with other seeds and on halves of the patients, to see which genes come back.",
        counts={"repeats": 5},
    ),
    "controls": Check(
        "Removal controls",
        "controls",
        "Takes genes and parts out of the model, and sets its gene list against random lists.",
    ),
    "explainers": Check(
        "Explainers against a known truth",
        "explainers",
        "Scores each way of ranking genes against genes that are known to be true.",
        counts={"repeats": 3},
    ),
    "shap": Check(
        "SHAP values",
        "shap_values",
        "Works out how far each gene moves each patient's score.",
        counts={"samples": 200},
    ),
    "comparison": Check(
        "PLAT against the MLP's SHAP",
        "comparison",
        "Compares PLAT's genes with the 300 to which SHAP gives most in an MLP, as the publication did.",
        counts={"samples": 200},
        only="plat",
    ),
    "panel": Check(
        "Gene panel",
        "panel",
        "Cross-validates panels of 1 to 200 genes, each chosen inside the folds.",
    ),
    "patients": Check(
        "Learning curve",
        "patients",
        "Trains on fewer and fewer patients, to see whether more would help.",
        counts={"repeats": 2},
    ),
    "hybrid": Check(
        "BAH's controls",
        "hybrid",
        "Trains BAH again without attention, with another seed, and on two halves of the patients.",
        only="bah",
    ),
}


def find_check(name: str) -> Check:
    if name not in CHECKS:
        raise InputError(f"There is no check called {name!r}. Choose from {', '.join(CHECKS)}.")
    return CHECKS[name]


def obstacle(run: Run, name: str, model: str | None = None) -> str | None:
    """Why a check cannot be run, if it cannot."""
    check = find_check(name)
    if check.only and check.only not in run.models:
        return f"{check.title}: this needs {model_title(check.only)}, which is not among the run's models."
    if not run.has_patients:
        return f"{check.title}: this needs the patients' values, and the run was exported without them."
    return None


def _model_of(run: Run, name: str, model: str | None) -> str:
    return find_check(name).only or run.choose_model(model)


def saved_name(run: Run, name: str, model: str | None = None) -> str:
    """The check's folder within the run."""
    return f"{name}-{_model_of(run, name, model)}"


def saved_check(run: Run, name: str, model: str | None = None) -> Results | None:
    """What a check found for a model, by default the run's first, if it has been run."""
    return run.check(saved_name(run, name, model))


def check_readings(run: Run, name: str, model: str | None = None) -> list[str]:
    """What a check found, as plain sentences. There are none if it has not been run."""
    results = saved_check(run, name, model)
    return [] if results is None else find_check(name).functions.readings(run, results)


def cautioned_readings(run: Run, name: str, model: str | None = None) -> list[str]:
    """``check_readings`` and any caution, for where no page's heading gives that."""
    lines = check_readings(run, name, model)
    return (
        [*lines, caution.text] if lines and (caution := run.caution(_model_of(run, name, model))) else lines
    )


def run_check(
    run: Run | Path | str,
    name: str,
    *,
    model: str | None = None,
    device: str = "auto",
    progress: Progress = silent,
    **counts: int,
) -> Results:
    """Run a slow check and save it with the run, in place of an earlier result.

    Parameters
    ----------
    name : str
        A key of ``CHECKS``.
    model : str, optional
        By default the run's first.
    **counts
        Numbers of repeats, such as ``shuffles=100``.
    """
    run, check = open_run(run), find_check(name)
    if reason := obstacle(run, name, model):
        raise InputError(reason)
    for option, count in counts.items():
        if option not in check.counts:
            raise InputError(f"The check {name} has no number of {option} to choose.")
        check_whole_number(option, count, MOST_REPEATS)
    model, counts = _model_of(run, name, model), {**check.counts, **counts}
    options = replace(run.settings.options, device=device)
    with threads_to_suit(run.splits.values.size):
        record, tables = check.functions.measure(
            Trial(run=run, model=model, options=options, progress=progress), **counts
        )
    saved = saved_name(run, name, model)
    run.save_check(saved, {"model": model} | counts | record, tables)
    progress(1.0, "Done")
    return Results(run.folder / "checks" / saved)


def job_subject(run: Run, saved: str) -> str:
    """What pages find a check's job by, given the name that it will be saved under."""
    return f"{run.id}/{saved}"


def new_check_job(task: Callable[..., None], run: Run, saved: str, *, title: str, **parameters: Any) -> Job:
    """A job that has not started. Its task is given the run's folder as ``run``."""
    title, subject = f"{title} ({run.name})", job_subject(run, saved)
    return new_job(task, title=title, subject=subject, run=str(run.folder), **parameters)


def start_check(run: Run, name: str, *, model: str | None = None, **counts: int) -> Job:
    """Start ``run_check`` in the background."""
    saved, title = saved_name(run, name, model), find_check(name).title
    memory = memory_needed(sum(run.record["class_sizes"]) * run.record["genes"])
    job = new_check_job(
        check_in_job, run, saved, title=title, memory=memory, name=name, model=model, **counts
    )
    return job.start()


def check_in_job(context: "JobContext", **parameters: Any) -> None:
    run_check(**parameters, device=context.device, progress=context.progress)
