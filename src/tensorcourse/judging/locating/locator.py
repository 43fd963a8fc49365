"""Find the line at fault. This runs beside the learner's code, and gives back plain data."""

import ast
import difflib
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

from tensorcourse.exercise.declaration import Exercise
from tensorcourse.judging.case_set import CaseSet, Compared
from tensorcourse.judging.failures import Case, Demands, Failure
from tensorcourse.judging.locating.answer_source import Source, names_in, read_source
from tensorcourse.judging.locating.causes import (
    Cause,
    causes_of_mends,
    plain_causes,
    traced_causes,
    without_a_mend,
)
from tensorcourse.judging.locating.copies import Copier
from tensorcourse.judging.locating.edits import Code, Edit
from tensorcourse.judging.locating.precautions import contained, private_globals
from tensorcourse.judging.locating.ranking import calling
from tensorcourse.judging.locating.replay import Place
from tensorcourse.judging.locating.search import Bench, Found, Hunches, Search, place_of
from tensorcourse.judging.locating.shown_lines import listing
from tensorcourse.judging.locating.suspects import by_family, by_wrong_part, lasting_writes
from tensorcourse.judging.verdict import Verdict
from tensorcourse.probing.environment import controlled
from tensorcourse.probing.observing import CallList
from tensorcourse.probing.timing import OutOfTime, time_limit
from tensorcourse.probing.traits import functions_of

SEARCH_SECONDS = 1.1
# For a single run that outlasts the search.
_SPARE_SECONDS = 0.4
_ABOUT_MEMORY = ("input_changed", "copy_for_view", "view_for_copy")


@dataclass(frozen=True)
class Locator:
    """It holds expected values, but neither the key nor the grader's other functions."""

    call_list: CallList
    cases: Sequence[Case]
    demands: Demands
    order: Sequence[int]
    fails: bool
    loops: bool
    family: str | None
    is_listed: bool
    named: frozenset[str]

    @classmethod
    def of(cls, case_set: CaseSet, compared: Compared, verdict: Verdict) -> "Locator":
        shown = verdict.evidence.index if verdict.evidence else 0

        def rank(index: int) -> tuple[bool, bool, int]:
            return index != shown, compared.failures[index] is None, case_set.cases[index].size

        return cls(
            case_set.call_list.off_gpu(),
            case_set.cases_off_gpu,
            case_set.demands,
            sorted(range(len(case_set.cases)), key=rank),
            any(compared.failures),
            compared.loops,
            verdict.family,
            verdict.is_listed,
            _named(case_set.exercise, verdict),
        )

    def __call__(self, answer: Any) -> dict[str, Any] | None:
        """None if there is nothing to show: a fault in here must never hide the verdict."""
        report: dict[str, Any] = {}
        with suppress(Exception, OutOfTime):
            if source := read_source(answer):
                limit = time_limit(SEARCH_SECONDS + _SPARE_SECONDS)
                with controlled(self.call_list.seed) as printed, contained(), limit:
                    bench = Bench(
                        self.call_list, self.cases, self.demands, list(self.order), printed
                    )
                    # Each report is better than the last, and time may run out between them.
                    for report in self._reports(source, bench):  # noqa: B007
                        pass
        return report or None

    def _reports(self, source: Source, bench: Bench) -> Iterator[dict[str, Any]]:
        end = time.process_time() + SEARCH_SECONDS
        private = private_globals(source)
        copier = Copier(source, source.outside if private is None else private)
        replay, failure = bench.replay(copier, self.order[0], exactly=True)
        if bool(failure) != self.fails:
            return  # This source is not the code that was judged.
        codes = [Code(item, replay) for item in source.definitions]
        yield _report(codes, failure, [])
        traced, raised = traced_causes(codes, copier, bench) if failure else ([], [])
        replay.raised_at = raised[0].place if raised else None
        plain = [*traced, *plain_causes(codes, failure), *raised]
        signs = self._signs(codes, failure) if failure else {}
        yield _report(codes, failure, without_a_mend(codes, plain, signs))
        found = Found()
        # An answer with no inputs is a prediction, and to mend it would only be to guess again.
        if failure and private is not None and self.call_list.parameters:
            places = {cause.place: cause.weight for cause in [*raised, *traced]}
            search = Search(bench, copier, Hunches(places, self.family, self.is_listed), self.loops)
            found = search.run(end - time.process_time())
        if found.mends:
            causes = causes_of_mends(found.mends, replay, failure, traced)
            best = found.mends[0]
            mend = {"mend": _mend(best), "slips": len(set(map(place_of, best)))}
            yield _report(codes, failure, causes) | mend
        else:
            signs["has the most helpful edit"] = found.nearest
            yield _report(codes, failure, without_a_mend(codes, plain, signs, found.progress))

    def _signs(self, codes: Sequence[Code], failure: Failure) -> dict[str, Sequence[Place]]:
        return {
            "fits the family": by_family(codes, self.family),
            "calls what the mistake names": calling(codes, self.named),
            "is the only lasting write": lasting_writes(codes, bool(failure.observation.changed)),
            "feeds only the wrong part": by_wrong_part(codes[-1], failure, self.demands.tolerance),
        }


def _named(exercise: Exercise, verdict: Verdict) -> frozenset[str]:
    """The explanation's words, and the names that set its listed mistake apart from the others."""
    names = {
        mistake.id: {
            name
            for answer in mistake.answers
            for function in functions_of(answer)
            for name in names_in(function.__code__)
        }
        for mistake in exercise.mistakes
    }
    own = names.get(verdict.mistake or "", ())
    rare = (name for name in own if sum(name in used for used in names.values()) <= len(names) / 3)
    # A general explanation names the remedy more often than the slip.
    return frozenset([*rare, *re.findall(r"\w+", verdict.explanation * verdict.is_listed)])


def _report(
    codes: Sequence[Code], failure: Failure | None, causes: Sequence[Cause]
) -> dict[str, Any]:
    places = [cause.place for cause in causes]
    places += [cause.also for cause in causes[:1] if cause.also]
    places = list(dict.fromkeys(places))[:2]
    breach = failure.breach.id if failure and failure.breach else ""
    shows_memory = breach in _ABOUT_MEMORY or bool(failure and failure.observation.changed)
    words = {word for code in codes for word in re.findall(r"\w+", code.text(code.definition.tree))}
    first = causes[0] if causes else None
    return {
        "rows": listing(codes, places, shows_memory=shows_memory),
        "words": sorted(words)[:500],
        "why": first.sentence(codes) if first else "",
        "is_traced": bool(first and (first.is_whole or first.effect)),
        "is_enough": bool(first and first.is_enough),
        "family": first.family if first else "",
    }


def _mend(edits: Sequence[Edit]) -> list[str]:
    """The lines that go, after a minus, and those that come, after a plus."""
    trees = list(dict.fromkeys(edit.code.definition.tree for edit in edits))
    before = "\n".join(map(ast.unparse, trees)).splitlines()
    with ExitStack() as stack:
        for edit in edits:
            stack.enter_context(edit.applied())
        after = "\n".join(map(ast.unparse, trees)).splitlines()
    changes = list(difflib.unified_diff(before, after, n=0, lineterm=""))[2:]
    return [line[:200] for line in changes if line[0] in "+-" and line[1:].strip() != "pass"][:12]
