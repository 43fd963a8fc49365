"""Images as people have them: in colour, in either layout, large, or from Pillow."""

import base64
import io
import re

import numpy as np
import pytest
import torch
from PIL import Image

from tensorcourse import pictures, show
from tensorcourse.display.bitmaps import images_picture
from tensorcourse.display.pixel_tables import pixels_picture
from tensorcourse.errors import CourseError

PHOTO = np.random.default_rng(0).integers(0, 200, (100, 120, 3), dtype=np.uint8)
CHW = torch.from_numpy(PHOTO).permute(2, 0, 1)


def seen(value, **options):
    """The first image of the picture, decoded."""
    data = re.search(r"png;base64,([^']+)", images_picture(value, **options).html)[1]
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(data))))


@pytest.mark.parametrize(
    "value",
    [
        *(PHOTO, PHOTO / 255, PHOTO.tolist(), CHW, CHW / 255, CHW[None], [CHW, CHW[:, :50]]),
        *(np.stack([PHOTO] * 3), torch.stack([CHW] * 4), Image.fromarray(PHOTO)),
        np.dstack([PHOTO, np.full((100, 120), 255, np.uint8)]),
    ],
)
def test_a_photo_keeps_its_colours(value):
    assert np.array_equal(seen(value), PHOTO)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGBA", "CMYK", "YCbCr", "HSV"])
def test_a_pillow_image_looks_as_pillow_shows_it(mode, drawn):
    image = Image.fromarray(PHOTO).convert(mode)
    assert np.array_equal(seen(image), image.convert("RGB"))
    assert f"mode {mode}, 120 wide, 100 high" in drawn(show, image)


@pytest.mark.parametrize(
    ("shape", "options", "words"),
    [
        ((240, 320, 3), {}, "(H, W, C): RGB colour, channels last"),
        ((3, 32, 32), {}, "(C, H, W): RGB colour, channels first"),
        ((4, 3, 32, 32), {"labels": range(4)}, "(N, C, H, W): RGB"),
        ((3, 32, 32, 4), {"labels": range(3)}, "(N, H, W, C): RGBA"),
        ((28, 28, 1), {}, "(H, W, C): grey"),
        ((4, 28, 28), {}, '(N, H, W): grey. If not, pass layout="CHW"'),
        ((4, 28, 28), {"layout": "CHW"}, "(C, H, W): RGBA"),
        ((2, 4, 9, 9), {"labels": ["a", "b"]}, "(N, C, H, W): RGBA"),
        ((3, 8, 8), {}, "(N, H, W): grey"),
    ],
)
def test_the_layout_that_was_assumed_is_stated(shape, options, words, drawn):
    assert f"read as {words}" in drawn(pictures.images, torch.ones(shape), **options)


@pytest.mark.parametrize(("shape", "labels"), [((3, 9, 9), range(3)), ((10, 4, 4), None)])
def test_greys_stay_grey(shape, labels):
    picture = images_picture(torch.ones(shape), labels)
    assert picture.html.count("<img") == shape[0]
    assert "colour" not in picture.text


def test_a_layout_that_does_not_fit_is_refused():
    with pytest.raises(CourseError, match="is not HWC"):
        show(CHW, layout="HWC")


def test_a_normalised_photo_is_not_clipped():
    x = (CHW - 100.0) / 50
    assert np.abs(seen(x) - PHOTO / 199 * 255).max() < 0.51
    assert "black is -2, white is 1.98" in images_picture(x).text


def test_what_is_transparent_is_not_drawn():
    rgba = np.dstack([PHOTO, np.zeros((100, 120), np.uint8)])
    assert set(np.unique(seen(rgba))) == {153, 204}


@pytest.mark.parametrize("size", [224, 1001])
@pytest.mark.parametrize(("paper", "ink"), [(0, 1), (1, 0)])
@pytest.mark.parametrize("batch", [1, 2])
def test_a_thin_line_survives(size, paper, ink, batch):
    x = torch.full((batch, size, size), paper)
    x[:, 101], x[:, :, -1] = ink, ink
    inked = seen(x)[..., 0] == 255 * ink
    assert (inked.all(axis=1).sum(), inked.all(axis=0).sum()) == (1, 1)


def test_the_stated_range_is_of_every_pixel(drawn):
    x = torch.zeros(900, 900)
    x[101, 101], x[100, 101] = 5, -1
    assert "values -1 to 5" in drawn(show, x, x * 2, image=True)


def test_a_digit_of_28_by_28_is_a_whole_table():
    x = 1000 + torch.arange(784).reshape(1, 28, 28)
    assert re.findall(r">(1\d\d\d)<", pixels_picture(x).html) == [*map(str, range(1000, 1784))]


def test_a_close_up_is_of_a_part_that_holds_something(drawn):
    x = torch.zeros(700, 700, dtype=torch.uint8)
    x[401, 655] = 77
    text = drawn(pictures.pixels, x)
    assert re.search(r"^401 \|.* 77 ", text, re.MULTILINE)
    assert "showing rows 393 to 408" in text


def test_a_table_names_its_axes():
    picture = pixels_picture(torch.eye(2), axes=("true", "<predicted>"))
    assert "true down, <predicted> across" in picture.text
    assert "true ↓" in picture.html
    assert "&lt;predicted&gt; →" in picture.html
