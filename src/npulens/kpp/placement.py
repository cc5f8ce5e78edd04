"""Addresses for a model's tensors, the regions that its instructions touch, and whether they fit.

Each core's buffers lie back to back in order of creation, as InitBuffer would put them. A script may make new
tensors for ever, so addresses wrap around, and only those in use at one time count against the capacity.
"""

from math import prod

import numpy as np

from npulens.chips import Chip
from npulens.kpp.form import Form
from npulens.kpp.layout import REGISTERS, Layout
from npulens.kpp.steps import Accesses, Column, Steps
from npulens.program import (
    BLOCK_BYTES,
    BLOCKS_PER_REPEAT,
    NONE,
    Access,
    Finding,
    Kind,
    Memory,
    Opcode,
    Severity,
    Stack,
)
from npulens.program.layout import OPERAND, Table
from npulens.program.operand import Operand, read

_ALIGNMENT_BYTES = {"GM": 512, "L0A": 512, "L0B": 512, "L0C": 64, "BT": 64, "FB": 128}
_NOWHERE = len(Memory)


class Placement:
    def __init__(self, steps: Steps, accesses: Accesses, chip: Chip) -> None:
        self.steps, self.accesses, self.chip = steps, accesses, chip
        count = len(accesses.buffer_numbers)
        self.size_bytes = np.zeros(count, np.int64)
        np.maximum.at(self.size_bytes, accesses.buffer, accesses.column(_buffer_bytes, np.int64))
        self.memory = np.zeros(count, np.int32)
        self.memory[accesses.buffer] = accesses.column(_memory_number, np.int32)
        self.capacity_bytes = np.array([*map(chip.capacity_bytes, Memory), np.iinfo(np.int64).max])

    def operands(self, chosen: Column) -> Table:
        """The rows of `Program.operands` for the chosen accesses."""
        accesses = self.accesses
        use, offset = accesses.use[chosen], accesses.offset[chosen].astype(np.int64)
        layouts = [form.operands[slot] for form, slot in accesses.uses]
        tiling = np.array([_fractal_tiling(layout) for layout in layouts], np.int64).reshape(-1, 3)
        tiled = np.flatnonzero((tiling[:, 0] > 0)[use])
        rows, columns, width = tiling[use[tiled]].T
        matrix, within = np.divmod(offset[tiled], rows * columns)
        row, column = np.divmod(within, columns)
        offset[tiled] = (matrix * columns + column // width * width) * rows + row * width
        offset = offset * np.array([layout.bits for layout in layouts], np.int64)[use] // 8
        offset += self._addresses()[accesses.buffer[chosen]]
        operands = np.array([tuple(_region(form, slot)) for form, slot in accesses.uses], OPERAND).take(use)
        operands["address"] = offset
        return operands

    def _addresses(self) -> Column:
        core = np.zeros(len(self.memory), np.int32)
        core[self.accesses.buffer] = self.steps.core[self.accesses.step]
        space = np.where(self.memory == Memory.GM, 0, core * (_NOWHERE + 1) + self.memory)
        order = np.argsort(space, kind="stable")
        size, capacity = self.size_bytes[order], self.capacity_bytes[self.memory[order]]
        start = np.cumsum(size) - size
        start = (start - start[np.searchsorted(space[order], space[order])]) % capacity
        addresses: Column = np.empty_like(start)
        addresses[order] = np.where(start + size > capacity, 0, start)
        return addresses

    def overflows(self) -> list[Finding]:
        """For each memory, the first step at which the tensors in use on one core exceed it."""
        accesses, cores = self.accesses, len(self.steps.core_names)
        copy = accesses.buffer.astype(np.int64) * cores
        copy += np.where(self.memory[accesses.buffer] == Memory.GM, 0, self.steps.core[accesses.step])
        order = np.argsort(copy, kind="stable")
        copy = copy[order]
        first = np.flatnonzero(np.diff(copy, prepend=-1))
        last = np.flatnonzero(np.diff(copy, append=-1))
        buffer, core = np.divmod(copy[first], cores)
        born, dies = accesses.step[order[first]], accesses.step[order[last]]
        findings = []
        for memory in Memory:
            own = self.memory[buffer] == memory
            size, moment = self.size_bytes[buffer[own]], core[own] * len(self.steps)
            if size.sum() <= self.capacity_bytes[memory]:
                continue
            moments = np.concatenate(((moment + born[own]) * 2, (moment + dies[own]) * 2 + 1))
            by_time = np.argsort(moments, kind="stable")
            in_use = np.cumsum(np.concatenate((size, -size))[by_time])
            over = np.flatnonzero(in_use > self.capacity_bytes[memory])
            if len(over):
                step = int(moments[by_time[over[0]]] // 2 % len(self.steps))
                findings.append(self._overflow(memory, step, int(in_use.max())))
        return findings

    def _overflow(self, memory: Memory, step: int, peak_bytes: int) -> Finding:
        message = (
            f"The tensors in use exceed the capacity of {memory.name} here: "
            f"they reach {peak_bytes / 1024:.10g} KiB, but {self.chip.name} has "
            f"{self.capacity_bytes[memory] / 1024:.10g} KiB. Use smaller tiles."
        )
        return Finding("capacity", Severity.WARNING, message, Stack((self.steps.line_of(step),)))


def is_operand(form: Form, slot: int) -> bool:
    """Whether the hardware's instruction reads or writes this tensor as such."""
    if form.opcode == Opcode.MMAD and slot == len(form.operands) - 1:
        return form.operands[slot].memory == "BT"
    scalar = form.opcode == Opcode.VECTORDUP and slot > 0
    return not (scalar or form.in_registers or form.operands[slot].memory == REGISTERS)


def _memory_number(layout: Layout) -> int:
    return _NOWHERE if layout.memory == REGISTERS else Memory[layout.memory]


def _buffer_bytes(layout: Layout) -> int:
    alignment = _ALIGNMENT_BYTES.get(layout.memory, BLOCK_BYTES)
    return -(-prod(layout.frame) * layout.bits // (8 * alignment)) * alignment


def _fractal_tiling(layout: Layout) -> tuple[int, int, int]:
    """For a block of an NZ matrix in GM: the matrix's rows and columns, and the columns in one stripe."""
    if layout.memory == "GM" and layout.format in ("NZ", "FRACTAL_NZ") and layout.elements and layout.bits:
        width = 8 * BLOCK_BYTES // layout.bits
        if len(layout.shape) == 2 <= len(layout.frame) and layout.strides == (layout.frame[-1], 1):
            rows, columns = layout.frame[-2:]
            if columns % width == layout.shape[1] % width == 0:
                return rows, columns, width
    return 0, 0, 0


def _region(form: Form, slot: int) -> Operand:
    layout = form.operands[slot]
    memory = Memory(_memory_number(layout) % _NOWHERE)
    if form.opcode.kind == Kind.VECTOR:
        region = _vector_region(layout.size_bytes, form.count)
    elif form.opcode.kind == Kind.TRANSFER and layout.size_bytes != form.amount:
        region = read(memory, 0, form.amount)  # Into the front of a larger tensor.
    else:
        region = _strided_region(memory, layout, by_rows=bool(form.mode) and memory == Memory.GM)
    return region._replace(access=Access.WRITE if slot < form.outputs else Access.READ)


def _vector_region(size_bytes: int, repeats: int) -> Operand:
    """An operand with less than a block for each repeat is broadcast, or is the result of a reduction."""
    blocks = min(max(-(-size_bytes // (BLOCK_BYTES * repeats)), 1), BLOCKS_PER_REPEAT)
    stride = blocks * BLOCK_BYTES if size_bytes > (repeats - 1) * BLOCK_BYTES else 0
    return Operand(
        0, BLOCK_BYTES, stride, BLOCK_BYTES, blocks, repeats, size_bytes, NONE, NONE, Memory.UB, Access.READ
    )


def _strided_region(memory: Memory, layout: Layout, by_rows: bool) -> Operand:
    """Contiguous axes merge into one burst, unless a change of format goes row by row."""
    rows, _, width = _fractal_tiling(layout)
    axes = list(zip(layout.shape, layout.strides, strict=True))
    if rows:
        axes = [(layout.shape[1] // width, rows * width), (layout.shape[0] * width, 1)]
    elif memory == Memory.GM and axes and axes[-1][1] * layout.bits < 8 * BLOCK_BYTES:
        axes[-1] = (prod(axes[-1]), 1)  # A transfer cannot skip less than a block, so it reads the gaps too.
    runs = [(1, 1)]
    for place, (length, stride) in enumerate(reversed(axes)):
        count, step = runs[-1]
        if length != 1 and stride == count * step and not (by_rows and place and len(runs) == 1):
            runs[-1] = (count * length, step)
        elif length != 1:
            runs.append((length, stride))
    (burst, _), (bursts, pitch), (_, repeat_pitch), *_ = [*runs, (1, 0), (1, 0)]
    bits = layout.bits
    return read(memory, 0, -(-burst * bits // 8), bursts, pitch * bits // 8)._replace(
        repeat_count=prod(length for length, _ in runs[2:]),
        repeat_stride=repeat_pitch * bits // 8,
        size_bytes=min(-(-prod(length for length, _ in runs) * bits // 8), np.iinfo(np.uint32).max),
    )
