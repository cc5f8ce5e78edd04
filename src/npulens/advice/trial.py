"""Price a fix: schedule the edited Program, see that it is still correct, and compare the durations.

A long program is first shortened, as the validation's workloads are: 1/N of each loop against 1/N of the L2
if that reproduces the whole launch better than the full L2 does. Its gains are then estimates.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import msgspec

from npulens.advice.edits.shorten import shortened
from npulens.advice.rule import NO_GAIN, Gain
from npulens.checker import Evidence, flags, races
from npulens.chips import Chip
from npulens.program import GainBasis, Program, Severity
from npulens.sim import DeadlockError, L2State, Schedule, schedule_program

SAMPLE_INSTRUCTIONS = 30_000
SAMPLE_CORE_INSTRUCTIONS = 1500
"""A sample has at least this many in all, and for each busy core."""
_MOST_SHORTENING = 64


@dataclass(frozen=True, eq=False)
class Run:
    """A Program with its Schedule, and the conditions under which it got that."""

    evidence: Evidence
    schedule: Schedule
    l2: L2State = L2State.COLD
    l2_hit_ratio: float | None = None

    @property
    def program(self) -> Program:
        return self.evidence.program

    @property
    def chip(self) -> Chip:
        return self.evidence.chip

    @cached_property
    def launch_cycles(self) -> float:
        """The part of the duration that does not grow with the work."""
        return float(self.schedule.cores["start_cycle"][: self.chip.cube_cores].mean())

    @property
    def work_cycles(self) -> float:
        return max(self.schedule.duration_cycles - self.launch_cycles, 1.0)

    @cached_property
    def errors(self) -> set[str]:
        found = (*flags.deadlock(self.evidence), *races.races(self.evidence))
        return {
            f"{each.rule} {each.stack and each.stack.line}"
            for each in found
            if each.severity is Severity.ERROR
        }

    def again(self, program: Program, chip: Chip | None = None) -> "Run":
        chip = chip or self.chip
        schedule = schedule_program(program, chip, l2=self.l2, l2_hit_ratio=self.l2_hit_ratio)
        return Run(Evidence(program, chip), schedule, self.l2, self.l2_hit_ratio)


@dataclass(frozen=True, eq=False)
class Trial:
    whole: Run
    sample: Run
    """`whole` itself, unless that is long."""

    @property
    def shortening(self) -> float:
        return len(self.whole.program) / len(self.sample.program)

    def price(self, edited: Program, *, estimate: bool = False, stretch: float = 1) -> Gain:
        """Of an edit of the sample. The real fix runs `stretch` times as long as the edit stands for."""
        try:
            run = self.sample.again(edited)
        except DeadlockError:
            return NO_GAIN
        exact = self.sample is self.whole and not estimate
        gain = Gain(self._percent(run, stretch), GainBasis.SIMULATED if exact else GainBasis.ESTIMATE)
        return NO_GAIN if gain and run.errors and not run.errors <= self.sample.errors else gain

    def bound(self, ideal: Program) -> Gain:
        """Of a sample from which a cost has simply been struck out, so that it need not be correct."""
        return Gain(self._percent(self.sample.again(ideal), 1), GainBasis.BOUND)

    def _percent(self, run: Run, stretch: float) -> float:
        work_cycles = run.work_cycles * stretch * self.whole.work_cycles / self.sample.work_cycles
        return 100 * (1 - (run.launch_cycles + work_cycles) / self.whole.schedule.duration_cycles)


def trial_of(whole: Run) -> Trial:
    program, chip = whole.program, whole.chip
    cores = min(len(program.cores), chip.vector_cores + chip.cube_cores)
    factor = min(len(program) / max(SAMPLE_INSTRUCTIONS, cores * SAMPLE_CORE_INSTRUCTIONS), _MOST_SHORTENING)
    if factor < 2:
        return Trial(whole, whole)
    sample = shortened(program, factor, 2 * (int(whole.schedule.cores["physical_block"].max()) + 1))
    factor = len(program) / len(sample)
    chips = [chip]
    if l2_traffic_bytes(whole.schedule) > chip.l2_bytes / 2:
        chips.append(msgspec.structs.replace(chip, l2_bytes=int(chip.l2_bytes / factor)))
    # Cutting loops that signal other cores can leave them out of step. The whole program then has to serve.
    with suppress(DeadlockError):
        runs = [whole.again(sample, each) for each in chips]
        missed_bytes = l2_traffic_bytes(whole.schedule)
        return Trial(
            whole, min(runs, key=lambda run: abs(l2_traffic_bytes(run.schedule) * factor - missed_bytes))
        )
    return Trial(whole, whole)


def l2_traffic_bytes(schedule: Schedule) -> float:
    """What comes into the L2, and what it has to write back."""
    return float(
        sum(schedule.cores[f"l2_{name}_bytes"].sum() for name in ("read_miss", "write_miss", "evicted"))
    )
