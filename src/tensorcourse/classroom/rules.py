"""class.toml: the points and the late penalty that an instructor sets."""

import math
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tensorcourse.content.course import unknown
from tensorcourse.errors import CourseError
from tensorcourse.text import decode

RULES = "class.toml"
_DAY_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Rules:
    points: dict[str, float] = field(default_factory=dict)
    percent_per_day: float | None = None


def daily_penalty(percent_per_day: float, score: float, seconds_late: float) -> float:
    days_begun = max(0, math.ceil(seconds_late / _DAY_SECONDS))
    return score * min(100, percent_per_day * days_begun) / 100


def read_rules(root: Path) -> Rules:
    path = root / RULES
    if not path.exists():
        if (saved_as_text := path.with_name(f"{RULES}.txt")).exists():
            raise CourseError(f"{saved_as_text} is not read. Rename it to {RULES}.")
        return Rules()
    try:
        # Text pasted from a web page has no-break spaces, which TOML rejects.
        lines = decode(path.read_bytes()).text.replace("\xa0", " ").splitlines()
        document = tomllib.loads("\n".join(lines))
        if type(version := document.pop("format", 1)) is not int or version > 1:
            raise CourseError("This release reads format 1. Upgrade tensorcourse.")
        _only(document, "section", ["points", "late"])
        if not all(isinstance(section, dict) for section in document.values()):
            raise CourseError("Write [points] and [late] as headings, with their keys below.")
        late = document.get("late", {})
        _only(late, "key of [late]", ["percent_per_day"])
        points = {name: _number(name, value) for name, value in document.get("points", {}).items()}
        return Rules(points, next((_number(key, value, 100) for key, value in late.items()), None))
    except (tomllib.TOMLDecodeError, CourseError) as error:
        raise CourseError(f"{path}: {error}") from error


def _only(table: dict[str, Any], kind: str, known: list[str]) -> None:
    for key in table.keys() - known:
        raise CourseError(f"{unknown(kind, key, known)} There can be: {', '.join(known)}.")


def _number(key: str, value: Any, most: float = 10_000) -> float:
    if type(value) not in (int, float) or not 0 <= value <= most:
        raise CourseError(f"{key} must be a number from 0 to {most:,}, not {value!r}.")
    return int(value) if value == int(value) else float(value)
