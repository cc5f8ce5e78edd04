"""The C API's copies into L1 and L0C, and its registers, against NumPy."""

import numpy as np
import pytest
from kernels import Kernels

from npulens.chips import load_chip
from npulens.sim import schedule_program

_SHARED = r"""
#include "c_api/asc_simd.h"

#define L1(T, address) ((__cbuf__ T*)(address))

__global__ __vector__ void counters(__gm__ int64_t* facts) {
  facts[0] = asc_get_program_counter();
  facts[1] = AscendC::GetProgramCounter();
  facts[2] = asc_get_status();
}
"""
A2 = Kernels(
    _SHARED
    + r"""
#define EACH_MODE(ROW) ROW(1) ROW(2) ROW(3) ROW(4) ROW(5) ROW(6) ROW(7) ROW(8)

// The first KiB takes a size, and the second takes bursts with gaps.
__global__ __cube__ void channels(__gm__ uint8_t* x, int mode, int length, __gm__ uint8_t* y) {
  asc_copy_gm2l1_sync(L1(void, 0), y, 2048);
  asc_set_l13d_padding(uint8_t(200));
#define ROW(n)                                                       \
  if (mode == n) {                                                   \
    asc_copy_gm2l1_pad##n(L1(void, 0), x, 6 * 32);                   \
    asc_copy_gm2l1_pad##n##_sync(L1(void, 1024), x, 4, length, 1, 2); \
  }
  EACH_MODE(ROW)
  asc_copy_l12gm(y, L1(uint8_t, 0), 2048);
}

// Rows of L1 start the sums of a product, in every second row of L0C.
__global__ __cube__ void seeded(__gm__ float* x, __gm__ half* a, __gm__ float* y) {
  auto* c = (__cc__ float*)0;
  asc_copy_gm2l1(L1(float, 0), x, 1024);
  asc_copy_gm2l0a((__ca__ half*)0, a, 0, 1, 1, 0);
  asc_copy_gm2l0b_sync((__cb__ half*)0, a, 0, 1, 1, 0);
  asc_mmad_sync(c, (__ca__ half*)0, (__cb__ half*)0, 16, 16, 16, 0, false, false, true);
  asc_copy_l12l0c_sync(c, L1(float, 0), 4, 2, 4, 2);
  asc_mmad_sync(c, (__ca__ half*)0, (__cb__ half*)0, 16, 16, 16, 0, false, false, false);
  asc_copy_l0c2gm(y, c, 16, 16, 32, 16, 0, 0, 0, false, false);
}

// L0C is read back as it lies, two halves to a word.
__global__ __cube__ void narrowed(__gm__ float* x, __gm__ half* y) {
  asc_copy_gm2l1_sync(L1(float, 0), x, 2048);
  asc_copy_l12l0c_sync((__cc__ half*)0, L1(float, 0), 2, 32, 0, 0);
  asc_copy_l0c2gm((__gm__ int32_t*)y, (__cc__ int32_t*)0, 16, 16, 32, 16, 0, 0, 0, false, false);
}

// Columns of a 2 x 7 image with one pixel of padding at its left, times the identity.
__global__ __cube__ void image(__gm__ half* x, __gm__ half* identity, __gm__ float* y) {
  asc_copy_gm2l1_nd2nz(L1(half, 0), x, 1, 14, 16, 0, 16, 14, 1, 0);
  asc_copy_gm2l0b_sync((__cb__ half*)0, identity, 0, 1, 1, 0);
  asc_l13d_fmatrix_config map;
  map.l1_height = 2, map.l1_width = 7, map.padding_left_size = 1;
  asc_set_l13d_fmatrix(map);
  asc_set_l13d_padding(half(-3));
  asc_copy_l12l0a_sync((__ca__ half*)0, L1(half, 0), 16, 16, 0, 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 16);
  asc_mmad_sync((__cc__ float*)0, (__ca__ half*)0, (__cb__ half*)0, 16, 16, 16, 0, false, false, true);
  asc_copy_l0c2gm(y, (__cc__ float*)0, 16, 16, 32, 16, 0, 0, 0, false, false);
}

__global__ __cube__ void registers(int type, __gm__ int64_t* facts) {
  using namespace AscendC;
  asc_set_l0c2gm_config(64, 128, true);
  half alpha = 0.5f;
  asc_set_l0c2gm_lrelu_alpha(alpha);
  *facts++ = asc_get_l0c2gm_relu(), *facts++ = asc_get_l0c2gm_prequant();
  *facts++ = asc_get_l0c2gm_unitflag();
  uint16_t dtype, op;
  asc_set_store_atomic_config_v1(type, 0);
  GetStoreAtomicConfig(dtype, op);
  *facts++ = dtype, *facts++ = op;
  asc_store_atomic_config config;
  SetStoreAtomicConfig<AtomicDtype::ATOMIC_F16, AtomicOp::ATOMIC_SUM>();
  asc_get_store_atomic_config(config);
  *facts++ = config.atomic_type;
  InitSocState();
  asc_get_store_atomic_config(config);
  *facts++ = config.atomic_type;
}

__global__ __vector__ void squeezed(__gm__ uint32_t* x, __gm__ uint8_t* bits, __gm__ uint32_t* y) {
  __ubuf__ uint32_t a[128], mask[16], kept[128];
  asc_copy_gm2ub(a, x, 512);
  asc_copy_gm2ub_sync(mask, bits, 64);
  asc_squeeze(kept, a, mask, 2, 1, 1, 1, 8, 8, 1);
  asc_sync();
  asc_copy_ub2gm_align(y, kept, asc_get_rsvd_count() * 4);
}
"""
)
ASCEND_950 = Kernels(
    _SHARED
    + r"""
// The register's upper half is not for 16-bit elements.
__global__ __mix__(1, 2) void channels(__gm__ half* x, __gm__ half* y) {
  __ubuf__ half rows[64];
  if ASCEND_IS_AIC {
    asc_set_l12l0_padding_val(0x1234'3C00);
    asc_copy_gm2l1_sync(L1(half, 0), x, 4, 1, 3, 0, 1);
    asc_copy_l12ub(rows, L1(half, 0), 0, 1, 4, 0, 0);
    asc_sync_block_arrive(PIPE_MTE1, 0);
  } else if (asc_sync_block_wait(PIPE_MTE3, 0), asc_get_sub_block_id() == 0) {
    asc_copy_ub2gm(y, rows, 128);
  }
}

__global__ __vector__ void registers(int type, __gm__ int64_t* facts) {
  asc_set_store_atomic_config_v2(type, 2);
  asc_store_atomic_config config;
  asc_get_store_atomic_config(config);
  facts[0] = config.atomic_type;
}

__global__ __cube__ void repeated(uint64_t config) { asc_set_l3d_rpt_b(config << 48); }
""",
    flags=["--npu-arch=dav-3510"],
)
SOC_950 = "Ascend950PR_9599"
RANDOM = np.random.default_rng(5)


def copy_channels(mode, length, **options):
    x = RANDOM.integers(1, 100, 1024).astype(np.uint8)
    inputs = {"x": x, "mode": mode, "length": length}
    return x, A2.run("channels", inputs, {"y": (np.uint8, (2, 1024))}, **options)


@pytest.mark.parametrize(("mode", "width"), [(1, 1), (2, 2), (3, 4), (4, 8), (5, 16)])
def test_channels_are_padded_to_blocks(mode, width):
    x, ran = copy_channels(mode, 1)
    blocks = np.pad(x.reshape(-1, width), [(0, 0), (0, 32 - width)], constant_values=200)
    expected = np.zeros((2, 32, 32), np.uint8)
    expected[0, :6], expected[1, :12:3] = blocks[:6], blocks[:4]
    assert (ran["y"] == expected.reshape(2, -1)).all()


@pytest.mark.parametrize(("mode", "width"), [(6, 4), (7, 8), (8, 16)])
def test_padding_is_taken_from_channels(mode, width):
    x, ran = copy_channels(mode, 2)
    expected = np.zeros((2, 1024), np.uint8)
    expected[0, : 6 * width] = x.reshape(-1, 32)[:6, :width].ravel()
    expected[1, : 8 * width] = x[:384].reshape(4, 3, 32)[:, :2, :width].ravel()
    assert (ran["y"] == expected).all()


def test_a_padded_burst_is_one_block():
    assert "bursts of 1 block, not 2" in copy_channels(1, 2, may_fault=True)[1].fault.message


def test_the_950_pads_halves_with_the_low_half_of_its_register():
    x = np.arange(2, 10, dtype=np.float16)
    y = ASCEND_950.run("channels", {"x": x}, {"y": (np.float16, (4, 16))}, soc=SOC_950)["y"]
    assert (y == np.pad(x.reshape(4, 2), [(0, 0), (0, 14)], constant_values=1)).all()


def test_sums_start_from_l1_and_the_copy_has_a_time():
    x, a = RANDOM.integers(-4, 4, (2, 16, 16)).astype(np.float32)
    ran = A2.run("seeded", {"x": x, "a": a.astype(np.float16)}, {"y": (np.float32, (16, 16))})
    start = a @ a.T
    start[:8:2] = x[:12:3]
    assert (ran["y"] == start + a @ a.T).all()
    assert np.isfinite(schedule_program(ran.program, load_chip("Ascend910B1")).duration_us)


def test_floats_narrow_on_their_way_to_l0c():
    x = RANDOM.uniform(-9, 9, 512).astype(np.float32)
    assert (A2.run("narrowed", {"x": x}, {"y": (np.float16, 512)})["y"] == x.astype(np.float16)).all()


def test_a_feature_map_has_its_height_first():
    x = RANDOM.integers(0, 9, (2, 7, 16)).astype(np.float16)
    ran = A2.run("image", {"x": x, "identity": np.eye(16, dtype=np.float16)}, {"y": (np.float32, (2, 8, 16))})
    assert (ran["y"] == np.pad(x, [(0, 0), (1, 0), (0, 0)], constant_values=-3)).all()


def test_squeeze_keeps_the_elements_whose_bits_are_set():
    x, keeps = np.arange(1, 129, dtype=np.uint32).reshape(2, 64), RANDOM.random((2, 256)) < 0.4
    ran = A2.run("squeezed", {"x": x, "bits": np.packbits(keeps, bitorder="little")}, {"y": (np.uint32, 128)})
    assert np.trim_zeros(ran["y"]).tolist() == x[keeps[:, :64]].tolist()


def test_registers_are_read_back():
    outputs = {"facts": (np.int64, 7)}
    assert A2.run("registers", {"type": 6}, outputs)["facts"].tolist() == [64, 128, 1, 6, 0, 2, 0]
    assert ASCEND_950.run("registers", {"type": 9}, outputs, soc=SOC_950)["facts"][0] == 3


@pytest.mark.parametrize(("kernels", "soc"), [(A2, "Ascend910B1"), (ASCEND_950, SOC_950)])
def test_an_unknown_atomic_type_is_a_fault(kernels, soc):
    fault = kernels.run("registers", {"type": 8}, {"facts": (np.int64, 7)}, soc=soc, may_fault=True).fault
    assert (fault.rule, fault.stack.line.line) == ("bad-argument", kernels.line_of("asc_set_store_atomic"))


def test_a_repeat_from_a_later_row_is_refused():
    assert ASCEND_950.run("repeated", {"config": 1}, soc=SOC_950, may_fault=True).fault.rule == "unsupported"


def test_the_program_counter_tells_calls_apart_and_the_status_warns_with_its_line(capfd):
    first, second = (A2.run("counters", outputs={"facts": (np.int64, 3)})["facts"] for _ in range(2))
    assert first.tolist() == second.tolist()
    assert first[0] != first[1]
    warning = f":{A2.line_of('asc_get_status')}: warning: asc_get_status is not modelled. It returns 0."
    assert capfd.readouterr().err.count(warning) == 2
