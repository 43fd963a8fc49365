"""A new student's first sitting, in a real browser."""

import json

from tests.browser.lab import Lab, serving
from tests.support import COURSE, NOTEBOOK, TENSORCOURSE, eventually

ANSWER = "def row_sums(x):\n    return x.sum(dim={})"
SOLVED = f"1 of {len(COURSE.stubs)} exercises solved"


def test_first_sitting(page, tmp_path):
    start, lab = [*TENSORCOURSE, "start"], Lab(page)
    saved = tmp_path / "work" / "exercises" / NOTEBOOK
    with serving(start, tmp_path) as address:
        assert page.request.get(address.partition("/lab")[0] + "/api/contents").status == 403
        page.goto(address)
        lab.switch_to("course/index.ipynb")
        lab.follow("Lesson 3", f"course/{NOTEBOOK}")

        # Nothing has been run, and the notebook is not trusted.
        image = lab.reveal(lab.notebook.locator(".jp-OutputArea img").first)
        assert image.evaluate("image => image.naturalWidth") > 0
        still = lab.cell("explore.reduction(").locator(".jp-OutputArea")
        assert still.locator("[style*=background]").count() > 5 and "Run" in still.inner_text()

        lab.run("from tensorcourse import")
        explorer = lab.run("explore.reduction(", "explore.reduction()")
        handle = explorer.get_by_role("slider")
        handle.wait_for()
        picture = explorer.locator(".widget-html-content").last
        assert "Dim 0 disappears" in picture.inner_text()
        handle.press("ArrowRight")
        eventually(lambda: "Dim 1 disappears" in picture.inner_text())
        handle.drag_to(explorer.locator(".widget-readout"))
        eventually(lambda: "x.sum()" in picture.inner_text())

        lab.follow("Exercises", f"exercises/{NOTEBOOK}")
        lab.run("from tensorcourse import check")
        lab.run("def row_sums", ANSWER.format(0))
        verdict = lab.run("check(row_sums)")
        verdict.get_by_text("You summed down the columns").wait_for()
        page.screenshot(path=tmp_path / "diagnosis.png")
        verdict.get_by_role("link").click()
        lab.switch_to(f"course/{NOTEBOOK}")
        heading = lab.notebook.locator("h2", has_text="The axis that disappears")
        eventually(lambda: 0 < (heading.bounding_box() or {"y": -1})["y"] < 1000)
        page.locator(".lm-DockPanel-tabBar .lm-TabBar-tab[title*='exercises/']").click()
        lab.switch_to(f"exercises/{NOTEBOOK}")

        lab.run("def row_sums", ANSWER.format(1))
        lab.run("check(row_sums)").get_by_text("row_sums: passed").wait_for()
        lab.run("progress()").get_by_text(SOLVED).wait_for()
        page.keyboard.press("Control+S")
        eventually(lambda: SOLVED in saved.read_text("utf-8"))
        work = saved.read_bytes()

    with serving(start, tmp_path) as address:
        assert saved.read_bytes() == work and json.loads(work)["nbformat"] == 4
        page.goto(address)
        lab.switch_to("course/index.ipynb")
        lab.follow("Exercises 3", f"exercises/{NOTEBOOK}")
        assert "x.sum(dim=1)" in lab.cell("def row_sums").inner_text()
        lab.run("from tensorcourse import check")
        lab.run("progress()", "progress()\nprint('again')").filter(has_text="again").get_by_text(
            SOLVED
        ).wait_for()
