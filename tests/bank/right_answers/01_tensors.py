import math
import random
import warnings
from itertools import zip_longest

import numpy as np
import torch

from tests.bank.registry import right


@right("describe")
def _(x):
    return tuple(x.size()), len(x.shape), math.prod(x.shape)


@right("describe")
def _(x):
    array = x.numpy()
    print(array)
    return array.shape, array.ndim, array.size


@right("blank_batch")
def _(n, h, w):
    return torch.stack([torch.full((h, w), 0.0)] * n)


@right("blank_batch")
def _(n, h, w):
    return torch.from_numpy(np.zeros((w, h, n), dtype=np.float32)).permute(2, 1, 0)


@right("blank_batch")
def _(n, h, w):
    return -torch.rand(n, h, w) * 0


@right("label_to_tensor")
def _(label):
    return torch.full((), label)


@right("label_to_tensor")
def _(label):
    return torch.Tensor([label]).long()[0]


@right("sample_as_python")
def _(images, labels, index):
    return images[index].tolist(), labels[index].item()


@right("sample_as_python")
def _(images, labels, index):
    rows = [[pixel.item() for pixel in row] for row in images[index]]
    return rows, labels.tolist()[index]


@right("count_by")
def _(start, stop, step):
    return torch.tensor(list(range(start, stop + 1, step)))


@right("count_by")
def _(start, stop, step):
    return start + step * torch.arange((stop - start) // step + 1)


@right("count_by")
def _(start, stop, step):
    return torch.from_numpy(np.arange(start, stop + 0.5, step)).long()


@right("stack_images")
def _(images):
    return torch.cat([image[None] for image in images])


@right("stack_images")
def _(images):
    warnings.warn("going through NumPy", stacklevel=1)
    return torch.from_numpy(np.array([image.numpy() for image in images]))


@right("stack_images")
def _(images):
    batch = torch.empty(len(images), *images[0].shape, dtype=torch.float64)
    for place, image in enumerate(images):
        batch[place] = image
    return batch.to(images[0].dtype)


@right("grey_ramp")
def _(h, w, left, right):
    return torch.linspace(left, right, w).expand(h, w)


@right("grey_ramp")
def _(h, w, left, right):
    gap = (right - left) / (w - 1)
    return torch.tensor([[left + gap * column for column in range(w)] for _ in range(h)])


@right("move_batch")
def _(images, labels, device):
    return tuple(x.to(device, non_blocking=True, copy=True) for x in (images, labels))


@right("move_batch")
def _(images, labels, device):
    return torch.as_tensor(images, device=device), torch.tensor(labels.tolist(), device=device)


@right("snapshot_to_numpy")
def _(x):
    return x.clone().detach().cpu().numpy()


@right("snapshot_to_numpy")
def _(x):
    return np.array(x.tolist(), dtype=np.float32)


@right("append_blank")
def _(batch):
    return torch.stack([*batch, batch[0] * 0])


@right("append_blank")
def _(batch):
    n, h, w = batch.shape
    longer = torch.zeros(n + 1, h, w, dtype=batch.dtype, device=batch.device)
    longer[:n] = batch
    return longer


@right("append_blank")
def _(batch):
    blank = torch.zeros(1, *batch.shape[1:]).to(batch)
    return torch.vstack([batch, blank])


@right("pad_rows")
def _(rows, fill):
    table = torch.full((len(rows), max(map(len, rows))), fill)
    for i, row in enumerate(rows):
        for j, value in enumerate(row):
            table[i, j] = value
    return table


@right("pad_rows")
def _(rows, fill):
    return torch.tensor(list(zip_longest(*rows, fillvalue=fill))).T


@right("seeded_noise")
def _(h, w, low, high, seed):
    generator = torch.Generator().manual_seed(seed)
    return torch.empty(h, w).uniform_(low, high, generator=generator)


@right("seeded_noise")
def _(h, w, low, high, seed):
    return torch.from_numpy(np.random.default_rng(seed).uniform(low, high, (h, w))).float()


@right("seeded_noise")
def _(h, w, low, high, seed):
    random.seed(seed)
    return torch.tensor([[random.uniform(low, high) for _ in range(w)] for _ in range(h)])
