"""Workload: what follows from a Program and the chip's layout alone, whatever the rates and latencies."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from npulens.chips import Chip
from npulens.errors import InputError
from npulens.jit import hot_loop
from npulens.program import KIND_OF, NONE, CoreKind, Kind, Memory, Opcode, Program
from npulens.program.layout import Table
from npulens.program.pairing import Pairing, pair_flags
from npulens.program.unit_flags import leaders_of
from npulens.sim.machine import LINE_BYTES
from npulens.sim.tables import COMPILE_ABOVE, gm_side_of, signed_operands

SHARING_STEP_BYTES = 64 << 10
"""Cores are taken to reach an address together if the bytes they have moved by then agree this closely."""
_STEP_SHIFT = 44

_GM_TRANSFER = np.dtype([("key", "i8"), ("instruction", "i4"), ("core", "i4")])


@dataclass(frozen=True, eq=False)
class Workload:
    program: Program
    pairing: Pairing
    first_cores: NDArray[np.int64]
    """Each block's first row of `Program.cores`, and then the number of rows."""
    resident_blocks: int
    """How many blocks the chip runs at once."""
    sharers: NDArray[np.uint8]
    """For a GM transfer, the cores that use its address at about the same time. Otherwise 0."""
    leaders: NDArray[np.int32]
    """Under the unit flag, the instruction that this one trails through L0C. Otherwise NONE."""
    gm_span_bytes: int
    """From the lowest GM address to the highest."""
    gm_requests: int
    """About how many L2 lines it looks up."""


def describe_workload(program: Program, chip: Chip) -> Workload:
    first_cores = np.append(np.unique(program.cores["block"], return_index=True)[1], len(program.cores))
    resident_blocks = _resident_blocks(program, chip, first_cores)
    transfers = np.empty(len(program), _GM_TRANSFER)
    count, span_bytes, requests = _survey.select(len(program))(
        program.instructions, signed_operands(program), program.cores, transfers
    )
    sharers = np.zeros(len(program), np.uint8)
    most = min(first_cores[resident_blocks], chip.memory.same_address_max_cores, np.iinfo(sharers.dtype).max)
    sharers[transfers["instruction"][:count]] = np.minimum(_count_sharers(transfers[:count]), most)
    pairing, leaders = pair_flags(program), leaders_of(program)
    return Workload(program, pairing, first_cores, resident_blocks, sharers, leaders, span_bytes, requests)


def _resident_blocks(program: Program, chip: Chip, first_cores: NDArray[np.int64]) -> int:
    resident = len(first_cores) - 1
    for kind in CoreKind:
        needed = np.bincount(program.cores["block"][program.cores["kind"] == kind]).max(initial=0)
        if needed > chip.core_count(kind):
            raise InputError(
                f"A block of {program.kernel} needs {needed} {kind.name.lower()} cores, "
                f"but {chip.name} has {chip.core_count(kind)}."
            )
        if needed:
            resident = min(resident, chip.core_count(kind) // int(needed))
    return resident


def _count_sharers(transfers: Table) -> NDArray[np.int64]:
    """For each, the distinct cores among the transfers with its key."""
    order = np.argsort(transfers["key"], kind="stable")
    new_key = np.diff(transfers["key"][order], prepend=NONE) != 0
    new_core = np.diff(transfers["core"][order], prepend=NONE) != 0
    group = np.cumsum(new_key) - 1
    sharers = np.empty(len(transfers), np.int64)
    sharers[order] = np.bincount(group[new_key | new_core])[group]
    return sharers


@hot_loop("the workload survey", compile_above=COMPILE_ABOVE, allocates=False)
def _survey(rows: Table, operands: Table, cores: Table, transfers: Table) -> tuple[int, int, int]:
    """List the GM transfers. Give their number, the GM span and the requests."""
    count = requests = highest = 0
    lowest = 1 << 62
    for core in range(len(cores)):
        first, moved_bytes = int(cores[core]["first_instruction"]), 0
        for index in range(first, first + int(cores[core]["instruction_count"])):
            opcode = int(rows[index]["opcode"])
            is_transfer = int(KIND_OF[opcode]) == Kind.TRANSFER.value
            if not is_transfer and opcode != Opcode.SCALAR_ACCESS.value:
                continue
            side = gm_side_of(rows, operands, index)
            if side == NONE:
                continue
            operand = operands[side]
            address, size_bytes = int(operand["address"]), int(operand["size_bytes"])
            reach_bytes = size_bytes + int(operand["burst_count"]) * abs(int(operand["burst_stride"]))
            reach_bytes += int(operand["repeat_count"]) * abs(int(operand["repeat_stride"]))
            lowest, highest = min(lowest, address), max(highest, address + reach_bytes)
            for later in range(side + 1, int(rows[index]["first_operand"] + rows[index]["operand_count"])):
                if is_transfer and int(operands[later]["memory"]) == Memory.GM.value:
                    highest = max(highest, int(operands[later]["address"]) + reach_bytes)
            requests += int(operand["burst_count"]) + size_bytes // LINE_BYTES
            if is_transfer:
                transfers[count]["key"] = address ^ (moved_bytes // SHARING_STEP_BYTES << _STEP_SHIFT)
                transfers[count]["instruction"], transfers[count]["core"] = index, core
                count, moved_bytes = count + 1, moved_bytes + size_bytes
    return count, max(highest - lowest, 0), requests
