"""The time of each block of SIMT threads.

Barriers cut a block into *phases*, and three things bound each. *Issue*: the schedulers' time for every
warp's instructions. *Memory*: the turns that accesses take in UB, on the way to or from L2, or in L2 and HBM.
*Chain*: the busiest warp alone, waiting for each load.

32 warps that each copy 16 lines need 32 x 16 x 6 = 3072 cycles of memory, and each waits 16 x 600 = 9600. The
waits of one warp hide the work of the others, so the block takes little more than 9600. With a barrier after
each load all the warps wait at once, and the two add up.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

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
    evicting_share,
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


class _Phases(NamedTuple):
    """What a call does between one barrier and the next. No wait hides the work of another phase."""

    of_visit: NDArray[np.int64]
    call: NDArray[np.int64]

    def total(self, visits: Values) -> Values:
        return np.bincount(self.of_visit, visits, len(self.call)).astype(np.float64)


class _Demands(NamedTuple):
    """In cycles, by visit."""

    issue: Values
    passes: list[Values]
    bandwidth: Values
    running: Values
    """This and the next two make up the chain."""
    stalled: Values
    behind: Values
    """Stalled for longer, behind lines that L2 is writing back."""
    waits: Values
    """The busiest warp's number of those for a load,"""
    barriers: Values
    """and of barriers."""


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
    unit, warps = thread_unit_of(chip), np.ceil(work.blocks["thread_count"] / WARP_LANES)
    demands, queue = _demands_of(work, chip, warps, is_warm), atomic_queue_cycles(work, chip, unit)
    phases = _phases_of(work)
    own = np.bincount(phases.call, _phase_cycles(phases, demands, unit), len(work.calls)).astype(np.float64)
    queue_bound = np.zeros(len(work.calls))
    np.maximum.at(queue_bound, work.call, queue)
    cycles = unit.start_cycles + _overlapped(own, queue_bound, unit)
    cycles[_first_to_load(work, chip)] += unit.first_load_cycles * (not is_warm)

    # Sites that meet on one line share its queue by their own numbers of atomics.
    own_share = np.minimum(work.totals / np.maximum(work.sites["hottest_line"], 1), 1)
    chain = demands.running + demands.stalled + demands.behind
    weights = chain + demands.issue + np.max(demands.passes, axis=0) + queue * own_share[work.site]
    return ThreadTimes(work, cycles, weights / np.maximum(work.by_call(weights), 1e-9)[work.call])


def _demands_of(work: ThreadWork, chip: Chip, warps: Values, is_warm: bool) -> _Demands:
    unit, sites, traffic = thread_unit_of(chip), work.sites, traffic_of(work, chip, is_warm)
    missed_share = missed_shares(work, traffic)
    issue_cycles, passes = _issue_cycles(work, unit), pass_cycles(work, unit, missed_share)
    wait_cycles = _wait_cycles(work, unit, missed_share, 0)
    issues = work.scaled(sites["issues"])
    longest = np.maximum(work.scaled(sites["longest_issues"]), issues / warps[work.call])

    def in_chain(each_issue: Values) -> Values:
        return longest * each_issue[work.site]

    is_waited_for = work.are(ThreadOp.LOAD, ThreadOp.ATOMIC) & (wait_cycles > 0)
    return _Demands(
        issue=issues * issue_cycles[work.site] / np.minimum(warps, unit.schedulers)[work.call],
        passes=[work.scaled(each) for each in passes],
        bandwidth=bandwidth_cycles(work, chip, traffic),
        running=in_chain(issue_cycles * unit.dependence_factor + np.max(passes, axis=0) / sites["issues"]),
        stalled=in_chain(wait_cycles),
        behind=in_chain(_wait_cycles(work, unit, missed_share, evicting_share(traffic)) - wait_cycles),
        waits=in_chain(is_waited_for * (1 - sites["overlapped"] / sites["issues"])),
        barriers=in_chain(work.are(ThreadOp.BARRIER).astype(np.float64)),
    )


def _phase_cycles(phases: _Phases, demands: _Demands, unit: ThreadUnit) -> Values:
    running, behind, bandwidth = map(phases.total, (demands.running, demands.behind, demands.bandwidth))
    stalled = phases.total(demands.stalled) + behind
    memory = np.max([phases.total(each) for each in demands.passes], axis=0)
    busy = _overlapped(phases.total(demands.issue), memory, unit)
    chain = running + stalled
    hidden = np.maximum(_overlapped(chain, busy, unit), _under_load(chain, behind, bandwidth))
    in_step = stalled + np.maximum(_overlapped(running, busy, unit), bandwidth)
    # Each time that the phase begins, all the warps reach its first wait together.
    beginnings = np.maximum(phases.total(demands.barriers), 1)
    share_in_step = np.minimum(beginnings / np.maximum(phases.total(demands.waits), 1), 1)
    found: Values = hidden + share_in_step * np.maximum(in_step - hidden, 0)
    return found


def _overlapped(one: Values, other: Values, unit: ThreadUnit) -> Values:
    """The larger of two bounds, and somewhat more when they are close, since queues then form."""
    power = unit.overlap_power
    found: Values = (one**power + other**power) ** (1 / power)
    return found


def _under_load(chain: Values, behind: Values, bandwidth: Values) -> Values:
    """The time T of a chain in memory that thousands of warps share. No long queue forms before it is full.

    Only the part that is spent `behind` write-backs grows, as 1 / (1 - u) at the load u = bandwidth / T.
    """
    total = chain + bandwidth
    found: Values = (total + np.sqrt(np.maximum(total**2 - 4 * (chain - behind) * bandwidth, 0))) / 2
    return found


def _phases_of(work: ThreadWork) -> _Phases:
    span = len(work.sites) + 1
    keys, phase = np.unique(
        work.call * span + work.sites["phase"].astype(np.int64)[work.site], return_inverse=True
    )
    return _Phases(phase, keys // span)


def _first_to_load(work: ThreadWork, chip: Chip) -> NDArray[np.int64]:
    """The calls in which each of the chip's cores first loads from GM."""
    loading = np.unique(work.call[work.are(ThreadOp.LOAD, memory=Memory.GM)[work.site]])
    return loading[np.unique(work.cores[loading], return_index=True)[1]][: chip.vector_cores]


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


def _wait_cycles(work: ThreadWork, unit: ThreadUnit, missed_share: Values, evicting: float) -> Values:
    """By site: how long a warp stands still after it. Of loads that go out together, the slowest counts."""
    sites = work.sites
    is_atomic = work.are(ThreadOp.ATOMIC)
    lines = np.where(is_atomic, sites["passes"], sites["fetches"])
    any_missed = 1 - (1 - missed_share) ** np.maximum(lines / np.maximum(sites["waits"], 1), 1)
    hbm_cycles = unit.hbm_latency_cycles + evicting * unit.eviction_cycles
    gm_cycles = unit.l2_latency_cycles + any_missed * (hbm_cycles - unit.l2_latency_cycles)
    near_waits = np.maximum(sites["issues"] - sites["overlapped"] - sites["waits"], 0)
    cycles = (sites["waits"] * gm_cycles + near_waits * unit.near_latency_cycles) / sites["issues"]
    cycles *= work.are(ThreadOp.LOAD) | is_atomic
    slowest_first = np.argsort(-cycles, kind="stable")
    is_slowest = np.zeros(len(sites), np.bool_)
    is_slowest[slowest_first[np.unique(sites["round"][slowest_first], return_index=True)[1]]] = True
    found: Values = (
        cycles * is_slowest
        + work.are(ThreadOp.WARP) * unit.near_latency_cycles
        + work.are(ThreadOp.BARRIER) * unit.barrier_cycles
        + work.are(ThreadOp.PAUSE) * unit.pause_cycles
        + work.are(ThreadOp.FENCE) * unit.l2_latency_cycles
    )
    return found
