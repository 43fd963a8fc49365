"""Lesson 2: which dtype a value is kept in, and what that does to it."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, from_numpy, tensor

from tensorcourse.data import load_digits
from tensorcourse.grading import Draw, Exercise, Mistake, Rule, Tolerance, as_tensor

uint8 = partial(tensor, dtype=torch.uint8)
DIGITS, _ = load_digits()


def file_contents(draw: Draw) -> dict[str, Any]:
    n, d = draw.shape(2)
    labels = draw.ints(n, low=0, high=9).numpy()
    return {
        "features": draw.floats(n, d).double().numpy(),
        "labels": labels.astype(draw.choice(["float64", "int32", "uint8"])),
    }


to_model_inputs = Exercise(
    "to_model_inputs",
    level="warm-up",
    section="NumPy brings float64",
    rules=[Rule.NO_LOOPS],
    cpu_only=True,
    example={"features": np.array([[0.5, 1.5], [2.0, -1.0]]), "labels": np.array([7.0, 3.0])},
    edges={
        "integer features": {
            "features": np.array([[0, 16], [8, 255]], dtype="uint8"),
            "labels": np.array([1, 0], dtype="int32"),
        },
        "a single sample": {"features": np.array([[0.1]]), "labels": np.array([4], dtype="int64")},
        "large labels": {
            "features": np.array([[1.0], [2.0]]),
            "labels": np.array([16_777_217, 5_000_000_001], dtype="int64"),
        },
    },
    random=file_contents,
    oracle=lambda features, labels: (as_tensor(features, "float32"), as_tensor(labels, "int64")),
    mistakes=[
        Mistake(
            "features_not_cast",
            "Your features kept the dtype that they had in NumPy, usually float64. Making a tensor "
            "does not change it: cast to float32, and keep what the cast returns.",
            [
                lambda features, labels: (from_numpy(features), from_numpy(labels)),
                lambda features, labels: (from_numpy(features), from_numpy(labels).long()),
            ],
        ),
        Mistake(
            "still_numpy",
            "`.float()` is a method of tensors, and this is still a NumPy array. Make the tensor "
            "first, then cast it.",
            lambda features, labels: features.float(),
        ),
        Mistake(
            "swapped",
            "Both tensors are right, but the features should come first.",
            lambda features, labels: (from_numpy(labels).long(), from_numpy(features).float()),
        ),
        Mistake(
            "float_labels",
            "You made the labels floats along with the features. A label is a position among the "
            "classes, not an amount, so it should be int64.",
            lambda features, labels: (from_numpy(features).float(), from_numpy(labels).float()),
            section="Labels stay int64",
        ),
        Mistake(
            "labels_not_cast",
            "Your labels kept the dtype that the reader chose, and that is not always int64. They "
            "need a cast of their own.",
            lambda features, labels: (from_numpy(features).float(), from_numpy(labels)),
            section="Labels stay int64",
        ),
        Mistake(
            "int32_labels",
            "Your labels are int32, which is what `.int()` gives. The short name for int64 is "
            "`long`.",
            lambda features, labels: (from_numpy(features).float(), from_numpy(labels).int()),
            section="Casting",
        ),
        Mistake(
            "labels_through_float32",
            "Your labels passed through float32, which cannot hold every whole number above "
            "16,777,216. Cast them straight to int64.",
            lambda features, labels: (
                from_numpy(features).float(),
                from_numpy(labels).float().long(),
            ),
            section="Floats are approximate",
        ),
    ],
    hints=(
        "There are two jobs for each array: make it a tensor, and give it the right dtype.",
        "`torch.from_numpy` keeps the dtype. `.float()` gives float32, and `.long()` gives int64.",
        "Return `torch.from_numpy(features).float()` and its counterpart for the labels.",
    ),
)


def summary_of(pixels: Tensor, mean: Tensor) -> Tensor:
    return torch.stack([pixels.min(), mean, pixels.max()])


min_mean_max = Exercise(
    "min_mean_max",
    level="core",
    kind="repair",
    section="Writing in place keeps the dtype",
    rules=[Rule.NO_LOOPS],
    example={"pixels": uint8([[1, 2], [4, 16]])},
    edges={
        "a whole mean": {"pixels": uint8([0, 8, 16])},
        "bright pixels": {"pixels": uint8([200, 254, 255])},
        "a 0-d tensor": {"pixels": uint8(5)},
    },
    random=lambda draw: {"pixels": DIGITS[draw.indices(draw.size(), len(DIGITS))]},
    oracle=lambda pixels: as_tensor(
        [pixels.min(), sum(pixels.ravel().tolist()) / pixels.size, pixels.max()], "float32"
    ),
    mistakes=[
        Mistake(
            "stored_as_integer",
            "The mean loses its fraction on the way. A value that is stored in an integer tensor "
            "is cut down to a whole number, and a later cast cannot bring the rest back.",
            [
                lambda pixels: summary_of(pixels, pixels.float().mean()).long().float(),
                lambda pixels: summary_of(pixels, pixels.float().mean()).long(),
                lambda pixels: summary_of(pixels, pixels.float().mean()).byte(),
            ],
        ),
        Mistake(
            "cat_for_stack",
            "`cat` joins along an axis that is already there, and 0-d tensors have none. `stack` "
            "makes a new axis.",
            lambda pixels: torch.cat([pixels.min(), pixels.max()]),
            section="01_tensors#Joining with stack and cat",
        ),
        Mistake(
            "rounded",
            "You rounded the mean, but the task wants its fraction. The tensor that holds it must "
            "be able to store one.",
            lambda pixels: summary_of(pixels, pixels.float().mean().round()),
        ),
        Mistake(
            "another_middle",
            "Your middle value is the median, or lies halfway between the two ends. The mean is "
            "the sum of all the pixels divided by their number, which `mean` works out from "
            "floats.",
            [
                lambda pixels: summary_of(pixels, pixels.float().median()),
                lambda pixels: summary_of(pixels, (pixels.float().min() + pixels.max()) / 2),
                lambda pixels: summary_of(pixels, (pixels.min() + pixels.max()) / 2),
            ],
        ),
    ],
    hints=(
        "The mean is computed correctly. Print it, then print `summary` after it has been stored.",
        "Assigning to an element never changes a tensor's dtype. Which dtype does `summary` have?",
        "Make `summary` float32 from the start, for example with `torch.zeros`.",
    ),
)


def two_runs(draw: Draw) -> dict[str, Any]:
    shape = draw.shape(draw.integer(1, 3))
    tolerance = draw.choice([0.001, 0.01, 0.1, 0.5])
    reference = draw.floats(*shape).double().numpy()
    # Gaps are well inside or well outside the tolerance, and there is at least one of each.
    gaps = draw.rng.choice([0.0, 0.5, -0.5, 2.0, -2.0, 8.0], shape)
    gaps.flat[draw.indices(2, gaps.size).numpy()] = 0.5, -2.0
    result = from_numpy(reference + gaps * tolerance).float()
    return {"result": result, "reference": reference, "tolerance": tolerance}


def share_within(result: Any, reference: Any, tolerance: float) -> float:
    pairs = zip(result.ravel().tolist(), reference.ravel().tolist(), strict=True)
    return float(np.mean([abs(ours - theirs) <= tolerance for ours, theirs in pairs]))


def close(result: Tensor, reference: Any, atol: float, rtol: float = 0) -> Tensor:
    return torch.isclose(result, from_numpy(reference).float(), rtol=rtol, atol=atol)


def share(matches: Tensor) -> float:
    return matches.float().mean().item()


share_matching = Exercise(
    "share_matching",
    level="core",
    kind="debug",
    section="Comparing floats",
    rules=[Rule.NO_LOOPS],
    cpu_only=True,
    tolerance=Tolerance(relative=1e-5, absolute=1e-6),
    example={
        "result": tensor([0.1, 0.2, 0.3, 0.4]),
        "reference": np.array([0.1, 0.2, 0.301, 0.5]),
        "tolerance": 0.01,
    },
    edges={
        "everything matches": {
            "result": tensor([0.1, 0.7]),
            "reference": np.array([0.1, 0.7]),
            "tolerance": 1e-6,
        },
        "nothing matches": {
            "result": tensor([1.0, -2.0]),
            "reference": np.array([1.5, -2.5]),
            "tolerance": 0.1,
        },
        "a table": {
            "result": tensor([[1.0, 2.0], [3.0, 4.0]]),
            "reference": np.array([[1.0, 2.0], [3.0, 5.0]]),
            "tolerance": 0.5,
        },
        "large values": {
            "result": tensor([500_003.0, 500_000.0, 3.0]),
            "reference": np.array([500_000.0, 500_000.0, 3.0]),
            "tolerance": 0.1,
        },
    },
    random=two_runs,
    oracle=share_within,
    mistakes=[
        Mistake(
            "float64_met_float32",
            "`isclose` wants two tensors of one dtype. The one that came from NumPy is float64 "
            "(`Double`), and `result` is float32 (`Float`). Cast one, and keep what that returns.",
            lambda result, reference, tolerance: torch.isclose(result, from_numpy(reference)),
            section="NumPy brings float64",
        ),
        Mistake(
            "mean_of_bools",
            "The comparison works now. Its result is a bool tensor, and `mean` needs floats.",
            lambda result, reference, tolerance: close(result, reference, tolerance).mean(),
            section="The mean needs floats",
        ),
        Mistake(
            "exact_comparison",
            "You asked whether the values are equal, or very nearly so. They need only lie within "
            "`tolerance` of each other.",
            [
                lambda result, reference, tolerance: share(result == from_numpy(reference)),
                lambda result, reference, tolerance: share(close(result, reference, 0)),
                lambda result, reference, tolerance: share(close(result, reference, 1e-8, 1e-5)),
            ],
        ),
        Mistake(
            "relative_tolerance",
            "Your allowance grows with the values: that is what `rtol` does, and it is not 0 "
            "unless you say so. The task wants the same allowance for all.",
            [
                lambda result, reference, tolerance: share(
                    close(result, reference, tolerance, 1e-5)
                ),
                lambda result, reference, tolerance: share(
                    close(result, reference, 1e-8, tolerance)
                ),
            ],
        ),
        Mistake(
            "one_direction_only",
            "A negative difference always counts as a match in your code, however large it is. "
            "Compare its size, without the sign.",
            [
                lambda result, reference, tolerance: share(
                    result - from_numpy(reference) <= tolerance
                ),
                lambda result, reference, tolerance: share(
                    from_numpy(reference) - result <= tolerance
                ),
            ],
        ),
        Mistake(
            "count_for_share",
            "That is how many values match. A share is that count out of all the values.",
            [
                lambda result, reference, tolerance: int(close(result, reference, tolerance).sum()),
                lambda result, reference, tolerance: float(
                    close(result, reference, tolerance).sum()
                ),
            ],
            section="The mean needs floats",
        ),
        Mistake(
            "divided_by_one_axis",
            "You divided by the size of the first axis, which is what `len` gives. `numel()` "
            "counts the values on all the axes.",
            lambda result, reference, tolerance: (
                int(close(result, reference, tolerance).sum()) / len(result)
            ),
            section="The mean needs floats",
        ),
        Mistake(
            "all_or_nothing",
            "Your result says only whether all the values match. `allclose` does that, and so does "
            "flooring the share with `//`. The task wants the fraction.",
            [
                lambda result, reference, tolerance: float(
                    close(result, reference, tolerance).all()
                ),
                lambda result, reference, tolerance: int(close(result, reference, tolerance).all()),
                lambda result, reference, tolerance: bool(
                    close(result, reference, tolerance).all()
                ),
            ],
        ),
    ],
    hints=(
        "In the error, `Double` means float64. Print the dtype of each tensor that you make.",
        "`isclose` needs equal dtypes, and `mean` needs floats. Each calls for a cast.",
        "Add `.float()` in two places: after `from_numpy(...)`, and before `.mean()`.",
    ),
)

WIDTHS = {"uint8": 1, "int16": 2, "int32": 4, "int64": 8}


def integers_of_some_size(draw: Draw) -> dict[str, Any]:
    low, high = draw.choice([(0, 255), (-200, 200), (0, 30_000), (-(10**6), 10**6), (0, 10**11)])
    return {"x": draw.ints(*draw.shape(draw.integer(1, 3)), low=low, high=high)}


def smallest_that_holds(x: Any) -> Any:
    name = next(name for name in WIDTHS if (x.astype(name) == x).all())
    return as_tensor(x, name), x.size * (8 - WIDTHS[name])


def shrunk(x: Tensor, low: Any, high: Any, margin: int = 0) -> tuple[Tensor, int]:
    """Choose a dtype by these two values alone, which must lie `margin` inside its limits."""
    for dtype in (torch.uint8, torch.int16, torch.int32):
        limits = torch.iinfo(dtype)
        if limits.min <= low and high <= limits.max - margin:
            return x.to(dtype), x.nbytes - x.to(dtype).nbytes
    return x, 0


def miscounted(x: Tensor, count: Any) -> tuple[Tensor, int]:
    small, _ = shrunk(x, x.min(), x.max())
    return small, count(small)


shrink_integers = Exercise(
    "shrink_integers",
    level="challenge",
    section="What a dtype costs",
    rules=[Rule.NO_LOOPS],
    example={"x": tensor([3, 250, 1000])},
    edges={
        "both ends of uint8": {"x": tensor([0, 255])},
        "just above uint8": {"x": tensor([0, 256])},
        "a small negative value": {"x": tensor([-1, 5])},
        "both ends of int16": {"x": tensor([-(2**15), 2**15 - 1])},
        "just above int16": {"x": tensor([0, 2**15])},
        "just below int16": {"x": tensor([-(2**15) - 1, 0])},
        "both ends of int32": {"x": tensor([-(2**31), 2**31 - 1])},
        "just above int32": {"x": tensor([[1, 2], [3, 2**31]])},
        "just below int32": {"x": tensor([-(2**31) - 1, 0])},
        "a 0-d tensor": {"x": tensor(7)},
    },
    random=integers_of_some_size,
    oracle=smallest_that_holds,
    mistakes=[
        Mistake(
            "minimum_ignored",
            "You chose by the largest value alone. The smallest must fit too: a uint8 has no "
            "negative numbers, so -1 wraps around to 255.",
            lambda x: shrunk(x, 0, x.max()),
        ),
        Mistake(
            "sign_ignored",
            "You chose by the size of the values without their sign. However small it is, a "
            "negative value does not fit a uint8. Compare the minimum with the lower limit.",
            lambda x: shrunk(x, 0, x.abs().max()),
        ),
        Mistake(
            "limit_excluded",
            "A value that is exactly at a dtype's limit still fits it: 255 is a uint8. Check for a "
            "`<` that should be `<=`.",
            [
                lambda x: shrunk(x, x.min(), x.max(), margin=1),
                lambda x: shrunk(x, x.min() - 1, x.max(), margin=1),
                lambda x: shrunk(x, x.min() - 1, x.max()),
            ],
        ),
        Mistake(
            "limit_one_too_high",
            "Your upper limit is one too high. A uint8 has 256 values, but they end at 255, and "
            "256 wraps around to 0. `torch.iinfo` knows the exact limits.",
            lambda x: shrunk(x, x.min(), x.max(), margin=-1),
        ),
        Mistake(
            "cast_trusted",
            "Your code always picks uint8. A cast raises no error when a value does not fit: it "
            "wraps around. Compare the values with the dtype's limits before you cast.",
            lambda x: shrunk(x, 0, 0),
            section="uint8 wraps around",
        ),
        Mistake(
            "size_for_saving",
            "Your second number is the size of the new tensor. The task asks how much smaller that "
            "is than the old one.",
            lambda x: miscounted(x, lambda small: small.nbytes),
        ),
        Mistake(
            "saving_per_element",
            "Your second number is the saving on one element. The task asks for the whole tensor.",
            lambda x: miscounted(x, lambda small: 8 - small.element_size()),
        ),
        Mistake(
            "bits_for_bytes",
            "You counted bits. The number in a dtype's name is bits, and eight of them are a byte.",
            lambda x: miscounted(x, lambda small: 8 * (x.nbytes - small.nbytes)),
        ),
    ],
    hints=(
        "Only two of the values decide whether all of them fit a dtype. Which two?",
        "Loop over the dtypes. `torch.iinfo(dtype)` has `.min` and `.max`, and a tensor `.nbytes`.",
        "Return at the first dtype for which `limits.min <= x.min()` and `x.max() <= limits.max`. "
        "The saving is the old `nbytes` minus the new.",
    ),
)
