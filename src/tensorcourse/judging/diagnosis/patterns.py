"""Wrong numbers that stand in a recognisable relation to the right ones.

One case can fit a pattern by chance, so a pattern is named only if every wrong result fits it.
"""

import numpy as np

from tensorcourse.exercise.declaration import Tolerance
from tensorcourse.judging.diagnosis import arithmetic, axes
from tensorcourse.judging.diagnosis.misses import miss_of
from tensorcourse.judging.failures import Failure, Finding
from tensorcourse.judging.wording import subject

_PATTERNS = (
    axes.unchanged,
    axes.size_one_axis,
    axes.transposed,
    axes.reshaped,
    axes.reordered,
    axes.wrong_reduction,
    arithmetic.not_finite,
    arithmetic.wrapped,
    arithmetic.scaled,
    arithmetic.shifted,
    arithmetic.imprecise,
    axes.wrong_axes_left,
)


def find_pattern(failures: list[Failure], has_facts: bool, tolerance: Tolerance) -> Finding | None:
    misses = [miss for failure in failures if (miss := miss_of(failure, tolerance))]
    if len(misses) < len(failures):
        return None
    what = subject(misses[0].path, has_facts)
    with np.errstate(all="ignore"):
        return next(filter(None, (pattern(misses, what) for pattern in _PATTERNS)), None)
