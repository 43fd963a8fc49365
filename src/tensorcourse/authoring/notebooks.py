"""What all generated notebooks share: metadata, stable cell ids, and one way to write them."""

import hashlib
from collections import Counter
from typing import Any

import nbformat
from nbformat import NotebookNode

from tensorcourse.content.course import NOTEBOOK_FORMAT


def assemble(cells: list[NotebookNode], **own_metadata: Any) -> NotebookNode:
    seen: Counter[str] = Counter()
    for cell in cells:
        identity = cell.metadata.get("nbgrader", {}).get("grade_id") or cell.source
        seen[identity] += 1
        cell.id = hashlib.sha256(f"{seen[identity]}/{identity}".encode()).hexdigest()[:12]
    metadata = {
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "language_info": {"name": "python"},
        "tensorcourse": {"format": NOTEBOOK_FORMAT, **own_metadata},
    }
    notebook: NotebookNode = nbformat.v4.new_notebook(cells=cells, metadata=metadata)
    return notebook


def to_text(notebook: NotebookNode) -> str:
    return str(nbformat.writes(notebook)) + "\n"
