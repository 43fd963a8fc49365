import contextlib
import os
import shutil
from importlib.util import find_spec

import pytest

from tests.browser.lab import Lab, serving
from tests.support import TENSORCOURSE

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextlib.contextmanager
def browser_page():
    names = ("chromium", "chromium-browser", "google-chrome")
    chromium = next(filter(None, map(shutil.which, names)), None)
    if chromium is None or find_spec("playwright") is None:
        give_up = pytest.fail if os.environ.get("TENSORCOURSE_REQUIRE_BROWSER") else pytest.skip
        give_up("needs Chromium on PATH and the playwright package")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_page(viewport={"width": 1280, "height": 1000})
        page.set_default_timeout(60_000)
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
        browser.close()


@pytest.fixture(scope="module")
def shared_lab(tmp_path_factory):
    """One server and one page for a file's tests, since starting them costs more than the tests."""
    folder = tmp_path_factory.mktemp("lab")
    with browser_page() as page, serving([*TENSORCOURSE, "start"], folder) as address:
        page.goto(address)
        lab = Lab(page, folder / "work")
        lab.switch_to("course/index.ipynb")
        yield lab


@pytest.fixture
def lab(shared_lab, tmp_path):
    yield shared_lab
    shared_lab.page.screenshot(path=tmp_path / "last.png")
