"""`uninitialized`: reading what nothing has written.

Kernels compute on the unused end of a tile all the time, so reading such bytes is only reported when they
reach a store to GM, or when nothing of the operand was written.
"""

from collections.abc import Iterator

import numpy as np

from npulens.checker.evidence import Evidence, Indices, Mask
from npulens.program import BLOCK_BYTES, Access, Finding, Memory, Mode, Opcode, Severity

_MOST_STEPS = 32


def uninitialized_on_chip(evidence: Evidence) -> Iterator[Finding]:
    operands, owner, (begin, end) = evidence.program.operands, evidence.owner, evidence.extents
    unwritten_bytes = evidence.dependences.unwritten_bytes
    reads = np.flatnonzero(unwritten_bytes)
    reads = reads[~_may_be_written_unseen(evidence, reads) & ~_has_overtaken_its_data(evidence, reads)]
    whole = unwritten_bytes[reads] >= np.minimum(operands["size_bytes"][reads], end[reads] - begin[reads])
    in_ub = operands["memory"][reads] == Memory.UB
    stored = _reach_gm(evidence, reads) & in_ub & (whole | (unwritten_bytes[reads] >= 2 * BLOCK_BYTES))
    notable = np.flatnonzero(whole | stored)
    for row, count in evidence.worst_per_line((whole & stored)[notable], owner[reads[notable]]):
        each = notable[row]
        read, index = reads[each], int(owner[reads[each]])
        where = evidence.bytes_at(operands["memory"][read], int(begin[read]), int(end[read]))
        part = "all" if whole[each] else unwritten_bytes[read]
        message = (
            f"{evidence.call(index)} reads {where}, {part} of which were never written"
            f"{', and the result is stored to GM' * bool(stored[each])}. "
            "On a board they hold what an earlier kernel left. Fill them first, or lower the count."
        )
        severity = Severity.ERROR if whole[each] and stored[each] else Severity.WARNING
        yield Finding("uninitialized", severity, message, evidence.program.stack_of(index), count=count)


def _may_be_written_unseen(evidence: Evidence, reads: Indices) -> Mask:
    """Through a plain pointer, or through `tensor(i)` with the value that was there."""
    program, (begin, end) = evidence.program, evidence.extents
    mode = program.instructions["mode"][evidence.owner]
    doubtful = np.flatnonzero(mode & Mode.MAY_WRITE)
    ranges = set(zip(program.operands["memory"][doubtful], begin[doubtful], end[doubtful], strict=True))
    for buffer in program.buffers[program.buffers["exposed"] != 0]:
        ranges.add(
            (buffer["memory"], int(buffer["address"]), int(buffer["address"]) + int(buffer["size_bytes"]))
        )
    unseen: Mask = (mode[reads] & (Mode.INDEXED | Mode.SIGNAL)) != 0
    memory, begin, end = program.operands["memory"][reads], begin[reads], end[reads]
    for where, low, high in ranges if len(reads) else ():
        unseen |= (memory == where) & (begin < high) & (low < end)
    return unseen


def _has_overtaken_its_data(evidence: Evidence, reads: Indices) -> Mask:
    """Another core does write what the line reads, and the race with it is the finding."""
    if not len(reads):
        return np.zeros(0, np.bool_)
    hazards, owner, core_of = evidence.hazards, evidence.owner, evidence.core_of
    earlier, later = hazards.earlier[~hazards.ordered], hazards.later[~hazards.ordered]
    overtakes = np.isin(earlier, reads) & (core_of[owner[earlier]] != core_of[owner[later]])
    return np.isin(evidence.lines(owner[reads]), evidence.lines(owner[earlier[overtakes]]))


def _reach_gm(evidence: Evidence, reads: Indices) -> Mask:
    """Whether each read reaches a store, through instructions that each take all of the last result."""
    operands, owner = evidence.program.operands, evidence.owner
    stores = np.zeros(len(evidence.program), np.bool_)
    if not len(reads):
        return stores[:0]
    stores[owner[(operands["memory"] == Memory.GM) & (operands["access"] != Access.READ)]] = True
    earlier, later = evidence.flows
    flows = operands["size_bytes"][later] == operands["size_bytes"][earlier]
    producer, consumer = owner[earlier[flows]], owner[later[flows]]
    for _ in range(_MOST_STEPS):
        fresh = producer[stores[consumer] & ~stores[producer]]
        if not len(fresh):
            break
        stores[fresh] = True
    return stores[owner[reads]]


def uninitialized_in_gm(evidence: Evidence) -> Iterator[Finding]:
    """An allocation that neither the host nor any kernel has written a byte of, by the time of an access."""
    program, owner = evidence.program, evidence.owner
    operands, starts = program.operands, np.sort(program.allocations["address"])
    if not len(starts):
        return
    in_gm = np.flatnonzero((operands["memory"] == Memory.GM) & (evidence.opcode_of != Opcode.DCACHE_FLUSH))
    allocation = np.searchsorted(starts, operands["address"][in_gm], side="right") - 1
    plain_write = operands["access"][in_gm] == Access.WRITE
    plain_write |= (program.instructions["mode"][owner[in_gm]] & Mode.MAY_WRITE) != 0
    filled = np.zeros(len(starts), np.bool_)
    filled[allocation[plain_write]] = True
    filled[np.searchsorted(starts, program.written["address"], side="right") - 1] = True
    reads = in_gm[~filled[allocation]]
    for row, count in evidence.once_per_line(owner[reads]):
        read, index = reads[row], int(owner[reads[row]])
        where = evidence.bytes_at(Memory.GM, *(int(edge[read]) for edge in evidence.extents))
        verb = "reads" if operands["access"][read] == Access.READ else "accumulates into"
        message = (
            f"{evidence.call(index)} {verb} {where}, which neither the host nor a kernel has written. "
            "aclrtMalloc does not clear memory: use aclrtMemcpy or aclrtMemset first."
        )
        yield Finding("uninitialized", Severity.WARNING, message, program.stack_of(index), count=count)
