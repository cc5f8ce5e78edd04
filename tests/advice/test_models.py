import pytest

from mskpp import Chip, Core, Tensor, vexp

LENGTH = 1 << 16


def model(tile, buffers):
    with Chip("Ascend910B1", output=None) as chip, Core("aiv0"):
        x, y = (Tensor("GM", "FP32", [LENGTH], format="ND") for _ in range(2))
        tiles = [(Tensor("UB"), Tensor("UB")) for _ in range(buffers)]
        for turn, at in enumerate(range(0, LENGTH, tile)):
            loaded, result = tiles[turn % buffers]
            loaded.load(x[at : at + tile])
            vexp(loaded, result)()
            y[at : at + tile].load(result)
    return chip.result


@pytest.mark.parametrize(
    ("rule", "flawed", "fixed"),
    [("double-buffer", (4096, 1), (4096, 2)), ("small-transfer", (256, 1), (4096, 1))],
)
def test_a_model_gets_advice_that_the_fixed_model_confirms(rule, flawed, fixed):
    before, after = model(*flawed), model(*fixed)
    (finding,) = (each for each in before.advice if each.rule == rule)
    assert finding.stack.line.file == __file__
    assert finding.gain_percent == pytest.approx(
        100 * (1 - after.task_duration_us / before.task_duration_us), abs=10
    )
    assert rule not in {each.rule for each in after.advice}
