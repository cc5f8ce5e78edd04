"""Schedule a Program on a Chip: describe the workload, price it, assemble the machine and run it."""

from enum import Enum

import numpy as np

from npulens.chips import Chip
from npulens.errors import InputError
from npulens.program import NONE, KernelKind, Kind, Program
from npulens.program.layout import Table
from npulens.sim import machine
from npulens.sim.cores import run_machine
from npulens.sim.costs import price_instructions
from npulens.sim.deadlock import DeadlockError
from npulens.sim.l2 import empty_l2
from npulens.sim.machine import DCACHE_LINE_BYTES, LANES_PER_SLOT, NOT_YET, L2Contents, Machine
from npulens.sim.schedule import CORE_TIMING, TIMING, Schedule
from npulens.sim.tables import signed_operands
from npulens.sim.thread_streams import streams_of
from npulens.sim.workload import Workload, describe_workload

LINES_PER_INSTRUCTION = 16
"""Uncompiled, looking up this many lines takes about as long as one instruction."""


class L2State(str, Enum):
    """At the launch."""

    COLD = "cold"
    WARM = "warm"  # As the same launch, just before, left it.


def schedule_program(
    program: Program, chip: Chip, *, l2: L2State = L2State.COLD, l2_hit_ratio: float | None = None
) -> Schedule:
    """`l2_hit_ratio` is for programs without real addresses: that share of all GM traffic hits the L2."""
    return schedule_workload(describe_workload(program, chip), chip, l2=l2, l2_hit_ratio=l2_hit_ratio)


def schedule_workload(
    workload: Workload, chip: Chip, *, l2: L2State = L2State.COLD, l2_hit_ratio: float | None = None
) -> Schedule:
    """One workload serves for all chips that differ only in rates and latencies."""
    if l2_hit_ratio is not None and not 0 <= l2_hit_ratio <= 1:
        raise InputError(f"The L2 hit ratio must be from 0 to 1, not {l2_hit_ratio}.")
    rates = _rates(chip, l2, l2_hit_ratio)
    contents = empty_l2(workload.gm_span_bytes, chip.l2_bytes, chip.memory.keeps_used_lines)
    for _ in range(2 if l2 == L2State.WARM and l2_hit_ratio is None else 1):
        m = _assemble(workload, chip, l2, rates, contents)
        steps = len(m.rows) + workload.gm_requests // LINES_PER_INSTRUCTION + int(m.streams["windows"].sum())
        run_machine.select(steps)(m)
        _require_finished(workload.program, m)
    return Schedule(m.timing, m.core_timing, float(m.core_timing["end_cycle"].max(initial=0)), chip.clock_mhz)


def _assemble(workload: Workload, chip: Chip, l2: L2State, rates: Table, contents: L2Contents) -> Machine:
    program = workload.program
    timing, core_timing = np.zeros(len(program), TIMING), np.zeros(len(program.cores), CORE_TIMING)
    rendezvous = np.full(len(workload.pairing.signals_needed), NONE, machine.RENDEZVOUS)
    rendezvous["missing"] = workload.pairing.signals_needed
    slots_per_block = int(np.diff(workload.first_cores).max(initial=1))
    slots = workload.resident_blocks * slots_per_block
    lanes = slots * LANES_PER_SLOT
    counters = np.zeros(1, machine.COUNTERS)
    launch_ns = chip.control.launch_ns + chip.control.mix_launch_extra_ns * (program.kind == KernelKind.MIX)
    counters["next_dispatch_cycle"] = launch_ns * chip.clock_mhz / 1000
    return Machine(
        rows=program.instructions,
        operands=signed_operands(program),
        cores=program.cores,
        first_cores=workload.first_cores,
        rendezvous_of=workload.pairing.rendezvous,
        sharers=workload.sharers,
        leaders=workload.leaders,
        costs=price_instructions(program, chip, l2 == L2State.WARM, timing, core_timing),
        streams=streams_of(workload, chip, l2 == L2State.WARM),
        timing=timing,
        core_timing=core_timing,
        slots_per_block=slots_per_block,
        queue_depth=chip.scalar.queue_depth,
        slots=_slots(workload, chip, slots_per_block),
        lanes=np.zeros(lanes, machine.LANE),
        queues=np.zeros(lanes * chip.scalar.queue_depth, machine.QUEUE_ENTRY),
        transfers=np.zeros(lanes, machine.TRANSFER),
        rendezvous=rendezvous,
        runnable=np.zeros(lanes, np.int64),
        events=np.zeros(lanes, machine.EVENT),
        channels=_channels(chip),
        l2=contents,
        fills=np.zeros(machine.FILL_PLACES, machine.FILL),
        dcache_tags=np.full((slots, chip.scalar.dcache_bytes // DCACHE_LINE_BYTES), NONE, np.int64),
        rates=rates,
        counters=counters,
    )


def _slots(workload: Workload, chip: Chip, slots_per_block: int) -> Table:
    """A block's cores share a port. Lone vector cores are taken to get one each, until none is left."""
    slots = np.zeros(workload.resident_blocks * slots_per_block, machine.SLOT)
    slots["port"] = np.arange(len(slots)) // slots_per_block % chip.cube_cores
    return slots


def _rates(chip: Chip, l2: L2State, l2_hit_ratio: float | None) -> Table:
    cycles_per_ns, memory, scalar = chip.clock_mhz / 1000, chip.memory, chip.scalar
    hbm_latency_cycles = memory.hbm_latency_ns * cycles_per_ns
    launch_hit_ratio = float(l2 == L2State.WARM) if l2_hit_ratio is None else l2_hit_ratio
    rates = np.zeros(1, machine.RATES)
    rates["read_latency_cycles"] = memory.l2_read_latency_cycles
    rates["write_latency_cycles"] = memory.l2_write_latency_cycles
    rates["hbm_latency_cycles"] = hbm_latency_cycles
    rates["hbm_jitter_cycles"] = memory.hbm_jitter_ns * cycles_per_ns
    rates["scalar_fetch_cycles"] = scalar.l2_fetch_cycles
    rates["launch_fetch_cycles"] = np.interp(
        launch_hit_ratio, (0, 1), (hbm_latency_cycles, scalar.l2_fetch_cycles)
    )
    rates["write_cost_factor"] = memory.hbm_write_cost_factor
    rates["l2_write_cost_factor"] = memory.l2_write_cost_factor
    rates["l2_miss_cost_factor"] = memory.l2_miss_cost_factor
    rates["merges_reads"] = memory.merges_reads
    rates["atomic_cost_factor"] = memory.atomic_cost_factor
    rates["min_burst_bytes"] = memory.hbm_min_burst_bytes
    rates["fetch_bytes"] = memory.fetch_bytes
    rates["unaligned_refetch_bytes"] = memory.unaligned_refetch_bytes
    rates["same_address_cycles"] = memory.same_address_ns * cycles_per_ns
    rates["in_flight_requests"] = chip.transfer.in_flight_requests
    rates["shared_read_bytes_per_cycle"] = chip.transfer.shared_read_bytes_per_cycle or np.inf
    rates["l1_bank_span_bytes"] = chip.transfer.l1_bank_span_bytes or 0
    rates["l1_bytes_per_cycle"] = chip.transfer.to_l1_bytes_per_cycle
    rates["transfer_issue_cycles"] = chip.transfer.issue_cycles
    rates["load_overlap_cycles"] = chip.transfer.load_overlap_cycles
    rates["store_overlap_cycles"] = chip.transfer.store_overlap_cycles
    rates["barrier_overlap_cycles"] = chip.vector.barrier_overlap_cycles
    rates["vector_start_cycles"] = chip.vector.start_cycles
    rates["flag_cycles"] = chip.control.flag_cycles
    rates["cross_core_cycles"] = chip.control.cross_core_cycles
    rates["dispatch_cycles"] = chip.control.block_dispatch_ns * cycles_per_ns
    rates["turnover_cycles"] = rates["dispatch_cycles"] + chip.control.block_turnover_ns * cycles_per_ns
    rates["core_start_fetches"] = scalar.core_start_fetches
    rates["pipe_setup_fetches"] = scalar.pipe_setup_fetches
    rates["stated_hit_ratio"] = NONE if l2_hit_ratio is None else l2_hit_ratio
    return rates


def _channels(chip: Chip) -> Table:
    memory, peaks = chip.memory, chip.peaks
    channels = np.zeros(2, machine.CHANNEL)
    for number, tb_per_s, knee_ns in (
        (machine.L2_CHANNEL, peaks.l2_tb_per_s * memory.l2_share_of_peak, memory.l2_knee_ns),
        (machine.HBM_CHANNEL, peaks.hbm_tb_per_s * memory.hbm_share_of_peak, memory.hbm_knee_ns),
    ):
        channels["bytes_per_cycle"][number] = tb_per_s * 1e6 / chip.clock_mhz
        channels["knee_cycles"][number] = knee_ns * chip.clock_mhz / 1000
    return channels


def _require_finished(program: Program, m: Machine) -> None:
    if not m.slots["running_cores"].any():
        return
    reached = (m.timing["end_cycle"] == NOT_YET) & (m.timing["start_cycle"] > 0)
    blocked = np.flatnonzero(reached & (m.costs["kind"] == Kind.WAIT))
    unstarted = len(m.first_cores) - 1 - int(m.counters["next_block"][0])
    raise DeadlockError(program, tuple(blocked.tolist()), unstarted)
