"""An msKPP model's time, bytes and operations, by pipe and by instruction."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from npulens.kpp.form import Role
from npulens.kpp.sync import pipe_title
from npulens.profile.model_events import ModelEvents


@dataclass(frozen=True)
class Statistic:
    """Of a set of instructions. Bytes are None if it has no copy, and operations if it has no computation."""

    count: int
    cycles: int
    duration_us: float
    size_bytes: int | None
    operations: int | None


def total_of(parts: Iterable[Statistic]) -> Statistic:
    rows = list(parts)
    sizes = [row.size_bytes for row in rows if row.size_bytes is not None]
    operations = [row.operations for row in rows if row.operations is not None]
    return Statistic(
        sum(row.count for row in rows),
        sum(row.cycles for row in rows),
        sum(row.duration_us for row in rows),
        sum(sizes) if sizes else None,
        sum(operations) if operations else None,
    )


def statistics_of(events: ModelEvents) -> tuple[dict[str, Statistic], dict[str, Statistic]]:
    """By pipe in order of first use, and by instruction in the order of their pipes. Flags are left out."""
    steps = events.steps
    key = steps.core.astype(np.int64) * len(steps.calls) + steps.call
    _, firsts, group, counts = np.unique(key, return_index=True, return_inverse=True, return_counts=True)
    cycles = np.bincount(group, events.cycles).astype(np.int64)
    by_pipe: dict[str, list[tuple[str, Statistic]]] = {}
    for step, count, spent in sorted(zip(firsts.tolist(), counts.tolist(), cycles.tolist(), strict=True)):
        form = steps.form_of(step)
        if form.role in (Role.COPY, Role.COMPUTE):
            amounts = (count * form.amount, None) if form.role == Role.COPY else (None, count * form.amount)
            part = Statistic(count, spent, spent / events.clock_mhz, *amounts)
            pipe = pipe_title(steps.core_names[steps.core[step]], form.lane)
            by_pipe.setdefault(pipe, []).append((form.name, part))
    by_name: dict[str, list[Statistic]] = {}
    for parts in by_pipe.values():
        for name, part in parts:
            by_name.setdefault(name, []).append(part)
    return (
        {pipe: total_of(part for _, part in parts) for pipe, parts in by_pipe.items()},
        {name: total_of(parts) for name, parts in by_name.items()},
    )
