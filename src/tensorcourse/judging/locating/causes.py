"""What can be said of one line: from an edit that mends it, from the trace, or from the failure."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from tensorcourse.judging.failures import Failure
from tensorcourse.judging.locating.copies import Copier
from tensorcourse.judging.locating.edits.edit import Code, Edit, Site, called_name
from tensorcourse.judging.locating.edits.statement_edits import DISCARDED, is_discarded
from tensorcourse.judging.locating.ranking import Signs, feeding, likeliest
from tensorcourse.judging.locating.replay import Place, Replay
from tensorcourse.judging.locating.search import Bench, place_of
from tensorcourse.judging.locating.suspects import writes
from tensorcourse.judging.wording import brief_value
from tensorcourse.probing.internals import TorchChangedError
from tensorcourse.probing.observing import bound
from tensorcourse.probing.pretend_gpu import PretendGpu
from tensorcourse.tracing.tracer import run_traced

_MAX_QUOTED = 60
_EFFECTS = ("integer_wrap", "not_finite")


@dataclass(frozen=True)
class Cause:
    """`why` follows the words "Line 3", or is whole sentences from the trace if `is_whole`."""

    place: Place
    family: str
    why: str
    also: Place | None = None
    is_whole: bool = False
    effect: "Cause | None" = None  # What the trace saw further on.
    is_enough: bool = False  # The family's explanation would be beside the point.

    @property
    def is_an_effect(self) -> bool:
        return not self.family or self.family in _EFFECTS

    @property
    def weight(self) -> float:
        """How far to favour edits of this line."""
        return 0.3 if self.is_an_effect else 0.8

    def sentence(self, codes: Sequence[Code]) -> str:
        filename, number = self.place
        line = f"Line {number}"
        # Another cell has the same line numbers.
        if filename != codes[-1].definition.filename:
            homes = (code.definition for code in codes if code.definition.filename == filename)
            line += next((f" of `{home.name}`" for home in homes if home.spans(number)), "")
        effect = f" {self.effect.sentence(codes)}" if self.effect else ""
        return f"{line}: {self.why}" if self.is_whole else f"{line} {self.why}.{effect}"


def _quoted(why: str, code: Code, node: Any) -> str:
    text = code.definition.quote(node)
    text = text if len(text) <= _MAX_QUOTED else text[: _MAX_QUOTED - 4] + " ..."
    return why.replace("CODE", f"`{text}`")


def causes_of_mends(
    mends: Sequence[Sequence[Edit]],
    replay: Replay,
    failure: Failure | None,
    traced: Sequence[Cause],
) -> list[Cause]:
    """The best mend's lines in their order, and then its rivals'."""
    best = sorted(mends[0], key=lambda edit: place_of(edit)[1])
    rivals = [edit for edits in mends[1:] for edit in edits if edit not in best]
    causes = [_cause_of_edit(edit, replay, failure, traced) for edit in [*best, *rivals]]
    if len(best) == 2:
        causes[0] = replace(causes[0], effect=None)  # It may be the other slip's.
    # Two edits to one line are seldom two slips, and neither describes the one that there is.
    if len(best) == 2 and causes[0].place == causes[1].place and not causes[0].is_whole:
        causes[0] = Cause(causes[0].place, "", "is the likeliest place")
    causes += [] if causes[0].effect else traced[:1]
    # A step that is added to a variable may only make up for the line that set it.
    return [*causes, Cause(best[0].origin, "", "")]


def without_a_mend(
    codes: Sequence[Code], plain: Sequence[Cause], signs: Signs, progress: Sequence[Place] = ()
) -> list[Cause]:
    """What is plain to see, then the likeliest lines. An error or a wrap may be only an effect."""
    effects = {cause.place: cause for cause in reversed(plain) if cause.is_an_effect}
    feeders = feeding(codes, effects)
    best = likeliest(codes, {**signs, "shows an effect": effects, "feeds an effect": feeders})
    places = [*best, *reversed(effects), *progress, *sorted(feeders, reverse=True)]
    guess = partial(Cause, family="", why="is the likeliest place")
    first_effect = next(reversed(effects.values()), None)
    guesses = [effects.get(place) or guess(place, effect=first_effect) for place in places]
    return [*(cause for cause in plain if not cause.is_an_effect), *guesses]


def _cause_of_edit(
    edit: Edit, replay: Replay, failure: Failure | None, traced: Sequence[Cause]
) -> Cause:
    place = place_of(edit)
    also = (place[0], edit.also.lineno) if edit.also else None
    family, why = _refined(edit, failure)
    # Where the two agree, the trace has the numbers to show.
    for cause in traced:
        if (cause.place, cause.family) == (place, family) and family != "discarded_result":
            return replace(cause, also=also or cause.also)
    seen = replay.seen.get(edit.blamed)
    is_literal = isinstance(edit.blamed, ast.Constant | ast.UnaryOp) or family == "discarded_result"
    if seen and seen.kind in ("int", "float") and seen.count == 1 and not is_literal:
        why = why.replace("CODE", f"CODE ({brief_value(seen.values[0], 20)} here)")
    effects = (
        c for c in traced if c.family in _EFFECTS and c.place[0] == place[0] and c.place > place
    )
    why = _quoted(why, edit.code, edit.blamed)
    is_enough = family == "discarded_result" and not (seen and seen.kind in ("tensor", "pair"))
    return Cause(place, family, why, also, effect=next(effects, None), is_enough=is_enough)


def _refined(edit: Edit, failure: Failure | None) -> tuple[str, str]:
    """One edit can mend different slips, which the failure tells apart."""
    if (
        edit.family == "aliased_write"
        and failure
        and failure.breach
        and not failure.observation.changed
    ):
        return "view_or_copy", "leaves CODE in memory that it shares"
    return edit.family, edit.why


def traced_causes(
    codes: Sequence[Code], copier: Copier, bench: Bench
) -> tuple[list[Cause], list[Cause]]:
    """The trace's findings in the learner's code, and the line that raised if one did."""

    def is_own(file: str, line: int) -> bool:
        return any(c.definition.filename == file and c.definition.spans(line) for c in codes)

    call = bench.call_list.calls[bench.order[0]]
    probe_file = getattr(getattr(bench.call_list.probe, "__code__", None), "co_filename", None)
    try:
        with PretendGpu() if call.device == "meta" else nullcontext():
            run = bound(copier.answer(), bench.call_list, call)
            trace = run_traced(run, ignore=[probe_file]).trace
    except TorchChangedError:
        return [], []  # The search for an edit needs no trace.
    findings = [
        Cause(
            (finding.file, finding.line),
            finding.id,
            finding.message,
            also=_next_write(codes, (finding.file, finding.line))
            if finding.id == "aliased_write"
            else None,
            is_whole=True,
        )
        for finding in trace.findings
        if is_own(finding.file, finding.line)
    ]
    if not (error := trace.failure) or not is_own(error.file, error.line):
        return findings, []
    operands = [f"`{x.code}` is {x.shape} {x.dtype}" for x in error.operands[:2]]
    why = "raises the error" + f", where {' and '.join(operands)}" * bool(operands)
    return findings, [Cause((error.file, error.line), "", why)]


def _next_write(codes: Sequence[Code], after: Place) -> Place | None:
    return next((place for place in writes(codes) if place[0] == after[0] and place > after), None)


def plain_causes(codes: Sequence[Code], failure: Failure | None) -> Iterator[Cause]:
    """Where no edit mends the answer, only what is plain to see."""
    for code in codes:
        filename = code.definition.filename
        for node in code.nodes:
            if isinstance(node, ast.Expr) and is_discarded(Site(code, node.value)):
                yield Cause(
                    (filename, node.lineno), "discarded_result", _quoted(DISCARDED, code, node)
                )
    if failure is None:
        yield from _loops(codes)


def _loops(codes: Sequence[Code]) -> Iterator[Cause]:
    """The answer's values are right and its work grows, so a sole loop must be the reason."""
    loops = [
        (code, node)
        for code in codes
        for node in code.nodes
        if isinstance(node, ast.For | ast.While | ast.ListComp | ast.GeneratorExp)
        or called_name(node) in ("tolist", "apply_along_axis")
        or (
            called_name(node) in ("sum", "max", "min", "map", "list")
            and _reads_a_tensor(code, node)
        )
        if not code.is_aside(node)
    ]
    places = {
        (code.definition.filename, node.lineno)
        for code, node in loops
        if not any(outer in code.ancestors(node) for _, outer in loops)
    }
    for place in sorted(places) if len(places) <= 2 else ():
        yield Cause(place, "python_loop", "goes through the values one at a time")


def _reads_a_tensor(code: Code, call: ast.Call) -> bool:
    is_builtin = isinstance(call.func, ast.Name) and bool(call.args)
    array = Site(code, call.args[-1]).array if is_builtin else None
    return bool(array and array.shape)
