"""The columns of `msprof op`'s metric CSVs: their order on each chip, and what each one means.

A column is a counter divided by a unit, and the unit may depend on the row:

    aiv_gm_to_ub_bw(GB/s) = GM_TO_UB_BYTES / (2^30 bytes for each second of the row's time)

so one table serves for writing and for reading. Names here leave out the `aic_` or `aiv_` in front.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto

from npulens.chips.chip import Profiler
from npulens.profile import BUSY, WAITING, Counter, Limits, work
from npulens.profile.counters import L2_READ_REQUEST_BYTES, L2_WRITE_REQUEST_BYTES, l2_hit_percent
from npulens.profile.roofline import GIB, link_peak_gib_per_s
from npulens.program import Pipe

_C = Counter


class Per(Enum):
    """A unit that depends on the row."""

    RATIO = auto()
    GIB_PER_S = auto()


@dataclass(frozen=True)
class Basis:
    """What one row's ratios and bandwidths are relative to."""

    ratio_us: float | None
    bandwidth_us: float | None

    @classmethod
    def of_core(cls, time_us: float | None) -> "Basis":
        return cls(time_us, time_us)

    @classmethod
    def of_task(cls, duration_us: float | None) -> "Basis":
        """For a dav-2201 mix kernel, whose ratios divide by the duration cut to whole microseconds."""
        return cls(None if duration_us is None else math.floor(duration_us), duration_us)

    def size_of(self, unit: float | Per) -> float | None:
        if unit is Per.RATIO:
            return self.ratio_us
        if unit is Per.GIB_PER_S:
            return None if self.bandwidth_us is None else self.bandwidth_us * 1e-6 * GIB
        return unit


@dataclass(frozen=True)
class Measure:
    counter: Counter
    unit: float | Per = 1
    whole: bool = False


@dataclass(frozen=True)
class RowFacts:
    """All that a cell is computed from."""

    counters: Mapping[Counter, float]
    basis: Basis
    limits: Limits | None

    def measure(self, measure: Measure) -> float | None:
        value, size = self.counters.get(measure.counter), self.basis.size_of(measure.unit)
        if value is None or size is None:
            return None
        value = value / size if size else 0.0
        return round(value) if measure.whole else value


_PIPE_NAMES = {
    Pipe.S: "scalar",
    Pipe.V: "vec",
    Pipe.M: "cube",
    Pipe.MTE1: "mte1",
    Pipe.MTE2: "mte2",
    Pipe.MTE3: "mte3",
    Pipe.FIX: "fixpipe",
}
_RATIOS = {
    **{name: BUSY[pipe] for pipe, name in _PIPE_NAMES.items()},
    **{f"{name}_wait": WAITING[pipe] for pipe, name in _PIPE_NAMES.items() if pipe != Pipe.S},
    "cube_fp16": _C.CUBE_FLOAT_US,
    "cube_int8": _C.CUBE_INTEGER_US,
    "cube_fp": _C.CUBE_FLOAT_US,
    "cube_int": _C.CUBE_INTEGER_US,
    **{f"vec_{share.name.split('_')[1].lower()}": share for share in work.LANES},
    "vec_vf": _C.SIMD_FUNCTION_US,
    "vec_sfu": _C.SPECIAL_FUNCTION_US,
    "vec_simt_vf": _C.SIMT_FUNCTION_US,
    "vec_total_cflt": _C.CONFLICT_US,
    "vec_bankgroup_cflt": _C.GROUP_CONFLICT_US,
    "vec_bank_cflt": _C.BANK_CONFLICT_US,
}
_BANDWIDTHS = {
    "main_mem_read_bw": _C.GM_READ_BYTES,
    "main_mem_write_bw": _C.GM_WRITE_BYTES,
    "gm_to_ub_bw": _C.GM_TO_UB_BYTES,
    "ub_to_gm_bw": _C.UB_TO_GM_BYTES,
    "l1_read_bw": _C.L1_READ_BYTES,
    "l1_write_bw": _C.L1_WRITE_BYTES,
    "l0a_read_bw": _C.L0A_READ_BYTES,
    "l0a_write_bw": _C.L0A_WRITE_BYTES,
    "l0b_read_bw": _C.L0B_READ_BYTES,
    "l0b_write_bw": _C.L0B_WRITE_BYTES,
    "l0c_read_bw_cube": _C.L0C_READ_BYTES,
    "l0c_write_bw_cube": _C.L0C_WRITE_BYTES,
    "ub_read_bw_vector": _C.VECTOR_READ_BYTES,
    "ub_write_bw_vector": _C.VECTOR_WRITE_BYTES,
    "ub_read_bw_gm": _C.UB_TO_GM_BYTES,
    "ub_write_bw_gm": _C.GM_TO_UB_BYTES,
    "ub_read_bw_scalar": _C.SCALAR_READ_BYTES,
    "ub_write_bw_scalar": _C.SCALAR_WRITE_BYTES,
}
_LINKS = {
    ("GM_to_L1", ""): _C.GM_TO_L1_BYTES,
    ("L1_to_GM", "(estimate)"): _C.L1_TO_GM_BYTES,
    ("L0C_to_L1", ""): _C.L0C_TO_L1_BYTES,
    ("L0C_to_GM", ""): _C.L0C_TO_GM_BYTES,
    ("GM_to_UB", ""): _C.GM_TO_UB_BYTES,
    ("UB_to_GM", ""): _C.UB_TO_GM_BYTES,
}

MEASURES = {
    **{f"{name}_ratio": Measure(counter, Per.RATIO) for name, counter in _RATIOS.items()},
    **{f"{name}(GB/s)": Measure(counter, Per.GIB_PER_S) for name, counter in _BANDWIDTHS.items()},
    "time(us)": Measure(_C.TIME_US),
    "total_cycles": Measure(_C.CYCLES, whole=True),
    "scalar_wait_time(us)": Measure(_C.SCALAR_WAIT_US),
    **{f"{name}_time(us)": Measure(BUSY[pipe]) for pipe, name in _PIPE_NAMES.items()},
    "icache_miss_rate": Measure(_C.ICACHE_MISS_RATE),
    "cube_fp_instr_number": Measure(_C.CUBE_FLOAT_INSTRUCTIONS, whole=True),
    "cube_int_instr_number": Measure(_C.CUBE_INTEGER_INSTRUCTIONS, whole=True),
    "vec_fops": Measure(_C.VECTOR_OPERATIONS, whole=True),
    "mte1_instructions": Measure(_C.MTE1_INSTRUCTIONS, whole=True),
    "mte2_instructions": Measure(_C.MTE2_INSTRUCTIONS, whole=True),
    "mte3_instructions": Measure(_C.MTE3_INSTRUCTIONS, whole=True),
    "write_cache_hit": Measure(_C.L2_WRITE_HIT_BYTES, L2_WRITE_REQUEST_BYTES["910B"], whole=True),
    "write_cache_miss_allocate": Measure(_C.L2_WRITE_MISS_BYTES, L2_WRITE_REQUEST_BYTES["910B"], whole=True),
    "total_hit_rate(%)": Measure(_C.L2_HIT_PERCENT),
    "l2_cache_hit_rate(%)": Measure(_C.L2_HIT_PERCENT),
    "read_main_memory_datas(KB)": Measure(_C.GM_READ_BYTES, 1024),
    "write_main_memory_datas(KB)": Measure(_C.GM_WRITE_BYTES, 1024),
    **{f"{link}_datas(KB){remark}": Measure(counter, 1024) for (link, remark), counter in _LINKS.items()},
}
"""Of every chip and release. Where two columns give one counter, the later is the more exact."""

CHANNELS = {
    _C.L2_READ_HIT_BYTES: ("r0_read_cache_hit", "r1_read_cache_hit"),
    _C.L2_READ_MISS_BYTES: ("r0_read_cache_miss_allocate", "r1_read_cache_miss_allocate"),
}
"""L2 read requests are counted on two channels."""

Formula = Callable[[RowFacts], float | None]


def _channel(counter: Counter, channel: int) -> Formula:
    def requests(row: RowFacts) -> float | None:
        both = row.measure(Measure(counter, L2_READ_REQUEST_BYTES, whole=True))
        return None if both is None else (both + 1 - channel) // 2

    return requests


def _usage_percent(counter: Counter) -> Formula:
    def percent(row: RowFacts) -> float | None:
        bandwidth = row.measure(Measure(counter, Per.GIB_PER_S))
        peak = link_peak_gib_per_s(row.limits, counter) if row.limits else None
        return None if bandwidth is None or peak is None else 100 * min(bandwidth / peak, 1.0)

    return percent


def _active_bandwidth(pipe: Pipe, *counters: Counter) -> Formula:
    def gib_per_s(row: RowFacts) -> float | None:
        moved = [row.counters[counter] for counter in counters if counter in row.counters]
        busy_us = row.counters.get(BUSY[pipe])
        return sum(moved) / GIB / busy_us * 1e6 if moved and busy_us else None

    return gib_per_s


def _mmads(float_weight: int, integer_weight: int) -> Formula:
    def weighted(row: RowFacts) -> float | None:
        floats, integers = map(row.counters.get, (_C.CUBE_FLOAT_INSTRUCTIONS, _C.CUBE_INTEGER_INSTRUCTIONS))
        if floats is None or integers is None:
            return None
        return round(floats * float_weight + integers * integer_weight)

    return weighted


FORMULAS: dict[str, Formula] = {
    "cube_total_instr_number": _mmads(1, 1),
    "cube_fops": _mmads(work.FLOAT_STEP_OPERATIONS, work.INTEGER_STEP_OPERATIONS),
    "read_hit_rate(%)": lambda row: l2_hit_percent(row.counters, writes=False),
    "write_hit_rate(%)": lambda row: l2_hit_percent(row.counters, reads=False),
    "mte2_active_bw(GB/s)": _active_bandwidth(Pipe.MTE2, _C.GM_TO_UB_BYTES, _C.GM_TO_L1_BYTES),
    "mte3_active_bw(GB/s)": _active_bandwidth(Pipe.MTE3, _C.UB_TO_GM_BYTES, _C.L1_TO_GM_BYTES),
    "mte1_active_bw(GB/s)": _active_bandwidth(Pipe.MTE1, _C.L0A_WRITE_BYTES, _C.L0B_WRITE_BYTES),
    "fixpipe_active_bw(GB/s)": _active_bandwidth(
        Pipe.FIX, _C.L0C_TO_GM_BYTES, _C.L0C_TO_L1_BYTES, _C.L0C_TO_UB_BYTES
    ),
    **{
        name: _channel(counter, each)
        for counter, names in CHANNELS.items()
        for each, name in enumerate(names)
    },
    **{f"{link}_bw_usage_rate(%){remark}": _usage_percent(each) for (link, remark), each in _LINKS.items()},
}
"""Columns that are only written. A column in neither table is not modelled, and is written as missing."""


def _header(cube: str = "", vector: str = "", shared: str = "") -> tuple[str, ...]:
    sides = (("aic_", cube), ("aiv_", vector))
    own = (prefix + name for prefix, names in sides for name in f"time(us) total_cycles {names}".split())
    return (*own, *shared.split())


_L2_COLUMNS = """write_cache_hit write_cache_miss_allocate r0_read_cache_hit r0_read_cache_miss_allocate
    r1_read_cache_hit r1_read_cache_miss_allocate write_hit_rate(%) read_hit_rate(%) total_hit_rate(%)"""

HEADERS = {
    "ArithmeticUtilization": _header(
        """cube_ratio cube_fp16_ratio cube_int8_ratio cube_fops cube_total_instr_number cube_fp_instr_number
        cube_int_instr_number""",
        "vec_ratio vec_fp32_ratio vec_fp16_ratio vec_int32_ratio vec_int16_ratio vec_misc_ratio vec_fops",
    ),
    "L2Cache": _header(_L2_COLUMNS, _L2_COLUMNS),
    "Memory": _header(
        """l1_read_bw(GB/s) l1_write_bw(GB/s) main_mem_read_bw(GB/s) main_mem_write_bw(GB/s) mte1_instructions
        mte1_ratio mte2_instructions mte2_ratio mte3_instructions mte3_ratio""",
        """ub_to_gm_bw(GB/s) gm_to_ub_bw(GB/s) main_mem_read_bw(GB/s) main_mem_write_bw(GB/s)
        mte2_instructions mte2_ratio mte3_instructions mte3_ratio""",
        "read_main_memory_datas(KB) write_main_memory_datas(KB) "
        + " ".join(f"{link}_datas(KB){remark} {link}_bw_usage_rate(%){remark}" for link, remark in _LINKS),
    ),
    "MemoryL0": _header(
        cube="""l0a_read_bw(GB/s) l0a_write_bw(GB/s) l0b_read_bw(GB/s) l0b_write_bw(GB/s)
        l0c_read_bw_cube(GB/s) l0c_write_bw_cube(GB/s)"""
    ),
    "MemoryUB": _header(
        vector="""ub_read_bw_vector(GB/s) ub_write_bw_vector(GB/s) ub_read_bw_scalar(GB/s)
        ub_write_bw_scalar(GB/s)"""
    ),
    "PipeUtilization": _header(
        """cube_time(us) cube_ratio mte1_time(us) mte1_ratio mte2_time(us) mte2_ratio mte3_time(us) mte3_ratio
        mte3_active_bw(GB/s) fixpipe_time(us) fixpipe_ratio fixpipe_active_bw(GB/s) icache_miss_rate
        scalar_time(us) scalar_ratio scalar_single_time(us) scalar_dual_time(us) scalar_mte1_stall_time(us)
        scalar_mte2_stall_time(us) scalar_mte3_stall_time(us) scalar_cube_stall_time(us)
        scalar_wait_ib_time(us) scalar_wait_time(us)""",
        """vec_time(us) vec_ratio mte2_time(us) mte2_ratio mte2_active_bw(GB/s) mte3_time(us) mte3_ratio
        mte3_active_bw(GB/s) icache_miss_rate scalar_time(us) scalar_ratio scalar_single_time(us)
        scalar_dual_time(us) scalar_mte2_stall_time(us) scalar_mte3_stall_time(us) scalar_stall_by_ub_time(us)
        scalar_vector_stall_time(us) scalar_wait_ib_time(us) scalar_wait_time(us)""",
    ),
    "ResourceConflictRatio": _header(
        "cube_wait_ratio mte1_wait_ratio mte2_wait_ratio mte3_wait_ratio",
        """vec_total_cflt_ratio vec_bankgroup_cflt_ratio vec_bank_cflt_ratio vec_resc_cflt_ratio
        vec_mte_cflt_ratio vec_wait_ratio mte2_wait_ratio mte3_wait_ratio""",
    ),
}
"""By metric, after `block_id` and `sub_block_id`."""


def _coupled_header(names: str) -> tuple[str, ...]:
    return tuple(f"aic_{name}" for name in f"time(us) total_cycles {names}".split())


COUPLED_HEADERS = {
    "ArithmeticUtilization": _coupled_header(
        """cube_ratio cube_fp16_ratio cube_int8_ratio cube_fops cube_total_instr_number vec_ratio
        vec_fp32_ratio vec_fp16_ratio vec_int32_ratio vec_int16_ratio vec_misc_ratio vec_fops"""
    ),
    "L2Cache": ("aic_l2_cache_hit_rate(%)",),
    "Memory": _coupled_header(
        """l1_read_bw(GB/s) l1_write_bw(GB/s) ub_to_gm_bw(GB/s) gm_to_ub_bw(GB/s) main_mem_read_bw(GB/s)
        main_mem_write_bw(GB/s) mte1_instructions mte1_ratio mte2_instructions mte2_ratio mte3_instructions
        mte3_ratio"""
    ),
    "MemoryL0": _coupled_header(
        """l0a_read_bw(GB/s) l0a_write_bw(GB/s) l0b_read_bw(GB/s) l0b_write_bw(GB/s) l0c_read_bw_cube(GB/s)
        l0c_write_bw_cube(GB/s) l0c_read_bw(GB/s) l0c_write_bw(GB/s)"""
    ),
    "MemoryUB": _coupled_header(
        "ub_read_bw_vector(GB/s) ub_write_bw_vector(GB/s) ub_read_bw_scalar(GB/s) ub_write_bw_scalar(GB/s)"
    ),
    "PipeUtilization": _coupled_header(
        """cube_time(us) cube_ratio scalar_time(us) scalar_ratio mte1_time(us) mte1_ratio mte2_time(us)
        mte2_ratio mte3_time(us) mte3_ratio icache_miss_rate vec_time(us) vec_ratio"""
    ),
    "ResourceConflictRatio": _coupled_header(
        """cube_wait_ratio vec_wait_ratio mte1_wait_ratio mte2_wait_ratio mte3_wait_ratio vec_total_cflt_ratio
        vec_bankgroup_cflt_ratio vec_bank_cflt_ratio vec_resc_cflt_ratio vec_mte_cflt_ratio"""
    ),
}
"""Those of dav-2002, whose tables have one row for all cores and no columns that name a core."""

MEMORY_DETAIL_COLUMNS = ("aic_mte1_active_bw(GB/s)", "aic_mte2_active_bw(GB/s)")
"""MemoryDetail adds these to PipeUtilization."""

_CLOSE_AND_FAR = " ".join(
    f"{access}_close_hit {access}_close_miss {access}_close_victim "
    f"{access}_far_hit {access}_far_miss {access}_far_victim {access}_hit_rate(%)"
    for access in ("read", "write")
)

ASCEND_950_HEADERS = {
    "ArithmeticUtilization": _header(
        """cube_ratio cube_fp_ratio cube_int_ratio cube_total_instr_number cube_fp_instr_number
        cube_int_instr_number""",
        "vec_ratio vec_vf_ratio vec_sfu_ratio vec_simt_vf_ratio",
    ),
    "L2Cache": _header(_CLOSE_AND_FAR, _CLOSE_AND_FAR),
    "Memory": tuple(name for name in HEADERS["Memory"] if not name.startswith("L1_to_GM")),
    "MemoryL0": HEADERS["MemoryL0"],
    "MemoryUB": _header(
        vector="ub_read_bw_vector(GB/s) ub_write_bw_vector(GB/s) ub_read_bw_gm(GB/s) ub_write_bw_gm(GB/s)"
    ),
    "PipeUtilization": _header(
        """cube_time(us) cube_ratio scalar_time(us) scalar_ratio mte1_time(us) mte1_ratio mte1_active_bw(GB/s)
        mte2_time(us) mte2_ratio mte2_active_bw(GB/s) mte3_time(us) mte3_ratio mte3_active_bw(GB/s)
        fixpipe_time(us) fixpipe_ratio fixpipe_active_bw(GB/s) icache_miss_rate""",
        """vec_time(us) vec_ratio scalar_time(us) scalar_ratio mte2_time(us) mte2_ratio mte2_active_bw(GB/s)
        mte3_time(us) mte3_ratio mte3_active_bw(GB/s) icache_miss_rate""",
    ),
    "ResourceConflictRatio": _header(
        "cube_wait_ratio mte1_wait_ratio mte2_wait_ratio mte3_wait_ratio",
        """vec_stu_cflt_ratio vec_ldu_cflt_ratio vec_sfu_cflt_ratio vec_wait_ratio mte2_wait_ratio
        mte3_wait_ratio""",
    ),
}


def headers_of(profiler: Profiler, coupled: bool, memory_detail: bool) -> dict[str, tuple[str, ...]]:
    if profiler == "910A5":
        return ASCEND_950_HEADERS
    if coupled:
        return COUPLED_HEADERS
    return HEADERS | {"PipeUtilization": HEADERS["PipeUtilization"] + MEMORY_DETAIL_COLUMNS * memory_detail}
