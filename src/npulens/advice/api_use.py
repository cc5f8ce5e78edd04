"""Rules about which calls a kernel makes on the scalar and vector units."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from npulens.advice.case import Case
from npulens.advice.edits.buffers import spanned
from npulens.advice.edits.rows import Indices, copied, operand_rows, run_starts, without
from npulens.advice.edits.runs import runs_of
from npulens.advice.edits.sync import mended
from npulens.advice.rule import QUIET_PERCENT, Rule, Suggestion
from npulens.profile.critical_path import Cause
from npulens.program import REPEAT_BYTES, GainBasis, Memory, Mode, Opcode, Origin, Pipe, Priority, Program
from npulens.program.regions import span_counts
from npulens.sim.loops import bare_turns, unseen_scalar_share

_LOOP_ELEMENTS = 32
"""Fewer accesses in a row are taken to fetch parameters, and not to compute."""
_MOST_REPEATS = 255
_FOLDED_REPEATS = 8
_FEW_LINES = 4
"""Of the data cache. Any kernel needs about this many for its parameters."""
_SCALAR_BOUND_PERCENT = 10
_REDUCE_CALLS = ("ReduceSum", "ReduceMax", "ReduceMin")
_FOLDS = {
    Opcode.VCADD: (Opcode.VADD, "Add"),
    Opcode.VCMAX: (Opcode.VMAX, "Max"),
    Opcode.VCMIN: (Opcode.VMIN, "Min"),
}
_FUSIONS = {
    (Opcode.VMULS, Opcode.VADD): (Opcode.VAXPY, "Axpy, which adds into its destination"),
    (Opcode.VMUL, Opcode.VADD): (Opcode.VMADD, "FusedMulAdd, which overwrites one factor"),
    (Opcode.VADD, Opcode.VRELU): (Opcode.VADDRELU, "AddRelu"),
    (Opcode.VSUB, Opcode.VRELU): (Opcode.VSUBRELU, "SubRelu"),
}


def scalar_loop(case: Case) -> Iterator[Suggestion]:
    loops = _scalar_accesses(case, Memory.UB)
    loops = loops[case.rows["count"][loops] >= _LOOP_ELEMENTS]
    if not case.matters(loops):
        return
    edited = _without_loop_turns(case.program)
    owner, rows = operand_rows(edited, loops)
    size_bytes = np.bincount(owner, edited.operands["size_bytes"][rows])
    for column, value in (
        ("opcode", Opcode.VADDS),
        ("pipe", Pipe.V),
        ("mode", Mode.NONE),
        ("count", np.ceil(size_bytes / REPEAT_BYTES)),
    ):
        edited.instructions[column][loops] = value
    gain = case.trial.price(mended(edited, case.evidence), estimate=True)
    in_order = len(rows) == len(loops) and (span_counts(edited.operands[rows]) == 1).all()
    yield Suggestion(
        gain if in_order else gain._replace(basis=GainBasis.BOUND),
        f"The scalar unit reads and writes UB one element at a time, {case.rows['count'][loops].max()} in "
        f"a row, for {case.percent(loops):.0f}% of the critical path.",
        f"Use vector calls on the whole tile, which do {REPEAT_BYTES} bytes a cycle: arithmetic, Compare "
        "and Select, Gather or a reduction.",
        case.stacks(loops),
    )


def scalar_gm_access(case: Case) -> Iterator[Suggestion]:
    accesses = _scalar_accesses(case, Memory.GM)
    accesses = accesses[case.rows["mode"][accesses] & Mode.SIGNAL == 0]
    core = case.evidence.core_of[accesses]
    if (
        not case.matters(accesses)
        or (lines := np.bincount(core, case.rows["n"][accesses]).max()) < _FEW_LINES
    ):
        return
    edited = copied(case.program)
    edited.instructions["operand_count"][accesses] = 0
    yield Suggestion(
        case.trial.bound(edited),
        f"A core's scalar unit touches {lines * case.trial.shortening:.0f} lines of GM, and stalls on each "
        f"that misses its cache, for {case.percent(accesses):.0f}% of the critical path.",
        "Move the data with DataCopy and read it from UB. If it is tiling data, drop and narrow its fields.",
        case.stacks(accesses),
    )


def _scalar_accesses(case: Case, memory: Memory) -> Indices:
    accesses = np.flatnonzero(
        (case.rows["opcode"] == Opcode.SCALAR_ACCESS) & (case.rows["operand_count"] > 0) & ~case.in_library
    )
    return np.extract(
        case.program.operands["memory"][case.rows["first_operand"][accesses]] == memory, accesses
    )


def scalar_arithmetic(case: Case) -> Iterator[Suggestion]:
    whole = case.trial.whole
    if 100 * unseen_scalar_share(whole.program, whole.schedule, whole.chip) >= QUIET_PERCENT:
        turns = bare_turns(whole.program).max()
        yield Suggestion(
            case.trial.bound(_without_loop_turns(case.program)),
            f"A core makes {turns:.0f} turns of the kernel's own loops that call nothing, so the pipes "
            "wait for scalar issue.",
            "Work out offsets and branches on the host or before the loop, and keep divisions out of the "
            "innermost loop.",
            case.stacks(case.rows["operand_count"] > 0)[:1],
        )


def _without_loop_turns(program: Program) -> Program:
    cores = program.cores.copy()
    cores["loop_turns"] = 0
    return replace(copied(program), cores=cores)


def queue_overhead(case: Case) -> Iterator[Suggestion]:
    calls = case.rows["opcode"] == Opcode.QUEUE_CALL
    if (percent := case.percent(calls)) >= _SCALAR_BOUND_PERCENT and case.percent(
        causes=(Cause.LAUNCH,)
    ) < percent:
        yield Suggestion(
            case.trial.price(without(case.program, calls), estimate=True),
            f"AllocTensor, EnQue, DeQue and FreeTensor keep the scalar unit busy for {percent:.0f}% of the "
            "critical path.",
            "Use LocalTensors at fixed addresses with SetFlag and WaitFlag, or give each queue call more "
            "work.",
            case.stacks(calls),
        )


def short_vector(case: Case) -> Iterator[Suggestion]:
    short = case.on_tensors & (case.rows["count"] < case.chip.vector.latency_cycles) & ~case.in_library
    for chosen in case.costliest_sites(
        short & (case.rows["operand_count"] > 1) & (case.rows["mode"] & Mode.INDEXED == 0)
    ):
        repeats = max(1, int(case.rows["count"][chosen[0]]))
        if case.matters(chosen) and (runs := runs_of(case.program, chosen, _MOST_REPEATS // repeats)):
            yield Suggestion(
                case.trial.price(runs.merged()),
                f"A loop makes {runs.longest} {case.call(chosen[0])} calls on tensors a fixed step apart, "
                "each too short to outlast its own issue.",
                f"Make one call, with repeatTime = {runs.longest * repeats} and the steps as its repeat "
                "strides.",
                case.stacks(chosen),
            )


def counter_mode(case: Case) -> Iterator[Suggestion]:
    first, second = _neighbours(case)
    rows, operands = case.rows, case.program.operands
    main, tail = operands[rows["first_operand"][first]], operands[rows["first_operand"][second]]
    split = (rows["opcode"][first] == rows["opcode"][second]) & (case.site[first] != case.site[second])
    split &= (tail["size_bytes"] < REPEAT_BYTES) & (rows["mode"][first] & Mode.COUNTER_MASK == 0)
    split &= (main["size_bytes"] % REPEAT_BYTES == 0) & (
        tail["address"] == main["address"] + main["size_bytes"]
    )
    first, second = first[split], second[split]
    if case.matters(np.r_[first, second]):
        edited = copied(case.program)
        edited.instructions["count"][first] += 1
        yield Suggestion(
            case.trial.price(without(edited, spanned(first, second, len(edited)))),
            f"{case.call(first[0])} is called twice for one tensor: for the whole repeats, and with "
            "another mask for the tail.",
            "Call it once with the number of elements, or after SetMaskCount().",
            (*case.stacks(second), *case.stacks(first)),
        )


def repeated_mask(case: Case) -> Iterator[Suggestion]:
    calls = np.flatnonzero((case.rows["opcode"] == Opcode.SET_MASK) & ~case.in_library)
    if case.chip.registers or not case.matters(calls):
        return
    masked = np.flatnonzero(case.on_tensors & (case.rows["mode"] & Mode.SETS_MASK == 0))
    targets = case.program.operands[case.rows["first_operand"][masked]]
    changes = run_starts(case.evidence.core_of[masked], targets["mask"], targets["size_bytes"])
    repeated = calls[~np.append(changes, True)[np.searchsorted(masked, calls)]]
    if len(repeated):
        yield Suggestion(
            case.trial.price(without(case.program, repeated)),
            f"{len(repeated) / len(calls):.0%} of the calls that set or reset the vector mask lead to the "
            "mask that was already in use.",
            "Set the mask once before the loop, call with isSetMask = false, and reset it once after.",
            case.stacks(repeated),
        )


def slow_reduce(case: Case) -> Iterator[Suggestion]:
    """A reduction of a whole tensor to one value, without its index."""
    if case.chip.registers:  # Its reductions are as quick as an Add.
        return
    written, read = case.flows
    opcode, stack = case.rows["opcode"], case.rows["stack"]
    to_one_value = case.program.made_by(_REDUCE_CALLS)
    to_one_value &= ~np.isin(stack, stack[opcode == Opcode.SCALAR_ACCESS])
    to_one_value[written[(opcode[written] == opcode[read]) & ~case.in_library[written]]] = True
    long = to_one_value & (case.rows["count"] >= _FOLDED_REPEATS)
    for reduction, (fold, call) in _FOLDS.items():
        if case.matters(chosen := np.flatnonzero(long & (opcode == reduction))):
            edited = copied(case.program)
            edited.instructions["opcode"][chosen] = fold
            edited.instructions["count"][chosen] *= 2  # The source meets the running result's bank groups.
            yield Suggestion(
                case.trial.price(edited, estimate=True),
                f"{case.call(chosen[0])} reduces {case.rows['count'][chosen].max()} repeats one by one, each "
                f"{case.chip.vector.repeat_cycles[reduction.name][1]:g} times as slow as a repeat of {call}.",
                f"Fold the tensor onto one repeat with one {call} whose destination and second source have "
                "a repeat stride of 0, and reduce only that.",
                case.stacks(chosen),
            )


def fused_call(case: Case) -> Iterator[Suggestion]:
    first, second = _neighbours(case)
    written, read = case.flows
    reader = np.zeros(len(case.program), np.int64)
    np.maximum.at(reader, written, read)
    opcode = case.rows["opcode"]
    chained = (reader[first] == second) & (case.rows["count"][first] == case.rows["count"][second])
    for (one, other), (fused, call) in _FUSIONS.items():
        pairs = chained & (opcode[first] == one) & (opcode[second] == other)
        if case.matters(first[pairs]):
            edited = copied(case.program)
            edited.instructions["opcode"][second[pairs]] = fused
            yield Suggestion(
                case.trial.price(
                    without(edited, spanned(first[pairs] - 1, second[pairs] - 1, len(edited))), estimate=True
                ),
                f"The result of {case.call(first[pairs][0])} goes straight into "
                f"{case.call(second[pairs][0])}, and nowhere else.",
                f"Do both in one pass with {call}.",
                (*case.stacks(first[pairs]), *case.stacks(second[pairs])),
            )


def _neighbours(case: Case) -> tuple[Indices, Indices]:
    """The user's vector calls, each with the next, if only masks and vector barriers come between."""
    rows = case.rows
    passes = (rows["opcode"] == Opcode.SET_MASK) | (
        (rows["opcode"] == Opcode.BARRIER) & (rows["pipe"] == Pipe.V)
    )
    others = np.flatnonzero(~passes)
    is_call = (case.on_tensors & ~case.in_library & (rows["origin"] == Origin.USER))[others]
    paired = is_call[:-1] & is_call[1:] & ~run_starts(case.evidence.core_of[others])[1:]
    return others[:-1][paired], others[1:][paired]


RULES = (
    Rule("scalar-loop", None, scalar_loop),
    Rule("scalar-gm-access", Priority.MEDIUM, scalar_gm_access),
    Rule("scalar-arithmetic", None, scalar_arithmetic),
    Rule("queue-overhead", None, queue_overhead),
    Rule("short-vector", None, short_vector),
    Rule("counter-mode", Priority.HIGH, counter_mode),
    Rule("repeated-mask", Priority.HIGH, repeated_mask),
    Rule("slow-reduce", Priority.HIGH, slow_reduce),
    Rule("fused-call", None, fused_call, for_models=True),
)
