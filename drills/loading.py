"""Lesson 6: loaders and collation."""

from itertools import islice
from typing import Any

import numpy as np
import torch
from drill_scenes import floats, longs

from tensorcourse.content.drafts import Dice, Draft
from tensorcourse.grading import Draw, as_tensor

_DATA = "torch.utils.data"


def _loader_facts(make: Any, **arguments: Any) -> dict[str, Any]:
    loader = make(*arguments.values())
    return {
        "len(loader)": len(loader),
        "list(loader)": list(islice(loader, 200)),
        "being a DataLoader": isinstance(loader, torch.utils.data.DataLoader),
    }


def batches(dice: Dice) -> Draft:
    drops, names = dice.flip(), dice.choice([["x"], ["x", "y"], ["inputs", "targets"]])
    n = f"len({names[0]})"
    options: list[tuple[str, str, Any]] = [
        ("all the samples, in order", "", lambda rows: rows),
        (
            "all the samples, from the last to the first",
            f"range({n} - 1, -1, -1)",
            lambda rows: rows[::-1],
        ),
        ("the samples at even positions, in order", f"range(0, {n}, 2)", lambda rows: rows[::2]),
        ("the samples at odd positions, in order", f"range(1, {n}, 2)", lambda rows: rows[1::2]),
        ("all but the first two samples, in order", f"range(2, {n})", lambda rows: rows[2:]),
        ("all but the last sample, in order", f"range({n} - 1)", lambda rows: rows[:-1]),
    ]
    which, sampler, chosen = dice.choice(options)

    def inputs(draw: Draw, count: int = 0) -> dict[str, Any]:
        size = draw.size()
        count = count or 2 * size + draw.size()
        return {name: draw.indices(count, 50) for name in names} | {"batch_size": size}

    def oracle(*arguments: Any) -> Any:
        *columns, size = arguments
        rows = chosen(list(range(len(columns[0]))))
        groups = [rows[start : start + size] for start in range(0, len(rows), size)]
        kept = [
            [longs(column[group]) for column in columns]
            for group in groups
            if len(group) == size or not drops
        ]
        return {"len(loader)": len(kept), "list(loader)": kept, "being a DataLoader": True}

    given = (
        f"`{names[0]}` and `{names[1]}` are int64 vectors of one length"
        if names[1:]
        else "`x` is an int64 vector"
    )
    return Draft(
        task=f"{given}. Return a DataLoader over a TensorDataset of "
        f"{'them' if names[1:] else 'it'}, "
        f"which gives {which}, `batch_size` at a time. "
        + ("Every batch must be full." if drops else "None of those samples may be left out."),
        inputs=inputs,
        oracle=oracle,
        instance="loader",
        probe=_loader_facts,
        code=f"dataset = {_DATA}.TensorDataset({', '.join(names)})\nreturn "
        f"{_DATA}.DataLoader(dataset, "
        f"batch_size{f', sampler=«{sampler}»' * bool(sampler)}, drop_last=«{drops}»)",
        idea="Three jobs: what a sample is, which indices come in which order, and how they are "
        "grouped.",
        tool="`DataLoader` and `TensorDataset` are in `torch.utils.data`. A `range` can be a "
        "`sampler`, and `drop_last` decides about a short last batch.",
        why="The sampler settles the order, and the loader cuts that order into batches. "
        + (
            "`drop_last=True` leaves out a short last one."
            if drops
            else "By default it keeps a short last one."
        ),
        rules=(),
        edges={f"{count} samples in twos": inputs(Dice("count"), count) for count in (5, 6, 7, 8)},
    )


def epoch_mean(dice: Dice) -> Draft:
    p, q = dice.choice([("guess", "target"), ("x", "y"), ("output", "truth")])
    k = dice.integer(1, 3)
    options: list[tuple[str, str, Any]] = [
        (f"the mean of `{p}`", p, lambda u, v: u),
        (f"the mean of `{p} - {q}`", f"({p} - {q})", lambda u, v: u - v),
        (
            f"the mean squared difference between `{p}` and `{q}`",
            f"(({p} - {q}) ** 2)",
            lambda u, v: (u - v) ** 2,
        ),
        (
            f"the mean absolute difference between `{p}` and `{q}`",
            f"({p} - {q}).abs()",
            lambda u, v: abs(u - v),
        ),
        (f"the share of samples in which `{p}` is above `{q}`", f"({p} > {q})", lambda u, v: u > v),
        (
            f"the share of samples in which `{p}` and `{q}` differ by at most {k}",
            f"(({p} - {q}).abs() <= {k})",
            lambda u, v: -k <= u - v <= k,
        ),
    ]
    wanted, code, one = dice.choice(options)
    plain = dice.flip()

    def inputs(draw: Draw) -> dict[str, Any]:
        sizes = [draw.size() + 1] * draw.integer(1, 2) + [1]
        return {
            "batches": [tuple(draw.ints(n, low=0, high=5).float() for _ in "pq") for n in sizes]
        }

    def oracle(pairs: Any) -> Any:
        each = [float(one(u, v)) for us, vs in pairs for u, v in zip(us, vs, strict=True)]
        return sum(each) / len(each) if plain else floats(np.mean(each))

    return Draft(
        task="`batches` is a list of the batches of one epoch, which may differ in size. "
        "Each is a "
        f"pair `({p}, {q})` of float32 vectors with one value for each sample. Over all the "
        "samples, "
        f"return {wanted}, as {'a Python float' if plain else 'a float32 tensor of shape `()`'}.",
        inputs=inputs,
        oracle=oracle,
        code=f"total, count = 0, 0\nfor {p}, {q} in batches:\n    total += "
        f"{code}.«sum»(){'.item()' * plain}\n"
        f"    count += «len({p})»\nreturn total / count",
        idea="Should a batch of one sample weigh as much as a full batch?",
        tool="Keep a running total and a running count of samples, and divide once at the end.",
        why="The mean of the batches' means would give the samples of a small batch too "
        "much weight.",
        rules=(),
    )


def pad_batch(dice: Dice) -> Draft:
    left, time_first = dice.integer(0, 2) == 0, dice.integer(0, 2) == 0
    dtype, value = dice.choice(
        [("int64", 0), ("int64", -1), ("int64", -100), ("float32", 0), ("float32", -1)]
    )
    shape = "(T, N)" if time_first else "(N, T)"
    turn = "«.T»" * time_first
    extra = dice.choice(["", "lengths", "real", "padding"])
    places = "torch.arange(longest, device=lengths.device)"
    real = f"{places} «>= longest -» lengths[:, None]" if left else f"{places} «<» lengths[:, None]"
    also, second = {
        "": ("", ""),
        "lengths": ("their lengths, an int64 vector", ", lengths"),
        "real": ("a bool mask of that shape, True at the real elements", f", real{turn}"),
        "padding": ("a bool mask of that shape, True at the padding", f", «~»real{turn}"),
    }[extra]

    def inputs(draw: Draw) -> dict[str, Any]:
        count, longest = draw.size() + 1, draw.size()
        lengths = (draw.indices(count, count) % longest + 1).tolist()
        kind = getattr(torch, dtype)
        return {"samples": [draw.ints(n, low=0, high=9, dtype=kind) for n in lengths]}

    def oracle(samples: Any) -> Any:
        longest = max(map(len, samples))
        gaps = [(longest - len(sample), 0)[:: 1 if left else -1] for sample in samples]
        table = np.array(
            [np.pad(s, gap, constant_values=value) for s, gap in zip(samples, gaps, strict=True)]
        )
        ones = np.array(
            [np.pad(np.ones(len(s)), gap) for s, gap in zip(samples, gaps, strict=True)]
        )
        table, ones = (table.T, ones.T) if time_first else (table, ones)
        mask = as_tensor(ones == (extra == "real"), "bool")
        other = longs(list(map(len, samples))) if extra == "lengths" else mask
        return (as_tensor(table, dtype), other) if extra else as_tensor(table, dtype)

    batch = f"the padded batch, {dtype} of shape `{shape}`"
    return Draft(
        task=f"Write a `collate_fn`. `samples` is a list of N {dtype} vectors, of which the "
        "longest "
        f"has T elements. Fill the shorter ones up with {value} at the "
        f"{'start' if left else 'end'}. "
        f"Return {f'a tuple: {batch}, and {also}' if extra else batch}."
        + " A real element may be 0 too."
        * (value == 0 and extra in ("real", "padding")),
        inputs=inputs,
        oracle=oracle,
        code="lengths = torch.tensor([len(sample) for sample in samples], "
        "device=samples[0].device)\n"
        f"longest = int(lengths.max())\nreal = {real}\n"
        f"padded = samples[0].new_full(real.shape, «{value}»)\npadded[real] = torch.cat(samples)\n"
        f"return padded{turn}{second}",
        idea="Start from a table full of padding, then put each sample in its place.",
        tool="`new_full` makes the table in the samples' dtype. Fill it in a loop over the "
        "samples, "
        "or through a mask made from their lengths.",
        why="The lengths say where the real elements go, whatever their values. Writing "
        "through the "
        "mask fills those places in reading order, which is the order of `cat`.",
        rules=(),
        edges={
            "a batch of one": {"samples": [torch.ones(2, dtype=getattr(torch, dtype))]},
            "real zeros": {
                "samples": [torch.zeros(n, dtype=getattr(torch, dtype)) for n in (1, 3)]
            },
        },
    )
