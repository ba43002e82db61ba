"""Kill jobs and servers at random moments, and fill the disk, then look for anything lost or left behind.

python -m benchmarks.faults [--kills N] [--small-disk FOLDER]

FOLDER is on a file system of a few megabytes that may be filled, such as a tmpfs.
"""

import argparse
import os
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

from benchmarks.timing import print_table, seconds
from plat_core import simulate
from plat_core.runs.catalogue import list_runs
from plat_core.runs.jobs import Job, Status, list_jobs
from plat_core.runs.settings import Settings
from plat_core.runs.training_job import start_training
from tests.browser.driver import Visitor, chromium, serve

COHORT = simulate(n=60, p=500).cohort


def wait(job: Job, until: Callable[[Status], bool] = lambda status: False) -> Status:
    while (status := job.status()).active and not until(status):
        time.sleep(0.005)
    return status


def whole_runs() -> set[str]:
    """The ids of all runs, once each of their files has been checked."""
    runs, damaged = list_runs()
    assert not damaged, damaged
    for run in runs:
        for name in run.record["files"]:
            run.checked(name)
    return {run.id for run in runs}


def processes_in(home: Path) -> list[psutil.Process]:
    found = (each for each in psutil.process_iter(["environ", "status"]) if each.pid != os.getpid())
    return [
        each
        for each in found
        if (each.info["environ"] or {}).get("PLAT_HOME") == str(home)
        and each.info["status"] != psutil.STATUS_ZOMBIE
        and "python" in each.name()
    ]


def kill_jobs(home: Path, count: int, draw: random.Random) -> Iterator[str]:
    """Every other kill falls in the last moments, when the run is being written."""
    job = start_training(COHORT, Settings(), name="Timed")
    beginning = seconds(lambda: wait(job, lambda status: status.share > 0.85))
    ending = seconds(lambda: wait(job))
    length = beginning + ending
    for number in range(count):
        before = whole_runs()
        if job.status().state == "done":
            job = start_training(COHORT, Settings(), name="Killed")
        job.start()
        if number % 2:
            wait(job, lambda status: status.share > 0.85)
        time.sleep(draw.uniform(0, 1.5 * ending if number % 2 else length))
        if process := job._process():
            process.kill()
        status = wait(job)
        assert whole_runs() >= before | ({status.result} - {None})
        assert status.state == "done" or status.error
        yield status.state
    assert wait(job.start()).state == "done"


def kill_servers(home: Path, count: int, draw: random.Random) -> Iterator[str]:
    """The job that the page started must finish without its server."""
    with chromium() as browser:
        for _ in range(count):
            before, jobs = whole_runs(), len(list_jobs())
            with serve(home) as link:
                visitor = Visitor(browser, link)
                visitor.open("train")
                visitor.page.get_by_role("button", name="Start training").click()
                time.sleep(draw.uniform(0, 5))
            visitor.context.close()
            states = [wait(job).state for job in list_jobs()[jobs:]]
            assert states in ([], ["done"]), states
            assert whole_runs() >= before
            yield states[0] if states else "not started"


def fill_disk(folder: Path) -> Iterator[str]:
    """Leave less and less room, so that the disk fills at each stage of a job."""
    os.environ["PLAT_HOME"] = str(folder)
    wait(start_training(COHORT, Settings(models=("ridge",)), name="Before"))
    for room in (2**21, 2**19, 2**18):
        before, filler = whole_runs(), folder / "filler"
        job = start_training(COHORT, Settings(), name="No room")
        filler.write_bytes(bytes(psutil.disk_usage(str(folder)).free - room))
        status = wait(job)
        assert "disk is full" in status.error, status
        assert whole_runs() == before
        filler.unlink()
        assert wait(job.start()).state == "done"
        yield status.state


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50, help="a fifth of them hit the server")
    parser.add_argument("--small-disk", type=Path, metavar="FOLDER")
    arguments, draw = parser.parse_args(), random.Random(0)
    with tempfile.TemporaryDirectory() as name:
        home, servers = Path(name), arguments.kills // 5
        os.environ["PLAT_HOME"] = name
        faults = {
            "Job killed": kill_jobs(home, arguments.kills - servers, draw),
            "Server killed": kill_servers(home, servers, draw),
        } | ({"Disk full": fill_disk(arguments.small_disk)} if arguments.small_disk else {})

        def rows() -> Iterator[list[object]]:
            for title, trials in faults.items():
                states = list(trials)
                time.sleep(2)
                ends = ", ".join(f"{states.count(state)} {state}" for state in sorted(set(states)))
                yield [title, len(states), ends, len(processes_in(home))]

        print_table(["Fault", "Times with nothing lost", "The job was then", "Processes left"], rows())


if __name__ == "__main__":
    main()
