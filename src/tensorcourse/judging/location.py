"""Add to a verdict what a locator found. That ran beside student code, so none of it is trusted."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from tensorcourse.exercise.catalogue import FAMILIES
from tensorcourse.judging.verdict import Row, Verdict
from tensorcourse.text import printable

_MAX_ROWS, _MAX_LINE, _MAX_SENTENCE = 20, 200, 600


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
    reason, section = verdict.explanation, verdict.section
    # The results can be alike for different causes. The code itself has the last word.
    if family and family.id != verdict.family and (not family.anywhere or not verdict.family):
        verdict = replace(verdict, family=family.id)
        if not family.anywhere:
            reason, section = family.explanation, family.section
    if mend or data.get("is_whole") is True:
        reason = _true_part(reason, words) or (verdict.evidence.symptom if verdict.evidence else "")
    more = ""
    if data.get("edits") == 2 and len(verdict.where) == 2:
        more = f"Once that is right, look at line {verdict.where[1].line}."
    return replace(
        verdict,
        explanation=" ".join(filter(None, [why, reason, more])),
        mistake=verdict.mistake or verdict.family,
        section=section,
        mend=mend,
    )


def _true_part(explanation: str, words: Collection[str]) -> str:
    """Its sentences up to the first that names something which is not in the code or its mend."""
    kept = []
    for sentence in re.split(r"(?<=[.?]) (?=[A-Z`])", explanation):
        named = re.findall(r"[A-Za-z_]\w{2,}", " ".join(re.findall(r"`([^`]*)`", sentence)))
        if any(
            name not in words and name not in ("torch", "True", "False", "None") for name in named
        ):
            break
        kept.append(sentence)
    return " ".join(kept)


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
