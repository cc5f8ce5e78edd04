"""The summary that `run` and `analyze` print.

    add_custom  vector kernel, 8 blocks, Ascend910B1 at 1850 MHz
    Duration  12.30 us, predicted; mean error against boards for this kind: 3.1%
    Limit     memory bound: HBM runs at 85% of its peak, and MTE2 is busy 97% of the time
    ...

Everything reaches Rich as `Text`, so nothing that a user wrote is ever read as markup.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import median_low
from typing import Literal

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from npulens.phrases import counted
from npulens.profile import Counter, Profile, Source
from npulens.profile.bottleneck import balances, core_time_us, idle_kind, launch_us, pipe_loads, verdict_of
from npulens.program import Severity
from npulens.report import wording
from npulens.report.result import Launch, Result, distinct_findings, typical_launch
from npulens.report.wording import microseconds, printable

_PIPED_WIDTH = 1000  # Whole lines, for grep.
_BAR_WIDTH = 30
_HOT_ROWS = 6
_LINES_PER_CAUSE = 3
_CALLERS = 3
_DETAILED_KERNELS = 3
_LISTED_KERNELS = 20
_LISTED_FINDINGS = 20
_NOTABLE_SHARE = 0.1
_SEVERITY_STYLES = {Severity.ERROR: "bold red", Severity.WARNING: "bold yellow", Severity.ADVICE: "bold cyan"}


def make_console(stderr: bool = False) -> Console:
    """Colour and styles only on a terminal, and not under NO_COLOR."""
    colours: Literal["auto"] | None = None if os.environ.get("NO_COLOR") else "auto"
    console = Console(stderr=stderr, color_system=colours, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = _PIPED_WIDTH
    return console


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def grid(rows: Iterable[Sequence[Text]], alignments: str) -> Table:
    """`alignments` has a letter for each column: l or r to keep it whole, or w to wrap it."""
    columns = []
    for letter in alignments:
        justify: Literal["left", "right"] = "right" if letter == "r" else "left"
        columns.append(Column(justify=justify, no_wrap=letter in "lr", overflow="fold"))
    table = Table.grid(*columns, padding=(0, 2))
    for row in rows:
        table.add_row(*row)
    return table


def show(console: Console, parts: Iterable[RenderableType]) -> None:
    """Print without the spaces that pad a table's lines."""
    with console.capture() as capture:
        for part in parts:
            console.print(part)
    text = "".join(line.rstrip() + "\n" for line in capture.get().splitlines())
    console.file.write(text.encode(console.encoding, errors="replace").decode(console.encoding))
    console.file.flush()


def print_result(result: Result, console: Console | None = None) -> None:
    console = console or make_console()
    show(console, _result_parts(result, "#" if console.options.ascii_only else "\u2588"))
    if result.folder:
        console.print(Text("\n") + plain(f"Profile: {result.folder}", "dim"), soft_wrap=True)
    print_page_path(result.page, console)


def print_page_path(page: Path | None, console: Console) -> None:
    if page:
        console.print(plain(f"Report:  {page}", "dim"), soft_wrap=True)


def _result_parts(result: Result, block: str) -> Iterator[RenderableType]:
    ranked = sorted(
        result.by_kernel().values(), key=lambda launches: -sum(each.duration_us or 0 for each in launches)
    )
    launched = [launches for launches in ranked if not launches[0].is_host_fault]
    if sum(map(len, launched)) > 1:
        yield from _overview(launched)
    for number, launches in enumerate(ranked[:_DETAILED_KERNELS]):
        typical = typical_launch(launches)
        if number or sum(map(len, launched)) > 1:
            yield Text()
        yield from _summary(
            typical.profile, f"the median of {len(launches)} launches" * (len(launches) > 1), block
        )
    yield from finding_parts(result)
    notes = dict.fromkeys((*(note for each in result.launches for note in each.profile.notes), *result.notes))
    if notes:
        yield Text()
        yield grid(([Text("Note", "yellow"), plain(note)] for note in notes), "lw")


def _overview(kernels: list[list[Launch]]) -> Iterator[RenderableType]:
    launches = [launch for each in kernels for launch in each]
    times = [launch.duration_us for launch in launches if launch.duration_us is not None]
    title = f"{len(launches)} launches of {counted(len(kernels), 'kernel')}"
    title += f", {microseconds(sum(times))} in all" * bool(times)
    title += ", predicted" * any(launch.profile.predicted for launch in launches)
    yield Text(title, "bold")
    rows = [[Text(name, "dim") for name in ("launches", "median", "fastest", "slowest", "kernel")]]
    for each in kernels[:_LISTED_KERNELS]:
        times = [launch.duration_us for launch in each if launch.duration_us is not None]
        spread = [microseconds(pick(times) if times else None) for pick in (median_low, min, max)]
        failures = sum(launch.profile.failed for launch in each)
        name = (each[0].kernel or "unnamed") + f" ({failures} failed)" * bool(failures)
        rows.append([plain(text) for text in (str(len(each)), *spread, name)])
    yield indented(grid(rows, "rrrrw"))
    if len(kernels) > _DETAILED_KERNELS:
        yield Text(
            f"The {_DETAILED_KERNELS} costliest of the {len(kernels)} kernels follow; --json has them all."
        )


def indented(part: RenderableType) -> Padding:
    return Padding(part, (0, 0, 0, 2), expand=False)


def _summary(profile: Profile, remark: str, block: str) -> Iterator[RenderableType]:
    if profile.failed:
        yield Text("Failed run: ", "bold red") + plain(wording.failure(profile))
        return
    details = ", ".join(filter(None, (wording.setting(profile), remark)))
    yield Text("  ").join([plain(profile.kernel or "Unnamed kernel", "bold"), plain(details, "dim")])
    yield indented(grid(([Text(label, "dim"), text] for label, text in _facts(profile)), "lw"))
    yield from _pipe_bars(profile, block)
    yield from _hot_spots(profile)
    yield from _critical_path(profile)


def _facts(profile: Profile) -> Iterator[tuple[str, Text]]:
    yield (
        "Duration",
        Text.assemble((microseconds(profile.duration_us), "bold"), f", {wording.origin(profile)}"),
    )
    if verdict := verdict_of(profile):
        reason = wording.bound_reason(profile, verdict)
        yield "Limit", Text.assemble((wording.bound_name(verdict), "bold"), f": {reason}")
        yield (
            "Roofline",
            Text(wording.roof_distance(verdict.roof) if verdict.roof else wording.why_no_roof(profile)),
        )
    elif profile.source is Source.BOARD:
        yield "Limit", Text("unknown without the times of all pipes. Profile with --aic-metrics=Default.")
    if traffic := wording.traffic(profile):
        yield "Traffic", Text(traffic)
    if profile.source is not Source.MSKPP:
        for number, balance in enumerate(balances(profile)):
            yield "" if number else "Cores", Text(wording.balance(profile, balance))
    outside_us = None if profile.critical_path else launch_us(profile)  # The path has its own row for it.
    if outside_us and profile.duration_us and outside_us > _NOTABLE_SHARE * profile.duration_us:
        share = outside_us / profile.duration_us
        yield (
            "Launch",
            Text(f"{microseconds(outside_us)}, {share:.0%} of the duration, is spent outside the cores"),
        )


def _pipe_bars(profile: Profile, block: str) -> Iterator[RenderableType]:
    idle, both_kinds = idle_kind(profile), wording.has_both_kinds(profile)
    loads = [load for load in pipe_loads(profile) if load.kind != idle]
    highest_us = max((load.busy_us for load in loads), default=0)
    if not highest_us:
        return
    rows = []
    for load in loads:
        filled = round(min(load.share or load.busy_us / highest_us, 1) * _BAR_WIDTH)
        bar = Text.assemble(
            (block * filled, "red" if load.busy_us == highest_us else "cyan"),
            ("." * (_BAR_WIDTH - filled), "dim"),
        )
        share = "" if load.share is None else f"{load.share:.0%}"
        rows.append(
            [Text(wording.pipe_name(load, both_kinds)), bar, Text(share), Text(microseconds(load.busy_us))]
        )
    yield Text(f"\nPipes, on an average {wording.timed_unit(profile)}", "bold")
    yield indented(grid(rows, "llrr"))
    if shares := wording.vector_shares(profile):
        yield indented(Text(shares, "dim"))
    conflict_us, vector_us = profile.mean(Counter.CONFLICT_US), profile.mean(Counter.VECTOR_US)
    if conflict_us and vector_us and conflict_us > _NOTABLE_SHARE * vector_us:
        yield indented(Text(f"Of the vector time, {microseconds(conflict_us)} goes to UB conflicts.", "dim"))


def _hot_spots(profile: Profile) -> Iterator[RenderableType]:
    whole_us = core_time_us(profile)

    def cost(time_us: float) -> list[Text]:
        return [Text(microseconds(time_us)), Text(f"{time_us / whole_us:.0%}" if whole_us else "")]

    if profile.lines:
        rows = [
            [
                *cost(line.time_us),
                Text(wording.pipe_of_line(line, wording.has_both_kinds(profile))),
                plain(str(line.frame), "cyan"),
                plain(line.text or ""),
            ]
            for line in profile.lines[:_HOT_ROWS]
        ]
        yield Text("\nHottest lines", "bold")
        yield indented(grid(rows, "rrllw"))
    elif profile.instructions:
        yield Text("\nHottest instructions", "bold")
        yield indented(
            grid(
                ([*cost(each.time_us), plain(each.name)] for each in profile.instructions[:_HOT_ROWS]), "rrw"
            )
        )


def _critical_path(profile: Profile) -> Iterator[RenderableType]:
    path, whole_us = profile.critical_path, profile.duration_us
    if not path or not whole_us:
        return
    causes, rows = path.by_cause(), []
    for each in causes[:_HOT_ROWS]:
        own = [part for part in path.parts if (part.cause, part.detail) == (each.cause, each.detail)]
        shares = [(part.frame, part.time_us / whole_us) for part in own[:_LINES_PER_CAUSE] if part.frame]
        lines = ", ".join(f"{frame} {share:.0%}" for frame, share in shares if round(share, 2))
        rows.append((each.time_us, wording.cause(each), lines))
    if rest_us := sum(each.time_us for each in causes[_HOT_ROWS:]):
        rows.append((rest_us, "other causes", ""))
    yield Text("\nCritical path, adding up to the duration", "bold")
    cells = (
        [Text(microseconds(time_us)), Text(f"{time_us / whole_us:.0%}"), plain(cause), plain(lines, "cyan")]
        for time_us, cause, lines in rows
    )
    yield indented(grid(cells, "rrlw"))


def finding_parts(result: Result) -> Iterator[RenderableType]:
    """Among several kernels, each names its own, as a gain is a share of that kernel's time."""
    distinct = distinct_findings(result.findings)
    kernels = {id(finding): launch.kernel for launch in result.launches for finding in launch.findings}
    for finding in distinct[:_LISTED_FINDINGS]:
        heading = Text.assemble("\n", (finding.severity.value, _SEVERITY_STYLES[finding.severity]))
        heading += plain(f" [{finding.rule}]", "dim")
        if finding.stack and finding.stack.line:
            heading += plain(f" {finding.stack.line}", "cyan")
        if (kernel := kernels[id(finding)]) and len(result.by_kernel()) > 1:
            heading += plain(f" in {kernel}")
        if finding.gain_percent is not None:
            heading += Text(f"  {wording.gain(finding)}", "green")
        if finding.priority:
            heading += Text(f"  {finding.priority.value} priority in the guide", "dim")
        if finding.count > 1:
            heading += Text(f"  {finding.count} times", "dim")
        yield heading
        yield from (indented(plain(line)) for line in finding.message.split("\n"))
        if callers := finding.stack.frames[1:] if finding.stack else ():
            yield indented(plain(f"Called from {', '.join(map(str, callers[:_CALLERS]))}.", "dim"))
        places = dict.fromkeys(str(stack.line) for stack in finding.related if stack.line)
        said = f"{heading.plain} {finding.message}"
        if others := [each for each in places if not re.search(rf"{re.escape(each)}\b", said)]:
            yield indented(plain(f"See also {', '.join(others)}.", "dim"))
    if len(distinct) > _LISTED_FINDINGS:
        yield Text(f"\n{counted(len(distinct) - _LISTED_FINDINGS, 'more finding')}; --json has them all.")
