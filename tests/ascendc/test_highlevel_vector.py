"""The high-level vector calls that fused kernels use, and Layout, against NumPy."""

import numpy as np
import pytest
from kernels import Kernels
from ml_dtypes import bfloat16

from npulens.checker import Evidence, faults_in
from npulens.chips import load_chip

SOURCE = """
using namespace AscendC;

template <class T> LocalTensor<T> load(GM_ADDR address, uint32_t count, uint32_t kib) {
  GlobalTensor<T> gm;
  gm.SetGlobalBuffer((T*)address);
  LocalTensor<T> ub(TPosition::VECCALC, kib << 10, (32 << 10) / sizeof(T));
  DataCopyPad(ub, gm, DataCopyExtParams(1, count * sizeof(T), 0, 0, 0), DataCopyPadExtParams<T>());
  PipeBarrier<PIPE_ALL>();
  return ub;
}
template <class T> void store(GM_ADDR address, LocalTensor<T> ub, uint32_t count) {
  GlobalTensor<T> gm;
  gm.SetGlobalBuffer((T*)address);
  PipeBarrier<PIPE_ALL>();
  DataCopyPad(gm, ub, DataCopyExtParams(1, count * sizeof(T), 0, 0, 0));
}
LocalTensor<uint8_t> scratch(uint32_t bytes) { return {TPosition::VECCALC, 128 << 10, bytes}; }

template <class T, bool precise>
__global__ __vector__ void gelu(GM_ADDR x, uint32_t count, uint32_t room, GM_ADDR y) {
  const auto values = load<T>(x, count, 0);
  FasterGelu<T, precise>(values, values, scratch(room), count);
  store(y, values, count);
}

template <class T, int axis>
__global__ __vector__ void spread(GM_ADDR x, uint32_t rows, uint32_t columns, uint32_t room, GM_ADDR y) {
  const uint32_t from[] = {axis ? rows : 1, axis ? 1 : columns}, to[] = {rows, columns};
  const LocalTensor<T> result(TPosition::VECCALC, 32 << 10, (96 << 10) / sizeof(T));
  BroadCast<T, 2, axis>(result, load<T>(x, from[0] * from[1], 0), to, from, scratch(room));
  store(y, result, rows * columns);
}

template <class T, class Scale>
__global__ __vector__ void dequant(GM_ADDR x, GM_ADDR scales, int by_first, GM_ADDR y) {
  const auto sums = load<int32_t>(x, 5 * 80, 0);
  const auto factors = load<Scale>(scales, 80, 32);
  const auto result = load<T>(y, 5 * 80, 64);
  if constexpr (sizeof(Scale) < 8)
    if (by_first) AscendDequant(result, sums, factors.GetValue(0), scratch(1024), {5, 80, 75});
  if (!by_first) AscendDequant(result, sums, factors, scratch(1024), {5, 80, 75});
  store(y, result, 5 * 80);
}

constexpr auto kNested = MakeLayout(MakeShape(MakeShape(2, 4), MakeShape(3, 5)),
                                    MakeStride(MakeStride(3, 6), MakeStride(1, 24)));
static_assert(Crd2Idx(MakeCoord(5, 7), kNested) == 1 * 3 + 2 * 6 + 1 * 1 + 2 * 24);
static_assert(MakeLayout(MakeShape(3, 4), MakeStride(4, 1))(MakeCoord(2, 3)) == 11);
"""
GELU = {
    "gelu<float, false>": ("f4", 1e-5),
    "gelu<half, false>": ("f2", 8e-3),
    "gelu<half, true>": ("f2", 6e-4),
}
SPREAD = {
    "spread<float, 1>": "f4",
    "spread<half, 1>": "f2",
    "spread<int8_t, 1>": "i1",
    "spread<half, 0>": "f2",
}
DEQUANT = {
    "dequant<float, float>": (np.float32, np.float32),
    "dequant<bfloat16_t, bfloat16_t>": (bfloat16, bfloat16),
    "dequant<half, uint64_t>": (np.float16, np.uint64),
}
KERNELS = Kernels(SOURCE, [*GELU, *SPREAD, *DEQUANT])
RANDOM = np.random.default_rng(3)


def run(kernel, inputs, dtype, shape):
    ran = KERNELS.run(kernel, inputs, {"y": (dtype, shape)})
    assert not faults_in(Evidence(ran.program, load_chip("Ascend910B1")))
    return ran["y"]


@pytest.mark.parametrize("kernel", GELU)
def test_faster_gelu_in_place_and_in_pieces(kernel):
    dtype, tolerance = GELU[kernel]
    x = RANDOM.uniform(-4, 4, 1001).astype(dtype)
    y, wide = run(kernel, {"x": x, "count": 1001, "room": 1024}, dtype, 1001), x.astype(float)
    np.testing.assert_allclose(y, wide / (1 + np.exp(-1.702 * wide)), rtol=tolerance, atol=1e-7)


def test_too_little_scratch():
    inputs = {"x": np.ones(64, "f4"), "count": 64, "room": 16}
    fault = KERNELS.run("gelu<float, false>", inputs, {"y": ("f4", 64)}, may_fault=True).fault
    assert fault.rule == "capacity" and fault.stack.line.line == KERNELS.line_of("FasterGelu<")


@pytest.mark.parametrize("kernel", SPREAD)
@pytest.mark.parametrize(("rows", "columns"), [(3, 160), (300, 16), (37, 75)])
def test_broadcast(kernel, rows, columns):
    along_rows = kernel.endswith("0>")
    columns -= columns % 16 * along_rows
    x = RANDOM.integers(-99, 99, (1, columns) if along_rows else (rows, 1)).astype(SPREAD[kernel])
    inputs = {"x": x, "rows": rows, "columns": columns, "room": 16384 if x.itemsize == 1 else 4096}
    assert (run(kernel, inputs, x.dtype, (rows, columns)) == x).all()


@pytest.mark.parametrize(
    ("kernel", "by_first"), [*((name, 0) for name in DEQUANT), ("dequant<float, float>", 1)]
)
def test_dequant(kernel, by_first):
    dtype, scale_dtype = DEQUANT[kernel]
    x, scales = RANDOM.integers(-999, 999, (5, 80), np.int32), (RANDOM.integers(1, 64, 80) / 32).astype("f4")
    given = (scales.view(np.uint32) if scale_dtype is np.uint64 else scales).astype(scale_dtype)
    y = run(kernel, {"x": x, "scales": given, "by_first": by_first}, dtype, (5, 80))
    assert (y == (x * (scales[0] if by_first else scales)).astype(dtype))[:, :75].all()
