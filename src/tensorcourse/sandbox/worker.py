"""The process that runs student code. It gets inputs and probes, and sends back observations.

Its steps are the job's statements and then its exercises, with one reply for each.
"""

import __future__

import os
import pickle
import sys
import threading
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any, NamedTuple, NoReturn

import torch
from torch.utils.data import DataLoader

import tensorcourse
from tensorcourse.probing.frames import remember_source
from tensorcourse.probing.observing import CallList, Raised, describe_error, observe
from tensorcourse.probing.simulated_loading import simulate
from tensorcourse.sandbox.limits import MAX_WRITTEN_FILE_BYTES
from tensorcourse.sandbox.patches import Libraries, may_patch
from tensorcourse.sandbox.wire import Reply, encode

_LAZY = __future__.annotations
_STARTS_A_PROCESS = {
    *(f"os.{call}" for call in ("fork", "forkpty", "exec", "spawn", "posix_spawn", "system")),
    "subprocess.Popen",
    "_winapi.CreateProcess",
    "_posixsubprocess.fork_exec",
}


class Code(NamedTuple):
    """One top-level statement."""

    cell: str
    line: int
    text: str
    defines: str | None


@dataclass(frozen=True)
class Job:
    cells: dict[str, str]
    statements: list[Code]
    exercises: list[str]
    import_folder: str | None
    memory: int | None


class _Nothing:
    """What the course's tools return here, so that cells which use them go on quietly."""

    passed = False

    def __bool__(self) -> bool:
        return False


def _do_nothing(*_: object, **__: object) -> _Nothing:
    return _Nothing()


def prepare() -> None:
    """Make this process a place for student code. A host does it once, before it forks."""
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    for name in tensorcourse.__all__:
        setattr(tensorcourse, name, _do_nothing)
    scoring = sys.modules["tensorcourse.scoring"] = ModuleType("tensorcourse.scoring")
    vars(scoring)["score"] = _do_nothing

    real_iterator = DataLoader.__iter__

    def simulated_iterator(loader: DataLoader[Any]) -> Any:
        if loader.num_workers == 0:
            return real_iterator(loader)
        return (batch for _, batch in simulate(loader))

    DataLoader.__iter__ = simulated_iterator  # type: ignore[method-assign,assignment,unused-ignore]


def _refuse_processes(event: str, _: object) -> None:
    # Against accidents, on every system. Confinement enforces it where there is any.
    if event in _STARTS_A_PROCESS:
        raise PermissionError("code that is being graded cannot start other programs")


def limit_resources(memory: int | None) -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (MAX_WRITTEN_FILE_BYTES,) * 2)
        if memory is not None:
            statm = os.open("/proc/self/statm", os.O_RDONLY)
            in_use = int(os.read(statm, 100).split()[0]) * resource.getpagesize()
            os.close(statm)
            ceiling = resource.getrlimit(resource.RLIMIT_AS)[1]
            most = in_use + memory if ceiling < 0 else min(in_use + memory, ceiling)
            resource.setrlimit(resource.RLIMIT_AS, (most, most))


def _ran_out_of_memory(raised: Raised | None) -> bool:
    return raised is not None and (
        raised.kind.endswith("MemoryError") or "can't allocate memory" in raised.message
    )


def _execute(statement: Code, scope: dict[str, Any]) -> Reply:
    label, line, text, _ = statement
    try:
        # A `from __future__` import in an earlier statement holds for this one too.
        flags = _LAZY.compiler_flag if scope.get("annotations") is _LAZY else 0
        exec(compile("\n" * (line - 1) + text, f"<{label}>", "exec", flags), scope)
    except BaseException as error:
        raised = describe_error(error)
        return Reply(raised=raised, spent=_ran_out_of_memory(raised))
    return Reply()


def _probe(call_list: CallList, scope: Mapping[str, Any], libraries: Libraries | None) -> Reply:
    if call_list.name not in scope:
        return Reply(remark="undefined")
    if not callable(scope[call_list.name]):
        return Reply(remark="not callable")
    threads = threading.active_count()
    observed = observe(scope[call_list.name], call_list)
    hogged = any(_ran_out_of_memory(seen.raised) for seen in observed.observations)
    patched = libraries is not None and libraries.changed()
    return Reply(observed, spent=hogged or patched or threading.active_count() > threads)


def work(job: Job, call_lists: Mapping[str, CallList], channel: int) -> NoReturn:
    # Held here, where student code cannot replace them.
    write, leave, limit = os.write, os._exit, sys.getrecursionlimit()

    def send(reply: Reply) -> None:
        sys.setrecursionlimit(limit)
        data = memoryview(encode(reply))
        while data:
            data = data[write(channel, data) :]
        if reply.spent:
            leave(0)

    try:
        main = sys.modules["__main__"] = ModuleType("__main__")
        scope = vars(main)
        scope.update(display=_do_nothing, exit=sys.exit, quit=sys.exit)
        if job.import_folder:
            sys.path.append(job.import_folder)
        for label, text in job.cells.items():
            remember_source(f"<{label}>", text)
        sys.addaudithook(_refuse_processes)
        send(Reply(remark="ready"))
        too_early: dict[str, Code | None] = {}
        for statement in job.statements:
            send(reply := _execute(statement, scope))
            if statement.defines:
                lacked_a_name = reply.raised is not None and reply.raised.kind == "NameError"
                too_early[statement.defines] = statement if lacked_a_name else None
        # Cells can be run in any order, so a base class or an annotation may stand further down.
        for statement in filter(None, too_early.values()):
            _execute(statement, scope)
        torch.set_default_device(None)
        libraries = Libraries() if any(may_patch(code.text) for code in job.statements) else None
        for name in job.exercises:
            send(_probe(call_lists[name], scope, libraries))
        leave(0)
    finally:
        leave(1)


def main() -> NoReturn:
    """A worker that starts from nothing, for systems without fork."""
    orders, channel = os.fdopen(os.dup(0), "rb"), os.dup(1)
    silence()
    call_lists, job = pickle.load(orders), pickle.load(orders)
    prepare()

    def leave_with_the_grader() -> None:
        orders.read(1)
        os._exit(1)

    threading.Thread(target=leave_with_the_grader, daemon=True).start()
    limit_resources(job.memory)
    work(job, call_lists, channel)


def silence() -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    os.close(nowhere)
