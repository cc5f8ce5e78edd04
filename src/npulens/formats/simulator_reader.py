"""Read whatever is left of one launch's simulator files into a Profile.

A trace says most, so the merged one is read first, and a core's own only if that lacks the core. A core with
no trace has its tables, which give the work on each pipe but not how long the core ran.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from npulens.chips import Chip, default_soc, load_chip
from npulens.errors import InputError
from npulens.formats.simulator_bin import source_texts
from npulens.formats.simulator_csv import INSTRUCTION_TABLE, LINE_TABLE, read_instructions, read_lines
from npulens.formats.trace_dialect import Prediction
from npulens.formats.trace_reader import TimelineBuilder, Trace, decode_trace, load_trace
from npulens.formats.visualize_bin import BlockType, read_blocks
from npulens.profile.profile import Core, HotLine, Profile, Source, kind_of_cores
from npulens.profile.timeline import LANES, CorePlace, Timeline
from npulens.profile.totals import CoreTotals
from npulens.profile.traced import pipe_of_lane, tabled_counters, tabled_lines, traced_counters, traced_lines

_UNNAMED_CORE = CorePlace(0, True, 0)


@dataclass
class _Traces:
    builder: TimelineBuilder = field(default_factory=TimelineBuilder)
    source: Source = Source.SIMULATOR
    prediction: Prediction = field(default_factory=lambda: Prediction(format=0, predicted=False))
    source_texts: dict[str, list[str]] = field(default_factory=dict)

    def add(self, trace: Trace, core: CorePlace | None) -> None:
        if trace.prediction:
            self.source, self.prediction = Source.NPULENS, trace.prediction
            core = CorePlace.parse(trace.prediction.core or "")
        elif trace.from_mskpp:
            self.source = Source.MSKPP
        self.builder.add(trace, core)

    def add_bin(self, path: Path, with_trace: bool) -> None:
        """Its trace is a copy of the merged trace.json."""
        blocks = read_blocks(path)
        self.source_texts |= source_texts(blocks)
        for block in blocks:
            if with_trace and block.type == BlockType.TIMELINE:
                self.add(decode_trace(block.payload, block.place), None)


def is_simulator_table(path: Path) -> bool:
    return re.search(rf"({INSTRUCTION_TABLE}|{LINE_TABLE}).*\.csv$", path.name.lower()) is not None


def read_simulator(files: Sequence[Path], chip: Chip | None = None) -> Profile:
    """`files` are traces, tables and a .bin of one launch. `chip` serves where they name none."""
    traces = _read_traces(files)
    stated = traces.prediction
    clock_mhz = stated.clock_mhz or (chip.clock_mhz if chip else None)
    timeline = traces.builder.build(clock_mhz)
    tables = _read_tables(files)
    traced = {
        CorePlace.parse(core) or _UNNAMED_CORE: traced_counters(timeline, rows)
        for core, rows in timeline.rows_by_core().items()
        if not stated.cut_in_time
    }
    tabled = {
        place: tabled_counters(totals, clock_mhz or load_chip(default_soc()).clock_mhz)
        for place, totals in tables.items()
        if place not in traced
    }
    counters = traced | tabled
    lines = [] if tabled or stated.cut_in_time else traced_lines(timeline)
    lines = lines or tabled_lines(totals.lines for totals in tables.values())
    if not (len(timeline) or lines or any(counters.values())):
        raise InputError(f"{files[0]} holds no instructions. Profile the kernel again.")
    return Profile(
        stated.kernel,
        traces.source,
        soc=stated.soc or (chip.name if chip else None),
        kind=kind_of_cores(place.kind for place in counters),
        block_dim=stated.block_dim,
        duration_us=stated.duration_us or (None if tabled else _span_us(timeline)),
        clock_mhz=clock_mhz,
        cores=tuple(Core(at.group, at.kind, at.sub_core, counters[at]) for at in sorted(counters)),
        lines=tuple(sorted(_with_text(lines, traces.source_texts), key=lambda line: -line.time_us)),
        timeline=timeline if len(timeline) else None,
        expected_error_percent=stated.expected_error_percent,
        notes=tuple(_notes(traces, timeline, [tables[place] for place in tabled])),
    )


def _core_of(path: Path) -> CorePlace | None:
    return CorePlace.parse(path.name) or CorePlace.parse(path.absolute().parent.name)


def _read_traces(files: Sequence[Path]) -> _Traces:
    traces = _Traces()
    paths = sorted(
        (path for path in files if path.suffix.lower() == ".json"), key=lambda path: _core_of(path) or ()
    )
    for path in (path for path in files if path.suffix.lower() == ".bin"):
        traces.add_bin(path, with_trace=all(map(_core_of, paths)))
    for path in paths:
        if str(core := _core_of(path)) not in traces.builder.cores:
            traces.add(load_trace(path), core)
    return traces


def _read_tables(files: Sequence[Path]) -> dict[CorePlace, CoreTotals]:
    tables: dict[CorePlace, CoreTotals] = defaultdict(CoreTotals)
    for path in filter(is_simulator_table, files):
        totals = tables[_core_of(path) or _UNNAMED_CORE]
        if INSTRUCTION_TABLE in path.name.lower():
            totals.instructions.update(read_instructions(path))
        else:
            totals.lines.update(read_lines(path))
    return tables


def _span_us(timeline: Timeline) -> float | None:
    slices = timeline.slices
    return float(slices["end_us"].max() - slices["start_us"].min()) if len(slices) else None


def _with_text(lines: Sequence[HotLine], texts: Mapping[str, list[str]]) -> Iterator[HotLine]:
    for line in lines:
        text = texts.get(line.frame.file, [])[line.frame.line - 1 : line.frame.line]
        yield replace(line, text=text[0].strip()) if text else line


def _notes(traces: _Traces, timeline: Timeline, untraced: Sequence[CoreTotals]) -> Iterator[str]:
    if traces.prediction.window:
        yield traces.prediction.window
    if traces.prediction.duration_us is None:
        if untraced:
            totals = (
                total for core in untraced for total in (*core.instructions.values(), *core.lines.values())
            )
            least_us = max([_span_us(timeline) or 0, *(total.running_us for total in totals)])
            yield f"The duration is unknown without every core's trace.json: at least {least_us:.2f} us."
        elif traces.source is Source.SIMULATOR:
            yield "The duration runs from the first instruction to the last, with no launch cost."
    if estimated := sum(bool(core.instructions) for core in untraced):
        cores = "One core has" if estimated == 1 else f"{estimated} cores have"
        yield f"{cores} only a table of instructions: pipe times there are sums, which count overlaps twice."
    lanes = {*timeline.lanes, *(each.lane for core in untraced for each in core.instructions)}
    if strange := sorted(lane for lane in lanes if lane not in LANES and pipe_of_lane(lane) is None):
        yield f"Instructions on {', '.join(map(repr, strange[:5]))} count towards no pipe's time."
