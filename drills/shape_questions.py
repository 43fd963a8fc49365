"""Quick questions about shapes and strides.

The solution comes from rules on the sizes' names, and the oracle runs the code in torch.
"""

from collections.abc import Callable
from typing import Any

import torch
from drill_scenes import as_tuple, commas, listing

from tensorcourse.content.drafts import Dice, Draft
from tensorcourse.grading import Satisfies

Shape = list[str]
# The code, with {x} for its input; the shape that results; and the reason.
Step = tuple[str, Shape, str]
_LETTERS = ["NHW", "BTD", "CHW", "NCT", "ABC"]


def _at(dim: int, entry: str) -> str:
    return "{x}[" + commas([":"] * dim + [entry]) + "]"


def _put(shape: Shape, dim: int, *sizes: str) -> Shape:
    return [*shape[:dim], *sizes, *shape[dim + 1 :]]


def _times(*sizes: str) -> str:
    return " * ".join(sorted((size for size in sizes if size != "1"), key=str.isalpha)) or "1"


def _dim(dice: Dice, dim: int, ndim: int) -> int:
    """One time in three, the same axis counted from the end."""
    return dim - ndim * (dice.integer(0, 2) == 0)


def _joining(dice: Dice, shape: Shape) -> list[Step]:
    dim, new, k = dice.integer(0, len(shape) - 1), dice.integer(0, len(shape)), dice.integer(2, 3)
    parts = commas(["{x}"] * k)
    return [
        (
            f"torch.stack([{parts}], dim={new})",
            [*shape[:new], str(k), *shape[new:]],
            "`stack` makes a new axis at `dim`",
        ),
        (
            f"torch.cat([{parts}], dim={dim})",
            _put(shape, dim, _times(str(k), shape[dim])),
            "`cat` lengthens the axis `dim`",
        ),
        (_at(dim, dice.choice(["0", "-1"])), _put(shape, dim), "a position uses up its axis"),
        (_at(dim, ":1"), _put(shape, dim, "1"), "a slice keeps its axis"),
    ]


def _reducing(dice: Dice, shape: Shape) -> list[Step]:
    dim, new = dice.integer(0, len(shape) - 1), dice.integer(0, len(shape))
    named, method = _dim(dice, dim, len(shape)), dice.choice(["sum", "mean", "amax"])
    return [
        (f"{{x}}.{method}(dim={named})", _put(shape, dim), "`dim` names the axis that disappears"),
        (
            f"{{x}}.{method}(dim={named}, keepdim=True)",
            _put(shape, dim, "1"),
            "`keepdim` leaves the reduced axis with size 1",
        ),
        (f"{{x}}.max(dim={named}).values", _put(shape, dim), "`max` removes the axis `dim`"),
        (f"{{x}}.softmax(dim={named})", shape, "`softmax` keeps the shape"),
        (_at(new, "None"), [*shape[:new], "1", *shape[new:]], "`None` adds an axis of size 1"),
    ]


def _reshaping(dice: Dice, shape: Shape) -> list[Step]:
    n = len(shape)
    order, (i, j) = dice.sample(range(n), n), sorted(dice.sample(range(n), 2))
    order = order[::-1] if order == sorted(order) else order
    swapped = _put(_put(shape, i, shape[j]), j, shape[i])
    new, counts = dice.integer(0, n), [2 if dim == j else 1 for dim in range(n)]
    return [
        (
            f"{{x}}.permute({commas(order)})",
            [shape[dim] for dim in order],
            "`permute` lists the old axes in their new order",
        ),
        (f"{{x}}.transpose({i}, {j})", swapped, "`transpose` swaps two axes"),
        (
            f"{{x}}.flatten({i}, {j})",
            [*shape[:i], _times(*shape[i : j + 1]), *shape[j + 1 :]],
            "`flatten` merges the axes from the first to the second, both included",
        ),
        (
            f"{{x}}.reshape(-1, {shape[-1]})",
            [_times(*shape[:-1]), shape[-1]],
            "-1 stands for whatever size is left",
        ),
        (
            f"{{x}}.unsqueeze({_dim(dice, new, n + 1)})",
            [*shape[:new], "1", *shape[new:]],
            "`unsqueeze` names the new axis's place in the result",
        ),
        (
            f"{{x}}.repeat({commas(counts)})",
            _put(shape, j, _times("2", shape[j])),
            "`repeat` multiplies each size by its count",
        ),
    ]


def _indexing(dice: Dice, shape: Shape) -> list[Step]:
    dim = dice.integer(0, len(shape) - 1)
    named, picks = _dim(dice, dim, len(shape)), dice.choice([[0], [0, -1], [-1, 0, 0]])
    return [
        (
            _at(dim, str(picks)),
            _put(shape, dim, str(len(picks))),
            "a list of positions keeps its axis, with one entry for each",
        ),
        (_at(dim, "-1"), _put(shape, dim), "a single position uses up its axis"),
        (_at(dim, "-1:"), _put(shape, dim, "1"), "a slice keeps its axis"),
        ("{x}[..., 0]", shape[:-1], "`...` stands for all the axes before the last"),
        (f"{{x}}.argmax(dim={named})", _put(shape, dim), "`argmax` removes the axis `dim`"),
        (
            f"({{x}} > 0).sum(dim={named})",
            _put(shape, dim),
            "a mask has the shape of its tensor, and `sum` removes the axis `dim`",
        ),
        (
            f"{{x}}.topk(1, dim={named}).indices",
            _put(shape, dim, "1"),
            "`topk` keeps the axis, with size k",
        ),
    ]


def _question(
    dice: Dice, letters: str, lines: list[str], asked: str, answer: str, **words: Any
) -> Draft:
    """`asked` is "shape" or "stride()", of what the last line makes."""
    sizes = f"{commas(letters)} = {commas(dice.sample(range(4, 10), 3))}"
    code, wanted = "\n".join([sizes, *lines]), f"{lines[-1].partition(' ')[0]}.{asked}"
    fails = ', or `"error"` if the code fails' * words.pop("may_fail", False)

    def oracle() -> Satisfies:
        names: dict[str, Any] = {"torch": torch}
        try:
            exec(code, names)
            truth: Any = tuple(eval(wanted, names))
        except RuntimeError:
            truth = "error"
        return Satisfies(f"`{wanted}`{fails}", lambda given: _complaint(truth, given, wanted))

    shown, written = ("torch.Size([2, 3])", "(2, 3)") if asked == "shape" else ("(3, 1)",) * 2
    return Draft(
        task=f"Without running it, work out `{wanted}` after this code.\n\n```python\n{code}\n```"
        f"\n\nReturn it as a tuple of ints{fails}.",
        worked=f"For example, the answer for this would be `return {written}`:"
        f"\n\n```python\n>>> torch.zeros(2, 3).{asked}\n{shown}\n```",
        inputs=lambda draw: {},
        oracle=oracle,
        code=f"return {answer}" if answer == '"error"' else f"{sizes}\nreturn {answer}",
        rules=(),
        size_one=False,
        **words,
    )


def _complaint(truth: Any, given: Any, wanted: str) -> str | None:
    """It does not give the answer away, so that the learner can try again."""
    if not isinstance(given, tuple | str) or (isinstance(given, str) and given != "error"):
        return "Return a tuple, such as `(2, 3)`. A tuple of one number needs a comma: `(2,)`."
    if given == truth:
        return None
    if "error" in (given, truth):
        return "This code runs." if given == "error" else "Check that every line can run."
    if len(given) != len(truth):
        return f"`{wanted}` has {'more' if len(truth) > len(given) else 'fewer'} numbers than that."
    wrong = next(dim for dim, size in enumerate(truth) if given[dim] != size)
    return f"You have the right number of axes, but your number for axis {wrong} is not right."


def _two_steps(dice: Dice, steps: Callable[[Dice, Shape], list[Step]], tool: str) -> Draft:
    letters = dice.choice(_LETTERS)
    first, middle, reason = dice.choice(
        [step for step in steps(dice, list(letters)) if step[1][1:]]
    )
    second, last, other = dice.choice([step for step in steps(dice, middle) if step[2] != reason])
    so_far = f"`y` has the shape `{as_tuple(middle)}`, because {reason}."
    return _question(
        dice,
        letters,
        [
            f"x = torch.zeros({commas(letters)})",
            f"y = {first.format(x='x')}",
            f"z = {second.format(x='y')}",
        ],
        "shape",
        as_tuple(last),
        idea="Write down the shape of `y` first, and number its axes afresh.",
        tool=tool,
        nearly=so_far,
        why=f"{so_far} Then {other}, which gives `{as_tuple(last)}`.",
    )


def what_shape_joined(dice: Dice) -> Draft:
    tool = (
        "`stack` adds an axis and `cat` lengthens one. A position removes its axis; a slice "
        "keeps it."
    )
    return _two_steps(dice, _joining, tool)


def what_shape_reduced(dice: Dice) -> Draft:
    tool = "A reduction removes the axis `dim`, unless `keepdim` is set. -1 is the last axis."
    return _two_steps(dice, _reducing, tool)


def what_shape_reshaped(dice: Dice) -> Draft:
    tool = "`permute` and `transpose` reorder the sizes. Only `repeat` changes their product."
    return _two_steps(dice, _reshaping, tool)


def what_shape_indexed(dice: Dice) -> Draft:
    tool = "A single position or a reduction removes an axis. A slice, a list or `topk` keeps it."
    return _two_steps(dice, _indexing, tool)


def what_shape_broadcast(dice: Dice) -> Draft:
    letters = dice.choice(_LETTERS)
    full = list(letters)

    def part() -> Shape:
        sizes = [size if dice.integer(0, 2) else "1" for size in full]
        return sizes[dice.integer(0, 2) :] if dice.integer(0, 3) else sizes[: dice.integer(1, 2)]

    left, right = part(), part()
    while left == right or set(left) == {"1"} or set(right) == {"1"}:
        left, right = part(), part()
    made = f"torch.zeros({commas(right)})"
    reduces = dice.integer(0, 2) == 0
    if reduces:
        left, dim, keep = full[dice.integer(0, 1) :], dice.integer(0, 1), dice.integer(0, 2) == 0
        right, made = _put(left, dim, *["1"] * keep), f"a.mean(dim={dim}{', keepdim=True' * keep})"
    width = max(len(left), len(right))
    padded = [["1"] * (width - len(shape)) + shape for shape in (left, right)]
    met = [set(pair) - {"1"} for pair in zip(*padded, strict=True)]
    clash = next((sorted(sizes) for sizes in met if len(sizes) > 1), None)
    answer = '"error"' if clash else as_tuple(min(sizes, default="1") for sizes in met)
    lined = (
        f"Lined up from the right, the shapes are `{as_tuple(padded[0])}` and "
        f"`{as_tuple(padded[1])}`."
    )
    return _question(
        dice,
        letters,
        [f"a = torch.zeros({commas(left)})", f"b = {made}", f"c = a {dice.choice('+-*')} b"],
        "shape",
        answer,
        may_fail=True,
        idea="Write one shape under the other, lined up at the right.",
        tool="A missing axis counts as size 1. Two sizes fit if they are equal or one of "
        "them is 1.",
        nearly=lined,
        why=f"{lined} "
        + (
            f"{listing(clash)} meet, and neither is 1."
            if clash
            else "Each 1 stretches to the size that it meets."
        ),
        spares=["lost_keepdim"] * (not reduces),
    )


def what_strides(dice: Dice) -> Draft:
    letters = dice.choice(_LETTERS)
    start = [_times(*letters[1:]), letters[2], "1"]
    order = dice.choice([(0, 2, 1), (1, 0, 2), (1, 2, 0), (2, 0, 1), (2, 1, 0)])
    moved, dim = [start[old] for old in order], dice.integer(0, 2)
    second, last, reason = dice.choice(
        [
            (
                _at(dim, "::2"),
                _put(moved, dim, _times("2", moved[dim])),
                "a step of 2 doubles that axis's stride",
            ),
            (_at(dim, "1:"), moved, "a later start moves the offset, and no stride"),
            (
                _at(dim, "0"),
                _put(moved, dim),
                "a position removes its axis, and that stride with it",
            ),
            (
                "{x}.contiguous()",
                [_times(*(letters[old] for old in order[1:])), letters[order[2]], "1"],
                "`contiguous` copies into reading order for the new shape",
            ),
            ("{x}.expand(2, -1, -1, -1)", ["0", *moved], "`expand` adds an axis of stride 0"),
        ]
    )
    so_far = (
        f"`x` has the strides `{as_tuple(start)}`, and `permute` reorders them to "
        f"`{as_tuple(moved)}`."
    )
    return _question(
        dice,
        letters,
        [
            f"x = torch.zeros({commas(letters)})",
            f"y = x.permute({commas(order)})",
            f"z = {second.format(x='y')}",
        ],
        "stride()",
        as_tuple(last),
        idea="A stride is how many elements you skip in memory to take one step along an axis.",
        tool="In a new tensor each stride is the product of the sizes after it. Views only edit "
        "strides.",
        nearly=so_far,
        why=f"{so_far} Then {reason}: `{as_tuple(last)}`.",
    )
