"""Search for the one or two smallest edits that make an answer pass every case."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import combinations, groupby, islice
from statistics import fmean
from typing import Any

from tensorcourse.judging.failures import Case, Demands, Failure, find_failure
from tensorcourse.judging.locating.closeness import RIGHT, closeness
from tensorcourse.judging.locating.copies import Copier
from tensorcourse.judging.locating.edits import Code, Edit, edits_of
from tensorcourse.judging.locating.replay import Place, Replay
from tensorcourse.probing.environment import Printed
from tensorcourse.probing.observing import CallList, has_loops, observe_call
from tensorcourse.probing.timing import OutOfTime

_ROUNDS_PER_RUN = 5_000
# Mends that cost this much more than the best are still worth knowing.
_RIVALS = 0.35
_PROMISING, _FOLLOWED_UP, _PAIRED = 12, 4, 45
_SECOND_EDIT_COST = 2.8


@dataclass
class Bench:
    """The cases that copies are tried on. `order` has the failing ones first."""

    call_list: CallList
    cases: Sequence[Case]
    demands: Demands
    order: list[int]
    printed: Printed

    def failure(self, answer: Any, index: int) -> Failure | None:
        seen = observe_call(answer, self.call_list, self.call_list.calls[index], self.printed)
        return find_failure(self.demands, self.cases[index], seen)

    def replay(
        self, copier: Copier, index: int, *, exactly: bool = False
    ) -> tuple[Replay, Failure | None]:
        """`exactly` runs the earlier cases first, so that random numbers fall as in the verdict."""
        replay = Replay(copier)
        for earlier in range(index * exactly):
            self.failure(replay.answer, earlier)
        replay.is_on = True
        if failure := self.failure(replay.answer, index):
            found = failure.breach.id if failure.breach else "raised"
            replay.symptom = failure.difference.aspect if failure.difference else found
        return replay, failure


@dataclass(frozen=True)
class Hunches:
    """What the other sources suggest. An edit that agrees with them is tried sooner."""

    places: Mapping[Place, float]
    family: str | None
    # It behaves like a listed mistake, which is seldom so of an answer with two slips.
    is_listed: bool

    def cost(self, edits: Sequence[Edit]) -> float:
        agreement = (
            self.places.get(place_of(e), 0) + 0.5 * (e.family == self.family) for e in edits
        )
        return sum(edit.cost for edit in edits) - sum(agreement)


@dataclass(frozen=True)
class Found:
    """The ways to pass, likeliest first; or else the lines at which an edit helps."""

    mends: Sequence[Sequence[Edit]] = ()
    nearest: Sequence[Place] = ()  # on the case that is shown
    progress: Sequence[Place] = ()  # on all cases


def place_of(edit: Edit) -> Place:
    return edit.code.definition.filename, edit.blamed.lineno


class Search:
    def __init__(self, bench: Bench, copier: Copier, hunches: Hunches, may_loop: bool) -> None:
        self._bench, self._copier = bench, copier
        self._hunches, self._cost, self._may_loop = hunches, hunches.cost, may_loop
        self._until = 0.0
        self._rounds: dict[int, int] = {}
        self._before: dict[int, float] = {}

    def run(self, seconds: float) -> Found:
        started = time.process_time()
        end = self._copier.deadline = started + seconds
        first = self._bench.order[0]
        edits = self._edits(first)
        self._until = started + (0.7 if self._hunches.is_listed else 0.45) * seconds
        tried: list[tuple[float, Edit]] = []
        if mends := self._mends(([edit] for edit in edits), first, tried):
            return Found(mends)
        self._until += 0.2 * seconds
        steps = self._steps_forward(tried, first)
        # Edits that do the same have the same sequels.
        distinct = {tuple(scores.values()): edit for edit, scores in reversed(steps)}
        ahead = [step for step in steps if step[0] in distinct.values()][:_FOLLOWED_UP]
        for edit, scores in ahead:
            now = time.process_time()
            self._until = now + (end - now) * 0.55
            if now < end and (mends := self._follow_up(edit, scores)):
                return Found(mends)
        self._until = end
        rest: list[Sequence[Edit]] = [
            *([edit] for edit in edits[len(tried) :]),
            *combinations(edits[:_PAIRED], 2),
        ]
        rest.sort(key=lambda edits: self._cost(edits) + 0.4 * len(edits))
        progress = [edit.origin for edit, scores in steps if self._is_progress(edit, scores)]
        return Found(self._mends(rest, first, []), self._nearest(tried, first), progress)

    def _edits(self, index: int) -> list[Edit]:
        self._copier.ticks_left = _ROUNDS_PER_RUN
        replay, _ = self._bench.replay(self._copier, index)
        if replay.symptom == "raised":
            # Another case may get past the error, and show what the values are after it.
            self._bench.failure(replay.answer, self._bench.order[-1])
        else:
            # Many edits make a loop endless, and the sooner that shows, the more get their turn.
            rounds = max((seen.count for seen in replay.seen.values()), default=0)
            self._rounds[index] = min(_ROUNDS_PER_RUN, 200 + 20 * rounds)
        codes = [Code(item, replay) for item in self._copier.source.definitions]
        edits = (edit for code in codes for edit in edits_of(code))
        # Of two edits that are equally likely, the earlier probably makes up for the later's slip.
        return sorted(edits, key=lambda edit: (round(self._cost([edit]), 6), -edit.blamed.lineno))

    def _with(self, edits: Sequence[Edit], use: Callable[[Any], Any], otherwise: Any) -> Any:
        """Use the answer with these edits made, unless that gives no program, or an endless one."""
        try:
            with ExitStack() as stack:
                for edit in edits:
                    stack.enter_context(edit.applied())
                answer = self._copier.answer({edit.code.definition for edit in edits})
            return use(answer)
        except (Exception, OutOfTime):
            return otherwise

    def _score(self, answer: Any, index: int) -> float:
        self._copier.ticks_left = self._rounds.get(index, _ROUNDS_PER_RUN)
        return closeness(self._bench.failure(answer, index), self._bench.demands.tolerance)

    def _scores(self, answer: Any) -> dict[int, float]:
        return {index: self._score(answer, index) for index in self._bench.order}

    def _mends(
        self, candidates: Iterable[Sequence[Edit]], first: int, tried: list[tuple[float, Edit]]
    ) -> list[Sequence[Edit]]:
        mends: list[Sequence[Edit]] = []
        others = [index for index in self._bench.order if index != first]

        def attempt(answer: Any) -> tuple[float, bool]:
            if (score := self._score(answer, first)) < RIGHT:
                return score, False
            for index in others:
                if self._score(answer, index) < RIGHT:
                    # A case that stopped one edit is likely to stop the next.
                    others.insert(0, others.pop(others.index(index)))
                    return score, False
            return score, self._may_loop or not has_loops(
                answer, self._bench.call_list, self._bench.printed
            )

        for edits in candidates:
            is_outdone = mends and self._cost(edits) > self._cost(mends[0]) + _RIVALS
            if is_outdone or time.process_time() > self._until:
                break
            score, passes = self._with(edits, attempt, (0.0, False))
            tried.append((score, edits[-1]))
            mends += [edits] * passes
        return mends

    def _steps_forward(
        self, tried: list[tuple[float, Edit]], first: int
    ) -> list[tuple[Edit, dict[int, float]]]:
        """The edits that bring the results nearest to right, with their score on each case."""
        self._before = self._with([], self._scores, {})
        if not self._before:
            return []
        better = [(score, edit) for score, edit in tried if score > self._before[first] + 0.01]
        better.sort(key=lambda pair: self._cost([pair[1]]) / 10 - pair[0])
        # A result thrown away or a value never used is a slip even where mending it shows nothing.
        smells = [edit for _, edit in tried if edit.cost < 0.85][:3]
        # A few to a line, so that one line cannot crowd the others out.
        lines = groupby(sorted((edit for _, edit in better), key=place_of), place_of)
        spread = {edit for _, edits in lines for edit in islice(edits, 4)}
        promising = [edit for _, edit in better if edit in spread][:_PROMISING]
        # Another slip can hide on the first case what a likely edit gains on the others.
        harmless = [edit for score, edit in tried if score >= self._before[first] > 0]
        steps = []
        for edit in dict.fromkeys([*smells, *promising, *harmless[:_PROMISING]]):
            if time.process_time() < self._until and (
                scores := self._with([edit], self._scores, {})
            ):
                steps.append((edit, scores))
        return sorted(steps, key=lambda step: self._cost([step[0]]) / 10 - fmean(step[1].values()))

    def _follow_up(self, edit: Edit, scores: dict[int, float]) -> list[Sequence[Edit]]:
        first = next((index for index, score in scores.items() if score < RIGHT), None)
        if first is None:
            return []
        with edit.applied():
            try:
                seconds = self._edits(first)
            except OutOfTime:
                return []
        return self._mends(([edit, e] for e in seconds if e.cost < _SECOND_EDIT_COST), first, [])

    def _nearest(self, tried: list[tuple[float, Edit]], first: int) -> list[Place]:
        # To stop an error is not yet to mend its cause, so the result must be half right.
        least = max(self._before.get(first, RIGHT), 0.5) + 0.02
        gains = {edit: score - 0.03 * self._cost([edit]) for score, edit in tried if score > least}
        return [max(gains, key=gains.__getitem__).origin] if gains else []

    def _is_progress(self, edit: Edit, scores: dict[int, float]) -> bool:
        """Whether what passed still does, and the rest is clearly nearer to right."""
        gains = [scores[index] - before for index, before in self._before.items() if before < RIGHT]
        is_harmless = all(scores[i] == RIGHT for i, x in self._before.items() if x == RIGHT)
        least = 0.05 if edit.cost < 1.8 else 0.12
        return is_harmless and fmean(gains) > least and fmean(scores.values()) > 0.55
