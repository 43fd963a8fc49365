"""A class folder: a standard nbgrader course folder, plus a secret and the class's own exercises."""

import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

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
