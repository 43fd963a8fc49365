"""One page on how the class did, which mistakes it made, and who needs attention."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tensorcourse.classroom.autograded import Work
from tensorcourse.classroom.folder import ClassFolder
from tensorcourse.classroom.pages import render
from tensorcourse.classroom.results import StoredVerdict
from tensorcourse.classroom.standings import GRADED, UNREADABLE, Entry, Roll, concerns
from tensorcourse.content.course import ANSWER_SUFFIX
from tensorcourse.exercise.catalogue import FAMILIES, Family

_MOST_SLIPS = 8
_BINS = 10


@dataclass(frozen=True)
class _Rate:
    name: str
    passed: int
    partly: int
    unattempted: int


@dataclass(frozen=True)
class _Slip:
    example: StoredVerdict
    students: int
    code: str


@dataclass(frozen=True)
class _Idea:
    family: Family
    students: int
    exercises: list[tuple[str, int]]


@dataclass(frozen=True)
class _Concern:
    id: str
    name: str
    score: float | None
    reasons: list[str]


def report_page(folder: ClassFolder, rolls: list[Roll]) -> str:
    summaries = [_summary(folder, roll) for roll in rolls]
    return render("report.html", class_name=folder.root.name, summaries=summaries)


def _summary(folder: ClassFolder, roll: Roll) -> dict[str, Any]:
    graded = [entry for entry in roll.entries if entry.grade.status == GRADED]
    scores = [entry.grade.score or 0.0 for entry in graded]
    most = sum(roll.points.values())
    bins = [min(int(_BINS * score / (most or 1)), _BINS - 1) for score in scores]
    flagged = filter(None, map(_concern, roll.entries))
    return {
        "assignment": roll.assignment,
        "max_score": most,
        "scores": scores,
        "median": statistics.median(scores or [0]),
        "mean": statistics.fmean(scores or [0]),
        "histogram": [bins.count(number) for number in range(_BINS)],
        "rates": [_rate(name, points, graded) for name, points in roll.points.items() if points],
        "ideas": _ideas(folder, graded),
        "undiagnosed": sum(not entry.verdicts for entry in graded),
        "slips": _slips(folder, roll.assignment, graded),
        "attention": sorted(flagged, key=lambda c: -1 if c.score is None else c.score),
    }


def _rate(name: str, points: float, graded: list[Entry]) -> _Rate:
    cells = [e.standing.cells[name] for e in graded if e.standing and name in e.standing.cells]
    scores = [cell.base or 0 for cell in cells]
    statuses = [v.status for entry in graded for v in entry.verdicts if v.name == name]
    passed = sum(score >= points for score in scores)
    return _Rate(name, passed, sum(0 < s < points for s in scores), statuses.count("unattempted"))


def _mistakes(graded: list[Entry]) -> Iterator[tuple[str, StoredVerdict]]:
    return ((e.grade.student, v) for e in graded for v in e.verdicts if v.mistake or v.family)


def _ideas(folder: ClassFolder, graded: list[Entry]) -> list[_Idea]:
    """The misconceptions, each with the students who showed it in any exercise."""
    students: dict[Family, set[str]] = defaultdict(set)
    exercises: dict[Family, Counter[str]] = defaultdict(Counter)
    for student, verdict in _mistakes(graded):
        family = FAMILIES.get(verdict.family or "")
        if family is None and verdict.name in folder.course.stubs:
            # A result in format 1 names only the mistake.
            family = folder.course.task(verdict.name).exercise.family_of(verdict.mistake)
        if family:
            students[family].add(student)
            exercises[family][verdict.name] += 1
    ideas = [_Idea(f, len(who), exercises[f].most_common()) for f, who in students.items()]
    return sorted(ideas, key=lambda idea: -idea.students)[:_MOST_SLIPS]


def _slips(folder: ClassFolder, assignment: str, graded: list[Entry]) -> list[_Slip]:
    made: dict[tuple[str, str | None], list[tuple[str, StoredVerdict]]] = defaultdict(list)
    for student, verdict in _mistakes(graded):
        made[verdict.name, verdict.mistake].append((student, verdict))
    slips = []
    for cases in sorted(made.values(), key=len, reverse=True)[:_MOST_SLIPS]:
        student, verdict = cases[0]
        work = Work.read(folder.autograded(student, assignment))
        code = work.sources.get(verdict.name + ANSWER_SUFFIX, "") if work else ""
        slips.append(_Slip(verdict, len(cases), code))
    return slips


def _concern(entry: Entry) -> _Concern | None:
    grade = entry.grade
    if grade.status not in (GRADED, UNREADABLE):
        reasons = [f"{grade.status.capitalize()}."]
    else:
        reasons = list(concerns(entry.result, entry.verdicts, entry.standing))
    if grade.score is not None and grade.score < grade.max_score / 2:
        reasons.append("Under half the points.")
    if grade.is_late:
        reasons.append("Late.")
    return _Concern(grade.student, entry.name, grade.score, reasons) if reasons else None
