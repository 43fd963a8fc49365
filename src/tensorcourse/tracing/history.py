"""What happened in a run: a graph of values and operations, which keeps no tensor alive."""

import ast
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import torch

from tensorcourse.tracing.sites import Site


@dataclass(eq=False, repr=False)
class Axis:
    """One direction in the data, followed from tensor to tensor."""

    size: int
    role: str = ""  # "samples", "features" or "copies", once an operation has shown which.
    twins: set["Axis"] = field(default_factory=set)  # Those that it was lined up with.

    def matches(self, other: "Axis") -> bool:
        return other is self or other in self.twins


# For each dim, the axes that were merged into it, slowest first. A dim of size 1 has none.
Axes = tuple[tuple[Axis, ...], ...]


@dataclass(eq=False, repr=False)
class Memory:
    """A storage, which views share."""

    values: list["Value"] = field(default_factory=list)
    writes: list["Op"] = field(default_factory=list)
    last_read: int = -1


@dataclass(eq=False, repr=False)
class Value:
    """A tensor between one write and the next."""

    shape: tuple[int, ...]
    dtype: torch.dtype
    layout: tuple[int, ...]  # The offset, then the strides.
    memory: Memory
    time: int
    axes: Axes = ()
    low: float | None = None  # None if unknown, NaN if it holds a NaN.
    high: float | None = None
    sample: torch.Tensor | None = None  # A flat copy of its first elements.
    learned: bool = False  # A parameter of a model.
    text: str = ""  # The last expression that gave it.
    op: "Op | None" = None
    readers: list["Op"] = field(default_factory=list)
    used: bool = False
    returned: bool = False  # The traced call's own result.

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return torch.Size(self.shape).numel()

    @property
    def is_integer(self) -> bool:
        dtype = self.dtype
        return not (dtype.is_floating_point or dtype.is_complex or dtype == torch.bool)

    @property
    def whole(self) -> torch.Tensor | None:
        """A copy of all of it, if it is small."""
        if self.sample is None or len(self.sample) != self.size:
            return None
        return self.sample.view(self.shape)

    def within(self, low: float, high: float) -> bool:
        if self.low is None or self.high is None:
            return False
        return low <= self.low and self.high <= high

    def back(self, through: Callable[["Op"], bool]) -> "Value":
        """What it was before the operations that `through` accepts."""
        value = self
        while value.op and value.op.inputs and through(value.op):
            value = value.op.inputs[0]
        return value

    def ancestors(self, through: Callable[["Op"], bool] = bool) -> Iterator["Value"]:
        """Itself and what it was made from, nearest first."""
        return _spread(self, lambda v: v.op.inputs if v.op and through(v.op) else [])

    def uses(self, through: Callable[["Op"], bool]) -> Iterator[tuple["Op", "Value"]]:
        """Each operation that read it, or read what `through` made of it, with what it read."""

        def made(value: Value) -> list[Value]:
            return [out for op in value.readers if through(op) for out in op.outputs]

        return ((op, value) for value in _spread(self, made) for op in value.readers)


def _spread(start: Value, neighbours: Callable[[Value], list[Value]]) -> Iterator[Value]:
    queue, seen = [start], {start}
    for value in queue:
        yield value
        if len(queue) < 300:
            fresh = [other for other in dict.fromkeys(neighbours(value)) if other not in seen]
            seen.update(fresh)
            queue += fresh


@dataclass(eq=False, repr=False)
class Op:
    """One call of torch. In its arguments, Values stand for the tensors.

    `name` has no underscores around it: `x += y`, `x.add_(y)` and `y + x` are all "add".
    "changed" is no call: it leads from a tensor to what a write through another made of it.
    """

    name: str
    site: Site
    time: int
    args: tuple[Any, ...] = ()
    kwargs: dict[str, Any] = field(default_factory=dict)
    inputs: list[Value] = field(default_factory=list)
    outputs: list[Value] = field(default_factory=list)
    names: dict[Value, str] = field(default_factory=dict)
    in_place: bool = False
    failed: bool = False
    written: bool = False  # The learner wrote this call; it is no detail inside a library.
    called_from: Site | None = None  # The learner's call of the function that `site` is in.
    layer: str = ""  # The class of the torch layer that made the call.
    spoiled: tuple[float, float] | None = None  # A true result, and what its dtype made of it.

    @property
    def result(self) -> Value:
        return self.outputs[0]

    def argument(self, position: int, *keywords: str) -> Any:
        if position < len(self.args):
            return self.args[position]
        return next((self.kwargs[word] for word in keywords if word in self.kwargs), None)

    def text(self, value: Value) -> str:
        return self.names.get(value) or value.text


@dataclass(eq=False, repr=False)
class Binding:
    """An assignment to a variable or an attribute, or a function's argument."""

    site: Site
    name: str
    time: int
    value: Value | None
    began: int = 0  # When its statement started.
    kind: str = ""  # Of anything but a tensor: its type, its repr if that is plain, and its id.
    text: str = ""
    identity: int = 0

    @property
    def is_argument(self) -> bool:
        return isinstance(self.site.node, ast.FunctionDef)

    @property
    def scope(self) -> ast.AST:
        return self.site.scope


@dataclass(eq=False, repr=False)
class Pass:
    """One iterator over a DataLoader."""

    site: Site
    time: int
    loader: int
    dataset: int  # Its id.
    batch_size: int | None
    shuffled: bool
    workers: int
    stream: Site | None  # The start of an IterableDataset's `__iter__`.
    iterators: list[int]  # The ids of the iterators that it draws from.
    samples: int | None  # The length of the dataset.
    batches: list[object] = field(default_factory=list)  # Enough of the first few to compare.
    sizes: list[int] = field(default_factory=list)
    finished: bool = False


@dataclass(eq=False, repr=False)
class Event:
    """Something that a sign needs to know, and that is no call of torch."""

    kind: str
    site: Site
    time: int
    details: dict[str, Any]


@dataclass
class History:
    ops: list[Op] = field(default_factory=list)
    bindings: list[Binding] = field(default_factory=list)
    passes: list[Pass] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    # What each expression first gave, and when; then how often it ran, and with what shapes.
    first: dict[Site, tuple[int, list[Value]]] = field(default_factory=dict)
    runs: Counter[Site] = field(default_factory=Counter)
    shapes: dict[Site, dict[tuple[int, ...], None]] = field(default_factory=dict)
    statements: Counter[Site] = field(default_factory=Counter)
    partial: bool = False
    time: int = 0

    def tick(self) -> int:
        self.time += 1
        return self.time
