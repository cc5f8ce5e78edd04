"""Build a Program from Python, instruction by instruction.

builder = ProgramBuilder("copy")
core = builder.core()
core.emit(Opcode.COPY, Pipe.MTE2, write(Memory.UB, 0, 4096), read(Memory.GM, 0, 4096))
core.flag(Pipe.MTE2, Pipe.V)
program = builder.build()
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from npulens.program.layout import CORE, INSTRUCTION, NONE, OPERAND
from npulens.program.opcodes import Opcode
from npulens.program.operand import Operand, read
from npulens.program.program import Program, Stack
from npulens.program.vocabulary import Access, CoreKind, KernelKind, Memory, Pipe


def write(memory: Memory, address: int, row_bytes: int, rows: int = 1, pitch_bytes: int = 0) -> Operand:
    return read(memory, address, row_bytes, rows, pitch_bytes)._replace(access=Access.WRITE)


def vector(access: Access, address: int, size_bytes: int, block_stride: int = 1) -> Operand:
    """A UB operand of a vector instruction, in repeats of eight blocks."""
    stride, repeats = 32 * block_stride, -(-size_bytes // 256)
    return Operand(address, stride, 8 * stride, 32, 8, repeats, size_bytes, NONE, NONE, Memory.UB, access)


@dataclass
class CoreBuilder:
    kind: CoreKind
    block: int
    sub_block: int
    rows: list[dict[str, int]] = field(default_factory=list)
    operands: list[Operand] = field(default_factory=list)

    def emit(self, opcode: Opcode, pipe: Pipe, *operands: Operand, **columns: int) -> int:
        """Add an instruction with any other `layout.INSTRUCTION` columns, and give its place on this core."""
        place = {"first_operand": len(self.operands), "operand_count": len(operands)}
        self.rows.append({"opcode": opcode, "pipe": pipe, "link": NONE, **place, **columns})
        self.operands += operands
        return len(self.rows) - 1

    def set(self, source: Pipe, target: Pipe, event: int = 0, **columns: int) -> int:
        return self.emit(Opcode.SET_FLAG, source, peer_pipe=target, event=event, **columns)

    def wait(self, source: Pipe, target: Pipe, event: int = 0, **columns: int) -> int:
        return self.emit(Opcode.WAIT_FLAG, target, peer_pipe=source, event=event, **columns)

    def flag(self, source: Pipe, target: Pipe, event: int = 0, **columns: int) -> None:
        """A set and its wait."""
        self.set(source, target, event, **columns)
        self.wait(source, target, event, **columns)


@dataclass
class ProgramBuilder:
    kernel: str
    cores: list[CoreBuilder] = field(default_factory=list)
    stacks: dict[Stack, int] = field(default_factory=lambda: {Stack(()): 0})

    def core(
        self, kind: CoreKind = CoreKind.VECTOR, block: int | None = None, sub_block: int = 0
    ) -> CoreBuilder:
        """Add the next core, by default as a block of its own."""
        self.cores.append(CoreBuilder(kind, len(self.cores) if block is None else block, sub_block))
        return self.cores[-1]

    def stack(self, stack: Stack) -> int:
        """The value of the `stack` column for this call stack."""
        return self.stacks.setdefault(stack, len(self.stacks))

    def build(self, **side_tables: Any) -> Program:
        rows = [row for core in self.cores for row in core.rows]
        instructions = np.zeros(len(rows), INSTRUCTION)
        for column in {column for row in rows for column in row}:
            instructions[column] = [row.get(column, 0) for row in rows]
        cores = np.zeros(len(self.cores), CORE)
        first = first_operand = 0
        for index, core in enumerate(self.cores):
            cores[index] = (first, len(core.rows), core.block, core.kind, core.sub_block, 0)
            instructions["first_operand"][first : first + len(core.rows)] += first_operand
            first += len(core.rows)
            first_operand += len(core.operands)
        operands = np.array([tuple(each) for core in self.cores for each in core.operands], OPERAND)
        kinds = {core.kind for core in self.cores}
        kind = KernelKind[kinds.pop().name] if len(kinds) == 1 else KernelKind.MIX
        blocks = len({core.block for core in self.cores})
        return Program(
            self.kernel, kind, blocks, cores, instructions, operands, tuple(self.stacks), **side_tables
        )
