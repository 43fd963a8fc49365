"""Sources and wrong stages, for the graders of pipeline stages."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from torch.utils.data import IterableDataset, get_worker_info

from tensorcourse.grading import Draw

Findings = dict[str, Any]
LIMIT, PATIENCE = 100, 600
IS_STREAM, FIRST, SECOND = "isinstance(stage, IterableDataset)", "the first pass", "the second pass"
RESTARTED, SIDE_BY_SIDE = "a pass after an abandoned one", "a pass with another pass in its middle"
PULLED = "counting what one pass takes from the source"
LIST, STREAM, GENERATOR = "a list", "a stream without a length", "a generator"
ENDLESS, TURNING = "an endless stream", "a stream that turns round on every pass"
SHARDED = "a stream that shards itself, read by two workers"


class Source(IterableDataset[Any]):
    """A stream of `items` that counts how many were taken."""

    def __init__(self, items: list[Any], kind: str = STREAM) -> None:
        self.items, self.kind, self.pulled = list(items), kind, 0

    def __iter__(self) -> Iterator[Any]:
        info = get_worker_info()
        items = self.items[info.id :: info.num_workers] if info else self.items
        if self.kind == TURNING:
            self.items = self.items[::-1]
        for item in items * PATIENCE if self.kind == ENDLESS else items:
            self.pulled += 1
            if self.pulled == PATIENCE:
                raise RuntimeError(
                    f"the source was asked for {PATIENCE} items, with no end in sight"
                )
            yield item


def source_of(items: list[Any], kind: str) -> Any:
    if kind == GENERATOR:
        return (item for item in items)
    return items if kind == LIST else Source(items, kind)


def one_pass(stage: Any, limit: int = LIMIT) -> list[Any]:
    return list(islice(stage, limit))


def beside_another(stage: Any) -> list[Any]:
    """A pass that pauses after its first item, while a whole other pass is made."""
    paused = (item for item in stage)
    start = one_pass(paused, 1)
    one_pass(stage)
    return start + one_pass(paused)


def stage_of(
    items: Callable[..., Iterable[Any]], *, shared: bool = False, parent: Any = IterableDataset
) -> type:
    """A stage whose passes are `items(*arguments)`. If `shared`, they all use one iterator."""

    class WrongStage(parent):  # type: ignore[misc]
        def __init__(self, *arguments: Any) -> None:
            self.arguments, self.iterator = arguments, None

        def __iter__(self) -> Any:
            if not (shared and self.iterator):
                self.iterator = iter(items(*self.arguments))  # type: ignore[assignment]
            return self.iterator

    return WrongStage


def distinct_numbers(draw: Draw, count: int) -> list[int]:
    return draw.indices(count, 90).tolist()
