import torch
from torch.nn import functional
from torch.utils.data import Dataset, TensorDataset

from tests.bank.registry import equivalent, right


@right("decoder_inputs")
def _(tokens, start, pad, length):
    inputs = torch.full((len(tokens), length), pad)
    kept = min(tokens.shape[1], length - 1)
    inputs[:, 0], inputs[:, 1 : kept + 1] = start, tokens[:, :kept]
    return inputs


@right("decoder_inputs")
def _(tokens, start, pad, length):
    started = torch.cat([torch.full_like(tokens[:, :1], start), tokens], dim=1)
    return functional.pad(started, (0, length - started.size(1)), value=pad)


@right("ignore_padding")
def _(tokens, attention_mask):
    return tokens.masked_fill(~attention_mask.bool(), -100)


@right("ignore_padding")
def _(tokens, attention_mask):
    return torch.where(attention_mask.eq(1), tokens, -100)


@right("NextTokenWindows")
class _(Dataset):
    def __init__(self, tokens, size, stride):
        self.tokens, self.size, self.stride = tokens, size, stride

    def __len__(self):
        return max(0, (len(self.tokens) - self.size - 1) // self.stride + 1)

    def __getitem__(self, i):
        if i >= len(self):
            raise IndexError("no such window")
        at = torch.arange(self.size) + i * self.stride
        return self.tokens[at], self.tokens[at + 1]


@right("NextTokenWindows")
class _(TensorDataset):
    def __init__(self, tokens, size, stride):
        rows = tokens.unfold(0, size + 1, stride) if len(tokens) > size else torch.empty(0, 1)
        super().__init__(rows[:, :-1], rows[:, 1:])


@right("pad_on_the_left")
def _(tokens, lengths):
    real = torch.arange(tokens.shape[1]) < lengths[:, None]
    moved = torch.zeros_like(tokens)
    moved[real.flip(1)] = tokens[real]
    return moved


@right("pad_on_the_left")
def _(tokens, lengths):
    b, t = tokens.shape
    return tokens[torch.arange(b)[:, None], torch.arange(t) - (t - lengths)[:, None]]


@right("segment_means")
def _(x, segments, n_segments):
    members = (torch.arange(n_segments)[:, None] == segments).float()
    return members @ x / members.sum(1, keepdim=True).clamp(min=1)


@right("segment_means")
def _(x, segments, n_segments):
    means = torch.zeros(n_segments, x.size(1))
    return means.scatter_reduce(0, segments[:, None].expand_as(x), x, "mean", include_self=False)


@right("pick_tokens")
def _(probs, points):
    return torch.searchsorted(probs.cumsum(-1), points.contiguous(), right=True)


@right("pick_tokens")
def _(probs, points):
    ends = probs @ torch.ones(probs.shape[1], probs.shape[1]).triu()
    return (points[:, None] < ends[:, :, None]).int().argmax(1)


@right("sample_top_k")
def _(logits, k, temperature):
    cut = logits.topk(k).values[:, [-1]]
    kept = (logits / temperature).masked_fill(logits < cut, -torch.inf)
    return torch.distributions.Categorical(logits=kept).sample()


@right("sample_top_k")
def _(logits, k, temperature):
    ordered, tokens = logits.sort(descending=True)
    ends = functional.softmax(ordered[:, :k] / temperature, -1).cumsum(-1)
    places = (torch.rand(len(logits), 1) >= ends[:, :-1]).sum(1)
    return tokens[torch.arange(len(logits)), places]


@right("discounted_returns")
def _(rewards, gamma):
    steps = torch.arange(rewards.size(1))
    worth = torch.triu(gamma ** (steps - steps[:, None]).abs())
    return (rewards[:, None] * worth).sum(-1)


@right("discounted_returns")
def _(rewards, gamma):
    t = rewards.shape[1]
    ahead = functional.pad(rewards, (0, t - 1)).unfold(1, t, 1)
    return ahead @ torch.pow(gamma, torch.arange(t))


@right("collapse_frames")
def _(frames):
    keep = (frames.diff(prepend=torch.zeros_like(frames[:, :1])) != 0) & (frames > 0)
    places = (keep.cumsum(1) - 1).clamp(min=0)
    return torch.zeros_like(frames).scatter_add(1, places, frames * keep), keep.sum(1)


@right("collapse_frames")
def _(frames):
    letters = frames.clone()
    letters[:, 1:][frames[:, 1:] == frames[:, :-1]] = 0
    order = (letters == 0).long().argsort(dim=1, stable=True)
    return letters.gather(1, order), letters.count_nonzero(1)


for name, call in [
    ("pad_on_the_left", "tokens.gather({}, sources)"),
    ("segment_means", "x.new_zeros(n_segments, x.shape[{}])"),
    ("pick_tokens", "probs.cumsum(dim={})"),
    ("sample_top_k", "(best / temperature).softmax(dim={})"),
    ("sample_top_k", "logits.topk(k, dim={})"),
    ("sample_top_k", "tokens.gather({}, places)"),
    ("sample_top_k", "tokens.gather(1, places).squeeze({})"),
    ("discounted_returns", "torch.arange(rewards.shape[{}], device=rewards.device)"),
    ("collapse_frames", "keep.sum(dim={})"),
    ("collapse_frames", "torch.arange(frames.shape[{}], device=frames.device)"),
]:
    equivalent(name, f"{call.format(1)} => {call.format(-1)}", "axis 1 is the last")
equivalent("sample_top_k", "logits.topk(k, dim=1) => logits.topk(k)", "the last is the default")
for name, size, beside in [
    ("pad_on_the_left", "t", "tokens"),
    ("discounted_returns", "rewards.shape[1]", "rewards"),
    ("collapse_frames", "frames.shape[1]", "frames"),
]:
    mutant = f"torch.arange({size}, device={beside}.device) => torch.arange({size})"
    equivalent(name, mutant, "the task asks for no other device")
