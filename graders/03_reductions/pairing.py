"""Lesson 3: which numbers meet, under broadcasting and in the matrix product."""

from collections.abc import Callable
from itertools import zip_longest

import torch
from torch import Tensor, tensor

from tensorcourse.grading import Draw, Exercise, Mistake, Rule, Tolerance, as_tensor

Shape = tuple[int, ...]


def layer_inputs(draw: Draw) -> dict[str, Tensor]:
    n, d, k = draw.shape(3)
    return {"x": draw.floats(n, d), "weight": draw.floats(k, d), "bias": draw.floats(k)}


linear_scores = Exercise(
    "linear_scores",
    level="core",
    section="The matrix product",
    rules=[Rule.NO_LOOPS],
    example={
        "x": tensor([[1.0, 2.0], [3.0, 0.0]]),
        "weight": tensor([[1.0, 0.0], [0.0, 1.0], [2.0, 3.0]]),
        "bias": tensor([10.0, 20.0, 30.0]),
    },
    edges={
        "square tables": {
            "x": tensor([[1.0, 2.0], [3.0, 5.0]]),
            "weight": tensor([[1.0, -2.0], [0.0, 3.0]]),
            "bias": tensor([10.0, -20.0]),
        },
        "a single sample": {
            "x": tensor([[1.0, -2.0, 3.0, 0.5]]),
            "weight": tensor([[2.0, 1.0, 0.0, 4.0], [-1.0, 0.5, 1.0, 2.0]]),
            "bias": tensor([0.5, -3.0]),
        },
        "a single class": {
            "x": tensor([[1.0, 2.0, 0.0], [3.0, -1.0, 2.0], [0.0, 4.0, 1.0]]),
            "weight": tensor([[2.0, -1.0, 3.0]]),
            "bias": tensor([5.0]),
        },
        "a single feature": {
            "x": tensor([[2.0], [-3.0]]),
            "weight": tensor([[1.0], [4.0], [-2.0]]),
            "bias": tensor([0.0, 1.0, 2.0]),
        },
    },
    random=layer_inputs,
    oracle=lambda x, weight, bias: as_tensor(
        [[sum(sample * row) for row in weight] for sample in x.astype(float)] + bias, "float32"
    ),
    mistakes=[
        Mistake(
            "weight_not_transposed",
            "`@` pairs each row on its left with each column on its right, but `weight` holds each "
            "class in a row. `(N, D) @ (K, D)` raises an error, or silently pairs the wrong "
            "numbers when K equals D. Turn `weight` into `(D, K)`.",
            [lambda x, weight, bias: x @ weight + bias, lambda x, weight, bias: x @ weight],
        ),
        Mistake(
            "elementwise_product",
            "`*` multiplies element by element and adds nothing up. A dot product for every sample "
            "and every class is the job of `@`.",
            [
                lambda x, weight, bias: x * weight + bias,
                lambda x, weight, bias: x * weight.T + bias,
            ],
        ),
        Mistake(
            "matching_rows_only",
            "You multiplied sample 0 with class 0, sample 1 with class 1, and so on. Every sample "
            "must meet every class, which is what `@` does.",
            lambda x, weight, bias: (x * weight).sum(dim=1) + bias,
        ),
        Mistake(
            "operands_swapped",
            "The rows of the result come from the rows of the left side of `@`, so the samples "
            "must stand there, as they are. Aim for `(N, D) @ (D, K)`.",
            [
                lambda x, weight, bias: weight @ x + bias,
                lambda x, weight, bias: weight @ x.T + bias,
                lambda x, weight, bias: weight.T @ x + bias,
                lambda x, weight, bias: x.T @ weight + bias,
            ],
        ),
        Mistake(
            "bias_not_added",
            "The bias is missing, or enters in the wrong way. Finish the dot products first, then "
            "add the bias to them, once.",
            [
                lambda x, weight, bias: x @ weight.T,
                lambda x, weight, bias: x @ weight.T - bias,
                lambda x, weight, bias: x @ weight.T * bias,
                lambda x, weight, bias: x @ (weight.T + bias),
                lambda x, weight, bias: (x + bias) @ weight.T,
                lambda x, weight, bias: x @ weight.T + bias * x.shape[1],
            ],
        ),
        Mistake(
            "bias_met_samples",
            "You turned the bias into a column, so it was lined up with the samples. It belongs to "
            "the classes, which are the last axis, and a plain `(K,)` vector meets that by itself.",
            lambda x, weight, bias: x @ weight.T + bias[:, None],
            section="The broadcasting rule",
        ),
        Mistake(
            "one_bias_for_all",
            "You added the same number to every score. Each class has a bias of its own: add the "
            "whole vector, and broadcasting gives each column its number.",
            [
                lambda x, weight, bias: x @ weight.T + bias[0],
                lambda x, weight, bias: x @ weight.T + bias.sum(),
            ],
            section="Broadcasting",
        ),
        Mistake(
            "reshape_for_transpose",
            "Reshaping gives `weight` the shape `(D, K)`, but it keeps the numbers in their order, "
            "so the classes get mixed up. To turn rows into columns, transpose.",
            [
                lambda x, weight, bias: x @ weight.reshape(weight.shape[::-1]) + bias,
                lambda x, weight, bias: x @ weight.view(weight.shape[::-1]) + bias,
            ],
        ),
        Mistake(
            "mean_for_sum",
            "You averaged the products of features and weights. A dot product is their sum.",
            lambda x, weight, bias: x @ weight.T / x.shape[1] + bias,
        ),
        Mistake(
            "extra_step",
            "You went one step further than the task, with a softmax or by cutting off negative "
            "scores. Return the scores as they are.",
            [
                lambda x, weight, bias: (x @ weight.T + bias).softmax(dim=1),
                lambda x, weight, bias: (x @ weight.T + bias).clamp(min=0),
            ],
        ),
        Mistake(
            "dot_of_tables",
            "`torch.dot` takes two vectors only. For all the dot products between two tables, use "
            "`@`.",
            lambda x, weight, bias: torch.dot(x, weight.T) + bias,
        ),
    ],
    hints=(
        "Every sample meets every class, and the D features are summed away. Which operator "
        "multiplies and sums?",
        "`@` needs shapes `(N, D)` and `(D, K)`. `.T` swaps a table's rows and columns.",
        "Put `x` on the left of `@` and the transposed `weight` on the right, then add `bias` as "
        "it is.",
    ),
)


def predictions_and_targets(draw: Draw) -> dict[str, Tensor]:
    n = draw.size()
    return {"predictions": draw.floats(*draw.choice([(n,), (n, 1)])), "targets": draw.floats(n)}


mean_squared_error = Exercise(
    "mean_squared_error",
    level="core",
    kind="repair",
    section="A column minus a vector",
    rules=[Rule.NO_LOOPS],
    example={"predictions": tensor([[1.0], [5.0]]), "targets": tensor([1.0, 3.0])},
    edges={
        "predictions in a plain vector": {
            "predictions": tensor([1.0, 5.0, 0.0]),
            "targets": tensor([1.0, 3.0, 1.0]),
        },
        "perfect predictions": {
            "predictions": tensor([[1.0], [2.0], [6.0]]),
            "targets": tensor([1.0, 2.0, 6.0]),
        },
        "a single sample": {"predictions": tensor([[-1.0]]), "targets": tensor([2.0])},
        "a single sample in a vector": {"predictions": tensor([4.0]), "targets": tensor([1.5])},
    },
    random=predictions_and_targets,
    oracle=lambda predictions, targets: as_tensor(
        sum((p - t) ** 2 for p, t in zip(predictions.flat, targets, strict=True)) / len(targets),
        "float32",
    ),
    mistakes=[
        Mistake(
            "every_pair_compared",
            "A column `(N, 1)` minus a vector `(N,)` broadcasts to `(N, N)`: every prediction is "
            "compared with every target, and the reduction hides it. Give both the same shape "
            "before you subtract.",
            [
                lambda predictions, targets: ((predictions - targets) ** 2).mean(),
                lambda predictions, targets: ((predictions - targets) ** 2).sum() / len(targets),
            ],
        ),
        Mistake(
            "mended_columns_only",
            "That mends predictions of shape `(N, 1)`, but they may also come as `(N,)`, and your "
            "code treats those as a column too. Look at `predictions.ndim` first.",
            [
                lambda predictions, targets: ((predictions - targets[:, None]) ** 2).mean(),
                lambda predictions, targets: ((predictions[:, 0] - targets) ** 2).mean(),
                lambda predictions, targets: ((predictions.squeeze(1) - targets) ** 2).mean(),
            ],
        ),
        Mistake(
            "axis_on_wrong_side",
            "You gave `predictions` one more axis, so the two shapes are still different and every "
            "pair is compared. When they differ, it is `targets` that has an axis too few.",
            lambda predictions, targets: ((predictions[:, None] - targets) ** 2).mean(),
        ),
        Mistake(
            "errors_not_averaged",
            "Your errors are now the right ones, but the loss is the mean of their squares: square "
            "each error first, then average. That part of the starter was right.",
            [
                lambda predictions, targets: ((predictions.flatten() - targets) ** 2).sum(),
                lambda predictions, targets: (predictions.flatten() - targets).abs().mean(),
                lambda predictions, targets: (predictions.flatten() - targets).mean() ** 2,
            ],
        ),
    ],
    hints=(
        "There should be N errors. Print `errors.shape` for both kinds of predictions.",
        "`predictions.ndim` tells the two kinds apart, and `[:, None]` turns a vector into a "
        "column.",
        "Before the subtraction: if `predictions` has two axes, make `targets` a column too.",
    ),
)


def two_shapes(draw: Draw) -> dict[str, Shape]:
    sizes = draw.shape(draw.integer(2, 4))
    pairs = [draw.choice([(size, size), (size, 1), (1, size), (size, size + 1)]) for size in sizes]
    a, b = zip(*pairs, strict=True)
    missing = draw.integer(0, len(sizes) - 1)
    return draw.choice([{"a": a[missing:], "b": b}, {"a": a, "b": b[missing:]}])


def axis_by_axis(a: Shape, b: Shape) -> Shape:
    sizes = []
    for back in range(max(len(a), len(b)), 0, -1):
        fixed = {shape[-back] for shape in (a, b) if len(shape) >= back} - {1}
        sizes.append(-1 if len(fixed) == 2 else max(fixed, default=1))
    return tuple(sizes)


def by_rule(
    a: Shape,
    b: Shape,
    fits: Callable[[int, int], bool] = lambda m, n: m == n or 1 in (m, n),
    pick: Callable[[int, int], int] = max,
) -> Shape:
    """The rule with replaceable parts, from which to build wrong answers."""
    pairs = list(zip_longest(a[::-1], b[::-1], fillvalue=1))[::-1]
    return tuple(pick(m, n) if fits(m, n) else -1 for m, n in pairs)


def giving_up(refusal: object) -> Callable[[Shape, Shape], object]:
    return lambda a, b: refusal if -1 in by_rule(a, b) else by_rule(a, b)


broadcast_shape = Exercise(
    "broadcast_shape",
    level="challenge",
    section="The broadcasting rule",
    example={"a": (4, 1, 3), "b": (2, 1)},
    edges={
        "equal shapes": {"a": (2, 3), "b": (2, 3)},
        "a shorter first shape": {"a": (3,), "b": (2, 3)},
        "a column and a vector": {"a": (3, 1), "b": (3,)},
        "sizes of 1 that stay": {"a": (1, 2, 1), "b": (1, 1)},
        "one shape with no axes": {"a": (), "b": (1, 2)},
        "two shapes with no axes": {"a": (), "b": ()},
        "a clash on the last axis": {"a": (2, 3), "b": (2,)},
        "a clash on the first axis": {"a": (2, 5, 1), "b": (3, 5, 4)},
        "two clashes": {"a": (2, 5, 3), "b": (4, 1, 2)},
        "one size twice the other": {"a": (4,), "b": (2,)},
    },
    random=two_shapes,
    oracle=axis_by_axis,
    mistakes=[
        Mistake(
            "lined_up_from_left",
            "You lined the shapes up from the left. Broadcasting matches the last axes, so the "
            "shorter shape gets its 1s in front.",
            lambda a, b: by_rule(a[::-1], b[::-1])[::-1],
        ),
        Mistake(
            "leading_axes_lost",
            "You stop where the shorter shape ends, as `zip` does. The longer shape's other axes "
            "belong in the result too: put 1s in front of the shorter one first.",
            [
                lambda a, b: by_rule(a, b)[abs(len(a) - len(b)) :],
                lambda a, b: by_rule(a[: len(b)], b[: len(a)]),
                lambda a, b: tuple(map(max, a, b)),
                lambda a, b: tuple(map(max, a[::-1], b[::-1]))[::-1],
            ],
        ),
        Mistake(
            "result_backwards",
            "You worked from the right, as the rule says, but left the sizes in that order. "
            "Reverse them at the end.",
            lambda a, b: by_rule(a, b)[::-1],
        ),
        Mistake(
            "clash_not_marked",
            "Your shapes are right when `a` and `b` fit. Where two sizes differ and neither is 1, "
            "there is no size to choose: that axis must get -1.",
            lambda a, b: by_rule(a, b, fits=lambda m, n: True),
        ),
        Mistake(
            "gave_up_at_a_clash",
            "Your shapes are right when `a` and `b` fit, but at a clash you give up, as torch "
            "does. Put -1 on that axis alone, and go on to the others.",
            [
                giving_up(-1),
                giving_up((-1,)),
                giving_up(None),
            ],
        ),
        Mistake(
            "multiples_stretched",
            "You let a size stretch to a multiple of itself. Only a 1 stretches: 2 against 4 is a "
            "clash.",
            lambda a, b: by_rule(a, b, fits=lambda m, n: max(m, n) % min(m, n) == 0),
        ),
        Mistake(
            "ones_not_stretched",
            "You mark a clash where the sizes do fit. They may differ if either is 1, whether "
            "that 1 is in `a` or in `b`.",
            [
                lambda a, b: by_rule(a, b, fits=lambda m, n: m == n),
                lambda a, b: by_rule(a, b, fits=lambda m, n: n in (m, 1)),
                lambda a, b: by_rule(a, b, fits=lambda m, n: m in (n, 1)),
            ],
        ),
        Mistake(
            "kept_the_one",
            "Where a 1 meets a larger size, your result keeps the 1. That axis is stretched, so "
            "the result has the larger size, whichever shape it comes from.",
            [
                lambda a, b: by_rule(a, b, pick=min),
                lambda a, b: by_rule(a, b, pick=lambda m, n: m),
            ],
        ),
        Mistake(
            "equal_sizes_clash",
            "You mark a clash where the two sizes are equal. Sizes fit if either is 1, and also "
            "if they are the same.",
            lambda a, b: by_rule(a, b, fits=lambda m, n: 1 in (m, n)),
        ),
    ],
    hints=(
        "First give the two shapes the same length, as the rule does. After that, each axis can be "
        "settled on its own.",
        "`(1,) * 2 + (5, 3)` is `(1, 1, 5, 3)`. Then loop over the axes and collect the sizes in a "
        "list.",
        "For each pair of sizes: if they differ and neither is 1, append -1; otherwise "
        "append the larger. Return `tuple(...)` of the list.",
    ),
)


def two_point_sets(draw: Draw) -> dict[str, Tensor]:
    n, m, d = draw.shape(3)
    return {"a": draw.floats(n, d), "b": draw.floats(m, d)}


def gaps(a: Tensor, b: Tensor) -> Tensor:
    return a[:, None] - b


pairwise_squared_distances = Exercise(
    "pairwise_squared_distances",
    level="challenge",
    section="Every pair at once",
    rules=[Rule.NO_LOOPS],
    # Multiplying out the square is right too, and subtracts large numbers that are nearly equal.
    tolerance=Tolerance(absolute=1e-3),
    example={
        "a": tensor([[0.0, 0.0], [1.0, 2.0]]),
        "b": tensor([[3.0, 4.0], [1.0, 2.0], [0.0, -1.0]]),
    },
    edges={
        "square tables": {
            "a": tensor([[0.0, 1.0], [2.0, 5.0]]),
            "b": tensor([[3.0, -1.0], [1.0, 3.0]]),
        },
        "a single point in a": {
            "a": tensor([[1.0, 2.0, 3.0]]),
            "b": tensor([[1.0, 0.0, 0.0], [-2.0, 2.0, 7.0], [0.0, 4.0, 3.0]]),
        },
        "a single point in b": {
            "a": tensor([[1.0, 0.0, 0.0], [-2.0, 2.0, 7.0], [0.0, 4.0, 3.0]]),
            "b": tensor([[1.0, 2.0, 3.0]]),
        },
        "a single feature": {"a": tensor([[1.0], [4.0], [0.0]]), "b": tensor([[-2], [1], [0.5]])},
    },
    random=two_point_sets,
    oracle=lambda a, b: as_tensor([[sum((p - q) ** 2) for q in b] for p in a], "float32"),
    mistakes=[
        Mistake(
            "matching_rows_only",
            "Your subtraction pairs point 0 with point 0, point 1 with point 1, and so on. For "
            "every pair, each table needs an axis of its own, with a 1 where the other's is: the "
            "differences should have shape `(N, M, D)`.",
            [
                lambda a, b: ((a - b) ** 2).sum(dim=1),
                lambda a, b: ((a - b) ** 2).sum(),
                lambda a, b: (a - b) ** 2,
                lambda a, b: ((a[:, None] - b[:, None]) ** 2).sum(dim=-1),
                lambda a, b: ((a[None] - b[None]) ** 2).sum(dim=-1),
            ],
        ),
        Mistake(
            "took_the_root",
            "These are the distances themselves. The task asks for their squares, so no square "
            "root is taken.",
            lambda a, b: (gaps(a, b) ** 2).sum(dim=-1).sqrt(),
        ),
        Mistake(
            "not_squared_first",
            "You have the right differences, but each one must be squared before they are added "
            "up.",
            [
                lambda a, b: gaps(a, b).sum(dim=-1) ** 2,
                lambda a, b: gaps(a, b).sum(dim=-1),
                lambda a, b: gaps(a, b).abs().sum(dim=-1),
            ],
            section="A first digit recognizer",
        ),
        Mistake(
            "features_not_summed",
            "Your squared differences have shape `(N, M, D)`, which is right. Now the feature "
            "axis, and only that one, must be summed away. With the new axis in front of it, it is "
            "no longer axis 1.",
            [
                lambda a, b: (gaps(a, b) ** 2).sum(dim=1),
                lambda a, b: (gaps(a, b) ** 2).sum(dim=0),
                lambda a, b: (gaps(a, b) ** 2).sum(),
                lambda a, b: gaps(a, b) ** 2,
            ],
            section="The axis that disappears",
        ),
        Mistake(
            "not_a_power",
            "You have the right differences, but did not square them. Python writes a square as "
            "`** 2`; `* 2` doubles, and `^` is an operation on bits.",
            [lambda a, b: (gaps(a, b) * 2).sum(dim=-1), lambda a, b: (gaps(a, b) ^ 2).sum(dim=-1)],
            section="Element by element",
        ),
        Mistake(
            "mean_for_sum",
            "You averaged the squared differences. A squared distance is their sum.",
            lambda a, b: (gaps(a, b) ** 2).mean(dim=-1),
            section="A first digit recognizer",
        ),
        Mistake(
            "squared_before_subtracting",
            "You squared the points, not their differences. `**` comes before `-`, so the "
            "subtraction needs brackets.",
            [
                lambda a, b: gaps(a, b**2).sum(dim=-1),
                lambda a, b: gaps(a**2, b**2).sum(dim=-1),
            ],
            section="A first digit recognizer",
        ),
    ],
    hints=(
        "First build all the differences, in a tensor of shape `(N, M, D)`. Which two shapes "
        "broadcast to that?",
        "`(N, 1, D)` and `(1, M, D)` do. `None` in the square brackets puts in an axis of size 1, "
        "and `:` keeps an axis.",
        "Subtract `b[None, :, :]` from `a[:, None, :]`, square the result, and sum over its last "
        "axis.",
    ),
)
