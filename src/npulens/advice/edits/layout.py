"""A kernel's on-chip buffers as its operands show them, and moving or resizing them.

A *region* is a queue's buffer, or else a stretch of memory that overlapping operands cover. No operand lies
in two, so each can move alone, whether it came from InitBuffer, a fixed address or a model's tensor.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from npulens.advice.edits.rows import Mask, copied
from npulens.checker import Evidence
from npulens.chips import Chip
from npulens.program import BLOCK_BYTES, NONE, Memory, Program
from npulens.program.layout import BUFFER
from npulens.program.regions import Integers, whole_blocks

_MEMORY_SHIFT = 32
_BANK_CYCLE_BYTES = 512


@dataclass(frozen=True, eq=False)
class Layout:
    """Regions by memory and then address."""

    program: Program
    chip: Chip
    memory: Integers
    begin: Integers
    size_bytes: Integers
    used_bytes: Integers
    """Up to the last byte that any operand touches."""
    buffer: Integers
    """A row of `Program.buffers` that it came from, or NONE."""
    region_of: Integers
    """By operand; NONE in GM."""
    reserved_bytes: Integers
    """By memory: declared, but in no region."""

    def __len__(self) -> int:
        return len(self.begin)

    @property
    def queue(self) -> Integers:
        return np.append(self.program.buffers["queue"], NONE).astype(np.int64)[self.buffer]

    def regions(self, operands: NDArray[np.integer] | Mask) -> Mask:
        """Those that hold any of these operands."""
        found = np.zeros(len(self) + 1, np.bool_)
        found[self.region_of[operands]] = True
        return found[:-1]

    def needed_bytes(self, sizes: Integers) -> Integers:
        """By memory, if the regions had these sizes."""
        return np.bincount(self.memory, sizes, len(Memory)).astype(np.int64) + self.reserved_bytes

    def fits(self, sizes: Integers) -> bool:
        capacities = [self.chip.capacity_bytes(memory) for memory in Memory]
        return bool((self.needed_bytes(sizes) <= capacities).all())

    def placed(self, sizes: Integers) -> Integers:
        """Where regions of these sizes begin: back to back, but in their old banks where there is room."""
        begin = np.zeros(len(self), np.int64)
        for memory in np.unique(self.memory):
            own = self.memory == memory
            gaps = (self.begin[own] - np.r_[0, (self.begin + self.size_bytes)[own][:-1]]) % _BANK_CYCLE_BYTES
            gaps *= self.needed_bytes(sizes)[memory] + gaps.sum() <= self.chip.capacity_bytes(Memory(memory))
            begin[own] = np.cumsum(sizes[own] + gaps) - sizes[own]
        return begin

    def offsets(self) -> Integers:
        """Each on-chip operand's address within its region."""
        begin: Integers = np.append(self.begin, 0)[self.region_of]
        return np.asarray(self.program.operands["address"], np.int64) - begin

    def moved(self, begin: Integers, sizes: Integers, offsets: Integers | None = None) -> Program:
        """The program with its regions at `begin`, and each operand at its offset there."""
        program = copied(self.program)
        program.operands["address"] = np.append(begin, 0)[self.region_of] + (
            self.offsets() if offsets is None else offsets
        )
        program.operands["buffer"] = self.region_of
        buffers = np.zeros(len(self), BUFFER)
        buffers["address"], buffers["size_bytes"], buffers["memory"] = begin, sizes, self.memory
        buffers["queue"], buffers["stack"] = (
            self.queue,
            np.append(self.program.buffers["stack"], 0)[self.buffer],
        )
        # What was reserved stays so, behind the regions.
        rest = np.zeros(len(Memory), BUFFER)
        rest["memory"], rest["size_bytes"], rest["queue"] = list(Memory), self.reserved_bytes, NONE
        np.maximum.at(rest["address"], self.memory, (begin + sizes).astype(np.uint32))
        return replace(
            program, buffers=np.concatenate([buffers, rest[self.reserved_bytes > 0]], dtype=BUFFER)
        )


def layout_of(evidence: Evidence) -> Layout:
    program, buffers = evidence.program, evidence.program.buffers
    on_chip = np.flatnonzero(program.operands["memory"] != Memory.GM)
    space = program.operands["memory"][on_chip].astype(np.int64) << _MEMORY_SHIFT
    first = space + evidence.extents[0][on_chip] // BLOCK_BYTES * BLOCK_BYTES
    last = np.maximum(space + whole_blocks(evidence.extents[1][on_chip]), first + BLOCK_BYTES)
    declared = (buffers["memory"].astype(np.int64) << _MEMORY_SHIFT) + buffers["address"]
    declared_end = declared + buffers["size_bytes"]
    queued = np.flatnonzero((buffers["queue"] != NONE) & (buffers["size_bytes"] > 0))
    begin, end = _joined(np.r_[first, declared[queued]], np.r_[last, declared_end[queued]])

    region = np.searchsorted(begin, first, side="right") - 1
    region_of, used, buffer = np.full(len(program.operands), NONE), begin.copy(), np.full(len(begin), NONE)
    region_of[on_chip], buffer[region] = region, program.operands["buffer"][on_chip]
    buffer[np.searchsorted(begin, declared[queued], side="right") - 1] = queued
    np.maximum.at(used, region, last)

    # A tensor declared over all of a memory is an arena that the kernel divides by hand.
    capacity = np.array([evidence.chip.capacity_bytes(memory) for memory in Memory])[buffers["memory"]]
    held = buffers["size_bytes"] < capacity
    taken, taken_end = _joined(np.r_[begin, declared[held]], np.r_[end, declared_end[held]])
    memory = begin >> _MEMORY_SHIFT
    reserved = np.bincount(taken >> _MEMORY_SHIFT, taken_end - taken, len(Memory)) - np.bincount(
        memory, end - begin, len(Memory)
    )
    address = begin - (memory << _MEMORY_SHIFT)
    return Layout(
        program,
        evidence.chip,
        memory,
        address,
        end - begin,
        used - begin,
        buffer,
        region_of,
        reserved.astype(np.int64),
    )


def _joined(begin: Integers, end: Integers) -> tuple[Integers, Integers]:
    """Overlapping ranges made one."""
    if not len(begin):
        return begin, end
    order = np.argsort(begin)
    begin, end = begin[order], np.maximum.accumulate(end[order])
    opens = np.r_[True, begin[1:] >= end[:-1]]
    return begin[opens], end[np.roll(opens, -1)]
