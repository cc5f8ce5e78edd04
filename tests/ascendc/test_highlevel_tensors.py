"""The high-level reductions, sorts, quantisation, filters and layout changes, against NumPy.

Each kernel gets the least temporary space that the call's host function reports, or a multiple of it.
"""

from pathlib import Path

import numpy as np
import pytest
from kernels import Kernels
from ml_dtypes import bfloat16

from npulens.checker import Evidence, faults_in
from npulens.chips import load_chip

DTYPES = {
    "float": np.float32,
    "half": np.float16,
    "bfloat16_t": bfloat16,
    **{f"{sign}int{bits}_t": np.dtype(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)},
}
REDUCE = {
    "reduce_Sum<float>": np.sum,
    "reduce_Mean<float>": np.mean,
    "reduce_Prod<float>": np.prod,
    "reduce_Max<half>": np.max,
    "reduce_Min<float>": np.min,
    "reduce_Any<uint8_t>": np.any,
    "reduce_All<uint8_t>": np.all,
}


def instances(kernel, *arguments):
    return [f"{kernel}<{each}>" for each in arguments]


FLOATS = ("half", "float")
SUM = instances("row_sum", "half, half", "half, float", "float, float")
SORT, TOP_K, QUANT = (instances(kernel, *FLOATS) for kernel in ("sort", "top_k", "quant"))
DEQUANT = instances("dequant", "float, float", "bfloat16_t, bfloat16_t", "half, uint64_t")
ANTIQUANT = instances("antiquant", "half, int8_t", "bfloat16_t, int8_t", "half, int4b_t")
SELECT = instances("choose", "half, uint8_t", "float, int16_t", "half, uint32_t")
DROP_OUT, PAD, TRANSPOSE = (instances(kernel, *FLOATS) for kernel in ("drop_out", "pad", "transpose"))
BROADCAST = instances("broadcast", *FLOATS, "int8_t")
ARANGE = instances("arange", *FLOATS, "int16_t", "int32_t")
KERNELS = Kernels(
    Path(__file__).with_name("highlevel_tensors.asc").read_text(),
    [
        *(*REDUCE, *SUM, *SORT, *TOP_K, *QUANT, *DEQUANT, *ANTIQUANT, *SELECT, *DROP_OUT),
        *(*PAD, *TRANSPOSE, *BROADCAST, *ARANGE),
    ],
    flags=["--cce-auto-sync=off"],
)
CHIP = load_chip("Ascend910B1")


@pytest.fixture
def random():
    return np.random.default_rng(3)


def types_of(kernel):
    return [np.dtype(DTYPES.get(name, np.int8)) for name in kernel.partition("<")[2][:-1].split(", ")]


def launch(kernel, arrays, numbers, results, **options):
    """A kernel takes three arrays, their sizes with its own numbers, and two results."""
    arrays = [*arrays, *[np.zeros(1, np.uint8)] * (3 - len(arrays))]
    results = [*results, *[np.zeros(1, np.uint8)] * (2 - len(results))]
    sizes = [array.nbytes for array in (*arrays, *results)]
    given = np.array([*sizes, *numbers, *[0] * (8 - len(numbers))], np.int32)
    inputs = dict(zip("abcn", (*arrays, given), strict=True))
    return KERNELS.run(kernel, inputs, dict(zip("yz", results, strict=True)), **options)


def run(kernel, arrays, numbers, *results):
    """Results start as 77, which shows what a call leaves alone."""
    ran = launch(kernel, arrays, numbers, [np.full(shape, 77, dtype) for dtype, shape in results])
    assert [fault.message for fault in faults_in(Evidence(ran.program, CHIP))] == []
    return ran["y"] if len(results) == 1 else (ran["y"], ran["z"])


def padded(array, multiple=None, value=99, axis=-1):
    widths = [(0, 0)] * array.ndim
    widths[axis] = (0, -array.shape[axis] % (multiple or 32 // array.itemsize))
    return np.pad(array, widths, constant_values=value)


@pytest.mark.parametrize("kernel", REDUCE)
@pytest.mark.parametrize(("rows", "columns", "reuse"), [(1, 1, 0), (37, 29, 1), (19, 300, 0), (3, 2100, 1)])
@pytest.mark.parametrize("axis", [0, 1])
def test_reductions_by_pattern(kernel, rows, columns, reuse, axis, random):
    (dtype,) = types_of(kernel)
    x = random.uniform(0.9, 1.1, (rows, columns)) * random.choice([1, 1, -1], (rows, columns))
    if dtype == np.uint8:
        x = (random.random((rows, columns)) < 0.7 / x.shape[axis]) ^ ("All" in kernel)
    x = x.astype(dtype)
    y = run(kernel, [padded(x)], [rows, columns, axis, reuse], (dtype, x.shape[1 - axis]))
    np.testing.assert_allclose(y, REDUCE[kernel](x.astype(float), axis), rtol=2e-5, atol=2e-5)


@pytest.mark.parametrize("kernel", SUM)
@pytest.mark.parametrize(("rows", "columns"), [(300, 5), (21, 333), (1, 4200)])
def test_sum_and_mean(kernel, rows, columns, random):
    dtype, _ = types_of(kernel)
    x = random.integers(-3, 4, (rows, columns)).astype(dtype)
    sums, means = run(kernel, [padded(x)], [rows, columns], (dtype, rows), (dtype, rows))
    assert (sums == x.astype(int).sum(1)).all()
    np.testing.assert_allclose(means, x.astype(float).mean(1), rtol=2e-3)


def test_a_mean_in_float_does_not_overflow():
    x = np.full((1, 256), 60000, np.float16)
    assert run("row_sum<half, float>", [x], [1, 256], (x.dtype, 1), (x.dtype, 1))[1] == 60000


@pytest.mark.parametrize("limit", [16, 30000])
def test_the_sum_of_xor_saturates(limit, random):
    a, b = random.integers(0, limit, (2, 1001), np.int16)
    assert run("xor_sum", [a, b], [1001], (np.int16, 1)) == min((a ^ b).sum(), 32767)


def with_ties_and_infinities(random, shape, dtype):
    return random.choice([-np.inf, np.inf, *range(-200, 200)], shape).astype(dtype)


@pytest.mark.parametrize("kernel", SORT)
@pytest.mark.parametrize("runs", [1, 2, 5, 17, 70])
def test_a_full_sort_is_stable(kernel, runs, random):
    x = with_ties_and_infinities(random, 32 * runs, *types_of(kernel))
    labels = random.permutation(x.size).astype(np.uint32)
    values, indices = run(kernel, [x, labels], [runs], (x.dtype, x.size), (np.uint32, x.size))
    order = np.argsort(-x, kind="stable")
    assert (values == x[order]).all() and (indices == labels[order]).all()


def test_a_merge_stops_when_a_list_ends():
    scores = np.concatenate([np.arange(32), np.arange(32) + 20.5]).astype(np.float32)
    assert run("merge", [scores], [], (np.uint32, 2)).tolist() == [11, 32]


@pytest.mark.parametrize("kernel", TOP_K)
@pytest.mark.parametrize(("rows", "n", "k", "small"), [(5, 150, 19, 0), (2, 32, 32, 0), (9, 29, 3, 1)])
@pytest.mark.parametrize("largest", [0, 1])
def test_top_k(kernel, rows, n, k, small, largest, random):
    x = with_ties_and_infinities(random, (rows, n), *types_of(kernel))
    finished = (np.arange(rows) == 1) & (not small)
    shapes = [(rows, k) if small else padded(np.empty((rows, k), each)).shape for each in (x.dtype, np.int32)]
    arrays = [padded(x, 32, -np.inf if largest else np.inf), finished]
    values, indices = run(
        kernel, arrays, [rows, n, k, small, largest], (x.dtype, shapes[0]), (np.int32, shapes[1])
    )
    order = np.argsort(-x if largest else x, kind="stable")[:, :k]
    assert (values[:, :k] == np.take_along_axis(x, order, 1)).all() and (values[:, k:] == 77).all()
    assert (indices[:, :k] == np.where(finished[:, None], n, order)).all()


@pytest.mark.parametrize("kernel", QUANT)
@pytest.mark.parametrize("tensors", [0, 1, 2])
def test_quantisation_works_in_half_and_saturates(kernel, tensors, random):
    (dtype,) = types_of(kernel)
    x, scales, offsets = (random.uniform(-15, 15, shape).astype(dtype) for shape in [(7, 96), 96, 96])
    y = run(kernel, [x, scales, offsets], [7, 96, tensors], (np.int8, x.shape))
    scale, offset = np.float16(scales if tensors else 9.3), np.float16(offsets if tensors == 2 else 0.5)
    assert (y == np.rint(x.astype(np.float16) * scale + offset).clip(-128, 127)).all()


@pytest.mark.parametrize(("kernel", "by_scalar"), [*((name, 0) for name in DEQUANT), (DEQUANT[1], 1)])
def test_dequantisation_pads_its_rows(kernel, by_scalar, random):
    dtype, scale_dtype = types_of(kernel)
    x, scales = random.integers(-999, 999, (5, 72), np.int32), (random.integers(1, 64, 67) / 32).astype("f4")
    given = (scales.view(np.uint32) if scale_dtype == np.uint64 else scales).astype(scale_dtype)
    y = run(kernel, [x, given], [5, 72, 67, by_scalar], (dtype, padded(x.astype(dtype)).shape))
    assert (y[:, :67] == (x[:, :67] * (0.25 if by_scalar else scales)).astype(dtype)).all()


@pytest.mark.parametrize("kernel", ANTIQUANT)
@pytest.mark.parametrize(("groups", "transposed"), [(0, 0), (1, 0), (2, 0), (1, 1), (2, 1)])
def test_antiquantisation(kernel, groups, transposed, random):
    dtype, _ = types_of(kernel)
    k, n = (128, 21) if transposed else (6, 192)
    weights = random.integers(-8, 8, (k, n), np.int8)
    offsets, scales = (random.integers(-64, 64, (2, groups or 1, n)) / 8).astype(dtype)
    offset, scale = (np.repeat(each.astype(float), k // len(each), 0) for each in (offsets, scales))
    expected = (weights + offset) * scale if groups else (weights + 1.5) * 0.25
    if transposed:
        weights, offsets, scales, expected = weights.T, offsets.T, scales.T, expected.T
    if "int4b_t" in kernel:
        weights = weights[:, ::2] & 15 | weights[:, 1::2] << 4
    y = run(kernel, [weights, offsets, scales], [k, n, groups, transposed], (dtype, expected.shape))
    assert (y == expected.astype(dtype)).all()


@pytest.mark.parametrize("kernel", SELECT)
@pytest.mark.parametrize(("columns", "scalar_first"), [(96, 0), (48, 0), (48, 1)])
def test_select_by_a_mask_of_numbers(kernel, columns, scalar_first, random):
    dtype, mask_dtype = types_of(kernel)
    x = random.normal(size=(7, columns)).astype(dtype)
    mask = random.choice([0, 0, 1, np.iinfo(mask_dtype).max], (7, 96)).astype(mask_dtype)
    y = run(kernel, [x, mask], [7, columns, 96, scalar_first], (dtype, x.shape))
    assert (y == np.where((mask[:, :columns] == 0) != scalar_first, x, 5)).all()


@pytest.mark.parametrize("kernel", DROP_OUT)
@pytest.mark.parametrize(("columns", "as_bits"), [(96, False), (48, False), (256, True), (80, True)])
def test_drop_out(kernel, columns, as_bits, random):
    x = with_ties_and_infinities(random, (5, columns), *types_of(kernel))
    kept = random.integers(0, 2, x.shape, np.uint8)
    mask = padded(np.packbits(kept, 1, bitorder="little") if as_bits else kept)
    y = run(kernel, [x, mask], [5, columns, mask.shape[1]], (x.dtype, x.shape))
    assert (y == np.where(kept, x * 4, 0)).all()


@pytest.mark.parametrize("kernel", BROADCAST)
@pytest.mark.parametrize(
    ("rows", "columns", "axis"),
    [(1, 77, 1), (3, 160, 1), (300, 16, 1), (37, 75, 1), (300, 32, 0), (3, 288, 0)],
)
def test_broadcast(kernel, rows, columns, axis, random):
    x = random.integers(-99, 99, (rows, 1) if axis else (1, columns)).astype(*types_of(kernel))
    assert (run(kernel, [x], [rows, columns, axis], (x.dtype, (rows, columns))) == x).all()


@pytest.mark.parametrize("kernel", ARANGE)
@pytest.mark.parametrize("count", [3, 50, 333])
def test_arange(kernel, count):
    y = run(kernel, [], [-40, 3, count], (*types_of(kernel), count + 1))
    assert y.tolist() == [*range(-40, -40 + 3 * count, 3), 77]


@pytest.mark.parametrize("kernel", PAD)
@pytest.mark.parametrize(("columns", "left", "right"), [(139, 2, 3), (15, 0, 1), (32, 0, 5)])
def test_pad_and_unpad(kernel, columns, left, right, random):
    x = random.normal(size=(19, columns)).astype(*types_of(kernel))
    shape = padded(x).shape
    kept = shape[1] - right
    wide, cut = run(kernel, [x], [19, columns, left, right], (x.dtype, shape), (x.dtype, (19, kept)))
    expected = np.pad(x[:, : kept - left], [(0, 0), (left, right)], constant_values=-321)
    assert (wide == expected).all() and (cut == expected[:, :kept]).all()


def fractal(array):
    """The last two axes, as panels of 16 columns."""
    *leading, rows, _ = array.shape
    return padded(array, 16, 0).reshape(*leading, rows, -1, 16).swapaxes(-2, -3)


@pytest.mark.parametrize("kernel", TRANSPOSE)
@pytest.mark.parametrize(
    ("scene", "heads", "width"),
    [(1, 3, 32), (2, 16, 16), (7, 1, 48), *((scene, 5, width) for scene in range(3, 7) for width in (6, 20))],
)
def test_transposes_of_heads(kernel, scene, heads, width, random):
    split = random.normal(size=(2, heads, 32, width)).astype(*types_of(kernel))
    swapped = split.swapaxes(1, 2)
    merged = swapped.reshape(2, 32, -1)
    source, expected = {
        1: (fractal(split), swapped),
        2: (fractal(split), fractal(swapped)),
        3: (fractal(merged), fractal(split)),
        4: (fractal(merged), padded(split, 16, 0)),
        5: (fractal(split), padded(merged, 16, 0)),
        6: (fractal(split), fractal(merged)),
        7: (split[0, 0], split[0, 0].T),
    }[scene]
    assert (run(kernel, [source], [scene, *split.shape], (split.dtype, expected.shape)) == expected).all()


@pytest.mark.parametrize("shape", [(2, 32, 2, 4, 8), (3, 19, 2, 3, 7)])
@pytest.mark.parametrize("to_fractal", [0, 1])
def test_trans_data_there_and_back(shape, to_fractal, random):
    n, _, d, h, w = shape
    x = random.normal(size=(*shape[:3], h * w)).astype(np.float16)
    expected = padded(x, 16, 0, axis=1).reshape(n, -1, 16, d, h * w).transpose(0, 3, 1, 4, 2)
    if to_fractal:
        expected = padded(expected, 16, 0, axis=0).transpose(1, 2, 3, 0, 4)
    planes = padded(x)
    there, back = run(
        "trans_data", [planes], [*shape, to_fractal], (x.dtype, expected.shape), (x.dtype, planes.shape)
    )
    assert (there == expected).all() and (back[..., : h * w] == x).all()


def test_tensors_of_a_trait():
    x = np.arange(64, dtype=np.int16)
    assert (run("traits", [x], [], (x.dtype, 64)) == x + 2).all()


@pytest.mark.parametrize(
    ("kernel", "numbers", "rule", "call"),
    [
        ("top_k<float>", [1, 20, 21, 0, 1], "bad-argument", "TopK<T, false, true>"),
        ("pad<half>", [4, 15, 1, 1], "bad-argument", "  Pad("),
        ("broadcast<float>", [4, 9, 0], "misaligned", "Broadcast<T, 2, 0>"),
        ("cramped", [], "capacity", "Sum(io.y<float>(), io.a<float>(), room(0)"),
    ],
)
def test_a_wrong_call_is_named_by_its_line(kernel, numbers, rule, call):
    fault = launch(kernel, [np.ones(256, np.float32)], numbers, [], may_fault=True).fault
    assert fault.rule == rule and fault.stack.line.line == KERNELS.line_of(call)
