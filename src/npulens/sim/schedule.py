"""Schedule: when each instruction of a Program ran on a Chip, and what held it up."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from npulens.program.layout import Table


class Stall(IntEnum):
    """The last thing to let an instruction go ahead."""

    ISSUE = 0  # The scalar unit had only just reached it.
    PIPE_BUSY = 1  # The instruction before it on its pipe.
    FLAG = 2  # A wait, released by a set.
    BARRIER = 3  # Earlier work had to finish.
    QUEUE_FULL = 4  # The scalar unit waited for room in its pipe's queue.
    CORE_BUSY = 5  # An earlier block still had the core.


TIMING = np.dtype(
    [
        ("issue_cycle", "f8"),  # It left the scalar unit. Cycles count from the start of the task.
        ("start_cycle", "f8"),  # It reached the head of its pipe; a wait lasts from here to its release.
        ("end_cycle", "f8"),  # Its effect is complete. Neighbours on one pipe may overlap.
        ("cause", "i4"),  # The instruction behind `stall`, or NONE.
        ("conflict_cycles", "f4"),  # Lost to UB bank conflicts.
        ("contention_cycles", "f4"),  # Lost to other traffic on HBM and L2.
        ("stall", "u1"),
    ],
    align=True,
)

CORE_TIMING = np.dtype(
    [
        ("start_cycle", "f8"),
        ("end_cycle", "f8"),
        ("physical_block", "i4"),  # Which of the chip's cores ran it; in a mix kernel, which group.
        ("busy_cycles", "f8", (7,)),  # By Pipe: time with work in flight, as the board's pipe times count it.
        ("wait_cycles", "f8", (7,)),  # By Pipe: time held by a flag.
        ("group_conflict_cycles", "f8"),  # Two reads, or two writes, in one bank group.
        ("bank_conflict_cycles", "f8"),  # A read and a write in one bank.
        ("l2_read_hit_bytes", "f8"),
        ("l2_read_miss_bytes", "f8"),
        ("l2_write_hit_bytes", "f8"),
        ("l2_write_miss_bytes", "f8"),
        ("l2_evicted_bytes", "f8"),  # Dirty lines that its traffic pushed out to HBM.
    ],
    align=True,
)


@dataclass(frozen=True, eq=False)
class Schedule:
    instructions: Table
    """TIMING, row for row with `Program.instructions`."""
    cores: Table
    """CORE_TIMING, row for row with `Program.cores`."""
    duration_cycles: float
    """The board's Task Duration: launch cost included."""
    clock_mhz: float

    @property
    def duration_us(self) -> float:
        return self.duration_cycles / self.clock_mhz
