"""Answers that behave alike are judged once. Each student still gets a verdict of their own."""

import pytest

from tests.support import COURSE, needs_confinement, notebook

pytestmark = [needs_confinement, pytest.mark.xdist_group("alike answers")]
# Its starter raises nothing, so no traceback tells the two apart.
REPAIR = COURSE.stub("mean_squared_error")
RETYPED = REPAIR.source.replace("    return ", "    mine = 1\n    return ")
NOTEBOOKS = {
    "right": notebook(row_sums="def row_sums(x):\n    return x.sum(1)"),
    "right-too": notebook(row_sums="def row_sums(x):\n    return torch.sum(x, dim=-1)"),
    "off-by-one": notebook(row_sums="def row_sums(x):\n    return x.sum(1) + 1"),
    "raises": notebook(row_sums="def row_sums(x):\n    return x.sum(5)  # first remark"),
    "raises-too": notebook(row_sums="def row_sums(x):\n    return x.sum(5)  # second remark"),
    "starter": notebook(**{REPAIR.name: REPAIR.source}),
    "starter-retyped": notebook(**{REPAIR.name: RETYPED}),
}


@pytest.fixture(scope="module")
def verdicts(module_class):
    for student, content in NOTEBOOKS.items():
        module_class.hand_in(student, content)
    reports = module_class.grade()
    return {(who, one["name"]): one for who in reports for one in reports[who]["exercises"]}


def test_only_the_same_results_share_a_verdict(verdicts):
    statuses = [verdicts[who, "row_sums"]["status"] for who in ("right", "right-too", "off-by-one")]
    assert statuses == ["passed", "passed", "failed"]


def test_nobody_is_shown_the_code_of_another(verdicts):
    first, second = (verdicts[who, "row_sums"]["message"] for who in ("raises", "raises-too"))
    assert "first remark" in first and "second remark" not in first
    assert "second remark" in second and "first remark" not in second


def test_the_starter_is_told_from_an_attempt_that_behaves_like_it(verdicts):
    statuses = [verdicts[who, REPAIR.name]["status"] for who in ("starter", "starter-retyped")]
    assert statuses[0] == "unattempted" != statuses[1]
