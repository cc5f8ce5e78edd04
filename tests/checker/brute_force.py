"""A plain checker to compare with: lists of bytes, and reachability in a graph of starts and ends."""

from collections import defaultdict
from graphlib import CycleError, TopologicalSorter

import numpy as np

from npulens.program import NONE, Access, Kind, Memory, Mode, Pipe
from npulens.program.pairing import pair_flags


def bytes_of(operand, masks):
    shape = operand[["repeat_count", "burst_count", "burst_bytes"]].item()
    repeat, burst, byte = np.indices(shape).reshape(3, -1)
    touched = (
        int(operand["address"]) + repeat * operand["repeat_stride"] + burst * operand["burst_stride"] + byte
    )
    if operand["mask"] == NONE:
        return np.unique(touched[: operand["size_bytes"]])
    bits = np.unpackbits(masks["words"][operand["mask"]].view(np.uint8), bitorder="little")
    return np.unique(touched[bits[burst * shape[2] + byte] == 1])


def _predecessors(program, without):
    """Nodes are (instruction, "start") and (instruction, "end")."""
    kinds, pipes, pairing = program.kinds(), program.instructions["pipe"].tolist(), pair_flags(program)
    before = {}
    for core in range(len(program.cores)):
        gate, running, span = defaultdict(list), defaultdict(list), program.span_of(core)
        for index in sorted(set(range(span.start, span.stop)) - set(without)):
            pipe, start, end = pipes[index], (index, "start"), (index, "end")
            before[start], before[end] = gate[Pipe.S] + gate[pipe], [start]
            if pipe == Pipe.ALL or kinds[index] in (Kind.SET, Kind.BARRIER):
                for drained in Pipe if pipe == Pipe.ALL else [pipe]:
                    before[end] += running.pop(drained, [])
            running[pipe].append(end)
            holds = pipe in (Pipe.S, Pipe.ALL) or kinds[index] in (Kind.WAIT, Kind.BARRIER)
            gate[Pipe.S if pipe == Pipe.ALL else pipe] = [end if holds else start]
            if kinds[index] == Kind.WAIT:
                meeting = pairing.rendezvous[index]
                sets = np.flatnonzero((pairing.rendezvous == meeting) & (kinds != Kind.WAIT)).tolist()
                enough = len(sets) == pairing.signals_needed[meeting]
                before[end] += [(each, "end") for each in sets] if enough else [end]
    return before


def verdict(program, without=()):
    """Either "deadlock", or the pairs of instructions that race. Sets of instructions are bits of an int."""
    before = _predecessors(program, without)
    try:
        order = list(TopologicalSorter(before).static_order())
    except CycleError:
        return "deadlock"
    finished, started, races, clashing = {}, 0, set(), _clashing(program)
    for node in order:
        index, edge = node
        finished[node] = 1 << index if edge == "end" else 0
        for earlier in before[node]:
            finished[node] |= finished[earlier]
        if edge == "start":
            unordered = clashing[index] & started & ~finished[node]
            started |= 1 << index
            while unordered:
                other = unordered.bit_length() - 1
                unordered ^= 1 << other
                races.add((min(index, other), max(index, other)))
    return {pair for pair in races if not _hardware_orders(program, *pair)}


def _clashing(program):
    """For each instruction, those that touch one of its bytes in a way that does not commute."""
    users, cores = defaultdict(list), program.core_of()
    stores = program.operands["address"][program.operands["access"] != Access.READ]
    inputs = [
        range(start, start + size)
        for start, size in program.allocations.tolist()
        if not ((start <= stores) & (stores < start + size)).any()
    ]
    for index in range(len(program)):
        for operand in program.operands_of(index):
            if any(int(operand["address"]) in each for each in inputs):
                continue
            users[NONE if operand["memory"] == Memory.GM else cores[index], operand.item()].append(index)
    regions = []
    for (core, fields), indices in users.items():
        operand = np.array(fields, program.operands.dtype)[()]
        if len(touched := bytes_of(operand, program.masks)):
            bits = sum({1 << index for index in indices})
            regions.append(((core, operand["memory"]), operand["access"], touched, indices, bits))
    clashing = defaultdict(int)
    for space, access, touched, indices, _ in regions:
        others = 0
        for other_space, other_access, other, _, bits in regions:
            commute = access == other_access != Access.WRITE
            near = space == other_space and touched[0] <= other[-1] and other[0] <= touched[-1]
            if near and not commute and np.isin(touched, other, assume_unique=True).any():
                others |= bits
        for index in indices:
            clashing[index] |= others
    return clashing


def _hardware_orders(program, one, other):
    rows = program.instructions
    if any(one < first <= other for first in program.cores["first_instruction"].tolist()):
        return False
    if rows["mode"][one] & rows["mode"][other] & Mode.UNIT_FLAG:
        return True
    if rows["pipe"][one] != rows["pipe"][other]:
        return False
    if rows["pipe"][one] == Pipe.M and rows["m"][one] * rows["n"][one] >= 2560:
        return True
    return (
        (rows["pipe"][one:other] == rows["pipe"][one]) & (rows["operand_count"][one:other] > 0)
    ).sum() >= 16
