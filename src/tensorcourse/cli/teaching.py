"""Commands for instructors."""

import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tensorcourse.classroom.folder import ClassFolder
from tensorcourse.cli.common import ANY_PATH, json_option, print_json, timeout_option
from tensorcourse.errors import CourseError
from tensorcourse.probing.timing import DEFAULT_SECONDS
from tensorcourse.storage import write_atomically
from tensorcourse.text import printable

if TYPE_CHECKING:
    from tensorcourse.classroom.batch import Graded
    from tensorcourse.classroom.standings import Sheet

_folder_argument = click.argument("root", metavar="DIR", type=ANY_PATH)
_output_option = click.option("-o", "--output", type=ANY_PATH, help="Default: a file in DIR.")
_no_sandbox_option = click.option(
    "--no-sandbox", is_flag=True, help="Run student code unconfined, without fork."
)


def _say(*lines: str, err: bool = False) -> None:
    for line in lines:
        click.echo(printable(line), err=err)


def _list(title: str, items: Iterable[str], err: bool = False) -> None:
    if lines := [f"  {item}" for item in items]:
        _say(f"{title}:", *lines, err=err)


def _sheets(folder: ClassFolder, assignment: str | None = None) -> "list[Sheet]":
    from tensorcourse.classroom.standings import read_sheets

    if sheets := read_sheets(folder, assignment):
        return sheets
    raise CourseError(
        f"Nothing has been handed in. Run `tensorcourse class collect` on {folder.root}."
    )


@click.group("class")
def class_commands() -> None:
    """Run a class: from handing out the course to uploading the grades."""


@class_commands.command()
@_folder_argument
def init(root: Path) -> None:
    """Make an nbgrader course folder with every assignment and a secret seed."""
    from tensorcourse.classroom.creating import create

    folder, notes = create(root)
    _say(f"{root} is ready, with {len(folder.course.assignments)} assignments.", *notes)
    _say("Keep the folder private: it holds the solutions and the secret seed.")


@class_commands.command()
@_folder_argument
@_output_option
@click.option("--solutions", is_flag=True, help="Let students use solution(). Default: off.")
def release(root: Path, output: Path | None, solutions: bool) -> None:
    """Make the zip to hand out. It holds no solutions and no seed."""
    from tensorcourse.learner.handout import pack

    output = output or root / "handout.zip"
    write_atomically(output, pack(ClassFolder.open(root).course, solutions=solutions))
    _say(f"Wrote {output}, with solution() switched {'on' if solutions else 'off'}.")
    _say(f"Students start with: python3 start.py --from {output.name}")


@class_commands.command()
@_folder_argument
@click.argument("assignment")
@click.argument("download", metavar="ZIP_OR_FOLDER", type=ANY_PATH)
@click.option("--timezone", help="The zone of Blackboard's clock, such as Europe/Oslo.")
def collect(root: Path, assignment: str, download: Path, timezone: str | None) -> None:
    """File an LMS download under submitted/."""
    from tensorcourse.lms.collect import collect as collect_download

    folder = ClassFolder.open(root)
    folder.course.notebook(assignment)
    done = collect_download(
        folder.root, assignment, download, timezone=timezone, course=folder.course
    )
    _say(
        f"{done.lms} download: {len(done.new)} new, {len(done.updated)} updated, "
        f"{len(done.unchanged)} unchanged, {len(done.late)} marked late.",
        *done.notes,
    )
    _list("Could not be placed", (f"{item.path}: {item.reason}" for item in done.unplaced))


@class_commands.command()
@_folder_argument
@click.argument("assignment")
def undo(root: Path, assignment: str) -> None:
    """Take back the last collect. Nothing is deleted."""
    from tensorcourse.classroom.gradebook import open_gradebook
    from tensorcourse.lms.undoing import undo_collect

    folder = ClassFolder.open(root)
    folder.course.notebook(assignment)
    with folder.only_writer(), open_gradebook(folder) as gradebook:
        page = gradebook.page(assignment)
        undone = undo_collect(folder.root, assignment)
        standings = page.standings()
        for student in undone.removed:
            page.withdraw(student, standings.get(student))
        page.commit()
    _say(
        f"{len(undone.restored)} students have their earlier work back, and {len(undone.removed)} "
        f"had none before. What was collected is kept in {undone.kept_in}.",
        "If you have graded since that collect, run `tensorcourse class grade` again.",
    )


@class_commands.command()
@_folder_argument
@click.argument("assignment", required=False)
@json_option
@click.option("--jobs", type=click.IntRange(1, 128), help="Submissions run at once.")
@timeout_option
@click.option("--force", is_flag=True, help="Also regrade what is up to date.")
@_no_sandbox_option
def grade(
    root: Path,
    assignment: str | None,
    as_json: bool,
    jobs: int | None,
    timeout: float,
    force: bool,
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
    guard = None if no_sandbox else guard_of(folder)
    in_force = str(guard or UNCONFINED)
    _say(f"Confinement: {in_force}.", err=as_json)
    batches = grade_class(
        folder,
        students,
        Limits(timeout),
        jobs=jobs or default_jobs(),
        guard=guard,
        force=force,
    )
    # Bound to the real stream, because judging swaps sys.stderr while it runs a known mistake.
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(file=sys.stderr)
    with Progress(*columns, console=console, redirect_stdout=False, redirect_stderr=False) as bar:
        total = sum(map(len, students.values()))
        try:
            graded = list(bar.track(batches, total, description="Grading")) if total else []
        except KeyboardInterrupt:
            _say("Stopped. The grades so far are saved; run this again to finish.", err=True)
            sys.exit(130)
    graded.sort(key=lambda item: (item.result.assignment, item.result.student))
    _summarise(folder, graded, err=as_json)
    if as_json:
        submissions = [{**g.result.to_json(), "up_to_date": g.was_up_to_date} for g in graded]
        print_json(submissions=submissions, confinement=in_force)


def _summarise(folder: ClassFolder, graded: "list[Graded]", err: bool) -> None:
    if not graded:
        _say(f"There is nothing to grade in {folder.root / 'submitted'}.", err=err)
    for assignment in dict.fromkeys(item.result.assignment for item in graded):
        own = [item for item in graded if item.result.assignment == assignment]
        kinds = Counter("up to date" if item.was_up_to_date else item.result.status for item in own)
        line = f"{assignment}: {', '.join(f'{count} {kind}' for kind, count in kinds.items())}."
        if scores := [item.result.score for item in own if item.result.score is not None]:
            mean = sum(scores) / len(scores)
            line += f" Mean automatic score {mean:.1f} of {own[0].result.max_score:g}."
        _say(line, err=err)
        concerns = (f"{g.result.student}: {' '.join(g.concerns)}" for g in own if g.concerns)
        _list("Needs attention", concerns, err)
        if scored := {name for item in own for name in item.result.scores}:
            unscored = (name for name in folder.course.names(assignment) if name not in scored)
            _list("Not scored, because the gradebook's assignment lacks them", unscored, err)
    _list("Not graded, because no assignment has that name", folder.strays(), err)


@class_commands.command()
@_folder_argument
@click.option("--lms-sheet", "sheet", type=ANY_PATH, help="The grade sheet that the LMS gave.")
@_output_option
@click.option("--assignment", help="Only this assignment.")
@click.option("--column", help="The sheet's column to fill in, if its title does not say.")
@click.option("--points", type=float, help="That column's points, if the sheet does not say.")
def export(
    root: Path,
    sheet: Path | None,
    output: Path | None,
    assignment: str | None,
    column: str | None,
    points: float | None,
) -> None:
    """Write the grades as CSV, or fill them into the sheet that the LMS gave."""
    from tensorcourse.classroom.standings import MISSING, read_sheets
    from tensorcourse.lms.grades import grades_csv
    from tensorcourse.lms.roster import Roster
    from tensorcourse.lms.sheets import fill_sheet

    folder = ClassFolder.open(root)
    roster = Roster.load(folder.root)
    if sheet is None and (column or points is not None):
        raise CourseError("--column and --points go with --lms-sheet.")
    entries = [entry for found in read_sheets(folder, assignment) for entry in found.entries]
    graded_before = folder.root.glob(f"autograded/*/{assignment or '*'}/*.ipynb")
    if not any(entry.standing for entry in entries) and any(graded_before):
        raise CourseError(
            f"{root / 'autograded'} holds graded work, but the gradebook has no grade. Restore it "
            "from a backup, or run `tensorcourse class grade`. Nothing was written."
        )
    grades = [entry.grade for entry in entries]
    if sheet is None:
        output = output or root / "grades.csv"
        write_atomically(output, grades_csv(grades, roster))
        _say(f"Wrote {output}, with {sum(g.score is not None for g in grades)} grades.")
    else:
        output = output or root / f"{sheet.stem}-filled{sheet.suffix}"
        filled = fill_sheet(
            sheet, grades, roster, assignment=assignment, column=column, points=points
        )
        write_atomically(output, filled.content)
        _say(f"Wrote {output}, for {filled.lms}.", *filled.notes)
        for done in filled.columns:
            _say(f'{done.assignment}: {done.filled} grades in "{done.column}", of {done.points:g}.')
            _list("Graded, but on no row", (f"{u.student}: {u.reason}" for u in done.unmatched))
            _list("Rows left as they were", done.rows_without_grade)
    blank = (g for g in grades if g.score is None and g.status != MISSING)
    _list("Handed in, but left blank", (f"{g.student}, {g.assignment}: {g.status}" for g in blank))


@class_commands.command()
@_folder_argument
@click.argument("assignment", required=False)
@_no_sandbox_option
def feedback(root: Path, assignment: str | None, no_sandbox: bool) -> None:
    """Write a feedback page for every graded student, with the line at fault in wrong answers."""
    from tensorcourse.autograder.wiring import open_autograder
    from tensorcourse.classroom.class_grading import default_jobs, guard_of
    from tensorcourse.classroom.feedback import write_feedback
    from tensorcourse.sandbox.confinement import why_unavailable
    from tensorcourse.sandbox.limits import Limits

    folder = ClassFolder.open(root)
    sheets = _sheets(folder, assignment)
    if why_unavailable() and not no_sandbox:
        _say("No lines are marked: that runs student code, which here needs --no-sandbox.")
        written = [write_feedback(folder, s, ((e, {}) for e in s.entries)) for s in sheets]
    else:
        guard, limits = None if no_sandbox else guard_of(folder), Limits(DEFAULT_SECONDS)
        search = ["tensorcourse.judging.locating.locator"]
        with open_autograder(
            folder.secret, limits, guard=guard, jobs=default_jobs(), preload=search
        ) as autograder:
            from tensorcourse.classroom.locating_slips import located_cards

            written = [
                write_feedback(folder, s, located_cards(folder, s, autograder)) for s in sheets
            ]
    _say(f"Wrote {sum(pages for pages, _ in written)} pages under {root / 'feedback'}.")
    without = (line for _, lines in written for line in lines)
    _list("No page, until their grading is finished or repeated", without)


@class_commands.command()
@_folder_argument
@_output_option
def report(root: Path, output: Path | None) -> None:
    """Write one page on how the class did and which mistakes it made."""
    from tensorcourse.classroom.report import report_page

    folder, output = ClassFolder.open(root), output or root / "report.html"
    write_atomically(output, report_page(folder, _sheets(folder)))
    _say(f"Wrote {output}.")


@class_commands.command()
@_folder_argument
@click.argument("assignment")
@_output_option
@timeout_option
def gradescope(root: Path, assignment: str, output: Path | None, timeout: float) -> None:
    """Build a Gradescope autograder zip."""
    from tensorcourse.classroom.gradescope.packing import pack

    content = pack(ClassFolder.open(root), assignment, timeout)
    output = output or root / f"gradescope-{assignment}.zip"
    write_atomically(output, content)
    _say(f"Wrote {output}. It holds the secret seed: upload it, and do not hand it out.")
