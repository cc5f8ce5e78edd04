"""One pipe executing its instructions in order.

A pipe keeps two times: `free`, when its next instruction may start, and `done`, when all that it has
started is complete. Work moves `free` on by its occupancy, and `done` by its latency as well. A set fires
at `done`; a wait holds its own pipe alone; a barrier moves `free` up to `done`.
"""

from npulens.program import NONE, Kind, Opcode, Pipe
from npulens.sim.agenda import push_event, wake
from npulens.sim.l1_banks import read_l1
from npulens.sim.machine import LANES_PER_SLOT, NOT_YET, Machine
from npulens.sim.memory import begin_next_region, begin_transfer, move_window, overlap_cycles
from npulens.sim.schedule import Stall
from npulens.sim.thread_streams import begin_stream, move_stream_window


def drain_pipe(m: Machine, lane: int) -> None:
    """Execute a pipe's queue until it is empty or has to wait."""
    state = m.lanes[lane]
    while state["queued"]:
        entry = m.queues[lane * m.queue_depth + state["head"]]
        index = int(entry["instruction"])
        if not execute(m, lane, index, float(m.costs[index]["occupancy_cycles"])):
            break
        is_wait = int(m.costs[index]["kind"]) == Kind.WAIT.value
        entry["left_cycle"] = m.timing[index]["end_cycle"] if is_wait else m.timing[index]["start_cycle"]
        state["head"] = state["head"] + 1 if state["head"] + 1 < m.queue_depth else 0
        state["queued"] -= 1
    wake(m, lane - lane % LANES_PER_SLOT)


def execute(m: Machine, lane: int, index: int, occupancy: float) -> bool:
    """Try the instruction at the head of a lane. If it cannot finish yet, the lane is woken to try again."""
    state, timing, cost = m.lanes[lane], m.timing[index], m.costs[index]
    if timing["end_cycle"] != NOT_YET:  # A transfer or a stream whose last window has been moved.
        return True
    start = timing["issue_cycle"]
    if state["free_cycle"] > start:
        start = state["free_cycle"]
        blame(m, index, Stall.PIPE_BUSY.value, state["freed_by"])
    timing["start_cycle"] = start
    kind = int(cost["kind"])
    if kind == Kind.WAIT.value:
        if not _wait(m, lane, index, occupancy):
            return False
    elif kind == Kind.SET.value or kind == Kind.BARRIER.value:
        _await_own_pipe(m, lane, index, occupancy)
    elif m.leaders[index] != NONE and not _trail(m, index, occupancy):
        return False
    elif m.sharers[index]:
        begin_transfer(m, lane, index)
        state["held"] = True
        push_event(m, timing["start_cycle"], lane)
        return False
    elif len(m.streams) and begin_stream(m, lane, index):
        state["held"] = True
        push_event(m, timing["start_cycle"], lane)
        return False
    else:
        if lane % LANES_PER_SLOT == Pipe.MTE1.value:
            occupancy = read_l1(m, lane // LANES_PER_SLOT, index, occupancy)
        state["free_cycle"] = timing["start_cycle"] + occupancy
        end = max(state["free_cycle"] + float(cost["latency_cycles"]), state["done_cycle"])
        _complete(m, lane, index, timing["start_cycle"], end)
    _finish(m, lane, index)
    return True


def continue_transfer(m: Machine, lane: int, now: float) -> None:
    state, transfer = m.lanes[lane], m.transfers[lane]
    state["free_cycle"] = move_window(m, lane, now)
    if transfer["left_bytes"] or begin_next_region(m, lane):
        push_event(m, state["free_cycle"], lane)
        return
    index = int(transfer["instruction"])
    _complete(m, lane, index, m.timing[index]["start_cycle"], max(transfer["end_cycle"], state["done_cycle"]))
    state["drained_cycle"] = state["done_cycle"] - overlap_cycles(m, index)
    _finish(m, lane, index)
    state["held"] = False
    wake(m, lane)


def continue_stream(m: Machine, lane: int, now: float) -> None:
    state = m.lanes[lane]
    state["free_cycle"] = move_stream_window(m, lane, now)
    if state["windows_left"]:
        push_event(m, state["free_cycle"], lane)
        return
    index = int(m.streams[state["stream"]]["instruction"])
    end = max(state["free_cycle"] + float(m.costs[index]["latency_cycles"]), state["done_cycle"])
    _complete(m, lane, index, m.timing[index]["start_cycle"], end)
    _finish(m, lane, index)
    state["held"] = False
    wake(m, lane)


def blame(m: Machine, index: int, stall: int, cause: int) -> None:
    m.timing[index]["stall"], m.timing[index]["cause"] = stall, cause


def signal(m: Machine, index: int) -> None:
    """Tell the rendezvous of a finished instruction, and release its waiters if that was the last signal."""
    meeting = m.rendezvous[m.rendezvous_of[index]]
    last = meeting["last_signal"]
    if last == NONE or m.timing[index]["end_cycle"] > m.timing[last]["end_cycle"]:
        meeting["last_signal"] = index
    meeting["missing"] -= 1
    while meeting["missing"] <= 0 and meeting["first_waiter"] != NONE:
        lane = int(meeting["first_waiter"])
        meeting["first_waiter"] = m.lanes[lane]["next_waiter"]
        m.lanes[lane]["held"] = False
        wake(m, lane)


def _wait(m: Machine, lane: int, index: int, occupancy: float) -> bool:
    state, timing, meeting = m.lanes[lane], m.timing[index], m.rendezvous[m.rendezvous_of[index]]
    if meeting["missing"] > 0:
        state["next_waiter"], meeting["first_waiter"] = meeting["first_waiter"], lane
        state["held"] = True
        return False
    opcode, core = int(m.rows[index]["opcode"]), m.slots[lane // LANES_PER_SLOT]
    signalled_here = m.cores[core["core"]]["first_instruction"] <= meeting["last_signal"] < core["stop"]
    is_local = signalled_here and opcode != Opcode.WAIT_CROSS_CORE.value
    delay = m.rates[0]["flag_cycles"] if is_local else m.rates[0]["cross_core_cycles"]
    release = max(timing["start_cycle"], m.timing[meeting["last_signal"]]["end_cycle"] + delay)
    if release > timing["start_cycle"]:
        state["wait_cycles"] += release - timing["start_cycle"]
        blame(m, index, Stall.FLAG.value, int(meeting["last_signal"]))
    state["free_cycle"] = release + occupancy
    _complete(m, lane, index, release, state["free_cycle"])
    return True


def _await_own_pipe(m: Machine, lane: int, index: int, occupancy: float) -> None:
    """A set or a barrier."""
    state, start, rates = m.lanes[lane], m.timing[index]["start_cycle"], m.rates[0]
    free, done = start + occupancy, state["done_cycle"]
    if done > start:
        blame(m, index, Stall.BARRIER.value, state["done_by"])
    if int(m.costs[index]["kind"]) == Kind.BARRIER.value:
        on_vector = lane % LANES_PER_SLOT == Pipe.V.value
        free = max(free, done - (rates["barrier_overlap_cycles"] if on_vector else 0.0))
    else:
        free = max(free, state["drained_cycle"])
    state["free_cycle"] = free
    _complete(m, lane, index, start, max(done, start + occupancy))


def _trail(m: Machine, index: int, occupancy: float) -> bool:
    """Under the unit flag an instruction starts no sooner than its leader, and cannot overtake it."""
    leader = int(m.leaders[index])
    if m.timing[leader]["end_cycle"] == NOT_YET:
        return False
    start = max(m.timing[leader]["start_cycle"], m.timing[leader]["end_cycle"] - occupancy)
    if start > m.timing[index]["start_cycle"]:
        m.timing[index]["start_cycle"] = start
        blame(m, index, Stall.FLAG.value, leader)
    return True


def _complete(m: Machine, lane: int, index: int, busy_from: float, end: float) -> None:
    state = m.lanes[lane]
    m.timing[index]["end_cycle"] = end
    if end > state["done_cycle"]:
        state["busy_cycles"] += end - max(busy_from, state["done_cycle"])
        state["done_cycle"], state["done_by"] = end, index


def _finish(m: Machine, lane: int, index: int) -> None:
    """Let whatever depends on the instruction go on."""
    m.lanes[lane]["freed_by"] = index
    if m.rendezvous_of[index] != NONE and int(m.costs[index]["kind"]) != Kind.WAIT.value:
        signal(m, index)
    pipe = lane % LANES_PER_SLOT
    if pipe == Pipe.M.value:
        wake(m, lane - pipe + Pipe.FIX.value)
    elif pipe == Pipe.FIX.value:
        wake(m, lane - pipe + Pipe.M.value)
