"""What holds for every program."""

from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from instructions import compute, fixpipe, load, mmad, store, work
from msgspec.structs import replace
from programs import ProgramBuilder, read

from npulens.chips import load_chip
from npulens.jit import HotLoop
from npulens.program import PIPE_COUNT, CoreKind, Kind, Memory, Mode, Opcode, Pipe
from npulens.sim import L2State, schedule_program

B1 = load_chip("Ascend910B1")
CHIP = replace(
    B1,
    cube_cores=2,
    vector_cores=3,
    l2_bytes=1 << 16,
    scalar=replace(B1.scalar, queue_depth=3),
    peaks=replace(B1.peaks, hbm_tb_per_s=0.05),
)
HBM_BYTES_PER_CYCLE = 0.05e6 * CHIP.memory.hbm_share_of_peak / CHIP.clock_mhz

pipes = st.sampled_from(list(Pipe)[:PIPE_COUNT])
addresses, sizes = st.integers(0, 1 << 18), st.integers(1, 50_000)
ub_addresses = st.integers(0, 4096).map(lambda block: 32 * block)
unit_flags = st.sampled_from([Mode.NONE, Mode.UNIT_FLAG, Mode.UNIT_FLAG | Mode.UNIT_FLAG_LAST])


def step(function, *arguments, **columns):
    return st.tuples(st.just(function), st.tuples(*arguments), st.fixed_dictionaries(columns))


steps = st.one_of(
    step(load, addresses, sizes, mode=st.sampled_from([Mode.NONE, Mode.L2_BYPASS])),
    step(load, addresses, st.integers(1, 600), st.integers(1, 100), st.integers(600, 5000)),
    step(store, addresses, sizes),
    step(compute, st.integers(1, 200), target=ub_addresses, sources=st.tuples(ub_addresses, ub_addresses)),
    step(mmad, *[st.integers(1, 128)] * 3, mode=unit_flags),
    step(fixpipe, *[st.integers(1, 128)] * 2, mode=unit_flags),
    step(work, pipes, st.integers(0, 500)),
    step(lambda core, *flag: core.flag(*flag), pipes, pipes, st.integers(0, 1)),
    step(lambda core, pipe: core.emit(Opcode.BARRIER, pipe), st.sampled_from(list(Pipe)[1:])),
    step(
        lambda core, at: core.emit(Opcode.SCALAR_ACCESS, Pipe.S, read(Memory.GM, at, 200), count=50),
        addresses,
    ),
)


@st.composite
def programs(draw):
    """Each wait follows its set, so none can deadlock."""
    builder, kind = ProgramBuilder("random"), draw(st.sampled_from(CoreKind))
    for core_steps in draw(st.lists(st.lists(steps, max_size=25), min_size=1, max_size=5)):
        core = builder.core(kind)
        for function, arguments, columns in core_steps:
            function(core, *arguments, **columns)
    return builder.build()


for_all_programs = settings(max_examples=40, deadline=None, derandomize=True)


@for_all_programs
@given(programs())
def test_each_pipe_starts_its_instructions_in_order_and_within_its_core(program):
    schedule = schedule_program(program, CHIP)
    for core, summary in enumerate(schedule.cores):
        timing, rows = (
            schedule.instructions[program.span_of(core)],
            program.instructions[program.span_of(core)],
        )
        assert (np.diff(timing["issue_cycle"]) >= 0).all()
        assert (summary["start_cycle"] <= timing["issue_cycle"]).all()
        assert (timing["issue_cycle"] <= timing["start_cycle"]).all()
        assert (timing["start_cycle"] <= timing["end_cycle"]).all()
        assert (timing["end_cycle"] <= summary["end_cycle"]).all()
        assert (summary["busy_cycles"] <= summary["end_cycle"] - summary["start_cycle"] + 1e-6).all()
        for pipe in Pipe:
            assert (np.diff(timing["start_cycle"][rows["pipe"] == pipe]) >= 0).all()


@for_all_programs
@given(programs())
def test_no_wait_ends_before_the_work_that_precedes_its_set(program):
    timing = schedule_program(program, CHIP).instructions
    done, held = defaultdict(float), defaultdict(float)
    for core, kind, row, times in zip(
        program.core_of(), program.kinds(), program.instructions, timing, strict=True
    ):
        lane = (core, row["pipe"])
        assert times["start_cycle"] >= held[lane]
        if kind == Kind.WAIT:  # Its set is the instruction before.
            assert times["end_cycle"] >= done[core, row["peer_pipe"]]
            held[lane] = times["end_cycle"]
        done[lane] = max(done[lane], times["end_cycle"])


@for_all_programs
@given(programs())
def test_no_interval_holds_more_uncached_loads_than_hbm_can_deliver(program):
    timing = schedule_program(program, CHIP).instructions
    loads = np.flatnonzero(program.instructions["mode"] == Mode.L2_BYPASS)
    size_bytes = program.operands["size_bytes"][program.instructions["first_operand"][loads]]
    starts, ends = timing["start_cycle"][loads], timing["end_cycle"][loads]
    for start in starts:
        for end in ends[ends > start]:
            assert size_bytes[(starts >= start) & (ends <= end)].sum() <= (end - start) * HBM_BYTES_PER_CYCLE


@for_all_programs
@given(programs())
def test_a_core_runs_one_block_at_a_time(program):
    cores = schedule_program(program, CHIP).cores
    assert cores["physical_block"].max() < CHIP.core_count(CoreKind(program.cores["kind"][0]))
    for physical in np.unique(cores["physical_block"]):
        blocks = cores[cores["physical_block"] == physical]
        assert (blocks["start_cycle"][1:] >= blocks["end_cycle"][:-1]).all()


@for_all_programs
@given(programs(), st.sampled_from(L2State))
def test_compiled_and_plain_python_give_the_same_schedule(program, l2):
    schedules = []
    for way in ("python", "compiled"):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(HotLoop, "select", lambda loop, _, way=way: getattr(loop, way))
            schedules.append(schedule_program(program, CHIP, l2=l2))
    plain, compiled = schedules
    assert np.array_equal(plain.instructions, compiled.instructions)
    assert np.array_equal(plain.cores, compiled.cores)
