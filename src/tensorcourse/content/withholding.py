"""What students get of a class's graders: the file itself, or data where it would give too much."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import CodeType
from typing import Any

from tensorcourse.content.course import Course
from tensorcourse.content.function_sources import UnshippableError, code_reached, source_of
from tensorcourse.content.graders import grader_files, load_exercises, with_helpers
from tensorcourse.content.stored_exercises import FORMAT, stored_path
from tensorcourse.content.stored_values import encode
from tensorcourse.errors import CourseError
from tensorcourse.exercise.declaration import Exercise
from tensorcourse.judging.case_set import CaseSet, Task
from tensorcourse.judging.seeds import PUBLIC_KEY

_STATED = "level section kind rules forbid require tolerance cpu_only assessed hints probe"
_WORKINGS = "example edges random random_cases vary_layout oracle mistakes"
# The third hint is nearly the answer.
_HINTS_WHEN_ASSESSED = 2


def _workings(exercise: Exercise) -> list[Any]:
    wrong = [answer for mistake in exercise.mistakes for answer in mistake.answers]
    return [exercise.oracle, exercise.random, *wrong]


def _fields(exercise: Exercise, names: str, private: Collection[CodeType]) -> dict[str, Any]:
    sources = partial(source_of, private=private)
    return {name: encode(getattr(exercise, name), sources) for name in names.split()}


def stored_form(task: Task, private: Collection[CodeType] = ()) -> dict[str, Any]:
    """An exercise as data. An ordinary one keeps its functions, if none of them is `private`."""
    exercise = task.exercise
    try:
        if exercise.assessed:
            exercise = replace(exercise, hints=exercise.hints[:_HINTS_WHEN_ASSESSED])
        own = {getattr(function, "__code__", None) for function in _workings(exercise)}
        stated = _fields(exercise, _STATED, set(filter(None, own)) if exercise.assessed else ())
        with suppress(UnshippableError):
            stated |= {} if exercise.assessed else _fields(exercise, _WORKINGS, private)
        return {"declared": stated} | ({} if stated.get("oracle") else _cases(task))
    except UnshippableError as error:
        raise CourseError(
            f"{exercise.place}: students could not check {task.name}, because {error}."
        ) from None


def _cases(task: Task) -> dict[str, Any]:
    case_set, sources = CaseSet(task, PUBLIC_KEY), partial(source_of, private=())
    cases = [
        (drawn.label, dict(drawn.inputs), drawn.is_edge, case.expected)
        for drawn, case in zip(case_set.drawn, case_set.cases, strict=False)
    ]
    growing = [dict(inputs) for inputs in case_set.growing]
    stored = {"cases": encode(cases, sources), "growing": encode(growing, sources)}
    if not task.exercise.assessed and '["Satisfies", ' in json.dumps(stored):
        raise UnshippableError("its `Satisfies` needs a grader file apart from assessed exercises")
    return stored


def _private(root: Path) -> Iterator[tuple[Path, list[Exercise]]]:
    """Each grader with assessed exercises, released or not. One that is broken might have some."""
    assignments = {path.stem for path in root.glob("graders/*")}
    for path in (path for name in sorted(assignments) for path in grader_files(root, name)):
        try:
            if assessed := [exercise for exercise in load_exercises(path) if exercise.assessed]:
                yield path, assessed
        except CourseError:
            yield path, []


def files_for_students(course: Course, assignments: Sequence[str]) -> dict[Path, bytes]:
    """By its place in the class's content, each file that `check` needs for these assignments."""
    root = course.roots[-1]
    own = [a for a in assignments if course.notebook_paths[a].parents[1] == root != course.roots[0]]
    private = dict(_private(root)) if own else {}
    withheld = set(with_helpers(private))
    workings = [f for exercises in private.values() for e in exercises for f in _workings(e)]
    private_code = code_reached(workings)
    files: dict[Path, bytes] = {}
    for assignment in own:
        names = course.names(assignment)
        stored: dict[str, Any] = {}
        for path in grader_files(root, assignment):
            tasks = [course.task(e.name) for e in load_exercises(path) if e.name in names]
            parts = with_helpers([path])
            if withheld.isdisjoint(parts) and all(task.exercise.oracle for task in tasks):
                files |= {part: part.read_bytes() for part in parts if tasks}
            else:
                stored |= {task.name: stored_form(task, private_code) for task in tasks}
        # Even an empty one, to replace that of an earlier handout.
        record = {"format": FORMAT, "exercises": stored}
        files[stored_path(root, assignment)] = json.dumps(record).encode()
    return {path.relative_to(root): content for path, content in files.items()}
