"""An estimate of how long a newcomer needs for a part of a lesson, from what it holds."""

import json
import re

from tensorcourse.content.course import cell_source
from tests.support import COURSE, ROOT

WORDS_A_MINUTE = 150
MINUTES_FOR = {"cell": 0.15, "predict(": 0.5, "explore.": 1.5}
EXERCISE_MINUTES = {"warm-up": 3, "core": 5, "challenge": 7}


def cells_of(name):
    return json.loads((ROOT / "course" / f"{name}.ipynb").read_bytes())["cells"]


def parts(name):
    """The notebook's cells under each heading of level 2; the top of the page is under ""."""
    found, heading = {}, ""
    for cell in cells_of(name):
        if cell["cell_type"] == "markdown" and cell_source(cell).startswith("## "):
            heading = cell_source(cell).partition("\n")[0].removeprefix("## ")
        found.setdefault(heading, []).append(cell)
    return found


def reading_minutes(cells):
    text = re.sub(r"\]\([^)]*\)", "]", " ".join(map(cell_source, cells)))
    code = [cell_source(cell) for cell in cells if cell["cell_type"] == "code"]
    counts = {kind: sum(source.count(kind) for source in code) for kind in MINUTES_FOR}
    counts["cell"] = len(code)
    words = sum(any(map(str.isalnum, word)) for word in text.split())
    return words / WORDS_A_MINUTE + sum(MINUTES_FOR[kind] * counts[kind] for kind in counts)


def exercise_minutes(names):
    return sum(EXERCISE_MINUTES[COURSE.task(name).exercise.level] for name in names)
