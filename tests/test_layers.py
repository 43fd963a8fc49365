"""Imports point one way, as docs/architecture.md says."""

import re

import pytest

from tests.support import ROOT

LAYERS = [
    ["judging"],
    ["content"],
    ["submissions", "display"],
    ["learner", "authoring"],
    ["classroom"],
    ["cli"],
]
LEVEL = {package: level for level, packages in enumerate(LAYERS) for package in packages}


@pytest.mark.parametrize("package", LEVEL)
def test_a_package_imports_only_from_below(package):
    sources = [path.read_text("utf-8") for path in ROOT.glob(f"src/tensorcourse/{package}/**/*.py")]
    imported = set(re.findall(r"from tensorcourse\.(\w+)", "\n".join(sources)))
    assert package in imported
    assert {name for name in imported - {package} if LEVEL.get(name, -1) >= LEVEL[package]} == set()
