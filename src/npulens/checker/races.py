"""`race`: two accesses to one byte, one of them a write, that nothing orders."""

from collections.abc import Iterator

import numpy as np

from npulens.checker import threads
from npulens.checker.dependences import MAX_GM_SPANS
from npulens.checker.evidence import Evidence
from npulens.program import Access, Finding, Memory, Mode, Opcode, Pipe, Severity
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
    severe = ~_is_mere_overwrite(evidence, earlier, later) & ~_is_within_a_cube_pipe(evidence, earlier, later)
    # Two lines that race both ways, as in a loop, make one finding; its worst case speaks for it.
    worst_first = np.argsort(~severe, kind="stable")
    earlier, later, severe = earlier[worst_first], later[worst_first], severe[worst_first]
    in_order = evidence.lines(owner[earlier]) <= evidence.lines(owner[later])
    ends = np.where(in_order, owner[earlier], owner[later]), np.where(in_order, owner[later], owner[earlier])
    for row, count in evidence.once_per_line(*ends):
        operands = _as_written(evidence, int(earlier[row]), int(later[row]))
        first, second = (int(owner[each]) for each in operands)
        message = f"{_what(evidence, *operands)}\n{_remedy(evidence, first, second)}"
        severity = Severity.ERROR if severe[row] else Severity.WARNING
        stacks = evidence.program.stack_of(second), (evidence.program.stack_of(first),)
        yield Finding("race", severity, message, *stacks, count)
    if not evidence.dependences.covers_gm:
        message = (
            f"Races in GM were not checked: it is accessed in over {MAX_GM_SPANS:,} pieces. Use a smaller "
            "input."
        )
        yield Finding("not-checked", Severity.WARNING, message)


def _is_loose(evidence: Evidence) -> np.ndarray:
    """By operand: whether it is in GM, and of threads whose footprint there cannot show a race."""
    program = evidence.program
    loose = program.instructions["opcode"] == Opcode.SIMT_VF
    loose[loose] = program.thread_blocks["is_loose"][program.instructions["m"][loose]] != 0
    found: np.ndarray = loose[evidence.owner] & (program.operands["memory"] == Memory.GM)
    return found


def _as_written(evidence: Evidence, earlier: int, later: int) -> tuple[int, int]:
    """Blocks run here one after another, so which access came first says nothing of the order meant."""
    first, second = evidence.owner[earlier], evidence.owner[later]
    stacks, core_of = evidence.program.instructions["stack"], evidence.core_of

    def follows(one: int, other: int) -> bool:
        """The core of `one` had already made the call of `other`."""
        return bool((stacks[:one][core_of[:one] == core_of[one]] == stacks[other]).any())

    backwards = core_of[first] != core_of[second] and follows(first, second) and not follows(second, first)
    return (later, earlier) if backwards else (earlier, later)


def _is_mere_overwrite(evidence: Evidence, earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
    """Two writes that do no harm in either order: one pipe's own, or two cores' with the same values."""
    first, second = evidence.owner[earlier], evidence.owner[later]
    rows, access = evidence.program.instructions, evidence.program.operands["access"]
    same_core = evidence.core_of[first] == evidence.core_of[second]
    same_values = ((rows["mode"][first] | rows["mode"][second]) & Mode.OVERWRITES) == 0
    harmless = np.where(same_core, rows["pipe"][first] == rows["pipe"][second], same_values)
    overwrite: np.ndarray = harmless & (access[earlier] == access[later])
    return overwrite


def _is_within_a_cube_pipe(evidence: Evidence, earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
    """The documentation asks for a barrier there, but the vendor's own samples do without."""
    first, second = evidence.owner[earlier], evidence.owner[later]
    pipe = evidence.program.instructions["pipe"]
    same_lane = (evidence.core_of[first] == evidence.core_of[second]) & (pipe[first] == pipe[second])
    within: np.ndarray = same_lane & np.isin(pipe[first], (Pipe.M, Pipe.FIX))
    return within


def _what(evidence: Evidence, earlier: int, later: int) -> str:
    operands = evidence.program.operands
    first, second = int(evidence.owner[earlier]), int(evidence.owner[later])
    verbs = ["read" if operands["access"][each] == Access.READ else "write" for each in (later, earlier)]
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


def _remedy(evidence: Evidence, first: int, second: int) -> str:
    source, target = evidence.pipe(first), evidence.pipe(second)
    after, before = evidence.place(first), evidence.place(second)
    cores = evidence.program.cores[evidence.core_of[[first, second]]]
    if cores["block"][0] != cores["block"][1]:
        if _only_writes_gm(evidence, first) and _only_writes_gm(evidence, second):
            return (
                "Two cores write one range. Check each block's offset and tail length, or use SetAtomicAdd."
            )
        return f"Call SyncAll() after {after} and before {before}, or give each block a range of its own."
    if evidence.core_of[first] != evidence.core_of[second]:
        mode = 1 if cores["kind"][0] == cores["kind"][1] else 2
        return (
            f"Put CrossCoreSetFlag<{mode}, PIPE_{source}>(id) after {after} and CrossCoreWaitFlag(id) "
            f"before {before}."
        )
    if source == target:
        return (
            f"{target} may start one instruction before the last has ended. Put "
            f"PipeBarrier<PIPE_{target}>() between them."
        )
    event = f"<HardEvent::{source}_{target}>(id)"
    return f"Put SetFlag{event} after {after} and WaitFlag{event} before {before}."


def _only_writes_gm(evidence: Evidence, instruction: int) -> bool:
    operands = evidence.program.operands_of(instruction)
    return bool((operands["access"][operands["memory"] == Memory.GM] != Access.READ).all())
