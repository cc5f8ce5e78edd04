"""What `diff` prints."""

from collections.abc import Iterator, Sequence

from rich.console import Console, RenderableType
from rich.text import Text

from npulens.profile.bottleneck import verdict_of
from npulens.report import wording
from npulens.report.changes import Change, changes_of
from npulens.report.result import Comparison, Launch, Pair
from npulens.report.terminal import grid, indented, make_console, plain, show

_DETAILED_KERNELS = 3
_LISTED_PAIRS = 30
_NOTABLE_PERCENT = 2


def print_comparison(comparison: Comparison, console: Console | None = None) -> None:
    show(console or make_console(), _parts(comparison))


def _parts(comparison: Comparison) -> Iterator[RenderableType]:
    pairs = comparison.pairs
    if not pairs:
        yield Text("The two profiles have no kernel in common.", "bold")
    if len(pairs) > 1:
        yield from _overview(pairs)
    kernels: dict[str | None, list[Pair]] = {}
    for pair in pairs:
        kernels.setdefault(pair.before.kernel, []).append(pair)
    ranked = sorted(kernels.values(), key=lambda each: -sum(pair.before.duration_us or 0 for pair in each))
    for each in ranked[:_DETAILED_KERNELS]:
        yield from [Text()] * (len(pairs) > 1)
        yield from _side_by_side(sorted(each, key=lambda pair: pair.speedup or 0)[len(each) // 2], len(each))
    for side, launches in (("before", comparison.only_before), ("after", comparison.only_after)):
        if names := dict.fromkeys(launch.kernel or "unnamed" for launch in launches):
            yield Text(f"\nOnly {side}: ", "yellow") + plain(", ".join(names))


def _overview(pairs: Sequence[Pair]) -> Iterator[RenderableType]:
    yield Text(f"{len(pairs)} pairs of launches", "bold")
    rows = [[Text(name, "dim") for name in ("before", "after", "", "kernel")]]
    for pair in pairs[:_LISTED_PAIRS]:
        times = (Text(wording.microseconds(launch.duration_us)) for launch in (pair.before, pair.after))
        rows.append([*times, _speedup(pair), plain(_title(pair))])
    yield indented(grid(rows, "rrlw"))
    if len(pairs) > _LISTED_PAIRS:
        yield indented(Text(f"and {len(pairs) - _LISTED_PAIRS} more; --json has them all."))


def _title(pair: Pair) -> str:
    return " -> ".join(dict.fromkeys(launch.kernel or "unnamed" for launch in (pair.before, pair.after)))


def _speedup(pair: Pair) -> Text:
    speedup = pair.speedup
    if speedup is None:
        return Text("no durations to compare", "yellow")
    if round(speedup, 2) == 1:
        return Text("no change", "bold")
    if pair.before.profile.source is not pair.after.profile.source:  # Two views of one thing, not a gain.
        return Text(f"after is {abs(1 / speedup - 1):.1%} {'shorter' if speedup > 1 else 'longer'}", "bold")
    return (
        Text(f"{speedup:.2f}x faster", "bold green")
        if speedup > 1
        else Text(f"{1 / speedup:.2f}x slower", "bold red")
    )


def _side_by_side(pair: Pair, launches: int) -> Iterator[RenderableType]:
    remark = Text(f"  the median of {launches} pairs" * (launches > 1), "dim")
    yield plain(_title(pair), "bold") + Text("  ") + _speedup(pair) + remark
    sides = {"Before": pair.before, "After": pair.after}
    yield indented(
        grid(([Text(side, "dim"), plain(_description(each))] for side, each in sides.items()), "lw")
    )
    rows = [
        [
            Text(change.name),
            Text(change.shown(change.before)),
            Text(change.shown(change.after)),
            _size_of(change),
        ]
        for change in changes_of(pair)
        if change.unit != "count" or change.before != change.after
    ]
    if rows:
        yield Text()
        yield indented(
            grid([[Text(name, "dim") for name in ("", "before", "after", "change")], *rows], "lrrr")
        )
    if pair.before.profile.source is pair.after.profile.source:
        old, new = ({finding.rule for finding in launch.findings} for launch in sides.values())
        for label, rules in (("Findings gone", old - new), ("New findings", new - old)):
            if rules:
                yield Text("\n") + plain(f"{label}: {', '.join(sorted(rules))}")
    for side, launch in sides.items():
        yield from (Text(f"{side}: ", "yellow") + plain(note) for note in launch.profile.notes)


def _description(launch: Launch) -> str:
    profile = launch.profile
    if profile.failed:
        return "a failed run"
    verdict = verdict_of(profile)
    parts = (verdict and wording.bound_name(verdict), wording.setting(profile), wording.origin(profile))
    return "; ".join(part for part in parts if part)


def _size_of(change: Change) -> Text:
    if change.unit == "percent" and change.before is not None and change.after is not None:
        return Text(f"{change.after - change.before:+.1f} points")
    if change.percent is None:
        return Text("")
    if abs(change.percent) < _NOTABLE_PERCENT:
        return Text(f"{change.percent:+.1f}%", "dim")
    return Text(
        f"{change.percent:+.1f}%", "" if change.unit == "count" else "red" if change.percent > 0 else "green"
    )
