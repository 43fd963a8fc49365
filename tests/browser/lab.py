"""Start JupyterLab and work in it as a person does."""

import contextlib
import re
import socket

import psutil

from tests.support import environment, eventually


@contextlib.contextmanager
def serving(command, folder):
    """Yields the address that the server prints. Jupyter gets a home of its own in `folder`."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    homes = {
        f"JUPYTER_{kind}_DIR": str(folder / "jupyter" / kind)
        for kind in ("CONFIG", "DATA", "RUNTIME")
    }
    log = folder / "server.log"
    with log.open("w") as output:
        server = psutil.Popen(
            [*command, "--no-browser", "--port", str(port)],
            cwd=folder,
            env=environment(**homes),
            stdout=output,
            stderr=output,
        )
    try:
        yield eventually(lambda: re.search(r"http://127\.0\.0\.1\S*token=\w+", log.read_text()))[0]
    finally:
        family = [server, *server.children(recursive=True)]
        server.terminate()
        for process in psutil.wait_procs(family, timeout=20)[1]:
            process.kill()


class Lab:
    def __init__(self, page):
        self.page = page
        self.notebook = None

    def switch_to(self, path):
        """Wait until this notebook is in front and has its kernel."""
        tab = self.page.locator(f".lm-DockPanel-tabBar .lm-mod-current[title*='Path: {path}']")
        self.notebook = self.page.locator(f"[id='{tab.get_attribute('data-id')}']")
        self.notebook.locator(".jp-Toolbar-kernelName", has_text="Python 3").wait_for()

    def follow(self, link, path):
        self.reveal(self.notebook.get_by_role("link", name=link).first).click()
        self.switch_to(path)

    def reveal(self, locator):
        """Scroll down until it shows: JupyterLab draws only the cells that are in view."""
        scroller = self.notebook.locator(".jp-WindowedPanel-outer")
        for attempt in range(400):
            if locator.is_visible():
                locator.scroll_into_view_if_needed()
                return locator
            scroller.evaluate("(node, top) => node.scrollTop = top", attempt % 100 * 700)
            self.page.wait_for_timeout(100)
        raise AssertionError(f"{locator} never came into view")

    def cell(self, source):
        editor = self.page.locator(".jp-InputArea-editor", has_text=source)
        return self.reveal(self.notebook.locator(".jp-CodeCell", has=editor).first)

    def run(self, source, replacement=None):
        cell = self.cell(source)
        cell.locator(".cm-content").click()
        if replacement is not None:
            self.page.keyboard.press("Control+A")
            self.page.keyboard.insert_text(replacement)
        prompt = cell.locator(".jp-InputPrompt")
        # The new count may equal the stored one.
        prompt.evaluate("node => node.textContent = ''")
        self.page.keyboard.press("Control+Enter")
        prompt.filter(has_text=re.compile(r"\[\d+\]")).wait_for()
        return cell.locator(".jp-OutputArea")
