"""Lesson 6: shares and streams."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from tensorcourse.content.drafts import Dice, Draft
from tensorcourse.grading import Draw

_MOST = 500


def share_out(dice: Dice) -> Draft:
    me, all_of, who = dice.choice(
        [("rank", "world_size", "rank"), ("worker", "workers", "worker"), ("fold", "folds", "fold")]
    )
    deals, rest = dice.flip(), dice.choice(["keep", "drop", "pad"])
    count = {"keep": "n", "drop": "n // parts * parts", "pad": "(n + parts - 1) // parts * parts"}[
        rest
    ]
    size = "len(indices) // parts" if rest != "keep" else "(n + parts - 1) // parts"
    way = f"Deal the indices out in turn, as you would cards, starting with {who} 0."
    if not deals:
        way = f"Each {who} gets one run of neighbours, and {who} 0 the first."
    uneven = {
        "keep": "Every index is used once, so "
        + (
            "the last shares may be one shorter."
            if deals
            else f"a run holds n / {all_of} indices, rounded up, until they run out; a share "
            "may be empty."
        ),
        "drop": "First drop as few indices from the end as makes the shares equal.",
        "pad": "First add as few indices at the end as makes the shares equal, starting "
        "again from 0.",
    }[rest]
    part = f"{me}::parts" if deals else f"{me} * size : ({me} + 1) * size"
    listed = f"[«i % n» for i in range(«{count}»)]" if rest == "pad" else f"list(range(«{count}»))"
    code = (
        f"indices = {listed}\n" + f"size = «{size}»\n" * (not deals) + f"return indices[«{part}»]"
    )

    def inputs(draw: Draw) -> dict[str, Any]:
        parts = draw.size() + 1
        n = parts * draw.integer(2, 3) + draw.integer(1, parts - 1)
        return {"n": n, me: draw.integer(0, parts - 1), all_of: parts}

    def oracle(n: int, mine: int, parts: int) -> list[int]:
        indices = list(range(n))
        while rest != "keep" and len(indices) % parts:
            indices = indices[:-1] if rest == "drop" else [*indices, len(indices) - n]
        run = next(length for length in range(n + 1) if length * parts >= len(indices))
        return [i for at, i in enumerate(indices) if (at % parts if deals else at // run) == mine]

    return Draft(
        task=f"The indices 0 to `n - 1` are shared among `{all_of}` {who}s, and `n` is at least "
        f"that many. {way} {uneven} Return the share of the {who} numbered `{me}`, as a list "
        "of ints.",
        inputs=inputs,
        oracle=oracle,
        code=code.replace("parts", all_of),
        idea="Settle the list that is shared out first. Then take one slice of it.",
        tool="`items[start::step]` deals, and `items[start:stop]` takes a run. `//` rounds down.",
        why=f"Every {who} builds the same list and takes a different slice of it, so they need not "
        "talk to each other.",
        rules=(),
        edges={
            f"{n} among 3, share {mine}": {"n": n, me: mine, all_of: 3}
            for n, mine in [(6, 0), (6, 2), (7, 0), (7, 2), (8, 2)]
        },
    )


def _streamed(stage: Any, items: list[int], k: int) -> dict[str, Any]:
    taken = []

    def source() -> Iterator[int]:
        for item in items * 40:
            taken.append(item)
            yield item

    next(iter(stage(source(), k)), None)
    return {
        "list(stream)": list(islice(stage(items, k), _MOST)),
        "the same from an iterator": list(islice(stage(iter(items), k), _MOST)),
        "giving a first result before a long source ends": len(taken) < 40 * len(items),
    }


def stream_stage(dice: Dice) -> Draft:
    drops = dice.flip()
    word, finish, summary = dice.choice(
        [
            ("each as a list", "{}", "list"),
            ("each as a tuple", "tuple({})", "tuple"),
            ("the sum of each", "sum({})", "sum"),
            ("the largest item of each", "max({})", "max"),
        ]
    )
    function: Any = {"list": list, "tuple": tuple, "sum": sum, "max": max}[summary]
    slides = dice.integer(0, 2) == 0
    if slides:
        words = f"Take every run of `k` neighbours, moving on one item at a time, and yield {word}"
        code = (
            "run = []\nfor item in items:\n    run = «[*run, item][-k:]»\n    if «len(run) == k»:\n"
        )
        code += f"        yield {finish.format('run')}"
    else:
        words = f"Cut the items into groups of `k`, and yield {word}. A short last group "
        words += "is dropped" if drops else "counts too"
        code = "group = []\nfor item in items:\n    group.append(item)\n    if «len(group) == k»:\n"
        code += f"        yield {finish.format('group')}\n        group = «[]»"
        code += f"\nif «group»:\n    yield {finish.format('group')}" * (not drops)

    def inputs(draw: Draw) -> dict[str, Any]:
        k = draw.size()
        return {"items": (draw.indices(2 * k + draw.integer(1, k), 40) + 1).tolist(), "k": k}

    def oracle(items: list[int], k: int) -> Any:
        runs = [items[start : start + k] for start in range(0, len(items), 1 if slides else k)]
        results = [function(run) for run in runs if len(run) == k or not (drops or slides)]
        lazy = {"giving a first result before a long source ends": True}
        return {"list(stream)": results, "the same from an iterator": results, **lazy}

    return Draft(
        task=f"Write one stage of a stream, as a generator. `items` is an iterable of ints, which "
        f"may be endless and may allow only one pass. `k` is a positive int. {words}.",
        inputs=inputs,
        oracle=oracle,
        instance="stream",
        probe=_streamed,
        code=code,
        idea="Hold only the items that the next result needs. What is left when the source ends?",
        tool="Loop over `items` once, and `yield` as soon as a result is complete.",
        why="One loop with `yield` reads no further than it must, so it suits an endless source. "
        "Each result comes from a new list, so later items cannot change an earlier result.",
        rules=(),
        edges={
            "a multiple of k": {"items": [4, 1, 3, 2], "k": 2},
            "fewer than k items": {"items": [5, 7], "k": 3},
        },
        spares=["last_batch"] * slides,
    )
