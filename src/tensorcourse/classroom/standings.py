"""Where every student stands, for export, report and feedback. It is worked out on each reading."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from tensorcourse.classroom.autograded import Work, small_file
from tensorcourse.classroom.folder import ClassFolder
from tensorcourse.classroom.gradebook import FinalScore, Page, Standing, open_gradebook
from tensorcourse.classroom.results import Result, StoredVerdict
from tensorcourse.errors import CourseError
from tensorcourse.lms.grades import Grade
from tensorcourse.lms.roster import Roster
from tensorcourse.submissions.bounds import UnreadableError
from tensorcourse.submissions.documents import read_document
from tensorcourse.submissions.folders import TIMESTAMP, gather
from tensorcourse.text import decode, printable
from tensorcourse.times import parse_time

GRADED, UNREADABLE, MISSING = "graded", "unreadable", "not submitted"
UNGRADED, CHANGED = "not graded yet", "changed since grading"


@dataclass(frozen=True)
class Entry:
    """`result` is None for work that stock nbgrader graded."""

    grade: Grade
    name: str
    standing: Standing | None
    result: Result | None
    verdicts: list[StoredVerdict]


@dataclass(frozen=True)
class Sheet:
    """One assignment, with an entry for every known student."""

    assignment: str
    points: dict[str, float]
    entries: list[Entry]
    comments: dict[tuple[str, str], str]


def handed_in_at(place: Path) -> datetime | None:
    text = decode(small_file(place / TIMESTAMP) or b"").text.strip()
    try:
        return parse_time(text) if text else None
    except CourseError as error:
        # Guessing could add or waive a late penalty.
        raise UnreadableError(f"{TIMESTAMP}: {error}") from None


def concerns(
    result: Result | None, verdicts: list[StoredVerdict], standing: Standing | None
) -> Iterator[str]:
    """Why the instructor should look at a graded submission."""
    cells = standing.cells if standing else {}
    if result and result.status == "unreadable":
        yield f"Unreadable, so it has no automatic score. {' '.join(result.notes)}"
        return
    yield from result.concerns if result else ()
    if stopped := [v.name for v in verdicts if v.status == "timeout"]:
        yield f"Ran out of time: {', '.join(stopped)}."
    if crashed := [v.name for v in verdicts if v.mistake in ("crashed", "out_of_memory")]:
        yield f"Crashed or ran out of memory: {', '.join(crashed)}."
    is_blank = all(verdict.status == "unattempted" for verdict in verdicts)
    if verdicts and is_blank and not (standing and standing.total):
        yield "No exercise was attempted."
    for name, cell in cells.items():
        if cell.awaits_review and cell.manual is not None and cell.manual < (cell.auto or 0):
            yield (
                f"{name} now earns {cell.auto:g}, but an earlier manual score holds it at "
                f"{cell.manual:g}."
            )


def read_sheets(folder: ClassFolder, only: str | None = None) -> list[Sheet]:
    """One for each assignment that anyone has handed in."""
    if only:
        folder.course.notebook(only)
    roster, sheets = Roster.load(folder.root), []
    handed_in = {name: set(folder.students(name)) for name in folder.course.assignments}
    with open_gradebook(folder) as gradebook:
        everyone = {*gradebook.students(), *roster.students}.union(*handed_in.values())
        expected = (name for name, who in handed_in.items() if who or gradebook.knows(name))
        for assignment in [only] if only else expected:
            page = gradebook.page(assignment)
            standings = page.standings()
            if not standings and not handed_in[assignment]:
                continue
            entries = [
                _entry(
                    folder,
                    page,
                    roster,
                    student,
                    standings.get(student),
                    student in handed_in[assignment],
                )
                for student in sorted(map(printable, everyone))
            ]
            sheets.append(Sheet(assignment, page.points, entries, page.comments()))
    return sheets


def _entry(
    folder: ClassFolder,
    page: Page,
    roster: Roster,
    student: str,
    standing: Standing | None,
    is_handed_in: bool,
) -> Entry:
    place = folder.submitted(student, page.assignment)
    notebook = folder.autograded(student, page.assignment)
    work = Work.read(notebook) if standing else None
    # Whoever graded last wrote the notebook.
    result = None if work and work.is_stock else page.result(student)
    timestamp, is_current = standing.timestamp if standing else None, True
    if is_handed_in and (standing or result):
        try:
            timestamp = handed_in_at(place)
            if result:
                is_current = not result.files or result.is_of(gather(place))
            else:
                is_current = _stock_graded_this(place, notebook, work)
        except UnreadableError:
            is_current = result is not None and result.status == "unreadable"
    final = page.final(student, standing, timestamp) if standing else FinalScore(None, None, False)
    if not is_current:
        status = CHANGED
    elif final.score is not None:
        status = GRADED
    elif not is_handed_in and not (standing and any(c.auto for c in standing.cells.values())):
        status = MISSING
    else:
        status = UNREADABLE if result and result.score is None else UNGRADED
    score, penalty = (final.score, final.penalty) if status == GRADED else (None, None)
    is_late = final.is_late or roster.is_late(student, page.assignment)
    most = sum(page.points.values())
    grade = Grade(student, page.assignment, score, most, status, penalty or 0.0, is_late)
    verdicts = result.exercises if result else work.verdicts if work else []
    return Entry(grade, roster.name(student), standing, result, verdicts)


def _stock_graded_this(place: Path, notebook: Path, work: Work | None) -> bool:
    """Stock nbgrader keeps no digest, but its notebook and the modules beside it are copies."""
    now = {upload.name: upload.content for upload in gather(place)}
    if notebook.name not in now or work is None:
        return notebook.name in now
    then = {upload.name: upload.content for upload in gather(notebook.parent)}

    def own_code(files: dict[str, bytes]) -> object:
        cells = read_document(notebook.name, files[notebook.name]).cells
        # nbgrader puts the scoring cells back as they were given.
        texts = [cell.text for cell in cells if not cell.is_scoring]
        return texts, {name: content for name, content in files.items() if name.endswith(".py")}

    return work.is_stock and own_code(now) == own_code(then)
