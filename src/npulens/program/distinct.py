"""Number the distinct combinations of some columns, so that work on like rows is done once."""

import numpy as np
from numpy.typing import NDArray

_LOOKUP_SIZE = 1 << 20


def distinct_rows(*columns: NDArray[np.integer]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The first row of each combination, and every row's number. A hash sets the order: it takes one sort."""
    key = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        key ^= column.astype(np.uint64)
        key *= np.uint64(0x9E3779B97F4A7C15)
        key ^= key >> np.uint64(31)
    _, first, number = np.unique(key, return_index=True, return_inverse=True)
    return first, number


def ranked_rows(*columns: NDArray[np.integer]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """`distinct_rows`, numbered in order of value, for numbers that a user will see."""
    key, limit = np.zeros(len(columns[0]), np.int64), 1
    for column in columns:
        values, span = _renumbered(column.astype(np.int64))
        if limit * span > _LOOKUP_SIZE:
            key, limit = _renumbered(key)
        key *= span
        key += values
        limit *= span
    which, count = _renumbered(key)
    first = np.full(count, len(which))
    np.minimum.at(first, which, np.arange(len(which)))
    return first, which


def _renumbered(values: NDArray[np.int64]) -> tuple[NDArray[np.int64], int]:
    """Each value's rank among the distinct ones, and their number. Small values need no sorting."""
    values = values - values.min(initial=0)
    if values.max(initial=0) >= min(_LOOKUP_SIZE, 8 * len(values)):
        distinct, ranks = np.unique(values, return_inverse=True)
        return ranks, len(distinct)
    rank_of = np.bincount(values).astype(bool).cumsum()
    return (rank_of - 1)[values], int(rank_of[-1])
