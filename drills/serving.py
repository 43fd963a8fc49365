"""Lesson 6: datasets, which serve one sample at a time."""

from typing import Any

import numpy as np
import torch
from drill_scenes import floats, longs

from tensorcourse.content.drafts import Dice, Draft
from tensorcourse.grading import Draw, as_tensor

_DATA = "torch.utils.data"


def _read_twice(dataset_class: Any, **arguments: Any) -> dict[str, Any]:
    dataset = dataset_class(*arguments.values())
    count = min(len(dataset), 200)
    return {
        "len(dataset)": len(dataset),
        "dataset[0]": dataset[0],
        "reading every sample": [dataset[i] for i in range(count)],
        "reading every sample again": [dataset[i] for i in range(count)],
    }


def _findings(samples: list[Any]) -> dict[str, Any]:
    return {
        "len(dataset)": len(samples),
        "dataset[0]": samples[0],
        "reading every sample": samples,
        "reading every sample again": samples,
    }


def windows(dice: Dice) -> Draft:
    name, items, dtype = dice.choice(
        [
            ("tokens", "tokens", "int64"),
            ("prices", "prices", "float32"),
            ("signal", "readings", "float32"),
        ]
    )
    step = dice.choice(["1", "1", "2", "3", "width"])
    data = f"self.{name}"
    window = f"{data}[start:end]"
    options: list[tuple[str, int, str, Any]] = [
        ("the window itself", 0, "", None),
        (
            "a pair: the window, and the one element that follows it, as a tensor of shape `()`",
            1,
            f", {data}[«end»]",
            lambda run: run[-1],
        ),
        (
            "a pair: the window, and the window one position later",
            1,
            f", {data}[«start + 1 : end + 1»]",
            lambda run: run[1:],
        ),
        (
            "a pair: the window, and the two elements that follow it",
            2,
            f", {data}[«end : end + 2»]",
            lambda run: run[-2:],
        ),
    ]
    sample, more, second, target = dice.choice(options)
    stride = "self.width" if step == "width" else step
    room = f"len({data}) - self.width" + f" - {more}" * bool(more)

    def inputs(draw: Draw, spare: int | None = None) -> dict[str, Any]:
        width = draw.size()
        n = width + more + (draw.size() + 1 if spare is None else spare)
        return {name: (draw.indices(n, 40) + 1).to(getattr(torch, dtype)), "width": width}

    def oracle(series: Any, width: int) -> Any:
        starts = range(0, len(series), width if step == "width" else int(step))
        runs = [
            run for start in starts if len(run := series[start:][: width + more]) == width + more
        ]
        return _findings(
            [
                (as_tensor(run[:width], dtype), as_tensor(target(run), dtype))
                if more
                else as_tensor(run, dtype)
                for run in runs
            ]
        )

    apart = {"1": "at every position", "width": "every `width` positions"}.get(
        step, f"every {step} positions"
    )
    return Draft(
        task=f"Write a Dataset over `{name}`, a vector of {dtype} {items}. A window is `width` "
        f"neighbouring {items}, and windows start {apart}, from 0. Each sample is {sample}. Count "
        "only the samples that fit completely; there is always at least one.",
        inputs=inputs,
        oracle=oracle,
        base=f"{_DATA}.Dataset",
        instance="dataset",
        probe=_read_twice,
        code={
            "__init__": f"{data}, self.width = {name}, width",
            "__len__(self)": f"return «{room if step == '1' else f'({room}) // {stride}'} + 1»",
            "__getitem__(self, index)": f"start = «index{f' * {stride}' * (step != '1')}»\nend "
            f"= «start + self.width»\nreturn {window}{second}",
        },
        idea="How many elements does one sample need, and where does the last sample start?",
        tool="`__len__` gives the number of samples, and `__getitem__` slices out one of them.",
        why=f"A sample needs `width{f' + {more}' * bool(more)}` elements. The first starts "
        "at 0, and "
        "each further step that fits into the remaining room adds one: hence the `+ 1`.",
        rules=(),
        edges={
            f"{spare} to spare after the first sample": inputs(Dice("room"), spare)
            for spare in range(4)
        },
    )


def transformed(dice: Dice) -> Draft:
    name, k = dice.choice(["rows", "features", "signals"]), dice.integer(2, 5)
    row = f"self.{name}[index]"
    options: list[tuple[str, str, Any]] = [
        (f"divided by {k}", f"x «/ {k}»", lambda x: x / k),
        (f"with {k} added to each value", f"x «+ {k}»", lambda x: x + k),
        ("minus its own mean", "x «- x.mean()»", lambda x: x - sum(x) / len(x)),
        (
            f"with values above {k} lowered to {k}",
            f"x.«clamp(max={k})»",
            lambda x: np.minimum(x, k),
        ),
        ("divided by its own largest value", "x «/ x.max()»", lambda x: x / max(x)),
    ]
    change, code, one = dice.choice(options)
    plain = dice.flip()
    label = f"self.labels[index]{'.«item»()' * plain}"
    keys = dice.choice([None, None, ("x", "y"), ("input", "label")])
    form = f'a dict with the keys `"{keys[0]}"` and `"{keys[1]}"`' if keys else "a tuple"

    def inputs(draw: Draw) -> dict[str, Any]:
        n, width = draw.shape(2)
        return {name: draw.floats(n, width, low=1, high=9), "labels": draw.ints(n, low=0, high=9)}

    def oracle(table: Any, labels: Any) -> Any:
        pairs = [
            (floats(one(x)), int(y) if plain else longs(y))
            for x, y in zip(table, labels, strict=True)
        ]
        return _findings([dict(zip(keys, pair, strict=True)) if keys else pair for pair in pairs])

    return Draft(
        task=f"Write a Dataset over `{name}`, a float32 table `(N, D)` of positive values, and "
        f"`labels`, an int64 vector `(N,)`. Sample `i` is {form}, which holds row `i` {change}, "
        "and its "
        f"label as {'a Python int' if plain else 'a tensor of shape `()`'}. Reading a sample again "
        "must give the same result.",
        inputs=inputs,
        oracle=oracle,
        base=f"{_DATA}.Dataset",
        instance="dataset",
        probe=_read_twice,
        code={
            "__init__": f"self.{name}, self.labels = {name}, labels",
            "__len__(self)": "return «len(self.labels)»",
            "__getitem__(self, index)": f"x = {row}\nreturn "
            + (f'{{"{keys[0]}": {code}, "{keys[1]}": {label}}}' if keys else f"{code}, {label}"),
        },
        idea="A row of the table is a view. What would changing it in place do to the next epoch?",
        tool="`__len__` gives N. `__getitem__` should compute a new tensor, without `+=` or `/=`.",
        why="Indexing gives a view of the stored table. An operation that returns a new tensor "
        "leaves the table alone, so every epoch sees the same data.",
        rules=(),
    )
