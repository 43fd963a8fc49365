"""An instructor's way from a download to grades, by real commands and with no confinement."""

import csv

import pytest

from tests.lms.samples import blackboard, write_files
from tests.support import ASSIGNMENT, notebook, saved, tensorcourse

pytestmark = pytest.mark.slow


def grades(root):
    rows = csv.DictReader((root / "grades.csv").read_text("utf-8-sig").splitlines())
    return {row["student"]: row for row in rows}


def test_a_download_becomes_grades_and_feedback(tmp_path):
    root = tmp_path / "Zoë's class"
    wrong = notebook(row_sums="def row_sums(x):\n    return x.sum(dim=0)")
    endless = notebook(row_sums="def row_sums(x):\n    while True:\n        pass")
    files = blackboard("j_doe", 4, work=saved(notebook()).decode())
    files |= blackboard("wei", 4, name="王伟", work=saved(wrong).decode())
    files |= blackboard("roe", 4, name="Sam Roe", work=saved(endless).decode())
    tensorcourse("class", "init", root)
    tensorcourse("class", "collect", root, ASSIGNMENT, write_files(tmp_path / "download", files))
    tensorcourse("class", "grade", root, "--no-sandbox", "--timeout", 2)
    tensorcourse("class", "feedback", root, "--no-sandbox")
    tensorcourse("class", "export", root)
    rows = grades(root)
    lost = {name: float(row["max_score"]) - float(row["score"]) for name, row in rows.items()}
    assert lost == {"j_doe": 0, "wei": 1, "roe": 1}
    assert "王伟" in rows["wei"].values()
    page = root / "feedback" / "wei" / ASSIGNMENT / f"{ASSIGNMENT}.html"
    assert "dim=0" in page.read_text("utf-8")


def test_demo_grades_its_class(tmp_path):
    tensorcourse("demo", cwd=tmp_path)
    root = tmp_path / "demo"
    scores = [row["score"] for row in grades(root).values()]
    assert len(scores) == 30 and len(set(scores)) > 5
    assert (root / "report.html").is_file() and (root / "canvas-grades-filled.csv").is_file()
