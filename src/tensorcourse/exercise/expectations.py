"""What an oracle returns where more than one result is right."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from tensorcourse.exercise.values import Value, snapshot


class AnyOrder:
    """A list of exactly these ints or strings, in any order."""

    def __init__(self, items: Iterable[int | str]) -> None:
        self.items = list(items)


class OneOf:
    """Any of these. A failure is explained against the first of the same type."""

    def __init__(self, *options: Any) -> None:
        self.options = [expectation(option) for option in options]


@dataclass(frozen=True)
class Satisfies:
    """A result with a property, for random answers.

    `complain` gets the result (NumPy arrays in place of tensors) and returns a sentence saying
    what is wrong, or None. If `like` is given, the result must first have its types, shapes
    and dtypes.
    """

    description: str
    complain: Callable[[Any], str | None]
    like: Value = None


def expectation(result: Any) -> Value:
    """An oracle's result as plain data, with the classes above and `Array` left in place."""
    if type(result).__module__ in (__name__, snapshot.__module__):
        return result
    if isinstance(result, dict):
        return {key: expectation(item) for key, item in result.items()}
    if isinstance(result, list | tuple):
        items = [expectation(item) for item in result]
        return items if isinstance(result, list) else tuple(items)
    return snapshot(result)
