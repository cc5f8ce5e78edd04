"""What the runtime saw SIMT threads do wrong. There is one row for each kind and pair of call stacks."""

from enum import Enum, IntEnum

from npulens.program.layout import row


class ThreadFault(IntEnum):
    PAST_ALLOCATION = 0
    PAST_VARIABLE = 1  # In UB.
    UNWRITTEN = 2  # A read of UB that the block has not written.
    LANE_RACE = 3  # Between the lanes of a warp,
    WARP_RACE = 4  # the warps of a block,
    BLOCK_RACE = 5  # and blocks.
    DROPPED_POLL = 6
    UNWATCHED = 7  # From here on the launch was not watched.


THREAD_FAULT = row(
    ("fault", "u1"),
    ("memory", "u1"),
    ("writes", "u1"),
    ("earlier_writes", "u1"),  # Of a race, as are the other `earlier` columns.
    ("stack", "u4"),
    ("earlier_stack", "u4"),
    # Of the first time that it happened.
    ("core", "u4"),
    ("earlier_core", "u4"),
    ("thread", "u2"),
    ("earlier_thread", "u2"),
    ("offset", "i8"),  # From the start of the allocation or variable,
    ("extent_bytes", "u8"),  # whose size this is.
    ("count", "u8"),
)

ENUMS: dict[str, type[Enum]] = {"fault": ThreadFault}
ROWS = {"ThreadFaultRow": THREAD_FAULT}
TABLES = {"thread_faults": THREAD_FAULT}
"""By field of Program."""
