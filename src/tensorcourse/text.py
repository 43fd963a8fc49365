"""Make text from students safe to print and to store."""

import re

# Control characters would act on a terminal, and lone surrogates cannot be written as UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Tabs and line breaks stay."""
    return _UNPRINTABLE.sub("\ufffd", text)
