"""Plain text that is read, printed or stored."""

import codecs
import json
import re
import textwrap
from functools import lru_cache
from typing import NamedTuple

# Control characters would act on a terminal, and lone surrogates cannot be written as UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class Decoded(NamedTuple):
    text: str
    encoding: str
    had_byte_order_mark: bool


def decode(content: bytes) -> Decoded:
    """The text of a file that someone saved, in any form of Unicode or in Windows-1252."""
    from bs4 import UnicodeDammit

    if not content:
        return Decoded("", "utf-8", False)  # The library would log a warning.
    # Named in order, so that no statistical guess ever decides how an answer is read.
    found = UnicodeDammit(
        content, user_encodings=[json.detect_encoding(content), "cp1252", "latin-1"]
    )
    encoding = codecs.lookup(found.original_encoding or "utf-8").name
    return Decoded(found.unicode_markup or "", encoding, bool(found.detector.sniffed_encoding))


def printable(text: str) -> str:
    """Tabs and line breaks stay."""
    return _UNPRINTABLE.sub("\ufffd", text)


@lru_cache(maxsize=128)
def folded(headline: str, message: str) -> str:
    """A verdict for nbgrader's pages, which do not wrap lines. An empty line ends the diagnosis."""
    explanation, _, details = message.partition("\n")
    wrapped = textwrap.fill(explanation, 100, break_long_words=False, break_on_hyphens=False)
    return f"{headline}\n{wrapped}\n\n{details}".rstrip()
