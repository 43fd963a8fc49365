"""Lesson 6, part 4: random numbers in workers."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset, get_worker_info

from tensorcourse.grading import Exercise, Satisfies, as_tensor, epoch, slip

Findings = dict[str, Any]
IS_DATASET = "isinstance(dataset, Dataset)"
NOISE, WORKERS_NOISE = "two epochs without workers", "two epochs with workers"


def read_noisy(answer: Any, images: Tensor, strength: float, num_workers: int) -> Findings:
    def two_epochs(workers: int) -> Tensor:
        # A seeded loader, so that two workers never get the same seed by chance.
        loader = DataLoader(
            answer(images, strength),
            batch_size=math.ceil(len(images) / num_workers),
            sampler=range(len(images)),
            num_workers=workers,
            generator=torch.Generator().manual_seed(0),
        )
        return torch.stack([torch.cat(epoch(loader)), torch.cat(epoch(loader))])

    dataset = answer(images, strength)
    return {
        IS_DATASET: isinstance(dataset, Dataset),
        "len(dataset)": len(dataset),
        NOISE: two_epochs(0),
        WORKERS_NOISE: two_epochs(num_workers),
    }


def right_noise(images: Any, strength: float, num_workers: int) -> Findings:
    def any_alike(rows: Any) -> bool:
        return any(np.abs(a - b).max() < 1e-4 for a, b in itertools.combinations(rows, 2))

    def complain(epochs: Any) -> str | None:
        noise = ((epochs - images) / strength).reshape(2, len(images), -1)
        growth = noise[1] - noise[0]
        if noise.max() > 1 + 1e-4 and growth.min() > -1e-4 and growth.mean() > 0.1:
            return "The noise of the second epoch comes on top of that of the first."
        if not (noise.min() > -1e-4 and 0.5 < noise.max() < 1 + 1e-4 and noise.min() < 0.5):
            return "The noise does not run from 0 to `strength`."
        if np.ptp(noise, axis=2).min() < 1e-4:
            return "All the pixels of an image get the same noise."
        # Amounts can agree by chance, but not a whole row or column with the next in every image.
        pixels = noise.reshape(epochs.shape)
        steps = [np.abs(np.diff(pixels, axis=axis)) for axis in (2, 3)]
        if any(step.size and step.max() < 1e-4 for step in steps):
            return "The rows or the columns of an image share their noise."
        # The first two images share a batch, and so a worker.
        if any_alike(noise[0, :2]):
            return "An image gets the same noise as the one that was read just before it."
        if any_alike(noise[0]):
            return "Two images of one epoch get the same noise."
        return (
            "The second epoch repeats noise of the first."
            if any_alike([*noise[0], *noise[1]])
            else None
        )

    like = as_tensor([images, images], "float32")
    fresh = Satisfies("the images, each with noise of its own in each epoch", complain, like)
    return {IS_DATASET: True, "len(dataset)": len(images), NOISE: fresh, WORKERS_NOISE: fresh}


def noisy_with(
    noise: Callable[[Any, int], Any], add: Callable[[Tensor, Tensor], Tensor] = Tensor.add
) -> type:
    """A class whose item is `add(image, strength * noise(self, index))`."""

    class WrongNoisy(Dataset[Tensor]):
        def __init__(self, images: Tensor, strength: float) -> None:
            self.images, self.strength = images, strength
            self.generator = torch.Generator().manual_seed(0)

        def __len__(self) -> int:
            return len(self.images)

        def __getitem__(self, index: int) -> Tensor:
            amounts: Tensor = noise(self, index)
            return add(self.images[index], self.strength * amounts)

        def rand(self, seed: int | None = None) -> Tensor:
            generator = self.generator if seed is None else torch.Generator().manual_seed(seed)
            return torch.rand(self.images.shape[1:], generator=generator)

    return WrongNoisy


NoiseInPlace = noisy_with(lambda self, index: torch.rand(self.images.shape[1:]), Tensor.add_)


def seeded_by_worker(self: Any, index: int) -> Any:
    if not hasattr(self, "seeded"):
        info = get_worker_info()
        self.seeded = self.generator.manual_seed(info.id if info else 0)
    return self.rand()


def reseeded_in_workers(self: Any, index: int) -> Any:
    info = get_worker_info()
    return self.rand(info.seed if info else None)


noisy_images = Exercise(
    "NoisyImages",
    level="core",
    kind="repair",
    section="Random numbers in workers",
    cpu_only=True,
    vary_layout=False,
    random_cases=2,
    example={"images": torch.zeros(4, 2, 3), "strength": 0.5, "num_workers": 2},
    edges={"strong noise": {"images": torch.ones(6, 1, 6), "strength": 4.0, "num_workers": 3}},
    random=lambda draw: {
        "images": draw.floats(draw.integer(5, 7), 2, draw.integer(4, 5), low=0, high=1),
        "strength": draw.choice([0.25, 2.0, 3.0]),
        "num_workers": 2,
    },
    probe=read_noisy,
    oracle=right_noise,
    mistakes=[
        slip.seeding(
            "generator_copied_to_workers",
            "Every worker gets a copy of the dataset's generator, in the same state, so they all "
            "add the same noise. Another seed would be copied too. The loader seeds only the "
            "global generators differently in each worker.",
            noisy_with(lambda self, index: self.rand()),
        ),
        slip.seeding(
            "same_seed_every_epoch",
            "The next epoch repeats the noise. Whatever settles it is the same in every epoch.",
            noisy_with(lambda self, index: self.rand(index)),
            noisy_with(seeded_by_worker),
        ),
        slip.seeding(
            "seeded_on_every_access",
            "Image after image gets the same noise, so the random numbers start again from the "
            "same state on every access. Seed once, or not at all.",
            noisy_with(lambda self, index: self.rand(0)),
            noisy_with(reseeded_in_workers),
        ),
        slip.edge_case(
            "no_worker_info",
            "Without workers, `get_worker_info()` returns None, and the class must work then too.",
            noisy_with(lambda self, index: get_worker_info().seed),  # type: ignore[union-attr]
            noisy_with(lambda self, index: get_worker_info().id),  # type: ignore[union-attr]
        ),
        slip.wrong_scale(
            "other_noise",
            "Your noise is missing, or does not run evenly from 0 to `strength`.",
            noisy_with(lambda self, index: torch.zeros(())),
        ),
        slip.misaligned_axes(
            "one_number_per_image",
            "You add one number to every pixel of an image. Each pixel needs a draw of its own.",
            noisy_with(lambda self, index: torch.rand(())),
            section="03_reductions#Broadcasting",
        ),
        slip.misaligned_axes(
            "noise_broadcast",
            "One row or column of noise is repeated across the image. Each pixel needs its own.",
            noisy_with(lambda self, index: torch.rand(self.images.shape[2])),
            noisy_with(lambda self, index: torch.rand(self.images.shape[1], 1)),
            section="03_reductions#Broadcasting",
        ),
        slip.aliased_write(
            "noise_piles_up",
            "You add the noise to the stored image, so it piles up from epoch to epoch.",
            NoiseInPlace,
            lambda images, strength: NoiseInPlace(images.clone(), strength),
            section="A transform that changes the stored data",
        ),
    ],
    hints=(
        "Each worker gets a copy of the dataset. What is in that copy, and what will it produce?",
        "The loader gives each worker's global generator a new seed in every epoch. It knows "
        "nothing of a generator that the dataset stores.",
        "Delete `self.generator`, and call `torch.rand` without a `generator`.",
    ),
)
