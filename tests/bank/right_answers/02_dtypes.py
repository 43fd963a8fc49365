import warnings

import numpy as np
import torch

from tests.bank.registry import equivalent, right


@right("to_unit_range")
def _(pixels, max_value):
    return (pixels.double() * (1 / max_value)).float()


@right("to_unit_range")
def _(pixels, max_value):
    print(pixels.dtype, max_value)
    return torch.as_tensor(pixels.numpy() / max_value, dtype=torch.float32)


@right("to_unit_range")
def _(pixels, max_value):
    scaled = pixels.float()
    scaled *= 1 / max_value
    return scaled


@right("mean_brightness")
def _(pixels):
    return pixels.sum().item() / pixels.numel()


@right("mean_brightness")
def _(pixels):
    warnings.warn("going through NumPy", stacklevel=1)
    return float(np.mean(pixels.numpy()))


@right("mean_brightness")
def _(pixels):
    return float((pixels / 255).mean() * 255)


@right("to_model_inputs")
def _(features, labels):
    return torch.tensor(features, dtype=torch.float32), torch.tensor(labels, dtype=torch.int64)


@right("to_model_inputs")
def _(features, labels):
    return torch.as_tensor(features.astype("float32")), torch.as_tensor(labels.astype("int64"))


@right("frame_change")
def _(before, after):
    return (torch.maximum(before, after) - torch.minimum(before, after)).float()


@right("frame_change")
def _(before, after):
    return ((before.short() - after.short()).double() ** 2).sqrt().float()


@right("to_signed_range")
def _(images):
    scaled = images.float().clone()
    scaled /= 8
    scaled -= 1
    return scaled


@right("to_signed_range")
def _(images):
    return torch.from_numpy(np.interp(images.numpy(), [0, 16], [-1, 1])).float()


@right("brighten")
def _(pixels, amount):
    if amount >= 0:
        return pixels.clamp(max=255 - amount) + amount
    return pixels.clamp(min=-amount) - -amount


@right("brighten")
def _(pixels, amount):
    return torch.as_tensor(np.clip(pixels.numpy().astype("int16") + amount, 0, 255)).byte()


@right("brighten")
def _(pixels, amount):
    moved = pixels + float(amount)
    moved[moved > 255] = 255
    moved[moved < 0] = 0
    return moved.type(torch.uint8)


@right("to_uint8")
def _(x):
    return (x * 255 + 0.5).clamp(0, 255).byte()


@right("to_uint8")
def _(x):
    return torch.as_tensor(np.rint(np.clip(x.double().numpy(), 0, 1) * 255), dtype=torch.uint8)


@right("to_uint8")
def _(x):
    return (x * 255).round().long().clip(0, 255).byte()


@right("min_mean_max")
def _(pixels):
    summary = torch.zeros(3, device=pixels.device)
    summary[0] = pixels.min()
    summary[1] = pixels.float().mean()
    summary[2] = pixels.max()
    return summary


@right("min_mean_max")
def _(pixels):
    mean = pixels.sum().item() / pixels.numel()
    return torch.tensor([pixels.min().item(), mean, pixels.max().item()])


@right("brightness_bins")
def _(pixels, n_bins):
    return (pixels / 256 * n_bins).long()


@right("brightness_bins")
def _(pixels, n_bins):
    return (pixels.float() * n_bins / 256).floor().long()


@right("brightness_bins")
def _(pixels, n_bins):
    borders = torch.arange(n_bins + 1) * 256 / n_bins
    return torch.bucketize(pixels.float().contiguous(), borders, right=True) - 1


@right("share_matching")
def _(result, reference, tolerance):
    return float((np.abs(result.numpy() - reference) < tolerance).mean())


@right("share_matching")
def _(result, reference, tolerance):
    matches = torch.isclose(result.double(), torch.tensor(reference), rtol=0, atol=tolerance)
    return matches.sum().item() / matches.numel()


@right("min_max_scale")
def _(x):
    x = x if x.is_floating_point() else x.long()
    return ((x - x.min()) / (x.max() - x.min())).nan_to_num()


@right("min_max_scale")
def _(x):
    low, high = x.min().item(), x.max().item()
    if low == high:
        return torch.zeros(x.shape)
    return ((x.double() - low) / (high - low)).float()


@right("shrink_integers")
def _(x):
    for dtype in (torch.uint8, torch.int16, torch.int32, torch.int64):
        if torch.equal(x.to(dtype).long(), x):
            return x.to(dtype), x.numel() * (8 - dtype.itemsize)


@right("shrink_integers")
def _(x):
    low, high = int(x.min()), int(x.max())
    if low >= 0 and high < 256:
        return x.byte(), 7 * x.numel()
    if low >= -(2**15) and high < 2**15:
        return x.short(), 6 * x.numel()
    if low >= -(2**31) and high < 2**31:
        return x.int(), 4 * x.numel()
    return x.clone(), 0


equivalent("mean_brightness", "pixels.float() => pixels.double()", "either gives a Python float")
equivalent("share_matching", "matches.float() => matches.double()", "either gives a Python float")
equivalent("brighten", "pixels.long() => pixels.int()", "int32 holds -255..510 too")
equivalent("brighten", "pixels.long() => pixels.float()", "float32 holds -255..510 exactly")
