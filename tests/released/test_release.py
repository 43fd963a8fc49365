"""What users made with a release keeps working. make.py says how each fixture was made."""

import json
import sys
import tarfile
from pathlib import Path

import pytest
from nbgrader.api import Gradebook

from tests.support import ASSIGNMENT, NOTEBOOK, call, invoke, needs_confinement

HERE = Path(__file__).parent


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(HERE / "fa61cd8.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


@needs_confinement
def test_a_graded_class_gives_the_same_export_before_and_after_a_regrade(stored):
    root = stored / "class"
    released = (root / "grades.csv").read_bytes()

    def export():
        (root / "grades.csv").unlink()
        invoke("class", "export", root)
        return (root / "grades.csv").read_bytes()

    assert export() == released
    invoke("class", "report", root)
    assert "summed_columns" in (root / "report.html").read_text("utf-8")
    invoke("class", "init", root)
    graded = json.loads(invoke("class", "grade", root, "--force", "--json").stdout)["submissions"]
    assert [entry["score"] for entry in graded] == [24, 23, 24, None, 2]
    assert export() == released

    invoke("class", "feedback", root)
    page = root / "feedback" / "generatedb_102" / ASSIGNMENT / f"{ASSIGNMENT}.html"
    assert "Right idea, other axis." in page.read_text("utf-8")
    with Gradebook(f"sqlite:///{root / 'gradebook.db'}", "tensorcourse") as book:
        assert book.find_submission(ASSIGNMENT, "generatedb_102").score == 23.75


def test_a_workspace_and_a_handout_open_whole(stored):
    work = stored / "work"
    mine = (work / "exercises" / NOTEBOOK).read_bytes()
    invoke("start", work, "--from", stored / "class" / "handout.zip", "--no-lab")
    assert (work / "exercises" / NOTEBOOK).read_bytes() == mine
    assert "11 of 12" in invoke("status", "--workspace", work).output
    assert "hint 2 of 3" in invoke("hint", "row_sums", "--workspace", work).output

    invoke("start", stored / "fresh", "--from", stored / "class" / "handout.zip", "--no-lab")
    assert "Which axis" in invoke("hint", "column_ranges", "--workspace", stored / "fresh").output


def test_a_program_written_against_the_release_runs(stored):
    assert (
        "every name works" in call(sys.executable, HERE / "program.py", cwd=stored / "work").stdout
    )
