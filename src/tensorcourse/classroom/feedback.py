"""A feedback page for each student, where nbgrader's `release_feedback` looks for it."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tensorcourse.classroom.autograded import Template, Work, copy_receipts, write_notebook
from tensorcourse.classroom.folder import ClassFolder
from tensorcourse.classroom.gradebook import CellScore
from tensorcourse.classroom.pages import render
from tensorcourse.classroom.results import StoredVerdict
from tensorcourse.classroom.standings import GRADED, MISSING, UNREADABLE, Entry, Roll
from tensorcourse.content.course import ANSWER_SUFFIX
from tensorcourse.storage import write_atomically
from tensorcourse.submissions.bounds import UnreadableError
from tensorcourse.submissions.choosing import choose
from tensorcourse.submissions.folders import gather


@dataclass(frozen=True)
class _Part:
    """One exercise or question. `printed` stands in where no verdict was recorded."""

    name: str
    points: float
    cell: CellScore
    code: str
    verdict: StoredVerdict | None
    printed: str
    comment: str

    @property
    def standing(self) -> str:
        earned = self.cell.base or 0
        if not self.points:
            return "other"
        return "passed" if earned >= self.points else "partly" if earned else "failed"


def write_feedback(
    folder: ClassFolder, roll: Roll, entries: Iterable[tuple[Entry, dict[str, str]]]
) -> tuple[dict[str, Path], list[str]]:
    """Each student's page, and who handed in but got none. Unreadable work gets its cause.

    Each entry comes with the HTML of the verdicts in which a line was looked for.
    """
    pages, without = {}, []
    for entry, cards in entries:
        grade = entry.grade
        is_unreadable = entry.result is not None and entry.result.status == "unreadable"
        work = _work(folder, entry) if grade.status == GRADED and not is_unreadable else None
        if work is None and not (is_unreadable and grade.status in (GRADED, UNREADABLE)):
            if grade.status != MISSING:
                cause = "the graded notebook is gone" if grade.status == GRADED else grade.status
                without.append(f"{grade.student}, {grade.assignment}: {cause}")
            continue
        page = render(
            "feedback.html",
            grade=grade,
            name=entry.name or grade.student,
            notes=entry.result.notes if entry.result else [],
            parts=_parts(roll, entry, work) if work else [],
            cards=cards,
            extra=sum(cell.extra or 0 for cell in entry.standing.cells.values())
            if entry.standing
            else 0,
            is_scored_by_hand=is_unreadable and grade.status == GRADED,
            other_code=work.other_code if work else [],
        )
        target = folder.root / "feedback" / grade.student / grade.assignment
        graded = folder.autograded(grade.student, grade.assignment).parent
        copy_receipts(folder.submitted(grade.student, grade.assignment), graded if work else target)
        copy_receipts(graded if work else target, target)
        pages[grade.student] = target / f"{grade.assignment}.html"
        write_atomically(pages[grade.student], page)
    return pages, without


def _work(folder: ClassFolder, entry: Entry) -> Work | None:
    """A failed run of stock nbgrader deletes the graded notebook. Ours can be written again."""
    student, assignment = entry.grade.student, entry.grade.assignment
    path = folder.autograded(student, assignment)
    if (work := Work.read(path)) or entry.result is None:
        return work
    try:
        program = choose(
            gather(folder.submitted(student, assignment)), folder.course, assignment
        ).program
    except UnreadableError:
        return None
    answers = {
        name: answer.statement for name, answer in program.answers.items() if answer.is_defined
    }
    write_notebook(
        folder, entry.result, Template(folder, assignment).fill(entry.result, program, answers)
    )
    return Work.read(path)


def _parts(roll: Roll, entry: Entry, work: Work) -> list[_Part]:
    assert entry.standing is not None
    verdicts = {v.name: v if entry.is_past_due else v.sealed() for v in entry.verdicts}
    parts = []
    for name, points in roll.points.items():
        cell = name + ANSWER_SUFFIX if name + ANSWER_SUFFIX in work.sources else name
        comment = roll.comments.get((entry.standing.notebook_id, cell), "")
        score, code = entry.standing.cells.get(name, CellScore()), work.sources.get(cell, "")
        printed = work.printed.get(name, "").strip()
        parts.append(_Part(name, points, score, code, verdicts.get(name), printed, comment))
    return parts
