import pytest
from instructions import compute, fixpipe, load, mmad, store, work
from programs import ProgramBuilder, read

from npulens.program import CoreKind, CrossCoreScope, Frame, Memory, Mode, Opcode, Pipe, Stack
from npulens.sim import DeadlockError, L2State, Stall, schedule_program, unseen_scalar_share

START = 500


@pytest.fixture
def builder():
    return ProgramBuilder("kernel")


def spans(builder, chip, **options):
    timing = schedule_program(builder.build(), chip, **options).instructions
    return [(round(row["start_cycle"] - START), round(row["end_cycle"] - START)) for row in timing]


def test_latencies_overlap_unless_a_barrier_parts_them(builder, chip):
    core = builder.core()
    compute(core, 64)
    compute(core, 64)
    core.emit(Opcode.BARRIER, Pipe.V)
    compute(core, 64)
    assert spans(builder, chip) == [(0, 84), (64, 148), (128, 148), (148, 232)]
    assert schedule_program(builder.build(), chip).cores["busy_cycles"][0, Pipe.V] == 232


def test_a_wait_holds_only_its_own_pipe(builder, chip):
    core = builder.core()
    work(core, Pipe.MTE2, 100)
    core.flag(Pipe.MTE2, Pipe.V)
    work(core, Pipe.V, 5)
    work(core, Pipe.MTE3, 5)
    assert spans(builder, chip) == [(0, 100), (100, 100), (0, 110), (110, 115), (0, 5)]
    schedule = schedule_program(builder.build(), chip)
    assert schedule.instructions[["stall", "cause"]][2].tolist() == (Stall.FLAG, 1)
    assert schedule.cores["wait_cycles"][0, Pipe.V] == 110


def test_a_full_queue_stalls_all_issue(builder, vary):
    core = builder.core()
    for _ in range(4):
        work(core, Pipe.V, 100)
    work(core, Pipe.MTE2, 1)
    # The fourth enters when the second leaves the queue for the pipe.
    chip = vary(scalar={"queue_depth": 2})
    assert spans(builder, chip)[4] == (100, 101)
    assert schedule_program(builder.build(), chip).instructions["issue_cycle"][3] == START + 100


def test_a_barrier_on_all_pipes_drains_the_core(builder, chip):
    core = builder.core()
    work(core, Pipe.V, 30)
    work(core, Pipe.MTE3, 70)
    core.emit(Opcode.BARRIER, Pipe.ALL)
    work(core, Pipe.MTE2, 1)
    assert spans(builder, chip)[2:] == [(0, 80), (80, 81)]


def test_stores_overlap_unless_a_set_comes_between(builder, chip):
    core = builder.core()
    store(core, 0, 6400)
    store(core, 8192, 6400)
    core.set(Pipe.MTE3, Pipe.V)
    store(core, 16384, 6400)
    assert spans(builder, chip) == [(0, 200), (100, 300), (200, 300), (270, 470)]


@pytest.mark.parametrize(("memory", "second_start"), [(Memory.UB, 450), (Memory.L1, 100)])
def test_a_set_holds_back_the_next_load_to_ub(builder, chip, memory, second_start):
    core = builder.core()
    load(core, 0, 12800, to=memory)
    core.set(Pipe.MTE2, Pipe.V)
    load(core, 16384, 12800, to=memory)
    assert spans(builder, chip)[2] == (second_start, second_start + 500)


def test_later_blocks_take_the_first_core_that_comes_free(builder, chip):
    for cycles in (400, 100, 300, 200, 50, 10):
        work(builder.core(), Pipe.V, cycles)
    schedule = schedule_program(builder.build(), chip)
    assert schedule.cores["physical_block"].tolist() == [0, 1, 2, 3, 1, 1]
    assert (schedule.cores["start_cycle"] - START).tolist() == [0, 0, 0, 0, 100, 150]
    assert schedule.duration_us == 0.9


def test_blocks_are_dispatched_one_after_another(builder, vary):
    for _ in range(3):
        work(builder.core(), Pipe.V, 100)
    assert spans(builder, vary(control={"block_dispatch_ns": 25})) == [(0, 100), (25, 125), (50, 150)]


def test_a_cube_core_waits_for_both_its_vector_cores(builder, chip):
    cube = builder.core(CoreKind.CUBE, block=0)
    cube.emit(Opcode.WAIT_CROSS_CORE, Pipe.S, count=CrossCoreScope.BLOCK)
    work(cube, Pipe.M, 1)
    for sub_block, cycles in enumerate((200, 100)):
        core = builder.core(block=0, sub_block=sub_block)
        work(core, Pipe.MTE3, cycles)
        core.emit(Opcode.SET_CROSS_CORE, Pipe.MTE3, count=CrossCoreScope.BLOCK)
    assert spans(builder, chip)[:2] == [(0, 500), (500, 501)]


def test_a_linked_wait_ends_after_its_writer(builder, chip):
    builder.core().emit(Opcode.WAIT_FOR, Pipe.S, link=1)
    store(builder.core(), 0, 6400)
    assert spans(builder, chip) == [(0, 500), (0, 200)]


def test_the_unit_flag_lets_fixpipe_and_mmad_trail_each_other(builder, chip):
    core = builder.core(CoreKind.CUBE)
    mmad(core, 64, 64, 64, mode=Mode.UNIT_FLAG)
    mmad(core, 64, 64, 64, mode=Mode.UNIT_FLAG | Mode.UNIT_FLAG_LAST)
    fixpipe(core, 64, 64, mode=Mode.UNIT_FLAG | Mode.UNIT_FLAG_LAST)
    mmad(core, 64, 64, 64, tile=0x8000, mode=Mode.UNIT_FLAG)
    mmad(core, 64, 64, 64, mode=Mode.UNIT_FLAG)
    # An Mmad occupies 68 cycles and the Fixpipe 128. Only the Mmad into the same tile is held back.
    assert spans(builder, chip) == [(0, 118), (68, 186), (68, 296), (136, 254), (228, 346)]


def test_setting_up_a_pipe_costs_less_with_a_warm_l2(builder, chip):
    builder.core().emit(Opcode.PIPE_SETUP, Pipe.S)
    assert spans(builder, chip) == [(0, 3 * 400)]
    assert spans(builder, chip, l2=L2State.WARM) == [(0, 3 * 150)]


def test_scalar_reads_of_gm_pay_for_each_cache_line_once(builder, chip):
    core = builder.core()
    core.emit(Opcode.SCALAR_ACCESS, Pipe.S, read(Memory.GM, 4096, 12), count=3)  # The tiling, paid at start.
    for _ in range(2):
        core.emit(Opcode.SCALAR_ACCESS, Pipe.S, read(Memory.GM, 0, 128), count=32)
    core.emit(Opcode.DCACHE_FLUSH, Pipe.S)
    core.emit(Opcode.SCALAR_ACCESS, Pipe.S, read(Memory.GM, 0, 4), count=1)
    # Two 64-byte lines, of which the first brings their common L2 line in from HBM.
    assert [end - start for start, end in spans(builder, chip)] == [30, 320 + 400 + 150, 320, 150, 10 + 150]


def test_loop_turns_without_calls_are_priced_and_reported(builder, chip):
    builder.core().emit(Opcode.SCALAR_ACCESS, Pipe.S, read(Memory.UB, 0, 400), count=100)
    program = builder.build()
    for turns, share in ((100, 0), (851, 0.75)):
        program.cores["loop_turns"] = turns
        assert unseen_scalar_share(program, schedule_program(program, chip), chip) == share


def test_a_deadlock_names_the_waits(builder, chip):
    core = builder.core()
    stack = builder.stack(Stack((Frame("/src/add.asc", 41),), "WaitFlag"))
    core.wait(Pipe.MTE2, Pipe.V, 3, stack=stack)
    core.set(Pipe.V, Pipe.MTE2)
    core.wait(Pipe.V, Pipe.MTE2)
    core.set(Pipe.MTE2, Pipe.V, 3)
    with pytest.raises(
        DeadlockError, match=r"add\.asc:41: WaitFlag holds V, waiting for flag MTE2_V with id 3"
    ) as error:
        schedule_program(builder.build(), chip)
    assert error.value.blocked == (0, 2)


def test_syncing_more_blocks_than_cores_says_how_many_fit(builder, chip):
    for _ in range(6):
        core = builder.core()
        core.emit(Opcode.SET_CROSS_CORE, Pipe.MTE3, count=CrossCoreScope.SAME_KIND)
        core.emit(Opcode.WAIT_CROSS_CORE, Pipe.S, count=CrossCoreScope.SAME_KIND)
    with pytest.raises(DeadlockError, match="Launch at most 4 blocks"):
        schedule_program(builder.build(), chip)


def test_an_empty_kernel_costs_its_launch(builder, chip):
    builder.core()
    assert schedule_program(builder.build(), chip).duration_cycles == START
