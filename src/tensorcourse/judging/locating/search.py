"""Search for the one or two smallest edits that make an answer pass every case."""

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import combinations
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
_RIVALS = 0.3
_PROMISING, _FOLLOWED_UP, _PAIRED = 14, 4, 45
_SECOND_EDIT_COST = 2.7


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

    def replay(self, copier: Copier, index: int) -> tuple[Replay, Failure | None]:
        replay = Replay(copier)
        replay.is_on = True
        return replay, self.failure(replay.answer, index)


@dataclass(frozen=True)
class Found:
    """`mends` holds the ways to pass, likeliest first. `progress` is the best step short of one."""

    mends: Sequence[Sequence[Edit]] = ()
    progress: Edit | None = None


def place_of(edit: Edit) -> Place:
    return edit.code.definition.filename, edit.blamed.lineno


class Search:
    def __init__(
        self, bench: Bench, copier: Copier, suspects: Collection[Place], may_loop: bool
    ) -> None:
        self._bench, self._copier = bench, copier
        self._suspects, self._may_loop = suspects, may_loop
        self._until = 0.0
        self._before: dict[int, float] = {}

    def run(self, replay: Replay, seconds: float) -> Found:
        started = time.process_time()
        self._copier.deadline = started + seconds
        edits = self._edits(replay)
        self._until = started + 0.55 * seconds
        first = self._bench.order[0]
        tried: list[tuple[float, Edit]] = []
        if mends := self._mends(([edit] for edit in edits), first, tried):
            return Found(mends)
        self._until = started + seconds
        steps = self._steps_forward(tried, first)
        for number, (edit, scores) in enumerate(steps):
            # Each gets its share of the time that is left.
            now = time.process_time()
            self._until = now + (started + seconds - now) / min(2, len(steps) - number)
            if mends := self._follow_up(edit, scores):
                return Found(mends)
        self._until = started + seconds
        pairs = sorted(combinations(edits[:_PAIRED], 2), key=self._cost)
        return Found(self._mends(pairs, first, []), self._sure_step(steps))

    def _cost(self, edits: Sequence[Edit]) -> float:
        return sum(edit.cost - 0.8 * (place_of(edit) in self._suspects) for edit in edits)

    def _edits(self, replay: Replay) -> list[Edit]:
        codes = [Code(item, replay) for item in self._copier.source.definitions]
        edits = (edit for code in codes for edit in edits_of(code))
        return sorted(edits, key=lambda edit: self._cost([edit]))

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
        self._copier.ticks_left = _ROUNDS_PER_RUN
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
        smells = [edit for _, edit in tried if self._cost([edit]) < 0.85][:3]
        steps = []
        for edit in dict.fromkeys([*smells, *(edit for _, edit in better[:_PROMISING])]):
            if scores := self._with([edit], self._scores, {}):
                steps.append((edit, scores))
        steps.sort(key=lambda step: self._cost([step[0]]) / 10 - fmean(step[1].values()))
        # Edits that do the same have the same sequels.
        distinct = {tuple(scores.values()): (edit, scores) for edit, scores in reversed(steps)}
        return [step for step in steps if step[0] is distinct[tuple(step[1].values())][0]][
            :_FOLLOWED_UP
        ]

    def _follow_up(self, edit: Edit, scores: dict[int, float]) -> list[Sequence[Edit]]:
        first = next((index for index, score in scores.items() if score < RIGHT), None)
        if first is None:
            return []
        self._copier.ticks_left = _ROUNDS_PER_RUN
        with edit.applied():
            try:
                seconds = self._edits(self._bench.replay(self._copier, first)[0])
            except OutOfTime:
                return []
        return self._mends(([edit, e] for e in seconds if e.cost < _SECOND_EDIT_COST), first, [])

    def _sure_step(self, steps: list[tuple[Edit, dict[int, float]]]) -> Edit | None:
        """An edit after which no case is further from right, and most failing ones are nearer."""
        for edit, scores in steps:
            gains = [scores[i] - before for i, before in self._before.items() if before < RIGHT]
            is_harmless = all(scores[i] == RIGHT for i, x in self._before.items() if x == RIGHT)
            # To stop an error is not yet to mend its cause.
            if (
                is_harmless
                and min(gains) > -0.05
                and fmean(gains) > 0.1
                and fmean(scores.values()) > 0.7
            ):
                return edit
        return None
