"""Capstone: from the images to a split, a table of features and the centroids."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, tensor

from tensorcourse.data import load_digits
from tensorcourse.grading import Draw, Exercise, Mistake, Rule, as_tensor

DIGITS, DIGIT_LABELS = load_digits()


def uint8(values: list[Any]) -> Tensor:
    return tensor(values, dtype=torch.uint8)


def split_inputs(draw: Draw) -> dict[str, Any]:
    n_train, n_test, h, w = draw.shape(4)
    return {
        "images": draw.ints(n_train + n_test, h, w, low=0, high=16, dtype=torch.uint8),
        "labels": draw.ints(n_train + n_test, low=0, high=9),
        "n_test": n_test,
    }


def three_samples(n_test: int) -> dict[str, Any]:
    images = uint8([[[0, 1]], [[2, 3]], [[4, 5]]])
    return {"images": images, "labels": tensor([7, 4, 9]), "n_test": n_test}


def split_by_position(images: Any, labels: Any, n_test: int) -> tuple[Any, ...]:
    is_test = np.array([len(labels) - i <= n_test for i in range(len(labels))])
    return (
        as_tensor(images[~is_test], "uint8"),
        as_tensor(labels[~is_test], "int64"),
        as_tensor(images[is_test], "uint8"),
        as_tensor(labels[is_test], "int64"),
    )


def picking(where: Callable[[int, int], tuple[Any, Any]]) -> Callable[..., Any]:
    """A wrong split. `where(N, n_test)` gives the index of the training part and of the test."""

    def answer(images: Tensor, labels: Tensor, n_test: int) -> tuple[Tensor, ...]:
        train, test = where(len(images), n_test)
        return images[train], labels[train], images[test], labels[test]

    return answer


def regrouped(group: Callable[..., Any], cut: Callable[[int, int], int]) -> Callable[..., Any]:
    def answer(images: Tensor, labels: Tensor, n_test: int) -> Any:
        at = cut(len(images), n_test)
        return group(images[:at], labels[:at], images[at:], labels[at:])

    return answer


def shuffled_parts(n: int, n_test: int) -> tuple[Tensor, Tensor]:
    order = torch.randperm(n)
    return order[: n - n_test], order[n - n_test :]


CUTS: list[Callable[[int, int], int]] = [lambda n, t: n - t, lambda n, t: -t]

hold_out = Exercise(
    "hold_out",
    level="warm-up",
    section="05_masks#Picking by position",
    example=three_samples(1),
    edges={
        "no test samples": three_samples(0),
        "no training samples": three_samples(3),
        "a single training sample": three_samples(2),
        "a single sample": {"images": uint8([[[200], [3]]]), "labels": tensor([5]), "n_test": 1},
        "real digits": {"images": DIGITS[28:42], "labels": DIGIT_LABELS[28:42], "n_test": 4},
    },
    random=split_inputs,
    oracle=split_by_position,
    mistakes=[
        Mistake(
            "minus_zero",
            "When `n_test` is 0, `-n_test` is plain 0, which means the start and not the end. "
            "Every sample then lands in the test. Work out the place of the cut from the front.",
            picking(lambda n, t: (np.s_[:-t], np.s_[-t:])),
        ),
        Mistake(
            "minus_zero_in_one_part",
            "When `n_test` is 0, `-n_test` is plain 0, which means the start and not the end. "
            "Count from the front for both parts, so that they meet at the same place.",
            [
                picking(lambda n, t: (np.s_[: n - t], np.s_[-t:])),
                picking(lambda n, t: (np.s_[:-t], np.s_[n - t :])),
            ],
        ),
        Mistake(
            "first_samples_held_out",
            "You took the test samples from the front. The task holds out the last `n_test`.",
            picking(lambda n, t: (np.s_[t:], np.s_[:t])),
        ),
        Mistake(
            "cut_at_n_test",
            "You cut at position `n_test`, so the training part has that many samples. `n_test` is "
            "the number that must come after the cut.",
            picking(lambda n, t: (np.s_[:t], np.s_[t:])),
        ),
        Mistake(
            "parts_swapped",
            "Your test part comes first. The order is the training images and labels, and then the "
            "test images and labels.",
            [regrouped(lambda a, b, c, d: (c, d, a, b), cut) for cut in CUTS],
        ),
        Mistake(
            "images_before_labels",
            "You returned both sets of images, and then both sets of labels. Here each part's "
            "labels come straight after its images.",
            [regrouped(lambda a, b, c, d: (a, c, b, d), cut) for cut in CUTS],
        ),
        Mistake(
            "two_pairs",
            "You returned two pairs. The task asks for one tuple of four tensors: drop the inner "
            "brackets.",
            [regrouped(lambda a, b, c, d: ((a, b), (c, d)), cut) for cut in CUTS],
        ),
        Mistake(
            "test_samples_in_training",
            "Your training part still holds the test samples, so the recognizer would have seen "
            "the answers. It must stop where the test part starts.",
            [
                picking(lambda n, t: (np.s_[:], np.s_[n - t :])),
                picking(lambda n, t: (np.s_[:], np.s_[-t:])),
            ],
        ),
        Mistake(
            "slice_off_by_one",
            "One end of a slice is off by one. A slice includes its start and leaves out its stop, "
            "so the same number ends one part and starts the next. Leave the stop blank to reach "
            "the very end.",
            [
                picking(lambda n, t: (np.s_[: n - t], np.s_[n - t + 1 :])),
                picking(lambda n, t: (np.s_[: n - t - 1], np.s_[n - t :])),
                picking(lambda n, t: (np.s_[: n - t + 1], np.s_[n - t :])),
                picking(lambda n, t: (np.s_[: n - t - 1], np.s_[n - t - 1 :])),
                picking(lambda n, t: (np.s_[: n - t + 1], np.s_[n - t + 1 :])),
                picking(lambda n, t: (np.s_[: n - t], np.s_[n - t : -1])),
                picking(lambda n, t: (np.s_[:-t], np.s_[-t:-1])),
            ],
        ),
        Mistake(
            "index_for_slice",
            "Your test part is a single sample: without a colon, an index picks one position and "
            "removes the axis. You need a slice from there to the end.",
            [
                picking(lambda n, t: (np.s_[: n - t], n - t)),
                picking(lambda n, t: (np.s_[:-t], -t)),
            ],
        ),
        Mistake(
            "cut_out_of_range",
            "Your cut lies outside the batch, so one part gets every sample. Work it out from "
            "`n_test` and the number of samples, `len(images)`: not from `numel()`, and with no "
            "1437 or 360 written in.",
            [
                picking(lambda n, t: (np.s_[:1437], np.s_[1437:])),
                picking(lambda n, t: (np.s_[:-360], np.s_[-360:])),
            ],
        ),
        Mistake(
            "shuffled_split",
            "You shuffled the samples. That is often wise, but this task keeps their order, so "
            "that everyone tests on the same images.",
            picking(shuffled_parts),
        ),
        Mistake(
            "labels_not_split",
            "You cut the images but not the labels. Cut both at the same place, so that each image "
            "keeps its label.",
            lambda images, labels, n_test: (
                images[: len(images) - n_test],
                labels,
                images[len(images) - n_test :],
                labels,
            ),
        ),
        Mistake(
            "parts_do_not_meet",
            "Your test part is counted from the front, so it does not start where the training "
            "part stops. Use one and the same cut for both.",
            [
                picking(lambda n, t: (np.s_[:-t], np.s_[t:])),
                picking(lambda n, t: (np.s_[:-t], np.s_[:t])),
                picking(lambda n, t: (np.s_[: n - t], np.s_[t:])),
                picking(lambda n, t: (np.s_[: n - t], np.s_[:t])),
            ],
        ),
    ],
    hints=(
        "Find the one position at which to cut. Images and labels are both cut there.",
        "`x[:cut]` and `x[cut:]` divide a tensor along its first axis. Try your `cut` with an "
        "`n_test` of 0.",
        "With `cut = len(images) - n_test`, return four slices in the order that the task gives.",
    ),
)


def scan_inputs(draw: Draw) -> dict[str, Any]:
    max_value = draw.choice([16, 255, draw.integer(5, 254)])
    images = draw.ints(*draw.shape(3), low=0, high=max_value, dtype=torch.uint8)
    return {"images": images, "max_value": max_value}


def rows_over(divisor: Callable[[Tensor, int], Any]) -> Callable[..., Any]:
    return lambda images, max_value: images.flatten(1) / divisor(images.flatten(1), max_value)


to_features = Exercise(
    "to_features",
    level="warm-up",
    section="04_reshape#Keep the batch axis",
    rules=[Rule.NO_LOOPS],
    example={"images": uint8([[[0, 4, 8], [12, 0, 2]], [[8, 8, 0], [0, 4, 4]]]), "max_value": 16},
    edges={
        "a single image": {"images": uint8([[[0, 51], [255, 200]]]), "max_value": 255},
        "images of one pixel": {"images": uint8([[[1]], [[0]], [[2]]]), "max_value": 3},
        "a max_value of 1": {"images": uint8([[[1, 0, 1]], [[0, 1, 1]]]), "max_value": 1},
        "blank images": {"images": uint8([[[0], [0]], [[0], [0]]]), "max_value": 16},
        "no dark pixel": {"images": uint8([[[5, 9]], [[7, 6]]]), "max_value": 10},
        "real digits": {"images": DIGITS[:3], "max_value": 16},
    },
    random=scan_inputs,
    oracle=lambda images, max_value: as_tensor(
        [[pixel / max_value for row in image for pixel in row] for image in images.tolist()],
        "float32",
    ),
    mistakes=[
        Mistake(
            "batch_axis_merged",
            "You ran all the images together into one long row. Keep axis 0, and merge only the "
            "axes after it.",
            [
                lambda images, max_value: images.flatten() / max_value,
                lambda images, max_value: images.reshape(1, -1) / max_value,
            ],
        ),
        Mistake(
            "not_flattened",
            "The scale is right, but each image is still a table. Merge its two axes into one row. "
            "`flatten` and `reshape` return a new tensor, so keep what they return.",
            lambda images, max_value: images / max_value,
        ),
        Mistake(
            "row_for_each_image_row",
            "You merged the batch axis with the rows, so each image takes up several rows of your "
            "table. Merge the last two axes and keep the first.",
            lambda images, max_value: images.flatten(0, 1) / max_value,
        ),
        Mistake(
            "size_of_the_digits",
            "Your code works only for images of 64 pixels. Read the sizes from `images.shape`, or "
            "keep the batch size and let -1 stand for the rest.",
            [
                lambda images, max_value: images.reshape(-1, 64) / max_value,
                lambda images, max_value: images.reshape(len(images), 64) / max_value,
            ],
            section="04_reshape#Writing a size in by hand",
        ),
        Mistake(
            "not_scaled",
            "The shape is right, but the pixels still have their raw values. Divide them by "
            "`max_value`, and keep the result.",
            [
                lambda images, max_value: images.flatten(1).float(),
                lambda images, max_value: images.flatten(1),
            ],
            section="02_dtypes#Scaling by the maximum",
        ),
        Mistake(
            "fixed_divisor",
            "You divide by a fixed number. Scanners differ: the digits go up to 16 and photos to "
            "255. `max_value` says which you have.",
            [rows_over(lambda rows, top: 16), rows_over(lambda rows, top: 255)],
            section="02_dtypes#Scaling by the maximum",
        ),
        Mistake(
            "scaled_by_the_data",
            "You scaled by the values that happen to be in the images. The training set and the "
            "test set could then get different scales. Divide by `max_value`.",
            [
                rows_over(lambda rows, top: rows.max()),
                rows_over(lambda rows, top: rows.amax(dim=1, keepdim=True)),
                lambda images, max_value: (
                    (images - images.min()).flatten(1) / (images.max() - images.min())
                ),
            ],
            section="02_dtypes#Scaling by the maximum",
        ),
        Mistake(
            "fractions_lost",
            "Every pixel below `max_value` became 0. `//` drops the fraction, and so does a cast "
            "back to integers. Use `/`, and stay in floats.",
            [
                lambda images, max_value: images.flatten(1) // max_value,
                lambda images, max_value: images.flatten(1).float() // max_value,
            ],
            section="02_dtypes#Two kinds of division",
        ),
    ],
    hints=(
        "There are two changes, in either order: one to the shape, and one to the values.",
        "`flatten` takes the first axis to merge. `/` gives floats, even from integers.",
        "Start from `images.flatten(1)`, and divide it by `max_value`.",
    ),
)


def labelled_points(draw: Draw) -> dict[str, Any]:
    classes, extra, d = draw.shape(3)
    # One class gets all the extra samples but one, so that the counts are never all equal.
    crowded, other = draw.indices(2, classes).tolist()
    labels = draw.rng.permutation([*range(classes), *[crowded] * extra, other])
    features = draw.floats(len(labels), d)
    return {"features": features, "labels": tensor(labels), "num_classes": classes}


def points(features: list[list[float]], labels: list[int]) -> dict[str, Any]:
    return {"features": tensor(features), "labels": tensor(labels), "num_classes": max(labels) + 1}


def means_by_class(features: Any, labels: Any, num_classes: int) -> Any:
    groups: list[list[Any]] = [[] for _ in range(num_classes)]
    for row, label in zip(features.astype(float), labels, strict=True):
        groups[label].append(row)
    return as_tensor([sum(group) / len(group) for group in groups], "float32")


def each_class(
    centre: Callable[[Tensor, Tensor], Any],
    join: Callable[[list[Any]], Any] = torch.stack,
    classes: Callable[[int], range] = range,
) -> Callable[..., Any]:
    """A wrong answer that joins `centre(features, mask of one class)` over the classes."""
    return lambda features, labels, num_classes: join(
        [centre(features, labels == c) for c in classes(num_classes)]
    )


def mean_of_members(features: Tensor, mask: Tensor) -> Tensor:
    return features[mask].mean(dim=0)


def divided_by_a_row(features: Tensor, labels: Tensor, num_classes: int) -> Tensor:
    members = torch.nn.functional.one_hot(labels, num_classes).float()
    return members.T @ features / members.sum(dim=0)


def added_through_indices(features: Tensor, labels: Tensor, num_classes: int) -> Tensor:
    totals = features.new_zeros(num_classes, features.shape[1])
    totals[labels] += features
    return totals / labels.bincount()[:, None]


class_centroids = Exercise(
    "class_centroids",
    level="core",
    section="05_masks#Selecting with a mask",
    example=points(
        [[1.0, 0.0, 2.0], [5.0, 5.0, 0.0], [2.0, 0.0, 8.0], [6.0, 3.0, 2.0]], [1, 0, 1, 1]
    ),
    edges={
        "a single class": points([[1.0, -2.0], [2.0, 5.0]], [0, 0]),
        "a single sample": points([[1.5, -2.0, 0.0]], [0]),
        "a single feature": points([[1.0], [-4.0], [2.0], [7.0]], [2, 0, 2, 1]),
        "as many classes as features": points([[1.0, 2.0], [3.0, 8.0], [5.0, 0.0]], [0, 1, 0]),
        "repeated and blank samples": points(
            [[3.0, 6.0], [0.0, 0.0], [3.0, 6.0], [0.0, 0.0]], [0, 0, 0, 1]
        ),
        "more than ten classes": points([[c, 1.0] for c in range(12)], [*range(11, -1, -1)]),
        "real digits": {
            "features": DIGITS[:34].flatten(1) / 16,
            "labels": DIGIT_LABELS[:34],
            "num_classes": 10,
        },
    },
    random=labelled_points,
    oracle=means_by_class,
    mistakes=[
        Mistake(
            "mean_without_dim",
            "You averaged each class down to one number. A centroid keeps all D features: average "
            "over the samples only, by giving `mean` a `dim`.",
            [
                each_class(lambda x, mask: x[mask].mean()),
                each_class(lambda x, mask: x[mask].mean().expand(x.shape[1])),
            ],
            section="03_reductions#The axis that disappears",
        ),
        Mistake(
            "mean_over_features",
            "You averaged along each sample's features. `dim` is the axis that disappears, and "
            "here the samples must merge while the features stay.",
            each_class(lambda x, mask: x[mask].mean(dim=1)),
            section="03_reductions#The axis that disappears",
        ),
        Mistake(
            "sums_not_means",
            "You added up each class's samples, but did not divide by how many there are.",
            each_class(lambda x, mask: x[mask].sum(dim=0)),
        ),
        Mistake(
            "wrong_count",
            "Your totals are right, but each must be divided by the number of samples in its own "
            "class. Rows that a mask has set to zero still count in a `mean`.",
            [
                each_class(lambda x, mask: (x * mask[:, None]).mean(dim=0)),
                each_class(lambda x, mask: x[mask].sum(dim=0), lambda r: torch.stack(r) / len(r)),
                each_class(
                    lambda x, mask: x[mask].sum(dim=0) / len(x), lambda r: torch.stack(r) * len(r)
                ),
            ],
            section="05_masks#Averages that skip entries",
        ),
        Mistake(
            "cat_for_stack",
            "`cat` laid the centroids end to end. To make each one a row, join them along a new "
            "axis with `stack`.",
            each_class(mean_of_members, torch.cat),
            section="01_tensors#Joining with stack and cat",
        ),
        Mistake(
            "ten_classes",
            "Your code always makes ten centroids. The number of classes is `num_classes`.",
            each_class(mean_of_members, classes=lambda _: range(10)),
        ),
        Mistake(
            "classes_off_by_one",
            "Your loop misses a class, or has one too many. The labels run from 0 to "
            "`num_classes - 1`, which is just what `range(num_classes)` gives.",
            [
                each_class(mean_of_members, classes=lambda k: range(1, k)),
                each_class(mean_of_members, classes=lambda k: range(k - 1)),
                each_class(mean_of_members, classes=lambda k: range(k + 1)),
                each_class(mean_of_members, classes=lambda k: range(1, k + 1)),
            ],
        ),
        Mistake(
            "first_class_only",
            "You returned the centroid of class 0 alone. Is the `return` inside your loop?",
            [
                each_class(mean_of_members, lambda rows: rows[0]),
                each_class(mean_of_members, lambda rows: rows[0][None]),
            ],
        ),
        Mistake(
            "one_example_for_all",
            "Each of your rows is one sample of the class. A centroid is the mean of all of them.",
            [each_class(lambda x, mask: x[mask][0]), each_class(lambda x, mask: x[mask][-1])],
        ),
        Mistake(
            "counts_met_features",
            "The counts have shape `(K,)`, so they lined up with the features, the last axis. Each "
            "belongs to a row: turn them into a column before you divide.",
            divided_by_a_row,
            section="03_reductions#Adding an axis with None",
        ),
        Mistake(
            "repeated_indices",
            "`totals[labels] += ...` adds only once for a label that occurs several times. Select "
            "each class's rows with a mask, and average those.",
            added_through_indices,
            section="05_masks#Counting through repeated indices",
        ),
        Mistake(
            "row_for_each_sample",
            "You made a row for every sample, so the centroids repeat. Loop over the classes, not "
            "over `labels`.",
            lambda features, labels, num_classes: torch.stack(
                [features[labels == c].mean(dim=0) for c in labels]
            ),
        ),
        Mistake(
            "classes_out_of_order",
            "Your centroids stand in the order in which the classes first occur. Row `c` must "
            "belong to class `c`, because the row number will be the prediction.",
            lambda features, labels, num_classes: torch.stack(
                [features[labels == c].mean(dim=0) for c in dict.fromkeys(labels.tolist())]
            ),
        ),
        Mistake(
            "mask_inverted",
            "You averaged the samples of all the other classes. A mask keeps the rows where it is "
            "True.",
            each_class(lambda x, mask: x[~mask].mean(dim=0)),
        ),
    ],
    hints=(
        "Solve it for one class first: pick out its rows, and average them into one row.",
        "`features[labels == c]` holds the rows of class `c`. Which axis must disappear?",
        "Take `.mean(dim=0)` of those rows for each `c` in `range(num_classes)`, and give the list "
        "to `torch.stack`.",
    ),
)
