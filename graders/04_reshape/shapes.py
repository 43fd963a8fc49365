"""Lesson 4: changing a shape, and reordering axes."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, tensor

from tensorcourse.grading import Draw, Exercise, Mistake, Rule, as_tensor


def counting(*shape: int) -> Tensor:
    return torch.arange(float(math.prod(shape))).reshape(shape)


def reshape_or_view(sizes: Callable[[Tensor], Sequence[int]]) -> list[Callable[[Tensor], Tensor]]:
    """The two spellings of one slip. They behave differently on non-contiguous inputs."""
    return [lambda batch: batch.reshape(sizes(batch)), lambda batch: batch.view(sizes(batch))]


def three_sizes(batch: Tensor) -> tuple[int, int]:
    n, h, w = batch.shape
    return n, h * w


flatten_batch = Exercise(
    "flatten_batch",
    level="warm-up",
    section="Keep the batch axis",
    rules=[Rule.NO_LOOPS],
    example={"batch": counting(2, 2, 3)},
    edges={
        "a single sample": {"batch": counting(1, 2, 3) - 2.5},
        "samples that are already flat": {"batch": counting(3, 2)},
        "one number per sample": {"batch": counting(3, 1, 1)},
        "four axes": {"batch": counting(2, 3, 2, 2)},
        "six axes": {"batch": counting(2, 1, 2, 1, 3, 2)},
        "two 8 by 8 images": {"batch": counting(2, 8, 8)},
    },
    random=lambda draw: {"batch": draw.floats(*draw.shape(draw.choice([3, 4, 2, 3])))},
    oracle=lambda batch: as_tensor([list(sample.flat) for sample in batch], "float32"),
    mistakes=[
        Mistake(
            "flattened_everything",
            "You ran all the samples together into one line. Axis 0 says which sample is which, "
            "so it must stay: merge only the axes after it.",
            reshape_or_view(lambda batch: [-1]),
        ),
        Mistake(
            "one_row_for_all",
            "You put the whole batch in a single row. There should be one row per sample, so the "
            "first size is the input's first size.",
            reshape_or_view(lambda batch: (1, -1)),
        ),
        Mistake(
            "view_of_any_layout",
            "`view` works only when the strides allow the new shape, and this batch is not "
            "contiguous. Use the method that copies when it has to.",
            lambda batch: batch.view(batch.shape[0], -1),
            section="view and reshape",
        ),
        Mistake(
            "fixed_row_length",
            "Your rows always have 64 numbers, which suits only 8 by 8 images. State the size "
            "that you do know, the number of samples, and let `-1` be the length of a row.",
            [
                *reshape_or_view(lambda batch: (-1, 64)),
                lambda batch: batch.reshape(len(batch), 64),
            ],
            section="Writing a size in by hand",
        ),
        Mistake(
            "kept_the_last_axis",
            "You kept the last axis and merged the others, so the number of samples changed. "
            "It is the first axis that must stay.",
            reshape_or_view(lambda batch: (-1, batch.shape[-1])),
        ),
        Mistake(
            "sizes_exchanged",
            "Your shape is `(rest, N)`, so each row holds N numbers, not one sample. The number "
            "of samples comes first, and the `-1` second.",
            reshape_or_view(lambda batch: (-1, len(batch))),
        ),
        Mistake(
            "three_axes_assumed",
            "Your code counts on three axes, `(N, H, W)`, but a batch may have any number from two "
            "up. You need only the first size: let torch work out the rest.",
            [
                *reshape_or_view(three_sizes),
                *reshape_or_view(lambda batch: (len(batch), batch.shape[1] * batch.shape[2])),
                lambda batch: batch.reshape(-1, batch.shape[1] * batch.shape[2]),
                lambda batch: batch.flatten(1, 2),
                lambda batch: batch.flatten(-2),
            ],
        ),
        Mistake(
            "started_too_late",
            "You merged from axis 2 on, which leaves axis 1 standing. Axes count from 0, and only "
            "axis 0 should be left alone.",
            lambda batch: batch.flatten(2),
        ),
        Mistake(
            "squeezed_the_batch",
            "You lose an axis when there is one sample, or one number per sample. A bare "
            "`squeeze()` removes every axis of size 1, and the result must always have two axes.",
            [lambda batch: batch.flatten(1).squeeze(), lambda batch: batch.squeeze().flatten(1)],
            section="Squeezing without a dim",
        ),
    ],
    hints=(
        "One size must come through unchanged. Which, and where can you read it?",
        "`reshape` works out one size if you write `-1`. `flatten` can start at a later axis.",
        "Reshape to two sizes: `batch.shape[0]`, and then whatever is left.",
    ),
)


def images_to_mirror(draw: Draw) -> dict[str, object]:
    shape = draw.shape(3)
    pixels = draw.ints(*shape, low=0, high=255, dtype=torch.uint8)
    return {"batch": draw.choice([pixels, draw.floats(*shape)])}


mirror_images = Exercise(
    "mirror_images",
    level="warm-up",
    kind="debug",
    section="Reversing with flip",
    rules=[Rule.NO_LOOPS],
    example={"batch": counting(1, 2, 3) + 1},
    edges={
        "two square uint8 images": {"batch": counting(2, 2, 2).to(torch.uint8)},
        "images one pixel wide": {"batch": counting(2, 3, 1)},
        "an image one pixel high": {"batch": counting(1, 1, 4)},
    },
    random=images_to_mirror,
    oracle=lambda batch: as_tensor(batch[:, :, ::-1], batch.dtype),
    mistakes=[
        Mistake(
            "negative_step",
            "A slice is a view, and torch has no negative strides, so a slice cannot step "
            "backwards. Use the method that makes a reversed copy.",
            lambda batch: batch[:, :, ::-1],
        ),
        Mistake(
            "upside_down",
            "You turned the images upside down. In a batch, axis 1 counts the rows, and that is "
            "the axis that `flip(1)` and `fliplr` reverse. Left and right lie along W.",
            lambda batch: batch.flip(1),
        ),
        Mistake(
            "reversed_the_batch",
            "You reversed the order of the images and left each one as it was. Axis 0 counts the "
            "images; left and right lie along W.",
            lambda batch: batch.flip(0),
        ),
        Mistake(
            "flipped_too_much",
            "You exchanged left and right, and also top and bottom. Reverse only the W axis.",
            [lambda batch: batch.flip(1, 2), lambda batch: batch.flip(0, 1, 2)],
        ),
        Mistake(
            "took_one_column",
            "Here `-1` means the last column, so you keep or drop that column and reverse nothing. "
            "No slice can reverse a tensor, but there is a method that does.",
            [
                lambda batch: batch[:, :, -1],
                lambda batch: batch[:, :, -1:],
                lambda batch: batch[:, :, :-1],
            ],
        ),
        Mistake(
            "flip_arguments",
            "`flip` is the right tool, but it wants its axes as `dims`, a list: write "
            "`batch.flip([axis])`. As a method it also takes a bare number, with no keyword.",
            [
                lambda batch: torch.flip(batch, 2),  # type: ignore[arg-type]
                lambda batch: torch.flip(batch, dims=2),  # type: ignore[arg-type]
                lambda batch: batch.flip(dim=2),
            ],
        ),
    ],
    hints=(
        "A slice only sets strides and an offset. What stride would walk backwards?",
        "`flip(dim)` makes a copy that is reversed along one axis.",
        "Call `batch.flip(...)` with the number of the W axis in `(N, H, W)`.",
    ),
)

pooled_to_table = Exercise(
    "pooled_to_table",
    level="warm-up",
    kind="repair",
    section="Axes of size 1",
    rules=[Rule.NO_LOOPS],
    example={"pooled": counting(2, 3, 1, 1)},
    edges={
        "a single sample": {"pooled": counting(1, 3, 1, 1)},
        "a single channel": {"pooled": counting(3, 1, 1, 1)},
        "one sample of one channel": {"pooled": tensor([[[[-2.5]]]])},
    },
    random=lambda draw: {"pooled": draw.floats(*draw.shape(2), 1, 1)},
    oracle=lambda pooled: as_tensor(pooled[:, :, 0, 0], "float32"),
    mistakes=[
        Mistake(
            "squeezed_every_axis",
            "A bare `squeeze()` removes every axis of size 1, and N or C can be 1 too. Say which "
            "axes should go.",
            lambda pooled: pooled.squeeze(),
        ),
        Mistake(
            "one_axis_left",
            "One of the two axes of size 1 is still there. `squeeze(dim)` removes one axis at "
            "most, and there are two to remove.",
            lambda pooled: pooled.squeeze(2),
        ),
        Mistake(
            "axes_renumbered",
            "You asked for axis 3 when only three axes were left. Removing an axis renumbers the "
            "ones after it, so remove the last one first.",
            lambda pooled: pooled.squeeze(2).squeeze(3),
        ),
        Mistake(
            "squeezed_the_front",
            "You squeezed N or C, which should stay, and `squeeze(dim)` silently does nothing "
            "unless that size is 1. The axes that must go are the last two.",
            [
                lambda pooled: pooled.squeeze(0),
                lambda pooled: pooled.squeeze(1),
                lambda pooled: pooled.squeeze(1).squeeze(1),
            ],
        ),
        Mistake(
            "sizes_of_the_example",
            "You wrote in a size from the example, but N and C differ from call to call. Read "
            "them from `pooled.shape`, or remove the last two axes.",
            [
                lambda pooled: pooled.reshape(2, 3),
                lambda pooled: pooled.reshape(-1, 3),
                lambda pooled: pooled.reshape(2, -1),
            ],
        ),
        Mistake(
            "merged_every_axis",
            "You ran all the samples together into one vector. Keep axis 0, and merge only the "
            "axes after it.",
            lambda pooled: pooled.flatten(),
            section="Keep the batch axis",
        ),
    ],
    hints=(
        "The last batch of a dataset can be very small. What shape comes back then?",
        "`squeeze` takes a `dim`, and then touches no other axis.",
        "Squeeze axis 3, and then axis 2.",
    ),
)

channels_first = Exercise(
    "channels_first",
    level="core",
    section="Any order with permute",
    rules=[Rule.NO_LOOPS, Rule.VIEW],
    example={"batch": (counting(1, 2, 3, 1) + 1) * tensor([1.0, 10.0])},
    edges={
        "all sizes equal": {"batch": counting(2, 2, 2, 2)},
        "a square image with three channels": {"batch": counting(1, 2, 2, 3)},
        "a single channel": {"batch": counting(2, 2, 3, 1)},
        "images of one pixel": {"batch": counting(2, 1, 1, 3)},
        "three rows and four channels": {"batch": counting(1, 3, 2, 4)},
    },
    random=lambda draw: {"batch": draw.floats(*draw.shape(4))},
    oracle=lambda batch: as_tensor(np.moveaxis(batch, 3, 1), "float32"),
    mistakes=[
        Mistake(
            "reshaped_to_swap",
            "The shape is right, but the channels are scrambled. `reshape` and `view` keep the "
            "reading order and only cut it up anew. Here whole axes must change places.",
            reshape_or_view(lambda batch: [batch.shape[axis] for axis in (0, 3, 1, 2)]),
            section="Swapping two axes",
        ),
        Mistake(
            "rows_and_columns_swapped",
            "You got `(N, C, W, H)`: exchanging C with H sends H to the end, so every image is "
            "transposed. Three axes have to move, and H must stay in front of W.",
            lambda batch: batch.transpose(1, 3),
        ),
        Mistake(
            "permuted_backwards",
            "You got `(N, W, C, H)`. The arguments of `permute` do not say where each axis goes. "
            "They say, for each place in the result, which old axis comes there.",
            lambda batch: batch.permute(0, 2, 3, 1),
        ),
        Mistake(
            "channels_before_batch",
            "You put the channels in front of the batch axis. N stays first, and C comes second.",
            [lambda batch: batch.permute(3, 0, 1, 2), lambda batch: batch.transpose(0, 3)],
        ),
        Mistake(
            "channels_moved_one_place",
            "You got `(N, H, C, W)`: the channel axis has moved only one place. It must pass both "
            "W and H.",
            lambda batch: batch.transpose(2, 3),
        ),
        Mistake(
            "sizes_for_axes",
            "You gave `permute` the sizes of the axes. It wants their numbers: 0, 1, 2 and 3, in "
            "the new order.",
            lambda batch: batch.permute([batch.shape[axis] for axis in (0, 3, 1, 2)]),
        ),
        Mistake(
            "axes_for_sizes",
            "You gave axis numbers to `reshape` or `view`, which read them as sizes. The method "
            "that takes axis numbers and reorders the axes is `permute`.",
            lambda batch: batch.reshape(0, 3, 1, 2),
        ),
        Mistake(
            "batch_axis_left_out",
            "You gave `permute` only three axes. It needs all four, each once, and that "
            "includes the batch axis, which stays where it is.",
            lambda batch: batch.permute(2, 0, 1),
        ),
        Mistake(
            "transpose_of_four",
            "In torch, `transpose` exchanges exactly two axes. The method that takes a whole new "
            "order is `permute`.",
            [
                lambda batch: batch.transpose(0, 3, 1, 2),
                lambda batch: batch.transpose((0, 3, 1, 2)),
            ],
        ),
    ],
    hints=(
        "Each axis stays whole and only changes its place. Is that a reshape, or a swap?",
        "`permute` takes the old axis numbers in the order that you want them, and gives a view.",
        "Write 0, 1, 2, 3 under N, H, W, C. Then read off the numbers under N, C, H, W.",
    ),
)


def recording(draw: Draw) -> dict[str, object]:
    length, channels = draw.shape(2)
    return {"samples": draw.floats(length * channels), "channels": channels}


deinterleave = Exercise(
    "deinterleave",
    level="core",
    kind="repair",
    section="Swapping two axes",
    rules=[Rule.NO_LOOPS],
    example={"samples": tensor([1.0, 10.0, 2.0, 20.0, 3.0, 30.0]), "channels": 2},
    edges={
        "a single channel": {"samples": counting(3), "channels": 1},
        "one reading per channel": {"samples": counting(3), "channels": 3},
        "as many readings as channels": {"samples": counting(9), "channels": 3},
    },
    random=recording,
    oracle=lambda samples, channels: as_tensor(
        [samples[channel::channels] for channel in range(channels)], "float32"
    ),
    mistakes=[
        Mistake(
            "reshaped_to_swap",
            "Your first row is simply the start of the recording, with all the channels mixed: "
            "`reshape` keeps the reading order. Split the line into the shape that it really "
            "has, and then swap the axes.",
            lambda samples, channels: samples.reshape(channels, -1),
        ),
        Mistake(
            "swap_missing",
            "Your split is right: each row is one moment, and each column one channel. Now the "
            "two axes have to change places.",
            lambda samples, channels: samples.reshape(-1, channels),
        ),
        Mistake(
            "split_backwards",
            "You swapped the axes, but the split before it is the wrong way round. The channel "
            "changes fastest along the line, so `channels` is the last size of the split.",
            lambda samples, channels: samples.reshape(channels, -1).t(),
            section="Splitting and merging axes",
        ),
    ],
    hints=(
        "Run it on the example. Which numbers land in the first row, and why those?",
        "`reshape` puts neighbours in one row, and here neighbours belong to one moment. It takes "
        "a `reshape` and a transpose.",
        "Reshape to `(T, channels)` first, with `-1` for T.",
    ),
)
