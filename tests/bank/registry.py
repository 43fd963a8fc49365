"""Other right answers to each exercise, and the mutants that are right too."""

import runpy
from collections import defaultdict
from functools import cache
from pathlib import Path

from tensorcourse.content.course import Course

COURSE = Course()
EXERCISES = [
    f"{assignment}/{name}" for assignment in COURSE.assignments for name in COURSE.names(assignment)
]
_answers = defaultdict(list)
_equivalent = defaultdict(dict)


def right(name):
    def register(answer):
        _answers[name].append(answer)
        return answer

    return register


def equivalent(name, mutant, reason):
    _equivalent[name][mutant] = reason


@cache
def _load(assignment):
    return runpy.run_path(str(Path(__file__).parent / "right_answers" / f"{assignment}.py"))


def right_answers(name):
    _load(COURSE.stub(name).assignment)
    return _answers[name]


def equivalent_mutants(name):
    _load(COURSE.stub(name).assignment)
    return _equivalent[name]
