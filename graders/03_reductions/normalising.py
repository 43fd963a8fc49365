"""Lesson 3: reducing a tensor, and broadcasting the result back against it."""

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
            "Your means have shape `(R,)`, so they were lined up with the columns. On a square "
            "table that raises no error. Keep the reduced axis.",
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
        "sums far below 1": {"x": tensor([[0.01, 0.02, 0.05], [0.2, 0.1, 0.1]])},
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
            "'Normalise' has several meanings, and you used another one: you subtracted something "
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
    # The mean of equal values may be off by a rounding, which a tiny divisor would magnify.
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


standardize_pixels = Exercise(
    "standardize_pixels",
    level="core",
    section="Standardising",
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
        "five whole digits": {"images": DIGITS[:5]},
        "transposed digits": {"images": DIGITS[5:8].mT},
    },
    random=digit_windows,
    oracle=standardized,
    mistakes=[
        Mistake(
            "constant_pixel_nan",
            "A pixel that never changes has a standard deviation of 0, so you divided 0 by 0 and "
            "got NaN. Keep the divisor just above zero.",
            lambda images: standardize_along(images, 0, floor=0),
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
            "vary. Use a tiny number, such as `1e-6`.",
            [
                lambda images: standardize_along(images, 0, floor=1),
                lambda images: centered(images) / (pixel_std(images) + 1),
                lambda images: centered(images) / (pixel_std(images) + 0.01),
                lambda images: centered(images) / (pixel_std(images) + 0.001),
            ],
        ),
        Mistake(
            "one_step_only",
            "Standardising has two steps, and you did only one. Subtract each pixel's mean, then "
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
        "Cast to float, then use `mean` and `std` along the batch axis. `clamp(min=...)` keeps a "
        "divisor away from 0.",
        "With `x = images.float()`, divide `x - x.mean(dim=0)` by the `std` along the same axis, "
        "clamped to at least `1e-6`.",
    ),
)


def scores_and_dim(draw: Draw) -> dict[str, Any]:
    ndim = draw.integer(2, 3)
    return {"scores": draw.floats(*draw.shape(ndim)), "dim": draw.integer(-ndim, ndim - 1)}


def softmax_by_logs(scores: Any, dim: int) -> object:
    wide = scores.astype(float)
    return as_tensor(np.exp(wide - np.logaddexp.reduce(wide, dim, keepdims=True)), "float32")


def shares(powers: Tensor, dim: int) -> Tensor:
    return powers / powers.sum(dim, keepdim=True)


def shifted_powers(scores: Tensor, dim: int) -> Tensor:
    return (scores - scores.amax(dim, keepdim=True)).exp()


stable_softmax = Exercise(
    "stable_softmax",
    level="challenge",
    section="A stable softmax",
    rules=[Rule.NO_LOOPS],
    # Going through a float32 logsumexp is right too, and loses digits on large scores.
    tolerance=Tolerance(relative=1e-3, absolute=1e-4),
    example={"scores": tensor([[0.0, 1.0, 3.0], [2.0, 2.0, 2.0]]), "dim": -1},
    edges={
        "a square table, along dim 0": {"scores": tensor([[0.0, 1.0], [2.0, 5.0]]), "dim": 0},
        "a square table, along dim 1": {"scores": tensor([[0.0, 1.0], [2.0, 5.0]]), "dim": 1},
        "very high scores": {"scores": tensor([1000.0, 1001.0, 999.0]), "dim": 0},
        "very low scores": {"scores": tensor([-1000.0, -1001.0, -999.0]), "dim": -1},
        "rows far apart": {"scores": tensor([[0.0, 1.0], [2000.0, 2002.0]]), "dim": 1},
        "columns far apart": {"scores": tensor([[0.0, 2000.0], [1.0, 2002.0]]), "dim": -2},
        "scores far apart": {"scores": tensor([-10000.0, 0.0, 10000.0]), "dim": 0},
        "an axis of size 1": {"scores": COLUMN, "dim": 1},
        "four axes": {"scores": torch.arange(12.0).reshape(2, 1, 3, 2).sqrt(), "dim": -2},
    },
    random=scores_and_dim,
    oracle=softmax_by_logs,
    mistakes=[
        Mistake(
            "no_shift",
            "Your formula is right, but `exp` gives inf for very high scores and 0 for very low "
            "ones, and the division then gives NaN. Shift the scores first, so that the largest "
            "along `dim` is 0.",
            lambda scores, dim: shares(scores.exp(), dim),
        ),
        Mistake(
            "one_shift_for_all",
            "You subtracted the largest score of the whole tensor. A row far below it has powers "
            "that all round to 0, and 0 / 0 is NaN. Take the maximum along `dim`.",
            lambda scores, dim: shares((scores - scores.max()).exp(), dim),
        ),
        Mistake(
            "shifted_too_little",
            "After your shift some scores are still far above 0, so `exp` overflows. The mean or "
            "the minimum will not do: subtract the maximum along `dim`.",
            [
                lambda scores, dim: shares((scores - scores.mean(dim, keepdim=True)).exp(), dim),
                lambda scores, dim: shares((scores - scores.amin(dim, keepdim=True)).exp(), dim),
            ],
        ),
        Mistake(
            "shift_along_fixed_axis",
            "Your sum follows `dim`, but your maximum is always taken along the same axis. The "
            "shift cancels only if both go along `dim`.",
            [
                lambda scores, dim: shares(shifted_powers(scores, -1), dim),
                lambda scores, dim: shares(shifted_powers(scores, 1), dim),
            ],
        ),
        Mistake(
            "lost_the_axis",
            "A maximum or a sum lost its axis, so it was lined up with the wrong one on its way "
            "back. Both reductions need `keepdim=True`; `[:, None]` suits only axis 1.",
            [
                lambda scores, dim: shares((scores - scores.amax(dim)).exp(), dim),
                lambda scores, dim: (p := shifted_powers(scores, dim)) / p.sum(dim),
                lambda scores, dim: (p := (scores - scores.amax(dim)).exp()) / p.sum(dim),
                lambda scores, dim: (p := scores.exp()) / p.sum(dim),
                lambda scores, dim: (
                    (p := (scores - scores.amax(dim)[:, None]).exp()) / p.sum(dim)[:, None]
                ),
            ],
            section="keepdim",
        ),
        Mistake(
            "total_not_along_dim",
            "Your results do not add up to 1 along `dim`, because the total that you divide by is "
            "not taken along `dim`. Pass the parameter to `sum` as well.",
            [
                lambda scores, dim: (p := shifted_powers(scores, dim)) / p.sum(),
                lambda scores, dim: shares(shifted_powers(scores, dim), -1),
                lambda scores, dim: shares(shifted_powers(scores, dim), 1),
            ],
            section="Normalising along the wrong axis",
        ),
        Mistake(
            "step_left_out",
            "A step is missing. After the shift, softmax takes `exp` of each score, and then "
            "divides by the total of those powers.",
            [
                shifted_powers,
                lambda scores, dim: shares(scores, dim),
                lambda scores, dim: shares(scores - scores.amax(dim, keepdim=True), dim),
            ],
        ),
        Mistake(
            "shifted_one_side",
            "You shifted the scores above the line but not those in the total below it. The shift "
            "cancels only if both use the same powers.",
            lambda scores, dim: shifted_powers(scores, dim) / scores.exp().sum(dim, keepdim=True),
        ),
        Mistake(
            "clamped_the_scores",
            "Limiting the scores avoids the overflow, but it makes different scores equal. "
            "Subtracting the maximum along `dim` keeps their differences, which are all that "
            "softmax depends on.",
            lambda scores, dim: shares(scores.clamp(-80, 80).exp(), dim),
        ),
    ],
    hints=(
        "Shift, take `exp`, divide by the total. Each group of scores along `dim` needs its own "
        "shift and its own total.",
        "Use `amax` for the shift and `sum` for the total. Both results are broadcast back, along "
        "an axis that you do not know in advance.",
        "Start with `powers = (scores - scores.amax(dim=dim, keepdim=True)).exp()`, and divide by "
        "their sum, taken with the same two arguments.",
    ),
)
