"""Watch DataLoaders and samplers, whose bugs show in no single call of torch."""

import ast
from collections.abc import Sized
from types import FrameType, GeneratorType
from typing import Any
from weakref import WeakKeyDictionary

from torch.utils.data import DataLoader, IterableDataset, SequentialSampler, WeightedRandomSampler
from torch.utils.data.dataloader import _BaseDataLoaderIter

from tensorcourse.tracing.history import Event, Pass
from tensorcourse.tracing.measuring import is_tensor, tensors_in
from tensorcourse.tracing.recorder import Recorder
from tensorcourse.tracing.sites import Site

_ITER, _NEXT = DataLoader.__iter__.__code__, _BaseDataLoaderIter.__next__.__code__
_LOADER, _SAMPLER = DataLoader.__init__.__code__, WeightedRandomSampler.__init__.__code__
_BATCHES_KEPT = 8


class LoaderWatch:
    CODES = frozenset({_ITER, _NEXT, _LOADER, _SAMPLER})

    def __init__(self, recorder: Recorder) -> None:
        self._recorder, self._history = recorder, recorder.history
        self._passes: WeakKeyDictionary[Any, Pass] = WeakKeyDictionary()
        self._numbers: WeakKeyDictionary[Any, int] = WeakKeyDictionary()
        self._samplers: WeakKeyDictionary[Any, Event] = WeakKeyDictionary()

    def returned(self, frame: FrameType, result: Any) -> None:
        caller = self._recorder.own_frame(frame)
        if caller is None:
            return
        site, this = self._recorder.site(caller), frame.f_locals["self"]
        if frame.f_code is _NEXT:
            self._batch(self._passes[this], result, site)
        elif not self._recorder.has_room(site, frame.f_code):
            return
        elif frame.f_code is _ITER:
            self._passes[result] = self._begin(this, site)
            self._history.passes.append(self._passes[result])
        elif frame.f_code is _SAMPLER:
            given = frame.f_locals["weights"]
            details = {"weights": len(this.weights), "draws": this.num_samples}
            details["value"] = self._recorder.value(given, site) if is_tensor(given) else None
            self._samplers[this] = self._note("weighted_sampler", site, details)
        elif type(this.sampler) is WeightedRandomSampler and isinstance(this.dataset, Sized):
            self._samplers[this.sampler].details["samples"] = len(this.dataset)

    def own_pass(self, site: Site, owner: Any) -> None:
        """Note how full an object's lists are as its own `__iter__` starts."""
        lists = {name: len(item) for name, item in vars(owner).items() if type(item) is list}
        self._note("own_pass", site, {"owner": id(owner), "lists": lists})

    def _note(self, kind: str, site: Site, details: dict[str, Any]) -> Event:
        self._history.events.append(event := Event(kind, site, self._history.tick(), details))
        return event

    def _begin(self, loader: Any, site: Site) -> Pass:
        time, dataset = self._history.tick(), loader.dataset
        streaming = isinstance(dataset, IterableDataset)
        parts = [loader.sampler, loader.batch_sampler, *getattr(dataset, "__dict__", {}).values()]
        generator = next((part for part in parts if type(part) is GeneratorType), None)
        sized = not streaming and generator is None and isinstance(loader._index_sampler, Sized)
        return Pass(
            site,
            time,
            loader=self._numbers.setdefault(loader, time),
            length=len(loader) if sized else None,
            shuffled=not streaming and type(loader.sampler) is not SequentialSampler,
            workers=loader.num_workers,
            stream=self._start_of(type(dataset).__iter__.__code__) if streaming else None,
            one_shot=self._start_of(generator.gi_code) if generator else None,
        )

    def _start_of(self, code: Any) -> Site | None:
        source = self._recorder.source(code)
        statement = source.statements.get(code.co_firstlineno)
        if statement is None or not self._recorder.is_own(code):
            return None
        if isinstance(statement, ast.FunctionDef):
            statement = statement.body[bool(ast.get_docstring(statement))]
        return source.site(statement)

    def _batch(self, this: Pass, batch: Any, site: Site) -> None:
        if batch is None:
            this.finished = True
            return
        tensors = list(tensors_in(batch))
        this.sizes.append(len(tensors[0]) if tensors and tensors[0].ndim else 1)
        if len(this.batches) < _BATCHES_KEPT:
            this.batches.append([self._recorder.value(tensor, site) for tensor in tensors[:4]])
