"""The exact bytes that operands touch, worked out for whole tables at once."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from npulens.program.distinct import distinct_rows
from npulens.program.layout import NONE, Table
from npulens.program.vocabulary import BLOCK_BYTES

Integers = NDArray[np.int64]

_PATTERN = (
    *("address", "burst_bytes", "burst_count", "burst_stride"),
    *("repeat_count", "repeat_stride", "size_bytes", "mask", "memory"),
)


@dataclass(frozen=True)
class Spans:
    """Byte ranges, sorted by operand and then by address. Those of one operand neither overlap nor touch."""

    operand: Integers
    begin: Integers
    end: Integers

    def first_of(self, operand_count: int) -> Integers:
        """Operand i has the spans from `first[i]` up to `first[i + 1]`."""
        return np.searchsorted(self.operand, np.arange(operand_count + 1))


def counting(counts: Integers) -> tuple[Integers, Integers]:
    """[2, 0, 3] gives the owners [0, 0, 2, 2, 2] and the numbers [0, 1, 0, 1, 2]."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


def whole_blocks(size_bytes: NDArray[np.number]) -> Integers:
    return np.asarray(np.ceil(size_bytes / BLOCK_BYTES), np.int64) * BLOCK_BYTES


def distinct_patterns(operands: Table, *also: NDArray[np.integer]) -> tuple[Integers, Integers]:
    """`distinct_rows` by the bytes touched."""
    return distinct_rows(*(operands[name] for name in _PATTERN), *also)


def span_counts(operands: Table) -> Integers:
    """A bound on how many spans each unmasked operand has."""
    _, bursts, _, repeats, _ = _joined(operands)
    return bursts * repeats


def spans_of(operands: Table, masks: Table) -> Spans:
    plain = np.flatnonzero((operands["mask"] == NONE) & (operands["size_bytes"] > 0))
    owner, begin, end = _plain_spans(operands[plain])
    parts = [(plain[owner], begin, end)]
    for mask in np.unique(operands["mask"][operands["mask"] != NONE]):
        rows = np.flatnonzero(operands["mask"] == mask)
        for burst_bytes in np.unique(operands["burst_bytes"][rows]):
            alike = rows[operands["burst_bytes"][rows] == burst_bytes]
            owner, begin, end = _masked_spans(operands[alike], masks["words"][mask], int(burst_bytes))
            parts.append((alike[owner], begin, end))
    return _merged(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def extents_of(operands: Table, masks: Table) -> tuple[Integers, Integers]:
    """Each operand's first byte, and the byte after its last."""
    length, bursts, burst_stride, repeats, repeat_stride = _joined(operands)
    begin = operands["address"].astype(np.int64)
    end = begin + length
    for reach in ((bursts - 1) * burst_stride, (repeats - 1) * repeat_stride):
        begin += np.minimum(reach, 0)
        end += np.maximum(reach, 0)
    partial = np.flatnonzero(
        (operands["mask"] != NONE) | (operands["size_bytes"] < length * bursts * repeats)
    )
    first, pattern = distinct_patterns(operands[partial])
    spans = spans_of(operands[partial[first]], masks)
    low = operands["address"][partial[first]].astype(np.int64)
    high = low.copy()
    low[spans.operand[::-1]] = spans.begin[::-1]
    high[spans.operand] = spans.end
    begin[partial], end[partial] = low[pattern], high[pattern]
    return begin, end


def _joined(operands: Table) -> tuple[Integers, Integers, Integers, Integers, Integers]:
    """The pattern with adjoining bursts and repeats made one."""
    length, bursts, repeats = (
        operands[name].astype(np.int64) for name in ("burst_bytes", "burst_count", "repeat_count")
    )
    for count, stride in ((bursts, operands["burst_stride"]), (repeats, operands["repeat_stride"])):
        adjoin = (stride == length) & ((bursts == 1) | (count is bursts))
        np.multiply(length, count, out=length, where=adjoin)
        count[adjoin] = 1
    np.minimum(length, operands["size_bytes"], out=length)
    return length, bursts, operands["burst_stride"], repeats, operands["repeat_stride"]


def _plain_spans(operands: Table) -> tuple[Integers, Integers, Integers]:
    length, bursts, burst_stride, repeats, repeat_stride = _joined(operands)
    size = operands["size_bytes"].astype(np.int64)
    owner, number = counting(np.minimum(bursts * repeats, -(-size // length)))
    repeat, burst = number // bursts[owner], number % bursts[owner]
    begin = (
        operands["address"].astype(np.int64)[owner]
        + repeat * repeat_stride[owner]
        + burst * burst_stride[owner]
    )
    return owner, begin, begin + np.minimum(length[owner], size[owner] - number * length[owner])


def _masked_spans(
    operands: Table, mask: NDArray[np.uint64], burst_bytes: int
) -> tuple[Integers, Integers, Integers]:
    touched = np.flatnonzero(np.unpackbits(np.frombuffer(mask.tobytes(), np.uint8), bitorder="little"))
    # A run of set bits stops at each burst's end.
    starts = np.flatnonzero((np.diff(touched, prepend=-2) > 1) | (touched % burst_bytes == 0))
    run_burst, run_offset = touched[starts] // burst_bytes, touched[starts] % burst_bytes
    run_bytes = np.diff(starts, append=len(touched))
    owner, number = counting(operands["repeat_count"].astype(np.int64) * len(starts))
    repeat, run = np.divmod(number, max(len(starts), 1))
    begin = operands["address"].astype(np.int64)[owner] + run_offset[run]
    begin += repeat * operands["repeat_stride"][owner] + run_burst[run] * operands["burst_stride"][owner]
    exists = run_burst[run] < operands["burst_count"][owner]
    return owner[exists], begin[exists], (begin + run_bytes[run])[exists]


def _merged(operand: Integers, begin: Integers, end: Integers) -> Spans:
    if not len(operand):
        return Spans(operand, begin, end)
    same = operand[1:] == operand[:-1]
    if (operand[1:] < operand[:-1]).any() or (same & (begin[1:] < end[:-1])).any():
        order = np.lexsort((begin, operand))
        operand, begin, end = operand[order], begin[order], end[order]
        same = operand[1:] == operand[:-1]
        # A running maximum within each operand: lift each one's ends clear of those before it.
        first = np.flatnonzero(np.r_[True, ~same])
        base = np.repeat(begin[first], np.diff(first, append=len(begin)))
        lift = np.cumsum(np.r_[0, ~same]) * int((end - base).max() + 1) - base
        end = np.maximum.accumulate(end + lift) - lift
    opens = np.r_[True, ~same | (begin[1:] > end[:-1])]
    return Spans(operand[opens], begin[opens], end[np.r_[opens[1:], True]])
