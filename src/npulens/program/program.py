"""Program: what each core issued in one launch, in order. It holds no times."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import PurePath

import numpy as np
from numpy.typing import NDArray

from npulens.program.layout import ALLOCATION, BUFFER, MASK, WRITTEN_RANGE, Table
from npulens.program.opcodes import KIND_OF, OPCODES
from npulens.program.registers import REGISTER_STEP, UNORDERED_LOAD, VECTOR_FUNCTION
from npulens.program.thread_faults import THREAD_FAULT
from npulens.program.threads import THREAD_BLOCK, THREAD_COUNT, THREAD_SITE
from npulens.program.vocabulary import KernelKind


@dataclass(frozen=True, order=True)
class Frame:
    file: str
    line: int
    function: str = field(default="", compare=False)

    def __str__(self) -> str:
        return f"{PurePath(self.file).name}:{self.line}"

    @property
    def place(self) -> str:
        """With the file's whole path."""
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Stack:
    frames: tuple[Frame, ...]
    """In the user's own code, innermost first."""
    api: str = ""
    """The call that the innermost frame made, such as `DataCopy`."""

    @property
    def line(self) -> Frame | None:
        return self.frames[0] if self.frames else None


@dataclass(frozen=True, eq=False)
class Program:
    """The tables' columns are described in `layout`. Instructions are grouped by core, in issue order."""

    kernel: str
    kind: KernelKind
    block_dim: int
    cores: Table
    """By block; within a block, the cube core and then the vector cores."""
    instructions: Table
    operands: Table
    stacks: tuple[Stack, ...]
    labels: tuple[str, ...] = ("",)
    masks: Table = field(default_factory=lambda: np.zeros(0, MASK))
    buffers: Table = field(default_factory=lambda: np.zeros(0, BUFFER))
    allocations: Table = field(default_factory=lambda: np.zeros(0, ALLOCATION))
    written: Table = field(default_factory=lambda: np.zeros(0, WRITTEN_RANGE))
    thread_faults: Table = field(default_factory=lambda: np.zeros(0, THREAD_FAULT))
    vector_functions: Table = field(default_factory=lambda: np.zeros(0, VECTOR_FUNCTION))
    register_steps: Table = field(default_factory=lambda: np.zeros(0, REGISTER_STEP))
    unordered_loads: Table = field(default_factory=lambda: np.zeros(0, UNORDERED_LOAD))
    thread_blocks: Table = field(default_factory=lambda: np.zeros(0, THREAD_BLOCK))
    thread_sites: Table = field(default_factory=lambda: np.zeros(0, THREAD_SITE))
    thread_counts: Table = field(default_factory=lambda: np.zeros(0, THREAD_COUNT))

    def __len__(self) -> int:
        return len(self.instructions)

    def kinds(self) -> NDArray[np.uint8]:
        """Each instruction's `Kind`."""
        return KIND_OF.take(self.instructions["opcode"])

    def core_of(self) -> NDArray[np.int32]:
        """Each instruction's row of `cores`."""
        return np.repeat(np.arange(len(self.cores), dtype=np.int32), self.cores["instruction_count"])

    def cores_of(self, indices: NDArray[np.integer]) -> NDArray[np.int64]:
        """`core_of`, for a few instructions of a long program."""
        return np.searchsorted(self.cores["first_instruction"], indices, side="right") - 1

    def made_by(self, calls: Collection[str]) -> NDArray[np.bool_]:
        """By instruction: whether the user's line made one of these calls."""
        by_stack = np.array([stack.api in calls for stack in self.stacks], np.bool_)
        return by_stack.take(self.instructions["stack"])

    def span_of(self, core: int) -> slice:
        """The instructions of one row of `cores`."""
        first = int(self.cores["first_instruction"][core])
        return slice(first, first + int(self.cores["instruction_count"][core]))

    def operands_of(self, index: int) -> Table:
        row = self.instructions[index]
        return self.operands[row["first_operand"] : row["first_operand"] + row["operand_count"]]

    def stack_of(self, index: int) -> Stack:
        return self.stacks[int(self.instructions["stack"][index])]

    def name_of(self, index: int) -> str:
        row = self.instructions[index]
        return self.labels[int(row["label"])] or OPCODES[int(row["opcode"])].name
