"""Plain text that is printed or stored."""

import re
import textwrap

# Control characters would act on a terminal, and lone surrogates cannot be written as UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Tabs and line breaks stay."""
    return _UNPRINTABLE.sub("\ufffd", text)


def folded(headline: str, message: str) -> str:
    """A verdict for nbgrader's pages, which do not wrap lines. An empty line ends the diagnosis."""
    explanation, _, details = message.partition("\n")
    wrapped = textwrap.fill(explanation, 100, break_long_words=False, break_on_hyphens=False)
    return f"{headline}\n{wrapped}\n\n{details}".rstrip()
