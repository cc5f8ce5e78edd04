"""`mutex-misuse`: on one core, each lock of a mutex must be followed by its unlock before the next lock."""

from collections.abc import Iterator
from enum import IntEnum

import numpy as np

from npulens.checker.evidence import Evidence
from npulens.program import Finding, Mode, Opcode, Pipe, Severity


class MutexRole(IntEnum):
    """The `count` of an instruction with Mode.MUTEX."""

    BLOCKING = 0
    NON_BLOCKING = 1
    LATE_WAIT = 2  # The wait that a non-blocking lock left to its unlock.


def misused_mutexes(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.program.instructions
    calls = np.flatnonzero(rows["mode"] & Mode.MUTEX)
    calls = calls[rows["count"][calls] != MutexRole.LATE_WAIT]
    calls = calls[np.lexsort((rows["event"][calls], evidence.core_of[calls]))]
    own, previous = rows[calls], np.roll(calls, 1)
    unlocks = own["opcode"] == Opcode.SET_FLAG
    pipe = np.where(own["opcode"] == Opcode.SET_REGISTER, own["peer_pipe"], own["pipe"])
    follows = (previous < calls) & (rows["event"][previous] == own["event"])
    follows &= evidence.core_of[previous] == evidence.core_of[calls]
    held = follows & ~np.roll(unlocks, 1)
    misuses = (
        (~unlocks & held, "locks {mutex} while the lock at {lock} still holds it. Unlock it first."),
        (unlocks & ~held, "unlocks {mutex}, which is not locked. Lock it first, on the same pipe."),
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
