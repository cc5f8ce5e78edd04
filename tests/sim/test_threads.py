"""The time of a block of threads, from tables written by hand."""

import msgspec
import numpy as np
import pytest

from npulens.chips import load_chip
from npulens.errors import InputError
from npulens.program import KernelKind, Memory, Opcode, Pipe, Program, Stack, layout
from npulens.program.thread_work import thread_work
from npulens.program.threads import THREAD_BLOCK, THREAD_COUNT, THREAD_SITE, ThreadOp
from npulens.sim import L2State, schedule_program
from npulens.sim.threads import thread_times

CHIP = load_chip("Ascend950PR_9589")
UNIT = CHIP.threads
TURNS = 1000
FETCH = {"thread_op": ThreadOp.LOAD, "size_bytes": 4, "width_bytes": 4, "passes": 1, "fetches": 1, "waits": 1}


def launch(*sites, warps=32, blocks=1):
    """Each warp passes each site TURNS times. A site gives the figures of one such pass."""
    rows = np.zeros(len(sites), THREAD_SITE)
    for number, site in enumerate(sites):
        given = {"instructions": 1, "lanes": 32, "issues": 1, "longest_issues": 1 / warps, "round": number}
        for column, value in (given | site).items():
            rows[column][number] = value
    rows["new_lines"] *= TURNS * warps * blocks
    counts = np.zeros((blocks, len(sites)), THREAD_COUNT)
    counts["count"], counts["site"] = rows["lanes"] * warps * TURNS, np.arange(len(sites))
    numbers = np.arange(blocks)
    cores, calls, threads = (np.zeros(blocks, row) for row in (layout.CORE, layout.INSTRUCTION, THREAD_BLOCK))
    cores["first_instruction"], cores["instruction_count"], cores["block"], cores["kind"] = (
        numbers,
        1,
        numbers,
        1,
    )
    calls["opcode"], calls["pipe"], calls["m"], calls["link"] = Opcode.SIMT_VF, Pipe.V, numbers, -1
    threads["thread_count"], threads["first_count"], threads["site_count"] = (
        32 * warps,
        numbers * len(sites),
        len(sites),
    )
    calls["count"] = 32 * warps
    tables = {"thread_blocks": threads, "thread_sites": rows, "thread_counts": counts.ravel()}
    return Program(
        "k", KernelKind.VECTOR, blocks, cores, calls, np.zeros(0, layout.OPERAND), (Stack(()),), **tables
    )


def turn_cycles(program):
    return (thread_times(thread_work(program), CHIP).cycles[0] - UNIT.start_cycles) / TURNS


def about(cycles):
    return pytest.approx(cycles, rel=0.1)


@pytest.mark.parametrize(("operation", "results_per_cycle"), [(ThreadOp.FLOAT, 128), (ThreadOp.INTEGER, 64)])
def test_many_warps_reach_the_documented_rate(operation, results_per_cycle):
    site = {"thread_op": operation, "instructions": 100}
    assert turn_cycles(launch(site, FETCH | {"fetches": 0, "waits": 0}, warps=64)) == about(
        64 * 3200 / results_per_cycle
    )


def test_a_warp_costs_the_same_with_one_lane_active():
    site = {"thread_op": ThreadOp.FLOAT}
    assert turn_cycles(launch(site | {"lanes": 1})) == pytest.approx(turn_cycles(launch(site)))


def test_warps_hide_each_other_s_waits():
    assert turn_cycles(launch(FETCH, warps=1)) == about(UNIT.l2_latency_cycles)
    assert turn_cycles(launch(FETCH, warps=16)) == about(UNIT.l2_latency_cycles)


def test_independent_loads_wait_once_and_dependent_ones_twice():
    assert turn_cycles(launch(FETCH, FETCH | {"round": 0}, warps=4)) == about(UNIT.l2_latency_cycles)
    assert turn_cycles(launch(FETCH, FETCH, warps=4)) == about(2 * UNIT.l2_latency_cycles)


def test_a_barrier_after_each_load_leaves_nothing_to_hide():
    work = {"thread_op": ThreadOp.FLOAT, "instructions": 50}
    free, in_step = (
        turn_cycles(launch(FETCH, work, *more)) for more in ((), ({"thread_op": ThreadOp.BARRIER},))
    )
    assert in_step > UNIT.l2_latency_cycles + 32 * 50 / 4 > free


def test_waits_before_a_barrier_hide_no_work_after_it():
    work, barrier = {"thread_op": ThreadOp.FLOAT, "instructions": 200}, {"thread_op": ThreadOp.BARRIER}
    loads = [FETCH] * 4
    apart = turn_cycles(launch(*loads, barrier, work | {"phase": 5}))
    assert apart == about(4 * UNIT.l2_latency_cycles + 32 * 200 / 4)
    assert turn_cycles(launch(*loads, barrier, work)) < 0.85 * apart


def test_the_turns_of_a_batch_wait_once():
    batched = FETCH | {"waits": 0.25, "overlapped": 0.75}
    assert turn_cycles(launch(batched, warps=4)) == about(UNIT.l2_latency_cycles / 4)


def test_lines_come_from_l2_while_others_go_there():
    load = FETCH | {"passes": 32, "fetches": 32}
    store = FETCH | {"thread_op": ThreadOp.STORE, "passes": 32, "fetches": 0, "waits": 0}
    assert turn_cycles(launch(load, store)) == about(32 * 32 * UNIT.store_line_cycles)


def test_a_hit_in_the_data_cache_takes_a_cycle_or_more_for_each_line():
    assert turn_cycles(launch(FETCH | {"passes": 32, "fetches": 0, "waits": 0})) >= 32 * 32


def test_only_the_first_block_on_each_core_waits_longer_for_its_first_load():
    cycles = thread_times(thread_work(launch(FETCH, blocks=CHIP.vector_cores + 1)), CHIP).cycles
    assert cycles[:-1] - cycles[-1] == pytest.approx(UNIT.first_load_cycles)


def test_loads_wait_behind_write_backs_and_longer_when_hbm_is_busy():
    load, small = FETCH | {"new_lines": 1}, msgspec.structs.replace(CHIP, l2_bytes=1 << 12)
    store = load | {"thread_op": ThreadOp.STORE, "fetches": 0, "waits": 0}
    roomy, alone, crowded = (
        thread_times(thread_work(launch(load, store, blocks=blocks)), chip).cycles[0] / TURNS
        for blocks, chip in ((1, CHIP), (1, small), (64, small))
    )
    assert alone - roomy == about(UNIT.eviction_cycles / 2)  # Half of the lines are written ones.
    assert crowded > alone + UNIT.eviction_cycles / 4


def test_conflicts_in_ub_bound_the_block_and_are_reported():
    site = FETCH | {"memory": Memory.UB, "passes": 16, "least_passes": 1, "fetches": 0, "waits": 0}
    assert turn_cycles(launch(site)) == about(32 * 16 * UNIT.ub_pass_cycles)
    conflict_cycles = schedule_program(launch(site), CHIP).cores["group_conflict_cycles"][0]
    assert conflict_cycles == pytest.approx(TURNS * 32 * 15 * UNIT.ub_pass_cycles)


def test_cores_share_hbm():
    program = launch(FETCH | {"passes": 4, "fetches": 4, "new_lines": 4}, warps=64, blocks=64)
    bytes_per_cycle = CHIP.peaks.hbm_tb_per_s * CHIP.memory.hbm_share_of_peak * 1e6 / CHIP.clock_mhz
    assert turn_cycles(program) == about(64 * 64 * 4 * 128 / bytes_per_cycle)


def test_a_warm_l2_helps_only_what_fits_in_it():
    program = launch(FETCH | {"new_lines": 1}, warps=4)
    cold, warm = (schedule_program(program, CHIP, l2=state).duration_cycles for state in L2State)
    assert (cold - warm) / TURNS == about(UNIT.hbm_latency_cycles - UNIT.l2_latency_cycles)
    small = msgspec.structs.replace(CHIP, l2_bytes=1 << 16)
    assert schedule_program(program, small, l2=L2State.WARM).duration_cycles == pytest.approx(cold, rel=0.01)


def test_atomics_on_one_line_queue_behind_those_of_every_core():
    lanes = 8 * 32 * TURNS
    site = FETCH | {
        "thread_op": ThreadOp.ATOMIC,
        "passes": 32,
        "fetches": 0,
        "hottest_line": lanes,
        "contended_lines": 1,
    }
    assert turn_cycles(launch(site, warps=1, blocks=8)) == about(8 * 32 * UNIT.atomic_cycles)


def test_sites_on_one_hot_line_share_its_time_by_their_own_atomics():
    # They make three quarters and a quarter of the atomics, and each sees all of them on the line.
    site = {"thread_op": ThreadOp.REDUCTION, "size_bytes": 4, "width_bytes": 4, "hottest_line": 32 * TURNS}
    times = thread_times(
        thread_work(launch(site | {"lanes": 24, "passes": 24}, site | {"lanes": 8, "passes": 8}, warps=1)),
        CHIP,
    )
    assert times.site_cycles / times.cycles[0] == pytest.approx([0.75, 0.25], abs=0.01)


def test_a_chip_without_threads_says_so():
    with pytest.raises(InputError, match="Ascend910B1 cannot run SIMT threads"):
        schedule_program(launch(FETCH), load_chip("Ascend910B1"))
