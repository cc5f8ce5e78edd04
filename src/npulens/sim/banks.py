"""UB bank conflicts, from the addresses and strides of each vector instruction.

A 32-byte block lives in group `(address // 32) % groups`. In one cycle a group serves one read and one
write, so a repeat takes as many cycles as its busiest group has distinct blocks to read, or to write.
Add(z, x, y) with x at 0 and y at 512 reads groups 0-7 twice and takes two cycles a repeat; with y at 768
it reads each of the sixteen groups once and takes one.
"""

from math import gcd
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from npulens.chips import Chip
from npulens.program import BLOCK_BYTES, BLOCKS_PER_REPEAT, NONE, Access, Memory, Mode, Program
from npulens.program.layout import Table

MAX_OPERANDS = 4
"""An instruction with more takes lists of addresses, for which no bank rule is documented."""

_RECENT = np.dtype([("instruction", "i8"), ("group_cycles", "f8"), ("out_of_step_share", "f8")])
_RECENT_PLACES = 1021


class Banks(NamedTuple):
    groups: int
    blocks_per_bank_span: int
    masks: NDArray[np.uint32]
    """By mask and block of the repeat: the bytes in use."""
    reads: NDArray[np.int64]
    """The distinct blocks of the repeat in hand."""
    writes: NDArray[np.int64]
    tally: NDArray[np.int64]
    recent: Table
    """Earlier results, since loops issue the same instruction again and again."""


def make_banks(program: Program, chip: Chip) -> Banks:
    unit, room = chip.vector, MAX_OPERANDS * BLOCKS_PER_REPEAT
    return Banks(
        groups=unit.bank_groups,
        blocks_per_bank_span=max(1, unit.bank_span_bytes // BLOCK_BYTES),
        masks=np.array(program.masks["words"]).view(np.uint32),
        reads=np.zeros(room, np.int64),
        writes=np.zeros(room, np.int64),
        tally=np.zeros(unit.bank_groups, np.int64),
        recent=np.full(_RECENT_PLACES, NONE, _RECENT),
    )


def bank_use(rows: Table, operands: Table, index: int, banks: Banks) -> tuple[float, float]:
    """The busiest group's blocks in a mean repeat, and the share of repeats that are only out of step."""
    row = rows[index]
    first = int(row["first_operand"])
    stop = first + int(row["operand_count"])
    if not (0 < stop - first <= MAX_OPERANDS and row["count"]) or int(row["mode"]) & Mode.INDEXED.value:
        return 1.0, 0.0
    recent = banks.recent[(int(row["stack"]) + int(operands[first]["address"])) % _RECENT_PLACES]
    if recent["instruction"] == NONE or not _is_alike(operands, row, rows[recent["instruction"]]):
        repeats = min(int(row["count"]), _period(operands, first, stop, banks.groups))
        cycles = out_of_step = 0
        for repeat in range(repeats):
            reads = _collect(operands, first, stop, repeat, False, banks, banks.reads)
            writes = _collect(operands, first, stop, repeat, True, banks, banks.writes)
            busiest = max(_busiest(banks.reads, reads, banks), _busiest(banks.writes, writes, banks))
            cycles += busiest
            if busiest == 1 and writes == BLOCKS_PER_REPEAT:
                out_of_step += _is_out_of_step(operands, first, stop, repeat, banks)
        recent["group_cycles"], recent["out_of_step_share"] = cycles / repeats, out_of_step / repeats
    recent["instruction"] = index
    return float(recent["group_cycles"]), float(recent["out_of_step_share"])


def _is_alike(operands: Table, row: np.void, other: np.void) -> bool:
    alike = row["count"] == other["count"] and row["operand_count"] == other["operand_count"]
    for number in range(int(row["operand_count"]) if alike else 0):
        a, b = operands[row["first_operand"] + number], operands[other["first_operand"] + number]
        alike &= a["address"] == b["address"] and a["size_bytes"] == b["size_bytes"]
        alike &= a["burst_stride"] == b["burst_stride"] and a["repeat_stride"] == b["repeat_stride"]
        alike &= a["burst_bytes"] == b["burst_bytes"] and a["burst_count"] == b["burst_count"]
        alike &= a["mask"] == b["mask"] and a["access"] == b["access"]
    return bool(alike)


def _period(operands: Table, first: int, stop: int, groups: int) -> int:
    """After this many repeats every operand is back in the groups where it began."""
    span = step = groups * BLOCK_BYTES
    for operand in range(first, stop):
        step = gcd(step, int(operands[operand]["repeat_stride"]))
    return min(span // step, groups)


def _collect(
    operands: Table,
    first: int,
    stop: int,
    repeat: int,
    written: bool,
    banks: Banks,
    blocks: NDArray[np.int64],
) -> int:
    """List the distinct blocks that one repeat reads, or writes, and give their number."""
    count = 0
    for index in range(first, stop):
        operand = operands[index]
        if (
            int(operand["memory"]) != Memory.UB.value
            or (int(operand["access"]) != Access.READ.value) != written
        ):
            continue
        if repeat >= operand["repeat_count"]:
            continue
        base = int(operand["address"]) + repeat * int(operand["repeat_stride"])
        stride, mask = int(operand["burst_stride"]), int(operand["mask"])
        per_burst = max(1, int(operand["burst_bytes"]) // BLOCK_BYTES)
        used = per_burst * int(operand["burst_count"])
        if mask == NONE:
            used = min(used, -(-int(operand["size_bytes"]) // BLOCK_BYTES))
        for place in range(min(used, BLOCKS_PER_REPEAT)):
            block = (base + place // per_burst * stride) // BLOCK_BYTES + place % per_burst
            if (mask == NONE or banks.masks[mask, place]) and not _is_listed(blocks, count, block):
                blocks[count] = block
                count += 1
    return count


def _is_listed(blocks: NDArray[np.int64], count: int, block: int) -> bool:
    place = 0
    while place < count and blocks[place] != block:
        place += 1
    return place < count


def _busiest(blocks: NDArray[np.int64], count: int, banks: Banks) -> int:
    most = 1
    for place in range(count):
        banks.tally[blocks[place] % banks.groups] = 0
    for place in range(count):
        group = blocks[place] % banks.groups
        banks.tally[group] += 1
        most = max(most, int(banks.tally[group]))
    return most


def _is_out_of_step(operands: Table, first: int, stop: int, repeat: int, banks: Banks) -> bool:
    """Whether a full repeat's writes, already listed, meet a source's banks other than block for block."""
    for source in range(first, stop):
        if _collect(operands, source, source + 1, repeat, False, banks, banks.reads) < BLOCKS_PER_REPEAT:
            continue
        for read in range(BLOCKS_PER_REPEAT):
            for write in range(BLOCKS_PER_REPEAT):
                if read != write and _share_bank(int(banks.reads[read]), int(banks.writes[write]), banks):
                    return True
    return False


def _share_bank(block: int, other: int, banks: Banks) -> bool:
    span = banks.blocks_per_bank_span
    return block // span == other // span and (block - other) % banks.groups == 0
