"""`tensorcourse check FILE`: class grading's reader, worker and limits, without confinement."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tensorcourse.autograder.wiring import open_autograder
from tensorcourse.content.course import Course, unknown
from tensorcourse.errors import CourseError
from tensorcourse.judging.seeds import key_of
from tensorcourse.learner.definitions import digest
from tensorcourse.learner.ledger import Ledger
from tensorcourse.learner.workspace import Workspace, course_of
from tensorcourse.sandbox.limits import Limits
from tensorcourse.submissions.bounds import UnreadableError
from tensorcourse.submissions.choosing import Submission, read_file

if TYPE_CHECKING:
    from tensorcourse.judging.verdict import Verdict


@dataclass(frozen=True)
class CheckedFile:
    path: str
    verdicts: "list[Verdict]"
    notes: list[str]


@dataclass(frozen=True)
class _Source:
    path: str
    workspace: Workspace | None
    course: Course
    submission: Submission


def _read(name: str) -> _Source:
    path = Path(name)
    if not path.is_file():
        problem = "it is a folder" if path.is_dir() else "there is no such file"
        raise CourseError(f"Cannot check {name}: {problem}.")
    workspace = Workspace.around(path.parent)
    course = course_of(workspace or Workspace.around(Path.cwd()))
    try:
        submission = read_file(path, course)
    except UnreadableError as error:
        raise CourseError(f"Cannot check {name}: {error}.") from error
    program = submission.program
    if program.broken and not program.answers and not program.is_notebook:
        cause = program.broken[0].problem.partition("\n")[0]
        raise CourseError(f"Cannot check {name}: it is not valid Python ({cause}).")
    return _Source(name, workspace, course, submission)


def check_files(
    paths: Sequence[str],
    seed: int,
    device: str | None,
    seconds: float,
    *,
    locate: bool = True,
    record: bool = True,
) -> Iterator[CheckedFile]:
    """Every file is read before any is run, so a broken one is reported at once."""
    sources = [_read(path) for path in paths]
    with open_autograder(key_of(seed), Limits(seconds), own_code=True, device=device) as autograder:
        for source in sources:
            course, answers = source.course, source.submission.program.answers
            names = [
                *filter(answers.get, course.stubs),
                *(n for n in answers if n not in course.stubs),
            ]
            running = autograder.start(course, names, source.submission)
            judged = autograder.finish(running)
            found = autograder.locate(running, judged).result() if locate else judged.verdicts
            # A variable that merely shares an exercise's name is no answer.
            verdicts = [
                verdict
                for verdict in found
                if answers[verdict.name].is_defined or verdict.status != "unattempted"
            ]
            ledger, is_notebook = Ledger(source.workspace), source.submission.program.is_notebook
            for verdict in verdicts if record else ():
                # Who works in a script is not to be told that their notebook lacks this code.
                counted = judged.counted.get(verdict.name) if is_notebook else None
                ledger.record_check(verdict, code=digest(counted.node if counted else None))
            notes = [note for note in [*judged.notes, ledger.trouble] if note]
            yield CheckedFile(source.path, verdicts, notes + _near_misses(source, verdicts))


def _near_misses(source: _Source, verdicts: "list[Verdict]") -> list[str]:
    """When a file answers nothing, a misspelt name is the likely cause."""
    if verdicts:
        return []
    statements = source.submission.program.statements
    defined = [name for statement in statements if (name := statement.defines)]
    return [str(unknown("exercise", name, source.course.stubs)) for name in defined[:5]]
