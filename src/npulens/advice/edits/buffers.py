"""Give a region a second buffer, or let two share one.

A region's *fills* are its successive contents. One starts at a write after which nothing older is read:

    load x, add | load x, add | load x, add        three fills, which can alternate between two buffers
"""

from dataclasses import dataclass

import numpy as np

from npulens.advice.edits.layout import Layout
from npulens.advice.edits.rows import Mask, place_in_run, run_starts
from npulens.checker import Evidence
from npulens.program import NONE, Access, Program
from npulens.program.regions import Integers


@dataclass(frozen=True, eq=False)
class Fills:
    number: Integers
    """By operand: which fill of its region, on its core, it belongs to."""
    refills: Integers
    """By region: how often one pipe fills it again after another has read it."""


def fills_of(evidence: Evidence, layout: Layout) -> Fills:
    program, owner = evidence.program, evidence.owner
    writes = program.operands["access"] != Access.READ
    on_chip = np.flatnonzero(layout.region_of != NONE)
    order = on_chip[np.lexsort((writes[on_chip], owner[on_chip], layout.region_of[on_chip]))]
    place = np.zeros(len(writes), np.int64)
    place[order] = np.arange(len(order))
    earlier, later = evidence.flows
    flows = layout.region_of[later] != NONE
    alive = spanned(place[earlier[flows]], place[later[flows]], len(order))
    starts = run_starts(layout.region_of[order], evidence.core_of[owner[order]])
    changes_pipe = run_starts(program.instructions["pipe"][owner[order]])
    refill = ~starts & writes[order] & ~np.roll(writes[order], 1) & changes_pipe & ~alive
    count, number = np.cumsum(refill), np.zeros(len(writes), np.int64)
    number[order] = count - count[np.arange(len(order)) - place_in_run(starts)]
    return Fills(number, np.bincount(layout.region_of[order[refill]], minlength=len(layout)))


def spanned(first: np.ndarray, last: np.ndarray, length: int) -> Mask:
    """The places that come after some `first[i]` and no later than its `last[i]`."""
    changes = np.bincount(first + 1, minlength=length + 1) - np.bincount(last + 1, minlength=length + 1)
    return np.cumsum(changes)[:length] > 0


def alternating(layout: Layout, fills: Fills, chosen: Mask) -> Program:
    """Each chosen region's fills go to two buffers in turn. The flags are left as they were."""
    sizes = layout.size_bytes * (1 + chosen)
    second = np.append(layout.size_bytes * chosen, 0)[layout.region_of] * (fills.number % 2)
    return layout.moved(layout.placed(sizes), sizes, layout.offsets() + second)


def lifetimes(evidence: Evidence, layout: Layout, region: int) -> Mask:
    """By instruction: whether it uses the region, or the region holds something that is read later."""
    (earlier, later), owner = evidence.flows, evidence.owner
    flows = layout.region_of[later] == region
    alive = spanned(owner[earlier[flows]], owner[later[flows]], len(evidence.program))
    alive[owner[layout.region_of == region]] = True
    return alive


def sharing(layout: Layout, host: Integers) -> Program:
    """Each region lies in its host, which is itself or a region at least as large."""
    sizes = np.where(host == np.arange(len(layout)), layout.size_bytes, 0)
    return layout.moved(layout.placed(sizes)[host], sizes)
