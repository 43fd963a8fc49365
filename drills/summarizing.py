"""Lesson 3: reductions along a dim."""

from typing import Any

import numpy as np
from drill_scenes import (
    dims_code,
    distinct,
    each,
    floats,
    listing,
    scene,
    shape_of,
)

from tensorcourse.content.drafts import Dice, Draft

_REDUCTIONS: dict[str, tuple[str, Any]] = {
    "total": ("sum", np.sum),
    "mean": ("mean", np.mean),
    "highest": ("amax", np.max),
    "lowest": ("amin", np.min),
}
_DISAPPEARS = "`dim` names the axis that disappears."


def reduce(dice: Dice) -> Draft:
    s = scene(dice, 2, 3, 3, 4)
    dims = sorted(dice.sample(range(s.ndim), dice.integer(1, min(2, s.ndim - 1))))
    word, keep = dice.choice([*_REDUCTIONS, "range"]), dice.integer(0, 3) == 0
    over = listing(s.axes[dim].many for dim in dims)
    options = f"dim=«{dims_code(dims)}»" + ", «keepdim=True»" * keep
    method, function = _REDUCTIONS.get(word, ("amax", np.ptp))
    code = f"{s.name}.«{method}»({options})" + f" - {s.name}.«amin»({options})" * (word == "range")
    wanted = f"the {word} {s.value}"
    if word == "range":
        wanted = f"the gap between the highest and the lowest {s.value}"
    kept = ["1" if dim in dims else axis.size for dim, axis in enumerate(s.axes)]
    result = shape_of(kept) if keep else shape_of(s.without(*dims))
    return Draft(
        task=f"{s.intro()} For each {each(s.without(*dims))}, return {wanted} over the {over}: a "
        f"float32 tensor of shape {result}.",
        inputs=s.drawn,
        oracle=lambda x: floats(function(x.astype(float), axis=tuple(dims), keepdims=keep)),
        code=f"return {code}",
        idea=f"Compare {s.shape} with {result}. What has gone?",
        tool=f"`sum`, `mean`, `amax` and `amin` take one `dim` or a tuple of them. {_DISAPPEARS}"
        + " `keepdim=True` leaves it there with size 1." * keep,
        why=f"The {over} are what gets merged, so `dim={dims_code(dims)}`, and {s.shape} becomes "
        f"{result}.",
        spares=["lost_keepdim"] * (not keep) + ["values_or_indices"] * (word in ("total", "mean")),
    )


def reduce_twice(dice: Dice) -> Draft:
    s = scene(dice, 3, 3, 4)
    first, second = dice.sample(range(s.ndim), 2)
    inner = dice.choice(list(_REDUCTIONS))
    # The two must not commute, or one reduction over both axes would do.
    adds = ("total", "mean")
    outer = dice.choice([w for w in _REDUCTIONS if w != inner and not {w, inner} <= set(adds)])
    then, between = second - (second > first), shape_of(s.without(first))

    def oracle(x: Any) -> Any:
        partly = _REDUCTIONS[inner][1](x.astype(float), axis=first, keepdims=True)
        return floats(_REDUCTIONS[outer][1](partly, axis=(first, second)))

    return Draft(
        task=f"{s.intro()} First take the {inner} {s.value} over the {s.axes[first].many}. Then "
        f"take the {outer} of those results over the {s.axes[second].many}. Return a "
        "float32 tensor "
        f"of shape {shape_of(s.without(first, second))}.",
        inputs=s.drawn,
        oracle=oracle,
        code="return "
        f"{s.name}.{_REDUCTIONS[inner][0]}(dim=«{first}»).{_REDUCTIONS[outer][0]}(dim=«{then}»)",
        idea="Write down the shape after the first step before you choose the second `dim`.",
        tool=f"Chain two of `sum`, `mean`, `amax` and `amin`. {_DISAPPEARS}",
        why=f"The first step leaves {between}, in which the {s.axes[second].many} are axis {then}.",
    )


def normalize(dice: Dice) -> Draft:
    s = scene(dice, 2, 3, 3)
    dims = sorted(dice.sample(range(s.ndim), dice.integer(1, s.ndim - 1)))
    x, along = s.name, f"dim=«{dims_code(dims)}», «keepdim=True»"
    options: list[tuple[str, str, Any]] = [
        ("subtract the group's mean", f"{x} - {x}.mean({along})", lambda g: g - g.mean()),
        ("subtract the group's lowest value", f"{x} - {x}.amin({along})", lambda g: g - g.min()),
        (
            "find how far it is below the group's highest",
            f"{x}.amax({along}) - {x}",
            lambda g: g.max() - g,
        ),
        ("divide by the group's total", f"{x} / {x}.sum({along})", lambda g: g / g.sum()),
        ("divide by the group's highest value", f"{x} / {x}.amax({along})", lambda g: g / g.max()),
        ("divide by the group's mean", f"{x} / {x}.mean({along})", lambda g: g / g.mean()),
        (
            "divide by the square root of the group's sum of squares",
            f"{x} / ({x} ** 2).sum({along}).sqrt()",
            lambda g: g / np.linalg.norm(g),
        ),
        (
            "subtract the group's mean, then divide by its standard deviation (torch's default, "
            "with n - 1)",
            f"({x} - {x}.mean({along})) / {x}.std({along})",
            lambda g: (g - g.mean()) / g.std(ddof=1),
        ),
    ]
    action, code, one_group = dice.choice(options)
    kept = [dim for dim in range(s.ndim) if dim not in dims]
    leads = dims == list(range(len(dims)))

    def oracle(values: Any) -> Any:
        result = np.moveaxis(values.astype(float), kept, range(len(kept)))
        for group in np.ndindex(result.shape[: len(kept)]):
            result[group] = one_group(result[group])
        return floats(np.moveaxis(result, range(len(kept)), kept))

    spread = "deviation" in action
    sizes = ["1" if dim in dims else axis.size for dim, axis in enumerate(s.axes)]
    return Draft(
        task=f"{s.intro()} The {s.value}s of the same {each(s.without(*dims))} form a group"
        + (
            ", and are never all equal"
            if spread
            else ", and all are positive" * ("divide" in action)
        )
        + f". Take each {s.value} and {action}. Return a float32 tensor of the same shape.",
        inputs=lambda draw: {x: distinct(draw, *draw.shape(s.ndim))},
        oracle=oracle,
        code=f"return {code}",
        idea="Reduce to one number for each group, then broadcast it back. Which axes does a "
        "group run along?",
        tool="`keepdim=True` leaves each reduced axis in place with size 1.",
        why=f"A group runs along `dim={dims_code(dims)}`. With `keepdim` its summary has the shape "
        f"{shape_of(sizes)}, which lines up with {s.shape}. "
        + (
            "Here it would line up without, too, because broadcasting adds leading axes."
            if leads
            else "Without it the sizes would slide to the right and meet the wrong axes."
        ),
        size_one=not spread,
        spares=["lost_keepdim", "misaligned_axes"] * leads,
    )


def softmax(dice: Dice) -> Draft:
    s = scene(dice, 2, 3, only=["scores", "hidden", "rewards"])
    dim, x = dice.integer(0, s.ndim - 1), s.name
    k = dice.choice([2, 4])
    words, scaled, factor = dice.choice(
        [
            ("", x, 1),
            (f" First divide them all by {k}.", f"({x} / {k})", 1 / k),
            (" First double them all.", f"({x} * 2)", 2),
            (" First negate them all, so that the lowest wins.", f"(-{x})", -1),
        ]
    )
    logs = dice.integer(0, 2) == 0

    def oracle(values: Any) -> Any:
        z = values.astype(float) * factor
        log = z - np.logaddexp.reduce(z, axis=dim, keepdims=True)
        return floats(log if logs else np.exp(log))

    far = distinct(Dice("far"), *(2, 3, 2)[: s.ndim]).remainder(5) * 256
    return Draft(
        task=f"{s.intro()}{words} For each {each(s.without(dim))}, turn the {s.value}s into "
        f"probabilities over the {s.axes[dim].many} with a softmax. Return "
        f"{'their natural logs' if logs else 'the probabilities'}: a float32 tensor of the same "
        "shape. It must "
        "stay finite for inputs in the thousands.",
        inputs=lambda draw: {
            x: draw.floats(
                *draw.shape(s.ndim), low=-2 / abs(factor) ** 0.5, high=2 / abs(factor) ** 0.5
            )
        },
        oracle=oracle,
        code=f"return {scaled}.«{'log_softmax' if logs else 'softmax'}»(dim=«{dim}»)",
        idea="Along which axis must the probabilities add up to 1?",
        tool="`softmax` and `log_softmax` take a `dim`, and cope with large inputs.",
        why=f"The {s.axes[dim].many} compete, and they are axis {dim}. torch subtracts the largest "
        "value before `exp`, so nothing overflows."
        + " `softmax` and then `log` would give -inf wherever a probability rounds to 0."
        * logs,
        edges={"very large values": {x: far}},
    )
