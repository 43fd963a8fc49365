"""The learner's lines, each with what it came to in a replay."""

import ast
from collections.abc import Iterator, Sequence
from typing import Any

from tensorcourse.exercise.values import Array, Opaque
from tensorcourse.judging.locating.edits.edit import Code, Site, called_name
from tensorcourse.judging.locating.edits.statement_edits import is_discarded
from tensorcourse.judging.locating.replay import Place, Seen
from tensorcourse.judging.wording import brief_value

_MAX_ROWS = 14
_WIDTH = 44


def listing(
    codes: Sequence[Code], marked: Sequence[Place], *, shows_memory: bool
) -> list[dict[str, Any]]:
    """Rows in the order of the source. A long answer is cut down to what is near the marks."""
    rows = [row for code in codes for row in _rows(code, marked, shows_memory)]
    centres = [index for index, row in enumerate(rows) if row["mark"]] or [len(rows) - 1]
    nearest = sorted(
        range(len(rows)), key=lambda at: min(abs(at + 1 - centre) for centre in centres)
    )
    return [rows[index] for index in sorted(nearest[:_MAX_ROWS])]


def _rows(code: Code, marked: Sequence[Place], shows_memory: bool) -> Iterator[dict[str, Any]]:
    definition = code.definition
    whole, statements = definition.tree.body[0], [n for n in code.nodes if isinstance(n, ast.stmt)]
    results = {node.lineno: site for node in statements[::-1] if (site := _result(code, node))}
    docstrings = {
        number
        for node in statements
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        for number in range(node.lineno, (node.end_lineno or 0) + 1)
    }
    margin = " " * (len(top := definition.line(whole.lineno)) - len(top.lstrip()))
    for number in range(whole.lineno, (whole.end_lineno or 0) + 1):
        text, place = definition.line(number), (definition.filename, number)
        is_code = text.strip() and not text.lstrip().startswith("#") and number not in docstrings
        if is_code or place in marked:
            yield {
                "line": number,
                "code": text.removeprefix(margin)[:200],
                "mark": marked.index(place) + 1 if place in marked else 0,
                **_facts(results.get(number), shows_memory),
                **({"remark": "raises the error"} if place == code.replay.raised_at else {}),
            }


def _result(code: Code, node: Any) -> Site | None:
    """The expression whose value says most about a statement."""
    match node:
        case ast.AugAssign():
            return Site(code, node)
        case ast.Expr(ast.Call(ast.Attribute(attr="append"), [value])) | ast.Expr(
            ast.Yield(ast.expr() as value)
        ):
            return Site(code, value)
        case ast.Expr(value):
            site = Site(code, value)
            return None if site.kind == "NoneType" or called_name(value) == "print" else site
        case (
            ast.Assign(value=value)
            | ast.AnnAssign(value=ast.expr() as value)
            | ast.Return(ast.expr() as value)
        ):
            return None if isinstance(value, ast.Constant) else Site(code, value)
        case ast.If(test) | ast.While(test):
            return Site(code, test)
    return None


def _facts(site: Site | None, shows_memory: bool) -> dict[str, str]:
    if site is None or (seen := site.seen) is None:
        return {}
    if isinstance(first := seen.values[0], Opaque) and site.kind not in ("dtype", "device"):
        return {}
    remark = ""
    if isinstance(site.parent, ast.Expr) and is_discarded(site):
        remark = "never used"
    elif shows_memory and site.kind in ("tensor", "array"):
        remark = f"in the memory of {seen.shares}" if seen.shares else "in new memory"
    form = f"{first.shape} {first.dtype}" if isinstance(first, Array) else ""
    return {"form": form, "values": _values(seen), "remark": remark}


def _values(seen: Seen) -> str:
    texts = [brief_value(value, _WIDTH) for value in seen.values]
    if len(set(texts)) == 1 and seen.count == len(texts):
        return texts[0] + f" ({seen.count} times)" * (seen.count > 1)
    while len(texts) > 1 and len(", then ".join(texts)) > _WIDTH:
        texts.pop()
    return ", then ".join(texts + ["..."] * (seen.count > len(texts)))
