import warnings

import numpy as np
import torch
import torch.nn.functional as F

from tests.bank.registry import equivalent, right


@right("trim_border")
def _(batch, margin):
    return batch[..., margin:-margin, margin:-margin] if margin else batch


@right("trim_border")
def _(batch, margin):
    for axis in (1, 2):
        batch = batch.narrow(axis, margin, batch.size(axis) - 2 * margin)
    return batch


@right("trim_border")
def _(batch, margin):
    inner = slice(margin, -margin or None)
    return torch.from_numpy(batch.numpy()[:, inner, inner])


@right("predict_classes")
def _(scores):
    return scores.softmax(dim=-1).max(dim=-1).indices


@right("predict_classes")
def _(scores):
    print("scores:", scores)
    return torch.from_numpy(scores.numpy().argmax(axis=1))


@right("predict_classes")
def _(scores):
    return scores.double().sort(dim=1, descending=True, stable=True).indices[:, 0]


@right("pick_two_digits")
def _(images, labels, first, second):
    return images[torch.isin(labels, torch.tensor([first, second]))]


@right("pick_two_digits")
def _(images, labels, first, second):
    unwanted = (labels != first) & (labels != second)
    return images.index_select(0, (~unwanted).nonzero()[:, 0])


@right("values_between")
def _(x, low, high):
    return torch.masked_select(x, torch.logical_and(x.ge(low), x.le(high)))


@right("values_between")
def _(x, low, high):
    values = x.numpy().astype("float64").ravel()
    values = values[values >= low]
    return torch.tensor(values[values <= high], dtype=torch.float32)


@right("values_between")
def _(x, low, high):
    warnings.warn("some values may be dropped", stacklevel=1)
    return x[~((x < low) | (x > high))]


@right("fill_dead_pixels")
def _(image, dead, value):
    return image.masked_fill(dead == 1, value)


@right("fill_dead_pixels")
def _(image, dead, value):
    return image * (1 - dead) + value * dead


@right("accuracy")
def _(scores, labels):
    return int((scores.max(1).indices == labels).sum()) / len(labels)


@right("accuracy")
def _(scores, labels):
    return float(np.mean(scores.numpy().argmax(-1) == labels.numpy()))


@right("accuracy")
def _(scores, labels):
    return 1 - scores.softmax(1).argmax(1).ne(labels).float().mean().item()


@right("true_class_scores")
def _(scores, labels):
    return scores[torch.arange(len(labels)), labels]


@right("true_class_scores")
def _(scores, labels):
    return torch.einsum("nk,nk->n", scores, F.one_hot(labels, scores.shape[1]).float())


@right("masked_mean")
def _(x, mask):
    return x.masked_fill(~mask, torch.nan).nanmean(dim=1).nan_to_num()


@right("masked_mean")
def _(x, mask):
    return torch.einsum("nt,nt->n", x, mask.float()) / (mask.sum(1) + 1e-8)


@right("masked_mean")
def _(x, mask):
    means = (x.double() * mask).sum(-1) / mask.sum(-1)
    return torch.where(mask.any(-1), means, 0).float()


@right("top_k_accuracy")
def _(scores, labels, k):
    better = (scores > scores.gather(1, labels[:, None])).sum(1)
    return (better < k).sum().item() / len(labels)


@right("top_k_accuracy")
def _(scores, labels, k):
    guesses = np.argsort(scores.numpy(), axis=1)[:, -k:]
    return float((labels.numpy() == guesses.T).sum() / len(labels))


@right("brightest_pixels")
def _(batch):
    flat = batch.reshape(len(batch), -1).numpy().argmax(1)
    return torch.from_numpy(np.column_stack(np.unravel_index(flat, batch.shape[1:])))


@right("brightest_pixels")
def _(batch):
    peaks, columns = batch.max(dim=2)
    rows = peaks.argmax(dim=1, keepdim=True)
    return torch.cat([rows, columns.gather(1, rows)], dim=1)


@right("masked_argmax")
def _(scores, allowed):
    return (scores + allowed.float().log()).max(dim=1).indices


@right("masked_argmax")
def _(scores, allowed):
    return torch.from_numpy(np.where(allowed.numpy(), scores.double().numpy(), -1e300).argmax(1))


@right("masked_argmax")
def _(scores, allowed):
    best = torch.where(allowed, scores, scores.min()).amax(1, keepdim=True)
    return ((scores == best) & allowed).int().argmax(1)


@right("confusion_matrix")
def _(labels, predictions, num_classes):
    return F.one_hot(labels, num_classes).T @ F.one_hot(predictions, num_classes)


@right("confusion_matrix")
def _(labels, predictions, num_classes):
    counts = torch.zeros(num_classes, num_classes, dtype=torch.int64)
    return counts.index_put_((labels, predictions), torch.tensor(1), accumulate=True)


@right("confusion_matrix")
def _(labels, predictions, num_classes):
    classes = torch.arange(num_classes)
    return ((labels == classes[:, None, None]) & (predictions == classes[:, None])).sum(dim=2)


for name, call in [
    ("predict_classes", "scores.argmax(dim={})"),
    ("accuracy", "scores.argmax(dim={})"),
    ("true_class_scores", "labels.unsqueeze({})"),
    ("true_class_scores", "scores.gather({}, index)"),
    ("true_class_scores", "scores.gather(1, index).squeeze({})"),
    ("masked_mean", "torch.where(mask, x, 0.0).sum(dim={})"),
    ("masked_mean", "mask.sum(dim={})"),
    ("top_k_accuracy", "labels.unsqueeze({})"),
    ("top_k_accuracy", "scores.topk(k, dim={})"),
    ("top_k_accuracy", "(guesses == labels.unsqueeze(1)).any(dim={})"),
    ("brightest_pixels", "batch.flatten(1).argmax(dim={})"),
    ("brightest_pixels", "torch.stack([flat // width, flat % width], dim={})"),
    ("masked_argmax", "scores.masked_fill(~allowed, -torch.inf).argmax(dim={})"),
]:
    equivalent(name, f"{call.format(1)} => {call.format(-1)}", "a table's last axis is axis 1")
equivalent("accuracy", "correct.float() => correct.double()", "item() gives a float from either")
equivalent("top_k_accuracy", "found.float() => found.double()", "item() gives a float from either")
equivalent(
    "top_k_accuracy", "scores.topk(k, dim=1) => scores.topk(k)", "topk defaults to the last axis"
)
equivalent(
    "confusion_matrix",
    "counts.reshape(num_classes, num_classes) => counts.view(num_classes, num_classes)",
    "bincount returns a contiguous vector",
)
