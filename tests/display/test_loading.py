import random
import re
from itertools import count

import pytest
import torch
from torch.utils.data import DataLoader, IterableDataset, RandomSampler

from tensorcourse import pictures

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
