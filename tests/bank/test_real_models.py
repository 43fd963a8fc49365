"""The notebooks after the capstone show what their texts say."""

import re

import pytest
import torch

from tensorcourse import explain
from tensorcourse.authoring.proof import define
from tensorcourse.content.solution_files import Cell
from tests.bank.registry import COURSE


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Run a notebook's cells, solved or fresh. Gives what they print, and their variables."""
    monkeypatch.chdir(tmp_path)

    def run(assignment, *, solved=True):
        namespace = {"__name__": "__main__"}
        with torch.random.fork_rng(devices=[]):
            for part in COURSE.sheet(assignment):
                if not isinstance(part, Cell):
                    exec(part.answer if solved else COURSE.stub(part.name).source, namespace)
                elif part.kind == "code":
                    exec(part.text, namespace)
        return capsys.readouterr().out, namespace

    return run


def scores(text):
    return [int(count) for count in re.findall(r"(\d+) of 360 right", text)]


def test_the_parts_make_pytorchs_attention(run):
    assert "The same as PyTorch's attention: True" in run("08_attention")[0]


def test_the_greedy_writer_goes_round_in_a_circle(run):
    greedy, *sampled = re.findall(r"temperature [\d.]+: (.*)", run("09_sequences")[0])
    circle = re.compile(r"(.{2,8})\1{4}")
    assert circle.search(greedy) and len(sampled) == 2
    assert not any(map(circle.search, sampled))


def test_both_models_learn_the_digits(run):
    classifier, network = scores(run("10_training")[0])
    assert 315 <= classifier <= 328 and network > 300


def test_the_faulty_script_learns_badly(run):
    text, variables = run("10_training", solved=False)
    (network,) = scores(text)
    assert 40 <= network <= 60 and "once you have passed: train_classifier" in text
    assert sum(variables["losses"][-10:]) < sum(variables["losses"][:10])


@pytest.mark.parametrize(
    ("name", "bugs"),
    [
        ("merge_heads", {"reshape_for_permute"}),
        ("ignore_padding", {"integer_mask"}),
        ("segment_means", {"repeated_index"}),
        ("smooth_labels", {"discarded_result"}),
        ("contrastive_loss", {"softmax_twice"}),
        ("train_network", {"new_iterator", "scaled_twice", "softmax_twice"}),
    ],
)
def test_explain_finds_the_starters_bugs_and_none_in_the_solution(name, bugs):
    example = COURSE.task(name).exercise.example
    for source, expected in [(COURSE.stub(name).source, bugs), (COURSE.entry(name).answer, set())]:
        findings = explain(define(COURSE, name, source)[name], **example).findings
        assert {finding.id for finding in findings} == expected
