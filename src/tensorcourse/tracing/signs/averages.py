"""Averages over a pass that weigh the samples wrongly."""

import ast
from collections import defaultdict

from tensorcourse.tracing.history import History, Op
from tensorcourse.tracing.signs.sightings import Sighting, Sightings, is_loss, sign
from tensorcourse.tracing.sites import Site


def _is_a_batch_mean(op: Op) -> bool:
    averages = op.name == "mean" or (is_loss(op) and op.kwargs.get("reduction") == "mean")
    return averages and bool(op.outputs) and op.inputs[0].ndim > 0 and op.result.size == 1


@sign("mean_of_means")
def batch_means_averaged(history: History) -> Sightings:
    means: dict[Site, list[Op]] = defaultdict(list)
    for op in filter(_is_a_batch_mean, history.ops):
        means[op.site if op.site.loops else op.called_from or op.site].append(op)
    for site, (first, *others) in means.items():
        full = first.inputs[0].shape[0]
        short = next((op for op in others if op.inputs[0].shape[0] != full), None)
        if short is None or short.inputs[0].shape[0] > full:
            continue
        # While training, the average is only a rough report of a moving target.
        if any(op.name == "backward" and first.time < op.time < short.time for op in history.ops):
            continue
        if total := _plain_average(site):
            yield Sighting(
                total,
                short.time,
                f"`{total.code}` gives the mean of a batch of {short.inputs[0].shape[0]} as much "
                f"weight as the mean of a batch of {full}.",
            )


def _holds_unweighted(node: ast.AST, wanted: set[object]) -> bool:
    """Whether an expression holds one of these nodes or variables, and multiplies nothing."""
    parts = list(ast.walk(node))
    holds = any(getattr(part, "id", part) in wanted for part in parts)
    return holds and not any(isinstance(part, ast.Mult) for part in parts)


def _plain_average(mean: Site) -> Site | None:
    """Where what a loop collected from this mean is averaged with no weights."""
    if not mean.loops:
        return None
    loop, names = mean.loops[0], set(map(mean.source.text, mean.targets))
    totals: set[object] = set() if isinstance(loop, ast.For) else {loop, *names}
    for node in ast.walk(loop):
        match node:
            case ast.AugAssign(ast.Name(name), ast.Add(), added):
                pass
            case ast.Call(ast.Attribute(ast.Name(name), "append"), [added]):
                pass
            case _:
                continue
        if _holds_unweighted(added, {mean.node, *names}):
            totals.add(name)
    for node in ast.walk(mean.scope):
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
            if _holds_unweighted(node.left, totals):
                return mean.source.site(node)
        elif isinstance(node, ast.Call) and node is not mean.node:
            averages = ast.unparse(node.func).endswith("mean")
            if averages and _holds_unweighted(node, totals):
                return mean.source.site(node)
    return None


@sign("wrong_count")
def divided_by_the_whole_dataset(history: History) -> Sightings:
    for this in history.passes:
        seen, loop = sum(this.sizes), this.site.node
        if not (this.finished and this.batch_size and 0 < seen < (this.samples or 0)):
            continue
        names = {b.name for b in history.bindings if b.identity == this.dataset}
        names |= {f"{ast.unparse(loop.iter)}.dataset"} if isinstance(loop, ast.For) else set()
        for node in ast.walk(this.site.scope):
            match node:
                case ast.BinOp(_, ast.Div(), ast.Call(ast.Name("len"), [counted])):
                    name = ast.unparse(counted)
                    if name in names and node.lineno > this.site.line:
                        message = f"`len({name})` is {this.samples}, but the loader gives {seen}."
                        yield Sighting(this.site.source.site(node), this.time, message)
