"""L2 and HBM: how long traffic waits for bandwidth that other cores are using.

A *request* is one 512-byte line touched by one burst. A transfer moves in *windows* of at most 64 requests,
each an event of its own, so that long transfers of different cores interleave.

L2 and HBM are each a *channel* with a backlog Q, which drains at the rate Q / (Q + knee). At a steady load
u the wait is then knee x u / (1 - u): it rises well before saturation, and the bandwidth is never exceeded.
"""

from math import inf, sqrt
from typing import NamedTuple

from npulens.program import NONE, Access, Memory, Mode
from npulens.sim.l1_banks import note_l1_write
from npulens.sim.l2 import touch_line
from npulens.sim.machine import (
    DCACHE_LINE_BYTES,
    HBM_CHANNEL,
    L2_CHANNEL,
    LANES_PER_SLOT,
    LINE_BYTES,
    SECTOR_BYTES,
    Machine,
)
from npulens.sim.tables import gm_side_of

WINDOW_REQUESTS = 64
CORES_PER_PORT = 3

_MODULUS, _MULTIPLIER = 2**31 - 1, 950_706_376


class Window(NamedTuple):
    requests: int
    size_bytes: int
    sector_bytes: int
    """Rounded out to whole sectors."""
    missed_requests: float
    missed_bytes: float
    fetched_bytes: float
    """From HBM."""
    written_back_bytes: float


def begin_transfer(m: Machine, lane: int, index: int) -> None:
    m.transfers[lane]["instruction"], m.transfers[lane]["end_cycle"] = index, 0.0
    _begin_region(m, lane, gm_side_of(m.rows, m.operands, index))


def begin_next_region(m: Machine, lane: int) -> bool:
    """A copy with more than two strides has several regions of one size. False if none is left."""
    transfer = m.transfers[lane]
    row = m.rows[transfer["instruction"]]
    for operand in range(int(transfer["operand"]) + 1, int(row["first_operand"]) + int(row["operand_count"])):
        if int(m.operands[operand]["memory"]) == Memory.GM.value:
            _begin_region(m, lane, operand)
            return True
    return False


def _begin_region(m: Machine, lane: int, operand: int) -> None:
    transfer = m.transfers[lane]
    transfer["operand"] = operand
    transfer["repeat"] = transfer["burst"] = transfer["burst_left_bytes"] = 0
    transfer["left_bytes"] = m.operands[operand]["size_bytes"] if m.operands[operand]["burst_bytes"] else 0


def move_window(m: Machine, lane: int, now: float) -> float:
    """Move the next window of a lane's transfer, and give the cycle at which the one after may start."""
    rates, transfer = m.rates[0], m.transfers[lane]
    index, operand = transfer["instruction"], m.operands[transfer["operand"]]
    access, total_bytes = int(operand["access"]), int(operand["size_bytes"])
    is_first = transfer["end_cycle"] == 0.0
    bypass = int(m.rows[index]["mode"]) & Mode.L2_BYPASS.value != 0
    window = _walk_window(m, lane, access, bypass)
    _count_traffic(m, lane, window, access != Access.READ.value)

    l2_bytes = _l2_work_bytes(m, window, access)
    hbm_bytes = window.fetched_bytes + window.written_back_bytes * rates["write_cost_factor"]
    l2_wait = join_channel(m, L2_CHANNEL, now, l2_bytes)
    hbm_wait = join_channel(m, HBM_CHANNEL, now, hbm_bytes) if hbm_bytes else 0.0
    l2_service = l2_bytes / m.channels[L2_CHANNEL]["bytes_per_cycle"]
    hbm_service = window.fetched_bytes / m.channels[HBM_CHANNEL]["bytes_per_cycle"]  # Write-backs are posted.

    sharers = int(m.sharers[index])
    if access == Access.READ.value:
        missed_share = window.missed_requests / max(window.requests, 1)
        latency = rates["read_latency_cycles"]
        hbm_latency = rates["hbm_latency_cycles"] + rates["hbm_jitter_cycles"] * _scatter(transfer["address"])
        latency += missed_share * max(hbm_latency - latency, 0.0)
        wait = l2_wait + missed_share * hbm_wait
        if sharers > 1 and rates["merges_reads"] and not bypass:
            latency = _await_fill(m, int(transfer["address"]), now + wait, latency, missed_share > 0)
            sharers = 1
    else:
        latency, wait = rates["write_latency_cycles"], l2_wait + hbm_wait

    port_cycles = float(m.costs[index]["occupancy_cycles"]) * window.size_bytes / max(total_bytes, 1)
    cycles_per_latency = window.requests / rates["in_flight_requests"]
    alone = max(
        port_cycles, cycles_per_latency * latency, rates["transfer_issue_cycles"] if is_first else 0.0
    )
    same_address = window.requests * sharers * rates["same_address_cycles"]
    occupancy = max(alone, cycles_per_latency * (latency + wait), same_address)
    if access == Access.READ.value:
        occupancy = max(occupancy, pass_shared_port(m, lane, now, window.sector_bytes))
        note_l1_write(m, lane // LANES_PER_SLOT, index, now, occupancy, window.size_bytes)
    span = max(occupancy, l2_wait + l2_service, hbm_wait + hbm_service)
    transfer["end_cycle"] = max(transfer["end_cycle"], now + latency + span)
    lost = (occupancy if transfer["left_bytes"] else span) - alone
    m.timing[index]["contention_cycles"] = float(m.timing[index]["contention_cycles"]) + lost
    return float(now + occupancy)


def pass_shared_port(m: Machine, lane: int, now: float, size_bytes: int) -> float:
    """How long until a read is through the port that a cube core shares with its vector cores.

    They take turns request by request, so a short read does not wait for the whole of a long one.
    """
    port = m.slots[m.slots[lane // LANES_PER_SLOT]["port"]]
    own_cycles = size_bytes / m.rates[0]["shared_read_bytes_per_cycle"]
    port["port_free_cycle"] = max(port["port_free_cycle"], now) + own_cycles
    return float(min(port["port_free_cycle"] - now, CORES_PER_PORT * own_cycles))


def _await_fill(m: Machine, address: int, start: float, latency: float, missed: bool) -> float:
    """A window's latency, given that lines which another core has just missed are still on their way."""
    fill = m.fills[address // SECTOR_BYTES % len(m.fills)]
    if missed:
        fill["address"], fill["ready_cycle"] = address, start + latency
    return max(latency, float(fill["ready_cycle"]) - start) if fill["address"] == address else latency


def _l2_work_bytes(m: Machine, window: Window, access: int) -> float:
    """As so many bytes that are read and hit."""
    rates = m.rates[0]
    if access == Access.READ.value:
        return float(window.sector_bytes + window.missed_bytes * (rates["l2_miss_cost_factor"] - 1))
    factor = rates["atomic_cost_factor"] if access == Access.ATOMIC.value else 1.0
    return float(window.sector_bytes * factor * rates["l2_write_cost_factor"])


def overlap_cycles(m: Machine, index: int) -> float:
    """How much of a transfer's end the next one can overlap, if a set comes between them."""
    target = int(m.operands[m.rows[index]["first_operand"]]["memory"])
    if target == Memory.GM.value:
        return float(m.rates[0]["store_overlap_cycles"])
    return float(m.rates[0]["load_overlap_cycles"]) if target == Memory.UB.value else inf


def scalar_fetch_cycles(m: Machine, slot: int, index: int) -> float:
    """What a run of scalar accesses loses to data cache misses.

    A core's first miss is taken to be its tiling. Most kernels read that through a raw pointer, which leaves
    no record, so the cost of starting a kernel already includes it.
    """
    rates, row = m.rates[0], m.rows[index]
    uncached = int(row["mode"]) & Mode.DCACHE_BYPASS.value != 0
    fetches = misses = 0
    for number in range(int(row["first_operand"]), int(row["first_operand"]) + int(row["operand_count"])):
        operand = m.operands[number]
        if int(operand["memory"]) != Memory.GM.value:
            continue
        for burst in range(int(operand["burst_count"])):
            start = int(operand["address"]) + burst * int(operand["burst_stride"])
            last = start + int(operand["burst_bytes"]) - 1
            for tag in range(start // DCACHE_LINE_BYTES, last // DCACHE_LINE_BYTES + 1):
                way = tag % m.dcache_tags.shape[1]
                if uncached or m.dcache_tags[slot, way] != tag:
                    m.dcache_tags[slot, way] = tag
                    missed = touch_line(m, tag * DCACHE_LINE_BYTES, DCACHE_LINE_BYTES, False)[0] > 0
                    if m.slots[slot]["has_fetched"]:
                        fetches, misses = fetches + 1, misses + missed
                    m.slots[slot]["has_fetched"] = True
    fetches = max(fetches, int(row["count"])) if uncached else fetches
    miss_cycles = max(rates["hbm_latency_cycles"] - rates["scalar_fetch_cycles"], 0.0)
    return float(fetches * rates["scalar_fetch_cycles"] + misses * miss_cycles)


def flush_dcache(m: Machine, slot: int, index: int) -> float:
    """Empty the data cache lines that the instruction names, and give the time to write them out."""
    row, ways = m.rows[index], m.dcache_tags.shape[1]
    first, count = 0, ways
    if row["operand_count"]:
        operand = m.operands[row["first_operand"]]
        first = int(operand["address"]) // DCACHE_LINE_BYTES
        count = min(ways, -(-int(operand["size_bytes"]) // DCACHE_LINE_BYTES))
    for tag in range(first, first + count):
        m.dcache_tags[slot, tag % ways] = NONE
    return float(m.rates[0]["scalar_fetch_cycles"])


def _walk_window(m: Machine, lane: int, access: int, bypass: bool) -> Window:
    """Advance a transfer by one window, looking its lines up in the L2."""
    rates, transfer = m.rates[0], m.transfers[lane]
    operand = m.operands[transfer["operand"]]
    address, burst_left = int(transfer["address"]), int(transfer["burst_left_bytes"])
    left = initial = int(transfer["left_bytes"])
    is_store, looks_up = access != Access.READ.value, not bypass and rates["stated_hit_ratio"] < 0
    requests = sector_bytes = misses = missed_bytes = absent_bytes = evicted_bytes = bursts = unaligned = 0
    uncached_bytes, awaiting, awaited_line = 0.0, 0, NONE
    while left and requests < WINDOW_REQUESTS:
        if not burst_left:
            address, burst_left = _next_burst(m, lane), min(int(operand["burst_bytes"]), left)
            bursts += 1
            unaligned += address % SECTOR_BYTES != 0
        piece = min(burst_left, LINE_BYTES - address % LINE_BYTES)
        sectors = (address % SECTOR_BYTES + piece + SECTOR_BYTES - 1) // SECTOR_BYTES * SECTOR_BYTES
        if looks_up:
            absent, evicted = touch_line(m, address, piece, is_store)
            misses += absent > 0
            awaited_line = address // LINE_BYTES if absent else awaited_line
            # Later bursts in a line wait for its fetch too.
            awaiting += awaited_line == address // LINE_BYTES
            missed_bytes += min(absent, sectors)
            absent_bytes, evicted_bytes = absent_bytes + absent, evicted_bytes + evicted
        else:
            uncached_bytes += max(float(sectors), rates["min_burst_bytes"])
        requests += 1
        sector_bytes += sectors
        address, burst_left, left = address + piece, burst_left - piece, left - piece
    transfer["address"], transfer["burst_left_bytes"], transfer["left_bytes"] = address, burst_left, left

    if looks_up:
        missed_requests, missed_share = float(awaiting), missed_bytes / max(sector_bytes, 1)
        refetches = unaligned * min(misses / max(bursts, 1), 1.0)
        fetched = absent_bytes + refetches * rates["unaligned_refetch_bytes"]
        written_back = float(evicted_bytes)
    else:
        missed_share = 1.0 if bypass else 1.0 - rates["stated_hit_ratio"]
        missed_requests = requests * missed_share
        fetched = uncached_bytes * missed_share
        written_back = uncached_bytes * missed_share if is_store else 0.0
    if access == Access.WRITE.value:  # A plain store allocates without fetching.
        fetched = 0.0
    return Window(
        requests,
        initial - left,
        sector_bytes,
        missed_requests,
        sector_bytes * missed_share,
        fetched,
        written_back,
    )


def _scatter(address: int) -> float:
    """A number from -1 to 1 that looks random, and is the same for a line in every run."""
    mixed = int(address) // LINE_BYTES % _MODULUS * _MULTIPLIER % _MODULUS
    return 2 * (mixed * mixed % _MODULUS * _MULTIPLIER % _MODULUS) / _MODULUS - 1


def _next_burst(m: Machine, lane: int) -> int:
    transfer = m.transfers[lane]
    operand = m.operands[transfer["operand"]]
    offset = transfer["repeat"] * operand["repeat_stride"] + transfer["burst"] * operand["burst_stride"]
    transfer["burst"] += 1
    if transfer["burst"] == operand["burst_count"]:
        transfer["burst"] = 0
        transfer["repeat"] += 1
    return int(operand["address"] + offset)


def join_channel(m: Machine, number: int, now: float, size_bytes: float) -> float:
    """Add work to a channel's backlog, and give its wait."""
    channel = m.channels[number]
    backlog, knee = channel["backlog_cycles"], channel["knee_cycles"]
    excess = backlog - knee - max(now - channel["last_cycle"], 0.0)
    wait = (excess + sqrt(excess * excess + 4 * knee * backlog)) / 2
    channel["backlog_cycles"] = wait + size_bytes / channel["bytes_per_cycle"]
    channel["last_cycle"] = max(now, channel["last_cycle"])
    return float(wait)


def _count_traffic(m: Machine, lane: int, window: Window, is_store: bool) -> None:
    core = m.core_timing[m.slots[lane // LANES_PER_SLOT]["core"]]
    if is_store:
        core["l2_write_hit_bytes"] += window.sector_bytes - window.missed_bytes
        core["l2_write_miss_bytes"] += window.missed_bytes
    else:
        core["l2_read_hit_bytes"] += window.sector_bytes - window.missed_bytes
        core["l2_read_miss_bytes"] += window.missed_bytes
    core["l2_evicted_bytes"] += window.written_back_bytes
