"""Rules about matrix multiplication, and the vector work that follows it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from npulens.advice.case import Case
from npulens.advice.edits.rows import Indices, copied, on_cores, run_starts, without
from npulens.advice.edits.runs import runs_of
from npulens.advice.rule import Gain, Rule, Suggestion
from npulens.profile.critical_path import CAUSES, Cause
from npulens.program import (
    FRACTAL_ROWS,
    Access,
    CoreKind,
    GainBasis,
    KernelKind,
    Kind,
    Memory,
    Mode,
    Opcode,
    Pipe,
    Priority,
)

_ACCUMULATOR_BYTES = 4
_WORTHWHILE_GROWTH = 4
_MOST_LOAD_REPEATS = 255
_FIXPIPE_CAN = {Opcode.VCONV, Opcode.VCONVDEQ, Opcode.VCONVVDEQ, Opcode.VMULS, Opcode.VRELU}
_LEAST_HANDOVERS = 2


def unit_flag(case: Case) -> Iterator[Suggestion]:
    rows = case.rows
    drains = (rows["opcode"] == Opcode.FIXPIPE) & (rows["mode"] & Mode.UNIT_FLAG == 0)
    if not case.matters(drains):
        return
    written, read = case.flows
    edited, last = copied(case.program), written[drains[read] & (rows["opcode"][written] == Opcode.MMAD)]
    edited.instructions["mode"][drains | (rows["opcode"] == Opcode.MMAD)] |= int(Mode.UNIT_FLAG)
    edited.instructions["mode"][np.r_[last, np.flatnonzero(drains)]] |= int(Mode.UNIT_FLAG_LAST)
    flags = np.isin(rows["opcode"], (Opcode.SET_FLAG, Opcode.WAIT_FLAG))
    flags &= np.isin(rows["pipe"], (Pipe.M, Pipe.FIX)) & np.isin(rows["peer_pipe"], (Pipe.M, Pipe.FIX))
    yield Suggestion(
        case.trial.price(without(edited, flags)),
        f"The cube waits while Fixpipe drains L0C, which takes {case.percent(drains):.0f}% of the critical "
        "path.",
        "Set enUnitFlag in the MatmulConfig."
        if case.in_library[drains].any()
        else "Set unitFlag to 2 on each Mmad, and to 3 on a tile's last Mmad and its Fixpipe. "
        "Remove the flags between the two.",
        case.stacks(drains),
    )


def short_load(case: Case) -> Iterator[Suggestion]:
    for chosen in case.costliest_sites((case.rows["opcode"] == Opcode.LOAD_2D) & ~case.in_library):
        if case.matters(chosen) and (runs := runs_of(case.program, chosen, _MOST_LOAD_REPEATS)):
            yield Suggestion(
                case.trial.price(runs.merged(), estimate=True),
                f"A loop makes {runs.longest} {case.call(chosen[0])} calls for one tile, and each has a "
                "fixed cost on MTE1.",
                "Load the tile with one call: more repeatTimes, or the 3D form of LoadData.",
                case.stacks(chosen),
            )


def l0c_accumulate(case: Case) -> Iterator[Suggestion]:
    transfers = case.transfers
    drains = np.flatnonzero(case.rows["opcode"][transfers.instruction] == Opcode.FIXPIPE)
    indices, targets = transfers.instruction[drains], transfers.operand[drains]
    adds_on = ~run_starts(case.evidence.core_of[indices], targets["address"]) & (
        targets["access"] == Access.ATOMIC
    )
    if case.matters(partial := indices[np.roll(adds_on, -1)]):
        edited = copied(case.program)
        edited.operands["access"][transfers.row[drains[adds_on]]] = Access.WRITE
        yield Suggestion(
            case.trial.price(without(edited, partial), estimate=True),
            f"Each tile leaves L0C {len(indices) / (len(indices) - len(partial)):.0f} times, as partial "
            "products that are added up in GM.",
            "Accumulate along K in L0C, with cmatrixInitVal = false after the first Mmad, and write each "
            "tile once.",
            case.stacks(partial),
        )


def small_base_block(case: Case) -> Iterator[Suggestion]:
    whole = case.trial.whole
    mmads = np.flatnonzero(case.rows["opcode"] == Opcode.MMAD)
    if not len(mmads):
        return
    m, n = (int(case.rows[side][mmads].max()) for side in "mn")
    drains = whole.evidence.core_of[whole.program.instructions["opcode"] == Opcode.FIXPIPE]
    growth = min(
        case.chip.l0c_bytes // max(m * n * _ACCUMULATOR_BYTES, 1), np.bincount(drains).max(initial=0)
    )
    if growth < _WORTHWHILE_GROWTH or min(m, n) < FRACTAL_ROWS:
        return
    # The bytes loaded fall with the block's side, and the cube's arithmetic stays.
    others = 100 - case.percent(causes=(Cause.LAUNCH,)) - case.percent(case.kinds == Kind.VECTOR)
    cube_percent = 100 * whole.schedule.cores["busy_cycles"][:, Pipe.M].max() / whole.schedule.duration_cycles
    fixed_cycles = case.chip.cube.head_cycles + case.chip.cube.latency_cycles
    timing = case.trial.sample.schedule.instructions[mmads]
    arithmetic_share = max(0.0, 1 - fixed_cycles / np.mean(timing["end_cycle"] - timing["start_cycle"]))
    yield Suggestion(
        Gain(min(others * (1 - growth**-0.5), others - cube_percent * arithmetic_share), GainBasis.ESTIMATE),
        f"A base block of {m} by {n} fills {m * n * _ACCUMULATOR_BYTES / case.chip.l0c_bytes:.0%} of L0C, "
        f"so each loaded byte is used for little, and the cube works {cube_percent:.0f}% of the time.",
        f"Use a base block of up to {growth} times the area, with a K step that lets L0A and L0B hold two "
        "blocks each.",
        case.stacks(mmads),
    )


def bias_in_mmad(case: Case) -> Iterator[Suggestion]:
    if _epilogue(case) == {Opcode.VADD} and _other_input_share(case) < 1 / 2:
        yield _on_cube_alone(
            case, "add a row of biases", "Pass the bias to Mmad through the bias table, or call SetBias."
        )


def atomic_output(case: Case) -> Iterator[Suggestion]:
    if _epilogue(case) == {Opcode.VADD} and _other_input_share(case) >= 1 / 2:
        change = "Write the result onto that matrix with SetAtomicAdd, or with enAtomic = 1 in IterateAll."
        yield _on_cube_alone(case, "add another matrix", change, Access.ATOMIC)


def fixpipe_convert(case: Case) -> Iterator[Suggestion]:
    if (opcodes := _epilogue(case)) and opcodes <= _FIXPIPE_CAN:
        change = (
            "Let Fixpipe do that on the way out of L0C: quantPre and reluEn, or the C type and "
            "SetQuantScalar of a Matmul."
        )
        yield _on_cube_alone(case, "scale, convert or rectify it", change)


def _reloads(case: Case) -> Indices:
    """The vector cores' loads of what Fixpipe wrote."""
    written, read = case.flows
    reloads: Indices = np.unique(
        read[(case.rows["opcode"][written] == Opcode.FIXPIPE) & (case.rows["pipe"][read] == Pipe.MTE2)]
    )
    return reloads[case.on(CoreKind.VECTOR)[reloads]]


def _epilogue(case: Case) -> set[int]:
    """The vector cores' opcodes, if all that they do is to finish the cube's results."""
    if case.program.kind != KernelKind.MIX or not len(_reloads(case)):
        return set()
    written, read = case.flows
    on_vector = case.on(CoreKind.VECTOR)
    feeds_cube = (on_vector[written] & ~on_vector[read]).any()
    return set() if feeds_cube else set(np.unique(case.rows["opcode"][case.kinds == Kind.VECTOR]).tolist())


def _other_input_share(case: Case) -> float:
    """The size of all else that the vector cores load, in sizes of the cube's result."""
    transfers = case.transfers
    reloaded = np.isin(transfers.instruction, _reloads(case))
    others = transfers.loads & ~reloaded & case.on(CoreKind.VECTOR)[transfers.instruction]
    return float(transfers.footprints(others).sum() / transfers.footprints(reloaded).sum())


def _on_cube_alone(case: Case, work: str, change: str, access: Access = Access.WRITE) -> Suggestion:
    edited, transfers = copied(case.program), case.transfers
    drains = case.rows["opcode"][transfers.instruction] == Opcode.FIXPIPE
    sizes = transfers.operand["size_bytes"]
    narrowing = max(1, round(sizes[drains].sum() / max(sizes[~transfers.loads & ~drains].sum(), 1)))
    edited.operands["access"][transfers.row[drains]] = access
    for column in ("burst_bytes", "size_bytes"):
        edited.operands[column][transfers.row[drains]] //= narrowing
    edited = without(edited, np.isin(case.rows["opcode"], (Opcode.SET_CROSS_CORE, Opcode.WAIT_CROSS_CORE)))
    edited = replace(on_cores(edited, edited.cores["kind"] == CoreKind.CUBE), kind=KernelKind.CUBE)
    return Suggestion(
        case.trial.price(edited, estimate=True),
        f"The cube's result goes to GM and back into UB only for the vector cores to {work}.",
        f"{change} The kernel then needs no vector cores.",
        case.stacks(case.kinds == Kind.VECTOR),
    )


def synchronous_iterate(case: Case) -> Iterator[Suggestion]:
    change = "Call Iterate<false>() or IterateAll<false>(), with SetWorkspace, so that the cube runs ahead."
    return _cube_running_ahead(case, Opcode.WAIT_FOR, change)


def cube_vector_overlap(case: Case) -> Iterator[Suggestion]:
    targets = case.program.operands["memory"][
        case.rows["first_operand"][case.rows["opcode"] == Opcode.FIXPIPE]
    ]
    slots = "buffers in UB" if (targets == Memory.UB).any() else "slots of workspace"
    change = (
        f"Pass results through more {slots}, so that the cube fills one while the vector cores read another."
    )
    return _cube_running_ahead(case, Opcode.WAIT_CROSS_CORE, change)


def _cube_running_ahead(case: Case, opcode: Opcode, change: str) -> Iterator[Suggestion]:
    if case.program.kind != KernelKind.MIX:
        return
    waits = np.flatnonzero((case.rows["opcode"] == opcode) & case.on(CoreKind.CUBE))

    if opcode == Opcode.WAIT_FOR:
        waits = waits[case.in_library[waits] & ~case.on(CoreKind.CUBE)[case.rows["link"][waits]]]
    held = np.intersect1d(waits, case.steps["instruction"][case.steps["cause"] == CAUSES.index(Cause.FLAG)])
    if len(held) >= _LEAST_HANDOVERS and (case.kinds == Kind.VECTOR).any():
        yield Suggestion(
            case.trial.bound(without(case.program, waits)),
            f"The two sides take turns: the cube core has {case.percent(case.on(CoreKind.CUBE)):.0f}% of "
            f"the critical path, and the vector cores {case.percent(case.on(CoreKind.VECTOR)):.0f}%.",
            change,
            case.stacks(held),
        )


RULES = (
    Rule("unit-flag", None, unit_flag),
    Rule("short-load", None, short_load),
    Rule("l0c-accumulate", Priority.HIGH, l0c_accumulate),
    Rule("small-base-block", None, small_base_block, for_models=True),
    Rule("bias-in-mmad", Priority.HIGH, bias_in_mmad),
    Rule("atomic-output", Priority.MEDIUM, atomic_output),
    Rule("fixpipe-convert", Priority.HIGH, fixpipe_convert),
    Rule("synchronous-iterate", Priority.HIGH, synchronous_iterate),
    Rule("cube-vector-overlap", None, cube_vector_overlap),
)
