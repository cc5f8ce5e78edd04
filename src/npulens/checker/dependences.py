"""Which accesses must be ordered: pairs that touch one byte, where one of the two writes it.

Memory is cut into *segments* at every edge of every operand, so a segment is always touched whole. Each
remembers its last write, and each lane's last read and last atomic since then. Going through the accesses
in an order that respects happens-before, each meets only those; if they are all ordered before it, then so is
everything older.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from npulens.jit import hot_loop
from npulens.program import NONE, PIPE_COUNT, Access, Memory, Mode, Opcode, Program
from npulens.program.regions import Integers, counting, distinct_patterns, span_counts, spans_of

Rows = NDArray[np.int32]

MAX_GM_SPANS = 50_000_000

READ, WRITE, ATOMIC = int(Access.READ), int(Access.WRITE), int(Access.ATOMIC)
_NODE = np.dtype([("operand", "i4"), ("replaced", "i4"), ("next", "i4")])
_PAIR = np.dtype([("earlier", "i4"), ("later", "i4")])
_SEARCH_DEPTH = PIPE_COUNT
PAIRS, NODES, FREE_NODE = range(3)


@dataclass(frozen=True)
class Dependences:
    earlier: Rows
    later: Rows
    """Rows of `Program.operands`. For each later one, the last earlier one of each lane."""
    unwritten_bytes: Rows
    """By operand: what it read on chip that nothing had written."""
    covers_gm: bool
    """False if GM was left out for having more than MAX_GM_SPANS pieces."""


class _State(NamedTuple):
    sequence: Rows  # Operands in order; an instruction's reads come before its writes.
    pattern: Rows  # Row for row with `sequence`, as is the next.
    scope: Rows  # Memory starts afresh when this changes.
    first_span: Rows  # By pattern, and one more.
    span_begin: Rows  # In segments.
    span_end: Rows
    edges: Integers
    owner: Rows  # By operand, as are the next three.
    lane: Rows
    access: NDArray[np.uint8]
    unwritten_bytes: Rows
    last: Rows  # By segment and Access: the operand that wrote, or the first node of a list.
    nodes: NDArray[np.void]
    pairs: NDArray[np.void]
    pair_of_lane: Integers
    counts: Integers


def find_dependences(program: Program, order: Rows, core_of: Rows, owner: Rows) -> Dependences:
    """`order` is that of a Trace, and `owner` each operand's instruction."""
    rows, operands = program.instructions, program.operands
    sequence = _operands_in(program, order)
    lane = core_of[owner] * PIPE_COUNT + rows["pipe"][owner]
    unwritten_bytes = np.zeros(len(operands), np.int32)
    in_gm = operands["memory"][sequence] == Memory.GM

    on_chip = sequence[~in_gm]
    cores = core_of[owner[on_chip]]
    by_block = np.argsort(program.cores["block"][cores], kind="stable")
    on_chip, cores = on_chip[by_block], cores[by_block]
    # A block's cores share the cube's memories, and each has a UB of its own.
    memory = operands["memory"][on_chip]
    sub_block = program.cores["sub_block"][cores] + operands["sub_block"][on_chip]
    space = np.where(memory == Memory.UB, len(Memory) + sub_block, memory)
    scope = program.cores["block"][cores].astype(np.int32)
    pairs = _pairs(program, on_chip, space, scope, owner, lane, unwritten_bytes)

    shared = _in_written_allocations(program, sequence[in_gm])
    # Where data picks the addresses, two cores' bounds may overlap while their bytes do not.
    # The flags that cores poll race by design.
    shared = shared[(rows["mode"][owner[shared]] & (Mode.INDEXED | Mode.SIGNAL)) == 0]
    covers_gm = int(span_counts(operands[shared]).sum()) <= MAX_GM_SPANS
    if covers_gm:
        one_space = np.zeros(len(shared), np.int32)
        in_any_core = _pairs(
            program, shared, one_space, one_space, owner, lane, np.zeros_like(unwritten_bytes)
        )
        pairs = np.concatenate([pairs, in_any_core])
    pairs = pairs[np.argsort(pairs["later"], kind="stable")]
    return Dependences(pairs["earlier"].copy(), pairs["later"].copy(), unwritten_bytes, covers_gm)


def _operands_in(program: Program, order: Rows) -> Rows:
    """Destinations are recorded first, so an instruction's operands are taken last to first."""
    rows = program.instructions
    order = order[((rows["operand_count"] > 0) & (rows["opcode"] != Opcode.DCACHE_FLUSH))[order]]
    counts = rows["operand_count"][order].astype(np.int64)
    place, number = counting(counts)
    sequence = (rows["first_operand"][order] + counts - 1)[place] - number
    writes = program.operands["access"][sequence] != Access.READ
    if (writes[:-1] & ~writes[1:] & (place[:-1] == place[1:])).any():
        sequence = sequence[np.lexsort((writes, place))]
    return np.asarray(sequence, np.int32)


def _in_written_allocations(program: Program, sequence: Rows) -> Rows:
    """Inputs, which are most of the traffic, cannot race."""
    starts = np.sort(program.allocations["address"])
    allocation = np.searchsorted(starts, program.operands["address"][sequence], side="right")
    written = np.zeros(len(starts) + 1, np.bool_)
    written[allocation[program.operands["access"][sequence] != Access.READ]] = True
    return sequence[written[allocation]]


def _pairs(
    program: Program,
    sequence: Rows,
    space: NDArray[np.integer],
    scope: Rows,
    owner: Rows,
    lane: Rows,
    unwritten_bytes: Rows,
) -> NDArray[np.void]:
    first, pattern = distinct_patterns(program.operands[sequence], space)
    spans = spans_of(program.operands[sequence[first]], program.masks)
    offset = space[first].astype(np.int64)[spans.operand] << 32
    edges, segment = np.unique(np.r_[spans.begin + offset, spans.end + offset], return_inverse=True)
    span_begin, span_end = segment.astype(np.int32).reshape(2, -1)
    work = np.bincount(spans.operand, span_end - span_begin, len(first))[pattern].sum()
    fixed = (sequence, pattern.astype(np.int32), scope, spans.first_of(len(first)).astype(np.int32))
    access = np.ascontiguousarray(program.operands["access"])
    pair_room, node_room = 4 * len(sequence), 4 * len(edges) + 1
    while True:
        state = _State(
            *fixed,
            span_begin,
            span_end,
            edges,
            owner,
            lane,
            access,
            unwritten_bytes,
            last=np.empty((len(edges), len(Access)), np.int32),
            nodes=np.empty(node_room, _NODE),
            pairs=np.empty(pair_room + 1, _PAIR),
            pair_of_lane=np.full(len(program.cores) * PIPE_COUNT, NONE, np.int64),
            counts=np.zeros(3, np.int64),
        )
        _meet_all.select(int(work))(state)
        if state.counts[NODES] > node_room:
            node_room *= 4
        elif state.counts[PAIRS] > pair_room:
            pair_room *= 4
        else:
            return state.pairs[: state.counts[PAIRS]]


@hot_loop("the search for dependences", allocates=False)
def _meet_all(s: _State) -> None:
    """It stops with a count beyond its table's length if it runs out of room."""
    for place in range(len(s.sequence)):
        if place == 0 or s.scope[place] != s.scope[place - 1]:
            _forget(s)
        operand, pattern = s.sequence[place], s.pattern[place]
        unwritten_bytes = 0
        for span in range(s.first_span[pattern], s.first_span[pattern + 1]):
            for segment in range(s.span_begin[span], s.span_end[span]):
                if s.last[segment, WRITE] == NONE and s.access[operand] == READ:
                    unwritten_bytes += s.edges[segment + 1] - s.edges[segment]
                _touch(s, segment, operand)
                if s.counts[NODES] > len(s.nodes) or s.counts[PAIRS] == len(s.pairs):
                    return
        s.unwritten_bytes[operand] = unwritten_bytes


def _forget(s: _State) -> None:
    for segment in range(len(s.last)):
        for access in (READ, WRITE, ATOMIC):
            s.last[segment, access] = NONE
    s.counts[NODES], s.counts[FREE_NODE] = 0, NONE


def _touch(s: _State, segment: int, operand: int) -> None:
    access = s.access[operand]
    _meet(s, s.last[segment, WRITE], operand)
    for other in (READ, ATOMIC):
        node = NONE if other == access else s.last[segment, other]
        while node != NONE:
            earlier, following = s.nodes[node]["operand"], s.nodes[node]["next"]
            _meet(s, s.nodes[node]["replaced"] if s.owner[earlier] == s.owner[operand] else earlier, operand)
            if access == WRITE:
                s.nodes[node]["next"] = s.counts[FREE_NODE]
                s.counts[FREE_NODE], s.last[segment, other] = node, following
            node = following
    if access == WRITE:
        s.last[segment, WRITE] = operand
    else:
        _remember(s, segment, operand)


def _remember(s: _State, segment: int, operand: int) -> None:
    """In place of its lane's earlier access, if that is near the head of the list."""
    head = node = s.last[segment, s.access[operand]]
    for _ in range(_SEARCH_DEPTH):
        if node == NONE:
            break
        earlier = s.nodes[node]["operand"]
        if s.lane[earlier] == s.lane[operand]:
            if s.owner[earlier] != s.owner[operand]:
                s.nodes[node]["operand"], s.nodes[node]["replaced"] = operand, earlier
            return
        node = s.nodes[node]["next"]
    node = s.counts[FREE_NODE]
    if node != NONE:
        s.counts[FREE_NODE] = s.nodes[node]["next"]
    else:
        node = s.counts[NODES]
        s.counts[NODES] += 1
    if node < len(s.nodes):
        s.nodes[node]["operand"], s.nodes[node]["replaced"], s.nodes[node]["next"] = operand, NONE, head
        s.last[segment, s.access[operand]] = node


def _meet(s: _State, earlier: int, later: int) -> None:
    if earlier == NONE or s.owner[earlier] == s.owner[later]:
        return
    pair = s.pair_of_lane[s.lane[earlier]]
    if pair != NONE and s.pairs[pair]["later"] == later:
        s.pairs[pair]["earlier"] = max(s.pairs[pair]["earlier"], earlier)
    elif s.counts[PAIRS] < len(s.pairs):
        pair = s.pair_of_lane[s.lane[earlier]] = s.counts[PAIRS]
        s.pairs[pair]["earlier"], s.pairs[pair]["later"] = earlier, later
        s.counts[PAIRS] += 1
