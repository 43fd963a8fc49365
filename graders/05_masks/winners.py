"""Lesson 5: from scores to predictions."""

from typing import Any

import torch
from score_tables import TIES, WIDE_TIE, is_highest, last_argmax, ranking, table, untied_scores
from torch import Tensor, tensor

from tensorcourse.grading import Draw, Exercise, Mistake, Rule, as_tensor

LOWEST, HIGHEST = torch.finfo(torch.float32).min, torch.finfo(torch.float32).max


predict_classes = Exercise(
    "predict_classes",
    level="warm-up",
    section="From scores to predictions",
    rules=[Rule.NO_LOOPS],
    example={"scores": table([[1, 7, 2], [-4, -3, -1]])},
    edges={
        "ties": {"scores": table(TIES)},
        "a tie among 40 classes": {"scores": table(WIDE_TIE)},
        "a single sample": {"scores": table([[-2, 0.5, -6]])},
        "a single class": {"scores": table([[3], [-1]])},
        "a square table": {"scores": table([[1, 2], [3, 4]])},
        "a narrow win": {"scores": table([[1, 1.0002, 0]])},
        "scores far from 0": {"scores": table([[200, 300, 100], [-300, -400, -200]])},
        "300 classes": {"scores": torch.arange(300.0).unsqueeze(0) / 100},
    },
    random=lambda draw: {"scores": untied_scores(draw)},
    oracle=lambda scores: as_tensor([ranking(row)[0] for row in scores], "int64"),
    mistakes=[
        Mistake(
            "flat_argmax",
            "Without a `dim`, `argmax` finds one winner in the whole table and gives its flat "
            "index. You want a winner in each row.",
            [lambda scores: scores.argmax(), lambda scores: scores.argmax().item()],
            section="Forgetting the dim of argmax",
        ),
        Mistake(
            "best_sample_per_class",
            "You found the best sample for each class: `dim=0` removes the sample axis. You want "
            "one result for each sample, so the class axis must go.",
            lambda scores: scores.argmax(dim=0),
        ),
        Mistake(
            "scores_for_positions",
            "These come from the highest scores themselves. The predicted class is where that "
            "score stands in its row, which `argmax` tells you.",
            [lambda scores: scores.amax(dim=1), lambda scores: scores.amax(dim=1).long()],
        ),
        Mistake(
            "one_highest_score",
            "This is the highest score in the whole table. You want a position, not a score, and "
            "one for each row: `argmax` with a `dim`.",
            lambda scores: scores.max(),
        ),
        Mistake(
            "lowest_score",
            "You picked each row's lowest score. The highest one wins.",
            lambda scores: scores.argmin(dim=1),
        ),
        Mistake(
            "later_on_a_tie",
            "On a tie you took a later column, and the task wants the first. `argmax` promises "
            "that; `topk` and sorting do not.",
            [
                last_argmax,
                lambda scores: scores.topk(1, dim=1).indices[:, 0],
            ],
        ),
        Mistake(
            "every_tied_class",
            "You list every column that equals its row's maximum, so a tie gives too many results. "
            "`argmax` gives just the first.",
            lambda scores: is_highest(scores).nonzero()[:, 1],
        ),
        Mistake(
            "returned_a_mask",
            "This mask marks each row's highest score. The task wants its position, as a number.",
            is_highest,
        ),
        Mistake(
            "axis_left_over",
            "`topk` and sorting keep the class axis, and the result should have only one number "
            "for each sample. `argmax` removes that axis, and also takes the first on a tie.",
            [
                lambda scores: scores.topk(1, dim=1).indices,
                lambda scores: scores.argsort(dim=1),
                lambda scores: scores.argsort(dim=1, descending=True),
            ],
        ),
        Mistake(
            "softmax_down_the_columns",
            "A softmax along `dim=0` compares different samples, and changes which class leads in "
            "a row. You need no softmax to find the highest score.",
            lambda scores: scores.softmax(dim=0).argmax(dim=1),
        ),
        Mistake(
            "squeezed_an_axis",
            "A bare `squeeze()` also removes the sample axis or the class axis when it has size 1. "
            "The scores already have the shape that you need.",
            lambda scores: scores.squeeze().argmax(dim=-1),
        ),
        Mistake(
            "largest_magnitude",
            "You compared the scores without their signs, so -4 beat -1. A negative score is "
            "simply a low one.",
            lambda scores: scores.abs().argmax(dim=1),
        ),
        Mistake(
            "scores_altered",
            "You changed the scores before comparing them, by a cast, rounding or clamping, say, "
            "and different scores became equal. Compare them as they are.",
            [
                lambda scores: scores.long().argmax(dim=1),
                lambda scores: scores.round().argmax(dim=1),
                lambda scores: scores.half().argmax(dim=1),
                lambda scores: scores.exp().argmax(dim=1),
                lambda scores: scores.relu().argmax(dim=1),
            ],
        ),
    ],
    hints=(
        "You want to know where each row's highest score is, not how high it is.",
        "`argmax` gives positions. Its `dim` is the axis that disappears.",
        "`(N, K)` must become `(N,)`, so call `scores.argmax(dim=...)` with the number of the K "
        "axis.",
    ),
)


def choices(scores: list[list[float]], allowed: list[list[int]]) -> dict[str, Any]:
    return {"scores": table(scores), "allowed": tensor(allowed).bool()}


def random_choices(draw: Draw) -> dict[str, Any]:
    scores = untied_scores(draw)
    n, classes = scores.shape
    allowed = draw.bools(n, classes)
    allowed[torch.arange(n), draw.ints(n, low=0, high=classes - 1)] = True
    return {"scores": scores, "allowed": allowed}


def best_allowed(scores: Any, allowed: Any) -> Any:
    rows = zip(scores, allowed, strict=True)
    return as_tensor([next(at for at in ranking(row) if may[at]) for row, may in rows], "int64")


def filled(scores: Tensor, allowed: Tensor, filler: Tensor | float = -torch.inf) -> Tensor:
    return torch.where(allowed, scores, filler)


def shifted(scores: Tensor, allowed: Tensor, lowest: Tensor) -> Tensor:
    return ((scores - lowest + 1) * allowed).argmax(dim=1)


# The scores here are either small or close to float32's limits. So every large finite filler fails
# in the same way, whichever number the learner chose, and gets the same explanation.
masked_argmax = Exercise(
    "masked_argmax",
    level="challenge",
    section="Ruling out candidates",
    rules=[Rule.NO_LOOPS],
    example=choices([[1, 9, 4], [5, 2, 3]], [[1, 0, 1], [1, 1, 0]]),
    edges={
        "negative scores": choices([[-3, -2, -4]], [[1, 1, 0]]),
        "ties": choices(TIES, [[1, 1, 1, 0], [0, 1, 1, 1], [0, 1, 1, 1]]),
        "a tie among 40 columns": choices(WIDE_TIE, [[0] + [1] * 39]),
        "one allowed column, the worst": choices([[5, 1, -2], [3, 0, 4]], [[0, 0, 1], [0, 1, 0]]),
        "everything allowed": choices([[1, 2], [3, 4]], [[1, 1], [1, 1]]),
        "a single column": choices([[3], [-1]], [[1], [1]]),
        "a narrow win": choices([[1, 1.0000001, 2]], [[1, 1, 0]]),
        "tiny scores": choices([[1e-30, 2e-30, 1]], [[1, 1, 0]]),
        "hugely negative scores": choices([[0, -3e38, -2e38]], [[0, 1, 1]]),
        "the lowest float32, allowed": choices([[1, LOWEST, LOWEST]], [[0, 1, 1]]),
        "the highest float32, allowed": choices([[HIGHEST, 3e38, HIGHEST]], [[0, 1, 1]]),
        "the highest float32 everywhere": choices([[HIGHEST, HIGHEST]], [[0, 1]]),
        "both limits of float32 at once": choices(
            [[HIGHEST, LOWEST, LOWEST], [LOWEST, 1, 2], [LOWEST, 3e38, HIGHEST]],
            [[0, 1, 0], [1, 1, 1], [1, 1, 1]],
        ),
    },
    random=random_choices,
    oracle=best_allowed,
    mistakes=[
        Mistake(
            "hidden_with_zero",
            "You turned the forbidden scores into 0, and 0 beats every negative score. They need a "
            "value that loses to everything.",
            lambda scores, allowed: (scores * allowed).argmax(dim=1),
            section="Hiding scores with zero",
        ),
        Mistake(
            "finite_filler",
            "You gave the forbidden columns a low number, but an allowed score can be lower still. "
            "Floats have a value that is below every finite number.",
            [
                lambda scores, allowed: filled(scores, allowed, -1e9).argmax(dim=1),
                lambda scores, allowed: filled(scores, allowed, -1.0).argmax(dim=1),
            ],
        ),
        Mistake(
            "lowest_float_filler",
            "Even the lowest finite float32 can tie with an allowed score, and then a forbidden "
            "column that comes first wins. Floats have one value that is lower.",
            lambda scores, allowed: filled(scores, allowed, LOWEST).argmax(dim=1),
        ),
        Mistake(
            "filler_from_the_scores",
            "Your filler comes from the lowest score, and can tie with it. Subtracting 1 does not "
            "help: on a huge float it is lost in rounding. Use a value below every finite number.",
            [
                lambda scores, allowed: filled(scores, allowed, scores.min() - 1).argmax(dim=1),
                lambda scores, allowed: filled(scores, allowed, scores.min()).argmax(dim=1),
                lambda scores, allowed: filled(scores, allowed, scores.amin(1, True)).argmax(dim=1),
            ],
        ),
        Mistake(
            "finite_penalty",
            "You take a penalty off the forbidden scores, but a large enough score survives any "
            "finite penalty. Replace those scores, with a value below every finite number.",
            lambda scores, allowed: (scores - 1e9 * ~allowed).argmax(dim=1),
        ),
        Mistake(
            "scores_altered",
            "You do arithmetic on the allowed scores, such as a shift or a softmax. When they are "
            "very large or very close, it overflows or rounds their differences away. Leave them "
            "as they are, and replace only the forbidden ones.",
            [
                lambda scores, allowed: (scores + 1e9 * allowed).argmax(dim=1),
                lambda scores, allowed: (scores + 1e3 * allowed).argmax(dim=1),
                lambda scores, allowed: ((scores + 1e3) * allowed).argmax(dim=1),
                lambda scores, allowed: (scores.sigmoid() * allowed).argmax(dim=1),
                lambda scores, allowed: filled(scores, allowed).softmax(dim=1).argmax(dim=1),
                lambda scores, allowed: shifted(scores, allowed, scores.min()),
                lambda scores, allowed: shifted(scores, allowed, scores.amin(1, keepdim=True)),
                lambda scores, allowed: (scores.softmax(dim=1) * allowed).argmax(dim=1),
                lambda scores, allowed: (scores.exp() * allowed).argmax(dim=1),
            ],
        ),
        Mistake(
            "lowest_ties_with_zero",
            "After your shift the lowest score is 0, and ties with the forbidden columns. Leave "
            "the allowed scores alone, and replace the others with a value below every finite "
            "number.",
            [
                lambda scores, allowed: ((scores - scores.min()) * allowed).argmax(dim=1),
                lambda scores, allowed: ((scores - scores.amin(1, True)) * allowed).argmax(dim=1),
            ],
        ),
        Mistake(
            "first_allowed_column",
            "You always get the first allowed column, whatever the scores. If you multiplied a "
            "mask by infinity: 0 times infinity is NaN, which wipes out the scores that you meant "
            "to keep. Put the infinity in with `where` or `masked_fill`.",
            lambda scores, allowed: (scores + ~allowed * -torch.inf).argmax(dim=1),
        ),
        Mistake(
            "mask_inverted",
            "You hid the allowed columns. `masked_fill` and assignment write where their mask is "
            "True, while `where(mask, scores, ...)` keeps the scores there.",
            [
                lambda scores, allowed: filled(scores, ~allowed).argmax(dim=1),
                lambda scores, allowed: filled(scores, ~allowed, -1e9).argmax(dim=1),
                lambda scores, allowed: filled(scores, ~allowed, 0.0).argmax(dim=1),
            ],
            section="where and masked_fill",
        ),
        Mistake(
            "filler_wins",
            "A forbidden column always wins. `argmax` ranks plus infinity and NaN above every "
            "number, and your filler has to rank below them all.",
            lambda scores, allowed: filled(scores, allowed, torch.inf).argmax(dim=1),
        ),
        Mistake(
            "mask_had_no_effect",
            "This is the best column of all, allowed or not. Hide the forbidden scores first, and "
            "keep what `masked_fill` or `where` returns: they leave `scores` as it was.",
            lambda scores, allowed: scores.argmax(dim=1),
            section="where and masked_fill",
        ),
        Mistake(
            "selected_first",
            "You seem to have lost the rows before `argmax`. `scores[allowed]` is one flat vector, "
            "in which the column numbers are gone too. Hide scores in a way that keeps the shape.",
            [
                lambda scores, allowed: scores[allowed].argmax(),
                lambda scores, allowed: scores[allowed].argmax(dim=1),
            ],
            section="where and masked_fill",
        ),
        Mistake(
            "counted_among_the_allowed",
            "Your numbers count only the allowed columns. Selecting closes the gaps, and so "
            "changes the positions. Hide scores in a way that keeps the shape.",
            lambda scores, allowed: torch.stack(
                [row[may].argmax() for row, may in zip(scores, allowed, strict=True)]
            ),
            section="where and masked_fill",
        ),
        Mistake(
            "found_by_value",
            "You look the best allowed score up by its value, and a forbidden column can hold the "
            "same value. Take the position from the table in which those are hidden.",
            lambda scores, allowed: (
                (scores == filled(scores, allowed).amax(1, keepdim=True)).long().argmax(dim=1)
            ),
        ),
        Mistake(
            "not_along_the_rows",
            "You need one winner in each row. With no `dim`, `argmax` gives one flat index, and "
            "with `dim=0` a winner in each column.",
            [
                lambda scores, allowed: filled(scores, allowed).argmax(),
                lambda scores, allowed: filled(scores, allowed, -1e9).argmax(),
                lambda scores, allowed: filled(scores, allowed, 0.0).argmax(),
                lambda scores, allowed: filled(scores, allowed).argmax(dim=0),
            ],
            section="Forgetting the dim of argmax",
        ),
        Mistake(
            "scores_for_positions",
            "These are the best allowed scores. The task wants the columns that they stand in.",
            lambda scores, allowed: filled(scores, allowed).amax(dim=1),
            section="From scores to predictions",
        ),
        Mistake(
            "later_on_a_tie",
            "On a tie you took a later column, and the task wants the first. `argmax` promises "
            "that; `topk` and sorting do not.",
            [
                lambda scores, allowed: last_argmax(filled(scores, allowed)),
                lambda scores, allowed: filled(scores, allowed).topk(1, dim=1).indices[:, 0],
            ],
            section="From scores to predictions",
        ),
    ],
    hints=(
        "Keep the table's shape, and change the forbidden scores so that they can never win.",
        "`masked_fill` or `torch.where` can replace them. Which value is below every finite float?",
        "Fill the places where `~allowed` is True with `-torch.inf`, then `argmax` each row.",
    ),
)
