"""Follow each axis from an operation's inputs to its result.

Where no rule fits, the result keeps fresh axes, about which no sign has anything to say.
"""

import math

from tensorcourse.tracing.history import Axes, Axis, Op, Value

REDUCTIONS = {"sum", "mean", "prod", "max", "min", "amax", "amin", "argmax", "argmin", "std", "var"}
REDUCTIONS |= {"norm", "vector_norm", "median", "logsumexp", "any", "all", "nansum", "nanmean"}
REDUCTIONS |= {"count_nonzero", "mode", "std_mean", "var_mean", "aminmax"}
RESHAPES = {"reshape", "view", "flatten", "unflatten", "squeeze", "unsqueeze", "ravel", "view_as"}
RESHAPES |= {"reshape_as"}
PERMUTES = {"permute", "transpose", "t", "T", "mT", "movedim", "moveaxis", "swapaxes", "swapdims"}
PRODUCTS = {"matmul", "mm", "bmm", "mv"}
_PER_SAMPLE = ("pool", "interpolate", "pad", "embedding", "one_hot")


def fresh_axes(shape: tuple[int, ...]) -> Axes:
    return tuple((Axis(size),) if size != 1 else () for size in shape)


def dims_of(op: Op) -> tuple[int, ...] | None:
    """The dims that a reduction or a softmax was told to work along; None if it was not told."""
    is_norm = op.name in ("norm", "vector_norm")
    given = op.argument(2 if is_norm else 1, "dim", "axis")
    dims = given if isinstance(given, tuple | list) else (given,)
    if not dims or any(type(dim) is not int for dim in dims):
        return None
    return tuple(dim % max(op.inputs[0].ndim, 1) for dim in dims)


def role(value: Value, dim: int) -> str:
    """What runs along a dim, if all the axes merged into it agree."""
    roles = {axis.role for axis in value.axes[dim]}
    return "samples" if roles == {"samples", ""} else roles.pop() if len(roles) == 1 else ""


def follow_axes(op: Op) -> None:
    if not op.inputs:
        return
    for result in op.outputs:
        axes = _axes(op, op.inputs[0], result)
        if axes is not None and tuple(map(_size, axes)) == result.shape:
            result.axes = axes


def _size(axes: tuple[Axis, ...]) -> int:
    return math.prod(axis.size for axis in axes)


def _axes(op: Op, source: Value, result: Value) -> Axes | None:
    name = op.name
    if name in RESHAPES:
        return regrouped(source.axes, result.shape)
    if name in PERMUTES:
        by_stride = dict(
            zip(zip(source.shape, source.layout[1:], strict=True), source.axes, strict=True)
        )
        return tuple(by_stride[key] for key in zip(result.shape, result.layout[1:], strict=True))
    if name in REDUCTIONS and len(op.inputs) == 1:
        dims = dims_of(op) or range(source.ndim)
        kept = [() if dim in dims else axes for dim, axes in enumerate(source.axes)]
        if result.ndim == source.ndim:
            return tuple(kept)
        return tuple(axes for dim, axes in enumerate(kept) if dim not in dims)
    if name == "linear" or name.startswith("conv"):
        return _layer(name, source, result)
    if name in PRODUCTS:
        return _product(source, op.inputs[1], result)
    if name == "getitem":
        return _indexed(source, op.args[1], result)
    if name in ("repeat", "tile", "repeat_interleave", "expand", "expand_as"):
        return _repeated(name, source, result)
    if name == "stack":
        dim = (op.argument(1, "dim") or 0) % result.ndim
        return (*source.axes[:dim], result.axes[dim], *source.axes[dim:])
    if name == "cat" and len({value.shape for value in op.inputs}) == 1 < len(op.inputs):
        dim = (op.argument(1, "dim", "axis") or 0) % result.ndim
        joined = (Axis(len(op.inputs)), *source.axes[dim])
        return (*source.axes[:dim], joined, *source.axes[dim + 1 :])
    if any(word in name for word in _PER_SAMPLE) or name in ("cat", "split", "chunk", "narrow"):
        return _where_sizes_agree(source.axes, result.axes)
    if name in ("embedding_bag", "cross_entropy", "nll_loss", "bincount", "unique", "nonzero"):
        return None
    if name == "einsum":
        return _by_letters(op, result)
    return _broadcast([value for value in op.inputs if value.ndim <= result.ndim], result)


def regrouped(axes: Axes, shape: tuple[int, ...]) -> Axes | None:
    """The same axes in the same order, merged or split to fit the shape."""
    waiting = [axis for merged in axes for axis in merged]
    result = []
    for size in shape:
        merged: list[Axis] = []
        while size > 1 and waiting:
            axis = waiting.pop(0)
            if size % axis.size and axis.size % size:
                return None
            if axis.size > size:
                waiting.insert(0, Axis(axis.size // size))
                axis = Axis(size)
            merged.append(axis)
            size //= axis.size
        result.append(tuple(merged))
    return tuple(result)


def _layer(name: str, source: Value, result: Value) -> Axes:
    if name == "linear":
        dim, batched = result.ndim - 1, source.ndim > 1
    else:
        dim = result.ndim - int(name[-2]) - 1
        batched = dim == 1
    for axis in source.axes[0] if batched else ():
        axis.role = axis.role or "samples"
    kept = _where_sizes_agree(source.axes, result.axes)
    for axis in result.axes[dim]:
        axis.role = "features"
    return (*kept[:dim], result.axes[dim], *kept[dim + 1 :])


def _product(left: Value, right: Value, result: Value) -> Axes:
    if right.ndim == 1:
        return left.axes[:-1]
    if left.ndim == 1:
        return (*right.axes[:-2], right.axes[-1])
    if right.learned and right.ndim == 2:
        return _layer("linear", left, result)
    outer = max(left, right, key=lambda value: value.ndim)
    return (*outer.axes[:-2], left.axes[-2], right.axes[-1])


def _indexed(source: Value, index: object, result: Value) -> Axes | None:
    parts = list(index) if isinstance(index, tuple) else [index]
    if isinstance(index, Value) and index.is_integer:
        return (*index.axes, *source.axes[1:])
    if isinstance(index, Value) and index.ndim == 1:
        return (result.axes[0], *source.axes[1:])
    if not all(part in (None, ...) or isinstance(part, int | slice) for part in parts):
        return None
    at = parts.index(...) if ... in parts else len(parts)
    taken = sum(part not in (None, ...) for part in parts)
    parts[at : at + 1] = [slice(None)] * (source.ndim - taken)
    old = iter(source.axes)
    kept = [(() if part is None else next(old), part) for part in parts]
    return _where_sizes_agree(tuple(a for a, part in kept if type(part) is not int), result.axes)


def _where_sizes_agree(old: Axes, fresh: Axes) -> Axes:
    """Dim by dim from the left. A dim that was cut or joined is a new axis in the old role."""
    for before, after in zip(old, fresh, strict=False):
        if len(before) == len(after) == 1:
            after[0].role = before[0].role
    pairs = zip(old, fresh, strict=False)
    return (*(a if _size(a) == _size(b) else b for a, b in pairs), *fresh[len(old) :])


def _repeated(name: str, source: Value, result: Value) -> Axes:
    old = ((),) * (result.ndim - source.ndim) + source.axes
    axes = []
    for before, size in zip(old, result.shape, strict=False):
        copies = (Axis(size // _size(before), "copies"),) if size != _size(before) else ()
        axes.append(before + copies if name == "repeat_interleave" else copies + before)
    return tuple(axes)


def _by_letters(op: Op, result: Value) -> Axes | None:
    operands, arrow, wanted = str(op.args[0]).replace(" ", "").partition("->")
    if not arrow or "." in operands:
        return None
    letters: dict[str, tuple[Axis, ...]] = {}
    for word, value in zip(operands.split(","), op.inputs, strict=False):
        letters = dict(zip(word, value.axes, strict=True)) | letters
    return tuple(letters[letter] for letter in wanted)


def _broadcast(inputs: list[Value], result: Value) -> Axes:
    axes = []
    for dim in range(-result.ndim, 0):
        fitting = [v for v in inputs if v.ndim >= -dim and v.shape[dim] == result.shape[dim]]
        # The fullest operand knows best, and one with a history better than one without.
        best = max(
            fitting, key=lambda v: (v.ndim, len(v.axes[dim]), bool(role(v, dim))), default=result
        )
        axes.append(best.axes[dim])
        for other in fitting:
            if other.ndim == best.ndim and len(other.axes[dim]) == len(best.axes[dim]) == 1:
                other.axes[dim][0].twins.add(best.axes[dim][0])
                best.axes[dim][0].twins.add(other.axes[dim][0])
    return tuple(axes)
