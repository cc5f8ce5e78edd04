"""Roofline charts, in SVG coordinates. Both axes are logarithmic.

Each memory path gives a sloping roof, up to the ridge where it meets the arithmetic unit's flat one, and a
dot: the launch's rate of operations, at its operations for each byte on that path.
"""

import math
from dataclasses import dataclass

from npulens.profile.roofline import Level, Roof, Roofline
from npulens.report import wording

_LEFT, _RIGHT, _TOP, _BOTTOM = 74, 548, 14, 246
_MAX_TICKS = 7
_RANKED_ROOFS = 8
_LEVEL_NAMES = {
    Level.GLOBAL: "HBM and L2",
    Level.LINK: "Links",
    Level.BUFFER: "Buffers",
    Level.PIPE: "Pipes",
}


@dataclass(frozen=True)
class Slope:
    roof: Roof
    intensity: float
    foot: tuple[float, float]
    ridge_x: float
    dot_x: float
    ceiling_y: float
    """Where the roof is, above the dot."""


@dataclass(frozen=True)
class Chart:
    unit: Roof
    unit_y: float
    dot_y: float
    slopes: list[Slope]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    frame: tuple[int, int, int, int] = (_LEFT, _RIGHT, _TOP, _BOTTOM)


@dataclass(frozen=True)
class Rooflines:
    levels: dict[str, list[Chart]]
    """A chart for each arithmetic unit. A kernel that only copies has none."""
    ranked: list[Roof]
    """Nearest first. Buffers and pipes repeat the links, so they appear only where one is the nearest."""


@dataclass(frozen=True)
class _Axis:
    low: int
    high: int
    """Powers of ten."""
    start: float
    end: float

    @classmethod
    def around(cls, values: list[float], start: float, end: float) -> "_Axis":
        return cls(
            math.floor(math.log10(min(values) / 2)), math.ceil(math.log10(max(values) * 2)), start, end
        )

    def at(self, value: float) -> float:
        share = (math.log10(value) - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 1)

    def ticks(self) -> list[float]:
        step = math.ceil((self.high - self.low) / _MAX_TICKS)
        return [10.0**power for power in range(self.low, self.high + 1, step)]


def rooflines_of(roofline: Roofline) -> Rooflines:
    levels: dict[str, list[Chart]] = {}
    for level, name in _LEVEL_NAMES.items():
        for unit in roofline.units:
            paths = [
                each for each in roofline.paths if each.level is level and each.kind in (None, unit.kind)
            ]
            if paths and unit.peak_per_s:
                levels.setdefault(name, []).append(_chart(unit, paths))
    ranked = [
        roof
        for roof in sorted(roofline.units + roofline.paths, key=lambda roof: -roof.share)
        if roof.level not in (Level.BUFFER, Level.PIPE) or roof is roofline.nearest
    ]
    return Rooflines(levels, ranked[:_RANKED_ROOFS])


def _chart(unit: Roof, paths: list[Roof]) -> Chart:
    intensities = [unit.amount / path.amount for path in paths]
    ridges = [unit.peak_per_s / path.peak_per_s for path in paths]
    x = _Axis.around(intensities + ridges, _LEFT, _RIGHT)
    y = _Axis.around([unit.achieved_per_s, unit.peak_per_s], _BOTTOM, _TOP)
    slopes = []
    for path, intensity, ridge in zip(paths, intensities, ridges, strict=True):
        foot = max(10.0**x.low, 10.0**y.low / path.peak_per_s)
        ceiling = min(unit.peak_per_s, intensity * path.peak_per_s)
        foot_at = x.at(foot), y.at(foot * path.peak_per_s)
        slopes.append(Slope(path, intensity, foot_at, x.at(ridge), x.at(intensity), y.at(ceiling)))
    return Chart(
        unit,
        y.at(unit.peak_per_s),
        y.at(unit.achieved_per_s),
        slopes,
        [(x.at(tick), f"{tick:g}") for tick in x.ticks()],
        [(y.at(tick), _round_rate(tick)) for tick in y.ticks()],
    )


def _round_rate(per_s: float) -> str:
    number, unit = wording.rate(per_s * 1.0001, "OPS").split()
    return f"{float(number):.3g} {unit}" if float(number) < 1000 else f"{float(number):.0f} {unit}"
