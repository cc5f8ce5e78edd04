"""A slow, plain checker to compare with: sets of bytes, and reachability in a graph of starts and ends."""

from itertools import combinations

import numpy as np

from npulens.program import NONE, Access, Kind, Memory, Mode, Pipe
from npulens.program.pairing import pair_flags


def bytes_of(operand, masks):
    address, burst_bytes = int(operand["address"]), int(operand["burst_bytes"])
    bits = -1 if operand["mask"] == NONE else int.from_bytes(masks[operand["mask"]].tobytes(), "little")
    touched = [
        address + repeat * int(operand["repeat_stride"]) + burst * int(operand["burst_stride"]) + byte
        for repeat in range(operand["repeat_count"])
        for burst in range(operand["burst_count"])
        for byte in range(burst_bytes)
        if bits >> (burst * burst_bytes + byte) & 1
    ]
    return set(touched if operand["mask"] != NONE else touched[: operand["size_bytes"]])


def _predecessors(program, without):
    """Nodes are (instruction, "start") and (instruction, "end"). None stands for a set that never comes."""
    kinds, pipes, pairing = program.kinds(), program.instructions["pipe"], pair_flags(program)
    before = {}
    for core in range(len(program.cores)):
        span = program.span_of(core)
        kept = [index for index in range(span.start, span.stop) if index not in without]
        for place, index in enumerate(kept):
            before[index, "start"], before[index, "end"] = [], [(index, "start")]
            for earlier in kept[:place]:
                same_pipe = pipes[earlier] == pipes[index]
                holds = kinds[earlier] in (Kind.WAIT, Kind.BARRIER) and same_pipe
                if holds or pipes[earlier] in (Pipe.S, Pipe.ALL):
                    before[index, "start"].append((earlier, "end"))
                elif same_pipe:
                    before[index, "start"].append((earlier, "start"))
                if pipes[index] == Pipe.ALL or (same_pipe and kinds[index] in (Kind.SET, Kind.BARRIER)):
                    before[index, "end"].append((earlier, "end"))
            if kinds[index] == Kind.WAIT:
                meeting = pairing.rendezvous[index]
                sets = np.flatnonzero((pairing.rendezvous == meeting) & (kinds != Kind.WAIT)).tolist()
                before[index, "end"] += [(each, "end") for each in sets]
                before[index, "end"] += [None] * int(pairing.signals_needed[meeting] - len(sets))
    return before


def verdict(program, without=()):
    """Either "deadlock", or the pairs of instructions that race."""
    before, ancestors = _predecessors(program, set(without)), {}
    while ready := [n for n in before if n not in ancestors and all(p in ancestors for p in before[n])]:
        for node in ready:
            ancestors[node] = set(before[node]).union(*(ancestors[each] for each in before[node]))
    if len(ancestors) < len(before):
        return "deadlock"
    touched = {index: _touched(program, index) for index in range(len(program))}
    return {
        (one, other)
        for one, other in combinations([index for index in touched if touched[index]], 2)
        if (one, "end") not in ancestors[other, "start"]
        and (other, "end") not in ancestors[one, "start"]
        and _clash(touched[one], touched[other])
        and not _hardware_orders(program, one, other)
    }


def _touched(program, index):
    core = int(program.core_of()[index])
    return [
        ((operand["memory"], None if operand["memory"] == Memory.GM else core), operand["access"], touched)
        for operand in program.operands_of(index)
        if (touched := bytes_of(operand, program.masks))
    ]


def _clash(first, second):
    return any(
        space == other_space
        and (access != other_access or access == Access.WRITE)
        and not one.isdisjoint(other)
        for space, access, one in first
        for other_space, other_access, other in second
    )


def _hardware_orders(program, one, other):
    rows, cores = program.instructions, program.core_of()
    if cores[one] != cores[other]:
        return False
    if rows["mode"][one] & rows["mode"][other] & Mode.UNIT_FLAG:
        return True
    if rows["pipe"][one] != rows["pipe"][other]:
        return False
    between = (rows["pipe"][one:other] == rows["pipe"][one]) & (rows["operand_count"][one:other] > 0)
    return between.sum() >= 16 or (rows["pipe"][one] == Pipe.M and rows["m"][one] * rows["n"][one] >= 2560)
