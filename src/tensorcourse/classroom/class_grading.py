"""`tensorcourse class grade`: set up the workers and the gradebook, and run each batch."""

import gc
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from tensorcourse.classroom.folder import ClassFolder
from tensorcourse.content.roots import BUILT_IN
from tensorcourse.errors import CourseError
from tensorcourse.sandbox import confinement
from tensorcourse.sandbox.lanes import open_lanes
from tensorcourse.sandbox.limits import Limits

if TYPE_CHECKING:
    from tensorcourse.classroom.batch import Graded

# Beyond this the one process that judges and writes is the limit, and lanes only cost memory.
_MOST_USEFUL_JOBS = 8


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    # One more than the cores, since a lane is idle between two workers.
    return min((cores or 1) + 1, _MOST_USEFUL_JOBS)


def describe_confinement(sandbox: bool) -> str:
    if not sandbox:
        return "none (--no-sandbox): student code can read, change and send whatever you can"
    if reason := confinement.why_unavailable():
        raise CourseError(
            f"Student code cannot be confined here: {reason}. Grade on Linux, or pass --no-sandbox "
            "to run it with your own rights, free to read the solutions and change your files."
        )
    return confinement.describe()


def private_places(class_root: Path) -> list[Path]:
    return [class_root, BUILT_IN, Path.home()]


def grade_class(
    folder: ClassFolder,
    students: dict[str, list[str]],
    limits: Limits,
    *,
    jobs: int,
    sandbox: bool = True,
    force: bool = False,
) -> Iterator["Graded"]:
    """`students` says whom to grade for each assignment."""
    hidden = private_places(folder.root) if sandbox else None
    with (
        folder.only_writer(),
        open_lanes(jobs, fork=sandbox, private_environment=True, hidden=hidden) as lanes,
    ):
        # Imported only now, so that the workers' host loads torch at the same time. Collecting
        # garbage among the libraries' objects, then and later, would find none.
        gc.disable()
        from tensorcourse.autograder.judging_programs import open_pool
        from tensorcourse.classroom.batch import Batch
        from tensorcourse.classroom.gradebook import open_gradebook

        gc.freeze()
        gc.enable()
        with open_gradebook(folder) as gradebook, open_pool(lanes) as pool:
            for assignment, names in students.items():
                batch = Batch(folder, gradebook.page(assignment), pool, limits)
                yield from batch.grade(names, force=force)
