"""Core balance: a bar for each core's time, and an empty slot for each core that the launch left unused."""

import math
from dataclasses import dataclass

from npulens.profile import Core, Counter, Profile, Source
from npulens.profile.bottleneck import UNEVEN, Balance, balances, idle_kind

_MAX_BARS = 96


@dataclass(frozen=True)
class Bar:
    core: Core
    time_us: float
    lags: bool


@dataclass(frozen=True)
class CoreChart:
    balance: Balance
    bars: list[Bar]
    """Empty for the idle side of a mix kernel."""
    blocks_per_bar: int
    """Where there are too many to draw, a bar is the slowest of this many neighbours."""
    unused: int


def core_charts(profile: Profile) -> list[CoreChart]:
    return [] if profile.source is Source.MSKPP else [_chart(profile, each) for each in balances(profile)]


def _chart(profile: Profile, balance: Balance) -> CoreChart:
    if balance.kind == idle_kind(profile) or not balance.slowest_us:
        return CoreChart(balance, [], 1, 0)
    times = [
        (core.counters[Counter.TIME_US], core)
        for core in profile.cores
        if core.kind == balance.kind and core.counters
    ]
    step = math.ceil(len(times) / _MAX_BARS)
    slowest = (max(times[at : at + step], key=lambda each: each[0]) for at in range(0, len(times), step))
    bars = [Bar(core, time_us, balance.excess_of(time_us) > UNEVEN) for time_us, core in slowest]
    whole_chip = profile.limits if profile.covers_launch else None
    unused = whole_chip.core_count(balance.kind) - len(times) if whole_chip else 0
    return CoreChart(balance, bars, step, min(max(unused, 0), _MAX_BARS))
