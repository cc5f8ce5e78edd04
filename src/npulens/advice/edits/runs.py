"""Runs of like instructions that one instruction could do, by repeating or striding."""

from dataclasses import dataclass

import numpy as np

from npulens.advice.edits.rows import Indices, Mask, copied, operand_rows, place_in_run, without
from npulens.advice.edits.tiles import join_operands
from npulens.program import Kind, Opcode, Origin, Program
from npulens.program.regions import Integers


@dataclass(frozen=True, eq=False)
class Runs:
    """Instructions of one site, with no work or flag between, whose operands move by a fixed step."""

    program: Program
    members: Integers
    starts: Mask

    @property
    def longest(self) -> int:
        return int(place_in_run(self.starts).max(initial=0)) + 1

    def merged(self) -> Program:
        program = copied(self.program)
        rows, operands = program.instructions, program.operands
        opens = np.flatnonzero(self.starts)
        first, count = self.members[opens], np.diff(opens, append=len(self.members))
        owner, own = operand_rows(program, first)
        following = (
            own + (rows["first_operand"][self.members[opens + 1]] - rows["first_operand"][first])[owner]
        )
        step = operands["address"][following].astype(np.int64) - operands["address"][own].astype(np.int64)
        joined = operands[own]
        if program.kinds()[first[0]] == Kind.VECTOR:
            _repeat(joined, count[owner], step)
        else:
            join_operands(joined, count[owner], step, joined["size_bytes"] * count[owner])
        operands[own] = joined
        rows["count"][first] *= count.astype(np.uint32)
        dropped = np.zeros(len(program) + 1, np.int64)
        np.add.at(dropped, first + 1, 1)
        np.add.at(dropped, self.members[opens + count - 1] + 1, -1)
        return without(program, np.cumsum(dropped)[:-1] > 0)


def _repeat(operands: np.ndarray, count: Indices, step: Indices) -> None:
    short = (operands["repeat_count"] == 1) & (operands["mask"] < 0)
    blocks = -(-operands["size_bytes"].astype(np.int64) // operands["burst_bytes"])
    operands["burst_count"] = np.where(short, blocks, operands["burst_count"])
    operands["repeat_stride"] = np.where(operands["repeat_count"] == 1, step, operands["repeat_stride"])
    operands["repeat_count"] = operands["repeat_count"] * count
    operands["size_bytes"] = operands["size_bytes"] * count


def runs_of(program: Program, chosen: Indices, most: int) -> Runs | None:
    """Among the `chosen` instructions, which are of one site. No run is longer than `most`."""
    rows, operands = program.instructions, program.operands
    chosen = chosen[rows["operand_count"][chosen] == rows["operand_count"][chosen[0]]]
    own = operands[operand_rows(program, chosen)[1]].reshape(len(chosen), -1)
    passes = (
        (program.kinds() == Kind.SCALAR)
        & (rows["operand_count"] == 0)
        & (rows["opcode"] != Opcode.QUEUE_CALL)
    )
    passes |= (rows["opcode"] == Opcode.BARRIER) & (rows["origin"] == Origin.COMPILER)
    follows = (np.diff(np.cumsum(~passes)[chosen]) == 1) & (np.diff(program.core_of()[chosen]) == 0)
    follows &= (own["size_bytes"][1:] == own["size_bytes"][:-1]).all(axis=1)
    steps = np.diff(own["address"].astype(np.int64), axis=0)
    if not follows.any():
        return None
    step, model = steps[follows][0], own[:-1][follows][0]
    follows &= (steps == step).all(axis=1)
    # An operand has room for one more stride only if it does not use that of its repeats, or carries it on.
    strides = (model["repeat_count"] == 1) | (step == model["repeat_count"] * model["repeat_stride"])
    if step[0] < model["burst_bytes"][0] or (step < 0).any() or not strides.all():
        return None
    starts = place_in_run(np.r_[True, ~follows]) % most == 0
    in_run = ~(starts & np.append(starts[1:], True))
    return Runs(program, chosen[in_run].astype(np.int64), starts[in_run]) if in_run.any() else None
