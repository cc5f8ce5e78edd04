"""The first blocks of a long launch, so that a timeline of them costs no more than it will show."""

from dataclasses import replace

import numpy as np

from npulens.program import NONE, Program
from npulens.sim.schedule import Schedule


def leading_blocks(program: Program, schedule: Schedule, limit: int) -> tuple[Program, Schedule]:
    """As many whole blocks as have at most `limit` instructions, but at least one. Their times are kept."""
    blocks = program.cores["block"]
    totals = np.bincount(blocks, program.cores["instruction_count"]).cumsum()
    block_dim = max(int(np.count_nonzero(totals <= limit)), int(blocks.min(initial=0)) + 1)
    cores = program.cores[blocks < block_dim]
    count = int(cores["instruction_count"].sum())
    instructions, timing = program.instructions[:count].copy(), schedule.instructions[:count].copy()
    for rows in (instructions["link"], timing["cause"]):
        rows[rows >= count] = NONE
    return (
        replace(program, block_dim=block_dim, cores=cores, instructions=instructions),
        replace(schedule, instructions=timing, cores=schedule.cores[: len(cores)]),
    )
