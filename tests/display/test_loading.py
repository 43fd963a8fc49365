import io
import random
import re
from itertools import count

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader, IterableDataset, RandomSampler, Sampler

from tensorcourse import pictures
from tensorcourse.errors import CourseError

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")


class Stream(IterableDataset):
    def __init__(self, source):
        self.source = source

    def __iter__(self):
        return iter(self.source())


def batches(text):
    return [list(map(int, found.split(","))) for found in re.findall(r"tensor\(\[(.*?)\]\)", text)]


@pytest.mark.parametrize(
    "options",
    [
        lambda: {"shuffle": True},
        lambda: {"shuffle": True, "num_workers": 2},
        lambda: {"shuffle": True, "generator": torch.Generator().manual_seed(1)},
        lambda: {"sampler": RandomSampler(range(10), generator=torch.Generator().manual_seed(1))},
    ],
)
def test_the_picture_is_of_the_pass_that_comes_next(options, drawn):
    loader = DataLoader(range(100, 110), batch_size=4, **options())
    text = drawn(pictures.loading, loader)
    real = [batch.tolist() for batch in loader]
    assert batches(text) == real
    assert " ".join(str(sample - 100) for sample in real[1]) in text


def test_a_stage_keeps_its_own_random_state(drawn):
    stream = Stream(lambda: stream.rng.sample(range(8), 8))
    stream.rng = random.Random(0)
    loader = DataLoader(stream, batch_size=8)
    assert batches(drawn(pictures.loading, loader)) == [batch.tolist() for batch in loader]


class Shifting(Sampler):
    """Changes at every pass, in each of the ways that state is kept."""

    def __init__(self):
        self.epoch, self.log, self.rng = 0, {"passes": []}, np.random.RandomState(0)
        self.order, self.shift = np.arange(9), torch.zeros((), dtype=torch.int64)

    def __iter__(self):
        self.epoch += 1
        self.shift += 1
        self.log["passes"].append(self.epoch)
        self.rng.shuffle(self.order)
        return iter(np.roll(self.order, self.epoch + int(self.shift) + len(self.log["passes"])))


class Held(IterableDataset):
    def __init__(self, items):
        self.items = items

    def __iter__(self):
        return map(int, self.items)


def noise(rng):
    return (rng.randrange(1000) for _ in range(20))


def seeded_noise():
    random.seed(1)
    return noise(random)


@pytest.mark.parametrize(
    "make",
    [
        lambda: DataLoader(range(9), 2, sampler=Shifting()),
        lambda: DataLoader(range(9), 2, sampler=Shifting(), num_workers=2),
        lambda: DataLoader(range(9), 2, sampler=(at for at in range(9))),
        lambda: DataLoader(Held(at for at in range(20)), 2),
        lambda: DataLoader(Held(iter(range(20))), 2),
        lambda: DataLoader(Held(map(abs, (at for at in range(20)))), 2),
        lambda: DataLoader(Held(io.StringIO("1\n2\n3\n4\n5\n")), 2),
        lambda: DataLoader(Held(seeded_noise()), 2),
    ],
)
def test_drawing_a_loader_does_not_use_it_up(make, drawn):
    untouched = [batch.tolist() for batch in make()]
    loader = make()
    for _ in range(2):
        assert batches(drawn(pictures.loading, loader, batches=2)) == untouched[:2]
    assert [batch.tolist() for batch in loader] == untouched


def test_each_worker_gets_its_own_copy_of_a_generator(drawn):
    stream = Held(at for at in range(4))
    text = drawn(pictures.loading, DataLoader(stream, 2, num_workers=2))
    assert batches(text) == [[0, 1], [0, 1], [2, 3], [2, 3]]
    assert "Only forked workers" in text
    assert list(stream) == [0, 1, 2, 3]


def test_what_workers_cannot_copy_is_named(tmp_path):
    with (tmp_path / "lines").open("w+") as file, pytest.raises(CourseError, match="TextIO"):
        pictures.loading(DataLoader(Held(file), num_workers=1))


def test_workers_repeat_an_unsharded_stream(drawn):
    loader = DataLoader(Stream(lambda: torch.arange(4)), batch_size=2, num_workers=2)
    text = drawn(pictures.loading, loader)
    assert re.search(r"batch 1, worker 1 +\[0\] \[1\]", text)
    assert "8 samples. Boxed: 4 repeats of an earlier sample." in text


def test_an_endless_stream_is_cut_short(drawn):
    text = drawn(pictures.loading, DataLoader(Stream(count), batch_size=2), batches=3)
    assert batches(text) == [[0, 1], [2, 3], [4, 5]]
    assert "more follow" in text


def test_samples_of_any_kind_are_summarised_without_addresses(drawn):
    samples = [{"image": torch.zeros(8, 8), "thing": object()}]
    text = drawn(pictures.loading, DataLoader(samples, batch_size=None))
    assert "{'image': <float32 (8, 8)>, 'thing': <object>}" in text
