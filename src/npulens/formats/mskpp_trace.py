"""Write msKPP's trace.json. An event's category is the script's line, which trace viewers show and search."""

import json
from collections.abc import Iterator
from typing import Any, BinaryIO

import msgspec
import numpy as np

from npulens.kpp.form import LANES, Flag, Form, Role
from npulens.kpp.steps import Column
from npulens.profile.model_events import ModelEvents

UNNAMED_CORE = "kernel perf prediction"
VECTOR_FUNCTION_LANE = "PIPE-VEC"
EVENTS_PER_WRITE = 1 << 15
_THREADS = {lane: tid for tid, lane in enumerate(LANES)}


def write_trace(file: BinaryIO, events: ModelEvents) -> None:
    file.write(b'{"displayTimeUnit": "ns", "traceEvents": ')
    file.write(json.dumps(list(_names(events.steps.core_names))).removesuffix("]").encode())
    shown = np.flatnonzero(events.steps.column(lambda form: form.lane != VECTOR_FUNCTION_LANE, bool))
    is_flag = events.steps.column(lambda form: form.flag is not None, bool)
    endings: dict[int, bytes] = {}
    for first in range(0, len(shown), EVENTS_PER_WRITE):
        chosen = shown[first : first + EVENTS_PER_WRITE]
        file.write(_slices(events, chosen, is_flag[chosen], endings))
    file.writelines(f", {json.dumps(event)}".encode() for event in _vector_functions(events))
    file.write(b"]}")


def _names(cores: list[str]) -> Iterator[dict[str, Any]]:
    for pid, core in enumerate(cores):
        yield {"args": {"name": core or UNNAMED_CORE}, "name": "process_name", "ph": "M", "pid": pid}
        for lane, tid in _THREADS.items():
            yield {"args": {"name": lane}, "name": "thread_name", "ph": "M", "pid": pid, "tid": tid}


def _slices(events: ModelEvents, chosen: Column, is_flag: Column, endings: dict[int, bytes]) -> bytes:
    """Events differ mostly in their times, so the rest of their text is made once and kept in `endings`."""
    steps, start, cycles = events.steps, events.start_cycle[chosen], events.cycles[chosen]
    ts, end, dur = (each / events.clock_mhz for each in (start, start + cycles, cycles))
    dur = np.where(
        ts + dur > end, np.nextafter(end - ts, 0), dur
    )  # Rounding must not make neighbours overlap.
    cores, core = len(steps.core_names), steps.core[chosen]
    keys = (cycles * len(steps.calls) + steps.call[chosen]) * cores + core * is_flag  # A flag names its core.
    keys, firsts, key_of = np.unique(keys, return_index=True, return_inverse=True)
    for key, first in zip(keys.tolist(), firsts.tolist(), strict=True):
        if key not in endings:
            endings[key] = _ending(events, int(chosen[first]))
    openings = np.array([b', {"pid": %d, "ph": "X", "ts": ' % pid for pid in range(cores)], object)
    pieces = [b', "dur": '] * (5 * len(chosen))
    pieces[0::5] = openings[core].tolist()
    pieces[1::5] = _numbers(ts)
    pieces[3::5] = _numbers(dur)
    pieces[4::5] = np.array([endings[key] for key in keys.tolist()], object)[key_of].tolist()
    return b"".join(pieces)


def _numbers(values: Column) -> list[bytes]:
    return msgspec.json.encode(values.tolist())[1:-1].split(b",")


def _ending(events: ModelEvents, step: int) -> bytes:
    steps = events.steps
    form = steps.form_of(step)
    rest = {
        "tid": _THREADS[form.lane],
        "id": form.flag.event if form.flag else -1,
        "name": form.name,
        "cat": str(steps.line_of(step)),
        "args": _arguments(
            form, int(events.cycles[step]), steps.core_names[steps.core[step]], events.clock_mhz
        ),
    }
    return b", " + json.dumps(rest).encode()[1:]


def _arguments(form: Form, cycles: int, core: str, clock_mhz: float) -> dict[str, Any]:
    if form.flag:
        return {"Cycle": 1, "Task Type": form.name, "Detail": _detail(form.flag, core)}
    if form.role == Role.COPY:
        gib_per_s = form.amount / cycles * clock_mhz * 1e6 / 2**30
        return {"Cycle": cycles, "Size(B)": form.amount, "Bandwidth(GB/s)": round(gib_per_s, 2)}
    return {"Cycle": cycles, "Task Type": "AI_CORE", "Ops": form.amount, "Ops/Cycle": form.amount / cycles}


def _detail(flag: Flag, core: str) -> str:
    source, target = (end.replace("PIPE-", "") for end in (flag.source, flag.target))
    owner = f"{core}:" if core and not flag.crosses_cores else ""
    return f"{owner}PIPE:{source},TRIGGERPIPE:{target},FLAGID:{flag.event}"


def _vector_functions(events: ModelEvents) -> Iterator[dict[str, Any]]:
    steps, clock_mhz = events.steps, events.clock_mhz
    idle_from: dict[int, int] = {}
    functions = np.flatnonzero(steps.column(lambda form: form.role == Role.VECTOR_FUNCTION, bool))
    for index, step in enumerate(functions.tolist()):
        pid, start = int(steps.core[step]), int(events.start_cycle[step])
        place = {"pid": pid, "tid": _THREADS[VECTOR_FUNCTION_LANE], "id": index}
        if start > (idle := idle_from.get(pid, 0)):
            yield {
                **place,
                "ph": "X",
                "ts": idle / clock_mhz,
                "dur": (start - idle) / clock_mhz,
                "name": "WAIT_FLAG",
            }
        idle_from[pid] = start + int(events.cycles[step])
        for phase, cycle in (("B", start), ("E", idle_from[pid])):
            yield {**place, "ph": phase, "ts": cycle / clock_mhz, "name": VECTOR_FUNCTION_LANE, "cat": "vec"}
