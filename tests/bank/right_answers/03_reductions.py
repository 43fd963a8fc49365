import torch

from tests.bank.registry import equivalent, right


@right("row_sums")
def _(x):
    return torch.einsum("rc->r", x)


@right("row_sums")
def _(x):
    print("x is", x)
    return torch.from_numpy(x.numpy().astype("float64").sum(axis=-1)).float()


@right("center_rows")
def _(x):
    return x - x.mean(1)[:, None]


@right("center_rows")
def _(x):
    return (x.T - x.sum(1) / x.shape[1]).T


equivalent("row_sums", "x.sum(dim=1) => x.sum(dim=-1)", "a table's last axis is axis 1")
equivalent(
    "center_rows",
    "x.mean(dim=1, keepdim=True) => x.mean(dim=-1, keepdim=True)",
    "a table's last axis is axis 1",
)
