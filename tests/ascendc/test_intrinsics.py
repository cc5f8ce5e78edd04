"""The vendor compiler's intrinsics and the C API, against NumPy."""

import numpy as np
import pytest
from kernels import Kernels

from npulens.checker import check_program
from npulens.chips import load_chip
from npulens.program import Opcode, Severity

KERNELS = Kernels(r"""
#include "c_api/asc_simd.h"

__aicore__ inline void hand_over(pipe_t from, pipe_t to) {
  set_flag(from, to, EVENT_ID0);
  wait_flag(from, to, EVENT_ID0);
}

// Every second block of x, scaled and added to y, under a mask of 40 lanes.
__global__ __aicore__ void masked(__gm__ float* x, __gm__ float* y) {
  auto* a = (__ubuf__ float*)get_imm(0);
  auto* b = (__ubuf__ float*)get_imm(1024);
  copy_gm_to_ubuf(a, x + get_block_idx() * 256, 0, 16, 1, 1, 0);
  copy_gm_to_ubuf(b, y + get_block_idx() * 128, 0, 1, 16, 0, 0);
  hand_over(PIPE_MTE2, PIPE_V);
  set_mask_norm();
  set_vector_mask(0, (1ull << 40) - 1);
  vmuls(a, a, 3.0f, 2, 1, 1, 8, 8);
  pipe_barrier(PIPE_V);
  vadd(b, a, b, 2, 1, 1, 1, 8, 8, 8);
  hand_over(PIPE_V, PIPE_MTE3);
  copy_ubuf_to_gm(y + get_block_idx() * 128, b, 0, 1, 16, 0, 0);
}

__global__ __aicore__ void counted(__gm__ float* x, uint32_t count, __gm__ int32_t* floors,
                                   __gm__ float* sums) {
  __ubuf__ float a[256], total[8];
  __ubuf__ int32_t b[256];
  copy_gm_to_ubuf_align_b32(a, x, 0, 1, count * 4, 0, 0, 0, 0);
  hand_over(PIPE_MTE2, PIPE_V);
  set_ctrl(sbitset1(get_ctrl(), 56));
  set_vector_mask(0, count);
  vconv_f322s32f(b, a, 1, 1, 1, 8, 8);
  vcadd(total, a, 1, 1, 1, 8, 0);
  hand_over(PIPE_V, PIPE_MTE3);
  copy_ubuf_to_gm_align_b32(floors, b, 0, 1, count * 4, 0, 0, 0, 0);
  set_atomic_f32();
  set_atomic_add();
  copy_ubuf_to_gm_align_b32(sums, total, 0, 1, (count + 63) / 64 * 4, 0, 0, 0, 0);
}

// The cube core multiplies 16 x 32 by the transpose of 16 x 32; each vector core then doubles half of C.
__global__ __mix__(1, 2) void multiplied(__gm__ half* a, __gm__ half* b, __gm__ float* c) {
  if ASCEND_IS_AIC {
    auto* a1 = (__cbuf__ half*)0;
    auto* b1 = (__cbuf__ half*)1024;
    copy_gm_to_cbuf_multi_nd2nz_b16(a1, a, 0, 1, 16, 32, 0, 32, 16, 1, 0);
    copy_gm_to_cbuf_multi_nd2nz_b16(b1, b, 0, 1, 16, 32, 0, 32, 16, 1, 0);
    hand_over(PIPE_MTE2, PIPE_MTE1);
    load_cbuf_to_ca((__ca__ half*)0, a1, 0, 2, 1, 0, 0, false, inc);
    asc_copy_l12l0b((__cb__ half*)0, b1, 0, 2, 1, 0);
    hand_over(PIPE_MTE1, PIPE_M);
    mad((__cc__ float*)0, (__ca__ half*)0, (__cb__ half*)0, 16, 32, 16, 0, false, false, true);
    hand_over(PIPE_M, PIPE_FIX);
    set_nd_para(1);
    copy_matrix_cc_to_gm(c, (__cc__ float*)0, 0, 16, 16, 16, 16, 0, QuantMode_t::NoQuant, 0, false, true);
    ffts_cross_core_sync(PIPE_FIX, 1 | 2 << 4 | 5 << 8);
  } else {
    __ubuf__ float rows[128];
    wait_flag_dev(5);
    asc_copy_gm2ub_sync(rows, c + get_subblockid() * 128, 512);
    asc_add_sync(rows, rows, rows, 128);
    asc_copy_ub2gm_sync(c + get_subblockid() * 128, rows, 512);
  }
}

__global__ __vector__ void c_calls(__gm__ half* x, __gm__ half* clipped, __gm__ int8_t* rounded,
                                   __gm__ half* odd, __gm__ int32_t* facts) {
  asc_init();
  __ubuf__ half a[128], b[128], kept[128];
  __ubuf__ int8_t bytes[128];
  __ubuf__ uint8_t bits[32];
  asc_copy_gm2ub(a, x, 256);
  asc_sync_mte2(0);
  asc_duplicate(b, 0.5f, 128);
  asc_gt_scalar(bits, a, 0.5f, 1, 1, 1, 8, 8);
  asc_set_cmp_mask(bits);
  asc_select(b, a, b, 128);
  asc_sub_scalar(b, b, 2, 100);
  asc_half2int8_ru(bytes, a, 128);
  asc_reduce(kept, a, bits, 1, 1, 2, 8, 0);
  facts[0] = asc_get_rsvd_count();
  facts[1] = asc_popc(0xF0F) + 100 * asc_ffs(8);
  asc_sync();
  asc_copy_ub2gm(clipped, b, 256);
  asc_copy_ub2gm_align(rounded, bytes, 101);
  asc_copy_ub2gm(odd, kept, 1, 4, 0, 0);
}

__global__ __vector__ void c_sorted(__gm__ float* x, __gm__ uint32_t* numbers, __gm__ uint32_t* pairs) {
  __ubuf__ float scores[64], runs[128], merged[128];
  __ubuf__ uint32_t indices[64];
  asc_copy_gm2ub(scores, x, 256);
  asc_copy_gm2ub_sync(indices, numbers, 256);
  asc_bitsort(runs, scores, indices, 2);
  __ubuf__ float* lists[4] = {runs, runs + 64};
  vmrgsort4(merged, lists, 32 | 32 << 16, 1 | 3 << 8);
  asc_sync();
  asc_copy_ub2gm(pairs, merged, 512);
}

__global__ __vector__ void c_transposed(__gm__ uint16_t* x, __gm__ uint16_t* y) {
  __ubuf__ uint16_t a[256], b[256];
  __ubuf__ uint16_t *from[16], *to[16];
  for (int i = 0; i < 16; ++i) from[i] = a + 16 * i, to[i] = b + 16 * i;
  asc_copy_gm2ub_sync(a, x, 512);
  asc_set_va_reg(VA0, to), asc_set_va_reg(VA1, to + 8);
  asc_set_va_reg(VA2, from), asc_set_va_reg(VA3, from + 8);
  asc_transto5hd_b16_sync(VA0, VA2, 1, 0, 0);
  asc_copy_ub2gm(y, b, 512);
}

__global__ __vector__ void placed_by_hand(__gm__ float16_t* x, __gm__ float16_t* y) {
  AscendC::LocalTensor<float16_t> front, back;
  front.address_.logicPos = uint8_t(AscendC::TPosition::VECIN);
  front.address_.bufferAddr = 64;
  back.InitBuffer(front.address_.bufferAddr + 32, 16);
  back.address_.logicPos = front.address_.logicPos;
  asc_copy_gm2ub_sync((__ubuf__ half*)64, x, 64);
  AscendC::Add(front, front, back, back.GetSize());
  asc_sync();
  asc_copy_ub2gm(y, (__ubuf__ half*)64, 32);
}

// Every second block of x, made positive and added to the first 64 results.
__global__ __vector__ void packed(__gm__ float* x, __gm__ float* y) {
  __ubuf__ float a[128], b[128];
  copy_gm_to_ubuf(a, x, 16 << 4 | 1 << 16 | 1ull << 32);
  pipe_barrier(PIPE_ALL);
  vabs(a, a, 1 | 1 << 16 | 8ull << 32 | 8ull << 40 | 2ull << 56);
  vadd(b, a, a, 0x010101 | 8 << 24 | 8ull << 32 | 2ull << 56);
  pipe_barrier(PIPE_ALL);
  copy_ubuf_to_gm(y, b, 1 << 4 | 16 << 16);
}

__global__ __vector__ void unordered(__gm__ float* x) {
  __ubuf__ float a[64];
  asc_copy_gm2ub(a, x, 256);
  asc_exp(a, a, 64);
}

__global__ __vector__ void swapped(__gm__ float* x) {
  __ubuf__ float a[64];
  copy_gm_to_ubuf(x, a, 0, 1, 8, 0, 0);
}
""")
RANDOM = np.random.default_rng(7)


def errors(ran):
    findings = check_program(ran.program, load_chip("Ascend910B1"))
    return [each.rule for each in findings if each.severity == Severity.ERROR]


def test_strides_and_the_mask_register():
    x, y = RANDOM.integers(-9, 9, (2, 256)).astype(np.float32), np.ones((4, 64), np.float32)
    ran = KERNELS.run("masked", {"x": x}, {"y": y}, blocks=2)
    y[:, :40] += 3 * x.reshape(-1, 16)[:, :8].reshape(4, 64)[:, :40]
    assert (ran["y"] == y).all()
    assert errors(ran) == []


@pytest.mark.parametrize("count", [1, 64, 131])
def test_counter_mode_through_the_control_register(count):
    x = RANDOM.integers(-40, 40, count).astype(np.float32) / 4
    outputs = {"floors": np.full(140, 99, np.int32), "sums": np.ones(3, np.float32)}
    ran = KERNELS.run("counted", {"x": x, "count": count}, outputs)
    assert ran["floors"].tolist() == [*np.floor(x), *[99] * (140 - count)]
    assert ran["sums"].tolist() == [1 + x[first : first + 64].sum() for first in (0, 64, 128)]


def test_a_cube_core_hands_its_product_to_the_vector_cores():
    a, b = RANDOM.integers(-4, 4, (2, 16, 32)).astype(np.float16)
    ran = KERNELS.run("multiplied", {"a": a, "b": b}, {"c": (np.float32, (16, 16))})
    assert (ran["c"] == 2 * a.astype(np.float32) @ b.T).all()
    assert (ran.program.instructions["opcode"] == Opcode.MMAD).sum() == 1
    assert errors(ran) == []


def test_c_calls_compare_select_convert_and_compress():
    x = RANDOM.uniform(-20, 20, 128).astype(np.float16)
    shapes = {"clipped": (np.float16, 128), "rounded": (np.int8, 128), "odd": (np.float16, 64)}
    ran = KERNELS.run("c_calls", {"x": x}, {**shapes, "facts": (np.int32, 2)})
    clipped = np.maximum(x, np.float16(0.5))
    clipped[:100] -= np.float16(2)
    assert (ran["clipped"] == clipped).all()
    assert ran["rounded"].tolist() == [*np.ceil(x[:101]), *[0] * 27]
    assert (ran["odd"] == x[1::2]).all()
    assert ran["facts"].tolist() == [64, 308]


def test_sorting_and_merging():
    x = RANDOM.permutation(64).astype(np.float32)
    ran = KERNELS.run(
        "c_sorted", {"x": x, "numbers": np.arange(64, dtype=np.uint32)}, {"pairs": (np.uint32, 128)}
    )
    assert (ran["pairs"][1::2] == np.argsort(-x)).all()


def test_transposing_through_address_lists():
    x = np.arange(256, dtype=np.uint16).reshape(16, 16)
    assert (KERNELS.run("c_transposed", {"x": x}, {"y": (np.uint16, (16, 16))})["y"] == x.T).all()


def test_tensors_placed_through_their_address_fields():
    x = np.arange(32, dtype=np.float16)
    assert (KERNELS.run("placed_by_hand", {"x": x}, {"y": (np.float16, 16)})["y"] == x[:16] + x[16:]).all()


def test_strides_packed_into_one_word():
    x = RANDOM.integers(-9, 9, (16, 16)).astype(np.float32)
    rows = abs(x[:, :8]).reshape(2, 64)
    assert (KERNELS.run("packed", {"x": x}, {"y": (np.float32, (2, 64))})["y"] == rows + rows[0]).all()


def test_a_missing_flag_is_still_a_race():
    assert errors(KERNELS.run("unordered", {"x": np.ones(64, np.float32)})) == ["race"]


def test_a_pointer_into_the_wrong_memory_names_its_line():
    fault = KERNELS.run("swapped", {"x": np.ones(64, np.float32)}, may_fault=True).fault
    assert "must be in" in fault.message
    assert fault.stack.line.line == KERNELS.line_of("copy_gm_to_ubuf(x, a")
