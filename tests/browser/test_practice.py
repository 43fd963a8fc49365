import re

import pytest

from tests.support import COURSE


@pytest.mark.slow
def test_a_slip_in_a_drill_comes_back_in_review(lab, tmp_path):
    from playwright.sync_api import expect

    name = "drill_reduce_v1_3"
    lab.open("course/practice.ipynb")
    expect(
        lab.run("drill(1)", 'from tensorcourse import drill\ndrill("reduce", seed=3)')
    ).to_contain_text("Answer in the new cell")
    lab.page.screenshot(path=tmp_path / "task.png")

    stub, right = COURSE.stub(name).source, COURSE.entry(name).reference
    assert "not attempted" in lab.run(f"def {name}").inner_text()
    wrong = re.sub(r"dim=(\(.*?\)|\d)", "", right).replace("(, ", "(")
    assert stub != wrong != right
    assert "not yet" in lab.run(f"def {name}", f"{wrong}\n\ncheck({name})").inner_text()
    lab.page.screenshot(path=tmp_path / "verdict.png")

    shown = lab.run("review()")
    expect(shown).to_contain_text("1 idea to review")
    expect(shown).to_contain_text("Here is a drill")
    shown.get_by_role("link").first.scroll_into_view_if_needed()
    lab.page.screenshot(path=tmp_path / "review.png")
    lab.open("course/index.ipynb")
    expect(lab.run("progress()")).to_contain_text("1 to mend")
