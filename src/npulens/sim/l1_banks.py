"""L1's bank conflicts: a bank serves one read or one write at a time, so MTE2's writes delay MTE1's loads.

A core runs ahead of its GM transfers, so a load is timed before the writes beside it are known. It is slowed
by the rate at which writes have so far come to banks that still had reads to serve. If 64 bytes a cycle did,
and L1 moves 256, a load takes a quarter longer. With one buffer, or with two in different banks, none do.
"""

from npulens.program import Kind, Memory
from npulens.sim.machine import L1_BANKS, Machine
from npulens.sim.tables import source_of


def note_l1_write(m: Machine, slot: int, index: int, now: float, cycles: float, size_bytes: int) -> None:
    """For a window of a read from GM, wherever that goes."""
    state, target = m.slots[slot], m.operands[m.rows[index]["first_operand"]]
    if m.rates[0]["l1_bank_span_bytes"] and int(target["memory"]) == Memory.L1.value:
        shared_cycles = state["l1_read_cycles"][_bank_of(m, int(target["address"]))] - now
        if shared_cycles > 0:
            state["l1_met_bytes"] += size_bytes * shared_cycles / max(cycles, shared_cycles)


def read_l1(m: Machine, slot: int, index: int, occupancy: float) -> float:
    """The occupancy of an instruction on MTE1 that has just started."""
    state, rates, start = m.slots[slot], m.rates[0], m.timing[index]["start_cycle"]
    if not rates["l1_bank_span_bytes"] or int(m.costs[index]["kind"]) != Kind.TRANSFER.value:
        return occupancy
    elapsed = max(start - m.core_timing[state["core"]]["start_cycle"], 1.0)
    occupancy *= 1 + state["l1_met_bytes"] / elapsed / rates["l1_bytes_per_cycle"]
    source = m.operands[source_of(m.rows, m.operands, index)]
    state["l1_read_cycles"][_bank_of(m, int(source["address"]))] = start + occupancy
    return float(occupancy)


def _bank_of(m: Machine, address: int) -> int:
    return address // int(m.rates[0]["l1_bank_span_bytes"]) % L1_BANKS
