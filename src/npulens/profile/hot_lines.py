"""Which of the user's lines keep the pipes busy.

Neighbours on a pipe overlap, and share that time equally, so the lines add up to the pipe's busy time:

    DataCopy, line 10   |--------|            4 cycles alone and 4 shared: 6
    DataCopy, line 11       |----------|      4 shared and 6 alone: 8, of the pipe's 14
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from npulens.chips import Chip
from npulens.profile.profile import HotLine
from npulens.profile.threads import move_to_sites
from npulens.profile.vector_functions import move_to_operations
from npulens.program import KIND_OF, CoreKind, Frame, Kind, Pipe, Program
from npulens.sim.schedule import Schedule
from npulens.user_files import source_lines

_CHUNK = 1 << 16  # The few instructions that overlap across a chunk's edge do not share.
_WORKS = np.isin(KIND_OF, (Kind.SCALAR, Kind.TRANSFER, Kind.VECTOR, Kind.CUBE, Kind.FIXED))
_MAX_TEXT = 200


def hot_lines(program: Program, schedule: Schedule, chip: Chip) -> tuple[HotLine, ...]:
    cycles, calls = _by_stack(program, schedule)
    move_to_operations(program, chip, cycles, calls)
    move_to_sites(program, schedule, chip, cycles, calls)
    cores_of_kind = np.maximum(np.bincount(program.cores["kind"], minlength=len(CoreKind)), 1)
    mean_us = cycles / cores_of_kind[:, None] / schedule.clock_mhz
    stacks_of: dict[Frame, list[int]] = {}
    for number, stack in enumerate(program.stacks):
        if stack.line and calls[number]:
            stacks_of.setdefault(stack.line, []).append(number)
    lines, texts = [], {file: source_lines(Path(file)) for file in {frame.file for frame in stacks_of}}
    for frame, numbers in stacks_of.items():
        own_us = mean_us[numbers].sum(axis=0)
        kind, pipe = divmod(int(own_us.argmax()), len(Pipe))
        if own_us[kind, pipe]:
            time_us, text = round(float(own_us[kind, pipe]), 6), texts[frame.file].get(frame.line)
            text = text and text.strip()[:_MAX_TEXT]
            lines.append(HotLine(frame, int(calls[numbers].sum()), time_us, Pipe(pipe), text, CoreKind(kind)))
    return tuple(sorted(lines, key=lambda line: (-line.time_us, line.frame)))


def _by_stack(program: Program, schedule: Schedule) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Busy cycles by stack, kind of core and pipe; and instructions by stack."""
    shape = (len(program.stacks), len(CoreKind), len(Pipe))
    cycles, calls = np.zeros(shape), np.zeros(len(program.stacks), np.intp)
    core_of = program.core_of()
    # With the cores laid end to end in time, one pass serves them all.
    core_offset = np.arange(len(program.cores)) * (schedule.duration_cycles + 1)
    for first in range(0, len(program), _CHUNK):
        chunk = slice(first, first + _CHUNK)
        rows, timing = program.instructions[chunk], schedule.instructions[chunk]
        calls += np.bincount(rows["stack"], minlength=len(calls))
        working_pipe = np.where(_WORKS[rows["opcode"]], rows["pipe"], len(Pipe))
        for pipe in Pipe:
            chosen = np.flatnonzero(working_pipe == pipe)
            core = core_of[chunk][chosen]
            start, end = (timing[name][chosen] + core_offset[core] for name in ("start_cycle", "end_cycle"))
            keys = rows["stack"][chosen].astype(np.intp) * len(CoreKind) + program.cores["kind"][core]
            cycles[:, :, pipe] += np.bincount(keys, _shares(start, end), shape[0] * shape[1]).reshape(
                shape[:2]
            )
    return cycles, calls


def _shares(start: NDArray[np.float64], end: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each span's length, with every moment divided among the spans that cover it."""
    edges = np.concatenate([start, end])
    order = np.argsort(edges, kind="stable")
    in_flight = np.cumsum(np.where(order < len(start), 1, -1))
    earned = np.zeros(len(edges))
    earned[order[1:]] = np.cumsum(np.diff(edges[order]) / np.maximum(in_flight[:-1], 1))
    return earned[len(start) :] - earned[: len(start)]
