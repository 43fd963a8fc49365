"""Run submissions in workers, and make their verdicts here, away from student code."""

import queue
import threading
from collections.abc import Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import cloudpickle

from tensorcourse.autograder.concluding import Judged, conclude, settled_by_reading
from tensorcourse.autograder.locating_jobs import located, locating_job
from tensorcourse.autograder.scheduling import Schedule, schedule
from tensorcourse.content.course import Course
from tensorcourse.judging.case_set import CaseSet
from tensorcourse.judging.verdict import Verdict
from tensorcourse.sandbox.confinement import Guard
from tensorcourse.sandbox.jobs import Job
from tensorcourse.sandbox.lanes import Lane
from tensorcourse.sandbox.limits import Limits
from tensorcourse.sandbox.proving import prove
from tensorcourse.sandbox.running import Endings, run
from tensorcourse.submissions.choosing import Submission
from tensorcourse.submissions.documents import CodeCell
from tensorcourse.submissions.statements import Statement, split_cell


@dataclass(frozen=True)
class _Exercises:
    case_sets: dict[str, CaseSet]
    call_lists: bytes
    setup: list[Statement]


@dataclass(frozen=True)
class Running:
    """A submission whose code a worker has, or is about to get."""

    submission: Submission
    exercises: _Exercises
    schedule: Schedule
    endings: Future[Endings]


class Autograder:
    """Its threads only wait on workers. Judging is not thread-safe, and stays with the caller."""

    def __init__(
        self, lanes: Sequence[Lane], guard: Guard | None, key: bytes, limits: Limits, device: str
    ) -> None:
        self.jobs, self.limits = len(lanes), limits
        self._key, self._device = key, device
        self._cancel = threading.Event()
        self._threads = ThreadPoolExecutor(len(lanes))
        self._free: queue.SimpleQueue[Lane] = queue.SimpleQueue()
        for lane in lanes:
            self._free.put(lane)
        self._exercises = lru_cache(maxsize=1)(self._make_cases)
        self._proof = guard and self._threads.submit(prove, guard, partial(self._run, b""))

    def close(self) -> None:
        self._cancel.set()
        self._threads.shutdown(cancel_futures=True)

    def await_proof(self) -> None:
        """Raises if the workers are meant to be confined and are not."""
        if self._proof:
            self._proof.result()

    def _run(self, call_lists: bytes, job: Job) -> Endings:
        lane = self._free.get()
        try:
            return run(lane, call_lists, job, self._cancel)
        finally:
            self._free.put(lane)

    def _make_cases(self, course: Course, names: tuple[str, ...]) -> _Exercises:
        case_sets = {name: CaseSet(course.task(name), self._key, self._device) for name in names}
        call_lists = {name: case_set.call_list for name, case_set in case_sets.items()}
        assignments = dict.fromkeys(course.stub(name).assignment for name in names)
        code = "\n".join(code for name in assignments for code in course.setup_code(name))
        setup, _ = split_cell(CodeCell("the set-up cell", code))
        return _Exercises(case_sets, cloudpickle.dumps(call_lists), setup)

    def start(
        self,
        course: Course,
        names: Sequence[str],
        submission: Submission,
        only: Collection[str] | None = None,
    ) -> Running:
        """The cases of `names` are kept for the next submission. `only` judges some of them."""
        exercises = self._exercises(course, tuple(names))
        if only is not None:
            names = [name for name in names if name in only]
            exercises = replace(exercises, case_sets={n: exercises.case_sets[n] for n in names})
        answers = submission.program.answers
        settled = {
            name: settled_by_reading(case_set.task, answers.get(name))
            for name, case_set in exercises.case_sets.items()
        }
        blank = [name for name, verdict in settled.items() if verdict]
        on_cpu = self._device == "cpu"
        planned = schedule(submission, exercises.setup, names, blank, self.limits, on_cpu)
        self.await_proof()
        endings = self._threads.submit(self._run, exercises.call_lists, planned.job)
        return Running(submission, exercises, planned, endings)

    def finish(self, running: Running) -> Judged:
        case_sets, endings = running.exercises.case_sets, running.endings.result()
        return conclude(running.submission, case_sets, running.schedule, endings)

    def locate(self, running: Running, judged: Judged) -> Future[list[Verdict]]:
        """The same scores, each wrong answer with its lines and the one at fault if it is found."""
        exercises, job = running.exercises, Job([], self.limits)
        # A fault in the search must not hide a verdict.
        with suppress(Exception):
            endings = running.endings.result()
            job = locating_job(running.schedule.job, endings, judged, exercises.case_sets)
        return self._threads.submit(
            lambda: located(judged.verdicts, job, self._run(exercises.call_lists, job))
        )
