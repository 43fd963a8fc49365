"""Lesson 1: reading a tensor, computing with it, and crossing to NumPy."""

from typing import Any

import numpy as np
from drill_scenes import a, commas, floats, listing, scene, shape_of

from tensorcourse.content.drafts import Dice, Draft
from tensorcourse.grading import Draw, Rule, as_tensor

_PLACES = {"first": 0, "second": 1, "last": -1, "last but one": -2}


def pick_out(dice: Dice) -> Draft:
    s = scene(dice, 2, 3)
    dims = sorted(dice.sample(range(s.ndim), dice.integer(1, s.ndim)))
    places = {dim: dice.choice(list(_PLACES)) for dim in dims}
    which = listing(f"the {place} {s.axes[dim].one}" for dim, place in places.items())
    index = commas(_PLACES[places[dim]] if dim in places else ":" for dim in range(dims[-1] + 1))
    kept = s.without(*dims)
    plain = not kept or (len(kept) == 1 and dice.flip())
    form, ending = f"a float32 tensor of shape {shape_of(kept)}", ""
    if plain:
        form = "a Python list of floats" if kept else "a Python float"
        ending = ".«tolist»()" if kept else ".«item»()"

    def oracle(x: Any) -> Any:
        for dim in reversed(dims):
            x = x.take(_PLACES[places[dim]], axis=dim)
        return x.tolist() if plain else floats(x)

    return Draft(
        task=f"{s.intro()} Return the {s.value}{'s' * bool(kept)} for {which}, as {form}.",
        inputs=s.drawn,
        oracle=oracle,
        code=f"return {s.name}[«{index}»]{ending}",
        idea="Square brackets take one position for each axis, in the order of the shape.",
        tool="Positions count from 0, or from -1 at the end; `:` takes a whole axis."
        + " `item` and `tolist` lead back to plain Python." * plain,
        why=f"Each position in `[{index}]` uses up its axis, which leaves {shape_of(kept)}."
        + " That is still a tensor, so one more call makes it plain Python." * plain,
        rules=(),
        size_one=False,
        spares=() if plain else ["wrong_type"],
    )


def bridge(dice: Dice) -> Draft:
    s = scene(dice, 1, 2)
    shares, to_array = dice.flip(), dice.flip()
    tracks = to_array and dice.flip()
    part, index, chosen = dice.choice(
        [
            ("all of it", "", slice(None)),
            ("all of it", "", slice(None)),
            (f"the part for the first two {s.axes[0].many}", "[:2]", slice(2)),
            (f"all but the part for the first {s.axes[0].one}", "[1:]", slice(1, None)),
        ]
    )
    dtype = "float32" if to_array else "float64" if shares or dice.flip() else "float32"
    given = s.intro() + " It tracks gradients." * tracks
    if to_array:
        code = f"{s.name}{index}{'.«detach»()' * tracks}.«numpy»(){'.«copy»()' * (not shares)}"
    else:
        given = s.intro("float64").replace("tensor", "NumPy array")
        option = f", dtype=«torch.{dtype}»" * (dtype == "float32")
        code = f"torch.«{'from_numpy' if shares else 'tensor'}»({s.name}{index}{option})"

    def inputs(draw: Draw) -> dict[str, Any]:
        x = draw.floats(draw.size() + 1, *draw.shape(s.ndim - 1))
        return {s.name: x.requires_grad_(tracks) if to_array else x.double().numpy()}

    return Draft(
        task=f"{given} Return {part} as {a(dtype)} {'NumPy array' if to_array else 'tensor'}. "
        f"A later write to the result must {'' if shares else 'not '}show in `{s.name}`.",
        inputs=inputs,
        oracle=lambda x: x[chosen] if to_array else as_tensor(x[chosen], dtype),
        code=f"return {code}",
        idea=f"Should the result use the memory of `{s.name}`, or have its own?",
        tool="`.numpy()` and `torch.from_numpy` share memory. `torch.tensor` and an array's "
        "`.copy()` copy." + " `.numpy()` needs `.detach()` first here." * tracks,
        why="Crossing with `.numpy()` or `torch.from_numpy` copies nothing, so both sides "
        "see every "
        + ("write, as asked." if shares else "write. A result of its own needs a real copy.")
        + " `detach` drops the gradient tracking, and still shares the memory." * tracks,
        rules=[Rule.NO_LOOPS, Rule.VIEW if shares else Rule.COPY],
        cpu_only=True,
        spares=() if tracks else ["gradient_tracking"],
    )


def formula(dice: Dice) -> Draft:
    s = scene(dice, 1, 2)
    k, x = dice.integer(2, 5), s.name
    options: list[tuple[str, str, Any]] = [
        (f"add {k}, then double the sum", f"({x} «+ {k}») «* 2»", lambda v: 2 * v + 2 * k),
        (f"halve it, then subtract {k}", f"{x} «/ 2» «- {k}»", lambda v: v * 0.5 - k),
        (f"find its distance from {k}", f"({x} «- {k}»).«abs»()", lambda v: max(v - k, k - v)),
        (f"subtract it from {k}", f"«{k} - {x}»", lambda v: k - v),
        (f"subtract {k}, then square", f"({x} «- {k}») «** 2»", lambda v: (v - k) * (v - k)),
        (f"square it, then divide by {k}", f"{x} «** 2» «/ {k}»", lambda v: v * v / k),
        (f"drop its sign, then add {k}", f"{x}.«abs»() «+ {k}»", lambda v: max(v, -v) + k),
    ]
    steps, code, one = dice.choice(options)
    summary = dice.choice(["", "", "mean", "max", "min"])
    word = {"max": "largest", "min": "smallest"}.get(summary, summary)
    form = f"the {word} of the results, as a Python float"

    def oracle(values: Any) -> Any:
        results = np.array([one(v) for v in values.ravel().tolist()]).reshape(values.shape)
        return float(getattr(results, summary)()) if summary else floats(results)

    return Draft(
        task=f"{s.intro()} Take each {s.value} and {steps}. Return "
        f"{form if summary else 'the results as a float32 tensor of the same shape'}.",
        inputs=s.drawn,
        oracle=oracle,
        code=f"results = {code}\nreturn results.«{summary}»().«item»()"
        if summary
        else f"return {code}",
        idea=f"Write the arithmetic as if `{x}` were one number.",
        tool="Operators and `abs` give a new tensor. `+=` and `abs_` would change the input."
        + " `item` takes the number out of a one-element tensor." * bool(summary),
        why="Each operation works on every element and returns a new tensor, so there is no loop, "
        "and the input stays as it was.",
        spares=() if summary else ["wrong_type"],
    )
