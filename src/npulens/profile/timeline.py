"""Timeline: what ran on each lane of each core, and when. A prediction and a real trace are the same type.

copies = timeline.slices[timeline.on_lane(Lane.MTE2)]
timeline.names[copies["name"][0]], copies["end_us"][0] - copies["start_us"][0]
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from npulens.profile.disassembly import Rows
from npulens.program import (
    NONE,
    CoreKind,
    Pipe,
    Stack,
)
from npulens.program.layout import Table


class Lane(str, Enum):
    """The simulator's lanes, top to bottom. A real trace may add others."""

    SCALAR = "SCALAR"
    FLOWCTRL = "FLOWCTRL"
    MTE1 = "MTE1"
    CUBE = "CUBE"
    FIXP = "FIXP"
    MTE2 = "MTE2"
    VECTOR = "VECTOR"
    MTE3 = "MTE3"
    CACHEMISS = "CACHEMISS"
    SCALARLDST = "SCALARLDST"
    ALL = "ALL"
    USERMARK = "USERMARK"  # The user's own ranges, from TRACE_START to TRACE_STOP.


LANES = tuple(lane.value for lane in Lane)
LANE_OF_PIPE = {
    Pipe.S: Lane.SCALAR,
    Pipe.V: Lane.VECTOR,
    Pipe.M: Lane.CUBE,
    Pipe.MTE1: Lane.MTE1,
    Pipe.MTE2: Lane.MTE2,
    Pipe.MTE3: Lane.MTE3,
    Pipe.FIX: Lane.FIXP,
    Pipe.ALL: Lane.ALL,
}

INSTRUCTION_BYTES = 4

SLICE = np.dtype(
    [
        ("start_us", "f8"),
        ("end_us", "f8"),  # Neighbours on one lane may overlap.
        ("address", "u8"),  # The program counter. A prediction numbers its distinct instructions instead.
        ("size_bytes", "i8"),  # Moved or computed, or NONE.
        ("name", "i4"),  # Row of `Timeline.names`.
        ("stack", "i4"),  # Row of `Timeline.stacks`.
        ("stop_stack", "i4"),  # Where a user's range stopped.
        ("detail", "i4"),  # For `Timeline.details`. In a prediction, its row of the Program, or NONE.
        ("cause", "i4"),  # The slice behind `stall`, or NONE.
        ("conflict_cycles", "f4"),  # Lost to UB bank conflicts.
        ("core", "u2"),  # Row of `Timeline.cores`.
        ("lane", "u1"),  # Row of `Timeline.lanes`.
        ("stall", "i1"),  # A `sim.schedule.Stall`, or NONE.
        ("waits", "?"),  # It does no work: a wait for a flag, or a barrier.
    ],
    align=True,
)

ARROW = np.dtype([("set", "i4"), ("wait", "i4")])
"""Rows of `Timeline.slices`."""

SAMPLE = np.dtype([("start_us", "f8"), ("mib_per_s", "f8")])
"""A rate that holds until the next sample."""

Details = Callable[[Rows], tuple[Rows, Sequence[str]]]


@dataclass(frozen=True, eq=False)
class Timeline:
    slices: Table
    """SLICE, in no promised order."""
    cores: tuple[str, ...]
    """Physical cores, named by `CorePlace`: `core0.cubecore0`, `core0.veccore1`."""
    names: tuple[str, ...]
    stacks: tuple[Stack, ...]
    """The first is empty."""
    details: Details
    """Takes values of the `detail` column; gives each one's place in a list of texts, and that list."""
    clock_mhz: float | None = None
    lanes: tuple[str, ...] = LANES
    """Always starts with LANES."""
    arrows: Table = field(default_factory=lambda: np.zeros(0, ARROW))
    throughput: Mapping[str, Table] = field(default_factory=dict)
    """SAMPLE, summed over the cores, by path: GM_TO_UB, TOTAL_TO_GM and so on."""

    def __len__(self) -> int:
        return len(self.slices)

    def on_lane(self, lane: Lane) -> NDArray[np.bool_]:
        on_lane: NDArray[np.bool_] = self.slices["lane"] == LANES.index(lane)
        return on_lane

    def named(self, *names: str) -> NDArray[np.bool_]:
        return np.array([name in names for name in self.names], bool).take(self.slices["name"])

    def are_sets(self, slices: Table) -> NDArray[np.bool_]:
        return np.array([is_set(name) for name in self.names], bool).take(slices["name"])

    def rows_by_core(self) -> dict[str, Rows]:
        """Each core's slices by start time. Cores that have none are left out."""
        order = np.argsort(self.slices["core"], kind="stable")
        ends = np.bincount(self.slices["core"], minlength=len(self.cores)).cumsum()
        starts = self.slices["start_us"]
        groups = zip(self.cores, np.split(order, ends)[:-1], strict=True)
        return {core: rows[np.argsort(starts[rows], kind="stable")] for core, rows in groups if len(rows)}

    def select(self, keep: NDArray[np.bool_]) -> "Timeline":
        """Only these slices, and the arrows between them."""
        if keep.all():
            return self
        new_row = np.append(np.where(keep, np.cumsum(keep, dtype=np.int32) - 1, NONE), NONE)
        slices = self.slices.compress(keep)
        slices["cause"] = new_row[slices["cause"]]
        arrows = self.arrows[keep[self.arrows["set"]] & keep[self.arrows["wait"]]]
        for end in ("set", "wait"):
            arrows[end] = new_row[arrows[end]]
        return replace(self, slices=slices, arrows=arrows)


def blank_slices(count: int) -> Table:
    blank = np.zeros(1, SLICE)
    blank[["size_bytes", "detail", "cause", "stall"]] = NONE
    return blank.repeat(count)


def is_wait(name: str) -> bool:
    return name.upper().startswith("WAIT_") or name in ("BAR", "MUTEX_LOCK")


def is_set(name: str) -> bool:
    return name.upper().startswith(
        ("SET_FLAG", "SET_EVENT", "SET_CROSS_CORE", "SET_INTRA_BLOCK", "MUTEX_UNLOCK")
    )


class CorePlace(NamedTuple):
    """A physical core. Places sort as the simulator lists them."""

    group: int
    is_vector: bool
    sub_core: int

    @classmethod
    def parse(cls, name: str) -> "CorePlace | None":
        """From a text that starts with a core's name, which is plain `core0` on some chips."""
        match = re.match(r"core(\d{1,4})(?:[._](cube|vec)core(\d))?(?![a-z\d])", name.lower())
        return cls(int(match[1]), match[2] == "vec", int(match[3] or 0)) if match else None

    @property
    def kind(self) -> CoreKind:
        return CoreKind.VECTOR if self.is_vector else CoreKind.CUBE

    def __str__(self) -> str:
        return f"core{self.group}.{'vec' if self.is_vector else 'cube'}core{self.sub_core}"
