"""Sizes that do not fit: of an access to its allocation, a tensor to its memory, and a count to whole blocks.

Accesses that leave memory altogether, and misaligned ones, stop the program as it runs.
"""

from collections.abc import Iterator

import numpy as np

from npulens.checker.evidence import Evidence
from npulens.checker.threads import is_judged_by_thread
from npulens.program import BLOCK_BYTES, Finding, Memory, Opcode, Severity
from npulens.program.regions import whole_blocks
from npulens.program.thread_faults import ThreadFault


def past_allocation(evidence: Evidence) -> Iterator[Finding]:
    """aclrtMalloc rounds a size up to whole blocks, so a copy may run on to the end of the last one."""
    operands, allocations = evidence.program.operands, np.sort(evidence.program.allocations, order="address")
    if not len(allocations):
        return
    judged = is_judged_by_thread(evidence.program, ThreadFault.PAST_ALLOCATION)[evidence.owner]
    rows = np.flatnonzero((operands["memory"] == Memory.GM) & evidence.is_exact & ~judged)
    begin, end = (each[rows] for each in evidence.extents)
    starts = allocations["address"].astype(np.int64)
    within = np.searchsorted(starts, begin, side="right") - 1
    past = np.flatnonzero(end > starts[within] + whole_blocks(allocations["size_bytes"])[within])
    for row, count in evidence.once_per_line(evidence.owner[rows[past]]):
        each = past[row]
        index, start = int(evidence.owner[rows[each]]), starts[within[each]]
        message = (
            f"{evidence.call(index)} on {evidence.core(index)} {evidence.verb(rows[each])}s bytes "
            f"{begin[each] - start} to {end[each] - start} of a "
            f"{allocations['size_bytes'][within[each]]}-byte allocation in GM. Check the offset, and "
            "shorten the last tile."
        )
        yield Finding("out-of-bounds", Severity.ERROR, message, evidence.program.stack_of(index), count=count)


def oversized_tensors(evidence: Evidence) -> Iterator[Finding]:
    """A static tensor is only declared, so this is harmless until the part beyond the end is used."""
    seen = set()
    for buffer in evidence.program.buffers:
        memory, stack = Memory(buffer["memory"]), evidence.program.stacks[buffer["stack"]]
        end = int(buffer["address"]) + int(buffer["size_bytes"])
        reserved_bytes = evidence.chip.ub_reserved_bytes * (memory is Memory.UB)
        capacity = evidence.chip.capacity_bytes(memory) + reserved_bytes
        if end > capacity and stack.line not in seen:
            seen.add(stack.line)
            message = (
                f"This tensor ends at {end / 1024:g} KiB of {memory.name}, but {evidence.chip.name} has "
                f"{capacity / 1024:g} KiB. Its size is in elements, not bytes."
            )
            yield Finding("capacity", Severity.WARNING, message, stack)


def dropped_tails(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.program.instructions
    short = np.flatnonzero((rows["opcode"] == Opcode.COPY) & (rows["k"] > 0))
    for row, count in evidence.once_per_line(short):
        index = int(short[row])
        message = (
            f"{evidence.call(index)} moves whole {BLOCK_BYTES}-byte blocks only, so the last "
            f"{rows['k'][index]} bytes of this count are left out. Round the count up, or use DataCopyPad."
        )
        yield Finding("misaligned", Severity.WARNING, message, evidence.program.stack_of(index), count=count)
