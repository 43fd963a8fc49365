"""Who is who in a class folder, and what each of them has handed in: `roster.json`."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self, get_type_hints

from tensorcourse.errors import CourseError
from tensorcourse.lms.names import is_one_name
from tensorcourse.storage import read_record, write_record

__all__ = ["Attempt", "Roster", "Student", "Submission", "id_scope"]

_FILE = "roster.json"
_FORMAT = 1


def id_scope(kind: str, assignment: str) -> str:
    """The key of `Student.ids`. Only Canvas's and Blackboard's ids last beyond one assignment."""
    return kind if kind in ("canvas", "blackboard") else f"{kind}/{assignment}"


@dataclass
class Attempt:
    folder: str
    """Its name under `attempts/<student>/<assignment>/`."""
    kind: str
    digest: str
    sequence: int | None
    dated: str
    time: str | None
    """When it was handed in, as written to `timestamp.txt`."""
    late: bool
    text_only: bool
    partial: bool
    """Some of its files could not be read."""


@dataclass
class Submission:
    attempts: list[Attempt] = field(default_factory=list)
    """Oldest first; the last one is to be graded."""
    placed: str | None = None
    """The attempt that was last copied to `submitted/`. It lags after an interrupted collect."""
    placed_time: str | None = None

    @property
    def is_pending(self) -> bool:
        latest = self.attempts[-1]
        return (self.placed, self.placed_time) != (latest.folder, latest.time)


@dataclass
class Student:
    name: str = ""
    ids: dict[str, str] = field(default_factory=dict)
    submissions: dict[str, Submission] = field(default_factory=dict)


@dataclass
class Roster:
    students: dict[str, Student] = field(default_factory=dict)
    """By the name of their folder, which is also their nbgrader id."""
    timezone: str | None = None

    @classmethod
    def load(cls, folder: Path) -> Self:
        """The roster of a class folder; empty if nothing has been collected."""
        path = folder / _FILE
        if not path.exists():
            return cls()
        record = read_record(path, _FORMAT)
        try:
            students = {_name(key): _student(value) for key, value in record["students"].items()}
            return cls(students, _typed(record["timezone"], str | None))
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise CourseError(
                f"{path} is damaged ({error!r}). Restore it from a backup."
            ) from error

    def save(self, folder: Path) -> None:
        write_record(folder / _FILE, _FORMAT, asdict(self))

    def name(self, student: str) -> str:
        """The name to show, or "" if it is not known."""
        return self.students.get(student, Student()).name

    def is_late(self, student: str, assignment: str) -> bool:
        """Whether the LMS marked the attempt that is graded as late. Only Canvas says."""
        submission = self.students.get(student, Student()).submissions.get(assignment)
        return submission is not None and submission.attempts[-1].late


_ATTEMPT_FIELDS = get_type_hints(Attempt)


def _student(record: dict[str, Any]) -> Student:
    ids = {scope: _typed(value, str) for scope, value in record["ids"].items()}
    submissions = {_name(key): _submission(value) for key, value in record["submissions"].items()}
    return Student(_typed(record["name"], str), ids, submissions)


def _submission(record: dict[str, Any]) -> Submission:
    attempts = [
        Attempt(**{key: _typed(attempt[key], kind) for key, kind in _ATTEMPT_FIELDS.items()})
        for attempt in record["attempts"]
    ]
    if not [_name(attempt.folder) for attempt in attempts]:
        raise ValueError("a submission has no attempts")
    return Submission(attempts, record["placed"], record["placed_time"])


def _typed(value: Any, kind: Any) -> Any:
    if not isinstance(value, kind):
        raise TypeError(f"unexpected value {value!r}")
    return value


def _name(text: str) -> str:
    if not is_one_name(text):
        raise ValueError(f"{text!r} is not a folder name")
    return text
