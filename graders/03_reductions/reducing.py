"""Lesson 3: choosing the axes that disappear."""

import numpy as np
import torch
from torch import tensor

from tensorcourse.grading import Exercise, Mistake, Rule, as_tensor


def squares(*shape: int) -> torch.Tensor:
    """0, 1, 4, 9, ...: unevenly spaced, so that no two ways of reducing them agree by chance."""
    return torch.arange(float(np.prod(shape))).reshape(shape) ** 2


row_sums = Exercise(
    "row_sums",
    level="warm-up",
    section="The axis that disappears",
    rules=[Rule.NO_LOOPS],
    example={"x": tensor([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])},
    edges={
        "a single row": {"x": tensor([[1.5, -2.0, 4.0, 0.5, -1.0, 3.0]])},
        "a single column": {"x": tensor([[2.0], [-3.0], [0.5], [7.0]])},
        "a square table": {"x": tensor([[1.0, 2.0], [30.0, 40.0]])},
        "a row of zeros": {"x": tensor([[0.0, 0.0, 0.0], [1.0, 0.0, -1.0]])},
        "long rows": {"x": squares(2, 70) / 100},
    },
    random=lambda draw: {"x": draw.floats(*draw.shape(2))},
    oracle=lambda x: as_tensor([sum(row) for row in x.tolist()], "float32"),
    mistakes=[
        Mistake(
            "summed_columns",
            "You summed down the columns: `dim=0` removes the row axis. You want one number per "
            "row, so the column axis is the one that must go.",
            [lambda x: x.sum(dim=0), lambda x: x.sum(dim=0, keepdim=True)],
        ),
        Mistake(
            "summed_everything",
            "Without a `dim`, `sum` adds up the whole table into one number. Name the one axis "
            "that should disappear.",
            [lambda x: x.sum(), lambda x: x.sum().item()],
        ),
        Mistake(
            "kept_the_axis",
            "Your sums are right, but they stand in a column of shape `(R, 1)`: `keepdim=True` "
            "keeps the reduced axis, and here it should go.",
            lambda x: x.sum(dim=1, keepdim=True),
            section="keepdim",
        ),
        Mistake(
            "summed_one_row",
            "Your result is the sum of just one row or column. No indexing is needed: with a "
            "`dim`, `sum` gives the sums of all the rows at once.",
            [lambda x: x[0].sum(), lambda x: x[1].sum(), lambda x: x[:, 0].sum()],
        ),
        Mistake(
            "running_totals",
            "You returned running totals, one for every element. A reduction such as `sum` gives "
            "only the final total of each row, and the axis disappears.",
            lambda x: x.cumsum(dim=1),
        ),
        Mistake(
            "fixed_row_length",
            "You added the first three columns, which suits only the example. A row can have any "
            "length: let `sum` run along the whole axis.",
            lambda x: x[:, 0] + x[:, 1] + x[:, 2],
        ),
    ],
    hints=(
        "The result has one number per row. Which of the two axes is gone from its shape?",
        "`sum` takes a `dim`: the axis to add along, which disappears.",
        "`(R, C)` must become `(R,)`, so call `x.sum(dim=...)` with the number of the C axis.",
    ),
)

mean_image = Exercise(
    "mean_image",
    level="warm-up",
    section="The axis that disappears",
    rules=[Rule.NO_LOOPS],
    example={
        "batch": tensor([[[0.0, 2.0, 4.0], [6.0, 8.0, 1.0]], [[2.0, 2.0, 0.0], [0.0, 4.0, 9.0]]])
    },
    edges={
        "a single image": {"batch": squares(1, 3, 4) - 20},
        "images with one row": {"batch": squares(3, 1, 5)},
        "images with one column": {"batch": squares(4, 4, 1)},
        "three equal sizes": {"batch": squares(3, 3, 3)},
        "a large batch": {"batch": squares(70, 1, 2) / 100},
    },
    random=lambda draw: {"batch": draw.floats(*draw.shape(3))},
    oracle=lambda batch: as_tensor(sum(batch.astype(float)) / len(batch), "float32"),
    mistakes=[
        Mistake(
            "mean_of_each_image",
            "You averaged the pixels of each image, which leaves one number per image. `dim` names "
            "the axes that disappear, not the ones to keep: here the rows and columns must stay.",
            [lambda batch: batch.mean(dim=(1, 2)), lambda batch: batch.mean((1, 2), keepdim=True)],
        ),
        Mistake(
            "averaged_inside_images",
            "You averaged along an axis inside each image, so the N images are still apart. The "
            "axis that must disappear is the one that counts the images, and axes count from 0.",
            [
                lambda batch: batch.mean(dim=1),
                lambda batch: batch.mean(dim=2),
                lambda batch: batch.mean(dim=1, keepdim=True),
                lambda batch: batch.mean(dim=2, keepdim=True),
            ],
        ),
        Mistake(
            "averaged_everything",
            "You merged all the pixels of all the images into one number. Give the reduction a "
            "`dim`, so that only one axis disappears.",
            [
                lambda batch: batch.mean(),
                lambda batch: batch.mean().item(),
                lambda batch: batch.sum() / len(batch),
            ],
        ),
        Mistake(
            "sum_for_mean",
            "You added the images up along the right axis, but did not divide by their number. "
            "`mean` does both.",
            lambda batch: batch.sum(dim=0),
        ),
        Mistake(
            "wrong_count",
            "You added the images up, then divided by something other than their number. Each "
            "total is made of N values, and N is `batch.shape[0]`; `mean` counts them for you.",
            [
                lambda batch: batch.sum(dim=0) / batch.numel(),
                lambda batch: batch.sum(dim=0) / batch.shape[1],
                lambda batch: batch.sum(dim=0) / batch.shape[2],
                lambda batch: batch.sum(dim=0) / 2,
                lambda batch: batch.sum(dim=0) / (len(batch) - 1),
            ],
        ),
        Mistake(
            "rounded_down",
            "Your means are rounded down to whole numbers, as `//` does. `/` keeps the fractions.",
            lambda batch: batch.sum(dim=0) // len(batch),
        ),
        Mistake(
            "used_some_images",
            "Your result comes from only one or two of the images. All N must count, however many "
            "there are: reduce the axis instead of indexing it.",
            [lambda batch: batch[0], lambda batch: (batch[0] + batch[1]) / 2],
        ),
        Mistake(
            "median_for_mean",
            "You took each pixel's median, the middle one of its values. The mean is their sum "
            "divided by their number.",
            lambda batch: batch.median(dim=0).values,
        ),
    ],
    hints=(
        "Compare `(N, H, W)` with `(H, W)`. Which axis is gone?",
        "`mean` takes a `dim`, just as `sum` does.",
        "Call `batch.mean(dim=...)` with the number of the N axis. Axes count from 0.",
    ),
)

row_ranges = Exercise(
    "row_ranges",
    level="warm-up",
    kind="debug",
    section="max gives a pair",
    rules=[Rule.NO_LOOPS],
    example={"x": tensor([[2.0, 9.0, 4.0], [-1.0, -3.0, 2.0]])},
    edges={
        "a single row, all negative": {"x": tensor([[-4.0, -1.5, -9.0, -2.0, -3.0, -6.0, -5.0]])},
        "a single column": {"x": tensor([[2.0], [-3.0], [0.5], [7.0]])},
        "a square table": {"x": tensor([[5.0, 5.0, 1.0], [3.0, 3.0, 3.0], [0.0, 8.0, 2.0]])},
    },
    random=lambda draw: {"x": draw.floats(*draw.shape(2))},
    oracle=lambda x: as_tensor([max(row) - min(row) for row in x.tolist()], "float32"),
    mistakes=[
        Mistake(
            "subtracted_pairs",
            "With a `dim`, `max` and `min` each return a pair: the values, and where they were "
            "found. A pair cannot take part in a subtraction, so take the values out of both.",
            [
                lambda x: x.max(dim=1) - x.min(dim=1),
                lambda x: x.max(dim=1).values - x.min(dim=1),
                lambda x: x.max(dim=1) - x.min(dim=1).values,
            ],
        ),
        Mistake(
            "values_of_a_tensor",
            "Only the pair from `max` or `min` with a `dim` has `.values` to take. `amax` and "
            "`amin` already return the plain tensor, so leave `.values` off.",
            lambda x: x.amax(dim=1).values - x.amin(dim=1).values,
        ),
        Mistake(
            "subtracted_positions",
            "You subtracted the positions of the largest and smallest values. Those are the second "
            "half of each pair; the values themselves are the first.",
            lambda x: x.argmax(dim=1) - x.argmin(dim=1),
        ),
        Mistake(
            "range_of_everything",
            "Without a `dim` the error goes away, but `max` and `min` then look at the whole "
            "table. Each row needs its own largest and smallest value, so keep `dim` in both.",
            [
                lambda x: x.max() - x.min(),
                lambda x: x.amax(dim=1) - x.min(),
                lambda x: x.max() - x.amin(dim=1),
            ],
        ),
        Mistake(
            "ranges_of_columns",
            "You found the range of each column. `dim=0` removes the row axis; the starter's `dim` "
            "was right.",
            lambda x: x.amax(dim=0) - x.amin(dim=0),
            section="The axis that disappears",
        ),
    ],
    hints=(
        "The error names the types of the two things that were subtracted. Are they tensors?",
        "Print `x.max(dim=1)` for a small table. It has two named parts.",
        "Take `.values` from both results, or use `amax` and `amin`.",
    ),
)

channel_means = Exercise(
    "channel_means",
    level="core",
    section="Negative dims and several dims",
    rules=[Rule.NO_LOOPS],
    example={
        "batch": tensor(
            [
                [[[1.0, 3.0]], [[10.0, 20.0]], [[0.0, 0.0]]],
                [[[5.0, 7.0]], [[30.0, 60.0]], [[0.0, 4.0]]],
            ]
        )
    },
    edges={
        "a single image": {"batch": squares(1, 2, 3, 4) - 100},
        "a single channel": {"batch": squares(2, 1, 3, 4)},
        "images of one pixel": {"batch": squares(4, 5, 1, 1)},
        "four equal sizes": {"batch": squares(2, 2, 2, 2)},
        "transposed images": {"batch": squares(2, 3, 3, 2).mT},
        "a large batch": {"batch": squares(70, 2, 1, 1) / 100},
    },
    random=lambda draw: {"batch": draw.floats(*draw.shape(4))},
    oracle=lambda batch: as_tensor(
        [np.mean(batch[:, channel], dtype=float) for channel in range(batch.shape[1])], "float32"
    ),
    mistakes=[
        Mistake(
            "reduced_the_channels",
            "You averaged the channels away. `dim` names the axes that disappear, and the channel "
            "axis is the only one that should stay: list all the others.",
            [lambda batch: batch.mean(dim=1), lambda batch: batch.mean(dim=(1, 2, 3))],
            section="The axis that disappears",
        ),
        Mistake(
            "means_of_each_image",
            "You have channel means for each image separately, shape `(N, C)`. The task wants them "
            "over the whole batch, so the image axis must disappear too.",
            lambda batch: batch.mean(dim=(2, 3)),
        ),
        Mistake(
            "pixel_axes_left",
            "You averaged over the images, but not over both of their pixel axes. Three axes have "
            "to disappear, and `dim` accepts a tuple.",
            [
                lambda batch: batch.mean(dim=0),
                lambda batch: batch.mean(dim=(0, 2)),
                lambda batch: batch.mean(dim=(0, 3)),
            ],
        ),
        Mistake(
            "kept_a_pixel_axis",
            "The axis that you have left is H or W, not C, which is axis 1. If you reduce in "
            "steps, the remaining axes are numbered afresh after each; one call with a tuple of "
            "dims avoids that.",
            [lambda batch: batch.mean(dim=(0, 1, 2)), lambda batch: batch.mean(dim=(0, 1, 3))],
        ),
        Mistake(
            "axes_renumbered",
            "You asked for an axis that is no longer there. After each reduction the remaining "
            "axes are numbered afresh. Name all three in one tuple, or work from the last axis to "
            "the first.",
            [
                lambda batch: batch.mean(dim=0).mean(dim=2).mean(dim=3),
                lambda batch: batch.mean(dim=0).mean(dim=1).mean(dim=2),
                lambda batch: batch.mean(dim=0).mean(dim=(2, 3)),
            ],
        ),
        Mistake(
            "averaged_everything",
            "You averaged the whole batch into one number. Tell `mean` which axes should "
            "disappear, so that the channels stay apart.",
            [lambda batch: batch.mean(), lambda batch: batch.mean().item()],
        ),
        Mistake(
            "wrong_count",
            "Your totals are right, but each is made of N * H * W values, and you did not divide "
            "by that number. `mean` counts them for you.",
            [
                lambda batch: batch.sum(dim=(0, 2, 3)),
                lambda batch: batch.sum(dim=(0, 2, 3)) / len(batch),
                lambda batch: batch.sum(dim=(0, 2, 3)) / batch.numel(),
                lambda batch: batch.mean(dim=(2, 3)).sum(dim=0),
            ],
        ),
        Mistake(
            "first_image_only",
            "These are the channel means of the first image alone. All N images must count: "
            "reduce that axis instead of indexing it.",
            lambda batch: batch[0].mean(dim=(1, 2)),
        ),
        Mistake(
            "three_channels_only",
            "Your code expects exactly three channels, as in the example. C can be any size: "
            "reduce the other axes, and all the channels are handled at once.",
            lambda batch: torch.stack([batch[:, channel].mean() for channel in range(3)]),
        ),
        Mistake(
            "reshape_mixed_channels",
            "Reshaping does not gather a channel's pixels: it keeps their order, so each of your "
            "groups mixes several channels. No reshaping is needed, as `dim` accepts a tuple.",
            [
                lambda batch: batch.reshape(batch.shape[1], -1).mean(dim=1),
                lambda batch: batch.reshape(-1, batch.shape[1]).mean(dim=0),
                lambda batch: batch.view(batch.shape[1], -1).mean(dim=1),
                lambda batch: batch.view(-1, batch.shape[1]).mean(dim=0),
            ],
        ),
    ],
    hints=(
        "Cross out axes of `(N, C, H, W)` until only `(C,)` is left. Which positions went?",
        "`dim` can be a tuple, and then all the axes in it disappear together.",
        "Call `batch.mean(dim=(...))` with the three axis numbers other than 1.",
    ),
)
