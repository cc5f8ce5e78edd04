"""What SIMT threads moved and computed, and which of their lines took the time."""

import numpy as np
from numpy.typing import NDArray

from npulens.chips import Chip
from npulens.profile.counters import Counter
from npulens.program import CoreKind, Memory, Pipe, Program
from npulens.program.thread_work import Chosen, Values, thread_work
from npulens.program.threads import DCACHE_LINE_BYTES, ThreadOp
from npulens.sim import Schedule
from npulens.sim.thread_memory import traffic_of
from npulens.sim.threads import thread_times

_FLOAT = (ThreadOp.FLOAT, ThreadOp.FLOAT_DIVIDE, ThreadOp.SPECIAL, ThreadOp.COMPOSITE, ThreadOp.TRIGONOMETRIC)
_INTEGER = (ThreadOp.INTEGER, ThreadOp.WIDE_INTEGER, ThreadOp.INTEGER_DIVIDE, ThreadOp.WIDE_DIVIDE)
_READS, _WRITES = (ThreadOp.LOAD, ThreadOp.ATOMIC), (ThreadOp.STORE, ThreadOp.ATOMIC, ThreadOp.REDUCTION)


def thread_counters(program: Program, chip: Chip) -> dict[Counter, Values]:
    """By row of `Program.cores`. A maths function counts as one operation."""
    if not len(program.thread_blocks):
        return {}
    work = thread_work(program)
    traffic = traffic_of(work, chip, is_warm=False)

    def counted(column: str, chosen: Chosen) -> Values:
        return work.scaled(work.sites["lanes"] * work.sites[column] * chosen)

    visits = {
        Counter.SIMT_FLOAT_OPERATIONS: counted("operations", work.are(*_FLOAT)),
        Counter.SIMT_INTEGER_OPERATIONS: counted("operations", work.are(*_INTEGER)),
        Counter.VECTOR_READ_BYTES: counted("size_bytes", work.are(*_READS, memory=Memory.UB)),
        Counter.VECTOR_WRITE_BYTES: counted("size_bytes", work.are(*_WRITES, memory=Memory.UB)),
        Counter.DCACHE_READ_BYTES: counted("size_bytes", work.are(*_READS, memory=Memory.GM)),
        Counter.DCACHE_WRITE_BYTES: counted("size_bytes", work.are(*_WRITES, memory=Memory.GM)),
        **dict.fromkeys(
            (Counter.GM_TO_DCACHE_BYTES, Counter.GM_READ_BYTES), traffic.read * DCACHE_LINE_BYTES
        ),
        **dict.fromkeys(
            (Counter.DCACHE_TO_GM_BYTES, Counter.GM_WRITE_BYTES), traffic.written * DCACHE_LINE_BYTES
        ),
    }
    return {counter: np.rint(work.by_core(work.by_call(values))) for counter, values in visits.items()}


def move_to_sites(
    program: Program, schedule: Schedule, chip: Chip, cycles: Values, calls: NDArray[np.intp]
) -> None:
    """In tables by stack, move each block's time to the lines that it ran, and count its warps there."""
    if not len(program.thread_blocks):
        return
    times, stacks = thread_times(thread_work(program), chip), len(program.stacks)
    work, timing = times.work, schedule.instructions
    moved = times.shares * (timing["end_cycle"] - timing["start_cycle"])[work.calls][work.call]
    on_vector = cycles[:, CoreKind.VECTOR, Pipe.V]
    on_vector -= np.bincount(program.instructions["stack"][work.calls], work.by_call(moved), stacks)
    on_vector[:] = on_vector.round(3).clip(0) + np.bincount(work.sites["stack"], work.by_site(moved), stacks)
    issues = work.by_site(work.scaled(work.sites["issues"]))
    calls += np.ceil(np.bincount(work.sites["stack"], issues, stacks)).astype(np.intp)
