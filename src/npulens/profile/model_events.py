"""When each step of an msKPP model ran, as msKPP shows it: whole cycles, and one instruction at a time.

On a chip, neighbours on one pipe overlap. Here each cycle in which a pipe has work in flight goes to one
instruction, so a pipe's instructions add up to the busy time that a board reports:

    scheduled   [ load a      ]           shown   [ load a      ][ b ]
                     [ load b      ]

An instruction that had to wait for its data starts where the instruction that made the data ends.
"""

from dataclasses import dataclass

import numpy as np

from npulens.chips import Chip, register_unit_of
from npulens.kpp.form import Role
from npulens.kpp.lowering import Model
from npulens.kpp.steps import Column, Steps
from npulens.program import Origin, Program
from npulens.sim.register_pipeline import run_functions
from npulens.sim.schedule import Schedule, Stall

WAITS_IN_A_HANDOVER = 3


@dataclass(frozen=True, eq=False)
class ModelEvents:
    """Row for row with `steps`. Cycle 0 is the start of the first one."""

    steps: Steps
    start_cycle: Column
    cycles: Column
    clock_mhz: float

    @property
    def duration_cycles(self) -> int:
        return int((self.start_cycle + self.cycles).max(initial=0))


def events_of(model: Model, schedule: Schedule, chip: Chip) -> ModelEvents:
    steps = model.steps
    role = steps.column(lambda form: form.role, np.uint8)
    start, end = np.zeros((2, len(steps)), np.int64)
    issued = np.flatnonzero(steps.carrier == np.arange(len(steps))).astype(np.int32)
    issued = issued[np.argsort(steps.queue[issued], kind="stable")]
    for pipe in np.split(issued, np.flatnonzero(np.diff(steps.queue[issued])) + 1):
        rows = model.row[pipe]
        first, last = (_whole(schedule.instructions[column][rows]) for column in ("start_cycle", "end_cycle"))
        is_set, is_wait = role[pipe] == Role.SET, role[pipe] == Role.WAIT
        work = ~is_set & ~is_wait
        arrival = _data_arrivals(model.program, schedule, chip, rows[work])
        first[work], last[work] = _one_at_a_time(first[work], last[work], arrival)
        idle_from = np.maximum(first, np.maximum.accumulate(last * work))
        first[is_wait] = np.minimum(idle_from, last - 1)[is_wait]
        first[is_set] = last[is_set] - 1
        start[pipe], end[pipe] = first, last

    if len(inner := steps.in_registers()):
        end[inner] = end[steps.carrier[inner]] - _cycles_before_end(model, inner, chip)
        start[inner] = end[inner] - 1
    end -= start
    start -= start.min() if len(start) else 0
    return ModelEvents(steps, start, end, schedule.clock_mhz)


def _cycles_before_end(model: Model, inner: Column, chip: Chip) -> Column:
    """How long before its function's end each register instruction has been issued."""
    program = model.program
    times = run_functions(program.vector_functions, program.register_steps, register_unit_of(chip))
    function = program.instructions["m"][model.row[inner]]
    row = program.vector_functions["first_step"][function] + model.steps.register_row
    return _whole(np.rint(times.cycles[function]) - np.floor(times.step_starts[row]) - 1)


def _whole(cycles: Column) -> Column:
    return np.rint(cycles).astype(np.int64)


def _data_arrivals(program: Program, schedule: Schedule, chip: Chip, rows: Column) -> Column:
    """For each instruction that started as soon as its data was handed over, when that was made; else 0."""
    instructions, timing = program.instructions, schedule.instructions
    arrival = np.zeros(len(rows))
    owners, wait = np.arange(len(rows)), rows - 1
    while len(owners):  # Back through the waits in front of each.
        implied = (wait >= 0) & (instructions["origin"][wait] != Origin.USER)
        owners, wait = owners[implied], wait[implied]
        held = timing["stall"][wait] == Stall.FLAG
        made = timing["end_cycle"][instructions["link"][wait[held]]]
        arrival[owners[held]] = np.maximum(arrival[owners[held]], made)
        wait = wait - 1
    handover_cycles = chip.control.flag_cycles + WAITS_IN_A_HANDOVER * chip.vector.queue_wait_cycles + 1
    return _whole(np.where(timing["start_cycle"][rows] - arrival <= handover_cycles, arrival, 0))


def _one_at_a_time(start: Column, end: Column, arrival: Column) -> tuple[Column, Column]:
    """Counting `turn` off before each running extreme leaves every instruction at least one cycle."""
    turn = np.arange(len(start))
    end = np.minimum.accumulate((end - turn)[::-1])[::-1] + turn
    start[1:] = np.maximum(start[1:], end[:-1])
    start = np.maximum.accumulate(np.where(arrival > 0, arrival, start) - turn) + turn
    end[:-1] = np.minimum(end[:-1], start[1:])
    return start, np.maximum(end, start + 1)
