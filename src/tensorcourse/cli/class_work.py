"""Commands that take students' work in, and grade it."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tensorcourse.classroom.folder import ClassFolder
from tensorcourse.cli.common import (
    ANY_PATH,
    folder_argument,
    json_option,
    no_sandbox_option,
    print_json,
    say,
    say_list,
    timeout_option,
)
from tensorcourse.content.course import unknown
from tensorcourse.errors import CourseError

if TYPE_CHECKING:
    from tensorcourse.classroom.batch import Graded


@click.command()
@folder_argument
@click.argument("assignment")
@click.argument("download", metavar="ZIP_OR_FOLDER", type=ANY_PATH)
@click.option("--timezone", help="The zone of the LMS's clock, such as Europe/Oslo.")
def collect(root: Path, assignment: str, download: Path, timezone: str | None) -> None:
    """File an LMS download under submitted/."""
    from tensorcourse.classroom.opening import open_gradebook
    from tensorcourse.classroom.standings import enrol_everyone
    from tensorcourse.lms.collect import collect as collect_download

    folder = ClassFolder.open(root)
    folder.course.notebook(assignment)
    with open_gradebook(folder) as gradebook:
        done = collect_download(
            folder.root, assignment, download, timezone=timezone, course=folder.course
        )
        enrol_everyone(folder, gradebook, [*done.new, *done.updated, *done.unchanged])
    say(
        f"{done.lms} download: {len(done.new)} new, {len(done.updated)} updated, "
        f"{len(done.unchanged)} unchanged, {len(done.late)} marked late.",
        *done.notes,
    )
    say_list("Could not be placed", (f"{item.path}: {item.reason}" for item in done.unplaced))


@click.command()
@folder_argument
@click.argument("assignment")
def undo(root: Path, assignment: str) -> None:
    """Take back the last collect. Nothing is deleted."""
    from tensorcourse.classroom.opening import open_gradebook
    from tensorcourse.lms.roster import Roster
    from tensorcourse.lms.undoing import undo_collect

    folder = ClassFolder.open(root)
    folder.course.notebook(assignment)
    with folder.only_writer(), open_gradebook(folder) as gradebook:
        page = gradebook.page(assignment)
        undone = undo_collect(folder.root, assignment)
        standings = page.standings()
        for student in undone.removed:
            page.withdraw(student, standings.get(student))
        enrolled = Roster.load(folder.root).students
        gradebook.strike_off([student for student in undone.removed if student not in enrolled])
        page.commit()
    say(
        f"{len(undone.restored)} students have their earlier work back, and {len(undone.removed)} "
        f"had none before. What was collected is kept in {undone.kept_in}.",
        "If you have graded since that collect, run `tensorcourse class grade` again.",
    )


@click.command()
@folder_argument
@click.argument("assignment", required=False)
@json_option
@click.option("--jobs", type=click.IntRange(1, 128), help="Submissions run at once.")
@timeout_option
@click.option("--force", is_flag=True, help="Also regrade what is up to date.")
@click.option("--student", help="Only this student, up to date or not.")
@no_sandbox_option
def grade(
    root: Path,
    assignment: str | None,
    as_json: bool,
    jobs: int | None,
    timeout: float,
    force: bool,
    student: str | None,
    no_sandbox: bool,
) -> None:
    """Grade DIR/submitted/<student>/<assignment>/ into nbgrader's gradebook."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from tensorcourse.classroom.class_grading import UNCONFINED, default_jobs, grade_class, guard_of
    from tensorcourse.sandbox.limits import Limits

    folder = ClassFolder.open(root)
    if assignment:
        folder.course.notebook(assignment)
    wanted = [assignment] if assignment else folder.course.assignments
    students = {name: found for name in wanted if (found := folder.students(name))}
    if student is not None:
        everyone = {who for found in students.values() for who in found}
        if student not in everyone:
            raise unknown("student with work", student, everyone)
        students = {name: [student] for name, found in students.items() if student in found}
    guard = None if no_sandbox else guard_of(folder)
    in_force = str(guard or UNCONFINED)
    say(f"Confinement: {in_force}.", err=as_json)
    batches = grade_class(
        folder,
        students,
        Limits(timeout),
        jobs=jobs or default_jobs(),
        guard=guard,
        force=force or student is not None,
    )
    # Bound to the real stream, because judging swaps sys.stderr while it runs a known mistake.
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(file=sys.stderr)
    with Progress(*columns, console=console, redirect_stdout=False, redirect_stderr=False) as bar:
        total = sum(map(len, students.values()))
        try:
            graded = list(bar.track(batches, total, description="Grading")) if total else []
        except KeyboardInterrupt:
            say("Stopped. The grades so far are saved; run this again to finish.", err=True)
            sys.exit(130)
    graded.sort(key=lambda item: (item.result.assignment, item.result.student))
    _summarise(folder, graded, err=as_json)
    if as_json:
        submissions = [{**g.result.to_json(), "up_to_date": g.was_up_to_date} for g in graded]
        print_json(submissions=submissions, confinement=in_force)


def _summarise(folder: ClassFolder, graded: "list[Graded]", err: bool) -> None:
    if not graded:
        say(f"There is nothing to grade in {folder.root / 'submitted'}.", err=err)
    for assignment in dict.fromkeys(item.result.assignment for item in graded):
        own = [item for item in graded if item.result.assignment == assignment]
        kinds = Counter("up to date" if item.was_up_to_date else item.result.status for item in own)
        line = f"{assignment}: {', '.join(f'{count} {kind}' for kind, count in kinds.items())}."
        if scores := [item.result.score for item in own if item.result.score is not None]:
            mean = sum(scores) / len(scores)
            line += f" Mean automatic score {mean:.1f} of {own[0].result.max_score:g}."
        say(line, err=err)
        concerns = (f"{g.result.student}: {' '.join(g.concerns)}" for g in own if g.concerns)
        say_list("Needs attention", concerns, err)
        if scored := {name for item in own for name in item.result.scores}:
            unscored = (name for name in folder.course.names(assignment) if name not in scored)
            say_list("Not scored, because the gradebook's assignment lacks them", unscored, err)
    say_list("Not graded, because no assignment has that name", folder.strays(), err)


@click.command()
@folder_argument
@click.argument("assignment")
@click.argument("student")
@click.argument("points", type=float)
def score(root: Path, assignment: str, student: str, points: float) -> None:
    """Give a student's whole assignment a score by hand, as when their file is unreadable."""
    from tensorcourse.classroom.opening import open_gradebook
    from tensorcourse.classroom.standings import known_student

    folder = ClassFolder.open(root)
    folder.course.notebook(assignment)
    with folder.only_writer(), open_gradebook(folder) as gradebook:
        page, student = gradebook.page(assignment), known_student(folder, gradebook, student)
        most, standing = sum(page.points.values()), page.standing(student)
        if not 0 <= points <= most or not most:
            raise CourseError(f"The score must be from 0 to {most:g}, not {points:g}.")
        if any(cell.auto is not None for cell in standing.cells.values()):
            raise CourseError(f"The work of {student} is graded. Adjust its scores in Formgrader.")
        page.score_by_hand(standing, points)
        page.commit()
    say(f"{student} has {points:g} of {most:g} for {assignment}, before any late penalty.")


COMMANDS = (collect, undo, grade, score)
