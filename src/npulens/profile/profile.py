"""Profile: one launch, measured on a board or predicted. What is not known is None or absent, never zero."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from enum import Enum
from typing import TYPE_CHECKING

from npulens.chips.chip import Chip, Count, Peaks, Profiler, Rate, Size
from npulens.profile.counters import L2_COUNTERS, Counter, l2_hit_percent
from npulens.profile.critical_path import CriticalPath
from npulens.program import CoreKind, Frame, KernelKind, Pipe

if TYPE_CHECKING:
    from npulens.profile.timeline import Timeline


class Source(str, Enum):
    """What produced the figures."""

    BOARD = "board"
    SIMULATOR = "simulator"  # The vendor's.
    MSKPP = "mskpp"
    NPULENS = "npulens"


@dataclass(frozen=True)
class Core:
    """One row of the vendor's tables: the cube core, or one vector core, of a logical block."""

    block: int
    kind: CoreKind
    sub_block: int = 0
    counters: Mapping[Counter, float] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """Its name within the block, such as `vector1`."""
        return f"{self.kind.name.lower()}{self.sub_block}"

    @property
    def place(self) -> tuple[int, bool, int]:
        """Sorts cores by block, each block's cube core first."""
        return self.block, self.kind == CoreKind.VECTOR, self.sub_block


def kind_of_cores(cores: Iterable[CoreKind]) -> KernelKind | None:
    """Of a kernel whose files do not state it."""
    kinds = set(cores)
    return KernelKind.MIX if len(kinds) > 1 else KernelKind[kinds.pop().name] if kinds else None


@dataclass(frozen=True)
class HotLine:
    frame: Frame
    calls: int
    """Instructions executed, over all cores."""
    time_us: float
    """How long the line had work in flight, on an average core among those that ran it."""
    pipe: Pipe | None = None
    """The pipe that it kept busiest, where that is known; `time_us` is then on this pipe alone."""
    text: str | None = None
    core_kind: CoreKind | None = None
    """Whose pipe that is."""


@dataclass(frozen=True)
class HotInstruction:
    """All instructions of one name, for a profile that has no source lines."""

    name: str
    time_us: float


@dataclass(frozen=True)
class Limits:
    """The part of a Chip that rooflines and usage rates are measured against."""

    clock_mhz: Rate
    cube_cores: Count
    vector_cores: Count
    l2_bytes: Size
    peaks: Peaks
    profiler: Profiler = "910B"

    @classmethod
    def of(cls, chip: Chip) -> Limits:
        return cls(
            chip.clock_mhz, chip.cube_cores, chip.vector_cores, chip.l2_bytes, chip.peaks, chip.profiler
        )

    def core_count(self, kind: CoreKind) -> int:
        return self.cube_cores if kind == CoreKind.CUBE else self.vector_cores


@dataclass(frozen=True)
class Profile:
    kernel: str | None
    source: Source
    soc: str | None = None
    kind: KernelKind | None = None
    block_dim: int | None = None
    duration_us: float | None = None
    """The board's Task Duration."""
    clock_mhz: float | None = None
    rated_clock_mhz: float | None = None
    failed: bool = False
    """The profiler ran, but the kernel left no measurements."""
    cores: tuple[Core, ...] = field(default=(), repr=False)
    """In the order of `Core.place`."""
    lines: tuple[HotLine, ...] = ()
    """Hottest first."""
    timeline: Timeline | None = field(default=None, compare=False, repr=False)
    expected_error_percent: float | None = None
    """Of a prediction: the mean error measured against boards, on kernels of its kind."""
    notes: tuple[str, ...] = ()
    """Whole sentences that qualify the figures."""
    instructions: tuple[HotInstruction, ...] = ()
    """Hottest first."""
    limits: Limits | None = field(default=None, repr=False)
    """None if the chip is not known."""
    critical_path: CriticalPath | None = field(default=None, repr=False)
    """Only a prediction by npulens has one."""

    @property
    def predicted(self) -> bool:
        return self.source is not Source.BOARD

    @property
    def covers_launch(self) -> bool:
        """It has every core, and the time outside them. A trace or a model may show only some."""
        return self.source in (Source.BOARD, Source.NPULENS)

    @property
    def profiler(self) -> Profiler:
        return self.limits.profiler if self.limits else "910B"

    @property
    def l2_hit_percent(self) -> float | None:
        """Of all cores' requests; where only each core's rate is known, the mean of those."""
        totals = {each: total for each in L2_COUNTERS if (total := self.total(each)) is not None}
        percent = l2_hit_percent(totals, self.profiler)
        return self.mean(Counter.L2_HIT_PERCENT) if percent is None else percent

    def values(self, counter: Counter, kind: CoreKind | None = None) -> list[float]:
        """From each core that has the counter; with `kind`, from those cores alone."""
        cores = (core for core in self.cores if kind in (None, core.kind))
        return [core.counters[counter] for core in cores if counter in core.counters]

    def total(self, counter: Counter, kind: CoreKind | None = None) -> float | None:
        values = self.values(counter, kind)
        return sum(values) if values else None

    def mean(self, counter: Counter, kind: CoreKind | None = None) -> float | None:
        values = self.values(counter, kind)
        return sum(values) / len(values) if values else None

    def completed_by(self, other: Profile) -> Profile:
        """This profile, with what it lacks taken from another account of the same launch."""
        lacking = [each.name for each in fields(self) if getattr(self, each.name) in (None, ())]
        cores = {core.place: core for core in other.cores}
        for core in self.cores:
            known = cores.get(core.place, core).counters
            cores[core.place] = replace(core, counters={**known, **core.counters})
        return replace(
            replace(self, **{name: getattr(other, name) for name in lacking}),
            cores=tuple(cores[place] for place in sorted(cores)),
            notes=tuple(dict.fromkeys(self.notes + other.notes)),
        )
