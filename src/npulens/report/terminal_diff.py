"""What `diff` prints."""

from collections.abc import Iterator, Sequence

from rich.console import Console, RenderableType
from rich.text import Text

from npulens.report import wording
from npulens.report.changes import Trend, changes_of, description, speedup_words
from npulens.report.result import Comparison, Pair, typical_pair
from npulens.report.terminal import grid, indented, make_console, plain, print_page_path, show

_DETAILED_KERNELS = 3
_LISTED_PAIRS = 30
_STYLES = {
    Trend.BETTER: "green",
    Trend.WORSE: "red",
    Trend.SLIGHT: "dim",
    Trend.NEUTRAL: "",
    Trend.UNKNOWN: "yellow",
}


def print_comparison(comparison: Comparison, console: Console | None = None) -> None:
    console = console or make_console()
    show(console, _parts(comparison))
    print_page_path(comparison.page, console)


def _parts(comparison: Comparison) -> Iterator[RenderableType]:
    pairs = comparison.pairs
    if not pairs:
        yield Text("The two profiles have no kernel in common.", "bold")
    if len(pairs) > 1:
        yield from _overview(pairs)
    for each in comparison.by_kernel()[:_DETAILED_KERNELS]:
        yield from [Text()] * (len(pairs) > 1)
        yield from _side_by_side(typical_pair(each), len(each))
    for side, launches in (("before", comparison.only_before), ("after", comparison.only_after)):
        if names := dict.fromkeys(launch.kernel or "unnamed" for launch in launches):
            yield Text(f"\nOnly {side}: ", "yellow") + plain(", ".join(names))


def _overview(pairs: Sequence[Pair]) -> Iterator[RenderableType]:
    yield Text(f"{len(pairs)} pairs of launches", "bold")
    rows = [[Text(name, "dim") for name in ("before", "after", "", "kernel")]]
    for pair in pairs[:_LISTED_PAIRS]:
        times = (Text(wording.microseconds(launch.duration_us)) for launch in (pair.before, pair.after))
        rows.append([*times, _speedup(pair), plain(pair.title)])
    yield indented(grid(rows, "rrlw"))
    if len(pairs) > _LISTED_PAIRS:
        yield indented(Text(f"and {len(pairs) - _LISTED_PAIRS} more; --json has them all."))


def _speedup(pair: Pair) -> Text:
    words, trend = speedup_words(pair)
    return Text(words, _STYLES[trend] if trend is Trend.UNKNOWN else f"bold {_STYLES[trend]}")


def _side_by_side(pair: Pair, launches: int) -> Iterator[RenderableType]:
    remark = Text(f"  the median of {launches} pairs" * (launches > 1), "dim")
    yield plain(pair.title, "bold") + Text("  ") + _speedup(pair) + remark
    sides = {"Before": pair.before, "After": pair.after}
    yield indented(
        grid(([Text(side, "dim"), plain(description(each.profile))] for side, each in sides.items()), "lw")
    )
    rows = [
        [
            Text(change.name),
            Text(change.shown(change.before)),
            Text(change.shown(change.after)),
            Text(change.words, _STYLES[change.trend]),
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
    shared = [note for note in pair.before.profile.notes if note in pair.after.profile.notes]
    yield from (Text("Both: ", "yellow") + plain(note) for note in shared)
    for side, launch in sides.items():
        own = (note for note in launch.profile.notes if note not in shared)
        yield from (Text(f"{side}: ", "yellow") + plain(note) for note in own)
