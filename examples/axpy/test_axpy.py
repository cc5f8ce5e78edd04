"""Test the operator in this folder against NumPy, with no NPU: `pytest examples/axpy`."""

from pathlib import Path

import numpy as np
import pytest

import npulens

OPERATOR = Path(__file__).parent


@pytest.mark.parametrize("shape", [(1,), (3, 1001), (50, 4099)])
def test_matches_numpy(shape):
    x, y = np.random.default_rng(0).normal(size=(2, *shape)).astype(np.float16)
    result = npulens.launch(OPERATOR, {"x": x, "y": y}, attrs={"alpha": 0.5})
    np.testing.assert_array_equal(result.outputs["z"], x * np.float16(0.5) + y)


def test_stays_fast():
    result = npulens.launch(OPERATOR, {"x": "fp16[64,4096]", "y": "fp16[64,4096]"}, attrs={"alpha": 0.5})
    assert result.launches[0].duration_us < 20
