import json
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from plat_core import ModelOptions, Settings, open_run
from plat_core.runs import launch
from plat_core.runs.catalogue import run_folders
from plat_core.runs.jobs import list_jobs
from plat_core.runs.study_job import start_study, study_job
from plat_core.runs.training_job import start_training
from plat_core.studies.folder import Record, read_record
from plat_core.studies.protocols import choose_study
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
    number = json.loads((job.folder / "process.json").read_text())[0]
    return [process for process in psutil.process_iter() if process.pid == number and is_alive(process)]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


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


def test_a_spare_process_takes_the_next_job_and_a_dead_one_is_passed_over():
    for dies in (False, True):
        launch.keep_spare()
        (spare,) = launch._spares.values()
        if dies:
            spare.kill()
            spare.wait()
        job = start_training(as_cohort(*planted()), Settings(models=("ridge",)), name="ahead")
        assert (processes_of(job)[0].pid == spare.pid) != dies
        assert wait_for(job, lambda status: not status.active).state == "done"
    assert launch.training_device.result(60) == "CPU"


def test_a_spare_process_ends_with_the_one_that_kept_it():
    script = "from plat_core.runs import launch; launch.keep_spare(); print(*[p.pid for p in launch._spares.values()])"
    spare = psutil.Process(int(subprocess.check_output([sys.executable, "-c", script])))
    deadline = time.monotonic() + 60
    while is_alive(spare):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_job_passes_on_what_is_wrong_with_its_input():
    job = start_training(as_cohort(*planted()), Settings(group="nurse"), name="wrong")
    assert "nurse" in wait_for(job, lambda status: not status.active).error


@pytest.mark.skipif(not Path("/dev/shm").is_dir(), reason="this system does not show semaphores as files")
def test_a_cancelled_study_leaves_no_process_and_no_semaphore():
    job = study_job(start_study(choose_study("search")))
    wait_for(job, lambda status: "Simulating" in status.step)
    (process,) = processes_of(job)
    children, semaphores = process.children(), list(Path("/dev/shm").glob(f"sem.loky-{process.pid}-*"))
    assert semaphores
    job.cancel()
    wait_for(job, lambda _: not any(map(is_alive, children)))
    assert not any(map(Path.exists, semaphores))


def test_a_finished_search_is_read_as_its_ablation_without_a_job():
    search, ablation = (choose_study(name, quick=True) for name in ("search", "ablation"))
    folder = start_study(search)
    study_job(folder).delete()
    Record(study=search, methods=1, finished=True).write(folder)
    assert start_study(ablation) == folder
    assert (read_record(folder).study, study_job(folder)) == (ablation, None)
