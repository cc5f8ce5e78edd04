"""The state of the simulated chip. The event loop allocates nothing: it all lives here.

Each physical core is a *slot* with eight *lanes*, one for each pipe. The lane of Pipe.ALL runs nothing; on
a block's first slot it carries the event of that block finishing.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from npulens.program import Pipe
from npulens.program.layout import Table

LANES_PER_SLOT = len(Pipe)

LINE_BYTES = 512
SECTOR_BYTES = 128
DCACHE_LINE_BYTES = 64
L1_BANKS = 2

NOT_YET = -1.0
"""The end cycle of an instruction that has not finished."""

COST = np.dtype(
    [("scalar_cycles", "f4"), ("occupancy_cycles", "f4"), ("latency_cycles", "f4"), ("kind", "u1")],
    align=True,
)

LANE = np.dtype(
    [
        ("free_cycle", "f8"),  # The next instruction may start.
        ("done_cycle", "f8"),  # Everything started so far is complete.
        ("drained_cycle", "f8"),  # After a set, the next transfer may start.
        ("busy_cycles", "f8"),
        ("wait_cycles", "f8"),
        ("freed_by", "i8"),  # The instructions behind those two times.
        ("done_by", "i8"),
        ("head", "i8"),  # Place in its queue's ring.
        ("queued", "i8"),
        ("next_waiter", "i8"),  # The next lane held at the same rendezvous.
        ("stream", "i8"),  # Of the threads that the vector pipe is running,
        ("windows_left", "i8"),  # and how much of it is to come.
        ("listed", "?"),  # It is among the runnable lanes.
        ("held", "?"),  # By a rendezvous, or by a transfer or a stream that is under way.
    ],
    align=True,
)

TRANSFER = np.dtype(
    [
        ("instruction", "i8"),
        ("operand", "i8"),  # The GM side.
        ("repeat", "i8"),  # The next burst to begin.
        ("burst", "i8"),
        ("address", "i8"),  # Of the rest of the burst in hand.
        ("burst_left_bytes", "i8"),
        ("left_bytes", "i8"),
        ("end_cycle", "f8"),
    ]
)
"""How far the GM transfer at the head of a lane has got."""

STREAM = np.dtype(
    [("instruction", "i8"), ("windows", "i8"), ("read_bytes", "f8"), ("l2_bytes", "f8"), ("hbm_bytes", "f8")]
)
"""The GM traffic of a block of threads. The bytes are those of each window."""

SLOT = np.dtype(
    [
        ("core", "i8"),  # The row of `Program.cores` that it is running.
        ("next", "i8"),  # The instruction that the scalar unit is at.
        ("stop", "i8"),
        ("fetch_cycles", "f8"),  # Of a data cache miss on the stack or the arguments.
        ("port", "i8"),  # The slot that holds the next field for this one.
        ("port_free_cycle", "f8"),  # When the reads that have come to a shared port are through it.
        ("l1_read_cycles", "f8", L1_BANKS),  # Until when MTE1 has reads of each bank.
        ("l1_met_bytes", "f8"),  # Written into a bank before then.
        ("finished", "?"),
        ("has_fetched", "?"),  # Any data from GM, through the data cache.
        ("running_cores", "i8"),  # On a block's first slot: its cores that have not finished,
        ("end_cycle", "f8"),  # and when the last of the others did.
    ],
    align=True,
)

QUEUE_ENTRY = np.dtype([("instruction", "i8"), ("left_cycle", "f8")])

RENDEZVOUS = np.dtype([("missing", "i4"), ("last_signal", "i4"), ("first_waiter", "i4")])

EVENT = np.dtype([("cycle", "f8"), ("lane", "i8")])

CHANNEL = np.dtype(
    [(name, "f8") for name in ("bytes_per_cycle", "knee_cycles", "backlog_cycles", "last_cycle")]
)
L2_CHANNEL, HBM_CHANNEL = range(2)

FILL = np.dtype([("address", "i8"), ("ready_cycle", "f8")])
"""A window that has missed: where it ends, and when its lines arrive."""
FILL_PLACES = 4093

COUNTERS = np.dtype(
    [
        ("events", "i8"),
        ("runnable", "i8"),
        ("next_block", "i8"),
        ("next_dispatch_cycle", "f8"),
    ]
)

RATES = np.dtype(
    [
        (name, "f8")
        for name in (
            "read_latency_cycles",
            "write_latency_cycles",
            "hbm_latency_cycles",
            "hbm_jitter_cycles",
            "scalar_fetch_cycles",
            "launch_fetch_cycles",
            "write_cost_factor",
            "l2_write_cost_factor",
            "l2_miss_cost_factor",
            "atomic_cost_factor",
            "min_burst_bytes",
            "fetch_bytes",
            "unaligned_refetch_bytes",
            "same_address_cycles",
            "merges_reads",
            "in_flight_requests",
            "shared_read_bytes_per_cycle",
            "l1_bank_span_bytes",  # 0 if its banks never conflict.
            "l1_bytes_per_cycle",
            "transfer_issue_cycles",
            "load_overlap_cycles",
            "store_overlap_cycles",
            "barrier_overlap_cycles",
            "vector_start_cycles",
            "flag_cycles",
            "cross_core_cycles",
            "dispatch_cycles",
            "turnover_cycles",
            "core_start_fetches",
            "pipe_setup_fetches",
            "stated_hit_ratio",  # Negative to look lines up in the L2.
        )
    ]
)
"""The chip's parameters that the event loop needs, in core cycles."""


class L2Contents(NamedTuple):
    """It outlives a Machine: a warm launch starts with what the one before left."""

    states: NDArray[np.uint8]
    """By line number, modulo its length, which is a power of two."""
    arrivals: NDArray[np.int32]
    """A ring of the lines held, in order of arrival. Empty on a chip that keeps used lines."""
    neighbours: NDArray[np.int32]
    """On such a chip, each line's next older and next newer. One more row joins the list's ends."""
    counts: NDArray[np.int64]


class Machine(NamedTuple):
    # The program, and the Schedule being written.
    rows: Table
    operands: Table
    cores: Table
    first_cores: NDArray[np.int64]
    rendezvous_of: NDArray[np.int32]
    sharers: NDArray[np.uint8]
    leaders: NDArray[np.int32]
    costs: Table
    streams: Table
    timing: Table
    core_timing: Table
    # The cores.
    slots_per_block: int
    queue_depth: int
    slots: Table
    lanes: Table
    queues: Table
    """`queue_depth` entries for each lane, used as a ring."""
    transfers: Table
    rendezvous: Table
    runnable: NDArray[np.int64]
    events: Table
    """A binary heap."""
    # The memory system.
    channels: Table
    l2: L2Contents
    fills: Table
    """By address; direct mapped."""
    dcache_tags: NDArray[np.int64]
    """By slot; direct mapped."""
    # One row each.
    rates: Table
    counters: Table
