"""Lesson 6, part 2: from a list of samples to a batch."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, tensor
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import (
    default_collate,
)

from tensorcourse.grading import Draw, Exercise, Mistake, as_tensor

Findings = dict[str, Any]


# collate_readable


def record(label: int, *row: float) -> Findings:
    return {"image": tensor([row], dtype=torch.float32), "label": label}


def right_records(samples: list[Any]) -> Findings | None:
    images = [sample["image"] for sample in samples if sample]
    labels = [sample["label"] for sample in samples if sample]
    batch = {"image": as_tensor(images, "float32"), "label": as_tensor(labels, "int64")}
    return batch if labels else None


def random_records(draw: Draw) -> Findings:
    count, h, w = draw.shape(3)
    samples: list[Any] = [
        {"image": draw.floats(h, w), "label": draw.integer(0, 9)} for _ in range(count)
    ]
    samples.insert(draw.integer(0, count), None)
    return {"samples": samples}


def without_first_none(samples: list[Any]) -> list[Any]:
    first = samples.index(None) if None in samples else len(samples)
    return samples[:first] + samples[first + 1 :]


collate_readable = Exercise(
    "collate_readable",
    level="warm-up",
    kind="debug",
    section="Default collation",
    cpu_only=True,
    example={"samples": [record(7, 1, 2), None, record(0, 3, 4)]},
    edges={
        "nothing damaged": {"samples": [record(1, 0, 0), record(2, 5, -6)]},
        "two damaged files in a row": {"samples": [None, None, record(4, 1.5, 2)]},
        "only damaged files": {"samples": [None, None]},
    },
    random=random_records,
    oracle=right_records,
    mistakes=[
        Mistake(
            "none_collated",
            "A None still reaches `default_collate`, which has no way to stack it with the other "
            "samples. Make a new list that has no None in it, and collate that.",
            [
                lambda samples: default_collate(samples),
                lambda samples: default_collate(without_first_none(samples)),
            ],
            section="A sample that cannot be collated",
        ),
        Mistake(
            "collated_nothing",
            "When every sample is None, nothing remains, and `default_collate` cannot batch an "
            "empty list. Test for that after filtering, and return None.",
            lambda samples: default_collate(list(filter(None, samples))),
        ),
        Mistake(
            "whole_batch_dropped",
            "One damaged file makes you give up the whole batch. Leave out only the None, and "
            "batch the rest.",
            lambda samples: None if None in samples else default_collate(samples),
        ),
        Mistake(
            "not_collated",
            "You return the list of readable samples. A `collate_fn` must also join them into "
            "one batch, which `default_collate` can do for you.",
            [
                lambda samples: list(filter(None, samples)) or None,
                lambda samples: list(filter(None, samples)),
            ],
        ),
    ],
    hints=(
        "`default_collate` is the right tool, but it must not see a None.",
        "Build a new list with a comprehension that ends in `if sample is not None`.",
        "If that list is empty, return None. Otherwise return `default_collate` of it.",
    ),
)


# pad_collate


def right_padding(samples: list[Any]) -> Any:
    rows = [vector.tolist() for vector, _ in samples]
    longest = max(map(len, rows))
    return (
        as_tensor([row + [0] * (longest - len(row)) for row in rows], samples[0][0].dtype),
        as_tensor([len(row) for row in rows], "int64"),
        as_tensor([label for _, label in samples], "int64"),
    )


def random_vectors(draw: Draw) -> Findings:
    whole = draw.choice([True, False])
    sizes = [draw.size() for _ in range(draw.size())]
    vectors = [draw.ints(n, low=-9, high=20) if whole else draw.floats(n) for n in sizes]
    return {"samples": [(vector, draw.integer(0, 9)) for vector in vectors]}


def labelled(*vectors: list[float]) -> Findings:
    return {"samples": [(tensor(vector), 5 - 2 * row) for row, vector in enumerate(vectors)]}


def padding(
    pad: Callable[[list[Tensor]], Tensor] = lambda vectors: pad_sequence(vectors, True),
    measure: Callable[[Tensor, Tensor], Any] = lambda vector, row: len(vector),
    order: Callable[[Any], int] = lambda sample: 0,
) -> Callable[[Any], Any]:
    """A `pad_collate` with one step replaced."""

    def collate(samples: list[Any]) -> Any:
        vectors, labels = zip(*sorted(samples, key=order), strict=True)
        padded = pad(list(vectors))
        lengths = [int(measure(*both)) for both in zip(vectors, padded, strict=True)]
        return padded, tensor(lengths), tensor(labels)

    return collate


def padded_to(width: int, vectors: list[Tensor], make: Any = torch.zeros) -> Tensor:
    """Filled in row by row, which raises if a vector is too long."""
    padded: Tensor = make(len(vectors), width, dtype=vectors[0].dtype)
    for row, vector in enumerate(vectors):
        padded[row, : len(vector)] = vector
    return padded


def cut_to(width: int, vectors: list[Tensor]) -> Tensor:
    return pad_sequence(vectors, True)[:, :width]


pad_collate = Exercise(
    "pad_collate",
    level="core",
    section="Padding with collate_fn",
    cpu_only=True,
    example={"samples": [(tensor([5, 6]), 1), (tensor([7, 8, 9]), 0), (tensor([4]), 2)]},
    edges={
        "a single sample": labelled([3, -1]),
        "vectors of one element": labelled([2.5], [-1.0]),
        "vectors of equal length": labelled([1, 2], [3, 4]),
        "float vectors": labelled([0.5], [-1.25, 2.75]),
        "zeros that are data": labelled([0, 3, 0], [0], [4, 0]),
        "ints too large for a float": labelled([2**53 + 1], [7, 2**24 + 1]),
        "a long vector": labelled([9], list(range(1, 131))),
    },
    random=random_vectors,
    oracle=right_padding,
    mistakes=[
        Mistake(
            "not_padded",
            "You stack vectors of different lengths, and a tensor must be a rectangle. Bring "
            "them all to the longest length first.",
            padding(torch.stack),
            section="Samples of different sizes",
        ),
        Mistake(
            "padding_is_float",
            "Your padded batch is float32 even when the vectors are int64. `torch.zeros` makes "
            "floats unless you pass it the vectors' `dtype`.",
            padding(lambda vectors: pad_sequence(vectors, True).float()),
        ),
        Mistake(
            "padding_is_int",
            "Your padded batch is always int64, which cuts the fractions off float vectors. Take "
            "the `dtype` from the vectors.",
            padding(lambda vectors: pad_sequence(vectors, True).long()),
        ),
        Mistake(
            "passed_through_float",
            "Large ints changed on their way through a float tensor, and casting back does not "
            "restore them. Make the zeros in the vectors' own `dtype` from the start.",
            [
                padding(lambda vectors: pad_sequence(vectors, True).float().to(vectors[0].dtype)),
                padding(lambda vectors: pad_sequence(vectors, True).double().to(vectors[0].dtype)),
            ],
        ),
        Mistake(
            "batch_axis_second",
            "Your samples stand in columns: `(longest, B)`. `pad_sequence` does that unless you "
            "pass `batch_first=True`.",
            lambda samples: (pad_sequence([v for v, _ in samples]), *padding()(samples)[1:]),
        ),
        Mistake(
            "padded_on_the_left",
            "Your zeros come before the data. Each vector starts at column 0, and the zeros "
            "follow it.",
            padding(lambda vectors: pad_sequence([v.flip(0) for v in vectors], True).flip(1)),
        ),
        Mistake(
            "padded_with_other_value",
            "The cells after each vector's end are not 0. Fill them with zeros; `lengths` is what "
            "tells padding from data.",
            [
                padding(lambda vectors: pad_sequence(vectors, True, -1)),
                padding(lambda vectors: pad_sequence(vectors, True, 1)),
                padding(lambda vectors: padded_to(max(map(len, vectors)), vectors, torch.empty)),
            ],
        ),
        Mistake(
            "width_not_longest",
            "Your rows are not exactly as wide as the longest vector, which can be anywhere in the "
            "list. Take the `max` of all the lengths.",
            [
                padding(lambda vectors: padded_to(len(vectors[0]), vectors)),
                padding(lambda vectors: padded_to(len(vectors[-1]), vectors)),
                padding(lambda vectors: padded_to(2, vectors)),
                padding(lambda vectors: padded_to(min(map(len, vectors)), vectors)),
                padding(lambda vectors: padded_to(len(vectors), vectors)),
                padding(lambda vectors: padded_to(sum(map(len, vectors)), vectors)),
                padding(lambda vectors: padded_to(max(map(len, vectors)) + 1, vectors)),
                padding(lambda vectors: cut_to(len(vectors[0]), vectors)),
                padding(lambda vectors: cut_to(min(map(len, vectors)), vectors)),
            ],
        ),
        Mistake(
            "lengths_after_padding",
            "All your lengths are the padded length. Measure each vector before you pad it.",
            padding(measure=lambda vector, row: len(row)),
        ),
        Mistake(
            "lengths_from_nonzeros",
            "You find the lengths by counting values, but a 0 or a negative number can be real "
            "data. Take each vector's `len`.",
            [
                padding(measure=lambda vector, row: (row != 0).sum()),
                padding(measure=lambda vector, row: (row > 0).sum()),
            ],
        ),
        Mistake(
            "sorted_by_length",
            "You sorted the samples by length. The batch must keep the order they came in.",
            [
                padding(order=lambda sample: -len(sample[0])),
                padding(order=lambda sample: len(sample[0])),
            ],
        ),
        Mistake(
            "labels_before_lengths",
            "Your last two results are swapped. The order is `(padded, lengths, labels)`.",
            lambda samples: tuple(padding()(samples)[place] for place in (0, 2, 1)),
        ),
        Mistake(
            "result_missing",
            "You return two tensors, and the task asks for three: `(padded, lengths, labels)`.",
            [lambda samples: padding()(samples)[::2], lambda samples: padding()(samples)[:2]],
        ),
        Mistake(
            "vectors_joined",
            "`torch.cat` lays the vectors end to end. The batch needs a row for each: pad them, "
            "and then `stack`.",
            [
                lambda samples: (padding()(samples)[0].flatten(), *padding()(samples)[1:]),
                lambda samples: (torch.cat([v for v, _ in samples]), *padding()(samples)[1:]),
            ],
        ),
        Mistake(
            "ints_stacked",
            "`torch.stack` joins tensors, and the labels and lengths are Python ints. "
            "`torch.tensor` makes a tensor from a list of those.",
            lambda samples: torch.stack([label for _, label in samples]),
        ),
        Mistake(
            "samples_not_unpacked",
            "Each sample is a pair `(vector, label)`, and you pass the pairs on as though they "
            "were vectors. Take them apart first.",
            [lambda samples: pad_sequence(samples, True), lambda samples: torch.stack(samples)],
        ),
    ],
    hints=(
        "Separate the vectors from the labels, and note each vector's length. The longest gives "
        "the width of the batch.",
        "Make a `(B, longest)` tensor of zeros with the vectors' `dtype`, and copy each vector "
        "into the start of its row.",
        "In a loop: `padded[row, :len(vector)] = vector`. `torch.tensor` turns the lists of "
        "lengths and labels into int64 tensors.",
    ),
)
