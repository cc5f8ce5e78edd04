"""A core's time, summed by instruction and by source line, as the vendor's simulator tabulates it.

`cycles` adds up spans, so work that overlaps counts twice. `running_us` is the union of the spans.
An instruction counts towards every line of its call stack.
"""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from npulens.profile.disassembly import Rows
from npulens.profile.timeline import LANES, Lane, Timeline
from npulens.program import NONE, Frame
from npulens.program.distinct import ranked_rows
from npulens.program.layout import Table


@dataclass(frozen=True)
class Total:
    calls: int
    cycles: int
    running_us: float
    size_bytes: int | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Instruction:
    """One place in the kernel's code."""

    address: int
    name: str
    lane: str
    detail: str = field(compare=False)
    """Of its first execution."""
    frames: tuple[Frame, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class CoreTotals:
    instructions: dict[Instruction, Total] = field(default_factory=dict)
    lines: dict[Frame, Total] = field(default_factory=dict)


def core_totals(timeline: Timeline, rows: Rows, clock_mhz: float) -> CoreTotals:
    """`rows` are one core's slices, by start time."""
    slices = timeline.slices.take(rows[timeline.slices["lane"][rows] != LANES.index(Lane.CACHEMISS)])
    first, site = ranked_rows(slices["address"])
    which, details = timeline.details(slices["detail"][first])
    instructions = [
        Instruction(
            int(row["address"]),
            timeline.names[int(row["name"])],
            timeline.lanes[int(row["lane"])],
            details[place],
            timeline.stacks[int(row["stack"])].frames,
        )
        for row, place in zip(slices[first], which.tolist(), strict=True)
    ]
    totals = _totals(slices, np.arange(len(slices)), site, clock_mhz)
    sites_of_line: dict[Frame, list[int]] = defaultdict(list)
    for number, instruction in enumerate(instructions):
        if instruction.lane != Lane.USERMARK:
            for frame in set(instruction.frames):
                sites_of_line[frame].append(number)
    rows_of_site = np.split(np.argsort(site, kind="stable"), np.cumsum([total.calls for total in totals]))
    members = [
        np.sort(np.concatenate([rows_of_site[each] for each in sites])) for sites in sites_of_line.values()
    ]
    line = np.repeat(np.arange(len(members)), [len(each) for each in members])
    line_totals = _totals(slices, np.concatenate(members), line, clock_mhz) if members else []
    return CoreTotals(
        dict(zip(instructions, totals, strict=True)), dict(zip(sites_of_line, line_totals, strict=True))
    )


def union_us(start: NDArray[np.float64], end: NDArray[np.float64], group: Rows) -> NDArray[np.float64]:
    """For each group number, the time that its spans cover. They must come by start time."""
    order = np.argsort(group, kind="stable")
    # Laid end to end on one axis, the groups need only one running maximum.
    shift = group[order] * (float(end.max(initial=0)) + 1)
    start, end = start[order] + shift, end[order] + shift
    reached = np.append(-np.inf, np.maximum.accumulate(end))[:-1]
    return np.bincount(group[order], np.maximum(end - np.maximum(start, reached), 0)).astype(np.float64)


def _totals(slices: Table, rows: Rows, group: Rows, clock_mhz: float) -> list[Total]:
    start, end, size_bytes = (slices[column][rows] for column in ("start_us", "end_us", "size_bytes"))
    columns = (
        np.bincount(group),
        np.bincount(group, end - start) * clock_mhz,
        union_us(start, end, group),
        np.bincount(group, size_bytes != NONE),
        np.bincount(group, np.maximum(size_bytes, 0)),
    )
    return [
        Total(calls, round(cycles), running_us, int(size) if sized else None)
        for calls, cycles, running_us, sized, size in zip(*(each.tolist() for each in columns), strict=True)
    ]
