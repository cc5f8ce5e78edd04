"""Races that do no harm whichever side comes first, and so are only warnings."""

import numpy as np

from npulens.checker.evidence import Evidence, Indices, Mask
from npulens.program import NONE, Access, Kind, Memory, Mode, Pipe
from npulens.program.regions import distinct_patterns

_NEIGHBOURS = range(-2, 3)
"""From a core to each that may be in its block."""


def is_benign(evidence: Evidence, earlier: Indices, later: Indices) -> Mask:
    """For each pair of racing operands."""
    if not len(earlier):
        return np.zeros(0, np.bool_)
    benign = _is_mere_overwrite(evidence, earlier, later) | _is_within_a_cube_pipe(evidence, earlier, later)
    operands, core = evidence.program.operands, evidence.core_of[evidence.owner]
    reads_first = operands["access"][earlier] == Access.READ
    read, write = np.where(reads_first, earlier, later), np.where(reads_first, later, earlier)
    shared = (operands["access"][read] == Access.READ) & (operands["memory"][read] == Memory.GM)
    shared &= core[read] != core[write]
    if shared.any():
        read, write = read[shared], write[shared]
        benign[shared] = _is_unused_peek(evidence, read, write) | _is_written_twice(evidence, read, write)
    return benign


def _is_mere_overwrite(evidence: Evidence, earlier: Indices, later: Indices) -> Mask:
    """Two writes: one pipe's own, or two cores' with the same values."""
    first, second = evidence.owner[earlier], evidence.owner[later]
    rows, operands = evidence.program.instructions, evidence.program.operands
    same_core = evidence.core_of[first] == evidence.core_of[second]
    same_values = ((rows["mode"][first] | rows["mode"][second]) & Mode.OVERWRITES) == 0
    harmless = np.where(same_core, rows["pipe"][first] == rows["pipe"][second], same_values)
    overwrite: Mask = harmless & (operands["access"][earlier] == operands["access"][later])
    return overwrite


def _is_within_a_cube_pipe(evidence: Evidence, earlier: Indices, later: Indices) -> Mask:
    """The documentation asks for a barrier there, but the vendor's own samples do without."""
    first, second = evidence.owner[earlier], evidence.owner[later]
    pipe = evidence.program.instructions["pipe"]
    same_lane = (evidence.core_of[first] == evidence.core_of[second]) & (pipe[first] == pipe[second])
    within: Mask = same_lane & np.isin(pipe[first], (Pipe.M, Pipe.FIX))
    return within


def _is_unused_peek(evidence: Evidence, read: Indices, write: Indices) -> Mask:
    """A copy of what other cores are updating atomically, into a buffer that nothing goes on to read."""
    program, reader = evidence.program, evidence.owner[read]
    buffer = program.operands["buffer"][program.instructions["first_operand"][reader]]
    is_hidden = np.append(program.buffers["exposed"] == 0, False)[buffer]
    peek: Mask = (program.operands["access"][write] == Access.ATOMIC) & is_hidden
    return peek & ~np.isin(reader, evidence.owner[evidence.flows[0]])


def _is_written_twice(evidence: Evidence, read: Indices, write: Indices) -> Mask:
    """Several cores each store the same values once, and the read is ordered after one of the others."""
    program, owner, cores = evidence.program, evidence.owner, len(evidence.program.cores)
    operands = program.operands
    stores = np.flatnonzero(
        (operands["memory"] == Memory.GM)
        & (operands["access"] == Access.WRITE)
        & (program.kinds()[owner] == Kind.TRANSFER)
    )
    if not len(stores):
        return np.zeros(len(read), np.bool_)
    pattern = np.full(len(operands), NONE, np.int64)
    pattern[stores] = distinct_patterns(operands[stores])[1]
    keys, first, times = np.unique(
        pattern[stores] * cores + evidence.core_of[owner[stores]], return_index=True, return_counts=True
    )
    changes = (program.instructions["mode"][owner[stores]] & Mode.OVERWRITES) != 0
    is_steady = ~np.isin(pattern[write], np.r_[NONE, pattern[stores[changes]], keys[times > 1] // cores])
    wanted = pattern[write, None] * cores + np.clip(
        evidence.core_of[owner[read], None] + _NEIGHBOURS, 0, cores - 1
    )
    place = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    race, neighbour = np.nonzero((keys[place] == wanted) & is_steady[:, None])
    twin = stores[first[place[race, neighbour]]]
    is_covered = np.zeros(len(read), np.bool_)
    is_covered[race[evidence.precedes(owner[twin], owner[read[race]])]] = True
    return is_covered
