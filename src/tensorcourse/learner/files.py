"""`tensorcourse check FILE`: class grading's reader, worker and limits, without confinement."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tensorcourse.content.course import Course, unknown
from tensorcourse.errors import CourseError
from tensorcourse.judging.seeds import key_of
from tensorcourse.learner.ledger import Ledger
from tensorcourse.learner.workspace import Workspace, course_of
from tensorcourse.sandbox.lanes import open_lanes
from tensorcourse.sandbox.limits import Limits
from tensorcourse.submissions.bounds import UnreadableError
from tensorcourse.submissions.documents import read_document, refuse_if_large
from tensorcourse.submissions.program import Program, read_program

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
    program: Program


def _read(name: str) -> _Source:
    path = Path(name)
    if not path.is_file():
        problem = "it is a folder" if path.is_dir() else "there is no such file"
        raise CourseError(f"Cannot check {name}: {problem}.")
    try:
        refuse_if_large(path.stat().st_size)
        document = read_document(path.name, path.read_bytes())
    except UnreadableError as error:
        raise CourseError(f"Cannot check {name}: {error}.") from error
    workspace = Workspace.around(path.parent)
    course = course_of(workspace or Workspace.around(Path.cwd()))
    program = read_program(document, course.stubs)
    if program.broken and not program.answers and not document.is_notebook:
        cause = program.broken[0].problem.partition("\n")[0]
        raise CourseError(f"Cannot check {name}: it is not valid Python ({cause}).")
    return _Source(name, workspace, course, program)


def check_files(
    paths: Sequence[str], seed: int, device: str | None, seconds: float
) -> Iterator[CheckedFile]:
    """Every file is read before any is run, so a broken one is reported at once."""
    sources = [_read(path) for path in paths]
    with open_lanes(1, fork=sys.platform == "linux", private_environment=False) as lanes:
        # Imported only now, so that the worker loads torch at the same time.
        from tensorcourse.autograder.judging_programs import Paper, open_pool
        from tensorcourse.devices import choose_device

        place = choose_device(device).type
        with open_pool(lanes) as pool:
            for source in sources:
                course, answers = source.course, source.program.answers
                names = [name for name in course.stubs if name in answers]
                paper = Paper(course, names, key_of(seed), Limits(seconds), place)
                folder = Path(source.path).resolve().parent
                marked = paper.finish(paper.start(pool, source.program, folder))
                # A variable that merely shares an exercise's name is no answer.
                verdicts = [
                    verdict
                    for verdict in marked.verdicts
                    if answers[verdict.name].is_defined or verdict.status != "unattempted"
                ]
                ledger = Ledger(source.workspace)
                for verdict in verdicts:
                    if verdict.status != "unattempted":
                        ledger.record_check(verdict.name, verdict.passed)
                notes = [note for note in [*marked.notes, ledger.trouble] if note]
                yield CheckedFile(source.path, verdicts, notes + _near_misses(source, verdicts))


def _near_misses(source: _Source, verdicts: "list[Verdict]") -> list[str]:
    """When a file answers nothing, a misspelt name is the likely cause."""
    if verdicts:
        return []
    defined = [name for statement in source.program.statements if (name := statement.defines)]
    return [str(unknown("exercise", name, source.course.stubs)) for name in defined[:5]]
