"""What a grader declares about an exercise. docs/writing-exercises.md is the guide."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum
from typing import Any, Literal

from tensorcourse.exercise.catalogue import FAMILIES, Family, family_of
from tensorcourse.exercise.draw import Draw
from tensorcourse.exercise.section import Section as Section

Inputs = Mapping[str, Any]
Level = Literal["warm-up", "core", "challenge"]
POINTS: dict[Level, int] = {"warm-up": 1, "core": 2, "challenge": 3}


class Rule(Enum):
    """A demand beyond the right value. The text is added to the task."""

    NO_LOOPS = "No Python loop over the elements: the Python work must not grow with any axis."
    VIEW = "The result shares memory with the input."
    COPY = "The result shares no memory with the input."
    CONTIGUOUS = "The result is contiguous."
    SEPARATE_ELEMENTS = "Writing to one element of the result changes no other."
    SAME_DEVICE = "It works on any device, and the result is on the inputs' device."


@dataclass(frozen=True)
class Tolerance:
    """Floats agree when |yours - expected| <= absolute + relative * |expected|."""

    relative: float = 1e-4
    absolute: float = 1e-4


@dataclass(frozen=True)
class Mistake:
    """A wrong answer that people really write. One that behaves like it gets `explanation`."""

    id: str
    explanation: str
    answer: Callable[..., Any] | Sequence[Callable[..., Any]]
    section: str = ""
    family: str | None = None

    def __post_init__(self) -> None:
        if self.family is not None and self.family not in FAMILIES:
            raise ValueError(f"{self.id}: there is no family called {self.family!r}")

    @property
    def answers(self) -> Sequence[Callable[..., Any]]:
        return [self.answer] if callable(self.answer) else self.answer


@dataclass(frozen=True, eq=False)
class Exercise:
    name: str
    _: KW_ONLY
    level: Level
    example: Inputs
    random: Callable[[Draw], Inputs]
    oracle: Callable[..., Any]
    hints: tuple[str, str, str]
    mistakes: Sequence[Mistake] = ()
    section: str = ""
    kind: Literal["write", "repair", "debug"] = "write"
    edges: Mapping[str, Inputs] = field(default_factory=dict)
    rules: Sequence[Rule] = ()
    probe: Callable[..., Any] | None = None
    tolerance: Tolerance = Tolerance()
    random_cases: int = 7
    vary_layout: bool = True
    cpu_only: bool = False
    # Set by the class that uses the exercise, never by its grader.
    class_points: float | None = None

    def __post_init__(self) -> None:
        if self.level not in POINTS:
            raise ValueError(f"{self.name}: level must be one of {', '.join(POINTS)}")
        if self.kind not in ("write", "repair", "debug"):
            raise ValueError(f"{self.name}: kind must be write, repair or debug")
        if isinstance(self.hints, str) or len(self.hints) != 3:
            raise ValueError(f"{self.name}: give three hints (idea, tool, nearly the answer)")
        if self.random_cases < 2:
            raise ValueError(f"{self.name}: with under 2 random cases, hard-coding could pass")

    @property
    def points(self) -> float:
        return POINTS[self.level] if self.class_points is None else self.class_points

    def family_of(self, mistake_id: str | None) -> Family | None:
        """The family of a verdict's mistake id, whether this grader lists it or not."""
        listed = next((m.family for m in self.mistakes if m.id == mistake_id), None)
        return FAMILIES[listed] if listed else family_of(mistake_id)
