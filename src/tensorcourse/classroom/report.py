"""One page on how the class did, which mistakes it made, and who needs attention."""

import statistics
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from tensorcourse.classroom.autograded import Work
from tensorcourse.classroom.folder import ClassFolder
from tensorcourse.classroom.pages import render
from tensorcourse.classroom.standings import GRADED, UNREADABLE, Entry, Outcome
from tensorcourse.content.course import ANSWER_SUFFIX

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
    exercise: str
    mistake: str
    students: int
    explanation: str
    section: str | None
    code: str
    details: str


@dataclass(frozen=True)
class _Concern:
    id: str
    name: str
    score: float | None
    reasons: list[str]


def report_page(folder: ClassFolder, outcomes: list[Outcome]) -> str:
    summaries = [_summary(folder, outcome) for outcome in outcomes]
    return render("report.html", class_name=folder.root.name, summaries=summaries)


def _summary(folder: ClassFolder, outcome: Outcome) -> dict[str, Any]:
    graded = [entry for entry in outcome.entries if entry.grade.status == GRADED]
    scores = [entry.grade.score or 0.0 for entry in graded]
    most = sum(outcome.points.values())
    bins = [min(int(_BINS * score / most), _BINS - 1) for score in scores]
    concerns = filter(None, map(_concern, outcome.entries))
    return {
        "assignment": outcome.assignment,
        "max_score": most,
        "scores": scores,
        "median": statistics.median(scores or [0]),
        "mean": statistics.fmean(scores or [0]),
        "histogram": [bins.count(number) for number in range(_BINS)],
        "rates": [_rate(name, points, graded) for name, points in outcome.points.items()],
        "slips": _slips(folder, outcome.assignment, graded),
        "attention": sorted(concerns, key=lambda c: -1 if c.score is None else c.score),
    }


def _verdicts(entries: list[Entry]) -> list[tuple[str, dict[str, Any]]]:
    results = (entry.result for entry in entries if entry.result)
    return [(result.student, verdict) for result in results for verdict in result.exercises]


def _rate(name: str, points: float, graded: list[Entry]) -> _Rate:
    marks = [e.standing.marks[name] for e in graded if e.standing and name in e.standing.marks]
    scores = [(mark.auto if mark.manual is None else mark.manual) or 0 for mark in marks]
    statuses = [verdict["status"] for _, verdict in _verdicts(graded) if verdict["name"] == name]
    passed = sum(score >= points for score in scores)
    return _Rate(name, passed, sum(0 < s < points for s in scores), statuses.count("unattempted"))


def _slips(folder: ClassFolder, assignment: str, graded: list[Entry]) -> list[_Slip]:
    made: dict[tuple[str, str], list[tuple[str, dict[str, Any]]]] = defaultdict(list)
    for student, verdict in _verdicts(graded):
        if verdict["mistake"]:
            made[verdict["name"], verdict["mistake"]].append((student, verdict))
    slips = []
    for (name, mistake), cases in sorted(made.items(), key=lambda kv: -len(kv[1]))[:_MOST_SLIPS]:
        student, verdict = cases[0]
        code = Work.read(folder.autograded(student, assignment)).sources.get(name + ANSWER_SUFFIX)
        explanation, _, details = verdict["message"].partition("\n")
        section = verdict["section"]
        explanation = explanation.removesuffix(f" See {section}.")
        slips.append(_Slip(name, mistake, len(cases), explanation, section, code or "", details))
    return slips


def _concern(entry: Entry) -> _Concern | None:
    grade = entry.grade
    if grade.status not in (GRADED, UNREADABLE):
        reasons = [f"{grade.status.capitalize()}."]
    else:
        reasons = entry.result.concerns() if entry.result else []
    if grade.score is not None and grade.score < grade.max_score / 2:
        reasons.append("Under half the points.")
    if entry.is_late:
        reasons.append("Late.")
    return _Concern(grade.student, entry.name, grade.score, reasons) if reasons else None
