"""What each instruction costs on a chip, apart from the time that GM takes to answer.

*Occupancy* is how long an instruction keeps the next one on its pipe from starting. *Latency* comes after
that, and delays only what waits for the result. A 64-repeat Add has an occupancy of 64 and a latency of
22: ten in a row take 10 x 64 + 22 cycles, and ten with a wait after each take 10 x (64 + 22).
"""

from math import ceil, isnan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from npulens.chips import Chip
from npulens.errors import InputError
from npulens.jit import hot_loop
from npulens.program import (
    BITS_OF,
    FRACTAL_ROWS,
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
from npulens.sim.banks import Banks, bank_use, make_banks
from npulens.sim.loops import bare_turns
from npulens.sim.machine import COST, NOT_YET
from npulens.sim.tables import COMPILE_ABOVE, gm_side_of, signed_operands, source_of
from npulens.sim.threads import price_threads
from npulens.sim.vector_functions import price_vector_functions

Cycles = NDArray[np.float64]

FRACTAL_ROW_BITS = 256

_IS_COUNTED = np.isin(OPCODES, (Opcode.SCALAR_ACCESS, Opcode.BUFFER_SETUP, Opcode.LIBRARY_CALL))


class _Tariff(NamedTuple):
    """The chip's prices, in tables where NaN stands for something that it cannot do."""

    call_cycles: Cycles  # By origin and opcode.
    repeat_cycles: Cycles  # By opcode, and whether elements are wider than 16 bits.
    fractal_cycles: Cycles
    bytes_per_cycle: Cycles  # By source and destination. A fill has its destination as its source.
    vector_latency_cycles: Cycles  # By opcode.
    loop_cycles: Cycles  # By core: what its loop turns add to each instruction.
    min_vector_cycles: float
    out_of_step_cycles: float
    queue_wait_cycles: float
    cube_head_cycles: float
    cube_latency_cycles: float
    local_head_cycles: float
    local_latency_cycles: float
    nd2nz_row_cycles: float
    l0c_elements_per_cycle: float


def price_instructions(
    program: Program, chip: Chip, is_warm: bool, timing: Table, core_timing: Table
) -> Table:
    """COST for each instruction. It also readies `timing`, and enters bank conflicts in both tables."""
    costs = np.zeros(len(program), COST)
    rows, operands = program.instructions, signed_operands(program)
    tariff, banks = _tariff(program, chip), make_banks(program, chip)
    price_vector_functions(program, chip, costs, timing, core_timing)
    price_threads(program, chip, is_warm, costs, timing, core_timing)
    unknown = _price.select(len(program))(
        rows, operands, program.cores, tariff, banks, costs, timing, core_timing
    )
    if unknown == NONE:
        return costs
    detail = f"on {DType(rows[unknown]['dtype']).name}"
    if costs[unknown]["kind"] == Kind.TRANSFER:
        ends = operands["memory"][[source_of(rows, operands, unknown), rows[unknown]["first_operand"]]]
        detail = f"from {Memory(ends[0]).name} to {Memory(ends[1]).name}"
    raise InputError(
        f"{program.stack_of(unknown).line or program.kernel}: {chip.name} has no timing for "
        f"{program.name_of(unknown)} {detail}, so no prediction can be made."
    )


def fractal_cycles_of(chip: Chip) -> Cycles:
    """By whether HF32 is on, and type."""
    listed = chip.cube.fractal_cycles
    table = np.tile([listed.get(dtype.name, np.nan) for dtype in DType], (2, 1))
    table[1, DType.FP32] = listed.get("HF32", np.nan)
    return table


def _tariff(program: Program, chip: Chip) -> _Tariff:
    vector, cube, transfer = chip.vector, chip.cube, chip.transfer
    # The recording does not say where a core's loop turns were, so they are spread evenly.
    turns_per_instruction = bare_turns(program) / np.maximum(program.cores["instruction_count"], 1)
    extra_latency_cycles = [vector.extra_latency_cycles.get(each.name, 0.0) for each in OPCODES]
    return _Tariff(
        call_cycles=_call_cycles(chip),
        repeat_cycles=np.array([vector.repeat_cycles.get(each.name, (np.nan, np.nan)) for each in OPCODES]),
        fractal_cycles=fractal_cycles_of(chip),
        bytes_per_cycle=_path_rates(chip),
        loop_cycles=turns_per_instruction * chip.scalar.loop_turn_cycles,
        vector_latency_cycles=vector.latency_cycles + np.array(extra_latency_cycles),
        min_vector_cycles=vector.min_occupancy_cycles,
        out_of_step_cycles=vector.out_of_step_cycles,
        queue_wait_cycles=vector.queue_wait_cycles,
        cube_head_cycles=cube.head_cycles,
        cube_latency_cycles=cube.latency_cycles,
        local_head_cycles=transfer.local_head_cycles,
        local_latency_cycles=transfer.local_latency_cycles,
        nd2nz_row_cycles=transfer.nd2nz_row_cycles,
        l0c_elements_per_cycle=transfer.l0c_elements_per_cycle,
    )


def _call_cycles(chip: Chip) -> Cycles:
    unit = chip.scalar
    is_sync = np.isin(KIND_OF, (Kind.SET, Kind.WAIT, Kind.BARRIER))
    table = np.tile(np.where(is_sync, unit.sync_call_cycles, unit.call_cycles), (len(Origin), 1))
    table[Origin.QUEUE, is_sync] = 0
    table[:, np.isin(KIND_OF, (Kind.MARK, Kind.FIXED))] = 0
    table[:, Opcode.SET_MASK] = unit.sync_call_cycles
    table[:, [Opcode.QUEUE_CALL, Opcode.BUFFER_SETUP]] = unit.queue_call_cycles
    table[:, Opcode.SCALAR_ACCESS] = unit.element_cycles
    table[:, Opcode.LIBRARY_CALL] = unit.library_call_cycles
    return table


def _path_rates(chip: Chip) -> Cycles:
    rates = chip.transfer
    table = np.full((len(Memory), len(Memory)), np.nan)
    table[Memory.GM, Memory.UB] = rates.gm_to_ub_bytes_per_cycle
    table[Memory.GM, [Memory.L1, Memory.L0A, Memory.L0B]] = rates.gm_to_l1_bytes_per_cycle
    table[Memory.UB, Memory.GM] = rates.ub_to_gm_bytes_per_cycle
    table[Memory.L1, Memory.GM] = rates.l1_to_gm_bytes_per_cycle
    table[Memory.L0C, Memory.GM] = rates.l0c_to_gm_bytes_per_cycle
    table[Memory.L0C, Memory.L1] = rates.l0c_to_l1_bytes_per_cycle or rates.l0c_to_gm_bytes_per_cycle
    table[[Memory.L1, Memory.L0A], Memory.L0A] = rates.to_l0a_bytes_per_cycle
    table[[Memory.L1, Memory.L0B], Memory.L0B] = rates.to_l0b_bytes_per_cycle
    table[Memory.L1, Memory.L0C] = rates.to_l0b_bytes_per_cycle  # Assumed: no rate is published.
    table[Memory.L1, Memory.L1] = rates.to_l1_bytes_per_cycle
    table[Memory.L1, [Memory.BT, Memory.FB, Memory.L0A_MX, Memory.L0B_MX]] = rates.to_table_bytes_per_cycle
    table[Memory.UB, Memory.UB] = rates.to_ub_bytes_per_cycle
    table[[Memory.L0C, Memory.UB], [Memory.UB, Memory.L0C]] = rates.l0c_to_ub_bytes_per_cycle or np.nan
    table[Memory.L1, Memory.UB] = rates.l1_to_ub_bytes_per_cycle or np.nan
    table[Memory.UB, Memory.L1] = rates.ub_to_l1_bytes_per_cycle or np.nan
    return table


@hot_loop("the cost model", compile_above=COMPILE_ABOVE, allocates=False)
def _price(
    rows: Table,
    operands: Table,
    cores: Table,
    tariff: _Tariff,
    banks: Banks,
    costs: Table,
    timing: Table,
    core_timing: Table,
) -> int:
    """Give the first instruction that has no price, or NONE."""
    for core in range(len(cores)):
        first = int(cores[core]["first_instruction"])
        for index in range(first, first + int(cores[core]["instruction_count"])):
            row, cost = rows[index], costs[index]
            opcode, kind = row["opcode"], int(KIND_OF[row["opcode"]])
            calls = int(row["count"]) if _IS_COUNTED[opcode] else 1
            cost["kind"] = kind
            cost["scalar_cycles"] = (
                calls * tariff.call_cycles[row["origin"], opcode] + tariff.loop_cycles[core]
            )
            timing[index]["end_cycle"], timing[index]["cause"] = NOT_YET, NONE
            if cost["occupancy_cycles"]:  # A model of its own has priced it.
                continue
            occupancy = latency = 0.0
            if kind == Kind.VECTOR.value:
                clean, group_conflict, bank_conflict = _vector_cycles(rows, operands, index, tariff, banks)
                timing[index]["conflict_cycles"] = group_conflict + bank_conflict
                core_timing[core]["group_conflict_cycles"] += group_conflict
                core_timing[core]["bank_conflict_cycles"] += bank_conflict
                occupancy = clean + group_conflict + bank_conflict
                latency = tariff.vector_latency_cycles[opcode]
            elif kind == Kind.TRANSFER.value:
                occupancy, latency = _transfer_cycles(rows, operands, index, tariff)
            elif kind == Kind.CUBE.value:
                occupancy, latency = _mmad_cycles(row, tariff), tariff.cube_latency_cycles
            elif kind == Kind.FIXED.value:
                occupancy = float(row["count"])
            elif kind == Kind.WAIT.value and int(row["origin"]) == Origin.QUEUE.value:
                occupancy = tariff.queue_wait_cycles if int(row["pipe"]) == Pipe.V.value else 0.0
            if isnan(occupancy):
                return index
            if latency and int(row["pipe"]) == Pipe.V.value:
                occupancy = max(occupancy, tariff.min_vector_cycles)
            cost["occupancy_cycles"], cost["latency_cycles"] = occupancy, latency
    return NONE


def _vector_cycles(
    rows: Table, operands: Table, index: int, tariff: _Tariff, banks: Banks
) -> tuple[float, float, float]:
    """Without conflicts, and lost to each of the two kinds."""
    row = rows[index]
    repeats, cycles = int(row["count"]), tariff.repeat_cycles[row["opcode"], int(BITS_OF[row["dtype"]] > 16)]
    if not cycles >= 1:  # Such an opcode counts elements, not repeats of eight blocks.
        return repeats * cycles, 0.0, 0.0
    group_cycles, out_of_step_share = bank_use(rows, operands, index, banks)
    out_of_step_cycles = out_of_step_share * tariff.out_of_step_cycles if cycles == 1 else 0.0
    return repeats * cycles, repeats * max(group_cycles - cycles, 0.0), repeats * out_of_step_cycles


def _mmad_cycles(row: np.void, tariff: _Tariff) -> float:
    mode = int(row["mode"])
    k_bits = int(row["k"]) * BITS_OF[row["dtype"]] / (2 if mode & Mode.SPARSE.value else 1)
    tiles = ceil(row["m"] / FRACTAL_ROWS) * ceil(row["n"] / FRACTAL_ROWS)
    fractal_cycles = tariff.fractal_cycles[int(mode & Mode.HF32.value != 0), row["dtype"]]
    return float(tiles * ceil(k_bits / FRACTAL_ROW_BITS) * fractal_cycles + tariff.cube_head_cycles)


def _transfer_cycles(rows: Table, operands: Table, index: int, tariff: _Tariff) -> tuple[float, float]:
    """Occupancy and latency. For a GM transfer, only what the core's own port needs."""
    row, gm_side = rows[index], gm_side_of(rows, operands, index)
    source, target = operands[source_of(rows, operands, index)], operands[row["first_operand"]]
    size_bytes = int((target if gm_side == NONE else operands[gm_side])["size_bytes"])
    cycles = size_bytes / tariff.bytes_per_cycle[source["memory"], target["memory"]]
    if isnan(cycles):
        return cycles, 0.0
    bursts = float(source["burst_count"]) * float(source["repeat_count"])
    if int(source["memory"]) == Memory.L0C.value:
        cycles = max(cycles, int(row["m"]) * int(row["n"]) / tariff.l0c_elements_per_cycle)
    if int(row["mode"]) & (Mode.ND_TO_NZ.value | Mode.DN_TO_NZ.value):
        cycles += bursts * tariff.nd2nz_row_cycles
    if gm_side != NONE:
        return cycles, 0.0
    if int(row["pipe"]) == Pipe.V.value:
        return max(cycles, bursts), tariff.vector_latency_cycles[row["opcode"]]
    if int(source["memory"]) == Memory.UB.value:
        cycles = max(cycles, bursts)
    return cycles + tariff.local_head_cycles, tariff.local_latency_cycles
