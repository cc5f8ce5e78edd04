"""The roofs of a chip, and how near a launch came to each.

A kernel that moves 3 GB through HBM in 2 ms achieves 1.5 TB/s: 83% of a 1.8 TB/s roof. Its distance from
the roofline is that of its nearest roof, whether a memory path or an arithmetic unit. All figures are for the
whole chip, so cores that the launch leaves idle count against it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

from npulens.chips import Peaks
from npulens.profile import work
from npulens.profile.counters import Counter
from npulens.profile.profile import Limits, Profile, Source
from npulens.program import CoreKind

GIB = 2**30


class Level(str, Enum):
    """The vendor's charts."""

    GLOBAL = "GM/L2"
    BUFFER = "Memory Unit"
    LINK = "Memory Transfer"
    PIPE = "Pipeline"


@dataclass(frozen=True)
class Roof:
    name: str
    amount: float
    """Bytes, or for an arithmetic unit operations, over the whole launch."""
    peak_per_s: float
    duration_us: float
    kind: CoreKind | None = None
    """None for what all cores share."""
    level: Level | None = None
    """None for an arithmetic unit."""

    @property
    def achieved_per_s(self) -> float:
        return self.amount / self.duration_us * 1e6

    @property
    def share(self) -> float:
        return self.achieved_per_s / self.peak_per_s


@dataclass(frozen=True)
class Roofline:
    units: tuple[Roof, ...]
    paths: tuple[Roof, ...]

    @property
    def nearest(self) -> Roof:
        return max(self.units + self.paths, key=lambda roof: roof.share)


_C = Counter
_CUBE, _VECTOR = CoreKind.CUBE, CoreKind.VECTOR
_L0_WRITES = (_C.L0A_WRITE_BYTES, _C.L0B_WRITE_BYTES)
_FIXPIPE_WRITES = (_C.L0C_TO_GM_BYTES, _C.L0C_TO_L1_BYTES, _C.L0C_TO_UB_BYTES)
_UB_TRANSFERS = (_C.GM_TO_UB_BYTES, _C.UB_TO_GM_BYTES)

_LINKS = (
    ("GM to L1", _CUBE, (_C.GM_TO_L1_BYTES,)),
    ("L1 to GM", _CUBE, (_C.L1_TO_GM_BYTES,)),
    ("L0C to GM", _CUBE, (_C.L0C_TO_GM_BYTES,)),
    ("L0C to L1", _CUBE, (_C.L0C_TO_L1_BYTES,)),
    ("L0C to UB", _CUBE, (_C.L0C_TO_UB_BYTES,)),
    ("L1 to UB", _CUBE, (_C.L1_TO_UB_BYTES,)),
    ("GM/L1 to L0A", _CUBE, (_C.L0A_WRITE_BYTES,)),
    ("GM/L1 to L0B", _CUBE, (_C.L0B_WRITE_BYTES,)),
    ("GM to UB", _VECTOR, (_C.GM_TO_UB_BYTES,)),
    ("UB to GM", _VECTOR, (_C.UB_TO_GM_BYTES,)),
    ("UB to L1", _VECTOR, (_C.UB_TO_L1_BYTES,)),
    ("GM to data cache", _VECTOR, (_C.GM_TO_DCACHE_BYTES,)),
    ("Data cache to GM", _VECTOR, (_C.DCACHE_TO_GM_BYTES,)),
)
_PIPES = (
    ("MTE1", _CUBE, (*_L0_WRITES, _C.L1_TO_UB_BYTES)),
    ("MTE2", _CUBE, (_C.GM_TO_L1_BYTES,)),
    ("MTE3", _CUBE, (_C.L1_TO_GM_BYTES,)),
    ("FIXP", _CUBE, _FIXPIPE_WRITES),
    ("MTE2", _VECTOR, (_C.GM_TO_UB_BYTES,)),
    ("MTE3", _VECTOR, (_C.UB_TO_GM_BYTES, _C.UB_TO_L1_BYTES)),
)


def link_peak_gib_per_s(limits: Limits, counter: Counter) -> float | None:
    """For one core; None if the counter is not that of a link."""
    peaks = limits.peaks
    return {
        _C.GM_TO_L1_BYTES: peaks.gm_to_l1_gib_per_s,
        _C.L1_TO_GM_BYTES: peaks.l1_to_gm_gib_per_s,
        _C.L0C_TO_GM_BYTES: peaks.l0c_to_gm_gib_per_s,
        _C.L0C_TO_L1_BYTES: peaks.l0c_to_l1_gib_per_s,
        _C.L0A_WRITE_BYTES: peaks.to_l0a_gib_per_s,
        _C.L0B_WRITE_BYTES: peaks.to_l0b_gib_per_s,
        _C.GM_TO_UB_BYTES: peaks.gm_to_ub_gib_per_s,
        _C.UB_TO_GM_BYTES: peaks.ub_to_gm_gib_per_s,
        _C.L0C_TO_UB_BYTES: peaks.l0c_to_ub_gib_per_s,
        _C.L1_TO_UB_BYTES: peaks.l1_and_ub_gib_per_s,
        _C.UB_TO_L1_BYTES: peaks.l1_and_ub_gib_per_s,
        _C.GM_TO_DCACHE_BYTES: peaks.gm_to_ub_gib_per_s,  # Threads use the core's one port.
        _C.DCACHE_TO_GM_BYTES: peaks.ub_to_gm_gib_per_s,
    }.get(counter)


def roofline_of(profile: Profile) -> Roofline | None:
    """None without the chip, the duration or any traffic; and for msKPP, whose models are not of a chip."""
    limits, duration_us = profile.limits, profile.duration_us
    if limits is None or not duration_us or profile.source is Source.MSKPP:
        return None
    paths = (*_shared_paths(profile, limits, duration_us), *_core_paths(profile, limits, duration_us))
    units = tuple(_units(profile, limits, duration_us))
    return Roofline(units, paths) if paths else None


def hbm_bytes(profile: Profile) -> float | None:
    """Read misses, and the writes that did not stay in L2."""
    read, written = profile.total(_C.L2_READ_MISS_BYTES), profile.total(_C.L2_WRITE_MISS_BYTES)
    if read is None or written is None or profile.limits is None:
        return None
    evicted = profile.total(_C.L2_EVICTED_BYTES)
    if evicted is None:  # No CSV has it; of what passed through L2, what did not fit must have left.
        evicted = written * max(0, 1 - profile.limits.l2_bytes / (read + written or 1))
    return read + min(written, evicted)


def _units(profile: Profile, limits: Limits, duration_us: float) -> Iterator[Roof]:
    hertz = limits.clock_mhz * 1e6
    repeats = sum(sum(work.vector_repeats(core.counters).values()) for core in profile.cores)
    simt = work.SIMT_OPERATIONS_PER_CYCLE
    simt_cycles = sum(_sum(profile, (counter,)) / per_cycle for counter, per_cycle in simt.items())
    for name, kind, counters, least_cycles in (
        ("cube", _CUBE, (_C.CUBE_OPERATIONS,), _sum(profile, (_C.L0B_READ_BYTES,)) / work.FRACTAL_BYTES),
        ("vector", _VECTOR, (_C.VECTOR_OPERATIONS,), repeats / limits.peaks.vector_repeats_per_cycle),
        ("SIMT", _VECTOR, tuple(simt), simt_cycles),
    ):
        if least_cycles and (operations := _sum(profile, counters)):
            peak = operations / least_cycles * hertz * limits.core_count(kind)
            yield Roof(name, operations, peak, duration_us, kind)


def _shared_paths(profile: Profile, limits: Limits, duration_us: float) -> Iterator[Roof]:
    through_l2 = _sum(profile, (_C.GM_READ_BYTES, _C.GM_WRITE_BYTES))
    for name, moved, tb_per_s in (
        ("GM Read + Write", hbm_bytes(profile), limits.peaks.hbm_tb_per_s),
        ("L2 Read + Write", through_l2, limits.peaks.l2_tb_per_s),
    ):
        if moved:
            yield Roof(name, moved, tb_per_s * 1e12, duration_us, None, Level.GLOBAL)


def _buffers(peaks: Peaks) -> tuple[tuple[str, CoreKind, float, tuple[Counter, ...]], ...]:
    """Name, kind of core, bytes per cycle, and the counters that add up to its bytes."""
    return (
        ("L1 Read + Write", _CUBE, 512, (_C.L1_READ_BYTES, _C.L1_WRITE_BYTES)),
        ("Write to L1", _CUBE, 256, (_C.L1_WRITE_BYTES,)),
        ("Read from L1", _CUBE, 256, (_C.L1_READ_BYTES,)),
        ("Write to L0A", _CUBE, 256, (_C.L0A_WRITE_BYTES,)),
        ("Write to L0B", _CUBE, peaks.l0b_write_bytes_per_cycle, (_C.L0B_WRITE_BYTES,)),
        ("Read from L0C", _CUBE, peaks.l0c_read_bytes_per_cycle, _FIXPIPE_WRITES),
        ("UB Read + Write", _VECTOR, 512, _UB_TRANSFERS),
        ("Read from UB", _VECTOR, 128, (_C.UB_TO_GM_BYTES,)),
        ("Write to UB", _VECTOR, 128, (_C.GM_TO_UB_BYTES,)),
        ("Vector Read UB", _VECTOR, 512, (_C.VECTOR_READ_BYTES,)),
        ("Vector Write UB", _VECTOR, 512, (_C.VECTOR_WRITE_BYTES,)),
    )


def _core_paths(profile: Profile, limits: Limits, duration_us: float) -> Iterator[Roof]:
    for name, kind, bytes_per_cycle, counters in _buffers(limits.peaks):
        if moved := _sum(profile, counters):
            peak = bytes_per_cycle * limits.clock_mhz * 1e6 * limits.core_count(kind)
            yield Roof(name, moved, peak, duration_us, kind, Level.BUFFER)
    for level, paths in ((Level.LINK, _LINKS), (Level.PIPE, _PIPES)):
        for name, kind, counters in paths:
            peaks = {each: peak for each in counters if (peak := link_peak_gib_per_s(limits, each) or 0)}
            if moved := _sum(profile, tuple(peaks)):
                # Links that share a pipe take turns, so their times add.
                seconds = sum(_sum(profile, (each,)) / GIB / peak for each, peak in peaks.items())
                yield Roof(name, moved, moved / seconds * limits.core_count(kind), duration_us, kind, level)


def _sum(profile: Profile, counters: tuple[Counter, ...]) -> float:
    return sum(profile.total(counter) or 0 for counter in counters)
