"""Lesson 4: moving, merging, splitting and repeating axes."""

from itertools import permutations
from typing import Any

import numpy as np
from drill_scenes import Scene, commas, distinct, floats, listing, scene, shape_of

from tensorcourse.content.drafts import Dice, Draft
from tensorcourse.grading import Draw, Rule

_READING_ORDER = "`reshape` keeps the reading order; only `permute` and `transpose` move axes."


def _unpacked(s: Scene) -> str:
    sizes = f"{s.name}.shape" if s.ndim > 1 else f"len({s.name})"
    return f"{commas(axis.size for axis in s.axes)} = {sizes}\n"


def _permuted(order: list[int]) -> str:
    return f".permute(«{commas(order)}»)" * (order != sorted(order))


def reorder(dice: Dice) -> Draft:
    s = scene(dice, 3, 3, 4)
    order = list(dice.choice(list(permutations(range(s.ndim)))[1:]))
    axes = [s.axes[dim] for dim in order]
    rules, ending, reason = dice.choice(
        [
            ([], "", ""),
            ([Rule.VIEW], "", " Only the strides change, so the result is a view."),
            (
                [Rule.CONTIGUOUS],
                ".«contiguous»()",
                " That view is not in reading order in memory, so `contiguous` copies it.",
            ),
        ]
    )
    return Draft(
        task=f"{s.intro()} Another library wants the axes in the order "
        f"{listing(axis.many for axis in axes)}. Return the same {s.value}s in that layout, "
        f"{shape_of(axes)}.",
        inputs=s.drawn,
        oracle=lambda x: floats(np.einsum(x, list(range(s.ndim)), order)),
        code=f"return {s.name}{_permuted(order)}{ending}",
        idea="For each axis of the result, ask where it is now.",
        tool=_READING_ORDER,
        why=f"`permute` lists, for each new position, the old axis that goes there: "
        f"{listing(f'{s.axes[dim].size} was {dim}' for dim in order)}.{reason}",
        rules=[Rule.NO_LOOPS, *rules],
        spares=["strides"] * (not ending),
    )


def merge_axes(dice: Dice) -> Draft:
    s = scene(dice, 3, 3, 4)
    order = dice.sample(range(s.ndim), s.ndim)
    at = dice.integer(0, s.ndim - 2)
    slow, fast = (s.axes[dim] for dim in order[at : at + 2])
    sizes = [s.axes[dim].size for dim in order]
    moved = shape_of(sizes)
    sizes[at : at + 2] = [f"{slow.size} * {fast.size}"]

    def oracle(x: Any) -> Any:
        parts = list(np.moveaxis(np.transpose(x, order), at, 0))
        return floats(np.concatenate(parts, axis=at))

    moves = order != sorted(order)
    return Draft(
        task=f"{s.intro()} Merge the {slow.many} and the {fast.many} into one axis, which runs "
        f"through all the {fast.many} of the first {slow.one}, then those of the next. Return a "
        f"tensor whose axes are in the order {shape_of(sizes)}.",
        inputs=s.drawn,
        oracle=oracle,
        code=f"{_unpacked(s)}return {s.name}{_permuted(order)}.reshape(«{commas(sizes)}»)",
        idea="Two axes can merge only as neighbours, with the one that changes slowly first.",
        tool=_READING_ORDER,
        why=(f"`permute` first gives {moved}" if moves else f"The shape is already {moved}")
        + f", with {slow.size} just before {fast.size}. `reshape` can then merge them, and unlike "
        "`view` it works for any layout in memory.",
        spares=["reshape_for_permute", "axis_order"] * (not moves),
    )


def split_axis(dice: Dice) -> Draft:
    s = scene(dice, 1, 2, 2, 3)
    dim, k = dice.integer(0, s.ndim - 1), dice.integer(2, 4)
    axis, rest = s.axes[dim], f"{s.axes[dim].size} // {k}"
    way = dice.choice(["size", "count", "deal"])
    action = {
        "size": f"Cut the {axis.many} into groups of {k} neighbours",
        "count": f"Cut the {axis.many} into {k} equal groups of neighbours",
        "deal": f"Deal the {axis.many} out to {k} groups in turn, as you would cards",
    }[way]
    sizes = [other.size for other in s.axes]
    sizes[dim : dim + 1] = [str(k), rest] if way == "count" else [rest, str(k)]
    group, member = (dim + 1, dim) if way == "deal" else (dim, dim + 1)
    order = [*range(dim), member, *range(dim + 2, s.ndim + 1)]
    at = dice.choice([0, dim])
    order.insert(at, group)

    def inputs(draw: Draw) -> dict[str, Any]:
        shape = list(draw.shape(s.ndim))
        shape[dim] *= k
        return {s.name: distinct(draw, *shape)}

    def oracle(x: Any) -> Any:
        n = x.shape[dim]
        length = k if way == "size" else n // k
        runs = [range(start, start + length) for start in range(0, n, length)]
        groups = [range(first, n, k) for first in range(k)] if way == "deal" else runs
        return floats(np.stack([x.take(members, axis=dim) for members in groups], axis=at))

    moves = order != sorted(order)
    return Draft(
        task=f"{s.intro()} {axis.size} is a multiple of {k}. {action}. Return a tensor of shape "
        f"{shape_of(sizes[old] for old in order)}, in which axis {at} says which group, and axis "
        f"{order.index(member)} which {axis.one} within it.",
        inputs=inputs,
        oracle=oracle,
        code=f"{_unpacked(s)}return {s.name}.reshape(«{commas(sizes)}»){_permuted(order)}",
        idea=f"Split {axis.size} where it stands. As you walk along it, which changes faster: the "
        "group, or the place within the group?",
        tool=f"When an axis is split in two, the second part changes faster. {_READING_ORDER}",
        why=f"Neighbouring {axis.many} go to "
        f"{'different groups' if way == 'deal' else 'the same group'}, "
        f"so the split is {shape_of(sizes)}, with the groups on axis {group}."
        + " `permute` then moves the axes to their places."
        * moves,
        spares=["reshape_for_permute"] * (not moves),
    )


def pool(dice: Dice) -> Draft:
    layout = dice.choice(["HW", "HW", "CHW", "HWC", "NHW"])
    tall, wide = dice.choice([(2, 2), (2, 2), (1, 2), (2, 1), (2, 3), (3, 2), (1, 3)])
    word, method, function = dice.choice(
        [
            ("mean", "mean", "mean"),
            ("sum", "sum", "sum"),
            ("largest value", "amax", "max"),
            ("smallest value", "amin", "min"),
        ]
    )
    name = "images" if "N" in layout else "image"
    blocks = [{"H": tall, "W": wide}.get(letter, 1) for letter in layout]
    result = [letter + f" // {k}" * (k > 1) for letter, k in zip(layout, blocks, strict=True)]
    split: list[str] = []
    dims = []
    for size, k in zip(result, blocks, strict=True):
        split += [size, str(k)] if k > 1 else [size]
        dims += [len(split) - 1] * (k > 1)

    def inputs(draw: Draw) -> dict[str, Any]:
        sizes = {letter: draw.size() for letter in sorted(layout, key="HCNW".index)}
        shape = [sizes[letter] * k for letter, k in zip(layout, blocks, strict=True)]
        return {name: draw.floats(*shape, low=0, high=9)}

    def oracle(x: Any) -> Any:
        corners = [x[tuple(map(slice, start, x.shape, blocks))] for start in np.ndindex(*blocks)]
        return floats(getattr(np.array(corners), function)(axis=0))

    what = {"HW": "one grey image", "NHW": "N grey images"}.get(layout, "one image with C channels")
    return Draft(
        task=f"`{name}` is a float32 tensor of shape {shape_of(layout)}: {what}, H high and "
        "W wide. "
        f"Cut {'it' if layout == 'HW' else 'each image' if 'N' in layout else 'each channel'} into "
        f"blocks {tall} high and {wide} wide, which fit exactly, and keep the {word} of each "
        f"block. Return a float32 tensor of shape {shape_of(result)}.",
        inputs=inputs,
        oracle=oracle,
        code=f"{commas(layout)} = {name}.shape\nblocks = {name}.reshape(«{commas(split)}»)\n"
        f"return blocks.{method}(dim=«{dims[0] if len(dims) == 1 else tuple(dims)}»)",
        idea="Split an axis into which block, and where in the block. Then reduce the second.",
        tool="`reshape` splits axes where they stand, and a reduction takes a tuple of dims.",
        why=f"In {shape_of(split)} the place within a block comes right after the block's number, "
        "because neighbours share a block. Reducing those places leaves one value for each block.",
    )


def stretch(dice: Dice) -> Draft:
    s = scene(dice, 1, 2, 2, 3)
    way, x = dice.choice(["each", "each", "whole", "whole", "view", "copy"]), s.name
    is_new = way in ("view", "copy")
    dim = dice.integer(0, s.ndim - 1 + is_new)
    sizes = [axis.size for axis in s.axes]
    sizes[dim : dim + 1 - is_new] = ["k" if is_new else f"{sizes[dim]} * k"]
    axis = s.axes[dim % s.ndim]

    def counts(others: int) -> str:
        return commas("k" if place == dim else others for place in range(len(sizes)))

    new = f"Add an axis at position {dim}, along which the same values appear `k` times"
    action, code, why, rules = {
        "each": (
            f"Repeat each {axis.one} `k` times before the next one comes",
            f".«repeat_interleave»(k, dim=«{dim}»)",
            "`repeat_interleave` gives a, a, b, b. `repeat` would give the same shape, but a, "
            "b, a, b.",
            [],
        ),
        "whole": (
            f"Repeat the whole run of {axis.many} `k` times, end to end",
            f".«repeat»(«{counts(1)}»)",
            "`repeat` takes a count for every axis and gives a, b, a, b. `repeat_interleave` "
            "would give a, a, b, b.",
            [],
        ),
        "view": (
            f"{new}, without copying any",
            f".unsqueeze(«{dim}»).«expand»(«{counts(-1)}»)",
            "`expand` gives an axis of size 1 the stride 0, so nothing is copied. -1 leaves a "
            "size as it is.",
            [Rule.VIEW],
        ),
        "copy": (
            f"{new}, as copies that can be changed separately",
            f".unsqueeze(«{dim}»).«repeat»(«{counts(1)}»)",
            "`repeat` makes real copies. After `expand` they would all be one place in memory.",
            [Rule.COPY, Rule.SEPARATE_ELEMENTS],
        ),
    }[way]

    def oracle(values: Any, k: int) -> Any:
        if is_new:
            return floats(np.stack([values] * k, axis=dim))
        n = values.shape[dim]
        return floats(values.take([i // k if way == "each" else i % n for i in range(n * k)], dim))

    return Draft(
        task=f"{s.intro()} {action}. `k` is a positive int. Return a tensor of shape "
        f"{shape_of(sizes)}.",
        inputs=lambda draw: {x: distinct(draw, *draw.shape(s.ndim)), "k": draw.size()},
        oracle=oracle,
        code=f"return {x}{code}",
        idea="Must the repeats have memory of their own?"
        if is_new
        else "Is the order a, a, b, b or a, b, a, b?",
        tool="`expand` stretches an axis of size 1 without copying, `repeat` tiles the whole "
        "tensor, and `repeat_interleave` repeats each item in place.",
        why=why,
        rules=[Rule.NO_LOOPS, *rules],
        spares=["repeat_for_interleave"] if is_new else ["expand_or_repeat"],
    )


def unit_axes(dice: Dice) -> Draft:
    s = scene(dice, 1, 2, 2, 3)
    letters = [axis.size for axis in s.axes]
    old, new = dice.sample([None, *range(s.ndim + 1)], 2)
    before, after = (
        [*letters[:at], "1", *letters[at:]] if at is not None else letters for at in (old, new)
    )
    code = f".squeeze(«{old}»)" * (old is not None) + f".unsqueeze(«{new}»)" * (new is not None)

    def inputs(draw: Draw, sizes: tuple[int, ...] = ()) -> dict[str, Any]:
        x = draw.floats(*(sizes or draw.shape(s.ndim)))
        return {s.name: x if old is None else x.unsqueeze(old)}

    def oracle(x: Any) -> Any:
        sizes = dict(zip(before, x.shape, strict=True)) | {"1": 1}
        return floats(x.reshape([sizes[letter] for letter in after]))

    return Draft(
        task=f"`{s.name}` is a float32 tensor of {s.value}s with the shape {shape_of(before)}, "
        "and the "
        f"next step needs {shape_of(after)}. Return it in that shape. There may be only one "
        f"{' or one '.join(axis.one for axis in s.axes)}.",
        inputs=inputs,
        oracle=oracle,
        code=f"return {s.name}{code}",
        idea="Only an axis of size 1 comes or goes. Other axes may have size 1 too, and must stay.",
        tool="`squeeze(dim)` removes one axis of size 1, and `unsqueeze(dim)` adds one.",
        why="Axes of size 1 do not change the reading order, so the result is a view. `squeeze()` "
        "without a `dim` would remove every one, even a batch of one.",
        rules=[Rule.NO_LOOPS, Rule.VIEW],
        spares=["bare_squeeze", "extra_axis"] * (old is None) + ["missing_axis"] * (new is None),
    )
