"""Commands that turn grades into sheets and pages."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from tensorcourse.classroom.folder import ClassFolder
from tensorcourse.cli.common import (
    ANY_PATH,
    folder_argument,
    no_sandbox_option,
    output_option,
    say,
    say_list,
)
from tensorcourse.errors import CourseError
from tensorcourse.probing.timing import DEFAULT_SECONDS
from tensorcourse.storage import write_atomically

if TYPE_CHECKING:
    from tensorcourse.classroom.standings import Roll


def _rolls(folder: ClassFolder, assignment: str | None = None) -> "list[Roll]":
    from tensorcourse.classroom.standings import read_rolls

    if rolls := read_rolls(folder, assignment):
        return rolls
    raise CourseError(
        f"Nothing has been handed in. Run `tensorcourse class collect` on {folder.root}."
    )


@click.command()
@folder_argument
@click.option("--lms-sheet", "sheet", type=ANY_PATH, help="The grade sheet that the LMS gave.")
@output_option
@click.option("--assignment", help="Only this assignment.")
@click.option("--column", help="The sheet's column to fill in, if its title does not say.")
@click.option("--points", type=float, help="That column's points, if the sheet does not say.")
@click.option("--comments", is_flag=True, help="Add a short comment to a Moodle worksheet.")
def export(
    root: Path,
    sheet: Path | None,
    output: Path | None,
    assignment: str | None,
    column: str | None,
    points: float | None,
    comments: bool,
) -> None:
    """Write the grades as CSV, or fill them into the sheet that the LMS gave."""
    from tensorcourse.classroom.standings import MISSING, read_rolls
    from tensorcourse.lms.grades import grades_csv
    from tensorcourse.lms.roster import Roster
    from tensorcourse.lms.sheets import fill_sheet

    folder = ClassFolder.open(root)
    roster = Roster.load(folder.root)
    if sheet is None and (column or comments or points is not None):
        raise CourseError("--column, --comments and --points go with --lms-sheet.")
    entries = [entry for found in read_rolls(folder, assignment) for entry in found.entries]
    graded_before = folder.root.glob(f"autograded/*/{assignment or '*'}/*.ipynb")
    if not any(entry.standing for entry in entries) and any(graded_before):
        raise CourseError(
            f"{root / 'autograded'} holds graded work, but the gradebook has no grade. Restore it "
            "from a backup, or run `tensorcourse class grade`. Nothing was written."
        )
    grades = [entry.grade for entry in entries]
    if sheet is None:
        output = output or root / "grades.csv"
        write_atomically(output, grades_csv(grades, {e.grade.student: e.name for e in entries}))
        say(f"Wrote {output}, with {sum(g.score is not None for g in grades)} grades.")
    else:
        output = output or root / f"{sheet.stem}-filled{sheet.suffix}"
        filled = fill_sheet(
            sheet,
            grades,
            roster,
            assignment=assignment,
            column=column,
            points=points,
            comments=comments,
        )
        write_atomically(output, filled.content)
        say(f"Wrote {output}, for {filled.lms}.", *filled.notes)
        for done in filled.columns:
            say(f'{done.assignment}: {done.filled} grades in "{done.column}", of {done.points:g}.')
            say_list("Graded, but on no row", (f"{u.student}: {u.reason}" for u in done.unmatched))
            say_list("Rows left as they were", done.rows_without_grade)
    blank = (g for g in grades if g.score is None and g.status != MISSING)
    say_list(
        "Handed in, but left blank", (f"{g.student}, {g.assignment}: {g.status}" for g in blank)
    )


@click.command()
@folder_argument
@click.argument("assignment", required=False)
@no_sandbox_option
@click.option("--lms-zip", type=ANY_PATH, help="Also pack the pages for the LMS, into this file.")
@click.option(
    "--lms-sheet", type=ANY_PATH, help="Moodle's worksheet, to reach each member of a team."
)
def feedback(
    root: Path,
    assignment: str | None,
    no_sandbox: bool,
    lms_zip: Path | None,
    lms_sheet: Path | None,
) -> None:
    """Write a feedback page for every graded student, with the line at fault in wrong answers."""
    from tensorcourse.autograder.wiring import open_autograder
    from tensorcourse.classroom.class_grading import default_jobs, guard_of
    from tensorcourse.classroom.feedback import write_feedback
    from tensorcourse.lms.feedback_zips import pack_feedback
    from tensorcourse.lms.roster import Roster
    from tensorcourse.lms.worksheet import read_worksheet
    from tensorcourse.sandbox.confinement import why_unavailable
    from tensorcourse.sandbox.limits import Limits

    folder = ClassFolder.open(root)
    if (lms_zip and not assignment) or (lms_sheet and not lms_zip):
        raise CourseError("--lms-zip needs an ASSIGNMENT, and --lms-sheet goes with --lms-zip.")
    worksheet = read_worksheet(lms_sheet) if lms_sheet else None
    rolls = _rolls(folder, assignment)
    if why_unavailable() and not no_sandbox:
        say("No lines are marked: that runs student code, which here needs --no-sandbox.")
        written = [write_feedback(folder, roll, ((e, {}) for e in roll.entries)) for roll in rolls]
    else:
        guard, limits = None if no_sandbox else guard_of(folder), Limits(DEFAULT_SECONDS)
        search = ["tensorcourse.judging.locating.locator"]
        with open_autograder(
            folder.secret, limits, guard=guard, jobs=default_jobs(), preload=search
        ) as autograder:
            from tensorcourse.classroom.locating_slips import located_cards

            written = [
                write_feedback(folder, roll, located_cards(folder, roll, autograder))
                for roll in rolls
            ]
    say(f"Wrote {sum(len(pages) for pages, _ in written)} pages under {root / 'feedback'}.")
    without = (line for _, lines in written for line in lines)
    say_list("No page, until their grading is finished or repeated", without)
    if lms_zip and assignment:
        pages = {student: path.read_bytes() for student, path in written[0][0].items()}
        packed = pack_feedback(pages, Roster.load(folder.root), assignment, worksheet)
        write_atomically(lms_zip, packed.content)
        say(f"Wrote {lms_zip}. {packed.advice}")
        say_list(
            "Not in it, because the LMS has no file of theirs to attach it to", packed.left_out
        )


@click.command()
@folder_argument
@output_option
def report(root: Path, output: Path | None) -> None:
    """Write one page on how the class did and which mistakes it made."""
    from tensorcourse.classroom.report import report_page

    folder, output = ClassFolder.open(root), output or root / "report.html"
    write_atomically(output, report_page(folder, _rolls(folder)))
    say(f"Wrote {output}.")


COMMANDS = (export, feedback, report)
