# %% [markdown]
# # Exercises 3: operations and reductions along a dim
#
# These go with [lesson 3](../course/03_reductions.ipynb). Run the first cell. Then, for each
# exercise, write your answer, run its cell, and run the `check` below it. If you are stuck,
# `hint("row_sums")` gives a nudge, and gives more each time you call it.
#
# Throughout: "float" means float32, inputs may be non-contiguous, and your code leaves its inputs
# unchanged.

# %% tags=["setup"]
import torch
from torch import Tensor

from tensorcourse import check, hint, progress, show, solution

# %% [markdown] tags=["task"]
# `x` is a float table of shape `(R, C)`. Return the sum of each row: a float tensor of shape
# `(R,)`.
#
# ```python
# >>> row_sums(torch.tensor([[1., 2., 3.], [4., 5., 6.]]))
# tensor([ 6., 15.])
# ```


# %% tags=["answer"]
def row_sums(x: Tensor) -> Tensor:
    """(R, C) -> (R,): the sum of each row."""
    ### BEGIN SOLUTION
    return x.sum(dim=1)
    ### END SOLUTION


# %% [markdown] tags=["why"]
# `dim` names the axis that disappears. A row's entries lie along axis 1, so adding them up removes
# that axis, and `(R, C)` becomes `(R,)`.

# %% [markdown] tags=["task"]
# `x` is a float table of shape `(R, C)`. This function should subtract each row's mean from that
# row. Its author tried it on a square table and saw no error.
#
# ```python
# >>> center_rows(torch.tensor([[1., 3.], [10., 30.]]))
# tensor([[ -1.,   1.],
#         [-10.,  10.]])
# ```

# %% [raw] tags=["starter"]
# def center_rows(x: Tensor) -> Tensor:
#     """(R, C) -> (R, C): each row minus its own mean."""
#     return x - x.mean(dim=1)


# %% tags=["answer"]
def center_rows(x: Tensor) -> Tensor:
    """(R, C) -> (R, C): each row minus its own mean."""
    ### BEGIN SOLUTION
    return x - x.mean(dim=1, keepdim=True)
    ### END SOLUTION


# %% [markdown] tags=["why"]
# Broadcasting lines shapes up from the right, so means of shape `(R,)` meet the columns. With
# `keepdim=True` they have shape `(R, 1)`, and each one is stretched along its own row.

# %% [markdown]
# ## How far are you?

# %%
progress()
