"""What the rules share: facts about one launch, each worked out when a rule first asks for it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from npulens.advice.edits.layout import Layout, layout_of
from npulens.advice.edits.loop import Loop, loop_of
from npulens.advice.edits.rows import Indices, Mask
from npulens.advice.edits.sync import resynchronised
from npulens.advice.edits.tiles import Tiling, tiling_of
from npulens.advice.rule import NO_GAIN, QUIET_PERCENT, Gain
from npulens.advice.trial import Trial
from npulens.checker import Evidence
from npulens.checker.redundant import Removal, removable_syncs
from npulens.chips import Chip
from npulens.profile.critical_path import CAUSES, Cause, critical_steps
from npulens.program import (
    DTYPE_BITS,
    FUNCTION_CALLS,
    NONE,
    Access,
    CoreKind,
    DType,
    Kind,
    Memory,
    Mode,
    Opcode,
    Pipe,
    Program,
    Stack,
)
from npulens.program.distinct import distinct_rows
from npulens.program.layout import Table
from npulens.program.regions import Integers
from npulens.program.thread_work import thread_work
from npulens.sim.threads import ThreadTimes, thread_times

_SITES_TRIED = 3
_SHORT_LAUNCH_PERCENT = 25
_LEAST_SAMPLED_TURNS = 4
"""With fewer on a core, a sample's turns are too broken off to stand for the real ones."""
_OCCUPYING = (Cause.WORKING, Cause.BANDWIDTH, Cause.BANK_CONFLICT)


@dataclass(frozen=True, eq=False)
class Transfers:
    """A Program's transfers to and from GM."""

    instruction: Integers
    row: Integers
    """Of `Program.operands`."""
    operand: Table
    tensor: Integers
    """The number of its allocation."""
    bypasses: Mask

    @property
    def loads(self) -> Mask:
        found: Mask = self.operand["access"] == Access.READ
        return found

    def footprints(self, chosen: Mask) -> NDArray[np.float64]:
        """By tensor: about how many different bytes the chosen transfers touch."""
        operand, tensor = self.operand[chosen], self.tensor[chosen]
        first = np.unique(operand["address"], return_index=True)[1]
        return np.bincount(
            tensor[first], operand["size_bytes"][first], self.tensor.max(initial=0) + 1
        ).astype(np.float64)


def transfers_of(evidence: Evidence) -> Transfers:
    program = evidence.program
    rows = np.flatnonzero(program.operands["memory"] == Memory.GM)
    rows = rows[~np.isin(program.instructions["pipe"][evidence.owner[rows]], (Pipe.S, Pipe.V))]
    operand = program.operands.take(rows)
    tensor = np.searchsorted(np.sort(program.allocations["address"]), operand["address"], side="right")
    instruction = evidence.owner[rows].astype(np.int64)
    return Transfers(
        instruction, rows, operand, tensor, program.instructions["mode"][instruction] & Mode.L2_BYPASS != 0
    )


@dataclass(frozen=True, eq=False)
class Case:
    """Unless it says otherwise, everything is about the trial's sample."""

    trial: Trial

    @property
    def evidence(self) -> Evidence:
        return self.trial.sample.evidence

    @property
    def program(self) -> Program:
        return self.evidence.program

    @property
    def chip(self) -> Chip:
        return self.evidence.chip

    @property
    def rows(self) -> Table:
        return self.program.instructions

    @cached_property
    def kinds(self) -> NDArray[np.uint8]:
        return self.program.kinds()

    @cached_property
    def on_tensors(self) -> Mask:
        """By instruction: whether it is a vector call that repeats over tensors, and no function's."""
        found: Mask = self.kinds == Kind.VECTOR
        return found & ~np.isin(self.rows["opcode"], FUNCTION_CALLS)

    @cached_property
    def threads(self) -> ThreadTimes:
        return thread_times(thread_work(self.program), self.chip)

    @property
    def has_only_threads(self) -> bool:
        """Whether no other unit moves or computes anything."""
        works = (self.rows["operand_count"] > 0) & (self.rows["pipe"] != Pipe.S)
        return bool(len(self.program.thread_blocks) and (self.rows["opcode"][works] == Opcode.SIMT_VF).all())

    @cached_property
    def site(self) -> Integers:
        """By instruction. Those of one opcode and call stack share a number, even in an unrolled loop."""
        numbers: dict[Stack, int] = {}
        stack = np.array([numbers.setdefault(each, len(numbers)) for each in self.program.stacks], np.int64)
        return np.unique(stack[self.rows["stack"]] << 8 | self.rows["opcode"], return_inverse=True)[1]

    @cached_property
    def in_loop(self) -> Mask:
        """By instruction: whether its core comes to its site more than once."""
        visit = distinct_rows(self.site, self.evidence.core_of)[1]
        return np.bincount(visit)[visit] > 1

    @property
    def is_short(self) -> bool:
        """So short that starting it is much of its time."""
        return self.trial.shortening == 1 and self.percent(causes=(Cause.LAUNCH,)) > _SHORT_LAUNCH_PERCENT

    @cached_property
    def in_library(self) -> Mask:
        """By instruction: whether a high-level call, such as a Matmul's, made it among other work."""
        stack, opcode = self.rows["stack"].astype(np.int64), self.rows["opcode"]
        works = (self.rows["operand_count"] > 0) | (opcode == Opcode.LIBRARY_CALL)
        made = np.unique(stack[works] << 8 | opcode[works])
        opcodes = np.bincount(made >> 8, 1 + (made & 0xFF == Opcode.LIBRARY_CALL), len(self.program.stacks))
        found: Mask = (opcodes > 1)[stack]
        return found

    @cached_property
    def transfers(self) -> Transfers:
        return transfers_of(self.evidence)

    @cached_property
    def whole_transfers(self) -> Transfers:
        return (
            self.transfers
            if self.trial.sample is self.trial.whole
            else transfers_of(self.trial.whole.evidence)
        )

    @cached_property
    def layout(self) -> Layout:
        return layout_of(self.evidence)

    @cached_property
    def loop(self) -> Loop | None:
        loop = loop_of(self.evidence, self.site)
        if loop and np.bincount(loop.core).max() == 1 and self.in_loop[loop.anchor].any():
            return None  # There is a loop, but data lives from each of its turns into the next.
        is_cut_short = (
            loop
            and self.trial.shortening > 1
            and np.bincount(loop.core[loop.weight >= loop.weight.max() / 2]).max() < _LEAST_SAMPLED_TURNS
        )
        return None if is_cut_short and self.program.block_dim == self.trial.whole.program.block_dim else loop

    @cached_property
    def tiling(self) -> Tiling | None:
        return tiling_of(self.loop, self.layout) if self.loop else None

    @cached_property
    def removals(self) -> list[Removal]:
        """The flags and single pipes' barriers that can all go together."""
        return [
            each
            for each in removable_syncs(self.evidence)
            if self.rows["pipe"][each.instructions[0]] != Pipe.ALL
        ]

    @cached_property
    def flows(self) -> tuple[Integers, Integers]:
        """The instructions that write some bytes, and those that go on to read them."""
        written, read = (self.evidence.owner[each].astype(np.int64) for each in self.evidence.flows)
        return written, read

    @cached_property
    def steps(self) -> Table:
        return critical_steps(self.program, self.trial.sample.schedule, self.chip)

    @cached_property
    def serial_percent(self) -> float:
        """The most that overlapping the pipes could gain: the critical path, less its longest pipe's work."""
        occupied = np.isin(self.steps["cause"], [CAUSES.index(cause) for cause in _OCCUPYING])
        longest = np.bincount(self.steps["detail"][occupied], self.steps["cycles"][occupied], 1).max()
        return float(
            100
            - self.percent(causes=(Cause.LAUNCH,))
            - 100 * longest / self.trial.sample.schedule.duration_cycles
        )

    @cached_property
    def tightest_gain(self) -> Gain:
        """Of having only the flags that the data needs, in the buffers as they are."""
        if self.serial_percent < QUIET_PERCENT:
            return NO_GAIN
        return self.trial.price(resynchronised(self.program, self.evidence))

    def on(self, kind: CoreKind) -> Mask:
        """By instruction: whether a core of this kind issued it."""
        found: Mask = self.program.cores["kind"][self.evidence.core_of] == kind
        return found

    def percent(self, chosen: Indices | Mask | None = None, causes: tuple[Cause, ...] = CAUSES) -> float:
        """The share of the critical path that these instructions take, for these causes."""
        counts = np.isin(self.steps["cause"], [CAUSES.index(cause) for cause in causes])
        if chosen is not None:
            among = np.zeros(len(self.program) + 1, np.bool_)
            among[:-1][chosen] = True
            counts &= among[self.steps["instruction"]]
        return float(100 * self.steps["cycles"][counts].sum() / self.trial.sample.schedule.duration_cycles)

    def matters(self, chosen: Indices | Mask) -> bool:
        """Whether doing away with these instructions could gain enough to be worth a trial."""
        indices = np.arange(len(self.program))[chosen]
        if not len(indices):
            return False
        # A transfer off the critical path still takes bandwidth from those on it.
        moved = self.transfers.operand["size_bytes"]
        traffic_share = moved[np.isin(self.transfers.instruction, indices)].sum() / max(moved.sum(), 1)
        return bool(
            self.percent(indices) + traffic_share * self.percent(causes=(Cause.BANDWIDTH,)) >= QUIET_PERCENT
        )

    def costliest_sites(self, chosen: Indices | Mask) -> Iterator[Indices]:
        """The chosen instructions, site by site, for the few sites that take most of the critical path."""
        indices = np.arange(len(self.program))[chosen]
        on_path = self.steps[self.steps["instruction"] != NONE]
        cycles = np.bincount(self.site[on_path["instruction"]], on_path["cycles"], self.site.max() + 1)
        sites = np.unique(self.site[indices])
        for site in sites[np.argsort(-cycles[sites], kind="stable")][:_SITES_TRIED]:
            yield indices[self.site[indices] == site]

    def stacks(self, chosen: Indices | Mask) -> tuple[Stack, ...]:
        return tuple(self.program.stack_of(int(each[0])) for each in self.costliest_sites(chosen))

    def call(self, index: int | np.integer) -> str:
        return self.evidence.call(int(index))

    def elements(self, index: int | np.integer, size_bytes: float) -> int:
        return int(8 * size_bytes) // (DTYPE_BITS[DType(self.rows["dtype"][index])] or 8)
