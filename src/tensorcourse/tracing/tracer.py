"""Run any callable under the recorder, and return what it did as plain records."""

import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from traceback import walk_tb
from typing import Any

import torch

from tensorcourse.exercise.values import MAX_TEXT
from tensorcourse.probing.internals import TRACING, require
from tensorcourse.tracing.measuring import dtype_name, is_tensor, tensors_in
from tensorcourse.tracing.pacing import Watch
from tensorcourse.tracing.recorder import Recorder
from tensorcourse.tracing.records import Failure, Operand, Trace
from tensorcourse.tracing.signs import findings_in
from tensorcourse.tracing.sites import look_up
from tensorcourse.tracing.steps import steps_of
from tensorcourse.tracing.undisturbed import undisturbed

_MOST_OPERANDS = 6


@dataclass(frozen=True)
class Outcome:
    result: Any
    error: BaseException | None
    trace: Trace


def run_traced(
    call: Callable[[], Any], *, ignore: Collection[str | None] = (), stoppable: bool = False
) -> Outcome:
    """Call it once. Code in the files named by `ignore` counts as a library's.

    If `stoppable`, a KeyboardInterrupt is an error like any other, with the trace up to there.
    """
    require(TRACING)
    caught = (Exception, SystemExit, *[KeyboardInterrupt] * stoppable)
    recorder = Recorder({file for file in ignore if file}, sys._getframe())
    result, error = None, None
    try:
        with undisturbed(recorder), Watch(recorder):
            result = call()
    except caught as raised:
        error = raised
    trace = Trace(partial=recorder.history.partial)
    with torch._C.DisableTorchFunction():
        with suppress(Exception):
            recorder.tracker.mark_returned(list(tensors_in(result)))
            trace = replace(trace, steps=steps_of(recorder.history))
        trace = replace(trace, findings=findings_in(recorder.history))
        if error is not None:
            trace = replace(trace, failure=_failure(error, recorder))
    return Outcome(result, error, trace)


def _failure(error: BaseException, recorder: Recorder) -> Failure:
    failure = Failure(type(error).__name__, "")
    with suppress(Exception):
        failure = replace(failure, message=str(error)[:MAX_TEXT])
        frames = [frame for frame, _ in walk_tb(error.__traceback__)]
        frame = [frame for frame in frames if recorder.is_own(frame.f_code)][-1]
        entry = error.__traceback__
        while entry and entry.tb_frame is not frame:
            entry = entry.tb_next
        site = recorder.site(frame, entry.tb_lasti if entry else None)
        file, line = site.source.file, site.line
        failure = replace(failure, file=file, line=line, code=site.code, line_text=site.line_text)
        operands: list[tuple[str, Any]]
        if recorder.failed and recorder.failed[0] is error:
            op = recorder.failed[1]
            operands = [(op.text(value) or "a tensor", value) for value in op.inputs]
        else:
            held = [(site.source.text(node), look_up(node, frame)) for node in site.variables]
            operands = [(text, thing) for text, thing in held if is_tensor(thing)]
        described = [Operand(text, tuple(x.shape), dtype_name(x.dtype)) for text, x in operands]
        failure = replace(failure, operands=tuple(dict.fromkeys(described))[:_MOST_OPERANDS])
    return failure
