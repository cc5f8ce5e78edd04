"""`redundant-sync`: flags and barriers whose removal creates no race.

Each candidate is all that some source lines issue. It is taken out, the order is traced again, and if every
hazard is still ordered it stays out, so all that are reported can be removed together.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from npulens.checker.evidence import Evidence
from npulens.checker.spelling import FLAG_CALLS, spelling_of_call
from npulens.program import NONE, Finding, Opcode, Origin, Pipe, Severity

MOST_CANDIDATES = 64

_USER_CALLS = ("", *FLAG_CALLS)
"""Synchronisation inside any other call is not the user's to remove."""


@dataclass(frozen=True)
class Removal:
    instructions: NDArray[np.intp]
    finding: Finding


def redundant_syncs(evidence: Evidence) -> Iterator[Finding]:
    return (removal.finding for removal in removable_syncs(evidence))


def removable_syncs(evidence: Evidence) -> Iterator[Removal]:
    hazards = evidence.hazards
    earlier, later = (evidence.owner[each[hazards.ordered]] for each in (hazards.earlier, hazards.later))
    removed = np.zeros(0, np.intp)
    for candidate in _candidates(evidence)[:MOST_CANDIDATES]:
        without = np.r_[removed, candidate]
        if evidence.ordering.trace(earlier, later, without=without, stop_early=True).met.all():
            removed = without
            yield Removal(candidate, _finding(evidence, candidate))


def _candidates(evidence: Evidence) -> list[NDArray[np.intp]]:
    """Barriers come first, since they cost more than the flags that could stand for them."""
    program, rendezvous = evidence.program, evidence.pairing.rendezvous
    rows = program.instructions
    is_sync = np.isin(rows["opcode"], (Opcode.SET_FLAG, Opcode.WAIT_FLAG, Opcode.BARRIER))
    removable = is_sync & program.made_by(_USER_CALLS) & (rows["origin"] == Origin.USER)
    # A barrier that ends the kernel keeps its last stores from overlapping the next one.
    ends = program.cores["first_instruction"].astype(np.int64) + program.cores["instruction_count"] - 1
    removable[ends[ends >= 0]] &= rows["opcode"][ends[ends >= 0]] != Opcode.BARRIER
    # The documentation asks for a flag after a scalar write, though the order of issue seems to be enough.
    removable &= (rows["opcode"] != Opcode.SET_FLAG) | (rows["pipe"] != Pipe.S)
    if program.buffers["exposed"].any():  # The scalar unit may be accessing memory unseen.
        with_scalar = (rows["opcode"] != Opcode.BARRIER) & (
            (rows["pipe"] == Pipe.S) | (rows["peer_pipe"] == Pipe.S)
        )
        removable &= ~with_scalar & (rows["pipe"] != Pipe.ALL)
    syncs = np.flatnonzero(is_sync)
    group = _joined_lines(evidence.lines(syncs), rendezvous[syncs])
    groups = (syncs[group == each] for each in np.setdiff1d(group, group[~removable[syncs]]))
    return sorted(
        groups, key=lambda each: (-int(rows["pipe"][each[0]] == Pipe.ALL), rendezvous[each[0]] != NONE)
    )


def _joined_lines(lines: NDArray[np.int64], rendezvous: NDArray[np.int32]) -> NDArray[np.int64]:
    """One label for all lines whose sets and waits pair with each other."""
    order = np.argsort(rendezvous, kind="stable")
    paired = np.flatnonzero((np.diff(rendezvous[order]) == 0) & (rendezvous[order[1:]] != NONE))
    label = np.arange(lines.max(initial=0) + 1)
    for pair in np.unique(lines[order[paired]] * len(label) + lines[order[paired + 1]]):
        one, other = divmod(pair, len(label))
        label[label == label[other]] = label[one]
    return label[lines]


def _finding(evidence: Evidence, instructions: NDArray[np.intp]) -> Finding:
    program = evidence.program
    first, *others = (int(instructions[row]) for row, _ in evidence.once_per_line(instructions))
    row = program.instructions[first]
    if row["opcode"] == Opcode.BARRIER:
        barrier = spelling_of_call(program.stack_of(first).api).barrier.removesuffix("()")
        subject, remedy, count = barrier.format(pipe=evidence.pipe(first)), "it", len(instructions)
    else:
        pipes = [Pipe(row["pipe"]).name, Pipe(row["peer_pipe"]).name]
        subject = "Flag " + "_".join(pipes if row["opcode"] == Opcode.SET_FLAG else reversed(pipes))
        remedy = f"its sets and waits: {', '.join(map(evidence.place, [first, *others]))}"
        count = len(instructions) // 2
    message = f"{subject} orders nothing that is not ordered without it. Remove {remedy}."
    related = tuple(map(program.stack_of, others))
    return Finding("redundant-sync", Severity.ADVICE, message, program.stack_of(first), related, count)
