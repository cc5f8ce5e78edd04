"""The vector unit of dav-3510 executing one function out of order.

Operations are dispatched in order into a window, and leave it when they start: as soon as their sources are
ready and their unit has room, the oldest first. So 1000 dependent Adds take 3 cycles each, their latency, and
1000 independent ones half a cycle each. A loop whose turns are independent runs between those two rates,
according to how many turns the window holds.

A long loop is run only until it has settled. Its other turns are given the rate that it had reached.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from npulens.chips.chip import RegisterUnit
from npulens.jit import hot_loop
from npulens.program.layout import Table
from npulens.program.register_ops import RegisterOp
from npulens.program.registers import LOOP, MOST_SOURCES, span_of
from npulens.sim.register_costs import WIDTHS, Unit, step_costs

Cycles = NDArray[np.float64]

STORE_THEN_LOAD, LOAD_THEN_STORE, STORE_THEN_STORE = 1, 2, 4
"""A barrier's `variant`."""

_SETTLING_WINDOWS = 4
"""A loop has settled after this many windows of operations, and its rate is taken over as many again."""
_REMEMBERED_RESULTS = 8
"""Of each site. An older one counts as the oldest of these."""
_HORIZON_CYCLES = 4096
_FULL = 1e-9
_RUNS_PER_STEP = 30

_STATE = np.dtype(
    [
        (name, "f8")
        for name in (
            *("dispatch", "finish", "loads_done", "stores_done", "load_gate", "store_gate"),
            "extrapolated",  # The turns that were not run, which the times above leave out.
            "operations",
        )
    ]
)
_OPEN_LOOP = np.dtype(
    [
        ("row", "i8"),
        ("turns", "i8"),
        ("settled_turns", "i8"),  # 0 until it has settled.
        ("settled_cycle", "f8"),
        ("first_operation", "f8"),
    ]
)
_SLOT = np.dtype([("cycle", "i8"), ("used", "f8")])


class _Pipeline(NamedTuple):
    dispatch_cycles: float
    loop_entry_cycles: float
    barrier_cycles: float
    state: Table
    loops: Table
    window: Cycles  # When each of its places is free.
    slots: Table  # By Unit and cycle, in a ring.
    results: Cycles  # By site: when its latest results are ready, newest first.
    starts: Cycles


class FunctionTimes(NamedTuple):
    cycles: Cycles
    """By function, without the cost of calling it."""
    step_starts: Cycles
    """By step outside loops: when it starts, from the start of its function."""


def run_functions(functions: Table, steps: Table, unit: RegisterUnit) -> FunctionTimes:
    """Of rows of VECTOR_FUNCTION, and the steps that they point into."""
    deepest = max((np.count_nonzero(steps["op"][span_of(each)] == LOOP) for each in functions), default=0)
    pipeline = _Pipeline(
        dispatch_cycles=1 / unit.dispatch_width,
        loop_entry_cycles=unit.loop_entry_cycles,
        barrier_cycles=unit.barrier_cycles,
        state=np.zeros(1, _STATE),
        loops=np.zeros(deepest, _OPEN_LOOP),
        window=np.zeros(round(unit.window_operations)),
        slots=np.zeros((len(Unit), _HORIZON_CYCLES), _SLOT),
        results=np.zeros(
            (int(max(steps[each].max(initial=0) for each in ("site", "sources"))) + 1, _REMEMBERED_RESULTS)
        ),
        starts=np.zeros(len(steps)),
    )
    cycles = np.zeros(len(functions))
    _run.select(len(steps) * _RUNS_PER_STEP)(functions, steps, step_costs(steps, unit), pipeline, cycles)
    return FunctionTimes(cycles, pipeline.starts)


@hot_loop("the model of vector functions", compile_above=10_000, allocates=False)
def _run(functions: Table, steps: Table, costs: Table, p: _Pipeline, cycles: Cycles) -> None:
    state = p.state[0]
    for function in range(len(functions)):
        # Each starts well after the last has ended, so nothing needs clearing.
        start = state["dispatch"] = state["finish"] = float(int(state["finish"]) + _HORIZON_CYCLES)
        state["extrapolated"] = 0.0
        row, depth = int(functions[function]["first_step"]), 0
        stop = row + int(functions[function]["step_count"])
        while row < stop or depth:
            loop_row = int(p.loops[depth - 1]["row"]) if depth else 0
            if depth and row > loop_row + int(steps[loop_row]["length"]):
                if _turns_again(p, depth - 1, int(steps[loop_row]["trips"])):
                    row = loop_row + 1
                else:
                    depth -= 1
            elif int(steps[row]["op"]) == LOOP:
                _open_loop(p, depth, row, int(steps[row]["variant"]) != 0)
                row, depth = row + 1, depth + int(steps[row]["length"] > 0)
            else:
                p.starts[row] = _execute(p, steps, costs, row) - start
                row += 1
        cycles[function] = state["finish"] + state["extrapolated"] - start


def _open_loop(p: _Pipeline, depth: int, row: int, enters: bool) -> None:
    loop, state = p.loops[depth], p.state[0]
    loop["row"], loop["turns"], loop["settled_turns"] = row, 0, 0
    loop["first_operation"] = state["operations"]
    if enters:
        state["dispatch"] += p.loop_entry_cycles
        state["finish"] = max(state["finish"], state["dispatch"])


def _turns_again(p: _Pipeline, depth: int, trips: int) -> bool:
    """At the end of a turn."""
    loop, state = p.loops[depth], p.state[0]
    loop["turns"] += 1
    state["operations"] += 1 / len(p.window)  # So that even a loop of empty loops settles.
    if loop["turns"] >= trips:
        return False
    # Operations start in bursts, which the mean over the window evens out.
    now = max(state["dispatch"], p.window.mean()) + state["extrapolated"]
    if not loop["settled_turns"]:
        if state["operations"] - loop["first_operation"] >= _SETTLING_WINDOWS * len(p.window):
            loop["settled_turns"], loop["settled_cycle"] = loop["turns"], now
        return True
    if loop["turns"] < 2 * loop["settled_turns"]:
        return True
    state["extrapolated"] += (now - loop["settled_cycle"]) / loop["settled_turns"] * (trips - loop["turns"])
    return False


def _execute(p: _Pipeline, steps: Table, costs: Table, row: int) -> float:
    """Give the cycle in which the operation starts."""
    step, cost, state = steps[row], costs[row], p.state[0]
    unit, place = int(cost["unit"]), 0
    for other in range(1, len(p.window)):
        place = other if p.window[other] < p.window[place] else place
    state["operations"] += 1
    start = state["dispatch"] = max(state["dispatch"] + p.dispatch_cycles, p.window[place])
    for source in range(MOST_SOURCES):
        age = min(int(step["ages"][source]), _REMEMBERED_RESULTS - 1)
        start = max(start, p.results[step["sources"][source], age])
    if unit == Unit.LOAD.value or unit == Unit.STORE.value:
        start = max(start, state["load_gate"] if unit == Unit.LOAD.value else state["store_gate"])
    end = start
    if cost["sequence_cycles"]:
        # Its many instructions take the place of as many others in the window.
        state["dispatch"] += cost["sequence_cycles"]
        end += cost["sequence_cycles"]
    elif unit != Unit.NONE.value:
        start = _reserve(p, unit, start, cost["cycles"], cost["width"])
        if cost["other_cycles"]:
            _reserve(p, int(cost["other_unit"]), start, cost["other_cycles"], cost["other_width"])
        end = start + cost["result_cycles"]
    elif int(step["op"]) == RegisterOp.MEM_BAR.value:
        _close_gates(p, int(step["variant"]))
    p.window[place] = start
    results = p.results[step["site"]]
    for age in range(_REMEMBERED_RESULTS - 1, 0, -1):
        results[age] = results[age - 1]
    results[0] = end
    if unit == Unit.LOAD.value:
        state["loads_done"] = max(state["loads_done"], end)
    elif unit == Unit.STORE.value:
        state["stores_done"] = max(state["stores_done"], end)
    state["finish"] = max(state["finish"], end)
    return float(start)


def _close_gates(p: _Pipeline, scope: int) -> None:
    state = p.state[0]
    if scope & STORE_THEN_LOAD:
        state["load_gate"] = max(state["load_gate"], state["stores_done"]) + p.barrier_cycles
    if scope & STORE_THEN_STORE:
        state["store_gate"] = max(state["store_gate"], state["stores_done"] + p.barrier_cycles)
    if scope & LOAD_THEN_STORE:
        state["store_gate"] = max(state["store_gate"], state["loads_done"] + p.barrier_cycles)


def _reserve(p: _Pipeline, unit: int, ready: float, cycles: float, width: float) -> float:
    """Take the unit's first free room from `ready` on, and give the start."""
    cycle, left, start = int(ready), cycles * width, -1.0
    while left > _FULL:
        slot = p.slots[unit, cycle % _HORIZON_CYCLES]
        if slot["cycle"] != cycle:
            slot["cycle"], slot["used"] = cycle, 0.0
        taken = min(left, width, WIDTHS[unit] - slot["used"])
        if taken > _FULL and start < 0:
            start = max(ready, float(cycle))
        slot["used"] += taken
        left -= taken
        cycle += 1
    return start
