"""The time of each block of SIMT threads.

Three things bound it. *Issue*: the schedulers' time for every warp's instructions. *Memory*: the turns that
accesses take in UB, the data cache, L2 or HBM. *Chain*: the busiest warp alone, waiting for each load.

32 warps that each copy 16 lines need 32 x 16 x 6 = 3072 cycles of memory, and each waits 16 x 600 = 9600. The
waits of one warp hide the work of the others, so the block takes little more than 9600. With a barrier after
each load all the warps wait at once, and the two add up.
"""

from dataclasses import dataclass

import numpy as np

from npulens.chips import Chip
from npulens.chips.chip import ThreadUnit
from npulens.errors import InputError
from npulens.program import Memory, Program
from npulens.program.layout import Table
from npulens.program.thread_work import ThreadWork, Values, thread_work
from npulens.program.threads import DCACHE_LINE_BYTES, WARP_LANES, ThreadOp
from npulens.sim.thread_memory import (
    atomic_queue_cycles,
    bandwidth_cycles,
    missed_shares,
    pass_cycles,
    traffic_of,
)


@dataclass(frozen=True, eq=False)
class ThreadTimes:
    work: ThreadWork
    cycles: Values
    """By call."""
    shares: Values
    """By visit: its share of its call."""

    @property
    def site_cycles(self) -> Values:
        return self.work.by_site(self.shares * self.cycles[self.work.call])


def price_threads(
    program: Program, chip: Chip, is_warm: bool, costs: Table, timing: Table, core_timing: Table
) -> None:
    """Enter each block's occupancy in `costs`, and its conflicts and traffic in the other two tables."""
    if not len(program.thread_blocks):
        return
    work, unit = thread_work(program), thread_unit_of(chip)
    traffic, cycles = traffic_of(work, chip, is_warm), thread_times(work, chip, is_warm).cycles
    in_ub = work.are(ThreadOp.LOAD, ThreadOp.STORE, memory=Memory.UB)
    conflicts = work.scaled(in_ub * (work.sites["passes"] - work.sites["least_passes"]))
    conflict_cycles = np.minimum(work.by_call(conflicts) * unit.ub_pass_cycles, cycles)
    costs["occupancy_cycles"][work.calls] = cycles
    timing["conflict_cycles"][work.calls] = conflict_cycles
    core_timing["group_conflict_cycles"] += work.by_core(conflict_cycles)
    for column, lines in {
        "l2_read_hit_bytes": traffic.read - traffic.read_missed,
        "l2_read_miss_bytes": traffic.read_missed,
        "l2_write_hit_bytes": traffic.written - traffic.write_missed,
        "l2_write_miss_bytes": traffic.write_missed,
        "l2_evicted_bytes": traffic.evicted,
    }.items():
        core_timing[column] += work.by_core(work.by_call(lines)) * DCACHE_LINE_BYTES


def thread_unit_of(chip: Chip) -> ThreadUnit:
    if chip.threads is None:
        raise InputError(f"{chip.name} cannot run SIMT threads. Choose an Ascend 950 with --soc.")
    return chip.threads


def thread_times(work: ThreadWork, chip: Chip, is_warm: bool = False) -> ThreadTimes:
    unit, sites = thread_unit_of(chip), work.sites
    traffic = traffic_of(work, chip, is_warm)
    warps = np.ceil(work.blocks["thread_count"] / WARP_LANES)
    missed_share = missed_shares(work, traffic)
    issue_cycles, memory_cycles = _issue_cycles(work, unit), pass_cycles(work, unit, missed_share)

    issues = work.scaled(sites["issues"])
    longest = np.maximum(work.scaled(sites["longest_issues"]), issues / warps[work.call])
    wait_cycles = _wait_cycles(work, unit, missed_share)
    alone_cycles = issue_cycles * unit.dependence_factor + memory_cycles / sites["issues"] + wait_cycles
    chain = longest * alone_cycles[work.site]
    issue = issues * issue_cycles[work.site] / np.minimum(warps, unit.schedulers)[work.call]
    memory = work.scaled(memory_cycles)
    queue = atomic_queue_cycles(work, chip, unit)

    memory_bound = np.maximum(work.by_call(memory), bandwidth_cycles(work, chip, traffic))
    busy = _overlapped(work.by_call(issue), memory_bound, unit)
    waiting = work.by_call(chain)
    hidden = _overlapped(waiting, busy, unit)
    in_step = np.maximum(waiting + busy * (1 - 1 / warps), hidden)
    cycles = hidden + _share_in_step(work, longest, wait_cycles) * (in_step - hidden)
    queue_bound = np.zeros(len(work.calls))
    np.maximum.at(queue_bound, work.call, queue)
    cycles = unit.start_cycles + _overlapped(cycles, queue_bound, unit)

    # Sites that meet on one line share its queue by their own numbers of atomics.
    own_share = np.minimum(work.totals / np.maximum(sites["hottest_line"], 1), 1)
    weights = chain + issue + memory + queue * own_share[work.site]
    return ThreadTimes(work, cycles, weights / np.maximum(work.by_call(weights), 1e-9)[work.call])


def _overlapped(one: Values, other: Values, unit: ThreadUnit) -> Values:
    """The larger of two bounds, and somewhat more when they are close, since queues then form."""
    power = unit.overlap_power
    found: Values = (one**power + other**power) ** (1 / power)
    return found


def _issue_cycles(work: ThreadWork, unit: ThreadUnit) -> Values:
    """By site: how long one warp holds its scheduler."""
    sites = work.sites
    table = np.full(len(ThreadOp), unit.float_cycles, np.float64)
    table[ThreadOp.LOAD :] = unit.access_cycles
    table[[ThreadOp.INTEGER, ThreadOp.WARP]] = unit.integer_cycles
    table[ThreadOp.WIDE_INTEGER] = unit.integer_cycles * unit.wide_factor
    table[ThreadOp.INTEGER_DIVIDE] = unit.divide_cycles
    table[ThreadOp.WIDE_DIVIDE] = unit.divide_cycles * unit.wide_factor**2
    table[ThreadOp.FLOAT_DIVIDE] = unit.float_divide_cycles
    table[ThreadOp.SPECIAL] = unit.special_cycles
    table[ThreadOp.COMPOSITE] = unit.composite_cycles
    table[ThreadOp.TRIGONOMETRIC] = unit.trigonometric_cycles
    cycles = table[sites["thread_op"]]
    pieces = sites["size_bytes"] / np.maximum(sites["width_bytes"], 1)
    found: Values = cycles * np.where(pieces > 0, pieces, sites["instructions"])
    return found


def _wait_cycles(work: ThreadWork, unit: ThreadUnit, missed_share: Values) -> Values:
    """By site: how long a warp stands still after it. Of loads that go out together, the slowest counts."""
    sites = work.sites
    is_atomic = work.are(ThreadOp.ATOMIC)
    lines = np.where(is_atomic, sites["passes"], sites["fetches"])
    any_missed = 1 - (1 - missed_share) ** np.maximum(lines / np.maximum(sites["waits"], 1), 1)
    gm_cycles = unit.l2_latency_cycles + any_missed * (unit.hbm_latency_cycles - unit.l2_latency_cycles)
    waiting_share = sites["waits"] / sites["issues"]
    cycles = waiting_share * gm_cycles + (1 - waiting_share) * unit.near_latency_cycles
    cycles *= work.are(ThreadOp.LOAD) | is_atomic
    slowest_first = np.argsort(-cycles, kind="stable")
    is_slowest = np.zeros(len(sites), np.bool_)
    is_slowest[slowest_first[np.unique(sites["round"][slowest_first], return_index=True)[1]]] = True
    found: Values = (
        cycles * is_slowest
        + work.are(ThreadOp.WARP) * unit.near_latency_cycles
        + work.are(ThreadOp.BARRIER) * unit.barrier_cycles
        + work.are(ThreadOp.FENCE) * unit.l2_latency_cycles
    )
    return found


def _share_in_step(work: ThreadWork, longest: Values, wait_cycles: Values) -> Values:
    """By call: the share of waits that all the warps reach together, from the start or a barrier."""
    waits = work.by_call(longest * (work.are(ThreadOp.LOAD, ThreadOp.ATOMIC) & (wait_cycles > 0))[work.site])
    barriers = work.by_call(longest * work.are(ThreadOp.BARRIER)[work.site])
    return np.minimum((1 + barriers) / np.maximum(waits, 1), 1)
