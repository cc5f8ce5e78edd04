"""What SIMT threads ask of UB, the data cache, L2 and HBM, and how long those take to serve it."""

from dataclasses import dataclass

import numpy as np

from npulens.chips import Chip
from npulens.chips.chip import ThreadUnit
from npulens.program import Memory
from npulens.program.thread_work import ThreadWork, Values
from npulens.program.threads import DCACHE_LINE_BYTES, ThreadOp

WORD_BYTES = 4


@dataclass(frozen=True, eq=False)
class Traffic:
    """Lines between the core and L2, by visit."""

    read: Values
    read_missed: Values
    written: Values
    write_missed: Values
    evicted: Values


def traffic_of(work: ThreadWork, chip: Chip, is_warm: bool) -> Traffic:
    """A line misses L2 once. Stores go on to HBM as far as the launch touches more than L2 holds."""
    sites = work.sites
    stores = work.are(ThreadOp.STORE, ThreadOp.REDUCTION, memory=Memory.GM)
    touched_lines = max(float(sites["new_lines"].sum()), 1)
    excess_share = max(1 - chip.l2_bytes / DCACHE_LINE_BYTES / touched_lines, 0)
    missed = work.shared_out(sites["new_lines"] * (not is_warm or excess_share > 0))
    read_missed, write_missed = missed * ~stores[work.site], missed * stores[work.site]
    requests = sites["fetches"] + sites["passes"] * work.are(ThreadOp.ATOMIC, memory=Memory.GM)
    dirtied_lines = np.minimum(stores * work.totals * sites["size_bytes"] / DCACHE_LINE_BYTES, touched_lines)
    return Traffic(
        np.maximum(work.scaled(requests), read_missed),
        read_missed,
        np.maximum(work.scaled(sites["passes"] * stores), write_missed),
        write_missed,
        work.shared_out(dirtied_lines * excess_share),
    )


def missed_shares(work: ThreadWork, traffic: Traffic) -> Values:
    """By site: the share of the lines that it reads from L2 that come from HBM."""
    return work.by_site(traffic.read_missed) / np.maximum(work.by_site(traffic.read), 1)


def pass_cycles(work: ThreadWork, unit: ThreadUnit, missed_share: Values) -> Values:
    """By site: the time of its sample in the core's one load and store unit."""
    sites = work.sites
    is_load, is_atomic = work.are(ThreadOp.LOAD), work.are(ThreadOp.ATOMIC, ThreadOp.REDUCTION)
    store_cycles = np.where(
        sites["width_bytes"] < WORD_BYTES, unit.narrow_store_line_cycles, unit.store_line_cycles
    )
    line_cycles = np.where(is_load, unit.load_line_cycles, store_cycles)
    line_cycles *= np.where(sites["width_bytes"] > WORD_BYTES, unit.wide_line_factor, 1)
    ub_cycles = np.where(is_atomic, unit.ub_atomic_cycles, unit.ub_pass_cycles)
    cycles = np.where(sites["memory"] == Memory.GM, line_cycles, ub_cycles)
    # Only so many lines can be on their way at once, so slower ones also come less often.
    slowdown = 1 + missed_share * (unit.hbm_latency_cycles / unit.l2_latency_cycles - 1)
    found: Values = sites["passes"] * cycles + sites["fetches"] * unit.fetch_line_cycles * slowdown
    return found


def bandwidth_cycles(work: ThreadWork, chip: Chip, traffic: Traffic) -> Values:
    """By call: its time in L2 or in HBM, whichever is longer."""
    memory, lines_per_tb_s = chip.memory, 1e6 / chip.clock_mhz / DCACHE_LINE_BYTES
    l2_lines = work.by_call(traffic.read + traffic.written)
    hbm_lines = work.by_call(traffic.read_missed + traffic.evicted * memory.hbm_write_cost_factor)
    cores = min(len(np.unique(work.cores)), chip.vector_cores)
    return np.maximum(
        _shared(l2_lines, cores) / (chip.peaks.l2_tb_per_s * memory.l2_share_of_peak * lines_per_tb_s),
        _shared(hbm_lines, cores) / (chip.peaks.hbm_tb_per_s * memory.hbm_share_of_peak * lines_per_tb_s),
    )


def _shared(demands: Values, cores: int) -> Values:
    """What a channel serves until each demand is met, if it serves `cores` like these evenly."""
    ordered = np.sort(demands)
    smaller = np.searchsorted(ordered, demands)
    served = np.r_[0, np.cumsum(ordered)][smaller] + (len(demands) - smaller) * demands
    found: Values = demands + (cores - 1) * (served - demands) / max(len(demands) - 1, 1)
    return found


def atomic_queue_cycles(work: ThreadWork, chip: Chip, unit: ThreadUnit) -> Values:
    """By visit: how long the busiest line of GM takes over its own atomics and those of the other cores."""
    sites = work.sites
    requests = work.shared_out(sites["hottest_line"] * sites["passes"] / sites["lanes"])
    # Busy lines share L2's atomic units, and the more of them there are, the busier is the unluckiest unit.
    crowding = 1 + unit.atomic_crowding * np.log2(max(sites["contended_lines"].sum(), 1))
    service_cycles = np.where(work.are(ThreadOp.ATOMIC), unit.atomic_cycles * crowding, unit.reduction_cycles)
    visitors = np.unique(work.site * len(work.program.cores) + work.cores[work.call]) // len(
        work.program.cores
    )
    cores = np.minimum(np.bincount(visitors, minlength=len(sites)), chip.vector_cores)
    queued = np.minimum(
        requests * cores[work.site], (sites["hottest_line"] * sites["passes"] / sites["lanes"])[work.site]
    )
    found: Values = queued * service_cycles[work.site] + requests * unit.atomic_turnaround_cycles
    return found
