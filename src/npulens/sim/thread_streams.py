"""Threads beside DMA: what a block moves in GM goes through the same port, L2 and HBM as the transfers.

`threads` gives a block's time among other blocks alone. Its *stream* is its traffic, cut into even windows as
large as a transfer's. Each window takes its part of that time, or longer if a channel needs longer for it.
"""

import numpy as np

from npulens.chips import Chip
from npulens.program.layout import Table
from npulens.program.thread_work import thread_work
from npulens.program.threads import DCACHE_LINE_BYTES
from npulens.sim.machine import HBM_CHANNEL, L2_CHANNEL, LINE_BYTES, STREAM, Machine
from npulens.sim.memory import WINDOW_REQUESTS, join_channel, pass_shared_port
from npulens.sim.thread_memory import traffic_of
from npulens.sim.workload import Workload

_MOST_WINDOWS = 1 << 14
"""For one block. Past that they grow, so that the scheduler's work is bounded."""


def streams_of(workload: Workload, chip: Chip, is_warm: bool) -> Table:
    """In order of instruction. A launch without transfers needs none."""
    if not len(workload.program.thread_blocks) or not workload.sharers.any():
        return np.zeros(0, STREAM)
    work = thread_work(workload.program)
    traffic = traffic_of(work, chip, is_warm)
    streams = np.zeros(len(work.calls), STREAM)
    moved_bytes = work.by_call(traffic.read + traffic.written) * DCACHE_LINE_BYTES
    streams["instruction"] = work.calls
    streams["windows"] = np.minimum(np.ceil(moved_bytes / WINDOW_REQUESTS / LINE_BYTES), _MOST_WINDOWS)
    for column, lines in {
        "read_bytes": traffic.read,
        "l2_bytes": traffic.l2_lines(chip),
        "hbm_bytes": traffic.hbm_lines(chip),
    }.items():
        streams[column] = work.by_call(lines) * DCACHE_LINE_BYTES / np.maximum(streams["windows"], 1)
    return streams[streams["windows"] > 0]


def begin_stream(m: Machine, lane: int, index: int) -> bool:
    """False if the instruction has none."""
    number, stop = 0, len(m.streams)
    while number < stop:
        middle = (number + stop) // 2
        number, stop = (middle + 1, stop) if m.streams[middle]["instruction"] < index else (number, middle)
    if number == len(m.streams) or m.streams[number]["instruction"] != index:
        return False
    m.lanes[lane]["stream"], m.lanes[lane]["windows_left"] = number, m.streams[number]["windows"]
    return True


def move_stream_window(m: Machine, lane: int, now: float) -> float:
    """Give the cycle at which the threads are through their next window."""
    state = m.lanes[lane]
    stream = m.streams[state["stream"]]
    index = stream["instruction"]
    alone = float(m.costs[index]["occupancy_cycles"]) / stream["windows"]
    cycles = max(
        alone,
        pass_shared_port(m, lane, now, int(stream["read_bytes"])) if stream["read_bytes"] else 0.0,
        _pass_channel(m, L2_CHANNEL, now, stream["l2_bytes"]),
        _pass_channel(m, HBM_CHANNEL, now, stream["hbm_bytes"]),
    )
    m.timing[index]["contention_cycles"] = float(m.timing[index]["contention_cycles"]) + cycles - alone
    state["windows_left"] -= 1
    return float(now + cycles)


def _pass_channel(m: Machine, number: int, now: float, size_bytes: float) -> float:
    if not size_bytes:
        return 0.0
    return float(
        join_channel(m, number, now, size_bytes) + size_bytes / m.channels[number]["bytes_per_cycle"]
    )
