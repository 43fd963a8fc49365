"""Lesson 6: samplers."""

from itertools import islice
from typing import Any

import torch

from tensorcourse.content.drafts import Dice, Draft

_SAMPLER = "torch.utils.data.Sampler"
_MOST = 500


def _two_passes(sampler_class: Any, **arguments: Any) -> dict[str, Any]:
    sampler = sampler_class(*arguments.values())
    return {
        "list(sampler)": list(islice(sampler, _MOST)),
        "len(sampler)": len(sampler),
        "a second pass": list(islice(sampler, _MOST)),
    }


def _passes(order: list[Any]) -> dict[str, Any]:
    return {"list(sampler)": order, "len(sampler)": len(order), "a second pass": order}


def _sampler(names: str, order: str, length: str) -> dict[str, str]:
    fields = ", ".join(f"self.{name}" for name in names.split(", "))
    return {
        "__init__": f"{fields} = {names}",
        "__iter__(self)": order,
        "__len__(self)": f"return «{length}»",
    }


def sampler_order(dice: Dice) -> Draft:
    options: list[tuple[str, str, str, Any]] = [
        (
            "every `k`-th index, starting with 0",
            "range(0, n, k)",
            "len(range(0, self.n, self.k))",
            lambda n, k: [i for i in range(n) if i % k == 0],
        ),
        (
            "every index that is not a multiple of `k`, rising (0 is a multiple)",
            "[i for i in range(n) if i % k]",
            "self.n - len(range(0, self.n, self.k))",
            lambda n, k: sorted(set(range(n)) - set(range(0, n, k))),
        ),
        (
            "each index `k` times before the next, rising",
            "[i // k for i in range(n * k)]",
            "self.n * self.k",
            lambda n, k: sorted(list(range(n)) * k),
        ),
        (
            "all the indices in order, `k` times over",
            "[i % n for i in range(n * k)]",
            "self.n * self.k",
            lambda n, k: list(range(n)) * k,
        ),
        (
            "all the indices, starting at `k` and wrapping round to end at `k - 1`",
            "[(i + k) % n for i in range(n)]",
            "self.n",
            lambda n, k: [*range(k, n), *range(k)],
        ),
        (
            "the last `k` indices, rising",
            "range(n - k, n)",
            "self.k",
            lambda n, k: list(range(n))[-k:],
        ),
        (
            "0, k, 2k and so on, then 1, k + 1 and so on, until each index has come once",
            "[i for first in range(k) for i in range(first, n, k)]",
            "self.n",
            lambda n, k: sorted(range(n), key=lambda i: i % k),
        ),
    ]
    words, code, length, order = dice.choice(options)
    backwards, k = dice.integer(0, 2) == 0, dice.choice(["k", "step", "m"])
    k = "k" if "2k" in words or "times" in words else k
    words = words.replace("`k", f"`{k}")
    code, length = (
        text.replace(" k", f" {k}").replace("self.k", f"self.{k}") for text in (code, length)
    )
    return Draft(
        task=f"Write a Sampler for a dataset of `n` samples. It gives {words}"
        f"{'; but with that whole order reversed' * backwards}. It yields Python ints, has a "
        "length, "
        f"and gives the same on every pass. `{k}` is from 1 to `n - 1`.",
        inputs=lambda draw: {"n": (n := draw.size() + 3), k: draw.integer(2, min(4, n - 2))},
        oracle=lambda n, step: _passes(order(n, step)[:: -1 if backwards else 1]),
        base=_SAMPLER,
        instance="sampler",
        probe=_two_passes,
        code=_sampler(
            f"n, {k}",
            f"n, {k} = self.n, self.{k}\nreturn «{'reversed' if backwards else 'iter'}({code})»",
            length,
        ),
        idea="A loader calls `__iter__` once for each epoch, and each call must start afresh.",
        tool="Store the numbers in `__init__`. In `__iter__`, `yield` the indices or return "
        "`iter(...)`.",
        why="`__iter__` builds a new iterator each time. One that was made in `__init__` would be "
        "used up after the first epoch.",
        rules=(),
        edges={
            f"{k} = 1": {"n": 3, k: 1},
            f"{k} divides n": {"n": 6, k: 3},
            "a remainder": {"n": 7, k: 3},
        },
    )


def _epochs(sampler_class: Any, **arguments: Any) -> dict[str, Any]:
    sampler = sampler_class(*arguments.values())
    first = list(islice(sampler, _MOST))
    return {
        "list(sampler)": first,
        "len(sampler)": len(sampler),
        "the second pass": list(islice(sampler, _MOST)),
        "the third pass": list(islice(sampler, _MOST)),
    }


def reshuffle(dice: Dice) -> Draft:
    k = dice.integer(2, 3)
    options: list[tuple[str, str, str, Any]] = [
        ("that order", "", "self.n", lambda order: order),
        (f"the first {k} indices of that order", f"[:{k}]", str(k), lambda order: order[:k]),
        (
            "the first half of that order, rounded down",
            "[: self.n // 2]",
            "self.n // 2",
            lambda order: order[: len(order) // 2],
        ),
        ("that order without its last index", "[:-1]", "self.n - 1", lambda order: order[:-1]),
        (
            f"that order with each index {k} times in a row",
            f".repeat_interleave({k})",
            f"self.n * {k}",
            lambda order: [i for i in order for _ in range(k)],
        ),
    ]
    words, ending, length, finish = dice.choice(options)
    way = dice.choice(["once", "epoch", "same"])
    seeded = "torch.Generator().manual_seed"
    rule, state, start = {
        "once": (
            "from one generator, which is seeded with `seed` once and then runs on from "
            "pass to pass",
            f"self.generator = «{seeded}(seed)»",
            "g = self.generator",
        ),
        "epoch": (
            "from a new generator seeded with `seed + e`, where `e` counts the passes from 0",
            "self.seed, self.passes = seed, 0",
            f"g = {seeded}(«self.seed + self.passes»)\nself.passes += 1",
        ),
        "same": (
            "from a new generator seeded with `seed`, so that all passes agree, as for validation",
            "self.seed = seed",
            f"g = «{seeded}(self.seed)»",
        ),
    }[way]

    def oracle(n: int, seed: int) -> Any:
        orders = []
        for epoch in range(3):
            if epoch == 0 or way != "once":
                torch.default_generator.manual_seed(seed + epoch * (way == "epoch"))
            orders.append(finish(torch.randperm(n).tolist()))
        later = {"the second pass": orders[1], "the third pass": orders[2]}
        return {"list(sampler)": orders[0], "len(sampler)": len(orders[0]), **later}

    return Draft(
        task="Write a Sampler with a length, for a dataset of `n` samples (at least 4). Each pass "
        f"draws an order with one call of `torch.randperm(n, generator=...)`, {rule}. It yields "
        f"{words}, as Python ints.",
        inputs=lambda draw: {"n": draw.size() + 3, "seed": draw.integer(0, 99)},
        oracle=oracle,
        base=_SAMPLER,
        instance="sampler",
        probe=_epochs,
        code={
            "__init__": f"self.n = n\n{state}",
            "__iter__(self)": f"{start}\nreturn iter(torch.randperm(self.n, "
            f"generator=g){ending}.«tolist»())",
            "__len__(self)": f"return «{length}»",
        },
        idea="What must happen once, in `__init__`, and what at the start of every pass?",
        tool=f"`{seeded}(seed)` makes a generator, and each draw moves it on.",
        why="The order is drawn in `__iter__`, which runs once for each epoch. Seeding again with "
        "the same number repeats an order; any other state of the generator gives another.",
        rules=(),
        spares=["same_order"] * (way == "same"),
    )
