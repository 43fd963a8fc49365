"""Recognise code that this Python rejects and a later one accepts."""

import re
import sys

# The version that brought it, and how it shows in a line that did not parse.
_NEWER = (
    ((3, 12), r"^\s*(?:async )?(?:def|class) \w+\[.+\]\s*[(:]|^\s*type \w+(?:\[.+\])? *="),
    # In an f-string's braces: its own kind of quote, or a backslash.
    ((3, 12), r"""(?i)\b(?:rf|fr?)(["'])(?:(?!\1).)*\{[^{}]*(?:\1[^{}]*\1|\\)[^{}]*\}"""),
    ((3, 14), r"^\s*except\*? [\w.]+(?:, *[\w.]+)+:"),
    ((3, 14), r"""(?<![\w"'])(?:rt|tr?)(["']).*\{.*\}.*\1"""),
    ((3, 15), r"^lazy (?:import|from) |[\[{]\*\*?\w+ for \w"),
)


def needed_version(line: str) -> str:
    """Such as "3.12", or "" where the line is wrong in every Python that we know of."""
    found = [v for v, sign in _NEWER if v > sys.version_info[:2] and re.search(sign, line[:500])]
    return "{}.{}".format(*max(found)) if found else ""
