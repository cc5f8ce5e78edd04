"""Which launches the page shows in full, and all that it shows of one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from npulens.profile import Profile
from npulens.profile.bottleneck import (
    PipeLoad,
    Verdict,
    core_time_us,
    idle_kind,
    launch_us,
    pipe_loads,
    verdict_of,
)
from npulens.profile.roofline import roofline_of
from npulens.profile.window import Window
from npulens.program import Finding, Frame
from npulens.report.html.cores import CoreChart, core_charts
from npulens.report.html.memory import Diagram, memory_diagram
from npulens.report.html.path import PathView, path_view
from npulens.report.html.rooflines import Rooflines, rooflines_of
from npulens.report.html.source import Listing, Row, listings_of
from npulens.report.html.timeline import INSTRUCTION_LIMIT, PackedTimeline, packed_timeline
from npulens.report.result import Launch, typical_launch

_DETAILED_LAUNCHES = 12


@dataclass(frozen=True)
class Listed:
    """A row of the table of launches."""

    launch: Launch
    numbers: tuple[int, ...]
    """Of the launches that it stands for, from 1: a loop repeats one launch many times."""
    verdict: Verdict | None
    view: int | None
    """Its place among those that are shown in full."""


@dataclass(frozen=True)
class LaunchView:
    profile: Profile
    findings: tuple[Finding, ...]
    verdict: Verdict | None
    core_time_us: float | None
    launch_us: float | None
    path: PathView | None
    rooflines: Rooflines | None
    pipes: list[PipeLoad]
    cores: list[CoreChart]
    memory: Diagram | None
    listings: list[Listing]
    timeline: PackedTimeline | None

    def row_of(self, frame: Frame | None) -> Row | None:
        rows = (row for listing in self.listings for excerpt in listing.excerpts for row in excerpt)
        return next((row for row in rows if row.frame == frame), None)


def listed_launches(launches: Sequence[Launch]) -> list[Listed]:
    """Shown in full are those at fault, then each kernel's median launch, then the longest of the rest."""
    numbers: dict[object, list[int]] = {}
    for number, launch in enumerate(launches, 1):
        numbers.setdefault((id(launch.profile), launch.findings), []).append(number)
    distinct = {tuple(each): launches[each[0] - 1] for each in numbers.values()}
    kernels: dict[str | None, list[Launch]] = {}
    for launch in distinct.values():
        kernels.setdefault(launch.kernel, []).append(launch)
    typical = {id(typical_launch(each)) for each in kernels.values()}

    def rank(key: tuple[int, ...]) -> tuple[bool, bool, float]:
        launch = distinct[key]
        return not launch.faulty, id(launch) not in typical, -len(key) * (launch.duration_us or 0)

    views = {key: view for view, key in enumerate(sorted(sorted(distinct, key=rank)[:_DETAILED_LAUNCHES]))}
    return [Listed(each, key, verdict_of(each.profile), views.get(key)) for key, each in distinct.items()]


def launch_views(launches: Sequence[Launch], fresh: bool, window: Window) -> list[LaunchView]:
    limits = _fair_shares([len(launch.profile.timeline or ()) for launch in launches], INSTRUCTION_LIMIT)
    return [
        _view(launch, fresh, replace(window, limit=limit))
        for launch, limit in zip(launches, limits, strict=True)
    ]


def _fair_shares(wanted: list[int], total: int) -> list[int]:
    """Equal shares, with what the small ones leave over going to the large."""
    shares = [0] * len(wanted)
    for served, index in enumerate(sorted(range(len(wanted)), key=wanted.__getitem__)):
        shares[index] = min(wanted[index], total // (len(wanted) - served))
        total -= shares[index]
    return shares


def _view(launch: Launch, fresh: bool, window: Window) -> LaunchView:
    profile = launch.profile
    roofline, idle = roofline_of(profile), idle_kind(profile)
    return LaunchView(
        profile,
        launch.findings,
        verdict_of(profile),
        core_time_us(profile) or profile.duration_us,
        launch_us(profile),
        path_view(profile.critical_path) if profile.critical_path and profile.duration_us else None,
        rooflines_of(roofline) if roofline else None,
        [load for load in pipe_loads(profile) if load.kind != idle],
        core_charts(profile),
        memory_diagram(profile, roofline),
        listings_of(launch, fresh),
        packed_timeline(profile.timeline, window) if profile.timeline else None,
    )
