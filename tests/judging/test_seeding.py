"""An answer draws the same numbers in a worker as in a notebook."""

import threading
from dataclasses import replace

import torch

from tensorcourse.judging.case_set import CaseSet
from tensorcourse.probing import environment
from tensorcourse.probing.observing import observe
from tensorcourse.probing.references import Excerpt, Reference
from tests.support import COURSE


def test_defining_a_stand_in_does_not_change_a_workers_draws(monkeypatch):
    case_set = CaseSet(COURSE.task("row_sums"), b"0")
    earlier = Reference("earlier", (), Excerpt("def earlier(): pass", "<solution>", 1))
    calls = replace(case_set.call_list, stand_ins=(earlier,))

    def draws():
        return [seen.value for seen in observe(lambda x: torch.rand(()).item(), calls).observations]

    in_a_notebook = draws()
    monkeypatch.setattr(environment, "_DISPOSABLE", threading.Event())
    environment.give_up_random_state()
    assert draws() == in_a_notebook
