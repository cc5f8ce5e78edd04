"""One operator at several sizes: the values, their table, and their JSON."""

from dataclasses import dataclass
from pathlib import Path

from rich.text import Text

from npulens.report.json_document import json_line, result_fields
from npulens.report.result import Launch, Result
from npulens.report.terminal import finding_parts, grid, indented, make_console, plain, show
from npulens.report.wording import microseconds


@dataclass(frozen=True)
class Point:
    size: int
    result: Result

    @property
    def launch(self) -> Launch:
        return self.result.launches[0]


@dataclass(frozen=True)
class Sweep:
    name: str
    """Of the size that varies."""
    points: tuple[Point, ...]
    folder: Path

    @property
    def exit_status(self) -> int:
        return max(point.result.exit_status for point in self.points)

    @property
    def title(self) -> str:
        return f"{self.points[0].launch.kernel or 'The operator'} on {self.points[0].launch.soc}"

    def table(self) -> list[list[str]]:
        rows = [[self.name, "blocks", "duration", "first finding"]]
        for point in self.points:
            launch = point.launch
            duration = "failed" if launch.duration_us is None else microseconds(launch.duration_us)
            rule = launch.findings[0].rule if launch.findings else ""
            rows.append([str(point.size), str(launch.block_dim or ""), duration, rule])
        return rows


def print_sweep(sweep: Sweep) -> None:
    titles, *rows = sweep.table()
    cells = [[plain(title, "dim") for title in titles], *([plain(cell) for cell in row] for row in rows)]
    longest_us = max(point.launch.duration_us or 0 for point in sweep.points) or 1
    bars = (round(30 * (point.launch.duration_us or 0) / longest_us) for point in sweep.points)
    for row, length in zip(cells, [0, *bars], strict=True):
        row.insert(3, Text("#" * length, "cyan"))
    faulty = next((point.result for point in sweep.points if point.result.exit_status), Result(()))
    parts = [
        plain(f"{sweep.title}, predicted", "bold"),
        indented(grid(cells, "rrrll")),
        *finding_parts(faulty),
    ]
    show(make_console(), [*parts, plain(f"\nProfiles and plot: {sweep.folder}", "dim")])


def sweep_json(sweep: Sweep) -> bytes:
    runs = [{"params": {sweep.name: each.size}, **result_fields(each.result)} for each in sweep.points]
    return json_line({"predicted": True, "folder": sweep.folder, "runs": runs})
