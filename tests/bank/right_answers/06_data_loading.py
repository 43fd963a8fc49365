import csv
import itertools
import math
import random
import warnings
from collections import Counter, deque

import numpy as np
import torch
import torch.nn.functional as F
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import (
    BatchSampler,
    DataLoader,
    Dataset,
    IterableDataset,
    RandomSampler,
    Sampler,
    SequentialSampler,
    Subset,
    SubsetRandomSampler,
    TensorDataset,
    WeightedRandomSampler,
    default_collate,
    get_worker_info,
)

from tests.bank.registry import equivalent, right


def who():
    info = get_worker_info()
    return (0, 1) if info is None else (info.id, info.num_workers)


@right("PairDataset")
class _(TensorDataset):
    def __init__(self, images, labels, transform=None):
        super().__init__(images, labels)
        self.transform = transform or (lambda image: image)

    def __getitem__(self, index):
        image, label = super().__getitem__(index)
        return self.transform(image.clone()), label.item()


@right("PairDataset")
class _(Dataset):
    def __init__(self, x, y, change=None):
        self.pairs, self.change = list(zip(x.numpy(), y.tolist(), strict=True)), change

    def __len__(self):
        return len(self.pairs)

    def __getitem__(self, i):
        print("reading", i)
        image = torch.tensor(self.pairs[i][0])
        return self.change(image) if self.change else image, torch.tensor(self.pairs[i][1])


@right("RescaledImages")
class _(Dataset):
    def __init__(self, images, max_value):
        self.images = (images.double() / max_value).float()

    def __len__(self):
        return self.images.shape[0]

    def __getitem__(self, index):
        return self.images[index]


@right("RescaledImages")
class _(Dataset):
    def __init__(self, images, max_value):
        self.images, self.max_value = images, max_value

    def __len__(self):
        return len(self.images)

    def __getitem__(self, index):
        image = self.images[index].clone()
        image *= 1 / self.max_value
        return image


@right("configure_loader")
def _(dataset, batch_size, training):
    sampler = RandomSampler(dataset) if training else SequentialSampler(dataset)
    return DataLoader(dataset, batch_sampler=BatchSampler(sampler, batch_size, training))


@right("configure_loader")
def _(dataset, batch_size, training):
    if not training:
        return DataLoader(dataset, batch_size, num_workers=2)
    generator = torch.Generator().manual_seed(0)
    return DataLoader(dataset, batch_size, shuffle=True, drop_last=True, generator=generator)


@right("collate_readable")
def _(samples):
    good = list(filter(None, samples))
    if good:
        labels = torch.tensor([sample["label"] for sample in good])
        return {"label": labels, "image": torch.stack([sample["image"] for sample in good])}


@right("collate_readable")
def _(samples):
    samples = samples.copy()
    while None in samples:
        warnings.warn("skipping a damaged file", stacklevel=1)
        samples.remove(None)
    return default_collate(samples) if samples else None


@right("EveryKthSampler")
class _(Sampler):
    def __init__(self, n, k):
        super().__init__()
        self.n, self.k = n, k

    def __iter__(self):
        self.position = -self.k
        return self

    def __next__(self):
        self.position += self.k
        if self.position >= self.n:
            raise StopIteration
        return self.position

    def __len__(self):
        return math.ceil(self.n / self.k)


@right("EveryKthSampler")
class _(Sampler):
    def __init__(self, n, k):
        self.indices = torch.arange(n)[::k]

    def __iter__(self):
        yield from self.indices.tolist()

    def __len__(self):
        return self.indices.numel()


@right("load_subset")
def _(dataset, indices, batch_size):
    return DataLoader(Subset(dataset, indices), batch_size, shuffle=True)


@right("load_subset")
def _(dataset, indices, batch_size):
    batches = BatchSampler(SubsetRandomSampler(indices), batch_size, drop_last=False)
    return DataLoader(dataset, batch_sampler=batches)


@right("FileDataset")
class _(Dataset):
    def __init__(self, paths, transform=None, target_transform=None):
        assert all(path.is_file() for path in paths)
        self.files = [(str(path), int(path.stem.partition("_")[0])) for path in paths]
        self.steps = transform, target_transform

    def __len__(self):
        return len(self.files)

    def __getitem__(self, index):
        name, label = self.files[index]
        parts = zip(self.steps, [torch.tensor(np.load(name)), label], strict=True)
        return tuple(step(part) if step else part for step, part in parts)


@right("FileDataset")
class _(Dataset):
    def __init__(self, paths, transform=None, target_transform=None):
        self.paths = paths
        self.transform = transform or (lambda image: image)
        self.target_transform = target_transform or (lambda label: label)

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        path = self.paths[index]
        with path.open("rb") as file:
            image = torch.as_tensor(np.load(file))
        return self.transform(image), self.target_transform(int(path.name[: path.name.find("_")]))


@right("pad_collate")
def _(samples):
    vectors, labels = zip(*samples, strict=True)
    lengths = torch.LongTensor([vector.numel() for vector in vectors])
    return pad_sequence(vectors).T, lengths, torch.as_tensor(np.array(labels, dtype=np.int64))


@right("pad_collate")
def _(samples):
    longest = max(len(vector) for vector, _ in samples)
    rows = [(F.pad(v, (0, longest - len(v))), len(v), label) for v, label in samples]
    return tuple(default_collate(rows))


@right("dataset_mean")
def _(loader):
    return torch.from_numpy(np.concatenate([batch[0].numpy() for batch in loader]).mean(axis=0))


@right("dataset_mean")
def _(loader):
    mean, seen = 0, 0
    for x, _ in loader:
        seen += len(x)
        mean = mean + (x.double().mean(0) - mean) * len(x) / seen
    return mean.float()


@right("dataset_mean")
def _(loader):
    return sum(x.sum(0) for x, _ in loader) / sum(len(y) for _, y in loader)


@right("ReshufflingSampler")
class _(Sampler):
    def __init__(self, n, seed):
        self.n, self.seed, self.passes = n, seed, 0

    def __iter__(self):
        generator = torch.Generator().manual_seed(self.seed + self.passes)
        self.passes += 1
        yield from map(int, torch.randperm(self.n, generator=generator))

    def __len__(self):
        return self.n


@right("ReshufflingSampler")
class _(Sampler):
    def __init__(self, n, seed):
        self.order, self.random = list(range(n)), random.Random(seed)

    def __iter__(self):
        self.random.shuffle(self.order)
        return iter(self.order)

    def __len__(self):
        return len(self.order)


@right("rebalance")
def _(labels, shares, num_samples):
    sizes = Counter(labels.tolist())
    weights = [100 * shares[label].item() / sizes[label] for label in labels.tolist()]
    return WeightedRandomSampler(weights, num_samples, generator=torch.Generator().manual_seed(0))


@right("rebalance")
def _(labels, shares, num_samples):
    members = {c: (labels == c).nonzero().flatten().tolist() for c in set(labels.tolist())}

    class ClassThenSample(Sampler):
        def __iter__(self):
            for c in random.choices(list(members), shares[list(members)].tolist(), k=num_samples):
                yield random.choice(members[c])

    return ClassThenSample()


@right("RangeStream")
class _(IterableDataset):
    def __init__(self, start, end):
        self.start, self.end = start, end

    def __iter__(self):
        info = torch.utils.data.get_worker_info()
        if info is None:
            return iter(range(self.start, self.end))
        size = math.ceil((info.dataset.end - info.dataset.start) / info.num_workers)
        first = self.start + info.id * size
        return iter(range(first, min(first + size, self.end)))


@right("RangeStream")
class _(IterableDataset):
    def __init__(self, start, end):
        self.numbers = range(start, end)

    def __iter__(self):
        me, workers = who()
        yield from (number for number in reversed(self.numbers) if number % workers == me)


@right("RangeStream")
class _(IterableDataset):
    def __init__(self, start, end):
        self.start, self.end = start, end

    def __iter__(self):
        self.rest = (number for number in range(self.start, self.end) if who()[0] == 0)
        return self

    def __next__(self):
        return next(self.rest)


@right("NoisyImages")
class _(Dataset):
    def __init__(self, images, strength):
        self.images, self.strength = images, strength

    def __len__(self):
        return len(self.images)

    def __getitem__(self, index):
        noise = np.random.uniform(0, self.strength, self.images.shape[1:])
        return (self.images[index] + torch.from_numpy(noise)).float()


@right("NoisyImages")
class _(Dataset):
    def __init__(self, images, strength):
        self.images, self.strength = images, strength
        self.generator, self.seed = torch.Generator(), None

    def __len__(self):
        return len(self.images)

    def __getitem__(self, index):
        info = get_worker_info()
        if info and info.seed != self.seed:
            self.seed = info.seed
            self.generator.manual_seed(info.seed)
        image = self.images[index]
        return image + self.strength * torch.rand(image.shape, generator=self.generator)


@right("Limited")
class _(IterableDataset):
    def __init__(self, source, count):
        self.source, self.count = source, count

    def __iter__(self):
        return itertools.islice(self.source, self.count)


@right("Limited")
class _(IterableDataset):
    def __init__(self, source, count):
        self.source, self.count = source, count

    def __iter__(self):
        for _, item in zip(range(self.count), self.source, strict=False):
            yield item


@right("Batched")
class _(IterableDataset):
    def __init__(self, source, size, drop_last=False):
        self.source, self.size, self.drop_last = source, size, drop_last

    def __iter__(self):
        self.items = iter(self.source)
        return self

    def __next__(self):
        batch = list(itertools.islice(self.items, self.size))
        if not batch or (self.drop_last and len(batch) < self.size):
            raise StopIteration
        return batch


@right("Batched")
class _(IterableDataset):
    def __init__(self, source, size, drop_last=False):
        self.batches = BatchSampler(source, size, drop_last)

    def __iter__(self):
        return iter(self.batches)


@right("Batched")
class _(IterableDataset):
    """It looks one item ahead, and hands out copies of one list."""

    def __init__(self, source, size, drop_last=False):
        self.source, self.size, self.drop_last = source, size, drop_last

    def __iter__(self):
        batch = []
        for item in self.source:
            if len(batch) == self.size:
                yield batch.copy()
                batch.clear()
            batch.append(item)
        if len(batch) >= (self.size if self.drop_last else 1):
            yield batch


@right("BudgetBatchSampler")
class _(Sampler):
    def __init__(self, lengths, budget):
        self.batches = []
        for index in torch.tensor(lengths).argsort(stable=True).tolist():
            if self.batches and len(self.batches[-1]) < budget // lengths[index]:
                self.batches[-1].append(index)
            else:
                self.batches.append([index])

    def __iter__(self):
        return iter(self.batches)


@right("BudgetBatchSampler")
class _(Sampler):
    def __init__(self, lengths, budget):
        self.lengths, self.budget = lengths, budget

    def __iter__(self):
        waiting = deque(sorted((length, index) for index, length in enumerate(self.lengths)))
        while waiting:
            batch = [waiting.popleft()[1]]
            while waiting and waiting[0][0] * (len(batch) + 1) <= self.budget:
                batch.append(waiting.popleft()[1])
            yield batch


@right("RankSampler")
class _(Sampler):
    def __init__(self, n, rank, world_size, seed):
        self.n, self.rank, self.world_size, self.seed = n, rank, world_size, seed
        self.set_epoch(0)

    def set_epoch(self, epoch):
        order = np.random.default_rng([self.seed, epoch]).permutation(self.n)
        self.share = np.array_split(order, self.world_size)[self.rank].tolist()

    def __iter__(self):
        return iter(self.share)

    def __len__(self):
        return len(self.share)


@right("RankSampler")
class _(Sampler):
    """Which ranks get the larger shares changes with the epoch too."""

    def __init__(self, n, rank, world_size, seed):
        self.n, self.rank, self.world_size, self.seed, self.epoch = n, rank, world_size, seed, 0

    def set_epoch(self, epoch):
        self.epoch = epoch

    def __iter__(self):
        owners = [(place + self.epoch) % self.world_size for place in range(self.n)]
        random.Random(f"{self.seed}/{self.epoch}").shuffle(owners)
        return (index for index, owner in enumerate(owners) if owner == self.rank)

    def __len__(self):
        return sum(1 for _ in self)


@right("Interleaved")
class _(IterableDataset):
    def __init__(self, sources):
        self.sources = sources

    def __iter__(self):
        ended = object()
        iterators = [iter(source) for source in self.sources]
        while iterators:
            for iterator in list(iterators):
                if (item := next(iterator, ended)) is ended:
                    iterators.remove(iterator)
                else:
                    yield item


@right("Interleaved")
class _(IterableDataset):
    def __init__(self, sources):
        self.sources = sources

    def __iter__(self):
        queue = deque(map(iter, self.sources))
        while queue:
            try:
                yield next(queue[0])
                queue.rotate(-1)
            except StopIteration:
                queue.popleft()


@right("CsvBatches")
class _(IterableDataset):
    """It shards by row, and reads a whole file at a time."""

    def __init__(self, paths, batch_size):
        self.paths, self.batch_size = paths, batch_size

    def __iter__(self):
        lines = (line for path in self.paths for line in path.read_text().split()[1:])
        mine = itertools.islice(lines, who()[0], None, who()[1])
        while group := list(itertools.islice(mine, self.batch_size)):
            table = torch.from_numpy(np.loadtxt(group, delimiter=",", ndmin=2))
            yield table[:, 1:].float(), table[:, 0].long()


@right("CsvBatches")
class _(IterableDataset):
    """It shards by batch."""

    def __init__(self, paths, batch_size):
        self.paths, self.batch_size = paths, batch_size

    def samples(self):
        for path in self.paths:
            with path.open(newline="") as file:
                for row in csv.DictReader(file):
                    label, *features = row.values()
                    yield torch.tensor([float(text) for text in features]), int(label)

    def __iter__(self):
        for number, group in enumerate(BatchSampler(self.samples(), self.batch_size, False)):
            if number % who()[1] == who()[0]:
                yield default_collate(group)


equivalent(
    "pad_collate",
    "torch.zeros(len(vectors), max(lengths), dtype=vectors[0].dtype) => "
    "torch.zeros(len(vectors), max(lengths), dtype=vectors[-1].dtype)",
    "all the vectors have one dtype",
)
equivalent("dataset_mean", "torch.tensor(0.0) => 0.0", "adding the first batch makes it a tensor")
equivalent("rebalance", "weights.tolist() => weights", "the sampler takes a tensor of weights too")
equivalent(
    "RankSampler",
    "torch.Generator().manual_seed(self.seed + self.epoch) => "
    "torch.Generator().manual_seed(self.seed - self.epoch)",
    "each epoch still has a seed of its own, and torch takes negative seeds",
)
equivalent(
    "CsvBatches",
    "path.open(newline='') => path.open()",
    "it matters only for line breaks inside quoted fields, and these files hold numbers",
)
