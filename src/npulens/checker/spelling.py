"""The three sets of names for synchronisation, so that a remedy is in those that the kernel already uses."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from npulens.program import CrossCoreScope, Kind, Origin, Program


@dataclass(frozen=True)
class Spelling:
    """Each is a template for `str.format`."""

    set_flag: str
    wait_flag: str
    barrier: str
    lock: str
    unlock: str
    set_cross_core: str
    wait_cross_core: str
    wait_cross_core_on_all: str
    store_barrier: str


TENSOR_API = Spelling(
    set_flag="SetFlag<HardEvent::{source}_{target}>(id)",
    wait_flag="WaitFlag<HardEvent::{source}_{target}>(id)",
    barrier="PipeBarrier<PIPE_{pipe}>()",
    lock="Mutex::Lock<PIPE_{pipe}>(id)",
    unlock="Mutex::Unlock<PIPE_{pipe}>(id)",
    set_cross_core="CrossCoreSetFlag<{mode}, PIPE_{source}>(id)",
    wait_cross_core="CrossCoreWaitFlag<{mode}, PIPE_{target}>(id)",
    wait_cross_core_on_all="CrossCoreWaitFlag(id)",
    store_barrier="LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>()",
)
C_API = Spelling(
    set_flag="asc_sync_notify(PIPE_{source}, PIPE_{target}, id)",
    wait_flag="asc_sync_wait(PIPE_{source}, PIPE_{target}, id)",
    barrier="asc_sync_pipe(PIPE_{pipe})",
    lock="asc_lock(PIPE_{pipe}, id)",
    unlock="asc_unlock(PIPE_{pipe}, id)",
    set_cross_core="asc_sync_{scope}_arrive(PIPE_{source}, id)",
    wait_cross_core="asc_sync_{scope}_wait(PIPE_{target}, id)",
    wait_cross_core_on_all="asc_sync_{scope}_wait(PIPE_S, id)",
    store_barrier="asc_mem_bar(VST_VLD)",
)
INTRINSICS = replace(
    TENSOR_API,
    set_flag="set_flag(PIPE_{source}, PIPE_{target}, id)",
    wait_flag="wait_flag(PIPE_{source}, PIPE_{target}, id)",
    barrier="pipe_barrier(PIPE_{pipe})",
    lock="get_buf(PIPE_{pipe}, id, 0)",
    unlock="rls_buf(PIPE_{pipe}, id, 0)",
)
C_SCOPES = {
    CrossCoreScope.VECTOR_PAIR: "subblock",
    CrossCoreScope.BLOCK: "block",
    CrossCoreScope.ONE_VECTOR: "intra",
}
FLAG_CALLS = tuple(
    template.partition("(")[0].partition("<")[0]
    for each in (TENSOR_API, C_API, INTRINSICS)
    for template in (each.set_flag, each.wait_flag, each.barrier)
)


def spelling_of_call(call: str) -> Spelling:
    return C_API if call.startswith("asc_") else INTRINSICS if call.islower() else TENSOR_API


def spelling_of(program: Program) -> Spelling:
    """That of most of the calls that copy or synchronise."""
    rows = program.instructions
    telling = np.isin(program.kinds(), (Kind.TRANSFER, Kind.SET, Kind.WAIT, Kind.BARRIER))
    stacks = np.unique(rows["stack"][telling & (rows["origin"] == Origin.USER)])
    votes = Counter(spelling_of_call(program.stacks[each].api) for each in stacks)
    return max((TENSOR_API, C_API, INTRINSICS), key=votes.__getitem__)
