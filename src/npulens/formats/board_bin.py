"""Write the blocks that `msprof op` puts in visualize_data.bin. The viewer wants most numbers as strings."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from npulens.formats import board_bin_layout as layout
from npulens.formats.board_columns import Measure, Per
from npulens.formats.board_csv import MISSING, cell, facts_of, mix_block_dim, op_type
from npulens.formats.visualize_bin import Block, BlockType
from npulens.profile import BUSY, WAITING, Core, Counter, Profile, work
from npulens.profile.bottleneck import UNEVEN, balances, verdict_of
from npulens.profile.counters import ISSUED, PIPES_OF
from npulens.profile.roofline import GIB, Level, Roof, link_peak_gib_per_s, roofline_of
from npulens.program import CoreKind, KernelKind

Json = dict[str, Any]

MAX_BLOCKS = 256
"""The viewer keeps a block's number in eight bits, so its per-block pages cover this many."""

_US, _INSTRUCTIONS, _BYTES, _PERCENT = range(4)
_LOW_COMPUTE = 0.2


def board_blocks(profile: Profile) -> list[Block]:
    blocks = [list(cores) for _, cores in groupby(profile.cores, key=lambda core: core.block)]
    shown = blocks[:MAX_BLOCKS]
    cores = [core for block in shown for core in block]
    documents = {
        BlockType.DETAILS: _details(profile, blocks),
        BlockType.COMPUTE_CHART: _by_core([row for core in cores for row in _chart_rows(profile, core)]),
        BlockType.COMPUTE_TABLE: _by_core([row for core in cores for row in _table_rows(profile, core)]),
        BlockType.MEMORY_DIAGRAM: {"core_memory_map": [_diagram(profile, block) for block in shown]},
        BlockType.MEMORY_TABLES: {"table_per_block": [_memory_tables(profile, block) for block in shown]},
        BlockType.CORE_BALANCE: _core_balance(profile, shown),
        BlockType.ROOFLINE: _rooflines(profile),
    }
    return [Block.of_json(block_type, document) for block_type, document in documents.items()]


def _count(value: float | None) -> str:
    return cell(None if value is None else round(value))


def _cycles(profile: Profile, core: Core, counter: Counter) -> int | None:
    time_us = core.counters.get(counter)
    return None if time_us is None or not profile.clock_mhz else round(time_us * profile.clock_mhz)


def _percent(core: Core, counter: Counter) -> float:
    """Of the core's own time, in a mix kernel too."""
    time_us = core.counters.get(Counter.TIME_US)
    return 100 * core.counters.get(counter, 0) / time_us if time_us else 0.0


def _details(profile: Profile, blocks: Sequence[list[Core]]) -> Json:
    def time_of(core: Core) -> str:
        return cell(core.counters.get(Counter.TIME_US))

    if profile.kind is KernelKind.MIX:
        key, names = "mix_block_detail", ("cube0", "vector0", "vector1")
        head = ["Block ID", *(f"{name.title()} Duration (\u03bcs)" for name in names)]
        times = [{core.name: time_of(core) for core in block} for block in blocks]
        rows = [
            [str(block[0].block), *(each.get(name, MISSING) for name in names)]
            for block, each in zip(blocks, times, strict=True)
        ]
    else:
        key, head = "block_detail", ["Block ID", "Core Type", "Duration (\u03bcs)"]
        rows = [[str(core.block), op_type(profile), time_of(core)] for core in profile.cores]
    return {
        "advice": [layout.PREDICTED_MARK] if profile.predicted else [],
        key: {"head_name": head, "row": [{"value": row} for row in rows], "size": [len(rows) + 1, len(head)]},
        "block_dim": _count(profile.block_dim),
        "cur_freq": _count(profile.clock_mhz),
        "device_id": "0",
        "duration": profile.duration_us or 0.0,
        "mix_block_dim": str(mix_block_dim(profile) or ""),
        "name": profile.kernel or "",
        "op_type": op_type(profile),
        "pid": MISSING,
        "rated_freq": _count(profile.rated_clock_mhz),
        "soc": profile.soc or "",
    }


def _by_core(rows: list[Json]) -> Json:
    return {"advice": [], "subblock_detail": rows}


def _core_row(profile: Profile, core: Core, name: str, unit: int, value: object) -> Json:
    block_type = core.name if profile.kind is KernelKind.MIX else op_type(profile)
    return {"block_id": str(core.block), "block_type": block_type, "name": name, "unit": unit, "value": value}


def _chart_rows(profile: Profile, core: Core) -> Iterator[Json]:
    vector_name = layout.VECTOR_CHART + (str(core.sub_block) if profile.kind is KernelKind.MIX else "")
    bars = layout.CUBE_CHART if core.kind == CoreKind.CUBE else {vector_name: Counter.VECTOR_US}
    for name, counter in bars.items():
        if (cycles := _cycles(profile, core, counter)) is not None:
            row = _core_row(profile, core, name, _PERCENT, round(_percent(core, counter), 2))
            yield row | {"origin_value": float(cycles)}


def _table_rows(profile: Profile, core: Core) -> Iterator[Json]:
    counters = core.counters
    rows: list[tuple[str, int, float | None]]
    if core.kind == CoreKind.CUBE:
        mmads = {name: counters[counter] for name, counter in layout.MMAD_ROWS.items() if counter in counters}
        rows = [
            ("Cube All Active", _INSTRUCTIONS, sum(mmads.values()) if mmads else None),
            *((name, _INSTRUCTIONS, mmads.get(name)) for name in layout.MMAD_ROWS),
            ("Cube Compute Data Size", _BYTES, counters.get(Counter.CUBE_OPERATIONS)),
        ]
    else:
        repeats = work.vector_repeats(counters)
        typed = [
            count * work.LANES[each] for each, count in repeats.items() if each != Counter.VECTOR_MISC_US
        ]
        rows = [
            ("Vector All Active", _INSTRUCTIONS, sum(repeats.values()) if repeats else None),
            *((name, _INSTRUCTIONS, repeats.get(share)) for name, share in layout.REPEAT_ROWS.items()),
            ("Vector Fusion", _INSTRUCTIONS, None),
            ("Vector DB Para", _INSTRUCTIONS, None),
            *(
                (name, _INSTRUCTIONS, _cycles(profile, core, each))
                for name, each in layout.CONFLICT_ROWS.items()
            ),
            ("Vector VALU Resource Conflict Block", _INSTRUCTIONS, None),
            ("Vector MTE Urgent Request Block", _INSTRUCTIONS, None),
            ("Vector Wait", _US, counters.get(Counter.VECTOR_WAIT_US)),
            ("Vector Compute Data Size", _BYTES, sum(typed) if typed else None),
        ]
    return (_core_row(profile, core, name, unit, _count(value)) for name, unit, value in rows)


def _request_bytes(profile: Profile, counter: Counter) -> int:
    return layout.TRAFFIC[profile.profiler].request_bytes[counter]


def _traffic(profile: Profile, core: Core, counter: Counter | None) -> list[str]:
    """Requests, GiB/s, and the percentage of the peak."""
    if counter is None or counter not in core.counters:
        return [MISSING] * 3
    moved = core.counters[counter]
    bandwidth, percent = facts_of(profile, core).measure(Measure(counter, Per.GIB_PER_S)), None
    if counter in layout.WITH_PEAK and profile.duration_us:
        bandwidth = moved / GIB / profile.duration_us * 1e6
        if profile.limits and (peak := link_peak_gib_per_s(profile.limits, counter)):
            percent = 100 * min(bandwidth / peak, 1.0)
    return [_count(moved / _request_bytes(profile, counter)), cell(bandwidth), cell(percent)]


def _cache_rows(profile: Profile, block: list[Core]) -> dict[str, list[str]]:
    """Hits, misses, requests and hit rate, over the cores of a block."""
    counts = {
        name: [
            round(sum(core.counters[each] for core in block) / _request_bytes(profile, hits))
            for each in (hits, misses)
        ]
        for name, (hits, misses) in layout.CACHE_ROWS.items()
        if all(hits in core.counters and misses in core.counters for core in block)
    }
    if len(counts) == len(layout.CACHE_ROWS):
        counts["L2 Cache Total"] = [sum(pair) for pair in zip(*counts.values(), strict=True)]
    rows = {name: [MISSING] * 4 for name in (*layout.CACHE_ROWS, "L2 Cache Total", "iCache Total")}
    for name, (hit, miss) in counts.items():
        rows[name] = [str(hit), str(miss), str(hit + miss), cell(100 * hit / (hit + miss or 1))]
    return rows


def _diagram(profile: Profile, block: list[Core]) -> Json:
    cache = _cache_rows(profile, block)
    span_us = facts_of(profile, block[0]).basis.bandwidth_us
    arrows = []
    for path, row, column in ((0, "L2 Cache Read", 1), (1, "L2 Cache Write", 2)):
        requests, size = cache[row][column], _request_bytes(profile, layout.CACHE_ROWS[row][0])
        bandwidth = int(requests) * size / GIB / span_us * 1e6 if span_us and requests != MISSING else None
        arrows.append((path, [requests, cell(bandwidth), MISSING]))
    units, advice = {}, []
    for core in block:
        paths = layout.TRAFFIC[profile.profiler].paths_of(core.kind, core.sub_block)
        arrows += [(path, _traffic(profile, core, counter)) for path, counter in paths.items()]
        busy, name = (
            (Counter.CUBE_US, "aicore") if core.kind == CoreKind.CUBE else (Counter.VECTOR_US, "aivector")
        )
        units[layout.unit_key(core.kind, core.sub_block)] = {
            "cycle": _cycles(profile, core, busy),
            "ratio": _percent(core, busy),
            "total_cycles": round(core.counters.get(Counter.CYCLES, 0)),
        }
        if _percent(core, busy) < 100 * _LOW_COMPUTE:
            advice.append(f"{name} compute usage lower than {_LOW_COMPUTE:.0%}")
    return {
        **units,
        "L2cache": dict(
            zip(("hit", "miss", "total_request", "hit_ratio"), cache["L2 Cache Total"], strict=True)
        ),
        "advice": advice,
        "core_no": str(block[0].block),
        "memory_unit": [
            {
                "bandwidth": bandwidth,
                "display": 1,
                "memory_path": path,
                "peak_ratio": peak,
                "request": requests,
            }
            for path, (requests, bandwidth, peak) in arrows
        ],
        "op_type": op_type(profile),
        "soc": profile.profiler,
    }


def _pipe_rows(profile: Profile, core: Core) -> dict[str, list[str]]:
    rows = {}
    for name, pipe in layout.PIPE_ROWS.items():
        cycles = [_cycles(profile, core, table[pipe]) for table in (BUSY, WAITING)]
        counts = [core.counters.get(ISSUED[pipe]) if pipe in ISSUED else None, *cycles]
        if pipe not in PIPES_OF[core.kind]:
            counts = [0, 0, 0]
        rows[name] = [*map(_count, counts), cell(_percent(core, BUSY[pipe]))]
    return rows


def _memory_tables(profile: Profile, block: list[Core]) -> Json:
    mix = profile.kind is KernelKind.MIX
    tables = [_table("Cache", ["hit", "miss", "total", "hit rate(%)"], _cache_rows(profile, block))]
    for core in block:
        head = ["instructions", "cycle", "wait cycles", "active rate(%)"]
        tables.append(
            _table(layout.pipe_table_name(core.kind, core.sub_block, mix), head, _pipe_rows(profile, core))
        )
        for table in (each for each in layout.TRAFFIC[profile.profiler].tables if each.kind == core.kind):
            head = ["requests", "throughput(GB/s)"]
            head += [] if layout.WITH_PEAK.isdisjoint(table.rows.values()) else ["peak(%)"]
            rows = {name: _traffic(profile, core, counter) for name, counter in table.rows.items()}
            tables.append(_table(table.mix_name.format(core.sub_block) if mix else table.name, head, rows))
    return {
        "advice": [],
        "block_id": str(block[0].block),
        "table_detail": sorted(tables, key=lambda table: table["table_name"]),
        "table_op_type": op_type(profile),
    }


def _table(name: str, head: list[str], rows: dict[str, list[str]]) -> Json:
    return {
        "header_name": ["", *head],
        "row": [{"name": row, "value": values[: len(head)]} for row, values in rows.items()],
        "size": [len(rows), len(head)],
        "table_name": name,
    }


def _core_balance(profile: Profile, blocks: Sequence[list[Core]]) -> Json:
    def detail(core: Core) -> Json:
        moved = (core.counters.get(each, 0) for each in (Counter.GM_READ_BYTES, Counter.GM_WRITE_BYTES))
        return {
            "L2cache_hit_rate": cell(core.counters.get(Counter.L2_HIT_PERCENT)),
            "cycles": _count(core.counters.get(Counter.CYCLES)),
            "subcore_id": str(core.sub_block),
            "subcore_type": core.kind.name.lower(),
            "throughput": _count(sum(moved)),
        }

    slow = [balance.slowest for balance in balances(profile) if balance.excess > UNEVEN]
    advice = (
        f"\t{n}) block {core.block} {core.name} took more time than the others.\n"
        for n, core in enumerate(slow, 1)
    )
    return {
        "advice": "".join(advice),
        "op_detail": [
            {
                "core_detail": list(map(detail, sorted(block, key=lambda core: core.kind))),
                "core_id": block[0].block,
            }
            for block in blocks
        ],
        "op_type": op_type(profile),
        "soc": profile.soc or "",
    }


def _rooflines(profile: Profile) -> Json:
    roofline, verdict = roofline_of(profile), verdict_of(profile)
    charts: dict[str, list[Json]] = {}
    all_units, paths = (roofline.units, roofline.paths) if roofline else ((), ())
    for path in paths:
        units = [unit for unit in all_units if path.kind in (None, unit.kind)]
        if units and path.level:
            title = path.level.value + ("" if path.kind is None else f"({path.kind.name.title()})")
            charts.setdefault(title, []).append(_roof(path, units))
    advice = f"{verdict.bound.value} bound" if verdict else ""
    return {
        "advice": f"{advice}:{verdict.cause} caused" if verdict and verdict.cause else advice,
        "multiple_rooflines": [{"rooflines": roofs, "title": title} for title, roofs in charts.items()],
    }


def _roof(path: Roof, units: list[Roof]) -> Json:
    """In TB/s and TOPS. For all but GM and L2, the vendor's TB is 2^40 bytes."""
    slope = path.peak_per_s / (1e12 if path.level is Level.GLOBAL else 2**40)
    ceiling = sum(unit.peak_per_s for unit in units) / 1e12
    intensity = sum(unit.amount for unit in units) / path.amount
    achieved = sum(unit.achieved_per_s for unit in units) / 1e12
    ratio = achieved / min(ceiling, intensity * slope)
    return {
        "bw": slope,
        "bw_name": path.name,
        "computility": ceiling,
        "computility_name": " + ".join(unit.name.title() for unit in units),
        "point": [intensity, achieved],
        "ratio": cell(ratio if ratio <= 1 else None),
    }
