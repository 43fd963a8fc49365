"""What a DataLoader does in one pass: indices, samples, batches, and the worker behind each."""

import copy
import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, IterableDataset

from tensorcourse.display.bitmaps import thumbnail
from tensorcourse.display.markup import (
    MONO,
    MUTED,
    above,
    count,
    div,
    escape,
    hue,
    note,
    prose,
)
from tensorcourse.display.picture import Picture
from tensorcourse.display.tiles import Tile
from tensorcourse.display.values import dtype_name, element, number
from tensorcourse.errors import CourseError
from tensorcourse.judging.workers import simulate

__all__ = ["loading_picture"]

_MOST_ITEMS = 8


@dataclass
class _Recorder:
    """Stands in for a sampler, and remembers what it gave."""

    sampler: Iterable[Any]
    given: list[Any] = field(default_factory=list)

    def __iter__(self) -> Iterator[Any]:
        # Started at once, as the loader would start it, so random numbers are drawn in order.
        return map(self._keep, iter(self.sampler))

    def _keep(self, indices: Any) -> Any:
        self.given.append(copy.copy(indices))
        return indices


@dataclass
class _KeepSamples:
    """Stands in for a collate function, and passes on what went into it."""

    collate: Callable[[Any], Any]

    def __call__(self, samples: Any) -> tuple[Any, Any]:
        return copy.copy(samples), self.collate(samples)


@dataclass(frozen=True)
class _Step:
    worker: int | None
    indices: list[Any] | None
    samples: list[Any]
    batch: Any


def loading_picture(loader: DataLoader[Any], batches: int = 8) -> Picture:
    """The first `batches` batches of the loader's next pass."""
    if not isinstance(loader, DataLoader):
        raise CourseError(f"Give a DataLoader, not a {type(loader).__name__}.")
    if batches < 1:
        raise CourseError(f"batches must be at least 1, not {batches}.")
    with _random_state_kept(loader):
        steps = _trace(loader, batches + 1)
    more, steps = len(steps) > batches, steps[:batches]
    if not steps:
        return prose("This loader gives no batches.")
    streaming = isinstance(loader.dataset, IterableDataset)
    seen: Counter[str] = Counter()
    head = ["", *["Sampler: indices"] * (not streaming), "Dataset: samples", "DataLoader: batch"]
    rows = [[Picture(div(MUTED, words), words) for words in head]]
    rows += [_row(at, step, seen) for at, step in enumerate(steps)]
    total = f"{count(len(steps), 'batch', 'batches')}, {count(seen.total(), 'sample')}"
    summary = f"The first {total}; more follow." if more else f"One pass: {total}."
    if repeats := seen.total() - len(seen):
        summary += (
            f" Repeats of an earlier {'sample' if streaming else 'index'} (boxed): {repeats}."
        )
    notes = [note("An iterable dataset has no sampler: it sets its own order.")] * streaming
    return above(_table(rows), above(prose(summary), *notes, gap=2))


@contextmanager
def _random_state_kept(loader: DataLoader[Any]) -> Iterator[None]:
    samplers = (
        loader.sampler,
        loader.batch_sampler,
        getattr(loader.batch_sampler, "sampler", None),
    )
    holders = (loader, loader.dataset, *samplers)
    held = [value for holder in holders for value in getattr(holder, "__dict__", {}).values()]
    generators = [torch.default_generator, *(g for g in held if isinstance(g, torch.Generator))]
    states = [generator.get_state() for generator in generators]
    pythons = [(g, g.getstate()) for g in held if type(g) is random.Random]
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        for generator, state in zip(generators, states, strict=True):
            generator.set_state(state)
        for own, own_state in pythons:
            own.setstate(own_state)
        random.setstate(python_state)
        np.random.set_state(numpy_state)


def _trace(loader: DataLoader[Any], most: int) -> list[_Step]:
    batched = loader.batch_sampler is not None
    recorder = _Recorder(loader.sampler if loader.batch_sampler is None else loader.batch_sampler)
    # A DataLoader refuses new samplers once built, so the stand-ins go into a copy's __dict__.
    traced = copy.copy(loader)
    vars(traced).update(
        {"batch_sampler" if batched else "sampler": recorder},
        collate_fn=_KeepSamples(loader.collate_fn),
        pin_memory=False,
    )
    steps = []
    for at, (worker, (samples, batch)) in enumerate(islice(simulate(traced), most)):
        indices = None
        if not isinstance(loader.dataset, IterableDataset):
            indices = list(recorder.given[at]) if batched else [recorder.given[at]]
        steps.append(_Step(worker, indices, list(samples) if batched else [samples], batch))
    return steps


def _row(at: int, step: _Step, seen: Counter[str]) -> list[Picture]:
    colour = hue(step.worker or 0)
    repeated = []
    for key in map(_identity, step.samples if step.indices is None else step.indices):
        repeated.append(key in seen)
        seen[key] += 1

    def chips(values: list[Any]) -> Picture:
        shown = zip(values[:_MOST_ITEMS], repeated, strict=False)
        drawn = [_chip(value, colour, again) for value, again in shown]
        drawn += [note(f"+{len(values) - len(drawn)} more")] if len(values) > len(drawn) else []
        style = "display:flex;flex-wrap:wrap;gap:2px;align-items:center"
        return Picture(div(style, *(p.html for p in drawn)), " ".join(p.text for p in drawn))

    name = f"batch {at}" + ("" if step.worker is None else f", worker {step.worker}")
    batch = _summary(step.batch, typed=True)
    return [
        Picture(div(f"{MUTED};white-space:pre", name), name),
        *([] if step.indices is None else [chips(step.indices)]),
        chips(step.samples),
        Picture(div("font-size:12px;line-height:1.4", escape(batch)), batch),
    ]


def _identity(value: Any) -> str:
    """Equal for equal samples. A repr alone would round and abbreviate."""
    if isinstance(value, torch.Tensor):
        return repr(value.shape if value.is_meta else value.tolist())
    if isinstance(value, np.ndarray):
        return repr(value.tolist())
    if isinstance(value, Mapping):
        return _identity(list(value.items()))
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_identity, value))}]"
    return repr(value)


def _chip(value: Any, colour: str, repeated: bool) -> Picture:
    tile = Tile(_summary(value), "marked" if repeated else "plain", colour)
    content = escape(tile.text)
    first, *rest = value if isinstance(value, tuple | list) and value else [value]
    if isinstance(first, torch.Tensor) and first.ndim == 2 and min(first.shape) >= 8:
        content = "" if first.is_meta else div("padding-top:4px", thumbnail(first))
        content += div("line-height:18px", escape(", ".join(map(_summary, rest[:2]))))
    html = div(f"{tile.style()};padding:0 5px;min-width:20px;text-align:center", content)
    return Picture(html, tile.as_text().strip())


def _summary(value: Any, typed: bool = False, depth: int = 0) -> str:
    """Short contents in full, and otherwise a shape. Never an address."""
    if isinstance(value, torch.Tensor | np.ndarray):
        if value.ndim == 0:
            return element(value, ())
        if value.ndim == 1 and len(value) <= (_MOST_ITEMS if typed else 3):
            listed = f"[{', '.join(element(value, (at,)) for at in range(len(value)))}]"
            return f"{'tensor' if isinstance(value, torch.Tensor) else 'array'}({listed})"
        return f"<{dtype_name(value)} {tuple(value.shape)}>"
    if isinstance(value, str):
        return repr(number(value))
    if value is None or isinstance(value, int | float | complex | np.generic):
        return number(value.item() if isinstance(value, np.generic) else value)
    if depth > 2 or not isinstance(value, Mapping | list | tuple):
        return f"<{type(value).__name__}>"
    most = _MOST_ITEMS if typed and not depth else 4
    items = [_summary(item, typed, depth + 1) for item in islice(value, most)]
    if isinstance(value, Mapping):
        held = (_summary(item, typed, depth + 1) for item in value.values())
        items = [f"{key}: {item}" for key, item in zip(items, held, strict=False)]
    ends = "{}" if isinstance(value, Mapping) else "[]" if isinstance(value, list) else "()"
    return ends[0] + ", ".join(items + ["..."] * (len(value) > most)) + ends[1]


def _table(rows: list[list[Picture]]) -> Picture:
    style = (
        f"display:grid;grid-template-columns:repeat({len(rows[0])},auto);justify-content:start;"
        f"align-items:center;gap:6px 26px;{MONO};font-size:13px;line-height:28px"
    )
    widths = [max(len(cell.text) for cell in column) for column in zip(*rows, strict=True)]
    lines = (
        "   ".join(cell.text.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in rows
    )
    return Picture(div(style, *(cell.html for row in rows for cell in row)), "\n".join(lines))
