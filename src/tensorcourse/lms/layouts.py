"""Recognise which LMS made a download, and sort its files into attempts."""

import re
from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from tensorcourse.errors import CourseError
from tensorcourse.lms.blackboard import BLACKBOARD_NAME, blackboard_handins
from tensorcourse.lms.download import Unplaced
from tensorcourse.lms.handins import Handin, Sender, looks_like_work
from tensorcourse.lms.names import fold
from tensorcourse.lms.plain import is_wrapper, plain_handins
from tensorcourse.submissions.listing import Entry
from tensorcourse.times import parse_time

__all__ = ["sort_download"]

Matches = list[tuple[re.Match[str], Entry]]

# Names match lazily: the rest of a file name is the student's, and may imitate anything.
# Ids never start with 0, which tells `ada_2031_03_reductions.ipynb` from a Canvas name.
# A group's name may end in a number, as `group_1` does: then three numbers stand in a row.
_CANVAS_NAME = re.compile(
    r"(?:(?P<anonymous_late>LATE_)?anon_(?P<anonymous>[A-Za-z0-9]{5}|\d*[A-Za-z][A-Za-z0-9]*)"
    r"|(?P<name>(?i:\w*?(?:group|team))_\d+(?=_\d+_(?:[1-9]\d*_|text\.|link\.))"
    r"|[^\s.]*?(?:_\d+(?=_(?:LATE|late)_)|_\d\d?(?=_\d{3,}_(?:\d{3,}_|text\.|link\.)))?)"
    r"_(?P<late>LATE_|late_)?(?P<user>[1-9]\d{0,19}))"
    r"_(?:(?P<attachment>[1-9]\d{0,19})_(?P<file>.+)|(?P<text>(?:text|link)\.html))",
    re.DOTALL,
)
_MOODLE_NAME = re.compile(
    r"(?P<name>.*?)_+(?:(?P<id>\d+)_)?assignsubmission_(?P<plugin>[a-z]+)_?(?P<file>.*)", re.DOTALL
)
_BRIGHTSPACE_NAME = re.compile(
    r"(?P<user>\d+)-\d+ - (?P<name>.+?) - "
    r"(?P<date>(?:(?! - ).)*\b\d{4}\b(?:(?! - ).)*)(?: - (?P<file>.+))?"
)
_PATTERNS = {
    "Brightspace": _BRIGHTSPACE_NAME,
    "Moodle": _MOODLE_NAME,
    "Blackboard": BLACKBOARD_NAME,
    "Canvas": _CANVAS_NAME,
}


def sort_download(
    entries: list[Entry], assignment: str, download: Path
) -> tuple[str, list[Handin], list[Unplaced]]:
    """The LMS ("plain" if none), the attempts, and the entries that belong to nobody."""
    levels = [entries]
    while inside := _inside_only_folder(levels[-1]):
        levels.append(inside)
    for level in levels:
        for lms, pattern in _PATTERNS.items():
            found = [(pattern.fullmatch(entry.parts[0]), entry) for entry in level]
            matches = [(match, entry) for match, entry in found if match]
            strays = [entry for match, entry in found if not match]
            if _is_convincing(lms, matches, strays):
                reason = f"it is not named as {lms} names a submission"
                index = ("index.html",) if lms == "Brightspace" else ()
                unplaced = [Unplaced.of(entry, reason) for entry in strays if entry.parts != index]
                return lms, _handins(lms, matches, assignment), unplaced
    while len(levels) > 1 and is_wrapper(levels[0], levels[-1], assignment, download):
        levels.pop(0)
    return "plain", *plain_handins(levels[0], assignment)


def _inside_only_folder(entries: list[Entry]) -> list[Entry]:
    """The entries as seen from within the folder that holds all the work, if one does."""
    tops = {entry.parts[0] for entry in entries if looks_like_work(entry)}
    if len(tops) != 1 or not any(entry.parts[0] in tops and entry.parts[1:] for entry in entries):
        return []
    return [
        replace(entry, parts=entry.parts[1:])
        if entry.parts[0] in tops and entry.parts[1:]
        else entry
        for entry in entries
    ]


def _is_convincing(lms: str, matches: Matches, strays: list[Entry]) -> bool:
    other_work = {entry.parts[0] for entry in strays if looks_like_work(entry)}
    if not matches or len({match[0] for match, _ in matches}) < len(other_work):
        return False
    if lms != "Canvas":
        return True
    # Dates in hand-made names look like Canvas ids, but many students share them.
    names = {match["name"] for match, _ in matches}
    return len(names) < 2 * len({match["user"] or match["anonymous"] for match, _ in matches})


def _handins(lms: str, matches: Matches, assignment: str) -> list[Handin]:
    if lms == "Moodle":
        return _moodle_handins(matches)
    if lms == "Brightspace":
        return _brightspace_handins(matches)
    if lms == "Blackboard":
        return blackboard_handins(matches, assignment)
    by_student: dict[tuple[str, str], Matches] = defaultdict(list)
    for match, entry in matches:
        by_student[match["user"], match["anonymous"]].append((match, entry))
    return [handin for own in by_student.values() for handin in _canvas_handins(own, assignment)]


def _canvas_handins(own: Matches, assignment: str) -> list[Handin]:
    """One student's attempts: `ps1-1.ipynb` is Canvas's name for a second `ps1.ipynb`."""
    own = sorted(own, key=lambda pair: int(pair[0]["attachment"] or 0))
    originals = {fold(match["file"] or "") for match, _ in own} | {fold(f"{assignment}.ipynb")}
    attempts: list[dict[str, Matches]] = [{}]
    for match, entry in own:
        name = fold(match["file"] or match["text"])
        original = re.sub(r"-(\d+|[0-9a-f-]{36})(?=\.\w+$)", "", name)
        name = original if original in originals else name
        versions = attempts[-1].get(name)
        if versions and versions[0][0][0] != match[0]:
            attempts.append(
                {other: files for other, files in attempts[-1].items() if other != name}
            )
        attempts[-1].setdefault(name, []).append((match, entry))
    return [
        _canvas_handin([pair for files in attempt.values() for pair in files])
        for attempt in attempts
    ]


def _canvas_handin(files: Matches) -> Handin:
    last = max((match for match, _ in files), key=lambda match: int(match["attachment"] or 0))
    if last["anonymous"]:
        sender = Sender("canvas-anonymous", last["anonymous"], f"anon_{last['anonymous']}", "")
    else:
        sender = Sender("canvas", last["user"], f"{last['name'][:20]}_{last['user']}", last["name"])
    return Handin(
        sender,
        [((match["file"] or match["text"], *entry.parts[1:]), entry) for match, entry in files],
        sequence=int(last["attachment"]) if last["attachment"] else None,
        late=bool(last["late"] or last["anonymous_late"]),
        text_only=not last["attachment"],
    )


def _moodle_handins(matches: Matches) -> list[Handin]:
    names = {match["name"] for match, _ in matches}
    # Blind marking gives everyone the same name, in the site's language.
    is_blind = len(names) == 1 and len({match["id"] for match, _ in matches}) > 3
    handins: dict[Sender, Handin] = {}
    for match, entry in matches:
        name, number = match["name"], match["id"] or match["name"]
        if is_blind or re.fullmatch(r"Participant( \d+)?", name):
            sender = Sender("moodle", number, f"participant_{number}", "")
        else:
            sender = Sender("moodle", number, name, name)
        handin = handins.setdefault(sender, Handin(sender, text_only=True))
        path = tuple(part for part in (match["file"], *entry.parts[1:]) if part)
        handin.files.append((path or (match["plugin"],), entry))
        handin.text_only &= match["plugin"] != "file"
    return list(handins.values())


def _brightspace_handins(matches: Matches) -> list[Handin]:
    """A folder for each attempt, named with its time to the minute."""
    handins: dict[str, Handin] = {}
    for match, entry in matches:
        origin = match[0][: match.end("date")]
        if origin not in handins:
            sender = Sender("brightspace", match["user"], match["name"], match["name"])
            time = _brightspace_time(match["date"])
            sequence = int(f"{time:%Y%m%d%H%M}") if time else None
            handins[origin] = Handin(sender, sequence=sequence, time=time, origin=origin)
        path = tuple(filter(None, (match["file"], *entry.parts[1:])))
        handins[origin].files.append((path or ("file",), entry))
    return sorted(handins.values(), key=lambda handin: handin.sequence or 0)


def _brightspace_time(date: str) -> datetime | None:
    """The colon is often left out, and an unzip tool may put `_` in its place."""
    clock = re.fullmatch(r"(.*\d{4},?) (\d\d?)[:_]?(\d\d)(\s*[AP]M)?", date)
    try:
        return parse_time("{} {}:{}{}".format(*clock.groups(""))) if clock else None
    except CourseError:
        return None
