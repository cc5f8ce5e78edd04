import numpy as np
import pytest
from programs import ProgramBuilder

from npulens.checker import Evidence
from npulens.checker.bounds import oversized_tensors
from npulens.chips import load_chip
from npulens.program import Memory
from npulens.program.layout import BUFFER


@pytest.mark.parametrize(
    ("soc", "size_kib", "warnings"),
    [
        ("Ascend910B1", 192, 0),
        ("Ascend910B1", 193, 1),
        ("Ascend950PR_9589", 256, 0),
        ("Ascend950PR_9589", 257, 1),
    ],
)
def test_a_tensor_may_reach_the_reserved_end_of_ub_and_no_further(soc, size_kib, warnings):
    builder, buffers = ProgramBuilder("declares"), np.zeros(1, BUFFER)
    builder.core()
    buffers["memory"], buffers["size_bytes"] = Memory.UB, size_kib << 10
    findings = oversized_tensors(Evidence(builder.build(buffers=buffers), load_chip(soc)))
    assert [each.rule for each in findings] == ["capacity"] * warnings
