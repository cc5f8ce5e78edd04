"""What template libraries written for the vendor's compiler rely on."""

import numpy as np
from kernels import Kernels

from npulens.checker import check_program
from npulens.chips import load_chip
from npulens.program import Opcode

KERNELS = Kernels("""
#include "c_api/asc_simd.h"
#include "kernel_log.h"
using namespace AscendC;

inline __gm__ struct OpSystemRunCfg g_opSystemRunCfg{0};

struct Resource {
  [host, aicore] ~Resource() {}
  AscendC::TPipe pipe;
};

__global__ __vector__ void intrinsics(__bf16* x, __fp16* y) {
  const Resource resource, copy = resource;
  set_flag(PIPE_MTE2, PIPE_V, EVENT_ID3);
  wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID3);
  pipe_barrier(PIPE_V);
  *y = *x;
}

__global__ __vector__ void divide(int64_t* x, int64_t* y) {
  y[0] = x[0] / x[1];
  y[1] = uint32_t(x[0]) % uint32_t(x[1]);
  y[2] = uint8_t(x[0]) % uint8_t(x[1]);
  y[3] = x[0] % x[x[0] + 20];
}

using Floats = const LocalTensor<float>&;
template <void (*binary)(Floats, Floats, Floats, uint64_t, uint8_t, const BinaryRepeatParams&),
          void (*scalar)(Floats, Floats, const float&, uint64_t[], uint8_t, const UnaryRepeatParams&),
          void (*unary)(Floats, Floats, uint64_t, uint8_t, const UnaryRepeatParams&)>
__aicore__ inline void Chain(Floats x, Floats y) {
  uint64_t first_four[] = {15, 0};
  binary(x, x, y, 8, 1, {});
  scalar(x, x, -1, first_four, 1, {});
  unary(x, x, 6, 1, {});
}

// x is a queue's second buffer, and y is placed by hand.
__global__ __vector__ void placed(__gm__ float* values, __gm__ int32_t* addresses) {
  TPipe pipe;
  TQue<TPosition::VECIN, 2> queue;
  pipe.InitBuffer(queue, Std::make_tuple(512, 32), Std::make_tuple(4096, 64));
  const auto first = queue.AllocTensor<float>(), x = queue.AllocTensor<float>();
  TBuffAddr address;
  address.logicPos = uint8_t(TPosition::VECCALC), address.bufferAddr = 8192, address.dataLen = 32;
  LocalTensor<float> y;
  y.SetAddr(address);
  DataCopyPadGm2UBImpl((__ubuf__ float*)x.GetPhyAddr(), values, {DEFAULT_DATA_COPY_NBURST, 32, 0, 0, 0}, {});
  DuplicateImpl<float>((__ubuf__ float*)y.GetPhyAddr(), 2, B32_DATA_NUM_PER_BLOCK);
  PipeBarrier<PIPE_ALL>();
  Chain<Div, Muls, Relu>(x, y);
  PipeBarrier<PIPE_ALL>();
  DataCopyUB2GMImpl(values, (__ubuf__ float*)x.GetPhyAddr(), {1, 1, 0, 0});
  for (const auto& each : {first, x, y}) *addresses++ = each.GetPhyAddr(), *addresses++ = each.GetLength();
  DumpTensor<float>(y, 0, 2);
}

__global__ __cube__ void squares(__gm__ half* x) {
  asc_copy_l12l0a_trans((__ca__ half*)0, (__cbuf__ half*)0, 0, 2, 1, 0, false, 0);
}

__global__ __vector__ void caches(__gm__ float* x) {
  GlobalTensor<float> kept;
  kept.SetGlobalBuffer(x);
  kept.SetL2CacheHint(CacheMode::CACHE_MODE_PERSISTENT);
  kept.SetValue(0, 1);
  DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE, DcciDst::CACHELINE_UB>(kept);
  asc_dcci_entire_ub();
}

__global__ __mix__(1, 2) void paired(__gm__ int32_t* order) {
  if ASCEND_IS_AIC return;
  if (asc_get_sub_block_id()) order[0] = 1;
  asc_sync_subblock_arrive(PIPE_MTE3, 0);
  asc_sync_subblock_wait(PIPE_S, 0);
  if (!asc_get_sub_block_id()) order[1] = order[0] + 1;
}
""")


def test_intrinsics_and_built_in_types():
    ran = KERNELS.run("intrinsics", {"x": np.uint16([0x4040])}, {"y": (np.float16, 1)})
    opcodes = ran.program.instructions["opcode"].tolist()
    assert ran["y"] == 3 and opcodes[1:4] == [Opcode.SET_FLAG, Opcode.WAIT_FLAG, Opcode.BARRIER]


def test_a_division_by_zero_does_not_trap():
    x = np.zeros(64, np.int64)
    x[0] = 7
    assert KERNELS.run("divide", {"x": x}, {"y": np.ones(4, np.int64)})["y"].tolist() == [0, 7, 7, 7]


def test_calls_as_function_pointers_on_tensors_placed_by_hand():
    outputs = {"values": np.float32([2, -4, 6, -8, -10, 12, -14, 16]), "addresses": (np.int32, 6)}
    ran = KERNELS.run("placed", outputs=outputs)
    assert ran["values"].tolist() == [0, 2, 0, 4, 0, 6, -7, 8]
    assert ran["addresses"].tolist() == [512, 32, 4096, 64, 8192, 32]
    assert "[2.000000, 2.000000]" in ran.stdout


def test_the_c_api_loads_transposed_squares():
    operands = KERNELS.run("squares", {"x": np.zeros(1, np.float16)}).program.operands
    assert operands["size_bytes"].tolist() == [2 * 16 * 16 * 2] * 2


def test_a_flush_of_ub_leaves_gm_unflushed_and_persistence_is_said_to_be_unmodelled(capfd):
    program = KERNELS.run("caches", outputs={"x": (np.float32, 16)}).program
    assert [each.rule for each in check_program(program, load_chip("Ascend910B1"))] == ["unflushed-write"]
    line = KERNELS.line_of("CACHE_MODE_PERSISTENT")
    assert f":{line}: warning: CACHE_MODE_PERSISTENT is not modelled" in capfd.readouterr().err


def test_the_vector_cores_of_a_block_wait_for_each_other():
    assert KERNELS.run("paired", outputs={"order": (np.int32, 2)})["order"].tolist() == [1, 2]
