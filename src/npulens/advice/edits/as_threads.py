"""Run a vector function's work on SIMT threads instead, with a pass of a thread for each lane.

    for (128 turns) { UpdateMask; Load x; Div; Compare; Select; Store; }      on int32, 64 lanes a turn

becomes 8192 passes through a load of UB, a division, a comparison, a branch, a store, and the loop's own
counting. No lane's values are known, so every thread is taken to run both sides of each branch.
"""

from dataclasses import replace

import numpy as np

from npulens.advice.edits.rows import Indices, copied
from npulens.program import BITS_OF, DType, Memory, Opcode, Program
from npulens.program.layout import Table
from npulens.program.register_ops import RegisterOp
from npulens.program.registers import LOOP, REGISTER_BYTES, bodies_of, executions_of
from npulens.program.threads import THREAD_BLOCK, THREAD_COUNT, THREAD_SITE, ThreadOp
from npulens.sim.register_costs import UNIT_OF, Unit

THREADS = 1024

_LEAST_DCACHE_BYTES = 32 << 10
_LOOP_INSTRUCTIONS = 2  # To step the index and test it.
_FREE = (LOOP, RegisterOp.PSET, RegisterOp.PLT, RegisterOp.VBR, RegisterOp.VDUP, RegisterOp.VMOV)
"""A thread needs no mask, and holds constants as they are."""
_PLAIN = {RegisterOp.VLD: ThreadOp.LOAD, RegisterOp.VST: ThreadOp.STORE, RegisterOp.VSEL: ThreadOp.BRANCH}
_FLOATS = (DType.FP32, DType.FP16, DType.BF16)


def as_threads(program: Program, calls: Indices) -> Program | None:
    """None unless each lane of these SIMD_VF instructions keeps to itself."""
    functions, block_of = np.unique(program.instructions["m"][calls], return_inverse=True)
    sites, counts, blocks = (
        program.thread_sites,
        program.thread_counts,
        np.zeros(len(functions), THREAD_BLOCK),
    )
    blocks["thread_count"], blocks["dcache_bytes"] = THREADS, _LEAST_DCACHE_BYTES
    bodies = bodies_of(program.vector_functions[functions], program.register_steps)
    for block, body in zip(blocks, bodies, strict=True):
        if not (found := _thread_tables(body)):
            return None
        own_sites, own_counts = found
        own_counts["site"] += len(sites)
        own_sites["round"] = sites["round"].max(initial=0) + 1
        block["first_count"], block["site_count"] = len(counts), len(own_counts)
        sites, counts = np.append(sites, own_sites), np.append(counts, own_counts)
    edited = copied(program)
    rows = edited.instructions
    rows["opcode"][calls], rows["count"][calls] = Opcode.SIMT_VF, THREADS
    rows["m"][calls] = len(program.thread_blocks) + block_of
    blocks = np.append(program.thread_blocks, blocks)
    return replace(edited, thread_blocks=blocks, thread_sites=sites, thread_counts=counts)


def _thread_tables(body: Table) -> tuple[Table, Table] | None:
    """A site for each step and one for the loop, and how many threads pass each."""
    works = ~np.isin(body["op"], _FREE)
    steps, operations = body[works], [_thread_op(step) for step in body[works]]
    if None in operations or ThreadOp.STORE not in operations:
        return None
    sites = np.zeros(len(steps) + 1, THREAD_SITE)
    sites["thread_op"] = [*operations, ThreadOp.INTEGER]
    sites["instructions"] = [*[1] * len(steps), _LOOP_INSTRUCTIONS]
    element_bytes = max(int(BITS_OF[steps["dtype"]].max()) // 8, 1)
    accesses = np.isin(sites["thread_op"], (ThreadOp.LOAD, ThreadOp.STORE))
    sites["memory"][accesses] = Memory.UB
    sites["size_bytes"][accesses] = sites["width_bytes"][accesses] = element_bytes
    passes = executions_of(body)[works] * steps["registers"].max() * REGISTER_BYTES / element_bytes
    counts = np.zeros(len(sites), THREAD_COUNT)
    counts["count"], counts["site"] = [*passes, passes.max()], np.arange(len(sites))
    return sites, counts


def _thread_op(step: np.void) -> ThreadOp | None:
    op, dtype = RegisterOp(step["op"]), DType(step["dtype"])
    if op in _PLAIN:
        return _PLAIN[op]
    if UNIT_OF[op] not in (Unit.ARITHMETIC, Unit.SPECIAL):
        return None
    is_wide = BITS_OF[dtype] > 32
    if op is RegisterOp.VDIV:
        integer = ThreadOp.WIDE_DIVIDE if is_wide else ThreadOp.INTEGER_DIVIDE
        return ThreadOp.FLOAT_DIVIDE if dtype in _FLOATS else integer
    if UNIT_OF[op] == Unit.SPECIAL:
        return ThreadOp.SPECIAL
    return ThreadOp.FLOAT if dtype in _FLOATS else ThreadOp.WIDE_INTEGER if is_wide else ThreadOp.INTEGER
