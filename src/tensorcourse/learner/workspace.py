"""A learner's folder: their copies of the notebooks, and what the tool keeps in .tensorcourse/."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tensorcourse.content.course import ANSWER_SUFFIX, Course, answer_name
from tensorcourse.content.roots import BUILT_IN
from tensorcourse.errors import CourseError
from tensorcourse.storage import read_record, write_atomically, write_record

FORMAT = 1
DEFAULT_NAME = "work"
STATE = ".tensorcourse"
SETTINGS = f"{STATE}/workspace.json"
CLASS_CONTENT = f"{STATE}/class"


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def around(cls, place: Path) -> "Workspace | None":
        """The workspace that holds `place`."""
        place = place.resolve()
        return next((cls(p) for p in (place, *place.parents) if (p / SETTINGS).is_file()), None)

    @property
    def progress_file(self) -> Path:
        return self.root / STATE / "progress.json"

    @property
    def allows_solutions(self) -> bool:
        return read_record(self.root / SETTINGS, FORMAT).get("solutions") is not False

    def notebook(self, assignment: str) -> Path:
        """The learner's copy, or the one that has their class's extra exercises."""
        from_class = self.root / "exercises" / f"{assignment}-class.ipynb"
        return from_class if from_class.is_file() else from_class.with_stem(assignment)

    def create(self) -> None:
        if self.root.exists() and not self.root.is_dir():
            raise CourseError(f"{self.root} is a file, so it cannot be a workspace.")
        if (self.root / "graders").is_dir() and (self.root / "solutions").is_dir():
            raise CourseError(
                f"{self.root} holds the course's sources. Work in a folder of its own, such as "
                f"{DEFAULT_NAME}."
            )
        if not (self.root / SETTINGS).exists():
            write_record(self.root / SETTINGS, FORMAT, {"solutions": True})
        read_record(self.root / SETTINGS, FORMAT)

    def top_up(self) -> list[Path]:
        """Add every notebook that is missing. No existing file is touched."""
        self.create()
        added = []
        for name, original in notebooks(Course(self.root / CLASS_CONTENT)).items():
            target = self.root / name
            if original != BUILT_IN / name and _lacks_exercises(target, original):
                target = target.with_stem(f"{target.stem}-class")
            if not target.exists() and not target.is_symlink():
                write_atomically(target, original.read_bytes())
                added.append(target)
        return added


def _lacks_exercises(own: Path, from_class: Path) -> bool:
    """A class may add exercises to an assignment of which the learner already has a copy."""
    if not own.is_file():
        return False
    text = own.read_text(encoding="utf-8", errors="replace")
    wanted = _exercises_in(from_class)
    # A class may also replace a built-in assignment by one of its own.
    dropped = _exercises_in(BUILT_IN / "exercises" / own.name) - wanted
    return any(name not in text for name in wanted) or any(
        f'"{name}{ANSWER_SUFFIX}"' in text for name in dropped
    )


def _exercises_in(generated: Path) -> set[str]:
    cells = json.loads(generated.read_bytes())["cells"] if generated.is_file() else []
    return set(filter(None, map(answer_name, cells)))


def notebooks(course: Course) -> dict[str, Path]:
    """What a workspace holds: each notebook's place in it, and the file to copy there."""
    lessons = {f"course/{path.name}": path for path in sorted(BUILT_IN.glob("course/*.ipynb"))}
    return lessons | {f"exercises/{path.name}": path for path in course.notebook_paths.values()}


@cache
def course_of(workspace: Workspace | None) -> Course:
    return Course(workspace.root / CLASS_CONTENT if workspace else None)
