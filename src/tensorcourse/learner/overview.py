"""What is solved, and what comes next."""

from pathlib import Path
from urllib.parse import quote

from tensorcourse.display.cards import card, link
from tensorcourse.display.markup import BLUE, GREEN, MONO, div, escape, note
from tensorcourse.display.picture import Picture, present
from tensorcourse.learner.ledger import Entry, Ledger
from tensorcourse.learner.workspace import Workspace, course_of

_SOLVED, _TRIED, _OPEN = "●", "◐", "○"


def progress() -> None:
    """Show which exercises you have solved, and which comes next."""
    present(overview(Workspace.around(Path.cwd())))


def _mark(entry: Entry) -> str:
    return _SOLVED if entry.get("solved") else _TRIED if entry.get("checks") else _OPEN


def overview(workspace: Workspace | None) -> Picture:
    course, ledger = course_of(workspace), Ledger(workspace)
    entries = ledger.entries()
    marks = {name: _mark(entries.get(name, {})) for name in course.stubs}
    title = f"{list(marks.values()).count(_SOLVED)} of {len(marks)} exercises solved"
    rows, lines = [], [title]
    width = max(map(len, course.assignments))
    for assignment in course.assignments:
        names = course.names(assignment)
        solved = [name for name in names if marks[name] == _SOLVED]
        tally, dots = f"{len(solved)} of {len(names)}", "".join(marks[name] for name in names)
        lines.append(f"  {assignment:<{width}}  {tally:>8}  {dots}")
        if 0 < len(solved) < len(names):
            lines.append(f"  {'':<{width}}  solved: {', '.join(solved)}")
        titled = (f"<span title='{name}'>{marks[name]}</span>" for name in names)
        rows.append(
            div(
                "display:flex;gap:14px;font-size:14px",
                div(f"{MONO};width:{width * 9}px", _notebook_link(assignment)),
                div("width:64px;text-align:right", tally),
                div(f"color:{GREEN};letter-spacing:3px", *titled),
            )
        )
    small_print = [f"{_SOLVED} solved   {_TRIED} tried   {_OPEN} not checked yet", ledger.trouble]
    if workspace is None:
        small_print.append("Outside a workspace nothing is saved. `tensorcourse start` makes one.")
    upcoming = next((course.stubs[name] for name in marks if marks[name] != _SOLVED), None)
    if upcoming:
        lines.append(f"Next: {upcoming.name}, in {upcoming.assignment}.")
        ending = f"Next: <b>{escape(upcoming.name)}</b>, in {_notebook_link(upcoming.assignment)}."
    else:
        lines.append(ending := "You have solved them all.")
    small_print = list(filter(None, small_print))
    notes = (note(line).html for line in small_print)
    html = card(BLUE, title, div("", *rows), div("font-size:14px", ending), *notes)
    return Picture(html, "\n".join([*lines, *small_print]))


def _notebook_link(assignment: str) -> str:
    return link(f"../exercises/{quote(assignment)}.ipynb", assignment)
