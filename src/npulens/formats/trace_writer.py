"""Write a Timeline as the simulator's trace.json: one file for each core, and one for all of them.

                one core                              merged
    pid         a number for each lane                "core0.veccore0"
    tid         1, 2, ... by sub-lane                 "MTE2", "MTE2_2", ... by sub-lane
    flags       X events                              B and E events, which share their arrow's id

Perfetto drops a slice that partly overlaps another on its track, so overlapping work goes to sub-lanes.
Viewers count in whole nanoseconds, so times are rounded first: slices that touch here touch there too.
An event is a row of strings, each built once for all the events that share it.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from npulens.formats.trace_dialect import LANE_PIDS, THROUGHPUT_KEY, THROUGHPUT_PROCESS, Prediction
from npulens.profile.disassembly import Rows
from npulens.profile.timeline import CorePlace, Lane, Timeline
from npulens.program import NONE, Stack
from npulens.program.distinct import ranked_rows
from npulens.sim.schedule import Stall

Texts = NDArray[np.object_]

_COLOURS = {
    Lane.SCALAR: "startup",
    Lane.VECTOR: "cq_build_failed",
    Lane.CUBE: "background_memory_dump",
    Lane.MTE1: "thread_state_running",
    Lane.MTE2: "thread_state_iowait",
    Lane.MTE3: "rail_response",
    Lane.FIXP: "thread_state_unknown",
    Lane.FLOWCTRL: "cq_build_passed",
    Lane.CACHEMISS: "thread_state_runnable",
    Lane.ALL: "good",
    Lane.USERMARK: "rail_load",
    "SET_FLAG": "black",
    "WAIT_FLAG": "yellow",
    "WAIT_FLAG_DEV": "yellow",
    "WAIT_FOR": "yellow",
    "MUTEX_UNLOCK": "black",
    "MUTEX_LOCK": "yellow",
}
_DRAWN_AT_THEIR_END = ("SET_FLAG", "SET_CROSS_CORE", "MUTEX_UNLOCK", "BAR")
_EVENTS_PER_CHUNK = 2000
_SUB_LANES_PER_LANE = 1000
_LAST = 1_000_000
_ENDINGS = np.array([f".{nanoseconds:03}}}" for nanoseconds in range(1000)], object)

_json = json.JSONEncoder(separators=(",", ":")).encode


@dataclass(frozen=True, eq=False)
class _Track:
    core: str
    lane: str
    lane_number: int
    sub_lane: int

    @property
    def in_core(self) -> dict[str, Any]:
        known = self.lane in LANE_PIDS
        return {
            "pid": LANE_PIDS[Lane(self.lane)] if known else 1000 + self.lane_number,
            "tid": self.sub_lane + 1,
        }

    @property
    def in_merged(self) -> dict[str, Any]:
        return {"pid": self.core, "tid": f"{self.lane}_{self.sub_lane + 1}" if self.sub_lane else self.lane}


class TraceWriter:
    """Lays a Timeline out once, for all its files. Most arrays run row for row with its slices."""

    def __init__(self, timeline: Timeline, prediction: Prediction) -> None:
        self._timeline, self._prediction = timeline, prediction
        self._rows_by_core = timeline.rows_by_core()
        self._start_ns, self._end_ns, self._track, self._tracks = _lay_out(timeline)
        self._heads = _heads(timeline)
        self._names = _texts(f',"name":{_json(name)}' for name in timeline.names)[timeline.slices["name"]]
        self._places_in_core = _texts(_fields(track.in_core) for track in self._tracks)
        self._ids = _ids(range(len(timeline.arrows)))
        source, target = (
            timeline.slices["core"][timeline.arrows[end]].astype(int) for end in ("set", "wait")
        )
        self._core_of_arrow = np.where(source == target, source, NONE)

    @property
    def cores(self) -> Iterable[str]:
        return self._rows_by_core

    def write_core(self, path: Path, core: str) -> None:
        _write(path, 1, msgspec.structs.replace(self._prediction, core=core), self._core_events(core))

    def write_merged(self, path: Path) -> None:
        _write(path, 2, self._prediction, self._merged_events())

    def _core_events(self, core: str) -> Iterator[str]:
        for track in (track for track in self._tracks if track.core == core):
            place = track.in_core
            if not track.sub_lane:
                yield _metadata("process_name", {**place, "tid": 0}, name=track.lane)
                yield _metadata("process_sort_index", {**place, "tid": 0}, sort_index=place["pid"])
            yield _metadata("thread_name", place, name=f"{track.lane}_{place['tid']}")
            yield _metadata("thread_sort_index", place, sort_index=place["tid"])
        yield from self._complete_events(self._rows_by_core[core], self._places_in_core)
        within = np.flatnonzero(self._core_of_arrow == self._timeline.cores.index(core))
        yield from self._arrow_events(within, self._places_in_core)

    def _merged_events(self) -> Iterator[str]:
        timeline, arrows = self._timeline, self._timeline.arrows
        for core in self._rows_by_core:
            group, is_vector, sub_core = CorePlace.parse(core) or (0, False, 0)
            order = 3 * group + 1 + is_vector + sub_core
            yield _metadata("process_sort_index", {"pid": core, "tid": "NA"}, sort_index=order)
        for track in self._tracks:
            order = (track.lane_number + 1) * _SUB_LANES_PER_LANE + track.sub_lane
            yield _metadata("thread_sort_index", track.in_merged, sort_index=order)
        places = _texts(_fields(track.in_merged) for track in self._tracks)
        is_flag, ids = timeline.named("SET_FLAG", "WAIT_FLAG"), np.empty(len(timeline), object)
        ids[arrows["set"]] = ids[arrows["wait"]] = self._ids
        unpaired = np.flatnonzero(is_flag & ~ids.astype(bool))
        ids[unpaired] = _ids(range(len(arrows), len(arrows) + len(unpaired)))
        for rows in self._rows_by_core.values():
            flags = rows[is_flag[rows]]
            yield from self._flag_events(flags, ids[flags], places)
            yield from self._complete_events(rows[~is_flag[rows]], places)
        yield from self._arrow_events(np.arange(len(arrows)), places)
        if timeline.throughput:
            yield _metadata("process_sort_index", {"pid": THROUGHPUT_PROCESS, "tid": "NA"}, sort_index=_LAST)
        for name, samples in timeline.throughput.items():
            for start_us, rate in samples.tolist():
                sample = {"args": {THROUGHPUT_KEY: rate}, "name": name, "ph": "C", "pid": THROUGHPUT_PROCESS}
                yield "," + _json({**sample, "tid": 0, "ts": start_us})

    def _complete_events(self, rows: Rows, places: Texts) -> Iterator[str]:
        start, end = self._start_ns[rows], self._end_ns[rows]
        durations = _each(end - start, lambda ns: f',"dur":{ns / 1000:.3f}')
        ending = _ending("X", places, self._track[rows], start)
        return _events(self._heads[rows], durations, self._names[rows], *ending)

    def _flag_events(self, rows: Rows, ids: Texts, places: Texts) -> Iterator[str]:
        names, tracks = self._names[rows], self._track[rows]
        closings = _texts(f',{{"cname":"{_COLOURS.get(name)}",' for name in self._timeline.names)
        return _events(
            *(self._heads[rows], ",", ids, names, *_ending("B", places, tracks, self._start_ns[rows])),
            *(
                closings[self._timeline.slices["name"][rows]],
                ids,
                names,
                *_ending("E", places, tracks, self._end_ns[rows]),
            ),
        )

    def _arrow_events(self, numbers: Rows, places: Texts) -> Iterator[str]:
        """Each end lies in its slice's last nanosecond, where no viewer gives it to the next slice."""
        sets, waits = (self._timeline.arrows[end][numbers] for end in ("set", "wait"))
        lanes, lane = self._timeline.lanes, self._timeline.slices["lane"]

        def head(pair: int) -> str:
            source, target = divmod(pair, len(lanes))
            return ",{" + _fields({"cat": f"{lanes[source]}To{lanes[target]}"}) + ","

        named = (
            _each(lane[sets].astype(int) * len(lanes) + lane[waits], head),
            self._ids[numbers],
            ',"name":"flow"',
        )
        released_ns = self._end_ns[waits] - 1
        set_ns = np.clip(released_ns, self._start_ns[sets], self._end_ns[sets] - 1)
        return _events(
            *(*named, *_ending("s", places, self._track[sets], set_ns)),
            *(*named, *_ending("t", places, self._track[waits], released_ns)),
        )


def _lay_out(timeline: Timeline) -> tuple[Rows, Rows, Rows, list[_Track]]:
    """Each slice's start and end in nanoseconds and its track, and the tracks."""
    slices, lane_count = timeline.slices, len(timeline.lanes)
    start, end = (np.rint(slices[edge] * 1000).astype(np.int64) for edge in ("start_us", "end_us"))
    # At least a nanosecond long, every slice can be seen and can hold an arrow.
    end = np.maximum(end, 1)
    start = np.where(timeline.named(*_DRAWN_AT_THEIR_END), end - 1, np.minimum(start, end - 1))
    lane = slices["core"].astype(np.int32) * lane_count + slices["lane"]
    order = np.lexsort((start, lane))
    track = np.zeros(len(timeline), np.int32)
    tracks: list[_Track] = []
    for rows in np.split(order, np.flatnonzero(np.diff(lane[order])) + 1) if len(order) else ():
        # A wait is drawn from when its pipe has nothing left to finish.
        drained = np.append(0, np.maximum.accumulate(end[rows]))[:-1]
        start[rows] = np.clip(drained * slices["waits"][rows], start[rows], end[rows] - 1)
        rows = rows[np.lexsort((-end[rows], start[rows]))]
        sub_lanes = _first_free(start[rows].tolist(), end[rows].tolist())
        track[rows] = np.array(sub_lanes) + len(tracks)
        core, number = divmod(int(lane[rows[0]]), lane_count)
        tracks += [
            _Track(timeline.cores[core], timeline.lanes[number], number, sub_lane)
            for sub_lane in range(max(sub_lanes) + 1)
        ]
    return start, end, track, tracks


def _first_free(starts: list[int], ends: list[int]) -> list[int]:
    free_from, chosen = [0], []
    for start, end in zip(starts, ends, strict=True):
        sub_lane = 0
        while free_from[sub_lane] > start:
            sub_lane += 1
            if sub_lane == len(free_from):
                free_from.append(0)
        free_from[sub_lane] = end
        chosen.append(sub_lane)
    return chosen


def _heads(timeline: Timeline) -> Texts:
    """Each slice's event, as far as its arguments and colour."""
    slices = timeline.slices
    detail, details = timeline.details(slices["detail"])
    shown = ("address", "name", "lane", "stack", "stop_stack", "size_bytes", "stall")
    first, which = ranked_rows(detail, *(slices[column] for column in shown))
    codes = [_code(stack) for stack in timeline.stacks]
    heads = []
    for text, row in zip(detail[first].tolist(), slices[list(shown)][first].tolist(), strict=True):
        address, name, lane, stack, stop_stack, size_bytes, stall = row
        arguments = {"code": codes[stack], "detail": details[text], "pc_addr": f"{address:#x}"}
        if size_bytes != NONE:
            arguments["process_bytes"] = str(size_bytes)
        if stall > Stall.ISSUE:
            arguments["stall"] = Stall(stall).name
        if timeline.lanes[lane] == Lane.USERMARK:
            arguments |= {"trace_start": codes[stack], "trace_stop": codes[stop_stack]}
        colour = _COLOURS.get(timeline.names[name]) or _COLOURS.get(timeline.lanes[lane], "grey")
        heads.append(",{" + _fields({"args": arguments, "cname": colour}))
    return _texts(heads)[which]


def _code(stack: Stack) -> str:
    return "\n".join(frame.place for frame in stack.frames)


def _texts(texts: Iterable[str]) -> Texts:
    return np.fromiter(texts, object)


def _each(values: Rows, text_of: Callable[[int], str]) -> Texts:
    lowest, highest = (int(values.min()), int(values.max())) if len(values) else (0, 0)
    if highest - lowest < len(values) // 4:
        return _texts(map(text_of, range(lowest, highest + 1)))[values - lowest]
    distinct, which = np.unique(values, return_inverse=True)
    return _texts(map(text_of, distinct.tolist()))[which]


def _ids(numbers: range) -> Texts:
    """Perfetto drops an arrow whose id is not a number, such as the vendor's `core0.veccore0_7`."""
    return _texts(f'"id":"{number}"' for number in numbers)


def _ending(phase: str, places: Texts, tracks: Rows, nanoseconds: Rows) -> tuple[Texts, Texts, Texts]:
    """The last fields of events: the phase, the track and the time."""
    whole, fraction = np.divmod(nanoseconds, 1000)
    return (f',"ph":"{phase}",' + places + ',"ts":')[tracks], _each(whole, str), _ENDINGS[fraction]


def _fields(fields: dict[str, Any]) -> str:
    return _json(fields)[1:-1]


def _metadata(event: str, place: dict[str, Any], **arguments: str | int) -> str:
    return "," + _json({"args": arguments, "name": event, "ph": "M", **place})


def _events(first: Texts, *pieces: str | Texts) -> Iterator[str]:
    """Each piece is a column or a constant."""
    for start in range(0, len(first), _EVENTS_PER_CHUNK):
        chunk = slice(start, start + _EVENTS_PER_CHUNK)
        table = np.empty((len(first[chunk]), 1 + len(pieces)), object)
        for place, piece in enumerate((first, *pieces)):
            table[:, place] = piece if isinstance(piece, str) else piece[chunk]
        yield "".join(table.ravel().tolist())


def _write(path: Path, schema: int, prediction: Prediction, events: Iterator[str]) -> None:
    """Each event starts with its comma. MindStudio Insight wants `profilingType` before any bracket."""
    header = {"displayTimeUnit": "ns", "profilingType": "op", "schemaVersion": schema}
    header["npulens"] = msgspec.to_builtins(prediction, enc_hook=float)
    with path.open("w", encoding="ascii") as file:
        file.write("{" + _fields(header) + ',"traceEvents":[' + next(events, ",")[1:])
        file.writelines(events)
        file.write("]}")
