"""What the L2 holds. The oldest line makes room, or the least recently used if the chip keeps used lines."""

import numpy as np

from npulens.program import NONE
from npulens.sim.machine import LINE_BYTES, SECTOR_BYTES, L2Contents, Machine

MAX_TRACKED_LINES = 1 << 28

_ABSENT = 0
_DIRTY_SHIFT = LINE_BYTES // SECTOR_BYTES
"""A line's state has a bit for each sector that is present, and above those one for each that is dirty."""
_BYTES_IN = np.array([sectors.bit_count() * SECTOR_BYTES for sectors in range(1 << _DIRTY_SHIFT)])
_OLDER, _NEWER = range(2)
_FREE_LINES, _NEXT_PLACE = range(2)


def empty_l2(span_bytes: int, capacity_bytes: int, keeps_used_lines: bool) -> L2Contents:
    """For addresses up to `span_bytes` apart. Only the lines that are touched take memory."""
    tracked = min(1 << (span_bytes // LINE_BYTES + 1).bit_length(), MAX_TRACKED_LINES)
    lines = min(max(1, capacity_bytes // LINE_BYTES), tracked)
    arrivals = np.full(0 if keeps_used_lines else lines, NONE, np.int32)
    neighbours = np.zeros((tracked + 1 if keeps_used_lines else 1, 2), np.int32)
    neighbours[-1] = tracked
    return L2Contents(np.zeros(tracked, np.uint8), arrivals, neighbours, np.array([lines, 0], np.int64))


def touch_line(m: Machine, address: int, size_bytes: int, dirties: bool) -> tuple[int, int]:
    """The bytes that an access within one line finds absent, and the dirty bytes that make room for it."""
    l2, unit = m.l2, int(m.rates[0]["fetch_bytes"])
    first = address % LINE_BYTES & -unit
    stop = (address % LINE_BYTES + size_bytes + unit - 1) & -unit
    sectors = (1 << stop // SECTOR_BYTES) - (1 << first // SECTOR_BYTES)
    line = address // LINE_BYTES & len(l2.states) - 1
    state, evicted_bytes = int(l2.states[line]), 0
    if len(l2.arrivals):
        evicted_bytes = _replace_oldest(l2, line) if state == _ABSENT else 0
    elif state == _ABSENT:
        evicted_bytes = _replace_least_used(l2, line)
    else:
        _unlink(l2, line)
        _append(l2, line)
    l2.states[line] = state | sectors | (sectors << _DIRTY_SHIFT if dirties else 0)
    return int(_BYTES_IN[sectors & ~state]), evicted_bytes


def _replace_oldest(l2: L2Contents, line: int) -> int:
    """Give the dirty bytes that leave."""
    place = int(l2.counts[_NEXT_PLACE])
    victim = int(l2.arrivals[place])
    l2.arrivals[place] = line
    l2.counts[_NEXT_PLACE] = place + 1 if place + 1 < len(l2.arrivals) else 0
    return 0 if victim == NONE else _evict(l2, victim)


def _replace_least_used(l2: L2Contents, line: int) -> int:
    """Give the dirty bytes that leave."""
    _append(l2, line)
    if l2.counts[_FREE_LINES]:
        l2.counts[_FREE_LINES] -= 1
        return 0
    victim = int(l2.neighbours[len(l2.states), _NEWER])
    _unlink(l2, victim)
    return _evict(l2, victim)


def _evict(l2: L2Contents, line: int) -> int:
    dirty_bytes = int(_BYTES_IN[l2.states[line] >> _DIRTY_SHIFT])
    l2.states[line] = _ABSENT
    return dirty_bytes


def _append(l2: L2Contents, line: int) -> None:
    end = len(l2.states)
    _link(l2, int(l2.neighbours[end, _OLDER]), line)
    _link(l2, line, end)


def _link(l2: L2Contents, older: int, newer: int) -> None:
    l2.neighbours[older, _NEWER], l2.neighbours[newer, _OLDER] = newer, older


def _unlink(l2: L2Contents, line: int) -> None:
    _link(l2, int(l2.neighbours[line, _OLDER]), int(l2.neighbours[line, _NEWER]))
