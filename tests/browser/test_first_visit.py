"""From an empty dashboard, through training on real tumours, to genes and pathways."""

import re

import pytest
from playwright.sync_api import expect

from plat_core import Settings, analyse
from plat_core.runs.catalogue import list_runs
from plat_core.runs.gene_lists import node_list
from plat_core.ui.navigation import SECTIONS
from tests.cohorts import as_cohort, planted

ODD = ["=SUM(1)", "**x**", "<b>", "![](x)", ":red[a] $b$ :smile: -> www.a.org https://a.org me@a.org"]


def test_with_no_run_every_page_opens_and_says_what_to_do_first(visitor):
    visitor.open()
    titles = {page: title for section in SECTIONS.values() for page, title in section.items()}
    links = visitor.page.get_by_test_id("stSidebarNav").get_by_role("link")
    del titles["hybrid"]
    expect(links).to_have_text(list(titles.values()))
    expect(links.last).to_be_in_viewport(ratio=1)
    for page, title in titles.items():
        visitor.go(title)
        if page not in ("home", "data", "simulate", "train", "studies"):
            visitor.sees("Run the breast cancer example")


def test_from_home_through_training_to_pathways(visitor):
    visitor.open()
    visitor.page.get_by_role("button", name="Run the breast cancer example").click()
    visitor.sees("PLAT predicts er_status very well")
    visitor.settle()
    (run,) = list_runs()[0]
    assert f"run={run.id}" in visitor.page.url

    visitor.press("See the genes", "link")
    visitor.sees("where equal shares are 25.0%")
    for chart in visitor.page.locator(".js-plotly-plot").all():
        expect(chart).to_be_in_viewport(ratio=1)
    for branch in (2, 2, 1, 2):
        visitor.click_bar(0, branch - 1)
        visitor.sees(f"Click a node of branch {branch}")
    bars = visitor.page.locator(".bars .point")
    expect(bars.nth(0)).to_have_css("opacity", "0.4")
    expect(bars.nth(1)).to_have_css("opacity", "1")
    rising = run.table("network/nodes").query("branch == 2 and `class` == 'Positive' and difference >= 0")
    bar = int(rising["difference"].argmax())
    node = rising["node"].iloc[bar]
    visitor.click_bar(1, bar)
    visitor.sees(f"Click a gene of branch 2, node {node}")
    visitor.click_bar(2, 3)
    visitor.sees(f"{node_list(run, 2, node).top().query('direction == 1').index[3]} in each class")

    visitor.press("Find the pathways of these genes", "link")
    expect(visitor.page.get_by_role("combobox", name="Node")).to_have_value(re.compile(rf"^{node}\b"))
    visitor.choose("Genes", "Genes the model uses")
    visitor.sees(re.compile("Estrogen response"))


def test_the_parameter_count_follows_the_sliders_and_training_can_be_cancelled(visitor):
    visitor.open()
    visitor.go("Train")
    visitor.sees("648,289")
    visitor.sees("Training runs on this computer's")
    visitor.page.get_by_role("slider", name="Branches, q").press("ArrowLeft")
    visitor.sees("488,353")
    visitor.page.get_by_role("spinbutton", name="Epochs").fill("5000")
    visitor.page.keyboard.press("Enter")
    visitor.settle()
    visitor.page.get_by_role("button", name="Start training").click()
    expect(visitor.page.locator(".scatterlayer .js-line")).to_have_count(1)
    visitor.page.reload()
    visitor.sees("You can leave this page")

    other = visitor.new_tab()
    other.open("train")
    other.sees("Parameters in one network")
    expect(other.page.get_by_role("button", name="Cancel")).to_have_count(1)
    other.page.close()
    visitor.press("Cancel")
    visitor.sees("was cancelled")
    visitor.press("Dismiss")


def test_odd_names_appear_as_typed(visitor):
    values, targets = planted(classes=4)
    genes = [*ODD, *(f"gene{number}" for number in range(values.shape[1] - len(ODD)))]
    run = analyse(as_cohort(values, targets, names=ODD[:4], genes=genes), name=" ".join(ODD))
    visitor.open(f"results?run={run.id}")
    main = visitor.page.get_by_test_id("stMain")
    assert " ".join(ODD) in main.inner_text().replace("\u2060", "")
    assert set(ODD[:4]) <= set(main.locator(".ytick").all_text_contents())
    visitor.go("Explain")
    visitor.choose("Class, against all others", ODD[0])
    visitor.press("Gene ranking", "tab")
    assert set(ODD[:3]) <= set(main.locator(".ytick").all_text_contents())
    assert main.locator("img, a[href*='a.org']").count() == 0


def test_ten_tabs_keep_their_own_runs_and_outlive_a_deletion(visitor):
    cohort = as_cohort(*planted())
    runs = [analyse(cohort, Settings(models=("ridge",), folds=2), name=f"Tab {tab} run") for tab in range(10)]
    visitor.open("runs")
    # The Report and Gene panel pages have no chart, so a tab need not load Plotly.
    tabs = [visitor.new_tab() for _ in runs]
    for tab, run in zip(tabs, runs, strict=True):
        tab.page.goto(f"{tab.origin}/report?run={run.id}")
    for tab, run in zip(tabs, runs, strict=True):
        tab.sees(run.name)
        tab.page.get_by_role("link", name="Gene panel").click()
    for tab, run in zip(tabs, runs, strict=True):
        tab.sees("How few genes?")
        tab.sees(run.name)

    visitor.page.locator(f".st-key-Rename-{runs[0].id}").get_by_role("button").click()
    visitor.page.get_by_role("textbox", name="Name", exact=True).fill("Renamed")
    visitor.press("Save")
    tabs[0].go("Report")
    tabs[0].sees("Renamed")
    visitor.page.locator(f".st-key-Delete-{runs[0].id}").get_by_role("button").click()
    visitor.press("Delete for good")
    tabs[0].go("Results")
    tabs[0].sees("It may have been deleted")
    assert not runs[0].folder.exists()


@pytest.mark.parametrize("damaged", ["record.json", "scores.parquet"])
def test_a_damaged_run_says_so(visitor, damaged):
    run = analyse(as_cohort(*planted()), Settings(models=("ridge",)))
    (run.folder / damaged).write_bytes(b"cut")
    visitor.open(f"results?run={run.id}")
    visitor.sees("is damaged")
    visitor.go("Runs")
    visitor.sees("Delete")
