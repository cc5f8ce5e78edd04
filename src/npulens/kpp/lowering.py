"""Turn a Recording into a Program, with the waits that a kernel would need between its instructions."""

from dataclasses import dataclass, replace

import numpy as np

from npulens.chips import Chip
from npulens.kpp.cores import assign_cores
from npulens.kpp.form import LANES, Form, Role
from npulens.kpp.hazards import Edges, find_handovers, find_hazards
from npulens.kpp.links import Links, find_links
from npulens.kpp.mistakes import ModelError
from npulens.kpp.ordering import rank_steps
from npulens.kpp.placement import Placement, is_operand
from npulens.kpp.recording import Recording
from npulens.kpp.registers import Operation, body_of
from npulens.kpp.steps import Accesses, Column, Steps, accesses_of, steps_of
from npulens.kpp.sync import lane_of
from npulens.program import (
    NONE,
    PIPE_COUNT,
    CoreKind,
    DType,
    Finding,
    Frame,
    KernelKind,
    Opcode,
    Origin,
    Pipe,
    Program,
    Severity,
    Stack,
)
from npulens.program.layout import INSTRUCTION, Table
from npulens.program.registers import as_functions

_NAMED = (Opcode.CUSTOM, Opcode.SIMD_VF)


@dataclass(frozen=True, eq=False)
class Model:
    program: Program
    steps: Steps
    row: Column
    """For each step, the instruction of `program` that carries it."""
    core_kinds: dict[str, CoreKind]
    warnings: tuple[Finding, ...]


def lower(recording: Recording, chip: Chip, name: str, debug: bool = False) -> Model:
    for instruction, file, line in recording.uncalled.values():
        raise ModelError(
            f"{Frame(file, line)}: {instruction} is built but never called, so it would not run. "
            f"Add a second pair of brackets: {instruction}(...)()."
        )
    steps = steps_of(recording)
    accesses = accesses_of(recording, steps)
    cores, core_row, warnings = assign_cores(steps, chip)
    links = find_links(recording, steps, accesses)
    rank, edges = _dependencies(steps, accesses, links, debug)
    placement = Placement(steps, accesses, chip)
    warnings += placement.overflows() + _unawaited_flags(steps, links)

    issued = np.flatnonzero(steps.carrier == np.arange(len(steps))).astype(np.int32)
    issued = issued[np.argsort(core_row[steps.core[issued]].astype(np.int64) * len(steps) + rank[issued])]
    templates, stacks, labels = _templates(steps)
    instructions, row = _instructions(steps, templates, issued, edges, links.flags)
    counts = np.diff(row[issued], prepend=-1)
    cores["instruction_count"] = np.bincount(core_row[steps.core[issued]], counts, len(cores))
    cores["first_instruction"] = np.cumsum(cores["instruction_count"]) - cores["instruction_count"]

    chosen = np.flatnonzero(np.array([is_operand(*use) for use in accesses.uses], bool)[accesses.use])
    operands = placement.operands(chosen[np.argsort(row[accesses.step[chosen]], kind="stable")])
    core_kinds = dict(zip(steps.core_names, map(CoreKind, cores["kind"][core_row].tolist()), strict=True))
    kinds = set(core_kinds.values())
    kind = KernelKind[kinds.pop().name] if len(kinds) == 1 else KernelKind.MIX
    program = Program(
        name, kind, int(cores["block"].max()) + 1, cores, instructions, operands, stacks, labels
    )
    calls = row[steps.column(lambda form: form.role == Role.VECTOR_FUNCTION, bool)]
    return Model(
        _with_functions(program, calls, recording.functions), steps, row, core_kinds, tuple(warnings)
    )


def _with_functions(program: Program, calls: Column, functions: list[list[Operation]]) -> Program:
    numbers: dict[tuple[Operation, ...], int] = {}
    program.instructions["m"][calls] = [numbers.setdefault(tuple(each), len(numbers)) for each in functions]
    program.instructions["count"][calls] = [len(each) for each in functions]
    rows, steps = as_functions([body_of(each) for each in numbers])
    return replace(program, vector_functions=rows, register_steps=steps)


def _dependencies(steps: Steps, accesses: Accesses, links: Links, debug: bool) -> tuple[Column, Edges]:
    """The order of issue, and what must wait for what besides the script's own flags."""
    in_gm = accesses.column(lambda layout: layout.memory == "GM", bool)
    on_chip = accesses.column(lambda layout: layout.memory not in ("GM", "VEC"), bool) & ~links.early_reads
    edges = Edges.joined(
        links.data,
        find_hazards(steps, accesses, on_chip, np.arange(len(steps), dtype=np.int32), shared=False),
        find_handovers(steps, accesses, on_chip),
    )
    edges = edges.where(edges.earlier != edges.later)
    rank = rank_steps(steps, Edges.joined(edges, links.flags), links.hopeless, debug)
    for side in (accesses.writes, ~accesses.writes):  # Pure inputs and pure outputs order nothing.
        in_gm &= (accesses.first_step(in_gm & side) != NONE)[accesses.buffer]
    edges = Edges.joined(edges, find_hazards(steps, accesses, in_gm, rank, shared=True))
    return rank, edges.where(edges.earlier != edges.later)


def _unawaited_flags(steps: Steps, links: Links) -> list[Finding]:
    if not links.unawaited:
        return []
    step = links.unawaited[0]
    message = f"No wait_flag{steps.form_of(step).flag} pairs with this set_flag."
    stack = Stack((steps.line_of(step),))
    return [Finding("unpaired-flag", Severity.WARNING, message, stack, count=len(links.unawaited))]


def _templates(steps: Steps) -> tuple[Table, tuple[Stack, ...], tuple[str, ...]]:
    """The instruction for each call, with the Program's stacks and labels."""
    stacks, labels = {Stack(()): 0}, {"": 0}
    rows = [
        {
            **_columns(form),
            "stack": stacks.setdefault(Stack((line,), form.name), len(stacks)),
            "label": labels.setdefault(form.name, len(labels)) if form.opcode in _NAMED else 0,
        }
        for form, line in steps.calls
    ]
    templates = np.zeros(len(rows), INSTRUCTION)
    for column in rows[0] if rows else ():
        templates[column] = [row[column] for row in rows]
    return templates, tuple(stacks), tuple(labels)


def _columns(form: Form) -> dict[str, int]:
    dtypes = [DType.__members__.get(layout.dtype, DType.NONE) for layout in form.operands]
    peer = form.flag and lane_of(form.flag.target if form.role == Role.SET else form.flag.source)
    return {
        "opcode": form.opcode,
        "pipe": LANES[form.lane],
        "peer_pipe": LANES[peer] if peer else 0,
        "event": form.flag.event if form.flag else 0,
        "dtype": (*dtypes[form.outputs :], DType.NONE)[0],
        "result_dtype": (*dtypes, DType.NONE)[0],
        "mode": form.mode,
        "operand_count": sum(is_operand(form, slot) for slot in range(len(form.operands))),
        "count": form.count,
        "link": NONE,
        **dict(zip("mkn", form.mkn, strict=True)),
    }


def _instructions(
    steps: Steps, templates: Table, issued: Column, edges: Edges, flags: Edges
) -> tuple[Table, Column]:
    """The issued steps, each behind the waits that it needs; and the row of each step."""
    position = np.zeros(len(steps), np.int32)
    position[issued] = np.arange(len(issued))
    waits = _needed_waits(steps.queue[issued], Edges(position[edges.earlier], position[edges.later]))
    rows_each = np.bincount(waits.later, minlength=len(issued)) + 1
    row_at = (np.cumsum(rows_each) - 1).astype(np.int32)
    row = row_at[position[steps.carrier]]

    # The second half of the table has, for each call, a wait on its pipe at its line.
    wait_templates = np.zeros_like(templates)
    wait_templates[["pipe", "stack"]] = templates[["pipe", "stack"]]
    wait_templates["opcode"], wait_templates["origin"] = Opcode.WAIT_FOR, Origin.QUEUE
    kinds = np.repeat(steps.call[issued], rows_each) + len(templates)
    kinds[row_at] -= len(templates)
    instructions = np.concatenate((templates, wait_templates), dtype=INSTRUCTION).take(kinds)

    wait_rows = waits.later + np.arange(len(waits.later), dtype=np.int32)
    source, target = steps.queue[issued[waits.earlier]], steps.queue[issued[waits.later]]
    instructions["link"][wait_rows] = row_at[waits.earlier]
    instructions["peer_pipe"][wait_rows] = source % PIPE_COUNT
    barriers = wait_rows[(source == target) & (source % PIPE_COUNT == Pipe.V)]
    for column, value in (("opcode", Opcode.BARRIER), ("origin", Origin.COMPILER), ("link", NONE)):
        instructions[column][barriers] = value
    instructions["link"][row[flags.later]] = row[flags.earlier]
    instructions["first_operand"] = np.cumsum(instructions["operand_count"], dtype=np.uint32)
    instructions["first_operand"] -= instructions["operand_count"]
    return instructions, row


def _needed_waits(queue: Column, edges: Edges) -> Edges:
    """Pipes finish in order, so one that has waited for an instruction need not wait for any before it."""
    count = np.int64(len(queue))
    pair = queue[edges.later].astype(np.int64) * (int(queue.max(initial=0)) + 1) + queue[edges.earlier]
    order = np.argsort(edges.later * count - edges.earlier, kind="stable")
    order = order[np.argsort(pair[order], kind="stable")]
    reach = np.cumsum(np.diff(pair[order], prepend=-1) != 0) * count + edges.earlier[order]
    needed = edges.where(order[np.diff(np.maximum.accumulate(reach), prepend=-1) > 0])
    return needed.where(np.argsort(needed.later, kind="stable"))
