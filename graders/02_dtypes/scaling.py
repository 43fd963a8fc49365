"""Lesson 2: from one range of values to another."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, tensor

from tensorcourse.data import load_digits
from tensorcourse.grading import Draw, Exercise, Mistake, Rule, Tolerance, as_tensor

uint8 = partial(tensor, dtype=torch.uint8)
DIGITS, _ = load_digits()
# Tight enough to notice a detour through half precision.
FLOAT32 = Tolerance(relative=1e-5, absolute=1e-6)


def any_shape(draw: Draw) -> tuple[int, ...]:
    return draw.shape(draw.integer(1, 3))


def sensor_reading(draw: Draw) -> dict[str, Any]:
    max_value = draw.integer(20, 250)
    pixels = draw.ints(*any_shape(draw), low=1, high=max_value - 1, dtype=torch.uint8)
    return {"pixels": pixels, "max_value": max_value}


to_unit_range = Exercise(
    "to_unit_range",
    level="warm-up",
    section="Scaling by the maximum",
    rules=[Rule.NO_LOOPS],
    tolerance=FLOAT32,
    example={"pixels": uint8([[0, 4, 8], [2, 12, 16]]), "max_value": 16},
    edges={
        "a faint image": {"pixels": uint8([2, 4, 8]), "max_value": 16},
        "a camera's full range": {"pixels": uint8([0, 51, 128, 200, 255]), "max_value": 255},
        "a maximum of 1": {"pixels": uint8([0, 1, 1, 0]), "max_value": 1},
        "an all-black image": {"pixels": uint8([[0, 0], [0, 0]]), "max_value": 16},
        "a 0-d tensor": {"pixels": uint8(3), "max_value": 4},
        "four axes, some of size 1": {"pixels": uint8([[[[1], [5], [7]]]]), "max_value": 9},
    },
    random=sensor_reading,
    oracle=lambda pixels, max_value: as_tensor(pixels.astype(float) / max_value, "float32"),
    mistakes=[
        Mistake(
            "always_255",
            "You divided by 255 whatever the sensor. That is the limit of uint8, but this sensor "
            "stops at `max_value`, and that is the value that must become 1.",
            lambda pixels, max_value: pixels / 255,
        ),
        Mistake(
            "always_16",
            "You divided by 16 whatever the sensor. That suits our digits only: use `max_value`.",
            lambda pixels, max_value: pixels / 16,
        ),
        Mistake(
            "own_maximum",
            "You divided by this image's brightest pixel, so a faint image comes out as bright as "
            "a bold one. The scale belongs to the sensor, and `max_value` gives it.",
            [
                lambda pixels, max_value: pixels / pixels.max(),
                lambda pixels, max_value: pixels / pixels.max().clamp(min=1),
            ],
        ),
        Mistake(
            "min_max_scaled",
            "You stretched the image between its own darkest and brightest pixels. Here the ends "
            "are fixed by the sensor: 0 stays 0, and `max_value` becomes 1.",
            lambda pixels, max_value: (pixels - pixels.min()) / (pixels.max() - pixels.min()),
        ),
        Mistake(
            "fractions_lost",
            "Every fraction was rounded down, which leaves only 0 and 1. Both `//` and a cast to "
            "an integer dtype do that. Use true division, and stay in floats.",
            [
                lambda pixels, max_value: pixels // max_value,
                lambda pixels, max_value: pixels.float() // max_value,
            ],
            section="Two kinds of division",
        ),
        Mistake(
            "cast_only",
            "Your result has the pixels' own values. A cast does not scale: 8 just becomes 8.0. "
            "Divide as well, and return the result of the division.",
            lambda pixels, max_value: pixels.float(),
            section="Casting",
        ),
        Mistake(
            "rounded",
            "You rounded the fractions, which throws shades of grey away. Return them as they are.",
            [
                lambda pixels, max_value: (pixels / max_value).round(),
                lambda pixels, max_value: (pixels / max_value).round(decimals=2),
                lambda pixels, max_value: (pixels / max_value).round(decimals=4),
            ],
        ),
        Mistake(
            "upside_down",
            "Your division is upside down, so the darkest pixels get the largest values.",
            lambda pixels, max_value: max_value / pixels,
        ),
        Mistake(
            "divisor_off_by_one",
            "Your divisor is off by one. `max_value` is itself the largest possible pixel, and it "
            "must become exactly 1.",
            [
                lambda pixels, max_value: pixels.float() / (max_value + 1),
                lambda pixels, max_value: pixels.float() / (max_value - 1),
            ],
        ),
        Mistake(
            "half_precision",
            "Your values are right to only about three digits, because they passed through a "
            "16-bit float. Casting up afterwards cannot restore the rest. Divide in float32.",
            [
                lambda pixels, max_value: (pixels.half() / max_value).float(),
                lambda pixels, max_value: (pixels.bfloat16() / max_value).float(),
            ],
            section="Half precision",
        ),
    ],
    hints=(
        "A pixel equal to `max_value` must become 1, and one half as bright must become 0.5.",
        "Of the two kinds of division, one gives float32 even from integers.",
        "Divide `pixels` by `max_value` with a single `/`, and return that. Avoid `/=`.",
    ),
)


def divide_clone_in_place(images: Tensor) -> Tensor:
    return images.clone().div_(8).sub_(1)


to_signed_range = Exercise(
    "to_signed_range",
    level="core",
    kind="debug",
    section="Writing in place keeps the dtype",
    rules=[Rule.NO_LOOPS],
    example={"images": DIGITS[:1].clone()},
    edges={
        "a float32 batch": {"images": DIGITS[1:2].float()},
        "a faint float32 batch with fractions": {"images": DIGITS[2:3] / 4 + 1},
    },
    random=lambda draw: {"images": DIGITS[draw.indices(draw.size(), len(DIGITS))]},
    oracle=lambda images: as_tensor((images.astype(float) - 8) / 8, "float32"),
    mistakes=[
        Mistake(
            "divided_in_place",
            "`/=` writes into the tensor that is already there, and yours is still uint8, which "
            "has no room for fractions. The division must make a new tensor, or start from floats.",
            [divide_clone_in_place, lambda images: images.div_(8).sub_(1)],
        ),
        Mistake(
            "cast_is_no_copy",
            "Your values are right, but a float32 batch gets overwritten. With nothing to convert, "
            "a cast returns the caller's own tensor, and `/=` or `-=` then writes into it.",
            lambda images: images.float().div_(8).sub_(1),
        ),
        Mistake(
            "subtracted_in_uint8",
            "You subtracted while the values were still uint8, so those below 8 wrapped around: "
            "0 - 8 gave 248. Get to floats before anything can go negative.",
            lambda images: (images - 8) / 8,
            section="uint8 wraps around",
        ),
        Mistake(
            "floored",
            "Floor division silences the error by throwing the fractions away. The task needs "
            "them: 5 should become -0.375.",
            [
                lambda images: images // 8 - 1,
                lambda images: (images // 8 - 1).float(),
                lambda images: images.float() // 8 - 1,
            ],
            section="Two kinds of division",
        ),
        Mistake(
            "cast_to_integers",
            "You cast to an integer dtype, which cuts the fractions off a float32 batch.",
            lambda images: (images.long() - 8) / 8,
            section="Back to uint8",
        ),
        Mistake(
            "always_255",
            "You scaled as if the pixels went up to 255. These digits stop at 16.",
            lambda images: images / 255 * 2 - 1,
            section="Scaling by the maximum",
        ),
        Mistake(
            "range_too_narrow",
            "Dividing by 16 gives a range that is 1 wide. From -1 to 1 is twice as far.",
            [
                lambda images: images / 16,
                lambda images: images / 16 - 1,
                lambda images: images / 16 - 0.5,
            ],
            section="Scaling by the maximum",
        ),
        Mistake(
            "own_maximum",
            "You scaled by this batch's brightest pixel, which need not be 16. The same pixel "
            "value must give the same result in every batch.",
            lambda images: images / images.max() * 2 - 1,
            section="Scaling by the maximum",
        ),
    ],
    hints=(
        "In the error, `Byte` means uint8. Which line tries to store floats in a uint8 tensor?",
        "`x /= 8` writes into `x` and must keep its dtype. `x / 8` makes a new float32 tensor.",
        "Leave out the clone and the in-place steps: divide with `/`, then subtract with `-`.",
    ),
)


def clear_of_halves(draw: Draw) -> dict[str, Any]:
    shape = any_shape(draw)
    levels = draw.ints(*shape, low=-40, high=295) + draw.floats(*shape, low=-0.4, high=0.4)
    return {"x": levels / 255}


def nearest_levels(x: Any) -> Any:
    levels = [round(min(max(value, 0), 1) * 255) for value in x.ravel().tolist()]
    return as_tensor(np.reshape(levels, x.shape), "uint8")


to_uint8 = Exercise(
    "to_uint8",
    level="core",
    section="Back to uint8",
    rules=[Rule.NO_LOOPS],
    example={"x": tensor([[0.0, 0.2, 0.25], [1.0, 1.2, -0.4]])},
    edges={
        "values that round up": {"x": tensor([0.003, 0.25, 0.999])},
        "values that round down": {"x": tensor([0.001, 0.75, 0.95])},
        "values a little either side of a half": {"x": tensor([0.79, 0.7943, 0.9861, 0.9901])},
        "values just outside 0..1": {"x": tensor([-0.004, 1.004])},
        "values far outside 0..1": {"x": tensor([-200.0, 2.0, 200.0])},
        "a 0-d tensor": {"x": tensor(0.65)},
        "four axes, some of size 1": {"x": tensor([[[[0.4], [0.4], [0.4]]]])},
    },
    random=clear_of_halves,
    oracle=nearest_levels,
    mistakes=[
        Mistake(
            "truncated",
            "Your values were rounded down, so 63.75 became 63. A cast cuts the fraction off. "
            "Round to the nearest whole number before you cast, and keep what `round` returns.",
            lambda x: (x.clamp(0, 1) * 255).byte(),
        ),
        Mistake(
            "rounded_up",
            "You rounded every value up, so 191.25 became 192. The task asks for the nearest "
            "whole number.",
            lambda x: (x.clamp(0, 1) * 255).ceil().byte(),
        ),
        Mistake(
            "not_limited",
            "Values outside 0..1 wrapped around in the cast: 1.2 gave 306, and then 50. Clamp "
            "while they are still floats, and keep what `clamp` returns.",
            lambda x: (x * 255).round().byte(),
        ),
        Mistake(
            "cast_did_it_all",
            "The cast to uint8 neither limits nor rounds. Values outside 0..1 wrapped around, and "
            "fractions were cut off. Deal with both before you cast.",
            lambda x: (x * 255).byte(),
        ),
        Mistake(
            "one_end_only",
            "Only one end is limited to 0..1, and values beyond the other wrapped around in the "
            "cast. Check both limits of your clamp: before scaling, they are 0 and 1.",
            [
                lambda x: (x.clamp(min=0) * 255).round().byte(),
                lambda x: (x.clamp(max=1) * 255).round().byte(),
                lambda x: (x.clamp(-1, 1) * 255).round().byte(),
            ],
            section="Stopping at the ends with clamp",
        ),
        Mistake(
            "whole_before_scaling",
            "You made the values whole while they were still in 0..1, so only 0 and 1 were left "
            "to scale. Multiply first; round and cast afterwards.",
            [
                lambda x: x.clamp(0, 1).byte() * 255,
                lambda x: (x.clamp(0, 1).round() * 255).byte(),
                lambda x: x.byte() * 255,
            ],
        ),
        Mistake(
            "not_scaled",
            "Your values never got to the range 0..255, so the image is black. A cast does not "
            "scale: multiply by 255 yourself.",
            [
                lambda x: x.byte(),
                lambda x: x.clamp(0, 1).byte(),
                lambda x: x.clamp(0, 1).round().byte(),
                lambda x: x.clamp(0, 255).round().byte(),
                lambda x: (x.clamp(0, 1) / 255).round().byte(),
            ],
        ),
        Mistake(
            "limited_after_scaling",
            "You limited the values to 0..1 after scaling them, which squashed them all back down. "
            "Limit first, or use limits that suit the scaled values.",
            [
                lambda x: (x * 255).clamp(0, 1).round().byte(),
                lambda x: (x * 255).clamp(0, 1).byte(),
            ],
        ),
        Mistake(
            "scaled_by_16",
            "You scaled by 16, as the lesson did for our digits. This image is to use the whole "
            "range of uint8.",
            lambda x: (x.clamp(0, 1) * 16).round().byte(),
        ),
        Mistake(
            "python_round",
            "Python's own `round(...)` does not work on a tensor. Tensors have a method for it: "
            "`x.round()`.",
            lambda x: round(x),
        ),
        Mistake(
            "scaled_by_256",
            "You scaled by 256. A uint8 has 256 values, but the largest is 255, and that is what "
            "1.0 must become.",
            [
                lambda x: (x.clamp(0, 1) * 256).round().byte(),
                lambda x: (x.clamp(0, 1) * 256).byte(),
                lambda x: (x * 256).round().clamp(0, 255).byte(),
                lambda x: (x * 256).clamp(0, 255).byte(),
            ],
        ),
        Mistake(
            "sixteen_bits",
            "You passed through a 16-bit dtype on the way. float16 is too coarse to round from, "
            "and int16 wraps on large values. Stay in float32 until the last step.",
            [
                lambda x: (x.half().clamp(0, 1) * 255).round().byte(),
                lambda x: (x * 255).round().short().clamp(0, 255).byte(),
            ],
            section="Half precision",
        ),
        Mistake(
            "stretched_not_limited",
            "You stretched the data between its own minimum and maximum, which moves every value. "
            "Limiting moves only those outside 0..1.",
            [
                lambda x: ((x - x.min()) / (x.max() - x.min()) * 255).round().byte(),
                lambda x: ((x - x.min()) / (x.max() - x.min()) * 255).byte(),
            ],
            section="Stopping at the ends with clamp",
        ),
    ],
    hints=(
        "A cast cuts fractions off and wraps what is out of range, so it must be the last step.",
        "You need `clamp`, a multiplication, `round` and `.to(torch.uint8)`.",
        "Multiply `x.clamp(0, 1)` by 255, put brackets round that product, then round it and cast.",
    ),
)


def spread_out(draw: Draw) -> dict[str, Any]:
    shape = any_shape(draw)
    low = draw.integer(1, 100)
    levels = draw.ints(*shape, low=low, high=low + 150)
    # Two values far apart, so that the spread is never small.
    levels.view(-1)[draw.indices(2, levels.numel())] = tensor([low, low + draw.integer(100, 150)])
    return {"x": draw.choice([levels.byte(), levels / 4 - 30, levels.short() - 99, levels * 7])}


def between_own_ends(x: Any) -> Any:
    low, high = float(x.min()), float(x.max())
    return as_tensor((x.astype(float) - low) / (high - low or 1), "float32")


def unless_constant(x: Tensor, fallback: Tensor) -> Tensor:
    return fallback if x.min() == x.max() else (x - x.min()) / (x.max() - x.min())


def however_cast(*answers: Callable[[Tensor], Any]) -> list[Callable[[Tensor], Any]]:
    """Each wrong answer as it is, after a cast to float32, and by way of float64."""

    def after(cast: Callable[[Tensor], Tensor], answer: Callable[[Tensor], Any], x: Tensor) -> Any:
        result = answer(cast(x))
        return result.float() if cast is not Tensor.clone and torch.is_tensor(result) else result

    casts = (Tensor.clone, Tensor.float, Tensor.double)
    return [partial(after, cast, answer) for answer in answers for cast in casts]


min_max_scale = Exercise(
    "min_max_scale",
    level="challenge",
    section="Min-max scaling",
    rules=[Rule.NO_LOOPS],
    # Apple's GPUs have no float64.
    cpu_only=True,
    example={"x": tensor([[-10.0, 0.0], [10.0, 30.0]])},
    edges={
        "equal floats": {"x": tensor([7.0, 7.0, 7.0])},
        "equal uint8 values": {"x": uint8([[9, 9], [9, 9]])},
        "uint8 values": {"x": uint8([50, 100, 250])},
        "only negative values": {"x": tensor([-8.0, -6.0, -3.0])},
        "very small values": {"x": tensor([1e-20, 2e-20, 5e-20])},
        "large values close together": {"x": tensor([65536.0, 65536.125, 65536.5])},
        "loud int16 sound": {"x": tensor([-30_000, 0, 10_000], dtype=torch.int16)},
        "timestamps close together": {"x": tensor([0, 1, 4]) + 1_700_000_000_000},
        "a 0-d tensor": {"x": tensor(-2.5)},
    },
    random=spread_out,
    oracle=between_own_ends,
    mistakes=[
        Mistake(
            "float32_too_early",
            "float32 keeps about 7 digits, so your cast made close timestamps equal before you "
            "subtracted them. Subtract in a dtype that holds them exactly, and cast last.",
            lambda x: unless_constant(x.float(), x * 0.0),
            section="Floats are approximate",
        ),
        Mistake(
            "spread_wrapped",
            "You subtracted in the input's own dtype. int16 ends at 32,767, so a larger distance "
            "wraps around, just as in uint8. Widen before you subtract.",
            lambda x: unless_constant(x, x * 0.0),
            section="uint8 wraps around",
        ),
        Mistake(
            "widened_to_integers",
            "int64 has room for the integers, but casting to it cuts the fractions off float "
            "measurements. Widen to a dtype that keeps those too.",
            lambda x: unless_constant(x.long(), x * 0.0),
            section="Back to uint8",
        ),
        Mistake(
            "zero_by_zero",
            "When all the values are equal the spread is 0, and 0 / 0 is `nan`. Test for that "
            "before you divide.",
            however_cast(lambda x: (x - x.min()) / (x.max() - x.min())),
        ),
        Mistake(
            "small_spread_lost",
            "Your guard against a spread of 0 also affects spreads that are only small. Adding a "
            "number to it, or testing for nearly 0, does that. Only exactly 0 needs special care.",
            however_cast(
                lambda x: (x - x.min()) / (x.max() - x.min() + 1e-8),
                lambda x: (x - x.min()) / (x.max() - x.min() + 1),
                lambda x: (x - x.min()) / (x.max() - x.min()).float().clamp(min=1),
                lambda x: unless_constant(x, x * 0.0) * ~x.min().isclose(x.max()),
            ),
        ),
        Mistake(
            "zeros_kept_uint8",
            "For equal uint8 values your zeros are uint8 too: that path has no division to make "
            "them floats, and `zeros_like` inherits the dtype. Ask for float32 there as well.",
            lambda x: unless_constant(x, torch.zeros_like(x)),
            section="Storing fractions in an integer tensor",
        ),
        Mistake(
            "constant_not_zero",
            "You avoid the `nan` when all the values are equal, but the task asks for zeros then.",
            however_cast(
                lambda x: unless_constant(x, x),
                lambda x: unless_constant(x, x * 0.0 + 1),
            ),
        ),
        Mistake(
            "one_zero",
            "When all the values are equal you return a single zero. The result must be a float32 "
            "tensor with the shape of `x` in that case too.",
            however_cast(
                lambda x: unless_constant(x, tensor(0.0)),
                lambda x: 0 if x.min() == x.max() else unless_constant(x, x),
                lambda x: 0.0 if x.min() == x.max() else unless_constant(x, x),
            ),
        ),
        Mistake(
            "divided_by_maximum",
            "You divided by the maximum from before the shift. Once the minimum is subtracted, the "
            "largest value left is the spread: maximum minus minimum.",
            however_cast(lambda x: (x - x.min()) / x.max()),
        ),
        Mistake(
            "brackets_missing",
            "Division binds more tightly than subtraction, so only the minimum was divided. Put "
            "brackets round each difference.",
            however_cast(
                lambda x: x - x.min() / x.max() - x.min(),
                lambda x: x - x.min() / (x.max() - x.min()),
                lambda x: x * 0.0 if x.min() == x.max() else x - x.min() / (x.max() - x.min()),
            ),
        ),
        Mistake(
            "not_shifted",
            "You divided without shifting, so the smallest value does not land on 0. Subtract the "
            "minimum first.",
            however_cast(
                lambda x: x / x.max(),
                lambda x: x / (x.max() - x.min()),
                lambda x: x * 0.0 if x.min() == x.max() else x / (x.max() - x.min()),
            ),
        ),
    ],
    hints=(
        "Move the smallest value to 0, then shrink the largest to 1. For each kind of input, what "
        "can go wrong in the subtraction, and what in the division?",
        "One dtype holds negative numbers, fractions and 13 digits. Compute in that one. A 0-d "
        "tensor works in an `if`.",
        "Let `shifted` be `x.double()` minus its minimum. Unless `shifted.max() == 0`, divide by "
        "that. Cast to float32 last.",
    ),
)
