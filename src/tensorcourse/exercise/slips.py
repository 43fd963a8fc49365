"""`slip.wrong_dim("summed_columns", lambda x: x.sum(0))`: a mistake, named by its family."""

import difflib
from collections.abc import Callable
from functools import partial
from typing import Any

from tensorcourse.exercise.catalogue import FAMILIES, Family
from tensorcourse.exercise.declaration import Mistake


def _mistake(
    family: Family, id: str, *parts: str | Callable[..., Any], section: str = ""
) -> Mistake:
    texts = [part for part in parts if isinstance(part, str)]
    answers = [part for part in parts if callable(part)]
    if len(texts) > 1 or not answers or len(texts) + len(answers) < len(parts):
        raise ValueError(
            f"slip.{family.id} takes an id, an explanation if the family's will not do, and then "
            "one or more wrong answers, each a function or a class"
        )
    if not (section or family.anywhere):
        section = family.section.reference
    return Mistake(id, texts[0] if texts else family.explanation, answers, section, family.id)


class _Slips:
    def __getattr__(self, name: str) -> Callable[..., Mistake]:
        if name not in FAMILIES:
            (nearest,) = difflib.get_close_matches(name, FAMILIES, n=1, cutoff=0)
            raise AttributeError(f"there is no family called {name!r}. Did you mean {nearest!r}?")
        return partial(_mistake, FAMILIES[name])

    def __dir__(self) -> list[str]:
        return list(FAMILIES)


slip = _Slips()
