"""Join the two halves of judging: probes run in workers, and verdicts are made here."""

import queue
import signal
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cloudpickle

from tensorcourse.autograder.running import Order, Outcome, Run, run
from tensorcourse.content.course import Course
from tensorcourse.judging.case_set import CaseSet, Task
from tensorcourse.judging.diagnosis.exceptions import read_exception
from tensorcourse.judging.judge import blank, judge, not_callable, out_of_time, without_cases
from tensorcourse.judging.verdict import Verdict, format_raised
from tensorcourse.sandbox.lanes import Lane
from tensorcourse.sandbox.limits import Limits
from tensorcourse.sandbox.watching import Stopped
from tensorcourse.storage import MB
from tensorcourse.submissions.documents import CodeCell
from tensorcourse.submissions.program import Answer, Program
from tensorcourse.submissions.statements import split_cell
from tensorcourse.text import printable

_MAX_NOTED_FAULTS = 5


class Pool:
    """Threads that only wait on workers. Judging is not thread-safe, and stays outside."""

    def __init__(self, lanes: Sequence[Lane]) -> None:
        self.size = len(lanes)
        self.cancel = threading.Event()
        self.threads = ThreadPoolExecutor(len(lanes))
        self._free: queue.SimpleQueue[Lane] = queue.SimpleQueue()
        for lane in lanes:
            self._free.put(lane)

    def run(self, order: Order) -> Run:
        lane = self._free.get()
        try:
            return run(lane, order, self.cancel)
        finally:
            self._free.put(lane)


@contextmanager
def open_pool(lanes: Sequence[Lane]) -> Iterator[Pool]:
    pool = Pool(lanes)
    try:
        yield pool
    finally:
        pool.cancel.set()
        pool.threads.shutdown(cancel_futures=True)


@dataclass(frozen=True)
class Marked:
    verdicts: list[Verdict]
    notes: list[str]
    ran_out_of_time: bool


@dataclass(frozen=True)
class Started:
    program: Program
    order: Order
    run: Future[Run]


class Paper:
    """Some exercises with one seed, to be put to any number of programs."""

    def __init__(
        self, course: Course, names: Sequence[str], key: bytes, limits: Limits, device: str = "cpu"
    ) -> None:
        self._case_sets = {name: CaseSet(course.task(name), key, device) for name in names}
        self._call_lists = cloudpickle.dumps(
            {name: case_set.call_list for name, case_set in self._case_sets.items()}
        )
        self._limits, self._device = limits, device
        assignments = dict.fromkeys(course.stub(name).assignment for name in names)
        setup = "\n".join(code for name in assignments for code in course.setup_code(name))
        self._setup = split_cell(CodeCell("the set-up cell", setup))[0]

    def start(self, pool: Pool, program: Program, import_folder: Path | None = None) -> Started:
        cases = {
            name: len(case_set.cases)
            for name, case_set in self._case_sets.items()
            if not _settled_by_reading(case_set.task, program.answers.get(name))
        }
        # The given imports are there even for a student who deleted their cell.
        statements = [*self._setup, *program.statements]
        on_cpu = self._device == "cpu"
        order = Order(statements, cases, self._call_lists, self._limits, import_folder, on_cpu)
        return Started(program, order, pool.threads.submit(pool.run, order))

    def finish(self, started: Started) -> Marked:
        result = started.run.result()
        verdicts = [
            self._verdict(case_set, started, result) for case_set in self._case_sets.values()
        ]
        notes = [
            f"Skipped {started.order.statements[index].place}: {self._cause(fault)}"
            for index, fault in sorted(result.faults.items())
            if not _is_unfinished_work(fault)
        ]
        if len(notes) > _MAX_NOTED_FAULTS:
            notes[_MAX_NOTED_FAULTS:] = [f"Skipped {len(notes) - _MAX_NOTED_FAULTS} more."]
        outcomes = [*result.faults.values(), *result.outcomes.values()]
        late = any(isinstance(stop, Stopped) and stop.cause == "time" for stop in outcomes)
        return Marked(verdicts, list(map(printable, [*started.program.notes, *notes])), late)

    def _verdict(self, case_set: CaseSet, started: Started, result: Run) -> Verdict:
        task = case_set.task
        answer = started.program.answers.get(task.name)
        if settled := _settled_by_reading(task, answer):
            return settled
        outcome = result.outcomes[task.name]
        if isinstance(outcome, Stopped):
            return self._stopped(task, outcome)
        if outcome.observed:
            untouched = answer is not None and answer.state == "untouched"
            return judge(case_set, outcome.observed, untouched=untouched)
        if outcome.remark == "too large":
            why = "Your code returned far more data than the task could need."
            return without_cases(task, "failed", why, "result_too_large")
        if answer is None or answer.state == "assigned":
            return _absent(task)
        if outcome.remark == "not callable":
            return not_callable(task)
        indices = (i for i, s in enumerate(started.order.statements) if s is answer.statement)
        return self._never_defined(task, result.faults.get(next(indices, -1)))

    def _never_defined(self, task: Task, fault: Outcome | None) -> Verdict:
        if isinstance(fault, Stopped):
            return self._stopped(task, fault)
        if fault is None or fault.raised is None:
            return _absent(task)
        reading = read_exception(fault.raised)
        why = f"Defining `{task.name}` raised an error. {reading.explanation if reading else ''}"
        why = f"{why.strip()}\n{format_raised(fault.raised)}"
        return without_cases(task, "error", why, reading.id if reading else None)

    def _stopped(self, task: Task, stopped: Stopped) -> Verdict:
        if stopped.cause == "time":
            return out_of_time(task, self._limits.seconds)
        mistake = "out_of_memory" if stopped.cause == "memory" else "crashed"
        return without_cases(task, "error", f"Your code {self._cause(stopped)}", mistake)

    def _cause(self, fault: Outcome) -> str:
        if not isinstance(fault, Stopped):
            raised = fault.raised
            text = f"{raised.kind}: {raised.message}" if raised else "it ended the worker."
            return text.partition("\n")[0][:200].removesuffix(": ")
        if fault.cause == "time":
            return f"ran for more than {self._limits.seconds:g} s."
        if fault.cause == "memory":
            return f"used more than {self._limits.memory // MB} MB of memory."
        if fault.cause == "garbage":
            return "wrote to the channel that the grader listens on."
        if -fault.exit_code in signal.Signals.__members__.values():
            return f"crashed Python ({signal.Signals(-fault.exit_code).name})."
        return f"ended Python, with exit code {fault.exit_code}."


def _settled_by_reading(task: Task, answer: Answer | None) -> Verdict | None:
    if answer and answer.state == "broken":
        why = f"Python cannot read your code: SyntaxError in {answer.statement.problem}"
        return without_cases(task, "error", why, "syntax_error")
    if answer and answer.state == "untouched" and task.exercise.kind == "write":
        return blank(task)
    return None


def _absent(task: Task) -> Verdict:
    why = f"No function or class called `{task.name}` was found. Keep the stub's name."
    return without_cases(task, "unattempted", why)


def _is_unfinished_work(fault: Outcome) -> bool:
    """A cell that tries out an exercise not yet attempted is not worth a note."""
    raised = None if isinstance(fault, Stopped) else fault.raised
    return raised is not None and raised.kind == "NotImplementedError"
