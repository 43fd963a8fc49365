"""Read solutions/<assignment>.py: task texts, reference answers and their explanations.

The files are in jupytext's percent format. jupytext itself takes seconds to import, which
`solution()` should not cost, and only cell markers and tags are needed here.
"""

import ast
import re
from dataclasses import dataclass, field
from pathlib import Path

from tensorcourse.errors import CourseError

_MARKER = re.compile(r"^# %%(.*)\n", re.MULTILINE)
_SOLUTION_MARKER = re.compile(r"^\s*#+ (BEGIN|END) SOLUTION\n?", re.MULTILINE)


@dataclass(frozen=True)
class Cell:
    kind: str
    tag: str
    text: str
    start: tuple[str, int] = field(default=("<set-up>", 1), compare=False)  # Its file and line.


@dataclass(frozen=True)
class Entry:
    """One exercise. `starter` is the faulty code that a repair or debug exercise begins with."""

    name: str
    task: str
    starter: str
    answer: str
    why: str
    start: tuple[str, int] = field(default=("<solution>", 1), compare=False)  # Of the answer.

    @property
    def reference(self) -> str:
        return _SOLUTION_MARKER.sub("", self.answer).rstrip()


def read_sheet(path: Path) -> list[Cell | Entry]:
    """The exercises, with the headings and given code between them, in order."""
    try:
        cells = _cells(path.read_text(encoding="utf-8-sig"), path)
    except UnicodeDecodeError as error:
        raise CourseError(f"{path} is not UTF-8 text.") from error
    parts: list[Cell | Entry] = []
    while cells:
        if cells[0].tag in ("", "setup"):
            parts.append(cells.pop(0))
            continue
        near, line = cells[0].text.partition("\n")[0][:60], cells[0].start[1]
        start = next((cell.start for cell in cells if cell.tag == "answer"), cells[0].start)
        texts = {
            tag: cells.pop(0).text if cells and cells[0].tag == tag else ""
            for tag in ("task", "starter", "answer", "why")
        }
        if not (texts["task"] and texts["answer"]):
            raise CourseError(
                f"{path}, line {line}: the exercise at {near!r} needs cells tagged task, "
                "starter (optional), answer and why (optional), in that order."
            )
        parts.append(Entry(name=_defined_name(texts["answer"], *start), start=start, **texts))
    return parts


def _cells(text: str, path: Path) -> list[Cell]:
    before, *pieces = _MARKER.split(text)
    cells, line = [], before.count("\n") + 2
    for header, body in zip(pieces[::2], pieces[1::2], strict=True):
        kind = "markdown" if "[markdown]" in header else "raw" if "[raw]" in header else "code"
        tag = re.search(r'tags=\["(\w+)"\]', header)
        source = body if kind == "code" else re.sub(r"^# ?", "", body, flags=re.MULTILINE)
        start = str(path), line + len(body) - len(body.lstrip("\n"))
        cells.append(Cell(kind, tag[1] if tag else "", source.strip("\n"), start))
        line += body.count("\n") + 1
    return cells


def _defined_name(answer: str, path: str, line: int) -> str:
    try:
        body = ast.parse(answer).body
    except SyntaxError as error:
        place = f"{path}, line {line + (error.lineno or 1) - 1}"
        raise CourseError(f"{place}: {error.msg} at {(error.text or '').strip()!r}.") from error
    if len(body) != 1 or not isinstance(body[0], ast.FunctionDef | ast.ClassDef):
        raise CourseError(
            f"{path}, line {line}: an answer cell holds one function or class and nothing else."
        )
    if _SOLUTION_MARKER.findall(answer)[:2] != ["BEGIN", "END"]:
        raise CourseError(
            f"{path}, line {line}: put the body of {body[0].name} between ### BEGIN SOLUTION and "
            "### END SOLUTION."
        )
    return body[0].name
