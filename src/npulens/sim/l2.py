"""What the L2 holds. The oldest line makes room. On a chip that keeps used lines, each use makes one new."""

import numpy as np

from npulens.sim.machine import LINE_BYTES, SECTOR_BYTES, L2Contents, Machine

MAX_TRACKED_LINES = 1 << 28

_ABSENT = 0
_DIRTY_SHIFT = LINE_BYTES // SECTOR_BYTES
"""A line's state has a bit for each sector that is present, and above those one for each that is dirty."""
_BYTES_IN = np.array([sectors.bit_count() * SECTOR_BYTES for sectors in range(1 << _DIRTY_SHIFT)])
_OLDER, _NEWER = range(2)


def empty_l2(span_bytes: int, capacity_bytes: int) -> L2Contents:
    """For addresses up to `span_bytes` apart. Only the lines that are touched take memory."""
    tracked = min(1 << (span_bytes // LINE_BYTES + 1).bit_length(), MAX_TRACKED_LINES)
    neighbours = np.zeros((tracked + 1, 2), np.int32)
    neighbours[tracked] = tracked
    free_lines = np.array([max(1, capacity_bytes // LINE_BYTES)], np.int64)
    return L2Contents(np.zeros(tracked, np.uint8), neighbours, free_lines)


def touch_line(m: Machine, address: int, size_bytes: int, dirties: bool) -> tuple[int, int]:
    """The bytes that an access within one line finds absent, and the dirty bytes that make room for it."""
    l2, unit = m.l2, int(m.rates[0]["fetch_bytes"])
    first = address % LINE_BYTES & -unit
    stop = (address % LINE_BYTES + size_bytes + unit - 1) & -unit
    sectors = (1 << stop // SECTOR_BYTES) - (1 << first // SECTOR_BYTES)
    line = address // LINE_BYTES & len(l2.states) - 1
    state, evicted_bytes = int(l2.states[line]), 0
    if state == _ABSENT:
        evicted_bytes = _make_room(l2)
        _append(l2, line)
    elif m.rates[0]["keeps_used_lines"]:
        _unlink(l2, line)
        _append(l2, line)
    l2.states[line] = state | sectors | (sectors << _DIRTY_SHIFT if dirties else 0)
    return int(_BYTES_IN[sectors & ~state]), evicted_bytes


def _make_room(l2: L2Contents) -> int:
    """For one line. Give the dirty bytes that leave."""
    if l2.free_lines[0]:
        l2.free_lines[0] -= 1
        return 0
    victim = int(l2.neighbours[len(l2.states), _NEWER])
    dirty_bytes = int(_BYTES_IN[l2.states[victim] >> _DIRTY_SHIFT])
    l2.states[victim] = _ABSENT
    _unlink(l2, victim)
    return dirty_bytes


def _append(l2: L2Contents, line: int) -> None:
    end = len(l2.states)
    _link(l2, int(l2.neighbours[end, _OLDER]), line)
    _link(l2, line, end)


def _link(l2: L2Contents, older: int, newer: int) -> None:
    l2.neighbours[older, _NEWER], l2.neighbours[newer, _OLDER] = newer, older


def _unlink(l2: L2Contents, line: int) -> None:
    _link(l2, int(l2.neighbours[line, _OLDER]), int(l2.neighbours[line, _NEWER]))
