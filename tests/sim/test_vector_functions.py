"""Tensor calls on dav-3510, which are timed as the vector functions that they stand for."""

import pytest
from programs import ProgramBuilder, read, write

from npulens.chips import load_chip
from npulens.program import CoreKind, DType, Memory, Opcode, Pipe
from npulens.sim import schedule_program

CHIP = load_chip("Ascend950PR_9589")


def _schedule(opcode, repeats, sources=1, block_stride=1, calls=1):
    builder = ProgramBuilder("calls")
    core = builder.core(CoreKind.VECTOR, 0)
    for _ in range(calls):
        reads = [read(Memory.UB, 65536 * (1 + each), 256 * repeats) for each in range(sources)]
        core.emit(opcode, Pipe.V, write(Memory.UB, 0, 256 * repeats), *reads, dtype=DType.FP32, count=repeats)
    program = builder.build()
    stores = program.instructions["first_operand"]
    for column, value in (("burst_bytes", 32), ("burst_count", 8), ("burst_stride", 32 * block_stride)):
        program.operands[column][stores] = value
    return schedule_program(program, CHIP)


def _rate(opcode, **options):
    short, long = (_schedule(opcode, repeats, **options).duration_cycles for repeats in (100, 200))
    return (long - short) / 100


@pytest.mark.parametrize(
    ("opcode", "sources", "cycles"),
    [(Opcode.VADDS, 1, 1), (Opcode.VADD, 2, 2), (Opcode.VEXP, 1, 4 / 2), (Opcode.VRSQRT, 1, (4 + 4) / 2)],
)
def test_a_repeat_takes_as_long_as_its_busiest_unit(opcode, sources, cycles):
    assert _rate(opcode, sources=sources) == pytest.approx(cycles, rel=0.05)


def test_a_stride_of_eight_blocks_stays_in_one_bank_group():
    assert _rate(Opcode.VCOPY, block_stride=8) - _rate(Opcode.VCOPY, block_stride=9) == pytest.approx(
        7, rel=0.1
    )
    conflicts = [
        _schedule(Opcode.VCOPY, 100, block_stride=each).cores["group_conflict_cycles"][0] for each in (8, 9)
    ]
    assert conflicts == [pytest.approx(700, rel=0.1), 0]


def test_short_calls_follow_each_other_no_faster_than_the_least_interval():
    few, many = (_schedule(Opcode.VADDS, 1, calls=calls).duration_cycles for calls in (10, 110))
    assert (many - few) / 100 == pytest.approx(CHIP.registers.min_call_cycles, rel=0.01)
