"""Read and write nbgrader's own gradebook.

nbgrader's Gradebook class commits after every row, and totals scores with a subquery for each
object. So it opens the database, and its tables are then used directly, a batch to a transaction.
"""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from nbgrader import api
from sqlalchemy import (
    Column,
    Connection,
    MetaData,
    String,
    Table,
    Text,
    and_,
    bindparam,
    select,
)

from tensorcourse.classroom.results import Result
from tensorcourse.content.course import ANSWER_SUFFIX
from tensorcourse.errors import CourseError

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
# Built once, since building a statement takes several times as long as running it.
_IS_THE_RESULT = and_(
    _RESULT.c.assignment == bindparam("assignment"), _RESULT.c.student == bindparam("student")
)
_READ_RESULT = select(_RESULT.c.result).where(_IS_THE_RESULT)
_DELETE_RESULT = _RESULT.delete().where(_IS_THE_RESULT)

# From a student, their score and the seconds by which they are late, to the points that they lose.
LatePolicy = Callable[[str, float, float], float | None]


@dataclass
class CellScore:
    auto: float | None = None
    manual: float | None = None
    extra: float | None = None
    awaits_review: bool = False

    @property
    def base(self) -> float | None:
        return self.auto if self.manual is None else self.manual

    @property
    def score(self) -> float | None:
        return None if self.base is None else self.base + (self.extra or 0)


@dataclass
class Standing:
    """One student's rows for one assignment."""

    submission_id: str
    notebook_id: str
    timestamp: datetime | None = None
    extension: timedelta | None = None
    stored_penalty: float | None = None
    """For nbgrader's own tools. It goes stale, so we never read a score from it."""
    cells: dict[str, CellScore] = field(default_factory=dict)

    @property
    def is_scored(self) -> bool:
        """Rows may also stand for an extension, or for work that was withdrawn."""
        return any(cell.score is not None for cell in self.cells.values())

    @property
    def total(self) -> float:
        return sum(cell.score or 0 for cell in self.cells.values())


@dataclass(frozen=True)
class FinalScore:
    score: float | None
    """None while anything is unscored: a partial total would pass for a low grade."""
    penalty: float | None
    is_late: bool


class Page:
    """The gradebook for one assignment. Nothing is saved until `commit`."""

    def __init__(self, connection: Connection, late_policy: LatePolicy, assignment: str) -> None:
        self._db, self.assignment = connection, assignment
        self.commit = connection.commit
        self._assignment_id, self.due, self._notebook_id = connection.execute(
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
        self._late_policy = late_policy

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
        scores = (
            _GRADE.c.auto_score,
            _GRADE.c.manual_score,
            _GRADE.c.extra_credit,
            _GRADE.c.needs_manual_grade,
        )
        query = select(_GRADE.c.notebook_id, _CELL.c.name, *scores).join_from(_GRADE, _CELL)
        for notebook, name, *values in self._db.execute(self._own_cells(query)):
            if notebook in by_notebook:
                by_notebook[notebook].cells[name] = CellScore(*values)
        return standings

    def comments(self) -> dict[tuple[str, str], str]:
        """What the instructor wrote, by a standing's notebook id and the cell's name."""
        query = select(_COMMENT.c.notebook_id, _CELL.c.name, _COMMENT.c.manual_comment)
        query = query.join_from(_COMMENT, _CELL).where(_COMMENT.c.manual_comment.is_not(None))
        rows = self._db.execute(self._own_cells(query))
        return {(notebook, name): comment for notebook, name, comment in rows}

    def result(self, student: str, *, repairing: bool = False) -> Result | None:
        text = self._db.scalar(_READ_RESULT, self._result_key(student))
        result = None if text is None else Result.loads(text)
        if result is None and text is not None and not repairing:
            raise CourseError(
                f"The gradebook's record of {student} in {self.assignment} is damaged. "
                "`tensorcourse class grade` makes it again, and keeps manual scores and comments."
            )
        return result

    def _result_key(self, student: str) -> dict[str, str]:
        return {"assignment": self.assignment, "student": student}

    def write(self, result: Result, standing: Standing | None, timestamp: datetime | None) -> None:
        """Set the automatic scores. Manual scores, extra credit and comments stay."""
        student = result.student
        if standing is not None:
            self._update(result, standing)
        elif result.status == "graded":
            standing = self._insert(result, timestamp)
        self._db.execute(_DELETE_RESULT, self._result_key(student))
        self._db.execute(_RESULT.insert(), self._result_key(student) | {"result": result.dumps()})
        if standing is not None:
            self.settle_lateness(student, standing, timestamp)

    def standing(self, student: str) -> Standing:
        """The student's rows, made without scores if there are none yet."""
        blank = Result(student, self.assignment, "unreadable", 0, [], "", "")
        return self.standings().get(student) or self._insert(blank, None)

    def set_due(self, due: datetime) -> None:
        """nbgrader counts an extension from the due date, so each is recounted to keep its end."""
        before, self.due = self.due, due
        update = _ASSIGNMENT.update().where(_ASSIGNMENT.c.id == self._assignment_id)
        self._db.execute(update.values(duedate=due))
        for student, standing in self.standings().items():
            if before and standing.extension:
                self.extend(standing, before + standing.extension)
            self.settle_lateness(student, standing, standing.timestamp)

    def extend(self, standing: Standing, until: datetime) -> None:
        standing.extension = until - self.due if until > self.due else None
        update = _SUBMISSION.update().where(_SUBMISSION.c.id == standing.submission_id)
        self._db.execute(update.values(extension=standing.extension))

    def score_by_hand(self, standing: Standing, total: float) -> None:
        """As manual scores, each the same share of its cell's points."""
        share = total / sum(self.points.values())
        for name, cell in standing.cells.items():
            cell.manual, cell.awaits_review = self.points[name] * share, False
        update = _GRADE.update().values(manual_score=bindparam("new"), needs_manual_grade=False)
        scores = {self._graded[name]: cell.manual for name, cell in standing.cells.items()}
        self._update_cells(update, standing, scores)

    def withdraw(self, student: str, standing: Standing | None) -> None:
        """Forget the grading of work that is no longer handed in. What was typed in stays."""
        if standing is not None:
            self._update(Result(student, self.assignment, "unreadable", 0, [], "", ""), standing)
        self._db.execute(_DELETE_RESULT, self._result_key(student))

    def _auto_comments(self, result: Result) -> dict[str, str | None]:
        return {
            self._commented[cell]: "No response." if verdict.status == "unattempted" else None
            for verdict in result.exercises
            if (cell := verdict.name + ANSWER_SUFFIX) in self._commented
        }

    def _insert(self, result: Result, timestamp: datetime | None) -> Standing:
        standing = Standing(uuid.uuid4().hex, uuid.uuid4().hex, timestamp)
        scores, comments = result.scores, self._auto_comments(result)
        standing.cells = {name: CellScore(scores.get(name)) for name in self._graded}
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
            cell = standing.cells.setdefault(name, CellScore())
            cell.auto, cell.awaits_review = score, cell.manual is not None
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

    def final(self, student: str, standing: Standing, timestamp: datetime | None) -> FinalScore:
        """The one source of lateness and of the final score: both follow from today's facts."""
        late, penalty = 0.0, None
        if timestamp is not None and self.due is not None:
            late = (timestamp - self.due - (standing.extension or timedelta())).total_seconds()
        if late > 0 and (penalty := self._late_policy(student, standing.total, late)) is not None:
            penalty = min(max(penalty, 0), standing.total)
        counted = (cell for name, cell in standing.cells.items() if self.points[name])
        is_scored = all(cell.score is not None for cell in counted) and standing.is_scored
        score = max(0.0, standing.total - (penalty or 0)) if is_scored else None
        return FinalScore(score, penalty, late > 0)

    def settle_lateness(self, student: str, standing: Standing, timestamp: datetime | None) -> None:
        """Store the time and the penalty where nbgrader's own tools look for them."""
        if timestamp != standing.timestamp:
            standing.timestamp = timestamp
            update = _SUBMISSION.update().where(_SUBMISSION.c.id == standing.submission_id)
            self._db.execute(update.values(timestamp=timestamp))
        penalty = self.final(student, standing, timestamp).penalty
        if penalty != standing.stored_penalty:
            standing.stored_penalty = penalty
            update = _SUBMITTED.update().where(_SUBMITTED.c.id == standing.notebook_id)
            self._db.execute(update.values(late_submission_penalty=penalty))


def _notebook_of(assignment: str) -> Any:
    return (
        select(_ASSIGNMENT.c.id, _ASSIGNMENT.c.duedate, _NOTEBOOK.c.id)
        .join_from(_ASSIGNMENT, _NOTEBOOK)
        .where(_ASSIGNMENT.c.name == assignment, _NOTEBOOK.c.name == assignment)
    )


class Gradebook:
    def __init__(self, connection: Connection, late_policy: LatePolicy) -> None:
        self._db, self._late_policy = connection, late_policy
        _RESULT.create(connection, checkfirst=True)

    def knows(self, assignment: str) -> bool:
        return self._db.execute(_notebook_of(assignment)).first() is not None

    def students(self) -> dict[str, str]:
        """By id, the name that Formgrader shows, or ""."""
        rows = self._db.execute(select(_STUDENT.c.id, _STUDENT.c.first_name, _STUDENT.c.last_name))
        return {student: " ".join(filter(None, name)) for student, *name in rows}

    def enrol(self, names: dict[str, str]) -> None:
        """Add these students. A name that the gradebook has already stays."""
        known = self.students()
        if new := [{"id": student} for student in names if student not in known]:
            self._db.execute(_STUDENT.insert(), new)
        named = []
        for student, name in names.items():
            if not known.get(student):
                first, _, last = name.rpartition(" ")
                named.append({"who": student, "first_name": first, "last_name": last})
        if named:
            self._db.execute(_STUDENT.update().where(_STUDENT.c.id == bindparam("who")), named)
        self._db.commit()

    def strike_off(self, students: list[str]) -> None:
        """Remove those of them who have no rows, and so nothing to lose."""
        have_rows = _STUDENT.c.id.in_(select(_SUBMISSION.c.student_id))
        self._db.execute(_STUDENT.delete().where(_STUDENT.c.id.in_(students), ~have_rows))

    def page(self, assignment: str) -> Page:
        if not self.knows(assignment):
            raise CourseError(
                f"The gradebook has no {assignment}. Run `tensorcourse class init` again."
            )
        return Page(self._db, self._late_policy, assignment)
