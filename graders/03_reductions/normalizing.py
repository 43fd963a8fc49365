"""Lesson 3: reducing a tensor, and broadcasting the result back against it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, tensor

from tensorcourse.data import load_digits
from tensorcourse.grading import Draw, Exercise, Mistake, Rule, Tolerance, as_tensor

DIGITS, _ = load_digits()
# Longer than the squares, so that a learner who forgot keepdim is shown a square.
COLUMN = tensor([[2.0], [3.0], [0.5], [7.0], [1.0]])

center_rows = Exercise(
    "center_rows",
    level="core",
    kind="repair",
    section="keepdim",
    rules=[Rule.NO_LOOPS],
    example={"x": tensor([[1.0, 3.0], [10.0, 30.0]])},
    edges={"a single row": {"x": tensor([[1.0, 2.0, 6.0]])}, "a single column": {"x": COLUMN}},
    random=lambda draw: {"x": draw.floats(*draw.shape(2))},
    oracle=lambda x: as_tensor([row - sum(row) / len(row) for row in x], "float32"),
    mistakes=[
        Mistake(
            "means_met_columns",
            "Your means lie side by side, shape `(R,)` or `(1, R)`, so they were lined up with "
            "the columns. On a square table that raises no error. They must be a column, `(R, "
            "1)`: keep the reduced axis.",
            lambda x: x - x.mean(dim=1),
        ),
        Mistake(
            "centered_columns",
            "With `dim=0` the shapes fit, but those are the means of the columns. The starter had "
            "the right means; it is their shape that has to change.",
            lambda x: x - x.mean(dim=0),
        ),
        Mistake(
            "centered_everything",
            "You subtracted the mean of the whole table. Each row needs its own mean, so `mean` "
            "needs a `dim`.",
            lambda x: x - x.mean(),
        ),
    ],
    hints=(
        "Write down the shapes on both sides of the minus sign, lined up from the right.",
        "The means should have shape `(R, 1)`.",
        "Give `mean` one more argument: `keepdim`.",
    ),
)

normalize_rows = Exercise(
    "normalize_rows",
    level="core",
    section="keepdim",
    rules=[Rule.NO_LOOPS],
    example={"x": tensor([[1.0, 1.0, 2.0], [2.0, 5.0, 3.0]])},
    edges={
        "a square table": {"x": tensor([[1.0, 1.0], [2.0, 6.0]])},
        "a single row": {"x": tensor([[1.0, 2.0, 3.0, 4.0, 10.0]])},
        "a single column": {"x": COLUMN},
        "sums far below 1": {"x": tensor([[0.0002, 0.0003, 0.0005], [0.2, 0.1, 0.1]])},
    },
    random=lambda draw: {"x": draw.floats(*draw.shape(2), low=0.5, high=9.0)},
    oracle=lambda x: as_tensor([row / sum(row) for row in x], "float32"),
    mistakes=[
        Mistake(
            "sums_met_columns",
            "Your row sums have shape `(R,)`, which acts as a row, so they were lined up with the "
            "columns: each column is divided by some row's sum. On a square table that raises no "
            "error. Keep the reduced axis.",
            lambda x: x / x.sum(dim=1),
        ),
        Mistake(
            "normalized_columns",
            "You divided by the sums of the columns: `dim=0` removes the row axis. You need one "
            "sum for each row.",
            [lambda x: x / x.sum(dim=0), lambda x: x / x.sum(dim=0)[:, None]],
            section="The axis that disappears",
        ),
        Mistake(
            "divided_by_total",
            "You divided by the sum of the whole table, so all the rows together add up to 1. "
            "Each row needs its own sum: give `sum` a `dim`.",
            lambda x: x / x.sum(),
            section="The axis that disappears",
        ),
        Mistake(
            "other_divisor",
            "You divided each row by its mean, its largest value or its length as a vector. The "
            "shapes are right, but only dividing by the sum makes a row add up to 1.",
            [
                lambda x: x / x.mean(dim=1, keepdim=True),
                lambda x: x / x.amax(dim=1, keepdim=True),
                lambda x: x / x.norm(dim=1, keepdim=True),
            ],
        ),
        Mistake(
            "other_normalization",
            "'Normalize' has several meanings, and you used another one: you subtracted something "
            "from each row. Here nothing is subtracted; each row is only divided by its sum.",
            [
                lambda x: x - x.mean(1, keepdim=True),
                lambda x: (x - x.mean(1, keepdim=True)) / x.std(1, keepdim=True),
                lambda x: (x - x.amin(1, True)) / (x.amax(1, True) - x.amin(1, True)),
            ],
        ),
        Mistake(
            "one_divisor_for_all",
            "You divided every row by the same number. Each row needs its own sum, so the divisor "
            "should be a column of R numbers.",
            [lambda x: x / x[0].sum(), lambda x: x / x.max(), lambda x: x / x.shape[1]],
        ),
        Mistake(
            "softmax_for_shares",
            "That is the softmax. Its rows add up to 1 too, but it applies `exp` first, which "
            "changes the proportions. Divide the values themselves by their sum.",
            lambda x: x.softmax(dim=1),
        ),
        Mistake(
            "other_operation",
            "You have the right sums, but you did not divide `x` by them with `/`. Check the "
            "operator and which side of it `x` is on; `//` rounds down to a whole number.",
            [
                lambda x: x // x.sum(dim=1, keepdim=True),
                lambda x: x.sum(dim=1, keepdim=True) / x,
                lambda x: x - x.sum(dim=1, keepdim=True),
                lambda x: x * x.sum(dim=1, keepdim=True),
                lambda x: x.sum(dim=1, keepdim=True),
                lambda x: x.sum(dim=1),
            ],
        ),
        Mistake(
            "guarded_the_sum",
            "You changed the sums before dividing, perhaps to guard against 0, and your rows now "
            "add up to less than 1. The values are positive, so no guard is needed.",
            [
                lambda x: x / x.sum(dim=1, keepdim=True).clamp(min=1),
                lambda x: x / (x.sum(dim=1, keepdim=True) + 1),
                lambda x: x / (x.sum(dim=1, keepdim=True) + 1e-3),
                lambda x: x / (x.sum(dim=1, keepdim=True) + 1e-5),
                lambda x: x / (x.sum(dim=1, keepdim=True) + 1e-6),
            ],
        ),
    ],
    hints=(
        "There are two steps: find each row's sum, then divide. What shape must the sums have, so "
        "that each is stretched along its own row?",
        "They must be a column, `(R, 1)`. One argument of `sum` leaves a 1 where the axis was.",
        "Divide `x` by `x.sum(...)`, with the `dim` of `row_sums` and `keepdim=True`.",
    ),
)


def digit_windows(draw: Draw) -> dict[str, Tensor]:
    """A window on a few digits. It starts in the ink, and wraps round if it is large."""
    count, height, width = draw.shape(3)
    rows, columns = (torch.arange(height) + 2) % 8, (torch.arange(width) + 2) % 8
    windows = DIGITS[draw.indices(count, len(DIGITS))][:, rows][:, :, columns]
    # Constant pixels are blanked: those that are not 0 are left to the edge cases.
    return {"images": windows * (windows != windows[0]).any(dim=0)}


def standardized(images: Any) -> object:
    result = np.zeros(images.shape)
    for row, column in np.ndindex(images.shape[1:]):
        values = images[:, row, column].tolist()
        mean = sum(values) / len(values)
        if variance := sum((value - mean) ** 2 for value in values) / (len(values) - 1):
            result[:, row, column] = [(value - mean) / variance**0.5 for value in values]
    return as_tensor(result, "float32")


def standardize_along(
    images: Tensor, dim: int | tuple[int, ...] | None, *, floor: float = 1e-6, correction: int = 1
) -> Tensor:
    x = images.float()
    std = x.std(dim, keepdim=True, correction=correction)
    return (x - x.mean(dim, keepdim=True)) / std.clamp(min=floor)


def centered(images: Tensor) -> Tensor:
    return images - images.float().mean(dim=0)


def pixel_std(images: Tensor) -> Tensor:
    return images.float().std(dim=0)


def scaled_first(guard: Callable[[Tensor], Tensor]) -> Callable[[Tensor], Tensor]:
    return lambda images: centered(images / 255) / guard(pixel_std(images / 255))


standardize_pixels = Exercise(
    "standardize_pixels",
    level="core",
    section="Standardizing",
    rules=[Rule.NO_LOOPS],
    # Wide enough for the small numbers that people add to a divisor.
    tolerance=Tolerance(relative=1e-3, absolute=1e-3),
    example={"images": tensor([[[0, 2]], [[0, 10]], [[0, 6]]], dtype=torch.uint8)},
    edges={
        "pixels that are always bright": {
            "images": tensor([[[16, 3], [255, 0]], [[16, 9], [255, 250]]], dtype=torch.uint8)
        },
        "a pixel that hardly varies": {
            "images": tensor([[[4]], [[4]], [[5]], [[4]], [[4]], [[4]], [[4]]], dtype=torch.uint8)
        },
        # Divided by 255, seven of each of these have a mean that is off by a rounding.
        "constant grey pixels in seven images": {
            "images": tensor([[[85, 153, 170]]] * 7, dtype=torch.uint8)
        },
        "five whole digits": {"images": DIGITS[:5]},
        "transposed digits": {"images": DIGITS[5:8].mT},
    },
    random=digit_windows,
    oracle=standardized,
    mistakes=[
        Mistake(
            "constant_pixel_nan",
            "A pixel that never changes has a standard deviation of 0, so you divided 0 by 0 and "
            "got NaN. Test which pixels are constant, and give those 0.",
            [lambda images: standardize_along(images, 0, floor=0), scaled_first(lambda std: std)],
            section="Features that never change",
        ),
        Mistake(
            "rounding_magnified",
            "A constant pixel did not become 0. The mean of equal floats can be off by a hair, "
            "and dividing by 0 or a tiny number magnifies that hair. Test which pixels are "
            "constant, and give those 0.",
            [
                scaled_first(lambda std: std.clamp(min=1e-5)),
                scaled_first(lambda std: std.clamp(min=1e-6)),
                scaled_first(lambda std: std.clamp(min=1e-7)),
                scaled_first(lambda std: std.clamp(min=1e-8)),
                scaled_first(lambda std: std.clamp(min=1e-12)),
                scaled_first(lambda std: std + 1e-5),
                scaled_first(lambda std: std + 1e-6),
                lambda images: scaled_first(lambda std: std)(images).nan_to_num(),
            ],
            section="Features that never change",
        ),
        Mistake(
            "where_backwards",
            "You gave 0 to the pixels that vary, and kept the division for the constant ones. "
            "`torch.where` takes its second argument where the condition is `True`.",
            lambda images: torch.where(
                pixel_std(images) == 0, centered(images) / pixel_std(images), 0.0
            ),
            section="Features that never change",
        ),
        Mistake(
            "statistics_of_everything",
            "You used one standard deviation for the whole batch. Each pixel position needs its "
            "own, and its own mean: in both, reduce only the axis that counts the images.",
            [
                lambda images: standardize_along(images, None),
                lambda images: centered(images) / images.float().std(),
            ],
        ),
        Mistake(
            "statistics_inside_images",
            "You compared each pixel with other pixels of its own image. It should be compared "
            "with the same pixel of the other images: reduce the axis that counts the images.",
            [
                lambda images: standardize_along(images, (1, 2)),
                lambda images: standardize_along(images, (1, 2), floor=0),
                lambda images: standardize_along(images, 1),
                lambda images: standardize_along(images, 2),
            ],
        ),
        Mistake(
            "divided_by_n",
            "Your standard deviation divides by N, as NumPy's does. The task asks for torch's "
            "default, which divides by N - 1.",
            lambda images: standardize_along(images, 0, correction=0),
        ),
        Mistake(
            "guard_too_large",
            "Your guard against dividing by 0 is so large that it also changes pixels that do "
            "vary. Leave the divisor alone, and test which pixels are constant.",
            [
                lambda images: standardize_along(images, 0, floor=1),
                lambda images: centered(images) / (pixel_std(images) + 1),
                lambda images: centered(images) / (pixel_std(images) + 0.01),
                lambda images: centered(images) / (pixel_std(images) + 0.001),
            ],
            section="Features that never change",
        ),
        Mistake(
            "one_step_only",
            "Standardizing has two steps, and you did only one. Subtract each pixel's mean, then "
            "divide by its standard deviation.",
            [centered, lambda images: images / pixel_std(images).clamp(min=1e-6)],
        ),
        Mistake(
            "variance_for_std",
            "You divided by the variance. The standard deviation is its square root.",
            lambda images: centered(images) / (pixel_std(images) ** 2).clamp(min=1e-6),
        ),
        Mistake(
            "divided_only_the_mean",
            "Division comes before subtraction, so only the mean was divided. Put brackets round "
            "the subtraction.",
            [
                lambda images: images - images.float().mean(0) / pixel_std(images).clamp(min=1e-6),
                lambda images: images - images.float().mean(0) / (pixel_std(images) + 1e-8),
                lambda images: images - images.float().mean(0) / pixel_std(images),
            ],
        ),
    ],
    hints=(
        "You need a mean and a standard deviation for each pixel position, both of shape `(H, W)`. "
        "What is the second of these for a pixel that never changes?",
        "Cast to float, then use `mean` and `std` along the batch axis. `amax` and `amin` tell "
        "which pixels are constant, and `torch.where` can give those 0.",
        "With `x = images.float()`, let `constant = x.amax(dim=0) == x.amin(dim=0)`. Return "
        "`torch.where(constant, 0.0, ...)`, with the lesson's formula in place of the dots.",
    ),
)
