"""The judge's decision on one answer, and its plain-text form."""

import textwrap
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tensorcourse.exercise.declaration import Section, Tolerance
from tensorcourse.exercise.values import Array, Value
from tensorcourse.judging.comparison import differing
from tensorcourse.judging.samples import compare_samples
from tensorcourse.judging.wording import format_value
from tensorcourse.probing.observing import Raised
from tensorcourse.text import printable

Status = Literal["passed", "failed", "error", "timeout", "unattempted"]
HEADLINES: dict[Status, str] = {
    "passed": "passed",
    "failed": "not yet",
    "error": "not yet, it raised an error",
    "timeout": "not yet, it ran out of time",
    "unattempted": "not attempted yet",
}
_MAX_MESSAGE = 12_000


@dataclass(frozen=True)
class Evidence:
    """One failing case. `fact` names the part of a probe's findings that is shown."""

    label: str
    inputs: dict[str, Value]
    expected: Value
    actual: Value
    fact: str = ""
    raised: Raised | None = None
    printed: str = ""
    tolerance: Tolerance = field(default_factory=Tolerance)

    @property
    def shows_expected(self) -> bool:
        """All of a probe's findings beside an exception would be noise."""
        return self.raised is None or not isinstance(self.expected, dict)

    @property
    def printed_lines(self) -> str:
        return "\n".join(self.printed.splitlines()[:12])

    @property
    def differing_cells(self) -> NDArray[np.bool_] | None:
        expected, actual = self.expected, self.actual
        if not (isinstance(expected, Array) and isinstance(actual, Array)):
            return None
        if expected.shape != actual.shape or expected.data is None or actual.data is None:
            return None
        cells = differing(expected.data, actual.data, self.tolerance)
        return cells if cells.any() else None

    @property
    def samples(self) -> dict[str, list[Any]]:
        return {} if self.raised else compare_samples(self.expected, self.actual)

    def lines(self) -> list[str]:
        rows = [(name, format_value(value)) for name, value in self.inputs.items()]
        if self.fact:
            rows.append(("checked", self.fact))
        if self.shows_expected:
            rows.append(("expected", format_value(self.expected)))
        if self.raised is None:
            rows.append(("yours", format_value(self.actual)))
            rows += [(title, format_value(items)) for title, items in self.samples.items()]
        else:
            rows.append(("raised", format_raised(self.raised)))
        if self.printed:
            rows.append(("printed", self.printed_lines))
        width = max(len(title) for title, _ in rows) + 2
        return [
            f"  {title:<{width}}" + textwrap.indent(text, " " * (width + 2)).lstrip(" ")
            for title, text in rows
        ]


def format_raised(raised: Raised) -> str:
    return "\n".join([*raised.traceback, f"{raised.kind}: {raised.message}".removesuffix(": ")])


@dataclass(frozen=True)
class Verdict:
    name: str
    assignment: str
    status: Status
    score: float
    points: int
    explanation: str
    mistake: str | None = None
    section: Section | None = None
    evidence: Evidence | None = None
    passed_cases: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def headline(self) -> str:
        partly = f" ({self.score:g} of {self.points} for the ordinary cases)"
        return f"{self.name}: {HEADLINES[self.status]}{partly * (0 < self.score < self.points)}"

    @cached_property
    def message(self) -> str:
        """All but the headline. It holds no seed, so it is fit for class feedback."""
        lines = [self.explanation + (f" See {self.section}." if self.section else "")]
        if self.evidence:
            lines += [f"Failing case: {self.evidence.label}.", *self.evidence.lines()]
        if self.passed_cases:
            lines.append(f"Passed: {'; '.join(self.passed_cases)}.")
        return printable("\n".join(lines)[:_MAX_MESSAGE])

    def to_json(self) -> dict[str, Any]:
        keys = ("name", "assignment", "status", "score", "points", "mistake", "message")
        extra = {"headline": self.headline, "section": self.section and str(self.section)}
        return {key: getattr(self, key) for key in keys} | extra
