"""Workload: what follows from a Program and the chip's layout alone, whatever the rates and latencies."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from npulens.chips import Chip
from npulens.errors import InputError
from npulens.program import NONE, CoreKind, Kind, Memory, Mode, Opcode, Program
from npulens.program.layout import Table
from npulens.program.pairing import Pairing, pair_flags
from npulens.sim.banks import bank_use
from npulens.sim.machine import LINE_BYTES
from npulens.sim.tables import destinations, signed_operands, sources

Indices = NDArray[np.intp]

SHARING_STEP_BYTES = 64 << 10
"""Cores are taken to reach an address together if the bytes they have moved by then agree this closely."""


@dataclass(frozen=True, eq=False)
class Workload:
    program: Program
    kinds: NDArray[np.uint8]
    pairing: Pairing
    first_cores: NDArray[np.int64]
    """Each block's first row of `Program.cores`, and then the number of rows."""
    resident_blocks: int
    """How many blocks the chip runs at once."""
    vectors: Indices
    bank_use: Table
    """BANK_USE of each of `vectors`."""
    mmads: Indices
    local_transfers: Indices
    gm_transfers: Indices
    sharers: NDArray[np.int64]
    """For each of `gm_transfers`, the cores that use its address at about the same time."""
    gm_span_bytes: int
    """From the lowest GM address to the highest."""
    gm_requests: int
    """About how many L2 lines it looks up."""
    followers: Indices
    leaders: Indices
    """Under the unit flag, the instruction that each of `followers` trails through L0C."""


def describe_workload(program: Program, chip: Chip) -> Workload:
    kinds = program.kinds()
    vectors, mmads, transfers = (
        np.flatnonzero(kinds == kind) for kind in (Kind.VECTOR, Kind.CUBE, Kind.TRANSFER)
    )
    memory = program.operands["memory"]
    stores = memory[destinations(program, transfers)] == Memory.GM
    via_gm = stores | (memory[sources(program, transfers)] == Memory.GM)
    gm_transfers = transfers[via_gm]
    first_cores = np.append(np.unique(program.cores["block"], return_index=True)[1], len(program.cores))
    resident_blocks = _resident_blocks(program, chip, first_cores)
    sharers = _count_sharers(program, gm_transfers, destinations(program, gm_transfers) + ~stores[via_gm])
    return Workload(
        program,
        kinds,
        pair_flags(program),
        first_cores,
        resident_blocks,
        vectors,
        bank_use(program, chip, vectors),
        mmads,
        transfers[~via_gm],
        gm_transfers,
        np.minimum(sharers, first_cores[resident_blocks]),
        *_gm_footprint(program),
        *_unit_flag_order(program, mmads, transfers),
    )


def _resident_blocks(program: Program, chip: Chip, first_cores: NDArray[np.int64]) -> int:
    resident = len(first_cores) - 1
    for kind in CoreKind:
        needed = np.bincount(program.cores["block"][program.cores["kind"] == kind]).max(initial=0)
        if needed > chip.core_count(kind):
            raise InputError(
                f"A block of {program.kernel} needs {needed} {kind.name.lower()} cores, "
                f"but {chip.name} has {chip.core_count(kind)}."
            )
        if needed:
            resident = min(resident, chip.core_count(kind) // int(needed))
    return resident


def _gm_footprint(program: Program) -> tuple[int, int]:
    regions = signed_operands(program)
    in_gm = np.flatnonzero(regions["memory"] == Memory.GM)
    if not len(in_gm):
        return 0, 0
    address, bursts, size_bytes = (regions[name][in_gm] for name in ("address", "burst_count", "size_bytes"))
    extent_bytes = size_bytes + bursts * np.abs(regions["burst_stride"][in_gm])
    extent_bytes += regions["repeat_count"][in_gm] * np.abs(regions["repeat_stride"][in_gm])
    return int(np.ptp(address) + 2 * extent_bytes.max()), int(bursts.sum() + size_bytes.sum() // LINE_BYTES)


def _count_sharers(program: Program, transfers: Indices, regions: Indices) -> NDArray[np.int64]:
    if len(program.cores) < 2 or not len(transfers):
        return np.ones(len(transfers), np.int64)
    operands = signed_operands(program)
    core = np.searchsorted(program.cores["first_instruction"], transfers, side="right")
    size_bytes = operands["size_bytes"][regions]
    moved_bytes = np.cumsum(size_bytes, dtype=np.int64) - size_bytes
    moved_bytes -= moved_bytes[np.searchsorted(core, np.arange(core[-1] + 1))[core]]
    key = operands["address"][regions] ^ (moved_bytes // SHARING_STEP_BYTES << 44)
    order = np.argsort(key, kind="stable")
    new_key = np.diff(key[order], prepend=-1) != 0
    group = np.cumsum(new_key) - 1
    sharers = np.empty(len(transfers), np.int64)
    sharers[order] = np.bincount(group[new_key | (np.diff(core[order], prepend=-1) != 0)])[group]
    return sharers


def _unit_flag_order(program: Program, mmads: Indices, transfers: Indices) -> tuple[Indices, Indices]:
    """A Fixpipe trails the last Mmad into its tile, and the next Mmad into that tile trails the Fixpipe."""
    rows = program.instructions
    flagged = Mode.UNIT_FLAG.value | Mode.UNIT_FLAG_LAST.value
    mmads = mmads[rows["mode"][mmads] & flagged != 0]
    if not len(mmads):
        return mmads, mmads
    fixpipes = transfers[
        (rows["opcode"][transfers] == Opcode.FIXPIPE) & (rows["mode"][transfers] & flagged != 0)
    ]
    last_mmads = mmads[rows["mode"][mmads] & Mode.UNIT_FLAG_LAST.value != 0]
    read = sources(program, fixpipes)
    followers = np.concatenate([fixpipes, mmads])
    leaders = np.concatenate(
        [
            _latest_overlapping(program, fixpipes, read, last_mmads, destinations(program, last_mmads)),
            _latest_overlapping(program, mmads, destinations(program, mmads), fixpipes, read),
        ]
    )
    core_starts = program.cores["first_instruction"]
    on_own_core = leaders >= core_starts[np.searchsorted(core_starts, followers, side="right") - 1]
    return followers[on_own_core], leaders[on_own_core]


def _latest_overlapping(
    program: Program, indices: Indices, regions: Indices, candidates: Indices, candidate_regions: Indices
) -> Indices:
    """For each of `indices`, the latest earlier candidate whose region overlaps its own, or NONE."""
    operands = signed_operands(program)
    address, size_bytes = operands["address"], operands["size_bytes"]
    tiles, tile_of = np.unique(address[regions] << 32 | size_bytes[regions], return_inverse=True)
    starts = address[candidate_regions]
    stops = starts + size_bytes[candidate_regions]
    latest = np.empty(len(indices), np.intp)
    for number, tile in enumerate(tiles.tolist()):
        start, size = divmod(tile, 1 << 32)
        overlapping = np.append(NONE, candidates[(starts < start + size) & (stops > start)])
        members = tile_of == number
        latest[members] = overlapping[np.searchsorted(overlapping, indices[members]) - 1]
    return latest
