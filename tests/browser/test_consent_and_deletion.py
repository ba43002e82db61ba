"""Consent is asked for each export, a double click destroys one thing, and a shared run shows every page."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from plat_core import export_run, import_run
from plat_core.runs.catalogue import run_folders
from plat_core.runs.jobs import Status, list_jobs, new_job
from plat_core.runs.training_job import train as task
from plat_core.ui.navigation import SECTIONS
from tests.runs.test_disclosure import cohort_of, train

STUDY = Path(__file__).parents[1] / "files" / "study_format_1"


@pytest.fixture(scope="module")
def original(home, tmp_path_factory):
    run = train(cohort_of([1] * 35, [1] * 5), "plat", "ridge")
    return shutil.move(run.folder, tmp_path_factory.mktemp("original"))


@pytest.fixture(autouse=True)
def empty_home(home):
    yield
    for name in ("runs", "studies", "jobs"):
        shutil.rmtree(home / name, ignore_errors=True)


def download(visitor, label):
    with visitor.page.expect_download() as started:
        visitor.page.get_by_role("button", name=label).click()
    return started.value


def test_consent_is_asked_for_each_export_and_shows_in_the_file_s_name(visitor, home, original):
    for name in ("first", "second"):
        shutil.copytree(original, home / "runs" / name)
    visitor.open("runs")
    page = visitor.page
    for name, agree in (("first", True), ("second", False), ("first", True), ("first", False)):
        page.locator(f".st-key-Export-{name}").get_by_role("button").click()
        visitor.settle()
        expect(page.get_by_role("checkbox")).not_to_be_checked()
        if agree:
            page.get_by_text("Include the patients' ids and values").click()
            visitor.settle()
        file = download(visitor, "Download")
        assert file.suggested_filename == f"plat-run-{name}{'-with-patients' * agree}.zip"
        with zipfile.ZipFile(file.path()) as archive:
            assert any("patients/" in member for member in archive.namelist()) == agree
        visitor.press("Close")

    visitor.go("Report")
    page.get_by_text("Include the samples' ids").click()
    visitor.settle()
    assert download(visitor, "Download the report").suggested_filename.endswith("-with-sample-ids.html")
    visitor.go("Runs")
    visitor.go("Report")
    expect(page.get_by_role("checkbox")).not_to_be_checked()


def click_twice(visitor, name):
    """The second click comes as soon as the first one's button has gone, which is the worst moment."""
    button = visitor.page.get_by_role("button", name=name, exact=True).first
    element, box = button.element_handle(), button.bounding_box()
    place = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    visitor.page.mouse.click(*place)
    visitor.page.evaluate(
        """button => new Promise(done => {
            new MutationObserver(() => button.isConnected || done())
                .observe(document.body, {childList: true, subtree: true});
            setTimeout(done, 350);
        })""",
        element,
    )
    visitor.page.mouse.click(*place)
    visitor.settle()


def test_a_double_click_deletes_one_study(visitor, home):
    for number in range(3):
        record = shutil.copytree(STUDY, home / "studies" / f"study{number}") / "study.json"
        record.write_text(record.read_text().replace("0.1.0", f"0.1.{number}"))
    visitor.open("studies")
    visitor.press("Delete")
    click_twice(visitor, "Delete for good")
    assert len(list(home.glob("studies/*"))) == 2


@pytest.mark.parametrize("damaged", [False, True])
def test_a_double_click_deletes_one_run(visitor, home, original, damaged):
    for name in "abc":
        folder = shutil.copytree(original, home / "runs" / name)
        if damaged:
            (folder / "record.json").unlink()
    visitor.open("runs")
    visitor.press("Delete")
    click_twice(visitor, "Delete for good")
    assert [folder.name for folder in run_folders()] == ["b", "a"]


def test_a_double_click_dismisses_one_job(visitor):
    for number in range(3):
        job = new_job(task, title=f"Job {number}", subject="test")
        (job.folder / "process.json").write_text(json.dumps([]))
        job.report(Status("cancelled"))
    visitor.open("runs")
    click_twice(visitor, "Dismiss")
    assert [job.title for job in list_jobs()] == ["Job 1", "Job 2"]


@pytest.mark.parametrize("classes", [None, ([1] * 4, [4, 4])], ids=["one class hidden", "all hidden"])
def test_a_default_export_of_a_small_cohort_shows_every_page(visitor, original, classes, tmp_path):
    run = train(cohort_of(*classes), "plat", "bah", "ridge", recipe="single") if classes else original
    copy = import_run(export_run(run, tmp_path / "run.zip"))
    for page in (page for section in SECTIONS.values() for page in section):
        visitor.open(f"{page}?run={copy.id}".removeprefix("home"))
        if (anyway := visitor.page.get_by_text("Show it anyway")).count():
            anyway.click()
            visitor.settle()
        for tab in visitor.page.get_by_role("tab").all():
            tab.click()
            visitor.settle()
        errors = visitor.page.get_by_test_id("stAlertContentError").all_inner_texts()
        assert set(errors) <= {copy.verdict().headline}, page
