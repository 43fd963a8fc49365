"""Commands that set a class up, and hand its work out."""

from pathlib import Path

import click

from tensorcourse.classroom.folder import ClassFolder
from tensorcourse.cli.common import ANY_PATH, folder_argument, output_option, say, timeout_option
from tensorcourse.errors import CourseError
from tensorcourse.storage import write_atomically


def _settled(root: Path) -> ClassFolder:
    """The class, once its points follow class.toml."""
    from tensorcourse.classroom.opening import open_gradebook

    folder = ClassFolder.open(root)
    with open_gradebook(folder):
        return folder


@click.command()
@folder_argument
@click.option(
    "--from", "earlier", type=ANY_PATH, help="Take the exercises and settings of this class."
)
def init(root: Path, earlier: Path | None) -> None:
    """Make an nbgrader course folder with every assignment and a secret seed."""
    from tensorcourse.classroom.creating import create

    folder, notes = create(root, earlier)
    say(f"{root} is ready, with {len(folder.course.assignments)} assignments.", *notes)
    say("Keep the folder private: it holds the solutions and the secret seed.")


@click.command()
@folder_argument
@output_option
@click.option("--solutions", is_flag=True, help="Let students use solution(). Default: off.")
@click.option("--through", metavar="ASSIGNMENT", help="Leave out the assignments after this one.")
def release(root: Path, output: Path | None, solutions: bool, through: str | None) -> None:
    """Make the zip to hand out. It holds no solutions and no seed."""
    from tensorcourse.authoring.vetting import refuse_faulty
    from tensorcourse.learner.handout import pack

    output, folder = output or root / "handout.zip", _settled(root)
    own = sorted(path.stem for path in folder.root.glob("solutions/*.py"))
    refuse_faulty(folder.course, [name for name in own if name <= (through or name)], folder.secret)
    write_atomically(output, pack(folder.course, solutions=solutions, through=through))
    say(f"Wrote {output}, with solution() switched {'on' if solutions else 'off'}.")
    say(f"Students start with: python3 start.py --from {output.name}")


@click.command()
@folder_argument
@click.argument("assignment")
@output_option
@timeout_option
def gradescope(root: Path, assignment: str, output: Path | None, timeout: float) -> None:
    """Build a Gradescope autograder zip."""
    from tensorcourse.authoring.vetting import refuse_faulty
    from tensorcourse.classroom.gradescope.packing import pack

    folder = _settled(root)
    refuse_faulty(folder.course, [assignment], folder.secret)
    content = pack(folder, assignment, timeout)
    output = output or root / f"gradescope-{assignment}.zip"
    write_atomically(output, content)
    say(f"Wrote {output}. It holds the secret seed: upload it, and do not hand it out.")


@click.command()
@folder_argument
@click.argument("assignment")
@click.argument("when", nargs=-1, required=True)
@click.option("--student", help="Give this student an extension until then.")
def due(root: Path, assignment: str, when: tuple[str, ...], student: str | None) -> None:
    """Set the due date, such as "2031-03-01 12:00 UTC", or one student's extension."""
    from tensorcourse.classroom.opening import open_gradebook
    from tensorcourse.classroom.standings import known_student
    from tensorcourse.times import parse_time

    folder, text = ClassFolder.open(root), " ".join(when)
    folder.course.notebook(assignment)
    if ":" not in text:
        raise CourseError(f"{text!r} has no time of day. Write it as 2031-03-01 23:59 UTC.")
    time = parse_time(text)
    with folder.only_writer(), open_gradebook(folder) as gradebook:
        page = gradebook.page(assignment)
        if student is None:
            page.set_due(time)
        elif page.due is None or time < page.due:
            state = f"is due at {page.due:%Y-%m-%d %H:%M} UTC" if page.due else "has no due date"
            raise CourseError(f"{assignment} {state}, and an extension must end after that date.")
        else:
            student = known_student(folder, gradebook, student)
            page.extend(standing := page.standing(student), time)
            page.settle_lateness(student, standing, standing.timestamp)
        page.commit()
    say(f"{assignment} is due at {time:%Y-%m-%d %H:%M} UTC{f' for {student}' if student else ''}.")


COMMANDS = (init, release, due, gradescope)
