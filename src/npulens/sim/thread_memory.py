"""What SIMT threads ask of UB, the data cache, L2 and HBM, and how long those take to serve it."""

from dataclasses import dataclass
from typing import NamedTuple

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

    def l2_lines(self, chip: Chip) -> Values:
        """As so many that are read."""
        return self.read + self.written * chip.memory.l2_write_cost_factor

    def hbm_lines(self, chip: Chip) -> Values:
        """Likewise."""
        return self.read_missed + self.evicted * chip.memory.hbm_write_cost_factor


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


def evicting_share(traffic: Traffic) -> float:
    """Of the lines that miss L2: those for which a written one has to go."""
    return min(float(traffic.evicted.sum() / max((traffic.read_missed + traffic.write_missed).sum(), 1)), 1)


def missed_shares(work: ThreadWork, traffic: Traffic) -> Values:
    """By site: the share of the lines that it reads from L2 that come from HBM."""
    return work.by_site(traffic.read_missed) / np.maximum(work.by_site(traffic.read), 1)


class Passes(NamedTuple):
    """By site: the time of its sample in three parts of a core, which work side by side."""

    local: Values
    """In UB, of which the data cache is a part."""
    inward: Values
    """On the way from L2,"""
    outward: Values
    """and on the way there."""


def pass_cycles(work: ThreadWork, unit: ThreadUnit, missed_share: Values) -> Passes:
    sites, in_gm = work.sites, work.sites["memory"] == Memory.GM
    is_atomic = work.are(ThreadOp.ATOMIC, ThreadOp.REDUCTION)
    ub_cycles = np.where(is_atomic, unit.ub_atomic_cycles, unit.ub_pass_cycles)
    local = sites["passes"] * np.where(in_gm, unit.load_line_cycles, ub_cycles)
    cached_lines = work.blocks["dcache_bytes"].max(initial=0) / DCACHE_LINE_BYTES
    flushed_lines = work.are(ThreadOp.FLUSH_LINE) + work.are(ThreadOp.FLUSH_CACHE) * cached_lines
    local += sites["issues"] * flushed_lines * unit.load_line_cycles
    # Only so many lines can be on their way at once, so slower ones also come less often.
    slowdown = 1 + missed_share * (unit.hbm_latency_cycles / unit.l2_latency_cycles - 1)
    store_cycles = np.select(
        (sites["width_bytes"] < WORD_BYTES, sites["width_bytes"] > WORD_BYTES),
        (unit.narrow_store_line_cycles, unit.store_line_cycles * unit.wide_line_factor),
        unit.store_line_cycles,
    )
    stored_lines = sites["passes"] * (in_gm & ~work.are(ThreadOp.LOAD))
    return Passes(local, sites["fetches"] * unit.fetch_line_cycles * slowdown, stored_lines * store_cycles)


def bandwidth_cycles(work: ThreadWork, chip: Chip, traffic: Traffic) -> Values:
    """By visit: its part of its call's time in the cores' ports, in L2 or in HBM, whichever is longest."""
    memory, lines_per_tb_s = chip.memory, 1e6 / chip.clock_mhz / DCACHE_LINE_BYTES
    cores = min(len(np.unique(work.cores)), chip.vector_cores)

    def served(lines: Values, tb_per_s: float) -> Values:
        demands = work.by_call(lines)
        slowdown = _shared(demands, cores) / np.maximum(demands, 1e-9)
        return lines * slowdown[work.call] / (tb_per_s * lines_per_tb_s)

    def longer(one: Values, other: Values) -> Values:
        return np.where((work.by_call(one) > work.by_call(other))[work.call], one, other)

    l2 = served(traffic.l2_lines(chip), chip.peaks.l2_tb_per_s * memory.l2_share_of_peak)
    hbm = served(traffic.hbm_lines(chip), chip.peaks.hbm_tb_per_s * memory.hbm_share_of_peak)
    if port_bytes_per_cycle := chip.transfer.shared_read_bytes_per_cycle:
        ports_tb_per_s = min(cores, chip.cube_cores) * port_bytes_per_cycle * chip.clock_mhz / 1e6
        l2 = longer(served(traffic.read, ports_tb_per_s), l2)
    return longer(l2, hbm)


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
