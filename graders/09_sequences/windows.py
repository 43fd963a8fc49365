"""Sequences: a dataset of next-token windows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import Dataset

from tensorcourse.grading import Draw, Exercise, as_tensor, slip

PAST_THE_END = "whether dataset[len(dataset)] raises IndexError"
IS_DATASET = "isinstance(dataset, Dataset)"


def read_windows(answer: Any, tokens: Tensor, size: int, stride: int) -> dict[str, Any]:
    dataset = answer(tokens, size, stride)
    answer(tokens + 1, size + 1, stride + 1)  # A second dataset must not disturb the first.
    count = len(dataset)
    findings: dict[str, Any] = {IS_DATASET: isinstance(dataset, Dataset), "len(dataset)": count}
    items = [dataset[index] for index in reversed(range(min(count, len(tokens))))]
    findings["the list of all items"] = items[::-1]
    try:
        dataset[count]
    except IndexError:
        return findings | {PAST_THE_END: True}
    return findings | {PAST_THE_END: False}


def right_windows(tokens: Any, size: int, stride: int) -> dict[str, Any]:
    items = []
    while len(tokens) > size:
        items.append((as_tensor(tokens[:size], "int64"), as_tensor(tokens[1:][:size], "int64")))
        tokens = tokens[stride:]
    return {
        IS_DATASET: True,
        "len(dataset)": len(items),
        "the list of all items": items,
        PAST_THE_END: True,
    }


def text(n: int, size: int, stride: int) -> dict[str, Any]:
    return {"tokens": torch.arange(10, 10 + n), "size": size, "stride": stride}


def random_text(draw: Draw) -> dict[str, Any]:
    size, stride = draw.shape(2)
    n = size + stride + draw.integer(1, 2 * stride)
    return {"tokens": draw.ints(n, low=0, high=99), "size": size, "stride": stride}


class Windows(Dataset[Any]):
    """Right, until a keyword says otherwise. `count` gets `N - size` and the stride."""

    def __init__(
        self,
        tokens: Tensor,
        size: int,
        stride: int,
        *,
        count: Callable[[int, int], int] = lambda spare, stride: max(0, -(-spare // stride)),
        step: int = 0,
        next_block: bool = False,
        bounded: bool = True,
    ) -> None:
        self.tokens, self.size, self.step, self.bounded = tokens, size, step or stride, bounded
        self.count = count(len(tokens) - size, stride)
        self.shift = size if next_block else 1

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        if self.bounded and index >= self.count:
            raise IndexError(index)
        rest = self.tokens[index * self.step :]
        return rest[: self.size], rest[self.shift :][: self.size]


def windows(**slip: Any) -> list[Callable[..., Windows]]:
    return [partial(Windows, bounded=bounded, **slip) for bounded in (True, False)]


next_token_windows = Exercise(
    "NextTokenWindows",
    level="core",
    section="06_data_loading#Next-token windows",
    example=text(7, 3, 2),
    edges={
        "a stride of 1": text(5, 2, 1),
        "the last target is the last token": text(7, 3, 3),
        "no target for the last window": text(6, 3, 3),
        "just enough for one window": text(4, 3, 2),
        "one token too few": text(3, 3, 1),
        "far too few tokens": text(1, 5, 2),
        "windows of one token, with gaps": text(6, 1, 4),
    },
    random=random_text,
    probe=read_windows,
    oracle=right_windows,
    mistakes=[
        slip.loading_protocol(
            "no_index_error",
            "An index past the end raises nothing, because a slice past the end only comes back "
            "short. A `for` loop over your dataset would never stop.",
            partial(Windows, bounded=False),
            partial(Windows, bounded=False, count=lambda spare, stride: -(-spare // stride)),
        ),
        slip.off_by_one(
            "no_room_for_last_target",
            "You count a window that ends on the very last token, so its last target is missing. "
            "A sample needs `size + 1` tokens.",
            *windows(count=lambda spare, stride: max(0, spare // stride + 1)),
            *windows(count=lambda spare, stride: spare // stride + 1),
        ),
        slip.off_by_one(
            "last_window_lost",
            "Your length is sometimes one too small: `(N - size) // stride` rounds a window away. "
            "Count the starts 0, `stride`, ... that lie below `N - size`.",
            *windows(count=lambda spare, stride: max(0, spare // stride)),
            *windows(count=lambda spare, stride: spare // stride),
        ),
        slip.edge_case(
            "negative_length",
            "With far too few tokens your length is negative, which Python refuses. It must be 0.",
            partial(Windows, count=lambda spare, stride: -(-spare // stride)),
        ),
        slip.ignored_parameter(
            "stride_ignored",
            "Your window `i` starts at position `i`. It starts at `i * stride`.",
            *windows(step=1),
        ),
        slip.wrong_index(
            "targets_are_next_block",
            "Your targets start where the inputs end. They start one token after the inputs start, "
            "so that each input's target is the very next token.",
            *windows(next_block=True),
        ),
    ],
    hints=(
        "One sample uses `size + 1` tokens. What is the last position at which one can start?",
        "A `range` of all the starts has a length, can be indexed, and raises `IndexError`.",
        "Keep `range(0, len(tokens) - size, stride)`. For an item, slice `size` tokens from its "
        "start, and `size` tokens from `start + 1`.",
    ),
)
