"""Run a program's statements and probe its answers, with a new worker whenever one is lost."""

import ast
import shutil
import signal
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tensorcourse.probing.timing import GPU_START_SECONDS
from tensorcourse.sandbox.lanes import Lane, MachineError
from tensorcourse.sandbox.limits import Limits
from tensorcourse.sandbox.scratch import empty
from tensorcourse.sandbox.watching import Stopped, Watcher
from tensorcourse.sandbox.wire import Reply
from tensorcourse.sandbox.worker import Code, Job
from tensorcourse.storage import MB
from tensorcourse.submissions.statements import Statement

_START_SECONDS = 120
_AMPLE_MEMORY = 8192 * MB
_PATIENCE = 3
_LEAST_FREE_DISK = 8 * MB

Outcome = Reply | Stopped


@dataclass(frozen=True)
class Order:
    """`cases` says how many observations each exercise's reply must hold."""

    statements: Sequence[Statement]
    cases: Mapping[str, int]
    call_lists: bytes
    limits: Limits
    import_folder: Path | None = None
    on_cpu: bool = True


@dataclass
class Run:
    """`faults` holds the statements that raised or were stopped, by their index."""

    outcomes: dict[str, Outcome] = field(default_factory=dict)
    faults: dict[int, Outcome] = field(default_factory=dict)
    skipped: set[int] = field(default_factory=set)


def run(lane: Lane, order: Order, cancel: threading.Event) -> Run:
    result = _run_all(lane, order, cancel)
    if any(map(_may_be_the_machine, [*result.outcomes.values(), *result.faults.values()])):
        if shutil.disk_usage(lane.scratch).free < _LEAST_FREE_DISK:
            raise MachineError(f"The disk that holds {lane.scratch.parent} is full.")
        result = _run_all(lane, order, cancel)
    return result


def _may_be_the_machine(outcome: Outcome) -> bool:
    """Killed from outside, or out of disk: worth a second try before it costs points."""
    if isinstance(outcome, Stopped):
        return outcome.cause == "crash" and outcome.exit_code in (-9, -signal.SIGTERM)
    observations = outcome.observed.observations if outcome.observed else []
    errors = [outcome.raised, *(seen.raised for seen in observations)]
    return any(error and "No space left" in error.message for error in errors)


def _run_all(lane: Lane, order: Order, cancel: threading.Event) -> Run:
    result = Run()
    # Every round settles an exercise or skips a statement, so this ends.
    while len(result.outcomes) < len(order.cases):
        _one_worker(lane, order, result, cancel)
        lost = sum(index in result.skipped for index in result.faults)
        if lost >= _PATIENCE:
            keep = _is_definition if lost < 4 * _PATIENCE else lambda _: False
            result.skipped |= {i for i, s in enumerate(order.statements) if not keep(s)}
    return result


def _is_definition(statement: Statement) -> bool:
    kinds = (
        ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom | ast.Assign | ast.AnnAssign
    )
    return isinstance(statement.node, kinds)


def _one_worker(lane: Lane, order: Order, result: Run, cancel: threading.Event) -> None:
    statements = {i: s for i, s in enumerate(order.statements) if i not in result.skipped}
    names = [name for name in order.cases if name not in result.outcomes]
    job = Job(
        cells={s.cell.label: s.cell.text for s in statements.values()},
        statements=[Code(s.cell.label, s.line, s.text, s.defines) for s in statements.values()],
        exercises=names,
        import_folder=str(order.import_folder) if order.import_folder else None,
        # A GPU driver reserves far more address space than it uses.
        memory=order.limits.memory if order.on_cpu else None,
    )
    limits = (
        order.limits
        if order.on_cpu
        else Limits(order.limits.seconds + GPU_START_SECONDS, _AMPLE_MEMORY)
    )
    steps: list[int | str] = [*statements, *names]
    watcher = Watcher(lane, lane.start(order.call_lists, job), cancel)
    try:
        if not isinstance(watcher.next_reply(Limits(_START_SECONDS, _AMPLE_MEMORY)), Reply):
            raise MachineError("A worker could not start, so nothing more was graded.")
        watcher.forget_memory()
        for step in steps:
            outcome = watcher.next_reply(limits)
            if isinstance(step, str):
                outcome = result.outcomes[step] = _checked(outcome, order.cases[step])
            if isinstance(outcome, Stopped) or outcome.spent:
                break
            if isinstance(step, int) and outcome.raised:
                result.faults[step] = outcome
    finally:
        exit_code = lane.end()
        empty(lane.scratch)
    if isinstance(outcome, Stopped):
        outcome = replace(outcome, exit_code=exit_code)
    if isinstance(step, str):
        result.outcomes[step] = outcome
        return
    result.faults[step] = outcome
    result.skipped.add(step)


def _checked(outcome: Outcome, cases: int) -> Outcome:
    observed = outcome.observed if isinstance(outcome, Reply) else None
    return Stopped("garbage") if observed and len(observed.observations) != cases else outcome
