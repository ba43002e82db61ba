import time

import psutil
import pytest

from plat_core import ModelOptions, Settings, open_run
from plat_core.runs.catalogue import run_folders
from plat_core.runs.jobs import list_jobs
from plat_core.runs.training_job import start_training
from tests.cohorts import as_cohort, planted

ENDLESS = Settings(options=ModelOptions(epochs=10_000))


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAT_HOME", str(tmp_path))
    # One core leaves room for one job at a time, on any machine.
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    yield
    for job in list_jobs():
        job.delete()


def wait_for(job, holds):
    deadline = time.monotonic() + 120
    while not holds(status := job.status()):
        assert time.monotonic() < deadline, status
        time.sleep(0.05)
    return status


def processes_of(job):
    found = psutil.process_iter(["cmdline"])
    return [process for process in found if str(job.folder) in (process.info["cmdline"] or [])]


def test_jobs_wait_their_turn_show_losses_and_can_be_cancelled():
    cohort = as_cohort(*planted())
    first = start_training(cohort, ENDLESS, name="first")
    second = start_training(cohort, Settings(), name="second")
    wait_for(first, lambda status: len(status.live.get("plat", {}).get("Fold 1", [])) > 1)
    assert wait_for(second, lambda status: "running job" in status.step).state == "queued"

    first.cancel()
    assert first.status().state == "cancelled"
    assert processes_of(first) == []
    done = wait_for(second, lambda status: not status.active)
    assert [folder.name for folder in run_folders()] == [done.result]
    assert open_run(done.result).name == "second"


def test_a_killed_job_is_shown_as_failed_and_can_be_run_again():
    job = start_training(as_cohort(*planted()), Settings(options=ModelOptions(epochs=40)), name="killed")
    wait_for(job, lambda status: status.share > 0)
    processes_of(job)[0].kill()
    failed = wait_for(job, lambda status: not status.active)
    assert failed.state == "failed"
    assert "stopped" in failed.error
    assert run_folders() == []

    done = wait_for(job.start(), lambda status: not status.active)
    assert open_run(done.result).metrics["roc_auc"].min() > 0.9


def test_a_job_passes_on_what_is_wrong_with_its_input():
    job = start_training(as_cohort(*planted()), Settings(group="nurse"), name="wrong")
    assert "nurse" in wait_for(job, lambda status: not status.active).error
