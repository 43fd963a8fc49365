"""What `prove` says about a grader's list of mistakes."""

import dataclasses
import itertools

import pytest

from tensorcourse.authoring.proof import problems
from tensorcourse.content.course import Course
from tensorcourse.grading import Mistake, slip


def problems_with(monkeypatch, name, mistakes):
    course = Course()
    exercise = dataclasses.replace(course.task(name).exercise, mistakes=mistakes)
    monkeypatch.setattr(course, "exercise", lambda assignment, name: exercise)
    return "\n".join(problems(course, name, range(1)))


@pytest.mark.parametrize("name", ["row_sums", "center_rows"])
def test_a_grader_need_list_no_mistakes(monkeypatch, name):
    assert problems_with(monkeypatch, name, ()) == ""


def test_a_mistake_without_a_family_is_proved_too(monkeypatch):
    mistakes = [Mistake("columns", "Those are the columns.", lambda x: x.sum(0), "keepdim")]
    assert problems_with(monkeypatch, "row_sums", mistakes) == ""


def test_a_mistake_that_passes(monkeypatch):
    mistakes = [slip.wrong_dim("fine", lambda x: x.sum(1))]
    assert "fine passes" in problems_with(monkeypatch, "row_sums", mistakes)


def test_two_mistakes_of_one_family_that_behave_alike(monkeypatch):
    mistakes = [
        slip.wrong_dim("first", lambda x: x.sum(0)),
        slip.wrong_dim("second", lambda x: x.sum(-2)),
    ]
    assert "second behaves just like first" in problems_with(monkeypatch, "row_sums", mistakes)


def test_a_mistake_that_differs_from_run_to_run(monkeypatch):
    calls = itertools.count(1)
    mistakes = [slip.off_by_one("drifting", lambda x: x.sum(1) + next(calls))]
    assert "drifting is taken for" in problems_with(monkeypatch, "row_sums", mistakes)
