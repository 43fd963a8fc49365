import json

import pytest

from tensorcourse.learner.ledger import Ledger
from tests.support import ASSIGNMENT, COURSE, ROOT, invoke, notebook, tensorcourse, write

RIGHT = "def row_sums(x):\n    return x.sum(1)\n"


def test_every_solution_file_passes_and_stdout_is_one_json_document():
    files = sorted((ROOT / "solutions").glob("*.py"))
    report = json.loads(tensorcourse("check", *files, "--json", "--seed", "7").stdout)
    assert (report["format"], report["seed"]) == (1, 7)
    assert [v["name"] for v in report["exercises"] if v["status"] == "passed"] == list(COURSE.stubs)
    keys = {"name", "assignment", "status", "score", "points", "mistake", "message", "file"}
    assert keys <= report["exercises"][0].keys()


def test_every_stub_is_unattempted():
    report = json.loads(invoke("check", *COURSE.notebook_paths.values(), "--json", code=1).stdout)
    assert {v["name"]: v["status"] for v in report["exercises"]} == dict.fromkeys(
        COURSE.stubs, "unattempted"
    )


def test_partly_done_notebook_exits_0_and_counts_as_progress(workspace):
    path = write(workspace.notebook(ASSIGNMENT), notebook(solved=False, row_sums=RIGHT))
    assert "row_sums: passed" in invoke("check", path).output
    assert list(Ledger(workspace).entries()) == ["row_sums"]


def test_each_file_runs_on_its_own(tmp_path):
    write(tmp_path / "my_helper.py", "def total(x):\n    return x.sum(1)")
    sources = {
        "a.py": "from my_helper import total\nprint('hi')\naccuracy = 0.9\nrow_sums = total",
        "b.py": "def row_sums(x):\n    return total(x)",
        "c.py": "def row_sums(x):\n    return (x",
        "d.py": "def rowsums(x):\n    return x",
        "e.py": f"{RIGHT}row_sums = 3",
    }
    files = [write(tmp_path / name, source) for name, source in sources.items()]
    report = json.loads(invoke("check", *files, "--json", code=1).stdout)
    found = [(v["file"][-4:], v["status"], v["mistake"]) for v in report["exercises"]]
    assert found == [
        ("a.py", "passed", None),
        ("b.py", "error", "undefined_name"),
        ("c.py", "error", "syntax_error"),
        ("e.py", "error", "name_reused"),
    ]
    assert "Did you mean 'row_sums'" in report["notes"][str(files[3])][0]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["check", "nothing.ipynb"], "no such file"),
        (["check", "."], "is a folder"),
        (["check", "cut.ipynb", "--json"], "truncated"),
        (["check", "prose.py"], "not valid Python"),
        (["check", "right.py", "--device", "tpu"], "Unknown device"),
        (["check", "right.py", "--timeout", "nan"], "must be above 0"),
        (["hint", "row_sum"], "Did you mean 'row_sums'"),
        (["solution", "Accuracy"], "Did you mean 'accuracy'"),
        (["reset", "pad_colate"], "Did you mean 'pad_collate'"),
        (["class", "grade", "."], "has no tensorcourse.json"),
    ],
)
def test_bad_input_gets_one_line_and_exit_2(tmp_path, arguments, words):
    write(tmp_path / "cut.ipynb", b'{"cells": [{"cell_ty')
    write(tmp_path / "prose.py", "Dear teacher, here is my work")
    write(tmp_path / "right.py", RIGHT)
    done = tensorcourse(*arguments, cwd=tmp_path, code=2)
    assert words in done.stderr and done.stderr.count("\n") == 1 and done.stdout == ""


def test_check_works_from_the_folder_that_holds_the_package(tmp_path):
    done = tensorcourse("check", write(tmp_path / "a.py", RIGHT), cwd=ROOT / "src")
    assert "row_sums: passed" in done.stdout
