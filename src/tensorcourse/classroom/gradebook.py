"""Read and write nbgrader's own gradebook.

nbgrader's Gradebook class commits after every row, and totals scores with a subquery for each
object. So it opens the database, and its tables are then used directly, a batch to a transaction.
"""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from nbgrader import api
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import AssignLatePenalties
from sqlalchemy import Column, Connection, MetaData, String, Table, Text, bindparam, select
from sqlalchemy.exc import SQLAlchemyError
from traitlets.config import Config

from tensorcourse.classroom.folder import ClassFolder
from tensorcourse.classroom.results import Result
from tensorcourse.classroom.settings import load_config
from tensorcourse.content.course import ANSWER_SUFFIX
from tensorcourse.errors import CourseError
from tensorcourse.installation import put_our_commands_on_path

_ASSIGNMENT, _NOTEBOOK, _CELL, _STUDENT, _SUBMISSION, _SUBMITTED, _GRADE, _COMMENT = (
    model.__table__
    for model in (
        api.Assignment,
        api.Notebook,
        api.BaseCell,
        api.Student,
        api.SubmittedAssignment,
        api.SubmittedNotebook,
        api.Grade,
        api.Comment,
    )
)
_RESULT = Table(
    "tensorcourse_result",
    MetaData(),
    Column("assignment", String(128), primary_key=True),
    Column("student", String(128), primary_key=True),
    Column("result", Text, nullable=False),
)


@dataclass
class Mark:
    auto: float | None = None
    manual: float | None = None
    extra: float | None = None

    @property
    def score(self) -> float | None:
        base = self.auto if self.manual is None else self.manual
        return None if base is None else base + (self.extra or 0)


@dataclass
class Standing:
    """One student's rows for one assignment."""

    submission_id: str
    notebook_id: str
    timestamp: datetime | None = None
    extension: timedelta | None = None
    penalty: float | None = None
    marks: dict[str, Mark] = field(default_factory=dict)

    @property
    def total(self) -> float:
        return sum(mark.score or 0 for mark in self.marks.values())

    @property
    def final_score(self) -> float | None:
        """None while anything is unscored: a partial total would pass for a low grade."""
        if any(mark.score is None for mark in self.marks.values()):
            return None
        return max(0.0, self.total - (self.penalty or 0))


class Page:
    """The gradebook for one assignment. Nothing is saved until `commit`."""

    def __init__(self, connection: Connection, config: Config, assignment: str) -> None:
        self._db, self.assignment = connection, assignment
        self.commit = connection.commit
        self._assignment_id, self._due, self._notebook_id = connection.execute(
            _notebook_of(assignment)
        ).one()
        self.points: dict[str, float] = {}
        self._graded: dict[str, str] = {}
        for table in (api.GradeCell.__table__, api.TaskCell.__table__):
            query = select(_CELL.c.name, _CELL.c.id, table.c.max_score).join_from(_CELL, table)
            for name, cell_id, points in self._db.execute(self._own_cells(query)):
                self._graded[name], self.points[name] = cell_id, points
        query = select(_CELL.c.name, _CELL.c.id).where(_CELL.c.type != "GradeCell")
        self._commented = {row.name: row.id for row in self._db.execute(self._own_cells(query))}
        penalties = AssignLatePenalties(config=config)
        self._late_policy = penalties.plugin_class(parent=penalties)

    def _own_cells(self, query: Any) -> Any:
        return query.where(_CELL.c.notebook_id == self._notebook_id)

    def standings(self) -> dict[str, Standing]:
        columns = (
            _SUBMISSION.c.id,
            _SUBMITTED.c.id,
            _SUBMISSION.c.timestamp,
            _SUBMISSION.c.extension,
        )
        query = (
            select(_SUBMISSION.c.student_id, *columns, _SUBMITTED.c.late_submission_penalty)
            .join_from(_SUBMISSION, _SUBMITTED)
            .where(_SUBMITTED.c.notebook_id == self._notebook_id)
        )
        standings = {student: Standing(*rest) for student, *rest in self._db.execute(query)}
        by_notebook = {standing.notebook_id: standing for standing in standings.values()}
        scores = (_GRADE.c.auto_score, _GRADE.c.manual_score, _GRADE.c.extra_credit)
        query = select(_GRADE.c.notebook_id, _CELL.c.name, *scores).join_from(_GRADE, _CELL)
        for notebook, name, *values in self._db.execute(self._own_cells(query)):
            if notebook in by_notebook:
                by_notebook[notebook].marks[name] = Mark(*values)
        return standings

    def comments(self) -> dict[tuple[str, str], str]:
        """What the instructor wrote, by a standing's notebook id and the cell's name."""
        query = select(_COMMENT.c.notebook_id, _CELL.c.name, _COMMENT.c.manual_comment)
        query = query.join_from(_COMMENT, _CELL).where(_COMMENT.c.manual_comment.is_not(None))
        rows = self._db.execute(self._own_cells(query))
        return {(notebook, name): comment for notebook, name, comment in rows}

    def result(self, student: str) -> Result | None:
        text = self._db.scalar(select(_RESULT.c.result).where(*self._result_key(student)))
        return None if text is None else Result.loads(text)

    def _result_key(self, student: str) -> tuple[Any, Any]:
        return _RESULT.c.assignment == self.assignment, _RESULT.c.student == student

    def write(self, result: Result, standing: Standing | None, timestamp: datetime | None) -> None:
        """Set the automatic scores. Manual scores, extra credit and comments stay."""
        student = result.student
        if self._db.scalar(select(_STUDENT.c.id).where(_STUDENT.c.id == student)) is None:
            self._db.execute(_STUDENT.insert(), {"id": student})
        if standing is not None:
            self._update(result, standing)
        elif result.status == "graded":
            standing = self._insert(result, timestamp)
        self._db.execute(_RESULT.delete().where(*self._result_key(student)))
        row = {"assignment": self.assignment, "student": student, "result": result.dumps()}
        self._db.execute(_RESULT.insert(), row)
        if standing is not None:
            self.settle_lateness(student, standing, timestamp)

    def _auto_comments(self, result: Result) -> dict[str, str | None]:
        return {
            self._commented[v["name"] + ANSWER_SUFFIX]: (
                "No response." if v["status"] == "unattempted" else None
            )
            for v in result.exercises
            if v["name"] + ANSWER_SUFFIX in self._commented
        }

    def _insert(self, result: Result, timestamp: datetime | None) -> Standing:
        standing = Standing(uuid.uuid4().hex, uuid.uuid4().hex, timestamp)
        scores, comments = result.scores, self._auto_comments(result)
        standing.marks = {name: Mark(scores.get(name)) for name in self._graded}
        submission = {"assignment_id": self._assignment_id, "student_id": result.student}
        notebook = {"assignment_id": standing.submission_id, "notebook_id": self._notebook_id}
        own = {"notebook_id": standing.notebook_id}
        grades = [
            {
                **own,
                "cell_id": cell,
                "auto_score": scores.get(name),
                "needs_manual_grade": name not in scores,
            }
            for name, cell in self._graded.items()
        ]
        remarks = [
            {**own, "cell_id": cell, "auto_comment": comments.get(cell)}
            for cell in self._commented.values()
        ]
        self._db.execute(
            _SUBMISSION.insert(),
            {"id": standing.submission_id, "timestamp": timestamp, **submission},
        )
        self._db.execute(_SUBMITTED.insert(), {"id": standing.notebook_id, **notebook})
        self._db.execute(_GRADE.insert(), grades)
        self._db.execute(_COMMENT.insert(), remarks)
        return standing

    def _update(self, result: Result, standing: Standing) -> None:
        scores: dict[str, float | None] = dict.fromkeys(self._graded)
        if result.status == "graded":
            scores = dict(result.scores)
        for name, score in scores.items():
            standing.marks.setdefault(name, Mark()).auto = score
        # As in nbgrader, a regrade asks for a manual score to be looked at again.
        review = _GRADE.c.manual_score.is_not(None) if result.status == "graded" else True
        self._update_cells(
            _GRADE.update().values(auto_score=bindparam("new"), needs_manual_grade=review),
            standing,
            {self._graded[name]: score for name, score in scores.items()},
        )
        update = _COMMENT.update().values(auto_comment=bindparam("new"))
        self._update_cells(update, standing, self._auto_comments(result))

    def _update_cells(self, update: Any, standing: Standing, values: dict[str, Any]) -> None:
        columns = update.table.c
        update = update.where(
            columns.notebook_id == standing.notebook_id, columns.cell_id == bindparam("cell")
        )
        if values:
            self._db.execute(update, [{"cell": cell, "new": new} for cell, new in values.items()])

    def seconds_late(self, standing: Standing) -> float:
        if standing.timestamp is None or self._due is None:
            return 0.0
        due: datetime = self._due + (standing.extension or timedelta())
        return max(0.0, (standing.timestamp - due).total_seconds())

    def settle_lateness(self, student: str, standing: Standing, timestamp: datetime | None) -> None:
        """Apply the class's late policy as nbgrader does. Due dates may change between runs."""
        if timestamp != standing.timestamp:
            standing.timestamp = timestamp
            update = _SUBMISSION.update().where(_SUBMISSION.c.id == standing.submission_id)
            self._db.execute(update.values(timestamp=timestamp))
        penalty = None
        if late := self.seconds_late(standing):
            penalty = self._late_policy.late_submission_penalty(student, standing.total, late)
            penalty = None if penalty is None else min(max(penalty, 0), standing.total)
        if penalty != standing.penalty:
            standing.penalty = penalty
            update = _SUBMITTED.update().where(_SUBMITTED.c.id == standing.notebook_id)
            self._db.execute(update.values(late_submission_penalty=penalty))


def _notebook_of(assignment: str) -> Any:
    return (
        select(_ASSIGNMENT.c.id, _ASSIGNMENT.c.duedate, _NOTEBOOK.c.id)
        .join_from(_ASSIGNMENT, _NOTEBOOK)
        .where(_ASSIGNMENT.c.name == assignment, _NOTEBOOK.c.name == assignment)
    )


class Gradebook:
    def __init__(self, connection: Connection, config: Config) -> None:
        self._db, self._config = connection, config

    def knows(self, assignment: str) -> bool:
        return self._db.execute(_notebook_of(assignment)).first() is not None

    def students(self) -> list[str]:
        return list(self._db.scalars(select(_STUDENT.c.id)))

    def page(self, assignment: str) -> Page:
        if not self.knows(assignment):
            raise CourseError(
                f"The gradebook has no {assignment}. Run `tensorcourse class init` again."
            )
        return Page(self._db, self._config, assignment)


@contextmanager
def open_gradebook(folder: ClassFolder) -> Iterator[Gradebook]:
    config = load_config(folder)
    course = CourseDirectory(config=config)
    # nbgrader runs `alembic` to make a gradebook.
    put_our_commands_on_path()
    try:
        with api.Gradebook(course.db_url, course.course_id) as book, book.engine.connect() as db:
            _RESULT.create(db, checkfirst=True)
            db.commit()
            yield Gradebook(db, config)
    except SQLAlchemyError as error:
        cause = getattr(error, "orig", None) or error
        raise CourseError(f"The gradebook in {folder.root} cannot be used: {cause}.") from error
