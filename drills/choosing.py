"""Lesson 5: winners, index tensors and counting."""

from typing import Any

import numpy as np
import torch
from drill_scenes import distinct, each, floats, lined_up, longs, scene, shape_of

from tensorcourse.content.drafts import Dice, Draft
from tensorcourse.grading import Draw


def winner(dice: Dice) -> Draft:
    s = scene(dice, 2, 2, 3)
    x, dim, highest = s.name, dice.integer(0, s.ndim - 1), dice.flip()
    axis, others, best = s.axes[dim], s.without(dim), "highest" if highest else "lowest"
    rule = dice.choice(["", "allowed", "banned"])
    given = (
        f" `{rule}` is a bool vector of shape {shape_of([axis])}, True for the {axis.many} that "
    )
    given += (
        "may win; at least one may." if rule == "allowed" else "may not win; never all of them."
    )
    hidden = f"{'«~»' * (rule == 'allowed')}{rule}{lined_up(dim, s.ndim)}"
    masked = f"{x}.masked_fill({hidden}, «{'-' * highest}torch.inf»)" if rule else x

    def inputs(draw: Draw) -> dict[str, Any]:
        shape = list(draw.shape(s.ndim))
        shape[dim] += bool(rule)
        allowed = draw.indices(shape[dim], shape[dim]) >= max(1, shape[dim] // 2)
        marks = {"allowed": {rule: allowed}, "banned": {rule: ~allowed}, "": {}}[rule]
        return {x: distinct(draw, *shape, signed=True), **marks}

    def oracle(values: Any, *marks: Any) -> Any:
        running = [
            i for i in range(values.shape[dim]) if not marks or marks[0][i] == (rule == "allowed")
        ]
        pick = max if highest else min
        return longs(np.apply_along_axis(lambda row: pick(running, key=row.item), dim, values))

    far = inputs(Dice("far"))
    return Draft(
        task=f"{s.intro()}{given * bool(rule)} For each {each(others)}, return the position of the "
        f"{axis.one} with the {best} {s.value}{' among those that may win' * bool(rule)}: an int64 "
        f"tensor of shape {shape_of(others)}. There are no ties.",
        inputs=inputs,
        oracle=oracle,
        code=f"return {masked}.«{'argmax' if highest else 'argmin'}»(dim=«{dim}»)",
        idea="Which axis holds the candidates?"
        + " Keep them all in place, but make some lose." * bool(rule),
        tool="`argmax` and `argmin` give positions along `dim`."
        + " `masked_fill` can write an infinity." * bool(rule),
        why=f"The {axis.many} compete, so `dim={dim}`. Without it the position would count through "
        "the flattened tensor."
        + " An infinity always loses, as 0 might not, and filling keeps the positions as they were."
        * bool(rule),
        edges={
            f"all values {'negative' if highest else 'positive'}": far
            | {x: far[x] + (-50 if highest else 50)}
        },
        spares=["hidden_entries", "inverted_mask"] * (not rule),
    )


def best_few(dice: Dice) -> Draft:
    s = scene(dice, 2, 2, 3)
    x, dim, highest = s.name, dice.integer(0, s.ndim - 1), dice.flip()
    axis, best = s.axes[dim], "highest" if highest else "lowest"
    sizes = shape_of("k" if place == dim else other for place, other in enumerate(s.axes))
    kept = shape_of(s.without(dim))
    options: list[tuple[str, str, Any]] = [
        (
            f"them, {best} first: a float32 tensor of shape {sizes}",
            "«values»",
            lambda top, _: floats(top),
        ),
        (
            f"their positions among the {axis.many}, {best} first: an int64 tensor of "
            f"shape {sizes}",
            "«indices»",
            lambda _, at: longs(at),
        ),
        (
            f"their mean: a float32 tensor of shape {kept}",
            f"«values».mean(dim=«{dim}»)",
            lambda top, _: floats(top.mean(dim)),
        ),
        (
            f"their total: a float32 tensor of shape {kept}",
            f"«values».sum(dim=«{dim}»)",
            lambda top, _: floats(top.sum(dim)),
        ),
    ]
    wanted, ending, finish = dice.choice(options)

    def inputs(draw: Draw) -> dict[str, Any]:
        shape = list(draw.shape(s.ndim))
        shape[dim] += 1
        return {x: distinct(draw, *shape, signed=True), "k": draw.integer(2, shape[dim])}

    def oracle(values: Any, k: int) -> Any:
        order = np.argsort(-values if highest else values, axis=dim).take(range(k), axis=dim)
        return finish(np.take_along_axis(values, order, dim), order)

    return Draft(
        task=f"{s.intro()} For each {each(s.without(dim))}, find the `k` {best} {s.value}s "
        "over the "
        f"{axis.many}. Return {wanted}. `k` is from 1 to {axis.size}, and there are no ties.",
        inputs=inputs,
        oracle=oracle,
        code=f"return {x}.topk(k, dim=«{dim}»{', «largest=False»' * (not highest)}).{ending}",
        idea="Do you need the values themselves, or where they are?",
        tool="`topk(k, dim=..., largest=...)` gives a pair, `.values` and `.indices`, best first.",
        why=f"`topk` shortens axis {dim} to `k`. Its default is the last axis and the "
        "largest values.",
        edges={"k = 1": inputs(Dice("one")) | {"k": 1}},
    )


def _classified(dice: Dice) -> tuple[str, str, bool, str]:
    """A table of scores: its name, what is classified, whether classes come first, its words."""
    name, item = (
        dice.choice(["logits", "scores"]),
        dice.choice(["image", "sample", "token", "clip"]),
    )
    flipped = dice.integer(0, 2) == 0
    words = f"`{name}` is a float32 tensor of shape {shape_of('CN' if flipped else 'NC')}: each of "
    return name, item, flipped, f"{words}N {item}s has a score for each of C classes."


def _scored(draw: Draw, flipped: bool, column: bool) -> tuple[torch.Tensor, torch.Tensor]:
    classes, count = draw.size() + 1, draw.size() + 1
    table = distinct(draw, count, classes, signed=True)
    guesses = draw.ints(count, low=0, high=classes - 1)
    labels = torch.where(draw.bools(count, share=0.4), table.argmax(1), guesses)
    return table.T.contiguous() if flipped else table, labels[:, None] if column else labels


def true_class(dice: Dice) -> Draft:
    x, item, flipped, given = _classified(dice)
    column, dim = dice.integer(0, 2) == 0, int(not flipped)
    options: list[tuple[str, str, Any]] = [
        ("the score of its true class", "true", lambda row, y: row[y]),
        (
            "how far its true class's score is below its highest score",
            f"{x}.amax(dim=«{dim}») - true",
            lambda row, y: max(row) - row[y],
        ),
        (
            "its true class's score minus its mean score",
            f"true - {x}.mean(dim=«{dim}»)",
            lambda row, y: row[y] - np.mean(row),
        ),
        (
            "the total score of its other classes",
            f"{x}.sum(dim=«{dim}») - true",
            lambda row, y: np.delete(row, y).sum(),
        ),
    ]
    wanted, code, one = dice.choice(options)
    labels = "labels[:, 0]" if column else "labels"
    return Draft(
        task=f"{given} `labels` is an int64 tensor of shape "
        f"`{'(N, 1)' if column else '(N,)'}` with "
        f"the true classes. For each {item}, return {wanted}: a float32 tensor of shape `(N,)`.",
        inputs=lambda draw: dict(zip([x, "labels"], _scored(draw, flipped, column), strict=True)),
        oracle=lambda table, ys: floats(list(map(one, table.T if flipped else table, ys.ravel()))),
        code="items = torch.arange(len(labels), device=labels.device)\n"
        f"true = {x}[«{f'{labels}, items' if flipped else f'items, {labels}'}»]\nreturn {code}",
        idea=f"You need one entry for each {item}, so pair each {item}'s position with its label.",
        tool="Two index vectors of one length pick one entry for each pair; `torch.arange` counts.",
        why=f"Index tensors are paired up element by element. With `:` for the {item}s, "
        "every one of "
        "them would be paired with every label, which gives an `(N, N)` table."
        + " So would a column of labels, by broadcasting."
        * column,
        spares=["accidental_broadcast"] * (not column),
    )


def accuracy(dice: Dice) -> Draft:
    x, item, flipped, given = _classified(dice)
    column = dice.flip()
    options: list[tuple[str, str, Any]] = [
        (
            f"the share of the {item}s that are predicted rightly, from 0 to 1, as a Python float",
            "right.«float().mean().item()»",
            lambda hits: sum(hits) / len(hits),
        ),
        (
            f"the percentage of the {item}s that are predicted wrongly, as a Python float",
            "100 * («~right»).«float().mean().item()»",
            lambda hits: 100 * hits.count(False) / len(hits),
        ),
        (f"how many {item}s are predicted rightly, as a Python int", "right.«sum().item()»", sum),
        (
            f"the positions of the {item}s that are predicted wrongly, as a rising int64 vector",
            "(«~right»).nonzero()[«:, 0»]",
            lambda hits: longs([i for i, hit in enumerate(hits) if not hit]),
        ),
    ]
    wanted, code, summary = dice.choice(options)

    def oracle(table: Any, labels: Any) -> Any:
        rows = (table.T if flipped else table).tolist()
        return summary([row[y] == max(row) for row, y in zip(rows, labels.ravel(), strict=True)])

    return Draft(
        task=f"{given} The highest score is the prediction, and there are no ties. `labels` is an "
        f"int64 tensor of shape `{'(N, 1)' if column else '(N,)'}` with the true classes. "
        f"Return {wanted}.",
        inputs=lambda draw: dict(zip([x, "labels"], _scored(draw, flipped, column), strict=True)),
        oracle=oracle,
        code=f"right = {x}.argmax(dim=«{int(not flipped)}») == "
        f"labels{'«[:, 0]»' * column}\nreturn {code}",
        idea="Compare predictions with labels. Do the two have the very same shape?",
        tool="`argmax` along the classes gives the predictions, and `==` a mask of the right ones.",
        why=f"The classes are axis {int(not flipped)}, so the predictions have the shape `(N,)`. "
        + (
            "Comparing them with a column would broadcast to `(N, N)` without any error."
            if column
            else "So do the labels, and `==` pairs them one to one."
        ),
        spares=["accidental_broadcast"] * (not column),
    )


def tally(dice: Dice) -> Draft:
    ids, group, count, values, item = dice.choice(
        [
            ("shop_ids", "shop", "shops", "prices", "sale"),
            ("labels", "class", "classes", "losses", "sample"),
            ("team_ids", "team", "teams", "points", "player"),
            ("cluster_ids", "cluster", "clusters", "distances", "point"),
        ]
    )
    kind, dtype = dice.choice(["total", "total", "mean", "count", "share"]), "float32"
    rows = kind == "total" and dice.flip()
    valued, tail = kind in ("total", "mean"), ["D"] * rows
    counts = f"torch.bincount({ids}, «minlength={count}»)"
    totals = (
        f"{values}.new_zeros({count}{f', {values}.shape[1]' * rows}).«index_add_»(0, "
        f"{ids}, {values})"
    )
    wanted, code = {
        "total": (f"the total of its {values}", f"return {totals}"),
        "mean": (
            f"the mean of its {values}",
            f"totals = {totals}\nreturn totals / {counts}.«clamp(min=1)»",
        ),
        "count": (f"how many {item}s it has", f"return {counts}"),
        "share": (f"its share of the {item}s, from 0 to 1", f"return {counts} / «len({ids})»"),
    }[kind]
    dtype = "int64" if kind == "count" else dtype

    def inputs(draw: Draw, unused: int = 0) -> dict[str, Any]:
        n, groups = draw.size() + 3, draw.size()
        data = {values: draw.floats(n, *draw.shape(rows), low=1, high=9)} if valued else {}
        return data | {ids: draw.ints(n, low=0, high=groups - 1), count: groups + unused}

    def oracle(*arguments: Any) -> Any:
        *data, members, groups = arguments
        result = np.zeros((groups, *(data[0].shape[1:] if valued else ())))
        for position, member in enumerate(members):
            divisor = {"mean": list(members).count(member), "share": len(members)}.get(kind, 1)
            result[member] += (data[0][position] if valued else 1) / divisor
        return floats(result) if dtype == "float32" else longs(result)

    given = (
        f"`{values}` is a float32 tensor of shape {shape_of(['N', *tail])}, with one "
        f"{'row' if rows else 'value'} for each {item}. "
    )
    return Draft(
        task=f"{given * valued}`{ids}` is an int64 vector with the {group} of each of N {item}s, "
        f"from 0 to `{count} - 1`. For each {group}, return {wanted}, or 0 if it has no {item}: "
        f"{'an' if dtype == 'int64' else 'a'} {dtype} tensor of shape {shape_of([count, *tail])}.",
        inputs=inputs,
        oracle=oracle,
        code=code,
        idea=f"A {group} can come up many times, or never.",
        tool="`bincount` counts, and `index_add_` adds values into the places that an index names.",
        why=f"`result[{ids}] += ...` writes each place only once, however often it is named. "
        "`bincount` and `index_add_` count every occurrence."
        + " Dividing by at least 1 keeps 0 / 0 away."
        * (kind == "mean"),
        edges={f"the last {count} have no {item}": inputs(Dice("unused"), 2)},
        spares=["not_finite"] * (kind != "mean"),
    )
