"""`mutex-misuse`: on one core, each lock of a mutex must be followed by its unlock before the next lock."""

from collections.abc import Iterator
from enum import IntEnum

import numpy as np

from npulens.checker.evidence import Evidence, Indices
from npulens.program import Finding, Mode, Opcode, Pipe, Severity
from npulens.program.layout import Table


class MutexRole(IntEnum):
    """The `count` of an instruction with Mode.MUTEX."""

    BLOCKING = 0
    NON_BLOCKING = 1
    LATE_WAIT = 2  # The wait that a non-blocking lock left to its unlock.


def _locks_and_unlocks(rows: Table) -> Indices:
    calls = np.flatnonzero(rows["mode"] & Mode.MUTEX)
    return calls.compress(rows["count"][calls] != MutexRole.LATE_WAIT)


def _locking_pipes(calls: Table) -> Indices:
    return np.where(calls["opcode"] == Opcode.SET_REGISTER, calls["peer_pipe"], calls["pipe"])


def mutexes_held(evidence: Evidence, instruction: int) -> list[str]:
    """By its pipe, when it is issued; such as `mutex 3`."""
    rows = evidence.program.instructions
    before = rows[evidence.program.span_of(evidence.core_of[instruction]).start : instruction]
    calls = before[_locks_and_unlocks(before)]
    latest_first = calls[_locking_pipes(calls) == rows["pipe"][instruction]][::-1]
    latest = latest_first[np.unique(latest_first["event"], return_index=True)[1]]
    return [
        f"mutex {each['event']}"
        + ", by a lock that does not block" * int(each["count"] == MutexRole.NON_BLOCKING)
        for each in latest[latest["opcode"] != Opcode.SET_FLAG]
    ]


def misused_mutexes(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.program.instructions
    calls = _locks_and_unlocks(rows)
    calls = calls[np.lexsort((rows["event"][calls], evidence.core_of[calls]))]
    own, previous = rows[calls], np.roll(calls, 1)
    unlocks = own["opcode"] == Opcode.SET_FLAG
    pipe = _locking_pipes(own)
    follows = (previous < calls) & (rows["event"][previous] == own["event"])
    follows &= evidence.core_of[previous] == evidence.core_of[calls]
    held = follows & ~np.roll(unlocks, 1)
    # The outer unlock of a nest is no fault of its own.
    steps = np.where(unlocks, -1, 1)
    depth = np.cumsum(steps) - steps
    is_open = depth > depth[np.maximum.accumulate(np.where(follows, 0, np.arange(len(calls))))]
    misuses = (
        (~unlocks & held, "locks {mutex} while the lock at {lock} still holds it. Unlock it first."),
        (
            unlocks & ~held & ~is_open,
            "unlocks {mutex}, which is not locked. Lock it first, on the same pipe.",
        ),
        (
            unlocks & held & ((pipe != np.roll(pipe, 1)) | (own["count"] != np.roll(own["count"], 1))),
            "unlocks {mutex}, but the lock at {lock} has another pipe or mode. Give both the same.",
        ),
        (
            ~unlocks & ~np.roll(follows, -1),
            "locks {mutex}, and the kernel ends with no unlock, so the next kernel may hang. Unlock it.",
        ),
    )
    for is_misuse, text in misuses:
        wrong = np.flatnonzero(is_misuse)
        for row, count in evidence.once_per_line(calls[wrong]):
            place = wrong[row]
            index, lock = int(calls[place]), int(previous[place])
            mutex = f"mutex {own['event'][place]} on {Pipe(pipe[place]).name}"
            message = f"{evidence.call(index)} {text.format(mutex=mutex, lock=evidence.place(lock))}"
            related = (evidence.program.stack_of(lock),) if held[place] else ()
            stack = evidence.program.stack_of(index)
            yield Finding("mutex-misuse", Severity.ERROR, message, stack, related, count)
