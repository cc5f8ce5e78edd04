"""Whether a Program's tables agree with each other.

The user's process writes them, and compiled loops index with them unchecked.
"""

from collections.abc import Iterator
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npulens.program.layout import NONE, Table
from npulens.program.opcodes import Opcode
from npulens.program.program import Program
from npulens.program.register_ops import RegisterOp
from npulens.program.registers import LOOP, bodies_of
from npulens.program.thread_faults import ThreadFault
from npulens.program.threads import CacheHint, ThreadOp
from npulens.program.vocabulary import Access, CoreKind, CrossCoreScope, DType, Memory, Origin, Pipe

_ROWS_AT_ONCE = 1 << 13
"""They stay in the cache from one column to the next."""
_ON_CHIP_BYTES = 1 << 26
_GM_BYTES = 1 << 52


def flaws_of(program: Program) -> Iterator[str]:
    """Columns with an impossible value. Only the first is sure, as later tests rely on earlier ones."""
    for name, ranges in _ranges(program).items():
        for rows in _chunks(getattr(program, name)):
            yield from (f"{name}.{each}" for each in ranges if not _within(rows[each], ranges[each]))
    for tests in (_cores, _instructions, _operands, _vector_functions, _threads):
        yield from (name for name, holds in tests(program) if not np.all(holds))


def _ranges(program: Program) -> dict[str, dict[str, range]]:
    def values(enumeration: type[IntEnum]) -> range:
        return range(max(enumeration) + 1)

    stack, core = range(len(program.stacks)), range(len(program.cores))
    dtype, memory, gm = values(DType), values(Memory), range(_GM_BYTES)
    return {
        "cores": {"kind": values(CoreKind), "sub_block": range(2), "block": range(program.block_dim)},
        "instructions": {
            "opcode": values(Opcode),
            "pipe": values(Pipe),
            "peer_pipe": values(Pipe),
            "origin": values(Origin),
            "dtype": dtype,
            "result_dtype": dtype,
            "label": range(len(program.labels)),
            "stack": stack,
            "link": range(NONE, len(program)),
        },
        "operands": {
            "mask": range(NONE, len(program.masks)),
            "buffer": range(NONE, len(program.buffers)),
            "memory": memory,
            "access": values(Access),
            "sub_block": range(2),
        },
        "buffers": {"stack": stack, "memory": memory, "queue": range(NONE, 1 << 31)},
        "allocations": {"address": gm, "size_bytes": gm},
        "written": {"address": gm, "size_bytes": gm},
        "register_steps": {"op": values(RegisterOp), "dtype": dtype, "result_dtype": dtype, "stack": stack},
        "unordered_loads": {"load_stack": stack, "store_stack": stack},
        "thread_sites": {
            "thread_op": values(ThreadOp),
            "memory": memory,
            "hint": values(CacheHint),
            "phase": range(len(program.thread_sites) + 1),
            "stack": stack,
        },
        "thread_blocks": {"thread_count": range(1, 1 << 16)},
        "thread_counts": {"site": range(len(program.thread_sites))},
        "thread_faults": {
            "fault": values(ThreadFault),
            "memory": memory,
            "stack": stack,
            "earlier_stack": stack,
            "core": core,
            "earlier_core": core,
        },
    }


def _chunks(table: Table) -> Iterator[Table]:
    return (table[first : first + _ROWS_AT_ONCE] for first in range(0, len(table), _ROWS_AT_ONCE))


def _within(column: NDArray[Any], allowed: range) -> bool:
    may_be_low = column.dtype.kind == "i" or allowed.start > 0
    return int(column.max()) < allowed.stop and not (may_be_low and int(column.min()) < allowed.start)


def _ends(table: Table, first: str, count: str) -> NDArray[np.int64]:
    return table[first].astype(np.int64) + table[count].astype(np.int64)


Tests = Iterator[tuple[str, Any]]
"""Each has a name, and a truth or an array of them."""


def _cores(program: Program) -> Tests:
    cores = program.cores
    bounds = np.append(0, _ends(cores, "first_instruction", "instruction_count"))
    yield "cores.first_instruction", bounds == np.append(cores["first_instruction"], len(program))
    each = len(cores) // max(program.block_dim, 1)
    yield "block_dim", 1 <= each <= 3 and len(cores) == each * program.block_dim
    yield "cores.block", cores["block"] == np.arange(len(cores)) // each
    for column in ("kind", "sub_block"):
        yield f"cores.{column}", cores[column].reshape(-1, each) == cores[column][:each]


def _instructions(program: Program) -> Tests:
    end = 0
    for rows in _chunks(program.instructions):
        ends = _ends(rows, "first_operand", "operand_count")
        yield "instructions.first_operand", rows["first_operand"] == np.append(end, ends[:-1])
        end = ends[-1]
        opcodes = np.ascontiguousarray(rows["opcode"])
        yield "instructions.pipe", opcodes[rows["pipe"] == Pipe.ALL] == Opcode.BARRIER
        yield "instructions.m", rows["m"][opcodes == Opcode.SIMD_VF] < len(program.vector_functions)
        yield "instructions.m", rows["m"][opcodes == Opcode.SIMT_VF] < len(program.thread_blocks)
        yield "instructions.count", rows["count"][opcodes == Opcode.SET_CROSS_CORE] <= max(CrossCoreScope)
    yield "instructions.operand_count", end == len(program.operands)


def _operands(program: Program) -> Tests:
    for rows in _chunks(program.operands):
        bursts, repeats = rows["burst_count"].astype(float), rows["repeat_count"].astype(float)
        yield "operands.size_bytes", rows["size_bytes"] <= rows["burst_bytes"] * bursts * repeats
        reach = abs((bursts - 1) * rows["burst_stride"]) + abs((repeats - 1) * rows["repeat_stride"])
        room = np.where(rows["memory"] == Memory.GM, _GM_BYTES, _ON_CHIP_BYTES)
        yield (
            "an operand's extent",
            (rows["address"] + reach + rows["burst_bytes"] < room) | (rows["size_bytes"] == 0),
        )


def _vector_functions(program: Program) -> Tests:
    functions, steps = program.vector_functions, program.register_steps
    yield "vector_functions.step_count", _ends(functions, "first_step", "step_count") <= len(steps)
    yield "register_steps.bank_passes", (steps["bank_passes"] >= 0) & (steps["bank_passes"] < 1 << 16)
    for body in bodies_of(functions, steps):
        loops = np.flatnonzero(body["op"] == LOOP)
        yield "register_steps.length", loops + body["length"][loops] < len(body)


def _threads(program: Program) -> Tests:
    blocks, sites = program.thread_blocks, program.thread_sites
    yield "thread_blocks.site_count", _ends(blocks, "first_count", "site_count") <= len(program.thread_counts)
    for column in (name for name in sites.dtype.names or () if sites.dtype[name].kind == "f"):
        yield f"thread_sites.{column}", (sites[column] >= 0) & (sites[column] < 1e20)
