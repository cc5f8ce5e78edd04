"""Rules about the copies that only chips with registers have: compact padding and loop mode."""

from collections.abc import Iterator

import numpy as np

from npulens.advice.case import Case
from npulens.advice.edits.rows import Indices, copied
from npulens.advice.edits.runs import runs_of
from npulens.advice.rule import Rule, Suggestion
from npulens.phrases import amount
from npulens.program import BLOCK_BYTES, Memory, Mode, Opcode, Priority, Program

_MOST_TURNS = 1 << 21


def _strided_copies(case: Case) -> Indices:
    """The kernel's own copies of several bursts between GM and UB, as places in `case.transfers`."""
    transfers = case.transfers
    rows = case.rows[transfers.instruction]
    in_ub = case.program.operands["memory"][rows["first_operand"] + ~transfers.loads] == Memory.UB
    plain = (rows["mode"] & (Mode.ND_TO_NZ | Mode.NZ_TO_ND | Mode.MULTI_DIMENSIONAL)) == 0
    copies = (rows["opcode"] == Opcode.COPY) & (rows["operand_count"] == 2) & plain
    several = (transfers.operand["burst_count"] > 1) & ~case.in_library[transfers.instruction]
    return np.flatnonzero(copies & in_ub & several & (case.chip.registers is not None))


def padded_rows(case: Case) -> Iterator[Suggestion]:
    places = _strided_copies(case)
    in_gm = case.transfers.operand[places]
    ragged = (in_gm["burst_bytes"] % BLOCK_BYTES != 0) & (in_gm["burst_stride"] == in_gm["burst_bytes"])
    if not case.matters(chosen := case.transfers.instruction[places[ragged]]):
        return
    row_bytes = int(in_gm["burst_bytes"][ragged][0])
    yield Suggestion(
        case.trial.price(_compacted(case.program, chosen, case.transfers.row[places[ragged]])),
        f"{case.call(chosen[0])} moves rows of {row_bytes} bytes that lie side by side in GM one by one, as "
        f"each takes {-(-row_bytes // BLOCK_BYTES) * BLOCK_BYTES} in UB.",
        "If the calls between can take rows with no padding, use DataCopyPad<T, PaddingMode::Compact>.",
        case.stacks(chosen),
    )


def _compacted(program: Program, instructions: Indices, in_gm: Indices) -> Program:
    """The side in UB stays as it is, so that what follows still depends on it."""
    edited = copied(program)
    edited.instructions["mode"][instructions] |= int(Mode.COMPACT)
    edited.operands["burst_bytes"][in_gm] *= edited.operands["burst_count"][in_gm]
    edited.operands["burst_count"][in_gm] = 1
    return edited


def copy_loop(case: Case) -> Iterator[Suggestion]:
    for chosen in case.costliest_sites(case.transfers.instruction[_strided_copies(case)]):
        if (runs := runs_of(case.program, chosen, _MOST_TURNS)) and case.matters(runs.members):
            first = int(runs.members[0])
            one, other = (case.program.operands_of(int(each)) for each in runs.members[:2])
            target_step, source_step = other["address"] - one["address"]
            yield Suggestion(
                case.trial.price(runs.merged()),
                f"A loop makes {runs.longest} strided {case.call(first)} calls of "
                f"{amount(one['size_bytes'].min())} each, a fixed step apart.",
                f"Make one, between SetLoopModePara({{{runs.longest}, 1, {source_step}, {target_step}, "
                "0, 0}, path) and ResetLoopModePara(path). A load may also be one DataCopy with NdDmaParams.",
                case.stacks(runs.members),
            )


RULES = (
    Rule("compact-padding", Priority.MEDIUM, padded_rows),
    Rule("loop-mode-copy", Priority.MEDIUM, copy_loop),
)
