"""Follow what is no call of torch: assignments, returned values, and passes over data."""

import ast
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from inspect import CO_GENERATOR
from types import FrameType, GeneratorType
from typing import Any

import numpy as np
import torch

from tensorcourse.tracing.history import Binding, Event
from tensorcourse.tracing.loading import LoaderWatch
from tensorcourse.tracing.measuring import is_tensor, number, tensors_in
from tensorcourse.tracing.recorder import Recorder
from tensorcourse.tracing.sites import Site, look_up

_MOST_EVENTS = 300_000
_BINDINGS_AT_A_SITE = 4
_UNSEEN = ("__torch_function__", "__getattr__", "<listcomp>", "<lambda>")
_PLAIN = (int, bool, str, type(None), torch.dtype, torch.device, torch.Size, range, slice)


class Follower:
    """A trace function, as `sys.settrace` takes."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder, self._history = recorder, recorder.history
        self._loaders = LoaderWatch(recorder)
        self._running: dict[int, Site] = {}
        self._bound: Counter[Site] = Counter()
        self._events = 0

    def __call__(self, frame: FrameType, event: str, argument: Any) -> Callable[..., Any] | None:
        own = self._recorder.is_own(frame.f_code)
        called_by_own = frame.f_back is not None and self._recorder.is_own(frame.f_back.f_code)
        if not (own or called_by_own or frame.f_code in LoaderWatch.CODES):
            return None
        self._events += 1
        if self._events > _MOST_EVENTS:
            self._history.partial = True
            sys.settrace(None)
            return None
        with suppress(Exception), torch._C.DisableTorchFunction():
            if event == "call":
                frame.f_trace_lines = own
                if own:
                    self._enter(frame)
            elif event == "line":
                self._line(frame)
            elif event == "exception":
                self._running.pop(id(frame), None)
            elif event == "return":
                self._leave(frame, argument, called_by_own)
        return self

    def _enter(self, frame: FrameType) -> None:
        code = frame.f_code
        if code.co_name.startswith("<") or frame.f_lineno != code.co_firstlineno:
            return
        source = self._recorder.source(code)
        if (definition := source.statements.get(code.co_firstlineno)) is None:
            return
        site = source.site(definition)
        if self._has_room(site):
            for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]:
                self._bind(site, name, frame.f_locals.get(name))
            if code.co_name == "__iter__":
                self._loaders.own_pass(site, frame.f_locals[code.co_varnames[0]])

    def _line(self, frame: FrameType) -> None:
        source = self._recorder.source(frame.f_code)
        statement = source.statements.get(frame.f_lineno)
        if statement is None or frame.f_code.co_name.endswith(("comp>", "expr>", "lambda>")):
            return
        site, before = source.site(statement), self._running.get(id(frame))
        if before is site and statement.end_lineno != statement.lineno:
            return
        self._end_statement(frame, site)
        self._running[id(frame)] = site
        if isinstance(statement, ast.For):
            items = look_up(statement.iter, frame)
            if type(items) is GeneratorType and items.gi_frame is None and self._has_room(site, 2):
                details = {"name": source.text(statement.iter)}
                self._history.events.append(Event("used_up", site, self._history.tick(), details))

    def _end_statement(self, frame: FrameType, following: Site | None) -> None:
        site = self._running.pop(id(frame), None)
        if site is None or not site.targets:
            return
        if isinstance(site.node, ast.For) and not (following and site.node in following.loops):
            return
        if self._has_room(site):
            for target in site.targets:
                self._bind(site, site.source.text(target), look_up(target, frame))

    def _has_room(self, site: Site, times: int = 1) -> bool:
        self._bound[site] += 1
        if site not in self._history.first:
            self._history.runs[site] = self._bound[site]
        return self._bound[site] <= _BINDINGS_AT_A_SITE * times

    def _bind(self, site: Site, name: str, thing: Any) -> None:
        value = self._recorder.value(thing, site) if is_tensor(thing) else None
        binding = Binding(site, name, self._history.tick(), value)
        if value is None:
            binding.kind, binding.text = type(thing).__name__, _plain_text(thing)
        elif not value.text:
            value.text = name
        self._history.bindings.append(binding)

    def _leave(self, frame: FrameType, result: Any, called_by_own: bool) -> None:
        self._end_statement(frame, None)
        if frame.f_code in LoaderWatch.CODES:
            self._loaders.returned(frame, result)
        tensors = list(tensors_in(result, 1))
        if not (called_by_own and frame.f_back):
            self._recorder.mark_used(list(tensors_in(result)))
            return
        site = self._recorder.site(frame.f_back)
        if not tensors or not isinstance(site.node, ast.expr) or type(result) is dict:
            return
        # `sum` or `list` may be what calls it, and then this is not the expression's value.
        yields = frame.f_code.co_flags & CO_GENERATOR or frame.f_code.co_name == "__next__"
        if frame.f_code.co_name in _UNSEEN or (yields and not site.code.startswith("next(")):
            return
        if not self._recorder.has_room(site, "return"):
            self._history.runs[site] += 1
            return
        values = [self._recorder.value(tensor, site) for tensor in tensors[:3]]
        for value in values:
            if value.op and value.op.site is site:
                value.op.written = True
        self._recorder.show(site, values)


def _plain_text(thing: Any, depth: int = 2) -> str:
    """A short repr of numbers and the like. Other reprs may be slow, or have effects."""
    if type(thing) in (float, np.float32, np.float64, np.int64):
        return number(float(thing))
    if type(thing) in _PLAIN:
        return repr(thing[:40] if type(thing) is str else thing)[:60]
    if type(thing) in (list, tuple) and depth:
        items = [_plain_text(item, depth - 1) for item in thing[:6]]
        text = ", ".join(items + ["..."] * (len(thing) > 6))
        return "" if not all(items) else f"[{text}]" if type(thing) is list else f"({text})"
    return ""
