"""Edit what a vector function executes. A *body* is one function's rows of `Program.register_steps`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from npulens.advice.edits.rows import Indices, Mask, copied
from npulens.program import DType, Opcode, Program
from npulens.program.layout import Table
from npulens.program.register_ops import RegisterOp
from npulens.program.registers import LOOP, as_functions, bodies_of, executions_of
from npulens.program.step_builder import StepBuilder
from npulens.sim.register_costs import UNIT_OF, Unit

MASK_WRITERS = tuple(
    op
    for op in RegisterOp
    if op.name.startswith(("P", "MOVP", "MOVVP", "VCMP")) and UNIT_OF[op] != Unit.STORE
)


class InnerLoop(NamedTuple):
    """A stretch with no loop inside it."""

    row: int
    trips: int
    steps: slice
    operations: float
    """That one call runs in it."""


def inner_loops(body: Table) -> Iterator[InnerLoop]:
    executions = executions_of(body)
    for row in np.flatnonzero((body["op"] == LOOP) & (body["length"] > 0)).tolist():
        steps = slice(row + 1, row + 1 + int(body["length"][row]))
        if not (body["op"][steps] == LOOP).any():
            yield InnerLoop(row, int(body["trips"][row]), steps, float(executions[steps].sum()))


def busiest_loop(body: Table) -> InnerLoop | None:
    return max(inner_loops(body), key=lambda loop: loop.operations, default=None)


def spliced(body: Table, rows: slice, new: Table) -> Table:
    """With `new` in place of whole steps and loops of one level."""
    before = body[: rows.start].copy()
    around = (before["op"] == LOOP) & (np.arange(len(before)) + 1 + before["length"] >= rows.stop)
    before["length"][around] = before["length"][around].astype(np.int64) + len(new) - (rows.stop - rows.start)
    return np.concatenate([before, new, body[rows.stop :]], dtype=body.dtype)


def without_steps(body: Table, dropped: Mask) -> Table:
    for row in np.flatnonzero(dropped)[::-1].tolist():
        body = spliced(body, slice(row, row + 1), body[:0])
    return body


def as_loop(trips: int, *parts: Table) -> Table:
    builder = StepBuilder()
    with builder.loop(trips):
        pass
    loop = np.concatenate([builder.steps(), *parts], dtype=parts[0].dtype)
    loop["length"][0] = len(loop) - 1
    return loop


def split_in_two(body: Table, loop: InnerLoop) -> tuple[Table, int] | None:
    """Cut near the middle, where few values have to pass through UB. Also give the row before the cut."""
    steps = body[loop.steps]
    reads = (steps["sources"][:, :, None] == steps["site"]).any(axis=1)  # By reader and writer.
    if np.triu(reads).any():
        return None  # A value is carried from turn to turn.
    reads &= ~np.isin(steps["op"], MASK_WRITERS)
    cuts = range(len(steps) // 3, 2 * len(steps) // 3 + 1)
    cut = min(cuts, key=lambda cut: (reads[cut:, :cut].any(axis=0).sum(), abs(2 * cut - len(steps))))
    stores, loads = StepBuilder(), StepBuilder()
    for step in steps[:cut][reads[cut:, :cut].any(axis=0)]:
        stores.add(RegisterOp.VST, DType(step["dtype"]), int(step["site"]), site=body["site"].max() + 1)
        loads.add(RegisterOp.VLD, DType(step["dtype"]), site=step["site"])
    halves = as_loop(loop.trips, steps[:cut], stores.steps()), as_loop(loop.trips, loads.steps(), steps[cut:])
    both = np.concatenate(halves, dtype=body.dtype)
    return spliced(body, slice(loop.row, loop.steps.stop), both), loop.steps.start + cut - 1


def fused(turns: Sequence[Table], trips: int, kept_stores: Sequence[bool]) -> Table:
    """One loop of several loops' turns. Each takes the last one's result in place of its first load."""
    parts, first_site, result = [], 0, 0
    for turn, keeps_store in zip(turns, kept_stores, strict=True):
        part, dropped = turn.copy(), turn["op"] == RegisterOp.PLT
        part["site"] += first_site
        part["sources"] = np.where(np.isin(turn["sources"], turn["site"]), turn["sources"] + first_site, 0)
        loads, stores = (np.flatnonzero(UNIT_OF[part["op"]] == unit) for unit in (Unit.LOAD, Unit.STORE))
        if result and len(loads):
            part["sources"][part["sources"] == part["site"][loads[0]]] = result
            dropped[loads[0]] = True
        if len(stores):
            result, dropped[stores[-1]] = int(part["sources"][stores[-1], 0]), not keeps_store
        parts.append(part[~dropped])
        first_site = int(part["site"].max())
    return as_loop(trips, *parts)


def calling(program: Program, calls: Indices, bodies: Sequence[Table], body_of: Indices) -> Program:
    """With these instructions as calls of new functions. `body_of` is each one's place in `bodies`."""
    edited = copied(program)
    edited.instructions["opcode"][calls] = Opcode.SIMD_VF
    edited.instructions["m"][calls] = len(program.vector_functions) + body_of
    functions, steps = as_functions([*bodies_of(program.vector_functions, program.register_steps), *bodies])
    return replace(edited, vector_functions=functions, register_steps=steps)


def most_live(body: Table, among: Mask) -> tuple[int, int]:
    """The most registers that the chosen steps' results hold at once, and the row at which they do."""
    born, dies, held = (np.zeros(int(body["site"].max(initial=0)) + 1, np.int64) for _ in range(3))
    live, loops = np.zeros(len(body) + 1, np.int64), list[tuple[int, int]]()

    def retire(site: int) -> None:
        live[born[site]] += held[site]
        live[dies[site]] -= held[site]

    writer = np.zeros(len(born), np.int64)
    for row, step in enumerate(body):
        loops = [(begin, end) for begin, end in loops if row < end]
        if step["op"] == LOOP:
            loops.append((row, row + 1 + int(step["length"])))
            continue
        for site, age in zip(step["sources"].tolist(), step["ages"].tolist(), strict=True):
            if site and among[writer[site]]:
                # A value from outside a loop is needed on every turn of it.
                dies[site] = max(dies[site], row, *(end for begin, end in loops if begin > born[site]))
                held[site] = max(held[site], (age + 1) * int(body["registers"][writer[site]]))
        site = int(step["site"])
        retire(site)
        writer[site], born[site], dies[site], held[site] = row, row, row, 0
    for site in range(len(born)):
        retire(site)
    at_once = np.cumsum(live)
    return int(at_once.max()), int(at_once.argmax())
