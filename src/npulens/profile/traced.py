"""A Profile's cores and hot lines, from a trace or from the simulator's tables of totals."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from npulens.profile.counters import BUSY, ISSUED, WAITING, Counter
from npulens.profile.disassembly import Rows
from npulens.profile.profile import HotLine
from npulens.profile.timeline import LANE_OF_PIPE, CorePlace, Lane, Timeline, is_set, is_wait
from npulens.profile.totals import CoreTotals, Total, union_us
from npulens.program import NONE, CoreKind, Frame, Pipe
from npulens.program.layout import Table

_PIPE_OF_LANE: dict[str, Pipe] = {lane.value: pipe for pipe, lane in LANE_OF_PIPE.items() if pipe in BUSY}
_PIPE_OF_LANE |= {Lane.SCALARLDST.value: Pipe.S, Lane.FLOWCTRL.value: Pipe.S}
_VOLUMES = {
    Counter.GM_READ_BYTES: r"(OUT|GM)_TO_",
    Counter.GM_WRITE_BYTES: r"_TO_(OUT|GM)",
    Counter.GM_TO_UB_BYTES: r"(OUT|GM)_TO_UB",
    Counter.UB_TO_GM_BYTES: r"UB_TO_(OUT|GM)",
    Counter.GM_TO_L1_BYTES: r"(OUT|GM)_TO_L1",
    Counter.L1_TO_GM_BYTES: r"L1_TO_(OUT|GM)",
    Counter.L0C_TO_GM_BYTES: r"L0C_TO_(OUT|GM)",
    Counter.L0C_TO_L1_BYTES: r"L0C_TO_L1",
}
_HIDES_ITS_PATH = r"SRC_TO_DST|_TO_DST"


def pipe_of_lane(lane: str) -> Pipe | None:
    return Pipe.V if lane.startswith("RVEC") else _PIPE_OF_LANE.get(lane)


def traced_counters(timeline: Timeline, rows: Rows) -> dict[Counter, float]:
    """`rows` are one core's slices, by start time."""
    slices = timeline.slices[rows]
    counters = {Counter.TIME_US: float(slices["end_us"].max() - slices["start_us"].min())}
    if timeline.clock_mhz:
        counters[Counter.CYCLES] = round(counters[Counter.TIME_US] * timeline.clock_mhz)
    pipes, works = _pipes(timeline, slices), _works(timeline, slices)
    for pipe in BUSY:
        work = slices[(pipes == pipe) & works]
        counters[BUSY[pipe]] = _covered_us(work)
        if slices["waits"].any():
            counters[WAITING[pipe]] = _covered_us(slices[(pipes == pipe) & slices["waits"]])
        if pipe in ISSUED:
            counters[ISSUED[pipe]] = len(work)
    return counters | _volumes(timeline, slices[works])


def tabled_counters(totals: CoreTotals, clock_mhz: float) -> dict[Counter, float]:
    """Pipe times are upper bounds: the table cannot tell where two instructions overlapped."""
    counters: dict[Counter, float] = defaultdict(float)
    for instruction, total in totals.instructions.items():
        pipe = pipe_of_lane(instruction.lane)
        if pipe is None or is_set(instruction.name) or instruction.name == "BAR":
            continue
        # The vendor rounds short running times to zero.
        time_us = total.running_us or total.cycles / clock_mhz
        counters[(WAITING if is_wait(instruction.name) else BUSY)[pipe]] += time_us
        if pipe in ISSUED and not is_wait(instruction.name):
            counters[ISSUED[pipe]] += total.calls
    return dict(counters)


def traced_lines(timeline: Timeline) -> list[HotLine]:
    """Work counts towards the innermost line of its stack, on the kind of core where it takes longest."""
    frames = sorted({stack.line for stack in timeline.stacks if stack.line})
    numbers = {frame: number for number, frame in enumerate(frames)}
    line_of_stack = np.array([numbers[stack.line] if stack.line else NONE for stack in timeline.stacks])
    times_us: dict[tuple[int, CoreKind], list[float]] = defaultdict(list)
    calls, by_pipe = np.zeros(len(frames), int), np.zeros((len(frames), len(CoreKind), len(BUSY)))
    for core, rows in timeline.rows_by_core().items():
        kind = place.kind if (place := CorePlace.parse(core)) else CoreKind.VECTOR
        slices = timeline.slices[rows]
        slices = slices[_works(timeline, slices) & (line_of_stack[slices["stack"]] != NONE)]
        line, start, end = line_of_stack[slices["stack"]], slices["start_us"], slices["end_us"]
        calls += np.bincount(line, minlength=len(frames))
        np.add.at(by_pipe[:, kind], (line, _pipes(timeline, slices)), end - start)
        covered_us = union_us(start, end, line)
        for number in np.unique(line).tolist():
            times_us[number, kind].append(float(covered_us[number]))
    lines: dict[int, HotLine] = {}
    for (number, kind), times in sorted(times_us.items(), key=lambda each: fmean(each[1])):
        pipe = Pipe(int(by_pipe[number, kind].argmax()))
        lines[number] = HotLine(frames[number], int(calls[number]), fmean(times), pipe, core_kind=kind)
    return list(lines.values())


def tabled_lines(cores: Iterable[Mapping[Frame, Total]]) -> list[HotLine]:
    """The tables count waits too, and count an instruction towards every line of its call stack."""
    by_line: dict[Frame, list[Total]] = defaultdict(list)
    for lines in cores:
        for frame, total in lines.items():
            by_line[frame].append(total)
    return [
        HotLine(frame, sum(each.calls for each in totals), fmean(each.running_us for each in totals))
        for frame, totals in by_line.items()
        if frame.line
    ]


def _pipes(timeline: Timeline, slices: Table) -> Rows:
    pipes = (NONE if pipe is None else pipe for pipe in map(pipe_of_lane, timeline.lanes))
    return np.fromiter(pipes, int).take(slices["lane"])


def _works(timeline: Timeline, slices: Table) -> NDArray[np.bool_]:
    works: NDArray[np.bool_] = (
        (_pipes(timeline, slices) != NONE) & ~slices["waits"] & ~timeline.are_sets(slices)
    )
    return works


def _covered_us(slices: Table) -> float:
    return float(union_us(slices["start_us"], slices["end_us"], np.zeros(len(slices), int)).sum())


def _volumes(timeline: Timeline, slices: Table) -> dict[Counter, float]:
    """Only where every transfer states its path and its bytes."""

    def sizes(pattern: str) -> Rows:
        matches = np.array([bool(re.search(pattern, name)) for name in timeline.names], bool)
        return np.compress(matches[slices["name"]], slices["size_bytes"])

    transfers = sizes("_TO_")
    if not len(transfers) or (transfers == NONE).any() or len(sizes(_HIDES_ITS_PATH)):
        return {}
    return {counter: float(sizes(pattern).sum()) for counter, pattern in _VOLUMES.items()}
