import warnings
from itertools import zip_longest

import numpy as np
import torch
from torch.nn import functional

from tests.bank.registry import equivalent, right


@right("row_sums")
def _(x):
    return torch.einsum("rc->r", x)


@right("row_sums")
def _(x):
    print("x is", x)
    return torch.from_numpy(x.numpy().astype("float64").sum(axis=-1)).float()


@right("row_sums")
def _(x):
    return x.cumsum(1)[:, -1]


@right("mean_image")
def _(batch):
    return (batch / len(batch)).sum(0)


@right("mean_image")
def _(batch):
    warnings.warn("going through NumPy", stacklevel=1)
    return torch.tensor(np.average(batch.numpy(), axis=0))


@right("row_ranges")
def _(x):
    smallest, largest = x.aminmax(dim=-1)
    return largest - smallest


@right("row_ranges")
def _(x):
    return (x[:, :, None] - x[:, None, :]).amax(dim=(1, 2))


@right("center_rows")
def _(x):
    return x - x.mean(1)[:, None]


@right("center_rows")
def _(x):
    return (x.T - x.sum(1) / x.shape[1]).T


@right("normalize_rows")
def _(x):
    return functional.normalize(x, p=1, dim=1)


@right("normalize_rows")
def _(x):
    return torch.diag(1 / x.sum(-1)) @ x


@right("normalize_rows")
def _(x):
    return x.log().softmax(1)


@right("channel_means")
def _(batch):
    for axis in (3, 2, 0):
        batch = batch.mean(axis)
    return batch


@right("channel_means")
def _(batch):
    return (torch.einsum("nchw->c", batch.double()) / batch[:, 0].numel()).float()


@right("linear_scores")
def _(x, weight, bias):
    return functional.linear(x, weight, bias)


@right("linear_scores")
def _(x, weight, bias):
    return (x[:, None] * weight).sum(-1) + bias[None]


@right("linear_scores")
def _(x, weight, bias):
    return (weight @ x.T + bias[:, None]).T


@right("mean_squared_error")
def _(predictions, targets):
    return functional.mse_loss(predictions.flatten(), targets)


@right("mean_squared_error")
def _(predictions, targets):
    errors = predictions.squeeze() - targets
    return errors @ errors / len(targets)


@right("standardize_pixels")
def _(images):
    x = images / 255
    constant = x.amax(dim=0) == x.amin(dim=0)
    return torch.where(constant, 0.0, (x - x.mean(0, keepdim=True)) / x.std(0, keepdim=True))


@right("standardize_pixels")
def _(images):
    # Sums of whole numbers are exact, so here the mean of a constant pixel is too.
    x = images.float()
    return (x - x.mean(0)) / x.std(0).clamp(min=1e-6)


@right("standardize_pixels")
def _(images):
    x = images.numpy().astype("float64")
    return torch.tensor((x - x.mean(0)) / (x.std(0, ddof=1) + 1e-5), dtype=torch.float32)


@right("standardize_pixels")
def _(images):
    std, mean = torch.std_mean(images.float(), dim=0)
    return (images - mean) / torch.where(std > 0, std, 1.0)


@right("broadcast_shape")
def _(a, b):
    ndim = max(len(a), len(b))
    m, n = (np.array([1] * (ndim - len(shape)) + list(shape), dtype=int) for shape in (a, b))
    return tuple(np.where(m == 1, n, np.where((n == 1) | (n == m), m, -1)).tolist())


@right("broadcast_shape")
def _(a, b):
    result = ()
    for pair in zip_longest(reversed(a), reversed(b), fillvalue=1):
        result = (-1 if len({*pair} - {1}) > 1 else max(pair), *result)
    return result


@right("stable_softmax")
def _(scores, dim, none_score):
    rival = torch.full_like(scores.narrow(dim, 0, 1), none_score)
    return torch.cat([scores, rival], dim).softmax(dim).narrow(dim, 0, scores.shape[dim])


@right("stable_softmax")
def _(scores, dim, none_score):
    return scores.softmax(dim) * (scores.logsumexp(dim, keepdim=True) - none_score).sigmoid()


@right("stable_softmax")
def _(scores, dim, none_score):
    front = scores.movedim(dim, 0)
    shift = front.max(0).values
    powers = torch.exp(front - shift)
    return (powers / (powers.sum(0) + torch.exp(none_score - shift))).movedim(0, dim)


@right("pairwise_squared_distances")
def _(a, b):
    return torch.cdist(a, b) ** 2


@right("pairwise_squared_distances")
def _(a, b):
    return (a * a).sum(1, keepdim=True) - 2 * a @ b.T + (b * b).sum(1)


LAST_AXIS = "a table's last axis is axis 1"
equivalent("row_sums", "x.sum(dim=1) => x.sum(dim=-1)", LAST_AXIS)
equivalent("row_ranges", "x.max(dim=1) => x.max(dim=-1)", LAST_AXIS)
equivalent("row_ranges", "x.min(dim=1) => x.min(dim=-1)", LAST_AXIS)
equivalent("center_rows", "x.mean(dim=1, keepdim=True) => x.mean(dim=-1, keepdim=True)", LAST_AXIS)
equivalent("normalize_rows", "x.sum(dim=1, keepdim=True) => x.sum(dim=-1, keepdim=True)", LAST_AXIS)
equivalent(
    "stable_softmax",
    "scores.amax(dim=dim, keepdim=True).clamp(min=none_score)"
    " => scores.amax(dim=dim, keepdim=True)",
    "only the power of none_score can overflow, and dividing by inf gives the 0 that is wanted",
)
