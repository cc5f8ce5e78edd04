"""Source listings: the lines that cost time, that a finding names or that call those, with their context."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

import numpy as np
from markupsafe import Markup
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from npulens.profile import HotLine
from npulens.profile.timeline import Timeline
from npulens.program import Finding, Frame
from npulens.report.result import Launch
from npulens.user_files import source_lines

_CONTEXT_LINES = 4
_MAX_MARKED_LINES = 400
_MAX_LINE_LENGTH = 400


@dataclass(frozen=True)
class Row:
    frame: Frame
    code: Markup
    cost: HotLine | None
    findings: list[Finding]
    runs: bool
    """It is in the call stack of an instruction on the timeline."""


@dataclass(frozen=True)
class Listing:
    file: str
    excerpts: list[list[Row]]
    whole: bool
    """False where the file is not at hand, and the text is what the profile kept of it."""

    @property
    def name(self) -> str:
        return PurePath(self.file).name


def listings_of(launch: Launch, fresh: bool) -> list[Listing]:
    """The files of the findings come first, then the hottest."""
    costs = {line.frame: line for line in launch.profile.lines}
    running = dict.fromkeys(_running_frames(launch.profile.timeline))
    named: dict[Frame, list[Finding]] = {}
    for finding in launch.findings:
        for frame in {stack.line for stack in (finding.stack, *finding.related) if stack and stack.line}:
            named.setdefault(frame, []).append(finding)
    marked: dict[str, list[int]] = {}
    for frame in list(dict.fromkeys((*named, *costs, *running)))[:_MAX_MARKED_LINES]:
        marked.setdefault(frame.file, []).append(frame.line)

    def row(frame: Frame, code: Markup) -> Row:
        return Row(frame, code, costs.get(frame), named.get(frame, []), frame in running)

    listings = []
    for file, numbers in marked.items():
        kept = {frame.line: line.text for frame, line in costs.items() if frame.file == file and line.text}
        whole = _file_text(Path(file), kept) if fresh or kept else {}
        texts = dict.fromkeys(numbers, "") | (whole or kept)
        excerpts = [
            [row(Frame(file, number), code) for number, code in _coloured(file, run, texts)]
            for run in _runs(numbers, texts, _CONTEXT_LINES if whole else 0)
        ]
        if whole or any(each.cost or each.findings for excerpt in excerpts for each in excerpt):
            listings.append(Listing(file, excerpts, bool(whole)))
    return listings


def _running_frames(timeline: Timeline | None) -> Iterator[Frame]:
    """Not the lines inside a vector function or of threads, which have no slices of their own."""
    if timeline:
        for number in np.flatnonzero(np.bincount(timeline.slices["stack"])):
            yield from timeline.stacks[number].frames


def _file_text(path: Path, kept: Mapping[int, str]) -> dict[int, str]:
    """Nothing unless the file still has the lines that the profile kept: it may have been edited since."""
    lines = source_lines(path)
    unchanged = all(lines.get(number, "").strip().startswith(each) for number, each in kept.items())
    return lines if unchanged else {}


def _runs(numbers: Sequence[int], texts: Mapping[int, str], context: int) -> list[list[int]]:
    shown = {near for number in numbers for near in range(number - context, number + context + 1)}
    runs: list[list[int]] = []
    for number in sorted(shown & texts.keys()):
        if runs and number - runs[-1][-1] <= context + 1:
            runs[-1] += range(runs[-1][-1] + 1, number + 1)
        else:
            runs.append([number])
    return runs


def _coloured(file: str, run: list[int], texts: Mapping[int, str]) -> Iterator[tuple[int, Markup]]:
    lexer = get_lexer_by_name("python" if file.endswith(".py") else "cpp", stripnl=False, tabsize=4)
    text = "".join(texts.get(number, "")[:_MAX_LINE_LENGTH].rstrip() + "\n" for number in run)
    lines = highlight(text, lexer, HtmlFormatter(nowrap=True)).split("\n")
    return zip(run, map(Markup, lines), strict=False)
