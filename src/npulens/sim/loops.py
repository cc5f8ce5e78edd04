"""The user's own scalar arithmetic, which a recording shows only as a count of loop turns."""

import numpy as np
from numpy.typing import NDArray

from npulens.chips import Chip
from npulens.program import Opcode, Program
from npulens.sim.schedule import Schedule


def bare_turns(program: Program) -> NDArray[np.float64]:
    """For each core, the turns of the user's loops beyond one for each call that it made."""
    rows, cores = program.instructions, program.cores
    turns = cores["loop_turns"] - cores["instruction_count"].astype(np.float64)
    if turns.max(initial=0) > 0:
        accesses = np.flatnonzero(rows["opcode"] == Opcode.SCALAR_ACCESS)
        turns -= np.bincount(program.cores_of(accesses), rows["count"][accesses], len(cores))
    bare: NDArray[np.float64] = np.maximum(turns, 0)
    return bare


def unseen_scalar_share(program: Program, schedule: Schedule, chip: Chip) -> float:
    """The largest share of a core's time that went to loop turns in which the kernel made no call.

    Such a turn is priced at the least that it can cost, so a large share makes the prediction a lower bound.
    """
    core_cycles = np.maximum(schedule.cores["end_cycle"] - schedule.cores["start_cycle"], 1)
    return min(1.0, float((bare_turns(program) * chip.scalar.loop_turn_cycles / core_cycles).max(initial=0)))
