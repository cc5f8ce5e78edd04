"""Findings about SIMT threads.

Their accesses are too many to record, so the runtime judges them as they happen. See
`ascendc/runtime/simt/watch.cpp`.
"""

from collections.abc import Iterator

import numpy as np

from npulens.checker.evidence import Evidence, Mask
from npulens.program import Finding, Memory, Opcode, Program, Severity
from npulens.program.thread_faults import ThreadFault

_RACES = (ThreadFault.WARP_RACE, ThreadFault.BLOCK_RACE, ThreadFault.LANE_RACE)
_ORDERING_CORES = (Opcode.WAIT_CROSS_CORE, Opcode.WAIT_FOR)


def is_judged_by_thread(program: Program, fault: ThreadFault) -> Mask:
    """By instruction: whether it is a block of threads whose footprint can say no more of that fault."""
    seen = program.thread_faults["fault"]
    is_judged = fault in seen or ThreadFault.UNWATCHED not in seen
    found: Mask = (program.instructions["opcode"] == Opcode.SIMT_VF) & is_judged
    return found


def orders_cores(program: Program) -> bool:
    """Then the scalar units may order two calls, which only the rule for instructions can tell."""
    return bool(np.isin(program.instructions["opcode"], _ORDERING_CORES).any())


def thread_faults(evidence: Evidence) -> Iterator[Finding]:
    program = evidence.program
    rows = list(program.thread_faults)
    if rows and orders_cores(program):
        rows = [row for row in rows if row["fault"] != ThreadFault.BLOCK_RACE]
    raced: dict[frozenset[str], Finding] = {}
    for row in (row for kind in _RACES for row in rows if row["fault"] == kind):
        finding = _race(program, row)
        raced.setdefault(
            frozenset(str(program.stacks[row[each]].line) for each in ("stack", "earlier_stack")), finding
        )
    yield from raced.values()
    for row in rows:
        line = str(program.stacks[row["stack"]].line)
        is_explained = row["fault"] == ThreadFault.UNWRITTEN and any(line in lines for lines in raced)
        if row["fault"] not in _RACES and not is_explained:
            yield _single(program, row)


def _thread(program: Program, core: int, thread: int) -> str:
    return f"thread {thread} of block {program.cores['block'][core]}"


def _deed(program: Program, row: np.void) -> str:
    who = _thread(program, row["core"], row["thread"]).capitalize()
    size, in_gm = row["extent_bytes"], row["memory"] == Memory.GM
    whole = f"a {size}-byte allocation in GM" if in_gm else f"a {size}-byte variable in UB"
    whole = whole if in_gm or size or row["fault"] == ThreadFault.PAST_VARIABLE else "UB"
    writes = row["writes"] and row["fault"] != ThreadFault.UNWRITTEN
    return f"{who} {'writes' if writes else 'reads'} byte {row['offset']} of {whole}"


def _race(program: Program, row: np.void) -> Finding:
    earlier = program.stacks[row["earlier_stack"]]
    other = _thread(program, row["earlier_core"], row["earlier_thread"])
    verb = "writes" if row["earlier_writes"] else "reads"
    message = f"{_deed(program, row)}, which {other} {verb} at {earlier.line}. "
    overwrites = row["writes"] and row["earlier_writes"]
    severity = Severity.WARNING if overwrites and row["memory"] == Memory.GM else Severity.ERROR
    if overwrites:
        message += "Either value may be the last. Give each thread its own place, or use an atomic."
    elif row["fault"] == ThreadFault.BLOCK_RACE:
        message += "Nothing orders two blocks. Give each its own range, or use an atomic."
    elif row["fault"] == ThreadFault.WARP_RACE:
        message += "No barrier lies between the two. Put asc_syncthreads() there, or use an atomic."
    else:
        severity = Severity.WARNING
        message += (
            "Only the lockstep of their warp orders the two, so the values here may differ from a board's. "
            "Put asc_threadfence_block() between them, or make the pointer volatile."
        )
    return Finding("race", severity, message, program.stacks[row["stack"]], (earlier,), int(row["count"]))


def _single(program: Program, row: np.void) -> Finding:
    deed = _deed(program, row)
    rule, severity, message = {
        ThreadFault.PAST_ALLOCATION: (
            "out-of-bounds",
            Severity.ERROR,
            f"{deed}. Check the index of the last threads.",
        ),
        ThreadFault.PAST_VARIABLE: (
            "out-of-bounds",
            Severity.ERROR,
            f"{deed}. Check the index and, for an extern array, the launch's size of dynamic UB.",
        ),
        ThreadFault.UNWRITTEN: (
            "uninitialized",
            Severity.WARNING,
            f"{deed}, which no thread of the block has written. On a board it holds whatever was there.",
        ),
        ThreadFault.DROPPED_POLL: (
            "plain-poll",
            Severity.WARNING,
            "This loop waits through a pointer that is not volatile, so a compiler may remove it. The launch "
            "would have hung here, and went on as if it had been removed. "
            "Make the pointer volatile, or take the loop out.",
        ),
        ThreadFault.UNWATCHED: (
            "not-checked",
            Severity.ADVICE,
            f"Only the threads' first {row['extent_bytes']:,} accesses were checked for races and overruns. "
            "Use a smaller input, or raise NPULENS_MAX_WATCHED_ACCESSES.",
        ),
    }[ThreadFault(row["fault"])]
    return Finding(rule, severity, message, program.stacks[row["stack"]], count=int(row["count"]))
