"""Uses each public name of the first release, as its docs/reference.md describes them."""

import torch
from torch.utils.data import DataLoader
from traitlets.config import Config

from tensorcourse import check, explore, hint, pictures, progress, show, solution
from tensorcourse.data import load_digits
from tensorcourse.devices import choose_device
from tensorcourse.grading import (
    AnyOrder,
    Draw,
    Exercise,
    Mistake,
    OneOf,
    Rule,
    Satisfies,
    Tolerance,
    as_tensor,
    epoch,
)
from tensorcourse.lessons import fails, predict
from tensorcourse.nbgrader_setup import configure
from tensorcourse.portable import portable
from tensorcourse.scoring import score


def row_sums(x):
    return x.sum(0)


result = check(row_sums, seed=7, device="cpu")
assert (result.passed, result.name, result.status) == (False, "row_sums", "failed")
assert (result.score, result.points, result.mistake, result.seed) == (0, 1, "summed_columns", 7)
assert "expected" in result.message
assert score("row_sums", {"row_sums": lambda x: x.sum(1)}) == 1
hint("row_sums")
solution("row_sums", spoil=True)
progress()

images, labels = load_digits()
x = torch.arange(6.0, device=choose_device("cpu")).reshape(2, 3)
loader = DataLoader(portable(list(range(4))), batch_size=2)
assert [batch.tolist() for batch in epoch(loader)] == [[0, 1], [2, 3]]
show(x, after=x + 1)
show(images[:2], image=True)
pictures.images(images[:2], labels[:2], white=16)
pictures.pixels(images[0], white=16)
pictures.reduction(x, dim=1, keepdim=True, op="mean")
pictures.broadcast((3, 1), (4,), op="/")
pictures.memory(x, t=x.t())
pictures.selection(x, x > 2)
pictures.argmax(x, dim=1)
pictures.loading(loader, batches=2)
explore.reduction(x)
explore.threshold(images[0])
for explorer in ("shapes", "dtypes", "broadcast", "reshape", "strides", "slices", "loading"):
    getattr(explore, explorer)()
predict("x.t()", shape=(3, 2))
predict("x.clone()", shares_memory=False, other="x")
with fails(RuntimeError, match="invalid"):
    x.reshape(5)


def draw_a_case(draw: Draw):
    return {"x": draw.floats(*draw.shape(2))}


own = Exercise(
    "own",
    level="challenge",
    kind="write",
    section="keepdim",
    example={"x": x},
    edges={"one row": {"x": x[:1]}},
    random=draw_a_case,
    oracle=lambda x: (
        OneOf(as_tensor(x, "float32"), None),
        AnyOrder([1, 2]),
        Satisfies("anything", lambda result: None, like=0),
    ),
    mistakes=[Mistake("same", "It is the input.", lambda x: x, "keepdim")],
    hints=("One.", "Two.", "Three."),
    rules=[Rule.NO_LOOPS, Rule.COPY, Rule.CONTIGUOUS, Rule.SEPARATE_ELEMENTS, Rule.SAME_DEVICE],
    probe=None,
    tolerance=Tolerance(relative=1e-3, absolute=1e-3),
    random_cases=3,
    vary_layout=False,
    cpu_only=True,
)
assert own.points == 3 and Rule.VIEW not in own.rules

config = Config()
configure(config, "../class/nbgrader_config.py")
assert config.CourseDirectory.root.endswith("class")
print("every name works")
