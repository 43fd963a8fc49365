"""Lesson 1: making tensors from a value, a shape or an interval."""

from functools import cache
from typing import Any

import numpy as np
import torch
from torch import arange, linspace, stack, tensor, zeros

from tensorcourse.grading import Draw, Exercise, Mistake, Rule, Tolerance, as_tensor


def second_batch(make: Any, n: int, h: int, w: int) -> Any:
    """Writing to one batch must not spoil the next."""
    first = make(n, h, w)
    if isinstance(first, torch.Tensor):
        first.detach().fill_(7)
    return make(n, h, w)


blank_batch = Exercise(
    "blank_batch",
    level="warm-up",
    section="Tensors of a given shape",
    rules=[Rule.SEPARATE_ELEMENTS],
    probe=second_batch,
    tolerance=Tolerance(relative=0, absolute=0),
    example={"n": 2, "h": 1, "w": 3},
    edges={
        "a batch of one": {"n": 1, "h": 2, "w": 3},
        "a single column": {"n": 3, "h": 2, "w": 1},
        "a single pixel": {"n": 1, "h": 1, "w": 1},
        "square images": {"n": 3, "h": 2, "w": 2},
        "a larger batch": {"n": 300, "h": 2, "w": 30},
    },
    random=lambda draw: {"n": draw.size(), "h": draw.size(), "w": draw.size()},
    oracle=lambda n, h, w: as_tensor([[[0] * w] * h] * n, "float32"),
    mistakes=[
        Mistake(
            "width_before_height",
            "You put the width before the height. An image is a list of rows, so the number of "
            "rows, its height, comes first: `(N, H, W)`.",
            lambda n, h, w: zeros(n, w, h),
            section="A batch of images",
        ),
        Mistake(
            "batch_axis_not_first",
            "The number of images is in the wrong place. It comes first, so that `batch[0]` is "
            "one whole image: `(N, H, W)`.",
            [
                lambda n, h, w: zeros(h, w, n),
                lambda n, h, w: zeros(w, h, n),
                lambda n, h, w: zeros(h, n, w),
                lambda n, h, w: zeros(w, n, h),
            ],
            section="A batch of images",
        ),
        Mistake(
            "sizes_as_values",
            "Your sizes were read as values, so you got a vector with three entries. "
            "`torch.tensor` takes contents; look for a function that takes a shape.",
            [
                lambda n, h, w: tensor([n, h, w]),
                lambda n, h, w: torch.Tensor([n, h, w]),
                lambda n, h, w: torch.zeros_like(tensor([n, h, w])),
            ],
        ),
        Mistake(
            "function_takes_no_sizes",
            "That function does not take separate sizes: `tensor` takes values, `zeros_like` a "
            "tensor, and `full` a tuple and a value. `zeros` is the one that takes sizes.",
            [
                lambda n, h, w: tensor(n, h, w),
                lambda n, h, w: torch.zeros_like(n, h, w),  # type: ignore[call-arg]
                lambda n, h, w: torch.zeros_like((n, h, w)),  # type: ignore[arg-type]
                lambda n, h, w: torch.full(n, h, w, 0),  # type: ignore[call-overload]
            ],
        ),
        Mistake(
            "python_float_as_dtype",
            "Your zeros are float64. That is what Python's `float` means as a dtype, and what "
            "NumPy makes. The task asks for `torch.float32`, which `torch.zeros` gives by default.",
            lambda n, h, w: zeros(n, h, w, dtype=torch.float64),
            section="One dtype for all the elements",
        ),
        Mistake(
            "never_filled",
            "You reserved memory but never filled it. `torch.empty` and `torch.Tensor(sizes)` "
            "hold whatever was there before, which is zero only by luck.",
            lambda n, h, w: torch.empty(n, h, w),
            section="Tensor with a capital T",
        ),
        Mistake(
            "whole_number_zeros",
            "Your zeros are int64, because they were made from the int `0` or with an integer "
            "dtype. The task asks for float32, which `zeros` gives by default.",
            lambda n, h, w: torch.full((n, h, w), 0),
        ),
        Mistake(
            "missing_an_axis",
            "Your result has too few axes. A batch has three, so give three separate sizes: the "
            "number of images, the height and the width.",
            [
                lambda n, h, w: zeros(h, w),
                lambda n, h, w: zeros(n * h * w),
                lambda n, h, w: zeros(n, h * w),
                lambda n, h, w: zeros(n * h, w),
            ],
            section="A batch of images",
        ),
        Mistake(
            "square_images_only",
            "Your images are always square. Their height is `h` and their width is `w`, and the "
            "two can be any sizes.",
            [
                lambda n, h, w: zeros(n, 8, 8),
                lambda n, h, w: zeros(n, h, h),
                lambda n, h, w: zeros(n, w, w),
            ],
            section="A batch of images",
        ),
        Mistake(
            "not_black",
            "The shape is right, but the images are not black. Every pixel should be 0.",
            [lambda n, h, w: torch.ones(n, h, w), lambda n, h, w: torch.rand(n, h, w)],
        ),
        Mistake(
            "one_tensor_for_all_calls",
            "You hand out the same tensor again, with whatever was written to it since. Make a new "
            "one in every call.",
            cache(lambda n, h, w: zeros(n, h, w)),
        ),
    ],
    hints=(
        "You know the shape, and every value is the same. There is no need for lists or loops.",
        "`torch.zeros` takes one size for each axis, and gives float32.",
        "`torch.zeros(2, 3)` has two axes. Give it three sizes, in the order of the shape.",
    ),
)

label_to_tensor = Exercise(
    "label_to_tensor",
    level="warm-up",
    kind="repair",
    section="Tensor with a capital T",
    example={"label": 4},
    edges={"label 0": {"label": 0}, "label 1": {"label": 1}, "a large label": {"label": 2049}},
    random=lambda draw: {"label": draw.integer(2, 99)},
    oracle=lambda label: as_tensor(label, "int64"),
    mistakes=[
        Mistake(
            "label_read_as_size",
            "Your label was read as a size: you get that many elements, and not the label itself. "
            "`torch.Tensor` and `torch.LongTensor` do that with an int. `torch.tensor`, with a "
            "small t, takes values.",
            [
                lambda label: torch.Tensor(label),
                lambda label: torch.Tensor(label).long(),
                lambda label: torch.LongTensor(label),
                lambda label: zeros(label),
            ],
        ),
        Mistake(
            "label_in_a_list",
            "The value is right, but the list round it made an axis: your shape is `(1,)`, and a "
            "0-d tensor has shape `()`. Pass the bare number to the function that takes values.",
            [lambda label: tensor([label]), lambda label: torch.Tensor([label])],
            section="Back to plain Python",
        ),
    ],
    hints=(
        "Call it with 4, then with 2, and look at the shapes. What was the number used for?",
        "`torch.Tensor` and `torch.tensor` are different things.",
        "Change one letter, and add no brackets.",
    ),
)


def some_steps(draw: Draw) -> dict[str, Any]:
    start, step = draw.integer(-20, 20), draw.integer(2, 9)
    beyond_last_step = draw.integer(0, step - 1)
    return {"start": start, "stop": start + draw.size() * step + beyond_last_step, "step": step}


def counted(start: int, stop: int, step: int) -> object:
    return as_tensor([k for k in range(start, stop + 1) if (k - start) % step == 0], "int64")


count_by = Exercise(
    "count_by",
    level="core",
    section="Evenly spaced numbers",
    example={"start": 0, "stop": 10, "step": 5},
    edges={
        "no step lands on stop": {"start": 1, "stop": 9, "step": 3},
        "a step lands just after stop": {"start": 0, "stop": 5, "step": 2},
        "a step lands just before stop": {"start": 2, "stop": 11, "step": 4},
        "landing on stop from an odd start": {"start": 1, "stop": 7, "step": 3},
        "steps of 1": {"start": 3, "stop": 6, "step": 1},
        "start equals stop": {"start": 4, "stop": 4, "step": 3},
        "start and stop are both 0": {"start": 0, "stop": 0, "step": 1},
        "a step longer than the whole way": {"start": 2, "stop": 5, "step": 10},
        "negative numbers": {"start": -9, "stop": -3, "step": 3},
        "negative numbers, not landing on stop": {"start": -9, "stop": -2, "step": 4},
        "stopping at 0": {"start": -4, "stop": 0, "step": 2},
        "crossing 0": {"start": -5, "stop": 4, "step": 3},
        "large numbers": {"start": 100_001, "stop": 100_007, "step": 3},
        "numbers too large for float32": {"start": 2**40 + 1, "stop": 2**40 + 7, "step": 3},
        "a long count": {"start": -7, "stop": 1_100, "step": 1},
    },
    random=some_steps,
    oracle=counted,
    mistakes=[
        Mistake(
            "stop_left_out",
            "When a step lands on `stop`, you leave it out. Like `range`, `arange` stops before "
            "its end, so the end that you give it must lie a little beyond `stop`.",
            [
                lambda start, stop, step: arange(start, stop, step),
                lambda start, stop, step: tensor(list(range(start, stop, step))),
                lambda start, stop, step: torch.Tensor(list(range(start, stop, step))),
            ],
        ),
        Mistake(
            "went_past_stop",
            "You count past `stop` when no step lands on it. Moving the end by a whole step is "
            "too much: move it just far enough to let `stop` itself in.",
            lambda start, stop, step: arange(start, stop + step, step),
        ),
        Mistake(
            "end_moved_wrongly",
            "The end that you give `arange` is in the wrong place. It keeps the numbers below its "
            "end, so you want the smallest whole number that is above `stop`.",
            [
                lambda start, stop, step: arange(start, stop + 2, step),
                lambda start, stop, step: arange(start, stop - 1, step),
                lambda start, stop, step: arange(start, stop + step - 1, step),
                lambda start, stop, step: arange(start, stop + step + 1, step),
                lambda start, stop, step: arange(start, stop + (1 if stop > 0 else -1), step),
                lambda start, stop, step: arange(start, stop + (1 if stop >= 0 else -1), step),
            ],
        ),
        Mistake(
            "one_number_short",
            "Your count is always one number short. Taking 2 steps visits 3 numbers, because "
            "`start` counts too.",
            [
                lambda start, stop, step: start + step * arange((stop - start) // step),
                lambda start, stop, step: arange(start + step, stop + 1, step),
            ],
        ),
        Mistake(
            "did_not_begin_at_start",
            "Your count is right only when `start` is 0. It should begin at `start`, the first of "
            "the three arguments of `arange`.",
            [
                lambda start, stop, step: arange(0, stop + 1, step),
                lambda start, stop, step: arange(0, stop - start + 1, step),
            ],
        ),
        Mistake(
            "arguments_mixed_up",
            "`arange` takes the start, the end and the step, in that order, and only the end "
            "needs adjusting. Your step is not `step`.",
            [
                lambda start, stop, step: arange(start, stop, step + 1),
                lambda start, stop, step: arange(start, step, stop + 1),
                lambda start, stop, step: arange(start, step, stop),
            ],
        ),
        Mistake(
            "step_as_count",
            "You got `step` numbers, not numbers that are `step` apart. The third argument of "
            "`linspace` says how many points to make; `arange` is the one that takes a step.",
            [
                lambda start, stop, step: linspace(start, stop, step),
                lambda start, stop, step: linspace(start, stop, step).long(),
            ],
        ),
        Mistake(
            "always_ends_on_stop",
            "Your count always ends on `stop`, even when no step lands there. Every gap must be "
            "exactly `step`, so sometimes the count ends earlier.",
            [
                lambda start, stop, step: tensor([*range(start, stop, step), stop]),
                lambda start, stop, step: linspace(start, stop, (stop - start) // step + 1),
                lambda start, stop, step: linspace(start, stop, (stop - start) // step + 1).long(),
            ],
        ),
        Mistake(
            "landing_measured_from_zero",
            "You test whether `stop` is a multiple of `step`, but the count begins at `start`, "
            "not at 0: from 1 in threes you do land on 7. The right end makes any test needless.",
            [
                lambda start, stop, step: arange(start, stop + (stop % step == 0), step),
                lambda start, stop, step: arange(start, stop + step * (stop % step == 0), step),
            ],
        ),
        Mistake(
            "shifted_the_values",
            "Your count begins at `start + 1`. The `+ 1` belongs to the end alone: outside the "
            "call it is added to every element.",
            [
                lambda start, stop, step: arange(start, stop, step) + 1,
                lambda start, stop, step: arange(start + 1, stop + 1, step),
            ],
        ),
        Mistake(
            "counted_in_floats",
            "Your numbers are right, but they are floats. `arange` gives int64 only if all its "
            "arguments are ints, and `torch.Tensor` with a capital T always gives float32.",
            lambda start, stop, step: arange(start, stop + 0.5, step),
            section="One dtype for all the elements",
        ),
        Mistake(
            "cast_after_counting",
            "You counted in float32 and cast afterwards. float32 holds whole numbers exactly only "
            "up to about 16 million, so stay with ints all the way.",
            [
                lambda start, stop, step: arange(start, stop + 0.5, step).long(),
                lambda start, stop, step: torch.Tensor(range(start, stop + 1, step)).long(),
            ],
        ),
    ],
    hints=(
        "This is almost `range`. Which one number might `range(start, stop, step)` leave out?",
        "`torch.arange(start, end, step)` keeps the numbers below `end`. You get to choose `end`.",
        "Make `end` the smallest int above `stop`. Try it by hand on both examples.",
    ),
)


def two_greys(draw: Draw) -> dict[str, Any]:
    dark, light = draw.integer(-8, 16) / 4, draw.integer(20, 64) / 4
    left, right = draw.choice([(dark, light), (light, dark)])
    return {"h": draw.size(), "w": draw.size(), "left": left, "right": right}


def stepped(left: float, right: float, w: int, extra_steps: int) -> torch.Tensor:
    step = (right - left) / (w - 1)
    return arange(left, right + extra_steps * step, step)


grey_ramp = Exercise(
    "grey_ramp",
    level="core",
    section="Evenly spaced numbers",
    example={"h": 2, "w": 5, "left": 0, "right": 16},
    edges={
        "a single row": {"h": 1, "w": 3, "left": 1.0, "right": 2.0},
        "only two columns": {"h": 3, "w": 2, "left": -1, "right": 5},
        "a square that gets darker": {"h": 3, "w": 3, "left": 1.0, "right": 0.0},
        "equal ends": {"h": 2, "w": 4, "left": 7, "right": 7},
    },
    random=two_greys,
    oracle=lambda h, w, left, right: as_tensor(
        [left + (right - left) * np.arange(w) / (w - 1)] * h, "float32"
    ),
    mistakes=[
        Mistake(
            "one_gap_too_many",
            "Your rows stop short of `right`. Between `w` points there are only `w - 1` gaps. "
            "`linspace` includes both ends, and works the gap out for you.",
            [
                lambda h, w, left, right: stack([left + (right - left) * arange(w) / w] * h),
                lambda h, w, left, right: stack([arange(left, right, (right - left) / w)] * h),
            ],
        ),
        Mistake(
            "end_moved_for_linspace",
            "You added 1 to make room for the end. Unlike `arange`, `linspace` includes its end "
            "already, and makes exactly as many points as you ask for.",
            [
                lambda h, w, left, right: stack([linspace(left, right + 1, w)] * h),
                lambda h, w, left, right: stack([linspace(left, right, w + 1)] * h),
            ],
        ),
        Mistake(
            "only_one_row",
            "You made only a single row. The image needs `h` of them, joined along a "
            "new axis. On a tensor, `* h` multiplies the values; it is lists that `*` repeats.",
            [
                lambda h, w, left, right: linspace(left, right, w),
                lambda h, w, left, right: linspace(left, right, w) * h,
                lambda h, w, left, right: stack([linspace(left, right, w) * h]),
            ],
            section="Joining with stack and cat",
        ),
        Mistake(
            "rows_end_to_end",
            "Your rows lie end to end in one long vector. `cat` lengthens an axis that is there "
            "already, and you need a new one.",
            lambda h, w, left, right: torch.cat([linspace(left, right, w)] * h),
            section="Joining with stack and cat",
        ),
        Mistake(
            "height_and_width_swapped",
            "Your ramp has `h` values, so the height and the width are mixed up. The ramp runs "
            "along a row, which has `w` values, and there are `h` rows.",
            [
                lambda h, w, left, right: stack([linspace(left, right, h)] * w),
                lambda h, w, left, right: stack([linspace(left, right, h)] * w, dim=1),
            ],
            section="A batch of images",
        ),
        Mistake(
            "width_as_step",
            "You used `w` as the gap between values, which is what the third argument of `arange` "
            "means. Here `w` is the number of values, and `linspace` takes that.",
            [
                lambda h, w, left, right: stack([arange(left, right, w)] * h),
                lambda h, w, left, right: stack([arange(left, right + 1, w)] * h),
            ],
        ),
        Mistake(
            "one_ramp_for_all_rows",
            "You spread one long ramp over the whole image. Each row should run all the way from "
            "`left` to `right`, so make one row and repeat it.",
            lambda h, w, left, right: linspace(left, right, h * w).reshape(h, w),
        ),
        Mistake(
            "ramp_from_a_step",
            "You gave `arange` the gap between two values. With a fractional step, rounding "
            "decides how many values it makes, and when the ends are equal the step is 0. "
            "`linspace` takes the number of values, and includes both ends.",
            [
                lambda h, w, left, right: stack([stepped(left, right, w, 1)] * h),
                lambda h, w, left, right: stack([stepped(left, right, w, 0)] * h),
            ],
        ),
    ],
    hints=(
        "Make one row first. You know both its ends, and how many values it has.",
        "`torch.linspace` makes the row. `torch.stack` turns a list of rows into a table.",
        "With `row = torch.linspace(left, right, w)`, the list `[row] * h` holds all the rows.",
    ),
)
