"""Self-contained HTML pages. What a template is given is escaped, unless it says `safe`."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from tensorcourse.text import printable


def _with_code(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _markdown(text: str) -> Markup:
    """As Formgrader shows a comment. HTML in it stays text."""
    return Markup(MarkdownIt("js-default", {"breaks": True}).disable("image").render(text))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "with_code": _with_code,
        "markdown": _markdown,
        "number": lambda x: f"{round(x, 2):g}",
    }
    return environment


def render(template: str, **values: Any) -> str:
    return printable(_environment().get_template(template).render(values))
