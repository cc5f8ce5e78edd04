"""Rules about UB bank conflicts: between an instruction's tensors, and within one tensor's stride."""

from collections.abc import Iterator

import numpy as np

from npulens.advice.case import Case
from npulens.advice.edits.rows import Indices, Mask, operand_rows
from npulens.advice.rule import QUIET_PERCENT, Gain, Rule, Suggestion
from npulens.phrases import amount, listed
from npulens.profile.critical_path import Cause
from npulens.program import BLOCK_BYTES, REPEAT_BYTES, Access, GainBasis, Memory, Pipe, Priority
from npulens.program.regions import Integers

_NOTABLE_SHARE = 0.25
"""Of the vector time."""
_MOST_REGIONS = 32


def buffer_conflict(case: Case) -> Iterator[Suggestion]:
    if case.chip.registers:  # There, placement hardly matters.
        return
    conflicting = _conflicting(case, strided=False)
    share = _share_of_vector_time(case, conflicting)
    on_path = case.percent(conflicting, (Cause.BANK_CONFLICT,))
    if not len(conflicting) or (on_path < QUIET_PERCENT and share < _NOTABLE_SHARE):
        return
    evidence = (
        f"{case.call(next(case.costliest_sites(conflicting))[0])} uses tensors in the same UB bank groups, "
        f"which takes {share:.0%} of the vector time."
    )
    if on_path < QUIET_PERCENT:
        yield Suggestion(
            Gain(on_path, GainBasis.ESTIMATE), evidence, "", case.stacks(conflicting), is_notable=True
        )
        return
    layout = case.layout
    if np.count_nonzero(layout.memory == Memory.UB) > _MOST_REGIONS:
        return
    shifts = _shifts(case, conflicting)
    pads = np.diff(shifts, prepend=0) * (layout.memory == Memory.UB)
    if not pads.any():
        return
    places = listed(
        f"{pad} bytes before the tensor at {begin:#x}"
        for pad, begin in zip(pads[pads > 0], layout.begin[pads > 0], strict=True)
    )
    change = (
        f"Move the sources {REPEAT_BYTES} bytes out of step: leave {places}, as by making the buffer "
        "before it that much longer."
    )
    excess = (
        int((layout.begin + layout.size_bytes + shifts)[layout.memory == Memory.UB].max())
        - case.chip.ub_bytes
    )
    if excess > 0 or not layout.fits(layout.size_bytes + pads):
        change = (
            "UB has no room for padding, so shorten the tile until the buffers' size is an odd multiple "
            f"of {REPEAT_BYTES} bytes, with the sources next to each other."
        )
    gain = case.trial.price(layout.moved(layout.begin + shifts, layout.size_bytes), estimate=excess > 0)
    yield Suggestion(gain, evidence, change, case.stacks(conflicting), is_notable=share >= _NOTABLE_SHARE)


def _shifts(case: Case, conflicting: Indices) -> Integers:
    """How far to move each region, in address order, so that sources read together use different groups."""
    layout, operands = case.layout, case.program.operands
    cycle_bytes = case.chip.vector.bank_groups * BLOCK_BYTES
    vector = np.flatnonzero((case.rows["pipe"] == Pipe.V) & (case.rows["operand_count"] > 2))
    one = case.rows["first_operand"][vector].astype(np.int64) + 1
    paired = (operands["access"][one] == Access.READ) & (layout.region_of[one] != layout.region_of[one + 1])
    one, repeats = one[paired], case.rows["count"][vector[paired]]
    regions, addresses = (
        layout.region_of[[one, one + 1]],
        operands["address"][[one, one + 1]].astype(np.int64),
    )
    involved = layout.regions(operand_rows(case.program, conflicting)[1])
    shifts, shift = np.zeros(len(layout), np.int64), 0
    for region in np.flatnonzero(layout.memory == Memory.UB):
        own = regions.max(axis=0) == region
        options = shift + (-(layout.begin[region] + shift) % REPEAT_BYTES + np.array([0, REPEAT_BYTES]))
        clashes = []
        for option in options:
            shifts[region] = option
            apart = np.diff(addresses[:, own] + shifts[regions[:, own]], axis=0)[0] % cycle_bytes
            clashes.append(repeats[own][apart != cycle_bytes // 2].sum())
        shifts[region] = shift = options[np.argmin(clashes)] if involved[region] or own.any() else shift
    return shifts


def stride_conflict(case: Case) -> Iterator[Suggestion]:
    conflicting = _conflicting(case, strided=True)
    share = _share_of_vector_time(case, conflicting)
    if case.percent(conflicting, (Cause.BANK_CONFLICT,)) < QUIET_PERCENT and share < _NOTABLE_SHARE:
        return
    layout, rows = case.layout, operand_rows(case.program, conflicting)[1]
    rows = rows[_has_even_stride(case, rows)]
    stride = int(case.program.operands["burst_stride"][rows[0]])
    # Each row of the tensor gets one block longer.
    padded = layout.regions(rows)
    sizes = layout.size_bytes + padded * -(-layout.size_bytes // stride) * BLOCK_BYTES
    if not layout.fits(sizes):
        return
    edited = layout.moved(layout.placed(sizes), sizes)
    edited.operands["burst_stride"][rows] += BLOCK_BYTES
    blocks = stride // BLOCK_BYTES
    yield Suggestion(
        case.trial.price(edited, estimate=True),
        f"A block stride of {blocks} puts a repeat's blocks in the same UB bank groups, which takes "
        f"{share:.0%} of the vector time.",
        f"Pad each row of the tensor by one block, for a stride of {blocks + 1}. That takes "
        f"{amount((sizes - layout.size_bytes).sum())} more of UB.",
        case.stacks(conflicting),
        is_notable=share >= _NOTABLE_SHARE,
    )


def _has_even_stride(case: Case, rows: Indices) -> Mask:
    """A stride that brings a repeat's eight blocks back to a group that it has used."""
    operands = case.program.operands[rows]
    groups, stride = case.chip.vector.bank_groups, operands["burst_stride"] // BLOCK_BYTES
    found: Mask = (stride > 0) & (groups // np.gcd(stride, groups) < operands["burst_count"])
    return found


def _conflicting(case: Case, strided: bool) -> Indices:
    indices = np.flatnonzero(
        case.on_tensors & (case.trial.sample.schedule.instructions["conflict_cycles"] > 0)
    )
    owner, rows = operand_rows(case.program, indices)
    by_stride = indices[np.unique(owner[_has_even_stride(case, rows)])]
    return by_stride if strided else np.setdiff1d(indices, by_stride)


def _share_of_vector_time(case: Case, indices: Indices) -> float:
    schedule = case.trial.sample.schedule
    return float(
        schedule.instructions["conflict_cycles"][indices].sum()
        / max(schedule.cores["busy_cycles"][:, Pipe.V].sum(), 1)
    )


RULES = (
    Rule("bank-conflict", Priority.HIGH, buffer_conflict),
    Rule("bank-conflict", Priority.HIGH, stride_conflict),
)
