"""How near a wrong result is to the right one, from 0 to 1, to tell which edits make progress."""

from collections import Counter

import numpy as np

from tensorcourse.exercise.declaration import Tolerance
from tensorcourse.exercise.expectations import AnyOrder, OneOf
from tensorcourse.exercise.values import Array, Value
from tensorcourse.judging.comparison import compare, differing
from tensorcourse.judging.failures import Failure

RIGHT = 1.0
_RIGHT_VALUES = 0.95
_ANY_RESULT = 0.1


def closeness(failure: Failure | None, tolerance: Tolerance) -> float:
    if failure is None:
        return RIGHT
    seen = failure.observation
    if seen.raised:
        return 0.0
    likeness = _likeness(failure.case.expected, seen.value, tolerance)
    return _ANY_RESULT + (_RIGHT_VALUES - _ANY_RESULT) * likeness - 0.1 * bool(seen.changed)


def _likeness(expected: Value, actual: Value, tolerance: Tolerance) -> float:
    if isinstance(expected, OneOf):
        return max(_likeness(option, actual, tolerance) for option in expected.options)
    if isinstance(expected, Array) and isinstance(actual, Array):
        form = 0.1 * (expected.kind == actual.kind) + 0.15 * (expected.dtype == actual.dtype)
        form += 0.1 * (len(expected.shape) == len(actual.shape))
        form += 0.15 * (expected.shape == actual.shape)
        return form + 0.5 * _shared_values(expected, actual, tolerance)
    if isinstance(expected, int | float) and isinstance(actual, Array) and actual.shape == ():
        return 0.7 * _likeness(
            expected, actual.data.item() if actual.data is not None else None, tolerance
        )
    if isinstance(expected, dict) and isinstance(actual, dict) and expected:
        pairs = [(item, actual.get(key)) for key, item in expected.items()]
        return float(np.mean([_likeness(*pair, tolerance) for pair in pairs]))
    if (difference := compare(expected, actual, tolerance)) is None:
        return 1.0
    expected = expected.items if isinstance(expected, AnyOrder) else expected
    if isinstance(expected, list | tuple) and isinstance(actual, list | tuple):
        longest = max(len(expected), len(actual), 1)
        in_place = sum(_likeness(*pair, tolerance) for pair in zip(expected, actual, strict=False))
        anywhere = (Counter(map(repr, expected)) & Counter(map(repr, actual))).total()
        form = 0.1 * (type(expected) is type(actual)) + 0.15 * (len(expected) == len(actual))
        return form + 0.7 * max(in_place, 0.8 * anywhere) / longest
    return 0.2 * (difference.aspect in ("values", "property"))


def _shared_values(expected: Array, actual: Array, tolerance: Tolerance) -> float:
    if expected.data is None or actual.data is None or not expected.data.size:
        return 0.0
    if expected.data.size != actual.data.size:
        return 0.0
    wanted, got = (side.data.ravel().real.astype(float) for side in (expected, actual))  # type: ignore[union-attr]
    share = 1 - float(differing(wanted, got, tolerance).mean())
    if share < 0.8 and len(np.unique(wanted)) > 2:
        if not differing(np.sort(wanted), np.sort(got), tolerance).any():
            return 0.8
        # Right but for a factor or an offset.
        if np.ptp(got) > 0 and abs(np.corrcoef(wanted, got)[0, 1]) > 1 - 1e-6:
            return 0.8
    return share
