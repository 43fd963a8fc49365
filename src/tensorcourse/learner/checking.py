"""`check`, as a notebook calls it."""

import operator
import os
import sys
from collections import ChainMap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from tensorcourse.devices import choose_device
from tensorcourse.errors import CourseError
from tensorcourse.judging.case_set import CaseSet
from tensorcourse.judging.judge import judge_answer, without_cases
from tensorcourse.judging.seeds import fresh_seed, key_of
from tensorcourse.judging.verdict import Verdict
from tensorcourse.learner.answers import exercise_name, is_untouched
from tensorcourse.learner.ledger import Ledger
from tensorcourse.learner.workspace import Workspace, course_of
from tensorcourse.probing.timing import DEFAULT_SECONDS, GPU_START_SECONDS


class CheckResult:
    """What `check` found. It displays itself."""

    def __init__(self, verdict: Verdict, seed: int, footer: str) -> None:
        self._verdict, self._footer = verdict, footer
        self.seed = seed
        self.passed = verdict.passed
        self.name, self.status = verdict.name, verdict.status
        self.score, self.points = verdict.score, verdict.points
        self.mistake = verdict.mistake

    @property
    def message(self) -> str:
        return self._verdict.message

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return "\n".join(filter(None, [self._verdict.headline, self.message, self._footer]))

    def _repr_html_(self) -> str | None:
        try:
            from tensorcourse.display.verdicts import verdict_html

            return verdict_html(self._verdict, self._footer)
        except Exception:
            return None  # Jupyter then shows the text.


class _LeftToScoring(CheckResult):
    def __repr__(self) -> str:
        return f"{self.name} is judged under Scores, at the end of the notebook."

    def _repr_html_(self) -> None:
        return None


def check(
    answer: Callable[..., Any] | str,
    *,
    seed: int | None = None,
    device: str | torch.device | None = None,
) -> CheckResult:
    """Judge your answer to an exercise on fresh data. `seed` replays an earlier check.

    `device` is cpu, cuda, mps or auto; the default is $TENSORCOURSE_DEVICE, then cpu.
    """
    caller = sys._getframe(1)
    namespace = ChainMap(dict(caller.f_locals), caller.f_globals, vars(sys.modules["__main__"]))
    workspace = Workspace.around(Path.cwd())
    course = course_of(workspace)
    task = course.task(exercise_name(course, answer, namespace))
    place = choose_device(device).type
    try:
        seed = fresh_seed() if seed is None else operator.index(seed)
    except TypeError:
        raise CourseError(f"The seed must be a whole number, not {seed!r}.") from None

    if os.environ.get("NBGRADER_EXECUTION") == "autograde":
        # An endless loop should cost nbgrader one wait, not two.
        return _LeftToScoring(without_cases(task, "unattempted", ""), seed, "")
    if isinstance(answer, str):
        if answer not in namespace:
            why = f"`{answer}` is not defined yet. Run the cell that defines it, then check again."
            return CheckResult(without_cases(task, "unattempted", why), seed, "")
        answer = namespace[answer]

    case_set = CaseSet(task, key_of(seed), place)
    seconds = DEFAULT_SECONDS + GPU_START_SECONDS * (place != "cpu")
    verdict = judge_answer(
        case_set, answer, untouched=is_untouched(task.stub, answer), seconds=seconds
    )
    ledger = Ledger(workspace)
    if verdict.status != "unattempted":
        ledger.record_check(task.name, verdict.passed)
    footer = _next_steps(verdict, seed, place)
    return CheckResult(verdict, seed, f"{footer} {ledger.trouble}".strip())


def _next_steps(verdict: Verdict, seed: int, device: str) -> str:
    name = verdict.name
    hint = f'`hint("{name}")` gives a nudge.'
    if verdict.status == "unattempted" and verdict.evidence is None:
        return hint
    on_device = "" if device == "cpu" else f', device="{device}"'
    replay = f"Replay with `check({name}, seed={seed}{on_device})`"
    return f"{replay}." if verdict.passed else f"{replay}; {hint}"
