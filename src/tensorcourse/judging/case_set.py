"""One exercise with one seed: its cases, their expected values, and how known mistakes behave."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import torch

from tensorcourse.errors import CourseError
from tensorcourse.exercise.declaration import Exercise, Inputs, Mistake, Rule
from tensorcourse.exercise.expectations import expectation
from tensorcourse.exercise.stubs import Stub
from tensorcourse.exercise.values import size_of, snapshot, to_numpy
from tensorcourse.judging.cases import Case, growing_inputs, make_cases
from tensorcourse.judging.comparison import alike
from tensorcourse.judging.failures import Failure, Question, find_failure
from tensorcourse.judging.seeds import derive_seed
from tensorcourse.probing.environment import controlled
from tensorcourse.probing.inputs import freeze, leaves, map_leaves
from tensorcourse.probing.observing import Examination, Plan, Raised, Trial, describe_error, examine


@dataclass(frozen=True)
class Task:
    """An exercise in its place in the course."""

    exercise: Exercise
    stub: Stub

    @property
    def name(self) -> str:
        return self.stub.name

    @property
    def assignment(self) -> str:
        return self.stub.assignment


@dataclass(frozen=True)
class Marks:
    """How an answer did: an entry for each question, None where it passed."""

    name: str
    failures: list[Failure | None]
    loops: bool


@contextmanager
def _blaming_the_grader(exercise: Exercise) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raised = describe_error(error)
        place = f" ({raised.traceback[-2]})" if raised.traceback else ""
        raise CourseError(
            f"The grader of {exercise.name} could not make its cases{place}: "
            f"{raised.kind}: {raised.message}"
        ) from error


class Exam:
    def __init__(self, task: Task, key: bytes, device: str = "cpu") -> None:
        self.task = task
        exercise = self.exercise = task.exercise
        with controlled(), _blaming_the_grader(exercise):
            cases = make_cases(exercise, key)
            placed = [(case, self._place(case.inputs, device)) for case in cases]
            if Rule.SAME_DEVICE in exercise.rules:
                elsewhere = Case("inputs on another device", exercise.example, is_edge=False)
                placed.append((elsewhere, "meta"))
            self.questions = [self._question(case, place) for case, place in placed]
            growing = growing_inputs(exercise) if Rule.NO_LOOPS in exercise.rules else []
            self.plan = Plan(
                name=exercise.name,
                parameters=task.stub.parameters,
                required=task.stub.required,
                probe=exercise.probe,
                trials=[Trial(freeze(case.inputs), place) for case, place in placed],
                growing=[Trial(freeze(inputs), "cpu") for inputs in growing],
                watch_sharing=Rule.VIEW in exercise.rules or Rule.COPY in exercise.rules,
                seed=derive_seed(key, exercise.name, "generators") % 2**63,
            )
        self._known: dict[tuple[Any, bool], Marks] = {}

    @property
    def has_facts(self) -> bool:
        """Whether a probe reports several named findings in place of one result."""
        return self.exercise.probe is not None and isinstance(self.questions[0].expected, dict)

    def _place(self, inputs: Inputs, device: str) -> str:
        if self.exercise.cpu_only:
            return "cpu"
        # MPS has no float64.
        dtypes = (leaf.dtype for leaf in leaves(dict(inputs)) if isinstance(leaf, torch.Tensor))
        return "cpu" if device == "mps" and torch.float64 in dtypes else device

    def _question(self, case: Case, device: str) -> Question:
        inputs = {name: snapshot(item) for name, item in case.inputs.items()}
        # The oracle gets arrays of its own, which it may write to.
        copies = map_leaves(to_numpy(inputs), lambda x: x.copy() if hasattr(x, "copy") else x)
        expected = expectation(self.exercise.oracle(**copies))
        size = size_of(inputs) + size_of(expected)
        return Question(case.label, case.is_edge, inputs, expected, device, size)

    def mark(self, examination: Examination, name: str) -> Marks:
        pairs = zip(self.questions, examination.observations, strict=False)
        failures = [find_failure(self.exercise, question, seen) for question, seen in pairs]
        return Marks(name, failures, examination.loops)

    def marks_of(self, wrong_answer: Any, *, example_only: bool = False) -> Marks:
        """A grader's wrong answer is run once at most, and only when a failure needs explaining."""
        if (wrong_answer, example_only) not in self._known:
            plan = self.plan
            if example_only:
                plan = replace(plan, trials=plan.trials[:1], growing=[])
            name = getattr(wrong_answer, "__name__", "")
            self._known[wrong_answer, example_only] = self.mark(examine(wrong_answer, plan), name)
        return self._known[wrong_answer, example_only]

    def matching_mistake(self, marks: Marks) -> Mistake | None:
        """The known mistake that behaves like this answer on every case."""
        for mistake in self.exercise.mistakes:
            for answer in mistake.answers:
                # The example alone rules most of them out, at a fraction of the cost.
                if not self._behave_alike(marks, self.marks_of(answer, example_only=True)):
                    continue
                known = self.marks_of(answer)
                if self._behave_alike(marks, known) and (any(marks.failures) or known.loops):
                    return mistake
        return None

    def _behave_alike(self, marks: Marks, known: Marks) -> bool:
        pairs = zip(marks.failures, known.failures, strict=False)
        return all(self._same(one, other, marks.name, known.name) for one, other in pairs)

    def _same(self, one: Failure | None, other: Failure | None, *names: str) -> bool:
        if one is None or other is None:
            return one is other
        if one.breach or other.breach:
            return one.breach == other.breach
        first, second = one.observation, other.observation
        if first.raised and second.raised:
            return _gist(first.raised, names[0]) == _gist(second.raised, names[1])
        if first.raised or second.raised:
            return False
        return alike(one.question.expected, first.value, second.value, self.exercise.tolerance)


def _gist(raised: Raised, answer_name: str) -> tuple[str, str]:
    """An error without the answer's own name, which a grader's wrong answer does not share."""
    message = re.sub(r"0x[0-9a-f]+", "", raised.message)
    if answer_name:
        message = re.sub(rf"(?<!\w){re.escape(answer_name)}(?!\w)", "", message)
    return raised.kind, message
