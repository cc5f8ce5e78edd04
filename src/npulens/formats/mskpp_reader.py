"""Read msKPP's Pipe_statistic.csv and Instruction_statistic.csv into a Profile.

A pipe's row is named `PIPE-MTE2`, or `aic0-PIPE-MTE2` where the model names its cores.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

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
    totals = [row for row in pipes if (row.text("Pipe") or "").lower() == "total"]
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
        cores=_cores([row for row in pipes if row not in totals]),
        instructions=tuple(sorted(instructions, key=lambda each: -each.time_us)),
    )


def _cores(rows: Sequence[Row]) -> tuple[Core, ...]:
    by_name: dict[str, dict[Counter, float]] = defaultdict(dict)
    for row in rows:
        name = _PIPE_ROW.fullmatch((row.text("Pipe") or "").upper())
        pipe = name and (Pipe.V if name["register_unit"] else Pipe.__members__.get(name["pipe"]))
        if name is None or pipe is None or pipe not in BUSY:
            continue
        counters = by_name[name["core"] or ""]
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
