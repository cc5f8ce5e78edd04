"""Rates of small vector functions, worked out from the chip file's figures."""

import msgspec
import numpy as np
import pytest

from npulens.chips import load_chip
from npulens.program import DType
from npulens.program.register_ops import RegisterOp as Op
from npulens.program.registers import as_functions
from npulens.program.step_builder import StepBuilder
from npulens.sim import register_pipeline
from npulens.sim.register_pipeline import STORE_THEN_LOAD, run_functions

UNIT = load_chip("Ascend950PR_9589").registers
FLOAT = DType.FP32


def _cycles(body, trips, unit=UNIT):
    builder = StepBuilder()
    with builder.loop(trips):
        body(builder)
    return run_functions(*as_functions([builder.steps()]), unit).cycles[0]


def _rate(body, unit=UNIT):
    return _cycles(body, 10_000, unit) / 10_000


def _chain(builder, length, op=Op.VMUL):
    value = builder.add(Op.VLD, FLOAT)
    for _ in range(length):
        value = builder.add(op, FLOAT, value)
    builder.add(Op.VST, FLOAT, value)


@pytest.mark.parametrize(
    ("op", "dtype", "cycles"),
    [
        (Op.VADD, FLOAT, 1 / 2),
        (Op.VADD, DType.INT32, 2 / 2),
        (Op.VEXP, FLOAT, 4 / 2),
        (Op.VEXP, DType.FP16, 8 / 2),
        (Op.VCADD, FLOAT, 1),
        (Op.VLD, FLOAT, 1 / 2),
        (Op.VST, FLOAT, 1),
        (Op.VDIV, DType.INT32, UNIT.integer_divide_cycles + 1 / 5),
    ],
)
def test_independent_operations_run_at_their_units_rate(op, dtype, cycles):
    assert _rate(lambda builder: builder.add(op, dtype)) == pytest.approx(cycles, rel=0.01)


def test_a_value_carried_round_the_loop_pays_its_latency():
    own_site = 2
    assert _rate(lambda builder: builder.add(Op.VADDS, FLOAT, own_site)) == pytest.approx(3, rel=0.01)
    four_accumulators = _rate(lambda builder: builder.add(Op.VADDS, FLOAT, own_site, ages=(3, 0, 0, 0)))
    assert four_accumulators == pytest.approx(3 / 4, rel=0.01)


def test_two_loads_and_a_store_take_two_cycles():
    def add(builder):
        x, y = builder.add(Op.VLD, FLOAT), builder.add(Op.VLD, FLOAT)
        builder.add(Op.VST, FLOAT, builder.add(Op.VADD, FLOAT, x, y))

    assert _rate(add) == pytest.approx(2, rel=0.01)


def test_the_window_limits_how_many_chains_overlap():
    wide, narrow = (msgspec.structs.replace(UNIT, window_operations=each) for each in (400, 1))
    assert _rate(lambda builder: _chain(builder, 20), wide) == pytest.approx(20 / 2, rel=0.03)
    assert _rate(lambda builder: _chain(builder, 20), narrow) == pytest.approx(6 + 20 * 4, rel=0.02)
    assert 12 < _rate(lambda builder: _chain(builder, 20)) < 40


def test_a_barrier_holds_loads_until_the_stores_are_done():
    def turn(builder):
        _chain(builder, 1, Op.VADDS)
        builder.add(Op.MEM_BAR, FLOAT, variant=STORE_THEN_LOAD)

    assert _rate(turn) == pytest.approx(6 + 3 + 9 + UNIT.barrier_cycles, rel=0.01)


def test_extrapolating_agrees_with_running_every_turn():
    unrolled = StepBuilder()
    for _ in range(250):
        _chain(unrolled, 9)
    whole = run_functions(*as_functions([unrolled.steps()]), UNIT).cycles[0]
    assert _cycles(lambda builder: _chain(builder, 9), 250) == pytest.approx(whole, rel=0.02)


def test_compiled_and_plain_agree(monkeypatch):
    def nest(builder):
        with builder.loop(300):
            _chain(builder, 3, Op.VEXP)

    results = []
    for way in (register_pipeline._run.python, register_pipeline._run.compiled):
        monkeypatch.setattr(register_pipeline._run, "select", lambda _, way=way: way)
        results.append(_cycles(nest, 50))
    assert np.isclose(*results) and results[0] > 0.99 * 50 * 300 * 3 * 4 / 2  # It is extrapolated.
