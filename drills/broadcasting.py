"""Lesson 3: broadcasting and products."""

from typing import Any

import numpy as np
from drill_scenes import (
    commas,
    distinct,
    floats,
    lined_up,
    scene,
    shape_of,
)

from tensorcourse.content.drafts import Dice, Draft
from tensorcourse.grading import Draw


def along_axis(dice: Dice) -> Draft:
    s = scene(dice, 2, 3, 3, 4)
    steps: list[tuple[str, str, str, Any]] = [
        ("offset", "add", "+", np.add),
        ("baseline", "subtract", "-", np.subtract),
        ("gain", "multiply by", "*", np.multiply),
        ("unit", "divide by", "/", np.divide),
    ]
    count = dice.integer(1, 2)
    chosen, dims = dice.sample(steps, count), dice.sample(range(s.ndim), count)
    dims = [dice.integer(0, s.ndim - 2)] if dims == [s.ndim - 1] else dims
    given, actions, code = [], [], s.name
    for (noun, verb, sign, _), dim in zip(chosen, dims, strict=True):
        axis = s.axes[dim]
        given.append(
            f"`{noun}s`, float32 of shape {shape_of([axis])}, has one {noun} for each {axis.one}."
        )
        actions.append(f"{verb} its {axis.one}'s {noun}")
        code = f"{code if code == s.name else f'({code})'} {sign} {noun}s{lined_up(dim, s.ndim)}"

    def inputs(draw: Draw) -> dict[str, Any]:
        shape = draw.shape(s.ndim)
        vectors = {
            f"{step[0]}s": distinct(draw, shape[dim])
            for step, dim in zip(chosen, dims, strict=True)
        }
        return {s.name: draw.floats(*shape), **vectors}

    def oracle(x: Any, *vectors: Any) -> Any:
        for step, dim, vector in zip(chosen, dims, vectors, strict=True):
            x = step[3](x, vector[np.indices(x.shape)[dim]])
        return floats(x)

    return Draft(
        task=f"{s.intro()} {' '.join(given)} Take each {s.value} and "
        f"{', then '.join(actions)}. Return "
        f"a float32 tensor of shape {s.shape}.",
        inputs=inputs,
        oracle=oracle,
        code=f"return {code}",
        idea="Broadcasting lines shapes up from the right. Which axis would a plain vector meet?",
        tool="Each `None` in an index adds an axis of size 1: `v[:, None]` is a column.",
        why="A plain vector meets the last axis. One trailing axis of size 1 moves it one place to "
        "the left, so it needs as many as there are axes after its own.",
    )


def pairs(dice: Dice) -> Draft:
    (p, one), (q, other) = dice.choice(
        [
            (("points", "point"), ("centres", "centre")),
            (("queries", "query"), ("keys", "key")),
            (("guesses", "guess"), ("targets", "target")),
        ]
    )
    flipped, vectors = dice.flip(), dice.flip()
    left, right = (
        (f"{p}«[None]»", f"{q}«[:, None]»") if flipped else (f"{p}«[:, None]»", f"{q}«[None]»")
    )
    gap = f"({left} - {right})"
    numbers: list[tuple[str, str, Any]] = [
        (f"the {one} minus the {other}", gap[1:-1], lambda u, v: u - v),
        (f"the {other} minus the {one}", f"{right} - {left}", lambda u, v: v - u),
        ("their product", f"{left} * {right}", lambda u, v: u * v),
        ("how far apart they are", f"{gap}.abs()", lambda u, v: abs(u - v)),
        ("their mean", f"({left} + {right}) / 2", lambda u, v: (u + v) / 2),
    ]
    rows: list[tuple[str, str, Any]] = [
        (
            "the sum of their squared differences",
            f"({gap} ** 2).sum(dim=«2»)",
            lambda u, v: np.dot(u - v, u - v),
        ),
        (
            "the sum of their absolute differences",
            f"{gap}.abs().sum(dim=«2»)",
            lambda u, v: sum(abs(u - v)),
        ),
        (
            "their largest absolute difference",
            f"{gap}.abs().amax(dim=«2»)",
            lambda u, v: max(abs(u - v)),
        ),
        (
            "the straight-line distance between them",
            f"({gap} ** 2).sum(dim=«2»).sqrt()",
            lambda u, v: np.linalg.norm(u - v),
        ),
        (
            "the mean of their squared differences",
            f"({gap} ** 2).mean(dim=«2»)",
            lambda u, v: np.mean((u - v) ** 2),
        ),
    ]
    wanted, code, of_pair = dice.choice(rows if vectors else numbers)
    tail = ["D"] * vectors

    def inputs(draw: Draw) -> dict[str, Any]:
        n, m, *features = draw.shape(2 + vectors)
        return {p: draw.floats(n, *features), q: draw.floats(m, *features)}

    def oracle(us: Any, vs: Any) -> Any:
        table = np.array([[of_pair(u, v) for v in vs] for u in us])
        return floats(table.T if flipped else table)

    return Draft(
        task=f"`{p}` has shape {shape_of(['N', *tail])} and `{q}` has shape "
        f"{shape_of(['M', *tail])}; "
        f"both are float32{', with one vector in each row' * vectors}. For every pair of one {one} "
        f"and one {other}, find {wanted}. Return a float32 table of shape "
        f"{shape_of('MN' if flipped else 'NM')}, with one row for each "
        f"{other if flipped else one}.",
        inputs=inputs,
        oracle=oracle,
        code=f"return {code}",
        idea="Give N and M an axis each, so that broadcasting forms every pair.",
        tool="`a[:, None]` and `b[None]` broadcast against each other, with `a` down the rows.",
        why="Each input has size 1 where the other has its items, so both are stretched and every "
        "pair meets once." + " The features are then axis 2, which is reduced away." * vectors,
    )


def weighted_sum(dice: Dice) -> Draft:
    s = scene(dice, 2, 2, 3)
    dim, x = dice.integer(0, s.ndim - 1), s.name
    axis, kind = s.axes[dim], dice.choice(["sum", "mean", "sets", "sets"])
    sets_first = dice.flip()
    weights = (
        [axis.size] if kind != "sets" else ["K", axis.size] if sets_first else [axis.size, "K"]
    )
    result = shape_of([*s.without(dim), *["K"] * (kind == "sets")])
    moved = (
        x
        if dim == s.ndim - 1
        else f"{x}«.T»"
        if s.ndim == 2
        else f"{x}.movedim(«{commas([dim, -1])}»)"
    )
    other = "weights«.T»" if weights[0] == "K" else "weights"

    def inputs(draw: Draw) -> dict[str, Any]:
        *shape, sets = draw.shape(s.ndim + 1)
        sizes = [sets if size == "K" else shape[dim] for size in weights]
        return {x: draw.floats(*shape), "weights": draw.floats(*sizes, low=0.5, high=3)}

    def oracle(values: Any, w: Any) -> Any:
        total = np.tensordot(values.astype(float), w, (dim, weights.index(axis.size)))
        return floats(total / w.sum() if kind == "mean" else total)

    return Draft(
        task=f"{s.intro()} `weights` is float32 of shape {shape_of(weights)}: "
        f"{'K sets, each with ' * (kind == 'sets')}one positive weight "
        f"for each {axis.one}. Return the weighted {'mean' if kind == 'mean' else 'sum'} over the "
        f"{axis.many}{' under each set' * (kind == 'sets')}: a float32 tensor of shape {result}.",
        inputs=inputs,
        oracle=oracle,
        code=f"return {moved} «@» {other}" + " / «weights.sum()»" * (kind == "mean"),
        idea=f"Multiply by the weights and add up along {axis.size}. One operator does both.",
        tool="`a @ b` sums over the last axis of `a` and the first of `b`. Broadcasting and `sum` "
        "work too.",
        why=f"`@` needs {axis.size} last on its left and first on its right, and that axis "
        f"disappears, which leaves {result}."
        + " A weighted mean divides by the total weight, not by the count."
        * (kind == "mean"),
        spares=["wrong_count"] * (kind != "mean"),
    )
