"""`operand-overlap`: a vector instruction whose destination partly covers a source.

Repeats are pipelined, so a repeat may work in place, but must not write what a later one reads.
"""

from collections.abc import Iterator

import numpy as np

from npulens.checker.evidence import Evidence
from npulens.program import BLOCK_BYTES, FUNCTION_CALLS, Access, Finding, Kind, Mode, Opcode, Severity
from npulens.program.distinct import distinct_rows
from npulens.program.regions import counting, distinct_patterns

_READ_AHEAD_REPEATS = 4
_REORDERING = (
    *FUNCTION_CALLS,
    Opcode.VTRANSPOSE,
    Opcode.VNCHWCONV,
    Opcode.VMRGSORT,
    Opcode.VREDUCE,
    Opcode.VREDUCEV2,
)
"""Their repeats are not rows of their operands' patterns."""


def operand_overlap(evidence: Evidence) -> Iterator[Finding]:
    rows, operands, owner = evidence.program.instructions, evidence.program.operands, evidence.owner
    repeating = (evidence.program.kinds() == Kind.VECTOR) & ~np.isin(rows["opcode"], _REORDERING)
    repeating &= (rows["mode"] & Mode.INDEXED) == 0
    source = np.flatnonzero(repeating[owner] & (operands["access"] == Access.READ))
    target = rows["first_operand"][owner[source]]
    begin, end = evidence.extents
    near = (
        (begin[source] < end[target])
        & (begin[target] < end[source])
        & (operands["access"][target] != Access.READ)
    )
    # Copying a row over itself and onwards, to broadcast it, leaves what the later repeats read as it was.
    spreads = (rows["opcode"][owner[source]] == Opcode.VCOPY) & (operands["repeat_stride"][source] == 0)
    near &= ~(spreads & (begin[source] == begin[target]))
    source, target = source[near], target[near]
    first, kind = distinct_rows(
        distinct_patterns(operands[source])[1], distinct_patterns(operands[target])[1]
    )
    illegal = np.array([_clashes(operands[target[row]], operands[source[row]]) for row in first], np.bool_)[
        kind
    ]
    source, target = source[illegal], target[illegal]
    for row, count in evidence.once_per_line(owner[source]):
        index = int(owner[source[row]])
        message = (
            f"{evidence.call(index)} writes bytes {begin[target[row]]} to {end[target[row]]} of UB while it "
            f"reads bytes {begin[source[row]]} to {end[source[row]]}, so the result is undefined. Make the "
            "destination and the source the same, or keep them apart."
        )
        # A short widening in place is as undefined, but the vendor's own samples rely on it.
        in_place = begin[target[row]] == begin[source[row]] and rows["count"][index] <= _READ_AHEAD_REPEATS
        severity = Severity.WARNING if in_place else Severity.ERROR
        yield Finding("operand-overlap", severity, message, evidence.program.stack_of(index), count=count)


def _clashes(target: np.void, source: np.void) -> bool:
    if target["repeat_stride"] == 0 and target["repeat_count"] > 1 and target["address"] == source["address"]:
        return False  # Accumulating into one repeat, which the hardware supports.
    written, write_repeat = _blocks(target)
    read, read_repeat = _blocks(source)
    last_read = np.full(max(written.max(initial=0), read.max(initial=0)) + 1, -1)
    np.maximum.at(last_read, read, read_repeat)
    shifted = target["address"] != source["address"] and target["size_bytes"] == source["size_bytes"]
    return bool(
        (last_read[written] > write_repeat).any() or (shifted and (last_read[written] == write_repeat).any())
    )


def _blocks(operand: np.void) -> tuple[np.ndarray, np.ndarray]:
    """The UB blocks that it touches, and the repeat of each."""
    burst_bytes, bursts = int(operand["burst_bytes"]), int(operand["burst_count"])
    repeats = int(operand["repeat_count"])
    if operand["mask"] >= 0:
        repeat, burst = counting(
            np.full(repeats, min(bursts, -(-int(operand["size_bytes"]) // (repeats * burst_bytes))))
        )
    else:
        repeat, burst = np.divmod(np.arange(-(-int(operand["size_bytes"]) // burst_bytes)), bursts)
    address = (
        int(operand["address"])
        + repeat * int(operand["repeat_stride"])
        + burst * int(operand["burst_stride"])
    )
    return address // BLOCK_BYTES, repeat
