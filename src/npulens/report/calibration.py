"""What `calibrate` gives back, and how it is shown."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from rich.console import RenderableType
from rich.text import Text

from npulens.phrases import counted
from npulens.report.json_document import json_line
from npulens.report.terminal import grid, indented, make_console, plain, show
from npulens.report.wording import microseconds


@dataclass(frozen=True)
class CaseErrors:
    """Of the predicted Task Duration, against the board's."""

    name: str
    measured_us: float
    before_percent: float
    fitted_percent: float
    left_out_percent: float | None
    """After a fit that did not see its group: the better guide to a new kernel."""


@dataclass(frozen=True)
class FittedValue:
    name: str
    before: float
    after: float
    determined: bool


@dataclass(frozen=True)
class Calibration:
    soc: str
    chip_file: Path
    cases: tuple[CaseErrors, ...]
    parameters: tuple[FittedValue, ...]


def calibration_json(calibration: Calibration) -> bytes:
    return json_line(vars(calibration))


def print_calibration(calibration: Calibration) -> None:
    show(make_console(), _parts(calibration))


def _parts(calibration: Calibration) -> Iterator[RenderableType]:
    yield plain(
        f"Error of Task Duration on {counted(len(calibration.cases), 'case')}, from {calibration.soc}", "bold"
    )
    errors = [(case.before_percent, case.fitted_percent, case.left_out_percent) for case in calibration.cases]
    rows = [[Text(title, "dim") for title in ("case", "board", "before", "fitted", "left out")]]
    for case, own in zip(calibration.cases, errors, strict=True):
        cells = ("NA" if each is None else f"{each:+.1f}%" for each in own)
        rows.append([plain(text) for text in (case.name, microseconds(case.measured_us), *cells)])
    means = (
        "NA" if None in column else f"{fmean(map(abs, column)):.1f}%" for column in zip(*errors, strict=True)
    )
    yield indented(grid([*rows, [Text(text, "bold") for text in ("mean", "", *means)]], "lrrrr"))

    if determined := [each for each in calibration.parameters if each.determined]:
        yield Text("\nParameters", "bold")
        cells_of = ((each.name, f"{each.before:g}", "->", f"{each.after:g}") for each in determined)
        yield indented(grid(([Text(cell) for cell in cells] for cells in cells_of), "lrll"))
    if loose := [each.name for each in calibration.parameters if not each.determined]:
        yield Text("\nWarning: ", "yellow") + Text(
            "the cases cannot determine these, so their values rest on the old ones:"
        )
        yield indented(Text(", ".join(loose)))
    yield plain(f"\nWrote {calibration.chip_file}. Use it with --chip.")
