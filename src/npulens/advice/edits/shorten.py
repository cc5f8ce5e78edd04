"""Shorten a long Program to a sample on which fixes can be tried quickly."""

import numpy as np

from npulens.advice.edits.rows import on_cores, without
from npulens.advice.edits.sync import without_orphan_waits
from npulens.program import Program

_SHORTEST_LOOP = 256
"""Instructions. A loop is not cut to less."""


def shortened(program: Program, factor: float, least_blocks: int) -> Program:
    """About 1/factor of it: the first of many blocks, and the first part of each outermost loop."""
    blocks = max(1, round(program.block_dim / factor / least_blocks)) * least_blocks
    if blocks < program.block_dim:
        factor *= blocks / program.block_dim
        program = on_cores(program, program.cores["block"] < blocks)
    if factor <= 1:
        return program
    dropped = np.zeros(len(program), np.bool_)
    for core in range(len(program.cores)):
        span = program.span_of(core)
        for begin, end in _outer_loops(program.instructions["stack"][span], len(program.stacks)):
            kept = max(_SHORTEST_LOOP, round((end - begin) / factor))
            dropped[span][begin + kept : end] = True
    return without_orphan_waits(without(program, dropped))


def _outer_loops(stacks: np.ndarray, stack_count: int) -> list[tuple[int, int]]:
    """The stretches that no call site reaches out of."""
    first, last, places = np.full(stack_count, -1), np.full(stack_count, -1), np.arange(len(stacks))
    first[stacks[::-1]], last[stacks] = places[::-1], places
    loops: list[tuple[int, int]] = []
    for begin, end in sorted(zip(first[first >= 0].tolist(), (last[first >= 0] + 1).tolist(), strict=True)):
        if loops and begin < loops[-1][1]:
            loops[-1] = loops[-1][0], max(end, loops[-1][1])
        else:
            loops.append((begin, end))
    return loops
