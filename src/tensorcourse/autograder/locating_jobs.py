"""A second job for a submission with wrong answers: look for the line at fault in each.

Its worker holds expected values, so nothing that it sends back may decide a score.
"""

from collections.abc import Mapping
from dataclasses import replace

import cloudpickle

from tensorcourse.autograder.concluding import Judged
from tensorcourse.judging.case_set import CaseSet
from tensorcourse.judging.judge import locator
from tensorcourse.judging.location import can_locate, with_location
from tensorcourse.judging.verdict import Verdict
from tensorcourse.probing.observing import Call
from tensorcourse.probing.timing import DEFAULT_SECONDS
from tensorcourse.sandbox.jobs import Code, Job, Probe
from tensorcourse.sandbox.running import Endings
from tensorcourse.sandbox.wire import Reply


def locating_job(
    job: Job, endings: Endings, judged: Judged, case_sets: Mapping[str, CaseSet]
) -> Job:
    """The statements that ran, with a search in place of each probe whose verdict counted."""
    wrong = {
        judged.steps[v.name]: v for v in judged.verdicts if v.name in case_sets and can_locate(v)
    }
    steps: list[Code | Probe] = []
    for index, step in enumerate(job.steps[: max(wrong, default=-1) + 1]):
        ending = endings.get(index)
        if not isinstance(ending, Reply) or ending.spent:
            continue
        if isinstance(step, Code):
            steps.append(step)
        elif index in wrong and ending.observed:
            case_set = case_sets[step.name]
            search = locator(case_set, ending.observed, wrong[index])
            one_call = replace(
                case_set.call_list, probe=search, calls=[Call({}, "cpu")], growing=[]
            )
            steps.append(Probe(step.name, cloudpickle.dumps(one_call)))
    limits = replace(job.limits, seconds=max(job.limits.seconds, DEFAULT_SECONDS))
    return replace(job, steps=steps, limits=limits)


def located(verdicts: list[Verdict], job: Job, endings: Endings) -> list[Verdict]:
    found = {
        step.name: ending.observed.observations[0].value
        for index, ending in endings.items()
        if isinstance(step := job.steps[index], Probe)
        and isinstance(ending, Reply)
        and ending.observed
        and ending.observed.observations
    }
    return [with_location(verdict, found.get(verdict.name)) for verdict in verdicts]
