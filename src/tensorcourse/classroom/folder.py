"""A class folder: a standard nbgrader course folder, plus a secret and its own exercises."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

from tensorcourse.content.course import Course
from tensorcourse.errors import CourseError
from tensorcourse.storage import read_record

FORMAT = 1
SETTINGS = "tensorcourse.json"
# nbgrader_config.py sets this for the kernels that stock nbgrader starts.
CLASS_VARIABLE = "TENSORCOURSE_CLASS"

_course_at = cache(Course)


@dataclass(frozen=True)
class ClassFolder:
    root: Path
    secret: bytes = field(repr=False)

    @classmethod
    def open(cls, root: Path) -> "ClassFolder":
        settings = root / SETTINGS
        if not settings.is_file():
            problem = f"has no {SETTINGS}" if root.is_dir() else "is not a folder"
            raise CourseError(f"{root} {problem}. `tensorcourse class init` makes a class folder.")
        secret = read_record(settings, FORMAT).get("secret")
        if not isinstance(secret, str) or not re.fullmatch("[0-9a-fA-F]{32}", secret):
            raise CourseError(f'{settings} is damaged: "secret" must be 32 hexadecimal digits.')
        return cls(root.resolve(), bytes.fromhex(secret))

    @property
    def course(self) -> Course:
        return _course_at(self.root)

    def submitted(self, student: str, assignment: str) -> Path:
        return self.root / "submitted" / student / assignment

    def autograded(self, student: str, assignment: str) -> Path:
        return self.root / "autograded" / student / assignment / f"{assignment}.ipynb"

    def released(self, assignment: str) -> Path:
        return self.root / "release" / assignment / f"{assignment}.ipynb"

    def students(self, assignment: str) -> list[str]:
        """Who has a folder for this assignment under submitted/."""
        return [student for student, name in self._handed_in() if name == assignment]

    def strays(self) -> list[str]:
        """What lies in students' folders outside any assignment's, and so is never graded."""
        known = self.course.assignments
        return [f"submitted/{who}/{name}" for who, name in self._handed_in() if name not in known]

    def _handed_in(self) -> list[tuple[str, str]]:
        places = ((path.parent.name, path.name) for path in self.root.glob("submitted/*/*"))
        return sorted(p for p in places if not any(n.startswith((".", "__MACOSX")) for n in p))

    @contextmanager
    def only_writer(self) -> Iterator[None]:
        """The system drops the lock when its holder dies, so a crash leaves none behind."""
        try:
            held = FileLock(self.root / ".grade.lock").acquire(blocking=False)
        except Timeout:
            raise CourseError(
                f"Another run is already grading or updating {self.root}. Wait for it to finish."
            ) from None
        with held:
            yield
