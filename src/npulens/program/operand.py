"""One operand, for code that writes a Program's rows from Python."""

from typing import NamedTuple

from npulens.program.layout import NONE
from npulens.program.vocabulary import Access, Memory


class Operand(NamedTuple):
    """One row of `layout.OPERAND`."""

    address: int
    burst_stride: int
    repeat_stride: int
    burst_bytes: int
    burst_count: int
    repeat_count: int
    size_bytes: int
    mask: int
    buffer: int
    memory: int
    access: int
    sub_block: int = 0


def read(memory: Memory, address: int, row_bytes: int, rows: int = 1, pitch_bytes: int = 0) -> Operand:
    size_bytes = row_bytes * rows
    pitch_bytes = pitch_bytes or row_bytes
    return Operand(address, pitch_bytes, 0, row_bytes, rows, 1, size_bytes, NONE, NONE, memory, Access.READ)
