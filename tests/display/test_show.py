import base64
import re
import subprocess
import sys

import numpy as np
import pytest
import torch

from tensorcourse import pictures, show
from tensorcourse.display.arguments import number
from tensorcourse.display.bitmaps import images_picture
from tensorcourse.display.grids import tensor_html, tensor_picture
from tensorcourse.display.pixel_tables import pixels_picture
from tensorcourse.errors import CourseError


def test_a_table_is_titled_with_its_variable(capsys):
    scores = torch.tensor([[1, 20], [3, 4]])
    show(scores)
    assert capsys.readouterr().out.splitlines() == [
        "scores: shape (2, 2), int64",
        "  |  0   1",
        "--+-------",
        "0 |  1  20",
        "1 |  3   4",
        "dim 0 down, dim 1 across",
    ]


@pytest.mark.parametrize("shape", [(), (5,), (2, 3), (2, 2, 3), (2, 2, 2, 3)])
def test_every_value_is_drawn_in_reading_order(shape):
    x = 100 + torch.arange(torch.Size(shape).numel()).reshape(shape)
    assert list(map(int, re.findall(r">(1\d\d)<", tensor_html(x)))) == x.flatten().tolist()


def test_beyond_four_axes_a_part_is_drawn(drawn):
    text = drawn(show, torch.zeros(3, 1, 1, 1, 2))
    assert "5 axes are too many" in text
    assert "showing 2 of 6 elements" in text


def test_lists_and_arrays_say_what_they_are(drawn):
    text = drawn(show, a=[[1, 2]], b=np.zeros(2)[::-1])
    assert "a: shape (1, 2), Python list" in text
    assert "b: shape (2,), float64, NumPy" in text


def test_image_is_an_option_or_a_title(drawn):
    assert "|@ |\n| @|" in drawn(show, torch.eye(2), image=True)
    assert drawn(show, image=torch.eye(2)).startswith("image: shape (2, 2)")


@pytest.mark.parametrize("bad", [[[1], [2, 3]], "text", None, torch.eye(2).to_sparse()])
def test_what_cannot_be_drawn_is_refused(bad):
    with pytest.raises(CourseError, match="Cannot draw"):
        show(bad)


def test_the_first_marked_cell_survives_elision():
    x = torch.arange(10_000).reshape(100, 100)
    picture = tensor_picture(x, marked=(x >= 5_050).numpy())
    assert "[5050]" in picture.text
    assert "font-weight:700'>5050<" in picture.html
    assert "of 10,000 elements" in picture.text


def test_text_stays_text():
    html = tensor_html(np.array(["<b>", "$x$"]), title=r"<img src=x> \(y\)")
    assert not re.search(r"<b>|<img|\$x|\\\(", html)
    assert "&lt;img src=x&gt;" in html


@pytest.mark.parametrize(
    ("value", "text"),
    [(2.0, "2.0"), (2 / 3, "0.6667"), (0.99999, "1.0000"), (1e-9, "1.00e-09"), (-0.0, "0.0")],
)
def test_rounded_floats_do_not_pass_for_exact_ones(value, text):
    assert number(value) == text


def test_an_image_has_its_pixels_in_place():
    html = images_picture(torch.tensor([[0, 16, 16], [8, 0, 0]])).html
    svg = base64.b64decode(re.search(r"base64,([^']+)", html)[1]).decode()
    assert re.findall(r'stroke="(.*?)" d="(.*?)"', svg) == [
        ("#808080", "M0 1h1"),
        ("#ffffff", "M1 0h2"),
    ]


def test_a_batch_shares_one_scale_and_needs_a_label_each(drawn):
    batch = torch.tensor([[[16]], [[8]]])
    assert drawn(pictures.images, batch, torch.tensor([7, 9])).split()[5:9] == [
        *("|@|", "|=|"),
        *("7", "9"),
    ]
    assert "|.|" in drawn(pictures.images, batch, white=255)
    with pytest.raises(CourseError, match="one label for each image: 2, not 1"):
        pictures.images(batch, [7])


@pytest.mark.parametrize("dtype", [torch.uint8, torch.float32])
def test_a_darker_copy_is_drawn_darker(drawn, dtype):
    x = torch.tensor([[0, 16]], dtype=torch.uint8)
    text = drawn(show, x, (x / 2).to(dtype), image=True)
    assert re.findall(r"\|..\|", text) == ["| @|", "| =|"]
    assert re.findall(r"values \d+ to \d+", text) == ["values 0 to 16", "values 0 to 8"]
    assert text.endswith("one scale for all: black is 0, white is 16\n")


def test_masks_and_tensors_without_values_stay_out_of_the_shared_scale(drawn):
    x = torch.tensor([[0.0, 16.0]])
    text = drawn(show, x, -x, x > 0, x * torch.nan, x[:0], x.to("meta"), image=True)
    assert re.findall(r"\|..\|", text) == ["|=@|", "|= |", "| @|", "|??|"]
    assert text.endswith("one scale for all but the masks: black is -16, white is 16\n")


def test_a_small_count_is_not_dimmed_like_a_zero():
    html = pixels_picture(torch.tensor([[0, 1, 200]])).html
    assert re.findall(r"color:(#\w+)'>(\d+)<", html) == [
        ("#999", "0"),
        ("#fff", "1"),
        ("#000", "200"),
    ]


def test_show_needs_only_torch_and_numpy():
    code = (
        "import sys; from tensorcourse import show; show([1]);"
        "print({'IPython', 'ipywidgets', 'PIL', 'nbformat'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.endswith("set()\n")
