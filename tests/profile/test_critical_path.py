import pytest
from programs import ProgramBuilder, vector

from npulens.chips import load_chip
from npulens.profile.critical_path import Cause
from npulens.profile.predicted import profile_of
from npulens.program import Access, Frame, Opcode, Pipe, Stack
from npulens.sim import schedule_program

CHIP = load_chip("Ascend910B1")


def path_of(builder):
    program = builder.build()
    profile = profile_of(program, schedule_program(program, CHIP), CHIP)
    assert sum(part.time_us for part in profile.critical_path.parts) == pytest.approx(
        profile.duration_us, abs=1e-5
    )
    return profile.critical_path


def cycles_by_cause(builder):
    return {(part.cause, part.detail): part.time_us * CHIP.clock_mhz for part in path_of(builder).by_cause()}


def test_only_the_chain_that_ends_last_is_on_the_path():
    builder = ProgramBuilder("chain")
    core, line = builder.core(), [builder.stack(Stack((Frame("k.asc", number),))) for number in range(4)]
    core.emit(Opcode.CUSTOM, Pipe.MTE3, count=900, stack=line[1])
    core.emit(Opcode.CUSTOM, Pipe.MTE2, count=1000, stack=line[2])
    core.flag(Pipe.MTE2, Pipe.V)
    core.emit(Opcode.CUSTOM, Pipe.V, count=500, stack=line[3])
    lines = {frame.line: time_us * CHIP.clock_mhz for frame, time_us in path_of(builder).by_line() if frame}
    assert lines == pytest.approx({2: 1000, 3: 500})
    assert cycles_by_cause(builder)[Cause.FLAG, "MTE2_V"] == pytest.approx(CHIP.control.flag_cycles)


def test_a_conflict_is_told_apart_from_the_work():
    builder = ProgramBuilder("add")
    operands = (
        vector(Access.WRITE, 0x20000, 0x4000),
        vector(Access.READ, 0, 0x4000),
        vector(Access.READ, 0x4000, 0x4000),
    )
    builder.core().emit(Opcode.VADD, Pipe.V, *operands, count=64)
    assert cycles_by_cause(builder)[Cause.BANK_CONFLICT, "V"] == pytest.approx(64)


def test_the_path_goes_through_a_full_queue_to_the_work_that_filled_it():
    builder = ProgramBuilder("queue")
    core = builder.core()
    for _ in range(CHIP.scalar.queue_depth + 11):
        core.emit(Opcode.CUSTOM, Pipe.V, count=100)
    core.emit(Opcode.SET_REGISTER, Pipe.S)
    core.emit(Opcode.CUSTOM, Pipe.MTE3, count=10_000)
    cycles = cycles_by_cause(builder)
    assert cycles[Cause.WORKING, "V"] == pytest.approx(10 * 100)
    assert cycles[Cause.QUEUE_FULL, "S"] == pytest.approx(CHIP.scalar.call_cycles)


def test_the_path_goes_back_through_the_blocks_that_had_the_core_before():
    builder = ProgramBuilder("rounds")
    for _ in range(3 * CHIP.vector_cores):
        builder.core().emit(Opcode.CUSTOM, Pipe.V, count=50_000)
    assert cycles_by_cause(builder)[Cause.WORKING, "V"] == pytest.approx(3 * 50_000)
