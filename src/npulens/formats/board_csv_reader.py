"""Read the CSVs of `msprof op`, of any release and chip, into Profiles."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from npulens.errors import InputError
from npulens.formats.board_columns import CHANNELS, MEASURES, Basis, Measure, Per
from npulens.formats.board_csv import BASIC_INFO, BASIC_INFO_KEY, PREFIX, kernel_kind
from npulens.formats.csv_table import CsvTable, Row
from npulens.profile import Core, Counter, Profile, Source, work
from npulens.profile.counters import L2_READ_REQUEST_BYTES
from npulens.profile.profile import kind_of_cores
from npulens.program import CoreKind, KernelKind

METRIC_KEYS = ("aic_time(us)", "aiv_time(us)", "aic_l2_cache_hit_rate(%)")
"""Every metric CSV has one of these columns."""

UNNAMED_LAUNCH = Profile(None, Source.BOARD)
_ASCEND_950_COLUMNS = (
    "aiv_vec_vf_ratio",
    "aiv_read_close_hit",
    "aiv_ub_read_bw_gm(GB/s)",
    "aiv_vec_stu_cflt_ratio",
)


def read_basic_info(table: CsvTable) -> list[Profile]:
    """A profile for each row. The profiler writes one, but people paste launches together."""
    return [_basic_profile(row) for row in table.rows]


def _basic_profile(row: Row) -> Profile:
    name, duration_us = row.text("Op Name"), row.number(BASIC_INFO_KEY)
    if row.table.has("Op Type") and row.text("Op Type") is None:  # Even a failed run has one.
        raise row.error("Op Type", "shows that this row is not a launch. Remove the row")
    failed = name is None and duration_us is None
    return Profile(
        kernel=name,
        source=Source.BOARD,
        kind=None if failed else kernel_kind(row.text("Op Type")),
        block_dim=row.integer("Block Dim"),
        duration_us=duration_us,
        clock_mhz=row.number("Current Freq"),
        rated_clock_mhz=row.number("Rated Freq"),
        failed=failed,
    )


def read_metrics(tables: Sequence[CsvTable], launch: Profile) -> Profile:
    """`launch`, which says what the ratios are relative to, with the cores of its metric CSVs."""
    rows: dict[tuple[int, CoreKind, int], list[Row]] = {}
    for table in tables:
        seen = set()
        for row in table.rows:
            place = _place(row)
            if place in seen:
                raise InputError(
                    f"{table.path}:{row.line} repeats a core. Keep each launch in a file of its own."
                )
            seen.add(place)
            rows.setdefault(place, []).append(row)
    kind = launch.kind
    notes = launch.notes
    if rows and not any(table.has("block_id") for table in tables):
        notes += ("These CSVs have one row for all cores, so they say nothing of the balance between cores.",)
    elif kind is None:
        kind = kind_of_cores(side for _, side, _ in rows)
    over_task = kind is KernelKind.MIX and _ratios_are_over_task(tables, launch.duration_us)
    if over_task and launch.duration_us is None:
        notes += (
            f"A mix kernel's ratios and bandwidths mean nothing without {BASIC_INFO}.csv, so are left out.",
        )
    notes += tuple(_gaps(tables, launch.block_dim))
    basis = Basis.of_task(launch.duration_us) if over_task else None
    columns = {(table, side): _columns(table, side) for table in tables for side in CoreKind}
    cores = []
    for (block, side, sub_block), found in rows.items():
        counters = _counters([(row, columns[row.table, side]) for row in found], PREFIX[side], basis)
        cores.append(Core(block, side, sub_block, counters))
    cores.sort(key=lambda core: core.place)
    return replace(launch, kind=kind, cores=tuple(cores), notes=notes)


def _gaps(tables: Sequence[CsvTable], block_dim: int | None) -> Iterator[str]:
    for table in (table for table in tables if table.has("block_id")):
        blocks = len({row.integer("block_id") for row in table.rows})
        if block_dim and blocks < block_dim:
            yield f"{table.path.name} has {blocks} of the {block_dim} blocks; totals cover only those."


def _place(row: Row) -> tuple[int, CoreKind, int]:
    if not row.table.has("block_id"):
        return 0, CoreKind.CUBE, 0
    block = row.integer("block_id")
    if block is None:
        raise row.error("block_id", "is not the number of a block")
    name = re.fullmatch(r"(cube|vector)(\d{1,3})", (row.text("sub_block_id") or "").lower())
    if name is None:
        raise row.error("sub_block_id", "is not the name of a core, such as cube0 or vector1")
    return block, CoreKind[name[1].upper()], int(name[2])


def _ratios_are_over_task(tables: Sequence[CsvTable], duration_us: float | None) -> bool:
    """Not on Ascend 950, nor under KernelScale. A pipe's time beside its ratio shows which."""
    task_us = Basis.of_task(duration_us).ratio_us
    lead = 0.0
    for row in (row for table in tables if table.has("aiv_scalar_time(us)") for row in table.rows):
        own_us, busy_us, ratio = (
            row.number(f"aiv_{name}") for name in ("time(us)", "scalar_time(us)", "scalar_ratio")
        )
        if task_us and own_us and busy_us and ratio:
            lead += abs(busy_us - ratio * own_us) - abs(busy_us - ratio * task_us)
    return lead > 0 if lead else not any(table.has(name) for table in tables for name in _ASCEND_950_COLUMNS)


_Columns = list[tuple[str, Measure]]


def _columns(table: CsvTable, kind: CoreKind) -> _Columns:
    spellings = ((column, each) for name, each in MEASURES.items() for column in (PREFIX[kind] + name, name))
    return [(column, measure) for column, measure in spellings if table.has(column)]


def _counters(rows: list[tuple[Row, _Columns]], prefix: str, task: Basis | None) -> dict[Counter, float]:
    """One core's, from its row in each table."""
    exact: dict[Counter, float] = {}
    relative: dict[Counter, float] = {}
    for row, columns in rows:
        basis = task or Basis.of_core(row.number(f"{prefix}time(us)"))
        for column, measure in columns:
            value = row.integer(column) if measure.whole else row.number(column)
            size = basis.size_of(measure.unit)
            if value is not None and size is not None:
                (relative if isinstance(measure.unit, Per) else exact)[measure.counter] = value * size
        exact |= _l2_counters(row, prefix)
    counters = relative | exact
    for row, _ in rows:
        if row.table.has(f"{prefix}read_close_hit"):
            counters |= _l2_bytes_by_rate(row, prefix, counters)
    return counters | work.cube_operations(counters)


def _l2_counters(row: Row, prefix: str) -> dict[Counter, float]:
    counters: dict[Counter, float] = {}
    for counter, names in CHANNELS.items():
        if (requests := _total(row, (prefix + name for name in names))) is not None:
            counters[counter] = requests * L2_READ_REQUEST_BYTES
    if row.table.has(f"{prefix}read_close_hit"):  # Ascend 950, whose requests have no published size.
        stems = [f"{prefix}{access}_{reach}_" for access in ("read", "write") for reach in ("close", "far")]
        hits = _total(row, (stem + "hit" for stem in stems))
        others = _total(row, (stem + outcome for stem in stems for outcome in ("miss", "victim")))
        if hits is not None and others is not None and hits + others:
            counters[Counter.L2_HIT_PERCENT] = 100 * hits / (hits + others)
    return counters


def _l2_bytes_by_rate(row: Row, prefix: str, counters: Mapping[Counter, float]) -> dict[Counter, float]:
    """On Ascend 950, where a prediction has the rates but cannot tell close requests from far ones."""
    found = {}
    for access in ("READ", "WRITE"):
        moved = counters.get(Counter[f"GM_{access}_BYTES"])
        percent = row.number(f"{prefix}{access.lower()}_hit_rate(%)")
        if moved is not None and (percent is not None or not moved):
            found[Counter[f"L2_{access}_HIT_BYTES"]] = hits = moved * min(percent or 0, 100) / 100
            found[Counter[f"L2_{access}_MISS_BYTES"]] = moved - hits
    return found


def _total(row: Row, columns: Iterable[str]) -> int | None:
    counts = [row.integer(column) for column in columns]
    return None if None in counts else sum(filter(None, counts))
