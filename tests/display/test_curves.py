import base64
import re

import numpy as np
import pytest
import torch

from tensorcourse import pictures
from tensorcourse.display.curves import curve_picture
from tensorcourse.errors import CourseError


def paths(*series):
    html = curve_picture([("y", np.array(y)) for y in series]).html
    svg = base64.b64decode(re.search(r"base64,([^']+)", html)[1]).decode()
    return re.findall(r'd="([^"]*)" stroke-dasharray', svg)


def test_lines_share_their_axes_and_break_at_nan():
    assert paths([4, 2, 0], [1, np.nan, 3]) == [
        "M0.0 0.0L240.0 90.0L480.0 180.0",
        "M0.0 135.0M480.0 45.0",
    ]


def test_one_spike_among_many_points_is_kept():
    y = np.zeros(100_001)
    y[50_000] = 1
    (path,) = paths(y)
    assert "L240.0 0.0" in path
    assert len(path) < 20_000


def test_losses_may_still_be_in_the_graph(drawn):
    w = torch.tensor(2.0, requires_grad=True)
    assert drawn(pictures.curve, loss=[w * 2, w, w / 0], flat=[3], none=[]).splitlines() == [
        "loss: 3 values; first 4, last inf; lowest 2, highest 4; "
        "1 NaN or infinite (x), from position 2",
        "flat: 1 value; first 3, last 3; lowest 3, highest 3",
        "none: 0 values",
    ]


def test_a_table_is_no_curve():
    with pytest.raises(CourseError, match=r"loss has shape \(2, 2\)"):
        pictures.curve(loss=torch.eye(2))
