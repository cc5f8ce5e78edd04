"""Change what SIMT threads did, by editing the tables of their sites and counts."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from npulens.advice.edits.rows import assembled
from npulens.program import Program
from npulens.program.thread_work import Chosen, ThreadWork
from npulens.program.threads import THREAD_COUNT, WARP_LANES


def with_sites(work: ThreadWork, chosen: Chosen, **columns: ArrayLike) -> Program:
    """Each value is for all the chosen sites, or is a whole column."""
    sites = work.sites.copy()
    for column, values in columns.items():
        sites[column] = np.where(chosen, values, sites[column])
    return replace(work.program, thread_sites=sites)


def with_fewer_passes(program: Program, chosen: Chosen, factor: int) -> Program:
    counts = program.thread_counts.copy()
    counts["count"] //= np.where(chosen, factor, 1).astype(np.uint64)[counts["site"]]
    return replace(program, thread_counts=counts)


def regridded(work: ThreadWork, blocks: int, threads: int) -> Program:
    """The same work, dealt evenly. For a launch whose blocks each make one call and nothing else."""
    program, numbers = work.program, np.arange(blocks)
    cores = np.repeat(program.cores[:1], blocks)
    cores["block"] = numbers
    edited = assembled(program, np.full(blocks, work.calls[0]), numbers, cores)
    edited.instructions["m"], edited.instructions["operand_count"] = numbers, 0
    edited.instructions["first_operand"], edited.instructions["count"] = 0, threads

    sites = work.sites.copy()
    sites["longest_issues"] *= np.ceil(work.blocks["thread_count"].mean() / WARP_LANES) / np.ceil(
        threads / WARP_LANES
    )
    counts = np.zeros((blocks, len(sites)), THREAD_COUNT)
    counts["count"], counts["site"] = np.ceil(work.totals / blocks), np.arange(len(sites))
    rows = np.repeat(work.blocks[:1], blocks)
    rows["thread_count"], rows["first_count"], rows["site_count"] = threads, numbers * len(sites), len(sites)
    return replace(
        edited,
        operands=edited.operands[:0],
        thread_blocks=rows,
        thread_sites=sites,
        thread_counts=counts.ravel(),
    )
