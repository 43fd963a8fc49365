"""Send code that was written in a notebook cell to DataLoader workers, on any platform.

A worker that is not forked gets its dataset through pickle, which names a class and leaves the
worker to import it. A cell cannot be imported. These wrappers can, and they pack what they hold
with cloudpickle, which includes the code.
"""

import copy
import pickle
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ParamSpec, Self, TypeVar, overload

import cloudpickle
from torch.utils.data import Dataset, IterableDataset, IterDataPipe

from tensorcourse.errors import CourseError

__all__ = ["portable"]

_T = TypeVar("_T")
_P = ParamSpec("_P")


class _Parcel:
    def __init__(self, wrapped: Any) -> None:
        self.wrapped = wrapped

    def __reduce__(self) -> tuple[Any, ...]:
        try:
            packed = cloudpickle.dumps(self.wrapped)
        except (TypeError, pickle.PicklingError) as error:
            raise CourseError(
                f"This {type(self.wrapped).__name__} cannot be sent to a worker: {error}. "
                "Open files and start generators where they are read, not in advance."
            ) from error
        return _unpack, (type(self), packed)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # Unpacking in this process would cut the cell's class off from the notebook's variables.
        return type(self)(copy.deepcopy(self.wrapped, memo))


def _unpack(kind: type[_Parcel], packed: bytes) -> _Parcel:
    return kind(pickle.loads(packed))


class _Indexed(_Parcel, Dataset[Any]):
    def __getitem__(self, index: Any) -> Any:
        return self.wrapped[index]

    def __len__(self) -> int:
        return len(self.wrapped)


class _Streamed(_Parcel, IterableDataset[Any]):
    def __iter__(self) -> Iterator[Any]:
        source: Iterable[Any] = self.wrapped
        return iter(source)

    def __len__(self) -> int:
        return len(self.wrapped)


class _Called(_Parcel):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.wrapped(*args, **kwargs)


@overload
def portable(dataset: IterableDataset[_T], /) -> IterableDataset[_T]: ...
@overload
def portable(dataset: Dataset[_T], /) -> Dataset[_T]: ...
@overload
def portable(function: Callable[_P, _T], /) -> Callable[_P, _T]: ...
def portable(original: Any, /) -> Any:
    """Wrap a dataset, a `collate_fn` or a `worker_init_fn` so that any worker can receive it.

    The original is the result's `wrapped` attribute, in a worker too.
    """
    if isinstance(original, type):
        raise CourseError(f"portable needs an object, not a class: {original.__name__}(...).")
    if isinstance(original, IterDataPipe):
        raise CourseError("portable cannot wrap a DataPipe: the loader would no longer shard it.")
    if isinstance(original, IterableDataset):
        return _Streamed(original)
    if hasattr(original, "__getitem__"):
        return _Indexed(original)
    if callable(original):
        return _Called(original)
    raise CourseError(f"portable needs a dataset or a function, not a {type(original).__name__}.")
