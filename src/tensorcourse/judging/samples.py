"""Streams of indices or samples: which are missing, repeated or unexpected."""

from collections import Counter
from typing import Any

from tensorcourse.exercise.expectations import AnyOrder
from tensorcourse.exercise.values import Array, Value
from tensorcourse.probing.inputs import leaves


def compare_samples(wanted: Value, got: Value) -> dict[str, list[Any]]:
    """Empty unless both are lists of ints or strings, and each is wanted just once."""
    wanted = wanted.items if isinstance(wanted, AnyOrder) else wanted
    if not isinstance(wanted, list) or not isinstance(got, list):
        return {}
    expected, actual = _count_samples(wanted), _count_samples(got)
    if expected is None or actual is None or max(expected.values(), default=1) > 1:
        return {}
    groups = {
        "missing": list(expected - actual),
        "repeated": [item for item in actual - expected if item in expected],
        "unexpected": [item for item in actual if item not in expected],
    }
    return {title: items for title, items in groups.items() if items}


def _count_samples(items: list[Value]) -> Counter[Any] | None:
    samples: list[Any] = []
    for leaf in leaves(items):
        if isinstance(leaf, Array) and leaf.dtype == "int64" and leaf.data is not None:
            samples += leaf.data.ravel().tolist()
        elif type(leaf) in (int, str):
            samples.append(leaf)
        else:
            return None
    return Counter(samples)
