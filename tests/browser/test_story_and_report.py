import re
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from plat_core import ModelOptions, Settings, analyse
from plat_core.runs.story import STEPS
from tests.cohorts import as_cohort, planted
from tests.odd_names import CLASSES, GENES, RUN_NAME, odd_cohort

QUICK = Settings(models=("plat",), folds=2, options=ModelOptions(dim=8))
STARTS = {"SVG": b"<svg", "PNG": b"\x89PNG", "CSV": b"model,", "Excel": b"PK"}


@pytest.fixture(scope="module")
def odd(home):
    return analyse(odd_cohort(), QUICK, name=RUN_NAME)


@pytest.fixture(scope="module")
def five(home):
    names = [
        f"Subtype {letter} of invasive breast carcinoma, as called by a pathologist" for letter in "ABCDE"
    ]
    return analyse(as_cohort(*planted(100, classes=5), names=names), QUICK, name="A long name. " * 9)


def downloaded(page, control):
    with page.expect_download() as download:
        control.first.click()
    return Path(download.value.path()).read_bytes()


def draws(page, names):
    for name in names:
        expect(page.locator(".main-svg text", has_text=name).first).to_be_visible()


def click_dot(visitor, name):
    dot = visitor.page.wait_for_function(
        "name => [...document.querySelectorAll('path.point')].find(dot => dot.__data__.data?.[0] === name)",
        arg=name,
    )
    dot.as_element().hover(force=True)
    visitor.page.locator(".hovertext").first.wait_for()
    dot.as_element().click(force=True)
    visitor.settle()


def test_tell_the_story_and_take_the_report_home(visitor, odd, tmp_path):
    page = visitor.page
    visitor.open(f"story?run={odd.id}")
    visitor.sees(RUN_NAME)
    visitor.sees(f"30 “{CLASSES[0]}” and 30 “{CLASSES[1]}”")
    for title, drawn in (
        ("How well it predicts", CLASSES),
        ("How the network sees", GENES),
        ("The genes", GENES),
    ):
        visitor.press("Next")
        visitor.sees(title)
        draws(page, drawn)
    for kind in ("SVG", "PNG"):
        page.locator(".js-plotly-plot").hover()
        assert downloaded(page, page.get_by_role("button", name=f"Download as {kind}")).startswith(
            STARTS[kind]
        )

    page.reload()
    visitor.sees("The genes")
    visitor.press("Back")
    expect(page).to_have_url(re.compile("step=model"))
    visitor.press("Trust", "radio")
    visitor.press("Get the report")
    report = tmp_path / "report.html"
    report.write_bytes(downloaded(page, page.get_by_role("button", name="Download the report")))
    assert b"sample000" not in report.read_bytes()

    visitor.context.set_offline(True)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    expect(page.locator("h1")).to_have_text(RUN_NAME)
    expect(page.locator(".js-plotly-plot")).to_have_count(page.locator("figure").count())
    draws(page, [*GENES, *CLASSES])
    for kind, start in STARTS.items():
        assert downloaded(page, page.locator(".downloads").get_by_text(kind, exact=True)).startswith(start)
    assert [url for url in requests if not url.startswith(("data:", "blob:"))] == [report.as_uri()]
    assert page.locator("b, i, u, img, .modebar-btn").count() == 0


def test_every_step_fits_one_screen_with_five_long_names(visitor, five):
    visitor.open(f"story?run={five.id}")
    for place, name in enumerate(STEPS):
        if place:
            visitor.press("Next")
            expect(visitor.page).to_have_url(re.compile(f"step={name}"))
        expect(visitor.page.locator(".js-plotly-plot")).to_be_in_viewport(ratio=1)
        assert visitor.page.get_by_test_id("stMain").evaluate(
            "main => main.scrollHeight <= main.clientHeight"
        )


def test_click_the_network_and_move_a_prediction(visitor, odd):
    visitor.open(f"network?run={odd.id}")
    draws(visitor.page, [*GENES, *CLASSES])
    click_dot(visitor, "branch:2")
    visitor.sees("Look inside branch 3")
    click_dot(visitor, f"gene:{odd.table('network/links').index.get_loc('**x**')}")
    visitor.sees("Level of **x**")
    sample = visitor.page.get_by_role("combobox", name="Patient").input_value().split()[0]
    states = odd.table("patients/what_if")
    states = states[(states["sample"] == sample) & (states["gene"] == "**x**")].sort_values("level")
    for key, row in (("End", -1), ("Home", 0)):
        visitor.page.get_by_role("slider").press(key)
        visitor.sees(f"Output for {CLASSES[1]}: {states['probability_1'].iloc[row]:.1%}")


def test_the_address_names_the_compared_runs(visitor, odd, five):
    visitor.open(f"compare?runs={odd.id}&runs=gone&runs={five.id}")
    visitor.sees("left out: gone")
    expect(visitor.page.get_by_test_id("stMarkdown").get_by_text(RUN_NAME)).to_be_visible()
    visitor.sees("may only mean an easier question")
    draws(visitor.page, ["Run 2: PLAT", "Runs 1 and 2"])
    assert parse_qs(urlsplit(visitor.page.url).query)["runs"] == [odd.id, five.id]
