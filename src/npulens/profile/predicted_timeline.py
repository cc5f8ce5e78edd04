"""The Timeline of a prediction: a slice for each instruction of a Program, at the times of its Schedule."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from npulens.chips import Chip
from npulens.profile.disassembly import NAMING_MODES, Rows, describe, mnemonic, operand_column
from npulens.profile.timeline import (
    ARROW,
    INSTRUCTION_BYTES,
    LANE_OF_PIPE,
    LANES,
    SAMPLE,
    CorePlace,
    Lane,
    Timeline,
    blank_slices,
)
from npulens.program import (
    NONE,
    OPCODES,
    CoreKind,
    KernelKind,
    Kind,
    Memory,
    Opcode,
    Pipe,
    Program,
    Stack,
)
from npulens.program.distinct import ranked_rows
from npulens.program.layout import Table
from npulens.program.pairing import pair_flags
from npulens.sim.schedule import Schedule

_LANE_OF_OPCODE = {
    Opcode.DCACHE_FLUSH: Lane.FLOWCTRL,
    Opcode.WAIT_CROSS_CORE: Lane.FLOWCTRL,
    Opcode.MARK_START: Lane.USERMARK,
}
_FIRST_ADDRESS = 0x1000
_MAX_SAMPLES = 2000


def timeline_of(program: Program, schedule: Schedule, chip: Chip) -> Timeline:
    """It takes a few NumPy passes over the instructions; their parameters become text only on demand."""
    rows, timing = program.instructions, schedule.instructions
    cores, core_of_block = _physical_cores(program, schedule, max(1, chip.vector_cores // chip.cube_cores))
    target, source = (operand_column(program, rows, place, "memory") for place in (0, 1))
    site, which_site = ranked_rows(
        *(rows[name] for name in ("stack", "opcode", "label", "pipe", "peer_pipe")),
        rows["mode"] & NAMING_MODES,
        target,
        source,
    )
    names = {"END": 0, "COLD_FETCH": 1}
    site_names = [names.setdefault(mnemonic(program, index), len(names)) for index in site.tolist()]
    site_lanes = [LANES.index(_lane(row)) for row in rows[site]]
    site_order = np.argsort(np.argsort(site))

    everything = blank_slices(len(program) + 2 * len(program.cores))
    slices, fetches, ends = np.split(everything, [len(program), len(program) + len(program.cores)])
    slices["start_us"] = timing["start_cycle"] / schedule.clock_mhz
    slices["end_us"] = timing["end_cycle"] / schedule.clock_mhz
    slices["address"] = _FIRST_ADDRESS + INSTRUCTION_BYTES * site_order[which_site]
    slices["size_bytes"] = _sizes(program, source)
    slices["name"] = np.array(site_names, np.int32)[which_site]
    slices["lane"] = np.array(site_lanes, np.uint8)[which_site]
    slices["stack"] = rows["stack"] + 1
    slices["detail"] = np.arange(len(program))
    slices["core"] = core_of_block[program.core_of()]
    slices["waits"] = np.isin(program.kinds(), (Kind.WAIT, Kind.BARRIER))
    for column in ("cause", "stall", "conflict_cycles"):
        slices[column] = timing[column]
    fetches["core"] = ends["core"] = core_of_block
    _fill_block_edges(fetches, ends, program, schedule)
    fetches["name"], fetches["address"] = names["COLD_FETCH"], _FIRST_ADDRESS
    ends["name"], ends["address"] = names["END"], _FIRST_ADDRESS + INSTRUCTION_BYTES * len(site)
    _close_ranges(slices, ends, program)

    timeline = Timeline(
        everything,
        cores,
        tuple(names),
        (Stack(()), *program.stacks),
        partial(_details, program),
        schedule.clock_mhz,
        arrows=_arrows(program),
        throughput=_throughput(slices, program.kinds() == Kind.TRANSFER, source, target),
    )
    shown = [
        rows["opcode"] != Opcode.MARK_STOP,
        fetches["end_us"] > fetches["start_us"],
        np.ones(len(ends), bool),
    ]
    return timeline.select(np.concatenate(shown))


def _physical_cores(program: Program, schedule: Schedule, vectors: int) -> tuple[tuple[str, ...], Rows]:
    """Their names, and which of them ran each row of `Program.cores`."""
    places = []
    for core, physical in zip(program.cores, schedule.cores["physical_block"].tolist(), strict=True):
        alone = program.kind is KernelKind.VECTOR
        group, sub_core = divmod(physical, vectors) if alone else (physical, int(core["sub_block"]))
        places.append(CorePlace(group, bool(core["kind"] == CoreKind.VECTOR), sub_core))
    numbers = {place: number for number, place in enumerate(sorted(set(places)))}
    names = tuple(map(str, numbers))
    return names, np.array([numbers[place] for place in places], np.uint16)


def _lane(row: np.void) -> Lane:
    opcode, pipe = OPCODES[int(row["opcode"])], Pipe(int(row["pipe"]))
    holds_one_pipe = opcode is Opcode.WAIT_CROSS_CORE and pipe is not Pipe.S
    return LANE_OF_PIPE[pipe] if holds_one_pipe else _LANE_OF_OPCODE.get(opcode, LANE_OF_PIPE[pipe])


def _sizes(program: Program, source: Rows) -> Rows:
    """What an instruction writes; but for a load from GM, what it reads, which leaves out padding."""
    rows = program.instructions
    written, read = (operand_column(program, rows, place, "size_bytes") for place in (0, 1))
    loads = (rows["operand_count"] > 1) & (source == Memory.GM) & (program.kinds() == Kind.TRANSFER)
    sizes = np.where(rows["operand_count"] == 0, NONE, np.where(loads, read, written))
    for index in np.flatnonzero((rows["opcode"] == Opcode.COPY) & (rows["operand_count"] > 2)):
        regions = program.operands_of(int(index))
        sizes[index] = regions["size_bytes"][regions["memory"] == Memory.GM].sum() or sizes[index]
    return sizes


def _fill_block_edges(fetches: Table, ends: Table, program: Program, schedule: Schedule) -> None:
    """A block begins by fetching its code, until its first instruction starts, and finishes with an END."""
    start, end = schedule.cores["start_cycle"], schedule.cores["end_cycle"]
    busy = program.cores["instruction_count"] > 0
    first = schedule.instructions[program.cores["first_instruction"][busy]]
    fetched = start.copy()
    fetched[busy] = np.minimum(first["issue_cycle"], first["start_cycle"])
    fetches["lane"], ends["lane"] = LANES.index(Lane.CACHEMISS), LANES.index(Lane.FLOWCTRL)
    fetches["start_us"], fetches["end_us"] = start / schedule.clock_mhz, fetched / schedule.clock_mhz
    ends["start_us"] = ends["end_us"] = end / schedule.clock_mhz


def _close_ranges(slices: Table, ends: Table, program: Program) -> None:
    """Stretch each MARK_START over the work issued before the next mark of its name, or its block's end."""
    rows, core_of = program.instructions, program.core_of()
    marks = np.flatnonzero(program.kinds() == Kind.MARK)
    if not len(marks):
        return
    work_ends_us = slices["end_us"].copy()
    open_ranges: dict[tuple[int, int], int] = {}
    for index in marks.tolist():
        key = int(core_of[index]), int(rows["label"][index])
        if (start := open_ranges.pop(key, None)) is not None:
            slices["stop_stack"][start] = slices["stack"][index]
            slices["end_us"][start] = work_ends_us[start : index + 1].max()
        if rows["opcode"][index] == Opcode.MARK_START:
            slices["end_us"][index] = ends["end_us"][core_of[index]]
            open_ranges[key] = index


def _details(program: Program, indices: Rows) -> tuple[Rows, Sequence[str]]:
    real = indices != NONE
    which = np.zeros(len(indices), np.intp)
    places, texts = describe(program, indices[real])
    which[real] = places + 1
    return which, ["", *texts]


def _arrows(program: Program) -> Table:
    """One from each set to its wait. Where many cores meet, that would be every core to every other, so
    the sets and the waits of a rendezvous are dealt out to each other in turn."""
    rendezvous = pair_flags(program).rendezvous
    waiting = program.kinds() == Kind.WAIT
    sides = [np.flatnonzero((rendezvous != NONE) & side) for side in (~waiting, waiting)]
    counts = [np.bincount(rendezvous[side], minlength=rendezvous.max(initial=0) + 1) for side in sides]
    needed = np.where(np.minimum(*counts) > 0, np.maximum(*counts), 0)
    meeting = np.repeat(np.arange(len(needed)), needed)
    turn = np.arange(len(meeting)) - (np.cumsum(needed) - needed)[meeting]
    arrows = np.zeros(len(meeting), ARROW)
    for end, side, count in zip(("set", "wait"), sides, counts, strict=True):
        by_meeting = side[np.argsort(rendezvous[side], kind="stable")]
        arrows[end] = by_meeting[(np.cumsum(count) - count)[meeting] + turn % count[meeting]]
    return arrows


def _throughput(slices: Table, moves: NDArray[np.bool_], source: Rows, target: Rows) -> dict[str, Table]:
    loads, stores = moves & (source == Memory.GM) & (target != Memory.GM), moves & (target == Memory.GM)
    loads &= slices["lane"] == LANES.index(Lane.MTE2)
    paths = {
        "GM_TO_UB": loads & (target == Memory.UB),
        "GM_TO_L1": loads & (target == Memory.L1),
        "GM_TO_TOTAL": loads,
        "UB_TO_GM": stores & (source == Memory.UB),
        "L1_TO_GM": stores & (source == Memory.L1),
        "TOTAL_TO_GM": stores,
    }
    duration_us = float(slices["end_us"].max(initial=0))
    step_us = max(1.0, np.ceil(duration_us / _MAX_SAMPLES))
    edges = np.arange(np.ceil(duration_us / step_us) + 2) * step_us
    return {name: _sampled_rate(slices[on_path], edges) for name, on_path in paths.items()}


def _sampled_rate(transfers: Table, edges_us: NDArray[np.float64]) -> Table:
    """Each transfer's bytes are spread evenly over its span."""
    start = transfers["start_us"]
    end = np.maximum(transfers["end_us"], start + 1e-4)
    rate = np.maximum(transfers["size_bytes"], 0) / (end - start)
    moved = np.zeros(len(edges_us))
    for instants, change in ((start, rate), (end, -rate)):
        next_edge = np.searchsorted(edges_us, instants)
        total_rate, offset = (
            np.bincount(next_edge, each, len(edges_us)).cumsum() for each in (change, change * instants)
        )
        moved += total_rate * edges_us - offset
    samples = np.zeros(len(edges_us) - 1, SAMPLE)
    samples["start_us"] = edges_us[:-1]
    samples["mib_per_s"] = np.maximum(np.diff(moved) / np.diff(edges_us) * 1e6 / 2**20, 0).round(1)
    return samples
