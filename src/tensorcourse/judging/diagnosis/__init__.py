"""Causes that can be named on any exercise. Each is claimed only on evidence, never as a guess."""

from collections import Counter

from tensorcourse.judging.case_set import CaseSet
from tensorcourse.judging.comparison import Difference, compare
from tensorcourse.judging.diagnosis.exceptions import read_exception
from tensorcourse.judging.diagnosis.forms import nothing_returned, swapped_items, wrong_form
from tensorcourse.judging.diagnosis.patterns import find_pattern
from tensorcourse.judging.failures import Failure, Finding, input_changed
from tensorcourse.judging.samples import compare_samples
from tensorcourse.judging.wording import describe, subject
from tensorcourse.probing.observing import Observed
from tensorcourse.probing.traits import Traits

__all__ = ["diagnose", "is_constant"]

Diagnosis = tuple[Failure, Finding] | None


def diagnose(case_set: CaseSet, observed: Observed, failures: list[Failure]) -> Diagnosis:
    """A cause and the case that shows it. `failures` is in the order of preference for showing."""
    if not observed.traits.signature_fits:
        return failures[0], _changed_signature(case_set)
    # What goes wrong on ordinary inputs is the main fault; an edge may fail for a second reason.
    ordinary = [failure for failure in failures if not failure.case.is_edge] or failures
    if any(failure.difference for failure in ordinary):
        steps = (_from_results, _from_rules, _from_exceptions)
    else:
        steps = (_from_rules, _from_exceptions, _from_results)
    return next(filter(None, (step(case_set, observed, failures) for step in steps)), None)


def _from_results(case_set: CaseSet, observed: Observed, failures: list[Failure]) -> Diagnosis:
    wrong = [failure for failure in failures if failure.difference]
    if not wrong or wrong[0].difference is None:
        return None
    first, difference, tolerance = wrong[0], wrong[0].difference, case_set.exercise.tolerance
    fact = describe(difference, case_set.has_facts)
    finding = (
        nothing_returned(difference, first.observation, fact)
        or _ignored_input(case_set, observed)
        or swapped_items(wrong, tolerance)
        or find_pattern(wrong, case_set.has_facts, tolerance)
        or wrong_form(difference, fact)
        or (_lost_samples(first, difference) if case_set.has_facts else None)
    )
    return (first, finding) if finding else None


def _lost_samples(failure: Failure, difference: Difference) -> Finding | None:
    if not difference.path:
        return None
    fact = difference.path[0]
    samples = compare_samples(failure.case.expected[fact], failure.observation.value[fact])
    what = subject((fact,), has_facts=True)
    if samples.keys() == {"missing"}:
        return Finding("samples_missing", f"{what} leaves items out.")
    if samples.keys() == {"repeated"}:
        return Finding("samples_repeated", f"{what} holds some items more than once.")
    return None


def _from_rules(case_set: CaseSet, observed: Observed, failures: list[Failure]) -> Diagnosis:
    for failure in failures:
        if failure.observation.changed:
            return failure, input_changed(failure.observation)
    # These findings say that the values are right, so they must be.
    if any(failure.difference for failure in failures):
        return None
    return next(((failure, failure.breach) for failure in failures if failure.breach), None)


def _from_exceptions(case_set: CaseSet, observed: Observed, failures: list[Failure]) -> Diagnosis:
    """The reading that fits the most cases."""
    read = [
        (failure, finding)
        for failure in failures
        if failure.observation.raised and (finding := read_exception(failure.observation.raised))
    ]
    counts = Counter(finding.id for _, finding in read)
    best = max(read, key=lambda pair: counts[pair[1].id], default=None)
    traits = observed.traits
    if traits.unused_parameters and traits.global_data and counts["unfinished"] == 0:
        return failures[0], _global_for_parameter(traits)
    return best


def is_constant(case_set: CaseSet, observed: Observed) -> bool:
    """Whether the answer gives one and the same result on every case."""
    pairs = zip(case_set.cases, observed.observations, strict=True)
    first, *others = (seen for case, seen in pairs if case.device != "meta")
    return first.raised is None and all(
        seen.raised is None
        and compare(first.value, seen.value, case_set.exercise.tolerance) is None
        for seen in others
    )


def _changed_signature(case_set: CaseSet) -> Finding:
    stub = case_set.task.stub
    return Finding(
        "changed_signature",
        f"Your `{stub.name}` cannot be called as the task says. Keep the stub's parameters, in "
        f"their order and with their defaults: `{stub.signature}`.",
    )


def _global_for_parameter(traits: Traits) -> Finding:
    return Finding(
        "global_for_parameter",
        f"Your code never reads its parameter `{traits.unused_parameters[0]}`. It reads "
        f"`{traits.global_data[0]}`, a variable from outside, which stays the same whatever is "
        "passed in. Use the parameter.",
    )


def _ignored_input(case_set: CaseSet, observed: Observed) -> Finding | None:
    unused = observed.traits.unused_parameters
    if not unused:
        return None
    if observed.traits.global_data:
        return _global_for_parameter(observed.traits)
    if len(unused) == len(case_set.call_list.parameters) and is_constant(case_set, observed):
        return Finding(
            "constant_answer",
            "Your code gives the same result whatever it is given. The check uses new inputs "
            "each time, so work the result out from the parameters.",
        )
    return Finding(
        "ignored_parameter",
        f"Your code never reads its parameter `{unused[0]}`. See what the task says it is for.",
    )
