import numpy as np
import torch
from torch.nn import functional

from tests.bank.registry import equivalent, right


@right("embed_tokens")
def _(tokens, token_table, position_table, start):
    positions = torch.arange(tokens.size(1)) + start
    return functional.embedding(tokens, token_table) + position_table.index_select(0, positions)


@right("embed_tokens")
def _(tokens, token_table, position_table, start):
    x = functional.one_hot(tokens, len(token_table)).float() @ token_table
    x += position_table[None, start:][:, : x.shape[1]]
    return x


@right("split_heads")
def _(x, n_heads):
    return torch.einsum("bthd->bhtd", x.unflatten(-1, (n_heads, -1))).contiguous()


@right("split_heads")
def _(x, n_heads):
    size = x.shape[2] // n_heads
    return x.unfold(2, size, size).permute(0, 2, 1, 3)


@right("merge_heads")
def _(x):
    return x.permute(0, 2, 1, 3).contiguous().view(x.size(0), x.size(2), -1)


@right("merge_heads")
def _(x):
    return torch.cat(x.unbind(1), dim=-1)


@right("padding_mask")
def _(lengths, t):
    counted = lengths.new_ones(len(lengths), t).cumsum(1)
    return (counted <= lengths.unsqueeze(1)).view(-1, 1, 1, t)


@right("padding_mask")
def _(lengths, t):
    return torch.ones(t + 1, t).tril(-1).bool().to(lengths.device)[lengths][:, None, None]


@right("causal_mask")
def _(t, window):
    return torch.ones(t, t, dtype=torch.bool).tril().triu(1 - window)


@right("causal_mask")
def _(t, window):
    i, j = np.indices((t, t))
    return torch.from_numpy((j <= i) & (j > i - window))


@right("share_key_heads")
def _(keys, n_heads):
    b, g, t, d = keys.shape
    return keys[:, :, None].expand(b, g, n_heads // g, t, d).reshape(b, n_heads, t, d)


@right("share_key_heads")
def _(keys, n_heads):
    return keys[:, torch.arange(n_heads) // (n_heads // keys.shape[1])]


@right("layer_norm")
def _(x, weight, bias, eps):
    return functional.layer_norm(x, weight.shape, weight, bias, eps)


@right("layer_norm")
def _(x, weight, bias, eps):
    mean = x.mean(-1).unsqueeze(-1)
    variance = x.pow(2).mean(-1).unsqueeze(-1) - mean**2
    return bias + weight * (x - mean) * torch.rsqrt(variance + eps)


@right("attention_weights")
def _(queries, keys, allowed):
    scores = torch.einsum("bhtd,bhsd->bhts", queries * queries.size(-1) ** -0.5, keys)
    return torch.where(allowed, scores, -1e9).softmax(3) * allowed


@right("attention_weights")
def _(queries, keys, allowed):
    scores = (queries[:, :, :, None] * keys[:, :, None]).sum(-1) / np.sqrt(keys.shape[3])
    scores += allowed.float().log()
    return (scores - scores.logsumexp(-1, keepdim=True)).exp().nan_to_num()


@right("rotate_pairs")
def _(x, speeds):
    angles = torch.outer(torch.arange(x.size(2)).float(), speeds)
    points = torch.complex(*x.unflatten(3, (-1, 2)).unbind(-1))
    return torch.view_as_real(points * torch.polar(torch.ones_like(angles), angles)).flatten(3)


@right("rotate_pairs")
def _(x, speeds):
    angles = torch.arange(x.shape[-2]).unsqueeze(1) * speeds.repeat_interleave(2)
    partners = torch.empty_like(x)
    partners[..., ::2], partners[..., 1::2] = -x[..., 1::2], x[..., ::2]
    return x * angles.cos() + partners * angles.sin()


SPLIT = "(b, t, n_heads, c // n_heads)"
equivalent("split_heads", f"x.reshape{SPLIT} => x.view{SPLIT}", "splitting an axis needs no copy")
equivalent("attention_weights", "keys.transpose(-2, -1) => keys.transpose(2, -1)", "the same axis")
equivalent(
    "rotate_pairs",
    "torch.arange(x.shape[2], device=x.device) => torch.arange(x.shape[2])",
    "the task asks for no other device",
)
