"""What limits a launch: its pipes' loads, the balance of its cores, and the verdict that follows."""

from dataclasses import dataclass
from enum import Enum

from npulens.profile.counters import BUSY, PIPE_NAMES, PIPES_OF, Counter
from npulens.profile.profile import Core, Profile
from npulens.profile.roofline import Roof, roofline_of
from npulens.program import CoreKind, Pipe

SATURATED = 0.8
"""The share of a roof, or of the time, from which the vendor calls a unit the limit."""

UNEVEN = 0.1
"""The share of the slowest core's time from which cores count as out of balance."""

_IDLE = 0.005
_KINDS = (CoreKind.CUBE, CoreKind.VECTOR)


class Bound(str, Enum):
    MEMORY = "memory"
    COMPUTE = "compute"
    LATENCY = "latency"


@dataclass(frozen=True)
class PipeLoad:
    kind: CoreKind
    pipe: Pipe
    busy_us: float
    """On an average core of its kind."""
    share: float | None
    """Of `core_time_us`, so the idle side of a mix kernel has small shares."""

    @property
    def name(self) -> str:
        return PIPE_NAMES[self.pipe]

    @property
    def saturated(self) -> bool:
        return self.share is not None and self.share >= SATURATED

    @property
    def moves_data(self) -> bool:
        return self.pipe not in (Pipe.S, Pipe.V, Pipe.M)


@dataclass(frozen=True)
class Balance:
    kind: CoreKind
    count: int
    fastest_us: float
    mean_us: float
    slowest_us: float
    slowest: Core
    turns: float
    """Blocks for each physical core. Past 1, the figures are of blocks."""

    @property
    def excess(self) -> float:
        """The share of the slowest core's time that an even split would remove."""
        return self.excess_of(self.slowest_us)

    def excess_of(self, time_us: float) -> float:
        """The same for a core with a block of this time, whose other blocks are average."""
        core_us = time_us + (self.turns - 1) * self.mean_us
        return (time_us - self.mean_us) / core_us if core_us else 0.0


@dataclass(frozen=True)
class Verdict:
    bound: Bound
    roof: Roof | None
    """The nearest. Without one, the verdict rests on the pipes' times alone."""
    busiest: PipeLoad | None

    @property
    def cause(self) -> str | None:
        """Why a latency-bound kernel is, in the vendor's terms."""
        if self.bound is not Bound.LATENCY or self.busiest is None:
            return None
        if not self.busiest.saturated:
            return "pipeline"
        return "memory" if self.busiest.moves_data else "compute"


def core_time_us(profile: Profile) -> float | None:
    """The time of an average core; in a mix kernel, of the kind that takes longer."""
    return max((balance.mean_us for balance in balances(profile)), default=None)


def pipe_loads(profile: Profile) -> tuple[PipeLoad, ...]:
    busy: dict[tuple[CoreKind, Pipe], float] = {}
    for kind in _KINDS:
        # A chip whose cores hold both units has pipes beyond those of the core's nominal kind.
        for pipe in dict.fromkeys((*PIPES_OF[kind], *BUSY)):
            busy_us = profile.mean(BUSY[pipe], kind)
            if busy_us is not None and (busy_us or pipe in PIPES_OF[kind]):
                busy[kind, pipe] = busy_us
    whole_us = core_time_us(profile) or profile.duration_us
    return tuple(
        PipeLoad(kind, pipe, busy_us, busy_us / whole_us if whole_us else None)
        for (kind, pipe), busy_us in busy.items()
    )


def idle_kind(profile: Profile) -> CoreKind | None:
    """The side of a mix kernel that does next to nothing: only its scalar unit runs."""
    work_us: dict[CoreKind, float] = {}
    for load in pipe_loads(profile):
        if load.pipe != Pipe.S:
            work_us[load.kind] = work_us.get(load.kind, 0) + load.busy_us
    return next((kind for kind, own_us in work_us.items() if own_us < _IDLE * sum(work_us.values())), None)


def balances(profile: Profile) -> tuple[Balance, ...]:
    """One for each kind of core; none unless every core that did any work has its time."""
    if any(core.counters and Counter.TIME_US not in core.counters for core in profile.cores):
        return ()
    found = []
    for kind in _KINDS:
        if timed := [core for core in profile.cores if core.kind == kind and core.counters]:
            times = [core.counters[Counter.TIME_US] for core in timed]
            slowest = timed[times.index(max(times))]
            turns = max(len(times) / profile.limits.core_count(kind), 1) if profile.limits else 1
            found.append(
                Balance(kind, len(times), min(times), sum(times) / len(times), max(times), slowest, turns)
            )
    return tuple(found)


def launch_us(profile: Profile) -> float | None:
    """The part of the duration outside the slowest core. Unknown if blocks may have queued for cores."""
    kinds = balances(profile)
    if profile.limits is None or profile.duration_us is None or not kinds or not profile.covers_launch:
        return None
    if any(each.turns > 1 for each in kinds):
        return None
    return max(0.0, profile.duration_us - max(each.slowest_us for each in kinds))


def verdict_of(profile: Profile) -> Verdict | None:
    loads = [load for load in pipe_loads(profile) if load.share is not None]
    # The scalar unit also counts as busy while it feeds a full pipe, so a saturated pipe comes before it.
    busiest = max(
        loads, key=lambda load: (load.pipe != Pipe.S and load.saturated, load.busy_us), default=None
    )
    if busiest and not busiest.saturated and not _has_every_pipe(profile):
        busiest = None
    if roofline := roofline_of(profile):
        roof = roofline.nearest
        near = Bound.COMPUTE if roof.level is None else Bound.MEMORY
        return Verdict(near if roof.share > SATURATED else Bound.LATENCY, roof, busiest)
    if busiest is None:
        return None
    if not busiest.saturated or busiest.pipe == Pipe.S:
        return Verdict(Bound.LATENCY, None, busiest)
    return Verdict(Bound.MEMORY if busiest.moves_data else Bound.COMPUTE, None, busiest)


def _has_every_pipe(profile: Profile) -> bool:
    """A board's metrics may leave pipes out; a model or a trace leaves out only those that it never used."""
    return profile.predicted or all(profile.values(BUSY[pipe]) for pipe in (Pipe.S, Pipe.MTE2))
