"""Where every student stands, for export, report and feedback. It is worked out on each reading."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tensorcourse.classroom.autograded import Work, small_file
from tensorcourse.classroom.folder import ClassFolder
from tensorcourse.classroom.gradebook import FinalScore, Gradebook, Page, Standing
from tensorcourse.classroom.opening import open_gradebook
from tensorcourse.classroom.results import Result, StoredVerdict
from tensorcourse.content.course import unknown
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
    is_past_due: bool = False
    """With the student's extension. Work without a due date never is."""


@dataclass(frozen=True)
class Roll:
    """The list for one assignment, with an entry for every known student."""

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
        by_hand = cells and all(
            c.manual is not None and not c.awaits_review for c in cells.values()
        )
        if not by_hand:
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


def known_student(folder: ClassFolder, gradebook: Gradebook, given: str) -> str:
    """A student's id, from that or from their name. A slip of the fingers must not make one."""
    handed_in = (who for name in folder.course.assignments for who in folder.students(name))
    enrol_everyone(folder, gradebook, {*Roster.load(folder.root).students, *handed_in})
    students = gradebook.students()
    named = [given] if given in students else [who for who in students if students[who] == given]
    if len(named) != 1:
        raise CourseError(
            f"{unknown('student', given, students)} Someone who has handed nothing in yet is added "
            "with `nbgrader db student add`."
        )
    return named[0]


def enrol_everyone(folder: ClassFolder, gradebook: Gradebook, students: Iterable[str]) -> None:
    roster = Roster.load(folder.root)
    gradebook.enrol({who: roster.name(who) for who in students if who == printable(who)})


def read_rolls(folder: ClassFolder, only: str | None = None) -> list[Roll]:
    """One for each assignment that anyone has handed in."""
    if only:
        folder.course.notebook(only)
    roster, rolls = Roster.load(folder.root), []
    handed_in = {name: set(folder.students(name)) for name in folder.course.assignments}
    with open_gradebook(folder) as gradebook:
        names = gradebook.students()
        everyone = {*names, *roster.students}.union(*handed_in.values())
        expected = (name for name, who in handed_in.items() if who or gradebook.knows(name))
        for assignment in [only] if only else expected:
            page = gradebook.page(assignment)
            standings = page.standings()
            if not standings and not handed_in[assignment]:
                continue
            entries = [
                _entry(folder, page, roster, who, standings.get(who), who in handed_in[assignment])
                for who in sorted(map(printable, everyone))
            ]
            entries = [replace(e, name=names.get(e.grade.student) or e.name) for e in entries]
            rolls.append(Roll(assignment, page.points, entries, page.comments()))
    return rolls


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
    if is_handed_in and (result or (standing and standing.is_scored)):
        try:
            timestamp = handed_in_at(place)
            if result:
                is_current = not result.files or result.is_of(gather(place))
            elif standing and any(cell.auto is not None for cell in standing.cells.values()):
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
    cells = standing.cells.items() if standing else ()
    short = [name for name, cell in cells if (cell.base or 0) < page.points[name]]
    comment = f"Points were lost on {', '.join(short)}." if short else "Everything is right."
    comment += f" Handing in late cost {penalty:g} of {most:g} points." if penalty else ""
    grade = Grade(student, page.assignment, score, most, status, penalty or 0.0, is_late, comment)
    verdicts = result.exercises if result else work.verdicts if work else []
    if result and result.status == "unreadable":
        grade = replace(grade, comment="Your file could not be read, and was scored by hand.")
    extension = (standing and standing.extension) or timedelta()
    is_past_due = bool(page.due and page.due + extension < datetime.now(UTC).replace(tzinfo=None))
    return Entry(grade, roster.name(student), standing, result, verdicts, is_past_due)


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
