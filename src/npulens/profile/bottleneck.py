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
    share: float
    """Of `core_time_us`, so the idle side of a mix kernel has small shares."""

    @property
    def name(self) -> str:
        return PIPE_NAMES[self.pipe]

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

    @property
    def excess(self) -> float:
        """The share of the slowest core's time that an even split would remove."""
        return 1 - self.mean_us / self.slowest_us if self.slowest_us else 0.0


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
        if self.busiest.share < SATURATED:
            return "pipeline"
        return "memory" if self.busiest.moves_data else "compute"


def core_time_us(profile: Profile) -> float | None:
    """The time of an average core; in a mix kernel, of the kind that takes longer."""
    return max(filter(None, (profile.mean(Counter.TIME_US, kind) for kind in _KINDS)), default=None)


def pipe_loads(profile: Profile) -> tuple[PipeLoad, ...]:
    whole_us = core_time_us(profile) or profile.duration_us
    loads = []
    for kind in _KINDS:
        # A chip whose cores hold both units has pipes beyond those of the core's nominal kind.
        for pipe in dict.fromkeys((*PIPES_OF[kind], *BUSY)):
            busy_us = profile.mean(BUSY[pipe], kind)
            if whole_us and busy_us is not None and (busy_us or pipe in PIPES_OF[kind]):
                loads.append(PipeLoad(kind, pipe, busy_us, busy_us / whole_us))
    return tuple(loads)


def balances(profile: Profile) -> tuple[Balance, ...]:
    found = []
    for kind in _KINDS:
        timed = [core for core in profile.cores if core.kind == kind and Counter.TIME_US in core.counters]
        if timed:
            times = [core.counters[Counter.TIME_US] for core in timed]
            slowest = timed[times.index(max(times))]
            found.append(Balance(kind, len(times), min(times), sum(times) / len(times), max(times), slowest))
    return tuple(found)


def launch_us(profile: Profile) -> float | None:
    """The part of the duration outside the slowest core. Unknown if blocks may have queued for cores."""
    limits, kinds = profile.limits, balances(profile)
    if limits is None or profile.duration_us is None or not kinds:
        return None
    if any(each.count > limits.core_count(each.kind) for each in kinds):
        return None
    return max(0.0, profile.duration_us - max(each.slowest_us for each in kinds))


def verdict_of(profile: Profile) -> Verdict | None:
    loads = pipe_loads(profile)
    # The scalar unit also counts as busy while it feeds a full pipe, so a saturated pipe comes before it.
    busiest = max(loads, key=lambda load: (load.pipe != Pipe.S and load.share >= SATURATED, load.share), default=None)
    if roofline := roofline_of(profile):
        roof = roofline.nearest
        near = Bound.COMPUTE if roof.level is None else Bound.MEMORY
        return Verdict(near if roof.share > SATURATED else Bound.LATENCY, roof, busiest)
    if busiest is None:
        return None
    if busiest.share < SATURATED or busiest.pipe == Pipe.S:
        return Verdict(Bound.LATENCY, None, busiest)
    return Verdict(Bound.MEMORY if busiest.moves_data else Bound.COMPUTE, None, busiest)
