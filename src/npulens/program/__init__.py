"""Program, and the one table of opcodes."""

from npulens.program.finding import Finding, GainBasis, Priority, Severity
from npulens.program.layout import NONE
from npulens.program.opcodes import FUNCTION_CALLS, KIND_OF, OPCODES, Kind, Opcode
from npulens.program.program import Frame, Program, Stack
from npulens.program.vocabulary import (
    BITS_OF,
    BLOCK_BYTES,
    BLOCKS_PER_REPEAT,
    DTYPE_BITS,
    FRACTAL_ROWS,
    PIPE_COUNT,
    REPEAT_BYTES,
    Access,
    CoreKind,
    CrossCoreScope,
    DType,
    KernelKind,
    Memory,
    Mode,
    Origin,
    Pipe,
)

__all__ = [
    "BITS_OF",
    "BLOCKS_PER_REPEAT",
    "BLOCK_BYTES",
    "DTYPE_BITS",
    "FRACTAL_ROWS",
    "FUNCTION_CALLS",
    "KIND_OF",
    "NONE",
    "OPCODES",
    "PIPE_COUNT",
    "REPEAT_BYTES",
    "Access",
    "CoreKind",
    "CrossCoreScope",
    "DType",
    "Finding",
    "Frame",
    "GainBasis",
    "KernelKind",
    "Kind",
    "Memory",
    "Mode",
    "Opcode",
    "Origin",
    "Pipe",
    "Priority",
    "Program",
    "Severity",
    "Stack",
]
