"""Passes over data that miss samples, repeat them, or count them wrongly."""

import ast
from itertools import pairwise

from tensorcourse.tracing.history import Event, History, Pass
from tensorcourse.tracing.signs.sightings import (
    Sighting,
    Sightings,
    called,
    made_by,
    on_line,
    sign,
)
from tensorcourse.tracing.sites import Site


def _events(history: History, kind: str) -> list[Event]:
    return [event for event in history.events if event.kind == kind]


@sign("new_iterator")
def loader_restarts(history: History) -> Sightings:
    last: dict[tuple[Site, int], Pass] = {}
    for this in history.passes:
        before = last.get((this.site, this.loader))
        last[this.site, this.loader] = this
        if before is None or any(len(p.sizes) != 1 or p.finished for p in (before, this)):
            continue
        # One look in each epoch is a preview, and one batch may be all that there is.
        between = [p for p in history.passes if before.time < p.time < this.time]
        if any(len(p.sizes) > 1 for p in between) or this.sizes[0] == this.samples:
            continue
        if not this.shuffled and this.batches != before.batches:
            continue
        effect = "shuffles anew and takes one batch, so no pass is ever completed"
        effect = effect if this.shuffled else "gets the same first batch"
        code = this.site.code if isinstance(this.site.node, ast.Call) else "This loop"
        code = code if code == "This loop" else f"`{code}`"
        message = f"{code} starts the loader again each time it runs: every step {effect}."
        yield Sighting(this.site, before.time, message)


@sign("new_iterator")
def iterable_restarts(history: History) -> Sightings:
    for before, this in pairwise(_events(history, "restart")):
        site = this.site
        if before.site is not site or before.details != this.details:
            continue
        names = {node.id for node in site.variables if isinstance(node, ast.Name)}
        changed = {
            ast.unparse(node.value if isinstance(node, ast.Attribute) else node)
            for node in ast.walk(site.loops[0])
            if isinstance(node, ast.Name | ast.Attribute)
            if isinstance(node.ctx, ast.Store) or called("^pop|remove", getattr(node, "attr", ""))
        }
        if not names & changed:
            message = f"`{site.code}` starts from the beginning in every round of the loop, "
            yield Sighting(site, before.time, message + "so it never gets past the first item.")


def _where_made(history: History, identities: list[int], before: int) -> Site | None:
    made = [b for b in history.bindings if b.identity in identities and b.time < before]
    last = [b for b in made if not b.is_argument and b.kind == made[-1].kind]
    return last[0].site if last else None


@sign("state_between_passes")
def second_pass_is_empty(history: History) -> Sightings:
    full: dict[int, Pass] = {}
    for this in history.passes:
        if this.sizes:
            full[this.loader] = this
        elif this.finished and this.loader in full:
            site = _where_made(history, this.iterators, this.time) or this.stream or this.site
            yield Sighting(
                site,
                this.time,
                f"The first pass over the loader{on_line(this.site, site)} uses up what it draws "
                f"from: it gets {len(full[this.loader].sizes)} batches, and the next gets none.",
            )
    for event in _events(history, "used_up"):
        site = _where_made(history, [event.details["identity"]], event.time) or event.site
        yield Sighting(
            site,
            event.time,
            f"`{event.details['name']}` is an iterator, which one pass uses up. The next time, the "
            f"loop{on_line(event.site, site)} gets nothing.",
        )


@sign("state_between_passes")
def batch_kept_on_self(history: History) -> Sightings:
    first: dict[int, Event] = {}
    for event in _events(history, "own_pass"):
        start = first.setdefault(event.details["owner"], event)
        for name, length in event.details["lists"].items():
            nodes = list(ast.walk(event.site.scope))
            mentions = [n for n in nodes if isinstance(n, ast.Attribute) and n.attr == name]
            sites = sorted(map(event.site.source.site, mentions), key=lambda site: site.line)
            handed_out = any(isinstance(n, ast.Yield) for site in sites for n in site.around)
            filled = [site for site in sites if getattr(site.around[1], "attr", "") == "append"]
            left_over = length and start.details["lists"].get(name) == 0
            if left_over and handed_out and filled and filled[0] is sites[0]:
                yield Sighting(
                    filled[0],
                    event.time,
                    f"`{filled[0].code}` still holds {length} from the last pass when the next "
                    "one starts, and hands them out again.",
                )


@sign("class_weights")
def too_few_weights(history: History) -> Sightings:
    for event in _events(history, "sampler"):
        weights, value = event.details["weights"], event.details["value"]
        samples = event.details.get("samples")
        if samples is None:
            # With no loader to ask, a draw for each sample shows how many there are.
            counted = [made_by(v, "bincount", "unique") for v in value.ancestors()] if value else []
            sizes, draws = [op.inputs[0].size for op in counted if op], event.details["draws"]
            samples = (
                draws if draws in sizes or called(r"[,=] *len\(\w+\)", event.site.code) else None
            )
        if samples and weights < samples:
            yield Sighting(
                event.site,
                event.time,
                f"The sampler has {weights} weights for {samples} samples, so it only ever draws "
                f"the first {weights}.",
            )


@sign("unsharded_stream")
def workers_repeat_each_other(history: History) -> Sightings:
    for this in history.passes:
        batches = this.batches
        if not this.stream or this.workers < 2 or len(batches) < 2:
            continue
        # A stream that does ask for its share may just hold equal samples.
        asks = called("get_worker_info", this.stream.source.lines)
        if batches[0] and batches[0] == batches[1] and not (asks and batches[0] == batches[-1]):
            yield Sighting(
                this.stream,
                this.time,
                f"Each of the loader's {this.workers} workers runs this `__iter__` in full, so "
                f"every sample arrives {this.workers} times.",
            )
