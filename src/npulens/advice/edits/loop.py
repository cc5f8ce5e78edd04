"""The repeating pattern of a kernel, and new Programs built from it.

    set-up | load add store | load add store | load add store | last waits
             turn 0           turn 1           turn 2

A *turn* starts at the kernel's first repeated load, wherever no on-chip data lives across that point. Turns
are therefore independent: they can go to other cores, be joined into larger tiles, or be cut in half.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from npulens.advice.edits.buffers import spanned
from npulens.advice.edits.rows import Indices, assembled, run_starts
from npulens.advice.edits.sync import cores_meet, without_orphan_waits
from npulens.checker import Evidence
from npulens.program import Kind, Memory, Opcode, Pipe, Program
from npulens.program.regions import Integers, counting


@dataclass(frozen=True, eq=False)
class Loop:
    """Its turns, in program order."""

    program: Program
    anchor: Integers
    """The load that opens each."""
    begin: Integers
    end: Integers
    core: Integers
    weight: NDArray[np.float64]
    """The bytes that its instructions touch."""
    accumulates: bool
    """A vector instruction adds to its own result of the turn before."""

    def __len__(self) -> int:
        return len(self.begin)

    def rebuilt(self, turns: Indices, core: Indices, models: Indices) -> tuple[Program, Integers]:
        """New cores that run these turns, each between the set-up and the ending of a core of `models`.

        Also gives each instruction's place in `turns`; the set-up and the ending have `len(turns)`. The flags
        still have to be mended.
        """
        cores = self.program.cores[models]
        first = cores["first_instruction"].astype(np.int64)
        stop = first + cores["instruction_count"]
        own, beyond = np.searchsorted(self.core, models), np.searchsorted(self.core, models, side="right")
        loop_begin = np.where(own < beyond, np.append(self.begin, 0)[own], stop)
        loop_end = np.where(own < beyond, self.end[beyond - 1], stop)
        each, outside = np.arange(len(models)), np.full(len(models), len(turns))
        core = np.r_[each, core, each]
        order = np.argsort(core, kind="stable")
        begin, end = (
            np.r_[first, self.begin[turns], loop_end][order],
            np.r_[loop_begin, self.end[turns], stop][order],
        )
        piece, number = counting(end - begin)
        unlinked = self.program.instructions["opcode"][begin[piece] + number] != Opcode.WAIT_FOR
        piece, number = piece[unlinked], number[unlinked]
        cores["block"] = each
        program = assembled(self.program, begin[piece] + number, core[order][piece], cores)
        return program, np.r_[outside, np.arange(len(turns)), outside][order][piece]

    def shares(self, core_count: int) -> Integers:
        """For each turn, its core in an even split that keeps neighbours together."""
        middle = (np.cumsum(self.weight) - self.weight / 2) / self.weight.sum()
        return np.unique((middle * core_count).astype(np.int64), return_inverse=True)[1]

    def dealt(self, core: Integers) -> Program:
        return without_orphan_waits(self.rebuilt(np.arange(len(self)), core, self.core[run_starts(core)])[0])


def loop_of(evidence: Evidence, site: Integers) -> Loop | None:
    """None if the kernel has no such turns, or its cores depend on each other."""
    program, core = evidence.program, evidence.core_of
    rows, kinds = program.instructions, program.kinds()
    if len(program.cores) != program.block_dim or cores_meet(program):
        return None
    loads = np.flatnonzero((rows["pipe"] == Pipe.MTE2) & (kinds == Kind.TRANSFER))
    if not len(loads):
        return None
    calls = np.bincount(site)
    repeated = loads[calls[site[loads]] > len(program.cores)]
    opening = (repeated if len(repeated) else loads)[0]
    # What is written less often than once a turn, such as weights, belongs to the set-up.
    earlier, later = _flows(evidence)
    in_loop = (calls[site[earlier]] > len(program.cores)) | (not len(repeated))
    own_result = (site[earlier] == site[later]) & (rows["pipe"][later] == Pipe.V)
    alive = spanned(earlier[in_loop & ~own_result], later[in_loop & ~own_result], len(program))
    anchor = np.flatnonzero((site == site[opening]) & (kinds == Kind.TRANSFER) & ~alive)
    if not len(anchor):
        return None

    # Waits and scalar calls belong with the work after them; sets and barriers with the work before.
    leads = np.isin(kinds, (Kind.WAIT, Kind.MARK)) | ((kinds == Kind.SCALAR) & (rows["operand_count"] == 0))
    leads &= ~np.isin(rows["opcode"], (Opcode.PIPE_SETUP, Opcode.BUFFER_SETUP))
    closers = np.r_[-1, np.flatnonzero(~leads)]
    first = program.cores["first_instruction"][core[anchor]].astype(np.int64)
    begin = np.maximum(closers[np.searchsorted(closers, anchor) - 1] + 1, first)
    end, is_last = np.roll(begin, -1), np.roll(run_starts(core[anchor]), -1)
    works = (rows["operand_count"] > 0) & ((calls[site] > len(program.cores)) | (not len(repeated)))
    for turn in np.flatnonzero(is_last):
        stop = program.span_of(int(core[anchor[turn]])).stop
        last = anchor[turn] + np.flatnonzero(works[anchor[turn] : stop]).max(initial=0)
        ends = (kinds[last + 1 : stop] == Kind.WAIT) | (rows["operand_count"][last + 1 : stop] > 0)
        end[turn] = last + 1 + np.argmax(np.append(ends, True))
    touched = np.r_[0, np.cumsum(np.bincount(evidence.owner, program.operands["size_bytes"], len(program)))]
    accumulates = spanned(earlier[own_result], later[own_result], len(program))[anchor].any()
    return Loop(
        program,
        anchor,
        begin,
        end,
        core[anchor].astype(np.int64),
        touched[end] - touched[begin],
        bool(accumulates),
    )


def _flows(evidence: Evidence) -> tuple[Integers, Integers]:
    """The instructions that write on-chip bytes, and those that read them."""
    earlier, later = evidence.flows
    flows = evidence.program.operands["memory"][later] != Memory.GM
    return evidence.owner[earlier[flows]].astype(np.int64), evidence.owner[later[flows]].astype(np.int64)
