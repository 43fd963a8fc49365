"""A feedback page for each student, where nbgrader's `release_feedback` looks for it."""

from dataclasses import dataclass

from tensorcourse.classroom.autograded import Work, small_file
from tensorcourse.classroom.folder import ClassFolder
from tensorcourse.classroom.gradebook import Mark, Standing
from tensorcourse.classroom.pages import render
from tensorcourse.classroom.standings import GRADED, UNREADABLE, Outcome
from tensorcourse.content.course import ANSWER_SUFFIX
from tensorcourse.storage import write_atomically
from tensorcourse.submissions.folders import SUBMISSION_SECRET, TIMESTAMP


@dataclass(frozen=True)
class _Part:
    name: str
    points: float
    score: float | None
    is_adjusted: bool
    code: str
    explanation: str
    details: str
    comment: str

    @property
    def is_full(self) -> bool:
        return self.score is not None and self.score >= self.points


def write_feedback(folder: ClassFolder, outcome: Outcome) -> int:
    """Returns the number of pages. An unreadable submission gets one that gives the cause."""
    entries = [entry for entry in outcome.entries if entry.grade.status in (GRADED, UNREADABLE)]
    for entry in entries:
        grade = entry.grade
        notebook = folder.autograded(grade.student, grade.assignment)
        work = Work.read(notebook)
        page = render(
            "feedback.html",
            grade=grade,
            name=entry.name or grade.student,
            notes=entry.result.notes if entry.result else [],
            parts=_parts(outcome, entry.standing, work) if grade.status == GRADED else [],
            other_code=work.other_code,
        )
        target = folder.root / "feedback" / grade.student / grade.assignment
        submitted = folder.submitted(grade.student, grade.assignment)
        for name in (TIMESTAMP, SUBMISSION_SECRET):
            content = small_file(notebook.with_name(name)) or small_file(submitted / name)
            write_atomically(target / name, content or b"")
        write_atomically(target / f"{grade.assignment}.html", page)
    return len(entries)


def _parts(outcome: Outcome, standing: Standing | None, work: Work) -> list[_Part]:
    if standing is None:
        return []
    parts = []
    for name, points in outcome.points.items():
        mark = standing.marks.get(name, Mark())
        cell = name + ANSWER_SUFFIX if name + ANSWER_SUFFIX in work.sources else name
        _headline, _, message = work.printed.get(name, "").strip().partition("\n")
        explanation, _, details = message.partition("\n\n")
        comment = outcome.comments.get((standing.notebook_id, cell), "")
        code = work.sources.get(cell, "")
        adjusted = mark.score != mark.auto
        parts.append(_Part(name, points, mark.score, adjusted, code, explanation, details, comment))
    return parts
