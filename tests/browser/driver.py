"""Start the dashboard and use it in Chromium, as a person would."""

import copy
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import TimeoutError as BrowserTimeout
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PLAT = (sys.executable, "-m", "plat_core", "app", "--no-browser", "--port", "0")
FAILURE = "PLAT could not finish this page"

expect.set_options(timeout=45_000)


@contextmanager
def serve(home, command=PLAT, **options):
    """Run the dashboard with its runs in ``home``, and yield the link that it prints."""
    environment = os.environ | {"PLAT_HOME": str(home)} | options.pop("env", {})
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True, **options) as server:
        try:
            yield next(found[0] for line in server.stdout if (found := re.search(r"http://\S+", line)))
        finally:
            server.kill()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


class Visitor:
    """One person's tab. ``faults`` gathers console errors and requests to any other host."""

    def __init__(self, browser, link, *, size=(1280, 720), scheme="light"):
        self.origin, self.token = link.split("/?token=")
        self.context = browser.new_context(
            viewport={"width": size[0], "height": size[1]}, color_scheme=scheme
        )
        self.context.set_default_timeout(45_000)
        self.page = self.context.new_page()
        self.faults = []
        self.context.on("console", self._check_message)
        self.context.on("weberror", lambda error: self.faults.append(str(error.error)))
        self.context.on("request", self._check_request)

    def new_tab(self):
        """Another tab of the same browser. Its faults join this one's."""
        tab = copy.copy(self)
        tab.page = self.context.new_page()
        return tab

    def _check_message(self, message):
        # On a deep link, Streamlit finds its server by also asking below the page's own path.
        is_probe = re.search(r"/\w+/_stcore/(health|host-config)$", urlsplit(message.location["url"]).path)
        if message.type == "error" and not is_probe:
            self.faults.append(f"{message.text} at {message.location['url']}")

    def _check_request(self, request):
        if urlsplit(request.url).scheme in ("http", "https") and not request.url.startswith(self.origin):
            self.faults.append(f"request to {request.url}")

    def open(self, path=""):
        self.page.goto(f"{self.origin}/{path}{'&' if '?' in path else '?'}token={self.token}")
        self.page.locator("h1").first.wait_for()
        self.settle()

    def settle(self):
        """Wait until the page has finished drawing, and check that it did not crash."""
        for _ in range(2):
            self.page.wait_for_timeout(200)
            self.page.locator('[data-testid="stApp"][data-test-script-state="notRunning"]').wait_for()
            expect(self.page.get_by_test_id("stSkeleton")).to_have_count(0)
        assert self.page.get_by_test_id("stException").or_(self.page.get_by_text(FAILURE)).count() == 0

    def go(self, title):
        self.page.get_by_test_id("stSidebarNav").get_by_role("link", name=title, exact=True).click()
        self.settle()

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=name).first.click()
        self.settle()

    def choose(self, label, option):
        box = self.page.get_by_role("combobox", name=label).first
        # A list closes when the page under it moves, as it does while charts are still being drawn.
        for patience in (3_000, 6_000, None):
            box.scroll_into_view_if_needed()
            self.settle()
            box.click()
            try:
                self.page.get_by_role("option", name=option).first.click(timeout=patience)
                break
            except BrowserTimeout:
                if patience is None:
                    raise
                box.blur()
        self.settle()

    def click_bar(self, chart, bar):
        """Click the middle of a bar, counting the page's charts and each chart's bars from 0."""
        mark = self.page.locator(".js-plotly-plot").nth(chart).locator(".bars .point").nth(bar)
        mark.scroll_into_view_if_needed()
        box = mark.bounding_box()
        self.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=50)
        self.settle()

    def sees(self, text):
        expect(
            self.page.get_by_test_id("stMain").get_by_text(text).filter(visible=True).first
        ).to_be_visible()

    def screenshot(self, path):
        """Save the whole page. Streamlit scrolls inside the window, so the window grows to fit it."""
        size = self.page.viewport_size
        height = self.page.get_by_test_id("stMain").evaluate("main => main.scrollHeight")
        self.page.set_viewport_size({"width": size["width"], "height": max(height, size["height"])})
        self.page.wait_for_timeout(600)
        self.page.screenshot(path=path)
        self.page.set_viewport_size(size)
