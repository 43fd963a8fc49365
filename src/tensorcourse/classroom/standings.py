"""Where every student stands, for export, report and feedback. The gradebook has the last word."""

from dataclasses import dataclass

from tensorcourse.classroom.folder import ClassFolder
from tensorcourse.classroom.gradebook import Standing, open_gradebook
from tensorcourse.classroom.results import Result
from tensorcourse.lms.grades import Grade
from tensorcourse.lms.roster import Roster
from tensorcourse.submissions.bounds import UnreadableError
from tensorcourse.submissions.folders import digest, gather
from tensorcourse.text import printable

GRADED, UNREADABLE, MISSING = "graded", "unreadable", "not submitted"
UNGRADED, CHANGED = "not graded yet", "changed since grading"


@dataclass(frozen=True)
class Entry:
    """`result` is None for work that stock nbgrader graded."""

    grade: Grade
    name: str
    standing: Standing | None
    result: Result | None
    is_late: bool


@dataclass(frozen=True)
class Outcome:
    assignment: str
    points: dict[str, float]
    entries: list[Entry]
    comments: dict[tuple[str, str], str]


def read_outcomes(folder: ClassFolder, only: str | None = None) -> list[Outcome]:
    """One for each assignment that anyone has handed in, with an entry for every known student."""
    if only:
        folder.course.notebook(only)
    roster, outcomes = Roster.load(folder.root), []
    handed_in = {name: set(folder.students(name)) for name in folder.course.assignments}
    with open_gradebook(folder) as gradebook:
        everyone = {*gradebook.students(), *roster.students}.union(*handed_in.values())
        for assignment in [only] if only else filter(gradebook.knows, handed_in):
            page = gradebook.page(assignment)
            standings, entries = page.standings(), []
            if not standings and not handed_in[assignment]:
                continue
            for student in sorted(map(printable, everyone)):
                standing, result = standings.get(student), page.result(student)
                if standing and result and _regraded_by_nbgrader(standing, result):
                    result = None
                if student not in handed_in[assignment] and not standing:
                    status = MISSING
                elif result and student in handed_in[assignment] and _has_changed(folder, result):
                    status = CHANGED
                elif standing and standing.final_score is not None:
                    status = GRADED
                else:
                    status = UNREADABLE if result and result.score is None else UNGRADED
                score = standing.final_score if standing and status == GRADED else None
                penalty = (standing.penalty if standing else None) or 0.0
                grade = Grade(
                    student, assignment, score, sum(page.points.values()), status, penalty
                )
                overdue = standing is not None and page.seconds_late(standing) > 0
                late = overdue or roster.is_late(student, assignment)
                entries.append(Entry(grade, roster.name(student), standing, result, late))
            outcomes.append(Outcome(assignment, page.points, entries, page.comments()))
    return outcomes


def _regraded_by_nbgrader(standing: Standing, result: Result) -> bool:
    automatic = {name: mark.auto for name, mark in standing.marks.items() if mark.auto is not None}
    return not result.scores.items() <= automatic.items() or bool(automatic) > bool(result.scores)


def _has_changed(folder: ClassFolder, result: Result) -> bool:
    try:
        now = digest(gather(folder.submitted(result.student, result.assignment)))
    except UnreadableError:
        now = ""
    return bool(result.files) and now != result.files
