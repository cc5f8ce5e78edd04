"""The rows of a Program's tables. The C++ runtime writes these same bytes, through a generated header.

An operand is a region of one memory: `repeat_count` repeats of `burst_count` bursts of `burst_bytes`.
Add(z, x, y, 200) on halves reads x as two repeats of eight 32-byte blocks, cut short at 400 bytes:

    burst_bytes 32   burst_count 8   burst_stride 32   repeat_count 2   repeat_stride 256   size_bytes 400

Strides run from start to start, in bytes. With a `mask`, each repeat touches only the bytes whose bit is
set, and `size_bytes` is their total. Without one, the region ends after `size_bytes` bytes of the pattern.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Table = NDArray[np.void]

NONE = -1
"""In a column of row numbers: no row."""


def row(*fields: tuple[Any, ...]) -> np.dtype[np.void]:
    return np.dtype(list(fields), align=True)


INSTRUCTION = row(
    ("opcode", "u1"),
    ("pipe", "u1"),  # The Pipe that executes it.
    ("peer_pipe", "u1"),  # The other end of a flag.
    ("origin", "u1"),
    ("dtype", "u1"),  # Of the first source.
    ("result_dtype", "u1"),
    ("event", "u2"),  # A flag's id.
    ("mode", "u4"),
    ("label", "u2"),  # Row of `Program.labels` that names it; 0 leaves the opcode's name.
    ("stack", "u4"),  # Row of `Program.stacks`.
    ("first_operand", "u4"),  # Destinations first, then sources in the order of the call.
    ("operand_count", "u4"),
    ("count", "u4"),  # See the opcode table.
    ("m", "u4"),
    ("k", "u4"),
    ("n", "u4"),
    ("link", "i4"),  # The instruction that a WAIT_FOR waits for.
)

OPERAND = row(
    ("address", "u8"),  # An offset in on-chip memory; for GM, a device address that is the same in every run.
    ("burst_stride", "i8"),
    ("repeat_stride", "i8"),
    ("burst_bytes", "u4"),
    ("burst_count", "u4"),
    ("repeat_count", "u4"),
    ("size_bytes", "u4"),
    ("mask", "i4"),  # Row of `Program.masks`, or NONE.
    ("buffer", "i4"),  # Row of `Program.buffers` that the tensor came from, or NONE.
    ("memory", "u1"),
    ("access", "u1"),
    ("sub_block", "u1"),  # Where a cube core writes into UB: that of which vector core. Otherwise 0.
)

MASK = row(("words", "u8", (4,)))
"""One bit for each of a repeat's 256 bytes, lowest bit first."""

CORE = row(
    ("first_instruction", "u4"),
    ("instruction_count", "u4"),
    ("block", "u4"),  # Logical: there may be more blocks than the chip has cores.
    ("kind", "u1"),
    ("sub_block", "u1"),  # Which of a mix block's vector cores.
    ("loop_turns", "u8"),  # Of the user's own loops, whose arithmetic no instruction shows.
)

BUFFER = row(
    ("address", "u4"),
    ("size_bytes", "u4"),
    ("queue", "i4"),  # Buffers of one queue share a number; NONE outside a queue.
    ("stack", "u4"),  # Where it was made.
    ("memory", "u1"),
    ("exposed", "u1"),  # The kernel took a plain pointer to it, and accesses through that are not recorded.
)
"""An on-chip buffer. Cores that lay out their memory alike share rows."""

ALLOCATION = row(("address", "u8"), ("size_bytes", "u8"))
"""Device memory that was live at the launch."""

WRITTEN_RANGE = row(("address", "u8"), ("size_bytes", "u8"))
"""Device memory that the host, or an earlier launch, had filled by then."""
