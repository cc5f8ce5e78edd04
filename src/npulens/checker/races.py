"""`race`: two accesses to one byte, one of them a write, that nothing orders."""

from collections.abc import Iterator

import numpy as np

from npulens.checker import threads
from npulens.checker.benign import is_benign
from npulens.checker.dependences import MAX_GM_SPANS
from npulens.checker.evidence import Evidence, Mask
from npulens.checker.remedies import remedy
from npulens.program import Finding, Memory, Opcode, Severity
from npulens.program.regions import spans_of
from npulens.program.thread_faults import ThreadFault


def races(evidence: Evidence) -> Iterator[Finding]:
    hazards, owner = evidence.hazards, evidence.owner
    loose = _is_loose(evidence)
    racing = ~hazards.ordered & ~loose[hazards.earlier] & ~loose[hazards.later]
    if len(evidence.program.thread_blocks) and not threads.orders_cores(evidence.program):
        judged = threads.is_judged_by_thread(evidence.program, ThreadFault.BLOCK_RACE)[owner]
        judged &= evidence.program.operands["memory"] == Memory.GM
        racing &= ~(judged[hazards.earlier] & judged[hazards.later])
    earlier, later = hazards.earlier[racing], hazards.later[racing]
    severe = ~is_benign(evidence, earlier, later)
    # Two lines that race both ways, as in a loop, make one finding.
    in_order = evidence.lines(owner[earlier]) <= evidence.lines(owner[later])
    ends = np.where(in_order, owner[earlier], owner[later]), np.where(in_order, owner[later], owner[earlier])
    for row, count in evidence.worst_per_line(severe, *ends):
        operands = _as_written(evidence, int(earlier[row]), int(later[row]))
        first, second = (int(owner[each]) for each in operands)
        message = f"{_what(evidence, *operands)}\n{remedy(evidence, first, second)}"
        severity = Severity.ERROR if severe[row] else Severity.WARNING
        stacks = evidence.program.stack_of(second), (evidence.program.stack_of(first),)
        yield Finding("race", severity, message, *stacks, count)
    if not evidence.dependences.covers_gm:
        message = (
            f"Races in GM were not checked: it is accessed in over {MAX_GM_SPANS:,} pieces. Use a smaller "
            "input."
        )
        yield Finding("not-checked", Severity.WARNING, message)


def _is_loose(evidence: Evidence) -> Mask:
    """By operand: whether it is in GM, and of threads whose footprint there cannot show a race."""
    program = evidence.program
    loose = program.instructions["opcode"] == Opcode.SIMT_VF
    loose[loose] = program.thread_blocks["is_loose"][program.instructions["m"][loose]] != 0
    found: Mask = loose[evidence.owner] & (program.operands["memory"] == Memory.GM)
    return found


def _as_written(evidence: Evidence, earlier: int, later: int) -> tuple[int, int]:
    """Neither happens before the other, so which was met first says nothing of the order meant."""
    first, second = evidence.owner[earlier], evidence.owner[later]
    stacks, core_of = evidence.program.instructions["stack"], evidence.core_of

    def follows(one: int, other: int) -> bool:
        """The core of `one` had already made the call of `other`."""
        return bool((stacks[:one][core_of[:one] == core_of[one]] == stacks[other]).any())

    if core_of[first] == core_of[second]:
        backwards = first > second
    else:
        awaits_data = evidence.verb(earlier) == "read" and earlier not in evidence.flows[1]
        backwards = (awaits_data or follows(first, second)) and not follows(second, first)
    return (later, earlier) if backwards else (earlier, later)


def _what(evidence: Evidence, earlier: int, later: int) -> str:
    first, second = int(evidence.owner[earlier]), int(evidence.owner[later])
    verbs = [evidence.verb(each) for each in (later, earlier)]
    across = evidence.core_of[first] != evidence.core_of[second]
    units = [evidence.core(each) if across else evidence.pipe(each) for each in (second, first)]
    return (
        f"{evidence.call(second)} on {units[0]} {verbs[0]}s {_shared_bytes(evidence, earlier, later)}, which "
        f"{evidence.call(first)} at {evidence.place(first)} {verbs[1]}s on {units[1]}. "
        f"Nothing orders the two ({verbs[0]} after {verbs[1]})."
    )


def _shared_bytes(evidence: Evidence, earlier: int, later: int) -> str:
    """The first stretch that both touch."""
    spans = spans_of(evidence.program.operands[[earlier, later]], evidence.program.masks)
    one, other = spans.operand == 0, spans.operand == 1
    facing = np.searchsorted(spans.end[other], spans.begin[one], side="right").clip(max=other.sum() - 1)
    begin = np.maximum(spans.begin[one], spans.begin[other][facing])
    end = np.minimum(spans.end[one], spans.end[other][facing])
    hit = np.argmax(begin < end)
    return evidence.bytes_at(evidence.program.operands["memory"][later], int(begin[hit]), int(end[hit]))
