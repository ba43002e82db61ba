import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from plat_core import simulate
from plat_core.data.gene_sets import load_library
from plat_core.runs.pipeline import analyse
from plat_core.runs.settings import Settings
from tests.browser.driver import serve
from tests.mirror import KEGG, serve_mirror

ODD_SET = "=SUM(1) **x** <b> ![](x)"


@pytest.fixture(scope="module")
def mirror():
    with serve_mirror() as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PLAT_MIRROR", server.address)
        patch.setenv("no_proxy", "127.0.0.1,localhost")
        yield server


@pytest.fixture(scope="module")
def link(home, mirror):
    """The dashboard, started after the mirror so that its downloads go there."""
    with serve(home) as printed:
        yield printed


@pytest.fixture(scope="module")
def planted(home):
    return analyse(
        simulate(target_error=0.1, preset="planted_pathway").cohort, Settings(models=("plat",), folds=2)
    )


def test_a_simulation_is_shaped_trained_on_and_explained(visitor):
    visitor.open("simulate")
    visitor.sees("Simulated data")
    visitor.page.get_by_role("slider", name="Informative genes").press("ArrowRight")
    visitor.sees("150")
    visitor.press("Planted pathway", role="radio")
    visitor.sees("all class effects were multiplied")
    visitor.press("Train on this cohort")
    visitor.sees("100 samples × 1,000 genes")
    visitor.sees("Parameters in one network")
    visitor.page.get_by_role("button", name="Start training").click()
    visitor.sees("The ceiling is the best possible AUC")
    visitor.go("Explain")
    visitor.press("Gene ranking", "tab")
    visitor.sees("marks a planted gene")
    visitor.press("Planted genes found", "tab")
    visitor.sees("in the top 150")


def test_every_view_finds_the_planted_pathway(visitor, planted):
    visitor.open(f"enrichment?run={planted.id}")
    visitor.sees("The planted set is number 1 of")
    visitor.sees("100% of their names were recognised")
    visitor.choose("Direction", "Higher in")
    visitor.sees("led by Hypoxia. Its genes in Case: all higher.")
    visitor.choose("Direction", "Higher or lower")
    for view in ("Gene network", "Compare lists"):
        visitor.press(view, role="radio")
        visitor.sees("★ Hypoxia (planted)")
    visitor.press("Ranked analysis", role="radio")
    visitor.press("Run the ranked analysis")
    visitor.sees("Running enrichment score")
    visitor.sees("The planted set is number 1 of")


def test_lists_follow_the_chosen_model_and_node_and_state_their_length(visitor, planted):
    run = analyse(planted.cohort, Settings(models=("plat", "elastic_net"), folds=2))
    used = int((run.table("genes/elastic_net")["attribution"] > 0).sum())
    assert used < 100
    visitor.open(f"enrichment?run={run.id}")
    visitor.choose("Model", "Elastic net")
    visitor.sees(f"The list has {used} genes.")
    expect(visitor.page.get_by_role("spinbutton", name="How many")).to_have_value(str(used))
    visitor.press("Compare lists", role="radio")
    visitor.sees("Lower in Case:")
    expect(visitor.page.get_by_role("radio", name="Branches")).to_have_count(0)

    visitor.choose("Genes", "A branch or node")
    visitor.choose("Branch", "2")
    visitor.choose("Node", re.compile(r"^[34]$"))
    visitor.sees(re.compile("Branch 2, node [34]: 15 genes"))


def test_libraries_can_be_downloaded_and_uploaded(visitor, planted, mirror):
    visitor.open(f"enrichment?run={planted.id}")
    visitor.choose("Gene sets", "KEGG")
    assert mirror.requests == []
    mirror.faults[KEGG] = "html"
    visitor.press("Download KEGG")
    visitor.sees("as a GMT file")
    mirror.faults.clear()
    visitor.press("Download KEGG")
    visitor.sees("led by Hallmark_Hypoxia")

    visitor.choose("Gene sets", "Your own")
    line = "\t".join([ODD_SET, "", *load_library("hallmark").sets["HALLMARK_HYPOXIA"]])
    file = {"name": "mine.gmt", "mimeType": "text/plain", "buffer": line.encode()}
    visitor.page.locator("input[type=file]").set_input_files(file)
    visitor.sees(f"led by {ODD_SET}")
    expect(visitor.page.locator(".ytick")).to_have_text([ODD_SET])
    with visitor.page.expect_download() as download:
        visitor.press("Download CSV")
    assert pd.read_csv(download.value.path())["term"].tolist() == [f"'{ODD_SET}"]
    visitor.press("Gene network", role="radio")
    expect(visitor.page.locator(".legendtext")).to_have_text([ODD_SET])
    assert visitor.page.get_by_test_id("stMain").locator("img, b").count() == 0


def test_a_public_cohort_shows_its_size_and_then_loads(visitor, mirror):
    visitor.open("data")
    visitor.press("Public data", role="radio")
    visitor.press("Check its size")
    visitor.press("kB")
    visitor.sees("34 of 34 samples chosen")
    visitor.press("Load these samples")
    visitor.sees("What to predict")
