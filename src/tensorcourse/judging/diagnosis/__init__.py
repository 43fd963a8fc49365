"""Causes that can be named on any exercise. Each is claimed only on evidence, never as a guess."""

from tensorcourse.judging.comparison import compare
from tensorcourse.judging.diagnosis.exceptions import read_exception
from tensorcourse.judging.diagnosis.forms import wrong_form
from tensorcourse.judging.diagnosis.patterns import find_pattern
from tensorcourse.judging.exam import Exam
from tensorcourse.judging.failures import Failure, Finding
from tensorcourse.judging.probing import Examination
from tensorcourse.judging.wording import describe, subject

__all__ = ["diagnose", "is_constant"]


def diagnose(
    exam: Exam, examination: Examination, failures: list[Failure]
) -> tuple[Failure, Finding] | None:
    """A cause and the case that shows it. `failures` is in the order of preference for showing."""
    first = failures[0]
    if not examination.traits.signature_fits:
        return first, _changed_signature(exam)
    if first.breach:
        return first, first.breach
    if finding := _unfinished(first) or _ignored_input(exam, examination):
        return first, finding
    if first.difference:
        fact = describe(first.difference, exam.has_facts)
        what = subject(first.difference.path, exam.has_facts)
        differing = [failure for failure in failures if failure.difference]
        if finding := find_pattern(differing, what, exam.exercise.tolerance):
            return first, finding
        if finding := wrong_form(first.difference, first.observation, fact):
            return first, finding
    for failure in failures:
        raised = failure.observation.raised
        if finding := failure.breach or (raised and read_exception(raised)):
            return failure, finding
    return None


def is_constant(exam: Exam, examination: Examination) -> bool:
    """Whether the answer gives one and the same result on every case."""
    pairs = zip(exam.questions, examination.observations, strict=True)
    first, *others = (seen for question, seen in pairs if question.device != "meta")
    return first.raised is None and all(
        seen.raised is None and compare(first.value, seen.value, exam.exercise.tolerance) is None
        for seen in others
    )


def _changed_signature(exam: Exam) -> Finding:
    stub = exam.task.stub
    return Finding(
        "changed_signature",
        f"The check calls `{stub.name}({', '.join(stub.parameters)})`, and your `{stub.name}` "
        "cannot be called like that. Keep the stub's parameters, in their order and with their "
        "defaults.",
    )


def _unfinished(failure: Failure) -> Finding | None:
    seen = failure.observation
    if seen.raised and seen.raised.kind == "NotImplementedError":
        return read_exception(seen.raised)
    if failure.difference and seen.value is None:
        return wrong_form(failure.difference, seen, "")
    return None


def _ignored_input(exam: Exam, examination: Examination) -> Finding | None:
    unused, outside = examination.traits.unused_parameters, examination.traits.global_data
    if unused and outside:
        return Finding(
            "global_for_parameter",
            f"Your code never reads its parameter `{unused[0]}`. It reads `{outside[0]}`, a "
            "variable from outside, which stays the same whatever is passed in. Use the parameter.",
        )
    if unused and len(unused) == len(exam.plan.parameters) and is_constant(exam, examination):
        return Finding(
            "constant_answer",
            "Your code gives the same result whatever it is given. The check uses new inputs "
            "each time, so work the result out from the parameters.",
        )
    if unused and all(seen.raised is None for seen in examination.observations):
        return Finding(
            "ignored_parameter",
            f"Your code never reads its parameter `{unused[0]}`, but the result depends on it.",
        )
    return None
