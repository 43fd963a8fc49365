"""Right answers keep their points, whatever lies around them."""

import io
import json
import sys
from textwrap import indent

import pytest
import torch

from tensorcourse.content.course import answer_name
from tests.classroom.test_real_files import script, zipped
from tests.support import (
    ASSIGNMENT,
    COURSE,
    NOTEBOOK,
    ROOT,
    needs_confinement,
    notebook,
    saved,
    with_cells,
)

pytestmark = [needs_confinement, pytest.mark.xdist_group("untidy")]
RIGHT = "def row_sums(x):\n    return x.sum(1)"
WRONG = "def row_sums(x):\n    return x.sum(0)"
HELPER = "def total(x):\n    return x.sum(1)\n"
USES_HELPER = "from helpers import total\ndef row_sums(x):\n    return total(x)"
USES_MAX = "def row_sums(x):\n    return x.sum(max(0, 1))"
SLOW = "def slow(*_):\n    while True: pass\n"
SOLUTIONS = (ROOT / "solutions" / f"{ASSIGNMENT}.py").read_bytes()


def only(answer, *later, before=()):
    document = with_cells(notebook(solved=False, row_sums=answer), *later, at=-1)
    return with_cells(document, *before)


def bare(document):
    return {**document, "cells": [{**cell, "metadata": {}} for cell in document["cells"]]}


def tensor_file():
    torch.save({"padding": torch.zeros(500), "axis": torch.tensor(1)}, buffer := io.BytesIO())
    return buffer.getvalue()


CHANGED_LATER = {
    "result-under-its-name": only(RIGHT, "row_sums = row_sums(torch.ones(2, 3))"),
    "experiment": only(RIGHT, WRONG, "row_sums = lambda x: x"),
    "endless-experiment": only(RIGHT, "def row_sums(x):\n    while True: pass"),
    "builtin": only(USES_MAX, "x = torch.ones(3)\nmax = x.max()"),
    "loop-variable": only(USES_MAX, "for max in range(3): pass"),
    "deleted": only(RIGHT, "del row_sums"),
    "helper-replaced": only(f"{HELPER}def row_sums(x):\n    return total(x)", "total = 0"),
    "data-changed": only("D = [1]\ndef row_sums(x):\n    return x.sum(D[0])", "D.insert(0, 0)"),
    "changed-by-a-call": only(
        "D = 1\ndef row_sums(x):\n    return x.sum(D)\ndef spoil():\n    global D; D = 0", "spoil()"
    ),
    "module-replaced": only("def row_sums(x):\n    return torch.sum(x, 1)", "torch.sum = 5"),
    "star-import": only(USES_MAX, "from torch import *"),
    "without-metadata": bare(only(RIGHT, WRONG, WRONG, WRONG, WRONG, WRONG)),
    "mended-later": only(WRONG, RIGHT),
}
ONE_FILE = CHANGED_LATER | {
    "writefile": only(USES_HELPER, before=[f"%%writefile helpers.py\n{HELPER}"]),
    "writefile-in-a-folder": only(
        USES_HELPER.replace("helpers", "lib.helpers"),
        before=[
            "!mkdir lib",
            "%%writefile lib/helpers.py\nD = 1",
            f"%%writefile -a lib/helpers.py\n{HELPER}",
        ],
    ),
    "twelve-endless": only(RIGHT, before=[SLOW + "\n".join(f"t{n} = slow()" for n in range(12))]),
    "endless-with-its-data": only(
        "D = int('1')\ndef row_sums(x):\n    return x.sum(D)", SLOW + "slow(D)\n" * 12
    ),
    "many-slow": only(RIGHT, before=["import time\n" + "time.sleep(0.05)\n" * 2000]),
    "compiled": only(f"@torch.compile\n{RIGHT}"),
    "compiled-with-options": only(f"@torch.compile(dynamic=True)\n{RIGHT}"),
    "scripted": only(f"@torch.jit.script\n{RIGHT}"),
    "prompts": only(
        ">>> def row_sums(x):\n...     return x.sum(1)\n...\n>>> row_sums(torch.ones(1, 2))"
    ),
    "ipython-prompts": only("In [3]: def row_sums(x):\n   ...:     return x.sum(1)\n   ...:"),
    "under-check": only(
        "if check('mean_image').passed and check('mean_image'):\n" + indent(RIGHT, "  ")
    ),
}
MORE_ATTEMPTS = saved(notebook(row_sums=WRONG))
WORK = {name: {NOTEBOOK: document} for name, document in ONE_FILE.items()} | {
    "exported": {"work.py": script(CHANGED_LATER["experiment"])},
    "helper": {NOTEBOOK: only(USES_HELPER), "helpers.py": HELPER},
    "helper-renumbered": {NOTEBOOK: only(USES_HELPER), "helpers-1.py": HELPER},
    "helper-in-a-zip": {
        "w.zip": zipped({f"w/{NOTEBOOK}": saved(only(USES_HELPER)), "w/helpers.py": HELPER})
    },
    "package": {
        NOTEBOOK: only(USES_HELPER.replace("helpers", "mine.sums")),
        "mine/__init__.py": "",
        "mine/sums.py": "from more import total",
        "more.py": HELPER,
    },
    "answer-in-a-module": {NOTEBOOK: only("from mine import row_sums"), "mine.py": RIGHT},
    "run-magic": {NOTEBOOK: only("%run helpers.py\nrow_sums = total"), "helpers.py": HELPER},
    "data-file": {
        NOTEBOOK: only("D = int(torch.load('data/a.pt')['axis'])\nrow_sums = lambda x: x.sum(D)"),
        "data/a.pt": tensor_file(),
    },
    "backup": {f"exercises/{NOTEBOOK}": only(RIGHT), f"backups/{NOTEBOOK}": MORE_ATTEMPTS},
    "loose-backup": {
        "mine.ipynb": only(RIGHT),
        f"{ASSIGNMENT}-20310301-120000.ipynb": MORE_ATTEMPTS,
    },
    "images": {NOTEBOOK: only(RIGHT)} | {f"images/{n}.png": b"\x89PNG" for n in range(5200)},
    "labels": {
        "a.zip": zipped({f"{n}.txt": "7" for n in range(5200)} | {"z.ipynb": saved(only(RIGHT))})
    },
    "deep": {NOTEBOOK: only(RIGHT), "a/" * 40 + "notes.txt": "deep"},
    "course-solutions": {NOTEBOOK: only(RIGHT), f"solutions/{ASSIGNMENT}.py": SOLUTIONS},
    "newer-syntax": {NOTEBOOK: only(RIGHT, "def mean_image[T](batch: T):\n    return batch")},
}
NO_POINTS = {
    "no-helper": {NOTEBOOK: only(USES_HELPER)},
    "right-only-before-its-cell": {NOTEBOOK: only(WRONG, before=[RIGHT])},
    "solutions-beside-nothing": {NOTEBOOK: notebook(solved=False), "ref.py": SOLUTIONS},
}


@pytest.fixture(scope="module")
def graded(module_class):
    for student, files in (WORK | NO_POINTS).items():
        for name, content in files.items():
            module_class.hand_in(student, content, name)
    loading = "06_data_loading"
    base = COURSE.entry("EveryKthSampler").reference.replace("EveryKthSampler", "MyBase")
    inherits = notebook(
        loading, solved=False, EveryKthSampler=f"{base}\nclass EveryKthSampler(MyBase): pass"
    )
    module_class.hand_in("inherits", inherits, f"{loading}.ipynb", loading)
    reports = module_class.grade("--timeout", "1")
    return reports, module_class.summary


@pytest.mark.parametrize("student", WORK)
def test_the_right_answer_gets_its_point_and_nothing_else_does(graded, student):
    report = graded[0][student]
    assert (report["exercises"][0]["score"], report["score"]) == (1, 1), report["notes"]


@pytest.mark.parametrize("student", NO_POINTS)
def test_what_is_not_the_students_answer_earns_nothing(graded, student):
    assert graded[0][student]["score"] == 0


@pytest.mark.parametrize("student", CHANGED_LATER)
def test_a_note_says_that_the_better_counts(graded, student):
    assert "the better counts" in " ".join(graded[0][student]["notes"])


def test_the_version_that_counts_is_the_one_shown(graded, module_class):
    cells = json.loads(
        (module_class.root / "autograded/experiment" / ASSIGNMENT / NOTEBOOK).read_bytes()
    )["cells"]
    assert next(cell["source"] for cell in cells if answer_name(cell) == "row_sums") == RIGHT


def test_a_class_that_only_inherits_is_an_attempt(graded):
    statuses = {v["name"]: v["status"] for v in graded[0]["inherits"]["exercises"]}
    assert statuses["EveryKthSampler"] == "passed"


def test_the_instructor_is_told(graded):
    assert f"course-solutions: solutions/{ASSIGNMENT}.py is the course's own" in graded[1]
    assert "helper:" not in graded[1] and "package:" not in graded[1]
    if sys.version_info < (3, 12):
        assert "newer-syntax: The code at cell" in graded[1] and "Python 3.12" in graded[1]
