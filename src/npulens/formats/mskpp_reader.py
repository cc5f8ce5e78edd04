"""Read msKPP's Pipe_statistic.csv and Instruction_statistic.csv into a Profile.

A pipe's row is named `PIPE-MTE2`, or `aic0-PIPE-MTE2` where the model names its cores.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from npulens.formats.csv_table import CsvTable, Row
from npulens.profile import BUSY, Core, Counter, HotInstruction, Profile, Source
from npulens.program import CoreKind, Pipe

PIPE_SIGNATURE = ("Pipe", "Duration(us)")
INSTRUCTION_SIGNATURE = ("Instruction", "Duration(us)")

_DURATION = "Duration(us)"
_PIPE_ROW = re.compile(r"(?:(?P<core>.+)-)?(?:PIPE-(?P<pipe>\w+)|(?P<register_unit>RVEC\w+))")
_CORE_NAME = re.compile(r"AI(?P<unit>[CV])(?P<number>\d{1,6})")
_CUBE_PIPES = {BUSY[pipe] for pipe in (Pipe.M, Pipe.MTE1, Pipe.FIX)}
_GM_TRAFFIC = {
    Pipe.MTE2: Counter.GM_READ_BYTES,
    Pipe.MTE3: Counter.GM_WRITE_BYTES,
    Pipe.FIX: Counter.GM_WRITE_BYTES,
}


def read_mskpp(tables: Sequence[CsvTable]) -> Profile:
    pipes = [row for table in tables if table.has("Pipe") for row in table.rows]
    totals = [row for row in pipes if _is_total(row)]
    known = {row: place for row in pipes if (place := _place(row))}
    instructions = [
        HotInstruction(name, time_us)
        for table in tables
        for row in table.rows
        if (name := row.text("Instruction")) and (time_us := row.number(_DURATION)) is not None
    ]
    return Profile(
        kernel=None,
        source=Source.MSKPP,
        duration_us=totals[0].number(_DURATION) if totals else None,
        cores=_cores(known),
        notes=tuple(
            f"{row.table.path.name}:{row.line} is left out: it names no known pipe."
            for row in pipes
            if not _is_total(row) and row not in known
        ),
        instructions=tuple(sorted(instructions, key=lambda each: -each.time_us)),
    )


def _is_total(row: Row) -> bool:
    return (row.text("Pipe") or "").lower() == "total"


def _place(row: Row) -> tuple[str, Pipe] | None:
    """The core's name, which may be empty, and the pipe."""
    name = _PIPE_ROW.fullmatch((row.text("Pipe") or "").upper())
    pipe = name and (Pipe.V if name["register_unit"] else Pipe.__members__.get(name["pipe"]))
    return None if name is None or pipe is None or pipe not in BUSY else (name["core"] or "", pipe)


def _cores(rows: Mapping[Row, tuple[str, Pipe]]) -> tuple[Core, ...]:
    by_name: dict[str, dict[Counter, float]] = defaultdict(dict)
    for row, (core_name, pipe) in rows.items():
        counters = by_name[core_name]
        if (time_us := row.number(_DURATION)) is not None:  # Register units work side by side.
            counters[BUSY[pipe]] = max(time_us, counters.get(BUSY[pipe], 0))
        if pipe in _GM_TRAFFIC and (moved := row.integer("Size(B)")) is not None:
            counters[_GM_TRAFFIC[pipe]] = counters.get(_GM_TRAFFIC[pipe], 0) + moved
    cores = (_core(name, position, counters) for position, (name, counters) in enumerate(by_name.items()))
    return tuple(sorted(cores, key=lambda core: core.place))


def _core(name: str, position: int, counters: dict[Counter, float]) -> Core:
    if named := _CORE_NAME.fullmatch(name):
        return Core(
            int(named["number"]), CoreKind.CUBE if named["unit"] == "C" else CoreKind.VECTOR, 0, counters
        )
    return Core(position, CoreKind.VECTOR if _CUBE_PIPES.isdisjoint(counters) else CoreKind.CUBE, 0, counters)
