"""Steps: a Recording as columns, with a row for each step and for each of its operands."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from npulens.kpp.form import LANES, Form, Role
from npulens.kpp.layout import Layout
from npulens.kpp.recording import NO_CORE, OFFSET_BITS, Recording
from npulens.program import NONE, PIPE_COUNT, Frame

Column = NDArray[Any]


def positions_within(counts: Column) -> Column:
    """[2, 0, 3] gives [0, 1, 0, 1, 2]."""
    ends = np.cumsum(counts, dtype=np.int32)
    return np.arange(ends[-1] if len(ends) else 0, dtype=np.int32) - np.repeat(ends - counts, counts)


@dataclass(frozen=True, eq=False)
class Steps:
    calls: list[tuple[Form, Frame]]
    core_names: list[str]
    """In order of first use."""
    call: Column
    core: Column
    queue: Column
    """A number for each hardware pipe of each core."""
    carrier: Column
    """The step that stands for it in the Program: itself, or the vector function around it."""
    register_row: Column
    """For each step whose carrier is another, its place among that one's operations."""

    def __len__(self) -> int:
        return len(self.call)

    def column(self, value: Callable[[Form], Any], dtype: DTypeLike) -> Column:
        return np.array([value(form) for form, _ in self.calls], dtype)[self.call]

    def in_registers(self) -> Column:
        return np.flatnonzero(self.carrier != np.arange(len(self)))

    def form_of(self, step: int) -> Form:
        return self.calls[int(self.call[step])][0]

    def line_of(self, step: int) -> Frame:
        return self.calls[int(self.call[step])][1]


@dataclass(frozen=True, eq=False)
class Accesses:
    """In script order. A *use* is one operand of one call."""

    uses: list[tuple[Form, int]]
    buffer_numbers: Column
    """The number in the places of each buffer, in order of creation."""
    step: Column
    use: Column
    buffer: Column
    offset: Column
    writes: Column

    def column(self, value: Callable[[Layout], Any], dtype: DTypeLike) -> Column:
        return np.array([value(form.operands[slot]) for form, slot in self.uses], dtype)[self.use]

    def layout_of(self, access: int) -> Layout:
        form, slot = self.uses[int(self.use[access])]
        return form.operands[slot]

    def first_step(self, chosen: Column) -> Column:
        """For each buffer, the step of the first of the chosen accesses to it, or NONE."""
        first = np.full(len(self.buffer_numbers), np.iinfo(np.int32).max, np.int32)
        np.minimum.at(first, self.buffer[chosen], self.step[chosen])
        return np.where(first == np.iinfo(np.int32).max, NONE, first)


def steps_of(recording: Recording) -> Steps:
    call = np.array(recording.steps, np.int32)
    forms = [form for form, _ in recording.calls]
    lengths = np.diff([step for step, _ in recording.core_changes], append=len(call))
    stays = [(name, int(length)) for (_, name), length in zip(recording.core_changes, lengths, strict=True)]
    names = list(dict.fromkeys(name for name, length in stays if length)) or [NO_CORE]
    numbers = {name: number for number, name in enumerate(names)}
    core = np.repeat(np.array([numbers.get(name, 0) for name, _ in stays], np.int32), lengths)
    pipe = np.array([LANES[form.lane] for form in forms], np.int32)[call]
    own = np.arange(len(call), dtype=np.int32)
    is_function = np.array([form.role == Role.VECTOR_FUNCTION for form in forms], bool)[call]
    in_registers = np.array([form.in_registers for form in forms], bool)[call]
    carrier = np.where(in_registers, np.maximum.accumulate(np.where(is_function, own, 0)), own)
    rows = np.array(recording.register_rows, np.int32)
    return Steps(recording.calls, names, call, core, core * PIPE_COUNT + pipe, carrier, rows)


def accesses_of(recording: Recording, steps: Steps) -> Accesses:
    uses = [(form, slot) for form, _ in steps.calls for slot in range(len(form.operands))]
    per_call = np.array([len(form.operands) for form, _ in steps.calls], np.int32)
    counts = per_call[steps.call]
    first_use = np.cumsum(per_call, dtype=np.int32) - per_call
    use = np.repeat(first_use[steps.call], counts) + positions_within(counts)
    places = np.frombuffer(recording.places, np.int64)
    numbers, buffer = np.unique(places >> OFFSET_BITS, return_inverse=True)
    return Accesses(
        uses,
        numbers,
        step=np.repeat(np.arange(len(steps), dtype=np.int32), counts),
        use=use,
        buffer=buffer.astype(np.int32),
        offset=(places & ((1 << OFFSET_BITS) - 1)).astype(np.int32),
        writes=np.array([slot < form.outputs for form, slot in uses], bool)[use],
    )
