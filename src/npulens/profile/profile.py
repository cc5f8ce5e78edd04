"""Profile: one launch, measured on a board or predicted. What is not known is None or absent, never zero."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING

from npulens.profile.counters import Counter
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


@dataclass(frozen=True)
class HotLine:
    frame: Frame
    calls: int
    """Instructions executed, over all cores."""
    time_us: float
    """How long the line had work in flight, on an average core among those that ran it."""
    pipe: Pipe | None = None
    """Where most of that time went."""
    text: str | None = None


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
    cores: tuple[Core, ...] = ()
    """In the order of `Core.place`."""
    lines: tuple[HotLine, ...] = ()
    """Hottest first."""
    timeline: Timeline | None = field(default=None, compare=False, repr=False)
    expected_error_percent: float | None = None
    """Of a prediction: the mean error measured against boards, on kernels of its kind."""
    notes: tuple[str, ...] = ()
    """Whole sentences that qualify the figures."""

    @property
    def predicted(self) -> bool:
        return self.source is not Source.BOARD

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
