"""Which sets each wait is waiting for. It follows from program order alone, never from timing.

Sets and waits meet at a *rendezvous*: its waits are released once all its signals have fired. The nth set
of a flag and the nth wait on it make one with one signal. A cross-core flag makes one with a signal from
each core that takes part. Any instruction that a WAIT_FOR links to signals by finishing. A mutex
is recorded as flags, whose ids are apart from the others.
"""

from collections import Counter
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from npulens.jit import hot_loop
from npulens.program.layout import NONE, Table
from npulens.program.opcodes import Opcode
from npulens.program.program import Program
from npulens.program.vocabulary import CoreKind, CrossCoreScope, Mode, Pipe

CROSS_CORE_EVENTS = 16
"""A cube core knows its second vector core's flags of mode 4 by numbers that are this much higher."""

_OPEN_FLAG = np.dtype([(name, "i4") for name in ("core", "surplus", "oldest", "newest")])
"""A flag's sets beyond its waits (or the reverse, if negative), and the linked list of their rendezvous."""


@dataclass(frozen=True, eq=False)
class Pairing:
    rendezvous: NDArray[np.int32]
    """For each instruction, the one that it waits at (a WAIT kind) or signals (any other), or NONE."""
    signals_needed: NDArray[np.int32]
    """For each rendezvous. If the program has fewer, its waits never end."""


_PAIRINGS: WeakKeyDictionary[Program, Pairing] = WeakKeyDictionary()
"""The checker, the scheduler and the critical path each ask for the same one."""


def pair_flags(program: Program) -> Pairing:
    if program not in _PAIRINGS:
        _PAIRINGS[program] = _paired(program)
    return _PAIRINGS[program]


def _paired(program: Program) -> Pairing:
    rows = program.instructions
    rendezvous = np.full(len(program), NONE, np.int32)
    flags = np.full((2 * int(rows["event"].max(initial=0)) + 2, len(Pipe), len(Pipe)), NONE, _OPEN_FLAG)
    links = np.empty(len(program), np.int32)
    count, has_others = _pair_pipe_flags.select(len(program))(rows, program.cores, flags, links, rendezvous)
    if not has_others:
        return Pairing(rendezvous, np.ones(count, np.int32))
    needed = [1] * count
    _pair_cross_core_flags(program, rendezvous, needed)
    _pair_links(program, rendezvous, needed)
    return Pairing(rendezvous, np.array(needed, np.int32))


@hot_loop("the flag pairing", allocates=False)
def _pair_pipe_flags(
    rows: Table, cores: Table, flags: Table, links: NDArray[np.int32], rendezvous: NDArray[np.int32]
) -> tuple[int, bool]:
    """The number of rendezvous made, and whether there are other kinds of set or wait."""
    count, has_others = 0, False
    for core in range(len(cores)):
        first = int(cores[core]["first_instruction"])
        for index in range(first, first + int(cores[core]["instruction_count"])):
            row = rows[index]
            opcode = int(row["opcode"])
            event = 2 * int(row["event"]) + int(int(row["mode"]) & Mode.MUTEX.value != 0)
            if opcode == Opcode.SET_FLAG.value:
                flag, sign = flags[event, row["pipe"], row["peer_pipe"]], 1
            elif opcode == Opcode.WAIT_FLAG.value:
                flag, sign = flags[event, row["peer_pipe"], row["pipe"]], -1
            else:
                has_others |= Opcode.SET_CROSS_CORE.value <= opcode <= Opcode.WAIT_FOR.value
                continue
            if flag["core"] != core:
                flag["core"], flag["surplus"] = core, 0
            if flag["surplus"] * sign < 0:
                rendezvous[index] = flag["oldest"]
                flag["oldest"] = links[flag["oldest"]]
            else:
                if flag["surplus"]:
                    links[flag["newest"]] = count
                else:
                    flag["oldest"] = count
                rendezvous[index] = flag["newest"] = count
                count += 1
            flag["surplus"] += sign
    return count, has_others


def _pair_cross_core_flags(program: Program, rendezvous: NDArray[np.int32], needed: list[int]) -> None:
    rows = program.instructions
    flags = np.flatnonzero(np.isin(rows["opcode"], (Opcode.SET_CROSS_CORE, Opcode.WAIT_CROSS_CORE)))
    if not len(flags):
        return
    blocks, kinds = program.cores["block"].tolist(), program.cores["kind"].tolist()
    sub_blocks = program.cores["sub_block"].tolist()
    in_block, in_chip = Counter(zip(blocks, kinds, strict=True)), Counter(kinds)
    turns: Counter[tuple[int, ...]] = Counter()
    numbers: dict[tuple[int, ...], int] = {}
    columns = [rows[name][flags].tolist() for name in ("opcode", "count", "event")]
    for index, core, opcode, scope, event in zip(
        flags, program.core_of()[flags].tolist(), *columns, strict=True
    ):
        setters, with_one = kinds[core], scope == CrossCoreScope.ONE_VECTOR
        if (with_one or scope == CrossCoreScope.BLOCK) and opcode == Opcode.WAIT_CROSS_CORE:
            setters = CoreKind.CUBE if setters == CoreKind.VECTOR else CoreKind.VECTOR
        whole_chip = scope == CrossCoreScope.SAME_KIND
        turns[core, opcode, scope, event] += 1
        flag = event + with_one * sub_blocks[core] * CROSS_CORE_EVENTS
        key = (scope, flag, setters, NONE if whole_chip else blocks[core], turns[core, opcode, scope, event])
        if key not in numbers:
            numbers[key] = len(needed)
            setter_count = in_chip[setters] if whole_chip else in_block[blocks[core], setters]
            needed.append(1 if with_one else max(1, setter_count))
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
