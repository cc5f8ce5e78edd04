"""Where each copy and load puts each element, against NumPy's reshapes."""

import numpy as np
import pytest
from kernels import Kernels
from numpy.lib.stride_tricks import sliding_window_view

from npulens.program import Mode, Opcode

SOURCE = """
using namespace AscendC;

template <class T> GlobalTensor<T> global(GM_ADDR address) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer((T*)address);
  return tensor;
}

enum Call { ND_TO_NZ, FILL, LOAD_2D, LOAD_TRANSPOSED, LOAD_3D, LOAD_3D_V1 };
constexpr int kBytes = 32768;

// No instruction reads L0A or L0B back, so the host looks at them.
template <class T>
__global__ __cube__ void load(GM_ADDR x, int call, int position, int* p, GM_ADDR y) {
  const LocalTensor<T> l1(TPosition::A1, 0, 32), target(TPosition(position), kBytes, 32);
  DataCopy(l1.template ReinterpretCast<uint8_t>(), global<uint8_t>(x), kBytes);
  Fill(target.template ReinterpretCast<int16_t>(), {1, position == int(TPosition::A1) ? 1024 : 64, 0, -1});
  PipeBarrier<PIPE_ALL>();
  const uint8_t pads[] = {p[0], p[1], p[2], p[3]};
  const T seven{7};
  if (call == ND_TO_NZ) DataCopy(target, global<T>(x), {p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7]});
  if (call == FILL) InitConstValue(target, {p[0], p[1], p[2], seven});
  if (call == LOAD_2D) LoadData(target, l1, {p[0], p[1], p[2], 0, p[3], p[4], p[5]});
  if (call == LOAD_TRANSPOSED) LoadDataWithTranspose(target, l1, {p[0], p[1], p[2], p[3], p[4]});
  if (call == LOAD_3D) {
    SetLoadDataRepeat({p[18], p[19], p[20]});
    SetLoadDataBoundary(p[21]);
    LoadData(target, l1, {pads, p[4], p[5], p[6], p[7], p[8], p[9], p[10], p[11], p[12], p[13], p[14], p[15],
                          p[16], p[17], false, seven});
  }
  if (call == LOAD_3D_V1)
    LoadData(target, l1, LoadData3DParamsV1<T>(pads, p[4], p[5], p[6], p[7], p[8], p[9], p[10], 1, 1, 3, 3,
                                               1, 1, 1, p[11], p[12], 0, seven));
  __builtin_memcpy(y, (void*)target.GetPhyAddr(), kBytes);
}

template <class T>
__global__ __vector__ void through_ub(GM_ADDR x, int rows, int columns, GM_ADDR nz, GM_ADDR nd) {
  const LocalTensor<T> ub(TPosition::VECIN, 0, 8192);
  DataCopy(ub, global<T>(x), Nd2NzParams(1, rows, columns, 0, columns, rows, 1, 0));
  PipeBarrier<PIPE_ALL>();
  const int padded = AlignUp(columns, 16);
  DataCopy(global<T>(nz), ub, rows * padded);
  DataCopy(global<T>(nd), ub, Nz2NdParamsFull(1, rows, padded, 1, rows, padded, 1));
}
"""

LOADS = {4: "load<int4b_t>", 8: "load<uint8_t>", 16: "load<uint16_t>", 32: "load<uint32_t>"}
KERNELS = Kernels(SOURCE, [*LOADS.values(), "through_ub<uint16_t>"])
ND_TO_NZ, FILL, LOAD_2D, LOAD_TRANSPOSED, LOAD_3D, LOAD_3D_V1 = range(6)
L1, L0A, L0B = 1, 2, 4
BYTES = np.random.default_rng(0).integers(0, 256, 32768, np.uint8)
PAD = 7


def elements(data, bits):
    return np.stack([data & 15, data >> 4], axis=1).ravel() if bits == 4 else data.view(f"u{bits // 8}")


def untouched(bits):
    return elements(np.full_like(BYTES, 255), bits)


def run(bits, call, position, *parameters, **options):
    inputs = {"x": BYTES, "call": call, "position": position, "p": np.resize(np.int32(parameters), 32)}
    return KERNELS.run(LOADS[bits], inputs, {"y": (np.uint8, len(BYTES))}, **options)


def load(bits, *arguments):
    return elements(run(bits, *arguments)["y"], bits)


def zz(matrix, c0):
    return matrix.reshape(-1, 16, matrix.shape[1] // c0, c0).transpose(0, 2, 1, 3).ravel()


def zn(matrix, c0):
    return matrix.reshape(-1, c0, matrix.shape[1] // 16, 16).transpose(0, 2, 3, 1).ravel()


def assert_starts_with(found, expected, bits):
    assert (found == np.concatenate([expected, untouched(bits)[len(expected) :]])).all()


@pytest.mark.parametrize("bits", [8, 16, 32])
@pytest.mark.parametrize(("matrices", "row_step"), [(1, 1), (3, 1), (2, 2)])
def test_nd_to_nz_pads_rows_with_zeros(bits, matrices, row_step):
    c0, rows, columns, pitch = 256 // bits, 9, 37, 41
    source, expected = elements(BYTES, bits), untouched(bits)
    for matrix, row, column in np.ndindex(matrices, rows, -(-columns // c0) * c0):
        block = matrix * 120 + column // c0 * 20 + row * row_step
        expected[block * c0 + column % c0] = source[matrix * 500 + row * pitch + column] * (column < columns)
    assert (
        load(bits, ND_TO_NZ, L1, matrices, rows, columns, 500, pitch, 20, row_step, 120 * c0) == expected
    ).all()


def test_layout_changes_in_and_out_of_ub():
    x = np.arange(1, 5 * 37 + 1, dtype=np.uint16).reshape(5, 37)
    outputs = {"nz": (np.uint16, (3, 5, 16)), "nd": (np.uint16, (5, 48))}
    ran = KERNELS.run("through_ub<uint16_t>", {"x": x, "rows": 5, "columns": 37}, outputs)
    padded = np.pad(x, [(0, 0), (0, 11)])
    assert (ran["nz"] == np.split(padded, 3, axis=1)).all() and (ran["nd"] == padded).all()


@pytest.mark.parametrize(("position", "block"), [(L1, 16), (L0A, 256)])
def test_fill_counts_in_the_blocks_of_its_memory(position, block):
    expected = untouched(16)
    expected[: 15 * block].reshape(3, 5, block)[:, :2] = PAD
    assert (load(16, FILL, position, 3, 2, 3) == expected).all()


@pytest.mark.parametrize(("transposes", "descends"), [(False, False), (True, False), (False, True)])
def test_load_2d_moves_fractals(transposes, descends):
    fractals = elements(BYTES, 16).reshape(-1, 16, 16)[[9, 6, 3] if descends else [9, 12, 15]]
    expected = untouched(16)
    expected.reshape(-1, 16, 16)[0:6:2] = fractals.transpose(0, 2, 1) if transposes else fractals
    assert (load(16, LOAD_2D, L0B, 9, 3, 3, 1, transposes, descends) == expected).all()


@pytest.mark.parametrize("bits", LOADS)
def test_load_with_transpose_turns_squares(bits):
    c0 = 256 // bits
    side = max(16, c0)
    squares = (
        elements(BYTES, bits).reshape(-1, side // c0, side, c0).transpose(0, 2, 1, 3).reshape(-1, side, side)
    )
    expected = untouched(bits)
    for repeat, square in enumerate(squares[[1, 3, 5]]):
        fractals = zz(square.T, c0).reshape(-1, 16 * c0)
        expected.reshape(-1, 16 * c0)[repeat::4][: len(fractals)] = fractals
    assert (load(bits, LOAD_TRANSPOSED, L0B, 1, 3, 2, 0, 3) == expected).all()


def unfold(image, pads, filter_size, stride=(1, 1), dilation=(1, 1)):
    """A [C1, H, W, C0] image as a matrix. Pairs are (width, height)."""
    padded = np.pad(image, [(0, 0), pads[2:], pads[:2], (0, 0)], constant_values=PAD)
    spans = [(size - 1) * step + 1 for size, step in zip(filter_size, dilation, strict=True)]
    windows = sliding_window_view(padded, spans[::-1], axis=(1, 2))
    windows = windows[:, :: stride[1], :: stride[0], :, :: dilation[1], :: dilation[0]]
    return windows.transpose(1, 2, 0, 4, 5, 3).reshape(windows.shape[1] * windows.shape[2], -1)


def image_of(bits, planes, height, width):
    return elements(BYTES, bits)[: planes * height * width * 256 // bits].reshape(planes, height, width, -1)


@pytest.mark.parametrize(
    ("bits", "position", "transposes"),
    [
        (8, L0A, False),
        (16, L0A, False),
        (32, L0A, False),
        (16, L0A, True),
        (32, L0A, True),
        (16, L0B, False),
        (32, L0B, False),
    ],
)
@pytest.mark.parametrize(
    ("pads", "filter_size", "stride", "dilation"),
    [((0, 0, 0, 0), (1, 1), (1, 1), (1, 1)), ((1, 2, 0, 3), (3, 2), (2, 1), (1, 2))],
)
def test_load_3d_unfolds_a_window(bits, position, transposes, pads, filter_size, stride, dilation):
    c0 = 256 // bits
    matrix = unfold(image_of(bits, 5, 9, 11), pads, filter_size, stride, dilation)[5:53, c0 : 5 * c0]
    window = (4 * c0, 48, c0, 5)
    shape = (*pads, 9, 11, 5 * c0, *window, *stride, *filter_size, *dilation)
    ran = run(bits, LOAD_3D, position, *shape, transposes, 0, 1, 0, 0)
    expected = zn(matrix, c0) if position == L0B else zz(matrix.T if transposes else matrix, c0)
    assert_starts_with(elements(ran["y"], bits), expected, bits)

    (index,) = np.flatnonzero(ran.program.instructions["opcode"] == Opcode.LOAD_3D)
    row, (written, read) = ran.program.instructions[index], ran.program.operands_of(index)
    assert (row["m"], row["k"], written["size_bytes"]) == (48, 4 * c0, expected.nbytes)
    assert row["mode"] & Mode.INDEXED if any(pads) else read["size_bytes"] == expected.nbytes


def test_load_3d_packs_four_channels():
    image = elements(BYTES, 16)[: 4 * 4 * 4].reshape(1, 4, 4, 4)
    matrix = np.pad(unfold(image, (1, 1, 1, 1), (3, 3)), [(0, 0), (0, 12)], constant_values=PAD)
    found = load(16, LOAD_3D, L0A, 1, 1, 1, 1, 4, 4, 4, 36, 16, 0, 0, 1, 1, 3, 3, 1, 1, False, 0, 1, 0, 0)
    assert_starts_with(found, zz(matrix, 16), 16)


@pytest.mark.parametrize(
    ("repeat", "boundary", "rows", "columns"),
    [
        ((2, 2, 0), 0, np.r_[0:16, 32:48], np.r_[0:32]),
        ((3, 2, 1), 0, np.r_[0:16], np.r_[0:32, 48:80]),
        ((0, 1, 0), 2048, np.r_[0:16], np.r_[0:16, 0:16]),
    ],
)
def test_load_3d_repeats_and_wraps(repeat, boundary, rows, columns):
    matrix = unfold(image_of(16, 5, 1, 64), (0, 0, 0, 0), (1, 1))
    found = load(16, LOAD_3D, L0A, 0, 0, 0, 0, 1, 64, 80, 32, 16, 0, 0, *[1] * 6, False, *repeat, boundary)
    assert_starts_with(found, zz(matrix[rows][:, columns], 16), 16)


@pytest.mark.parametrize(("along_m", "window"), [(0, np.s_[8:24, 160:208]), (1, np.s_[8:56, 160:176])])
def test_first_load_3d_walks_one_way(along_m, window):
    matrix = unfold(image_of(16, 2, 8, 8), (1, 1, 1, 1), (3, 3))
    found = load(16, LOAD_3D_V1, L0A, 1, 1, 1, 1, 8, 8, 1, 1, 0, -1, 0, along_m, 3)
    assert_starts_with(found, zz(matrix[window], 16), 16)


@pytest.mark.parametrize(
    ("bits", "arguments", "text"),
    [
        (8, (LOAD_2D, L0A, 0, 1, 1, 0, True, 0), "ifTranspose takes 16-bit elements"),
        (4, (LOAD_TRANSPOSED, L0A, 0, 1, 1, 0, 0), "int4b_t only into L0B"),
        (16, (ND_TO_NZ, L0A, 1, 16, 16, 0, 16, 16, 1, 0), "must be in L1, but is in L0A"),
        (16, (ND_TO_NZ, L1, 1, 16, 32, 0, 32, 0, 1, 0), "dstNzC0Stride is 0"),
        (
            16,
            (LOAD_3D, L0A, 0, 0, 0, 0, 2, 2, 16, 16, 16, 0, 0, 1, 1, 3, 3, 1, 1, 0, 0, 1, 0, 0),
            "spans 3 pixels",
        ),
    ],
)
def test_illegal_loads_are_refused(bits, arguments, text):
    assert text in run(bits, *arguments, may_fault=True).fault.message
