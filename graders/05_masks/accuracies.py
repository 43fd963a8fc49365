"""Lesson 5: how often the predictions are right."""

from typing import Any

import torch
from score_tables import TIES, WIDE_TIE, is_highest, last_argmax, ranking, table, untied_scores
from torch import Tensor, tensor

from tensorcourse.grading import Draw, Exercise, Mistake, Rule, Tolerance

# A share is one division, so only float32's own rounding has to be forgiven.
SHARE = Tolerance(relative=1e-5, absolute=1e-6)
FOUR_SAMPLES: list[list[float]] = [[1, 7, 2], [5, 0, 3], [-4, -3, -1], [2, 6, 4]]


def share(matches: Tensor) -> float:
    return matches.float().mean().item()


def labelled(scores: list[list[float]], labels: list[int], **more: int) -> dict[str, Any]:
    return {"scores": table(scores), "labels": tensor(labels), **more}


def partly_right(draw: Draw) -> dict[str, Any]:
    """At least one prediction is right, and at least one is wrong."""
    scores = untied_scores(draw)
    n, classes = scores.shape
    wrong = draw.indices(n, n) < draw.integer(1, n - 1)
    shifts = draw.ints(n, low=1, high=classes - 1) * wrong
    return {"scores": scores, "labels": (scores.argmax(dim=1) + shifts) % classes}


def share_in_top(scores: Any, labels: Any, k: int = 1) -> float:
    found = [label in ranking(row)[:k] for row, label in zip(scores, labels, strict=True)]
    return sum(found) / len(found)


def hits(scores: Tensor, labels: Tensor) -> Tensor:
    return scores.argmax(dim=1) == labels


accuracy = Exercise(
    "accuracy",
    level="core",
    section="Accuracy",
    rules=[Rule.NO_LOOPS],
    tolerance=SHARE,
    example=labelled(FOUR_SAMPLES, [1, 0, 2, 2]),
    edges={
        "ties that the label wins": labelled(TIES, [1, 0, 0]),
        "a tie that the label loses": labelled([[5, 5, 1], [0, 3, 1]], [1, 1]),
        "a tie among 40 classes": labelled(WIDE_TIE, [0]),
        "all right": labelled([[1, 2, 0], [4, 3, -5]], [1, 0]),
        "all wrong": labelled([[1, 2, 0], [4, 3, -5]], [0, 2]),
        "a single sample": labelled([[-2, -0.5, -6]], [1]),
        "a single class": labelled([[3], [-1]], [0, 0]),
        "a square table": labelled([[1, 2, 0], [0, 4, 3], [9, 5, 1]], [1, 1, 2]),
        "a narrow win": labelled([[1, 1.0002, 0]], [1]),
    },
    random=partly_right,
    oracle=share_in_top,
    mistakes=[
        Mistake(
            "flat_argmax",
            "Without a `dim`, `argmax` gives one flat index for the whole table, and every label "
            "was compared with that. You need a prediction for each row.",
            lambda scores, labels: share(scores.argmax() == labels),
            section="Forgetting the dim of argmax",
        ),
        Mistake(
            "best_sample_per_class",
            "`argmax(dim=0)` gives the best sample for each class: `K` results, where there are "
            "`N` labels. The class axis is the one that must go.",
            lambda scores, labels: share(scores.argmax(dim=0) == labels),
            section="Forgetting the dim of argmax",
        ),
        Mistake(
            "compared_all_pairs",
            "You compared a column `(N, 1)` with a vector `(N,)`. They broadcast to `(N, N)`, so "
            "every prediction met every label. Give both the shape `(N,)`.",
            [
                lambda scores, labels: share(scores.argmax(1, keepdim=True) == labels),
                lambda scores, labels: (
                    (scores.argmax(1, keepdim=True) == labels).sum().item() / len(labels)
                ),
            ],
            section="Comparing a column with a vector",
        ),
        Mistake(
            "count_for_share",
            "This is the number of right predictions. The share is that number divided by the "
            "number of samples.",
            [
                lambda scores, labels: hits(scores, labels).sum().item(),
                lambda scores, labels: hits(scores, labels).float().sum().item(),
                lambda scores, labels: hits(scores, labels).sum(),
            ],
        ),
        Mistake(
            "matches_not_averaged",
            "You have one answer for each sample, saying whether it is right. Reduce them to one "
            "number: the share that are True.",
            [hits, lambda scores, labels: hits(scores, labels).float()],
        ),
        Mistake(
            "argmax_of_labels",
            "The labels are already class numbers, not one-hot rows. Compare them as they are.",
            [
                lambda scores, labels: share(hits(scores, labels.argmax())),
                lambda scores, labels: share(hits(scores, labels.argmax(dim=1))),
            ],
        ),
        Mistake(
            "no_predictions",
            "You compared the whole table of scores with the labels. Turn each row into one "
            "predicted class first.",
            lambda scores, labels: share(scores == labels),
            section="From scores to predictions",
        ),
        Mistake(
            "compared_a_pair",
            "One side of your `==` is no tensor, so it gave a plain False. `max` with a `dim` "
            "returns a pair: compare its `.indices` with the labels.",
            lambda scores, labels: share(scores.max(dim=1) == labels),
            section="From scores to predictions",
        ),
        Mistake(
            "percentage",
            "This is a percentage. The task wants a share from 0 to 1.",
            lambda scores, labels: 100 * share(hits(scores, labels)),
        ),
        Mistake(
            "divided_by_classes",
            "You divided by the number of classes or of scores. Divide by the number of samples.",
            [
                lambda scores, labels: hits(scores, labels).sum().item() / scores.shape[1],
                lambda scores, labels: hits(scores, labels).sum().item() / scores.numel(),
                lambda scores, labels: hits(scores, labels).sum().item() / len(labels.unique()),
            ],
        ),
        Mistake(
            "all_or_nothing",
            "You get 1 if every prediction is right, and 0 otherwise. `//` rounds a share down "
            "like that, and so do `all` and `torch.equal`. Count the matches and divide with `/`.",
            [
                lambda scores, labels: hits(scores, labels).sum().item() // len(labels),
                lambda scores, labels: float(hits(scores, labels).all()),
            ],
        ),
        Mistake(
            "scores_for_positions",
            "You compared the highest scores themselves with the labels. A label is a position, so "
            "compare it with the position of the highest score.",
            lambda scores, labels: share(scores.amax(dim=1) == labels),
            section="From scores to predictions",
        ),
        Mistake(
            "lowest_score",
            "Your predictions are the classes with the lowest scores. The highest one wins.",
            lambda scores, labels: share(scores.argmin(dim=1) == labels),
            section="From scores to predictions",
        ),
        Mistake(
            "error_rate",
            "This is the share of wrong predictions. Count the ones that equal their label.",
            lambda scores, labels: share(~hits(scores, labels)),
        ),
        Mistake(
            "ties_mishandled",
            "On a tie the prediction is the first of the tied classes, and only that one counts as "
            "right. `argmax` follows that rule.",
            [
                lambda scores, labels: share(is_highest(scores).gather(1, labels.unsqueeze(1))),
                lambda scores, labels: share(last_argmax(scores) == labels),
                lambda scores, labels: share(scores.topk(1, dim=1).indices[:, 0] == labels),
            ],
            section="From scores to predictions",
        ),
        Mistake(
            "rounded",
            "Your share is rounded. Return it as it is, and leave rounding to whoever prints it.",
            [
                lambda scores, labels: round(share(hits(scores, labels)), 2),
                lambda scores, labels: round(share(hits(scores, labels)), 3),
                lambda scores, labels: round(share(hits(scores, labels)), 4),
            ],
        ),
    ],
    hints=(
        "There are three steps: predict, compare with the labels, and find the share of matches.",
        "`argmax` predicts, and `==` gives a mask. The mean of a mask is a share, but `mean` needs "
        "floats.",
        "Start from `scores.argmax(dim=1) == labels`. Cast it, average it, and end with `item()`.",
    ),
)


def some_in_top(draw: Draw) -> dict[str, Any]:
    """One label only just gets in, and one only just misses."""
    scores = untied_scores(draw)
    n, classes = scores.shape
    k = draw.integer(1, classes - 1)
    places = draw.ints(n, low=0, high=classes - 1)
    places[draw.indices(2, n)] = tensor([k - 1, k])
    labels = [ranking(row)[place] for row, place in zip(scores.tolist(), places, strict=True)]
    return {"scores": scores, "labels": tensor(labels), "k": k}


def guessed(scores: Tensor, labels: Tensor, k: int) -> Tensor:
    return scores.topk(k, dim=1).indices == labels.unsqueeze(1)


top_k_accuracy = Exercise(
    "top_k_accuracy",
    level="core",
    section="The best few with topk",
    rules=[Rule.NO_LOOPS],
    tolerance=SHARE,
    example=labelled(FOUR_SAMPLES, [1, 2, 0, 2], k=2),
    edges={
        "one guess": labelled([[1, 2, 0], [4, 3, -5], [0, 7, 1]], [1, 1, 0], k=1),
        "as many guesses as classes": labelled([[1, 2, 0], [4, 3, -5]], [2, 1], k=3),
        "as many guesses as samples": labelled([[3, 2, 1], [1, 2, 3]], [2, 0], k=2),
        "a single sample": labelled([[-2, -0.5, -6]], [0], k=2),
        "a single class": labelled([[3], [-1]], [0, 0], k=1),
    },
    random=some_in_top,
    oracle=share_in_top,
    mistakes=[
        Mistake(
            "labels_met_columns",
            "Labels of shape `(N,)` line up with the columns of your `(N, k)` guesses. Each label "
            "belongs to a row, so make them a column, `(N, 1)`.",
            [
                lambda scores, labels, k: share((scores.topk(k).indices == labels).any(dim=1)),
                lambda scores, labels, k: share(scores.topk(k).indices == labels),
            ],
            section="Comparing a column with a vector",
        ),
        Mistake(
            "share_of_guesses",
            "You averaged over all `N * k` guesses, so the result is `k` times too small. First "
            "ask of each sample whether any of its guesses is right.",
            lambda scores, labels, k: share(guessed(scores, labels, k)),
            section="any and all",
        ),
        Mistake(
            "all_for_any",
            "You ask that all of a sample's guesses equal its label. One is enough.",
            lambda scores, labels, k: share(guessed(scores, labels, k).all(dim=1)),
            section="any and all",
        ),
        Mistake(
            "any_over_samples",
            "Your `any` merges different samples. You need one answer for each sample, so only the "
            "axis of the `k` guesses should disappear.",
            [
                lambda scores, labels, k: share(guessed(scores, labels, k).any(dim=0)),
                lambda scores, labels, k: share(guessed(scores, labels, k).any()),
            ],
            section="any and all",
        ),
        Mistake(
            "scores_for_positions",
            "You compared the labels with the best scores. The classes are in `.indices`.",
            lambda scores, labels, k: share((scores.topk(k).values == labels[:, None]).any(dim=1)),
        ),
        Mistake(
            "lowest_scores",
            "You took the `k` lowest scores. Sorting puts the smallest first, unless told "
            "otherwise; `topk` takes the largest.",
            lambda scores, labels, k: share(guessed(-scores, labels, k).any(dim=1)),
        ),
        Mistake(
            "only_the_kth",
            "You check only the last of the `k` guesses. Any one of them may be the right one.",
            lambda scores, labels, k: share(guessed(scores, labels, k)[:, -1]),
        ),
        Mistake(
            "count_for_share",
            "This is the number of samples that were found. Divide it by the number of samples.",
            [
                lambda scores, labels, k: guessed(scores, labels, k).sum().item(),
                lambda scores, labels, k: guessed(scores, labels, k).float().sum().item(),
            ],
            section="Accuracy",
        ),
        Mistake(
            "compared_a_pair",
            "One side of your `==` is no tensor, so it gave a plain False. `topk` returns a pair: "
            "compare its `.indices` with the labels.",
            lambda scores, labels, k: share((scores.topk(k) == labels.unsqueeze(1)).any(dim=1)),
        ),
        Mistake(
            "pooled_guesses",
            "You look for each label among the guesses of all the samples. Compare it with its own "
            "row only.",
            lambda scores, labels, k: share(torch.isin(labels, scores.topk(k).indices)),
        ),
    ],
    hints=(
        "Get each sample's `k` best classes, then ask of each sample: is my label among them?",
        "`topk(...).indices` has shape `(N, k)`. Compare it with the labels as a column, then "
        "reduce with `any`.",
        "`(guesses == labels.unsqueeze(1)).any(dim=1)` has one bool for each sample. Finish as in "
        "`accuracy`.",
    ),
)
