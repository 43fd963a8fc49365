"""From what an answer did to a verdict."""

from typing import Any

from tensorcourse.exercise.declaration import Section
from tensorcourse.judging.case_set import CaseSet, Compared, Task
from tensorcourse.judging.diagnosis import diagnose, is_constant
from tensorcourse.judging.failures import LOOP, Failure, Finding
from tensorcourse.judging.verdict import Evidence, Status, Verdict
from tensorcourse.judging.wording import describe
from tensorcourse.probing.observing import Observed, observe
from tensorcourse.probing.timing import DEFAULT_SECONDS, OutOfTime, time_limit

EDGE_CREDIT = 0.5
_BLANK = "Replace `raise NotImplementedError()` with your code, run that cell, then check again."
_STARTER = "This is still the starter code. Here is its symptom: find the cause and mend it."


def without_cases(task: Task, status: Status, why: str, mistake: str | None = None) -> Verdict:
    """A verdict of no points on an answer that could not be probed."""
    return Verdict(task.name, task.assignment, status, 0.0, task.exercise.points, why, mistake)


def blank(task: Task) -> Verdict:
    return without_cases(task, "unattempted", _BLANK)


def out_of_time(task: Task, seconds: float) -> Verdict:
    why = (
        f"Your code was stopped after {seconds:g} s. Look for a loop that never ends, or for one "
        "that reads all of an endless source."
    )
    return without_cases(task, "timeout", why)


def not_callable(task: Task) -> Verdict:
    why = (
        f"`{task.name}` is no longer your function or class: a line such as `{task.name} = ...` "
        "gave the name to a value. Choose another name for that variable."
    )
    return without_cases(task, "error", why, "name_reused")


def judge_answer(
    case_set: CaseSet, answer: Any, *, untouched: bool = False, seconds: float = DEFAULT_SECONDS
) -> Verdict:
    """Probe and judge in this process."""
    if not callable(answer):
        return not_callable(case_set.task)
    try:
        with time_limit(seconds):
            observed = observe(answer, case_set.call_list)
    except OutOfTime:
        return out_of_time(case_set.task, seconds)
    return judge(case_set, observed, untouched=untouched)


def judge(case_set: CaseSet, observed: Observed, *, untouched: bool = False) -> Verdict:
    """`untouched` says that the code is still the stub's. An answer that passes always counts."""
    task, exercise = case_set.task, case_set.exercise
    compared = case_set.compare(observed, task.name)
    failures = [failure for failure in compared.failures if failure]
    if not failures and not compared.loops:
        why = f"All {len(case_set.cases)} cases are right."
        points = exercise.points
        return Verdict(task.name, task.assignment, "passed", float(points), points, why)
    if untouched and exercise.kind == "write":
        return blank(task)

    # Wrong values say more than an exception does, so they come first; then the smallest.
    failures.sort(key=lambda f: (f.observation.raised is not None, f.case.size))
    shown, finding, section = _explain(case_set, observed, compared, failures)
    if untouched:
        # The diagnosis, and even its section, would give the bug away.
        finding, section = Finding("", _STARTER), ""
    raised = shown is not None and shown.observation.raised is not None and not shown.breach
    status: Status = "unattempted" if untouched else "error" if raised else "failed"
    earns_credit = (
        exercise.kind == "write"
        and not compared.loops
        and all(failure.case.is_edge for failure in failures)
        and not is_constant(case_set, observed)
    )
    return Verdict(
        name=task.name,
        assignment=task.assignment,
        status=status,
        score=exercise.points * EDGE_CREDIT if earns_credit else 0.0,
        points=exercise.points,
        explanation=finding.explanation,
        mistake=finding.id or None,
        section=Section.parse(section or exercise.section, task.assignment),
        evidence=_evidence(case_set, shown) if shown else None,
        passed_cases=_passed_cases(case_set, compared) if failures else (),
    )


def _explain(
    case_set: CaseSet, observed: Observed, compared: Compared, failures: list[Failure]
) -> tuple[Failure | None, Finding, str]:
    smallest = failures[0] if failures else None
    # With its parameters mixed up, an answer can resemble a known mistake by accident.
    if observed.traits.signature_fits and (mistake := case_set.matching_mistake(compared)):
        return smallest, Finding(mistake.id, mistake.explanation), mistake.section
    if smallest is None:
        return None, LOOP, ""
    if diagnosed := diagnose(case_set, observed, failures):
        return *diagnosed, ""
    if smallest.difference:
        return smallest, Finding("", describe(smallest.difference, case_set.has_facts)), ""
    return smallest, Finding("", "Your code raised an error on this case."), ""


def _evidence(case_set: CaseSet, failure: Failure) -> Evidence:
    case, seen = failure.case, failure.observation
    expected, actual, fact = case.expected, seen.value, ""
    if case_set.has_facts and failure.difference and failure.difference.path:
        fact = failure.difference.path[0]
        expected, actual = expected[fact], actual[fact]
    return Evidence(
        case.label,
        case.inputs,
        expected,
        actual,
        fact,
        seen.raised,
        seen.printed,
        case_set.exercise.tolerance,
    )


def _passed_cases(case_set: CaseSet, compared: Compared) -> tuple[str, ...]:
    failed = {failure.case.label for failure in compared.failures if failure}
    labels = dict.fromkeys(q.label for q in case_set.cases if q.device != "meta")
    return tuple(label for label in labels if label not in failed)
