"""The design's choices on Data and Train, and the caution wherever a doubtful run shows genes."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from plat_core import ModelOptions, Settings, analyse, open_run, run_check
from plat_core.data.gene_sets import load_library
from plat_core.runs.catalogue import run_folders
from tests.cohorts import as_cohort, planted
from tests.designs import with_repeats


@pytest.fixture(scope="module")
def confounded(home):
    genes = sorted(set().union(*load_library("hallmark").sets.values()))[:1200]
    values, targets = planted(40, len(genes), effect=3)
    cohort = as_cohort(values, targets, genes=genes, plate=targets)
    run = analyse(cohort, Settings(models=("plat",), folds=2, options=ModelOptions(dim=8)))
    run_check(run, "panel")
    return run


def download(visitor, button, path):
    with visitor.page.expect_download() as file:
        visitor.page.get_by_role("button", name=button).first.click()
    file.value.save_as(path)
    return path


@pytest.mark.parametrize(
    "page", ["explain", "network", "genes", "enrichment", "panel", "controls", "shap_values", "story"]
)
def test_every_page_of_genes_carries_the_caution(visitor, confounded, page):
    visitor.open(f"{page}?run={confounded.id}" + "&step=genes" * (page == "story"))
    visitor.sees(confounded.caution().text)


def test_downloads_carry_the_caution_of_their_own_page_only(visitor, confounded, tmp_path):
    visitor.open(f"panel?run={confounded.id}")
    visitor.sees("no panel can be recommended")
    panel = pd.read_csv(download(visitor, "Download CSV", tmp_path / "panel.csv"))
    assert (panel["caution"] == confounded.caution().text).all()
    visitor.page.locator(".js-plotly-plot").first.hover()
    assert (
        confounded.caution().title in download(visitor, "Download as SVG", tmp_path / "chart.svg").read_text()
    )

    visitor.go("Genes")
    visitor.sees("1,200 of 1,200 genes")
    visitor.go("Runs")
    visitor.go("Results")
    assert "caution" not in pd.read_csv(download(visitor, "Download CSV", tmp_path / "metrics.csv"))


def test_the_design_is_shown_and_chosen_on_data_and_used_in_training(visitor, tmp_path):
    cohort = with_repeats(0, genes=200)
    cohort.expression.T.to_csv(tmp_path / "values.csv")
    recist = np.where(cohort.labels == "class1", "CR", "PD")
    cohort.samples.assign(recist=recist, shelf=np.arange(90) % 3, age=40 + np.arange(90) % 31).to_csv(
        tmp_path / "sheet.csv"
    )
    visitor.open("data")
    for place, name in enumerate(("values.csv", "sheet.csv")):
        visitor.page.locator("input[type=file]").nth(place).set_input_files(tmp_path / name)
        visitor.sees(name)
        visitor.settle()
    visitor.sees("30 patients in 90 samples, by MRN.")
    visitor.sees("Set aside for defining the label: recist.")
    visitor.choose("Batch column", "shelf")
    visitor.sees("Allowing for shelf.")
    visitor.choose("Ignored columns", "age")
    visitor.page.keyboard.press("Escape")

    visitor.press("Continue to training")
    visitor.sees("Allowing for shelf.")
    visitor.page.get_by_role("button", name="Start training").click()
    visitor.sees("Every sample was scored by a model that had not seen it")
    settings = open_run(run_folders()[0]).settings
    assert (settings.batch, settings.ignore) == ("shelf", ("age",))


@pytest.mark.parametrize(("label", "typed"), [("Cross-validation folds", "50"), ("Epochs", "0")])
def test_a_number_out_of_range_starts_no_training(visitor, home, label, typed):
    visitor.open("train")
    jobs = set(home.glob("jobs/*"))
    start = visitor.page.get_by_role("button", name="Start training")
    start.scroll_into_view_if_needed()
    visitor.page.get_by_role("spinbutton", name=label).fill(typed)
    start.click()
    visitor.sees(f"{label} must be from")
    visitor.settle()
    expect(start).to_have_count(0)
    assert set(home.glob("jobs/*")) == jobs
