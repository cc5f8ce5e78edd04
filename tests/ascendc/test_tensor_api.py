"""The tensor API, against NumPy."""

import numpy as np
import pytest
from kernels import Kernels
from ml_dtypes import float8_e5m2
from small_matrices import exact, matrix, mx_scales, scaled_by

SOURCE = """
#include "tensor_api/tensor.h"
using namespace AscendC::Te;

constexpr auto kNz = MakeFrameLayout<NZLayoutPtn, half>(30, 48);
static_assert(kNz(MakeCoord(17, 33)) == 2 * 512 + 256 + 16 + 1 && kNz.Size() == 32 * 48 && kNz.depth == 2);
static_assert(MakeFrameLayout<NNLayoutPtn, 2>(4, 32)(MakeCoord(3, 17)) == 64 + 32 + 2 + 1);
constexpr auto kSpaced = MakeLayout(MakeShape(4, 2), MakeStride(4, 1));
static_assert(Capacity(kSpaced) == 16 && Cosize(kSpaced) == 14 && Rank(kSpaced) == 2);

template <class Pattern, class T, class... Lengths>
auto tensor(T* data, Lengths... lengths) {
  return MakeTensor(MakeMemPtr(data), MakeFrameLayout<Pattern, T>(lengths...));
}
template <class Path, class... Tensors>
void move(const Tensors&... tensors) {
  Copy(MakeCopy(Path{}), tensors...);
  pipe_barrier(PIPE_ALL);
}

// Rows 8 to 48 of A, which is 50 by 64, times B, which is 64 by 24.
template <class InGm, class InL1>
__global__ __cube__ void product(half* a, half* b, float* c) {
  __cbuf__ half a1[48 * 64], b1[64 * 32];
  __ca__ half a2[48 * 64];
  __cb__ half b2[64 * 32];
  __cc__ float sums[48 * 32];
  const auto rows = tensor<InGm>(a, 50, 64).Slice(MakeCoord(8, 0), MakeShape(40, 99));
  move<CopyGM2L1>(tensor<InL1>(a1, 40, 64), rows);
  move<CopyGM2L1>(tensor<InL1>(b1, 64, 24), tensor<InGm>(b, 64, 24));
  const auto left = tensor<NZLayoutPtn>(a2, 40, 64);
  const auto right = tensor<ZNLayoutPtn>(b2, 64, 24);
  const auto result = MakeTensor(MakeMemPtr(sums), MakeFrameLayout<NZLayoutPtn>(40, 24));
  move<CopyL12L0A>(left, tensor<InL1>(a1, 40, 64));
  move<CopyL12L0B>(right, tensor<InL1>(b1, 64, 24));
  Mmad(MakeMmad(MmadOperation{}).with(MmadParams{40, 24, 64, 0, true}), result, left, right);
  move<CopyL0C2GM>(tensor<InGm>(c, 40, 24), result);
}

struct WithScales {
  static constexpr MmadTrait value{0, false, false, true, MmadType::MX};
};

// 32 by 128 times 128 by 32.
template <class OfA, class OfB>
__global__ __cube__ void scaled(fp8_e5m2_t* a, fp8_e5m2_t* b, fp8_e8m0_t* sa, fp8_e8m0_t* sb, float* c) {
  __cbuf__ fp8_e5m2_t a1[4096], b1[4096];
  __cbuf__ fp8_e8m0_t sa1[128], sb1[128];
  __ca__ fp8_e5m2_t a2[4096];
  __cb__ fp8_e5m2_t b2[4096];
  __cc__ float sums[1024];
  fp8_e8m0_t* sa2 = MakeMemPtr<Location::L0ScaleA, fp8_e8m0_t>(uint64_t(a2) / 16).Get();
  fp8_e8m0_t* sb2 = MakeMemPtr<Location::L0ScaleB, fp8_e8m0_t>(uint64_t(b2) / 16).Get();
  move<CopyGM2L1>(tensor<NZLayoutPtn>(a1, 32, 128), tensor<NDLayoutPtn>(a, 32, 128));
  move<CopyGM2L1>(tensor<NZLayoutPtn>(b1, 128, 32), tensor<NDLayoutPtn>(b, 128, 32));
  move<CopyGM2L1>(tensor<ZZLayoutPtn>(sa1, 32, 4), tensor<OfA>(sa, 32, 4));
  move<CopyGM2L1>(tensor<NNLayoutPtn>(sb1, 4, 32), tensor<OfB>(sb, 4, 32));
  const auto left = tensor<NZLayoutPtn>(a2, 32, 128);
  const auto right = tensor<ZNLayoutPtn>(b2, 128, 32);
  const auto result = MakeTensor(MakeMemPtr(sums), MakeFrameLayout<NZLayoutPtn>(32, 32));
  move<CopyL12L0A>(left, tensor<NZLayoutPtn>(a1, 32, 128));
  move<CopyL12L0B>(right, tensor<NZLayoutPtn>(b1, 128, 32));
  move<CopyL12L0ScaleA>(tensor<ZZLayoutPtn>(sa2, 32, 4), tensor<ZZLayoutPtn>(sa1, 32, 4));
  move<CopyL12L0ScaleB>(tensor<NNLayoutPtn>(sb2, 4, 32), tensor<NNLayoutPtn>(sb1, 4, 32));
  Mmad(MakeMmad(MmadOperation{}, WithScales{}).with(MmadParams{32, 32, 128, 0, true}), result, left, right);
  move<CopyL0C2GM>(tensor<NDLayoutPtn>(c, 32, 32), result);
}
"""
PRODUCTS = [f"product<{gm}LayoutPtn, {l1}LayoutPtn>" for gm in ("NDExt", "DN") for l1 in ("NZ", "ZN")]
BY_ROWS = "scaled<ScaleANDLayoutPtn, ScaleBDNLayoutPtn>"
BY_K = "scaled<ScaleADNLayoutPtn, ScaleBNDLayoutPtn>"
KERNELS = Kernels(SOURCE, [*PRODUCTS, BY_ROWS, BY_K], ["--npu-arch=dav-3510"])
SOC = "Ascend950PR_9589"


@pytest.mark.parametrize("name", PRODUCTS)
def test_layouts_choose_the_copies(name):
    a, b, order = matrix(50, 64), matrix(64, 24), "F" if "<DN" in name else "C"
    ran = KERNELS.run(name, {"a": a.ravel(order), "b": b.ravel(order)}, {"c": (np.float32, 40 * 24)}, soc=SOC)
    assert (ran["c"] == exact(a[8:48], b).ravel(order)).all()


@pytest.mark.parametrize("name", [BY_ROWS, BY_K])
def test_scales_in_either_order(name):
    a, b = matrix(32, 128, dtype=float8_e5m2), matrix(128, 32, dtype=float8_e5m2)
    scales = mx_scales(32, 128), mx_scales(32, 128)
    sa, sb = (each.reshape(32, 2, 2).swapaxes(0, 1) if name == BY_K else each for each in scales)
    ran = KERNELS.run(name, {"a": a, "b": b, "sa": sa, "sb": sb}, {"c": (np.float32, (32, 32))}, soc=SOC)
    assert (ran["c"] == scaled_by(a, scales[0]) @ scaled_by(b.T, scales[1]).T).all()
