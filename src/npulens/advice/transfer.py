"""Rules about moving data between GM and a core."""

from collections.abc import Iterator

import numpy as np

from npulens.advice.case import Case
from npulens.advice.edits.addresses import aligned, staggered, wanted_alignment
from npulens.advice.edits.rows import Mask, copied
from npulens.advice.edits.runs import Runs, runs_of
from npulens.advice.edits.sync import mended
from npulens.advice.edits.tiles import Tiling
from npulens.advice.rule import NO_GAIN, QUIET_PERCENT, Gain, Rule, Suggestion
from npulens.advice.trial import l2_traffic_bytes
from npulens.phrases import amount
from npulens.profile.critical_path import Cause
from npulens.program import CoreKind, GainBasis, Kind, Memory, Mode, Opcode, Priority
from npulens.sim.workload import describe_workload

LARGE_TRANSFER_BYTES = 16 << 10
"""From here up, the guide says, a transfer makes good use of the bandwidth."""
_MOST_BURSTS = 4095
_SURE_GROWTH = 4
_REREAD = 1.5


def small_transfer(case: Case) -> Iterator[Suggestion]:
    small = case.transfers.operand["size_bytes"] < LARGE_TRANSFER_BYTES
    if not small.any() or not (tiling := case.tiling):
        return
    gain, factor = larger_tiles(case, tiling)
    if gain:
        anchor, tile_bytes = tiling.loop.anchor[0], _tile_bytes(tiling)
        memory = Memory(tiling.layout.memory[tiling.tiled][0])
        yield Suggestion(
            gain,
            f"Each {case.call(anchor)} moves {amount(tile_bytes)}, so its fixed costs weigh more than its "
            f"bytes. Transfers take {case.percent(case.transfers.instruction):.0f}% of the critical path.",
            f"Make the tile {factor} times as large: {case.elements(anchor, tile_bytes * factor)} elements, "
            f"or {amount(tile_bytes * factor)}. That takes "
            f"{amount(tiling.layout.needed_bytes(tiling.sizes(factor))[memory])} of {memory.name}'s "
            f"{amount(case.chip.capacity_bytes(memory))}.",
            (case.program.stack_of(int(anchor)), *case.stacks(case.transfers.instruction[small])),
        )


def larger_tiles(case: Case, tiling: Tiling) -> tuple[Gain, int]:
    """The best power of two that fits. A smaller one is better if it gains as much, since it leaves room."""
    tile_bytes, factor = _tile_bytes(tiling), 1
    if tile_bytes >= LARGE_TRANSFER_BYTES:
        return NO_GAIN, factor
    most = min(2 * LARGE_TRANSFER_BYTES / tile_bytes, tiling.longest_run())
    while 2 * factor <= most and tiling.layout.fits(tiling.sizes(2 * factor)):
        factor *= 2
    best, best_factor, highest = NO_GAIN, 1, -np.inf
    while factor > 1:
        gain = case.trial.price(mended(tiling.joined(factor), case.evidence), estimate=True)
        if gain.percent < highest - QUIET_PERCENT:
            break
        if gain.percent > highest or gain:
            best, best_factor = gain, factor
        highest, factor = max(highest, gain.percent), factor // 2
    return best, best_factor


def _tile_bytes(tiling: Tiling) -> int:
    return max(1, int(np.median(tiling.loop.program.operands["size_bytes"][tiling.in_gm].max(axis=1))))


def small_transfer_bound(case: Case) -> Iterator[Suggestion]:
    """For a vector core's loop that cannot be rebuilt, such as one that prefetches."""
    transfers, layout, whole = case.transfers, case.layout, case.trial.whole
    on_vector = case.on(CoreKind.VECTOR)
    looping = (case.in_loop & on_vector & ~case.in_library)[transfers.instruction]
    if case.tiling or not looping.any() or case.is_short:
        return
    chosen, tile_bytes = transfers.instruction[looping], int(transfers.operand["size_bytes"][looping].max())
    room = case.chip.ub_bytes // max(layout.needed_bytes(layout.size_bytes)[Memory.UB], 1)
    factor = min(room, LARGE_TRANSFER_BYTES // max(tile_bytes, 1))
    if factor < _SURE_GROWTH or not case.matters(chosen):
        return
    # A larger tile spreads every cost but the arithmetic and the bytes themselves.
    bytes_cycles = (
        np.bincount(case.evidence.core_of[chosen], transfers.operand["size_bytes"][looping]).max()
        / case.chip.transfer.gm_to_ub_bytes_per_cycle
    )
    hbm_us = whole.schedule.cores["l2_read_miss_bytes"].sum() / case.chip.peaks.hbm_tb_per_s / 1e6
    floor_share = max(
        bytes_cycles / case.trial.sample.schedule.duration_cycles, hbm_us / whole.schedule.duration_us
    )
    spread_percent = case.percent(on_vector) - case.percent(
        case.kinds == Kind.VECTOR, (Cause.WORKING, Cause.BANK_CONFLICT)
    )
    yield Suggestion(
        Gain(min(spread_percent * (1 - 1 / factor), 100 * (1 - floor_share)), GainBasis.BOUND),
        f"The loop's transfers move at most {amount(tile_bytes)} each, and take "
        f"{case.percent(chosen):.0f}% of the critical path.",
        f"Make the tile up to {factor} times as large, which UB has room for.",
        case.stacks(chosen),
    )


def piecewise_copy(case: Case) -> Iterator[Suggestion]:
    for runs, call, size_bytes, gain in _merged_copies(case, adjoining=True):
        yield Suggestion(
            gain,
            f"A loop copies one stretch of memory in {runs.longest} {call} calls of "
            f"{amount(size_bytes)} each.",
            f"Make one call of {amount(runs.longest * size_bytes)}.",
            case.stacks(runs.members),
        )


def strided_copy(case: Case) -> Iterator[Suggestion]:
    for runs, call, size_bytes, gain in _merged_copies(case, adjoining=False):
        yield Suggestion(
            gain,
            f"A loop makes {runs.longest} {call} calls of {amount(size_bytes)} each, a fixed step apart.",
            f"Make one call, with blockCount = {runs.longest} and the gaps as srcStride and dstStride.",
            case.stacks(runs.members),
        )


def _merged_copies(case: Case, adjoining: bool) -> Iterator[tuple[Runs, str, int, Gain]]:
    """Each with the name of its call, and the bytes that one of them moves."""
    indices = case.transfers.instruction[case.transfers.operand["burst_count"] == 1]
    for chosen in case.costliest_sites(
        indices[(case.rows["opcode"][indices] == Opcode.COPY) & ~case.in_library[indices]]
    ):
        if (runs := runs_of(case.program, chosen, _MOST_BURSTS)) and case.matters(runs.members):
            one, other = (case.program.operands_of(int(each)) for each in runs.members[:2])
            if (other["address"] == one["address"] + one["size_bytes"]).all() == adjoining:
                call, size_bytes = case.call(runs.members[0]), int(one["size_bytes"].min())
                yield runs, call, size_bytes, case.trial.price(runs.merged())


def unaligned_transfer(case: Case) -> Iterator[Suggestion]:
    transfers, line_bytes = case.transfers, case.chip.memory.fetch_bytes
    operand, alignment = transfers.operand, wanted_alignment(transfers.operand["burst_bytes"], line_bytes)
    bad_pitch = (
        (operand["burst_count"] > 1)
        & (operand["burst_stride"] > operand["burst_bytes"])
        & (operand["burst_stride"] % alignment != 0)
    )
    off = bad_pitch | (operand["address"].astype(np.int64) % alignment != 0)
    if not len(case.program.allocations) or not case.matters(transfers.instruction[off]):
        return
    tensors = [transfers.row[transfers.tensor == each] for each in np.unique(transfers.tensor[off])]
    if bad_pitch.any():
        pitch = int(operand["burst_stride"][bad_pitch][0])
        evidence = f"Rows lie {pitch} bytes apart in GM"
        change = f"Pad each row to {-(-pitch // line_bytes) * line_bytes} bytes."
    else:
        evidence = f"{np.mean(off):.0%} of the transfers start off a {alignment[off][0]}-byte boundary in GM"
        change = f"Make each block's share, and each tile, a multiple of {alignment[off][0]} bytes."
    yield Suggestion(
        case.trial.price(aligned(case.program, tensors, line_bytes)),
        f"{evidence}, so they straddle the {line_bytes}-byte lines that L2 and HBM serve.",
        change,
        case.stacks(transfers.instruction[off]),
    )


def same_address(case: Case) -> Iterator[Suggestion]:
    transfers = case.transfers
    if len(case.program.cores) < 2 or case.percent(causes=(Cause.BANDWIDTH,)) < QUIET_PERCENT:
        return
    sharers = describe_workload(case.program, case.chip).sharers[transfers.instruction]
    site = case.site[transfers.instruction]
    crowded = np.isin(site, site[transfers.loads & (sharers > max(1, len(case.program.cores) // 2))])
    if case.matters(chosen := transfers.instruction[crowded]):
        edited = staggered(case.program, transfers.row[crowded], case.evidence.core_of[chosen], site[crowded])
        yield Suggestion(
            case.trial.price(edited),
            f"Up to {sharers[crowded].max()} cores read the same addresses at the same time, and are "
            "served one by one.",
            "Start each block at a tile of its own: (tile + GetBlockIdx() * tiles / GetBlockNum()) % tiles.",
            case.stacks(chosen),
        )


def l2_bypass(case: Case) -> Iterator[Suggestion]:
    whole = case.trial.whole
    if not len(case.program.allocations) or l2_traffic_bytes(whole.schedule) <= whole.chip.l2_bytes:
        return
    written = np.unique(case.whole_transfers.tensor[~case.whole_transfers.loads])
    streamed = (
        case.transfers.loads
        & ~case.transfers.bypasses
        & ~_is_reread(case)
        & ~np.isin(case.transfers.tensor, written)
    )
    if streamed.any():
        footprints = case.whole_transfers.footprints(case.whole_transfers.loads)
        yield Suggestion(
            _with_bypass(case, streamed, True),
            f"{amount(footprints[np.unique(case.transfers.tensor[streamed])].sum())} of input is read only "
            f"once, but passes through the {amount(whole.chip.l2_bytes)} L2 and pushes out what could stay "
            "there.",
            "Call SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE) on the GlobalTensor that each of these "
            "lines reads.",
            case.stacks(case.transfers.instruction[streamed]),
        )


def bypassed_reuse(case: Case) -> Iterator[Suggestion]:
    if not case.transfers.bypasses.any():
        return
    reused = case.transfers.loads & case.transfers.bypasses & _is_reread(case)
    if case.matters(case.transfers.instruction[reused]):
        yield Suggestion(
            _with_bypass(case, reused, False),
            f"An input that is read {_reads(case)[case.transfers.tensor[reused]].max():.0f} times over "
            "bypasses L2, so every read goes to HBM.",
            "Remove the SetL2CacheHint call on it.",
            case.stacks(case.transfers.instruction[reused]),
        )


def _reads(case: Case) -> np.ndarray:
    """By tensor: how many times over the whole launch reads it."""
    whole = case.whole_transfers
    footprints = whole.footprints(whole.loads)
    read_bytes = np.bincount(
        whole.tensor[whole.loads], whole.operand["size_bytes"][whole.loads], len(footprints)
    )
    return read_bytes / np.maximum(footprints, 1)


def _is_reread(case: Case) -> Mask:
    found: Mask = _reads(case)[case.transfers.tensor] >= _REREAD
    return found


def _with_bypass(case: Case, chosen: Mask, bypass: bool) -> Gain:
    edited, indices = copied(case.program), case.transfers.instruction[chosen]
    modes = edited.instructions["mode"]
    modes[indices] = (modes[indices] | int(Mode.L2_BYPASS)) - (0 if bypass else int(Mode.L2_BYPASS))
    return case.trial.price(edited)


RULES = (
    Rule("small-transfer", Priority.HIGH, small_transfer, for_models=True),
    Rule("small-transfer", Priority.HIGH, piecewise_copy, for_models=True),
    Rule("small-transfer", Priority.HIGH, small_transfer_bound, for_models=True),
    Rule("strided-copy", Priority.HIGH, strided_copy),
    Rule("unaligned-transfer", Priority.HIGH, unaligned_transfer),
    Rule("same-address", Priority.HIGH, same_address),
    Rule("l2-bypass", Priority.HIGH, l2_bypass),
    Rule("bypassed-reuse", Priority.HIGH, bypassed_reuse),
)
