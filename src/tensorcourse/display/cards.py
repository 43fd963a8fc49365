"""The panel that verdicts, hints and progress are shown in."""

import html

from tensorcourse.display.markup import MONO, div, escape
from tensorcourse.text import printable


def code_block(text: str) -> str:
    style = f"{MONO};font-size:13px;line-height:1.4;white-space:pre-wrap;overflow-wrap:anywhere"
    return div(style, escape(printable(text)))


def card(colour: str, title: str, *blocks: str) -> str:
    style = (
        f"border-left:4px solid {colour};background:{colour}14;padding:10px 14px;margin:4px 0;"
        "display:flex;flex-direction:column;gap:10px;line-height:1.5"
    )
    return div(style, div("font-size:15px;font-weight:700", escape(title)), *blocks)


def link(address: str, text: str) -> str:
    style = "text-decoration:underline"
    return f"<a href='{html.escape(address)}' style='{style}'>{escape(text)}</a>"
