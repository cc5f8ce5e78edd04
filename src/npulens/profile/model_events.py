"""When each step of an msKPP model ran, as msKPP shows it: whole cycles, and one instruction at a time.

On a chip, neighbours on one pipe overlap. Here each cycle in which a pipe has work in flight goes to one
instruction, so a pipe's instructions add up to the busy time that a board reports:

    scheduled   [ load a      ]           shown   [ load a      ][ b ]
                     [ load b      ]

An instruction that had to wait for its data starts where the instruction that made the data ends.
"""

from dataclasses import dataclass

import numpy as np

from npulens.chips import Chip
from npulens.kpp.form import Role
from npulens.kpp.lowering import Model
from npulens.kpp.steps import Column, Steps
from npulens.program import Opcode, Origin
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
    steps, timing = model.steps, schedule.instructions
    start, end = (
        np.rint(timing[column][model.row]).astype(np.int64) for column in ("start_cycle", "end_cycle")
    )
    role = steps.column(lambda form: form.role, np.uint8)
    is_work = (role != Role.SET) & (role != Role.WAIT)
    in_registers = steps.in_registers()
    is_work[in_registers] = False

    # Pipe by pipe in order of issue, each pipe moved along so that one running maximum serves for all.
    order = np.argsort(steps.queue.astype(np.int64) * len(timing) + model.row, kind="stable")
    shift = steps.queue.astype(np.int64) * (end.max(initial=0) + len(steps) + 1)
    arrival = _data_arrivals(model, schedule, chip)
    work = order[is_work[order]]
    first, last = _one_at_a_time(
        *(each[work] + shift[work] for each in (start, end, arrival)), arrival[work] > 0
    )
    start[work], end[work] = first - shift[work], last - shift[work]

    busy_until = np.empty_like(end)
    busy_until[order] = np.maximum.accumulate((end * is_work + shift)[order]) - shift[order]
    start = np.where(role == Role.WAIT, np.minimum(np.maximum(start, busy_until), end - 1), start)
    start = np.where(role == Role.SET, end - 1, start)
    function_cycles = model.program.instructions["count"][model.row[in_registers]]
    end[in_registers] += steps.register_cycle - function_cycles
    start[in_registers] = end[in_registers] - 1
    return ModelEvents(steps, start - (start.min() if len(start) else 0), end - start, schedule.clock_mhz)


def _data_arrivals(model: Model, schedule: Schedule, chip: Chip) -> Column:
    """For each step that started as soon as its data was handed over, when that was complete; else 0."""
    rows, timing = model.program.instructions, schedule.instructions
    implied = rows["origin"] != Origin.USER
    held = np.flatnonzero(implied & (rows["opcode"] == Opcode.WAIT_FOR) & (timing["stall"] == Stall.FLAG))
    own_rows = np.flatnonzero(~implied)
    arrival = np.zeros(len(rows))
    np.maximum.at(arrival, own_rows[np.searchsorted(own_rows, held)], timing["end_cycle"][rows["link"][held]])
    arrival = arrival[model.row]
    handover_cycles = chip.control.flag_cycles + WAITS_IN_A_HANDOVER * chip.vector.queue_wait_cycles + 1
    arrival[timing["start_cycle"][model.row] - arrival > handover_cycles] = 0
    return np.rint(arrival).astype(np.int64)


def _one_at_a_time(start: Column, end: Column, arrival: Column, was_held: Column) -> tuple[Column, Column]:
    end = np.maximum.accumulate(end)
    start[1:] = np.maximum(start[1:], end[:-1])
    turn = np.arange(len(start))
    start = np.maximum.accumulate(np.where(was_held, arrival, start) - turn) + turn  # A cycle each, at least.
    end[:-1] = np.minimum(end[:-1], start[1:])
    return start, np.maximum(end, start + 1)
