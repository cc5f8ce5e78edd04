"""Take synchronisation out of a Program, and put back the least that its data needs."""

from functools import cached_property

import numpy as np

from npulens.advice.edits.rows import (
    Indices,
    Mask,
    inserted,
    place_in_run,
    run_starts,
    running_maximum,
    without,
)
from npulens.checker import Evidence
from npulens.checker.dependences import Dependences, find_dependences
from npulens.chips import Chip
from npulens.program import NONE, Access, Kind, Mode, Opcode, Pipe, Program
from npulens.program.layout import INSTRUCTION
from npulens.program.pairing import pair_flags


class InIssueOrder(Evidence):
    """Takes each core's order of issue as what the kernel means, whatever its flags say."""

    @cached_property
    def dependences(self) -> Dependences:
        return find_dependences(
            self.program, np.arange(len(self.program), dtype=np.int32), self.core_of, self.owner
        )


def cores_meet(program: Program) -> bool:
    rows, core = program.instructions, program.core_of()
    links = rows["opcode"] == Opcode.WAIT_FOR
    return bool(
        (rows["opcode"] == Opcode.SET_CROSS_CORE).any() or (core[rows["link"][links]] != core[links]).any()
    )


def pipe_flags(program: Program) -> Mask:
    """The sets and waits between two pipes of one core. The scalar unit's may guard what no operand shows."""
    rows, core = program.instructions, program.core_of()
    flags = np.isin(rows["opcode"], (Opcode.SET_FLAG, Opcode.WAIT_FLAG)) & (rows["peer_pipe"] != Pipe.S)
    links = (rows["opcode"] == Opcode.WAIT_FOR) & (core[rows["link"]] == core)
    links &= rows["pipe"][rows["link"]] != rows["pipe"]
    found: Mask = (flags | links) & (rows["pipe"] != Pipe.S)
    return found


def full_barriers(program: Program) -> Mask:
    """Those with work still to come on their core, and that do not lead up to a flag for other cores."""
    rows, core = program.instructions, program.core_of()
    signals = rows["opcode"] == Opcode.SET_CROSS_CORE
    marks = np.append(np.flatnonzero((rows["operand_count"] > 0) | signals), NONE)
    barriers = np.flatnonzero((rows["opcode"] == Opcode.BARRIER) & (rows["pipe"] == Pipe.ALL))
    following = marks[np.searchsorted(marks[:-1], barriers)]
    found = np.zeros(len(program), np.bool_)
    found[barriers] = (following != NONE) & (core[following] == core[barriers]) & ~signals[following]
    return found


def without_orphan_waits(program: Program) -> Program:
    """Less the waits whose sets went with the instructions that an edit dropped."""
    rows = program.instructions
    flags = np.flatnonzero(np.isin(rows["opcode"], (Opcode.SET_FLAG, Opcode.WAIT_FLAG)))
    is_set, own, peer = (
        rows["opcode"][flags] == Opcode.SET_FLAG,
        rows["pipe"][flags],
        rows["peer_pipe"][flags],
    )
    pair = np.where(is_set, own * len(Pipe) + peer, peer * len(Pipe) + own)
    key = (program.core_of()[flags].astype(np.int64) << 8 | pair) << 16 | rows["event"][flags]
    key = key << 1 | ((rows["mode"][flags] & Mode.MUTEX) != 0)
    order = np.argsort(key, kind="stable")
    starts, step = run_starts(key[order]), np.where(is_set[order], -1, 1)
    owed = np.cumsum(step)
    owed -= (owed - step)[np.arange(len(owed)) - place_in_run(starts)]
    most = running_maximum(np.maximum(owed, 0), starts)
    program = without(program, flags[order[most > np.where(starts, 0, np.roll(most, 1))]])
    if not (program.instructions["opcode"] == Opcode.WAIT_CROSS_CORE).any():
        return program
    pairing, waits = pair_flags(program), program.kinds() == Kind.WAIT
    signals = pairing.rendezvous[~waits & (pairing.rendezvous != NONE)]
    short = np.bincount(signals, minlength=len(pairing.signals_needed)) < pairing.signals_needed
    return without(program, waits & short[pairing.rendezvous])


def unordered_pairs(program: Program, chip: Chip) -> tuple[Indices, Indices]:
    """The instructions of one core that need an order and have none. A pipe may overwrite its own bytes."""
    evidence = InIssueOrder(program, chip)
    hazards, pipe, access = evidence.hazards, program.instructions["pipe"], program.operands["access"]
    earlier, later = evidence.owner[hazards.earlier], evidence.owner[hazards.later]
    overwrites = (access[hazards.earlier] != Access.READ) & (access[hazards.later] != Access.READ)
    needed = ~hazards.ordered & (evidence.core_of[earlier] == evidence.core_of[later])
    needed &= ~(overwrites & (pipe[earlier] == pipe[later]))
    return earlier[needed], later[needed]


def mended(program: Program, original: Evidence) -> Program:
    """With the flags that it lacks. Barriers come second, since flags often order a pipe with itself too."""
    earlier, later = unordered_pairs(program, original.chip)
    crosses = program.instructions["pipe"][earlier] != program.instructions["pipe"][later]
    if crosses.any() and not crosses.all():
        program = _with_order(program, earlier[crosses], later[crosses], original.program)
        earlier, later = unordered_pairs(program, original.chip)
    return _with_order(program, earlier, later, original.program) if len(later) else program


def resynchronised(program: Program, original: Evidence) -> Program:
    """With only the flags that its data needs, in place of its own flags and full barriers."""
    return mended(without(program, pipe_flags(program) | full_barriers(program)), original)


def _with_order(program: Program, earlier: Indices, later: Indices, original: Program) -> Program:
    """A set just after each earlier instruction and a wait just before the later; on one pipe, a barrier.

    They are of the kind that the original mostly has: a queue's, the user's, or a model's links.
    """
    pipe, own_flags = program.instructions["pipe"], original.instructions[pipe_flags(original)]
    by_links = len(own_flags) > 0 and (own_flags["opcode"] == Opcode.WAIT_FOR).all()
    lanes = (program.core_of()[later] * len(Pipe) + pipe[earlier]) * len(Pipe) + pipe[later]
    order = np.lexsort((-earlier, later, lanes))
    earlier, later, starts = earlier[order], later[order], run_starts(lanes[order])
    # A wait also covers all that came before its set.
    adds = starts | (earlier > np.roll(running_maximum(earlier, starts), 1))
    earlier, later = earlier[adds], later[adds]

    sets, waits = np.zeros((2, len(later)), INSTRUCTION)
    for rows, own, other in ((sets, earlier, later), (waits, later, earlier)):
        rows["pipe"], rows["peer_pipe"], rows["link"] = pipe[own], pipe[other], earlier if by_links else NONE
        rows["stack"], rows["origin"] = (
            program.instructions["stack"][own],
            np.bincount(own_flags["origin"], minlength=1).argmax(),
        )
        # Sets and waits pair in order, so one id serves.
        rows["event"] = program.instructions["event"].max() + 1
    flagged = (pipe[earlier] != pipe[later]) & (not by_links)
    sets["opcode"] = Opcode.SET_FLAG
    waits["opcode"] = np.where(flagged, Opcode.WAIT_FLAG, Opcode.WAIT_FOR if by_links else Opcode.BARRIER)
    beside, added = np.r_[earlier[flagged], later], np.concatenate([sets[flagged], waits], dtype=INSTRUCTION)
    return inserted(program, added, beside, np.arange(len(beside)) < np.count_nonzero(flagged))
