"""Which sets each wait is waiting for. It follows from program order alone, never from timing.

Sets and waits meet at a *rendezvous*: its waits are released once all its signals have fired. The nth set
of a flag and the nth wait on it make one with one signal. A cross-core flag makes one with a signal from
each core that takes part. Any instruction that a WAIT_FOR links to signals by finishing.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from npulens.program.layout import NONE
from npulens.program.opcodes import Opcode
from npulens.program.program import Program
from npulens.program.vocabulary import CoreKind, CrossCoreScope


@dataclass(frozen=True, eq=False)
class Pairing:
    rendezvous: NDArray[np.int32]
    """For each instruction, the one that it waits at (a WAIT kind) or signals (any other), or NONE."""
    signals_needed: NDArray[np.int32]
    """For each rendezvous. If the program has fewer, its waits never end."""


def pair_flags(program: Program) -> Pairing:
    rendezvous = np.full(len(program), NONE, np.int32)
    needed = [1] * _pair_pipe_flags(program, rendezvous)
    _pair_cross_core_flags(program, rendezvous, needed)
    _pair_links(program, rendezvous, needed)
    return Pairing(rendezvous, np.array(needed, np.int32))


def _pair_pipe_flags(program: Program, rendezvous: NDArray[np.int32]) -> int:
    rows = program.instructions
    flags = np.flatnonzero((rows["opcode"] == Opcode.SET_FLAG) | (rows["opcode"] == Opcode.WAIT_FLAG))
    if not len(flags):
        return 0
    waits = rows["opcode"][flags] == Opcode.WAIT_FLAG
    own, peer = rows["pipe"][flags], rows["peer_pipe"][flags]
    key = program.core_of()[flags].astype(np.int64) << 8 | np.where(waits, peer << 4 | own, own << 4 | peer)
    key = (key << 16 | rows["event"][flags]) << 1 | waits
    # Sorted, each flag is a run of its sets and then a run of its waits, both in program order.
    order = np.argsort(key, kind="stable")
    key = key[order]
    run_starts = np.flatnonzero(np.diff(key, prepend=-1))
    run_lengths = np.diff(run_starts, append=len(key))
    _, first_runs, flag_of_run = np.unique(key[run_starts] >> 1, return_index=True, return_inverse=True)
    turns = np.maximum.reduceat(run_lengths, first_runs)
    first_turn = np.cumsum(turns) - turns
    rendezvous[flags[order]] = np.arange(len(key)) + np.repeat(
        first_turn[flag_of_run] - run_starts, run_lengths
    )
    return int(turns.sum())


def _pair_cross_core_flags(program: Program, rendezvous: NDArray[np.int32], needed: list[int]) -> None:
    rows = program.instructions
    flags = np.flatnonzero(np.isin(rows["opcode"], (Opcode.SET_CROSS_CORE, Opcode.WAIT_CROSS_CORE)))
    if not len(flags):
        return
    blocks, kinds = program.cores["block"].tolist(), program.cores["kind"].tolist()
    in_block, in_chip = Counter(zip(blocks, kinds, strict=True)), Counter(kinds)
    turns: Counter[tuple[int, ...]] = Counter()
    numbers: dict[tuple[int, ...], int] = {}
    columns = [rows[name][flags].tolist() for name in ("opcode", "count", "event")]
    for index, core, opcode, scope, event in zip(
        flags, program.core_of()[flags].tolist(), *columns, strict=True
    ):
        setters = kinds[core]
        if scope == CrossCoreScope.BLOCK and opcode == Opcode.WAIT_CROSS_CORE:
            setters = CoreKind.CUBE if setters == CoreKind.VECTOR else CoreKind.VECTOR
        whole_chip = scope == CrossCoreScope.SAME_KIND
        turns[core, opcode, scope, event] += 1
        key = (scope, event, setters, NONE if whole_chip else blocks[core], turns[core, opcode, scope, event])
        if key not in numbers:
            numbers[key] = len(needed)
            needed.append(max(1, in_chip[setters] if whole_chip else in_block[blocks[core], setters]))
        rendezvous[index] = numbers[key]


def _pair_links(program: Program, rendezvous: NDArray[np.int32], needed: list[int]) -> None:
    """A link's target must not itself be a wait; a wait with no link never ends."""
    waits = np.flatnonzero(program.instructions["opcode"] == Opcode.WAIT_FOR)
    targets, target_of_wait = np.unique(program.instructions["link"][waits], return_inverse=True)
    numbers = np.where(targets == NONE, NONE, rendezvous[targets])
    fresh = np.flatnonzero(numbers == NONE)
    numbers[fresh] = len(needed) + np.arange(len(fresh))
    needed += [1] * len(fresh)
    rendezvous[targets[targets != NONE]] = numbers[targets != NONE]
    rendezvous[waits] = numbers[target_of_wait]
