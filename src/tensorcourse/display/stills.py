"""An explorer is saved as its still picture, because its widget dies with the kernel.

The Jupyter server imports this module, so it must not import torch.
"""

from typing import Any

__all__ = ["STILL", "WIDGET_VIEW", "keep_only_stills"]

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
STILL = "This picture is still."


def keep_only_stills(model: dict[str, Any], **_: object) -> None:
    """A `pre_save_hook`. Other widgets are the learner's own, and stay."""
    if model.get("type") != "notebook":
        return
    for cell in model["content"].get("cells", []):
        for output in cell.get("outputs", []):
            forms = output.get("data", {})
            if "".join(forms.get("text/plain", "")).startswith(STILL):
                forms.pop(WIDGET_VIEW, None)
