"""Lesson 5: slices and masks."""

import operator
from typing import Any

import numpy as np
import torch
from drill_scenes import distinct, each, floats, halves, lined_up, longs, scene, shape_of

from tensorcourse.content.drafts import Dice, Draft
from tensorcourse.grading import Draw, Rule, as_tensor

_COMPARISONS = {
    "above": (">", operator.gt),
    "at least": (">=", operator.ge),
    "below": ("<", operator.lt),
    "at most": ("<=", operator.le),
}
_COMBINING = "Masks combine with `&`, `|` and `~`, and each comparison needs its own brackets."


def _condition(dice: Dice, x: str) -> tuple[str, str, Any]:
    """A test on one value: in words, as code, and as a plain function."""
    low, high = dice.integer(-2, 0), dice.integer(1, 3)
    up, down = dice.choice(["above", "at least"]), dice.choice(["below", "at most"])
    (over, is_over), (under, is_under) = _COMPARISONS[up], _COMPARISONS[down]
    options: list[tuple[str, str, Any]] = [
        (f"{up} {high}", f"{x} «{over}» {high}", lambda v: is_over(v, high)),
        (f"{down} {low}", f"{x} «{under}» {low}", lambda v: is_under(v, low)),
        (
            f"{up} {low} and {down} {high}",
            f"«({x} {over} {low}) & ({x} {under} {high})»",
            lambda v: is_over(v, low) and is_under(v, high),
        ),
        (
            f"{down} {low} or {up} {high}",
            f"«({x} {under} {low}) | ({x} {over} {high})»",
            lambda v: is_under(v, low) or is_over(v, high),
        ),
    ]
    words, code, test = dice.choice([*options, *options[2:]])
    return words, code, np.vectorize(test, otypes=[bool])


def _every_half(ndim: int) -> torch.Tensor:
    return (torch.arange(-8, 8) / 2).reshape([(16,), (4, 4), (2, 4, 2)][ndim - 1])


def slice_out(dice: Dice) -> Draft:
    s = scene(dice, 1, 2, 2)
    dim = dice.integer(0, s.ndim - 1)
    axis, size = s.axes[dim], f"{s.name}.shape[{dim}]"
    options: list[tuple[str, str, int, Any]] = [
        (f"the first `k` {axis.many}", ":k", 0, lambda i, n, k: i < k),
        (f"the last `k` {axis.many}", f"{size} - k :", 0, lambda i, n, k: i >= n - k),
        (f"all but the first `k` {axis.many}", "k:", 0, lambda i, n, k: i >= k),
        (f"all but the last `k` {axis.many}", f": {size} - k", 0, lambda i, n, k: i < n - k),
        (f"every `k`-th {axis.one}, starting with the first", "::k", 1, lambda i, n, k: i % k == 0),
        (
            f"the `k`-th {axis.one} (counting from 1) and every `k`-th after it",
            "k - 1 :: k",
            1,
            lambda i, n, k: (i + 1) % k == 0,
        ),
        (
            f"the {axis.many} at positions 1 to `k`, both included",
            "1 : k + 1",
            1,
            lambda i, n, k: 1 <= i <= k,
        ),
        (
            f"all but `k` {axis.many} at each end",
            f"k : {size} - k",
            0,
            lambda i, n, k: k <= i < n - k,
        ),
    ]
    wanted, entry, least, keeps = dice.choice(options)
    copies = dice.integer(0, 2) == 0

    def inputs(draw: Draw) -> dict[str, Any]:
        shape = list(draw.shape(s.ndim))
        shape[dim] += 3
        return {s.name: draw.floats(*shape), "k": draw.integer(1, shape[dim] // 2)}

    def oracle(x: Any, k: int) -> Any:
        n = x.shape[dim]
        return floats(x.compress([keeps(i, n, k) for i in range(n)], axis=dim))

    return Draft(
        task=f"{s.intro()} Return {wanted}, in "
        f"order{', with the other axis whole' * (s.ndim > 1)}. "
        f"`k` is an int from {least} to {axis.size} // 2.",
        inputs=inputs,
        oracle=oracle,
        code=f"return {s.index(dim, entry)}{'.«clone»()' * copies}",
        idea="Which position is the first to keep, and which the first to leave out? Try k = "
        f"{least} too.",
        tool="A slice `start:stop:step` leaves out `stop`, and gives a view; `clone` copies.",
        why=f"The {axis.many} are axis {dim}, so the slice goes there."
        + " It counts from the size, because `-k` is no end of the axis when `k` is 0."
        * (size in entry)
        + (" A slice is a view, so `clone` makes the copy." if copies else " A slice is a view."),
        rules=[Rule.NO_LOOPS, Rule.COPY if copies else Rule.VIEW],
        edges={f"k = {least}": inputs(Dice("least")) | {"k": least}},
    )


def select(dice: Dice) -> Draft:
    s = scene(dice, 2, 2, 3)
    x, dim = s.name, dice.integer(0, s.ndim - 1)
    words, mask, test = _condition(dice, x)
    those, axis, kept = f"{s.value}s that are {words}", s.axes[dim], shape_of(s.without(dim))
    per = f"For each {each(s.without(dim))}, return"
    options: list[tuple[str, str, Any, str]] = [
        (
            f"Return the {those}, as a float32 vector in reading order.",
            f"{x}[«mask»]",
            lambda v: floats([n for n in v.ravel() if test(n)]),
            "Indexing with a mask of the whole shape gives a flat copy.",
        ),
        (
            f"Return the number of {those}, as a Python int.",
            "mask.«sum().item()»",
            lambda v: len(np.flatnonzero(test(v))),
            "A sum counts True as 1.",
        ),
        (
            f"{per} how many of the {axis.many} have {s.value}s that are {words}: an int64 "
            f"tensor of shape {kept}.",
            f"mask.«sum»(dim=«{dim}»)",
            lambda v: longs(np.count_nonzero(test(v), axis=dim)),
            "A sum counts True as 1.",
        ),
        (
            f"{per} whether the {s.value} is {words} for at least one {axis.one}: a bool tensor "
            f"of shape {kept}.",
            f"mask.«any»(dim=«{dim}»)",
            lambda v: as_tensor(test(v).max(dim), "bool"),
            "`any` reduces like `sum`, but with or.",
        ),
        (
            f"{per} whether the {s.value} is {words} for every {axis.one}: a bool tensor of "
            f"shape {kept}.",
            f"mask.«all»(dim=«{dim}»)",
            lambda v: as_tensor(test(v).min(dim), "bool"),
            "`all` reduces like `sum`, but with and.",
        ),
    ]
    wanted, code, oracle, why = dice.choice(options)
    lone = _every_half(1).reshape([1 if place != (dim == 0) else -1 for place in range(s.ndim)])
    return Draft(
        task=f"{s.intro()} {wanted}",
        inputs=lambda draw: {x: halves(draw, *draw.shape(s.ndim))},
        oracle=oracle,
        code=f"mask = {mask}\nreturn {code}",
        idea="First make a mask that is True where the condition holds. Is the limit itself in?",
        tool=f"{_COMBINING} A mask can index, or be reduced by `sum`, `any` or `all`.",
        why=f"A comparison tests every element at once. {why}",
        edges={"values on and around the limits": {x: lone}},
        spares=["mask_as_bool", "precedence"] * ("(" not in mask),
    )


def replace(dice: Dice) -> Draft:
    s = scene(dice, 1, 2, 2, 3)
    x, value = s.name, dice.choice([0, -1, 9, 100])
    words, mask, test = _condition(dice, x)
    options: list[tuple[str, str, Any]] = [
        (f"replaced by {value}", str(value), lambda v: value),
        (f"replaced by {value}", str(value), lambda v: value),
        ("doubled", f"{x} * 2", lambda v: v + v),
        ("raised by 10", f"{x} + 10", lambda v: v + 10),
        ("replaced by the mean of all the original values", f"{x}.mean()", np.mean),
    ]
    change, other, changed = dice.choice(options)
    keeps = dice.integer(0, 2) == 0

    def oracle(values: Any) -> Any:
        hit = test(values) != keeps
        return floats(hit * changed(values) + ~hit * values + 0.0)

    return Draft(
        task=f"{s.intro()} Return a float32 tensor of the same shape in which the {s.value}s that "
        f"are {words} "
        + (
            f"stay as they are, and the others are {change}."
            if keeps
            else f"are {change}, and the others stay as they are."
        ),
        inputs=lambda draw: {
            x: halves(draw, draw.size() + 3 * (s.ndim == 1), *draw.shape(s.ndim - 1))
        },
        oracle=oracle,
        code=f"mask = {mask}\nreturn torch.where(mask, "
        f"«{f'{x}, {other}' if keeps else f'{other}, {x}'}»)",
        idea="Make a mask, then choose between two values at each position.",
        tool=f"`torch.where(mask, a, b)` takes `a` where the mask is True. {_COMBINING}",
        why=f"`where` builds a new tensor. `{x}[mask] = ...` would write into the caller's, so it "
        "needs a `clone` first.",
        edges={"values on and around the limits": {x: _every_half(s.ndim)}},
    )


def skip_entries(dice: Dice) -> Draft:
    s = scene(dice, 2, 2, 3)
    x, dim = s.name, dice.integer(0, s.ndim - 1)
    form = dice.choice(["valid", "missing", "flags"] + ["lengths"] * 2 * (s.ndim == 2))
    axis, others = s.axes[dim], s.without(dim)
    positions = f"torch.arange({x}.shape[{dim}], device={x}.device){lined_up(dim, 2)}"
    given, keep = {
        "valid": (
            f"`valid` is a bool tensor of the same shape, True where the {s.value} counts.",
            "valid",
        ),
        "missing": (
            f"`missing` is a bool tensor of the same shape, True where the {s.value} does "
            "not count.",
            "«~»missing",
        ),
        "flags": (
            f"`flags` is an int64 tensor of the same shape: 1 where the {s.value} counts, and 0 "
            "elsewhere.",
            "flags.«bool»()",
        ),
        "lengths": (
            f"`lengths` is an int64 tensor of shape {shape_of(others)}. Only the first "
            f"`lengths[i]` {axis.many} of {others[0].one} `i` count; the rest are padding.",
            f"{positions} «<» lengths{lined_up(1 - dim % 2, 2)}",
        ),
    }[form]
    word = dice.choice(["mean", "mean", "total", "highest", "lowest"])
    reductions: dict[str, tuple[str, str, Any]] = {
        "mean": ("sum", "0", np.mean),
        "total": ("sum", "0", np.sum),
        "highest": ("amax", "-torch.inf", np.max),
        "lowest": ("amin", "torch.inf", np.min),
    }
    method, filler, function = reductions[word]

    def inputs(draw: Draw) -> dict[str, Any]:
        shape = draw.shape(s.ndim)
        values = distinct(draw, *shape, signed=True)
        if form == "lengths":
            return {x: values, form: draw.ints(shape[1 - dim], low=1, high=shape[dim])}
        valid = draw.bools(*shape)
        valid.select(dim, draw.integer(0, shape[dim] - 1)).logical_or_(~valid.any(dim))
        return {x: values, form: {"valid": valid, "missing": ~valid, "flags": valid.long()}[form]}

    def oracle(values: Any, marks: Any) -> Any:
        rows = np.moveaxis(values.astype(float), dim, -1)
        result = np.zeros(rows.shape[:-1])
        for at in np.ndindex(result.shape):
            if form == "lengths":
                result[at] = function(rows[at][: marks[at]])
            else:
                result[at] = function(
                    rows[at][np.moveaxis(marks, dim, -1)[at] == (form != "missing")]
                )
        return floats(result)

    def shifted(by: float) -> dict[str, Any]:
        case = inputs(Dice("shifted", (3, 4, 2)))
        return case | {x: case[x] + by}

    return Draft(
        task=f"{s.intro()} {given} For each {each(others)}, return the {word} of the {s.value}s "
        "that count; there is always at least one. The result is float32 of shape "
        f"{shape_of(others)}.",
        inputs=inputs,
        oracle=oracle,
        code=f"valid = {keep}\n" * (form != "valid")
        + f"return torch.where(valid, {x}, «{filler}»).{method}(dim=«{dim}»)"
        + f" / «valid.sum(dim={dim})»" * (word == "mean"),
        idea="Replace what does not count by a value that cannot affect the result.",
        tool="`torch.where` or `masked_fill` hides entries. Both need a bool mask.",
        why=f"The hidden entries become `{filler}`, which "
        + (
            "adds nothing to a sum."
            if filler == "0"
            else "can never win. A 0 could, depending on the signs of the others."
        )
        + " The divisor counts only the entries that are kept." * (word == "mean"),
        edges={"all values negative": shifted(-40), "all values positive": shifted(40)},
        spares=["integer_mask"] * (form != "flags") + ["wrong_count"] * (word != "mean"),
    )
