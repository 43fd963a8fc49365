"""Everything that a grader module imports. docs/writing-exercises.md is the guide."""

from tensorcourse.judging.draw import Draw
from tensorcourse.judging.exercise import Exercise, Mistake, Rule, Tolerance
from tensorcourse.judging.expectations import AnyOrder, OneOf, Satisfies
from tensorcourse.judging.values import as_tensor
from tensorcourse.judging.workers import epoch

__all__ = [
    "AnyOrder",
    "Draw",
    "Exercise",
    "Mistake",
    "OneOf",
    "Rule",
    "Satisfies",
    "Tolerance",
    "as_tensor",
    "epoch",
]
