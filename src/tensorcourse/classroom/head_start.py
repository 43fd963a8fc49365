"""Give the workers their first submissions before nbgrader is imported, which takes a second."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from tensorcourse.autograder.pipeline import Autograder, Running
from tensorcourse.classroom.folder import ClassFolder
from tensorcourse.errors import CourseError
from tensorcourse.submissions.bounds import MAX_OWN_BYTES
from tensorcourse.submissions.choosing import choose
from tensorcourse.submissions.folders import digest, gather

# About a second's work for one core.
_MOST_STUDENTS = 32


class HeadStart:
    """Only work without an autograded notebook: the rest may prove to be up to date."""

    def __init__(
        self, folder: ClassFolder, autograder: Autograder, assignment: str, students: list[str]
    ) -> None:
        self._begun: dict[str, tuple[str, list[str], Running]] = {}
        course, names, held = folder.course, folder.course.names(assignment), 0
        new = (who for who in students if not folder.autograded(who, assignment).exists())
        for student in islice(new, _MOST_STUDENTS):
            # The batch meets the same error in its turn, and reports it.
            with suppress(CourseError):
                uploads = gather(folder.submitted(student, assignment))
                submission = choose(uploads, course, assignment)
                running = autograder.start(course, names, submission)
                self._begun[student] = digest(uploads), names, running
                held += sum(map(len, submission.own_files.values()))
            if held > MAX_OWN_BYTES:
                break

    def has(self, student: str) -> bool:
        return student in self._begun

    def take(self, student: str, files: str, names: Sequence[str]) -> Running | None:
        """The student's run, if one was begun on files with this digest and on these exercises."""
        begun = self._begun.pop(student, None)
        return begun[2] if begun and begun[:2] == (files, names) else None
