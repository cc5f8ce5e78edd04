"""Rules about the vector functions of dav-3510: how their loops are written, and which could be one."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from npulens.advice.case import Case
from npulens.advice.edits import steps as edits
from npulens.advice.edits.as_threads import THREADS, as_threads
from npulens.advice.edits.rows import Indices, Mask, place_in_run, run_starts, without
from npulens.advice.rule import Gain, Rule, Suggestion
from npulens.program import GainBasis, Opcode, Pipe, Priority, Stack
from npulens.program.layout import Table
from npulens.program.register_ops import RegisterOp
from npulens.program.registers import LOOP, bodies_of, executions_of, span_of
from npulens.sim.register_costs import UNIT_OF, Unit
from npulens.sim.tensor_calls import tensor_calls

_ACCUMULATORS = 4
_LONG_TURN = 8
"""Operations. A shorter turn is not worth splitting."""
_SHORT_LOOP = 4
"""Turns."""
_MOST_UNROLLED = 8
"""Turns. A compiler may well write out a loop of this many."""
_LEAST_SELECTS = 2
_MOST_FUSED = 12
_MAIN_LOOP_SHARE = 0.8
_ACCUMULATING = (RegisterOp.VADD, RegisterOp.VMAX, RegisterOp.VMIN, RegisterOp.VMULA, RegisterOp.VAXPY)
_STREAM_ENDS = (RegisterOp.VLDA, RegisterOp.VSTA)
_COUNTING = (RegisterOp.PLT, RegisterOp.VCI)


class Change(NamedTuple):
    body: Table
    step: np.void
    """The operation whose line is to change."""
    evidence: str
    change: str


Edit = Callable[[Table], Change | None]


def _own_functions(case: Case) -> Mask:
    """The user cannot rewrite those of the high-level API."""
    own: Mask = (case.rows["opcode"] == Opcode.SIMD_VF) & ~case.in_library
    return own


def _rule(name: str, edit: Edit, basis: GainBasis, priority: Priority | None = None) -> Rule[Case]:
    """Tries an edit on the functions that take most of the critical path."""

    def suggest(case: Case) -> Iterator[Suggestion]:
        program = case.program
        for calls in case.costliest_sites(_own_functions(case)):
            if not case.matters(calls):
                continue
            functions, body_of = np.unique(case.rows["m"][calls], return_inverse=True)
            bodies = bodies_of(program.vector_functions[functions], program.register_steps)
            changes = [edit(body) for body in bodies]
            if found := changes[np.bincount(body_of).argmax()]:
                bodies = [each.body if each else body for each, body in zip(changes, bodies, strict=True)]
                gain = case.trial.bound(edits.calling(program, calls, bodies, body_of))
                stacks = (program.stacks[found.step["stack"]],)
                yield Suggestion(Gain(gain.percent, basis), found.evidence, found.change, stacks)

    return Rule(name, priority, suggest)


def _in_inner_loops(body: Table, chosen: Callable[[Table], Mask]) -> Mask:
    found = np.zeros(len(body), np.bool_)
    for loop in edits.inner_loops(body):
        found[loop.steps] = chosen(body[loop.steps]) & (loop.trips > 1)
    return found


def one_accumulator(body: Table) -> Change | None:
    carried = (body["sources"] == body["site"][:, None]) & (body["ages"] == 0)
    carried &= (np.isin(body["op"], _ACCUMULATING) & (executions_of(body) > 2 * _ACCUMULATORS))[:, None]
    carried &= _in_inner_loops(body, lambda steps: np.ones(len(steps), np.bool_))[:, None]
    if not carried.any():
        return None
    edited = body.copy()
    edited["ages"][carried] = _ACCUMULATORS - 1
    return Change(
        edited,
        body[carried.any(axis=1)][0],
        "Each turn of the loop needs this operation's result from the turn before, so turns cannot overlap.",
        f"Unroll by {_ACCUMULATORS} with a register for each partial result, and join them after it.",
    )


def long_chain(body: Table) -> Change | None:
    loop = edits.busiest_loop(body)
    if not loop or loop.trips <= _SHORT_LOOP or (length := len(body[loop.steps])) < _LONG_TURN:
        return None
    if not (split := edits.split_in_two(body, loop)):
        return None
    return Change(
        split[0],
        body[split[1]],
        f"A turn of this loop has {length} operations that wait for each other, and too few such turns fit "
        "in the vector unit's queue to issue two operations a cycle.",
        "Split the loop after this line: store what is live to UB, and load it in a second loop.",
    )


def short_loop(body: Table) -> Change | None:
    loops, executions = list(edits.inner_loops(body)), executions_of(body)
    short = np.zeros(len(body), np.bool_)
    for place, loop in enumerate(loops):
        stretches = [loop]
        for later in loops[place + 1 :]:
            if body["variant"][later.row]:
                break
            stretches.append(later)
        is_nested = executions[loop.steps.start] > loop.trips
        short[loop.row] = is_nested and sum(each.trips for each in stretches) <= _SHORT_LOOP
    short &= body["variant"] != 0
    if not short.any():
        return None
    edited = body.copy()
    edited["variant"][short] = 0
    return Change(
        edited,
        body[short.argmax() + 1],
        f"This inner loop makes at most {_SHORT_LOOP} turns each time it is set up, and setting it up stops "
        "the dispatch of operations.",
        "Write its turns out, or let each turn work on several rows of the outer loop.",
    )


def loop_invariant(body: Table) -> Change | None:
    def invariant(steps: Table) -> Mask:
        computes = (UNIT_OF[steps["op"]] >= Unit.ARITHMETIC) & ~np.isin(steps["op"], _COUNTING)
        found = np.zeros(len(steps), np.bool_)
        for row, step in enumerate(steps):
            found[row] = computes[row] and not np.isin(step["sources"], steps["site"][~found]).any()
        return found

    hoisted = _in_inner_loops(body, invariant)
    if not hoisted.any():
        return None
    return Change(
        edits.without_steps(body, hoisted),
        body[hoisted][0],
        f"This and {len(np.unique(body['site'][hoisted])) - 1} more operations in the loop read no register "
        "that the loop changes.",
        "Unless a scalar argument depends on the counter, do them once before the loop.",
    )


def unaligned_stream(body: Table) -> Change | None:
    repeated = _in_inner_loops(body, lambda steps: np.isin(steps["op"], _STREAM_ENDS))
    if not repeated.any():
        return None
    return Change(
        edits.without_steps(body, repeated),
        body[repeated][0],
        "Every turn of the loop starts or ends an unaligned access anew, as Load and Store do in each call.",
        "If the addresses are multiples of 32 bytes, use LoadAlign and StoreAlign. If they follow on, call "
        "LoadUnAlignPre once before the loop and StoreUnAlignPost once after it.",
    )


def barrier_in_loop(body: Table) -> Change | None:
    executions = executions_of(body)
    repeated = (body["op"] == RegisterOp.MEM_BAR) & (executions > 1)
    if not repeated.any():
        return None
    return Change(
        edits.without_steps(body, repeated),
        body[repeated][executions[repeated].argmax()],
        f"A call passes {executions[repeated].sum():.0f} barriers, each of which drains the vector unit.",
        "Keep intermediate results in registers, or finish a step for all rows and put one barrier after it.",
    )


def bank_conflict(body: Table) -> Change | None:
    lost = executions_of(body) * np.maximum(body["bank_passes"] - 1, 0)
    if not lost.any():
        return None
    edited, step = body.copy(), body[lost.argmax()]
    edited["bank_passes"] = 1
    is_strided = step["op"] in (RegisterOp.VSLDB, RegisterOp.VSSTB)
    return Change(
        edited,
        step,
        f"This access needs {step['bank_passes']:.2g} rows of one UB bank group, which it gets one by one.",
        "Pad each row of the tensor by one block, for an odd block stride."
        if is_strided
        else "Lay the data out so that one register's indices are not multiples of 256 bytes apart.",
    )


def register_spill(case: Case) -> Iterator[Suggestion]:
    program, unit = case.program, case.chip.registers
    if not unit:
        return
    calls = np.flatnonzero(_own_functions(case))
    for call in calls[np.unique(case.site[calls], return_index=True)[1]]:
        body = program.register_steps[span_of(program.vector_functions[case.rows["m"][call]])]
        masks = np.isin(body["op"], edits.MASK_WRITERS)
        vectors = ~masks & (UNIT_OF[body["op"]] != Unit.STORE) & (body["op"] != RegisterOp.VLDA)
        for kind, among, limit in (
            ("vector", vectors, unit.vector_registers),
            ("mask", masks, unit.mask_registers),
        ):
            live, row = edits.most_live(body, among)
            if live > limit:
                yield Suggestion(
                    None,
                    f"{live} {kind} registers are live here, but the vector unit has {limit}. The compiler "
                    "will spill some to UB, at a cost that this prediction leaves out.",
                    "Use each value soon after it is made, unroll less, or split the loop.",
                    (program.stacks[body["stack"][row]],),
                )


def software_loop(case: Case) -> Iterator[Suggestion]:
    for calls in case.costliest_sites(_own_functions(case)):
        body = _longest_body(case, calls)
        executions = executions_of(body)
        for row in np.flatnonzero((body["op"] == LOOP) & (body["results"] > 0)):
            inside = slice(row + 1, row + 1 + int(body["length"][row]))
            operations = np.flatnonzero(executions[inside])
            if body["trips"][row] > _MOST_UNROLLED and len(operations) and case.matters(calls):
                yield Suggestion(
                    None,
                    "A loop around this line has a counter that is not a uint16_t going 0, 1, 2, ..., so "
                    "it will not become a hardware loop. This prediction leaves out what that costs.",
                    "Write it as for (uint16_t i = 0; i < turns; ++i), and work out any other index from i.",
                    (case.program.stacks[body["stack"][inside][operations[0]]],),
                )


def _longest_body(case: Case, calls: Indices) -> Table:
    row = case.rows[calls[case.rows["count"][calls].argmax()]]
    return case.program.register_steps[span_of(case.program.vector_functions[row["m"]])]


def branching_lanes(case: Case) -> Iterator[Suggestion]:
    """A function that computes both sides of its branches in every lane, and selects between them."""
    program = case.program
    for calls in case.costliest_sites(_own_functions(case)) if case.chip.threads else ():
        body = _longest_body(case, calls)
        loop = edits.busiest_loop(body)
        turn = body[loop.steps] if loop else body[:0]
        selects = turn[turn["op"] == RegisterOp.VSEL]
        if len(selects) < _LEAST_SELECTS or not case.matters(calls):
            continue
        if edited := as_threads(program, calls):
            yield Suggestion(
                Gain(case.trial.bound(edited).percent, GainBasis.ESTIMATE),
                f"Each turn of this loop has {len(turn)} register operations, {len(selects)} of them selects "
                "that stand for branches. Threads would do the same work sooner.",
                f"Write it as a __simt_vf__ function with if and else, and call it with {THREADS} threads on "
                "the same tensors in UB, neighbouring threads on neighbouring elements.",
                (program.stacks[selects["stack"][0]],),
            )


def function_fusion(case: Case) -> Iterator[Suggestion]:
    """Neighbouring calls with like loops, each of which loads what the one before it stored."""
    if not case.chip.registers or not case.matters(case.rows["pipe"] == Pipe.V):
        return
    calls, turns, trips = _single_loops(case)
    written, read = case.flows
    place = np.cumsum((case.rows["opcode"] != Opcode.BARRIER) & (case.rows["opcode"] != Opcode.SET_MASK))
    feeds_next = place[read] == place[written] + 1
    follows = (np.diff(place[calls]) == 1) & np.isin(calls[:-1], written[feeds_next])
    follows &= np.diff(case.site[calls]) != 0  # One call that a loop repeats is no chain of steps.
    starts = run_starts(trips, case.evidence.core_of[calls]) | np.append(True, ~follows)[: len(calls)]
    starts = place_in_run(starts) % _MOST_FUSED == 0
    chains = [each for each in np.split(np.arange(len(calls)), np.flatnonzero(starts)[1:]) if len(each) > 1]
    if not chains or not case.matters(calls[np.concatenate(chains)]):
        return
    # A result that more than the next call reads must still be stored.
    kept = np.isin(calls, written[~feeds_next]) | np.append(starts[1:], True)
    numbers: dict[object, int] = {}
    bodies: list[Table] = []
    body_of = []
    for chain in chains:
        key = (*case.site[calls[chain]], *kept[chain], trips[chain[0]])
        if key not in numbers:
            numbers[key] = len(bodies)
            bodies.append(edits.fused([turns[each] for each in chain], trips[chain[0]], kept[chain].tolist()))
        body_of.append(numbers[key])
    lasts = calls[[chain[-1] for chain in chains]]
    edited = edits.calling(case.program, lasts, bodies, np.array(body_of))
    edited.instructions["n"][lasts] = 0
    gain = case.trial.bound(without(edited, calls[np.concatenate([chain[:-1] for chain in chains])]))
    longest = calls[max(chains, key=len)]
    yield Suggestion(
        Gain(gain.percent, GainBasis.ESTIMATE),
        f"{len(longest)} vector calls in a row each store a tensor to UB that the next one loads.",
        "Write them as one loop of a __simd_vf__ function, which keeps those results in registers.",
        _lines(case, longest),
    )


def _single_loops(case: Case) -> tuple[Indices, list[Table], Indices]:
    """The user's calls that are little more than one loop, with a turn of each and its trip count."""
    program, implied = case.program, tensor_calls(case.program)
    bodies = [*implied.bodies, *bodies_of(program.vector_functions, program.register_steps)]
    body_of = np.where(
        case.rows["opcode"] == Opcode.SIMD_VF, len(implied.bodies) + case.rows["m"].astype(np.int64), -1
    )
    body_of[implied.instructions] = implied.function_of
    turns, trips = [], np.zeros(len(bodies) + 1, np.int64)
    for number, body in enumerate(bodies):
        loop = edits.busiest_loop(body)
        turns.append(body[loop.steps] if loop else body)
        is_plain = not (body["op"][: loop.row if loop else 0] == LOOP).any()
        if loop and is_plain and loop.operations >= _MAIN_LOOP_SHARE * executions_of(body).sum():
            trips[number] = loop.trips
    calls = np.flatnonzero((trips[body_of] > 0) & ~case.in_library)
    return calls, [turns[each] for each in body_of[calls]], trips[body_of[calls]]


def _lines(case: Case, calls: Indices) -> tuple[Stack, ...]:
    return tuple(case.program.stack_of(int(call)) for call in calls)


RULES = (
    Rule("vf-fusion", Priority.HIGH, function_fusion),
    _rule("vf-barrier", barrier_in_loop, GainBasis.BOUND, Priority.HIGH),
    _rule("loop-invariant", loop_invariant, GainBasis.ESTIMATE),
    _rule("short-loop", short_loop, GainBasis.BOUND),
    _rule("dual-issue", one_accumulator, GainBasis.ESTIMATE),
    _rule("dual-issue", long_chain, GainBasis.ESTIMATE),
    Rule("register-spill", None, register_spill),
    Rule("software-loop", None, software_loop),
    Rule("branching-lanes", Priority.HIGH, branching_lanes),
    _rule("unaligned-stream", unaligned_stream, GainBasis.ESTIMATE),
    _rule("bank-conflict", bank_conflict, GainBasis.BOUND, Priority.HIGH),
)
