"""Whatever writes checks its place first, never loses finished work, and leaves nothing behind when killed."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from plat_core import InputError, Settings, analyse, export_run, open_run, simulation
from plat_core.cli import main
from plat_core.paths import Scratch, staged_output, sweep
from plat_core.runs.catalogue import run_folders
from tests.cohorts import as_cohort, planted

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals, links and permissions")

RIDGE = Settings(models=("ridge",), folds=2)
COHORT = as_cohort(*planted(30, 20))
SIMULATE = ["simulate", "--n", "30", "--p", "40", "--out"]
# Each runs until it has patients' values on the disk, says so, and waits to be killed.
PAUSE = """
import os, shutil, sys, time
from plat_core import *
from plat_core.cli import main
from plat_core.runs import exchange, folders
def pause(*given, **named):
    print("paused", flush=True)
    time.sleep(60)
folders.write_record = exchange.check_name = exchange.with_checksum = pause
"""
TRAIN = "sys.exit(main('train table.csv --label status --model ridge --folds 2 --out place/new'.split()))"
WORK = {
    "import": "import_run('whole.zip')",
    "unpack": "write_report('whole.zip', 'place/report.html')",
    "export": "export_run(sys.argv[1], 'place/new.zip', include_patients=True)",
    "check": "run = open_run(sys.argv[1]); run.save_check('trial', {}, {'patients/each': run.cohort.expression})",
    "delete": "shutil.rmtree = pause; open_run(sys.argv[1]).delete()",
}


@pytest.fixture(scope="module")
def run():
    return analyse(COHORT, RIDGE)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    monkeypatch.setenv("PLAT_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    Path("place").mkdir()
    COHORT.samples.join(COHORT.expression).to_csv("table.csv")


def hidden():
    return [path for path in Path().rglob(".d*") if path.is_dir()]


def paused(program, *arguments):
    process = subprocess.Popen(
        [sys.executable, "-c", PAUSE + program, *arguments],
        stdout=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(Path("place").absolute())},
        # A test that is run in the background inherits signals that are ignored.
        preexec_fn=lambda: [signal.signal(each, signal.SIG_DFL) for each in (signal.SIGINT, signal.SIGHUP)],
    )
    with process.stdout:
        assert process.stdout.readline() == b"paused\n"
    return process


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGINT"])
def test_a_training_that_is_told_to_end_leaves_nothing(name):
    process, number = paused(TRAIN), getattr(signal, name)
    assert list(Path("place").rglob("patients"))
    process.send_signal(number)
    assert process.wait() in (-number, 128 + number)
    assert list(Path("place").iterdir()) == []


@pytest.mark.parametrize("exists", [False, True])
def test_a_killed_training_is_swept_by_the_next_and_a_live_one_is_not(exists):
    if exists:
        Path("place/new").mkdir()
    process = paused(TRAIN)
    drafts = hidden()
    for folder in ("place", "place/new"):
        sweep(Path(folder))
    assert hidden() == drafts != []
    process.kill()
    process.wait()
    analyse(COHORT, RIDGE, out="place/new")
    assert list(Path().rglob(".d*")) == []


@pytest.mark.parametrize("work", WORK)
def test_other_killed_work_is_swept_by_the_next_use_of_its_place(run, work):
    run_folders()
    copy = shutil.copytree(run.folder, Path("home/runs/copy").absolute())
    export_run(run, "whole.zip", include_patients=True)
    process = paused(WORK[work], copy)
    process.kill()
    process.wait()
    assert hidden()
    run_folders()
    export_run(run, "place/other.zip")
    if work == "check":
        open_run(copy).save_check("other", {}, {})
    assert hidden() == []


def test_a_sweep_takes_an_earlier_release_s_draft_and_nothing_of_the_user_s():
    mine = [Path("place", name) for name in (".draft-20240101-thesis", ".deleted-mail", ".draft-")]
    for folder in (*mine, Path("place/.draft-0a1b2c3d-run/preprocessor")):
        folder.mkdir(parents=True)
    with Scratch(Path("place")) as live:
        sweep(Path("place"))
        assert live.is_dir()
    assert set(Path("place").iterdir()) == set(mine)


@pytest.mark.parametrize("out", [".", "../place", "../link"])
def test_an_empty_folder_is_filled_and_not_replaced(out, monkeypatch):
    Path("link").symlink_to("place")
    monkeypatch.chdir("place")
    before = Path().stat().st_ino
    analyse(COHORT, RIDGE, out=out)
    assert Path("../place").stat().st_ino == before
    assert Path("../link").is_symlink()
    assert open_run(".").cohort.expression.shape == COHORT.expression.shape
    assert Path("patients").stat().st_mode & 0o077 == 0
    assert list(Path().glob(".*")) == []


def test_a_link_to_a_folder_that_is_yet_to_be_made_is_followed():
    for name in ("run", "simulation"):
        Path(name).symlink_to(f"place/{name}")
    analyse(COHORT, RIDGE, out="run")
    assert main([*SIMULATE, "simulation"]) == 0
    assert Path("place/run/record.json").is_file()
    assert Path("place/simulation/expression.csv").is_file()


def commands(run):
    return {
        "train": ["train", "absent.csv", "--label", "status", "--out"],
        "export": ["export", str(run.folder), "--out"],
        "report": ["report", str(run.folder), "--out"],
        # Settings that would fail once the work started.
        "simulate": ["simulate", "--n", "1", "--out"],
        "study": ["study", "compare", "--device", "tpu", "--out"],
    }


@pytest.mark.parametrize("command", ["train", "export", "report", "simulate", "study"])
def test_a_place_that_cannot_be_written_is_named_before_the_work(run, command, capsys):
    Path("circle").symlink_to("circle")
    for out in ("table.csv/new.html", "circle/new.html", f"{'long' * 80}.html"):
        assert main([*commands(run)[command], out]) == 2
        assert capsys.readouterr().err.startswith(f"plat: {out} cannot be written")

    # The superuser writes anywhere, unless it gives that power up.
    bound = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []
    if bound and not shutil.which("setpriv"):
        pytest.skip("no folder is read-only to the superuser")
    Path("place").chmod(0o555)
    words = [*bound, sys.executable, "-m", "plat_core", *commands(run)[command], "place/new.html"]
    error = subprocess.run(words, capture_output=True, text=True, check=False).stderr
    assert error == "plat: place/new.html cannot be written: Permission denied. Choose another place.\n"


def kept_path(message):
    return Path(str(message).strip().removesuffix(".").partition("saved as ")[2])


@pytest.mark.parametrize("taken", ["place/new", "place/new/metrics.csv"])
def test_a_run_whose_place_is_taken_meanwhile_is_kept(taken):
    def take(share, step):
        Path(taken).parent.mkdir(exist_ok=True)
        Path(taken).write_text("mine")

    with pytest.raises(InputError, match="place/new was taken") as caught:
        analyse(
            COHORT, RIDGE, out="place/new", progress=lambda share, step: share > 0.9 and take(share, step)
        )
    assert open_run(kept_path(caught.value)).has_patients
    assert Path(taken).read_text() == "mine"
    assert hidden() == []


def test_a_simulation_whose_place_is_taken_meanwhile_is_kept(monkeypatch, capsys):
    simulate = simulation.simulate

    def take(**settings):
        Path("place/samples.csv").write_text("mine")
        return simulate(**settings)

    monkeypatch.setattr(simulation, "simulate", take)
    assert main([*SIMULATE, "place"]) == 2
    assert len(list(kept_path(capsys.readouterr().err).iterdir())) == 4
    assert [path.read_text() for path in Path("place").iterdir()] == ["mine"]

    monkeypatch.setattr(simulation, "simulate", None)
    assert main([*SIMULATE, "place"]) == 2
    assert "place already holds other data in samples.csv" in capsys.readouterr().err


def test_a_file_whose_place_is_taken_meanwhile_is_kept():
    def write():
        with staged_output("calls.csv") as draft:
            draft.write_text("result")
            Path("calls.csv").write_text("mine")

    with pytest.raises(InputError, match=r"calls\.csv was taken") as caught:
        write()
    assert (Path("calls.csv").read_text(), kept_path(caught.value).read_text()) == ("mine", "result")
    with pytest.raises(InputError, match="already exists"), staged_output("calls.csv", replace=False):
        pytest.fail("the work was started")
