"""Scalar writes to GM. They stay in the core's data cache, and leave it a whole line at a time."""

from collections.abc import Iterator

import numpy as np

from npulens.checker.evidence import Evidence, Indices
from npulens.program import Access, Finding, Memory, Mode, Opcode, Pipe, Severity
from npulens.program.regions import counting, spans_of

LINE_BYTES = 64
_FLUSH = "DataCacheCleanAndInvalid"


def _cached_writes(evidence: Evidence) -> Indices:
    rows, operands = evidence.program.instructions, evidence.program.operands
    cached = (rows["opcode"] == Opcode.SCALAR_ACCESS) & ((rows["mode"] & Mode.DCACHE_BYPASS) == 0)
    return np.flatnonzero(
        cached[evidence.owner] & (operands["memory"] == Memory.GM) & (operands["access"] != Access.READ)
    )


def _lines_of(evidence: Evidence, writes: Indices) -> tuple[Indices, Indices]:
    """Each write once for each cache line that it dirties, and that line."""
    spans = spans_of(evidence.program.operands[writes], evidence.program.masks)
    first = spans.begin // LINE_BYTES
    span, number = counting((spans.end - 1) // LINE_BYTES - first + 1)
    return writes[spans.operand[span]], first[span] + number


def _unflushed(evidence: Evidence) -> Indices:
    """The writes with a line that their core does not flush afterwards."""
    program, owner, core_of = evidence.program, evidence.owner, evidence.core_of
    rows = program.instructions
    writes, lines = _lines_of(evidence, _cached_writes(evidence))
    flushes = np.flatnonzero(rows["opcode"] == Opcode.DCACHE_FLUSH)
    whole, single = flushes[rows["operand_count"][flushes] == 0], flushes[rows["operand_count"][flushes] > 0]
    last_whole = np.full(len(program.cores), -1)
    np.maximum.at(last_whole, core_of[whole], whole)
    flushed_lines = program.operands["address"][rows["first_operand"][single]].astype(np.int64) // LINE_BYTES
    keys = np.r_[lines, flushed_lines] * len(program.cores) + core_of[np.r_[owner[writes], single]]
    distinct, key = np.unique(keys, return_inverse=True)
    last_single = np.full(len(distinct), -1)
    np.maximum.at(last_single, key[len(lines) :], single)
    last_flush = np.maximum(last_whole[core_of[owner[writes]]], last_single[key[: len(lines)]])
    return np.unique(writes[last_flush < owner[writes]])


def unflushed_writes(evidence: Evidence) -> Iterator[Finding]:
    """An error if another core, or a copy, reads the value; else it may still be written back at the end."""
    writes, owner, program = _unflushed(evidence), evidence.owner, evidence.program
    if not len(writes):
        return
    earlier, later = evidence.flows
    seen = np.isin(earlier, writes)
    writer, reader = owner[earlier[seen]], owner[later[seen]]
    elsewhere = (evidence.core_of[writer] != evidence.core_of[reader]) | (
        program.instructions["pipe"][reader] != Pipe.S
    )
    readers = dict(zip(evidence.lines(writer[elsewhere]).tolist(), reader[elsewhere].tolist(), strict=True))
    for row, count in evidence.once_per_line(owner[writes]):
        index = int(owner[writes[row]])
        stack, read = program.stack_of(index), readers.get(int(evidence.lines(np.array([index]))[0]))
        message = f"{evidence.call(index)} writes GM through the data cache, and the core never flushes it"
        if read is None:
            message += f". Call {_FLUSH} after it, or the value may not reach GM."
            yield Finding("unflushed-write", Severity.WARNING, message, stack, count=count)
        else:
            message += (
                f", so {evidence.call(read)} at {evidence.place(read)} may get the old value. Call {_FLUSH} "
                "between."
            )
            yield Finding("unflushed-write", Severity.ERROR, message, stack, (program.stack_of(read),), count)


def shared_lines(evidence: Evidence) -> Iterator[Finding]:
    """Two cores that dirty one line each write all of it back, and the later undoes the earlier."""
    writes = _cached_writes(evidence)
    writes = writes[(evidence.program.instructions["mode"][evidence.owner[writes]] & Mode.INDEXED) == 0]
    writes, lines = _lines_of(evidence, writes)
    order = np.argsort(lines, kind="stable")
    writer, lines = evidence.owner[writes[order]], lines[order]
    clash = np.flatnonzero((lines[1:] == lines[:-1]) & (np.diff(evidence.core_of[writer]) != 0))
    if not len(clash):
        return
    # Cores may take turns at a line, if each flushes it and they are synchronised.
    place = np.zeros(len(evidence.program), np.int32)
    place[evidence.trace.order] = np.arange(len(evidence.trace.order))
    swap = place[writer[clash]] > place[writer[clash + 1]]
    first, second = writer[clash + swap], writer[clash + ~swap]
    racing = np.flatnonzero(~evidence.precedes(first, second))
    for row, count in evidence.once_per_line(first[racing], second[racing]):
        one, other, start = (
            int(first[racing[row]]),
            int(second[racing[row]]),
            int(lines[clash[racing[row]]]) * LINE_BYTES,
        )
        message = (
            f"{evidence.core(one).capitalize()} and {evidence.core(other)} both write, with the scalar "
            f"unit, into the cache line at {evidence.bytes_at(Memory.GM, start, start + LINE_BYTES)}. Each "
            f"writes the whole line back, so one's values are lost. Keep their outputs {LINE_BYTES} bytes "
            "apart, or use DataCopyPad."
        )
        stacks = evidence.program.stack_of(other), (evidence.program.stack_of(one),)
        yield Finding("shared-cache-line", Severity.ERROR, message, *stacks, count)
