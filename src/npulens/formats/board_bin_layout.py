"""Where each counter appears in the memory and compute blocks of a board's visualize_data.bin."""

from dataclasses import dataclass, replace

from npulens.chips.chip import Profiler
from npulens.profile import Counter
from npulens.profile.counters import L2_READ_REQUEST_BYTES, L2_WRITE_REQUEST_BYTES
from npulens.program import CoreKind, Pipe

_C = Counter

PREDICTED_MARK = "Predicted by npulens, not measured on a board."
"""In the details block's advice, where the viewer shows it."""

_REQUEST_BYTES = {
    _C.GM_READ_BYTES: 128,
    _C.GM_WRITE_BYTES: 128,
    _C.GM_TO_UB_BYTES: 128,
    _C.UB_TO_GM_BYTES: 128,
    _C.GM_TO_L1_BYTES: 256,
    _C.L1_TO_GM_BYTES: 128,
    _C.L1_READ_BYTES: 256,
    _C.L0A_WRITE_BYTES: 256,
    _C.L0B_WRITE_BYTES: 128,
    _C.L0A_READ_BYTES: 512,
    _C.L0B_READ_BYTES: 512,
    _C.L0C_WRITE_BYTES: 1024,
    _C.L0C_READ_BYTES: 1024,
    _C.L0C_TO_L1_BYTES: 128,
    _C.L0C_TO_GM_BYTES: 128,
    _C.VECTOR_READ_BYTES: 256,
    _C.VECTOR_WRITE_BYTES: 256,
    _C.SCALAR_READ_BYTES: 16,
    _C.SCALAR_WRITE_BYTES: 16,
    _C.L2_READ_HIT_BYTES: L2_READ_REQUEST_BYTES,
    _C.L2_WRITE_HIT_BYTES: L2_WRITE_REQUEST_BYTES["910B"],
}

_CUBE_PATHS = {
    2: _C.GM_TO_L1_BYTES,
    3: _C.L1_TO_GM_BYTES,
    4: _C.L0A_WRITE_BYTES,
    5: _C.L0B_WRITE_BYTES,
    6: _C.L0A_READ_BYTES,
    7: _C.L0B_READ_BYTES,
    8: _C.L0C_WRITE_BYTES,
    9: _C.L0C_TO_L1_BYTES,
    10: _C.L0C_TO_GM_BYTES,
    11: _C.L0C_READ_BYTES,
}
_VECTOR_PATHS = {
    12: _C.GM_TO_UB_BYTES,
    13: _C.UB_TO_GM_BYTES,
    14: _C.VECTOR_READ_BYTES,
    15: _C.VECTOR_WRITE_BYTES,
}

WITH_PEAK = frozenset(
    {
        *(_C.GM_TO_UB_BYTES, _C.UB_TO_GM_BYTES, _C.GM_TO_L1_BYTES),
        *(_C.L1_TO_GM_BYTES, _C.L0C_TO_GM_BYTES, _C.L0C_TO_L1_BYTES, _C.L0C_TO_UB_BYTES),
    }
)

REPEAT_ROWS = {
    "Vector S32": _C.VECTOR_INT32_US,
    "Vector FP32": _C.VECTOR_FP32_US,
    "Vector FP16": _C.VECTOR_FP16_US,
    "Vector S16": _C.VECTOR_INT16_US,
    "Vector Misc": _C.VECTOR_MISC_US,
}
CONFLICT_ROWS = {
    "Vector All Block": _C.CONFLICT_US,
    "Vector Bank Group Conflict Block": _C.GROUP_CONFLICT_US,
    "Vector Bank Conflict Block": _C.BANK_CONFLICT_US,
}
MMAD_ROWS = {"Cube FP": _C.CUBE_FLOAT_INSTRUCTIONS, "Cube INT": _C.CUBE_INTEGER_INSTRUCTIONS}
CUBE_CHART = {
    "Cube All Active": _C.CUBE_US,
    "Cube FP": _C.CUBE_FLOAT_US,
    "Cube INT": _C.CUBE_INTEGER_US,
    "Cube Wait": _C.CUBE_WAIT_US,
}
VECTOR_CHART = "Vector All Active"

PIPE_ROWS = {"MTE1": Pipe.MTE1, "MTE2": Pipe.MTE2, "MTE3": Pipe.MTE3, "FIXP": Pipe.FIX, "Scalar": Pipe.S}
CACHE_ROWS = {
    "L2 Cache Write": (_C.L2_WRITE_HIT_BYTES, _C.L2_WRITE_MISS_BYTES),
    "L2 Cache Read": (_C.L2_READ_HIT_BYTES, _C.L2_READ_MISS_BYTES),
}


@dataclass(frozen=True)
class TrafficTable:
    name: str
    mix_name: str
    """With `{}` for the number of the vector core."""
    kind: CoreKind
    rows: dict[str, Counter | None]


_MAIN_MEMORY: dict[str, Counter | None] = {
    "Read Main Memory": _C.GM_READ_BYTES,
    "Write Main Memory": _C.GM_WRITE_BYTES,
}

_TRAFFIC_TABLES = (
    TrafficTable(
        "Cube",
        "Cube",
        CoreKind.CUBE,
        {
            "Cube Read L0A": _C.L0A_READ_BYTES,
            "Cube Read L0B": _C.L0B_READ_BYTES,
            "Cube Write L0C": _C.L0C_WRITE_BYTES,
            "Cube Read L0C": _C.L0C_READ_BYTES,
        },
    ),
    TrafficTable("GM", "GM Cube", CoreKind.CUBE, _MAIN_MEMORY),
    TrafficTable("GM", "GM Vector Core{}", CoreKind.VECTOR, _MAIN_MEMORY),
    *(
        TrafficTable(
            name,
            name,
            CoreKind.CUBE,
            {f"{name} Read MTE": filled, f"{name} Write Cube": drained, f"{name} Read L1/GM": filled},
        )
        for name, filled, drained in (
            ("L0A", _C.L0A_WRITE_BYTES, _C.L0A_READ_BYTES),
            ("L0B", _C.L0B_WRITE_BYTES, _C.L0B_READ_BYTES),
        )
    ),
    TrafficTable(
        "L0C",
        "L0C",
        CoreKind.CUBE,
        {
            "L0C Read Cube": _C.L0C_WRITE_BYTES,
            "L0C Write Cube": _C.L0C_READ_BYTES,
            "L0C Write GM": _C.L0C_TO_GM_BYTES,
            "L0C Write L1": _C.L0C_TO_L1_BYTES,
        },
    ),
    TrafficTable(
        "L1",
        "L1",
        CoreKind.CUBE,
        {
            "L1 Read MTE": _C.GM_TO_L1_BYTES,
            "L1 Write MTE": _C.L1_READ_BYTES,
            "L1 Write L0A/L0B": None,
            "L1 Read L0C": _C.L0C_TO_L1_BYTES,
            "L1 Write GM": _C.L1_TO_GM_BYTES,
            "L1 Read GM": _C.GM_TO_L1_BYTES,
        },
    ),
    TrafficTable(
        "UB",
        "UB Core{}",
        CoreKind.VECTOR,
        {
            "UB Read MTE": _C.GM_TO_UB_BYTES,
            "UB Write MTE": _C.UB_TO_GM_BYTES,
            "UB Read GM": _C.GM_TO_UB_BYTES,
            "UB Write GM": _C.UB_TO_GM_BYTES,
            "UB Write Vector": _C.VECTOR_READ_BYTES,
            "UB Read Vector": _C.VECTOR_WRITE_BYTES,
            "UB Read Scalar": _C.SCALAR_READ_BYTES,
            "UB Write Scalar": _C.SCALAR_WRITE_BYTES,
        },
    ),
    TrafficTable(
        "Vector",
        "Vector Core{}",
        CoreKind.VECTOR,
        {"Vector Write UB": _C.VECTOR_WRITE_BYTES, "Vector Read UB": _C.VECTOR_READ_BYTES},
    ),
)


@dataclass(frozen=True)
class Traffic:
    """How one profiler shows the bytes moved."""

    request_bytes: dict[Counter, int]
    cube_paths: dict[int, Counter]
    """Arrows of the memory diagram, by `memory_path`."""
    vector_paths: tuple[dict[int, Counter], dict[int, Counter]]
    tables: tuple[TrafficTable, ...]

    def paths_of(self, kind: CoreKind, sub_block: int) -> dict[int, Counter]:
        return self.cube_paths if kind == CoreKind.CUBE else self.vector_paths[sub_block]


_SECOND_VECTOR_PATHS = {path + len(_VECTOR_PATHS): counter for path, counter in _VECTOR_PATHS.items()}

_CUBE_PATHS_950 = {
    **{path: _CUBE_PATHS[path] for path in (2, 6, 7, 8)},
    37: _C.L0A_WRITE_BYTES,
    38: _C.L0B_WRITE_BYTES,
    40: _C.L0C_TO_GM_BYTES,
    41: _C.L0C_TO_L1_BYTES,
    44: _C.L1_TO_UB_BYTES,
}
_VECTOR_PATHS_950 = {
    42: _C.UB_FROM_L0C_BYTES,
    46: _C.UB_TO_L1_BYTES,
    48: _C.GM_TO_DCACHE_BYTES,
    50: _C.DCACHE_TO_GM_BYTES,
    52: _C.DCACHE_WRITE_BYTES,
    54: _C.DCACHE_READ_BYTES,
}
"""Each of the second vector core's is one higher."""
_ROWS_950: dict[str, dict[str, Counter | None]] = {
    "L0C": {"L0C Write FIXP": None, "L0C Write UB": _C.L0C_TO_UB_BYTES},
    "L1": {"L1 Write UB": _C.L1_TO_UB_BYTES, "L1 Read UB": None},
    "UB": {"UB Read L0C": _C.UB_FROM_L0C_BYTES},
}
_NO_ROWS_950 = ("L1 Write GM", "UB Write GM", "UB Read Scalar", "UB Write Scalar")
_DCACHE_TABLE = TrafficTable(
    "DCache",
    "DCache Core{}",
    CoreKind.VECTOR,
    {
        "DCache Read GM": _C.GM_TO_DCACHE_BYTES,
        "DCache Read Vector": _C.DCACHE_WRITE_BYTES,
        "DCache Write Vector": _C.DCACHE_READ_BYTES,
    },
)


def _on_950(table: TrafficTable) -> TrafficTable:
    kept = {name: counter for name, counter in table.rows.items() if name not in _NO_ROWS_950}
    return replace(table, rows=kept | _ROWS_950.get(table.name, {}))


TRAFFIC: dict[Profiler, Traffic] = {
    "910B": Traffic(_REQUEST_BYTES, _CUBE_PATHS, (_VECTOR_PATHS, _SECOND_VECTOR_PATHS), _TRAFFIC_TABLES),
    "910A5": Traffic(
        {
            **_REQUEST_BYTES,
            **dict.fromkeys((*_VECTOR_PATHS_950.values(), _C.GM_TO_L1_BYTES, _C.L0C_TO_UB_BYTES), 128),
            **dict.fromkeys((_C.L0B_WRITE_BYTES, _C.L0B_READ_BYTES, _C.L1_TO_UB_BYTES), 256),
            _C.L0A_READ_BYTES: 64,
            _C.L2_WRITE_HIT_BYTES: L2_WRITE_REQUEST_BYTES["910A5"],
        },
        _CUBE_PATHS_950,
        (
            _VECTOR_PATHS | _VECTOR_PATHS_950,
            _SECOND_VECTOR_PATHS | {path + 1: counter for path, counter in _VECTOR_PATHS_950.items()},
        ),
        (*map(_on_950, _TRAFFIC_TABLES), _DCACHE_TABLE),
    ),
}


def unit_key(kind: CoreKind, sub_block: int) -> str:
    """`Cube`, `Vector` or `Vector1` in the memory diagram."""
    return kind.name.title() + (str(sub_block) if sub_block else "")


def pipe_table_name(kind: CoreKind, sub_block: int, mix: bool) -> str:
    return "Pipe" if not mix else "Pipe Cube" if kind == CoreKind.CUBE else f"Pipe Vector Core{sub_block}"
