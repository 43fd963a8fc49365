"""Lesson 6, part 5: lazy, re-iterable pipeline stages."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, takewhile, zip_longest
from typing import Any

from torch import tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from tensorcourse.grading import Draw, Exercise, Mistake, as_tensor, epoch

Findings = dict[str, Any]
LIMIT, PATIENCE = 100, 600
IS_STREAM, FIRST, SECOND = "isinstance(stage, IterableDataset)", "the first pass", "the second pass"
RESTARTED, SIDE_BY_SIDE = "a pass after an abandoned one", "a pass with another pass in its middle"
PULLED = "counting what one pass takes from the source"
LIST, STREAM, GENERATOR = "a list", "a stream without a length", "a generator"
ENDLESS, TURNING = "an endless stream", "a stream that turns round on every pass"
SHARDED = "a stream that shards itself, read by two workers"
NOT_LAZY = (
    "You read the whole source before giving anything, so an endless one would never let you "
    "start. `list(source)` does that, and so does building all the results first. Take items "
    "one at a time in `__iter__`, and `yield` as you go."
)
ONE_SHOT = (
    "Your stage can be used up: a later pass carries on where an earlier one stopped, so the "
    "second epoch is empty. `__init__` should only store its arguments; iterators and counters "
    "belong in local variables of `__iter__`."
)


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


# Limited


def read_limited(answer: Any, items: list[Any], count: int, source: str = STREAM) -> Findings:
    stream = Source(items, source)
    stage = answer(stream, count)
    findings = {IS_STREAM: isinstance(stage, IterableDataset), FIRST: one_pass(stage)}
    pulled = stream.pulled
    findings[SECOND] = one_pass(stage)
    return {**findings, SIDE_BY_SIDE: beside_another(stage), PULLED: pulled}


def right_limited(items: list[Any], count: int, source: str = STREAM) -> Findings:
    first = (items * count if source == ENDLESS else items)[:count]
    return {IS_STREAM: True, FIRST: first, SECOND: first, SIDE_BY_SIDE: first, PULLED: len(first)}


def random_limit(draw: Draw) -> Findings:
    count = draw.size()
    return {"items": distinct_numbers(draw, count + draw.size()), "count": count}


def counting_on_self(*, resets: bool, looks_ahead: bool) -> type:
    class WrongLimited(IterableDataset[Any]):
        def __init__(self, source: Iterable[Any], count: int) -> None:
            self.source, self.count, self.given = source, count, 0

        def __iter__(self) -> Iterator[Any]:
            self.given *= not resets
            for item in self.source if looks_ahead or self.given < self.count else []:
                if self.given == self.count:
                    return
                self.given += 1
                yield item
                if self.given == self.count and not looks_ahead:
                    return

    return WrongLimited


limited = Exercise(
    "Limited",
    level="core",
    kind="repair",
    section="Stages",
    example={"items": [10, 11, 12, 13, 14], "count": 3},
    edges={
        "a source that is too short": {"items": [5, None], "count": 4},
        "a count of 0": {"items": [1, 2, 3, 4, 5, 6, 7, 8], "count": 0},
        "a count of 1": {"items": [5, 6], "count": 1},
        "an empty source": {"items": [], "count": 2},
        "an endless source": {"items": [0, 1], "count": 3, "source": ENDLESS},
    },
    random=random_limit,
    probe=read_limited,
    oracle=right_limited,
    mistakes=[
        Mistake(
            "one_shot_iterator",
            ONE_SHOT,
            [
                counting_on_self(resets=False, looks_ahead=True),
                counting_on_self(resets=False, looks_ahead=False),
                stage_of(islice, shared=True),
                lambda source, count: stage_of(islice)(iter(source), count),
            ],
            section="An empty second epoch",
        ),
        Mistake(
            "passes_share_a_counter",
            "Resetting the counter mends the second epoch, but it still lives on `self`, so two "
            "passes that are under way at once upset each other. Make it a local variable.",
            counting_on_self(resets=True, looks_ahead=False),
        ),
        Mistake(
            "one_item_too_many",
            "You take one item more from the source than you give, and throw it away: a "
            "`for` loop fetches the next item before its body can say stop. Test straight after "
            "the `yield`.",
            [
                stage_of(lambda source, count: one_pass(source, count + 1)[:count]),
                counting_on_self(resets=True, looks_ahead=True),
            ],
            section="Generators and yield",
        ),
        Mistake(
            "count_of_zero",
            "With a count of 0 you give or take an item before you first look at the count. "
            "Settle that case before the loop.",
            [
                stage_of(lambda source, count: islice(source, count or None)),
                stage_of(lambda source, count: islice(source, count or 1)),
                stage_of(lambda source, count: one_pass(source, count or 1)[:count]),
            ],
        ),
        Mistake("not_lazy", NOT_LAZY, stage_of(lambda source, count: list(source)[:count])),
        Mistake(
            "one_item_too_many_given",
            "You give one item more than `count`. If you test after the `yield`, that item must be "
            "counted already.",
            stage_of(lambda source, count: islice(source, count and count + 1)),
        ),
    ],
    hints=(
        "Loop over one `Limited` twice. Then give it a generator that prints each item it hands "
        "over, and count the lines.",
        "What changes during a pass belongs in a local variable. And a `for` loop has already "
        "fetched an item by the time its body runs.",
        "Count in a local variable, test right after the `yield`, and handle `count == 0` first. "
        "Or let `islice` do all three.",
    ),
)


# Batched

START, SEPARATE = "taking the first three batches", "counting the different list objects"
WITH_WORKERS = "an epoch with two workers"


def read_batches(answer: Any, items: list[Any], size: int, source: str, **options: bool) -> Any:
    stage = answer(source_of(items, source), size, *options.values())
    findings: Findings = {IS_STREAM: isinstance(stage, IterableDataset)}
    if source == ENDLESS:
        return {**findings, START: one_pass(stage, 3)}
    if source == SHARDED:
        return {**findings, WITH_WORKERS: read_by_workers(stage)}
    findings[FIRST] = one_pass(stage)
    if source != GENERATOR:
        findings[SECOND] = one_pass(stage)
    if source in (LIST, STREAM):
        # `items` is counted too, since a short source must not be handed out as its own batch.
        lists = [*findings[FIRST], *findings[SECOND], items]
        findings[SEPARATE] = len({id(batch) for batch in lists}) - 1
        one_pass(stage, 1)
        findings[RESTARTED] = one_pass(stage)
    return findings


def read_by_workers(stage: Any) -> list[Any]:
    allowance = iter(range(LIMIT))

    def counted(batch: Any) -> Any:
        if next(allowance, None) is None:
            raise RuntimeError(f"your stage gave {LIMIT} batches, and still had no end")
        return batch

    if not isinstance(stage, IterableDataset):
        return []
    return epoch(DataLoader(stage, batch_size=None, num_workers=2, collate_fn=counted))


def right_batches(items: list[Any], size: int, source: str, drop_last: bool = False) -> Findings:
    def cut(values: list[Any]) -> list[list[Any]]:
        values = [as_tensor(v, v.dtype) if hasattr(v, "dtype") else v for v in values]
        batches = [values[start : start + size] for start in range(0, len(values), size)]
        return [batch for batch in batches if len(batch) == size or not drop_last]

    if source == ENDLESS:
        return {IS_STREAM: True, START: cut(items * 3 * size)[:3]}
    if source == SHARDED:
        turns = zip_longest(cut(items[::2]), cut(items[1::2]))
        return {IS_STREAM: True, WITH_WORKERS: [batch for turn in turns for batch in turn if batch]}
    findings: Findings = {IS_STREAM: True, FIRST: cut(items)}
    if source != GENERATOR:
        findings[SECOND] = cut(items[::-1] if source == TURNING else items)
    if source in (LIST, STREAM):
        findings |= {SEPARATE: 2 * len(cut(items)), RESTARTED: cut(items)}
    return findings


def random_batches(draw: Draw) -> Findings:
    size = draw.integer(2, 5)
    items = distinct_numbers(draw, size * draw.integer(1, 3) + draw.integer(1, size - 1))
    return {"items": items, "size": size, "source": STREAM, "drop_last": draw.choice([False, True])}


def chunks(source: Iterable[Any], size: int, drop_last: bool = False) -> Iterator[list[Any]]:
    iterator = iter(source)
    while len(batch := list(islice(iterator, size))) >= (size if drop_last else 1):
        yield batch


def gathering(
    finish: Callable[[list[Any], bool], bool] = lambda rest, drop_last: bool(rest) > drop_last,
    restart: Callable[[list[Any]], list[Any]] = lambda batch: [],
) -> type:
    """The usual loop. `finish` says whether the rest is yielded; `restart` gives the next list."""

    def batches(source: Iterable[Any], size: int, drop_last: bool = False) -> Iterator[Any]:
        batch: list[Any] = []
        for item in source:
            batch.append(item)
            if len(batch) == size:
                yield batch
                batch = restart(batch)
        if finish(batch, drop_last):
            yield batch

    return stage_of(batches)


def emptied(batch: list[Any]) -> list[Any]:
    batch.clear()
    return batch


class BatchOnSelf(IterableDataset[Any]):
    def __init__(self, source: Iterable[Any], size: int, drop_last: bool = False) -> None:
        self.source, self.size, self.drop_last = source, size, drop_last
        self.batch: list[Any] = []

    def __iter__(self) -> Iterator[Any]:
        for item in self.source:
            self.batch.append(item)
            if len(self.batch) == self.size:
                yield self.batch
                self.batch = []
        if self.batch and not self.drop_last:
            yield self.batch


def by_slicing(source: Any, size: int, drop_last: bool = False) -> Iterator[Any]:
    for start in range(0, len(source) - drop_last * (size - 1), size):
        yield source[start : start + size]


def from_the_start(source: Any, size: int, drop_last: bool = False) -> Iterator[Any]:
    while len(batch := list(islice(source, size))) >= (size if drop_last else 1):
        yield batch


def from_the_start_skipping(source: Any, size: int, drop_last: bool = False) -> Iterator[Any]:
    return (batch for batch in from_the_start(source, size) if len(batch) == size or not drop_last)


def never_ending(source: Any, size: int, drop_last: bool = False) -> Iterator[Any]:
    iterator = iter(source)
    while True:
        yield list(islice(iterator, size))


def losing_one(source: Any, size: int, drop_last: bool = False) -> Iterator[Any]:
    return (batch[:size] for batch in chunks(source, size + 1, drop_last))


def until_none(source: Any, *options: Any) -> Iterator[Any]:
    return chunks(takewhile(lambda item: item is not None, source), *options)


def resized(change: int) -> type:
    """The usual loop, which tests for another size than it should."""
    return stage_of(
        lambda source, size, drop_last=False: chunks(source, size + change or LIMIT, drop_last)
    )


def sharded_again(source: Any, *options: Any) -> Iterator[Any]:
    info = get_worker_info()
    return chunks(islice(source, info.id, None, info.num_workers) if info else source, *options)


def case(items: list[Any], size: int, source: str = STREAM, **options: bool) -> Findings:
    return {"items": items, "size": size, "source": source, **options}


batched = Exercise(
    "Batched",
    level="core",
    section="Batching a stream",
    cpu_only=True,
    random_cases=4,
    example=case([1, 2, 3, 4, 5], 2, LIST),
    edges={
        "drop_last": case([1, 2, 3, 4, 5], 3, drop_last=True),
        "only full batches": case([1, 2, 3, 4], 2),
        "only full batches, with drop_last": case([1, 2, 3, 4], 2, drop_last=True),
        "a size of 1": case([4, 5], 1),
        "a source shorter than one batch": case([1, 2], 3, LIST),
        "a source shorter than one batch, with drop_last": case([1, 2], 3, drop_last=True),
        "an empty source": case([], 2),
        "items such as None and 0": case([0, None, "", [], None], 2),
        "items that are tensors": case([tensor([1, 2]), tensor([0, 0]), tensor([3])], 2),
        "a generator as the source": case([1, 2, 3], 2, GENERATOR),
        "a source with a new order in each pass": case([1, 2, 3], 2, TURNING),
        "an endless source": case([1, 2, 3], 2, ENDLESS),
        "an endless source, with drop_last": case([1, 2, 3], 2, ENDLESS, drop_last=True),
        "a sharded source": case([1, 2, 3, 4, 5], 2, SHARDED),
    },
    random=random_batches,
    probe=read_batches,
    oracle=right_batches,
    mistakes=[
        Mistake(
            "last_batch_lost",
            "The items that do not fill a last batch never come out. After the loop, yield them "
            "unless `drop_last` is True.",
            gathering(lambda rest, drop_last: False),
        ),
        Mistake(
            "drop_last_ignored",
            "You yield the short last batch even when `drop_last` is True. The rest comes out only "
            "if there is any *and* `drop_last` is False.",
            [
                gathering(lambda rest, drop_last: bool(rest)),
                gathering(lambda rest, drop_last: True),
                gathering(lambda rest, drop_last: bool(rest) or not drop_last),
            ],
        ),
        Mistake(
            "drop_last_inverted",
            "You have `drop_last` the wrong way round: True means that the short batch is left "
            "out, and False that it is kept.",
            gathering(lambda rest, drop_last: bool(rest) and drop_last),
        ),
        Mistake(
            "empty_batch",
            "When nothing is left over, you yield an empty list at the end. Yield the rest only "
            "if there is any.",
            gathering(lambda rest, drop_last: not drop_last),
        ),
        Mistake(
            "list_reused",
            "You yield one list again and again, and empty it while the caller still holds it. "
            "`yield` makes no copy, so start a new list with `batch = []`.",
            gathering(restart=emptied),
        ),
        Mistake(
            "list_never_restarted",
            "After yielding a batch you keep adding to the same list. Start a new, empty one.",
            gathering(restart=lambda batch: batch),
        ),
        Mistake(
            "batch_kept_on_self",
            "Your half-filled batch lives on `self`, so what one pass leaves behind turns up in "
            "the next. Make it a local variable of `__iter__`.",
            BatchOnSelf,
            section="Stages",
        ),
        Mistake(
            "not_lazy",
            NOT_LAZY,
            [
                stage_of(lambda *arguments: list(chunks(*arguments))),
                lambda source, *options: stage_of(chunks)(list(source), *options),
                stage_of(lambda source, size, drop_last=False: chunks(list(source), size)),
            ],
            section="Stages",
        ),
        Mistake(
            "source_needs_length",
            "You ask the source for its length, but a stream or a generator has none, and cannot "
            "be sliced either. All that you may do is loop over it.",
            stage_of(by_slicing),
            section="Stages",
        ),
        Mistake(
            "one_shot_iterator",
            ONE_SHOT,
            [
                stage_of(chunks, shared=True),
                lambda source, *options: stage_of(chunks)(iter(source), *options),
            ],
            section="An empty second epoch",
        ),
        Mistake(
            "slices_start_over",
            "You give the first batch for ever: each `islice(source, ...)` starts a new pass over "
            "the source. Call `iter` on it once, and slice that iterator.",
            [stage_of(from_the_start), stage_of(from_the_start_skipping)],
        ),
        Mistake(
            "full_batch_dropped",
            "With `drop_last` you leave out the last batch even when it is full. Only a short "
            "one is dropped.",
            stage_of(
                lambda source, size, drop_last=False: (
                    list(chunks(source, size))[:-1] if drop_last else chunks(source, size)
                )
            ),
        ),
        Mistake(
            "sharded_twice",
            "Your stage shards too. The source has already kept only this worker's share, so a "
            "second sharding loses samples.",
            stage_of(sharded_again),
            section="Stages",
        ),
        Mistake(
            "wrong_parent",
            "Your class must inherit from `IterableDataset`, as the stub does. A loader tries to "
            "index anything else.",
            stage_of(chunks, parent=object),
            section="Iterable datasets",
        ),
        Mistake(
            "size_off_by_one",
            "Your batches are one item too long or too short. Append the item first, and then test "
            "whether `len(batch) == size`.",
            [resized(1), resized(-1)],
        ),
        Mistake(
            "item_lost_between_batches",
            "One item is lost after each batch: the one that arrives when the list is full is "
            "never appended. Append first, and then test.",
            stage_of(losing_one),
        ),
        Mistake(
            "never_ends",
            "Your pass never ends: once the source has run out, `islice` gives empty lists for "
            "ever. Stop at the first empty one.",
            stage_of(never_ending),
        ),
        Mistake(
            "item_taken_for_end",
            "You take None to mean that the source has ended, but an item may be None. A `for` "
            "loop knows the real end.",
            stage_of(until_none),
        ),
        Mistake(
            "returned_for_yielded",
            "Nothing comes out once a batch is full. In a generator, `return` ends the pass and "
            "its value is lost; hand each batch over with `yield`.",
            stage_of(
                lambda source, size, drop_last=False: [
                    b for b in one_pass(chunks(source, size, drop_last), 1) if len(b) < size
                ]
            ),
            section="Generators and yield",
        ),
        Mistake(
            "items_for_batches",
            "Your stage gives single items. Yield each list as a whole: `yield`, not `yield from`.",
            stage_of(lambda *arguments: chain.from_iterable(chunks(*arguments))),
        ),
        Mistake(
            "default_changed",
            "When `drop_last` is not given, you drop the short batch. Its default is False, as in "
            "the stub.",
            stage_of(lambda source, size, drop_last=True: chunks(source, size, drop_last)),
        ),
    ],
    hints=(
        "Collect items in a list, and hand it over as soon as it is full. Then think about what "
        "may be left when the source ends.",
        "Write `__iter__` as a generator: one `for` loop over the source, with the list in a "
        "local variable.",
        "When `len(batch) == size`, yield it and set `batch = []`. After the loop, yield the rest "
        "if it is not empty and `drop_last` is False.",
    ),
)


# Interleaved

TAKEN = "counting what the sources gave for the first two items"


def read_interleaved(answer: Any, sources: list[list[Any]], last_is_endless: bool = False) -> Any:
    def streams() -> list[Source]:
        kinds = [STREAM] * (len(sources) - 1) + [ENDLESS if last_is_endless else STREAM]
        return [Source(items, kind) for items, kind in zip(sources, kinds, strict=False)]

    stage = answer(streams())
    findings: Findings = {IS_STREAM: isinstance(stage, IterableDataset)}
    if last_is_endless:
        return {**findings, "taking the first six items": one_pass(stage, 6)}
    findings |= {FIRST: one_pass(stage), SECOND: one_pass(stage)}
    watched = streams()
    one_pass(answer(list(watched)), 2)
    taken = sum(stream.pulled for stream in watched)
    return {**findings, SIDE_BY_SIDE: beside_another(stage), TAKEN: taken}


def right_interleaving(sources: list[list[Any]], last_is_endless: bool = False) -> Findings:
    tables = [*sources[:-1], sources[-1] * 6] if last_is_endless else sources
    rounds = range(max(map(len, tables), default=0))
    mixed = [items[turn] for turn in rounds for items in tables if turn < len(items)]
    if last_is_endless:
        return {IS_STREAM: True, "taking the first six items": mixed[:6]}
    passes = dict.fromkeys([FIRST, SECOND, SIDE_BY_SIDE], mixed)
    return {IS_STREAM: True, **passes, TAKEN: len(mixed[:2])}


def random_sources(draw: Draw) -> Findings:
    sizes = draw.shape(3)
    numbers = iter(distinct_numbers(draw, sum(sizes)))
    return {"sources": [one_pass(numbers, size) for size in sizes]}


def in_turns(
    sources: list[Any],
    ends: Callable[[Any], bool] = lambda item: False,
    removes_in_loop: bool = False,
    stops_early: bool = False,
) -> Iterator[Any]:
    """The usual loop. `ends` says which items are mistaken for the end of their source."""
    waiting = [iter(source) for source in sources]
    while waiting:
        for iterator in waiting if removes_in_loop else list(waiting):
            taken = one_pass(iterator, 1)
            if taken and not ends(taken[0]):
                yield taken[0]
            elif stops_early:
                return
            else:
                waiting.remove(iterator)


interleaved = Exercise(
    "Interleaved",
    level="challenge",
    section="Iterables and iterators",
    random_cases=4,
    example={"sources": [[1, 2, 3], [10], [20, 21]]},
    edges={
        "an empty source": {"sources": [[], [1, 2], [10, 11]]},
        "no sources": {"sources": []},
        "a single source": {"sources": [[1, 2, 3]]},
        "items such as None and 0": {"sources": [[None, 1], [0, 2]]},
        "an endless source": {"sources": [[1, 2], [7, 8, 9]], "last_is_endless": True},
    },
    random=random_sources,
    probe=read_interleaved,
    oracle=right_interleaving,
    mistakes=[
        Mistake(
            "stopped_at_shortest",
            "Your pass ends as soon as one source does, as `zip` would, and the rest of the "
            "others is lost. Drop only the source that has run out.",
            [
                stage_of(lambda sources: chain.from_iterable(zip(*sources, strict=False))),
                stage_of(lambda sources: in_turns(sources, stops_early=True)),
            ],
        ),
        Mistake(
            "one_after_another",
            "You read each source to its end before starting the next. To take turns, hold an "
            "iterator for each source, and take one item from each.",
            stage_of(chain.from_iterable),
        ),
        Mistake(
            "item_taken_for_end",
            "You take an item such as None or 0 as the sign that a source has ended, but it is "
            "data. Catch `StopIteration`, or see whether `islice(iterator, 1)` gives anything.",
            [
                stage_of(lambda sources: in_turns(sources, lambda item: item is None)),
                stage_of(lambda sources: in_turns(sources, lambda item: not item)),
            ],
        ),
        Mistake(
            "removed_while_looping",
            "When a source ends, the one after it misses its turn: removing from a list while "
            "you loop over it makes the loop skip an entry. Loop over a copy, or use a queue.",
            stage_of(lambda sources: in_turns(sources, removes_in_loop=True)),
        ),
        Mistake(
            "whole_round_read_ahead",
            "You take an item from every source before giving the first, as `zip_longest` does. "
            "Take each item only when it is that source's turn.",
            [
                stage_of(
                    lambda s: (x for r in zip_longest(*s, fillvalue=...) for x in r if x != ...)
                ),
                stage_of(lambda s: (x for r in zip_longest(*s) for x in r if x is not None)),
            ],
            section="Stages",
        ),
        Mistake(
            "not_lazy",
            NOT_LAZY,
            stage_of(lambda sources: list(in_turns(sources))),
            section="Stages",
        ),
        Mistake(
            "one_shot_iterator",
            ONE_SHOT,
            stage_of(in_turns, shared=True),
            section="An empty second epoch",
        ),
        Mistake(
            "gaps_filled",
            "You give None where a source has run out, as `zip_longest` does. That source should "
            "just be skipped.",
            stage_of(lambda sources: chain.from_iterable(zip_longest(*sources))),
        ),
    ],
    hints=(
        "You need a bookmark in every source at once. Make them at the start of `__iter__`, and "
        "keep those that have not run out in a list.",
        "Call `next(iterator)` under `try`, and catch `StopIteration`. Unlike "
        "`next(iterator, None)`, that cannot be fooled by an item that is None.",
        "Treat the list as a queue: while it is not empty, `pop(0)` an iterator. If it gives an "
        "item, yield that and `append` the iterator again.",
    ),
)
