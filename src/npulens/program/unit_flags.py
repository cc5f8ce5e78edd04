"""Hand-overs of L0C under the unit flag, which take the place of a flag between the cube and Fixpipe.

A Fixpipe trails the last Mmad into its tile, and the next Mmad into that tile trails the Fixpipe.
"""

import numpy as np
from numpy.typing import NDArray

from npulens.jit import hot_loop
from npulens.program.layout import NONE, Table
from npulens.program.opcodes import Opcode
from npulens.program.program import Program
from npulens.program.vocabulary import Memory, Mode

_L0C_TILES = 16
"""How many recent Mmad results, and Fixpipe sources, are remembered."""
_TILE = np.dtype([(name, "i8") for name in ("instruction", "start", "stop")])


def leaders_of(program: Program) -> NDArray[np.int32]:
    """For each instruction, the one that it trails through L0C, or NONE."""
    rows = program.instructions
    leaders = np.full(len(rows), NONE, np.int32)
    flagged = np.flatnonzero(rows["mode"] & (Mode.UNIT_FLAG | Mode.UNIT_FLAG_LAST))
    if not len(flagged):
        return leaders
    tiles = np.zeros((2, _L0C_TILES), _TILE)
    _find_leaders.select(len(flagged))(rows, program.operands, flagged, tiles, leaders)
    starts = program.cores["first_instruction"]
    first_of_core = starts[np.searchsorted(starts, flagged, side="right") - 1]
    leaders[flagged[leaders[flagged] < first_of_core]] = NONE
    return leaders


@hot_loop("the pairing of unit flags", compile_above=2_000, allocates=False)
def _find_leaders(
    rows: Table, operands: Table, flagged: NDArray[np.intp], tiles: Table, leaders: NDArray[np.int32]
) -> None:
    for index in flagged:
        start, stop = _tile_of(rows, operands, index)
        is_mmad = int(rows[index]["opcode"]) == Opcode.MMAD.value
        own, other = tiles[int(is_mmad)], tiles[1 - int(is_mmad)]
        for place in range(len(other)):
            if other[place]["start"] < stop and start < other[place]["stop"]:
                leaders[index] = max(leaders[index], other[place]["instruction"])
        if not is_mmad or int(rows[index]["mode"]) & Mode.UNIT_FLAG_LAST.value:
            oldest = 0
            for place in range(len(own)):
                if own[place]["instruction"] < own[oldest]["instruction"]:
                    oldest = place
            own[oldest]["instruction"], own[oldest]["start"], own[oldest]["stop"] = index, start, stop


def _tile_of(rows: Table, operands: Table, index: int) -> tuple[int, int]:
    first = int(rows[index]["first_operand"])
    for operand in operands[first : first + int(rows[index]["operand_count"])]:
        if int(operand["memory"]) == Memory.L0C.value:
            return int(operand["address"]), int(operand["address"]) + int(operand["size_bytes"])
    return 0, 0
