"""The critical path: the chain of events that set a launch's duration, by source line and by cause.

    MTE2  |load====~~~|                   |load====~~~|        = working
    V                 .|add==~|                       .|add    ~ latency that a flag exposes
    MTE3                      .|store==~~|.                    . the flag itself

Going back from the last instruction, each step asks what let this one go ahead. Every cycle of the duration
falls to exactly one step. An instruction has two nodes: leaving the scalar unit, and running on its pipe.
"""

from collections import defaultdict
from dataclasses import dataclass
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from npulens.chips import Chip
from npulens.program import KIND_OF, NONE, Frame, Kind, Mode, Opcode, Pipe, Program
from npulens.sim.schedule import Schedule, Stall


class Cause(str, Enum):
    WORKING = "working"
    FLAG = "flag"  # A flag's own delay, and the latency of the work that it waits for.
    MUTEX = "mutex"  # The same of a mutex,
    BARRIER = "barrier"  # and of a barrier.
    BANDWIDTH = "bandwidth"  # Other traffic on HBM and L2.
    BANK_CONFLICT = "bank-conflict"
    QUEUE_FULL = "queue-full"  # Issuing what a full instruction queue had held back.
    LAUNCH = "launch"


@dataclass(frozen=True)
class PathPart:
    cause: Cause
    detail: str
    """The pipe, such as MTE2; for a flag or a mutex its two pipes, such as MTE2_V, or `cross-core`."""
    time_us: float
    frame: Frame | None = None


@dataclass(frozen=True)
class CriticalPath:
    parts: tuple[PathPart, ...]
    """Longest first. They add up to the duration."""

    def by_cause(self) -> list[PathPart]:
        times: dict[tuple[Cause, str], float] = defaultdict(float)
        for part in self.parts:
            times[part.cause, part.detail] += part.time_us
        return sorted((PathPart(*key, time) for key, time in times.items()), key=lambda part: -part.time_us)

    def by_line(self) -> list[tuple[Frame | None, float]]:
        times: dict[Frame | None, float] = defaultdict(float)
        for part in self.parts:
            times[part.frame] += part.time_us
        return sorted(times.items(), key=lambda pair: -pair[1])


CAUSES = tuple(Cause)
STEP = np.dtype([("instruction", "i4"), ("cause", "u1"), ("detail", "u1"), ("cycles", "f8")])
"""`cause` indexes CAUSES, and `detail` DETAILS. The launch has no instruction."""

DETAILS = (
    *(pipe.name for pipe in Pipe),
    *(f"{a.name}_{b.name}" for a in Pipe for b in Pipe),
    "cross-core",
    "",
)
_CROSS_CORE, _NO_DETAIL = len(DETAILS) - 2, len(DETAILS) - 1
_NUMBER = {cause: number for number, cause in enumerate(CAUSES)}
_ISSUING, _RUNNING = 0, 1


def critical_path(program: Program, steps: NDArray[np.void], clock_mhz: float) -> CriticalPath:
    stack = np.append(program.instructions["stack"][steps["instruction"][:-1]].astype(np.int64), NONE)
    keys, key = np.unique(
        (stack * len(CAUSES) + steps["cause"]) * len(DETAILS) + steps["detail"], return_inverse=True
    )
    times: dict[tuple[Cause, str, Frame | None], float] = defaultdict(float)
    for each, cycles in zip(keys.tolist(), np.bincount(key, steps["cycles"]).tolist(), strict=True):
        rest, detail = divmod(each, len(DETAILS))
        number, cause = divmod(rest, len(CAUSES))
        times[CAUSES[cause], DETAILS[detail], None if number == NONE else program.stacks[number].line] += (
            cycles
        )
    parts = (
        PathPart(cause, detail, round(cycles / clock_mhz, 9), frame)
        for (cause, detail, frame), cycles in times.items()
    )
    return CriticalPath(tuple(sorted(parts, key=lambda part: -part.time_us)))


def critical_steps(program: Program, schedule: Schedule, chip: Chip) -> NDArray[np.void]:
    """STEP rows, which add up to the duration. The last is the launch."""
    nodes, handed_over, after_full_queue = _walk_back(program, schedule, chip.scalar.queue_depth)
    edges = np.minimum.accumulate(np.append(schedule.duration_cycles, handed_over))
    index, running = nodes // 2, nodes % 2 == _RUNNING
    rows = program.instructions.take(index)
    kind, pipe = KIND_OF[rows["opcode"]], rows["pipe"]
    is_flag, is_barrier = running & np.isin(kind, (Kind.SET, Kind.WAIT)), running & (kind == Kind.BARRIER)
    issues = ~running | ((kind == Kind.SCALAR) & (rows["operand_count"] == 0))
    starts_block = ~running & np.isin(index, program.cores["first_instruction"])
    steps = np.zeros(len(nodes), STEP)
    steps["instruction"], steps["cycles"] = index, -np.diff(edges)
    steps["cause"] = np.select(
        [
            is_flag & ((rows["mode"] & Mode.MUTEX) != 0),
            is_flag,
            is_barrier,
            starts_block,
            issues & after_full_queue,
        ],
        [
            _NUMBER[cause]
            for cause in (Cause.MUTEX, Cause.FLAG, Cause.BARRIER, Cause.LAUNCH, Cause.QUEUE_FULL)
        ],
        _NUMBER[Cause.WORKING],
    )
    steps["detail"] = np.where(is_flag, _flag_details(program, index), np.where(running, pipe, Pipe.S))
    steps["detail"][starts_block] = _NO_DETAIL
    # The time for which a set or a pipe's barrier waits is the latency of the work before it.
    own = schedule.instructions.take(index)
    exposes = running & (own["stall"] == Stall.BARRIER) & (pipe != Pipe.ALL)
    steps["instruction"][exposes] = own["cause"][exposes]

    parts, work = [steps], schedule.instructions.take(steps["instruction"])
    share = np.where(running, steps["cycles"], 0) / np.maximum(work["end_cycle"] - work["start_cycle"], 1e-9)
    for cause, column in ((Cause.BANDWIDTH, "contention_cycles"), (Cause.BANK_CONFLICT, "conflict_cycles")):
        lost = steps.copy()
        lost["cause"], lost["detail"] = _NUMBER[cause], pipe
        lost["cycles"] = np.clip(share * work[column], 0, steps["cycles"])
        steps["cycles"] -= lost["cycles"]
        parts.append(lost)
    launch = np.array([(NONE, _NUMBER[Cause.LAUNCH], _NO_DETAIL, edges[-1])], STEP)
    return np.concatenate([*(part[part["cycles"] > 0] for part in parts), launch])


def _flag_details(program: Program, index: NDArray[np.int64]) -> NDArray[np.int64]:
    rows = program.instructions
    opcode, pipe, link = rows["opcode"][index], rows["pipe"][index].astype(np.int64), rows["link"][index]
    peer = np.where(opcode == Opcode.WAIT_FOR, rows["pipe"][link], rows["peer_pipe"][index]).astype(np.int64)
    pair = np.where(opcode == Opcode.SET_FLAG, pipe * len(Pipe) + peer, peer * len(Pipe) + pipe)
    crosses = np.isin(opcode, (Opcode.SET_CROSS_CORE, Opcode.WAIT_CROSS_CORE))
    return np.where(crosses, _CROSS_CORE, len(Pipe) + pair)


@dataclass(frozen=True)
class _Links:
    """For each node of one core: the node that let it go ahead, and when."""

    first_node: int
    previous: NDArray[np.int64]
    cycle: NDArray[np.float64]
    after_full_queue: NDArray[np.bool_]


def _walk_back(
    program: Program, schedule: Schedule, queue_depth: int
) -> tuple[NDArray[np.int64], NDArray[np.float64], NDArray[np.bool_]]:
    """The path's nodes, last first, with their columns of `_Links`."""
    nodes: list[int] = []
    visited: dict[int, _Links] = {}
    first_nodes = 2 * program.cores["first_instruction"].astype(np.int64)
    ends = schedule.instructions["end_cycle"]
    node = 2 * int(ends.argmax()) + _RUNNING if len(ends) else NONE
    while node >= 0:
        core = int(first_nodes.searchsorted(node, side="right")) - 1
        if core not in visited:
            visited[core] = _links(program, schedule, core, queue_depth)
        first, previous = visited[core].first_node, visited[core].previous.data
        while 0 <= node - first < len(previous):
            nodes.append(node)
            node = previous[node - first]
    path = np.array(nodes, np.int64)
    cycle, after_full_queue = np.zeros(len(path)), np.zeros(len(path), np.bool_)
    for links in visited.values():
        own = np.flatnonzero((path >= links.first_node) & (path < links.first_node + len(links.previous)))
        cycle[own] = links.cycle[path[own] - links.first_node]
        after_full_queue[own] = links.after_full_queue[(path[own] - links.first_node) // 2]
    return path, cycle, after_full_queue


def _links(program: Program, schedule: Schedule, core: int, queue_depth: int) -> _Links:
    span = program.span_of(core)
    rows, timing, ends = (
        program.instructions[span],
        schedule.instructions[span],
        schedule.instructions["end_cycle"],
    )
    index, stall, cause = np.arange(span.start, span.stop), timing["stall"], timing["cause"].astype(np.int64)
    issue, start, end = (timing[f"{name}_cycle"] for name in ("issue", "start", "end"))
    pipe, is_wait = rows["pipe"], KIND_OF[rows["opcode"]] == Kind.WAIT
    on_scalar = (pipe == Pipe.S) | (pipe == Pipe.ALL)
    previous, cycle = np.empty((len(rows), 2), np.int64), np.empty((len(rows), 2))

    held = np.isin(stall, (Stall.PIPE_BUSY, Stall.FLAG, Stall.BARRIER)) & (cause != NONE)
    previous[:, _RUNNING] = np.where(held, 2 * cause + _RUNNING, 2 * index + _ISSUING)
    released = held & ((is_wait & (stall == Stall.FLAG)) | (pipe == Pipe.ALL))
    cycle[:, _RUNNING] = np.where(released, ends[cause], start)

    previous[1:, _ISSUING] = 2 * index[:-1] + on_scalar[:-1]
    cycle[1:, _ISSUING] = np.where(on_scalar, end, issue)[:-1]
    full = np.zeros(len(rows), np.bool_)
    for each in np.unique(pipe[~on_scalar]):
        queue = np.flatnonzero(pipe == each)
        ahead, behind = queue[:-queue_depth], queue[queue_depth:]
        waited = issue[behind] == np.where(is_wait[ahead], end[ahead], start[ahead])
        ahead, behind = ahead[waited], behind[waited]
        previous[behind, _ISSUING], cycle[behind, _ISSUING] = 2 * index[ahead] + _RUNNING, issue[behind]
        full[behind] = True
    last_hold = np.maximum.accumulate(np.where(full | (on_scalar & held), np.arange(len(rows)), 0))

    previous[0, _ISSUING], cycle[0, _ISSUING] = _handover(program, schedule, core, float(issue[0]))
    return _Links(2 * span.start, previous.ravel(), cycle.ravel(), full[last_hold])


def _handover(program: Program, schedule: Schedule, core: int, first_issue: float) -> tuple[int, float]:
    """The last instruction of the block that had this core before, if one did."""
    cores = schedule.cores
    earlier = (cores["physical_block"] == cores["physical_block"][core]) & (
        program.cores["instruction_count"] > 0
    )
    earlier &= program.cores["block"] < program.cores["block"][core]
    if not earlier.any():
        return NONE, first_issue
    span = program.span_of(int(np.where(earlier, cores["end_cycle"], 0).argmax()))
    ends = schedule.instructions["end_cycle"][span]
    return 2 * (span.start + int(ends.argmax())) + _RUNNING, float(ends.max())
