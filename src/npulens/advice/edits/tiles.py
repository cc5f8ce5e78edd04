"""Change the size of a loop's tile: join neighbouring turns, or cut each into parts."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from npulens.advice.edits.layout import Layout
from npulens.advice.edits.loop import Loop
from npulens.advice.edits.rows import Indices, Mask, operand_rows, place_in_run, run_starts
from npulens.advice.edits.sync import without_orphan_waits
from npulens.program import BLOCK_BYTES, NONE, REPEAT_BYTES, Access, Kind, Memory, Mode, Opcode, Program
from npulens.program.layout import Table
from npulens.program.regions import Integers, counting, span_counts, whole_blocks

Scales = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Tiling:
    """A loop whose turns make the same transfers, on tiles that lie a fixed step apart in GM."""

    loop: Loop
    layout: Layout
    turns: Integers
    """The regular ones. Any others, such as a tail with calls of its own, end their cores."""
    in_gm: Integers
    """For each regular turn, its rows of `Program.operands` in GM."""
    run_starts: Mask
    """The turns that do not follow on from the one before."""
    tiled: Mask
    """The regions that the turns write, which grow with the tile."""

    def sizes(self, factor: float) -> Integers:
        layout = self.layout
        scaled = whole_blocks(layout.used_bytes * factor)
        return np.where(self.tiled, np.maximum(scaled, layout.size_bytes * (factor > 1)), layout.size_bytes)

    def longest_run(self) -> int:
        return int(place_in_run(self.run_starts).max()) + 1

    def joined(self, count: int) -> Program:
        """With tiles `count` times as large. The flags still have to be mended."""
        opens = place_in_run(self.run_starts) % count == 0
        first, group = np.flatnonzero(opens), np.cumsum(opens) - 1
        core = self.loop.core[self.turns[first]]
        # A core's nth new turn is modelled on its nth old one, so that ping-pong flags still alternate.
        model = np.searchsorted(self.loop.core[self.turns], core) + place_in_run(run_starts(core))
        operands = self.loop.program.operands
        sizes = operands["size_bytes"][self.in_gm].astype(np.int64)
        wide = operands[self.in_gm[first]]
        following = operands["address"][self.in_gm[np.minimum(first + 1, len(self.turns) - 1)]]
        step = following.astype(np.int64) - wide["address"].astype(np.int64)
        join_operands(wide, np.bincount(group)[:, None], step, np.add.reduceat(sizes, first))
        return self._rebuilt(model, wide, count)

    def halved(self) -> Program:
        model = np.repeat(np.arange(len(self.turns)), 2)
        half = self.loop.program.operands[self.in_gm[model]]
        second = (np.arange(len(model)) % 2)[:, None]
        by_rows = half["burst_count"] > 1
        whole = np.where(by_rows, half["burst_count"], half["burst_bytes"]).astype(np.int64)
        head = np.where(by_rows, whole // 2, whole_blocks(whole / 2).clip(max=whole))
        part = np.where(second, whole - head, head)
        half["address"] += (second * head * np.where(by_rows, half["burst_stride"], 1)).astype(np.uint64)
        half["size_bytes"] = half["size_bytes"].astype(np.int64) * part // np.maximum(whole, 1)
        half["burst_count"], half["burst_bytes"] = (
            np.where(by_rows, part, 1),
            np.where(by_rows, half["burst_bytes"], part),
        )
        return self._rebuilt(model, half, 0.5)

    def _rebuilt(self, model: Integers, in_gm: Table, factor: float) -> Program:
        """New turns, each modelled on a regular one but with these operands in GM."""
        layout, sizes = self.layout, self.sizes(factor)
        grows = np.append(self.tiled, False)[layout.region_of]
        offsets = np.where(grows, layout.offsets() * factor // BLOCK_BYTES * BLOCK_BYTES, layout.offsets())
        moved = layout.moved(layout.placed(sizes), sizes, offsets.astype(np.int64))
        turns = np.r_[self.turns[model], np.delete(np.arange(len(self.loop)), self.turns)]
        models = np.arange(len(moved.cores))
        program, place = replace(self.loop, program=moved).rebuilt(turns, self.loop.core[turns], models)

        changed = np.flatnonzero(place < len(model))
        old_bytes = self.loop.program.operands["size_bytes"][self.in_gm[model, 0]]
        scale = (in_gm["size_bytes"][:, 0] / np.maximum(old_bytes, 1))[place[changed]]
        owner, rows = operand_rows(program, changed)
        rescale(program, changed, scale, np.append(self.tiled, False)[program.operands["buffer"][rows]])
        program.operands[rows[_is_gm_transfer(program, changed[owner], rows)]] = in_gm.ravel()
        return without_orphan_waits(program)


def tiling_of(loop: Loop, layout: Layout) -> Tiling | None:
    program = loop.program
    if np.isin(program.instructions["opcode"], (Opcode.MMAD, Opcode.VMRGSORT)).any():
        return None
    turn, number = counting(loop.end - loop.begin)
    indices = loop.begin[turn] + number
    owner, rows = operand_rows(program, indices)
    transfers = _is_gm_transfer(program, indices[owner], rows)
    counts = np.bincount(turn[owner[transfers]], minlength=len(loop))
    regular = counts == np.bincount(counts).argmax()
    if not counts[regular][0] or (regular[1:] & ~regular[:-1] & ~run_starts(loop.core)[1:]).any():
        return None
    turns = np.flatnonzero(regular)
    in_gm = rows[transfers & regular[turn[owner]]].reshape(len(turns), -1).astype(np.int64)
    steps = np.diff(program.operands["address"][in_gm].astype(np.int64), axis=0)
    same_core = ~run_starts(loop.core[turns])[1:]
    follows = same_core & (steps == _commonest(steps[same_core], in_gm.shape[1])).all(axis=1)
    tiled = layout.regions(rows[program.operands["access"][rows] != Access.READ])
    return Tiling(loop, layout, turns, in_gm, np.r_[True, ~follows], tiled)


def _commonest(steps: Integers, width: int) -> Integers:
    if not len(steps):
        return np.zeros(width, np.int64)
    _, first, counts = np.unique(steps.sum(axis=1), return_index=True, return_counts=True)
    commonest: Integers = steps[first[counts.argmax()]]
    return commonest


def _is_gm_transfer(program: Program, indices: Indices, rows: Indices) -> Mask:
    found: Mask = (program.operands["memory"][rows] == Memory.GM) & (
        program.kinds()[indices] == Kind.TRANSFER
    )
    return found


def join_operands(first: Table, count: Indices, step: Indices, size_bytes: Indices) -> None:
    """Extend each operand over `count` of its like, `step` bytes apart."""
    bursts, length = first["burst_count"].astype(np.int64), first["burst_bytes"].astype(np.int64)
    plain = (first["repeat_count"] == 1) & (count > 1)
    wider = plain & (step == length)
    taller = plain & ~wider & ((bursts == 1) | (step == bursts * first["burst_stride"]))
    repeated = ~wider & ~taller & (count > 1)
    first["burst_bytes"] = np.where(wider, size_bytes // bursts, length)
    first["burst_stride"] = np.where(taller & (bursts == 1), step, first["burst_stride"])
    first["burst_count"] = np.where(taller, -(-size_bytes // np.maximum(length, 1)), bursts)
    first["repeat_stride"] = np.where(repeated & plain, step, first["repeat_stride"])
    first["repeat_count"] = first["repeat_count"] * np.where(repeated, count, 1)
    first["size_bytes"] = size_bytes


def rescale(program: Program, indices: Indices, scale: Scales, grows: Mask) -> None:
    """Make each instruction do `scale` times its work. `grows` picks the operands that follow."""
    rows, operands = program.instructions, program.operands
    owner, chosen = operand_rows(program, indices)
    longest = np.zeros(len(indices))
    np.maximum.at(longest, owner, operands["size_bytes"][chosen].astype(np.float64))
    count = rows["count"][indices]
    counted = (rows["mode"][indices] & Mode.COUNTER_MASK) != 0
    rows["count"][indices] = np.where(
        rows["operand_count"][indices] > 0,
        np.ceil(np.where(counted, longest / REPEAT_BYTES, count) * scale),
        count,
    )
    # A strided or masked operand keeps its pattern, which is all that its bank conflicts depend on.
    dense = grows & (operands["mask"][chosen] == NONE) & (span_counts(operands[chosen]) == 1)
    chosen, scale = chosen[dense], scale[owner[dense]]
    size_bytes = np.ceil(operands["size_bytes"][chosen] * scale).astype(np.int64)
    in_repeats = program.kinds()[indices[owner[dense]]] == Kind.VECTOR
    operands["size_bytes"][chosen] = size_bytes
    operands["burst_bytes"][chosen] = operands["burst_stride"][chosen] = np.where(
        in_repeats, BLOCK_BYTES, size_bytes
    )
    operands["burst_count"][chosen] = np.where(in_repeats, REPEAT_BYTES // BLOCK_BYTES, 1)
    operands["repeat_count"][chosen] = np.where(in_repeats, -(-size_bytes // REPEAT_BYTES), 1)
    operands["repeat_stride"][chosen] = REPEAT_BYTES * in_repeats
