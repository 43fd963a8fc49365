"""Quick questions that ask the same of three lines.

The solution comes from the tables here, and the oracle runs the lines in torch.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from drill_scenes import listing

from tensorcourse.content.drafts import Dice, Draft
from tensorcourse.exercise.values import snapshot
from tensorcourse.grading import Satisfies

# A line of code, its answer as code, and the reason.
Line = tuple[str, str, str]


def _three(
    dice: Dice,
    given: dict[str, str],
    table: Sequence[Line],
    read: Callable[[str, dict[str, Any]], Any],
    ask: str,
    **words: Any,
) -> Draft:
    lines = dice.sample(table, 3)
    used = [
        f"{name} = {code}" for name, code in given.items() if any(name in line[0] for line in lines)
    ]
    code = "\n".join(
        [*used, "", *(f"{letter} = {line[0]}" for letter, line in zip("abc", lines, strict=True))]
    )

    def oracle() -> Satisfies:
        names: dict[str, Any] = {"torch": torch, "DataLoader": torch.utils.data.DataLoader}
        exec("\n".join(used), names)
        truth = [snapshot(read(line[0], names)) for line in lines]
        return Satisfies("the answers for a, b and c", lambda given: _complaint(truth, given))

    reasons = [f"`{line}`: {reason}." for line, _, reason in lines]
    return Draft(
        task=f"Without running it, work out {ask}\n\n```python\n{code}\n```\n\n"
        "Return the three answers in that order, with commas between them.",
        inputs=lambda draw: {},
        oracle=oracle,
        code=f"return {', '.join(line[1] for line in lines)}",
        nearly=" ".join(reasons[:2]),
        why="\n\n".join(reasons),
        rules=(),
        size_one=False,
        **words,
    )


def _complaint(truth: list[Any], given: Any) -> str | None:
    """It does not give the answers away, so that the learner can try again."""
    if not isinstance(given, tuple | list) or len(given) != 3:
        return "Return three answers, with commas between them."
    if any(type(one) is not type(truth[0]) for one in given):
        return "Write each answer in the same form as the one in the task's example."
    wrong = [f"`{'abc'[at]}`" for at in range(3) if given[at] != truth[at]]
    return f"Think again about {listing(wrong)}." if wrong else None


def _worked(code: str, shown: str, answer: str) -> str:
    return (
        f"For example, the answer for this would be `{answer}`:\n\n```python\n>>> "
        f"{code}\n{shown}\n```"
    )


def what_dtype(dice: Dice) -> Draft:
    k = dice.integer(2, 9)
    number = "a Python number of the same kind never widens a tensor"
    default = "a Python float turns integers into the default float, float32"
    table = [
        (f"pixels + {k}", "uint8", number),
        (f"pixels * {k}.0", "float32", default),
        (f"pixels / {k}", "float32", "`/` on integers gives float32"),
        (f"pixels // {k}", "uint8", "`//` keeps the dtype"),
        ("pixels + labels", "int64", "of two integer dtypes the wider wins"),
        ("pixels.sum()", "int64", "integers are summed as int64"),
        ("pixels.max()", "uint8", "`max` picks an element, and keeps its dtype"),
        (f"pixels > {k}", "bool", "a comparison gives bool"),
        (f"pixels.clamp(0, {k})", "uint8", "whole limits keep the dtype"),
        ("labels / labels", "float32", "`/` on integers gives float32, even for int64"),
        ("labels + 0.5", "float32", default),
        ("labels * weights", "float32", "any float beats any integer, however wide"),
        ("labels * halves", "float16", "any float beats any integer, however wide"),
        (f"labels % {k}", "int64", "`%` keeps the dtype"),
        ("weights + doubles", "float64", "of two float dtypes the wider wins"),
        ("weights * halves", "float32", "of two float dtypes the wider wins"),
        (f"weights // {k}", "float32", "`//` rounds down, but keeps the dtype"),
        ("weights.round()", "float32", "rounding changes the values, not the dtype"),
        (f"halves * {k}.5", "float16", number),
        (
            "doubles.float() + pixels",
            "float32",
            "`.float()` means float32, and a float beats an integer",
        ),
        ("doubles.mean()", "float64", "the mean of floats keeps their dtype"),
        ("mask.sum()", "int64", "bools are summed as int64"),
        (f"mask * {k}", "int64", "a Python int turns bools into the default integer, int64"),
        ("mask * pixels", "uint8", "any number dtype beats bool"),
        ("mask + mask", "bool", "two bool tensors stay bool, so `+` acts as or"),
        (f"torch.tensor([1, {k}.0])", "float32", "one Python float makes the whole tensor float32"),
        (f"torch.arange({k})", "int64", "whole arguments give int64"),
        (f"torch.zeros({k})", "float32", "`zeros` gives the default float"),
        (f"torch.full((2,), {k})", "int64", "`full` takes its dtype from the value"),
        ("torch.ones_like(pixels)", "uint8", "a `_like` function copies the dtype"),
    ]
    dtypes = {
        "pixels": "uint8",
        "labels": "int64",
        "weights": "float32",
        "doubles": "float64",
        "halves": "float16",
        "mask": "bool",
    }
    return _three(
        dice,
        {name: f"torch.ones(4, dtype=torch.{dtype})" for name, dtype in dtypes.items()},
        [(line, f"torch.{dtype}", reason) for line, dtype, reason in table],
        lambda line, names: eval(line, names).dtype,
        "the dtypes of `a`, `b` and `c`.",
        worked=_worked("torch.ones(4).int().dtype", "torch.int32", "torch.int32"),
        idea="The dtype of a result depends on the operation and the dtypes, never on the values.",
        tool="Kinds rank bool, integer, float. The higher kind wins, and within a kind the wider "
        "tensor. A Python number can raise the kind, but not the width.",
    )


def what_value(dice: Dice) -> Draft:
    big, small, k = dice.integer(15, 25) * 10, dice.integer(1, 9) * 10, dice.integer(2, 9)
    more, odd = dice.integer(11, 15) * 10, 2 * dice.integer(2, 9) + 1
    wraps = "uint8 wraps round, so the result is taken modulo 256"
    table = [
        (f"bright + {more}", big + more - 256, wraps),
        (f"dark - {more}", small - more + 256, wraps),
        ("dark - bright", small - big + 256, wraps),
        ("bright * 2", 2 * big - 256, wraps),
        ("(bright + bright) // 2", big - 128, "the sum wraps before it is halved"),
        (
            f"(bright + {more}).clamp(0, 255)",
            big + more - 256,
            "the sum has wrapped before `clamp` sees it",
        ),
        (f"(bright + {more}).long()", big + more - 256, "the sum has wrapped before the cast"),
        (f"bright.long() + {more}", big + more, "the cast comes first, and int64 has room"),
        (
            f"(bright.long() + {more}).clamp(0, 255)",
            255,
            "int64 holds the true sum, and `clamp` limits it",
        ),
        (
            "(dark - bright).abs()",
            small - big + 256,
            "the difference has wrapped, and uint8 is never negative",
        ),
        (f"torch.tensor({k}.9).long()", k, "a cast cuts the fraction off"),
        (
            f"torch.tensor(-{k}.9).long()",
            -k,
            "a cast cuts the fraction off, which rounds towards 0",
        ),
        (
            f"torch.tensor({k}.5).round().long()",
            k + k % 2,
            "`round` takes a half to the even neighbour",
        ),
        (f"torch.tensor(-{odd}) // 2", -(odd + 1) // 2, "`//` rounds down, not towards 0"),
        (f"(torch.tensor({odd}) / 2).long() * 2", odd - 1, "the cast loses the half"),
    ]
    wrapping = dice.sample(table[:7], 2)
    return _three(
        dice,
        {
            "bright": f"torch.tensor({big}, dtype=torch.uint8)",
            "dark": f"torch.tensor({small}, dtype=torch.uint8)",
        },
        [(line, str(value), reason) for line, value, reason in [*wrapping, dice.choice(table[7:])]],
        lambda line, names: eval(line, names).item(),
        "the values of `a`, `b` and `c`, as Python ints.",
        worked=_worked(
            "torch.tensor(3, dtype=torch.uint8) + 4", "tensor(7, dtype=torch.uint8)", "7"
        ),
        idea="Go one step at a time, and ask which dtype holds the result of each.",
        tool="uint8 holds 0 to 255 and wraps round by 256. A cast to an integer cuts the "
        "fraction off.",
    )


def _sharing(line: str, names: dict[str, Any]) -> str:
    try:
        storages = [tensor.untyped_storage() for tensor in (eval(line, names), names["x"])]
    except RuntimeError:
        return "error"
    return "view" if storages[0].data_ptr() == storages[1].data_ptr() else "copy"


def what_is_shared(dice: Dice) -> Draft:
    rows, columns = dice.choice([4, 6, 8]), dice.choice([10, 12])
    k = dice.integer(1, 3)
    slices, already = (
        "positions and slices only change the offset and the strides",
        "there is nothing to change, so it returns `x` itself",
    )
    table = [
        (f"x[{k}]", "view", slices),
        (f"x[:, {k}:]", "view", slices),
        ("x[::2]", "view", slices),
        ("x[:, None]", "view", "an axis of size 1 needs no new memory"),
        ("x.T", "view", "a transpose swaps the strides"),
        ("x.reshape(2, -1)", "view", "`x` is contiguous, so any shape can be laid over it"),
        ("x.flatten()", "view", "`x` is contiguous, so any shape can be laid over it"),
        (f"x[{k}:].view(-1)", "view", "whole rows still lie one after another"),
        (f"x.expand({k + 1}, -1, -1)", "view", "`expand` uses a stride of 0"),
        ("x.contiguous()", "view", already),
        ("x.float()", "view", already),
        ("x.detach()", "view", "`detach` drops only the gradient tracking"),
        ("x.T.T.view(-1)", "view", "two transposes bring the strides back"),
        (
            "x.T.reshape(-1)",
            "copy",
            "no single stride walks the transposed order, so `reshape` copies",
        ),
        ("x.T.contiguous()", "copy", "the transpose is not in reading order, so it is copied"),
        (
            f"x[:, :{k + 1}].flatten()",
            "copy",
            "the rows have gaps between them, so `flatten` copies",
        ),
        (f"x[[0, {k}]]", "copy", "indexing with a list copies"),
        ("x.clone()", "copy", "`clone` always copies"),
        ("x.double()", "copy", "another dtype needs new memory"),
        (f"x.flip({k % 2})", "copy", "torch has no negative strides, so `flip` copies"),
        ("x.repeat(1, 1)", "copy", "`repeat` always copies"),
        ("x + 0", "copy", "arithmetic makes a new tensor"),
        ("torch.cat([x])", "copy", "`cat` always makes a new tensor"),
        (
            "x.T.view(-1)",
            "error",
            "no single stride walks the transposed order, and `view` never copies",
        ),
        (
            f"x[:, {k}:].view(-1)",
            "error",
            "the rows have gaps between them, and `view` never copies",
        ),
        (f"x.expand({2 * rows}, -1)", "error", "`expand` can stretch only an axis of size 1"),
    ]
    return _three(
        dice,
        {"x": f"torch.zeros({rows}, {columns})"},
        [(line, f'"{answer}"', reason) for line, answer, reason in table],
        _sharing,
        'what each of `a`, `b` and `c` is: a `"view"` if it uses the memory of `x`, a `"copy"` '
        'if it has its own, or an `"error"` if that line fails.',
        worked=_worked(
            "x = torch.zeros(2, 3)\n>>> x.view(6).data_ptr() == x.data_ptr()", "True", '"view"'
        ),
        idea="Could new strides and a new offset over the same memory describe the result?",
        tool="`view` never copies, and `clone` always does. `reshape`, `contiguous` and casts copy "
        "only when they must.",
    )


def what_batches(dice: Dice) -> Draft:
    size, full = dice.choice([4, 8, 10, 16, 32]), dice.integer(2, 6)
    rest, width = dice.integer(1, size - 1), dice.choice([3, 5, 7])
    n, plain, dropping = (
        size * full + rest,
        f"DataLoader(data, {size})",
        f"DataLoader(data, {size}, drop_last=True)",
    )
    split = f"{n} is {full} full batches and {rest} over"
    table = [
        (f"len({plain})", full + 1, f"{split}, and the short batch counts"),
        (f"len({dropping})", full, f"{split}, and the short batch is dropped"),
        (f"len(list({plain})[-1])", rest, f"{split}, which make the last batch"),
        (f"len(list({dropping})[-1])", size, "only full batches are left"),
        (f"sum(map(len, {dropping}))", n - rest, f"{split}, which are dropped"),
        (f"len({plain}.dataset)", n, "the dataset counts samples, whatever the loader does"),
        ("len(DataLoader(data))", n, "the default batch size is 1"),
        ("next(iter(DataLoader(data))).ndim", 2, "a batch of one still has a batch axis"),
        (
            "len(next(iter(DataLoader(data, None))))",
            width,
            "a batch size of None gives the samples as they are",
        ),
        (f"next(iter({plain})).numel()", size * width, f"a batch stacks {size} rows of {width}"),
        (
            f"len(DataLoader(data, {n + 1}, drop_last=True))",
            0,
            "the only batch is short, and is dropped",
        ),
        (
            f"len(DataLoader(data, 2, sampler=range({2 * full + 1})))",
            full + 1,
            "the loader batches the sampler's indices, not the dataset",
        ),
    ]
    chosen = [dice.choice(table[:5]), *dice.sample(table[5:], 2)]
    return _three(
        dice,
        {"data": f"torch.zeros({n}, {width})  # a dataset of {n} rows"},
        [(line, str(value), reason) for line, value, reason in chosen],
        eval,
        "the ints `a`, `b` and `c`. The second argument of `DataLoader` is the batch size.",
        worked=_worked("len(torch.utils.data.DataLoader(torch.zeros(6, 3), 2))", "3", "3"),
        idea="Is it counting batches, samples or elements?",
        tool="A loader's length counts batches, and a batch's length samples. `drop_last=True` "
        "leaves out a short last batch.",
    )
