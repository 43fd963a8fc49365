"""Softmax and argmax along an axis that does not hold the classes, and softmax too often."""

from tensorcourse.tracing.history import History, Op, Value
from tensorcourse.tracing.lineage import PRODUCTS, REDUCTIONS, dims_of, role
from tensorcourse.tracing.signs.sightings import (
    Sighting,
    Sightings,
    blamed,
    called,
    calls,
    made_by,
    on_its_own,
    on_line,
    purpose,
    quoted,
    rearranges,
    sign,
    subject,
)

_CHOOSES = ("argmax", "argmin", "max")
_SCORES, _PREDICTIONS = "logit|score|prob|out", "pred|label|action|guess|y_?hat"


def _features_elsewhere(value: Value, dim: int) -> bool:
    """Whether a layer put its outputs along another axis, and this one counts samples."""
    features = [d for d in range(value.ndim) if role(value, d) == "features"]
    if not features or dim in features:
        return False
    return role(value, dim) == "samples" or features[-1] == value.ndim - 1


def _class_dim(use: Op, read: Value) -> int | None:
    """The axis along which a later call takes these numbers to be alternatives."""
    if not use.outputs or use.inputs[0] is not read:
        return None
    if use.name == "nll_loss":
        return 1
    if use.name in ("multinomial", *PRODUCTS):
        return read.ndim - 1
    if use.name == "topk":
        dim = use.argument(2, "dim")
        return int(-1 if dim is None else dim) % read.ndim
    dims = dims_of(use) if use.name in (*_CHOOSES, "gather") else None
    return dims[0] if dims else None


@sign("wrong_dim")
def softmax_across_samples(history: History) -> Sightings:
    for op in calls(history, "softmax", "log_softmax"):
        source, dims = op.inputs[0], dims_of(op)
        if not dims or sum(size > 1 for size in source.shape) < 2:
            continue
        if any(use.name == op.name and dims_of(use) != dims for use in source.readers):
            continue
        dim, uses = dims[0], list(op.result.uses(on_its_own))
        start = f"{subject(op)} makes the numbers add up to 1 along dim {dim} of {source.shape}"
        wanted = [(use, d) for use, read in uses if (d := _class_dim(use, read)) is not None]
        if wanted and all(d != dim for _, d in wanted):
            use, other = wanted[0]
            later = f"`{use.site.code}`{on_line(use.site, blamed(op))}"
            yield Sighting(
                blamed(op), op.time, f"{start}, but {later} reads them along dim {other}."
            )
        elif not wanted and not (op.name == "softmax" and _weighs(op)):
            if _features_elsewhere(source, dim):
                message = f"{start}, across the samples. The layer's outputs lie along another dim."
                yield Sighting(blamed(op), op.time, message)
            elif _is_a_table(source, dims) and (
                called("logit", op.text(source)) or called("prob", purpose(op.site))
            ):
                yield Sighting(op.site, op.time, f"{start}: down each column, not along each row.")


def _is_a_table(source: Value, dims: tuple[int, ...]) -> bool:
    """Whether dim 0 is chosen of a matrix whose rows, by custom, are the samples."""
    return dims == (0,) and source.ndim == 2 and role(source, 0) != "features"


def _weighs(softmax: Op) -> bool:
    """Whether its result becomes the weights of a sum, which may run along any axis."""
    uses = softmax.result.uses(lambda op: on_its_own(op) or rearranges(op))
    return any(use.name in ("mul", "einsum", *PRODUCTS) and not on_its_own(use) for use, _ in uses)


def _compared_with_labels(indices: Value) -> Op | None:
    for use, read in indices.uses(rearranges):
        others = [value for value in use.inputs if value is not read and value.size > 1]
        if use.name in ("eq", "ne") and others and not made_by(others[0], "arange", *REDUCTIONS):
            return use
    return None


@sign("wrong_dim")
def choice_across_samples(history: History) -> Sightings:
    for op in calls(history, *_CHOOSES):
        source, dims = op.inputs[0], dims_of(op)
        if not dims or not op.written or sum(size > 1 for size in source.shape) < 2:
            continue
        if any(use.name == op.name and dims_of(use) != dims for use in source.readers):
            continue
        plain = _is_a_table(source, dims) and called(_SCORES, op.text(source))
        if not (plain or _features_elsewhere(source, dims[0])):
            continue
        if _compared_with_labels(op.outputs[-1]) or called(_PREDICTIONS, purpose(op.site)):
            yield Sighting(
                op.site,
                op.time,
                f"{subject(op)} chooses along dim {dims[0]} of {source.shape}: it finds a row "
                "for each class, where a prediction is a class for each row.",
            )


@sign("missing_dim")
def choice_in_the_whole_batch(history: History) -> Sightings:
    for op in calls(history, "argmax", "argmin"):
        source = op.inputs[0]
        if dims_of(op) or sum(size > 1 for size in source.shape) < 2:
            continue
        unravels = any(
            use.name in ("floordiv", "mod", "unravel_index") for use in op.result.readers
        )
        named = called(_PREDICTIONS, purpose(op.site)) and not unravels
        if named or _compared_with_labels(op.result):
            yield Sighting(
                op.site,
                op.time,
                f"{subject(op)} has no `dim`, so it gives one position among all {source.size} "
                f"numbers of {quoted(op, source)} {source.shape}, not one for each row.",
            )


_APPLIES = {
    "cross_entropy": "softmax",
    "softmax": "softmax",
    "log_softmax": "softmax",
    "binary_cross_entropy_with_logits": "sigmoid",
}


@sign("softmax_twice")
def probabilities_as_scores(history: History) -> Sightings:
    def keeps_probabilities(op: Op) -> bool:
        return rearranges(op) or op.name == "dropout"

    for op in calls(history, *_APPLIES):
        squash = _APPLIES[op.name]
        first = made_by(op.inputs[0].back(keeps_probabilities), squash)
        if first is None or (first.site is op.site and not first.layer):
            continue
        # With the raw scores at hand under a name of their own, the slip is in passing the others.
        raw = first.text(first.inputs[0])
        at_hand = raw.isidentifier() and raw not in purpose(first.site) and not first.layer
        site = op.site if at_hand and first.site.scope is op.site.scope else blamed(first)
        yield Sighting(
            site,
            first.time,
            f"{subject(first)}{on_line(blamed(first), site)} gives probabilities, and "
            f"`{op.site.code}`{on_line(op.site, site)} applies {squash} to them again.",
        )


@sign("missing_step")
def probabilities_without_their_log(history: History) -> Sightings:
    for op in calls(history, "nll_loss"):
        if first := made_by(op.inputs[0].back(rearranges), "softmax"):
            yield Sighting(
                blamed(first),
                first.time,
                f"{subject(first)} gives probabilities, but `{op.site.code}`"
                f"{on_line(op.site, blamed(first))} expects their logs.",
            )
