"""Shapes that broadcast without complaint, and pair the wrong numbers."""

from itertools import permutations

from tensorcourse.tracing.history import History, Op, Value
from tensorcourse.tracing.lineage import PRODUCTS, REDUCTIONS, RESHAPES, dims_of
from tensorcourse.tracing.signs.sightings import (
    ARITHMETIC,
    COMPARISONS,
    LOGIC,
    Sighting,
    Sightings,
    calls,
    elementwise,
    is_loss,
    made_by,
    on_its_own,
    on_line,
    quoted,
    sign,
    subject,
)

_PAIRWISE = ARITHMETIC | COMPARISONS | LOGIC
_LOSSES = ("mse_loss", "l1_loss", "smooth_l1_loss", "huber_loss", "poisson_nll_loss", "kl_div")
_SHOWS = {"repr", "format", "tolist", "numpy", "backward", "changed"}


@sign("accidental_broadcast")
def column_meets_vector(history: History) -> Sightings:
    for op in calls(history, *_PAIRWISE, *_LOSSES):
        for column, vector in permutations(op.inputs, 2):
            n = vector.size
            if n < 2 or column.shape != (n, 1) or vector.shape != (n,):
                continue
            if is_loss(op) or (op.written and not _wants_all_pairs(op, column, vector)):
                yield Sighting(
                    op.site,
                    op.time,
                    f"{quoted(op, column)} is {column.shape} and {quoted(op, vector)} is "
                    f"{vector.shape}, so {subject(op)} works on all {n} x {n} pairs, not on {n}."
                    + _where_it_became_a_column(column, op),
                )


def _where_it_became_a_column(column: Value, op: Op) -> str:
    maker = column.back(on_its_own).op
    where = on_line(maker.site, op.site) if maker and maker.written else ""
    return f" The column comes from `{maker.site.code}`{where}." if maker and where else ""


def _reshapes(op: Op) -> bool:
    return op.name in RESHAPES or (op.name == "getitem" and op.inputs[0].size == op.result.size)


def _origin(value: Value) -> Value:
    return value.back(lambda op: on_its_own(op) or _reshapes(op))


def _from_a_model(value: Value) -> bool:
    def keeps_samples(op: Op) -> bool:
        return elementwise(op) or _reshapes(op) or op.name in ("argmax", "max", "gather", "softmax")

    return any(made_by(v, "linear", *PRODUCTS) for v in value.ancestors(keeps_samples))


def _wants_all_pairs(op: Op, column: Value, vector: Value) -> bool:
    origins = _origin(column), _origin(vector)
    one, other = (made_by(origin, "linear") for origin in origins)
    one_scorer = one and other and one.inputs[1].memory is other.inputs[1].memory
    if origins[0] is origins[1] or one_scorer:
        return True
    predicted, other_predicted = _from_a_model(column), _from_a_model(vector)
    if not predicted and made_by(vector.back(on_its_own), "arange", "linspace"):
        return True
    uses = [(use, read) for use, read in op.result.uses(elementwise) if use.name not in _SHOWS]
    averaged = any(_averages(use) for use, _ in uses)
    as_matrix = any(use.written and _treats_as_matrix(use, read) for use, read in uses)
    differs = op.name in ("sub", "eq", "ne")
    ranks = op.name in ("lt", "le", "gt", "ge")
    stood_up = column.back(on_its_own).op
    if not (stood_up and _reshapes(stood_up) and stood_up.inputs[0].ndim == 1):
        # Nobody asked for a column: a layer, `keepdim` or `gather` left it so.
        if predicted:
            return as_matrix and not differs
        computed = column.op is not None and bool(column.op.inputs)
        return as_matrix or ranks or not (averaged or differs or computed)
    if as_matrix or ranks or not averaged:
        return True
    if stood_up.site.statement is op.site.statement:
        return not differs or predicted == other_predicted
    return False


def _averages(use: Op) -> bool:
    return is_loss(use) or (use.name in REDUCTIONS and dims_of(use) is None)


def _treats_as_matrix(use: Op, read: Value) -> bool:
    if not (elementwise(use) or is_loss(use)):
        return read.ndim == 2 and not _averages(use)
    # It meets a table that did not come from broadcasting too.
    others = [other for other in use.inputs if other is not read]
    tables = [v for other in others for v in other.ancestors(elementwise) if v.shape == read.shape]
    return any(table.op is None or not elementwise(table.op) for table in tables)


@sign("lost_keepdim")
def reduction_meets_the_wrong_axis(history: History) -> Sightings:
    failed = [op for op in history.ops[-1:] if op.name in _PAIRWISE and not op.outputs]
    for op in [*calls(history, *_PAIRWISE), *failed]:
        for small, large in permutations(op.inputs, 2):
            if not (op.written and 0 < small.ndim < large.ndim and large.shape[-1] > 1):
                continue
            reduced = small.back(on_its_own)
            reduction = made_by(reduced, *REDUCTIONS)
            if reduction is None or not _misplaced(reduction, small, large):
                continue
            # Scaling both rows and columns, as of a graph's adjacency matrix, uses both forms.
            if any(_reshapes(use) for use, _ in reduced.uses(on_its_own) if use.outputs):
                continue
            yield Sighting(
                reduction.site,
                reduction.time,
                f"{subject(reduction)} drops an axis and is {reduced.shape}. Against "
                f"{quoted(op, large)} {large.shape}{on_line(op.site, reduction.site)}, its values "
                f"line up with the last {'axis' if small.ndim == 1 else 'axes'}, which is not "
                "where they came from.",
            )


def _misplaced(reduction: Op, small: Value, large: Value) -> bool:
    source, dims = reduction.inputs[0], dims_of(reduction)
    if not dims or small.size == 1 or sorted(dims) == list(range(len(dims))):
        return False
    if source.axes == large.axes:
        return True

    def same(dim: int, other: int) -> bool:
        pairs = zip(small.axes[dim], large.axes[other], strict=False)
        return any(mine.matches(theirs) for mine, theirs in pairs)

    return same(0, 0) and not same(0, large.ndim - small.ndim)
