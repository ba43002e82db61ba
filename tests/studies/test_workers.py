"""The same tables from any workers, also after a kill. These tests start real processes."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import pytest

from plat_core import InputError, open_study, run_study
from plat_core.studies.protocols import choose_study
from plat_core.studies.workers import Workers

SETTINGS = {"p": 80, "n": 40, "seeds": 2, "epochs": 2, "device": "cpu"}
OPTIONS = [f"--{name}={value}" for name, value in SETTINGS.items()]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def tables(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.csv")}


def saved(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("tasks/[!.]*")}


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@contextmanager
def python(*arguments, **options):
    with subprocess.Popen([sys.executable, *map(str, arguments)], **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    """The tables of one worker, started from a process that must not have loaded torch or scikit-learn."""
    folder = tmp_path_factory.mktemp("alone")
    script = (
        f"import sys, plat_core; plat_core.run_study('search', sys.argv[1], workers=1, **{SETTINGS});"
        "assert not {'torch', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, folder], check=True)
    assert {"scores.csv", "search.csv"} < set(tables(folder))
    return tables(folder)


def test_a_killed_study_resumes_on_two_workers_without_repeating_a_task(alone, tmp_path):
    with python("-m", "plat_core", "study", "search", *OPTIONS, "--workers=1", "--out", tmp_path):
        wait_for(lambda: len(saved(tmp_path)) >= 10)
    before = saved(tmp_path)
    assert not open_study(tmp_path).finished
    assert not tables(tmp_path)

    assert run_study("search", tmp_path, workers=2, **SETTINGS).finished
    assert before.items() < saved(tmp_path).items()
    assert tables(tmp_path) == alone


def test_dask_gives_the_same_tables_when_a_worker_is_killed_midway(alone, tmp_path):
    pytest.importorskip("distributed")
    contact, out = tmp_path / "scheduler.json", tmp_path / "study"
    with ExitStack() as stack:
        start = ["-m", "distributed.cli.dask_scheduler", *LOOPBACK, "--port", 0, "--scheduler-file", contact]
        stack.enter_context(python(*start))
        wait_for(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        start = ["-m", "distributed.cli.dask_worker", address, *LOOPBACK, "--no-nanny", "--nthreads", 1]
        # The folder is given by a path that means nothing where the workers run.
        workers = [
            stack.enter_context(python(*start, "--local-directory", tmp_path, cwd=tmp_path.parent))
            for _ in range(2)
        ]
        command = ["-m", "plat_core", "study", "search", *OPTIONS, "--scheduler", address, "--out", out.name]
        study = stack.enter_context(python(*command, cwd=tmp_path))
        wait_for(lambda: len(saved(out)) >= 8 or study.poll() is not None)
        workers[0].kill()
        assert not tables(out)
        assert study.wait(120) == 0
    assert tables(out) == alone


def test_a_scheduler_and_local_workers_exclude_each_other(tmp_path):
    with pytest.raises(InputError, match="not both"):
        run_study("search", tmp_path, workers=2, scheduler=object())


def test_a_worker_that_grows_is_not_replaced():
    """A CUDA context takes this much memory, and a new worker would load torch again."""

    def grow():
        sys.held = b"x" * 400_000_000
        time.sleep(1.1)

    with Workers(choose_study("search"), count=1, device="cpu", scheduler=None) as workers:
        before, _, after = (workers._pool.submit(call).result() for call in (os.getpid, grow, os.getpid))
    assert after == before
