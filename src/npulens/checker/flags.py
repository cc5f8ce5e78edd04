"""Flags that do not pair up: `deadlock`, `unpaired-flag`, and ids beyond the hardware's."""

from collections.abc import Iterator

import numpy as np

from npulens.checker.evidence import Evidence, Mask
from npulens.program import NONE, Finding, Kind, Mode, Opcode, Origin, Pipe, Severity

EVENT_IDS = 8
_MOST_NAMED = 8


def deadlock(evidence: Evidence) -> Iterator[Finding]:
    """The finding stands at the root: a wait that no set matches, or one of a cycle of waits."""
    blocked = evidence.trace.blocked
    if not len(blocked):
        return
    causes = _Causes(evidence)
    path = [int(blocked[0])]
    while (cause := causes.of(path[-1])) != NONE and cause not in path:
        path.append(cause)
    roots = path[-1:] if cause == NONE else path[path.index(cause) :]
    if cause == NONE:
        lines = [
            f"{_waiting(evidence, roots[0])}, but no set is left to match it.",
            "Give each wait a set on every path to it: check the first and last turns of loops.",
        ]
    else:
        lines = ["These wait for each other: what would end each is issued behind the next."]
        lines += [f"{evidence.place(wait)}: {_waiting(evidence, wait)}." for wait in roots[:_MOST_NAMED]]
    waits = np.r_[roots, blocked]
    distinct = [int(waits[row]) for row, _ in evidence.once_per_line(waits)]
    stuck = [wait for wait in distinct if wait not in roots]
    lines += [
        f"Also stuck, at {evidence.place(wait)}: {_waiting(evidence, wait)}." for wait in stuck[:_MOST_NAMED]
    ]
    first, *others = map(evidence.program.stack_of, distinct)
    count = int(np.count_nonzero(evidence.lines(blocked) == evidence.lines(waits[:1])))
    yield Finding("deadlock", Severity.ERROR, "\n".join(lines), first, tuple(others), count)


class _Causes:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.unsent = evidence.program.kinds() != Kind.WAIT
        self.unsent[evidence.trace.order] = False

    def of(self, wait: int) -> int:
        """The blocked wait that holds back a set which this one needs, or NONE if there is no such set."""
        evidence, rendezvous = self.evidence, self.evidence.pairing.rendezvous
        signals = np.flatnonzero(self.unsent & (rendezvous == rendezvous[wait]))
        if not len(signals):
            return NONE
        blocked, pipe = evidence.trace.blocked, evidence.program.instructions["pipe"]
        ahead = blocked[evidence.core_of[blocked] == evidence.core_of[signals[0]]]
        on_its_pipe = ahead[pipe[ahead] == pipe[signals[0]]]
        return int(on_its_pipe[0] if len(on_its_pipe) else ahead[np.argmin(pipe[ahead])])


def _waiting(evidence: Evidence, wait: int) -> str:
    holder = f"{evidence.call(wait)} holds {evidence.pipe(wait)} of {evidence.core(wait)}"
    return f"{holder}, waiting for {_flag(evidence, wait)}"


def _flag(evidence: Evidence, index: int) -> str:
    row = evidence.program.instructions[index]
    if row["mode"] & Mode.MUTEX:
        return f"mutex {row['event']}"
    own, peer = Pipe(row["pipe"]).name, Pipe(row["peer_pipe"]).name
    names = {
        Opcode.SET_FLAG: f"flag {own}_{peer} with id {row['event']}",
        Opcode.WAIT_FLAG: f"flag {peer}_{own} with id {row['event']}",
        Opcode.WAIT_FOR: "another core",
    }
    return names.get(row["opcode"], f"cross-core flag {row['event']}")


def _is_mutex(evidence: Evidence) -> Mask:
    found: Mask = (evidence.program.instructions["mode"] & Mode.MUTEX) != 0
    return found


def unpaired_flags(evidence: Evidence) -> Iterator[Finding]:
    """A flag left set lets the next kernel's first wait on it fall through."""
    rows, rendezvous = evidence.program.instructions, evidence.pairing.rendezvous
    kinds = evidence.program.kinds()
    awaited = np.zeros(len(evidence.pairing.signals_needed), np.bool_)
    awaited[rendezvous[kinds == Kind.WAIT]] = True
    sets = np.flatnonzero((kinds == Kind.SET) & ~_is_mutex(evidence))
    left = sets[~awaited[rendezvous[sets]]]
    for row, count in evidence.once_per_line(left):
        index = int(left[row])
        message = (
            f"{evidence.call(index)} sets {_flag(evidence, index)}, and the kernel ends with no wait for it."
        )
        rule, severity = "unpaired-flag", Severity.ERROR
        if rows["opcode"][index] == Opcode.SET_CROSS_CORE:
            severity = Severity.WARNING
        if rows["origin"][index] == Origin.QUEUE:
            rule, severity = "queue-misuse", Severity.WARNING
            message += " Give each EnQue one DeQue, and each AllocTensor one FreeTensor."
        else:
            message += " It stays set for the next kernel. Wait for it after the loop, or skip the last set."
        yield Finding(rule, severity, message, evidence.program.stack_of(index), count=count)


def doubled_sets(evidence: Evidence) -> Iterator[Finding]:
    """A flag is one bit, so two sets with no wait issued between them may count as one."""
    rows, rendezvous = evidence.program.instructions, evidence.pairing.rendezvous
    set_of, wait_of = np.full((2, len(evidence.pairing.signals_needed)), NONE, np.int32)
    for table, opcode in ((set_of, Opcode.SET_FLAG), (wait_of, Opcode.WAIT_FLAG)):
        flags = np.flatnonzero((rows["opcode"] == opcode) & ~_is_mutex(evidence))
        table[rendezvous[flags]] = flags
    # The turns of one flag have consecutive numbers.
    early = np.flatnonzero((set_of[:-1] != NONE) & (set_of[1:] != NONE) & (set_of[1:] < wait_of[:-1]))
    first, second = set_of[early], set_of[early + 1]
    same = evidence.core_of[first] == evidence.core_of[second]
    same &= (rows["origin"][first] != Origin.QUEUE) | (rows["origin"][second] != Origin.QUEUE)
    for column in ("pipe", "peer_pipe", "event"):
        same &= rows[column][first] == rows[column][second]
    first, second = first[same], second[same]
    for row, count in evidence.once_per_line(first, second):
        one, other = int(first[row]), int(second[row])
        message = (
            f"{evidence.call(other)} sets {_flag(evidence, other)} again before the set at "
            f"{evidence.place(one)} has been waited for, which is undefined. Use another id; beside queues, "
            "take it from AllocEventID."
        )
        stacks = evidence.program.stack_of(other), (evidence.program.stack_of(one),)
        yield Finding("unpaired-flag", Severity.WARNING, message, *stacks, count)


def event_ids(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.program.instructions
    beyond = np.flatnonzero(
        (rows["opcode"] == Opcode.SET_FLAG) & (rows["event"] >= EVENT_IDS) & ~_is_mutex(evidence)
    )
    for row, count in evidence.once_per_line(beyond):
        index = int(beyond[row])
        message = (
            f"{evidence.call(index)} needs {_flag(evidence, index)}, but the ids end at {EVENT_IDS - 1}. "
        )
        if rows["origin"][index] == Origin.QUEUE:
            message += f"Each buffer in use holds one: keep at most {EVENT_IDS} at a position, or merge some."
        else:
            message += "Reuse an id whose wait has passed."
        yield Finding("capacity", Severity.ERROR, message, evidence.program.stack_of(index), count=count)
