"""Load graders by path: their names start with a digit, and they may live in a class folder."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from tensorcourse.errors import CourseError
from tensorcourse.exercise.declaration import Exercise


def grader_files(root: Path, assignment: str) -> list[Path]:
    """graders/<assignment>.py, or the files of graders/<assignment>/ for a large assignment."""
    folder = root / "graders"
    candidates = [folder / f"{assignment}.py", *sorted((folder / assignment).glob("*.py"))]
    return [path for path in candidates if path.is_file()]


@contextmanager
def _siblings_importable(folder: Path) -> Iterator[None]:
    before = set(sys.modules)
    sys.path.append(str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        for name in (sys.modules.keys() - before) & {path.stem for path in folder.glob("*.py")}:
            del sys.modules[name]


def load_exercises(path: Path) -> list[Exercise]:
    # Graders stay out of sys.modules, so cloudpickle sends their probes to a worker by value, and
    # the worker needs no access to the files.
    module = ModuleType(f"grader_{path.stem}")
    module.__file__ = str(path)
    try:
        with _siblings_importable(path.parent):
            exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        line = next((f", line {f.lineno}" for f in reversed(frames) if f.filename == str(path)), "")
        raise CourseError(f"{path}{line}: {type(error).__name__}: {error}") from error
    return [item for item in vars(module).values() if isinstance(item, Exercise)]
