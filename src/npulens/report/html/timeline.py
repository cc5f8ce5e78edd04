"""A Timeline, packed for the page's script: `scripts/columns.js` and `scripts/trace.js` read it back.

Slices are sorted into strips, two for each lane of each core: its work, and its flags and barriers. Each
column is of whole numbers, stored less its minimum as planes of bytes, low byte first, which deflate well:

    column  1000 1004 1300       less 1000  0 4 300       planes  00 04 2c, 00 00 01
"""

import base64
import json
import zlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from npulens.profile import PIPE_NAMES
from npulens.profile.timeline import Lane, Timeline
from npulens.profile.traced import pipe_of_lane
from npulens.profile.window import EmptyWindowError, Window, cut, on_chosen_cores
from npulens.program import NONE
from npulens.sim.schedule import Stall

INSTRUCTION_LIMIT = 1_200_000
"""For all timelines of a page."""

_FINEST_TICK_US = 1e-4
_LARGEST = 2**31 - 1
_DESCRIBED_AT_ONCE = 1 << 15
_MAX_DESCRIPTIONS = 20_000
_FIRST_LANES = (
    Lane.USERMARK,
    Lane.MTE2,
    Lane.MTE1,
    Lane.CUBE,
    Lane.FIXP,
    Lane.VECTOR,
    Lane.MTE3,
    Lane.SCALAR,
)
"""In the order that data flows through them."""

Numbers = NDArray[np.int64]


@dataclass(frozen=True)
class PackedTimeline:
    text: str
    """Base64 of a deflated line of JSON, and the columns' planes after it."""
    count: int
    note: str | None
    """What was kept, unless that is everything."""


def packed_timeline(whole: Timeline, window: Window) -> PackedTimeline | None:
    try:
        timeline = cut(on_chosen_cores(whole, window), window).timeline
    except EmptyWindowError:
        return None
    if not len(timeline):
        return None
    lanes = list(dict.fromkeys((*(lane.value for lane in _FIRST_LANES), *timeline.lanes)))
    strip = _strip_numbers(timeline, lanes)
    order = np.lexsort((timeline.slices["start_us"], strip))
    origin_us = min(float(timeline.slices["start_us"].min()), 0)
    tick_us = max(_FINEST_TICK_US, (float(timeline.slices["end_us"].max()) - origin_us) / (_LARGEST // 2))
    descriptions, description = _descriptions(timeline)
    columns = _columns(timeline, order, origin_us, tick_us) | {"description": description[order]}
    planes = {name: _planes(column) for name, column in columns.items()}
    header = {
        "tickUs": tick_us,
        "clockMhz": timeline.clock_mhz,
        "cores": timeline.cores,
        "lanes": [{"name": lane, "pipe": _pipe_name(lane)} for lane in lanes],
        "names": timeline.names,
        "descriptions": descriptions,
        "stalls": [stall.name for stall in Stall],
        "stacks": [
            [{"place": each.place, "text": str(each), "caller": each.function} for each in stack.frames]
            for stack in timeline.stacks
        ],
        "strips": [
            {
                "core": number // 2 // len(lanes),
                "lane": number // 2 % len(lanes),
                "sync": number % 2,
                "count": count,
            }
            for number, count in enumerate(np.bincount(strip).tolist())
            if count
        ],
        "columns": [
            {"name": name, "count": len(columns[name]), "minimum": minimum, "width": len(each)}
            for name, (minimum, each) in planes.items()
        ],
    }
    line = json.dumps(header).encode() + b"\n"
    body = b"".join([line, *(plane for _, each in planes.values() for plane in each)])
    return PackedTimeline(
        base64.b64encode(zlib.compress(body, 1)).decode(), len(timeline), _note(timeline, whole)
    )


def _pipe_name(lane: str) -> str:
    pipe = pipe_of_lane(lane)
    return "other" if pipe is None else PIPE_NAMES.get(pipe, "other")


def _strip_numbers(timeline: Timeline, lanes: list[str]) -> Numbers:
    slices = timeline.slices
    lane = np.array([lanes.index(each) for each in timeline.lanes], np.int64)[slices["lane"]]
    sync = slices["waits"] | timeline.are_sets(slices)
    strip: Numbers = (slices["core"].astype(np.int64) * len(lanes) + lane) * 2 + sync
    return strip


def _columns(timeline: Timeline, order: Numbers, origin_us: float, tick_us: float) -> dict[str, Numbers]:
    """A name that ends in `Step` holds each value's difference from the one before."""
    slices = timeline.slices.take(order)
    new_row = np.full(len(order) + 1, NONE)  # The last entry is where NONE leads.
    new_row[order] = np.arange(len(order))
    start, end = (
        np.rint((slices[edge] - origin_us) / tick_us).astype(np.int64) for edge in ("start_us", "end_us")
    )
    sets, waits = (new_row[timeline.arrows[side]] for side in ("set", "wait"))
    by_wait = np.argsort(waits, kind="stable")
    return {
        "startStep": np.diff(start, prepend=0),
        "length": np.maximum(end - start, 0),
        "causeStep": np.diff(new_row[slices["cause"]], prepend=0),
        "bytes": np.minimum(slices["size_bytes"], _LARGEST - 1),
        "conflictCycles": np.rint(slices["conflict_cycles"]).astype(np.int64),
        **{name: slices[name].astype(np.int64) for name in ("name", "stack", "stall", "waits")},
        "arrowSetStep": np.diff(sets[by_wait], prepend=0),
        "arrowWaitStep": np.diff(waits[by_wait], prepend=0),
    }


def _planes(column: Numbers) -> tuple[int, list[bytes]]:
    minimum = int(column.min(initial=0))
    width = ((int(column.max(initial=0)) - minimum).bit_length() + 7) // 8
    octets = (column - minimum).astype("<u4").view(np.uint8).reshape(-1, 4)
    return minimum, [octets[:, place].tobytes() for place in range(width)]


def _descriptions(timeline: Timeline) -> tuple[list[str], Numbers]:
    """The distinct texts of parameters, and each slice's. Once there are too many, the rest get NONE."""
    numbers: dict[str, int] = {}
    description = np.full(len(timeline), NONE, np.int64)
    for first in range(0, len(timeline), _DESCRIBED_AT_ONCE):
        if len(numbers) > _MAX_DESCRIPTIONS:
            break
        chunk = slice(first, first + _DESCRIBED_AT_ONCE)
        which, texts = timeline.details(timeline.slices["detail"][chunk])
        description[chunk] = np.array([numbers.setdefault(text, len(numbers)) for text in texts])[which]
    return list(numbers), description


def _note(kept: Timeline, whole: Timeline) -> str | None:
    if len(kept) == len(whole):
        return None
    slices = kept.slices
    from_us, to_us = slices["start_us"].min(), slices["end_us"].max()
    return (
        f"This shows {len(kept):,} of {len(whole):,} instructions: {len(np.unique(slices['core']))} of "
        f"{len(whole.cores)} cores, from {from_us:.2f} us to {to_us:.2f} us. "
        "Run with --core-id or --timeline-window for another part."
    )
