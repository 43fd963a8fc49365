"""Lesson 1: making and joining tensors."""

from typing import Any

import numpy as np
import torch
from drill_scenes import as_tuple, commas, floats, listing, longs, scene, shape_of

from tensorcourse.content.drafts import Dice, Draft
from tensorcourse.grading import Draw, Rule, as_tensor


def fill(dice: Dice) -> Draft:
    s = scene(dice, 2, 3)
    letters = [axis.size for axis in s.axes]
    dims = dice.sample(range(s.ndim), dice.integer(1, s.ndim))
    more = [dice.choice([0, 0, 0, 1]) for _ in dims]
    sizes = [letters[dim] + " + 1" * extra for dim, extra in zip(dims, more, strict=True)]
    options: list[tuple[str, list[float]]] = [
        ("float32", [0, 1, -1, 0.5, 100]),
        ("int64", [0, 1, -1, -100]),
        ("bool", [True, False]),
        ("uint8", [0, 128, 255]),
        ("float64", [0, 1, 0.25]),
    ]
    dtype, values = dice.choice(options)
    value = dice.choice(values)
    return Draft(
        task=f"{s.intro()} Return a new {dtype} tensor of shape {shape_of(sizes)} in which every "
        f"element is {value}.",
        inputs=s.drawn,
        oracle=lambda x: as_tensor(np.full(np.array(x.shape)[dims] + more, value), dtype),
        code=f"{commas(letters)} = {s.name}.shape\nreturn torch.full(«{as_tuple(sizes)}», {value}, "
        f"dtype=«torch.{dtype}», device=«{s.name}.device»)",
        idea=f"The sizes and the device come from `{s.name}`; the value and the dtype do not.",
        tool="`torch.full(shape, value)` also takes `dtype=` and `device=`.",
        why="Without `dtype`, `full` guesses it from the value, and without `device` it makes the "
        "tensor on the CPU. Sizes read from `.shape` fit any input.",
        rules=[Rule.NO_LOOPS, Rule.SAME_DEVICE],
    )


def whole_steps(dice: Dice) -> Draft:
    step = dice.choice([1, 2, 3, 5, 10]) * dice.choice([1, 1, -1])
    things = dice.choice(["page numbers", "frame numbers", "years", "row numbers", "seat numbers"])
    ending = dice.choice(["included", "excluded", "count"])
    way = f"go {'up' if step > 0 else 'down'} from `start` in steps of {abs(step)}"
    task, stop = {
        "included": (f"{way} as far as `end`, which is included if a step lands on it", "end"),
        "excluded": (f"{way} and stop before they reach `end`", "end"),
        "count": (f"{way}, `count` of them in all", f"start + count * {step}"),
    }[ending]
    stop += f" {'+' if step > 0 else '-'} 1" * (ending == "included")
    second = "count" if ending == "count" else "end"

    def inputs(draw: Draw) -> dict[str, int]:
        start, count = draw.integer(0, 20) + 200 * (step < 0), draw.size() + 1
        end = start + step * count + draw.choice([0, 1, -1])
        return {"start": start, second: count if ending == "count" else end}

    def oracle(start: int, limit: int) -> Any:
        numbers = [start + step * n for n in range(40)]
        if ending == "count":
            return longs(numbers[:limit])
        reached = [n for n in numbers if n == limit and ending == "included"]
        return longs([n for n in numbers if (limit - n) * step > 0] + reached)

    near = {"a step lands on the end": 0, "the end is just short": -1, "the end is just past": 1}
    return Draft(
        task=f"Return an int64 vector of the {things} that {task}. `start` and `{second}` "
        "are Python ints, and there is always at least one number to return.",
        inputs=inputs,
        oracle=oracle,
        code=f"return torch.arange(start, «{stop}», «{step}»)",
        idea="Which number is the first that must not appear?",
        tool="`torch.arange(start, stop, step)` stops before `stop`, as `range` does.",
        why=f"`arange` leaves out its stop, so the stop is `{stop}`. Whole arguments give int64.",
        edges={
            label: {"start": 50, "end": 50 + 3 * step + off * (1 if step > 0 else -1)}
            for label, off in near.items()
            if ending != "count"
        },
    )


def even_points(dice: Dice) -> Draft:
    low, high = dice.choice([("0", "1"), ("-1", "1"), ("0", "length"), ("low", "high")])
    piece = dice.choice(["bins", "intervals", "parts"])
    edges = f"torch.linspace({low}, {high}, «n + 1»)"
    wanted, size, code, offsets = dice.choice(
        [
            ("all their edges, both ends included", "n + 1", f"return {edges}", (0, 1)),
            ("the left edge of each", "n", f"return {edges}[«:-1»]", (0, 0)),
            ("the right edge of each", "n", f"return {edges}[«1:»]", (1, 0)),
            (
                "the cuts between them, without the ends",
                "n - 1",
                f"return {edges}[«1:-1»]",
                (1, -1),
            ),
            ("the middle of each", "n", f"e = {edges}\nreturn «(e[:-1] + e[1:]) / 2»", (0.5, 0)),
        ]
    )
    names = [name for name in (low, high) if name.isalpha()]

    def inputs(draw: Draw) -> dict[str, Any]:
        ends = {
            "low": draw.integer(-6, 1),
            "high": draw.integer(2, 9),
            "length": draw.integer(2, 9),
        }
        return {name: float(ends[name]) for name in names} | {"n": draw.size() + 2}

    def oracle(*arguments: Any) -> Any:
        *given, n = arguments
        first, last = (given.pop(0) if end.isalpha() else int(end) for end in (low, high))
        shift, more = offsets
        return floats([first + (last - first) * (i + shift) / n for i in range(n + more)])

    ends = [f"`{end}`" if end.isalpha() else end for end in (low, high)]
    return Draft(
        task=f"The range from {ends[0]} to {ends[1]} is cut into `n` equal {piece}. Return "
        f"{wanted}, in rising order: a float32 tensor of shape {shape_of([size])}.",
        inputs=inputs,
        oracle=oracle,
        code=code,
        idea=f"How many edges do `n` {piece} have, counting both ends?",
        tool="`torch.linspace(first, last, points)` includes both ends.",
        why=f"`n` {piece} have `n + 1` edges, and `linspace` counts points, not gaps. "
        "`arange` with "
        "a float step can gain or lose a point through rounding.",
    )


def join(dice: Dice) -> Draft:
    s = scene(dice, 1, 2, 2, 3)
    names = dice.choice([["a", "b"], ["old", "new"], ["first", "second", "third"], ["parts"]])
    stacks = dice.flip()
    dim = dice.integer(0, s.ndim - 1 + stacks)
    sizes = [axis.size for axis in s.axes]
    listed = names == ["parts"]
    given = "`parts` is a list of K" if listed else f"{listing(f'`{n}`' for n in names)} are"
    given += f" float32 tensors of {s.value}s"
    if stacks:
        sizes.insert(dim, "K" if listed else str(len(names)))
        task = (
            f"{given}, each of shape {s.shape}. Put them, in that order, into one tensor of shape "
            f"{shape_of(sizes)}, whose new axis says which of them a value came from."
        )
    else:
        many = s.axes[dim].many
        task = (
            f"{given}, each laid out as {s.shape}, where {sizes[dim]} counts the {many} and may "
            f"differ between them. Return one tensor with all their {many}, in that order."
        )

    def inputs(draw: Draw) -> dict[str, Any]:
        shape, parts = list(draw.shape(s.ndim)), []
        for _ in range(draw.size() if listed else len(names)):
            parts.append(draw.floats(*shape))
            shape[dim % s.ndim] = shape[dim % s.ndim] if stacks else draw.integer(1, 3)
        return {"parts": parts} if listed else dict(zip(names, parts, strict=True))

    def oracle(*parts: Any) -> Any:
        arrays = parts[0] if listed else parts
        return floats(np.stack(arrays, dim) if stacks else np.concatenate(arrays, dim))

    tool = "stack" if stacks else "cat"
    return Draft(
        task=task,
        inputs=inputs,
        oracle=oracle,
        code=f"return torch.«{tool}»({'parts' if listed else f'[{commas(names)}]'}, dim=«{dim}»)",
        idea="Does the result have one axis more than its parts, or as many?",
        tool="`torch.stack` makes a new axis at `dim`; `torch.cat` lengthens the axis `dim`.",
        why=f"The result has {'a new' if stacks else 'a longer'} axis at position {dim}, so this "
        f"is `{tool}` with `dim={dim}`.",
        spares=["wrong_dim"] if s.ndim + stacks == 1 else (),
    )


def seeded(dice: Dice) -> Draft:
    axes = scene(dice, 1, 2).axes
    names = [axis.many for axis in axes]
    low, width = dice.integer(1, 4), dice.integer(2, 9)
    what, maker, limits, scale, shift = dice.choice(
        [
            (f"floats spread evenly from {low} to {low + width}", "rand", (), width, low),
            (
                f"normal floats with mean {low} and standard deviation {width}",
                "randn",
                (),
                width,
                low,
            ),
            (
                f"whole numbers from {low} to {low + width}, both included",
                "randint",
                (low, low + width + 1),
                1,
                0,
            ),
        ]
    )
    call = (
        f"torch.{maker}({f'«{commas(limits)}», ' * bool(limits)}{as_tuple(names)}, generator=«g»)"
    )

    def oracle(*arguments: int) -> Any:
        torch.default_generator.manual_seed(arguments[-1])
        drawn = getattr(torch, maker)(*limits, arguments[:-1]).numpy()
        return as_tensor(drawn * scale + shift, drawn.dtype)

    return Draft(
        task=f"Return a tensor of shape {shape_of(names)} of {what}. Draw them with one call of "
        f"`torch.{maker}`, from a generator of your own that is seeded with `seed`.",
        inputs=lambda draw: {name: draw.size() for name in names} | {"seed": draw.integer(0, 999)},
        oracle=oracle,
        code="g = torch.Generator().«manual_seed(seed)»\n"
        f"return {call}{f' * «{scale}» + «{shift}»' * (not limits)}",
        idea="The same seed must give the same numbers, whatever was drawn before.",
        tool="`torch.Generator().manual_seed(seed)` goes into the call as `generator=`.",
        why="A generator of your own leaves everybody else's random numbers alone. "
        + ("`randint` leaves out its upper limit." if limits else "Stretch first, then shift."),
    )
