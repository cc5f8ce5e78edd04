"""What the rules share: facts about one Program, each worked out when a rule first asks for it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from npulens.checker.dependences import Dependences, Rows, find_dependences
from npulens.checker.hazards import Hazards, left_to_the_kernel
from npulens.checker.ordering import Ordering, Trace
from npulens.checker.spelling import Spelling, spelling_of
from npulens.chips import Chip
from npulens.program import Access, CoreKind, Memory, Mode, Opcode, Pipe, Program
from npulens.program.distinct import distinct_rows
from npulens.program.pairing import Pairing, pair_flags
from npulens.program.regions import Integers, counting, extents_of

Indices = NDArray[np.integer]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Evidence:
    program: Program
    chip: Chip

    @cached_property
    def core_of(self) -> Rows:
        return self.program.core_of()

    @cached_property
    def owner(self) -> Rows:
        """Each operand's instruction."""
        rows = self.program.instructions
        instruction, number = counting(rows["operand_count"].astype(np.int64))
        owner = np.zeros(len(self.program.operands), np.int32)
        owner[rows["first_operand"][instruction] + number] = instruction
        return owner

    @cached_property
    def opcode_of(self) -> NDArray[np.uint8]:
        """Each operand's instruction's."""
        opcodes: NDArray[np.uint8] = self.program.instructions["opcode"][self.owner]
        return opcodes

    @cached_property
    def is_exact(self) -> Mask:
        """By operand: it is data that the instruction really touches."""
        exact = ((self.program.instructions["mode"] & Mode.INDEXED) == 0)[self.owner]
        touches: Mask = (
            exact & (self.opcode_of != Opcode.DCACHE_FLUSH) & (self.program.operands["size_bytes"] > 0)
        )
        return touches

    @cached_property
    def extents(self) -> tuple[Integers, Integers]:
        return extents_of(self.program.operands, self.program.masks)

    @cached_property
    def pairing(self) -> Pairing:
        return pair_flags(self.program)

    @cached_property
    def ordering(self) -> Ordering:
        return Ordering(self.program, self.pairing, self.core_of, self.chip.scalar.queue_depth)

    @cached_property
    def trace(self) -> Trace:
        return self.ordering.trace()

    def precedes(self, first: Indices, second: Indices) -> Mask:
        """For each pair of instructions: the first is certain to have finished when the second starts."""
        order, met = np.argsort(second, kind="stable"), np.empty(len(second), np.bool_)
        met[order] = self.ordering.trace(first[order].astype(np.int32), second[order].astype(np.int32)).met
        return met

    @cached_property
    def dependences(self) -> Dependences:
        return find_dependences(self.program, self.trace.order, self.core_of, self.owner)

    @cached_property
    def flows(self) -> tuple[Integers, Integers]:
        """The operands that write some bytes, and those that go on to read them."""
        earlier, later = self.dependences.earlier, self.dependences.later
        access = self.program.operands["access"]
        flows = (access[earlier] != Access.READ) & (access[later] == Access.READ)
        return earlier[flows].astype(np.int64), later[flows].astype(np.int64)

    @cached_property
    def hazards(self) -> Hazards:
        earlier, later = left_to_the_kernel(
            self.program, self.chip, self.dependences, self.owner, self.core_of
        )
        return Hazards(earlier, later, self.ordering.trace(self.owner[earlier], self.owner[later]).met)

    @cached_property
    def line_of_stack(self) -> Integers:
        """Stacks that end at the same line of the user's source share a number."""
        numbers: dict[object, int] = {}
        return np.array(
            [numbers.setdefault(stack.line, len(numbers)) for stack in self.program.stacks], np.int64
        )

    def lines(self, instructions: Indices) -> Integers:
        return np.take(self.line_of_stack, self.program.instructions["stack"][instructions])

    def once_per_line(self, *instructions: Indices) -> Iterator[tuple[int, int]]:
        """For each combination of source lines in these columns: its first row, and how many it has."""
        first, number = distinct_rows(*map(self.lines, instructions))
        return iter(sorted(zip(first.tolist(), np.bincount(number).tolist(), strict=True)))

    def worst_per_line(self, is_severe: Mask, *instructions: Indices) -> Iterator[tuple[int, int]]:
        """As `once_per_line`, but a severe row speaks for its lines, and those come first."""
        order = np.argsort(~is_severe, kind="stable")
        rows = self.once_per_line(*(each[order] for each in instructions))
        return ((int(order[row]), count) for row, count in rows)

    @cached_property
    def spelling(self) -> Spelling:
        return spelling_of(self.program)

    def verb(self, operand: int) -> str:
        return "read" if self.program.operands["access"][operand] == Access.READ else "write"

    def call(self, instruction: int) -> str:
        if self.program.instructions["opcode"][instruction] == Opcode.SIMT_VF:
            return "SIMT code"
        if Memory.SSBUF in self.program.operands_of(instruction)["memory"]:
            return "Scalar code"
        return self.program.stack_of(instruction).api or self.program.name_of(instruction)

    def place(self, instruction: int) -> str:
        line = self.program.stack_of(instruction).line
        return str(line) if line else f"instruction {instruction}"

    def pipe(self, instruction: int) -> str:
        return Pipe(self.program.instructions["pipe"][instruction]).name

    def core(self, instruction: int) -> str:
        core = self.program.cores[self.core_of[instruction]]
        if len(self.program.cores) == self.program.block_dim:
            return f"block {core['block']}"
        name = "cube core" if core["kind"] == CoreKind.CUBE else f"vector core {core['sub_block']}"
        return f"block {core['block']}'s {name}"

    def bytes_at(self, memory: int, begin: int, end: int) -> str:
        """GM is given within its allocation, since users know offsets and not addresses."""
        if memory == Memory.GM:
            for start, size_bytes in self.program.allocations.tolist():
                if start <= begin < start + size_bytes:
                    return f"bytes {begin - start} to {end - start} of a {size_bytes}-byte allocation in GM"
        return f"bytes {begin} to {end} of {Memory(memory).name}"
