"""The simulator's two tables for each core: `<core>_instr_exe.csv` and `<core>_code_exe.csv`."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from npulens.formats.csv_table import Row, as_text, read_table
from npulens.formats.trace_dialect import lane_name, parse_frame
from npulens.profile.totals import CoreTotals, Instruction, Total
from npulens.program import Frame

INSTRUCTION_TABLE = "instr_exe"
LINE_TABLE = "code_exe"

_TOTAL_COLUMNS = ("call_count", "cycles", "running_time(us)")
_INSTRUCTION_COLUMNS = ("instr", "addr", "pipe", *_TOTAL_COLUMNS, "detail")
_LINE_COLUMNS = ("code", *_TOTAL_COLUMNS)

Key = TypeVar("Key")


def write_tables(folder: Path, core: str, totals: CoreTotals, stamp: str = "") -> None:
    """The tables of one launch among several carry a time `stamp` in their names."""
    instructions = (
        f"{_cell(each.name)},{each.address},{each.lane},{_figures(total)},{_quoted(each.detail)}"
        for each, total in _by_cycles(totals.instructions)
    )
    lines = (f"{_cell(at.place)},{_figures(total)}" for at, total in _by_cycles(totals.lines))
    _write(folder / f"{core}_{INSTRUCTION_TABLE}{stamp}.csv", _INSTRUCTION_COLUMNS, instructions)
    _write(folder / f"{core}_{LINE_TABLE}{stamp}.csv", _LINE_COLUMNS, lines)


def read_instructions(path: Path) -> dict[Instruction, Total]:
    instructions = {}
    for row in read_table(path, *_INSTRUCTION_COLUMNS[:-1]).rows:
        name, lane = _required(row, "instr").upper(), lane_name(_required(row, "pipe"))
        instructions[Instruction(_address(row), name, lane, row.text("detail") or "")] = _total(row)
    return instructions


def read_lines(path: Path) -> dict[Frame, Total]:
    lines = {}
    for row in read_table(path, *_LINE_COLUMNS).rows:
        frame = parse_frame(_required(row, "code"))
        if frame is None:
            raise row.error("code", "is not a path and a line, such as add.cpp:12")
        lines[frame] = _total(row)
    return lines


def _by_cycles(totals: Mapping[Key, Total]) -> list[tuple[Key, Total]]:
    return sorted(totals.items(), key=lambda item: -item[1].cycles)


def _figures(total: Total) -> str:
    return f"{total.calls},{total.cycles},{total.running_us:.6f}"


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _cell(text: str) -> str:
    text = as_text(text)
    return _quoted(text) if re.search(r'[",;\t\r\n]', text) else text


def _write(path: Path, columns: tuple[str, ...], rows: Iterable[str]) -> None:
    path.write_text("".join(f"{row}\n" for row in (",".join(columns), *rows)), encoding="utf-8")


def _required(row: Row, column: str) -> str:
    text = row.text(column)
    if text is None:
        raise row.error(column, "needs a value")
    return text


def _address(row: Row) -> int:
    """In hex until 2025, then in decimal."""
    text = _required(row, "addr").lower()
    return int(text, 16) if re.fullmatch(r"0x[0-9a-f]+", text) else row.integer("addr") or 0


def _total(row: Row) -> Total:
    for column in _TOTAL_COLUMNS:
        _required(row, column)
    calls, cycles, running = _TOTAL_COLUMNS
    return Total(row.integer(calls) or 0, row.integer(cycles) or 0, row.number(running) or 0)
