from dataclasses import dataclass

import numpy as np
import pytest

from npulens.chips import load_chip
from npulens.search.fitting import Parameter, Problem


@dataclass(frozen=True)
class Launch:
    group_name: str
    measured_ns: float
    chip = load_chip("Ascend910B1")

    @property
    def measured(self):
        return {"duration": self.measured_ns}

    def predict(self, chip):
        return {"duration": chip.control.launch_ns}


def test_a_group_that_is_left_out_loses_its_pull_even_if_no_step_is_taken():
    """Two measurements half a percent either side of the fit: each is then predicted as the other."""
    cases = [Launch("low", 995), Launch("high", 1005)]
    problem = Problem(cases, [Parameter("dav-2201", "control.launch_ns", 1000, 100)], steps=0)
    logs = np.log([1000.0])
    unseen = dict(problem.left_out(logs, problem.jacobian(logs), is_fitted=True))
    assert [unseen[case]["duration"] for case in cases] == pytest.approx([1005, 995], abs=0.2)
