"""What makes two Programs the same, and hiding whose source a Program came from."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from typing import TypeVar

import numpy as np

from npulens.program.layout import Table
from npulens.program.program import Frame, Program, Stack

Outcome = TypeVar("Outcome")


def once_for_equal_programs(
    programs: Sequence[Program], work: Callable[[Program], Outcome]
) -> tuple[Outcome, ...]:
    """`work` on each. A benchmark's loop launches the same Program hundreds of times."""
    outcomes: dict[object, Outcome] = {}
    keys = [_fingerprint(program) for program in programs] if len(programs) > 1 else [None] * len(programs)
    for key, program in zip(keys, programs, strict=True):
        if key not in outcomes:
            outcomes[key] = work(program)
    return tuple(outcomes[key] for key in keys)


def _fingerprint(program: Program) -> object:
    values = (getattr(program, each.name) for each in fields(program))
    return tuple(_digest(value) if isinstance(value, np.ndarray) else value for value in values)


def _digest(table: Table) -> bytes:
    """Column by column, since the padding between them may hold anything."""
    digest = hashlib.blake2b()
    for column in table.dtype.names or ():
        digest.update(table[column].tobytes())
    return digest.digest()


def without_source(programs: Sequence[Program]) -> tuple[Program, ...]:
    """Files become <source 1>, <source 2> and so on, so nothing later can find their paths or their text."""
    numbers: dict[str, int] = {}

    def hidden(stack: Stack) -> Stack:
        names = [f"<source {numbers.setdefault(frame.file, len(numbers) + 1)}>" for frame in stack.frames]
        return replace(stack, frames=tuple(map(Frame, names, (frame.line for frame in stack.frames))))

    return tuple(replace(program, stacks=tuple(map(hidden, program.stacks))) for program in programs)
