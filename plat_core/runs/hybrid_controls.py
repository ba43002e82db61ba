"""BAH's controls that need refits, as a background job that keeps its results with the run."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from plat_core.runs.jobs import Job, new_job
from plat_core.runs.store import Run
from plat_core.runs.training_job import memory_needed

if TYPE_CHECKING:
    from plat_core.runs.job_process import JobContext

CHECK = "hybrid"


def controls_subject(run: Run) -> str:
    return f"{CHECK}-{run.id}"


def start_controls(run: Run) -> Job:
    memory = memory_needed(sum(run.record["class_sizes"]) * run.record["genes"])
    task = f"{__name__}:save_controls"
    return new_job(
        task, title="BAH's controls", subject=controls_subject(run), memory=memory, folder=str(run.folder)
    ).start()


def save_controls(context: "JobContext", *, folder: str) -> None:
    from plat_core.explanation.hybrid import run_controls

    run = Run(Path(folder))
    weights = run.table("hybrid/attention")["weight"]
    tables = run_controls(
        run.splits,
        replace(run.settings.options, device=context.device),
        fused=run.probabilities("bah"),
        attention=weights.set_axis(pd.Index(run.genes).get_indexer(weights.index)),
        progress=context.progress,
    )
    run.save_check(CHECK, {}, tables)


def with_controls(run: Run, name: str) -> pd.DataFrame:
    """The table ``ablation`` or ``agreement``, with the controls' rows if they have been run."""
    own, check = run.table(f"hybrid/{name}"), run.check(CHECK)
    return own if check is None else pd.concat([own, check.table(name)], ignore_index=True)
