"""`out-of-bounds` and `capacity`: accesses past their buffer or allocation that still found memory there.

Those that leave memory altogether, and misaligned ones, stop the program as it runs.
"""

from collections.abc import Iterator

import numpy as np

from npulens.checker.evidence import Evidence
from npulens.checker.threads import is_judged_by_thread
from npulens.program import BLOCK_BYTES, NONE, Access, Finding, Memory, Mode, Opcode, Severity, Stack
from npulens.program.regions import whole_blocks
from npulens.program.register_ops import RegisterOp
from npulens.program.registers import span_of
from npulens.program.thread_faults import ThreadFault
from npulens.program.threads import ThreadOp


def _is_exact(evidence: Evidence) -> np.ndarray:
    """By operand: it is data that the instruction really touches."""
    rows = evidence.program.instructions
    exact = ((rows["mode"] & Mode.INDEXED) == 0) & (rows["opcode"] != Opcode.DCACHE_FLUSH)
    touches: np.ndarray = exact[evidence.owner] & (evidence.program.operands["size_bytes"] > 0)
    return touches


def past_allocation(evidence: Evidence) -> Iterator[Finding]:
    """aclrtMalloc rounds a size up to whole blocks, so a copy may run on to the end of the last one."""
    operands, allocations = evidence.program.operands, np.sort(evidence.program.allocations, order="address")
    if not len(allocations):
        return
    judged = is_judged_by_thread(evidence.program, ThreadFault.PAST_ALLOCATION)[evidence.owner]
    rows = np.flatnonzero((operands["memory"] == Memory.GM) & _is_exact(evidence) & ~judged)
    begin, end = (each[rows] for each in evidence.extents)
    starts = allocations["address"].astype(np.int64)
    within = np.searchsorted(starts, begin, side="right") - 1
    past = np.flatnonzero(end > starts[within] + whole_blocks(allocations["size_bytes"])[within])
    for row, count in evidence.once_per_line(evidence.owner[rows[past]]):
        each = past[row]
        index, start = int(evidence.owner[rows[each]]), starts[within[each]]
        message = (
            f"{evidence.call(index)} on {evidence.core(index)} {_verb(evidence, rows[each])} bytes "
            f"{begin[each] - start} to {end[each] - start} of a "
            f"{allocations['size_bytes'][within[each]]}-byte allocation in GM. Check the offset, and "
            "shorten the last tile."
        )
        yield Finding("out-of-bounds", Severity.ERROR, message, evidence.program.stack_of(index), count=count)


def past_buffer(evidence: Evidence) -> Iterator[Finding]:
    """The cube works on whole fractals, so running on past a buffer there is often meant."""
    operands, buffers = evidence.program.operands, evidence.program.buffers
    rows = np.flatnonzero((operands["buffer"] != NONE) & _is_exact(evidence))
    begin, end = (each[rows] for each in evidence.extents)
    start = buffers["address"].astype(np.int64)[operands["buffer"][rows]]
    past = np.flatnonzero(
        (begin < start) | (end > start + whole_blocks(buffers["size_bytes"])[operands["buffer"][rows]])
    )
    for row, count in evidence.once_per_line(evidence.owner[rows[past]]):
        each = past[row]
        operand, index = operands[rows[each]], int(evidence.owner[rows[each]])
        buffer = buffers[operand["buffer"]]
        made = evidence.program.stacks[buffer["stack"]]
        message = (
            f"{evidence.call(index)} {_verb(evidence, rows[each])} bytes {begin[each] - start[each]} to "
            f"{end[each] - start[each]} of a {buffer['size_bytes']}-byte buffer in "
            f"{Memory(operand['memory']).name}{f', made at {made.line}' if made.line else ''}. Enlarge the "
            "buffer or lower the count."
        )
        tramples = operand["access"] != Access.READ and buffer["queue"] != NONE
        tolerable = operand["memory"] != Memory.UB and not tramples
        severity = Severity.WARNING if tolerable else Severity.ERROR
        stack, *callers = _stacks_of(evidence, rows[each])
        yield Finding("out-of-bounds", severity, message, stack, (*callers, made), count)


def threads_past_buffer(evidence: Evidence) -> Iterator[Finding]:
    """Threads of a hybrid kernel get bare pointers, so a run of bytes belongs to the buffer where it starts.

    One line may also serve two neighbouring buffers, so running on into another is only a warning.
    """
    program, (begin, end) = evidence.program, evidence.extents
    buffers = program.buffers[program.buffers["memory"] == Memory.UB]
    rows = (program.instructions["opcode"][evidence.owner] == Opcode.SIMT_VF) & _is_exact(evidence)
    rows &= (program.operands["memory"] == Memory.UB) & (program.operands["size_bytes"] == end - begin)
    runs = np.flatnonzero(rows)
    if not len(buffers) or not len(runs) or ThreadFault.PAST_VARIABLE in program.thread_faults["fault"]:
        return
    starts = buffers["address"].astype(np.int64)
    stops = starts + whole_blocks(buffers["size_bytes"])
    reaches = np.where(starts <= begin[runs, None], stops, 0)
    home, reach = reaches.argmax(axis=1), reaches.max(axis=1)
    past = np.flatnonzero((begin[runs] < reach) & (reach < end[runs]) & ~np.isin(end[runs], stops))
    for row, count in evidence.once_per_line(evidence.owner[runs[past]]):
        run, buffer = runs[past[row]], home[past[row]]
        made = program.stacks[buffers["stack"][buffer]]
        message = (
            f"SIMT code {_verb(evidence, run)} bytes {begin[run] - starts[buffer]} to "
            f"{end[run] - starts[buffer]} of a {buffers['size_bytes'][buffer]}-byte buffer in UB"
            f"{f', made at {made.line}' if made.line else ''}. Check the index of the last threads."
        )
        severity = Severity.WARNING if end[run] <= stops.max() else Severity.ERROR
        stack, *callers = _stacks_of(evidence, run)
        yield Finding("out-of-bounds", severity, message, stack, (*callers, made), count)


def _stacks_of(evidence: Evidence, operand: int) -> tuple[Stack, ...]:
    """The instruction's. For a write by a function that stores to UB on one line only, that comes first."""
    program, index = evidence.program, int(evidence.owner[operand])
    row, stores = program.instructions[index], np.zeros(0, np.uint32)
    if row["opcode"] == Opcode.SIMD_VF:
        steps = program.register_steps[span_of(program.vector_functions[row["m"]])]
        stores = steps["stack"][(steps["op"] >= RegisterOp.VST) & (steps["op"] <= RegisterOp.VSCATTER)]
    elif row["opcode"] == Opcode.SIMT_VF:
        block = program.thread_blocks[row["m"]]
        visits = program.thread_counts[int(block["first_count"]) :][: int(block["site_count"])]
        sites = program.thread_sites[visits["site"]]
        stores = sites["stack"][(sites["memory"] == Memory.UB) & (sites["thread_op"] != ThreadOp.LOAD)]
    lines = {program.stacks[each].line: program.stacks[each] for each in stores}
    is_known = len(lines) == 1 and program.operands["access"][operand] != Access.READ
    return (*lines.values(), program.stack_of(index)) if is_known else (program.stack_of(index),)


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


def _verb(evidence: Evidence, operand: int) -> str:
    return "reads" if evidence.program.operands["access"][operand] == Access.READ else "writes"
