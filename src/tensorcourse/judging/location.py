"""Add to a verdict what a locator found. That ran beside student code, so none of it is trusted."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from tensorcourse.exercise.catalogue import FAMILIES, Family
from tensorcourse.judging.verdict import Row, Verdict
from tensorcourse.text import printable

_MAX_ROWS, _MAX_LINE, _MAX_SENTENCE = 20, 200, 600
# These are plain in the code, whatever else would give the same results.
_SEEN_IN_CODE = (
    "discarded_result", "new_iterator", "tuple_swap", "scaled_twice", "repeated_index",
    "lost_write",
)  # fmt: skip


def can_locate(verdict: Verdict) -> bool:
    """Whether the answer was tried and ran. To mark a starter's line would give its bug away."""
    has_run = verdict.evidence is not None or verdict.family == "python_loop"
    return verdict.status in ("failed", "error") and has_run


def with_location(verdict: Verdict, data: Any) -> Verdict:
    """The same status and score, with the learner's lines and a reason in their terms."""
    if not can_locate(verdict) or type(data) is not dict:
        return verdict
    rows = tuple(filter(None, map(_row, _items(data.get("rows"), _MAX_ROWS))))
    mend = tuple(_text(line, _MAX_LINE) for line in _items(data.get("mend"), _MAX_ROWS))
    verdict = replace(verdict, rows=rows)
    why = _text(data.get("why"), _MAX_SENTENCE)
    if not why or not verdict.where:
        return verdict
    words = {_text(word, _MAX_LINE) for word in _items(data.get("words"), 500)}
    words.update(re.findall(r"\w+", " ".join(mend)))
    family = FAMILIES.get(_text(data.get("family"), _MAX_LINE))
    has_two = data.get("slips") == 2 and len(verdict.where) == 2
    reason = verdict.explanation
    # Without a mend or a finding of the trace, nothing is known that the verdict does not say.
    if mend or family:
        verdict, reason = _reconciled(verdict, family, words, has_two=has_two)
    is_only_an_effect = verdict.is_listed and family and family.id != verdict.family and not mend
    if family and data.get("is_traced") is True and not is_only_an_effect:
        # The trace has given the reason, with this run's numbers. What to do is all that is left.
        lesson = [] if family.anywhere else _lesson_of(family, words)
        reason = lesson[-1] if lesson and family.explanation.endswith(lesson[-1]) else ""
    if data.get("is_enough") is True:
        reason = ""
    more = f"Once that is right, look at line {verdict.where[1].line}." if has_two else ""
    return replace(
        verdict,
        explanation=" ".join(filter(None, [why, reason, more])),
        mistake=verdict.mistake or verdict.family,
        mend=mend,
    )


def _reconciled(
    verdict: Verdict, family: Family | None, words: Collection[str], *, has_two: bool
) -> tuple[Verdict, str]:
    """What the results suggest, as far as the code bears it out. The code shows `family`."""
    from_results = _sentences(verdict.explanation, words) if verdict.mistake else []
    if family is None or family.id == verdict.family:
        has_own_words = verdict.is_listed and not (
            family and family.explanation == verdict.explanation
        )
        if has_own_words or not verdict.evidence:
            return verdict, " ".join(from_results) or _symptom(verdict)
        reason = _lesson_of(family, words) if family and not family.anywhere else []
        return verdict, " ".join(reason or from_results[: not verdict.is_listed]) or _symptom(
            verdict
        )
    # A listed mistake matched on every case, so its first sentence describes these results too.
    is_certain = verdict.is_listed or verdict.family == "ignored_parameter"
    if is_certain and family.id not in _SEEN_IN_CODE:
        return verdict, " ".join(from_results[:1]) or _symptom(verdict)
    section = verdict.section if family.anywhere else family.section
    general = FAMILIES.get(verdict.family or "")
    if family.anywhere and general and not general.anywhere:
        section = verdict.own_section
    reason = [] if family.anywhere else _lesson_of(family, words)
    text = " ".join(reason) or ("" if has_two else _symptom(verdict))
    return replace(verdict, family=family.id, section=section), text


def _symptom(verdict: Verdict) -> str:
    return verdict.evidence.symptom if verdict.evidence else ""


def _lesson_of(family: Family, words: Collection[str]) -> list[str]:
    if family.id == "wrong_dtype":
        return []  # It says to find the step, and the step has been found.
    sentences = _sentences(family.explanation, words)
    # A short first sentence names the slip, which the sentence about the line has done.
    return sentences[1:] if sentences and len(sentences[0]) < 60 else sentences


def _sentences(explanation: str, words: Collection[str]) -> list[str]:
    """Its sentences, up to the first that names something that is in neither code nor mend."""
    kept = []
    for sentence in re.split(r"(?<=[.?]) (?=[A-Z`])", explanation):
        named = re.findall(r"[A-Za-z_]\w{2,}", " ".join(re.findall(r"`([^`]*)`", sentence)))
        if not set(named) <= {*words, "torch", "True", "False", "None", "dim"}:
            break
        kept.append(sentence)
    return kept


def _items(thing: Any, most: int) -> list[Any]:
    return thing[:most] if type(thing) is list else []


def _text(thing: Any, most: int) -> str:
    return (
        printable(re.sub(r"[^\S ]", " ", thing[:most].expandtabs(4))) if type(thing) is str else ""
    )


def _row(fields: Any) -> Row | None:
    line = fields.get("line") if type(fields) is dict else None
    if type(line) is not int or not 0 < line < 10**7:
        return None
    texts = (_text(fields.get(key), _MAX_LINE) for key in ("code", "form", "values", "remark"))
    mark = fields.get("mark")
    return Row(line, mark if type(mark) is int and mark in (1, 2) else 0, *texts)
