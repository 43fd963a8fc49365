"""From a lesson's jupytext source to a notebook with stored outputs."""

import os
import re
from pathlib import Path

import jupytext
import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode

from tensorcourse.authoring.notebooks import assemble
from tensorcourse.errors import CourseError

_WIDGET = "application/vnd.jupyter.widget-view+json"
_CELL_SECONDS = 300


def unexecuted_lesson(source: Path) -> NotebookNode:
    cells = jupytext.read(source, fmt="py:percent").cells
    for cell in cells:
        cell.metadata = {"tags": cell.metadata.tags} if cell.metadata.get("tags") else {}
        # Remarks to the linters belong to the source file, not to the reader.
        cell.source = re.sub(r" +# (type: ignore|noqa|fmt: skip)\b.*", "", cell.source)
    return assemble(cells)


def lesson_is_current(source: Path, target: Path) -> bool:
    """Whether all but the outputs matches the source. nbval checks the outputs."""
    try:
        stored = nbformat.read(target, as_version=4)
    except (OSError, ValueError):
        return False
    for cell in stored.cells:
        if cell.cell_type == "code":
            # nbval would silently skip a cell that was never run.
            if cell.execution_count is None:
                return False
            cell.update(outputs=[], execution_count=None)
    return bool(stored == unexecuted_lesson(source))


def executed_lesson(source: Path) -> NotebookNode:
    notebook = unexecuted_lesson(source)
    metadata = nbformat.from_dict(notebook.metadata)
    client = NotebookClient(
        notebook,
        timeout=_CELL_SECONDS,
        record_timing=False,
        store_widget_state=False,
    )
    try:
        client.execute(cwd=source.parents[1], env={**os.environ, "TENSORCOURSE_DEVICE": "cpu"})
    except CellExecutionError as error:
        failed = [cell for cell in notebook.cells if cell.get("execution_count")][-1]
        raise CourseError(
            f"{source}: {error.ename}: {error.evalue} in the cell\n{failed.source}"
        ) from error
    notebook.metadata = metadata
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = _stable(cell.outputs)
    return notebook


def _stable(outputs: list[NotebookNode]) -> list[NotebookNode]:
    """Without what changes from run to run: widget ids, and where a stream was cut in pieces."""
    kept: list[NotebookNode] = []
    for output in outputs:
        output.get("data", {}).pop(_WIDGET, None)
        if kept and output.output_type == "stream" and kept[-1].get("name") == output.name:
            kept[-1].text += output.text
        else:
            kept.append(output)
    return kept
