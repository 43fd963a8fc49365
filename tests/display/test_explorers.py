import subprocess
import sys

import nbformat
import pytest
import torch
from nbclient import NotebookClient

from tensorcourse import explore
from tensorcourse.display import controls, scenes
from tensorcourse.display.stills import WIDGET_VIEW, keep_only_stills


def settings(control):
    if hasattr(control, "options"):
        return "index", range(len(control.options))
    if hasattr(control, "max"):
        return "value", range(control.min, control.max + 1, 1 + control.max // 20)
    return "value", [True, False]


@pytest.fixture
def shown(monkeypatch):
    """What explorers display as if in a notebook: their bundles and their widgets."""
    bundles, boxes, make_box = [], [], controls.widgets.VBox
    monkeypatch.setattr(controls, "in_notebook", lambda: True)
    monkeypatch.setattr(controls, "display", lambda data, raw: bundles.append(data))
    monkeypatch.setattr(controls.widgets, "VBox", lambda c: boxes.append(make_box(c)) or boxes[0])
    return bundles, boxes


@pytest.mark.parametrize("name", explore.__all__)
@pytest.mark.filterwarnings("error::UserWarning")
def test_every_control_redraws_the_picture(name, shown):
    bundles, boxes = shown
    getattr(explore, name)()
    (bundle,) = bundles
    _, panel, canvas = boxes[0].children
    assert bundle[WIDGET_VIEW]["model_id"] == boxes[0].model_id
    assert canvas.value in bundle["text/html"]
    assert "Run this cell" in bundle["text/html"]
    for control in panel.children:
        trait, values = settings(control)
        start, seen = getattr(control, trait), set()
        for value in values:
            setattr(control, trait, value)
            seen.add(canvas.value)
        setattr(control, trait, start)
        assert len(seen) > 1, control.description


@pytest.mark.parametrize(
    ("shape", "calls"),
    [((), ["()"]), ((2, 3), ["(dim=0)", "(dim=1)", "(dim=(0, 1))", "()"])],
)
def test_dim_slides_over_every_reduction(shape, calls, shown):
    x = torch.ones(shape)
    explore.reduction(x)
    _, panel, canvas = shown[1][0].children
    dim = panel.children[0]
    assert isinstance(dim, controls.widgets.SelectionSlider)
    assert (dim.index, len(dim.options), dim.disabled) == (0, len(calls), not shape)
    for index, call in enumerate(calls):
        dim.index = index
        assert f"x.sum{call}" in canvas.value
    assert dim.label == "None"


@pytest.mark.parametrize(("rows", "verdict"), [(1, "A view"), (3, "A copy")])
def test_a_flattened_transpose_is_a_copy_unless_it_has_one_row(rows, verdict):
    assert verdict in scenes.reshape(rows, transpose=True, flatten=True).text


def test_an_explorer_is_saved_without_its_widget(shown):
    explore.slices()
    ours, theirs = shown[0][0], {WIDGET_VIEW: {}, "text/plain": ["IntSlider()"]}
    cells = [{"outputs": [{"data": ours}, {"data": theirs}, {"text": "printed"}]}, {"source": ""}]
    keep_only_stills(model={"type": "notebook", "content": {"cells": cells}}, path="lesson.ipynb")
    assert set(ours) == {"text/html", "text/plain"}
    assert WIDGET_VIEW in theirs


def test_a_terminal_gets_the_still_picture(drawn):
    assert "wraps round to 29" in drawn(explore.dtypes)


@pytest.mark.slow
def test_stored_outputs_pass_nbval_without_their_widgets(tmp_path):
    sources = [
        "import torch\nfrom tensorcourse import explore, show\n"
        "from tensorcourse.lessons import predict\nx = torch.eye(2)\nshow(x)",
        "predict('x.t()', shares_memory=...)",
        *(f"explore.{name}()" for name in explore.__all__),
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    NotebookClient(notebook, store_widget_state=False).execute()
    for cell in notebook.cells:
        (output,) = cell.outputs
        output.data.pop(WIDGET_VIEW, None)
        assert set(output.data) == {"text/html", "text/plain"}
    nbformat.write(notebook, tmp_path / "stored.ipynb")
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "stored.ipynb"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert f"{len(sources)} passed" in done.stdout, done.stdout
