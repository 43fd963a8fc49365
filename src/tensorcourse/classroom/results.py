"""What class grading found for one submission. It is stored in the gradebook, beside the scores."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, Literal, Self

from tensorcourse.storage import NewerFormatError
from tensorcourse.submissions.choosing import CONTESTED
from tensorcourse.submissions.folders import Upload, digest
from tensorcourse.text import printable

if TYPE_CHECKING:
    from tensorcourse.judging.verdict import Verdict

FORMAT = 2
_SEALED = "This exercise is assessed. Feedback on its hidden cases is given after the due date."


@dataclass(frozen=True)
class StoredVerdict:
    """A verdict without its tensors. `details` is the failing case, as text."""

    name: str
    assignment: str
    status: str
    score: float
    points: float
    mistake: str | None
    headline: str
    section: str | None
    explanation: str
    details: str
    family: str | None = None
    where: list[dict[str, Any]] = field(default_factory=list)
    scope: str = "all"

    def __post_init__(self) -> None:
        texts = (self.name, self.status, self.headline, self.explanation, self.details)
        optional = (self.mistake or "", self.section or "", self.family or "")
        if {*map(type, texts + optional)} != {str} or type(self.score) not in (int, float):
            raise TypeError("a verdict has a field of the wrong type")

    @classmethod
    def of(cls, record: Mapping[str, Any]) -> Self:
        return cls(**{own.name: record[own.name] for own in fields(cls) if own.name in record})

    @classmethod
    def of_verdict(cls, verdict: "Verdict") -> Self:
        parts = {"explanation": printable(verdict.explanation), "details": verdict.details}
        return cls.of(verdict.to_json() | parts | {"scope": verdict.scope})

    def sealed(self) -> Self:
        """With the mark, and nothing that could tell of a hidden case."""
        if self.scope != "hidden" or self.status == "passed":
            return self
        unknown: dict[str, Any] = dict.fromkeys(("mistake", "section", "family"))
        return replace(self, explanation=_SEALED, details="", where=[], **unknown)

    @property
    def message(self) -> str:
        advice = self.explanation + (f" See {self.section}." if self.section else "")
        return f"{advice}\n{self.details}".rstrip("\n")

    def to_json(self) -> dict[str, Any]:
        hidden = ("explanation", "details", "scope")
        return {k: v for k, v in vars(self).items() if k not in hidden} | {"message": self.message}


@dataclass(frozen=True)
class Result:
    student: str
    assignment: str
    status: Literal["graded", "unreadable"]
    max_score: float
    notes: list[str]
    files: str
    """A digest of what was handed in. Of a data file it covers only the start."""
    graders: str
    """A keyed digest of the graders, the judge and the secret."""
    exercises: list[StoredVerdict] = field(default_factory=list)
    concerns: list[str] = field(default_factory=list)
    """What an instructor should look at, as far as the verdicts do not show it."""
    own_files: dict[str, str] = field(default_factory=dict)
    """A digest of each file that the code could read."""
    timed_out_at: float | None = None
    """The time limit, if some code hit it."""

    @property
    def scores(self) -> dict[str, float]:
        return {verdict.name: verdict.score for verdict in self.exercises}

    @property
    def score(self) -> float | None:
        return sum(self.scores.values()) if self.status == "graded" else None

    def is_of(self, uploads: list[Upload]) -> bool:
        """Whether these are the files that were graded."""
        return self.files == digest(uploads) and all(
            self.own_files[upload.name] == digest([Upload("", upload.entry.read())])
            for upload in uploads
            if upload.name in self.own_files and upload.entry
        )

    def to_json(self) -> dict[str, Any]:
        keys = ("student", "assignment", "status", "score", "max_score", "notes")
        exercises = [verdict.to_json() for verdict in self.exercises]
        return {key: getattr(self, key) for key in keys} | {"exercises": exercises}

    def dumps(self) -> str:
        return json.dumps({"format": FORMAT, **vars(self)}, default=vars)

    @classmethod
    def loads(cls, text: str) -> "Result | None":
        """None if the text is damaged."""
        try:
            record = json.loads(text)
            version = record.pop("format")
            if version > FORMAT:
                raise NewerFormatError(
                    "A later release wrote this gradebook. Upgrade tensorcourse."
                )
            if version == 1:
                _upgrade(record)
            record["exercises"] = [StoredVerdict.of(verdict) for verdict in record["exercises"]]
            record["notes"] = [str.strip(note) for note in record["notes"]]
            return cls(**record)
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            return None


def _upgrade(record: dict[str, Any]) -> None:
    """Format 1 kept a verdict's parts only as one text."""
    record["concerns"] = [CONTESTED] * record.pop("contested")
    for verdict in record["exercises"]:
        advice, _, verdict["details"] = verdict["message"].partition("\n")
        verdict["explanation"] = advice.removesuffix(f" See {verdict['section']}.")
