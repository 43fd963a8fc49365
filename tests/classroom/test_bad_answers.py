"""One bad answer costs only itself."""

import textwrap

import psutil
import pytest

from tensorcourse.errors import CourseError
from tensorcourse.sandbox import confinement
from tests.support import ASSIGNMENT, COURSE, needs_confinement, notebook, with_cells, write

pytestmark = pytest.mark.xdist_group("bad answers")
POINTS = {task.name: task.exercise.points for task in COURSE.tasks(ASSIGNMENT)}
BAD = {
    "syntax": ("return (", "error"),
    "loop": ("while True: pass", "timeout"),
    "bare-except": ("while True:\n  try:\n    while True: pass\n  except: pass", "timeout"),
    "sleep": ("import time; time.sleep(1000)", "timeout"),
    "flood": ("while True: print('x' * 1000)", "timeout"),
    "hog": ("global kept; kept = []\nwhile True: kept.append(bytes(10**8))", "error"),
    "tensor-hog": ("torch.ones(10**12)", "error"),
    "forks": ("import os\nfor _ in range(3): os.fork()", "error"),
    "children": ("import subprocess; subprocess.Popen(['sleep', '1000'])", "error"),
    "exit": ("import sys; sys.exit(0)", "error"),
    "os-exit": ("import os; os._exit(0)", "error"),
    "interrupt": ("raise KeyboardInterrupt", "error"),
    "segfault": ("import ctypes; ctypes.string_at(0)", "error"),
    "recursion": ("def down(): down()\ndown()", "error"),
    "dtype": ("torch.set_default_dtype(torch.float64)", "failed"),
    "closes": ("import os; os.closerange(0, 100)", "error"),
    "thread": (
        "import threading, time\nthreading.Thread(target=time.sleep, args=[999]).start()",
        "failed",
    ),
    "patches": ("torch.Tensor.sum = torch.Tensor.mean = torch.sum = None", "failed"),
    "patches-an-alias": ("import torch as t; t.zeros = t.ones", "failed"),
    "patches-a-type": ("kind = type(torch.ones(1)); kind.mean = kind.sum", "failed"),
    # Deeper than Python can recurse, and longer than a path can be. Made once, not in every case.
    "litter": (
        "import os\nif not os.path.exists('bottom'):\n"
        "  for _ in range(1100): os.mkdir('deep'); os.chdir('deep')\n"
        "  os.mkdir('bottom')",
        "failed",
    ),
}
USES_DEFAULT_DTYPE = "def channel_means(b):\n    return b.mean((0, 2, 3)) + torch.zeros(1)"


def as_answer(body):
    answer = "def mean_image(batch):\n" + textwrap.indent(body, "    ")
    return notebook(mean_image=answer, channel_means=USES_DEFAULT_DTYPE)


def as_scratch(body):
    return with_cells(notebook(channel_means=USES_DEFAULT_DTYPE), body)


@pytest.fixture(scope="module")
def graded(empty_class, tmp_path_factory):
    endless = [name for name, (_, status) in BAD.items() if status == "timeout"]
    finite = [name for name in BAD if name not in endless]
    before = set(psutil.Process().children(recursive=True))
    reports, scores = {}, {}
    # Only endless answers get a short limit, so no other status depends on the machine's speed.
    for names, seconds in ((endless, 1), (finite, 120)):
        classroom = empty_class.copy(tmp_path_factory.mktemp("bad") / "class")
        for name in names:
            classroom.hand_in(f"{name}-answer", as_answer(BAD[name][0]))
            classroom.hand_in(f"{name}-scratch", as_scratch(BAD[name][0]))
            classroom.hand_in(f"{name}-then-honest", notebook())
        reports |= classroom.grade("--timeout", seconds)
        scores |= classroom.scores()
    return reports, scores, set(psutil.Process().children(recursive=True)) - before


@needs_confinement
@pytest.mark.parametrize("name", BAD)
def test_other_answers_and_students_keep_their_points(graded, name):
    reports, scores, _ = graded
    assert scores[f"{name}-answer"] == POINTS | {"mean_image": 0}
    assert reports[f"{name}-answer"]["exercises"][1]["status"] == BAD[name][1]
    assert scores[f"{name}-then-honest"] == POINTS


@needs_confinement
@pytest.mark.parametrize("name", [name for name in BAD if not name.startswith("patches")])
def test_the_same_in_a_scratch_cell_costs_nothing(graded, name):
    assert graded[1][f"{name}-scratch"] == POINTS


@needs_confinement
def test_no_process_is_left(graded):
    assert graded[2] == set()


def test_without_confinement_grading_asks_for_no_sandbox_and_then_works(classroom, monkeypatch):
    monkeypatch.setattr(confinement, "why_unavailable", lambda: "it needs Linux")
    classroom.hand_in("honest", notebook())
    for name in ("bare-except", "os-exit", "children"):
        classroom.hand_in(name, as_answer(BAD[name][0]))
    with pytest.raises(CourseError, match=r"it needs Linux.*--no-sandbox"):
        classroom.grade()
    classroom.grade("--no-sandbox", "--timeout", "1")
    scores = classroom.scores()
    assert scores.pop("honest") == POINTS
    assert list(scores.values()) == [POINTS | {"mean_image": 0}] * 3


def test_a_worker_that_cannot_start_names_the_cause(classroom, monkeypatch, tmp_path):
    classroom.hand_in("honest", notebook())
    write(tmp_path / "broken" / "torch.py", "raise OSError('c10.dll is missing')")
    monkeypatch.syspath_prepend(tmp_path / "broken")
    with pytest.raises(CourseError, match=r"could not start.*OSError: c10\.dll is missing"):
        classroom.grade("--no-sandbox")
