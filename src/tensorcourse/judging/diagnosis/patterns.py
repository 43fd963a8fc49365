"""Wrong numbers that stand in a recognisable relation to the right ones.

One case can fit a pattern by chance, so a pattern is named only if every wrong result fits it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tensorcourse.judging.comparison import Path, differing
from tensorcourse.judging.exercise import Tolerance
from tensorcourse.judging.failures import Failure, Finding
from tensorcourse.judging.values import Array, Value
from tensorcourse.judging.wording import subject

Numbers = NDArray[Any]
_ROUGHLY = Tolerance(relative=5e-3, absolute=5e-3)
_REDUCTIONS: dict[str, Callable[..., Any]] = {
    "sum": np.sum,
    "mean": np.mean,
    "maximum": np.max,
    "minimum": np.min,
}


@dataclass(frozen=True)
class _Miss:
    expected: Numbers
    actual: Numbers
    inputs: dict[str, Numbers]
    tolerance: Tolerance
    path: Path
    is_edge: bool

    def same(self, one: Any, other: Any) -> bool:
        same_shape = np.shape(one) == np.shape(other)
        return same_shape and not differing(one, other, self.tolerance).any()


def _numbers(value: Value) -> Numbers | None:
    if isinstance(value, Array):
        return value.data if value.data is not None and value.data.dtype.kind != "c" else None
    items = value if isinstance(value, list | tuple) else [value]
    if all(type(item) in (int, float) and abs(item) < 2**53 for item in items):
        return np.array(value)
    return np.array(value) if type(value) is float else None


def _miss(failure: Failure, tolerance: Tolerance) -> _Miss | None:
    difference = failure.difference
    if difference is None or difference.aspect not in ("shape", "values"):
        return None
    expected, actual = failure.question.expected, failure.observation.value
    # In a list of plain numbers, the whole list is the thing to look at.
    path: Path = ()
    for step in difference.path:
        if _numbers(expected) is not None or not isinstance(expected, dict | list | tuple):
            break
        expected, actual, path = expected[step], actual[step], (*path, step)
    wanted, got = _numbers(expected), _numbers(actual)
    if wanted is None or got is None:
        return None
    arrays = failure.question.inputs.items()
    inputs = {k: v.data for k, v in arrays if isinstance(v, Array) and v.data is not None}
    return _Miss(wanted, got, inputs, tolerance, path, failure.question.is_edge)


def find_pattern(failures: list[Failure], has_facts: bool, tolerance: Tolerance) -> Finding | None:
    misses = [miss for failure in failures if (miss := _miss(failure, tolerance))]
    if len(misses) < len(failures):
        return None
    what = subject(misses[0].path, has_facts)
    with np.errstate(all="ignore"):
        return next(filter(None, (pattern(misses, what) for pattern in _PATTERNS)), None)


def _size_one_axis(misses: list[_Miss], what: str) -> Finding | None:
    if not all(m.same(m.expected.squeeze(), m.actual.squeeze()) for m in misses):
        return None
    got, wanted = misses[0].actual.shape, misses[0].expected.shape
    fact = f"{what} has the right values, but shape {got} in place of {wanted}"
    if all(m.actual.ndim > m.expected.ndim for m in misses):
        advice = "an axis of size 1 is left over. Drop `keepdim=True`, or `squeeze` that one axis."
        return Finding("extra_axis", f"{fact}: {advice}")
    if all(m.actual.ndim < m.expected.ndim for m in misses):
        advice = (
            "an axis of size 1 is missing. `keepdim=True` keeps one, `unsqueeze` adds one, and "
            "`squeeze()` without a dim removes them all."
        )
        return Finding("missing_axis", f"{fact}: {advice}")
    return None


def _transposed(misses: list[_Miss], what: str) -> Finding | None:
    def fits(miss: _Miss) -> bool:
        return miss.actual.ndim > 1 and miss.same(miss.expected, miss.actual.swapaxes(-1, -2))

    if not all(map(fits, misses)):
        return None
    return Finding("transposed", f"{what} is the right one transposed: rows and columns swapped.")


def _reshaped(misses: list[_Miss], what: str) -> Finding | None:
    if len(misses) < 2 or not all(m.same(m.expected.ravel(), m.actual.ravel()) for m in misses):
        return None
    return Finding(
        "wrong_shape",
        f"{what} has the right values in the right reading order, but shape "
        f"{misses[0].actual.shape} in place of {misses[0].expected.shape}.",
    )


def _reordered(misses: list[_Miss], what: str) -> Finding | None:
    def fits(miss: _Miss) -> bool:
        return miss.same(np.sort(miss.expected, axis=None), np.sort(miss.actual, axis=None))

    if all(miss.same(miss.expected.ravel(), miss.actual.ravel()) for miss in misses):
        return None

    if not all(map(fits, misses)) or max(len(np.unique(m.expected)) for m in misses) < 4:
        return None
    advice = ""
    if all(
        any(miss.same(x.ravel(), miss.actual.ravel()) for x in miss.inputs.values())
        for miss in misses
    ):
        advice = " They are still in the input's reading order: `reshape` never moves a value."
    return Finding("wrong_order", f"{what} has the right values in the wrong order.{advice}")


def _not_finite(misses: list[_Miss], what: str) -> Finding | None:
    for name, test in (("NaN", np.isnan), ("inf", np.isinf)):
        if all(test(miss.actual).any() and not test(miss.expected).any() for miss in misses):
            causes = {
                "NaN": "0 / 0, inf - inf, the mean of nothing, or memory that was never filled "
                "(`torch.empty`, `torch.Tensor(size)`)",
                "inf": "a division by 0, or an overflow",
            }
            return Finding(name.lower(), f"{what} contains {name}. That comes from {causes[name]}.")
    return None


def _wraps_an_input(miss: _Miss) -> bool:
    """With one uint8 input, wrapping moves every element by the same amount, modulo 256."""
    sources = [
        x for x in miss.inputs.values() if x.dtype == np.uint8 and x.shape == miss.actual.shape
    ]
    return len(sources) != 1 or len(np.unique(miss.actual - sources[0])) == 1


def _wrapped(misses: list[_Miss], what: str) -> Finding | None:
    def fits(miss: _Miss) -> bool:
        if miss.actual.shape != miss.expected.shape:
            return False
        wrong = differing(miss.expected, miss.actual, miss.tolerance)
        expected, actual = miss.expected[wrong].astype(float), miss.actual[wrong].astype(float)
        if miss.actual.dtype == np.uint8:
            # Wrong only where the result should have stopped at an end, and far from that end.
            at_an_end = np.isin(expected, (0, 255)).all() and np.abs(expected - actual).max() > 1
            return bool(at_an_end and _wraps_an_input(miss))
        return bool(((expected - actual) % 256 == 0).all())

    has_bytes = any(x.dtype == np.uint8 for x in [misses[0].actual, *misses[0].inputs.values()])
    if not has_bytes or not all(map(fits, misses)):
        return None
    return Finding(
        "uint8_wrapped",
        "Your values wrapped around in an integer dtype that is too narrow: in uint8, 250 + 10 "
        "gives 4 and 3 - 5 gives 254. Do the arithmetic in a wider dtype, and clamp before any "
        "cast back.",
    )


def _unchanged(misses: list[_Miss], what: str) -> Finding | None:
    for name in misses[0].inputs:
        if len(misses) > 2 and all(m.same(m.inputs.get(name, []), m.actual) for m in misses):
            return Finding(
                "input_returned",
                f"{what} is just the input `{name}`. Most tensor methods return a new tensor and "
                "leave the old one alone, so keep what they return.",
            )
    return None


def _reductions(miss: _Miss, name: str, result: Numbers) -> Iterator[tuple[str, tuple[int, ...]]]:
    source = miss.inputs[name]
    for count in range(1, source.ndim + 1):
        for axes in combinations(range(source.ndim), count):
            if np.delete(source.shape, axes).tolist() == list(result.shape) and source.size:
                for title, reduce in _REDUCTIONS.items():
                    if miss.same(reduce(source.astype(float), axis=axes), result):
                        yield title, axes


def _wrong_reduction(misses: list[_Miss], what: str) -> Finding | None:
    name = next(iter(misses[0].inputs), None)
    if name is None or len(misses) < 3 or not all(name in miss.inputs for miss in misses):
        return None
    yours = set.intersection(*(set(_reductions(m, name, m.actual)) for m in misses))
    if len(yours) != 1:
        return None
    right = set.intersection(*(set(_reductions(m, name, m.expected)) for m in misses))
    if len(right) != 1:
        return None
    (did, over), (should, along) = yours.pop(), right.pop()
    if over == along:
        return Finding("wrong_reduction", f"You took the {did}, but the task needs the {should}.")
    removed = f"axis {over[0]}" if len(over) == 1 else f"axes {over}"
    return Finding(
        "wrong_dim",
        f"You took the {did} over {removed} of `{name}`. `dim` names the axes that disappear; "
        f"the ones that stay must give shape {misses[0].expected.shape}.",
    )


def _constant_gap(misses: list[_Miss], undo: Callable[[Any, Any], Any]) -> list[float] | None:
    """Each case's one number that takes the expected values to the actual ones."""
    if all(miss.is_edge for miss in misses):
        return None
    gaps = []
    for miss in misses:
        if miss.actual.shape != miss.expected.shape or miss.expected.dtype == bool:
            return None
        expected, actual = miss.expected.astype(float), miss.actual.astype(float)
        informative = (expected != 0) | (actual != 0) if undo is np.divide else ...
        each = np.ravel(undo(actual[informative], expected[informative]))
        if not each.size or not np.isfinite(each).all() or np.ptp(each) > 1e-3 * abs(each[0]):
            return None
        gaps.append(float(np.median(each)))
    return gaps


def _agree(gaps: list[float]) -> bool:
    return len(gaps) > 2 and bool(np.ptp(gaps) <= 1e-3 * abs(gaps[0]))


def _scaled(misses: list[_Miss], what: str) -> Finding | None:
    factors = _constant_gap(misses, np.divide)
    if not factors or 0 in factors or abs(factors[0] - 1) < 2e-3:
        return None
    if not _agree(factors) and max(len(np.unique(m.expected)) for m in misses) < 4:
        return None
    factor = factors[0]
    size = f"multiplied by {factor:.4g}" if abs(factor) >= 1 else f"divided by {1 / factor:.4g}"
    return Finding(
        "constant_factor",
        f"{what} is the right one {size} in this case. Check what you multiply or divide by.",
    )


def _shifted(misses: list[_Miss], what: str) -> Finding | None:
    gaps = _constant_gap(misses, np.subtract)
    if not gaps or not _agree(gaps):
        return None
    if abs(gaps[0]) < 1e-3:
        return None
    direction = "high" if gaps[0] > 0 else "low"
    return Finding("constant_offset", f"{what} is always {abs(gaps[0]):.4g} too {direction}.")


def _imprecise(misses: list[_Miss], what: str) -> Finding | None:
    def fits(miss: _Miss) -> bool:
        comparable = miss.expected.dtype.kind == "f" and miss.actual.shape == miss.expected.shape
        return comparable and not differing(miss.expected, miss.actual, _ROUGHLY).any()

    if len(misses) < 3 or not all(map(fits, misses)):
        return None
    return Finding(
        "imprecise",
        f"{what} is close, but only to two or three digits. Look for rounding, a step in half "
        "precision, or a constant that is slightly off.",
    )


_PATTERNS = (
    _size_one_axis,
    _transposed,
    _reshaped,
    _unchanged,
    _reordered,
    _wrong_reduction,
    _not_finite,
    _wrapped,
    _scaled,
    _shifted,
    _imprecise,
)
