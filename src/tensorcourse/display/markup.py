"""Words and layout, in the HTML that an untrusted notebook keeps: inline styles only.

Text takes the theme's colour and tints are translucent, so one picture suits light and dark.
"""

import html
import re
from collections.abc import Sequence
from itertools import zip_longest

from tensorcourse.display.picture import Picture

__all__ = [
    "AMBER",
    "BLUE",
    "GREEN",
    "GREY",
    "MONO",
    "MUTED",
    "RED",
    "above",
    "beside",
    "count",
    "div",
    "escape",
    "hue",
    "note",
    "preceded",
    "prose",
    "side_by_side",
]

BLUE, AMBER, GREEN, RED, GREY = "#3b8eea", "#e8930c", "#1fae7a", "#e8607a", "#888888"
_HUES = (BLUE, AMBER, GREEN, "#b06fe0", RED, "#22b5cc")
MONO = "font-family:Menlo,Consolas,monospace"
MUTED = "opacity:.7;font-size:11px"
_TERMINAL_WIDTH = 88


def hue(number: int) -> str:
    return _HUES[number % len(_HUES)]


def count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def escape(text: str) -> str:
    """Keep text as text. MathJax does not pair up delimiters that stand in separate elements."""
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(text, quote=False))


def div(style: str, *children: str) -> str:
    opening = f"<div style='{style}'>" if style else "<div>"
    return f"{opening}{''.join(children)}</div>"


def prose(text: str) -> Picture:
    """A sentence, in which backticks mark code."""
    marked_up = re.sub(
        r"`([^`]+)`", rf"<code style='{MONO};font-size:13px'>\1</code>", escape(text)
    )
    return Picture(div("font-size:14px;line-height:1.5;max-width:720px", marked_up), text)


def note(text: str) -> Picture:
    """Small print."""
    return Picture(div("opacity:.7;font-size:12px;line-height:1.5", escape(text)), text)


def preceded(sign: str, picture: Picture) -> Picture:
    """A picture with a sign before it, which stays with it when a row wraps."""
    mark = div("font-size:20px;line-height:28px;opacity:.7;padding-top:72px", escape(sign))
    html = div("display:flex;gap:26px;max-width:100%", mark.replace("-&gt;", "→"), picture.html)
    lines = picture.text.split("\n")
    signs = [""] * min(3, len(lines) - 1) + [sign]
    margin = [part.ljust(len(sign) + 4) for part in signs]
    return Picture(html, "\n".join(_join_columns([margin, lines])))


def side_by_side(blocks: Sequence[str]) -> str:
    """Blocks of HTML in a row that wraps."""
    return div("display:flex;flex-wrap:wrap;gap:14px 26px;align-items:flex-start", *blocks)


def beside(*pictures: Picture) -> Picture:
    """Pictures in a row that wraps, in both forms."""
    rows: list[list[list[str]]] = []
    room = 0
    for picture in pictures:
        lines = picture.text.split("\n")
        width = max(map(len, lines)) + 4
        if width > room:
            rows.append([])
            room = _TERMINAL_WIDTH + 4
        rows[-1].append([line.ljust(width) for line in lines])
        room -= width
    text = "\n\n".join("\n".join(_join_columns(row)) for row in rows)
    return Picture(side_by_side([picture.html for picture in pictures]), text)


def _join_columns(columns: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in columns]
    return [
        "".join(part.ljust(width) for part, width in zip(parts, widths, strict=True)).rstrip()
        for parts in zip_longest(*columns, fillvalue="")
    ]


def above(*pictures: Picture, gap: int = 12) -> Picture:
    """Pictures in a column, `gap` pixels apart. A wide gap is a blank line in the text."""
    style = f"display:flex;flex-direction:column;gap:{gap}px;max-width:100%;min-width:0"
    separator = "\n\n" if gap > 8 else "\n"
    return Picture(
        div(style, *(picture.html for picture in pictures)),
        separator.join(picture.text for picture in pictures if picture.text),
    )
