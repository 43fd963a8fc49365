"""What class grading found for one submission. It is stored in the gradebook, beside the scores."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal

from tensorcourse.errors import CourseError

FORMAT = 1


@dataclass(frozen=True)
class Result:
    student: str
    assignment: str
    status: Literal["graded", "unreadable"]
    max_score: float
    notes: list[str]
    files: str
    """A digest of what was handed in."""
    graders: str
    """A keyed digest of the graders, the judge and the secret."""
    exercises: list[dict[str, Any]] = field(default_factory=list)
    contested: bool = False
    timed_out_at: float | None = None
    """The time limit, if some code hit it."""

    @property
    def scores(self) -> dict[str, float]:
        return {verdict["name"]: verdict["score"] for verdict in self.exercises}

    @property
    def score(self) -> float | None:
        return sum(self.scores.values()) if self.status == "graded" else None

    def concerns(self) -> list[str]:
        """Why the instructor should look at this submission."""
        if self.status == "unreadable":
            return [f"Unreadable, so it has no score. {' '.join(self.notes)}"]
        concerns = ["More than one file could have been meant; see the notes."] * self.contested
        stopped = [v["name"] for v in self.exercises if v["status"] == "timeout"]
        crashed = [
            v["name"] for v in self.exercises if v["mistake"] in ("crashed", "out_of_memory")
        ]
        concerns += [f"Ran out of time: {', '.join(stopped)}."] * bool(stopped)
        concerns += [f"Crashed or ran out of memory: {', '.join(crashed)}."] * bool(crashed)
        if all(verdict["status"] == "unattempted" for verdict in self.exercises):
            concerns.append("Nothing was attempted.")
        return concerns

    def to_json(self) -> dict[str, Any]:
        keys = ("student", "assignment", "status", "score", "max_score", "notes", "exercises")
        return {key: getattr(self, key) for key in keys}

    def dumps(self) -> str:
        return json.dumps({"format": FORMAT, **vars(self)})

    @classmethod
    def loads(cls, text: str) -> "Result":
        fields = json.loads(text)
        if fields.pop("format") > FORMAT:
            raise CourseError("A later release wrote this gradebook. Upgrade tensorcourse.")
        return cls(**fields)
