"""What would make a sound exercise better: parts left out, weak cases, marks left to luck."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from tensorcourse.authoring.mutation import mutants
from tensorcourse.content.course import Course
from tensorcourse.content.own_solutions import reference
from tensorcourse.exercise.declaration import Inputs
from tensorcourse.judging.case_set import CaseSet
from tensorcourse.judging.cases import RANDOM
from tensorcourse.judging.seeds import key_of
from tensorcourse.probing.inputs import leaves

_MOST_SHOWN = 5


def left_to_chance(case_set: CaseSet) -> Iterator[str]:
    """The listed mistakes that no fixed case catches."""
    for mistake in case_set.exercise.mistakes:
        if any(_failed(case_set, answer) == {RANDOM} for answer in mistake.answers):
            yield mistake.id


def advice(course: Course, name: str, seeds: range) -> Iterator[str]:
    task, entry = course.task(name), course.entry(name)
    exercise = task.exercise
    lacking = {
        "a `>>>` example in the task": ">>>" not in entry.task,
        "`edges` for sizes of 1, ties and the like": not exercise.edges,
        "an `oracle` to check the solution against": not exercise.oracle,
        "`hints`": not (exercise.hints or exercise.assessed),
    }
    if parts := [part for part, is_lacking in lacking.items() if is_lacking]:
        yield f"Advice: you could add {'; '.join(parts)}."
    case_sets = [CaseSet(task, key_of(seed)) for seed in seeds]
    if (growing := case_sets[0].growing) and _sizes(growing[0]) == _sizes(growing[-1]):
        yield (
            "Warning: `NO_LOOPS` cannot catch a loop over inputs that never grow. Let `random` "
            "take their sizes from `draw.size()` or `draw.shape()`."
        )
    lucky = []
    for mistake in exercise.mistakes:
        if any(len({_mark(each, answer) for each in case_sets}) > 1 for answer in mistake.answers):
            lucky.append(f"the mistake {mistake.id}")
    for mistake_id in left_to_chance(case_sets[0]):
        yield f"Advice: only random inputs catch the mistake {mistake_id}. Add an edge for it."
    surviving = []
    for description, mutant in _mutants(course, name):
        marks = {_mark(case_set, mutant) for case_set in case_sets}
        lucky += [description] * (len(marks) > 1)
        surviving += [description] * (marks == {"full"})
    yield from _warning(
        "these mutants of the solution pass every case. Unless they are right too, the cases are "
        "too weak: add `edges` that tell them apart.",
        surviving,
    )
    yield from _warning(
        "the mark of these wrong answers depends on the seed. Add `edges` that catch them, or let "
        "`random` draw such inputs every time.",
        lucky,
    )


def _sizes(inputs: Inputs) -> list[Any]:
    """A plain number may be a size too, as in `causal_mask(t)`."""
    return [getattr(leaf, "shape", leaf) for leaf in leaves(dict(inputs))]


def _warning(text: str, items: list[str]) -> Iterator[str]:
    if items := list(dict.fromkeys(items)):
        more = [f"and {len(items) - _MOST_SHOWN} more"] * (len(items) > _MOST_SHOWN)
        yield "\n  ".join([f"Warning: {text}", *items[:_MOST_SHOWN], *more])


def _failed(case_set: CaseSet, answer: Any) -> set[str]:
    return {f.case.label for f in case_set.compare_wrong_answer(answer).failures if f}


def _mark(case_set: CaseSet, answer: Any) -> str:
    compared = case_set.compare_wrong_answer(answer)
    failures = list(filter(None, compared.failures))
    if compared.loops or not compared.failures:
        return "none"
    has_credit = case_set.exercise.kind == "write" and all(f.case.is_edge for f in failures)
    return "full" if not failures else "part" if has_credit else "none"


def _mutants(course: Course, name: str) -> Iterator[tuple[str, Any]]:
    solution = reference(course, course.stub(name).assignment, name)
    assert solution is not None
    for description, source in mutants(solution.code.text, last_axis=False):
        with suppress(Exception):
            yield description, replace(solution, code=replace(solution.code, text=source)).define()
