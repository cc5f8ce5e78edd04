"""Rules about keeping a core's pipes at work together."""

from collections.abc import Iterator

import numpy as np

from npulens.advice.case import Case
from npulens.advice.edits.buffers import Fills, alternating, fills_of
from npulens.advice.edits.layout import Layout, layout_of
from npulens.advice.edits.rows import Mask, without
from npulens.advice.edits.sync import (
    InIssueOrder,
    full_barriers,
    mended,
    pipe_flags,
    resynchronised,
    unordered_pairs,
)
from npulens.advice.edits.tiles import Tiling
from npulens.advice.rule import NO_GAIN, QUIET_PERCENT, Gain, Rule, Suggestion
from npulens.phrases import amount, listed
from npulens.profile.critical_path import Cause
from npulens.program import NONE, Access, Kind, Memory, Mode, Opcode, Origin, Pipe, Priority, Stack
from npulens.program.distinct import distinct_rows

_DATA_MEMORIES = (Memory.UB, Memory.L1, Memory.L0A, Memory.L0B, Memory.L0C)
_MOST_PARTNERS = 4
_BARRIER_CALLS = ("", "PipeBarrier", "pipe_barrier", "asc_sync")


def double_buffer(case: Case) -> Iterator[Suggestion]:
    if case.serial_percent < QUIET_PERCENT:
        return
    layout, owner, fills = case.layout, case.evidence.owner, fills_of(case.evidence, case.layout)
    single = (fills.refills > 0) & ~_has_partner(case) & np.isin(layout.memory, _DATA_MEMORIES)
    single &= layout.regions(case.in_loop[owner])
    users = layout.regions(~case.in_library[owner]) | (layout.queue != NONE)
    by_queue = (layout.queue[single & users] != NONE).all()
    for wanted, how in (
        (
            single & users,
            "InitBuffer(queue, 2, size)"
            if by_queue
            else "alternate between two tensors, each with flags of its own",
        ),
        (
            single & ~users & (layout.memory != Memory.UB),
            "in the Matmul's tiling, double depthA1 and depthB1, or set dbL0A, dbL0B or dbL0C to 2",
        ),
    ):
        if wanted.any():
            yield from _second_buffers(case, fills, wanted, how)


def _second_buffers(case: Case, fills: Fills, wanted: Mask, how: str) -> Iterator[Suggestion]:
    layout = case.layout
    chosen = _those_that_fit(layout, wanted, fills.refills)
    gain, sizes, change = NO_GAIN, layout.size_bytes * (1 + chosen), f"Give each two buffers: {how}."
    if chosen.any():
        gain = case.trial.price(resynchronised(alternating(layout, fills, chosen), case.evidence))
    if (chosen != wanted).any() and (tiling := case.tiling):
        halved = _on_half_tiles(case, tiling)
        if halved.percent > gain.percent + QUIET_PERCENT:
            gain, chosen, sizes = halved, wanted, tiling.sizes(0.5) * (1 + wanted)
            change = f"A second set does not fit, so halve the tile. {change}"
    # What better flags alone would gain is for the rules about flags.
    if not gain or gain.percent - case.tightest_gain.percent < QUIET_PERCENT:
        return
    room = listed(
        f"{amount(layout.needed_bytes(sizes)[each])} of {each.name}'s "
        f"{amount(case.chip.capacity_bytes(each))}"
        for each in map(Memory, np.unique(layout.memory[chosen]))
    )
    barriers = " Replace the full barriers with flags too." * bool(full_barriers(case.program).any())
    buffers = "a buffer" if chosen.sum() == 1 else f"{chosen.sum()} buffers"
    yield Suggestion(
        gain,
        f"The loop refills {buffers} with no second one, so each tile waits until the last is used up. "
        f"The pipes take turns for {case.serial_percent:.0f}% of the duration.",
        f"{change} That takes {room}.{barriers}",
        _where_made(case, chosen),
    )


def _has_partner(case: Case) -> Mask:
    """Regions that already take turns: those of one queue, or a few of one size that have the same role.

    A role is to load or store one tensor, to feed the cube, or else to take the results of one call.
    """
    layout, owner = case.layout, case.evidence.owner
    tensor = np.zeros(len(case.program), np.int64)
    tensor[case.transfers.instruction] = 1 + 2 * case.transfers.tensor + case.transfers.loads
    writes = case.program.operands["access"] != Access.READ
    uses = np.flatnonzero((layout.region_of != NONE) & (writes | (tensor[owner] > 0)))
    region, tensor = layout.region_of[uses], tensor[owner[uses]]
    site = np.where((tensor > 0) | (layout.memory[region] != Memory.UB), NONE, case.site[owner[uses]])
    role = distinct_rows(site, tensor, layout.memory[region], layout.size_bytes[region])[1]
    pairs = distinct_rows(role, region)[0]
    alike = np.bincount(role[pairs])[role[pairs]]
    rotates, queue = layout.regions(uses[pairs][(alike > 1) & (alike <= _MOST_PARTNERS)]), layout.queue
    return np.where(queue == NONE, rotates, np.bincount(queue + 1)[queue + 1] > 1)


def _those_that_fit(layout: Layout, wanted: Mask, refills: np.ndarray) -> Mask:
    if layout.fits(layout.size_bytes * (1 + wanted)):
        return wanted
    chosen = np.zeros(len(layout), np.bool_)
    for region in np.flatnonzero(wanted)[np.argsort(-refills[wanted], kind="stable")]:
        chosen[region] = True
        chosen[region] = layout.fits(layout.size_bytes * (1 + chosen))
    return chosen


def _on_half_tiles(case: Case, tiling: Tiling) -> Gain:
    halved = InIssueOrder(tiling.halved(), case.chip)
    layout = layout_of(halved)
    fills = fills_of(halved, layout)
    if not layout.fits(layout.size_bytes * (1 + (fills.refills > 0))):
        return NO_GAIN
    return case.trial.price(
        resynchronised(alternating(layout, fills, fills.refills > 0), case.evidence), estimate=True
    )


def _where_made(case: Case, regions: Mask) -> tuple[Stack, ...]:
    """The InitBuffer calls of queues, and for other regions the calls that use them."""
    layout = case.layout
    made = case.program.buffers["stack"][layout.buffer[regions & (layout.queue != NONE)]]
    users = case.evidence.owner[np.append(regions, False)[layout.region_of]]
    return tuple(case.program.stacks[each] for each in made) or case.stacks(users)


def full_barrier(case: Case) -> Iterator[Suggestion]:
    own = case.program.made_by(_BARRIER_CALLS)
    barriers = full_barriers(case.program) & own & (case.rows["origin"] == Origin.USER)
    if not barriers.any() or not case.tightest_gain:
        return
    bare = without(case.program, barriers)
    earlier, later = unordered_pairs(bare, case.chip)
    pairs = np.unique(bare.instructions["pipe"][earlier] * len(Pipe) + bare.instructions["pipe"][later])
    needed = [_sync_call(*map(Pipe, divmod(int(pair), len(Pipe)))) for pair in pairs]
    gain = case.trial.price(mended(bare, case.evidence))
    change = (
        f"Order only what the data needs, with {listed(needed)}: "
        "set just after the producer, and wait just before the consumer."
        if needed
        else "Remove it: all that needs an order has one without it."
    )
    if case.program.buffers["exposed"].any():
        change += " Accesses through plain pointers are not seen, and need flags of their own."
    per_core = np.bincount(case.evidence.core_of[barriers]).max() * case.trial.shortening
    lost_cycles = gain.percent / 100 * case.trial.whole.schedule.duration_cycles / per_core
    yield Suggestion(
        gain,
        f"PipeBarrier<PIPE_ALL> drains every pipe, {per_core:.0f} times on a core, and loses "
        f"{lost_cycles:.0f} cycles each time.",
        change,
        case.stacks(barriers),
    )


def _sync_call(source: Pipe, target: Pipe) -> str:
    return f"PipeBarrier<PIPE_{source.name}>" if source == target else f"flag {source.name}_{target.name}"


def redundant_sync(case: Case) -> Iterator[Suggestion]:
    placed = np.isin(case.kinds, (Kind.SET, Kind.WAIT, Kind.BARRIER)) & (case.rows["origin"] == Origin.USER)
    if not placed.any() or case.serial_percent + case.percent(placed, (Cause.WORKING,)) < QUIET_PERCENT:
        return
    if removals := case.removals:
        removed = np.concatenate([each.instructions for each in removals])
        yield Suggestion(
            case.trial.price(without(case.program, removed)),
            "Some flags or barriers cost time and prevent no race, even if all of these go together.",
            "\n".join(
                f"{each.finding.stack and each.finding.stack.line}: {each.finding.message}"
                for each in removals
            ),
            tuple(each.finding.stack for each in removals if each.finding.stack),
        )


def early_wait(case: Case) -> Iterator[Suggestion]:
    """Flags that are needed, but that hold a pipe longer than its data does."""
    waits = pipe_flags(case.program) & (case.kinds == Kind.WAIT)
    if (
        case.is_short
        or not waits.any()
        or case.in_library[waits].any()
        or full_barriers(case.program).any()
        or not case.tightest_gain
    ):
        return
    gain = case.tightest_gain
    spare = max((each.gain.percent for each in redundant_sync(case) if each.gain is not None), default=0)
    held = _needless_waits(case, waits)
    if gain.percent - spare < QUIET_PERCENT or not held.any():
        return
    row = case.rows[next(case.costliest_sites(held))[0]]
    subject, change = _early_wait_words(row)
    yield Suggestion(
        gain,
        f"{subject} holds {Pipe(row['pipe']).name} for work that its next instruction does not depend on.",
        change,
        case.stacks(held),
    )


def _early_wait_words(wait: np.void) -> tuple[str, str]:
    if wait["mode"] & Mode.MUTEX:
        return (
            f"Mutex {wait['event']}",
            "Give each buffer a mutex of its own, and hold it only while using that.",
        )
    pipes = f"{Pipe(wait['peer_pipe']).name}_{Pipe(wait['pipe']).name}"
    return (
        f"Flag {pipes}" if wait["opcode"] == Opcode.WAIT_FLAG else "A flag",
        "Call EnQue and FreeTensor straight after the last use of a tensor, and AllocTensor and DeQue "
        "just before the first."
        if wait["origin"] == Origin.QUEUE
        else "Set each flag straight after the last use of its buffer, "
        "and wait just before the next use of that same buffer.",
    )


def _needless_waits(case: Case, waits: Mask) -> Mask:
    """Waits on the critical path whose last awaited work shares no bytes with the work that they hold up."""
    timing, evidence = case.trial.sample.schedule.instructions, case.evidence
    on_path = np.intersect1d(np.flatnonzero(waits), case.steps["instruction"])
    awaited, held = np.zeros((2, len(on_path)), np.int64)
    for pipe in Pipe:
        works = np.r_[
            NONE, np.flatnonzero((case.rows["pipe"] == pipe) & (case.rows["operand_count"] > 0)), NONE
        ]
        signals = case.rows["pipe"][timing["cause"][on_path]] == pipe
        awaited[signals] = works[
            np.searchsorted(works[:-1], timing["cause"][on_path[signals]], side="right") - 1
        ]
        own = case.rows["pipe"][on_path] == pipe
        held[own] = works[np.searchsorted(works[:-1], on_path[own])]
    needed = (
        evidence.owner[evidence.dependences.earlier].astype(np.int64) << 32
        | evidence.owner[evidence.dependences.later]
    )
    found = np.zeros(len(waits), np.bool_)
    holds_work = (held != NONE) & (evidence.core_of[held] == evidence.core_of[on_path])
    # A wait that only its own pipe or its issue kept back held up nothing.
    holds_work &= (awaited != NONE) & (case.rows["pipe"][awaited] != case.rows["pipe"][on_path])
    found[on_path[holds_work & ~np.isin(awaited << 32 | held, needed)]] = True
    return found


RULES = (
    Rule("double-buffer", Priority.MEDIUM, double_buffer, for_models=True),
    Rule("full-barrier", None, full_barrier),
    Rule("redundant-sync", None, redundant_sync),
    Rule("early-wait", None, early_wait),
)
