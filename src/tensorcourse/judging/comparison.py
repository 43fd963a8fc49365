"""Compare a result with what was expected: type, shape, dtype, then values. Never broadcasts."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tensorcourse.exercise.declaration import Tolerance
from tensorcourse.exercise.expectations import AnyOrder, OneOf, Satisfies, expectation
from tensorcourse.exercise.values import Array, Value, are_plain_ints, to_numpy

Aspect = Literal["type", "length", "keys", "shape", "dtype", "values", "property"]
Path = tuple[Any, ...]


@dataclass(frozen=True)
class Difference:
    """The first place at which a result departs from the expected one."""

    aspect: Aspect
    path: Path
    expected: Value
    actual: Value
    complaint: str = ""


def differing(expected: Any, actual: Any, tolerance: Tolerance) -> NDArray[np.bool_]:
    """Which cells of two arrays of one shape disagree. NaN agrees with NaN."""
    expected, actual = np.asarray(expected), np.asarray(actual)
    unequal = np.asarray(expected != actual)
    if expected.dtype.kind not in "fc" or not unequal.any():
        return unequal
    with np.errstate(all="ignore"):
        wide = expected.astype(np.result_type(expected, np.float64))
        gap = np.abs(actual - wide)
        near = gap <= tolerance.absolute + tolerance.relative * np.abs(wide)
        both_nan = np.isnan(wide) & np.isnan(actual)
        return np.asarray(unequal & ~(near & np.isfinite(wide)) & ~both_nan)


def compare(
    expected: Value, actual: Value, tolerance: Tolerance | None, path: Path = ()
) -> Difference | None:
    """With no tolerance, only the structure is compared."""
    aspect: Aspect | None
    if isinstance(expected, OneOf):
        return _compare_options(expected, actual, tolerance, path)
    if isinstance(expected, Satisfies):
        return _compare_property(expected, actual, path)
    if isinstance(expected, AnyOrder):
        return _compare_unordered(expected, actual, path)
    if type(expected) is not type(actual):
        aspect = "type"
    elif isinstance(expected, Array):
        aspect = _array_aspect(expected, actual, tolerance)
    elif isinstance(expected, dict):
        if expected.keys() == actual.keys():
            return _first({key: (expected[key], actual[key]) for key in expected}, tolerance, path)
        aspect = "keys"
    elif isinstance(expected, list | tuple):
        if are_plain_ints(expected) and are_plain_ints(actual) and expected == actual:
            return None
        if len(expected) == len(actual):
            return _first(dict(enumerate(zip(expected, actual, strict=True))), tolerance, path)
        aspect = "length"
    elif tolerance is None or expected == actual:
        aspect = None
    elif isinstance(expected, float):
        aspect = "values" if differing(expected, actual, tolerance) else None
    else:
        aspect = "values"
    return Difference(aspect, path, expected, actual) if aspect else None


def _first(
    pairs: dict[Any, tuple[Value, Value]], tolerance: Tolerance | None, path: Path
) -> Difference | None:
    for key, (expected, actual) in pairs.items():
        if difference := compare(expected, actual, tolerance, (*path, key)):
            return difference
    return None


def _array_aspect(expected: Array, actual: Array, tolerance: Tolerance | None) -> Aspect | None:
    if expected.kind != actual.kind:
        return "type"
    if expected.shape != actual.shape:
        return "shape"
    if expected.dtype != actual.dtype:
        return "dtype"
    if tolerance is None or (expected.data is None and actual.data is None):
        return None
    if expected.data is None or actual.data is None:
        return "values"
    if expected.data.tobytes() == actual.data.tobytes():
        return None
    if expected.data.dtype.kind == "f" and _is_mere_rounding(expected.data, actual.data, tolerance):
        return None
    return "values" if differing(expected.data, actual.data, tolerance).any() else None


@np.errstate(all="ignore")
def _is_mere_rounding(expected: NDArray[Any], actual: NDArray[Any], tolerance: Tolerance) -> bool:
    """A short cut for most right answers, of which a class has many thousands."""
    gap = np.abs(np.subtract(actual, expected, dtype=np.float64))
    return bool(np.maximum.reduce(gap, axis=None) <= tolerance.absolute < np.inf)


def _compare_options(
    expected: OneOf, actual: Value, tolerance: Tolerance | None, path: Path
) -> Difference | None:
    found = [compare(option, actual, tolerance, path) for option in expected.options]
    differences = [difference for difference in found if difference]
    if len(differences) < len(found):
        return None
    return min(differences, key=lambda difference: difference.aspect == "type")


def _compare_property(expected: Satisfies, actual: Value, path: Path) -> Difference | None:
    if expected.like is not None and (
        difference := compare(expectation(expected.like), actual, None, path)
    ):
        return difference
    try:
        with np.errstate(all="ignore"):
            complaint = expected.complain(to_numpy(actual))
    except Exception:
        # A property is written for results of the right form; anything else lacks it.
        complaint = f"Your result is not {expected.description}."
    return Difference("property", path, expected, actual, complaint) if complaint else None


def _compare_unordered(expected: AnyOrder, actual: Value, path: Path) -> Difference | None:
    if not isinstance(actual, list):
        return Difference("type", path, expected.items, actual)
    allowed = {type(item) for item in expected.items} or {int, str}
    for index, item in enumerate(actual):
        if expected.items and type(item) not in allowed:
            return Difference("type", (*path, index), expected.items[0], item)
    if len(actual) == len(expected.items) and Counter(actual) == Counter(expected.items):
        return None
    return Difference("values", path, expected, actual)


def alike(expected: Value, one: Value, other: Value, tolerance: Tolerance) -> bool:
    """Whether two results are the same, as far as `expected` cares."""
    if isinstance(expected, Satisfies | AnyOrder | OneOf):
        first, second = compare(expected, one, tolerance), compare(expected, other, tolerance)
        if first is None or second is None:
            return first is second
        if "property" in (first.aspect, second.aspect):
            return first.complaint == second.complaint
        if isinstance(expected, AnyOrder) and first.aspect == second.aspect == "values":
            return sorted(map(repr, one)) == sorted(map(repr, other))
        if isinstance(expected, Satisfies):
            return compare(one, other, None) is None
    elif isinstance(expected, dict | list | tuple) and _same_slots(expected, one, other):
        keys = expected if isinstance(expected, dict) else range(len(expected))
        return all(alike(expected[key], one[key], other[key], tolerance) for key in keys)
    return compare(one, other, tolerance) is None


def _same_slots(expected: Any, *results: Value) -> bool:
    return all(
        type(result) is type(expected)
        and len(result) == len(expected)
        and (not isinstance(expected, dict) or result.keys() == expected.keys())
        for result in results
    )
