import numpy as np
import torch
from torch import nn
from torch.nn import functional

from tests.bank.registry import equivalent, right


@right("smooth_labels")
def _(labels, n_classes, smoothing):
    return functional.one_hot(labels, n_classes) * (1 - smoothing) + smoothing / n_classes


@right("smooth_labels")
def _(labels, n_classes, smoothing):
    targets = torch.ones(len(labels), n_classes) * smoothing / n_classes
    targets[torch.arange(len(labels)), labels] += 1 - smoothing
    return targets


@right("gradient_step")
def _(weights, x, targets, rate):
    line = weights.detach().clone()
    line.requires_grad = True
    functional.mse_loss(line[0] * x + line[1], targets).backward()
    with torch.no_grad():
        line -= rate * line.grad
    return line


@right("gradient_step")
def _(weights, x, targets, rate):
    inputs = torch.stack([x, torch.ones_like(x)])
    return weights - rate * 2 / len(x) * inputs @ (weights @ inputs - targets)


@right("features_at")
def _(feature_map, points):
    return feature_map.permute(2, 1, 0)[tuple(points.T)]


@right("features_at")
def _(feature_map, points):
    flat = points[:, 1] * feature_map.size(2) + points[:, 0]
    return feature_map.flatten(1).index_select(1, flat).t()


@right("cosine_similarities")
def _(a, b):
    return functional.cosine_similarity(a[:, None], b[None], dim=-1)


@right("cosine_similarities")
def _(a, b):
    lengths = torch.outer((a * a).sum(1), (b * b).sum(1)).sqrt()
    return torch.einsum("nd,md->nm", a, b) / (lengths + 1e-8)


@right("box_overlaps")
def _(a, b):
    (ax1, ay1, ax2, ay2), (bx1, by1, bx2, by2) = a[:, None].unbind(-1), b.unbind(-1)
    width = (torch.min(ax2, bx2) - torch.max(ax1, bx1)).relu()
    shared = width * (torch.min(ay2, by2) - torch.max(ay1, by1)).relu()
    return shared / ((ax2 - ax1) * (ay2 - ay1) + (bx2 - bx1) * (by2 - by1) - shared + 1e-7)


@right("box_overlaps")
def _(a, b):
    a, b = a.numpy().reshape(-1, 1, 2, 2), b.numpy().reshape(1, -1, 2, 2)
    inside = np.clip(a, b[:, :, :1], b[:, :, 1:])
    shared, first, second = (np.diff(box, axis=2).prod((2, 3)) for box in (inside, a, b))
    return torch.from_numpy(shared / (first + second - shared))


@right("token_cross_entropy")
def _(logits, labels):
    return functional.cross_entropy(logits.transpose(1, 2), labels)


@right("token_cross_entropy")
def _(logits, labels):
    shifted = logits - logits.amax(-1, keepdim=True)
    log_probs = shifted - shifted.exp().sum(-1, keepdim=True).log()
    is_answer = labels[..., None] == torch.arange(logits.size(-1))
    return -(log_probs * is_answer).sum() / is_answer.sum()


@right("contrastive_loss")
def _(images, captions, temperature):
    scores = images @ captions.T / temperature
    return -(scores.log_softmax(0) + scores.log_softmax(1)).trace() / (2 * len(scores))


@right("contrastive_loss")
def _(images, captions, temperature):
    scores = torch.einsum("id,jd->ij", images, captions) / temperature
    return ((scores.logsumexp(0) + scores.logsumexp(1)) / 2 - scores.diag()).mean()


@right("train_classifier")
def _(loader, n_features, n_classes, rate, epochs, device):
    layer = nn.Linear(n_features, n_classes).to(device)
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    losses = []
    for _ in range(epochs):
        for x, y in loader:
            layer.zero_grad()
            loss = nn.CrossEntropyLoss()(layer(x.to(device)), y.to(device))
            loss.backward()
            for parameter in layer.parameters():
                parameter.data.add_(parameter.grad, alpha=-rate)
            losses.append(loss.item())
    return layer.weight.T, layer.bias, losses


@right("train_classifier")
def _(loader, n_features, n_classes, rate, epochs, device):
    weight, bias = torch.zeros(n_features, n_classes).to(device), torch.zeros(n_classes).to(device)
    losses = []
    for _ in range(epochs):
        for batch in loader:
            x, y = (part.to(device) for part in batch)
            log_probs = (x @ weight + bias).log_softmax(1)
            losses.append(float(functional.nll_loss(log_probs, y)))
            slope = (log_probs.exp() - functional.one_hot(y, n_classes)) / len(x)
            weight, bias = weight - rate * x.T @ slope, bias - rate * slope.sum(0)
    return weight, bias, losses


@right("train_network")
def _(images, labels, first, second, batch_size, epochs):
    weights, losses = [first, second], []
    for _ in range(epochs):
        for x, y in zip(images.split(batch_size), labels.split(batch_size), strict=True):
            weights = [weight.detach().requires_grad_() for weight in weights]
            hidden = torch.tanh(x.flatten(1).float() / 16 @ weights[0])
            loss = functional.nll_loss(functional.softmax(hidden @ weights[1], dim=1).log(), y)
            slopes = torch.autograd.grad(loss, weights)
            weights = [weight - 0.2 * slope for weight, slope in zip(weights, slopes, strict=True)]
            losses.append(loss.item())
    return *weights, losses


@right("train_network")
def _(images, labels, first, second, batch_size, epochs):
    samples = torch.utils.data.TensorDataset(images.flatten(1), labels)
    loader = torch.utils.data.DataLoader(samples, batch_size)
    first, second = nn.Parameter(first.clone()), nn.Parameter(second.clone())
    losses = []
    for _ in range(epochs):
        batches = iter(loader)
        for _ in range(len(loader)):
            x, y = next(batches)
            outputs = functional.log_softmax((x / 16 @ first).tanh() @ second, dim=1)
            loss = functional.cross_entropy(outputs, y)
            first.grad = second.grad = None
            loss.backward()
            first.data -= 0.2 * first.grad
            second.data -= 0.2 * second.grad
            losses.append(loss.item())
    return first.data, second.data, losses


for name, code in [
    ("smooth_labels", "targets.scatter_({}, labels[:, None], share + 1 - smoothing)"),
    ("gradient_step", "predictions = tracked[0] * x + tracked[{}]"),
    ("cosine_similarities", "a.norm(dim={}, keepdim=True)"),
    ("cosine_similarities", "b.norm(dim={}, keepdim=True)"),
    ("box_overlaps", "(a[:, 2:] - a[:, :2]).prod(dim={})"),
    ("box_overlaps", "(b[:, 2:] - b[:, :2]).prod(dim={})"),
    ("token_cross_entropy", "log_probs.gather({}, answers[:, None])"),
    ("token_cross_entropy", "rows.logsumexp(dim={}, keepdim=True)"),
]:
    equivalent(name, f"{code.format(1)} => {code.format(-1)}", "1 is the last of two")
for name, call, beside in [
    ("smooth_labels", "torch.full((len(labels), n_classes), share", "labels"),
    ("contrastive_loss", "torch.arange(len(scores)", "scores"),
]:
    mutant = f"{call}, device={beside}.device) => {call})"
    equivalent(name, mutant, "the task asks for no other device")
for name, results in {"train_classifier": "weight bias", "train_network": "first second"}.items():
    for result in results.split():
        equivalent(name, f"{result}.detach() => {result}", "the results may track gradients")
