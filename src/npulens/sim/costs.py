"""What each instruction costs on a chip, apart from the time that GM takes to answer.

*Occupancy* is how long an instruction keeps the next one on its pipe from starting. *Latency* comes after
that, and delays only what waits for the result. A 64-repeat Add has an occupancy of 64 and a latency of
22: ten in a row take 10 x 64 + 22 cycles, and ten with a wait after each take 10 x (64 + 22).
"""

from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from npulens.chips import Chip
from npulens.errors import InputError
from npulens.program import (
    DTYPE_BITS,
    KIND_OF,
    NONE,
    OPCODES,
    DType,
    Kind,
    Memory,
    Mode,
    Opcode,
    Origin,
    Pipe,
    Program,
)
from npulens.program.layout import Table
from npulens.sim.schedule import Schedule
from npulens.sim.tables import destinations, sources
from npulens.sim.workload import Indices, Workload

Cycles = NDArray[np.float64]

COST = np.dtype(
    [
        ("scalar_cycles", "f4"),
        ("occupancy_cycles", "f4"),  # For a GM transfer, what the core's own port needs.
        ("latency_cycles", "f4"),
        ("leader", "i4"),  # The instruction that it trails under the unit flag, or NONE.
        ("sharers", "i2"),  # Cores using its GM address together; 0 if it is not a GM transfer.
        ("kind", "u1"),
    ],
    align=True,
)

FRACTAL_ROWS = 16
FRACTAL_ROW_BITS = 256

_BITS = np.array([DTYPE_BITS[dtype] for dtype in DType], np.int64)


def price_instructions(workload: Workload, chip: Chip, timing: Table, cores: Table) -> Table:
    """COST for each instruction. Bank conflicts are entered in the Schedule's two tables."""
    program = workload.program
    rows = program.instructions
    costs = np.zeros(len(program), COST)
    costs["kind"] = kinds = workload.kinds
    costs["scalar_cycles"] = _scalar_cycles(program, chip)
    costs["leader"] = NONE
    costs["leader"][workload.followers] = workload.leaders
    costs["sharers"][workload.gm_transfers] = workload.sharers
    occupancy, latency = costs["occupancy_cycles"], costs["latency_cycles"]

    occupancy[workload.vectors] = _vector_cycles(workload, chip, timing, cores)
    occupancy[workload.mmads] = _mmad_cycles(program, chip, workload.mmads)
    latency[workload.mmads] = chip.cube.latency_cycles
    occupancy[workload.gm_transfers] = _port_cycles(program, chip, workload.gm_transfers)
    local = workload.local_transfers
    on_vector = rows["pipe"][local] == Pipe.V
    occupancy[local] = _port_cycles(program, chip, local) + ~on_vector * chip.transfer.local_head_cycles
    latency[local] = chip.transfer.local_latency_cycles
    for vector_work in (workload.vectors, local[on_vector]):
        occupancy[vector_work] = np.maximum(occupancy[vector_work], chip.vector.min_occupancy_cycles)
        latency[vector_work] = chip.vector.latency_cycles

    fixed = np.flatnonzero(kinds == Kind.FIXED)
    occupancy[fixed] = rows["count"][fixed]
    queue_waits = (kinds == Kind.WAIT) & (rows["origin"] == Origin.QUEUE) & (rows["pipe"] == Pipe.V)
    occupancy[queue_waits] = chip.vector.queue_wait_cycles
    return costs


def unseen_scalar_share(program: Program, schedule: Schedule, chip: Chip) -> float:
    """The largest share of a core's time that went to loop turns in which the kernel made no call.

    Such a turn is priced at the least that it can cost, so a large share makes the prediction a lower bound.
    """
    core_cycles = np.maximum(schedule.cores["end_cycle"] - schedule.cores["start_cycle"], 1)
    return min(1.0, float((_bare_turns(program) * chip.scalar.loop_turn_cycles / core_cycles).max(initial=0)))


def _bare_turns(program: Program) -> Cycles:
    """For each core, the turns of the user's loops beyond one for each call."""
    rows, cores = program.instructions, program.cores
    turns = cores["loop_turns"] - cores["instruction_count"].astype(np.float64)
    if turns.max(initial=0) > 0:
        accesses = np.flatnonzero(rows["opcode"] == Opcode.SCALAR_ACCESS)
        turns -= _sum_by_core(program, accesses, rows["count"][accesses].astype(np.float64))
    return np.maximum(turns, 0)


def _sum_by_core(program: Program, indices: Indices, values: Cycles) -> Cycles:
    core = np.searchsorted(program.cores["first_instruction"], indices, side="right") - 1
    return np.bincount(core, values, len(program.cores)).astype(np.float64)


def _scalar_cycles(program: Program, chip: Chip) -> NDArray[np.float32]:
    unit, rows = chip.scalar, program.instructions
    opcodes = rows["opcode"].astype(np.intp)
    is_sync = np.isin(KIND_OF, (Kind.SET, Kind.WAIT, Kind.BARRIER))
    by_origin = np.tile(np.where(is_sync, unit.sync_call_cycles, unit.call_cycles), (len(Origin), 1))
    by_origin[Origin.QUEUE, is_sync] = 0
    by_origin[:, np.isin(KIND_OF, (Kind.MARK, Kind.FIXED))] = 0
    by_origin[:, Opcode.SET_MASK] = unit.sync_call_cycles
    by_origin[:, [Opcode.QUEUE_CALL, Opcode.BUFFER_SETUP]] = unit.queue_call_cycles
    by_origin[:, Opcode.SCALAR_ACCESS] = unit.element_cycles
    cycles: NDArray[np.float32] = by_origin.astype(np.float32).take(
        rows["origin"] * np.intp(len(OPCODES)) + opcodes
    )
    is_counted = np.isin(OPCODES, (Opcode.SCALAR_ACCESS, Opcode.BUFFER_SETUP, Opcode.LIBRARY_CALL))
    counted = np.flatnonzero(is_counted.take(opcodes))
    cycles[counted] *= rows["count"][counted]
    bare_turns, lengths = _bare_turns(program), program.cores["instruction_count"]
    if bare_turns.any():  # The recording does not say where they were, so they are spread evenly.
        cycles += np.repeat(bare_turns * unit.loop_turn_cycles / np.maximum(lengths, 1), lengths)
    return cycles


def _vector_cycles(workload: Workload, chip: Chip, timing: Table, cores: Table) -> Cycles:
    program, indices, use = workload.program, workload.vectors, workload.bank_use
    rows = program.instructions
    table = np.array([chip.vector.repeat_cycles.get(opcode.name, (np.nan, np.nan)) for opcode in OPCODES])
    is_wide = _BITS[rows["dtype"][indices]] > 16
    clean = table[rows["opcode"][indices], is_wide.astype(np.intp)]
    if np.isnan(clean).any():
        _refuse(program, chip, indices[np.isnan(clean)], "")
    repeats = rows["count"][indices].astype(np.float64)
    # An opcode that takes under a cycle counts elements, not repeats of eight blocks.
    group_cycles = repeats * np.maximum(use["group_cycles"] - clean, 0) * (clean >= 1)
    bank_cycles = repeats * use["out_of_step_share"] * chip.vector.out_of_step_cycles * (clean == 1)
    timing["conflict_cycles"][indices] = group_cycles + bank_cycles
    cores["group_conflict_cycles"] = _sum_by_core(program, indices, group_cycles)
    cores["bank_conflict_cycles"] = _sum_by_core(program, indices, bank_cycles)
    cycles: Cycles = repeats * clean + group_cycles + bank_cycles
    return cycles


def _mmad_cycles(program: Program, chip: Chip, indices: Indices) -> Cycles:
    rates = chip.cube.fractal_cycles
    dtype, mode, m, k, n = (
        program.instructions[column][indices].astype(np.int64) for column in ("dtype", "mode", "m", "k", "n")
    )
    fractal_cycles = np.array([rates.get(each.name, np.nan) for each in DType])[dtype]
    fractal_cycles[(mode & Mode.HF32.value != 0) & (dtype == DType.FP32)] = rates.get("HF32", np.nan)
    if np.isnan(fractal_cycles).any():
        unknown = np.isnan(fractal_cycles)
        _refuse(program, chip, indices[unknown], f" on {DType(dtype[unknown][0]).name}")
    k_bits = k * _BITS[dtype] / np.where(mode & Mode.SPARSE.value, 2, 1)
    fractals = np.ceil(m / FRACTAL_ROWS) * np.ceil(n / FRACTAL_ROWS) * np.ceil(k_bits / FRACTAL_ROW_BITS)
    cycles: Cycles = fractals * fractal_cycles + chip.cube.head_cycles
    return cycles


def _port_cycles(program: Program, chip: Chip, indices: Indices) -> Cycles:
    rows, operands = program.instructions, program.operands
    written, read = destinations(program, indices), sources(program, indices)
    source, target = operands["memory"][read], operands["memory"][written]
    rate = _path_rates(chip)[source, target]
    if np.isnan(rate).any():
        first = np.isnan(rate).argmax()
        path = f" from {Memory(source[first]).name} to {Memory(target[first]).name}"
        _refuse(program, chip, indices[first:], path)
    cycles: Cycles = operands["size_bytes"][written] / rate
    bursts = operands["burst_count"][read] * operands["repeat_count"][read].astype(np.float64)
    cycles += (rows["mode"][indices] & Mode.ND_TO_NZ.value != 0) * bursts * chip.transfer.nd2nz_row_cycles
    within_ub = np.flatnonzero((source == Memory.UB) & (target == Memory.UB))
    cycles[within_ub] = np.maximum(cycles[within_ub], bursts[within_ub])
    from_l0c = np.flatnonzero(source == Memory.L0C)
    elements = rows["m"][indices[from_l0c]] * rows["n"][indices[from_l0c]].astype(np.float64)
    cycles[from_l0c] = np.maximum(cycles[from_l0c], elements / chip.transfer.l0c_elements_per_cycle)
    return cycles


def _path_rates(chip: Chip) -> Cycles:
    """Bytes per cycle by source and destination. A fill has its destination as its source."""
    rates = chip.transfer
    table = np.full((len(Memory), len(Memory)), np.nan)
    table[Memory.GM, Memory.UB] = rates.gm_to_ub_bytes_per_cycle
    table[Memory.GM, [Memory.L1, Memory.L0A, Memory.L0B]] = rates.gm_to_l1_bytes_per_cycle
    table[Memory.UB, Memory.GM] = rates.ub_to_gm_bytes_per_cycle
    table[Memory.L1, Memory.GM] = rates.l1_to_gm_bytes_per_cycle
    table[Memory.L0C, [Memory.GM, Memory.L1]] = rates.l0c_to_gm_bytes_per_cycle
    table[[Memory.L1, Memory.L0A], Memory.L0A] = rates.to_l0a_bytes_per_cycle
    table[[Memory.L1, Memory.L0B], Memory.L0B] = rates.to_l0b_bytes_per_cycle
    table[Memory.L1, Memory.L1] = rates.to_l1_bytes_per_cycle
    table[Memory.L1, [Memory.BT, Memory.FB]] = rates.to_table_bytes_per_cycle
    table[Memory.UB, Memory.UB] = rates.to_ub_bytes_per_cycle
    return table


def _refuse(program: Program, chip: Chip, indices: Indices, detail: str) -> NoReturn:
    index = int(indices[0])
    line = program.stack_of(index).line
    raise InputError(
        f"{line or program.kernel}: {chip.name} has no timing for {program.name_of(index)}{detail}, "
        "so no prediction can be made."
    )
