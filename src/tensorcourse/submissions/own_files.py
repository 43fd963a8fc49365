"""The student's files that their code names: helper modules and data. A worker gets copies."""

import posixpath
import re
from collections.abc import Mapping

from tensorcourse.submissions.bounds import MAX_OWN_BYTES, MAX_OWN_FILES, UnreadableError
from tensorcourse.submissions.listing import Entry
from tensorcourse.text import decode

# What Canvas and browsers add to the name of a file that they have seen before.
_RENUMBERED = re.compile(r"(?:-\d+| \(\d+\))(?=\.\w+$)")


def own_files(beside: Mapping[str, Entry], graded: str, code: str) -> dict[str, bytes]:
    """Those of `beside` whose name, kind or folder stands in the code or in a module it uses."""
    usable = {
        name: entry
        for name, entry in beside.items()
        if not (entry.problem or entry.leads_outside or ":" in name or name.endswith(".ipynb"))
    }
    waiting = {_RENUMBERED.sub("", name): entry for name, entry in usable.items()} | usable
    waiting.pop(graded, None)
    files: dict[str, bytes] = {}
    room = MAX_OWN_BYTES
    while code:
        named = [name for name in waiting if _is_named(name, posixpath.dirname(graded), code)]
        code = ""
        for name in sorted(named, key=lambda name: (not name.endswith(".py"), waiting[name].size)):
            entry = waiting.pop(name)
            if entry.size > room or len(files) == MAX_OWN_FILES:
                continue
            try:
                files[name] = entry.read()
            except UnreadableError:
                continue
            room -= entry.size
            code += decode(files[name]).text if name.endswith(".py") else ""
    return files


def _is_named(name: str, folder: str, code: str) -> bool:
    top = next((p for p in posixpath.relpath(f"/{name}", f"/{folder}").split("/") if p != ".."), "")
    stem, suffix = posixpath.splitext(top)
    return stem in code or (len(suffix) > 1 and suffix in code)
