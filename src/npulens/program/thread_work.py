"""What the warps of each block did at each site: the exact counts, scaled by the sample. See `threads`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from npulens.program.layout import Table
from npulens.program.opcodes import Opcode
from npulens.program.program import Program
from npulens.program.regions import counting
from npulens.program.threads import DCACHE_LINE_BYTES, WARP_LANES, ThreadOp
from npulens.program.vocabulary import Memory

Values = NDArray[np.float64]
Chosen = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class ThreadWork:
    """A *visit* is a row of `Program.thread_counts` in one SIMT_VF instruction."""

    program: Program
    calls: NDArray[np.int64]
    """The SIMT_VF instructions."""
    call: NDArray[np.int64]
    """By visit, as are the next two: its place in `calls`."""
    site: NDArray[np.int64]
    count: Values

    @cached_property
    def blocks(self) -> Table:
        return self.program.thread_blocks.take(self.program.instructions["m"][self.calls])

    @cached_property
    def cores(self) -> NDArray[np.int64]:
        """By call."""
        return self.program.cores_of(self.calls)

    @cached_property
    def sites(self) -> Table:
        """One that no sample reached is taken to run in whole warps, on neighbouring objects."""
        sites = self.program.thread_sites.copy()
        unseen = sites["lanes"] == 0
        lines = np.ceil(WARP_LANES * sites["size_bytes"] / DCACHE_LINE_BYTES)
        fetches = (sites["thread_op"] == ThreadOp.LOAD) & (sites["memory"] == Memory.GM)
        assumed = {"lanes": WARP_LANES, "issues": 1, "passes": lines, "least_passes": lines}
        for column, value in {**assumed, "fetches": lines * fetches, "waits": fetches}.items():
            sites[column] = np.where(unseen, value, sites[column])
        return sites

    @cached_property
    def totals(self) -> Values:
        """By site: its passes in the whole launch."""
        counts = self.program.thread_counts
        return np.bincount(counts["site"].astype(np.int64), counts["count"], len(self.sites)).astype(
            np.float64
        )

    def are(self, *operations: ThreadOp, memory: Memory | None = None) -> Chosen:
        """By site."""
        chosen = np.isin(self.sites["thread_op"], operations)
        return chosen if memory is None else chosen & (self.sites["memory"] == memory)

    def scaled(self, sampled: Values) -> Values:
        """By visit, a figure that is given for each site's sample."""
        found: Values = self.count * (sampled / self.sites["lanes"])[self.site]
        return found

    def shared_out(self, totals: Values) -> Values:
        """By visit, a figure that is given for each site over the whole launch."""
        found: Values = self.count * (totals / np.maximum(self.totals, 1))[self.site]
        return found

    def by_call(self, visits: Values) -> Values:
        return np.bincount(self.call, visits, len(self.calls)).astype(np.float64)

    def by_site(self, visits: Values) -> Values:
        return np.bincount(self.site, visits, len(self.sites)).astype(np.float64)

    def by_core(self, calls: Values) -> Values:
        return np.bincount(self.cores, calls, len(self.program.cores)).astype(np.float64)


def thread_work(program: Program) -> ThreadWork:
    """An instruction's `count` is its threads. An edit for larger tiles scales that, and so the work."""
    calls = np.flatnonzero(program.instructions["opcode"] == Opcode.SIMT_VF)
    blocks = program.thread_blocks[program.instructions["m"][calls]]
    call, number = counting(blocks["site_count"].astype(np.int64))
    counts = program.thread_counts[blocks["first_count"][call] + number]
    scale = program.instructions["count"][calls] / blocks["thread_count"]
    return ThreadWork(program, calls, call, counts["site"].astype(np.int64), counts["count"] * scale[call])
