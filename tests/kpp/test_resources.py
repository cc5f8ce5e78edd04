"""A model has only the chip's memory, cores and bandwidth."""

import warnings

import pytest
from models import fetched, gm, held, here, predicted

from mskpp import Chip, Core, ModelError, ModelWarning, Tensor, vadd, vexp

KIB = 512
"""Half-precision elements."""


def test_going_over_capacity_is_a_warning_at_the_line_that_does_it():
    with pytest.warns(ModelWarning, match="UB .* 240 KiB.* 192 KiB") as caught, Chip("Ascend910B1") as chip:
        x, y = (fetched(gm(80 * KIB), "UB") for _ in "xy")
        vadd(x, y, Tensor("UB"))()
    assert [f"test_resources.py:{warning.lineno}" for warning in caught] == [here(-1)]
    assert chip.result.duration_us > 0


def test_only_tensors_in_use_together_on_one_core_count():
    with warnings.catch_warnings(), Chip("Ascend910B1") as chip:
        warnings.simplefilter("error")
        for core in "abab":
            with Core(core):
                vadd(*(fetched(gm(64 * KIB), "UB") for _ in "xy"), Tensor("UB"))()
    assert chip.result.warnings == ()


def on_cores(count, work):
    for core in range(count):
        with Core(f"aiv{core}"):
            work()


def test_cores_share_the_bandwidth_of_hbm():
    def read():
        fetched(gm(128 * KIB), "UB")

    one, all_48 = (predicted(lambda n=n: on_cores(n, read)).duration_us for n in (1, 48))
    assert all_48 > 2 * one
    assert 48 * 128 * 1024 / (all_48 * 1e-6) < 1.8e12


def test_cores_beyond_the_chips_wait_their_turn():
    def compute():
        x = held("UB", 96 * KIB)
        for _ in range(10):
            vexp(x, x)()

    full = predicted(lambda: on_cores(48, compute)).duration_us
    with pytest.warns(ModelWarning, match="96 vector cores, but Ascend910B1 has 48"):
        assert predicted(lambda: on_cores(96, compute)).duration_us == pytest.approx(2 * full, rel=0.1)


def test_leaving_a_core_returns_to_the_one_around_it():
    def model():
        with Core("outer"):
            with Core("inner"):
                fetched(gm(8), "UB")
            fetched(gm(8), "UB")
        fetched(gm(8), "UB")

    assert list(predicted(model).pipes) == ["inner-PIPE-MTE2", "outer-PIPE-MTE2", "PIPE-MTE2"]


@pytest.mark.parametrize("name", ["", "a_b", "a-b", "x" * 129, 3])
def test_a_bad_core_name(name):
    with pytest.raises(ModelError, match="letters or digits"):
        Core(name)
