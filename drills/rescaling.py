"""Lesson 2: from one range of values to another."""

from fractions import Fraction
from typing import Any

import numpy as np
import torch
from drill_scenes import a, distinct, floats, scene

from tensorcourse.content.drafts import Dice, Draft
from tensorcourse.grading import Draw, as_tensor

_TARGETS = [(0, 1), (-1, 1), (0, 100), (-0.5, 0.5), (0, 10), (1, 5)]


def _minus(code: str, number: float) -> str:
    return f"({code} {'-' if number > 0 else '+'} «{abs(number):g}»)" if number else code


def _onto(code: str, low: float, high: float) -> str:
    """The code that takes values from 0 to 1 onto this range."""
    stretch = f" * «{high - low:g}»" * (high - low != 1)
    return code + stretch + f" {'+' if low > 0 else '-'} «{abs(low):g}»" * bool(low)


def rescale(dice: Dice) -> Draft:
    name, things, dtype, low, high = dice.choice(
        [
            ("pixels", "pixels", "uint8", 0, 255),
            ("digits", "pixels", "uint8", 0, 16),
            ("depths", "depth readings", "int16", 0, 4095),
            ("stars", "ratings", "int64", 1, 5),
            ("sound", "audio samples", "int8", -128, 127),
            ("scan", "densities", "int16", -1000, 3000),
            ("luma", "video brightnesses", "uint8", 16, 235),
        ]
    )
    first, last = dice.choice([pair for pair in _TARGETS if pair != (low, high)])
    result, ndim = dice.choice(["float32", "float32", "float64"]), dice.integer(1, 2)
    kind = getattr(torch, dtype)
    cast = f"{name}.«{'float' if result == 'float32' else 'double'}»()"
    return Draft(
        task=f"`{name}` is {a(dtype)} {'vector' if ndim == 1 else 'table'} of {things} on a scale "
        f"from {low} to {high}. Map that scale evenly onto one from {first} to {last}, whichever "
        f"values happen to occur. Return {a(result)} tensor of the same shape.",
        inputs=lambda draw: {name: draw.ints(*draw.shape(ndim), low=low, high=high, dtype=kind)},
        oracle=lambda x: as_tensor(np.interp(x, [low, high], [first, last]), result),
        code=f"return {_onto(f'{_minus(cast, low)} / «{high - low}»', first, last)}",
        idea="Go by way of the range from 0 to 1. Use the ends of the scale, not of the data.",
        tool="Cast first. Then subtract the old start, divide by the old width, multiply by "
        "the new "
        "width and add the new start.",
        why=f"The old scale is {high - low} wide and the new one {last - first:g}. Casting first "
        "keeps every step out of the integers, which could wrap or lose the fraction.",
        edges={
            "the ends of the scale": {
                name: torch.tensor([[low, high]], dtype=kind).squeeze(ndim - 1)
            }
        },
    )


def quantize(dice: Dice) -> Draft:
    name = dice.choice(["x", "image", "output", "signal"])
    low, high = dice.choice([(0, 1), (-1, 1), (0, 2), (-2, 2)])
    top, dtype = dice.choice([15, 16, 63, 99, 255, 255]), dice.choice(["uint8", "uint8", "int64"])
    words, method, shift = dice.choice(
        [("to the nearest", "round", 0.5), ("down to a", "floor", 0), ("up to a", "ceil", 0.999)]
    )
    # No value lies where float32's rounding could decide which way it goes.
    levels = {
        n: Fraction(n - 100 * low, 100 * (high - low)) * top
        for n in range(100 * low - 30, 100 * high + 31)
    }
    safe = [n / 100 for n, level in levels.items() if 0.04 < 2 * level % 1 < 0.96]
    unit = _minus(name, low) + f" / «{high - low}»" * (high - low != 1)

    def inputs(draw: Draw) -> dict[str, Any]:
        return {name: torch.tensor(safe)[draw.ints(*draw.shape(2), low=0, high=len(safe) - 1)]}

    return Draft(
        task=f"`{name}` is a float32 table whose values should lie from {low} to {high}, though a "
        f"few stray outside. Map that range evenly onto 0 to {top}, and round {words} whole "
        "number. "
        f"Results outside it become 0 or {top}. Return {a(dtype)} tensor of the same shape.",
        inputs=inputs,
        oracle=lambda x: as_tensor(np.floor(np.interp(x, [low, high], [0, top]) + shift), dtype),
        code=f"levels = {unit} * «{top}»\n"
        f"return levels.«{method}»().clamp(«0, {top}»).to(«torch.{dtype}»)",
        idea="Scale, round and limit while the values are floats. The cast comes last.",
        tool="`round`, `floor` and `ceil` round; `clamp` limits. Each returns a new tensor.",
        why="A cast only cuts off the fraction and does not stop at the ends of a range, so the "
        "rounding and the limits have to be settled before it.",
        edges={"the ends and beyond": {name: torch.tensor([[low, high], [low - 0.5, high + 0.5]])}},
        spares=["wrong_rounding"] if method == "floor" else (),
    )


def stretch_range(dice: Dice) -> Draft:
    s = scene(dice, 1, 2, counts=(counts := dice.flip()))
    low, high = dice.choice(_TARGETS)
    flat, x = dice.choice([low, high, (low + high) / 2]), s.name

    def inputs(draw: Draw) -> dict[str, Any]:
        shape = (draw.size() + 1, *draw.shape(s.ndim - 1))
        return {x: draw.ints(*shape, low=1, high=40) if counts else distinct(draw, *shape) - 4}

    def oracle(values: Any) -> Any:
        ends = [values.min(), values.max()]
        same = ends[0] == ends[1]
        return floats(np.full(values.shape, flat) if same else np.interp(values, ends, [low, high]))

    equal = torch.full((2, 3)[: s.ndim], 7)
    return Draft(
        task=f"{s.intro('int64' if counts else 'float32')} Rescale it evenly, so that its smallest "
        f"value becomes {low} and its largest {high}. If all the values are equal, they all become "
        f"{flat:g}. Return a float32 tensor of the same shape.",
        inputs=inputs,
        oracle=oracle,
        code=f"span = «{x}.max() - {x}.min()»\nif «span == 0»:\n"
        f"    return torch.full_like({x}, {flat:g}, dtype=torch.float32)\n"
        f"return {_onto(f'({x} - «{x}.min()») / span', low, high)}",
        idea="Go by way of the range from 0 to 1. What would you divide by if all values "
        "were equal?",
        tool="`min()` and `max()` give the ends, and `torch.full_like` a tensor of one value.",
        why="With equal values the span is 0, and 0 / 0 is NaN, so that case is settled first.",
        edges={"all values equal": {x: equal if counts else equal.float()}},
    )
