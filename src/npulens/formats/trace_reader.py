"""Read trace.json files into a Timeline: the simulator's, merged or of one core, and msKPP's."""

import re
from bisect import bisect_right
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta, Struct

from npulens.errors import InputError
from npulens.formats.trace_dialect import (
    FORMAT,
    LANE_PIDS,
    THROUGHPUT_KEY,
    Prediction,
    lane_name,
    parse_frame,
)
from npulens.profile.timeline import (
    ARROW,
    LANES,
    SAMPLE,
    CorePlace,
    Lane,
    Timeline,
    blank_slices,
    is_set,
    is_wait,
)
from npulens.program import NONE, Stack
from npulens.program.layout import Table
from npulens.sim.schedule import Stall
from npulens.user_files import require_size

MAX_BYTES = 4 << 30

Count = Annotated[int, Meta(ge=-1, lt=1 << 62)]
Microseconds = Annotated[float, Meta(ge=0, le=1e15)]
Place = tuple[str, str]
"""An event's pid and tid."""

_LANE_OF_PID = {str(pid): lane.value for lane, pid in LANE_PIDS.items()}
_FRONT_END_SLICES = ("cache_time", "ccu_time")  # They repeat an instruction's wait in the scalar unit.
_TOOLKIT_PATH = re.compile(r"ascend-toolkit|/tikcpp/|/asc/(impl|include)/")
_MAX_LANES = 256
_ROUNDING_US = 0.0011
_KIND_COLUMNS = [
    "address",
    "size_bytes",
    "name",
    "stack",
    "stop_stack",
    "detail",
    "core",
    "lane",
    "stall",
    "waits",
]
_TIMED_KIND = np.dtype([("start_us", "f8"), ("end_us", "f8"), ("kind", "i4")])


class _Arguments(Struct, gc=False, rename={"size_bytes": "Size(B)", "throughput": THROUGHPUT_KEY}):
    name: str = ""
    code: str = ""
    detail: str = ""
    pc_addr: Annotated[str, Meta(pattern=r"^(0[xX])?[0-9a-fA-F]{1,15}$")] = "0"
    process_bytes: Count | None = None
    size_bytes: Count | None = None
    stall: str = ""
    trace_start: str = ""
    trace_stop: str = ""
    throughput: float | None = None


class _Event(Struct, gc=False):
    ph: str
    name: str = ""
    pid: int | str = 0
    tid: int | str = 0
    id: int | str = ""
    ts: Microseconds = 0
    dur: Microseconds = 0
    args: msgspec.Raw = msgspec.Raw(b"{}")
    """Most of a file's bytes, and mostly repeats, so each distinct one is decoded once."""

    @property
    def place(self) -> Place:
        return str(self.pid), str(self.tid)


class _Document(Struct, rename={"events": "traceEvents", "prediction": "npulens"}):
    events: list[_Event]
    prediction: Prediction | None = None


@dataclass(frozen=True)
class Trace:
    origin: str
    """For messages."""
    events: list[_Event]
    prediction: Prediction | None

    def arguments(self, event: _Event) -> _Arguments:
        try:
            return msgspec.json.decode(event.args, type=_Arguments, strict=False)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            number = self.events.index(event)
            raise InputError(
                f"{self.origin}: the args of traceEvents[{number}] are wrong: {error}."
            ) from error

    @cached_property
    def titles(self) -> dict[tuple[str, ...], str]:
        """Of processes by pid, and of threads by pid and tid."""
        named = (event for event in self.events if event.name in ("process_name", "thread_name"))
        return {
            event.place[: 1 + (event.name == "thread_name")]: self.arguments(event).name for event in named
        }

    @property
    def from_mskpp(self) -> bool:
        return any(title.startswith("PIPE-") for title in self.titles.values())

    def locator(self, core: CorePlace | None) -> Callable[[Place], tuple[str, str]]:
        """Gives a track's core and lane. Where neither the trace nor `core` names a core, its work tells."""
        cubes = {str(event.pid) for event in self.events if event.name.startswith("MMAD")}
        core = core or CorePlace(0, not cubes and Lane.CUBE not in self.titles.values(), 0)
        # msKPP has a process for each core; the simulator, one for each lane of a single core.
        pids = dict.fromkeys(str(event.pid) for event in self.events) if self.from_mskpp else {}
        modelled = {pid: CorePlace(number, pid not in cubes, 0) for number, pid in enumerate(pids)}

        def locate(place: Place) -> tuple[str, str]:
            pid, tid = place
            if named := CorePlace.parse(pid):
                return str(named), lane_name(tid)
            title = self.titles.get(place) or self.titles.get((pid,)) or _LANE_OF_PID.get(pid, tid)
            return str(modelled.get(pid, core)), lane_name(title)

        return cache(locate)


def load_trace(path: Path) -> Trace:
    require_size(path, MAX_BYTES, "a trace")
    return decode_trace(path.read_bytes(), str(path))


def decode_trace(data: bytes, place: str) -> Trace:
    try:
        trace = msgspec.json.decode(data.removeprefix(BOM_UTF8), type=_Document, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{place} is not a trace of the simulator or of msKPP: {error}.") from error
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        if "truncated" in str(error):
            line = data.count(b"\n") + 1
            raise InputError(
                f"{place} is truncated: its JSON breaks off at byte {len(data)}, in line {line}. "
                "Copy it again from where it was made."
            ) from error
        raise InputError(f"{place} is not JSON in UTF-8: {error}.") from error
    if trace.prediction and trace.prediction.format > FORMAT:
        raise InputError(
            f"{place} was written by a newer npulens (format {trace.prediction.format}). Upgrade."
        )
    return Trace(place, trace.events, trace.prediction)


def _numbering(*first: str) -> defaultdict[str, int]:
    """Looking a text up gives it the next number."""
    numbers: defaultdict[str, int] = defaultdict(lambda: len(numbers))
    numbers.update({text: number for number, text in enumerate(first)})
    return numbers


@dataclass
class TimelineBuilder:
    """Gathers the traces of one launch."""

    cores: defaultdict[str, int] = field(default_factory=_numbering)
    _lanes: defaultdict[str, int] = field(default_factory=lambda: _numbering(*LANES))
    _names: defaultdict[str, int] = field(default_factory=_numbering)
    _codes: defaultdict[str, int] = field(default_factory=lambda: _numbering(""))
    _details: defaultdict[str, int] = field(default_factory=_numbering)
    _kinds: list[tuple[int, ...]] = field(default_factory=list)
    """The _KIND_COLUMNS, which many slices share."""
    _slices: list[Table] = field(default_factory=lambda: [np.zeros(0, _TIMED_KIND)])
    _arrows: list[tuple[int, int]] = field(default_factory=list)
    _samples: defaultdict[str, list[tuple[float, float]]] = field(default_factory=lambda: defaultdict(list))

    def add(self, trace: Trace, core: CorePlace | None) -> None:
        """`core` is for the events that do not name theirs."""
        locate, ends = trace.locator(core), _ArrowEnds()
        kinds: dict[tuple[object, ...], int] = {}
        slices = []
        for row, (event, end_us) in enumerate(_spans(trace.events), sum(map(len, self._slices))):
            key = (bytes(event.args), event.name, event.pid, event.tid)
            if key not in kinds:
                kinds[key] = len(self._kinds)
                self._kinds.append(self._kind(event.name, trace.arguments(event), *locate(event.place)))
            slices.append((event.ts, end_us, kinds[key]))
            ends.offer(event, end_us, row)
        self._slices.append(np.array(slices, _TIMED_KIND))
        self._arrows += dict.fromkeys(ends.arrows(trace.events))  # The vendor writes each one twice.
        for event in trace.events:
            if event.ph == "C" and (rate := trace.arguments(event).throughput) is not None:
                self._samples[event.name].append((event.ts, rate))

    def _kind(self, name: str, arguments: _Arguments, core: str, lane: str) -> tuple[int, ...]:
        size_bytes = arguments.size_bytes if arguments.process_bytes is None else arguments.process_bytes
        return (
            int(arguments.pc_addr, 16),
            NONE if size_bytes is None else size_bytes,
            self._names[name],
            self._codes[arguments.code or arguments.trace_start],
            self._codes[arguments.trace_stop],
            self._details[arguments.detail],
            self.cores[core],
            min(self._lanes[lane], _MAX_LANES - 1),
            Stall.__members__.get(arguments.stall, NONE),
            is_wait(name) and lane != Lane.USERMARK,
        )

    def build(self, clock_mhz: float | None) -> Timeline:
        timed, kinds = np.concatenate(self._slices), blank_slices(len(self._kinds))
        kinds[_KIND_COLUMNS] = np.array(self._kinds, [(name, kinds.dtype[name]) for name in _KIND_COLUMNS])
        slices = kinds.take(timed["kind"])
        slices["start_us"], slices["end_us"] = timed["start_us"], timed["end_us"]
        details = list(self._details)
        return Timeline(
            slices,
            tuple(self.cores),
            tuple(self._names),
            tuple(map(_stack, self._codes)),
            lambda rows: (rows, details),
            clock_mhz,
            tuple(self._lanes),
            np.array(self._arrows, ARROW),
            {name: np.array(sorted(samples), SAMPLE) for name, samples in self._samples.items()},
        )


def _stack(code: str) -> Stack:
    frames = (parse_frame(line) for line in code.splitlines() if not _TOOLKIT_PATH.search(line))
    return Stack(tuple(frame for frame in frames if frame))


def _spans(events: Sequence[_Event]) -> Iterator[tuple[_Event, float]]:
    """Each slice's first event and its end."""
    begun: defaultdict[tuple[object, ...], list[_Event]] = defaultdict(list)
    for event in events:
        if event.ph == "X" and event.name not in _FRONT_END_SLICES:
            yield event, event.ts + event.dur
        elif event.ph == "B":
            begun[event.pid, event.id, event.name].append(event)
        elif event.ph == "E" and (waiting := begun.get((event.pid, event.id, event.name))):
            first = waiting.pop()
            yield first, max(first.ts, event.ts)


@cache
def _role(name: str) -> str:
    return "wait" if is_wait(name) and name != "BAR" else "set" if is_set(name) else "work"


class _ArrowEnds:
    """Finds the slices that a trace's flow events point at: by a shared id, or else by track and time."""

    def __init__(self) -> None:
        self._by_id: dict[tuple[str, int | str], int] = {}
        self._by_track: defaultdict[tuple[str, Place], list[tuple[float, float, int]]] = defaultdict(list)

    def offer(self, event: _Event, end_us: float, row: int) -> None:
        role = _role(event.name)
        if event.ph == "B":
            self._by_id[role, event.id] = row
        else:
            self._by_track[role, event.place].append((event.ts, end_us, row))

    def arrows(self, events: Sequence[_Event]) -> Iterator[tuple[int, int]]:
        for spans in self._by_track.values():
            spans.sort()
        starts = {event.id: event for event in events if event.ph == "s"}
        for event in events:
            if event.ph in ("t", "f") and (start := starts.get(event.id)):
                source, wait = self._find(start, "set", "work"), self._find(event, "wait")
                if source is not None and wait is not None:
                    yield source, wait

    def _find(self, event: _Event, *roles: str) -> int | None:
        for role in roles:
            if (row := self._by_id.get((role, event.id))) is not None:
                return row
            spans = self._by_track[role, event.place]
            after = bisect_right(spans, (event.ts, np.inf, 0))
            if after and event.ts <= spans[after - 1][1] + _ROUNDING_US:
                return spans[after - 1][2]
        return None
