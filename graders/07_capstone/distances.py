"""Capstone: the three classifiers.

Right answers round differently (subtraction, `cdist`, the expanded square), so every case leaves a
wide gap between the distances that decide it.
"""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, tensor
from torch.nn.functional import one_hot

from tensorcourse.data import load_digits
from tensorcourse.grading import Draw, Exercise, Mistake, Rule, as_tensor

DIGITS, DIGIT_LABELS = load_digits()
FEATURES = DIGITS.flatten(1) / 16
# Rounding grows with the points' squared lengths, and stays near a millionth of them.
MARGIN = 1e-3

Measure = Callable[[Tensor, Tensor], Tensor]


def exact_distances(new: Any, known: Any) -> Any:
    known = np.asarray(known).astype(float)
    return np.array([np.square(known - x).reshape(len(known), -1).sum(1) for x in np.asarray(new)])


def clear_of_ties(new: Tensor, known: Tensor, k: int = 1) -> Tensor:
    """The samples whose k nearest are all well ahead of the next."""
    ranked = np.sort(exact_distances(new, known))
    longest = max(float(x.flatten(1).float().square().sum(dim=1).max()) for x in (new, known))
    return new[torch.from_numpy(ranked[:, k] - ranked[:, k - 1] > MARGIN * longest)]


def gaps(new: Tensor, known: Tensor) -> Tensor:
    return new.flatten(1)[:, None] - known.flatten(1)


def squared(new: Tensor, known: Tensor) -> Tensor:
    return (gaps(new.float(), known.float()) ** 2).sum(dim=2)


def absolute(new: Tensor, known: Tensor) -> Tensor:
    return gaps(new.float(), known.float()).abs().sum(dim=2)


def negated(measure: Measure) -> Measure:
    return lambda new, known: -measure(new, known)


ABSOLUTE = (
    "You added up the sizes of the differences. That is a distance too, but it can pick another "
    "winner. The task's distance adds up their squares."
)


def points_and_centres(draw: Draw) -> dict[str, Tensor]:
    n, k, d = draw.shape(3)
    while True:
        centroids = draw.floats(k, d)
        features = clear_of_ties(draw.floats(2 * n, d), centroids)[:n]
        if len(features) == n and len(set(exact_distances(features, centroids).argmin(1))) > 1:
            return {"features": features, "centroids": centroids}


def centres(features: list[list[float]], centroids: list[list[float]]) -> dict[str, Tensor]:
    return {"features": tensor(features), "centroids": tensor(centroids)}


def centroid_by(measure: Measure) -> Callable[..., Any]:
    return lambda features, centroids: measure(features, centroids).argmin(dim=1)


nearest_centroid = Exercise(
    "nearest_centroid",
    level="core",
    section="03_reductions#Every pair at once",
    rules=[Rule.NO_LOOPS],
    example=centres(
        [[0.0, 0.0], [4.0, 1.0], [-1.0, 5.0], [2.0, 1.0]], [[3.0, 0.0], [2.0, 2.0], [0.0, 7.0]]
    ),
    edges={
        "a single sample": centres([[1.0, -2.0]], [[4.0, 4.0], [-3.0, 2.0], [0.0, -1.0]]),
        "a single centroid": centres([[1.0, 2.0], [-3.0, 0.0], [5.0, 5.0]], [[2.0, 1.0]]),
        "a single feature": centres([[-4.0], [0.5]], [[3.0], [0.0], [-3.0]]),
        "square tables": centres([[0.0, 1.0], [1.0, 2.0]], [[6.0, 5.0], [1.0, 1.0]]),
        "a sample on its centroid": centres([[2.0, 3.0]], [[2.0, 4.0], [2.0, 3.0]]),
        "one large difference against many small ones": centres(
            [[0.0, 0.0, 0.0]], [[2.0, 2.0, 2.0], [3.0, 0.0, 0.0], [2.5, 1.0, 0.0], [2.6, 0.0, 0.0]]
        ),
        "small values": centres([[0.003, 0.0], [0.0, 0.001]], [[0.0, 0.0], [0.004, 0.0]]),
        "large values": centres([[900.0, 0.0], [-900.0, 0.0]], [[-300.0, 50.0], [300.0, 50.0]]),
        "real digits": {
            "features": clear_of_ties(FEATURES[10:50], FEATURES[:10]),
            "centroids": FEATURES[:10],
        },
    },
    random=points_and_centres,
    oracle=lambda features, centroids: as_tensor(
        exact_distances(features, centroids).argmin(axis=1), "int64"
    ),
    mistakes=[
        Mistake(
            "farthest_centroid",
            "You picked the farthest centroid. The best score is the largest, but the best "
            "distance is the smallest.",
            centroid_by(negated(squared)),
            section="05_masks#From scores to predictions",
        ),
        Mistake(
            "rows_not_paired",
            "`features - centroids` sets row 0 against row 0, row 1 against row 1, and so on. "
            "Every sample must meet every centroid: give `features` an axis of size 1 for the "
            "centroids to fill.",
            [
                lambda features, centroids: ((features - centroids) ** 2).argmin(dim=1),
                lambda features, centroids: ((features - centroids) ** 2).sum(dim=1).argmin(),
                lambda features, centroids: ((features - centroids) ** 2).sum(dim=1).argmin(dim=1),
                lambda features, centroids: ((features - centroids) ** 2).sum(dim=2).argmin(dim=1),
            ],
        ),
        Mistake(
            "differences_cancel",
            "You added up the differences with their signs, so a plus in one feature cancels a "
            "minus in another. Square each one first, and sum afterwards.",
            [
                centroid_by(lambda x, c: gaps(x, c).sum(dim=2)),
                centroid_by(lambda x, c: -gaps(x, c).sum(dim=2)),
                centroid_by(lambda x, c: gaps(x, c).sum(dim=2) ** 2),
            ],
            section="03_reductions#A first digit recognizer",
        ),
        Mistake(
            "absolute_differences",
            ABSOLUTE,
            centroid_by(absolute),
            section="03_reductions#A first digit recognizer",
        ),
        Mistake(
            "dot_product_for_distance",
            "A dot product is not a distance: it favours a centroid with large values, however far "
            "away that is. Subtract, square and sum.",
            [centroid_by(lambda x, c: -(x @ c.T)), centroid_by(lambda x, c: x @ c.T)],
            section="03_reductions#A first digit recognizer",
        ),
        Mistake(
            "nearest_sample_of_each_centroid",
            "You found the nearest sample for each centroid. The centroids are the ones that "
            "compete, so theirs is the axis that `argmin` must remove.",
            lambda features, centroids: squared(features, centroids).argmin(dim=0),
            section="05_masks#From scores to predictions",
        ),
        Mistake(
            "reduced_without_dim",
            "Your result is one number for the whole batch. Without a `dim`, `sum` and `argmin` "
            "take away every axis. Give each of them the one axis that it should remove.",
            [
                lambda features, centroids: squared(features, centroids).argmin(),
                lambda features, centroids: squared(features, centroids).sum().argmin(),
            ],
            section="05_masks#argmax without a dim",
        ),
        Mistake(
            "summed_the_wrong_axis",
            "The differences have three axes: samples, centroids and features. A distance adds up "
            "over the features, and you summed another axis.",
            [
                centroid_by(lambda x, c: (gaps(x, c) ** 2).sum(dim=1)),
                centroid_by(lambda x, c: (gaps(x, c) ** 2).sum(dim=0)),
            ],
            section="03_reductions#The axis that disappears",
        ),
        Mistake(
            "squares_not_summed",
            "You picked a winner for every feature. Add up the squares over the features first, so "
            "that each sample has one distance to each centroid.",
            centroid_by(lambda x, c: gaps(x, c) ** 2),
            section="03_reductions#A first digit recognizer",
        ),
        Mistake(
            "distances_for_positions",
            "You returned distances. The prediction is where the smallest one is in each row, "
            "which `argmin` gives.",
            [lambda features, centroids: squared(features, centroids).amin(dim=1), squared],
            section="05_masks#From scores to predictions",
        ),
        Mistake(
            "squared_before_subtracting",
            "You squared before subtracting. `**` binds more tightly than `-`, so put the whole "
            "difference in brackets.",
            [
                centroid_by(lambda x, c: gaps(x**2, c**2).sum(dim=2)),
                centroid_by(lambda x, c: gaps(x, c**2).sum(dim=2)),
            ],
            section="03_reductions#A first digit recognizer",
        ),
        Mistake(
            "centroids_for_positions",
            "You returned the nearest centroids themselves. The prediction is only the row number.",
            lambda features, centroids: centroids[squared(features, centroids).argmin(dim=1)],
            section="05_masks#From scores to predictions",
        ),
    ],
    hints=(
        "First make a table `(N, K)` of the distance from every sample to every centroid. Then "
        "find the winner of each row.",
        "`(N, 1, D)` minus `(K, D)` broadcasts to `(N, K, D)`. `argmin` tells where a minimum is.",
        "Square `features[:, None] - centroids`, sum over the last axis, and take `argmin(dim=1)`.",
    ),
)


def scans(draw: Draw) -> dict[str, Tensor]:
    n, m, h, w = draw.shape(4)
    white = draw.choice([16, 255])
    while True:
        known = draw.ints(m, h, w, low=0, high=white, dtype=torch.uint8)
        new = clear_of_ties(draw.ints(3 * n, h, w, low=0, high=white, dtype=torch.uint8), known)
        if len(new) >= n:
            return {"train_images": known, "train_labels": draw.indices(m, 20), "images": new[:n]}


def few_scans(known: list[Any], labels: list[int], new: list[Any]) -> dict[str, Tensor]:
    return {
        "train_images": tensor(known, dtype=torch.uint8),
        "train_labels": tensor(labels),
        "images": tensor(new, dtype=torch.uint8),
    }


def in_uint8(new: Tensor, known: Tensor) -> Tensor:
    return (gaps(new, known) ** 2).sum(dim=2)


def neighbour_by(measure: Measure) -> Callable[..., Any]:
    return lambda train_images, train_labels, images: train_labels[
        measure(images, train_images).argmin(dim=1)
    ]


nearest_neighbour = Exercise(
    "nearest_neighbour",
    level="core",
    kind="repair",
    section="05_masks#From scores to predictions",
    rules=[Rule.NO_LOOPS],
    example=few_scans([[[16, 0]], [[3, 5]], [[9, 9]]], [7, 4, 1], [[[0, 1]], [[8, 10]]]),
    edges={
        "a single image": few_scans([[[2, 1]], [[6, 7]]], [3, 8], [[[5, 6]]]),
        "a single training image": few_scans([[[2], [9]]], [6], [[[0], [1]], [[7], [7]]]),
        "images of one pixel": few_scans([[[0]], [[10]], [[5]]], [2, 9, 5], [[[4]], [[9]]]),
        "an image from the training set": few_scans([[[3, 4]], [[3, 3]]], [5, 2], [[[3, 3]]]),
        "one large difference against two small ones": few_scans(
            [[[3, 0]], [[2, 2]]], [6, 3], [[[0, 0]]]
        ),
        "pixels up to 255": few_scans(
            [[[255, 0]], [[120, 130]], [[0, 250]]], [8, 5, 3], [[[10, 20]], [[200, 0]]]
        ),
        "black against white": few_scans(
            [[[255, 255, 255]], [[255, 255, 100]]], [4, 9], [[[0, 0, 0]]]
        ),
        "real digits": {
            "train_images": DIGITS[:20],
            "train_labels": DIGIT_LABELS[:20],
            "images": clear_of_ties(DIGITS[-24:], DIGITS[:20]),
        },
    },
    random=scans,
    oracle=lambda train_images, train_labels, images: as_tensor(
        [train_labels[row.argmin()] for row in exact_distances(images, train_images)], "int64"
    ),
    mistakes=[
        Mistake(
            "distances_in_uint8",
            "The pixels are still uint8 when you subtract and square, so the results wrap around: "
            "16 squared becomes 0, and full ink matches blank paper. Call `.float()` before the "
            "arithmetic, and keep what it returns.",
            neighbour_by(in_uint8),
            section="02_dtypes#uint8 wraps around",
        ),
        Mistake(
            "cast_after_subtracting",
            "The subtraction still happens in uint8, where 3 - 5 gives 254, and neither a later "
            "cast nor `abs` can undo that. Call `.float()` on the images before you subtract.",
            [
                neighbour_by(lambda new, known: (gaps(new, known).float() ** 2).sum(dim=2)),
                neighbour_by(lambda new, known: (gaps(known, new).float() ** 2).sum(dim=2).T),
                neighbour_by(lambda new, known: gaps(new, known).sum(dim=2)),
            ],
            section="02_dtypes#uint8 wraps around",
        ),
        Mistake(
            "dtype_too_small",
            "Your new dtype is still too small. One squared difference can reach 65,025, and the "
            "sums go higher. Use float32 or int64.",
            [
                neighbour_by(lambda new, known: (gaps(new.char(), known.char()) ** 2).sum(dim=2)),
                neighbour_by(lambda new, known: (gaps(new.short(), known) ** 2).sum(dim=2)),
                neighbour_by(lambda new, known: (gaps(new.half(), known) ** 2).sum(dim=2)),
            ],
            section="02_dtypes#What a dtype costs",
        ),
        Mistake(
            "one_side_scaled",
            "You scaled one set of images and not the other, so even identical images are far "
            "apart. Treat both alike.",
            [
                neighbour_by(lambda new, known: squared(new / 16, known)),
                neighbour_by(lambda new, known: squared(new, known / 16)),
                neighbour_by(lambda new, known: squared(new / 255, known)),
                neighbour_by(lambda new, known: squared(new, known / 255)),
            ],
            section="02_dtypes#Scaling by the maximum",
        ),
        Mistake("absolute_differences", ABSOLUTE, neighbour_by(absolute)),
        Mistake(
            "farthest_neighbour",
            "You picked the farthest training image. The nearest has the smallest distance.",
            [neighbour_by(negated(squared)), neighbour_by(negated(in_uint8))],
        ),
        Mistake(
            "position_for_label",
            "You returned the position of the nearest training image. The prediction is its label: "
            "use the positions to index `train_labels`.",
            lambda train_images, train_labels, images: squared(images, train_images).argmin(dim=1),
            section="05_masks#Index tensors",
        ),
        Mistake(
            "cdist_of_integers",
            "`cdist` takes only floats, and the images are still uint8. Call `.float()` on both.",
            neighbour_by(lambda new, known: torch.cdist(new.flatten(1), known.flatten(1))),
            section="02_dtypes#Casting",
        ),
        Mistake(
            "wrong_axis_competes",
            "You looked for the nearest new image to each training image. `distances` is `(N, M)` "
            "and the training images compete, so the starter's `dim=1` was right.",
            [
                neighbour_by(lambda new, known: squared(new, known).T),
                neighbour_by(lambda new, known: in_uint8(new, known).T),
            ],
        ),
    ],
    hints=(
        "Work out the example's distances by hand for the first image. Then print `distances`.",
        "The shapes are all right. What is the dtype of each step, and how large a number fits?",
        "In uint8, `16 ** 2` is 0. Call `.float()` on the images before they are subtracted.",
    ),
)


def ballots(new: Any, known: Any, labels: Any, k: int) -> list[list[int]]:
    """For each sample, the labels of its k nearest, nearest first."""
    return [np.asarray(labels)[row.argsort()[:k]].tolist() for row in exact_distances(new, known)]


def winners(ballot: list[int]) -> list[int]:
    """The labels with the most votes, in the order of their first votes."""
    counts = Counter(ballot)
    most = max(counts.values())
    return [label for label, count in counts.items() if count == most]


def election(draw: Draw) -> dict[str, Any]:
    """No vote is tied, and at least one goes against the nearest neighbour."""
    n, d, size, others = draw.shape(4)
    k = size + 1
    while True:
        known = draw.floats(k + others + 1, d)
        labels = draw.indices(3, 10)[draw.ints(len(known), low=0, high=2)]
        new = clear_of_ties(draw.floats(4 * n, d), known, k)
        votes = ballots(new, known, labels, k)
        chosen = [i for i, ballot in enumerate(votes) if len(winners(ballot)) == 1][:n]
        if len(chosen) == n and any(winners(votes[i]) != votes[i][:1] for i in chosen):
            return {
                "train_features": known,
                "train_labels": labels,
                "features": new[chosen],
                "k": k,
            }


def voters(known: list[Any], labels: list[int], new: list[Any], k: int) -> dict[str, Any]:
    return {
        "train_features": tensor(known, dtype=torch.float32),
        "train_labels": tensor(labels),
        "features": tensor(new, dtype=torch.float32),
        "k": k,
    }


def in_a_line(labels: list[int], k: int) -> dict[str, Any]:
    """Training points at 1, 2, 3, ..., and a new sample beyond each end."""
    return voters([[i + 1] for i in range(len(labels))], labels, [[0], [len(labels) + 1]], k)


def by_the_rule(votes: Tensor) -> Tensor:
    return tensor([winners(ballot)[0] for ballot in votes.tolist()])


def vote_by(
    elect: Callable[[Tensor], Any] = by_the_rule,
    measure: Measure = squared,
    count: Callable[[int], int] = lambda k: k,
) -> Callable[..., Any]:
    """A wrong answer. `elect` gets the voters' labels `(N, k)`, nearest first."""

    def answer(train_features: Tensor, train_labels: Tensor, features: Tensor, k: int) -> Any:
        nearest = measure(features, train_features).topk(count(k), dim=1, largest=False).indices
        return elect(train_labels[nearest])

    return answer


def on_a_tie(choose: Callable[[list[int]], int]) -> Callable[..., Any]:
    return vote_by(lambda votes: tensor([choose(ballot) for ballot in votes.tolist()]))


def support(votes: Tensor) -> Tensor:
    return (votes[:, :, None] == votes[:, None, :]).sum(dim=2)


def ten_class_tally(votes: Tensor) -> Tensor:
    return one_hot(votes, 10).sum(dim=1)


def best_voter(votes: Tensor, counts: Tensor) -> Tensor:
    return votes.gather(1, counts.argmax(dim=1, keepdim=True))[:, 0]


neighbours_vote = Exercise(
    "neighbours_vote",
    level="challenge",
    section="05_masks#The best few with topk",
    rules=[Rule.NO_LOOPS],
    example=voters([[0], [2], [3], [8], [9]], [7, 1, 1, 4, 4], [[0.5], [7]], 3),
    edges={
        "a single voter": in_a_line([5, 2, 2, 7], 1),
        "two voters who disagree": in_a_line([6, 2, 1, 8, 3], 2),
        "three voters who all disagree": in_a_line([4, 9, 1, 5, 2, 7], 3),
        "a tie that the nearest voter is not part of": in_a_line([5, 8, 3, 3, 8, 1], 5),
        "a tie between a near and far pair and a middle pair": voters(
            [[9], [2], [1], [3]], [6, 2, 6, 2], [[0], [2.8]], 4
        ),
        "a tie that the farthest voter completes": in_a_line([1, 2, 8, 3, 3, 4, 5, 6, 7, 8], 10),
        "every training sample votes": in_a_line([0, 3, 3, 3, 0], 5),
        "a winner with less than half of the votes": in_a_line([1, 2, 9, 3, 9, 4], 6),
        "labels above 9": in_a_line([12, 99, 99, 40, 40], 3),
        "a single sample": voters([[0, 4], [1, 1], [-2, 0], [5, 5]], [3, 6, 3, 6], [[1, 0]], 3),
        "a single training sample": voters([[1, 2]], [4], [[0, 0], [3, -1]], 1),
        "a sample from the training set": voters([[1], [2], [4], [8]], [5, 3, 5, 3], [[1]], 3),
        "one large difference against two small ones": voters(
            [[3, 0], [2, 2]], [6, 3], [[0, 0]], 1
        ),
        "real digits": {
            "train_features": FEATURES[:40],
            "train_labels": DIGIT_LABELS[:40],
            "features": clear_of_ties(FEATURES[-8:], FEATURES[:40], 2),
            "k": 2,
        },
    },
    random=election,
    oracle=lambda train_features, train_labels, features, k: as_tensor(
        [winners(ballot)[0] for ballot in ballots(features, train_features, train_labels, k)],
        "int64",
    ),
    mistakes=[
        Mistake(
            "tie_by_label",
            "Your counting is right, but a tie goes to the smallest or the largest label, as with "
            "`mode` or an `argmax` over the classes. It must go to the nearest voter. Keep a count "
            "for each voter, nearest first, and let the first best one win.",
            [on_a_tie(lambda b: min(winners(b))), on_a_tie(lambda b: max(winners(b)))],
            section="05_masks#From scores to predictions",
        ),
        Mistake(
            "tie_to_any_nearest",
            "On a tie you answer with the nearest neighbour's label, even when that label is not "
            "among the tied ones. Only labels with the most votes can win.",
            on_a_tie(lambda b: b[0] if len(winners(b)) > 1 else winners(b)[0]),
        ),
        Mistake(
            "tie_to_farthest",
            "Your ties go to the farthest voter. `argmax` takes the first on a tie, so the voters "
            "must stand nearest first.",
            on_a_tie(lambda b: winners(b[::-1])[0]),
        ),
        Mistake(
            "farthest_vote",
            "The farthest training samples are voting: `topk` finds the largest values. Give it "
            "the negated distances.",
            [
                vote_by(measure=negated(squared)),
                vote_by(lambda v: v.mode().values, negated(squared)),
            ],
        ),
        Mistake(
            "no_vote",
            "You answer with the nearest neighbour's label every time. The other voters must be "
            "able to outvote it.",
            vote_by(lambda votes: votes[:, 0]),
        ),
        Mistake(
            "last_voter_decides",
            "You answer with the label of the `k`-th nearest alone. Count the votes of all `k`.",
            vote_by(lambda votes: votes[:, -1]),
        ),
        Mistake(
            "labels_as_amounts",
            "You took the mean, the median or the largest of the labels. A label is a name and not "
            "an amount: votes for 1 and 7 are not votes for 4. Count how often each occurs.",
            [
                vote_by(lambda votes: votes.float().mean(dim=1).round().long()),
                vote_by(lambda votes: votes.float().mean(dim=1).long()),
                vote_by(lambda votes: votes.median(dim=1).values),
                vote_by(lambda votes: votes.amax(dim=1)),
            ],
            section="05_masks#One-hot rows",
        ),
        Mistake(
            "votes_not_counted",
            "You returned all `k` votes of each sample. Count them, and keep only the winner.",
            vote_by(lambda votes: votes),
        ),
        Mistake(
            "voter_for_label",
            "You returned the winning voter's place in the row. Use that place to fetch the "
            "voter's label, one from each row.",
            [
                vote_by(lambda votes: support(votes).argmax(dim=1)),
                vote_by(lambda votes: votes.mode(dim=1).indices),
            ],
            section="05_masks#One entry from each row",
        ),
        Mistake(
            "whole_columns_picked",
            "A `:` beside an index tensor takes those columns from every row. To take one entry "
            "from each row, pair the columns with row numbers, or use `gather`.",
            vote_by(lambda votes: votes[:, support(votes).argmax(dim=1)]),
            section="05_masks#One entry from each row",
        ),
        Mistake(
            "ten_classes",
            "Your tally has room for the labels 0 to 9 only. Here they go up to 99.",
            vote_by(lambda votes: best_voter(votes, ten_class_tally(votes).gather(1, votes))),
            section="05_masks#One-hot rows",
        ),
        Mistake(
            "fixed_number_of_voters",
            "You always ask three neighbours. The number of voters is `k`.",
            vote_by(count=lambda k: 3),
        ),
        Mistake(
            "absolute_differences",
            ABSOLUTE,
            vote_by(measure=absolute),
            section="03_reductions#A first digit recognizer",
        ),
        Mistake(
            "ten_classes_and_tie_by_label",
            "Two things are left. Your tally has room for the labels 0 to 9 only, and they go up "
            "to 99. And an `argmax` over the classes gives a tie to the smallest label, not to the "
            "nearest voter.",
            vote_by(lambda votes: ten_class_tally(votes).argmax(dim=1)),
            section="05_masks#One-hot rows",
        ),
        Mistake(
            "votes_across_samples",
            "You counted the votes of different samples together. Each row is an election of its "
            "own, so count along axis 1.",
            [
                vote_by(lambda votes: votes.mode(dim=0).values),
                vote_by(lambda votes: one_hot(votes).sum(dim=0).argmax(dim=1)),
            ],
            section="03_reductions#The axis that disappears",
        ),
        Mistake(
            "bincount_of_a_table",
            "`bincount` counts one vector, and you have a row of votes for each sample. Count all "
            "the rows at once, with one-hot rows or by comparing the votes with each other.",
            vote_by(lambda votes: votes.bincount().argmax()),
            section="05_masks#One-hot rows",
        ),
        Mistake(
            "argmax_of_labels",
            "`argmax` of the votes is the place of the largest label, however few voted for it. "
            "Count the votes first.",
            vote_by(lambda votes: votes.argmax(dim=1)),
            section="05_masks#One-hot rows",
        ),
        Mistake(
            "tie_by_all_voters",
            "You settle a tie by the places of all of a label's voters. Only its nearest voter "
            "counts.",
            on_a_tie(
                lambda b: min(winners(b), key=lambda w: sum(i for i, v in enumerate(b) if v == w))
            ),
        ),
    ],
    hints=(
        "Go in three steps: the distances `(N, M)`, the voters' labels `(N, k)` with the nearest "
        "first, and one winner for each row.",
        "`(-distances).topk(k, dim=1).indices` can index `train_labels`. Then count for each voter "
        "how many voters agree with it: `argmax` takes the first on a tie.",
        "`(votes[:, :, None] == votes[:, None, :]).sum(dim=2)` gives those counts. Its "
        "`argmax(dim=1)` says which column of `votes` to take from each row.",
    ),
)
