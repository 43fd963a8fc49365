import warnings

import numpy as np
import torch
from torch.nn import functional
from torch.utils.data import DataLoader

from tests.bank.registry import equivalent, right


def expanded_squares(a, b):
    return (a * a).sum(1, keepdim=True) - 2 * a @ b.T + (b * b).sum(1)


def cdist_by_matmul(a, b):
    return torch.cdist(a, b, compute_mode="use_mm_for_euclid_dist")


@right("hold_out")
def _(images, labels, n_test):
    sizes = [len(labels) - n_test, n_test]
    (train_x, test_x), (train_y, test_y) = images.split(sizes), labels.split(sizes)
    return train_x, train_y, test_x, test_y


@right("hold_out")
def _(images, labels, n_test):
    is_test = torch.arange(len(labels)).flip(0) < n_test
    print("held out:", is_test)
    return images[~is_test], labels[~is_test], images[is_test], labels[is_test]


@right("to_features")
def _(images, max_value):
    n, h, w = images.shape
    return (images.double() * (1 / max_value)).reshape(n, h * w).float()


@right("to_features")
def _(images, max_value):
    warnings.warn("going through NumPy", stacklevel=1)
    return torch.tensor(images.numpy().reshape(len(images), -1) / max_value, dtype=torch.float32)


@right("class_centroids")
def _(features, labels, num_classes):
    members = functional.one_hot(labels, num_classes).float()
    return torch.einsum("nk,nd->kd", members / members.sum(0), features)


@right("class_centroids")
def _(features, labels, num_classes):
    totals = torch.zeros(num_classes, features.shape[1]).index_add(0, labels, features)
    return totals / labels.bincount()[:, None]


@right("class_centroids")
def _(features, labels, num_classes):
    x, y = features.numpy(), labels.numpy()
    return torch.from_numpy(np.array([x[y == c].mean(0) for c in np.unique(y)]))


@right("nearest_centroid")
def _(features, centroids):
    return cdist_by_matmul(features, centroids).min(dim=1).indices


@right("nearest_centroid")
def _(features, centroids):
    return expanded_squares(features, centroids).argmin(-1)


@right("nearest_centroid")
def _(features, centroids):
    return functional.linear(features, centroids, -centroids.square().sum(1) / 2).argmax(1)


@right("nearest_centroid")
def _(features, centroids):
    lengths = np.linalg.norm(centroids.numpy()[:, None] - features.numpy(), axis=2)
    return torch.from_numpy(lengths.argmin(0)).long()


@right("nearest_neighbour")
def _(train_images, train_labels, images):
    distances = cdist_by_matmul(images.flatten(1) / 255, train_images.flatten(1) / 255)
    return train_labels[distances.argmin(1)]


@right("nearest_neighbour")
def _(train_images, train_labels, images):
    distances = expanded_squares(images.flatten(1) / 16, train_images.flatten(1) / 16)
    return train_labels.gather(0, distances.argmin(1))


@right("nearest_neighbour")
def _(train_images, train_labels, images):
    differences = images.int()[:, None] - train_images
    return train_labels[(differences * differences).sum((2, 3)).argmin(1)]


@right("predict_in_batches")
def _(classify, samples, batch_size):
    return torch.cat(list(map(classify, samples.split(batch_size))))


@right("predict_in_batches")
def _(classify, samples, batch_size):
    predictions = torch.empty(len(samples), dtype=torch.int64)
    for start in range(0, len(samples), batch_size):
        predictions[start : start + batch_size] = classify(samples[start : start + batch_size])
    return predictions


@right("predict_in_batches")
def _(classify, samples, batch_size):
    predictions = []
    for batch in DataLoader(samples, batch_size):
        predictions += classify(batch).tolist()
    return torch.tensor(predictions)


@right("recall_and_precision")
def _(confusion):
    by_row = confusion / confusion.sum(1, keepdim=True)
    by_column = confusion / confusion.sum(0)
    return by_row.diagonal().nan_to_num(), by_column.diagonal().nan_to_num()


@right("recall_and_precision")
def _(confusion):
    hits = (confusion * torch.eye(len(confusion))).sum(0)
    return hits / (confusion.sum(1) + 1e-8), hits / (confusion.sum(0) + 1e-8)


@right("neighbours_vote")
def _(train_features, train_labels, features, k):
    votes = train_labels[cdist_by_matmul(features, train_features).argsort(1)[:, :k]]
    tally = functional.one_hot(votes, 100).sum(1)
    return votes.gather(1, tally.gather(1, votes).argmax(1, keepdim=True))[:, 0]


@right("neighbours_vote")
def _(train_features, train_labels, features, k):
    nearest = expanded_squares(features, train_features).topk(k, largest=False).indices
    members = functional.one_hot(train_labels[nearest])
    closeness = (members * torch.arange(k, 0, -1)[:, None]).amax(1)
    return (members.sum(1) * (k + 1) + closeness).argmax(1)


LAST_AXIS = "that axis is the last one"
SAME_ORDER = "dividing every distance by D keeps their order"

for cast in ("", ".long()"):
    equivalent(
        "to_features", f"images.flatten(1).float() => images.flatten(1){cast}", "`/` gives float32"
    )
SPREAD = "images.reshape(n, 1, h, w)"
for cast in (".double()", ".long()"):
    equivalent("nearest_neighbour", f"{SPREAD}.float() => {SPREAD}{cast}", "the sums fit there too")
equivalent("nearest_neighbour", f"{SPREAD} => images.reshape(n, -1, h, w)", "what is left is 1")
equivalent("nearest_neighbour", f"{SPREAD} => images.view(n, 1, h, w)", "it only adds an axis")
equivalent(
    "nearest_neighbour",
    "(differences ** 2).sum(dim=(2, 3)) => (differences ** 2).mean(dim=(2, 3))",
    SAME_ORDER,
)
equivalent("nearest_neighbour", "distances.min(dim=1) => distances.min(dim=-1)", LAST_AXIS)
for name, squares in {
    "nearest_centroid": "(differences ** 2)",
    "neighbours_vote": "((features[:, None] - train_features) ** 2)",
}.items():
    equivalent(name, f"{squares}.sum(dim=2) => {squares}.mean(dim=2)", SAME_ORDER)
equivalent("nearest_centroid", "distances.argmin(dim=1) => distances.argmin(dim=-1)", LAST_AXIS)
equivalent("recall_and_precision", "confusion.sum(dim=1) => confusion.sum(dim=-1)", LAST_AXIS)
for mutant in (
    "(-distances).topk(k, dim=1) => (-distances).topk(k)",
    "(-distances).topk(k, dim=1) => (-distances).topk(k, dim=-1)",
    "support.argmax(dim=1) => support.argmax(dim=-1)",
):
    equivalent("neighbours_vote", mutant, LAST_AXIS)
AGREEMENT = "(votes[:, :, None] == votes[:, None, :])"
equivalent(
    "neighbours_vote",
    f"{AGREEMENT}.sum(dim=2) => {AGREEMENT}.sum(dim=1)",
    "agreement goes both ways, so each table is symmetric",
)
