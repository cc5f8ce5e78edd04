"""Change where in GM a kernel's transfers go."""

import numpy as np

from npulens.advice.edits.rows import Indices, copied, place_in_run, run_starts
from npulens.program import Program
from npulens.program.regions import Integers


def wanted_alignment(burst_bytes: Indices, line_bytes: int) -> Integers:
    """A line, or for a shorter burst the power of two that keeps it within one."""
    return np.asarray(np.minimum(2 ** np.ceil(np.log2(np.maximum(burst_bytes, 1))), line_bytes), np.int64)


def aligned(program: Program, tensors: list[Indices], line_bytes: int) -> Program:
    """Pad each tensor, given as its rows of `operands`, so that every row and tile starts aligned."""
    program = copied(program)
    operands = program.operands
    free = int(operands["address"].max()) + int(operands["size_bytes"].max())
    for rows in tensors:
        own = operands[rows]
        offset = (own["address"] - own["address"].min()).astype(np.int64)
        strides = own["burst_stride"][(own["burst_count"] > 1) & (own["burst_stride"] > own["burst_bytes"])]
        pitch = int(np.median(strides)) if len(strides) else int(offset.max() + own["size_bytes"].max())
        row, column = np.divmod(offset, pitch)
        columns, which = np.unique(column, return_inverse=True)
        widths = _rounded_up(
            np.diff(columns, append=pitch), int(wanted_alignment(own["burst_bytes"], line_bytes).max())
        )
        new_pitch, free = _rounded_up(np.array([widths.sum(), free]), line_bytes).tolist()
        operands["address"][rows] = free + row * new_pitch + (np.cumsum(widths) - widths)[which]
        for stride in ("burst_stride", "repeat_stride"):
            operands[stride][rows] = np.where(
                own[stride] % pitch == 0, own[stride] // pitch * new_pitch, own[stride]
            )
        free += int((row + own["burst_count"].astype(np.int64) * own["repeat_count"]).max() * new_pitch)
    return program


def _rounded_up(values: Integers, unit: int) -> Integers:
    return -(-values // unit) * unit


def staggered(program: Program, rows: Indices, core: Indices, site: Indices) -> Program:
    """Each core goes round these operands of each site in order, but starts at a place of its own."""
    program = copied(program)
    sizes = program.operands["size_bytes"][rows]
    order = np.lexsort((core, sizes, site))
    starts = run_starts(site[order], sizes[order], core[order])
    place, run = place_in_run(starts), np.cumsum(starts) - 1
    length = np.bincount(run)[run]
    shifted = (place + core[order] * np.maximum(length // len(program.cores), 1)) % length
    program.operands[rows[order]] = program.operands[rows[order[np.arange(len(order)) - place + shifted]]]
    return program
