"""Program, and the one table of opcodes."""

from npulens.program.finding import Finding, GainBasis, Priority, Severity
from npulens.program.layout import NONE
from npulens.program.opcodes import KIND_OF, OPCODES, Kind, Opcode
from npulens.program.program import Frame, Program, Stack
from npulens.program.vocabulary import (
    DTYPE_BITS,
    PIPE_COUNT,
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
    "DTYPE_BITS",
    "KIND_OF",
    "NONE",
    "OPCODES",
    "PIPE_COUNT",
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
