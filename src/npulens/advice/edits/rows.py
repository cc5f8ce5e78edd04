"""Choose, repeat, add and drop a Program's instructions."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from npulens.program import NONE, Opcode, Program
from npulens.program.layout import Table
from npulens.program.regions import counting

Indices = NDArray[np.integer]
Mask = NDArray[np.bool_]


def operand_rows(program: Program, indices: Indices) -> tuple[Indices, Indices]:
    """For all the operands of these instructions: the place in `indices`, and the row of `operands`."""
    place, number = counting(program.instructions["operand_count"][indices].astype(np.int64))
    return place, program.instructions["first_operand"][indices][place] + number


def assembled(program: Program, indices: Indices, core: Indices, cores: Table) -> Program:
    """These instructions in this order, each on its `core`, which is a sorted row of the new `cores`.

    The result shares no table that an edit changes, so the caller may go on to write to it.
    """
    renumbered = np.full(len(program) + 1, NONE, np.int32)
    link = program.instructions["link"][indices]
    renumbered[indices] = 0
    linked = (program.instructions["opcode"][indices] != Opcode.WAIT_FOR) | (renumbered[link] != NONE)
    indices, core = indices[linked], core[linked]
    renumbered[indices] = np.arange(len(indices))
    rows = program.instructions.take(indices)
    rows["link"] = renumbered[rows["link"]]
    rows["first_operand"] = np.cumsum(rows["operand_count"]) - rows["operand_count"]
    cores, counts = cores.copy(), np.bincount(core, minlength=len(cores))
    cores["loop_turns"] = cores["loop_turns"] * (counts / np.maximum(cores["instruction_count"], 1))
    cores["first_instruction"], cores["instruction_count"] = np.cumsum(counts) - counts, counts
    return replace(
        program,
        block_dim=len(np.unique(cores["block"])),
        cores=cores,
        instructions=rows,
        operands=program.operands.take(operand_rows(program, indices)[1]),
    )


def copied(program: Program) -> Program:
    return replace(program, instructions=program.instructions.copy(), operands=program.operands.copy())


def without(program: Program, dropped: Indices | Mask) -> Program:
    kept = np.delete(np.arange(len(program)), dropped)
    return assembled(program, kept, program.core_of()[kept], program.cores)


def on_cores(program: Program, chosen: Mask) -> Program:
    """Only the chosen rows of `cores`."""
    core = program.core_of()
    kept = np.flatnonzero(chosen[core])
    return assembled(program, kept, (np.cumsum(chosen) - 1)[core[kept]], program.cores[chosen])


def inserted(program: Program, rows: Table, beside: Indices, after: Mask) -> Program:
    """With new rows, which have no operands, each just before or after an instruction."""
    core, place = program.core_of(), np.r_[3 * np.arange(len(program)), 3 * beside + np.where(after, 1, -1)]
    order = np.argsort(place, kind="stable")
    longer = replace(program, instructions=np.concatenate([program.instructions, rows], dtype=rows.dtype))
    return assembled(longer, order, np.r_[core, core[beside]][order], program.cores)


def run_starts(*columns: NDArray[np.generic]) -> Mask:
    """Where any of the columns differs from the row before."""
    starts = np.zeros(len(columns[0]), np.bool_)
    starts[:1] = True
    for column in columns:
        starts[1:] |= column[1:] != column[:-1]
    return starts


def place_in_run(starts: Mask) -> Indices:
    """[True, False, False, True, False] gives [0, 1, 2, 0, 1]."""
    places = np.arange(len(starts))
    return places - np.maximum.accumulate(np.where(starts, places, 0))


def running_maximum(values: Indices, starts: Mask) -> Indices:
    """Within each run."""
    lift = np.cumsum(starts) * (2 * int(np.abs(values).max(initial=0)) + 1)
    highest: Indices = np.maximum.accumulate(values + lift) - lift
    return highest
