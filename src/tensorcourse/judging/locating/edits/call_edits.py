"""Edits of a call: another function, other options, its arguments in another order."""

import ast
from collections.abc import Iterator
from itertools import combinations, permutations
from typing import Any

from tensorcourse.judging.locating.edits.edit import NUMBERS, Edit, Site, called_name, integer


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


REDUCTIONS = _words("sum mean amax amin max min argmax argmin std var prod any all norm logsumexp")
TAKE_A_DIM = REDUCTIONS | _words(
    "cat concat stack softmax log_softmax squeeze unsqueeze flatten cumsum sort argsort topk flip "
    "gather scatter scatter_ index_select repeat_interleave unbind split chunk normalize mode "
    "count_nonzero diff roll size unflatten median"
)
MOVE_AXES = _words("permute transpose movedim swapaxes")
RESHAPES = _words("reshape view")
CASTS = _words("float double half long int short byte bool to type")
CREATE = _words("zeros ones full empty tensor as_tensor arange linspace eye rand randn")

# Functions that are taken for one another, the family of that slip, and how it is put.
_CONFUSED = [
    ("float double long int short byte bool", "wrong_dtype", "casts to the wrong dtype in CODE"),
    ("stack cat vstack hstack tensor", "stack_or_cat", "joins the pieces the wrong way in CODE"),
    ("reshape view", "strides", "asks in CODE for a view that this tensor's strides rule out"),
    ("expand repeat", "expand_or_repeat", "repeats the wrong way in CODE"),
    ("repeat repeat_interleave", "repeat_for_interleave", "repeats in the wrong order in CODE"),
    ("round floor ceil trunc", "wrong_rounding", "rounds the wrong way in CODE"),
    *(
        (group, "values_or_indices", "mixes up values and their positions in CODE")
        for group in ("max amax argmax", "min amin argmin", "sort argsort")
    ),
    *(
        (group, "wrong_operation", "computes something else than the task needs in CODE")
        for group in (
            "sum mean amax", "max min", "amax amin", "argmax argmin", "maximum minimum", "any all",
            "std var", "sum prod", "sum cumsum", "sum any", "mean median", "max maximum",
            "min minimum", "sqrt square abs", "exp log", "softmax log_softmax", "rand randn",
            "rand_like randn_like", "zeros ones empty", "zeros_like ones_like empty_like",
            "tensor Tensor as_tensor from_numpy", "squeeze unsqueeze", "triu tril", "item tolist",
            "append extend", "clone detach contiguous", "numel dim element_size", "size stride",
            "list tuple iter", "int float round", "sorted reversed list", "arange randperm",
            "clamp_min clamp_max", "isnan isinf isfinite", "transpose movedim", "split chunk",
            "pop popleft", "zip zip_longest", "cumsum cumprod", "flatten squeeze",
        )
    ),
]  # fmt: skip
# Options whose default is the usual slip.
_OPTIONS = {
    "sort": ["descending=True", "stable=True"],
    "argsort": ["descending=True", "stable=True"],
    "sorted": ["reverse=True"],
    "topk": ["largest=False"],
    "std": ["correction=0"],
    "var": ["correction=0"],
    "pad_sequence": ["batch_first=True"],
    "nonzero": ["as_tuple=True"],
    "triu": ["diagonal=1"],
    "tril": ["diagonal=-1"],
    "div": ["rounding_mode='floor'"],
    "to": ["copy=True"],
    "meshgrid": ["indexing='xy'"],
    "multinomial": ["replacement=True"],
    "DataLoader": ["shuffle=True", "drop_last=True", "batch_size=None"],
}
# Options that take a variable, with the kinds of variable that fit.
_FROM_VARIABLES = {
    "bincount": {"minlength": ("int",)},
    "one_hot": {"num_classes": ("int",)},
    "pad_sequence": {"padding_value": NUMBERS},
    "clamp": {"min": NUMBERS, "max": NUMBERS},
    "DataLoader": {"batch_size": ("int",), "shuffle": ("bool",), "drop_last": ("bool",)},
    **{name: {"generator": ("Generator",)} for name in ("rand", "randn", "randperm", "randint")},
}
_RENAMED_OPTIONS = {"min": "max", "max": "min", "start_dim": "end_dim", "end_dim": "start_dim"}


class Call:
    """A call's parts as text."""

    def __init__(self, site: Site) -> None:
        node, text = site.node, site.code.text
        self.name, self.function = called_name(node), text(node.func)
        self.arguments = [text(argument) for argument in node.args]
        self.options = {option.arg: text(option.value) for option in node.keywords}
        owner = site.at(node.func.value) if isinstance(node.func, ast.Attribute) else None
        self.is_method = owner is not None and owner.kind != "module"
        first = site.at(node.args[0]) if node.args else None
        # What the call works on.
        self.subject = owner if self.is_method else first

    def written(self, name: str = "", arguments: Any = None, **options: str | None) -> str:
        function = self.function.removesuffix(self.name) + (name or self.name)
        parts = list(self.arguments if arguments is None else arguments)
        named = {**self.options, **options}
        parts += [f"{k}={v}" if k else f"**{v}" for k, v in named.items() if v is not None]
        return f"{function}({', '.join(parts)})"


def call_edits(site: Site) -> Iterator[Edit]:
    if called_name(site.node):
        call = Call(site)
        for propose in (_other_function, _axis_options, _other_options, _other_order, _left_out):
            yield from propose(site, call)


def _other_function(site: Site, call: Call) -> Iterator[Edit]:
    for group, family, why in _CONFUSED:
        if call.name in group.split():
            is_cast = family == "wrong_dtype"
            for other in group.split() if call.is_method or not is_cast else ():
                if other != call.name:
                    yield site.edit(call.written(other), 1.5, family, why)
    subject = call.subject
    if subject is None or subject.kind != "tensor":
        return
    if call.name.endswith("_") and not call.name.endswith("__"):
        why = "writes into a tensor that is still needed, with CODE"
        yield site.edit(call.written(call.name[:-1]), 1.2, "aliased_write", why)
    if call.name == "repeat":
        sizes = ["-1" if size == "1" else size for size in call.arguments]
        why = "copies the values with CODE"
        yield site.edit(call.written("expand", sizes), 1.5, "view_or_copy", why)
    if call.name in RESHAPES and subject.array and 2 <= len(subject.array.shape) <= 4:
        why = "changes the shape with CODE, but the values have to move too"
        for order in list(permutations(range(len(subject.array.shape))))[1:]:
            if not site.array or site.array.shape == tuple(subject.array.shape[i] for i in order):
                yield site.edit(f"{subject}.permute{order}", 1.6, "reshape_for_permute", why)
    if call.name in ("zeros", "ones", "empty", "zeros_like", "ones_like"):
        return
    if call.name in ("max", "min") and not call.is_method and len(call.arguments) == 1:
        why = "gives a whole tensor to CODE"
        yield site.edit(f"{subject}.{call.name}()", 2, "wrong_operation", why)


def _axis_options(site: Site, call: Call) -> Iterator[Edit]:
    if call.name not in TAKE_A_DIM or call.function == call.name:
        return
    given = call.arguments[not call.is_method :]
    has_dim = bool({"dim", "axis", "start_dim"} & call.options.keys()) or (
        len(given) > (call.name in ("topk", "split", "chunk", "repeat_interleave"))
    )
    reduces = call.name in REDUCTIONS
    axes = len(call.subject.array.shape) if call.subject and call.subject.array else 3
    keyword = "start_dim" if call.name == "flatten" else "dim"
    for dim in () if has_dim else (*range(max(axes, 2)), -1):
        family, why = "wrong_dim", "names no axis in CODE, and the default is not the one needed"
        if reduces:
            family, why = "missing_dim", "reduces the whole tensor to one number with CODE"
        elif call.name == "squeeze":
            family, why = "bare_squeeze", "removes every axis of size 1 with CODE"
        name = {"max": "amax", "min": "amin"}.get(call.name, "")
        yield site.edit(call.written(name, **{keyword: str(dim)}), 1.3, family, why)
        if reduces:
            yield site.edit(call.written(name, dim=str(dim), keepdim="True"), 1.6, family, why)
    if reduces and has_dim:
        if not {"keepdim", "keepdims"} & call.options.keys():
            why = "drops the reduced axis in CODE"
            yield site.edit(call.written(keepdim="True"), 0.9, "lost_keepdim", why)
        whole = call.written("", call.arguments[: not call.is_method], dim=None, keepdim=None)
        yield site.edit(whole, 2, "wrong_dim", "reduces along only some of the axes in CODE")


def _other_options(site: Site, call: Call) -> Iterator[Edit]:
    family = "loader_options" if call.name == "DataLoader" else "wrong_call"
    missing = "leaves an option of CODE at its default, which does not suit this task"
    for option in _OPTIONS.get(call.name, ()):
        key, _, value = option.partition("=")
        if key not in call.options:
            yield site.edit(call.written(**{key: value}), 1.4, family, missing)
    wanted = _FROM_VARIABLES.get(call.name, {})
    for name in site.variables():
        keys = [key for key, kinds in wanted.items() if name in site.variables(*kinds)]
        keys += [name.removeprefix("self.")] * (name in site.code.unread)
        for key in set(keys) - call.options.keys():
            yield site.edit(call.written(**{key: name}), site.cost_of(name, 2.3), family, missing)
            if key == "minlength":
                yield site.edit(call.written(minlength=f"{name} * {name}"), 2.3, family, missing)
    for key, value in call.options.items():
        if key and key != "dim":
            why = f"sets `{key}` in CODE, which does not suit this task"
            named = {"dtype": "wrong_dtype", "keepdim": "extra_axis"}.get(key, family)
            yield site.edit(call.written(**{key: None}), 1.8, named, why)
        if key in _RENAMED_OPTIONS:
            renamed = call.written(**{key: None, _RENAMED_OPTIONS[key]: value})
            yield site.edit(renamed, 1.8, family, f"sets `{key}` in CODE, which is the wrong end")
    if call.name.removesuffix("_like") in CREATE and not call.is_method:
        tensors = site.variables("tensor")
        tensors += [f"{name}[0]" for name in site.variables("list")]
        dtypes = ["torch.float32", "torch.int64", "torch.bool", "torch.float64", "torch.uint8"]
        dtypes += [*site.variables("dtype"), *(f"{name}.dtype" for name in tensors)]
        for dtype in dtypes if "dtype" not in call.options else ():
            why = "leaves the dtype of CODE to torch, which picks another than is needed"
            yield site.edit(call.written(dtype=dtype), 1.7, "wrong_dtype", why)
        why = "makes CODE on the CPU, wherever the inputs are"
        for device in [*site.variables("device"), *(f"{name}.device" for name in tensors[:1])]:
            yield site.edit(call.written(device=device), 1.7, "wrong_device", why)
        for name in tensors[:2]:
            both = call.written(dtype=f"{name}.dtype", device=f"{name}.device")
            yield site.edit(
                both, 2.2, "wrong_dtype", "leaves the dtype and device of CODE to torch"
            )
    if call.name == "clamp" and len(call.arguments) + len(call.options) < 3 - call.is_method:
        for key, value in (("min", "0"), ("max", "1"), ("max", "255")):
            why = "holds the values back at one end only in CODE"
            if key not in call.options:
                yield site.edit(call.written(**{key: value}), 1.8, "wrong_limits", why)


def _other_order(site: Site, call: Call) -> Iterator[Edit]:
    arguments = call.arguments
    family, why = "swapped_operands", "has the arguments of CODE in the wrong order"
    orders: list[Any] = []
    for one, other in combinations(range(len(arguments)), 2):
        orders.append([*range(len(arguments))])
        orders[-1][one], orders[-1][other] = other, one
    if call.name in MOVE_AXES:
        family, why = "axis_order", "puts the axes in the wrong order with CODE"
        if all(integer(argument) is not None for argument in site.node.args):
            if call.name == "permute" and len(arguments) <= 5:
                orders = list(permutations(range(len(arguments))))[1:]
            elif call.name != "permute" and call.subject and call.subject.array:
                for pair in permutations(range(len(call.subject.array.shape)), 2):
                    yield site.edit(call.written("", map(str, pair)), 1.7, family, why)
    elif call.name in RESHAPES:
        family, why = "wrong_split", "has the sizes of CODE in the wrong order"
        orders = list(permutations(range(len(arguments))))[1:] if len(arguments) < 5 else orders
        flipped = f"{call.written('', arguments[::-1])}.T"
        if len(arguments) == 2:
            yield site.edit(flipped, 2.2, "reshape_for_permute", "groups the wrong values in CODE")
    for order in orders:
        cost = 1.4 + 0.1 * sum(place != index for place, index in enumerate(order))
        yield site.edit(call.written("", [arguments[i] for i in order]), cost, family, why)
    subject = call.subject
    if not subject:
        return
    why = "takes its steps in the wrong order in CODE"
    outer = site.text.replace(subject.text, "\0", 1) if subject.text in site.text else ""
    if called_name(subject.node) and (inner := Call(subject).subject):
        swapped = subject.text.replace(inner.text, outer.replace("\0", str(inner)), 1)
        yield site.edit(swapped, 1.9, "step_order", why)
    elif isinstance(subject.node, ast.BinOp):
        moved = subject.text.replace(
            (left := subject.at(subject.node.left)).text, outer.replace("\0", str(left)), 1
        )
        yield site.edit(moved, 2.1, "step_order", why)


def _left_out(site: Site, call: Call) -> Iterator[Edit]:
    subject = call.subject
    if subject and not isinstance(subject.node, ast.Starred) and subject.kind != "module":
        family, why = "wrong_operation", f"has a step too many: `{call.name}` spoils the result"
        if call.name in ("item", "tolist", "numpy"):
            family = "wrong_type"
        elif call.name in CASTS:
            family = "wrong_dtype"
        elif call.name in ("clone", "contiguous", "copy"):
            family, why = "view_or_copy", "makes a copy with CODE"
        elif call.name == "softmax":
            is_loss = any(called_name(node) == "cross_entropy" for node in site.code.nodes)
            family = "softmax_twice" if is_loss else family
        yield site.edit(subject.text, 2.2, family, why)
    for index in range(not call.is_method, len(call.arguments)):
        rest = call.arguments[:index] + call.arguments[index + 1 :]
        yield site.edit(
            call.written("", rest), 2.6, "wrong_call", "has an argument too many in CODE"
        )
    if call.name in RESHAPES | {"expand", "repeat", "zeros", "ones"}:
        for index in range(len(call.arguments) + 1):
            for size in ("1", "-1"):
                more = [*call.arguments[:index], size, *call.arguments[index:]]
                yield site.edit(
                    call.written("", more), 2.8, "missing_axis", "lacks an axis in CODE"
                )
    if call.name in ("range", "arange") and len(call.arguments) < 3:
        start = ["0"] * (len(call.arguments) == 1)
        for step in site.variables("int"):
            stepped = call.written("", [*start, *call.arguments, step])
            yield site.edit(stepped, site.cost_of(step, 2.8), "wrong_call", "steps by 1 in CODE")
