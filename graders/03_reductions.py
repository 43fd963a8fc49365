"""Lesson 3: operations and reductions along a dim."""

from torch import tensor

from tensorcourse.grading import Exercise, Mistake, Rule, as_tensor

row_sums = Exercise(
    "row_sums",
    level="warm-up",
    section="The axis that disappears",
    rules=[Rule.NO_LOOPS],
    example={"x": tensor([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])},
    edges={
        "a single row": {"x": tensor([[1.5, -2.0, 4.0]])},
        "a single column": {"x": tensor([[2.0], [-3.0]])},
        "a square table": {"x": tensor([[1.0, 2.0], [30.0, 40.0]])},
    },
    random=lambda draw: {"x": draw.floats(*draw.shape(2))},
    oracle=lambda x: as_tensor([sum(row) for row in x.tolist()], "float32"),
    mistakes=[
        Mistake(
            "summed_columns",
            "You summed down the columns: `dim=0` removes the row axis. You want one number per "
            "row, so the column axis is the one that must go.",
            lambda x: x.sum(dim=0),
        ),
        Mistake(
            "summed_everything",
            "Without a `dim`, `sum` adds up the whole table into one number.",
            [lambda x: x.sum(), lambda x: x.sum().item()],
        ),
        Mistake(
            "kept_the_axis",
            "Your sums are right, but they stand in a column of shape `(R, 1)`: `keepdim=True` "
            "keeps the reduced axis, and here it should go.",
            lambda x: x.sum(dim=1, keepdim=True),
            section="keepdim",
        ),
    ],
    hints=(
        "The result has one number per row. Which of the two axes is gone from its shape?",
        "`sum` takes a `dim`: the axis to add along, which disappears.",
        "`(R, C)` must become `(R,)`, so call `x.sum(dim=...)` with the number of the C axis.",
    ),
)

center_rows = Exercise(
    "center_rows",
    level="core",
    kind="repair",
    section="keepdim",
    rules=[Rule.NO_LOOPS],
    example={"x": tensor([[1.0, 3.0], [10.0, 30.0]])},
    edges={"a single row": {"x": tensor([[1.0, 2.0, 6.0]])}},
    random=lambda draw: {"x": draw.floats(*draw.shape(2))},
    oracle=lambda x: as_tensor([row - sum(row) / len(row) for row in x], "float32"),
    mistakes=[
        Mistake(
            "means_met_columns",
            "Your means have shape `(R,)`, so they were lined up with the columns. On a square "
            "table that raises no error. Keep the reduced axis.",
            lambda x: x - x.mean(dim=1),
        ),
    ],
    hints=(
        "Write down the shapes on both sides of the minus sign, lined up from the right.",
        "The means should have shape `(R, 1)`.",
        "Give `mean` one more argument: `keepdim`.",
    ),
)
