"""Lists, NumPy arrays and tuples of tensors follow their own rules."""

import numpy as np
import pytest
import torch

from tensorcourse import pictures, show
from tensorcourse.errors import CourseError

X = torch.tensor([[0.5, 2.5], [4.5, 1.5]])


@pytest.mark.parametrize(
    ("value", "headings"),
    [
        (X.max(dim=1), ["r.values: shape (2,), float32", "r.indices: shape (2,), int64"]),
        (X.topk(1), ["r.values: shape (2, 1), float32", "r.indices: shape (2, 1), int64"]),
        (X.aminmax(), ["r.min: shape (), float32", "r.max: shape (), float32"]),
        ((X, 7), ["r[0]: shape (2, 2), float32", "r[1]: shape (), Python int"]),
        ([X[0], X[0].long()], ["r[0]: shape (2,), float32", "r[1]: shape (2,), int64"]),
        (np.nonzero(X.numpy()), ["r[1]: shape (4,), int64, NumPy"]),
        ({"w": X, "grad": None}, ["r['w']: shape (2, 2)", "r['grad']: None"]),
        (torch.arange(20).split(1), ["r[11]", "the first 12 parts of r"]),
    ],
)
def test_each_part_is_drawn_under_its_own_name(value, headings, drawn):
    text = drawn(show, r=value)
    assert [heading for heading in headings if heading not in text] == []


def test_a_list_keeps_the_type_of_each_item(drawn):
    assert drawn(show, [1, 2.5, True]).split()[-3:] == ["1", "2.5", "True"]


def test_a_missing_gradient_is_explained():
    with pytest.raises(CourseError, match=r"None until backward\(\)"):
        show(torch.ones(2, requires_grad=True).grad)


@pytest.mark.parametrize(
    ("value", "index", "words"),
    [
        ([5, 6, 7], np.s_[1:], "A new list: replacing its items leaves `x` alone.\n"),
        ([5, 6, 7], np.s_[::-1], "a:7  b:6  c:5"),
        ([[5, 6], [7, 8]], np.s_[:1], "writing inside one changes `x`"),
        ([[5, 6], [7, 8]], 1, "own item, not a copy"),
        ([[5, 6], [7, 8]], np.s_[:, 1], "torch.tensor(x)[:, 1]"),
        (np.arange(3), np.s_[::-1], "A view"),
        (np.arange(3), 1, "A copy"),
        (np.arange(3), [0, 1], "A copy"),
        (np.broadcast_to(1, 3), np.s_[1:], "A view"),
        (np.zeros((2, 3, 4)), np.s_[0, :, [0, 1]], "x[0, :, [0, 1]]: shape (2, 3)"),
    ],
)
def test_indexing(value, index, words, drawn):
    assert words in drawn(lambda: pictures.selection([value][0], index)).replace("value", "x")


def test_a_reduction_is_numpys_own_or_names_the_conversion(capsys):
    array, items = np.array([1, 3]), [1.0, 3.0]
    pictures.reduction(array, 0, op="std")
    text = capsys.readouterr().out
    assert "array.std(axis=0): shape (), float64, NumPy" in text
    assert "std of 1, 3 = 1.0" in text
    pictures.reduction(items, 0, op="std")
    text = capsys.readouterr().out
    assert "torch.tensor(items).std(dim=0)" in text
    assert "= 1.4142" in text


def test_broadcasting_promotes_as_numpy_does(drawn):
    assert "left / right: shape (2,), float64, NumPy" in drawn(
        lambda: pictures.broadcast(np.array([1, 2]), np.array([0]), "/")
    )
    assert "torch.tensor(left) + torch.tensor(right)" in drawn(lambda: pictures.broadcast([1], [2]))


def test_memory_walks_backwards_through_an_array(drawn):
    array = np.arange(6, dtype=np.int64)
    text = drawn(pictures.memory, back=array[4::-2], odd=array[1::2])
    assert "strides (-16,) in bytes, starts at 4" in text
    assert "back | 0  -  2  -  4" in text
    assert " odd |    1  -  3  -  5" in text
    assert "No cell is shared" in text
