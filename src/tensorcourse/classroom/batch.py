"""Grade every submission of one assignment. This thread reads, judges and is the only writer."""

import hmac
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from nbgrader.utils import parse_utc

import tensorcourse
from tensorcourse.autograder.judging_programs import Paper, Pool, Started
from tensorcourse.classroom.autograded import Template, small_file, write_notebook
from tensorcourse.classroom.folder import ClassFolder
from tensorcourse.classroom.gradebook import Page
from tensorcourse.classroom.results import Result
from tensorcourse.errors import CourseError
from tensorcourse.sandbox.limits import Limits
from tensorcourse.submissions.bounds import UnreadableError
from tensorcourse.submissions.folders import TIMESTAMP, choose, digest, gather
from tensorcourse.submissions.program import Program
from tensorcourse.text import decode, printable

_SAVE_SECONDS = 0.5
_QUEUED_PER_LANE = 3
_JUDGING_CODE = ("exercise", "probing", "judging", "sandbox", "submissions", "autograder")


@dataclass(frozen=True)
class Graded:
    result: Result
    was_up_to_date: bool


@dataclass(frozen=True)
class _Pending:
    result: Result
    timestamp: datetime | None
    started: Started | None = None


class Batch:
    def __init__(self, folder: ClassFolder, page: Page, pool: Pool, limits: Limits) -> None:
        self._folder, self._page, self._pool, self._limits = folder, page, pool, limits
        self._assignment = page.assignment
        # An upgrade may add exercises; a class is graded on those that it was given.
        self._names = [name for name in folder.course.names(page.assignment) if name in page.points]
        for task in map(folder.course.task, self._names):
            if page.points[task.name] != task.exercise.points:
                raise CourseError(
                    f"{task.name} has {page.points[task.name]:g} points in the gradebook, but "
                    f"{task.exercise.points} in its grader. Make them agree, then grade again."
                )
        self._template = Template(folder, page.assignment)
        self._standings = page.standings()
        self._unsaved: list[tuple[Result, datetime | None, str]] = []
        self._saved_at = time.monotonic()

    @cached_property
    def _paper(self) -> Paper:
        return Paper(self._folder.course, self._names, self._folder.secret, self._limits)

    @cached_property
    def _graders(self) -> str:
        course, package = self._folder.course, Path(tensorcourse.__file__).parent
        files = [course.notebook_paths[self._assignment], *course.grader_paths(self._assignment)]
        files += [path for name in _JUDGING_CODE for path in sorted((package / name).rglob("*.py"))]
        return hmac.digest(
            self._folder.secret, b"".join(map(Path.read_bytes, files)), "sha256"
        ).hex()

    def grade(self, students: list[str], *, force: bool) -> Iterator[Graded]:
        """In the order that they finish. Each is saved at most half a second later."""
        running: dict[Future[Any], _Pending] = {}
        for student in students:
            pending = self._begin(student, force)
            if isinstance(pending, Graded):
                yield pending
            elif pending.started is None:
                yield self._keep(pending, pending.result, None)
            else:
                running[pending.started.run] = pending
            while len(running) >= _QUEUED_PER_LANE * self._pool.size:
                yield from self._collect(running)
        while running:
            yield from self._collect(running)
        self._save()

    def _begin(self, student: str, force: bool) -> _Pending | Graded:
        place = self._folder.submitted(student, self._assignment)
        most = sum(self._page.points.values())
        result = Result(printable(student), self._assignment, "graded", most, [], "", self._graders)
        if result.student != student:
            notes = ["The folder's name has characters that cannot be stored. Rename it."]
            return Graded(replace(result, status="unreadable", notes=notes), was_up_to_date=False)
        timestamp = None
        try:
            timestamp = _timestamp(place)
            uploads = gather(place)
            result = replace(result, files=digest(uploads))
            if not force and (earlier := self._still_valid(result, timestamp)):
                return Graded(earlier, was_up_to_date=True)
            choice = choose(uploads, self._folder.course, self._assignment)
        except UnreadableError as error:
            return _Pending(self._unreadable(result, str(error)), timestamp)
        result = replace(result, contested=choice.contested)
        return _Pending(result, timestamp, self._paper.start(self._pool, choice.program))

    def _unreadable(self, result: Result, cause: str) -> Result:
        notes = [printable(cause)]
        standing, earlier = self._standings.get(result.student), self._page.result(result.student)
        if standing and any(mark.auto is not None for mark in standing.marks.values()):
            notes.append(f"It replaces a submission that scored {standing.total:g}.")
        elif earlier and earlier.status == "unreadable":
            notes += earlier.notes[1:]
        return replace(result, status="unreadable", notes=notes)

    def _still_valid(self, fresh: Result, timestamp: datetime | None) -> Result | None:
        student = fresh.student
        earlier, standing = self._page.result(student), self._standings.get(student)
        if earlier is None or earlier.status != "graded" or standing is None:
            return None
        scores = {name: mark.auto for name, mark in standing.marks.items() if name in self._names}
        if (
            (earlier.files, earlier.graders) != (fresh.files, fresh.graders)
            or earlier.timed_out_at not in (None, self._limits.seconds)
            or (earlier.scores, standing.timestamp) != (scores, timestamp)
            or not self._folder.autograded(student, self._assignment).is_file()
        ):
            return None
        self._page.settle_lateness(student, standing, timestamp)
        return earlier

    def _collect(self, running: dict[Future[Any], _Pending]) -> Iterator[Graded]:
        for future in wait(running, _SAVE_SECONDS, FIRST_COMPLETED).done:
            pending = running.pop(future)
            assert pending.started is not None
            # A fault of the machine is raised here, and ends the run before it costs points.
            future.result()
            try:
                result, program = (
                    self._judged(pending.result, pending.started),
                    pending.started.program,
                )
            except Exception as error:
                cause = f"A grader failed on it, through no fault of the student: {error!r}"
                result, program = self._unreadable(pending.result, cause), None
            yield self._keep(pending, result, program)
        if time.monotonic() - self._saved_at >= _SAVE_SECONDS:
            self._save()

    def _judged(self, result: Result, started: Started) -> Result:
        marked = self._paper.finish(started)
        return replace(
            result,
            notes=marked.notes,
            exercises=[verdict.to_json() for verdict in marked.verdicts],
            timed_out_at=self._limits.seconds if marked.ran_out_of_time else None,
        )

    def _keep(self, pending: _Pending, result: Result, program: Program | None) -> Graded:
        has_rows = program is not None or result.student in self._standings
        notebook = self._template.fill(result, program) if has_rows else ""
        self._unsaved.append((result, pending.timestamp, notebook))
        return Graded(result, was_up_to_date=False)

    def _save(self) -> None:
        """Notebooks first, then one transaction: a student counts as graded only when whole."""
        for result, _, notebook in self._unsaved:
            if notebook:
                write_notebook(self._folder, result, notebook)
        for result, timestamp, _ in self._unsaved:
            self._page.write(result, self._standings.get(result.student), timestamp)
        self._page.commit()
        self._unsaved.clear()
        self._saved_at = time.monotonic()


def _timestamp(place: Path) -> datetime | None:
    text = decode(small_file(place / TIMESTAMP) or b"").text.strip()
    try:
        timestamp: datetime | None = parse_utc(text or None)
    except (ValueError, OverflowError):
        # Guessing could add or waive a late penalty.
        raise UnreadableError(f"{TIMESTAMP} holds {text!r}, which is not a time.") from None
    return timestamp
