"""Write msKPP's two statistics tables, and read the profiler's CSV that the pipe table is compared with."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from npulens.errors import InputError
from npulens.formats.csv_table import as_text, find_table
from npulens.profile.model_statistics import Statistic, total_of
from npulens.program import CoreKind

TOTAL = "Total"
_EMPTY = "-"

_PREFIXES = {"": None, "aic_": CoreKind.CUBE, "aiv_": CoreKind.VECTOR}
_UNITS = {
    "mac": "M",
    "cube": "M",
    "vec": "V",
    "mte1": "MTE1",
    "mte2": "MTE2",
    "mte3": "MTE3",
    "fixpipe": "FIX",
}
_MEASURED_COLUMNS: dict[str, tuple[str, CoreKind | None]] = {
    **{f"{core}_time(us)": (TOTAL, None) for core in ("aicore", "aiv", "aic")},
    **{
        f"{prefix}{unit}_time(us)": (f"PIPE-{pipe}", kind)
        for prefix, kind in _PREFIXES.items()
        for unit, pipe in _UNITS.items()
    },
}

Measured = Mapping[str, float]
"""One row of a profiler's table: microseconds by column."""


def read_measured(path: Path) -> list[Measured]:
    """The rows that have any time in them, apart from a spreadsheet's total."""
    try:
        table = find_table(path, *([column] for column in _MEASURED_COLUMNS))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if table is None:
        raise InputError(f"{path} has no column of pipe times, such as aicore_time(us) or aiv_vec_time(us).")
    tasks = [row for row in table.rows if row.cells[0].strip().casefold() != TOTAL.casefold()]
    rows = [{name: time for name in _MEASURED_COLUMNS if (time := row.number(name))} for row in tasks]
    if not any(rows):
        raise InputError(f"{path} has no row with a pipe time above zero.")
    return [row for row in rows if row]


def write_pipe_table(
    file: BinaryIO,
    pipes: Mapping[str, Statistic],
    duration_us: float,
    measured: Sequence[Measured],
    core_kinds: Mapping[str, CoreKind],
) -> None:
    total = total_of(pipes.values())
    total = replace(
        total, duration_us=duration_us, size_bytes=total.size_bytes or 0, operations=total.operations or 0
    )
    rows = []
    for name, statistic in {TOTAL: total, **pipes}.items():
        row = {"Pipe": name, **_cells(statistic)}
        for number, times in enumerate(measured):
            time_us = _measured_us(times, name, core_kinds)
            row[f"ProfDuration(us)_{number}"] = round(time_us, 4) or None
            ratio = time_us / statistic.duration_us if time_us and statistic.duration_us else None
            row[f"ProfRatio_{number}"] = ratio and round(ratio, 4)
        rows.append(row)
    _write(file, list(rows[0]), rows)


def write_instruction_table(file: BinaryIO, instructions: Mapping[str, Statistic]) -> None:
    rows = [{"Instruction": as_text(name), **_cells(statistic)} for name, statistic in instructions.items()]
    used = [column for column in ("Size(B)", "Ops") if any(row[column] is not None for row in rows)]
    _write(file, ["Instruction", "Duration(us)", "Cycle", *used], rows)


def _cells(statistic: Statistic) -> dict[str, object]:
    return {
        "Duration(us)": round(float(statistic.duration_us), 4),
        "Cycle": statistic.cycles,
        "Size(B)": statistic.size_bytes,
        "Ops": statistic.operations,
    }


def _measured_us(times: Measured, title: str, core_kinds: Mapping[str, CoreKind]) -> float:
    """Cube and vector cores run side by side. A pipe outside any Core stands for that pipe of both."""
    core, _, lane = title.partition("-")
    kind = core_kinds.get(core) if lane.startswith(("PIPE-", "RVEC")) else None
    found = []
    for column, time_us in times.items():
        pipe, column_kind = _MEASURED_COLUMNS[column]
        if pipe == (title if kind is None else lane) and (kind is None or column_kind in (None, kind)):
            found.append(time_us)
    return max(found, default=0) if title == TOTAL else sum(found)


def _write(file: BinaryIO, columns: list[str], rows: Sequence[Mapping[str, object]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(columns)
    writer.writerows([_EMPTY if row[column] is None else row[column] for column in columns] for row in rows)
    file.write(text.getvalue().encode())
