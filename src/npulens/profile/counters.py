"""What can be known about one core, in physical units. Ratios and bandwidths derive from these."""

from collections.abc import Mapping
from enum import Enum, auto

from npulens.chips.chip import Profiler
from npulens.program import CoreKind, Pipe


class Counter(Enum):
    __hash__ = object.__hash__  # Enum hashes in Python, which shows with thousands of cores.

    TIME_US = auto()  # From the core's first instruction to its last.
    CYCLES = auto()

    SCALAR_US = auto()  # The time that a pipe had work in flight.
    VECTOR_US = auto()
    CUBE_US = auto()
    MTE1_US = auto()
    MTE2_US = auto()
    MTE3_US = auto()
    FIXPIPE_US = auto()

    SCALAR_WAIT_US = auto()  # The time that a pipe was held by a flag.
    VECTOR_WAIT_US = auto()
    CUBE_WAIT_US = auto()
    MTE1_WAIT_US = auto()
    MTE2_WAIT_US = auto()
    MTE3_WAIT_US = auto()
    FIXPIPE_WAIT_US = auto()

    VECTOR_FP32_US = auto()  # Shares of VECTOR_US and CUBE_US, by data type.
    VECTOR_FP16_US = auto()
    VECTOR_INT32_US = auto()
    VECTOR_INT16_US = auto()
    VECTOR_MISC_US = auto()
    CUBE_FLOAT_US = auto()
    CUBE_INTEGER_US = auto()
    # Shares of VECTOR_US: on registers, which tensor calls also use, and on threads.
    SIMD_FUNCTION_US = auto()
    SIMT_FUNCTION_US = auto()
    SPECIAL_FUNCTION_US = auto()  # Of SIMD_FUNCTION_US: Exp, Ln, Sqrt and Div.

    CONFLICT_US = auto()  # All the time that the vector unit lost to conflicts, of which:
    GROUP_CONFLICT_US = auto()
    BANK_CONFLICT_US = auto()

    MTE1_INSTRUCTIONS = auto()
    MTE2_INSTRUCTIONS = auto()
    MTE3_INSTRUCTIONS = auto()
    CUBE_FLOAT_INSTRUCTIONS = auto()
    CUBE_INTEGER_INSTRUCTIONS = auto()

    VECTOR_OPERATIONS = auto()  # One for each lane of each repeat.
    CUBE_OPERATIONS = auto()  # Two for each multiply-add, as `work.cube_operations` counts them.
    SIMT_FLOAT_OPERATIONS = auto()  # By single threads.
    SIMT_INTEGER_OPERATIONS = auto()

    GM_READ_BYTES = auto()  # Whether or not L2 served them.
    GM_WRITE_BYTES = auto()
    GM_TO_UB_BYTES = auto()
    UB_TO_GM_BYTES = auto()
    GM_TO_L1_BYTES = auto()
    L1_TO_GM_BYTES = auto()
    L0C_TO_GM_BYTES = auto()
    L0C_TO_L1_BYTES = auto()
    L0C_TO_UB_BYTES = auto()  # As the cube core sends them,
    UB_FROM_L0C_BYTES = auto()  # and as one of its vector cores receives them.
    L1_TO_UB_BYTES = auto()
    UB_TO_L1_BYTES = auto()
    GM_TO_DCACHE_BYTES = auto()  # The data cache of SIMT threads.
    DCACHE_TO_GM_BYTES = auto()
    DCACHE_READ_BYTES = auto()
    DCACHE_WRITE_BYTES = auto()
    L1_READ_BYTES = auto()
    L1_WRITE_BYTES = auto()
    L0A_READ_BYTES = auto()
    L0A_WRITE_BYTES = auto()
    L0B_READ_BYTES = auto()
    L0B_WRITE_BYTES = auto()
    L0C_READ_BYTES = auto()  # By the cube, to accumulate.
    L0C_WRITE_BYTES = auto()
    VECTOR_READ_BYTES = auto()  # From UB.
    VECTOR_WRITE_BYTES = auto()
    SCALAR_READ_BYTES = auto()  # From UB.
    SCALAR_WRITE_BYTES = auto()

    L2_READ_HIT_BYTES = auto()
    L2_READ_MISS_BYTES = auto()
    L2_WRITE_HIT_BYTES = auto()
    L2_WRITE_MISS_BYTES = auto()
    L2_EVICTED_BYTES = auto()
    L2_HIT_PERCENT = auto()  # Of requests, as the board counts them.

    ICACHE_MISS_RATE = auto()


PIPE_NAMES = {
    Pipe.S: "scalar",
    Pipe.V: "vector",
    Pipe.M: "cube",
    Pipe.MTE1: "MTE1",
    Pipe.MTE2: "MTE2",
    Pipe.MTE3: "MTE3",
    Pipe.FIX: "fixpipe",
}

BUSY = {pipe: Counter[f"{name.upper()}_US"] for pipe, name in PIPE_NAMES.items()}
WAITING = {pipe: Counter[f"{name.upper()}_WAIT_US"] for pipe, name in PIPE_NAMES.items()}
ISSUED = {pipe: Counter[f"{pipe.name}_INSTRUCTIONS"] for pipe in (Pipe.MTE1, Pipe.MTE2, Pipe.MTE3)}

PIPES_OF = {
    CoreKind.CUBE: (Pipe.MTE2, Pipe.MTE1, Pipe.M, Pipe.FIX, Pipe.MTE3, Pipe.S),
    CoreKind.VECTOR: (Pipe.MTE2, Pipe.V, Pipe.MTE3, Pipe.S),
}
"""In the order that data flows through them."""

L2_COUNTERS = tuple(each for each in Counter if each.name.startswith("L2_") and each.name.endswith("_BYTES"))
L2_READ_REQUEST_BYTES = 128
L2_WRITE_REQUEST_BYTES: dict[Profiler, int] = {"910B": 512, "910A5": 128}


def l2_hit_percent(
    counters: Mapping[Counter, float], profiler: Profiler = "910B", reads: bool = True, writes: bool = True
) -> float | None:
    """Of requests; 0 where there were none, as on the board."""
    sides = [(Counter.L2_READ_HIT_BYTES, Counter.L2_READ_MISS_BYTES, L2_READ_REQUEST_BYTES)] * reads
    sides += [
        (Counter.L2_WRITE_HIT_BYTES, Counter.L2_WRITE_MISS_BYTES, L2_WRITE_REQUEST_BYTES[profiler])
    ] * writes
    if any(hit not in counters or miss not in counters for hit, miss, _ in sides):
        return None
    hits = sum(counters[hit] / size for hit, _, size in sides)
    misses = sum(counters[miss] / size for _, miss, size in sides)
    return 100 * hits / (hits + misses) if hits else 0.0
