"""How much arithmetic a core did, counted as the vendor's profiler counts it, so that boards compare.

The cube reads one 512-byte fractal of L0B in each step, and a step is worth 8192 operations, or 16384 on
integers. A vector repeat is worth one operation for each of its lanes.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from npulens.profile.counters import Counter
from npulens.program import BITS_OF, DType

FRACTAL_BYTES = 512
FLOAT_STEP_OPERATIONS = 8192
INTEGER_STEP_OPERATIONS = 16384

SIMT_OPERATIONS_PER_CYCLE = {Counter.SIMT_FLOAT_OPERATIONS: 128, Counter.SIMT_INTEGER_OPERATIONS: 64}

LANES = {
    Counter.VECTOR_FP32_US: 64,
    Counter.VECTOR_FP16_US: 128,
    Counter.VECTOR_INT32_US: 64,
    Counter.VECTOR_INT16_US: 128,
    Counter.VECTOR_MISC_US: 32,
}
"""By the counter that holds the type's share of the vector unit's time."""

_SHARE_OF_DTYPE = {
    DType.FP32: Counter.VECTOR_FP32_US,
    DType.FP16: Counter.VECTOR_FP16_US,
    DType.BF16: Counter.VECTOR_FP16_US,
    DType.INT32: Counter.VECTOR_INT32_US,
    DType.UINT32: Counter.VECTOR_INT32_US,
    DType.INT16: Counter.VECTOR_INT16_US,
    DType.UINT16: Counter.VECTOR_INT16_US,
}
_SHARE_NUMBER = np.array(
    [list(LANES).index(_SHARE_OF_DTYPE.get(each, Counter.VECTOR_MISC_US)) for each in DType]
)

Counters = Mapping[Counter, float]


def share_numbers(source: NDArray[np.uint8], result: NDArray[np.uint8]) -> NDArray[np.int64]:
    """The place in LANES of arithmetic on these types. A conversion counts as its wider one."""
    numbers: NDArray[np.int64] = _SHARE_NUMBER[np.where(BITS_OF[result] > BITS_OF[source], result, source)]
    return numbers


def step_operations(counters: Counters) -> int:
    return INTEGER_STEP_OPERATIONS if counters.get(Counter.CUBE_INTEGER_US) else FLOAT_STEP_OPERATIONS


def cube_operations(counters: Counters) -> dict[Counter, float]:
    """CUBE_OPERATIONS, if the counters allow. The board's `aic_cube_fops` ignores the size of an Mmad."""
    if Counter.L0B_READ_BYTES not in counters:
        return {}
    steps = round(counters[Counter.L0B_READ_BYTES] / FRACTAL_BYTES)
    return {Counter.CUBE_OPERATIONS: steps * step_operations(counters)}


def vector_counters(repeats: Counters, vector_us: float) -> dict[Counter, float]:
    """From the repeats of each type in LANES: the operations, and the busy time shared out by repeats."""
    us_per_repeat = vector_us / (sum(repeats.values()) or 1)
    operations = sum(count * LANES[share] for share, count in repeats.items())
    shares = {share: count * us_per_repeat for share, count in repeats.items()}
    return {**shares, Counter.VECTOR_OPERATIONS: operations}


def vector_repeats(counters: Counters) -> dict[Counter, float]:
    """The inverse of `vector_counters`; empty if a counter that it needs is missing."""
    if not counters.keys() >= {*LANES, Counter.VECTOR_OPERATIONS}:
        return {}
    weighted_us = sum(counters[share] * lanes for share, lanes in LANES.items())
    repeats_per_us = counters[Counter.VECTOR_OPERATIONS] / (weighted_us or 1)
    return {share: counters[share] * repeats_per_us for share in LANES}
