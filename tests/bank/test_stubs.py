"""Whether a definition is still the stub."""

import ast

import pytest

from tests.bank.registry import COURSE


@pytest.mark.parametrize(
    ("source", "untouched"),
    [
        ("class EveryKthSampler: pass", True),
        ("class EveryKthSampler(Sampler): pass", True),
        ("class EveryKthSampler(torch.utils.data.Sampler[int]): pass", True),
        ("class EveryKthSampler(MyBase): pass", False),
        ("class EveryKthSampler(Steps[int], Sampler[int]): pass", False),
        ("@with_steps(3)\nclass EveryKthSampler(Sampler): pass", False),
    ],
)
def test_a_new_base_class_or_decorator_is_an_attempt(source, untouched):
    assert COURSE.stub("EveryKthSampler").is_untouched(ast.parse(source).body[0]) is untouched
