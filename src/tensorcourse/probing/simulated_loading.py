"""DataLoader workers, simulated in one process.

Real workers need shared memory and cost seconds under spawn. Here each one is a copy of the
dataset that sees its own `get_worker_info()` and its own random state while it has its turn.
"""

import copy
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.utils.data import DataLoader, IterableDataset, IterDataPipe, graph_settings

from tensorcourse.probing.environment import RandomState, seed_everything
from tensorcourse.probing.internals import SIMULATING, require


class _Worker:
    def __init__(self, loader: DataLoader[Any], number: int, base_seed: int) -> None:
        self.number = number
        kinds = torch.utils.data._DatasetKind
        dataset = copy.deepcopy(loader.dataset)
        self._info = torch.utils.data._utils.worker.WorkerInfo(
            id=number, num_workers=loader.num_workers, seed=base_seed + number, dataset=dataset
        )
        self._random = RandomState.now()
        with self._turn():
            seed_everything(base_seed + number)
            if isinstance(dataset, IterDataPipe):
                graph_settings.apply_random_seed(dataset, torch.Generator().manual_seed(base_seed))
                graph_settings.apply_sharding(dataset, loader.num_workers, number)
            if loader.worker_init_fn is not None:
                loader.worker_init_fn(number)
            self._fetcher = kinds.create_fetcher(
                kinds.Iterable if isinstance(dataset, IterableDataset) else kinds.Map,
                dataset,
                loader.batch_sampler is not None,
                loader.collate_fn,
                loader.drop_last,
            )

    @contextmanager
    def _turn(self) -> Iterator[None]:
        torch_worker = torch.utils.data._utils.worker
        outer_info, outer_random = torch_worker._worker_info, RandomState.now()
        torch_worker._worker_info = self._info
        self._random.restore()
        # In a worker, default collation asks for shared memory, which confined code cannot have.
        storage: Any = torch.UntypedStorage
        allocate, storage._new_shared = storage._new_shared, storage
        try:
            yield
        finally:
            storage._new_shared = allocate
            self._random = RandomState.now()
            torch_worker._worker_info = outer_info
            outer_random.restore()

    def fetch(self, indices: Any) -> list[Any]:
        """The next batch in a list, or an empty list when this worker's stream has ended."""
        with self._turn():
            try:
                return [self._fetcher.fetch(indices)]
            except StopIteration:
                return []


def simulate(loader: DataLoader[Any]) -> Iterator[tuple[int | None, Any]]:
    """One epoch as (worker id, batch), in real workers' order. The id is None without workers."""
    if loader.num_workers == 0:
        for batch in loader:
            yield None, batch
        return
    require(SIMULATING)
    requests = iter(loader.sampler if loader.batch_sampler is None else loader.batch_sampler)
    base_seed = int(torch.empty((), dtype=torch.int64).random_(generator=loader.generator))
    waiting = deque(_Worker(loader, number, base_seed) for number in range(loader.num_workers))
    streaming = isinstance(loader.dataset, IterableDataset)
    for indices in requests:
        if not waiting:
            return
        worker = waiting.popleft()
        fetched = worker.fetch(indices)
        if fetched or not streaming:
            waiting.append(worker)
        for batch in fetched:
            yield worker.number, batch


@contextmanager
def simulated_workers() -> Iterator[None]:
    """While this lasts, looping over any loader starts no process."""
    real_iterator = DataLoader.__iter__

    def simulated_iterator(loader: DataLoader[Any]) -> Any:
        return (
            real_iterator(loader) if loader.num_workers == 0 else (b for _, b in simulate(loader))
        )

    DataLoader.__iter__ = simulated_iterator  # type: ignore[method-assign,assignment,unused-ignore]
    try:
        yield
    finally:
        DataLoader.__iter__ = real_iterator  # type: ignore[method-assign]


def epoch(loader: DataLoader[Any]) -> list[Any]:
    """What `list(loader)` gives, without starting a process."""
    return [batch for _, batch in simulate(loader)]
