"""Read a Profile from the blocks of a board's visualize_data.bin, for when the CSVs are not at hand."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from msgspec import Struct

from npulens.formats import board_bin_layout as layout
from npulens.formats.board_csv import kernel_kind
from npulens.formats.csv_table import MAX_NUMBER
from npulens.formats.visualize_bin import Block, BlockType
from npulens.profile import BUSY, WAITING, Core, Counter, Profile, Source, work
from npulens.profile.counters import ISSUED, PIPES_OF
from npulens.program import CoreKind, KernelKind

T = TypeVar("T")
Cell = str | float | None
"""A number, often spelled as a string; or a word for a missing one."""

_Place = tuple[int, CoreKind, int]
_Counters = dict[Counter, float]
_BLOCK_NUMBERS = 256
_MIX_CORES = {"cube0": (CoreKind.CUBE, 0), "vector0": (CoreKind.VECTOR, 0), "vector1": (CoreKind.VECTOR, 1)}


class _Row(Struct):
    value: list[Cell]
    name: str = ""


class _Table(Struct):
    row: list[_Row] = []
    table_name: str = ""


class _Details(Struct):
    name: str = ""
    soc: str = ""
    op_type: str = ""
    duration: Cell = None
    block_dim: Cell = None
    cur_freq: Cell = None
    rated_freq: Cell = None
    advice: list[str] = []
    block_detail: _Table | None = None
    mix_block_detail: _Table | None = None


class _Figure(Struct):
    block_id: int
    block_type: str
    name: str
    value: Cell = None
    origin_value: Cell = None


class _Compute(Struct):
    subblock_detail: list[_Figure] = []


class _Unit(Struct):
    total_cycles: Cell = None


class _Diagram(Struct, rename={"cube": "Cube", "vector": "Vector", "vector1": "Vector1"}):
    core_no: int
    soc: str = ""
    cube: _Unit | None = None
    vector: _Unit | None = None
    vector1: _Unit | None = None


class _Diagrams(Struct):
    core_memory_map: list[_Diagram] = []


class _BlockTables(Struct):
    block_id: int
    table_detail: list[_Table] = []


class _MemoryTables(Struct):
    table_per_block: list[_BlockTables] = []


def read_board_blocks(blocks: Sequence[Block]) -> Profile | None:
    """None if they hold no details block, as the simulator's do not."""
    by_type = {block.type: block for block in reversed(blocks)}

    def document(block_type: BlockType, shape: type[T]) -> T:
        return by_type[block_type].decode(shape) if block_type in by_type else shape()

    if BlockType.DETAILS not in by_type:
        return None
    details = document(BlockType.DETAILS, _Details)
    duration_us = _number(details.duration) or None
    if not details.name and duration_us is None:
        return Profile(None, Source.BOARD, failed=True)
    kind = kernel_kind(details.op_type)
    cores = dict(_timed_cores(details))
    diagrams = document(BlockType.MEMORY_DIAGRAM, _Diagrams)
    _add_cycles(cores, diagrams)
    clock_mhz = _number(details.cur_freq) or _implied_clock_mhz(cores.values())
    if clock_mhz:
        _add_chart(cores, document(BlockType.COMPUTE_CHART, _Compute), clock_mhz)
        _add_compute_table(cores, document(BlockType.COMPUTE_TABLE, _Compute), clock_mhz)
        tables = document(BlockType.MEMORY_TABLES, _MemoryTables)
        _add_memory_tables(cores, tables, clock_mhz, kind is KernelKind.MIX, _traffic_of(details, diagrams))
    block_dim = _number(details.block_dim)
    found = (Core(*place, counters | work.cube_operations(counters)) for place, counters in cores.items())
    return Profile(
        kernel=details.name or None,
        source=Source.NPULENS if _is_predicted(details) else Source.BOARD,
        soc=details.soc or None,
        kind=kind,
        block_dim=None if block_dim is None else int(block_dim),
        duration_us=duration_us and round(duration_us, 6),
        clock_mhz=clock_mhz,
        rated_clock_mhz=_number(details.rated_freq),
        cores=tuple(sorted(found, key=lambda core: core.place)),
    )


def _is_predicted(details: _Details) -> bool:
    return layout.PREDICTED_MARK in details.advice


def _traffic_of(details: _Details, diagrams: _Diagrams) -> layout.Traffic | None:
    """None for a chip whose requests are of sizes that are not known."""
    if any(each.soc == "910A5" for each in diagrams.core_memory_map):
        return layout.TRAFFIC["910A5"]
    known = details.soc.lower().startswith(("ascend910b", "ascend910_93")) or _is_predicted(details)
    return layout.TRAFFIC["910B"] if known else None


def _number(cell: Cell) -> float | None:
    try:
        value = float("nan" if cell is None else cell)
    except ValueError:
        return None
    return round(value, 12) if 0 <= value < MAX_NUMBER else None


def _put(counters: _Counters, counter: Counter | None, cells: Sequence[Cell], scale: float = 1) -> None:
    """Store the first of `cells`, if there is one and it is a number."""
    if counter and cells and (value := _number(cells[0])) is not None:
        counters[counter] = value * scale


def _core_of(name: str) -> tuple[CoreKind, int]:
    return _MIX_CORES.get(name) or (CoreKind.VECTOR if name == "vector" else CoreKind.CUBE, 0)


def _unwrapped(numbers: Iterable[int]) -> Iterator[int]:
    """The vendor's block numbers start again from 0 after 255."""
    previous = offset = 0
    for number in numbers:
        offset += _BLOCK_NUMBERS * (previous == _BLOCK_NUMBERS - 1 and number == 0)
        previous = number
        yield number + offset


def _timed_cores(details: _Details) -> Iterator[tuple[_Place, _Counters]]:
    mix = details.op_type == "mix" and details.mix_block_detail
    for row in (mix or details.block_detail or _Table()).row:
        times = dict(
            zip(_MIX_CORES if mix else map(str, row.value[1:2]), row.value[1 if mix else 2 :], strict=False)
        )
        for name, cell in times.items():
            block, time_us = _number(row.value[0]), _number(cell)
            if block is not None and time_us is not None:
                yield (int(block), *_core_of(name)), {Counter.TIME_US: time_us}


def _add_cycles(cores: dict[_Place, _Counters], diagrams: _Diagrams) -> None:
    entries = diagrams.core_memory_map
    for block, entry in zip(_unwrapped(each.core_no for each in entries), entries, strict=True):
        for core, unit in zip(_MIX_CORES.values(), (entry.cube, entry.vector, entry.vector1), strict=True):
            if unit and (block, *core) in cores:
                _put(cores[block, core[0], core[1]], Counter.CYCLES, [unit.total_cycles])


def _implied_clock_mhz(cores: Iterable[_Counters]) -> float | None:
    timed = (each for each in cores if each[Counter.TIME_US] and each.get(Counter.CYCLES))
    return next((round(each[Counter.CYCLES] / each[Counter.TIME_US], 0) for each in timed), None)


def _figures(
    cores: dict[_Place, _Counters], compute: _Compute
) -> Iterator[tuple[_Counters, dict[str, _Figure]]]:
    """Each core's counters, with its figures by name."""
    figures = compute.subblock_detail
    by_core: dict[_Place, dict[str, _Figure]] = defaultdict(dict)
    for block, figure in zip(_unwrapped(each.block_id for each in figures), figures, strict=True):
        by_core[(block, *_core_of(figure.block_type))][figure.name] = figure
    return ((cores[place], named) for place, named in by_core.items() if place in cores)


def _add_chart(cores: dict[_Place, _Counters], chart: _Compute, clock_mhz: float) -> None:
    bars = layout.CUBE_CHART | {layout.VECTOR_CHART + digit: Counter.VECTOR_US for digit in ("", "0", "1")}
    for counters, figures in _figures(cores, chart):
        for name, figure in figures.items():
            _put(counters, bars.get(name), [figure.origin_value], 1 / clock_mhz)


def _add_compute_table(cores: dict[_Place, _Counters], table: _Compute, clock_mhz: float) -> None:
    for counters, figures in _figures(cores, table):
        repeats: _Counters = {}
        for name, figure in figures.items():
            _put(counters, layout.MMAD_ROWS.get(name), [figure.value])
            _put(counters, layout.CONFLICT_ROWS.get(name), [figure.value], 1 / clock_mhz)
            _put(repeats, layout.REPEAT_ROWS.get(name), [figure.value])
        if len(repeats) == len(work.LANES) and Counter.VECTOR_US in counters:
            counters |= work.vector_counters(repeats, counters[Counter.VECTOR_US])


def _add_memory_tables(
    cores: dict[_Place, _Counters],
    tables: _MemoryTables,
    clock_mhz: float,
    mix: bool,
    traffic: layout.Traffic | None,
) -> None:
    entries = tables.table_per_block
    for block, entry in zip(_unwrapped(each.block_id for each in entries), entries, strict=True):
        # Older releases say HBM for GM.
        cells: dict[tuple[str, str], list[Cell]] = defaultdict(list)
        for table in entry.table_detail:
            for row in table.row:
                cells[table.table_name.replace("HBM", "GM"), row.name.replace("HBM", "GM")] = row.value
        present = [core for core in _MIX_CORES.values() if (block, *core) in cores]
        for kind, sub_block in present:
            counters = cores[block, kind, sub_block]
            for name, pipe in layout.PIPE_ROWS.items():
                if pipe in PIPES_OF[kind]:
                    values = cells[layout.pipe_table_name(kind, sub_block, mix), name]
                    _put(counters, ISSUED.get(pipe), values)
                    _put(counters, BUSY[pipe], values[1:], 1 / clock_mhz)
                    _put(counters, WAITING[pipe], values[2:], 1 / clock_mhz)
            if traffic:
                _add_traffic(counters, cells, traffic, kind, sub_block if mix else None)
        if present and traffic:  # L2 is counted for the whole block; its first core keeps the totals.
            counters = cores[(block, *present[0])]
            for name, (hits, misses) in layout.CACHE_ROWS.items():
                size = traffic.request_bytes[hits]
                _put(counters, hits, cells["Cache", name], size)
                _put(counters, misses, cells["Cache", name][1:], size)


def _add_traffic(
    counters: _Counters,
    cells: dict[tuple[str, str], list[Cell]],
    traffic: layout.Traffic,
    kind: CoreKind,
    mix_core: int | None,
) -> None:
    for table in (each for each in traffic.tables if each.kind == kind):
        name = table.name if mix_core is None else table.mix_name.format(mix_core)
        for row, counter in table.rows.items():
            if counter:
                _put(counters, counter, cells[name, row], traffic.request_bytes[counter])
