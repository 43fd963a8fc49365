"""What the scoring cells of released notebooks call. Submitted notebooks depend on this name."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tensorcourse.classroom.folder import CLASS_VARIABLE, ClassFolder
from tensorcourse.errors import CourseError
from tensorcourse.judging.case_set import CaseSet
from tensorcourse.judging.judge import blank, judge_answer
from tensorcourse.judging.seeds import fresh_seed, key_of
from tensorcourse.learner.answers import is_untouched
from tensorcourse.learner.workspace import Workspace, course_of
from tensorcourse.text import folded

__all__ = ["score"]


class _Points(float):
    """nbgrader gives full marks for any cell value that does not print as a plain number."""

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(float(self)))


def score(name: str, namespace: Mapping[str, Any]) -> float:
    """The points for one exercise: on the class's hidden cases, or else on fresh ones."""
    marking = os.environ.get("NBGRADER_EXECUTION") == "autograde"
    if os.environ.get(CLASS_VARIABLE):
        folder = ClassFolder.open(Path(os.environ[CLASS_VARIABLE]))
        course, key = folder.course, folder.secret
    elif marking:
        raise CourseError("Run nbgrader in the folder that `tensorcourse class init` made.")
    else:
        course, key = course_of(Workspace.around(Path.cwd())), key_of(fresh_seed())
    task = course.task(name)
    verdict = blank(task)
    if name in namespace:
        answer = namespace[name]
        verdict = judge_answer(
            CaseSet(task, key), answer, untouched=is_untouched(task.stub, answer)
        )
    print(folded(verdict.headline, verdict.message) if marking else verdict.headline, flush=True)
    return _Points(verdict.score)
