"""`tensorcourse class grade`: set up the workers and the gradebook, and run each batch."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from tensorcourse.autograder.wiring import open_autograder
from tensorcourse.classroom.folder import SETTINGS, ClassFolder
from tensorcourse.content.roots import BUILT_IN
from tensorcourse.errors import CourseError
from tensorcourse.sandbox import confinement
from tensorcourse.sandbox.confinement import Guard
from tensorcourse.sandbox.limits import Limits

if TYPE_CHECKING:
    from tensorcourse.classroom.batch import Graded

# Beyond this the one process that judges and writes is the limit, and lanes only cost memory.
_MOST_USEFUL_JOBS = 8
# At Python's usual pace, each syntax tree would be searched for garbage several times.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
UNCONFINED = "none (--no-sandbox): student code can read, change and send whatever you can"


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    # At least two, so that one answer that hangs does not hold up the class.
    return min(max(cores or 1, 2), _MOST_USEFUL_JOBS)


def guard_of(folder: ClassFolder) -> Guard:
    if reason := confinement.why_unavailable():
        raise CourseError(
            f"Student code cannot be confined here: {reason}. Grade on Linux, or pass --no-sandbox "
            "to run it with your own rights, free to read the solutions and change your files."
        )
    return Guard((folder.root, BUILT_IN, Path.home()), folder.root / SETTINGS)


def grade_class(
    folder: ClassFolder,
    students: dict[str, list[str]],
    limits: Limits,
    *,
    jobs: int,
    guard: Guard | None,
    force: bool = False,
) -> Iterator["Graded"]:
    """`students` says whom to grade for each assignment."""
    if not students:
        return
    jobs = min(jobs, max(map(len, students.values())))
    with ExitStack() as stack:
        stack.enter_context(folder.only_writer())
        # Collecting garbage among the libraries' objects, now and later, would find none.
        stack.callback(gc.enable)
        gc.disable()
        autograder = stack.enter_context(
            open_autograder(folder.secret, limits, guard=guard, jobs=jobs)
        )
        from tensorcourse.classroom.head_start import HeadStart

        head_start = HeadStart(folder, autograder, *next(iter(students.items())))
        from tensorcourse.classroom.batch import Batch
        from tensorcourse.classroom.opening import open_gradebook
        from tensorcourse.classroom.standings import enrol_everyone

        gc.freeze()
        stack.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        gc.enable()
        gradebook = stack.enter_context(open_gradebook(folder))
        for assignment, names in students.items():
            enrol_everyone(folder, gradebook, names)
            batch = Batch(folder, gradebook.page(assignment), autograder, head_start)
            yield from batch.grade(names, force=force)
