import copy
import multiprocessing
import pickle

import pytest
from torch.utils.data import DataLoader, IterableDataset
from torch.utils.data.datapipes.iter import IterableWrapper

from tensorcourse.errors import CourseError
from tensorcourse.portable import portable

pytestmark = pytest.mark.filterwarnings(
    "ignore:This DataLoader will create", "ignore:This process .* is multi-threaded"
)

CELL = """
from torch.utils.data import Dataset, IterableDataset, get_worker_info

OFFSET = 100

class Numbers(Dataset):
    def __init__(self, transform):
        self.transform = transform

    def __len__(self):
        return 5

    def __getitem__(self, index):
        return self.transform(index) + OFFSET

class Letters(IterableDataset):
    share = slice(None)

    def __iter__(self):
        yield from "abcde"[self.share]

def take_share(worker_id):
    info = get_worker_info()
    info.dataset.wrapped.share = slice(worker_id, None, info.num_workers)

def join(letters):
    return "".join(letters)

numbers = Numbers(lambda index: index * index)
letters = Letters()
"""

START_METHODS = [
    pytest.param(method, marks=[] if method == "fork" else [pytest.mark.slow])
    for method in multiprocessing.get_all_start_methods()
]


@pytest.fixture
def cell():
    variables = {"__name__": "__main__"}
    exec(CELL, variables)
    return variables


def test_a_map_style_dataset_stays_one(cell):
    dataset = portable(cell["numbers"])
    assert not isinstance(dataset, IterableDataset)
    assert (len(dataset), dataset[3]) == (5, 109)


def test_a_stream_stays_one_and_can_be_read_again(cell):
    loader = DataLoader(portable(cell["letters"]), batch_size=None)
    assert list(loader) == list(loader) == list("abcde")


def test_a_stream_has_a_length_only_if_the_original_has(cell):
    stream = portable(cell["letters"])
    with pytest.raises(TypeError, match="Letters"):
        len(stream)
    cell["Letters"].__len__ = lambda self: 5
    assert len(DataLoader(stream, batch_size=2)) == 3


@pytest.mark.parametrize(
    ("name", "use", "expected"),
    [
        ("numbers", lambda numbers: numbers[2], 104),
        ("letters", list, list("abcde")),
        ("join", lambda join: join(["a", "b"]), "ab"),
    ],
)
def test_it_carries_what_plain_pickle_cannot(cell, name, use, expected):
    with pytest.raises(pickle.PicklingError):
        pickle.dumps(cell[name])
    assert use(pickle.loads(pickle.dumps(portable(cell[name])))) == expected


def test_a_deep_copy_is_separate_and_leaves_the_class_alone(cell):
    dataset = portable(cell["numbers"])
    twin = copy.deepcopy(dataset)
    twin.wrapped.transform = abs
    cell["OFFSET"] = 200
    assert (dataset[3], twin[3]) == (209, 203)


@pytest.mark.parametrize("method", START_METHODS)
def test_real_workers_read_a_map_style_dataset(cell, method):
    loader = DataLoader(
        portable(cell["numbers"]), batch_size=3, num_workers=1, multiprocessing_context=method
    )
    assert [batch.tolist() for batch in loader] == [[100, 101, 104], [109, 116]]


@pytest.mark.parametrize("method", START_METHODS)
def test_real_workers_get_a_stream_and_both_functions(cell, method):
    loader = DataLoader(
        portable(cell["letters"]),
        batch_size=2,
        num_workers=2,
        collate_fn=portable(cell["join"]),
        worker_init_fn=portable(cell["take_share"]),
        multiprocessing_context=method,
    )
    assert list(loader) == ["ac", "bd", "e"]


def test_what_cannot_travel_is_named(cell):
    cell["letters"].started = (letter for letter in "abc")
    with pytest.raises(CourseError, match=r"Letters cannot be sent.*generator"):
        pickle.dumps(portable(cell["letters"]))


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (IterableDataset, "not a class"),
        (IterableWrapper([1]), "no longer shard"),
        (iter([1]), "not a list_iterator"),
    ],
)
def test_other_things_are_refused(given, cause):
    with pytest.raises(CourseError, match=cause):
        portable(given)
