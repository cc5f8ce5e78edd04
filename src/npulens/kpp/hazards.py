"""The order that sharing a buffer puts on instructions.

A buffer that is written in slices is cut into *cells* at the slices' edges; any other is one cell. Within a
cell, a read follows the last write, and a write follows the reads since the last write, or else that write:

    x[0:64].load(a)      writes cell 0
    x[64:128].load(b)    writes cell 1
    vexp(x, y)           reads both, so it follows both loads
    x[0:64].load(c)      follows vexp
"""

from typing import NamedTuple

import numpy as np

from npulens.kpp.layout import Shape
from npulens.kpp.steps import Accesses, Column, Steps, positions_within
from npulens.program import NONE, PIPE_COUNT, Pipe

MAX_CELLS_PER_ACCESS = 16
"""On average. Beyond it cells are merged, which can only add order."""
FREE_CELLS = 1 << 20


class Edges(NamedTuple):
    """Each step in `later` starts after its partner in `earlier` has finished."""

    earlier: Column
    later: Column

    def where(self, kept: Column) -> "Edges":
        return Edges(self.earlier[kept], self.later[kept])

    @staticmethod
    def joined(*parts: "Edges") -> "Edges":
        return Edges(*(np.concatenate(ends, dtype=np.int32) for ends in zip(*parts, strict=True)))


def find_hazards(steps: Steps, accesses: Accesses, chosen: Column, rank: Column, shared: bool) -> Edges:
    """Among the chosen accesses, in order of `rank`. Unless `shared`, each core has its own copy."""
    access, cell = _cells(accesses, chosen)
    step, writes = accesses.step[access], accesses.writes[access]
    # An instruction that works in place reads before it writes.
    order = np.argsort(rank[step].astype(np.int64) * 2 + writes, kind="stable")
    cell = cell * len(accesses.buffer_numbers) + accesses.buffer[access]
    if not shared:
        cell = cell * len(steps.core_names) + steps.core[step]
    order = order[np.argsort(cell[order], kind="stable")]
    step, writes, cell = steps.carrier[step[order]], writes[order], cell[order]

    position = np.arange(len(step), dtype=np.int32)
    last_write = np.maximum.accumulate(np.where(writes, position, 0))
    next_write = np.minimum.accumulate(np.where(writes, position, len(step) - 1)[::-1])[::-1]
    reads = position[~writes]
    filled = reads[writes[last_write[reads]] & (cell[last_write[reads]] == cell[reads])]
    refilled = reads[writes[next_write[reads]] & (cell[next_write[reads]] == cell[reads])]
    overwritten = np.flatnonzero(writes[:-1] & writes[1:] & (cell[:-1] == cell[1:]))

    after_write = Edges(step[last_write[filled]], step[filled])
    after_read = Edges(step[refilled], step[next_write[refilled]])
    both_write = Edges(step[overwritten], step[overwritten + 1])
    # A pipe starts its instructions in order, which settles all but a read after a write, and, in the deep
    # vector pipeline, a write after a write. The cube orders its own accumulations. Cores that only write
    # the same memory have nothing to wait for.
    queue, pipe = steps.queue, steps.queue % PIPE_COUNT
    return Edges.joined(
        after_write.where((pipe[after_write.earlier] != Pipe.M) | (pipe[after_write.later] != Pipe.M)),
        after_read.where(queue[after_read.earlier] != queue[after_read.later]),
        both_write.where(
            (steps.core[both_write.earlier] == steps.core[both_write.later])
            & ((queue[both_write.earlier] != queue[both_write.later]) | (pipe[both_write.later] == Pipe.V))
        ),
    )


def find_handovers(steps: Steps, accesses: Accesses, chosen: Column) -> Edges:
    """A core that reads an on-chip tensor which only other cores have written follows the last of them."""
    access = np.flatnonzero(chosen if len(steps.core_names) > 1 else ())
    access = access[np.argsort(accesses.buffer[access], kind="stable")]
    step, writes, buffer = accesses.step[access], accesses.writes[access], accesses.buffer[access]
    copy = buffer.astype(np.int64) * len(steps.core_names) + steps.core[step]
    last_write = np.maximum.accumulate(np.where(writes, np.arange(len(step)), 0))
    foreign = writes[last_write] & (buffer[last_write] == buffer) & (copy[last_write] != copy)
    foreign[foreign] = ~np.isin(copy[foreign], copy[writes])
    return Edges(steps.carrier[step[last_write[foreign]]], steps.carrier[step[foreign]])


def _cells(accesses: Accesses, chosen: Column) -> tuple[Column, Column]:
    """A row for each cell that each chosen access touches: the access, and the cell within its buffer."""
    frames: dict[Shape, int] = {}
    frame = accesses.column(lambda layout: frames.setdefault(layout.frame, len(frames)), np.int32)
    is_part = accesses.column(lambda layout: layout.shape != layout.frame, bool)
    buffer = accesses.buffer
    frame_of_buffer = np.full(len(accesses.buffer_numbers), NONE, np.int32)
    written_in_parts = chosen & accesses.writes & is_part
    frame_of_buffer[buffer[written_in_parts]] = frame[written_in_parts]
    frame_of_buffer[buffer[chosen & (frame != frame_of_buffer[buffer])]] = NONE  # It changes shape.
    frame = frame_of_buffer[buffer]

    plain = np.flatnonzero(chosen & (frame == NONE)).astype(np.int32)
    parts = [(plain, np.zeros(len(plain), np.int64))]
    sliced = np.flatnonzero(chosen & (frame != NONE)).astype(np.int32)
    if len(sliced):
        span, shapes = accesses.column(lambda layout: layout.span, np.int32), list(frames)
        sliced = sliced[np.argsort(frame[sliced], kind="stable")]
        for group in np.split(sliced, np.flatnonzero(np.diff(frame[sliced])) + 1):
            first = accesses.offset[group].astype(np.int64)
            rows, cells = _grid(shapes[frame[group[0]]], first, first + span[group], accesses.writes[group])
            parts.append((group[rows], cells))
    return np.concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts])


def _grid(shape: Shape, first: Column, last: Column, writes: Column) -> tuple[Column, Column]:
    """Cells of the boxes whose first and last elements are given, in buffers of one shape."""
    corners = np.minimum([first, last], np.prod(shape) - 1)
    boxes = []
    in_order = np.ones(len(first), bool)
    for length, (low, high) in zip(shape, np.unravel_index(corners, shape), strict=True):
        in_order &= low <= high  # A slice that was reshaped may run over the end of a row.
        boxes.append((np.where(in_order, low, 0), np.where(in_order, high + 1, length)))
    cuts = [np.unique(np.concatenate(([0], low[writes], high[writes]))) for low, high in boxes]
    while True:
        starts = [np.searchsorted(cut, low, "right") - 1 for cut, (low, _) in zip(cuts, boxes, strict=True)]
        ends = [np.searchsorted(cut, high) for cut, (_, high) in zip(cuts, boxes, strict=True)]
        counts = np.subtract(ends, starts)
        if counts.prod(axis=0).sum() <= FREE_CELLS + MAX_CELLS_PER_ACCESS * len(first):
            break
        finest = int(np.argmax(counts.sum(axis=1)))
        cuts[finest] = cuts[finest][::2]
    rows, cells = np.arange(len(first)), np.zeros(len(first), np.int64)
    for cut, start, count in zip(cuts, starts, counts, strict=True):
        repeats = count[rows]
        cells = np.repeat(cells * len(cut) + start[rows], repeats) + positions_within(repeats)
        rows = np.repeat(rows, repeats)
    return rows, cells
