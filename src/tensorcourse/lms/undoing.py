"""Remember how things stood before each collect, and go back there."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout

from tensorcourse.errors import CourseError
from tensorcourse.lms.filing import Shelf, digest
from tensorcourse.lms.names import fold, unused
from tensorcourse.lms.roster import History, Roster, Student
from tensorcourse.storage import read_record

__all__ = ["Undone", "only_collector", "remember", "undo_collect"]


@dataclass(frozen=True)
class Undone:
    restored: list[str]
    removed: list[str]
    """The students who had handed in nothing before."""
    kept_in: Path


@contextmanager
def only_collector(folder: Path) -> Iterator[None]:
    # The lock lives elsewhere so that a repeated collect leaves the class folder untouched.
    key = digest(repr((Path.home(), folder.resolve())).encode())[:16]
    lock = FileLock(Path(tempfile.gettempdir()) / f"tensorcourse-collect-{key}.lock")
    try:
        with lock.acquire(timeout=0):
            yield
    except Timeout as error:
        raise CourseError(f"Another collect is running in {folder}. Let it finish.") from error


def _records(folder: Path, assignment: str) -> list[Path]:
    return sorted((folder / "collects" / assignment).glob("[0-9]*.json"))


def _by_hand(folder: Path, assignment: str) -> list[str]:
    paths = (
        path for path in folder.glob("attempts/*/*/by-hand*") if path.parent.name == assignment
    )
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def remember(folder: Path, assignment: str, roster: Roster) -> None:
    """Keep this assignment's part of the roster, and which hand-made folders were set aside."""
    part = {
        name: replace(
            known, submissions={a: h for a, h in known.submissions.items() if a == assignment}
        )
        for name, known in roster.students.items()
    }
    before, records = Roster(part, roster.timezone), _records(folder, assignment)
    if not records or Roster.read(records[-1]) != before:
        record = folder / "collects" / assignment / f"{len(records) + 1:04}.json"
        before.write(record, by_hand=_by_hand(folder, assignment))


def undo_collect(folder: Path, assignment: str) -> Undone:
    """Each step can be repeated, and the record goes last, so a rerun finishes a stopped one."""
    with only_collector(folder):
        if not (records := _records(folder, assignment)):
            raise CourseError(f"No collect of {assignment} is on record, so there is none to undo.")
        record, roster = records[-1], Roster.load(folder)
        before, set_aside = Roster.read(record), read_record(record, 1).get("by_hand", [])
        displaced = [
            folder / path for path in _by_hand(folder, assignment) if path not in set_aside
        ]
        undone = Undone([], [], folder / "undone" / assignment)
        for student, known in list(roster.students.items()):
            earlier = before.students.get(student, Student()).submissions.get(assignment)
            if (current := known.submissions.get(assignment)) == earlier:
                continue
            shelf = Shelf(folder, student, assignment)
            by_hand = next((path for path in displaced if path.parent == shelf.attempts), None)
            if current and earlier and current.placed == earlier.placed:
                earlier.placed_time = current.placed_time
            elif shelf.submitted.exists():
                _keep(shelf.submitted, undone.kept_in / student)
            _go_back(shelf, earlier, by_hand, undone.kept_in / student)
            (undone.restored if shelf.submitted.exists() else undone.removed).append(student)
            known.submissions.pop(assignment, None)
            if earlier:
                known.submissions[assignment] = earlier
            else:
                known.ids = {k: v for k, v in known.ids.items() if not k.endswith(f"/{assignment}")}
            if student not in before.students and not known.submissions:
                del roster.students[student]
            roster.save(folder)
        _keep(record, undone.kept_in)
    return undone


def _go_back(shelf: Shelf, earlier: History | None, by_hand: Path | None, kept_in: Path) -> None:
    wanted = tuple(attempt.folder for attempt in earlier.attempts) if earlier else ()
    for path in sorted(shelf.attempts.glob("[0-9]*")):
        if not path.name.startswith(wanted):
            _keep(path, kept_in)
    if by_hand and not shelf.submitted.exists():
        shutil.move(by_hand, shelf.submitted)
    elif earlier:
        shelf.place(earlier)
    elif shelf.submitted.parent.is_dir() and not any(shelf.submitted.parent.iterdir()):
        shelf.submitted.parent.rmdir()


def _keep(path: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.move(path, folder / unused(path.name, {fold(other.name) for other in folder.iterdir()}))
