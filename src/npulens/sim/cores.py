"""The event loop: blocks go to free cores, whose scalar units issue to the pipes in program order.

Only GM transfers and the hand-over of cores need an order across the chip. So each core runs ahead until
all its pipes wait for a flag or a transfer, and only then does the earliest event on the chip take place.
"""

from npulens.jit import hot_loop
from npulens.program import NONE, PIPE_COUNT, CoreKind, Kind, Opcode, Pipe
from npulens.sim.agenda import next_runnable, pop_event, push_event, wake
from npulens.sim.machine import LANES_PER_SLOT, Machine
from npulens.sim.memory import flush_dcache, scalar_fetch_cycles
from npulens.sim.pipes import blame, continue_stream, continue_transfer, drain_pipe, execute, signal
from npulens.sim.schedule import Stall
from npulens.sim.tables import COMPILE_ABOVE


@hot_loop("the scheduler", compile_above=COMPILE_ABOVE, allocates=False)
def run_machine(m: Machine) -> None:
    """Run until every block has finished, or nothing can move."""
    counters = m.counters[0]
    for slot in range(0, len(m.slots), m.slots_per_block):
        push_event(m, float(slot - len(m.slots)), slot * LANES_PER_SLOT + Pipe.ALL.value)
    while counters["events"]:
        now, lane = pop_event(m)
        if lane % LANES_PER_SLOT == Pipe.ALL.value:
            _start_block(m, lane // LANES_PER_SLOT, now)
        elif m.lanes[lane]["windows_left"]:
            continue_stream(m, lane, now)
        else:
            continue_transfer(m, lane, now)
        while counters["runnable"]:
            lane = next_runnable(m)
            if lane % LANES_PER_SLOT == Pipe.S.value:
                _issue(m, lane // LANES_PER_SLOT)
            else:
                drain_pipe(m, lane)


def _start_block(m: Machine, first_slot: int, now: float) -> None:
    """Give the next block, if there is one, to the cores that came free at `now`."""
    counters, rates = m.counters[0], m.rates[0]
    block = counters["next_block"]
    if block == len(m.first_cores) - 1:
        return
    is_reuse = now >= 0
    start = max(now + rates["turnover_cycles"] if is_reuse else 0.0, counters["next_dispatch_cycle"])
    counters["next_block"], counters["next_dispatch_cycle"] = block + 1, start + rates["dispatch_cycles"]
    core_count = m.first_cores[block + 1] - m.first_cores[block]
    m.slots[first_slot]["running_cores"] = core_count
    for member in range(core_count):
        core = int(m.first_cores[block]) + member
        m.core_timing[core]["start_cycle"] = start
        m.core_timing[core]["physical_block"] = first_slot // m.slots_per_block
        _start_core(m, first_slot + member, core, is_reuse)


def _start_core(m: Machine, slot: int, core: int, is_reuse: bool) -> None:
    rates, state = m.rates[0], m.slots[slot]
    previous = state["stop"] - 1
    state["core"], state["finished"], state["has_fetched"] = core, False, False
    state["l1_met_bytes"] = 0.0
    state["next"] = m.cores[core]["first_instruction"]
    state["stop"] = state["next"] + int(m.cores[core]["instruction_count"])
    state["fetch_cycles"] = rates["scalar_fetch_cycles"] if is_reuse else rates["launch_fetch_cycles"]
    start_up_cycles = rates["core_start_fetches"] * state["fetch_cycles"]
    for pipe in range(PIPE_COUNT):
        lane = m.lanes[slot * LANES_PER_SLOT + pipe]
        lane["free_cycle"] = lane["done_cycle"] = m.core_timing[core]["start_cycle"] + start_up_cycles
        lane["busy_cycles"] = lane["wait_cycles"] = 0.0
        lane["freed_by"] = lane["done_by"] = NONE
    m.lanes[slot * LANES_PER_SLOT]["busy_cycles"] = start_up_cycles
    if int(m.cores[core]["kind"]) == CoreKind.VECTOR.value:
        m.lanes[slot * LANES_PER_SLOT + Pipe.V.value]["busy_cycles"] = rates["vector_start_cycles"]
    if is_reuse and state["next"] < state["stop"]:
        blame(m, state["next"], Stall.CORE_BUSY.value, previous)
    wake(m, slot * LANES_PER_SLOT)


def _issue(m: Machine, slot: int) -> None:
    """Run a scalar unit until it has to wait for a pipe or a flag."""
    state = m.slots[slot]
    while state["next"] < state["stop"]:
        index = int(state["next"])
        pipe = int(m.rows[index]["pipe"])
        if pipe == Pipe.S.value:
            went = _execute_scalar(m, slot, index)
        elif pipe == Pipe.ALL.value:
            went = _drain_core(m, slot, index)
        else:
            went = _enqueue(m, slot, pipe, index)
        if not went:
            return
        state["next"] += 1
        if state["next"] < state["stop"]:
            blame(m, index + 1, Stall.ISSUE.value, index)
    if not state["finished"] and _is_drained(m, slot):
        _finish_core(m, slot)


def _execute_scalar(m: Machine, slot: int, index: int) -> bool:
    lane, cost, opcode = slot * LANES_PER_SLOT, m.costs[index], int(m.rows[index]["opcode"])
    cycles = float(cost["scalar_cycles"]) + float(cost["occupancy_cycles"])
    if opcode == Opcode.SCALAR_ACCESS.value:
        cycles += scalar_fetch_cycles(m, slot, index)
    elif opcode == Opcode.DCACHE_FLUSH.value:
        cycles += flush_dcache(m, slot, index)
    elif opcode == Opcode.PIPE_SETUP.value:
        cycles += m.rates[0]["pipe_setup_fetches"] * m.slots[slot]["fetch_cycles"]
        m.slots[slot]["fetch_cycles"] = 0.0  # Another TPipe finds those lines in the data cache.
    if not m.timing[index]["start_cycle"]:
        m.timing[index]["issue_cycle"] = m.lanes[lane]["free_cycle"]
    return execute(m, lane, index, cycles)


def _enqueue(m: Machine, slot: int, pipe: int, index: int) -> bool:
    lane = slot * LANES_PER_SLOT + pipe
    state, scalar = m.lanes[lane], m.lanes[slot * LANES_PER_SLOT]
    if state["queued"] == m.queue_depth:
        return False
    tail = state["head"] + state["queued"]
    entry = m.queues[lane * m.queue_depth + (tail if tail < m.queue_depth else tail - m.queue_depth)]
    issue = scalar["free_cycle"] + float(m.costs[index]["scalar_cycles"])
    if entry["left_cycle"] > issue:
        issue = entry["left_cycle"]
        blame(m, index, Stall.QUEUE_FULL.value, entry["instruction"])
    _leave_scalar_unit(m, slot, index, issue)
    m.timing[index]["issue_cycle"], entry["instruction"] = issue, index
    state["queued"] += 1
    wake(m, lane)
    return True


def _drain_core(m: Machine, slot: int, index: int) -> bool:
    """A barrier, or a mark, on all pipes."""
    timing, scalar = m.timing[index], m.lanes[slot * LANES_PER_SLOT]
    end = start = scalar["free_cycle"] + float(m.costs[index]["scalar_cycles"])
    if int(m.costs[index]["kind"]) != Kind.MARK.value:
        if not _is_drained(m, slot):
            return False
        last = m.lanes[_last_lane(m, slot)]
        if last["done_cycle"] > start:
            end = last["done_cycle"]
            blame(m, index, Stall.BARRIER.value, last["done_by"])
        end += m.rates[0]["flag_cycles"]
    timing["issue_cycle"], timing["start_cycle"], timing["end_cycle"] = start, start, end
    scalar["wait_cycles"] += end - start
    _leave_scalar_unit(m, slot, index, end)
    if m.rendezvous_of[index] != NONE:
        signal(m, index)
    return True


def _leave_scalar_unit(m: Machine, slot: int, index: int, cycle: float) -> None:
    scalar = m.lanes[slot * LANES_PER_SLOT]
    scalar["busy_cycles"] += float(m.costs[index]["scalar_cycles"])
    scalar["free_cycle"] = scalar["done_cycle"] = cycle
    scalar["freed_by"] = scalar["done_by"] = index


def _is_drained(m: Machine, slot: int) -> bool:
    waiting = 0
    for lane in range(slot * LANES_PER_SLOT, slot * LANES_PER_SLOT + PIPE_COUNT):
        waiting += m.lanes[lane]["queued"]
    return waiting == 0


def _last_lane(m: Machine, slot: int) -> int:
    last = slot * LANES_PER_SLOT
    for lane in range(last, last + PIPE_COUNT):
        if m.lanes[lane]["done_cycle"] > m.lanes[last]["done_cycle"]:
            last = lane
    return last


def _finish_core(m: Machine, slot: int) -> None:
    m.slots[slot]["finished"] = True
    core = m.core_timing[m.slots[slot]["core"]]
    core["end_cycle"] = m.lanes[_last_lane(m, slot)]["done_cycle"]
    for pipe in range(PIPE_COUNT):
        core["busy_cycles"][pipe] = m.lanes[slot * LANES_PER_SLOT + pipe]["busy_cycles"]
        core["wait_cycles"][pipe] = m.lanes[slot * LANES_PER_SLOT + pipe]["wait_cycles"]
    first_slot = slot - slot % m.slots_per_block
    block = m.slots[first_slot]
    block["running_cores"] -= 1
    block["end_cycle"] = max(block["end_cycle"], core["end_cycle"])
    if not block["running_cores"]:
        push_event(m, block["end_cycle"], first_slot * LANES_PER_SLOT + Pipe.ALL.value)
