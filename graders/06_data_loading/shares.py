"""Lesson 6, part 3: samplers that share an epoch out, among classes or among ranks."""

import math
import random
from collections.abc import Callable
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor, tensor
from torch.utils.data import DistributedSampler, Sampler, TensorDataset, WeightedRandomSampler

from tensorcourse.grading import Draw, Exercise, Satisfies, slip

Findings = dict[str, Any]
IS_SAMPLER = "isinstance(sampler, Sampler)"


def one_pass(sampler: Any, limit: int = 200) -> list[Any]:
    return list(islice(sampler, limit))


# rebalance

DRAWS, TALLY = "counting the draws of a pass", "counting how often each index is drawn"
KIND, REDRAWN = "type(index).__name__", "the start of two passes"


def tally_draws(answer: Any, labels: Tensor, shares: Tensor, num_samples: int) -> Findings:
    sampler = answer(labels, shares, num_samples)
    if not isinstance(sampler, Sampler):
        return {IS_SAMPLER: False, DRAWS: None, KIND: None, TALLY: None, REDRAWN: None}
    draws = one_pass(sampler, num_samples + 200)
    numbers = [int(index) for index in draws]
    return {
        IS_SAMPLER: True,
        DRAWS: len(draws),
        KIND: type(draws[0]).__name__ if draws else "int",
        TALLY: [numbers.count(index) for index in range(len(labels))],
        REDRAWN: [numbers[:200], [int(index) for index in one_pass(sampler)]],
    }


def could_be_drawn(tally: list[int], weights: Any) -> bool:
    """Chernoff's bound: a fair count is turned down less than twice in e**28 times."""
    total = sum(tally)
    for count, chance in zip(tally, weights / weights.sum(), strict=True):
        pairs = (count, total * chance), (total - count, total * (1 - chance))
        if sum(seen * np.log(seen / max(due, 1e-99)) for seen, due in pairs if seen) > 28:
            return False
    return True


def right_draws(labels: Any, shares: Any, num_samples: int) -> Findings:
    sizes = np.array([np.count_nonzero(labels == label) for label in labels])
    own_shares = shares[labels].astype(float)
    chances = own_shares / sizes / (own_shares / sizes).sum()

    def misdrawn(tally: list[int]) -> str | None:
        if could_be_drawn(tally, chances):
            return None if sum(tally) == num_samples else "Some draws are not indices of `labels`."
        if not any(tally[len(shares) :]):
            return "Only the first few samples are ever drawn."
        if could_be_drawn(tally, own_shares):
            return "The large classes are drawn too often."
        if could_be_drawn(tally, 1 / sizes):
            return "All classes are drawn equally often."
        return "The samples are not drawn as often as their shares say."

    def repeated(starts: list[list[int]]) -> str | None:
        by_chance = (chances**2).sum() ** len(starts[0])
        return "Both passes are the same." if starts[0] == starts[1] and by_chance < 1e-12 else None

    return {
        IS_SAMPLER: True,
        DRAWS: num_samples,
        KIND: "int",
        TALLY: Satisfies(f"about {[round(num_samples * chance) for chance in chances]}", misdrawn),
        REDRAWN: Satisfies("different draws", repeated),
    }


def random_imbalance(draw: Draw) -> Findings:
    """One rare class that should be drawn far more often than its size suggests."""
    rare, common, other = draw.indices(3, 4).tolist()
    labels = tensor([common] * draw.integer(6, 8) + [other] * draw.integer(2, 3) + [rare])
    shares = torch.ones(4)
    shares[rare] = draw.integer(5, 8)
    return {"labels": labels, "shares": shares, "num_samples": draw.integer(1200, 1300)}


def weighted_by(weights: Callable[[Tensor, Tensor], Tensor], **options: Any) -> Callable[..., Any]:
    return lambda labels, shares, num_samples: WeightedRandomSampler(
        weights(labels, shares).tolist(), **{"num_samples": num_samples, **options}
    )


def fair_weights(labels: Tensor, shares: Tensor) -> Tensor:
    return shares[labels] / (labels == labels[:, None]).sum(1)


rebalance = Exercise(
    "rebalance",
    level="core",
    section="Balancing classes",
    cpu_only=True,
    vary_layout=False,
    random_cases=2,
    example={"labels": tensor([0] * 7 + [1]), "shares": tensor([1.0, 3.0]), "num_samples": 1200},
    edges={
        "classes that do not occur, and a share of 0": {
            "labels": tensor([2, 0, 2, 3, 2, 2, 2, 2, 2, 0]),
            "shares": tensor([0.5, 9.0, 0.125, 0.0, 2.0]),
            "num_samples": 1200,
        },
        "a single sample": {"labels": tensor([0]), "shares": tensor([1.0]), "num_samples": 3},
    },
    random=random_imbalance,
    probe=tally_draws,
    oracle=right_draws,
    mistakes=[
        slip.class_weights("one_weight_per_class", weighted_by(lambda labels, shares: shares)),
        slip.missing_step(
            "class_sizes_ignored",
            "Every sample gets its class's whole share, so a class of seven counts seven times.",
            weighted_by(lambda labels, shares: shares[labels]),
        ),
        slip.ignored_parameter(
            "shares_ignored",
            "You make all classes equally likely. Each class's weights should add up to its share.",
            weighted_by(lambda labels, shares: 1 / labels.bincount()[labels]),
        ),
        slip.loader_options(
            "without_replacement",
            "Without replacement a sample is drawn only once, so a rare class stays rare.",
            weighted_by(fair_weights, replacement=False),
        ),
        slip.edge_case(
            "sizes_of_other_length",
            "Your class sizes stop at the largest label that occurs, and `shares` can be longer.",
            weighted_by(lambda labels, shares: (shares / labels.bincount())[labels]),
        ),
        slip.wrong_type(
            "not_a_sampler",
            "What you return is not a sampler. Only a sampler draws anew in every epoch.",
            lambda labels, shares, num_samples: None,
        ),
    ],
    hints=(
        "Give each sample a weight, so that the weights of one class add up to that class's share.",
        "`labels.bincount()` gives the class sizes. Indexing a per-class tensor with `labels` "
        "gives each sample its own class's entry.",
        "The weights are `shares[labels]` divided by the sizes, looked up in the same way. Pass "
        "them and `num_samples` to `WeightedRandomSampler`.",
    ),
)


# RankSampler

EPOCHS = 5
DEALT, LENGTHS = "each rank's share in epochs 0 to 4", "comparing each len(sampler) with its share"
REPLAYED, RESEEDED = "rank 0 in several passes", "rank 0 in epochs 0 to 4, with two seeds"


def through_epochs(sampler: Any) -> list[list[Any]]:
    passes = []
    for epoch in range(EPOCHS):
        sampler.set_epoch(epoch)
        passes.append(one_pass(sampler))
    return passes


def deal(answer: Any, n: int, world_size: int, seed: int) -> Findings:
    samplers = [answer(n, rank, world_size, seed) for rank in range(world_size)]
    unset = one_pass(samplers[0])
    shares = [through_epochs(sampler) for sampler in samplers]
    resumed = answer(n, 0, world_size, seed)
    resumed.set_epoch(3)
    return {
        IS_SAMPLER: isinstance(resumed, Sampler),
        DEALT: [list(epoch) for epoch in zip(*shares, strict=True)],
        LENGTHS: [(len(one), len(own[-1])) for one, own in zip(samplers, shares, strict=True)],
        REPLAYED: {
            "epoch 0": [unset, shares[0][0]],
            "epoch 3": [shares[0][3], one_pass(resumed), one_pass(resumed)],
        },
        RESEEDED: [shares[0], through_epochs(answer(n, 0, world_size, seed + 7))],
    }


def right_deal(n: int, world_size: int, seed: int) -> Findings:
    # With few samples, a rank can get the same share five times by chance.
    surely_varies = math.comb(n, n // world_size) ** (EPOCHS - 1) > 1e12

    def misdealt(epochs: list[list[list[int]]]) -> str | None:
        for shares in epochs:
            joined = [index for share in shares for index in share]
            if any(type(index) is not int for index in joined):
                return "The indices are not Python ints."
            missing, repeated = set(range(n)) - set(joined), len(set(joined)) < len(joined)
            if missing and repeated:
                return "Some indices go to several ranks, and others to none."
            if missing or len(joined) != n:
                return "Some indices go to no rank." if missing else "There are too many indices."
            if max(map(len, shares)) - min(map(len, shares)) > 1:
                return "The shares differ in size by more than 1."
        if surely_varies and len({frozenset(shares[0]) for shares in epochs}) == 1:
            return "Rank 0 gets the same indices in every epoch."
        return None

    def mismeasured(pairs: list[tuple[int, int]]) -> str | None:
        wrong = any(length != size for length, size in pairs)
        return "A rank's `len` is not the size of its share." if wrong else None

    def unrepeatable(replays: dict[str, list[Any]]) -> str | None:
        wrong = any(run != runs[0] for runs in replays.values() for run in runs)
        return "The same seed and epoch give different passes." if wrong else None

    def unseeded(runs: list[Any]) -> str | None:
        return (
            "Another seed gives the same passes." if surely_varies and runs[0] == runs[1] else None
        )

    return {
        IS_SAMPLER: True,
        DEALT: Satisfies("each index once per epoch, dealt evenly and anew", misdealt),
        LENGTHS: Satisfies("pairs of equal numbers", mismeasured),
        REPLAYED: Satisfies("the same pass whenever the epoch is the same", unrepeatable),
        RESEEDED: Satisfies("different passes", unseeded),
    }


def shuffled(n: int, seed: int) -> list[int]:
    return torch.randperm(n, generator=torch.Generator().manual_seed(seed)).tolist()


class Ranks(Sampler[int]):
    """What each wrong `RankSampler` below departs from."""

    def __init__(self, n: int, rank: int, world_size: int, seed: int) -> None:
        self.n, self.rank, self.world_size, self.seed, self.epoch = n, rank, world_size, seed, 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def order(self) -> Any:
        return shuffled(self.n, self.seed + self.epoch)

    def share(self, order: Any) -> Any:
        return order[self.rank :: self.world_size]

    def __iter__(self) -> Any:
        return iter(self.share(self.order()))

    def __len__(self) -> int:
        return len(self.share(range(self.n)))


def ranks_with(**methods: Callable[..., Any]) -> type:
    return type("WrongRanks", (Ranks,), methods)


def block(self: Any, order: Any, size: int) -> Any:
    return order[self.rank * size : (self.rank + 1) * size]


def short_block(self: Any, order: Any) -> Any:
    return block(self, order, self.n // self.world_size)


rank_sampler = Exercise(
    "RankSampler",
    level="challenge",
    section="Splitting across ranks",
    random_cases=2,
    example={"n": 7, "world_size": 3, "seed": 1},
    edges={
        "an even split": {"n": 16, "world_size": 2, "seed": 0},
        "more ranks than samples": {"n": 2, "world_size": 3, "seed": 5},
        "a single rank": {"n": 4, "world_size": 1, "seed": 2},
        "no samples": {"n": 0, "world_size": 2, "seed": 2},
    },
    random=lambda draw: {
        "n": draw.choice([17, 19, 23, 25]),
        "world_size": draw.integer(2, 4),
        "seed": draw.integer(1, 9999),
    },
    probe=deal,
    oracle=right_deal,
    mistakes=[
        slip.wrong_shares(
            "ranks_disagree",
            "Your ranks shuffle differently, so their shares overlap and leave gaps. All must "
            "make the same order, from the seed and the epoch alone.",
            ranks_with(order=lambda self: shuffled(self.n, self.seed + self.epoch + self.rank)),
        ),
        slip.same_order(
            "same_share_every_epoch", ranks_with(order=lambda self: shuffled(self.n, self.seed))
        ),
        slip.seeding(
            "seed_unused",
            ranks_with(order=lambda self: shuffled(self.n, self.epoch)),
            section="A new order every epoch",
        ),
        slip.wrong_shares(
            "remainder_lost",
            ranks_with(share=short_block),
            ranks_with(
                share=short_block, __len__=lambda self: len(Ranks.share(self, range(self.n)))
            ),
        ),
        slip.wrong_shares(
            "uneven_blocks",
            "Your shares differ in size by more than 1. Dealing indices out in turn avoids that.",
            ranks_with(share=lambda self, order: block(self, order, -(-self.n // self.world_size))),
        ),
        slip.wrong_shares(
            "shares_padded",
            lambda n, rank, world_size, seed: DistributedSampler(
                TensorDataset(torch.zeros(n)), world_size, rank, seed=seed
            ),
        ),
        slip.loading_protocol(
            "length_not_of_share",
            "Your length is not the size of this rank's own share. Shares can differ by 1.",
            ranks_with(__len__=lambda self: self.n // self.world_size),
            ranks_with(__len__=lambda self: self.n),
        ),
        slip.seeding(
            "order_not_repeatable",
            "Your order does not follow from the seed and epoch alone, so the ranks disagree.",
            ranks_with(
                generator=cache(lambda self: random.Random(self.seed)),
                order=lambda self: self.generator().sample(range(self.n), self.n),
            ),
            section="A new order every epoch",
        ),
        slip.wrong_type(
            "indices_not_ints",
            "Your indices are not Python ints. `.tolist()` turns a tensor or an array into them.",
            ranks_with(order=lambda self: tensor(Ranks.order(self))),
        ),
        slip.seeding(
            "seed_times_epoch",
            "With a seed of 0 every epoch is the same, as if it were multiplied by the epoch.",
            ranks_with(order=lambda self: shuffled(self.n, self.seed * self.epoch)),
            section="A new order every epoch",
        ),
        slip.unsharded_stream(
            "not_shared_out",
            "Every rank gives all `n` indices. Each must keep only its own share.",
            ranks_with(share=lambda self, order: order),
            ranks_with(__iter__=lambda self: iter(self.order())),
            section="Splitting across ranks",
        ),
    ],
    hints=(
        "If all ranks make the same shuffled order, each can take its own places in it, and they "
        "need not talk.",
        "Seed a private generator with `seed + epoch` in `__iter__`, and give it to "
        "`torch.randperm`. A slice with a step deals the order out.",
        "The share is `order[rank::world_size]`. `len` can measure that slice of a `range`.",
    ),
)
