"""Queues, implied synchronisation, scalar access, several cores, and --timing-only."""

import numpy as np
import pytest
from kernels import Kernels
from ml_dtypes import bfloat16

from npulens.program import OPCODES, Access, CoreKind, Mode, Opcode, Origin, Pipe

KERNELS = Kernels("""
using namespace AscendC;

__aicore__ GlobalTensor<int16_t> global(GM_ADDR address) {
  GlobalTensor<int16_t> tensor;
  tensor.SetGlobalBuffer((__gm__ int16_t*)address);
  return tensor;
}
__aicore__ LocalTensor<int16_t> local(uint32_t address = 0) {
  return LocalTensor<int16_t>(TPosition::VECCALC, address, 4096);
}

__global__ __vector__ void relay(GM_ADDR x, uint32_t buffers, uint32_t bytes, GM_ADDR y) {
  TPipe pipe;
  TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
  pipe.InitBuffer(queue, buffers, bytes);
  for (int i = 0; i < 3; ++i) {
    auto tile = queue.AllocTensor<int16_t>();
    DataCopy(tile, global(x)[i * 16], 16);
    queue.EnQue(tile);
    tile = queue.DeQue<int16_t>();
    DataCopy(global(y)[i * 16], tile, 16);
    queue.FreeTensor(tile);
  }
}

__global__ __vector__ void hoard() {
  TPipe pipe;
  TQue<TPosition::VECIN, 1> queue;
  pipe.InitBuffer(queue, 1, 32);
  queue.AllocTensor<half>();
  queue.AllocTensor<float>();
}

__global__ __vector__ void pools(GM_ADDR addresses) {
  TPipe pipe;
  TBuf<> first, inner, shared;
  TBufPool<TPosition::VECCALC> pool, overlay;
  pipe.InitBuffer(first, 40);
  pipe.InitBufPool(pool, 1024);
  pipe.InitBufPool(overlay, 512, pool);
  pool.InitBuffer(inner, 32);
  overlay.InitBuffer(shared, 32);
  LocalTensor<half> rest;
  PopStackBuffer<half, TPosition::LCM>(rest);
  int i = 0;
  for (auto tensor : {first.Get<half>(), inner.Get<half>(), shared.Get<half>(), rest})
    global(addresses).SetValue(i++, uint32_t(tensor.GetPhyAddr()));
}

__global__ __vector__ void column(GM_ADDR x, GM_ADDR y) {
  DataCopy(local(), global(x), 4096);
  for (int row = 0; row < 64; ++row) local(8192)(row) = local().GetValue(row * 64 + 3);
  DataCopy(global(y), local(8192), 64);
}

__global__ __vector__ void chain() {
  DataCopy(local(1024), local(), 16);
  DataCopy(local(2048), local(), 16);
  DataCopy(local(3072), local(2048), 16);
}

__global__ __mix__(1, 2) void handshake(GM_ADDR y) {
  if ASCEND_IS_AIV {
    global(y).SetValue(GetBlockIdx() * 32, GetBlockIdx() + 1);
    CrossCoreSetFlag<2, PIPE_MTE3>(4);
  } else {
    CrossCoreWaitFlag(4);
    const int first = GetBlockIdx() * 64;
    global(y).SetValue(first + 1, global(y).GetValue(first) + global(y).GetValue(first + 32));
  }
}

__global__ __mix__(1, 2) void jilted() {
  if ASCEND_IS_AIC CrossCoreWaitFlag(5);
}

__global__ __vector__ void spin(GM_ADDR flag) {
  if (GetBlockIdx() == 1) return global(flag).SetValue(0, 9);
  do {
    DataCacheCleanAndInvalid<int16_t, CacheLine::SINGLE_CACHE_LINE>(global(flag));
  } while (!global(flag).GetValue(0));
  global(flag).SetValue(32, 1);
}

__global__ __vector__ void gather_flags(uint32_t waiter, GM_ADDR flags) {
  int16_t* const flag = (int16_t*)flags;
  if (GetBlockIdx() != waiter) return WriteGmByPassDCache<int16_t>(flag + GetBlockIdx() * 32, 1);
  for (;;) {
    int arrived = 0;
    for (int block = 0; block < 4; ++block) arrived += ReadGmByPassDCache(flag + block * 32);
    if (arrived == 3) return;
  }
}

__global__ __vector__ void steered(GM_ADDR x, uint32_t count) {
  DataCopy(local(), global(x), count);
  const int16_t copies = local().GetValue(0);
  for (int i = 0; i < copies; ++i) DataCopy(local(8192), global(x), 4096);
}

__global__ __vector__ void stray(uint32_t address) {
  *(volatile uint32_t*)uint64_t(address) = 1;
}

__global__ __vector__ void rounded(GM_ADDR x, uint32_t count, GM_ADDR halves, GM_ADDR bfloats, GM_ADDR back) {
  for (uint32_t i = 0; i < count; ++i) {
    ((half*)halves)[i] = ((float*)x)[i];
    ((bfloat16_t*)bfloats)[i] = ((float*)x)[i];
    ((float*)back)[i] = ((half*)halves)[i];
  }
}
""")


def story(program, origin=None):
    """Each instruction as its name, with the pipes of a flag."""
    told = []
    for row in program.instructions:
        opcode = OPCODES[row["opcode"]]
        own, peer = Pipe(row["pipe"]).name, Pipe(row["peer_pipe"]).name
        names = {Opcode.SET_FLAG: f"set {own}>{peer}", Opcode.WAIT_FLAG: f"wait {peer}>{own}"}
        if origin in (None, row["origin"]):
            told.append(names.get(opcode, f"{opcode.name.lower()} {own}"))
    return told


def relay(buffers, size_bytes=32, **options):
    inputs = {"x": np.arange(48, dtype=np.int16), "buffers": buffers, "bytes": size_bytes}
    return KERNELS.run("relay", inputs, {"y": (np.int16, 48)}, **options)


def test_a_queue_implies_flags_both_ways():
    ran = relay(buffers=1)
    assert ran["y"].tolist() == list(range(48))
    turn = ["set MTE2>MTE3", "wait MTE2>MTE3", "set MTE3>MTE2", "wait MTE3>MTE2"]
    assert story(ran.program, Origin.QUEUE) == [*turn * 3, "barrier ALL"]


def test_two_buffers_alternate():
    program = relay(buffers=2).program
    loads = np.flatnonzero(
        (program.instructions["opcode"] == Opcode.COPY) & (program.instructions["pipe"] == Pipe.MTE2)
    )
    assert [program.operands_of(load)["address"][0] for load in loads] == [0, 32, 0]
    assert program.buffers[["address", "size_bytes", "queue"]].tolist() == [(0, 32, 0), (32, 32, 0)]


def test_too_large_a_buffer_gives_the_need_and_the_limit():
    fault = relay(buffers=2, size_bytes=120 * 1024, may_fault=True).fault
    assert (fault.rule, fault.stack.line.line) == ("capacity", KERNELS.line_of("(queue, buffers, bytes)"))
    assert "240 KiB of UB" in fault.message
    assert "192 KiB" in fault.message


def test_allocating_from_an_empty_queue_is_a_deadlock():
    fault = KERNELS.run("hoard", may_fault=True).fault
    assert (fault.rule, fault.stack.line.line) == ("deadlock", KERNELS.line_of("AllocTensor<float>"))


def test_pools_share_addresses():
    assert KERNELS.run("pools", outputs={"at": (np.int16, 4)})["at"].tolist() == [0, 64, 64, 1088]


def test_a_scalar_loop_is_one_instruction_a_line_between_the_compilers_flags():
    x = np.arange(4096, dtype=np.int16)
    ran = KERNELS.run("column", {"x": x}, {"y": (np.int16, 64)})
    assert (ran["y"] == x[3::64]).all()
    accesses = ["scalar_access S"] * 2
    flags = ["set MTE2>S", "wait MTE2>S"], ["set S>MTE3", "wait S>MTE3"]
    assert story(ran.program) == ["copy MTE2", *flags[0], *accesses, *flags[1], "copy MTE3"]
    assert ran.program.instructions["count"][3:5].tolist() == [64, 64]
    columns = ["access", "address", "burst_bytes", "burst_count", "burst_stride"]
    regions = {ran.program.operands_of(index)[columns].item() for index in (3, 4)}
    assert regions == {(Access.READ, 6, 2, 64, 128), (Access.WRITE, 8192, 128, 1, 0)}
    assert not (ran.program.instructions["mode"] & Mode.MAY_WRITE).any()


def test_only_dependent_vector_instructions_get_a_barrier():
    assert story(KERNELS.run("chain").program) == ["copy V", "copy V", "barrier V", "copy V"]


def test_a_cube_core_waits_for_both_of_its_vector_cores():
    ran = KERNELS.run("handshake", outputs={"y": (np.int16, (30, 64))}, blocks=30)
    assert ran["y"][:, 1].tolist() == [4 * block + 3 for block in range(30)]
    assert ran.program.cores["kind"][:3].tolist() == [CoreKind.CUBE, CoreKind.VECTOR, CoreKind.VECTOR]


def test_a_cross_core_wait_that_cannot_end():
    fault = KERNELS.run("jilted", may_fault=True).fault
    assert (fault.rule, fault.stack.line.line) == ("deadlock", KERNELS.line_of("CrossCoreWaitFlag(5)"))


def test_a_spin_loop_is_one_wait_on_its_writer():
    ran = KERNELS.run("spin", outputs={"flag": (np.int16, 64)}, blocks=2)
    assert ran["flag"][32] == 1
    assert story(ran.program) == [*["dcache_flush S"] * 2, "wait_for S", *["scalar_access S"] * 3]
    assert ran.program.instructions["link"][2] == 5


@pytest.mark.parametrize("waiter", [0, 2, 3])
def test_polling_several_flags_is_one_wait_on_each_whoever_runs_first(waiter):
    program = KERNELS.run("gather_flags", {"waiter": waiter}, {"flags": (np.int16, 128)}, blocks=4).program
    rows = program.instructions
    assert program.core_of()[rows["link"][rows["opcode"] == Opcode.WAIT_FOR]].tolist() == sorted(
        {0, 1, 2, 3} - {waiter}
    )
    assert rows["count"][program.span_of(waiter)].sum() == 4


def test_polling_a_flag_that_nobody_sets_is_a_deadlock():
    fault = KERNELS.run("spin", outputs={"flag": (np.int16, 64)}, may_fault=True).fault
    assert (fault.rule, "polls GM for ever" in fault.message) == ("deadlock", True)


def test_timing_only_keeps_small_copies_and_refuses_to_be_steered_by_skipped_ones():
    x = np.full(4096, 5, np.int16)
    full = KERNELS.run("steered", {"x": x, "count": 16})
    assert story(KERNELS.run("steered", {"x": x, "count": 16}, timing_only=True).program) == story(
        full.program
    )
    fault = KERNELS.run("steered", {"x": x, "count": 4096}, timing_only=True, may_fault=True).fault
    assert (fault.rule, fault.stack.line.line) == ("needs-values", KERNELS.line_of("const int16_t copies"))


def test_a_crash_has_its_line():
    fault = KERNELS.run("stray", {"address": 0}, may_fault=True).fault
    assert (fault.rule, fault.stack.line.line) == ("crash", KERNELS.line_of("volatile uint32_t"))


@pytest.mark.filterwarnings("ignore:overflow")
def test_scalar_number_types_round_as_numpy_does():

    every_half = np.arange(0x7C01, dtype=np.uint16).view(np.float16).astype(np.float32)
    ties = (every_half[:-1] + every_half[1:]) / 2
    x = np.concatenate(
        [every_half, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), [65519.9, 65520]]
    )
    x = np.concatenate([x, -x]).astype(np.float32)
    outputs = {"halves": (np.uint16, len(x)), "bfloats": (np.uint16, len(x)), "back": (np.float32, len(x))}
    ran = KERNELS.run("rounded", {"x": x, "count": len(x)}, outputs)
    assert (ran["halves"] == x.astype(np.float16).view(np.uint16)).all()
    assert (ran["bfloats"] == x.astype(bfloat16).view(np.uint16)).all()
    assert (ran["back"] == x.astype(np.float16)).all()
