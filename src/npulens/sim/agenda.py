"""What the event loop does next: lanes that can run now, and a heap of events in time order."""

from npulens.sim.machine import Machine


def wake(m: Machine, lane: int) -> None:
    state, counters = m.lanes[lane], m.counters[0]
    if not (state["listed"] or state["held"]):
        state["listed"] = True
        m.runnable[counters["runnable"]] = lane
        counters["runnable"] += 1


def next_runnable(m: Machine) -> int:
    counters = m.counters[0]
    counters["runnable"] -= 1
    lane = int(m.runnable[counters["runnable"]])
    m.lanes[lane]["listed"] = False
    return lane


def push_event(m: Machine, cycle: float, lane: int) -> None:
    place = int(m.counters[0]["events"])
    m.counters[0]["events"] += 1
    while place and m.events[(place - 1) // 2]["cycle"] > cycle:
        m.events[place] = m.events[(place - 1) // 2]
        place = (place - 1) // 2
    m.events[place]["cycle"], m.events[place]["lane"] = cycle, lane


def pop_event(m: Machine) -> tuple[float, int]:
    cycle, lane = float(m.events[0]["cycle"]), int(m.events[0]["lane"])
    m.counters[0]["events"] -= 1
    last = int(m.counters[0]["events"])
    place, child = 0, 1
    while child < last:
        if child + 1 < last and m.events[child + 1]["cycle"] < m.events[child]["cycle"]:
            child += 1
        if m.events[child]["cycle"] >= m.events[last]["cycle"]:
            break
        m.events[place] = m.events[child]
        place, child = child, 2 * child + 1
    m.events[place] = m.events[last]
    return cycle, lane
