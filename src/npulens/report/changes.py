"""The figures that two launches are compared on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum

from npulens.profile import Counter, Profile
from npulens.profile.bottleneck import balances, idle_kind, pipe_loads, verdict_of
from npulens.profile.roofline import hbm_bytes
from npulens.program import CoreKind
from npulens.report import wording
from npulens.report.result import Pair

_Show = Callable[[float], str]
_NOTABLE_PERCENT = 2


class Trend(str, Enum):
    BETTER = "better"
    WORSE = "worse"
    SLIGHT = "slight"
    NEUTRAL = "neutral"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Change:
    name: str
    unit: str
    before: float | None
    after: float | None

    @property
    def percent(self) -> float | None:
        if self.before is None or self.after is None or (self.after and not self.before):
            return None
        return 100 * (self.after / self.before - 1) if self.before else 0.0

    @property
    def words(self) -> str:
        if self.unit == "percent" and self.before is not None and self.after is not None:
            return f"{self.after - self.before:+.1f} points"
        return "" if self.percent is None else f"{self.percent:+.1f}%"

    @property
    def trend(self) -> Trend:
        if self.unit == "percent" or self.percent is None:
            return Trend.NEUTRAL
        if abs(self.percent) < _NOTABLE_PERCENT:
            return Trend.SLIGHT
        return Trend.NEUTRAL if self.unit == "count" else Trend.WORSE if self.percent > 0 else Trend.BETTER

    def shown(self, value: float | None) -> str:
        return "unknown" if value is None else _UNITS[self.unit](value)


_UNITS: dict[str, _Show] = {
    "us": wording.microseconds,
    "bytes": wording.size,
    "percent": lambda value: f"{wording.figure(value)}%",
    "count": lambda value: f"{value:.0f}",
}


def speedup_words(pair: Pair) -> tuple[str, Trend]:
    speedup = pair.speedup
    if speedup is None:
        return "no durations to compare", Trend.UNKNOWN
    if round(speedup, 2) == 1:
        return "no change", Trend.NEUTRAL
    if pair.before.profile.source is not pair.after.profile.source:  # Two views of one thing, not a gain.
        return f"after is {abs(1 / speedup - 1):.1%} {'shorter' if speedup > 1 else 'longer'}", Trend.NEUTRAL
    if speedup > 1:
        return f"{speedup:.2f}x faster", Trend.BETTER
    return f"{1 / speedup:.2f}x slower", Trend.WORSE


def description(profile: Profile) -> str:
    """Of one side."""
    if profile.failed:
        return "a failed run"
    verdict = verdict_of(profile)
    parts = (verdict and wording.bound_name(verdict), wording.setting(profile), wording.origin(profile))
    return "; ".join(part for part in parts if part)


def changes_of(pair: Pair) -> list[Change]:
    """Every figure that either side knows and that is not zero on both."""
    profiles = (pair.before.profile, pair.after.profile)
    idle = {idle_kind(profiles[0])} & {idle_kind(profiles[1])}
    both_kinds = wording.has_both_kinds(*profiles)
    before, after = (
        {(name, unit): value for name, unit, value in _figures(each, both_kinds, idle)} for each in profiles
    )
    changes = (Change(*key, before.get(key), after.get(key)) for key in before | after)
    return [change for change in changes if change.before or change.after]


def _figures(
    profile: Profile, both_kinds: bool, idle: set[CoreKind | None]
) -> Iterator[tuple[str, str, float | None]]:
    yield "duration", "us", profile.duration_us
    yield "blocks", "count", profile.block_dim
    yield "clock in MHz", "count", profile.clock_mhz
    # Where blocks take turns, a core's time is that of all its blocks, so that unlike grids compare.
    turns = {balance.kind: max(balance.turns, 1) for balance in balances(profile)}
    for balance in balances(profile):
        if balance.kind not in idle:
            name, others_us = balance.kind.name.lower(), (turns[balance.kind] - 1) * balance.mean_us
            yield f"slowest {name} core", "us", balance.slowest_us + others_us
            yield f"mean {name} core", "us", balance.mean_us + others_us
    for load in pipe_loads(profile):
        if load.kind not in idle:
            yield f"{wording.pipe_name(load, both_kinds)} busy", "us", load.busy_us * turns.get(load.kind, 1)
    conflict_us = profile.mean(Counter.CONFLICT_US)
    yield "UB conflicts", "us", conflict_us and conflict_us * turns.get(CoreKind.VECTOR, 1)
    yield "read from GM", "bytes", profile.total(Counter.GM_READ_BYTES)
    yield "written to GM", "bytes", profile.total(Counter.GM_WRITE_BYTES)
    yield "through HBM", "bytes", hbm_bytes(profile)
    yield "L2 hits", "percent", profile.l2_hit_percent
    verdict = verdict_of(profile)
    yield "share of nearest roof", "percent", 100 * verdict.roof.share if verdict and verdict.roof else None
