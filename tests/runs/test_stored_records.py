"""What is stored is known to be whole when it is read, and outlasts the release that wrote it."""

import json
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from plat_core import InputError, Settings, analyse, export_run, import_run, open_run
from plat_core.runs import study_job
from plat_core.runs.catalogue import run_folders
from plat_core.studies import folder as study_folder
from tests.cohorts import as_cohort, planted

FILES = Path(__file__).parents[1] / "files"


@pytest.fixture(scope="module")
def original():
    run = analyse(as_cohort(*planted(30, 20)), Settings(models=("ridge",), folds=2))
    table = pd.DataFrame({"value": [1]})
    run.save_check("trial", {"p_value": 0.5}, {"summary": table, "patients/each": table})
    return run


@pytest.fixture
def run(original, tmp_path):
    return open_run(shutil.copytree(original.folder, tmp_path / "run"))


def edit(path, change):
    path.write_text(json.dumps(json.loads(path.read_text()) | change))


@pytest.mark.parametrize("change", [{"class_sizes": [5, 25]}, {"format": 1}, {"checksum": None}])
def test_an_edited_record_is_damaged(run, change):
    edit(run.folder / "record.json", change)
    with pytest.raises(InputError, match=r"damaged: record\.json"):
        open_run(run.folder)


def test_an_edited_record_of_a_check_is_damaged(run):
    edit(run.folder / "checks/trial/record.json", {"p_value": 0.001})
    with pytest.raises(InputError, match=r"run is damaged: checks/trial/record\.json"):
        run.check("trial")


def test_the_layout_of_a_record_does_not_matter(run):
    edit(run.folder / "record.json", {})
    assert open_run(run.folder).record == run.record


@pytest.mark.parametrize("include_patients", [False, True])
def test_renaming_and_exporting_keep_a_record_s_format(run, tmp_path, include_patients):
    for number, each in ((1, import_run(FILES / "run-format-1/run.zip")), (2, run)):
        file = export_run(each.rename("Ça va"), tmp_path / "run.zip", include_patients=include_patients)
        copy = import_run(file)
        assert (copy.name, copy.record["format"]) == ("Ça va", number)


@pytest.mark.parametrize(
    "lost",
    [
        "checks/trial/summary.parquet",
        "checks/trial/record.json",
        "checks/trial/patients/each.parquet",
        "patients/predictions.parquet",
    ],
)
@pytest.mark.parametrize("content", [None, b"{}"])
def test_an_export_with_a_missing_or_changed_file_adds_nothing(run, tmp_path, lost, content):
    whole = export_run(run, tmp_path / "whole.zip", include_patients=True)
    with zipfile.ZipFile(whole) as source, zipfile.ZipFile(tmp_path / "odd.zip", "w") as archive:
        for name in source.namelist():
            if kept := content if name == lost else source.read(name):
                archive.writestr(name, kept)
    before = run_folders()
    with pytest.raises(InputError, match=f"odd.zip is damaged: {lost}"):
        import_run(tmp_path / "odd.zip")
    assert run_folders() == before


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_study_resumes_for_as_long_as_the_methods_are_the_same(tmp_path, monkeypatch, release):
    monkeypatch.setenv("PLAT_HOME", str(tmp_path))
    monkeypatch.setattr(study_folder, "__version__", "7.0.0")
    monkeypatch.setattr(study_job, "resume_study", (resumed := []).append)
    folder = shutil.copytree(FILES / "study_format_1", tmp_path / "studies" / "compare-0123456789ab")
    edit(folder / "study.json", {"version": release, "finished": False})
    record = study_folder.read_record(folder)
    assert [study_job.start_study(record.study)] == resumed == [folder]

    record.write(folder)
    edit(folder / "study.json", {"version": "6.0.0"})
    assert study_folder.check_folder(folder, record.study).version == "6.0.0"
    monkeypatch.setitem(study_folder.METHODS, "single", study_folder.METHODS["single"] + 1)
    with pytest.raises(InputError, match="results may differ"):
        study_folder.check_folder(folder, record.study)
