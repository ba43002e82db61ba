import pytest
from playwright.sync_api import expect

from plat_core import ModelOptions, Settings, analyse, open_run, run_check
from plat_core.runs.exchange import export_run, import_run
from tests.cohorts import as_cohort, planted

GENES = ["*x* <b>G</b>", *(f"gene{number}" for number in range(1, 50))]
CLASSES = ["![a](http://example.invalid/a)", "B", "C"]
QUICK = Settings(models=("plat",), options=ModelOptions(branches=2, dim=8), folds=2)


@pytest.fixture(scope="module")
def run(home):
    made = analyse(as_cohort(*planted(60, 50, classes=3, effect=3), names=CLASSES, genes=GENES), QUICK)
    for name in ("shap", "comparison"):
        run_check(made, name, samples=9)
    for name in ("explainers", "patients"):
        run_check(made, name, repeats=1)
    for name in ("controls", "panel"):
        run_check(made, name)
    return made


def test_every_view_has_its_reading_and_a_button_adds_a_check(visitor, run):
    visitor.open(f"genes?run={run.id}")
    visitor.sees("judged by shuffled labels")
    visitor.press("Heatmap", "tab")
    visitor.sees(GENES[0])
    visitor.go("Controls")
    visitor.press("Run: Stability")
    visitor.sees("Two seeds share")
    for page, tab, reading in [
        (None, "Do they matter?", "It needs them"),
        (None, "Do attention", "With uniform attention"),
        (None, "Which explainer", "planted in this cohort"),
        ("SHAP", "All patients", "add up to the model's score"),
        (None, "One patient", "All other genes"),
        (None, "PLAT against", "on the MLP's SHAP list"),
        ("Gene panel", "How few genes?", "as good as all genes"),
        (None, "How many patients?", "training patients"),
    ]:
        if page:
            visitor.go(page)
        visitor.press(tab, "tab")
        visitor.sees(reading)


def test_a_new_sample_gets_a_waterfall_for_the_class_that_it_was_called(visitor, run, tmp_path):
    run.cohort.expression[:6].T.to_csv(tmp_path / "new.csv")
    visitor.open(f"predict?run={run.id}")
    visitor.page.locator("input[type=file]").first.set_input_files(tmp_path / "new.csv")
    visitor.sees("Why this prediction?")
    visitor.choose("Sample to explain", "(called C)")
    visitor.sees("Score for C")
    visitor.choose("Its score for", "B")
    visitor.sees("Score for B")


def test_without_patients_the_pages_say_what_is_missing(visitor, run, tmp_path):
    visitor.open(f"genes?run={import_run(export_run(run, tmp_path / 'run.zip')).id}")
    visitor.sees("Showing 50 of 50 genes")
    visitor.press("Heatmap", "tab")
    visitor.sees("exported without them")
    visitor.go("SHAP")
    visitor.sees("Only the means over patients")


def test_a_run_that_is_imported_and_then_deleted_under_an_open_page_says_so(visitor, run, tmp_path):
    visitor.open("runs")
    visitor.press("Import a run")
    archive = export_run(run, tmp_path / "run.zip", include_patients=True)
    visitor.page.locator("input[type=file]").set_input_files(archive)
    visitor.page.get_by_role("button", name="Import", exact=True).click()
    visitor.sees("Every sample was scored")
    visitor.go("Runs")
    visitor.press("Import a run")
    expect(visitor.page.get_by_role("button", name="Import", exact=True)).to_be_disabled()
    visitor.page.keyboard.press("Escape")

    visitor.go("Network")
    open_run(visitor.page.url.partition("run=")[2]).delete()
    visitor.page.get_by_text("One patient", exact=True).click()
    visitor.sees("It may have been deleted")


def test_without_a_signal_the_page_does_not_lead_with_genes(visitor):
    visitor.open(f"genes?run={analyse(as_cohort(*planted(40, 50, effect=0)), QUICK).id}")
    visitor.sees("no gene is reliable")
    assert visitor.page.get_by_test_id("stDataFrame").count() == 0
