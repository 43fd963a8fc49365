"""Time `check` on every solution and every known mistake, and the package's import.

python benchmarks/checking.py
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch  # noqa: F401

from tensorcourse import check
from tensorcourse.authoring.proof import define
from tensorcourse.content.course import Course
from tensorcourse.learner.workspace import Workspace

IMPORT = """
import time, torch
started = time.perf_counter()
from tensorcourse import check, hint, progress, show, solution
print(time.perf_counter() - started)
"""


def timed_check(name: str, answer: object) -> float:
    """Milliseconds to judge, save progress and draw the result."""
    globals()[name] = answer
    started = time.perf_counter()
    check(name)._repr_html_()
    return 1000 * (time.perf_counter() - started)


def report(title: str, times: list[tuple[float, str]]) -> None:
    median, (worst, name) = statistics.median(ms for ms, _ in times), max(times)
    print(f"{title}: {len(times)} checks, median {median:.0f} ms, worst {worst:.0f} ms ({name})")


def main() -> None:
    runs = (subprocess.check_output([sys.executable, "-c", IMPORT]) for _ in range(5))
    print(f"import after torch: {statistics.median(map(float, runs)):.3f} s (median of 5)")
    # Not the course that `check` uses, so the first check of each assignment loads its grader.
    course = Course()
    everything: list[tuple[float, str]] = []
    with tempfile.TemporaryDirectory() as scratch:
        Workspace(Path(scratch)).top_up()
        os.chdir(scratch)
        for assignment in course.assignments:
            right, wrong = [], []
            for task in course.tasks(assignment):
                name = task.name
                solution = define(course, name, course.entry(name).answer)[name]
                right += [(timed_check(name, solution), name) for _ in range(3)]
                answers = [code for mistake in task.exercise.mistakes for code in mistake.answers]
                wrong += [(timed_check(name, answer), name) for answer in answers]
            report(f"{assignment}, right", right)
            report(f"{assignment}, wrong", wrong)
            everything += right + wrong
        os.chdir(Path(scratch).parent)
    report("all", everything)


if __name__ == "__main__":
    main()
