import warnings

import numpy as np
import torch
from torch.nn import functional

from tests.bank.registry import equivalent, right


@right("flatten_batch")
def _(batch):
    return batch.flatten(start_dim=1)


@right("flatten_batch")
def _(batch):
    size = 1
    for length in batch.shape[1:]:
        size *= length
    print("each row has", size, "numbers")
    return batch.contiguous().view(-1, size)


@right("flatten_batch")
def _(batch):
    return torch.from_numpy(batch.numpy().reshape(len(batch), -1).copy())


@right("mirror_images")
def _(batch):
    return torch.from_numpy(batch.numpy()[:, :, ::-1].copy())


@right("mirror_images")
def _(batch):
    return batch[..., torch.arange(batch.shape[-1] - 1, -1, -1)]


@right("pooled_to_table")
def _(pooled):
    return pooled.view(pooled.shape[:2])


@right("pooled_to_table")
def _(pooled):
    return pooled.double().mean(dim=(2, 3)).float()


@right("channels_first")
def _(batch):
    return torch.einsum("nhwc->nchw", batch)


@right("channels_first")
def _(batch):
    return batch.transpose(1, 3).transpose(2, 3)


@right("channels_first")
def _(batch):
    return torch.from_numpy(batch.numpy().transpose(0, 3, 1, 2))


@right("deinterleave")
def _(samples, channels):
    return samples.unfold(0, channels, channels).T.contiguous()


@right("deinterleave")
def _(samples, channels):
    return torch.tensor(samples.numpy().reshape((channels, -1), order="F"))


@right("row_major_strides")
def _(shape):
    strides, step = [], 1
    for size in reversed(shape):
        strides.insert(0, step)
        step *= size
    return tuple(strides)


@right("row_major_strides")
def _(shape):
    return torch.empty(shape).stride()


@right("buffer_position")
def _(x, index):
    return x[index].storage_offset()


@right("buffer_position")
def _(x, index):
    return int(np.dot(index, x.stride())) + x.storage_offset()


@right("film_strip")
def _(batch):
    return batch.permute(1, 0, 2).contiguous().view(batch.shape[1], -1)


@right("film_strip")
def _(batch):
    return torch.cat(batch.unbind(), dim=1)


@right("grey_to_rgb")
def _(batch):
    return batch.expand(3, *batch.shape).transpose(0, 1)


@right("grey_to_rgb")
def _(batch):
    n, h, w = batch.shape
    return torch.broadcast_to(batch[:, None], (n, 3, h, w))


@right("editable_copies")
def _(image, n):
    return image.expand(n, -1, -1).clone()


@right("editable_copies")
def _(image, n):
    return torch.stack([image] * n)


@right("editable_copies")
def _(image, n):
    return image.clone().expand(n, -1, -1).contiguous()


@right("to_patches")
def _(image, p):
    return image.unfold(0, p, p).unfold(1, p, p).flatten(0, 1)


@right("to_patches")
def _(image, p):
    columns = functional.unfold(image[None, None], kernel_size=p, stride=p)
    return columns[0].T.reshape(-1, p, p)


@right("to_patches")
def _(image, p):
    warnings.warn("cutting with NumPy", stacklevel=1)
    bands = image.numpy().reshape(len(image) // p, p, -1, p)
    return torch.tensor(bands.swapaxes(1, 2).reshape(-1, p, p))


@right("average_pool")
def _(batch, k):
    return functional.avg_pool2d(batch, k)


@right("average_pool")
def _(batch, k):
    blocks = batch.double().unflatten(2, (-1, k)).unflatten(1, (-1, k))
    return (torch.einsum("nhawb->nhw", blocks) / k**2).float()


SPLIT = "splitting an axis is possible with any strides"
equivalent(
    "pooled_to_table",
    "pooled.squeeze(3) => pooled.squeeze(2)",
    "once axis 2 is gone, axis 3 is the new axis 2",
)
equivalent("deinterleave", "samples.reshape(-1, channels) => samples.view(-1, channels)", SPLIT)
equivalent(
    "buffer_position",
    "int(x.storage_offset()) => x.storage_offset()",
    "the offset is already an int",
)
equivalent(
    "to_patches", "image.reshape(h // p, p, w // p, p) => image.view(h // p, p, w // p, p)", SPLIT
)
equivalent(
    "average_pool",
    "batch.reshape(n, h // k, k, w // k, k) => batch.view(n, h // k, k, w // k, k)",
    SPLIT,
)
