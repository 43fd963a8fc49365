"""Lesson 2: arithmetic on whole numbers."""

import math
from typing import Any

import numpy as np
import torch
from drill_scenes import a, floats, listing, scene

from tensorcourse.content.drafts import Dice, Draft
from tensorcourse.grading import Draw, as_tensor


def pixel_arithmetic(dice: Dice) -> Draft:
    k, n = dice.choice([30, 40, 60, 75, 100]), dice.integer(2, 4)
    p, q = dice.choice([("a", "b"), ("image", "other"), ("frame", "previous")])
    wide = f"{p}.«long»()"
    options: list[tuple[str, str, Any]] = [
        (f"add {k} to each pixel", f"{wide} + {k}", lambda x: x + k),
        (f"subtract {k} from each pixel", f"{wide} - {k}", lambda x: x - k),
        (f"multiply each pixel by {n}", f"{wide} * {n}", lambda x: x * n),
        (f"turn each pixel p into {n}(p - {k})", f"({wide} - {k}) * {n}", lambda x: n * (x - k)),
        ("add them, pixel by pixel", f"{wide} + {q}", lambda x, y: x + y),
        (f"subtract `{q}` from `{p}`", f"{wide} - {q}", lambda x, y: x - y),
        (
            "find how far apart they are at each pixel",
            f"({wide} - {q}).abs()",
            lambda x, y: np.maximum(x, y) - np.minimum(x, y),
        ),
        (
            "average them at each pixel, rounding down",
            f"({wide} + {q}) // 2",
            lambda x, y: np.floor(x / 2 + y / 2),
        ),
        (
            "multiply them at each pixel and divide by 255, rounding down",
            f"{wide} * {q} // 255",
            lambda x, y: np.floor(x * y / 255),
        ),
    ]
    number = dice.integer(0, len(options) - 1)
    action, code, exact = options[number]
    names = [p, q] if number >= 4 else [p]
    below, above = number in (1, 3, 5), number in (0, 2, 3, 4)
    dtype = dice.choice(["uint8", "uint8", "uint8", "int64", "float32"])
    shape = dice.choice(["(H, W)", "(H, W)", "(C, H, W)", "(H, W, C)"])
    clamps = dtype == "uint8" and (below or above)
    limits = ["below 0 become 0"] * below + ["above 255 become 255"] * above
    bounds = ", ".join(["min=0"] * below + ["max=255"] * above)
    ending = f".clamp(«{bounds}»)" * clamps + f".to(«torch.{dtype}»)" * (dtype != "int64")

    def inputs(draw: Draw) -> dict[str, Any]:
        sizes = draw.shape(shape.count(",") + 1)
        return {name: draw.ints(*sizes, low=0, high=255, dtype=torch.uint8) for name in names}

    def oracle(*images: Any) -> Any:
        result = exact(*(image.astype(float) for image in images))
        return as_tensor(result.clip(0, 255) if dtype == "uint8" else result, dtype)

    given = f"`{p}` and `{q}` are uint8 images" if names[1:] else f"`{p}` is a uint8 image"
    return Draft(
        task=f"{given} of shape `{shape}`. {action[0].upper()}{action[1:]}. Return "
        f"{a(dtype)} tensor "
        "of the same shape"
        + (f", in which results {listing(limits)}." if clamps else " that holds the true results."),
        inputs=inputs,
        oracle=oracle,
        code=f"exact = {code}\nreturn exact{ending}" if ending else f"return {code}",
        idea="Can a step on the way leave the range from 0 to 255?",
        tool="Cast to a wider dtype before the arithmetic, not after it."
        + " `clamp` returns a new tensor, and must come before the cast back." * clamps,
        why="uint8 arithmetic wraps round without a warning, so the first step is to widen. One "
        "int64 operand is enough, because a narrower one is promoted to it."
        + " Clamping comes while the values are still exact."
        * clamps,
        spares=() if clamps else ["wrong_limits", "discarded_result"],
    )


def divide(dice: Dice) -> Draft:
    name, one, many, sizes = dice.choice(
        [
            ("eggs", "box", "boxes", [6, 10, 12]),
            ("samples", "batch", "batches", [8, 16, 32]),
            ("tokens", "block", "blocks", [4, 16, 64]),
            ("people", "bus", "buses", [9, 20, 50]),
            ("lines", "page", "pages", [25, 30, 40]),
        ]
    )
    k = dice.choice(sizes)
    options: list[tuple[str, str, Any, str]] = [
        (
            f"how many {many} can be filled completely",
            f"{name} «//» {k}",
            lambda n: math.floor(n / k),
            "`//` rounds down and keeps the dtype.",
        ),
        (
            f"how many {many} are needed to hold them all",
            f"({name} + «{k - 1}») «//» {k}",
            lambda n: math.ceil(n / k),
            f"Adding {k - 1} before `//` rounds up, and leaves exact multiples alone.",
        ),
        (
            f"how many {name} are left once all the full {many} are taken",
            f"{name} «%» {k}",
            lambda n: n - k * math.floor(n / k),
            "`%` gives what `//` leaves over.",
        ),
        (
            f"how many more {name} would fill the last {one} (0 if none is part full)",
            f"«-{name} % {k}»",
            lambda n: k * math.ceil(n / k) - n,
            f"`% {k}` is never negative, so on the negated count it gives the distance up to a "
            "multiple.",
        ),
        (
            f"how many {many} they make, fraction included",
            f"{name} «/» {k}",
            lambda n: n / k,
            "`/` gives float32, even for integers.",
        ),
    ]
    chosen = dice.sample(options, dice.choice([1, 1, 2]))
    dtypes = ["float32" if "fraction" in wanted else "int64" for wanted, *_ in chosen]
    asked = [
        f"{option[0]}, as {a(dtype)} vector" for option, dtype in zip(chosen, dtypes, strict=True)
    ]

    def oracle(counts: Any) -> Any:
        results = [[option[2](n) for n in counts.tolist()] for option in chosen]
        tensors = tuple(map(as_tensor, results, dtypes))
        return tensors if chosen[1:] else tensors[0]

    return Draft(
        task=f"`{name}` is an int64 vector of counts of {name}, and one {one} holds {k}. For each "
        f"count, find {'; and '.join(asked)}. Return "
        f"{'the two as a tuple' if chosen[1:] else 'that vector'}.",
        inputs=lambda draw: {name: draw.ints(draw.size() + 2, low=0, high=5 * k)},
        oracle=oracle,
        code=f"return {', '.join(option[1] for option in chosen)}",
        idea=f"Work it out by hand for {k - 1}, {k} and {k + 1} {name}.",
        tool="`/` keeps the fraction, `//` rounds down, and `%` gives the remainder.",
        why=" ".join(option[3] for option in chosen),
        edges={"counts at and around a multiple": {name: torch.tensor([0, 1, k - 1, k, k + 1])}},
        spares=() if "float32" in dtypes else ["integer_truncation"],
    )


def integer_mean(dice: Dice) -> Draft:
    s = scene(dice, 1, 2, counts=True)
    dtype, k, x = dice.choice(["uint8", "int16", "int64"]), dice.choice([50, 100, 120]), s.name
    options: list[tuple[str, str, Any]] = [
        ("the mean count", f"{x}.«float»().mean()", lambda n: n),
        ("the mean of the squared counts", f"({x}.«float»() ** 2).mean()", lambda n: n * n),
        (
            f"how far a count is from {k}, on average",
            f"({x}.«float»() - {k}).«abs»().mean()",
            lambda n: abs(n - k),
        ),
        (
            f"the share of the counts that are above {k}, from 0 to 1",
            f"({x} «>» {k}).«float»().mean()",
            lambda n: n > k,
        ),
        (
            f"the percentage of the counts that are at most {k}",
            f"100 * ({x} «<=» {k}).«float»().mean()",
            lambda n: 100 * (n <= k),
        ),
    ]
    wanted, code, one = dice.choice(options)
    plain, kind = dice.flip(), getattr(torch, dtype)

    def oracle(counts: Any) -> Any:
        mean = sum(map(one, counts.ravel().tolist())) / counts.size
        return float(mean) if plain else floats(mean)

    edge = torch.tensor([k - 1, k, k, k + 1, 250], dtype=kind)
    return Draft(
        task=f"{s.intro(dtype)} Return {wanted}, as "
        f"{'a Python float' if plain else 'a float32 tensor of shape `()`'}.",
        inputs=lambda draw: {x: draw.ints(*draw.shape(s.ndim), low=0, high=250, dtype=kind)},
        oracle=oracle,
        code=f"return {code}{'.«item»()' * plain}",
        idea="`mean` refuses integers and bools, and narrow integers can wrap.",
        tool="`.float()` gives a float32 copy, in which True is 1 and False is 0.",
        why="The mean needs floats. Casting before any arithmetic also keeps a narrow dtype from "
        "wrapping, and the mean of a comparison is the share of True in it.",
        edges={f"counts around {k}": {x: edge if s.ndim == 1 else edge[None]}},
        spares=() if plain else ["wrong_type"],
    )
