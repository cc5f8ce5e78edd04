"""Which dependences the hardware orders by itself, and which it leaves to the kernel."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from npulens.checker.dependences import Dependences, Rows
from npulens.chips import Chip
from npulens.program import Memory, Mode, Pipe, Program

IN_FLIGHT = 16
"""An instruction has finished once this many more have started on its pipe."""
ORDERED_FRACTALS = 10
"""The cube orders Mmads into one tile by itself from this size up."""


@dataclass(frozen=True)
class Hazards:
    """The dependences that the hardware leaves to the kernel to order, as rows of `Program.operands`."""

    earlier: Rows
    later: Rows
    ordered: NDArray[np.bool_]


def left_to_the_kernel(
    program: Program, chip: Chip, dependences: Dependences, owner: Rows, core_of: Rows
) -> tuple[Rows, Rows]:
    """The earlier and the later operand of each, in the order of the later's instruction."""
    earlier, later = dependences.earlier, dependences.later
    rows, first, second = program.instructions, owner[earlier], owner[later]
    # Gathering from a column of its own is several times quicker than from wide rows.
    pipes, has_operands = np.ascontiguousarray(rows["pipe"]), rows["operand_count"] > 0
    has_unit_flag = (rows["mode"] & Mode.UNIT_FLAG) != 0
    place = np.zeros(len(rows), np.int32)
    for each in Pipe:
        working = np.flatnonzero((pipes == each) & has_operands)
        place[working] = np.arange(len(working))
    pipe = pipes[second]
    in_pipe = (pipe == Pipe.S) | (place[second] - place[first] >= IN_FLIGHT)
    in_pipe |= (pipe == Pipe.V) & chip.orders_vector_pipe
    cube = np.flatnonzero(pipe == Pipe.M)
    down, across = (-(-rows[side][first[cube]].astype(np.int64) // 16) for side in "mn")
    in_pipe[cube] |= down * across >= ORDERED_FRACTALS
    ordered: NDArray[np.bool_] = in_pipe & (pipes[first] == pipe)
    flagged = np.flatnonzero(has_unit_flag[first] & has_unit_flag[second])
    ordered[flagged] |= program.operands["memory"][later[flagged]] == Memory.L0C
    ordered &= core_of[first] == core_of[second]
    exposed = np.flatnonzero(~ordered)
    exposed = exposed[np.argsort(second[exposed], kind="stable")]
    return earlier[exposed], later[exposed]
