"""Submissions that the workers get before the gradebook is open."""

import pytest

from tensorcourse.autograder import pipeline
from tensorcourse.classroom import batch, head_start
from tensorcourse.errors import CourseError
from tests.support import needs_confinement, notebook

pytestmark = [needs_confinement, pytest.mark.xdist_group("head start")]
WRONG = "def row_sums(x):\n    return x"


@pytest.fixture
def runs(monkeypatch):
    """The jobs that workers were given for submissions. The proof of confinement has no cases."""
    jobs, run = [], pipeline.run

    def recorded(lane, call_lists, job, cancel):
        if call_lists:
            jobs.append(job)
        return run(lane, call_lists, job, cancel)

    monkeypatch.setattr(pipeline, "run", recorded)
    return jobs


def test_new_work_runs_once_and_graded_work_not_again(classroom, runs, monkeypatch):
    monkeypatch.setattr(head_start, "_MOST_STUDENTS", 2)
    classroom.hand_in("a", notebook(row_sums=WRONG))
    classroom.hand_in("b", notebook())
    classroom.hand_in("c", notebook())
    for _ in range(2):
        lost = {who: r["max_score"] - r["score"] for who, r in classroom.grade().items()}
        assert (lost, len(runs)) == ({"a": 1, "b": 0, "c": 0}, 3)


def test_a_file_replaced_after_its_head_start_is_graded_as_it_now_is(classroom, monkeypatch):
    classroom.hand_in("a", notebook(row_sums=WRONG))
    grade = batch.Batch.grade

    def after_a_new_upload(self, students, **options):
        classroom.hand_in("a", notebook())
        return grade(self, students, **options)

    monkeypatch.setattr(batch.Batch, "grade", after_a_new_upload)
    report = classroom.grade()["a"]
    assert report["score"] == report["max_score"]


def test_no_code_runs_unless_confinement_is_proved(classroom, runs, monkeypatch):
    def fail(*_):
        raise CourseError("not confined")

    monkeypatch.setattr(pipeline, "prove", fail)
    classroom.hand_in("a", notebook())
    with pytest.raises(CourseError, match="not confined"):
        classroom.grade()
    assert (runs, classroom.scores()) == ([], {})
