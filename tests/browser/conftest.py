import os

import pytest

from tests.browser.driver import CHROMIUM, Visitor, chromium, serve


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        (pytest.fail if os.environ.get("PLAT_REQUIRE_BROWSER") else pytest.skip)("Chromium is not installed")
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The dashboard's ``PLAT_HOME``. It is this process's too, so a test can put runs there first."""
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("dashboard")
        patch.setenv("PLAT_HOME", str(folder))
        yield folder


@pytest.fixture(scope="module")
def link(home):
    with serve(home) as printed:
        yield printed


@pytest.fixture
def visitor(browser, link):
    person = Visitor(browser, link)
    yield person
    person.context.close()
    assert person.faults == []
