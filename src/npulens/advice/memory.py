"""Rules about what a kernel keeps on the chip, and what it moves more often than it has to."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from npulens.advice.case import Case, Transfers
from npulens.advice.edits.buffers import lifetimes, sharing
from npulens.advice.edits.layout import layout_of
from npulens.advice.edits.rows import Indices, Mask, copied, place_in_run, without
from npulens.advice.edits.sync import InIssueOrder, mended, without_orphan_waits
from npulens.advice.edits.tiles import tiling_of
from npulens.advice.rule import QUIET_PERCENT, Rule, Suggestion
from npulens.advice.transfer import larger_tiles
from npulens.phrases import amount
from npulens.program import NONE, Access, Memory, Opcode, Pipe, Priority
from npulens.program.distinct import distinct_rows
from npulens.program.regions import span_counts

_REDUCTIONS = (Opcode.VCADD, Opcode.VCMAX, Opcode.VCMIN, Opcode.VCGADD, Opcode.VCGMAX, Opcode.VCGMIN)
_MOST_SCRATCH = 16


def repeated_load(case: Case) -> Iterator[Suggestion]:
    transfers, whole = case.transfers, case.whole_transfers
    again = _repeats(transfers, case.evidence.core_of) & ~np.isin(
        transfers.tensor, whole.tensor[~whole.loads]
    )
    if not case.matters(transfers.instruction[again]):
        return
    whole_core = case.trial.whole.evidence.core_of
    fresh = whole.loads & ~_repeats(whole, whole_core)
    for chosen in case.costliest_sites(transfers.instruction[again]):
        own = fresh & np.isin(whole.tensor, transfers.tensor[np.isin(transfers.instruction, chosen)])
        kept_bytes = np.bincount(whole_core[whole.instruction[own]], whole.operand["size_bytes"][own]).max()
        targets = case.layout.regions(case.rows["first_operand"][chosen])
        memory = Memory(case.layout.memory[targets][0])
        needed = case.layout.needed_bytes(case.layout.size_bytes * ~targets)[memory] + kept_bytes
        if needed <= case.chip.capacity_bytes(memory) and case.matters(chosen):
            share = len(chosen) / np.count_nonzero(case.site == case.site[chosen[0]])
            yield Suggestion(
                case.trial.price(without(case.program, chosen), estimate=True),
                f"{share:.0%} of the loads by this {case.call(chosen[0])} fetch bytes that the same core "
                "has loaded before.",
                f"Load them once, before the loop, and keep the {amount(kept_bytes)} in {memory.name}. "
                f"That takes {amount(needed)} of its {amount(case.chip.capacity_bytes(memory))}.",
                case.stacks(chosen),
            )


def _repeats(transfers: Transfers, core_of: Indices) -> Mask:
    """Loads of the very bytes that their core has loaded before."""
    operand = transfers.operand
    repeats = transfers.loads
    repeats[
        distinct_rows(
            core_of[transfers.instruction], operand["address"], operand["size_bytes"], operand["access"]
        )[0]
    ] = False
    return repeats


def overlapping_tiles(case: Case) -> Iterator[Suggestion]:
    """Loads alone may overlap by design, as a stencil's do. If the stores overlap too, work is done twice."""
    if not (tiling := case.tiling) or tiling.run_starts.all():
        return
    later = int(np.argmin(tiling.run_starts))
    before, after = (case.program.operands[tiling.in_gm[turn]] for turn in (later - 1, later))
    step, width = (
        after["address"].astype(np.int64) - before["address"].astype(np.int64),
        before["burst_bytes"],
    )
    overlaps = (step > 0) & (step < width)
    if not (overlaps[0] and overlaps[-1]):
        return
    loop, kept_share = tiling.loop, step[0] / width[0]
    place, run = place_in_run(tiling.run_starts), np.cumsum(tiling.run_starts) - 1
    spread = copied(case.program)
    spread.operands["address"][tiling.in_gm] += (place[:, None] * (width - step) * overlaps).astype(np.uint64)
    kept = np.delete(np.arange(len(loop)), tiling.turns[place > (np.bincount(run)[run] - 1) * kept_share])
    fewer = without_orphan_waits(
        replace(loop, program=spread).rebuilt(kept, loop.core[kept], np.arange(len(spread.cores)))[0]
    )
    step_elements, elements = (case.elements(loop.anchor[0], each[0]) for each in (step, width))
    yield Suggestion(
        case.trial.price(mended(fewer, case.evidence), estimate=True),
        f"The loop steps by {step_elements} elements over a tile of {elements}, so {1 - kept_share:.0%} of "
        "each tile is loaded, computed and stored again.",
        f"Step by {elements} elements.",
        case.stacks(loop.anchor),
    )


def gm_round_trip(case: Case) -> Iterator[Suggestion]:
    written, read = case.evidence.flows
    owner, core, pipe = case.evidence.owner, case.evidence.core_of, case.rows["pipe"]
    trips = (case.program.operands["memory"][read] == Memory.GM) & (core[owner[written]] == core[owner[read]])
    trips &= ~np.isin(written, written[core[owner[written]] != core[owner[read]]])
    trips &= case.program.operands["access"][written] == Access.WRITE
    trips &= (pipe[owner[written]] == Pipe.MTE3) & (pipe[owner[read]] == Pipe.MTE2)
    stores, loads = np.unique(owner[written[trips]]), np.unique(owner[read[trips]])
    if not case.matters(np.r_[stores, loads]):
        return
    size_bytes = case.program.operands["size_bytes"][case.rows["first_operand"][stores]].max()
    waiting_bytes = (
        size_bytes
        * (np.searchsorted(stores, owner[read[trips]]) - np.searchsorted(stores, owner[written[trips]])).max()
    )
    fits = case.layout.needed_bytes(case.layout.size_bytes)[Memory.UB] + waiting_bytes <= case.chip.ub_bytes
    # Two passes can be fused tile by tile unless the second needs something from all of the first.
    if (
        fits
        or not np.isin(case.rows["opcode"], (*_REDUCTIONS, Opcode.WAIT_CROSS_CORE, Opcode.WAIT_FOR)).any()
    ):
        yield Suggestion(
            case.trial.price(
                mended(without(case.program, np.r_[stores, loads]), case.evidence), estimate=True
            ),
            f"A core stores tiles of {amount(size_bytes)} to GM, and then loads the same bytes back.",
            "Keep the intermediate result in UB, and apply the next step to it there.",
            (*case.stacks(stores), *case.stacks(loads)),
        )


def ub_copy(case: Case) -> Iterator[Suggestion]:
    written, read = case.flows
    pipe = case.rows["pipe"]
    copies = np.flatnonzero((pipe == Pipe.V) & np.isin(case.rows["opcode"], (Opcode.COPY, Opcode.VCOPY)))
    first = case.rows["first_operand"][copies]
    copies = copies[
        (span_counts(case.program.operands[first]) == 1)
        & (span_counts(case.program.operands[first + 1]) == 1)
    ]
    computed = np.r_[read[pipe[written] != Pipe.MTE2], written[pipe[read] != Pipe.MTE3]]
    copies = np.setdiff1d(copies, computed)
    if case.matters(copies):
        yield Suggestion(
            case.trial.price(without(case.program, copies), estimate=True),
            f"{case.call(copies[0])} only passes loaded data on to the store, and takes "
            f"{case.percent(copies):.0f}% of the critical path.",
            "Use one TQueBind<TPosition::VECIN, TPosition::VECOUT> with the buffers of both queues, and "
            "store from the tensor that was loaded.",
            case.stacks(copies),
        )


def shared_scratch(case: Case) -> Iterator[Suggestion]:
    """Scratch buffers that are never in use together, where sharing them makes room for a larger tile."""
    if not (tiling := case.tiling) or case.layout.fits(tiling.sizes(2)):
        return
    layout = case.layout
    moved = layout.regions(case.rows["pipe"][case.evidence.owner] != Pipe.V)
    scratch = np.flatnonzero(tiling.tiled & ~moved & (layout.queue == NONE))[:_MOST_SCRATCH]
    host, busy = np.arange(len(layout)), dict[int, Mask]()
    for region in scratch[np.argsort(-layout.size_bytes[scratch], kind="stable")].tolist():
        alive = lifetimes(case.evidence, layout, region)
        host[region] = next((other for other, taken in busy.items() if not (taken & alive).any()), region)
        busy[host[region]] = busy.get(host[region], alive) | alive
    guests = host != np.arange(len(layout))
    if not guests.any():
        return
    program = sharing(layout, host)
    roomier = tiling_of(replace(tiling.loop, program=program), layout_of(InIssueOrder(program, case.chip)))
    gain, factor = larger_tiles(case, roomier or tiling)
    if gain.percent >= QUIET_PERCENT:
        yield Suggestion(
            gain,
            "UB is too full for a larger tile, but "
            f"{np.count_nonzero(guests) + len(np.unique(host[guests]))} scratch buffers are never in use at "
            "the same time.",
            f"Let them share one TBuf, which frees {amount(layout.size_bytes[guests].sum())}, and make the "
            f"tile {factor} times as large.",
            case.stacks(case.evidence.owner[np.append(guests, False)[layout.region_of]]),
        )


RULES = (
    Rule("repeated-load", Priority.HIGH, repeated_load, for_models=True),
    Rule("overlapping-tiles", None, overlapping_tiles),
    Rule("gm-round-trip", Priority.HIGH, gm_round_trip, for_models=True),
    Rule("ub-copy", Priority.HIGH, ub_copy, for_models=True),
    Rule("shared-scratch", Priority.HIGH, shared_scratch),
)
