"""Rules about how the work is divided among cores and blocks."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil

import msgspec
import numpy as np

from npulens.advice.case import Case
from npulens.advice.edits.rows import on_cores
from npulens.advice.edits.sync import cores_meet, mended
from npulens.advice.rule import QUIET_PERCENT, Gain, Rule, Suggestion
from npulens.phrases import amount, counted
from npulens.profile.critical_path import Cause
from npulens.program import CoreKind, GainBasis, KernelKind, Priority, Stack

_UNEVEN = 1.05
_ENDLESS_L2_BYTES = 1 << 36


def core_imbalance(case: Case) -> Iterator[Suggestion]:
    whole = case.trial.whole
    if not 1 < whole.program.block_dim <= _room(case):
        return
    block = whole.program.cores["block"]
    work = np.bincount(
        block[whole.evidence.core_of[whole.evidence.owner]],
        whole.program.operands["size_bytes"],
        block.max() + 1,
    )
    if work.max() <= _UNEVEN * work.mean() or (case.is_short and not case.loop):
        return
    gain = _resplit(case, len(work)) if case.loop else _even_split_bound(case, work.mean() / work.max())
    yield Suggestion(
        gain,
        f"Block {work.argmax()} does {work.max() / work.mean():.2f} times the mean work, and block "
        f"{work.argmin()} {work.min() / work.mean():.2f} times, so the launch waits for the slowest.",
        f"Deal the tiles evenly: each block takes tiles / {len(work)}, and the first tiles % {len(work)} "
        "blocks one more.",
        _loop_stacks(case),
    )


def idle_cores(case: Case) -> Iterator[Suggestion]:
    blocks, room = case.trial.whole.program.block_dim, _room(case)
    if blocks >= room:
        return
    if case.loop is None:
        gain, count = _even_split_bound(case, blocks / room), room
        if 2 * blocks > room or case.is_short:
            return
    else:
        # Each block costs time to start, so a short kernel is fastest on fewer than all cores.
        count = min(room, int(len(case.loop) * case.trial.shortening))
        if count <= blocks:
            return
        gain = _resplit(case, count)
        while (
            count // 2 > blocks
            and case.is_short
            and (fewer := _resplit(case, count // 2)).percent > gain.percent
        ):
            gain, count = fewer, count // 2
    combine = " Combine the blocks' sums at the end." * bool(case.loop and case.loop.accumulates)
    yield Suggestion(
        gain,
        f"The launch has {counted(blocks, 'block')}, and {case.chip.name} can run {room} at once.",
        f"Split the work over {count} blocks.{combine}",
        _loop_stacks(case),
    )


def too_many_blocks(case: Case) -> Iterator[Suggestion]:
    blocks, room = case.trial.whole.program.block_dim, _room(case)
    if blocks > room and case.loop:
        yield Suggestion(
            _resplit(case, room),
            f"{blocks} blocks take turns on {room} cores in {ceil(blocks / room)} rounds, and each pays "
            "for its start and set-up.",
            f"Launch {room} blocks, and let each loop over its share of the tiles.",
            _loop_stacks(case),
        )


def launch_overhead(case: Case) -> Iterator[Suggestion]:
    blocks = count = case.trial.whole.program.block_dim
    if not 1 < blocks <= _room(case) or not case.is_short or not case.loop:
        return
    gain = Gain(0, GainBasis.ESTIMATE)
    while count > 1 and (fewer := _resplit(case, count // 2)).percent > gain.percent:
        gain, count = fewer, count // 2
    yield Suggestion(
        gain,
        f"Starting {blocks} blocks takes {case.percent(causes=(Cause.LAUNCH,)):.0f}% of the duration, and "
        "each has little to do.",
        f"Launch {counted(count, 'block')}, with more tiles each.",
        _loop_stacks(case),
    )


def kernel_type(case: Case) -> Iterator[Suggestion]:
    program = case.program
    if program.kind != KernelKind.MIX or cores_meet(program):
        return
    working = np.unique(program.cores["kind"][case.evidence.core_of[case.evidence.owner]])
    if len(working) != 1:
        return
    kind = CoreKind(working[0])
    alone = on_cores(program, program.cores["kind"] == kind)
    alone.cores["block"], alone.cores["sub_block"] = np.arange(len(alone.cores)), 0
    name, blocks = kind.name.lower(), np.count_nonzero(case.trial.whole.program.cores["kind"] == kind)
    yield Suggestion(
        case.trial.price(replace(alone, kind=KernelKind[kind.name], block_dim=len(alone.cores))),
        f"The kernel is launched as a mix of cube and vector cores, but only the {name} cores do any work.",
        f"Declare it __{name}__, or KERNEL_TYPE_AI{kind.name[0]}_ONLY, and launch {blocks} blocks.",
        case.stacks(case.rows["operand_count"] > 0)[:1],
    )


def l2_tiling(case: Case) -> Iterator[Suggestion]:
    whole, transfers = case.trial.whole, case.whole_transfers
    missed_bytes, footprint = (
        whole.schedule.cores["l2_read_miss_bytes"].sum(),
        transfers.footprints(transfers.loads),
    )
    cached = transfers.loads & ~transfers.bypasses
    if missed_bytes <= max(1.5 * footprint.sum(), whole.chip.l2_bytes) or not cached.any():
        return
    # With reuse inside slices that fit, each byte comes from HBM once, as if the L2 had no end.
    bound_percent = case.percent(causes=(Cause.BANDWIDTH, Cause.FLAG, Cause.MUTEX)) + case.percent(
        case.transfers.instruction, (Cause.WORKING,)
    )
    if bound_percent < QUIET_PERCENT:
        return
    endless = whole.again(whole.program, msgspec.structs.replace(whole.chip, l2_bytes=_ENDLESS_L2_BYTES))
    yield Suggestion(
        Gain(
            100 * (1 - endless.schedule.duration_cycles / whole.schedule.duration_cycles), GainBasis.ESTIMATE
        ),
        f"{amount(footprint.sum())} of input is fetched from HBM {missed_bytes / footprint.sum():.1f} "
        f"times over: it leaves the {amount(whole.chip.l2_bytes)} L2 before it is read again.",
        f"Work in slices of under {amount(whole.chip.l2_bytes)}, and finish all reads of one slice before "
        "the next.",
        case.stacks(case.transfers.instruction[case.transfers.loads]),
    )


def _room(case: Case) -> int:
    """How many such blocks the chip runs at once."""
    kinds = np.bincount(
        case.program.cores["kind"][case.program.cores["block"] == case.program.cores["block"][0]]
    )
    return min(
        case.chip.core_count(CoreKind(kind)) // int(count) for kind, count in enumerate(kinds) if count
    )


def _resplit(case: Case, count: int) -> Gain:
    loop, shortening = case.loop, case.trial.shortening
    assert loop
    core, stretch = loop.shares(count), 1.0
    if shortening > 1:  # The sample has few turns, so they divide less evenly than the real ones will.
        turn = float(np.quantile(loop.weight, 0.75))
        stretch = (
            ceil(loop.weight.sum() * shortening / count / turn)
            * turn
            / shortening
            / np.bincount(core, loop.weight).max()
        )
    return case.trial.price(mended(loop.dealt(core), case.evidence), estimate=True, stretch=stretch)


def _even_split_bound(case: Case, remaining_share: float) -> Gain:
    whole = case.trial.whole
    return Gain(
        100 * (1 - remaining_share) * whole.work_cycles / whole.schedule.duration_cycles, GainBasis.BOUND
    )


def _loop_stacks(case: Case) -> tuple[Stack, ...]:
    return case.stacks(case.loop.anchor if case.loop else case.rows["operand_count"] > 0)[:1]


RULES = (
    Rule("core-imbalance", Priority.MEDIUM, core_imbalance),
    Rule("idle-cores", None, idle_cores),
    Rule("too-many-blocks", None, too_many_blocks),
    Rule("launch-overhead", None, launch_overhead),
    Rule("kernel-type", None, kernel_type),
    Rule("l2-tiling", Priority.HIGH, l2_tiling),
)
