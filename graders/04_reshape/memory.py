"""Lesson 4: strides and offsets, views and copies."""

import math
from collections.abc import Callable, Iterable
from itertools import accumulate
from operator import mul

import numpy as np
import torch
from torch import Tensor, tensor

from tensorcourse.grading import Draw, Exercise, Mistake, Rule, as_tensor

Ints = tuple[int, ...]


def running_products(sizes: Iterable[int]) -> Ints:
    """1, then the first size, then the first two multiplied, and so on up to all of them."""
    return tuple(accumulate(sizes, mul, initial=1))


def strides_by_numpy(shape: Ints) -> Ints:
    """NumPy counts strides in bytes, so ask it about elements of one byte."""
    return tuple(np.empty(shape, dtype=np.uint8).strides)


row_major_strides = Exercise(
    "row_major_strides",
    level="core",
    section="The buffer and its strides",
    example={"shape": (2, 3, 4)},
    edges={
        "no axes": {"shape": ()},
        "one axis": {"shape": (5,)},
        "a table": {"shape": (3, 5)},
        "equal sizes": {"shape": (3, 3, 3)},
        "an axis of size 1 in the middle": {"shape": (3, 1, 2)},
        "axes of size 1 at both ends": {"shape": (1, 4, 1)},
        "six axes": {"shape": (2, 3, 2, 5, 4, 3)},
    },
    random=lambda draw: {"shape": draw.shape(draw.integer(2, 4))},
    oracle=strides_by_numpy,
    mistakes=[
        Mistake(
            "column_major",
            "You multiplied the sizes before each axis, which makes the first axis the fastest. "
            "In reading order the last axis has stride 1, so work from the right.",
            [
                lambda shape: running_products(shape)[:-1],
                lambda shape: running_products(shape[:-1]),
            ],
        ),
        Mistake(
            "own_size_included",
            "Each of your strides includes its own axis's size. One step along an axis passes "
            "over only the axes after it, so the last stride is 1.",
            lambda shape: running_products(shape[::-1])[:0:-1],
        ),
        Mistake(
            "own_size_and_backwards",
            "You multiply by an axis's size before you note its stride, and you list the last "
            "axis first. Note the stride first, starting at 1, and reverse the list at the end.",
            lambda shape: running_products(shape[::-1])[1:],
        ),
        Mistake(
            "strides_backwards",
            "These are the right strides, but last axis first. If you collect them from the "
            "right, turn them round at the end.",
            [
                lambda shape: running_products(shape[::-1])[:-1],
                lambda shape: running_products(shape[:0:-1]),
            ],
        ),
        Mistake(
            "next_size_only",
            "You used only the next axis's size, which is enough for a table. With more axes, a "
            "step passes over all the later ones, so their sizes multiply.",
            [lambda shape: (*shape[1:], 1), lambda shape: (*shape[1:], 1) if shape else ()],
        ),
        Mistake(
            "stride_without_axis",
            "You return one stride even for the empty shape. There is one stride per axis, and a "
            "0-d tensor has no axes.",
            lambda shape: running_products(shape[:0:-1])[::-1],
        ),
        Mistake(
            "one_stride_too_many",
            "Your first number is the size of the whole tensor, which is no axis's stride. The "
            "others are right: there should be exactly one per axis.",
            lambda shape: running_products(shape[::-1])[::-1],
        ),
        Mistake(
            "last_stride_missing",
            "The last axis has no stride in your result. It needs one too: its next element is "
            "in the very next cell.",
            lambda shape: running_products(shape[:0:-1])[:0:-1],
        ),
        Mistake(
            "sizes_from_the_front",
            "Your strides grow from the right, as they should, but you multiply the sizes from "
            "the left. An axis's stride comes from the sizes after it; the first size plays no "
            "part.",
            lambda shape: running_products(shape)[:-1][::-1],
        ),
        Mistake(
            "products_from_the_front",
            "You multiplied up the sizes from the left. A stride counts the cells that one step "
            "passes over, so it is made of the sizes after its axis.",
            lambda shape: running_products(shape)[1:],
        ),
        Mistake(
            "sizes_added",
            "You added sizes up. Stepping over 3 rows of 4 passes 3 * 4 cells, so the later "
            "sizes multiply, starting from 1.",
            [
                lambda shape: tuple(sum(shape[axis + 1 :]) for axis in range(len(shape))),
                lambda shape: tuple(sum(shape[axis + 1 :]) or 1 for axis in range(len(shape))),
                lambda shape: tuple(sum(shape[axis + 1 :]) + 1 for axis in range(len(shape))),
            ],
        ),
        Mistake(
            "own_size_for_next",
            "You made each stride from the next stride and the axis's own size. One step passes "
            "over the whole of the next axis, so it is the next axis's size that counts.",
            lambda shape: running_products(shape[-2::-1])[::-1] if shape else (),
        ),
        Mistake(
            "axis_found_by_size",
            "Your strides go wrong when two sizes are equal: `shape.index(size)` finds the first "
            "axis of that size. Loop over the axis numbers, not over the sizes.",
            lambda shape: tuple(math.prod(shape[shape.index(size) + 1 :]) for size in shape),
        ),
        Mistake(
            "sizes_returned",
            "These are the sizes, not the strides. A size says how many steps an axis has; a "
            "stride says how many cells one step passes over.",
            [lambda shape: shape, lambda shape: shape[::-1]],
        ),
        Mistake(
            "fixed_number_of_axes",
            "You wrote out the strides for one number of axes, but `shape` may have any length, "
            "even 0. Work out one stride for each axis in a loop.",
            [lambda shape: (shape[1], 1), lambda shape: (shape[1] * shape[2], shape[2], 1)],
        ),
        Mistake(
            "strides_in_bytes",
            "You counted bytes, as NumPy does. torch counts strides in elements, so the last "
            "stride is 1.",
            [
                lambda shape: np.empty(shape).strides,
                lambda shape: np.empty(shape, dtype=np.float32).strides,
            ],
        ),
    ],
    hints=(
        "For shape `(2, 3, 4)`: how many cells is it to the next column, the next row, the next "
        "table?",
        "An axis's stride is the product of all the sizes after it. `math.prod` multiplies the "
        "numbers in a tuple, and gives 1 for an empty one.",
        "For each `axis` in `range(len(shape))`, multiply the sizes in `shape[axis + 1:]`.",
    ),
)


def ask_about_a_view(
    answer: Callable[[Tensor, Ints], object], shape: Ints, strides: Ints, offset: int, index: Ints
) -> object:
    cells = offset + 1 + sum(size * stride for size, stride in zip(shape, strides, strict=True))
    # No value is a whole number, so none can be taken for a position.
    buffer = torch.linspace(0.25, 0.75, cells)
    return answer(buffer.as_strided(shape, strides, offset), index)


def some_view(draw: Draw) -> dict[str, object]:
    """A slice of a permuted tensor, and one of its elements."""
    shape = draw.shape(draw.integer(1, 3))
    roomy = strides_by_numpy(tuple(size + 1 for size in shape))
    order, step = draw.rng.permutation(len(shape)), draw.integer(1, 2)
    return {
        "shape": tuple(shape[axis] for axis in order),
        "strides": tuple(roomy[axis] * step for axis in order),
        "offset": draw.integer(0, 9),
        "index": tuple(draw.integer(1, shape[axis] - 1) for axis in order),
    }


def position_by_walking(shape: Ints, strides: Ints, offset: int, index: Ints) -> int:
    steps = [stride for count, stride in zip(index, strides, strict=True) for _ in range(count)]
    return offset + sum(steps)


def dot(index: Ints, steps: Iterable[int]) -> int:
    return sum(map(mul, index, steps))


buffer_position = Exercise(
    "buffer_position",
    level="core",
    section="Slices and the offset",
    probe=ask_about_a_view,
    example={"shape": (2, 2), "strides": (4, 2), "offset": 5, "index": (1, 1)},
    edges={
        "a contiguous table": {"shape": (3, 4), "strides": (4, 1), "offset": 0, "index": (2, 1)},
        "a transposed table": {"shape": (4, 3), "strides": (1, 4), "offset": 0, "index": (3, 1)},
        "a slice's first element": {"shape": (3,), "strides": (2,), "offset": 3, "index": (0,)},
        "an expanded row": {"shape": (3, 2), "strides": (0, 1), "offset": 0, "index": (2, 1)},
        "no axes": {"shape": (), "strides": (), "offset": 4, "index": ()},
        "four axes": {
            "shape": (2, 2, 3, 2),
            "strides": (12, 1, 4, 2),
            "offset": 24,
            "index": (1, 1, 2, 1),
        },
    },
    random=some_view,
    oracle=position_by_walking,
    mistakes=[
        Mistake(
            "offset_forgotten",
            "You started counting at 0, but a view can begin further into the buffer. Its walk "
            "starts at `x.storage_offset()`.",
            lambda x, index: dot(index, x.stride()),
        ),
        Mistake(
            "assumed_contiguous",
            "You worked the steps out from the shape, which is right only for a contiguous "
            "tensor. A transpose or a slice has other strides, so ask `x` for them.",
            [
                lambda x, index: dot(index, strides_by_numpy(x.shape)),
                lambda x, index: x.storage_offset() + dot(index, strides_by_numpy(x.shape)),
            ],
        ),
        Mistake(
            "sizes_for_strides",
            "You multiplied each index by its axis's size. The size says how many steps there "
            "are; how long a step is comes from `x.stride()`.",
            [
                lambda x, index: dot(index, x.shape),
                lambda x, index: x.storage_offset() + dot(index, x.shape),
            ],
        ),
        Mistake(
            "steps_not_multiplied",
            "You added up the indices without multiplying them by the strides. An index counts "
            "steps, and each step passes over that axis's stride in cells.",
            [
                lambda x, index: x.storage_offset() + sum(index),
                lambda x, index: x.storage_offset() + sum(index) + sum(x.stride()),
            ],
        ),
        Mistake(
            "offset_on_every_axis",
            "You added the offset once for each axis. It is where the walk starts, so it counts "
            "just once.",
            lambda x, index: x.ndim * x.storage_offset() + dot(index, x.stride()),
        ),
        Mistake(
            "two_axes_assumed",
            "Your sum has exactly two terms, but `x` may have any number of axes. Add one term "
            "for each entry of `index`.",
            [
                lambda x, index: x.storage_offset() + dot((index[0], index[1]), x.stride()),
                lambda x, index: dot((index[0], index[1]), x.stride()),
            ],
        ),
        Mistake(
            "value_for_position",
            "You returned the element's value. The task asks where it lies, and that follows "
            "from the strides and the offset alone.",
            [lambda x, index: x[index], lambda x, index: x[index].item()],
        ),
    ],
    hints=(
        "Where does the walk start, and how far does one step along each axis take you?",
        "`x.storage_offset()` is the start, and `x.stride()` holds one step for each axis.",
        "Begin with the offset. For each axis, add its index times its stride.",
    ),
)


def pixels(draw: Draw, ndim: int) -> Tensor:
    shape = draw.shape(ndim)
    return draw.choice([draw.ints(*shape, low=0, high=255, dtype=torch.uint8), draw.floats(*shape)])


def numbered(*shape: int) -> Tensor:
    return torch.arange(1, math.prod(shape) + 1, dtype=torch.uint8).reshape(shape)


grey_to_rgb = Exercise(
    "grey_to_rgb",
    level="core",
    section="expand and repeat",
    rules=[Rule.NO_LOOPS, Rule.VIEW],
    example={"batch": numbered(2, 1, 2).float()},
    edges={
        "a single uint8 image": {"batch": numbered(1, 2, 3)},
        "three images": {"batch": numbered(3, 2, 2).float()},
        "images of one pixel": {"batch": numbered(2, 1, 1).float()},
    },
    random=lambda draw: {"batch": pixels(draw, 3)},
    oracle=lambda batch: as_tensor([[image] * 3 for image in batch], batch.dtype),
    mistakes=[
        Mistake(
            "channels_copied",
            "Your values are right, but they are copies, as `repeat`, `stack`, `cat` and `clone` "
            "make. An axis with stride 0 shows the same cells three times and stores nothing.",
            lambda batch: batch.unsqueeze(1).repeat(1, 3, 1, 1),
        ),
        Mistake(
            "one_channel",
            "The channel axis is in the right place, but its size is still 1. Stretch the axis "
            "to 3, and leave the values as they are.",
            [lambda batch: batch.unsqueeze(1), lambda batch: batch.unsqueeze(1) * 3],
        ),
        Mistake(
            "no_axis_to_stretch",
            "Your 3 met the batch axis, because `expand` and `repeat` line shapes up from the "
            "right. First insert an axis of size 1 after the batch axis, and stretch that.",
            [
                lambda batch: batch.repeat(1, 3, 1, 1),
                lambda batch: batch.expand(len(batch), 3, *batch.shape[1:]),
                lambda batch: batch.unsqueeze(0).expand(len(batch), 3, *batch.shape[1:]),
                lambda batch: batch.expand(-1, 3, -1, -1),
                lambda batch: batch.unsqueeze(0).expand(-1, 3, -1, -1),
            ],
        ),
        Mistake(
            "counts_for_sizes",
            "You gave `expand` counts, as for `repeat`. It takes the sizes that you want, so a 1 "
            "asks for size 1. To keep a size, write `-1`.",
            lambda batch: batch.unsqueeze(1).expand(1, 3, 1, 1),
        ),
        Mistake(
            "too_few_sizes",
            "`expand` needs a size for every axis, not only for the one that grows. Write `-1` "
            "for each axis that stays.",
            [
                lambda batch: batch.unsqueeze(1).expand(3),
                lambda batch: batch[:, None].expand(-1, 3),
            ],
        ),
        Mistake(
            "channel_axis_misplaced",
            "Your channel axis is at one end of the shape. It belongs between N and H, and "
            "`unsqueeze` takes the place that the new axis has in the result.",
            [
                lambda batch: batch.expand(3, -1, -1, -1),
                lambda batch: batch.unsqueeze(3).expand(-1, -1, -1, 3),
            ],
            section="Axes of size 1",
        ),
        Mistake(
            "reshaped_to_grow",
            "`reshape` and `view` keep the number of elements, and this result has three times "
            "as many. Add an axis of size 1, and then stretch it.",
            lambda batch: batch.reshape(len(batch), 3, *batch.shape[1:]),
        ),
    ],
    hints=(
        "Two steps: make room for a channel axis, then let it show the same cells three times.",
        "`unsqueeze` adds an axis of size 1, and `expand` stretches one without copying.",
        "Get to `(N, 1, H, W)` first. Then give `expand` four sizes, `-1` for those that stay.",
    ),
)

editable_copies = Exercise(
    "editable_copies",
    level="core",
    kind="repair",
    section="expand and repeat",
    rules=[Rule.NO_LOOPS, Rule.COPY, Rule.SEPARATE_ELEMENTS],
    example={"image": tensor([[1.0, 2.0, 3.0]]), "n": 2},
    edges={
        "a single copy": {"image": numbered(2, 3).float(), "n": 1},
        "a square uint8 image": {"image": numbered(2, 2), "n": 2},
        "an image of one pixel": {"image": tensor([[-1.5]]), "n": 3},
    },
    random=lambda draw: {"image": pixels(draw, 2), "n": draw.size()},
    oracle=lambda image, n: as_tensor([image] * n, image.dtype),
    mistakes=[
        Mistake(
            "one_copy_expanded",
            "You made one copy and showed it `n` times: after `expand`, all the images are the "
            "same cells, so editing one edits all. The copying must happen when the images are "
            "multiplied, or after that.",
            lambda image, n: image.clone().expand(n, -1, -1),
            section="Writing into an expanded tensor",
        ),
        Mistake(
            "nothing_copied",
            "Nothing has been copied: every image in your result is a view of the input's own "
            "cells. `expand` is for reading only.",
            lambda image, n: image.expand(n, -1, -1),
        ),
        Mistake(
            "contiguous_is_no_copy",
            "For `n = 1` your result is still the input's memory. `contiguous()` copies only "
            "when the order is wrong, and here it was right. Use a method that always copies.",
            lambda image, n: image.expand(n, -1, -1).contiguous(),
            section="Making a real copy",
        ),
        Mistake(
            "sizes_for_counts",
            "You gave `repeat` sizes, as for `expand`. It takes how many times to lay out each "
            "axis, so an axis that stays as it is gets a 1.",
            [
                lambda image, n: image.repeat(n, *image.shape),
                lambda image, n: image.repeat(n, -1, -1),
            ],
        ),
        Mistake(
            "no_new_axis",
            "Your copies are joined into one tall image. They need an axis of their own in "
            "front: `repeat` makes one if you give it three counts.",
            lambda image, n: image.repeat(n, 1),
        ),
        Mistake(
            "too_few_counts",
            "`repeat` needs a count for every axis of the result: one for the new axis, one for "
            "the rows and one for the columns.",
            lambda image, n: image.repeat(n),
        ),
    ],
    hints=(
        "Run the example, and look at the result with `pictures.memory`. How many cells are there?",
        "`expand` gives the new axis stride 0. Which method really lays the numbers out again?",
        "Use `repeat` with three counts: `n` for the new axis, and once for each of the others.",
    ),
)
