"""Tensors as grey images. The SVG is uncompressed, so its bytes are the same everywhere."""

import base64
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice, product
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from tensorcourse.display.arguments import Array, as_array, describe, dtype_name, element, number
from tensorcourse.display.grids import grid, heading
from tensorcourse.display.markup import MONO, above, beside, div, escape, note
from tensorcourse.display.picture import Picture
from tensorcourse.display.tiles import Tile
from tensorcourse.errors import CourseError

__all__ = ["compared_picture", "images_picture", "pixels_picture", "thumbnail"]

_MOST_IMAGES, _LONGEST_SIDE = 40, 64
_SHADES = " ..::--==++**##@@"
_UNKNOWN = -1

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class _Scale:
    black: float
    white: float

    @classmethod
    def of(cls, images: Sequence[Floats], white: float | None = None) -> "_Scale":
        values = _finite(images)
        black = float(values.min(initial=0))
        if white is not None and not black < white < math.inf:
            raise CourseError(f"white must be a number above {black:g}, not {white}.")
        top = float(values.max(initial=black)) if white is None else white
        return cls(black, top if top > black else black + 1)

    def shares(self, image: Floats) -> Floats:
        """From 0 for black to 1 for white, and NaN where there is no grey."""
        with np.errstate(all="ignore"):
            share = np.clip((image - self.black) / (self.white - self.black), 0, 1)
        return np.where(np.isfinite(image), share, np.nan)

    def levels(self, image: Floats) -> NDArray[np.int64]:
        return np.nan_to_num(np.rint(self.shares(image) * 16), nan=_UNKNOWN).astype(np.int64)

    def __str__(self) -> str:
        return f"black is {self.black:.4g}, white is {self.white:.4g}"


def images_picture(
    batch: Array, labels: Any = None, *, title: str = "", white: float | None = None
) -> Picture:
    """Draw the last two axes as images, all on one scale, with a label under each."""
    images = _first_images(batch)
    if not images:
        return grid(batch, title)
    scale = _Scale.of(images, white)
    return _gallery(batch, images, scale, title, str(scale), labels)


def compared_picture(titled: Sequence[tuple[str, Array]]) -> Picture:
    """Images side by side, in which equal numbers are equal greys.

    The scale spans dtypes, since `x / 2` is a darker `x` of another dtype. Masks keep their own.
    """
    read = [(title, batch, _first_images(batch)) for title, batch in titled]
    sharing = {
        at: images
        for at, (_, batch, images) in enumerate(read)
        if images and dtype_name(batch) != "bool"
    }
    if len(sharing) < 2:
        return beside(*(images_picture(batch, title=title) for title, batch in titled))
    scale = _Scale.of([image for images in sharing.values() for image in images])
    drawn = (
        _gallery(batch, images, scale, title, _extent(images))
        if at in sharing
        else images_picture(batch, title=title)
        for at, (title, batch, images) in enumerate(read)
    )
    masks = " but the masks" if any(dtype_name(batch) == "bool" for _, batch in titled) else ""
    return above(beside(*drawn), note(f"one scale for all{masks}: {scale}"), gap=6)


def pixels_picture(image: Array, *, title: str = "", white: float | None = None) -> Picture:
    """One image as a table of numbers, each on the grey that it stands for."""
    if image.ndim != 2:
        raise CourseError(f"One image has two axes, but the shape is {tuple(image.shape)}.")
    if 0 in image.shape or getattr(image, "is_meta", False):
        return grid(image, title)
    scale = _Scale.of([_read(image)], white)

    def shade(index: tuple[int, ...], tile: Tile) -> Tile:
        row, column = index
        # Not rounded to a level: only true black has its number dimmed.
        share = scale.shares(_read(image[row : row + 1, column : column + 1])).item()
        return tile if math.isnan(share) else replace(tile, brightness=share)

    return grid(image, title, paint=shade)


def thumbnail(image: Array) -> str:
    pixels = _read(image, longest=16)
    return _image(_Scale.of([pixels]).levels(pixels), 32).html


def _first_images(batch: Array) -> list[Floats]:
    """The images that get drawn: none if the tensor holds no values."""
    if batch.ndim < 2:
        raise CourseError(f"An image needs two axes, but the shape is {tuple(batch.shape)}.")
    if 0 in batch.shape or getattr(batch, "is_meta", False):
        return []
    leading = (range(min(size, _MOST_IMAGES)) for size in batch.shape[:-2])
    return [_read(batch[index]) for index in islice(product(*leading), _MOST_IMAGES)]


def _finite(images: Sequence[Floats]) -> Floats:
    return np.concatenate([image[np.isfinite(image)] for image in images])


def _extent(images: Sequence[Floats]) -> str:
    """Tells an image that is dark on a shared scale from one that is blank."""
    values = _finite(images)
    return f"values {values.min():.4g} to {values.max():.4g}" if values.size else "no finite values"


def _gallery(
    batch: Array, images: list[Floats], scale: _Scale, title: str, remark: str, labels: Any = None
) -> Picture:
    total = math.prod(batch.shape[:-2])
    side = 128 if total == 1 else 64
    drawn = [
        _image(scale.levels(image), side, caption)
        for image, caption in zip(images, _captions(labels, total), strict=True)
    ]
    notes = [remark]
    if not all(np.isfinite(image).all() for image in images):
        notes.append("a cross (?) is NaN or infinite")
    if images[0].shape != tuple(batch.shape[-2:]):
        notes.append("thinned out to {} x {} pixels".format(*images[0].shape))
    if total > len(images):
        notes.append(f"showing {len(images)} of {total:,} images")
    row = div("display:flex;flex-wrap:wrap;gap:8px;max-width:740px", *(p.html for p in drawn))
    body = Picture(row, beside(*drawn).text)
    return above(heading(title, describe(batch)), body, note("; ".join(notes)), gap=6)


def _read(image: Array, longest: int = _LONGEST_SIDE) -> Floats:
    step = math.ceil(max(image.shape) / longest)
    thinned = image[::step, ::step]
    values = np.array(thinned.tolist() if isinstance(thinned, torch.Tensor) else thinned)
    if values.dtype.kind not in "biufc":
        raise CourseError(f"An image is made of numbers, not of {image.dtype}.")
    return np.asarray(np.abs(values) if values.dtype.kind == "c" else values, dtype=np.float64)


def _captions(labels: Any, total: int) -> list[str]:
    shown = range(min(total, _MOST_IMAGES))
    if labels is None:
        return ["" for _ in shown]
    if not isinstance(labels, list | tuple | range):
        labels = [labels] if isinstance(labels, str) else as_array(labels).reshape(-1)
    if len(labels) != total:
        raise CourseError(f"Give one label for each image: {total}, not {len(labels)}.")
    return [
        element(one, ()) if isinstance(one, torch.Tensor) and one.ndim == 0 else number(one)
        for one in (labels[at] for at in shown)
    ]


def _image(levels: NDArray[np.int64], side: int, caption: str = "") -> Picture:
    height, width = levels.shape
    # A strip would be too thin to read at the size of a square image.
    zoom = max(
        2, side // max(height, width), min(8, 4 * side // width) if width > 2 * height else 0
    )
    source = base64.b64encode(_svg(levels).encode()).decode()
    html = (
        f"<img alt='{height} by {width} image' width={width * zoom} height={height * zoom} "
        f"style='display:block;margin:0 auto;border:1px solid #8886' "
        f"src='data:image/svg+xml;base64,{source}'>"
    )
    lines = [
        "|" + "".join("?" if level == _UNKNOWN else _SHADES[level] for level in row) + "|"
        for row in levels.tolist()
    ]
    if caption:
        html += div(f"{MONO};font-size:12px;line-height:20px;text-align:center", escape(caption))
        lines.append(caption.center(width + 2))
    return Picture(div("", html), "\n".join(lines))


def _svg(levels: NDArray[np.int64]) -> str:
    """One path for each grey, made of its horizontal runs."""
    runs: dict[int, str] = defaultdict(str)
    for y, row in enumerate(levels.tolist()):
        x = 0
        for level, run in groupby(row):
            length = len(list(run))
            if level == _UNKNOWN:
                runs[level] += "".join(
                    f"M{at} {y}m0-.5l1 1m0-1l-1 1" for at in range(x, x + length)
                )
            elif level:
                runs[level] += f"M{x} {y}h{length}"
            x += length
    paths = "".join(f'<path {_stroke(level)} d="{runs[level]}"/>' for level in sorted(runs))
    height, width = levels.shape
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 -.5 {width} {height}" '
        f'shape-rendering="crispEdges" style="background:#000">{paths}</svg>'
    )


def _stroke(level: int) -> str:
    if level == _UNKNOWN:
        return 'stroke="#f66" stroke-width=".2"'
    return 'stroke="#' + f"{round(level * 255 / 16):02x}" * 3 + '"'
