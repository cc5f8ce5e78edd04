"""Happens-before: which instructions are certain to have finished when another starts, whatever the timing.

Each pipe of each core is a *lane*. A lane's *clock* holds, for every lane of its core, the last instruction
there that is known to have finished. Flags carry clocks from lane to lane:

    0  MTE2  copy       MTE2's clock: nothing         (starting a copy says nothing of the one before it)
    1  MTE2  set        the flag carries MTE2: 1
    2  V     wait       V's clock: MTE2: 1
    3  V     add        so the add follows the copy, since 0 <= 1

What is known of other cores is a *snapshot*, a longer clock over all the cores that ever meet, kept in a
table. A clock ends with its snapshot's row, so flags within a core never copy one.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from npulens.checker.dependences import Rows
from npulens.jit import hot_loop
from npulens.program import NONE, PIPE_COUNT, Kind, Opcode, Pipe, Program
from npulens.program.pairing import Pairing
from npulens.program.unit_flags import leaders_of

SCALAR, ALL = int(Pipe.S), int(Pipe.ALL)
SNAPSHOT, CLOCK_SIZE = PIPE_COUNT, PIPE_COUNT + 1
WORK, WAIT, BARRIER, REMOVED = range(4)
DONE, STOPPED_AT_A_DEMAND, OUT_OF_SNAPSHOTS = range(3)


class _State(NamedTuple):
    role: NDArray[np.uint8]
    pipe: NDArray[np.uint8]
    rendezvous: Rows
    first: Rows  # By core, and one more: its instructions.
    column: Rows  # By core: where its lanes are in a snapshot.
    core_of: Rows
    crosses: NDArray[np.bool_]  # By rendezvous, as are the next two.
    missing: Rows  # Signals still to come.
    carried: Rows  # The signal's instruction or, between cores, its snapshot.
    clocks: Rows  # By instruction, at its start; a signal's is what it passes on.
    lanes: Rows  # The clock of each lane.
    held: Rows  # By lane: the wait that it is stuck at, or NONE.
    room: Rows  # By lane: how many more instructions its queue takes.
    issued: Rows  # By core: the next instruction to issue.
    snapshots: Rows
    covered: Rows  # By snapshot: another that is known to add nothing to it.
    order: Rows
    counts: Rows  # Of `order`, of `snapshots`, and the outcome.
    first_demand: Rows  # By instruction, and one more.
    demanded: Rows
    met: NDArray[np.bool_]
    stop_early: bool


ORDERED, SNAPSHOTS, OUTCOME = range(3)


@dataclass(frozen=True)
class Trace:
    order: Rows
    """The instructions that can run, each after all that happen before it."""
    blocked: Rows
    """The waits that can never end and stand at the head of their lanes."""
    met: NDArray[np.bool_]
    """For each demand."""


def _with_hand_overs(program: Program, pairing: Pairing) -> tuple[Pairing, NDArray[np.intp]]:
    """Under the unit flag a Fixpipe waits for its tile's last Mmad, as for a set. Also give those."""
    leaders, rendezvous = leaders_of(program), pairing.rendezvous.copy()
    trailing = np.flatnonzero((leaders != NONE) & (program.instructions["opcode"] == Opcode.FIXPIPE))
    trailing = trailing[rendezvous[trailing] == NONE]  # Another core may be polling for what it writes.
    mmads, number = np.unique(leaders[trailing], return_inverse=True)
    meetings = len(pairing.signals_needed) + np.arange(len(mmads))
    rendezvous[mmads], rendezvous[trailing] = meetings, meetings[number]
    return Pairing(rendezvous, np.r_[pairing.signals_needed, np.ones(len(mmads), np.int32)]), trailing


class Ordering:
    def __init__(self, program: Program, pairing: Pairing, core_of: Rows, queue_depth: int) -> None:
        kinds = program.kinds()
        pairing, self._trailing = _with_hand_overs(program, pairing)
        self._role = np.select([kinds == Kind.WAIT, kinds == Kind.BARRIER], [WAIT, BARRIER], WORK).astype(
            np.uint8
        )
        self._role[self._trailing] = WAIT
        self._pipe = np.ascontiguousarray(program.instructions["pipe"])
        self._first = np.r_[program.cores["first_instruction"], len(program)].astype(np.int32)
        self._pairing, self._core_of, self._queue_depth = pairing, core_of, queue_depth
        far = np.isin(
            program.instructions["opcode"], (Opcode.SET_CROSS_CORE, Opcode.WAIT_CROSS_CORE, Opcode.WAIT_FOR)
        )
        self._crosses = np.zeros(len(pairing.signals_needed), np.bool_)
        self._crosses[pairing.rendezvous[far]] = True
        self._group, self._column = self._meeting_groups()
        self._snapshot_count = 2 + int(np.count_nonzero(far))

    def _meeting_groups(self) -> tuple[Rows, Rows]:
        """Label the cores that meet, however indirectly, alike; and give each its columns in a snapshot."""
        rendezvous, group = self._pairing.rendezvous, np.arange(len(self._first) - 1, dtype=np.int32)
        far = np.flatnonzero(np.append(self._crosses, False)[rendezvous])
        cores, meetings = self._core_of[far], rendezvous[far]
        lowest = np.full(len(self._crosses) if len(far) else 0, len(group), np.int32)
        while (lowest[meetings] != group[cores]).any():
            np.minimum.at(lowest, meetings, group[cores])
            np.minimum.at(group, cores, lowest[meetings])
            group = group[group]
        order = np.argsort(group, kind="stable")
        column = np.empty_like(group)
        column[order] = (np.arange(len(group)) - np.searchsorted(group[order], group[order])) * PIPE_COUNT
        return group, column

    def trace(
        self,
        earlier: Rows | None = None,
        later: Rows | None = None,
        *,
        without: NDArray[np.intp] | None = None,
        stop_early: bool = False,
    ) -> Trace:
        """Follow the program, less the instructions `without`.

        Each `earlier[i]` is a demand to finish before `later[i]`, which is sorted. With `stop_early`, the
        first unmet demand ends the trace.
        """
        if earlier is None or later is None:
            earlier = later = np.zeros(0, np.int32)
        role = self._role.copy()
        if without is not None:
            role[without] = REMOVED
        apart = self._group[self._core_of[earlier]] != self._group[self._core_of[later]]
        first_demand = np.searchsorted(later, np.arange(len(role) + 1, dtype=np.int32)).astype(np.int32)
        while True:
            state = self._start(
                role, first_demand, np.where(apart, NONE, earlier).astype(np.int32), stop_early
            )
            _follow.select(len(role))(state)
            if state.counts[OUTCOME] != OUT_OF_SNAPSHOTS:
                break
            self._snapshot_count *= 4
        blocked = np.setdiff1d(state.held[state.held != NONE], self._trailing).astype(np.int32)
        return Trace(state.order[: state.counts[ORDERED]], blocked, state.met)

    def _start(self, role: NDArray[np.uint8], first_demand: Rows, demanded: Rows, stop_early: bool) -> _State:
        cores = len(self._column)
        lanes = np.full((cores * PIPE_COUNT, CLOCK_SIZE), NONE, np.int32)
        lanes[:, SNAPSHOT] = 0
        snapshots = np.empty((self._snapshot_count, int(self._column.max(initial=0)) + PIPE_COUNT), np.int32)
        snapshots[0] = NONE
        return _State(
            role=role,
            pipe=self._pipe,
            rendezvous=self._pairing.rendezvous,
            first=self._first,
            column=self._column,
            core_of=self._core_of,
            crosses=self._crosses,
            missing=self._pairing.signals_needed.copy(),
            carried=np.full(len(self._crosses), NONE, np.int32),
            clocks=np.empty((len(role), CLOCK_SIZE), np.int32),
            lanes=lanes,
            held=np.full(cores * PIPE_COUNT, NONE, np.int32),
            room=np.full(cores * PIPE_COUNT, self._queue_depth + 1, np.int32),
            issued=self._first[:-1].copy(),
            snapshots=snapshots,
            covered=np.zeros(self._snapshot_count, np.int32),
            order=np.empty(len(role), np.int32),
            counts=np.array([0, 1, DONE], np.int32),
            first_demand=first_demand,
            demanded=demanded,
            met=np.zeros(len(demanded), np.bool_),
            stop_early=stop_early,
        )


@hot_loop("the check of ordering", compile_above=4_000, allocates=False)
def _follow(s: _State) -> None:
    ordered = -1
    while ordered < s.counts[ORDERED] and s.counts[OUTCOME] == DONE:
        ordered = s.counts[ORDERED]
        for core in range(len(s.issued)):
            _advance(s, core)


def _advance(s: _State, core: int) -> None:
    """Go as far as the core can. A lane that is held keeps its later instructions for when it is released."""
    base = core * PIPE_COUNT
    pipe = 0
    while s.counts[OUTCOME] == DONE:
        if pipe < PIPE_COUNT:
            index = s.held[base + pipe]
            if index == NONE or not _is_ready(s, index):
                pipe += 1
                continue
            s.held[base + pipe] = _next_on_lane(s, core, index)
            pipe = 0
        else:
            index = s.issued[core]
            if index == s.first[core + 1] or not _can_issue(s, base, index):
                return
            s.issued[core] += 1
            if s.role[index] == REMOVED:
                continue
            for entry in range(CLOCK_SIZE):
                s.clocks[index, entry] = s.lanes[base + SCALAR, entry]
            lane = base + int(s.pipe[index]) % ALL
            s.room[lane] -= 1
            if s.held[lane] != NONE:
                continue
            if not _is_ready(s, index):
                s.held[lane] = index
                continue
            if s.rendezvous[index] != NONE and s.role[index] != WAIT:
                pipe = 0
        _execute(s, core, index)


def _can_issue(s: _State, base: int, index: int) -> bool:
    """Not past a scalar wait, nor into a full queue; and a full barrier needs every lane to have drained."""
    drains = s.pipe[index] == ALL and s.role[index] != REMOVED
    for pipe in range(PIPE_COUNT if drains else 1):
        if s.held[base + pipe] != NONE:
            return False
    return bool(s.room[base + int(s.pipe[index]) % ALL] > 0)


def _is_ready(s: _State, index: int) -> bool:
    return bool(s.role[index] != WAIT or s.missing[s.rendezvous[index]] <= 0)


def _next_on_lane(s: _State, core: int, index: int) -> int:
    for later in range(index + 1, s.issued[core]):
        if s.pipe[later] == s.pipe[index] and s.role[later] != REMOVED:
            return later
    return NONE


def _execute(s: _State, core: int, index: int) -> None:
    pipe = int(s.pipe[index])
    lane, meeting = core * PIPE_COUNT + pipe % ALL, s.rendezvous[index]
    source = index
    if s.role[index] == WAIT and not s.crosses[meeting]:
        source = s.carried[meeting]  # Whose clock is joined next: the set's, and then its own.
    for joined in (source, index):
        for entry in range(PIPE_COUNT):
            s.lanes[lane, entry] = max(s.lanes[lane, entry], s.clocks[joined, entry])
        s.lanes[lane, SNAPSHOT] = _join(s, s.lanes[lane, SNAPSHOT], s.clocks[joined, SNAPSHOT])
    if pipe == ALL or (s.role[index] == WAIT and s.crosses[meeting]):
        _learn_from_afar(s, core, lane, index)
    if s.role[index] == BARRIER or pipe == SCALAR:
        s.lanes[lane, pipe % ALL] = index
    for demand in range(s.first_demand[index], s.first_demand[index + 1]):
        s.met[demand] = _has_finished(s, core, lane, s.demanded[demand])
        if s.stop_early and not s.met[demand] and s.counts[OUTCOME] == DONE:
            s.counts[OUTCOME] = STOPPED_AT_A_DEMAND
    if meeting != NONE and s.role[index] != WAIT:
        _signal(s, core, lane, index)
    s.room[lane] += 1
    s.order[s.counts[ORDERED]] = index
    s.counts[ORDERED] += 1


def _learn_from_afar(s: _State, core: int, lane: int, index: int) -> None:
    """A full barrier learns all that its core's lanes know, and a wait all that the other cores sent."""
    for pipe in range(PIPE_COUNT):
        if s.pipe[index] == ALL:
            snapshot, finished = s.lanes[core * PIPE_COUNT + pipe, SNAPSHOT], index
        else:
            snapshot = s.carried[s.rendezvous[index]]
            finished = s.snapshots[snapshot, s.column[core] + pipe]
        s.lanes[lane, pipe] = max(s.lanes[lane, pipe], finished)
        s.lanes[lane, SNAPSHOT] = _join(s, s.lanes[lane, SNAPSHOT], snapshot)


def _has_finished(s: _State, core: int, lane: int, earlier: int) -> bool:
    if earlier == NONE:
        return False
    if s.core_of[earlier] == core:
        return bool(earlier <= s.lanes[lane, s.pipe[earlier]])
    return bool(
        earlier <= s.snapshots[s.lanes[lane, SNAPSHOT], s.column[s.core_of[earlier]] + s.pipe[earlier]]
    )


def _signal(s: _State, core: int, lane: int, index: int) -> None:
    meeting = s.rendezvous[index]
    s.missing[meeting] -= 1
    for entry in range(CLOCK_SIZE):
        s.clocks[index, entry] = s.lanes[lane, entry]
    s.clocks[index, s.pipe[index] % ALL] = index
    if not s.crosses[meeting]:
        s.carried[meeting] = index
        return
    if s.carried[meeting] == NONE:
        s.carried[meeting] = _copy_snapshot(s, 0)
    snapshot = s.carried[meeting]
    _absorb(s, snapshot, s.clocks[index, SNAPSHOT])
    for pipe in range(PIPE_COUNT):
        column = s.column[core] + pipe
        s.snapshots[snapshot, column] = max(s.snapshots[snapshot, column], s.clocks[index, pipe])


def _join(s: _State, own: int, other: int) -> int:
    """A snapshot that knows all that both do: one of them, if it can be."""
    if other == own or other == 0 or other == s.covered[own]:
        return own
    own_knows_more = other_knows_more = False
    for column in range(s.snapshots.shape[1]):
        own_knows_more |= s.snapshots[own, column] > s.snapshots[other, column]
        other_knows_more |= s.snapshots[own, column] < s.snapshots[other, column]
    if not own_knows_more:
        return other
    if other_knows_more:
        own = _copy_snapshot(s, own)
        _absorb(s, own, other)
    s.covered[own] = other
    return own


def _copy_snapshot(s: _State, original: int) -> int:
    copy = int(s.counts[SNAPSHOTS])
    if copy == len(s.snapshots):
        s.counts[OUTCOME] = OUT_OF_SNAPSHOTS
        return 0
    s.counts[SNAPSHOTS] += 1
    for column in range(s.snapshots.shape[1]):
        s.snapshots[copy, column] = s.snapshots[original, column]
    return copy


def _absorb(s: _State, snapshot: int, other: int) -> None:
    for column in range(s.snapshots.shape[1]):
        s.snapshots[snapshot, column] = max(s.snapshots[snapshot, column], s.snapshots[other, column])
