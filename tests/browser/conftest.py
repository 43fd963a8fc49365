import os
import shutil
from importlib.util import find_spec

import pytest

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def page(tmp_path):
    names = ("chromium", "chromium-browser", "google-chrome")
    chromium = next(filter(None, map(shutil.which, names)), None)
    if chromium is None or find_spec("playwright") is None:
        give_up = pytest.fail if os.environ.get("TENSORCOURSE_REQUIRE_BROWSER") else pytest.skip
        give_up("needs Chromium on PATH and the playwright package")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        opened = browser.new_page(viewport={"width": 1280, "height": 1000})
        opened.set_default_timeout(60_000)
        opened.on("dialog", lambda dialog: dialog.accept())
        yield opened
        opened.screenshot(path=tmp_path / "last.png")
        browser.close()
