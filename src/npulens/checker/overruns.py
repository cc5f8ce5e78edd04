"""`out-of-bounds` on chip: accesses that leave the buffer that they were meant for."""

from collections.abc import Iterator

import numpy as np

from npulens.checker.evidence import Evidence, Indices, Mask
from npulens.program import (
    NONE,
    REPEAT_BYTES,
    Access,
    CoreKind,
    Finding,
    KernelKind,
    Memory,
    Opcode,
    Severity,
    Stack,
)
from npulens.program.regions import Integers, whole_blocks
from npulens.program.register_ops import RegisterOp
from npulens.program.registers import span_of
from npulens.program.thread_faults import ThreadFault
from npulens.program.threads import ThreadOp

_ENLARGE = "Enlarge the buffer or lower the count."
_MASK = (
    "Nothing else uses those bytes, but a buffer placed there would be overwritten. Mask the last store, or "
    "enlarge the buffer."
)


def past_buffer(evidence: Evidence) -> Iterator[Finding]:
    """The cube works on whole fractals, so running on past a buffer there is often meant."""
    operands, buffers = evidence.program.operands, evidence.program.buffers
    if not len(buffers):
        return
    rows = np.flatnonzero((operands["memory"] != Memory.GM) & evidence.is_exact)
    rows = rows[evidence.opcode_of[rows] != Opcode.SIMT_VF]
    home = operands["buffer"][rows].astype(np.int64)
    # A call on bare pointers names no buffer, nor does a write into another core's memory.
    bare = np.flatnonzero(home == NONE)
    around = _buffer_around(evidence, rows[bare])
    is_meant = (buffers["exposed"][around] != 0) | _is_on_another_core(evidence, rows[bare])
    home[bare] = np.where(is_meant, around, NONE)
    (begin, end), (starts, stops) = (each[rows] for each in evidence.extents), _edges(evidence)
    past = (home != NONE) & ((begin < starts[home]) | (end > stops[home]))
    rows, home = rows[past], home[past]
    spills = _spills_harmlessly(evidence, rows, home)
    tramples = (operands["access"][rows] != Access.READ) & (buffers["queue"][home] != NONE)
    severe = ((operands["memory"][rows] == Memory.UB) | tramples) & ~spills
    for row, count in evidence.worst_per_line(severe, evidence.owner[rows]):
        yield _finding(evidence, rows[row], home[row], _MASK if spills[row] else _ENLARGE, severe[row], count)


def threads_past_buffer(evidence: Evidence) -> Iterator[Finding]:
    """Threads of a hybrid kernel get bare pointers, so a run of bytes belongs to the buffer where it starts.

    One line may also serve two neighbouring buffers, so running on into another is only a warning.
    """
    program, (begin, end) = evidence.program, evidence.extents
    stops, in_ub = _edges(evidence)[1], program.buffers["memory"] == Memory.UB
    if not in_ub.any() or ThreadFault.PAST_VARIABLE in program.thread_faults["fault"]:
        return
    runs = np.flatnonzero((evidence.opcode_of == Opcode.SIMT_VF) & evidence.is_exact)
    is_whole = program.operands["size_bytes"][runs] == end[runs] - begin[runs]
    runs = runs[is_whole & (program.operands["memory"][runs] == Memory.UB)]
    home = _buffer_around(evidence, runs)
    past = (home != NONE) & (stops[home] < end[runs]) & ~np.isin(end[runs], stops[in_ub])
    runs, home = runs[past], home[past]
    severe = end[runs] > stops[in_ub].max()
    for row, count in evidence.worst_per_line(severe, evidence.owner[runs]):
        remedy = "Check the index of the last threads."
        yield _finding(evidence, runs[row], home[row], remedy, severe[row], count)


def _edges(evidence: Evidence) -> tuple[Integers, Integers]:
    """Where each buffer starts, and where its last block ends."""
    buffers = evidence.program.buffers
    starts = buffers["address"].astype(np.int64)
    return starts, starts + whole_blocks(buffers["size_bytes"])


def _is_on_another_core(evidence: Evidence, operands: Indices) -> Mask:
    program = evidence.program
    on_cube = program.cores["kind"][evidence.core_of[evidence.owner[operands]]] == CoreKind.CUBE
    foreign: Mask = (program.operands["memory"][operands] == Memory.UB) == on_cube
    return foreign & (program.kind is KernelKind.MIX)


def _buffer_around(evidence: Evidence, operands: Indices) -> Integers:
    """Of the buffers in which each starts, the one that reaches furthest; or NONE."""
    space = evidence.program.buffers["memory"].astype(np.int64) << 40
    starts, stops = (space + edge for edge in _edges(evidence))
    begin = (evidence.program.operands["memory"][operands].astype(np.int64) << 40) + evidence.extents[0][
        operands
    ]
    order = np.argsort(starts)
    reach = np.maximum.accumulate(stops[order])
    last = np.searchsorted(starts[order], begin, side="right") - 1
    furthest = order[np.searchsorted(reach, reach[last])]
    return np.where((last >= 0) & (begin < reach[last]), furthest, NONE)


def _spills_harmlessly(evidence: Evidence, rows: Indices, home: Integers) -> Mask:
    """A vector function stores whole registers. The rest of its last may land where nothing else is."""
    program, (begin, end), (starts, stops) = evidence.program, evidence.extents, _edges(evidence)
    operands = program.operands
    stores = (evidence.opcode_of == Opcode.SIMD_VF) & (operands["access"] != Access.READ)
    spills: Mask = stores[rows] & (end[rows] <= stops[home] + REPEAT_BYTES)
    for buffer in np.unique(home[spills]):
        own = spills & (home == buffer)
        low, high = stops[buffer], end[rows[own]].max()
        is_claimed = (program.buffers["memory"] == Memory.UB) & (starts < high) & (low < stops)
        is_used = (operands["memory"] == Memory.UB) & (begin < high) & (low < end)
        is_used[rows[own]] = False
        spills[own] = not (is_claimed.any() or is_used.any())
    return spills


def _finding(
    evidence: Evidence, operand: int, home: int, remedy: str, is_severe: bool, count: int
) -> Finding:
    buffer = evidence.program.buffers[home]
    begin, end = (edge[operand] - int(buffer["address"]) for edge in evidence.extents)
    made = evidence.program.stacks[buffer["stack"]]
    message = (
        f"{evidence.call(int(evidence.owner[operand]))} {evidence.verb(operand)}s bytes {begin} to {end} of "
        f"a {buffer['size_bytes']}-byte buffer in {Memory(buffer['memory']).name}"
        f"{f', made at {made.line}' if made.line else ''}. {remedy}"
    )
    stack, *callers = _stacks_of(evidence, operand)
    severity = Severity.ERROR if is_severe else Severity.WARNING
    return Finding("out-of-bounds", severity, message, stack, (*callers, made), count)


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
