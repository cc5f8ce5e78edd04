"""Matrices through L1, L0 and Fixpipe, against NumPy."""

from pathlib import Path

import numpy as np
import pytest
from kernels import Kernels, compile_program
from ml_dtypes import bfloat16

from npulens.chips import load_chip
from npulens.program import Access, Memory, Mode, Opcode, Pipe
from npulens.toolchain.execute import execute

SOURCE = """
using namespace AscendC;

template <class T> GlobalTensor<T> global(GM_ADDR address) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer((T*)address);
  return tensor;
}
template <class T> LocalTensor<T> local(TPosition position, uint32_t address = 0) {
  return LocalTensor<T>(position, address, 32);
}
void drain() { PipeBarrier<PIPE_ALL>(); }

// A row-major matrix goes into L0A as Zz, or into L0B as the Zn of its transpose.
template <class T> void load(TPosition position, GM_ADDR matrix, int rows, int depth) {
  constexpr int pack = std::is_same_v<T, int4b_t> ? 2 : 1, fractal = 512 / sizeof(T) * pack;
  const int down = DivCeil(rows, 16), across = DivCeil(depth * 16, fractal);
  auto l1 = local<T>(TPosition::A1), l0 = local<T>(position);
  DataCopy(l1, global<T>(matrix), Nd2NzParams(1, rows, depth / pack, 0, depth / pack, 16 * down, 1, 0));
  drain();
  if (position == TPosition::B2)
    for (int i = 0; i < across; ++i)
      LoadData(l0[i * down * fractal], l1[i * down * fractal], LoadData2DParams(0, down, 1, 0, 0, false, 0));
  else if (rows > 1)
    for (int i = 0; i < down; ++i)
      LoadData(l0[i * across * fractal], l1, LoadData2DParams(i, across, down, 0, 0, false, 0));
  else
    LoadData(l0, global<T>(matrix), LoadData2DParams(0, DivCeil(depth, fractal), 1, 0, 0, false, 0));
  drain();
}

enum Start { ZERO, BIAS, HALF_BIAS, TWICE, HF32_EVEN, HF32_AWAY };

template <class T, class Sum>
__global__ __cube__ void matmul(GM_ADDR a, GM_ADDR b, GM_ADDR bias, int m, int k, int n, int start,
                                GM_ADDR c) {
  load<T>(TPosition::A2, a, m, k);
  load<T>(TPosition::B2, b, n, k);
  auto left = local<T>(TPosition::A2), right = local<T>(TPosition::B2);
  auto sums = local<Sum>(TPosition::CO1), table = local<Sum>(TPosition::C2);
  MmadParams params(m, n, k, 0, false, true);
  SetHF32Mode(start >= HF32_EVEN);
  SetHF32TransMode(start == HF32_AWAY ? HF32TransMode::NEAREST_ZERO : HF32TransMode::NEAREST_EVEN);
  if (start == BIAS || start == HALF_BIAS) {
    DataCopy(local<uint8_t>(TPosition::C1), global<uint8_t>(bias), 1024);
    drain();
    if (start == BIAS) DataCopy(table, local<Sum>(TPosition::C1), {1, 16, 0, 0});
    else DataCopy(table, local<half>(TPosition::C1), {1, 8, 0, 0});
    drain();
    Mmad(sums, left, right, table, params);
  } else {
    params.unitFlag = start == TWICE ? 2 : 0;
    Mmad(sums, left, right, params);  // The first product.
  }
  if (start == TWICE) Mmad(sums, left, right, MmadParams(m, n, k, 3, false, false));
  drain();
  FixpipeParamsV220 out(n, m, AlignUp(m, 16), n, false);
  out.unitFlag = start == TWICE ? 3 : 0;
  Fixpipe(global<Sum>(c), sums, out);
}

__global__ __cube__ void sparse(GM_ADDR a, GM_ADDR b, GM_ADDR indices, int m, int k, int n, GM_ADDR c) {
  load<int8_t>(TPosition::A2, a, m, k);
  auto weights = local<int8_t>(TPosition::B1), right = local<int8_t>(TPosition::B2, 1024);
  auto picks = local<uint8_t>(TPosition::B1, 65536);
  DataCopy(weights, global<int8_t>(b), k * n / 2);
  DataCopy(picks, global<uint8_t>(indices), k * n / 8);
  drain();
  LoadDataWithSparse(right, weights, picks, LoadData2DParams(0, k * n / 1024, 0, 0, 0, false, 0));
  drain();
  auto sums = local<int32_t>(TPosition::CO1);
  MmadWithSparse(sums, local<int8_t>(TPosition::A2), right, MmadParams(m, n, k, 0, false, true));
  drain();
  Fixpipe(global<int32_t>(c), sums, FixpipeParamsV220(n, m, m, n, false));
}

enum Way { ROW_MAJOR, NZ, SPLIT, THROUGH_L1, DATA_COPY, ATOMIC, TWO_MATRICES };

template <class T, class Sum, class Result>
__global__ __cube__ void fix(GM_ADDR a, GM_ADDR b, GM_ADDR words, int m, int n, int stride, int mode,
                             bool relu, int way, GM_ADDR c) {
  load<T>(TPosition::A2, a, m, 32);
  load<T>(TPosition::B2, b, n, 32);
  auto sums = local<Sum>(TPosition::CO1);
  auto in_l1 = local<uint64_t>(TPosition::C1), in_fb = local<uint64_t>(TPosition::C2PIPE2GM);
  auto out = global<Result>(c);
  Mmad(sums, local<T>(TPosition::A2), local<T>(TPosition::B2), MmadParams(m, n, 32, 0, false, true));
  DataCopy(in_l1, global<uint64_t>(words), AlignUp(n, 16));
  drain();
  FixpipeParamsV220 params(n, m, AlignUp(m, 16), stride, relu, QuantMode_t(mode), *(uint64_t*)words);
  params.isChannelSplit = way == SPLIT;
  if (way == ATOMIC) SetAtomicAdd<Result>();
  if (way == TWO_MATRICES)
    params = {n / 2, m, m, stride, relu, QuantMode_t(mode), 0, 2, m * n / 512, m * stride, 0};
  if (way == NZ || way == SPLIT) {
    Fixpipe<Result, Sum, CFG_NZ>(out, sums, in_l1, params);
  } else if (way == THROUGH_L1) {
    auto staged = local<Result>(TPosition::A1, 65536);
    Fixpipe<Result, Sum, CFG_NZ>(staged, sums, in_l1, params);
    drain();
    DataCopy(out, staged, m * n);
  } else if (way == DATA_COPY) {
    DataCopy(in_fb, in_l1, AlignUp(n, 16));
    SetFixPipeConfig(in_fb);
    SetFixpipePreQuantFlag(*(uint64_t*)words);
    SetFixpipeNz2ndFlag(1, 0, 0);
    DataCopy(out, sums, {n, m, stride, params.srcStride, params.quantPre, relu, false, true});
  } else {
    Fixpipe(out, sums, in_l1, params);  // The plain way out.
  }
}

__global__ __cube__ void misuse(int which, int m, int k, int n) {
  auto a = local<half>(TPosition::A2), b = local<half>(TPosition::B2);
  auto c = local<float>(TPosition::CO1);
  const MmadParams params(m, n, k, 0, false, true);
  if (which == 0) Mmad(c, a, b, params);
  if (which == 1) Mmad(c, a, b.ReinterpretCast<float>(), params);
  if (which == 2) Mmad(c, b, a, params);
  if (which == 3) Mmad(c, a[16], b, params);
  if (which == 4) LoadData(a, local<half>(TPosition::A1), LoadData2DParams(0, 129, 1, 0, 0, false, 0));
  if (which == 5) Fill(local<half>(TPosition::A1), InitConstValueParams<half>(1, 16385, 0, 0));
}
"""

MATMULS = {
    np.float16: "matmul<half, float>",
    bfloat16: "matmul<bfloat16_t, float>",
    np.float32: "matmul<float, float>",
    np.int8: "matmul<int8_t, int32_t>",
    "int4": "matmul<int4b_t, int32_t>",
}
FIXES = {
    (np.float16, np.float32): "fix<half, float, float>",
    (np.float16, np.float16): "fix<half, float, half>",
    (np.float16, bfloat16): "fix<half, float, bfloat16_t>",
    (np.float16, np.int8): "fix<half, float, int8_t>",
    (np.int8, np.float16): "fix<int8_t, int32_t, half>",
    (np.int8, np.int8): "fix<int8_t, int32_t, int8_t>",
}
KERNELS = Kernels(SOURCE, [*MATMULS.values(), *FIXES.values()])
ZERO, BIAS, HALF_BIAS, TWICE, HF32_EVEN, HF32_AWAY = range(6)
ROW_MAJOR, NZ, SPLIT, THROUGH_L1, DATA_COPY, ATOMIC, TWO_MATRICES = range(7)
NO_QUANT, F322F16, F322BF16, DEQF16, VDEQF16, QF322B8, VQF322B8, REQ8, VREQ8 = range(9)


def random(shape, dtype, seed=0):
    generator = np.random.default_rng([seed, *shape])
    if dtype in (np.int8, "int4"):
        largest = 8 if dtype == "int4" else 128
        return generator.integers(-largest, largest, shape, np.int8)
    return generator.normal(size=shape).astype(dtype)


def matmul(dtype, a, b, start=ZERO, bias=None, **options):
    """`a @ b.T` on the cube. Whatever lies past the end of a matrix is NaN, or -1."""

    def stored(matrix):
        packed = matrix[:, ::2] & 15 | matrix[:, 1::2] << 4 if dtype == "int4" else matrix
        return np.frombuffer(packed.tobytes() + b"\xff" * 1024, np.uint8)

    (m, k), n = a.shape, len(b)
    inputs = {"a": stored(a), "b": stored(b), "bias": stored(a) if bias is None else np.resize(bias, 512)}
    result = np.int32 if a.dtype == np.int8 else np.float32
    numbers = {"m": m, "k": k, "n": n, "start": start}
    return KERNELS.run(MATMULS[dtype], inputs | numbers, {"c": (result, (m, n))}, **options)


def exact(a, b):
    return a.astype(np.float64) @ b.astype(np.float64).T


def rows_of(program, opcode):
    return np.flatnonzero(program.instructions["opcode"] == opcode)


@pytest.mark.parametrize("dtype", MATMULS)
@pytest.mark.parametrize(("m", "k", "n"), [(2, 2, 1), (1, 300, 40), (30, 70, 40), (113, 126, 97)])
def test_mmad_multiplies_ragged_shapes(dtype, m, k, n):
    a, b = random((m, k), dtype), random((n, k), dtype, 1)
    np.testing.assert_allclose(matmul(dtype, a, b)["c"], exact(a, b), rtol=0, atol=1e-4)


def test_integer_sums_stay_exact_past_a_float():
    a, b = np.full((3, 4000), -127, np.int8), np.full((5, 4000), 127, np.int8)
    a[:, 0] = 1
    assert (matmul(np.int8, a, b)["c"] == 127 - 3999 * 127 * 127).all()


@pytest.mark.parametrize(
    ("dtype", "start", "bias_dtype"),
    [(np.float16, BIAS, np.float32), (np.float16, HALF_BIAS, np.float16), (np.int8, BIAS, np.int32)],
)
def test_mmad_starts_from_the_bias(dtype, start, bias_dtype):
    a, b, bias = random((20, 50), dtype), random((70, 50), dtype), (np.arange(70) - 30).astype(bias_dtype)
    np.testing.assert_allclose(matmul(dtype, a, b, start, bias)["c"], exact(a, b) + bias, rtol=0, atol=1e-4)


def test_mmad_accumulates_and_records_unit_flags():
    a, b = random((20, 40), np.int8), random((33, 40), np.int8)
    ran = matmul(np.int8, a, b, TWICE)
    assert (ran["c"] == 2 * exact(a, b)).all()

    rows, last = ran.program.instructions, Mode.UNIT_FLAG | Mode.UNIT_FLAG_LAST
    first, second = rows_of(ran.program, Opcode.MMAD)
    assert rows[["pipe", "m", "k", "n", "mode"]][first].item() == (Pipe.M, 20, 40, 33, Mode.UNIT_FLAG)
    assert rows["mode"][second] == last
    assert rows["mode"][rows_of(ran.program, Opcode.FIXPIPE)].tolist() == [last | Mode.NZ_TO_ND]
    assert ran.program.operands_of(second)[["memory", "access", "size_bytes"]].tolist() == [
        (Memory.L0C, Access.WRITE, 2 * 3 * 1024),
        (Memory.L0A, Access.READ, 2 * 2 * 512),
        (Memory.L0B, Access.READ, 2 * 3 * 512),
        (Memory.L0C, Access.READ, 2 * 3 * 1024),
    ]


@pytest.mark.parametrize(("start", "steps"), [(HF32_EVEN, [0, 0, 1, 2]), (HF32_AWAY, [0, 1, 1, 2])])
def test_hf32_rounds_its_inputs(start, steps):
    a = (1 + np.array([[0.25], [0.5], [0.75], [1.5]]) / 2048).astype(np.float32)
    ran = matmul(np.float32, a, np.ones((1, 1), np.float32), start)
    assert ((ran["c"][:, 0] - 1) * 2048).tolist() == steps
    assert ran.program.instructions["mode"][rows_of(ran.program, Opcode.MMAD)].tolist() == [Mode.HF32]


def test_timing_only_records_the_same_instructions():
    a, b = random((64, 64), np.float16), random((48, 64), np.float16)
    full, skipped = (matmul(np.float16, a, b, timing_only=skip) for skip in (False, True))
    assert (full.program.instructions == skipped.program.instructions).all()
    assert (full.program.operands == skipped.program.operands).all()
    assert full["c"].any() and not skipped["c"].any()


def test_sparse_weights_pick_two_of_four():
    m, k, n = 32, 128, 48
    a, weights = random((m, k), np.int8), random((n, k // 2), np.int8)
    picks = np.sort(np.random.default_rng(0).random((n, k // 4, 4)).argsort()[..., :2])
    b = np.zeros((n, k // 4, 4), np.int8)
    np.put_along_axis(b, picks, weights.reshape(n, -1, 2), axis=2)
    indices = ((picks - [0, 1]).reshape(n, -1, 4) << [0, 2, 4, 6]).sum(axis=2).astype(np.uint8)
    inputs = {"a": a, "b": to_nz(weights, 32), "indices": to_nz(indices, 8), "m": m, "k": k, "n": n}
    assert (KERNELS.run("sparse", inputs, {"c": (np.int32, (m, n))})["c"] == exact(a, b.reshape(n, k))).all()


def to_nz(matrix, width):
    return np.concatenate([matrix[:, at : at + width].ravel() for at in range(0, matrix.shape[1], width)])


def fix(dtype, start, mode, shape, stride, way=ROW_MAJOR, relu=False, words=(0,), **options):
    """The exact sums, and the run that took them out of L0C into a copy of `start`."""
    a, b = (random((side, 32), np.int8, seed).astype(dtype) for seed, side in enumerate(shape))
    inputs = {"a": a, "b": b, "words": np.resize(np.array(words, np.uint64), 512), "m": len(a), "n": len(b)}
    numbers = {"stride": stride, "mode": mode, "relu": relu, "way": way}
    sums = np.maximum(exact(a, b), 0) if relu else exact(a, b)
    return sums, KERNELS.run(FIXES[dtype, start.dtype.type], inputs | numbers, {"c": start}, **options)


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("relu", [False, True])
@pytest.mark.parametrize(
    ("result", "mode"), [(np.float32, NO_QUANT), (np.float16, F322F16), (bfloat16, F322BF16)]
)
def test_fixpipe_casts_and_touches_only_its_columns(result, mode, relu):
    sums, ran = fix(np.float16, np.full((21, 50), 7, result), mode, (21, 37), 50, relu=relu)
    assert (ran["c"][:, :37] == sums.astype(result)).all() and (ran["c"][:, 37:] == 7).all()


def quant_words(scales, offsets=0, signed=True, shift=0):
    shifting = (16 | shift - 1) << 32 if shift else 0
    bits = np.asarray(scales, np.float32).view(np.uint32).astype(np.int64)
    return bits | shifting | (np.asarray(offsets) & 511) << 37 | signed << 46


@pytest.mark.parametrize("way", [ROW_MAJOR, DATA_COPY])
@pytest.mark.parametrize("signed", [True, False])
@pytest.mark.parametrize(
    ("dtype", "mode"), [(np.float16, QF322B8), (np.float16, VQF322B8), (np.int8, REQ8), (np.int8, VREQ8)]
)
def test_fixpipe_quantises_to_bytes(dtype, mode, signed, way):
    columns = np.arange(45) if mode in (VQF322B8, VREQ8) else np.zeros(45, int)
    scales, offsets = (columns + 3) / 4096, 3 * columns - 20
    words = quant_words(scales * (1 + 2**-12), offsets, signed)  # The lowest 13 bits do not count.
    sums, ran = fix(dtype, np.zeros((18, 45), np.int8), mode, (18, 45), 45, way, words=words)
    expected = np.clip(np.rint(sums * scales), -256, 255) + offsets
    limits = np.iinfo(np.int8 if signed else np.uint8)
    assert (ran["c"].view(limits.dtype) == np.clip(expected, limits.min, limits.max)).all()


@pytest.mark.parametrize(("mode", "n", "shift"), [(DEQF16, 20, 0), (DEQF16, 20, 3), (VDEQF16, 300, 0)])
def test_fixpipe_dequantises_to_halves(mode, n, shift):
    scales = (np.arange(n) % 7 + 1) / 64 if mode == VDEQF16 else np.full(n, 2.0)
    words = quant_words(scales, shift=shift)
    sums, ran = fix(np.int8, np.zeros((9, n), np.float16), mode, (9, n), n, words=words)
    assert (ran["c"] == np.clip(sums // 2**shift * scales, -65504, 65504).astype(np.float16)).all()


@pytest.mark.parametrize(
    ("result", "mode", "way", "width", "n"),
    [
        (np.float32, NO_QUANT, NZ, 16, 48),
        (np.float32, NO_QUANT, SPLIT, 8, 24),
        (bfloat16, F322BF16, THROUGH_L1, 16, 48),
        (np.int8, QF322B8, NZ, 32, 64),
        (np.int8, QF322B8, NZ, 32, 48),
    ],
)
def test_fixpipe_writes_fractals(result, mode, way, width, n):
    start, stride = np.zeros(32 * n, result), width * np.dtype(result).itemsize
    sums, ran = fix(np.float16, start, mode, (32, n), stride, way, words=quant_words([2**-11]))
    expected = np.rint(sums / 2048) if result == np.int8 else sums
    assert (ran["c"] == to_nz(expected.astype(result), width)).all()


def test_fixpipe_adds_atomically():
    sums, ran = fix(np.float16, np.full((5, 19), 3, np.float32), NO_QUANT, (5, 19), 19, ATOMIC)
    assert (ran["c"] == sums + 3).all()
    assert ran.program.operands_of(rows_of(ran.program, Opcode.FIXPIPE)[0])["access"][0] == Access.ATOMIC


def test_fixpipe_takes_a_batch():
    sums, ran = fix(np.float16, np.zeros((2, 16, 32), np.float32), NO_QUANT, (16, 64), 32, TWO_MATRICES)
    assert (ran["c"] == np.split(sums, 2, axis=1)).all()


def test_fixpipe_names_the_mode_that_fits():
    _, ran = fix(np.float16, np.zeros((16, 16), np.float16), NO_QUANT, (16, 16), 16, may_fault=True)
    assert "Use QuantMode_t::F322F16" in ran.fault.message
    assert ran.fault.stack.line.line == KERNELS.line_of("The plain way out")


@pytest.mark.parametrize(
    ("which", "shape", "rule", "text"),
    [
        (
            0,
            (256, 256, 16),
            "capacity",
            "left matrix, 256 by 256, needs 128 KiB of L0A, but Ascend910B1 has 64",
        ),
        (0, (16, 256, 256), "capacity", "right matrix, 256 by 256, needs 128 KiB of L0B"),
        (0, (256, 16, 256), "capacity", "result, 256 by 256, needs 256 KiB of L0C"),
        (0, (4096, 16, 16), "bad-argument", "m is 4096, but must be from 0 to 4095"),
        (1, (16, 16, 16), "bad-argument", "cannot multiply FP16 by FP32"),
        (2, (16, 16, 16), "bad-argument", "left matrix must be in L0A, but is in L0B"),
        (3, (16, 16, 16), "misaligned", "not a multiple of 512"),
        (4, (0, 0, 0), "out-of-bounds", "66048 of L0A"),
        (5, (0, 0, 0), "out-of-bounds", "524320 of L1"),
    ],
)
def test_misuse_is_reported_at_its_line(which, shape, rule, text):
    fault = KERNELS.run(
        "misuse", {"which": which, **dict(zip("mkn", shape, strict=True))}, may_fault=True
    ).fault
    assert (fault.rule, fault.stack.line.line) == (rule, KERNELS.line_of(f"which == {which}"))
    assert text in fault.message


def test_the_example_passes_its_own_check_and_shows_progress(monkeypatch, capfd):
    monkeypatch.setenv("NPULENS_PROGRESS_SECONDS", "0")
    source = (Path(__file__).parents[2] / "examples" / "cube_matmul.asc").read_text()
    execution = execute(compile_program(source, ["-DSIZE=512"]), [], load_chip("Ascend910B1"))
    assert (execution.exit_status, len(rows_of(execution.programs[0], Opcode.MMAD))) == (0, 4 * 2 * 8)
    assert "cube_matmul is still running: 4 of 24 cores done, 1024 instructions" in capfd.readouterr().err
