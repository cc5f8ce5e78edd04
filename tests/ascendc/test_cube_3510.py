"""The cube API of dav-3510, against NumPy and ml_dtypes."""

from pathlib import Path

import numpy as np
import pytest
from kernels import Kernels
from ml_dtypes import bfloat16, float4_e2m1fn, float8_e4m3fn, float8_e5m2
from small_matrices import exact, matrix, mx_scales, scaled_by, stored

from npulens.checker import Evidence, faults_in
from npulens.chips import load_chip
from npulens.program import Memory, Opcode, Pipe

SOC = "Ascend950PR_9589"
PRODUCTS = {
    "product<half, half, float>": (np.float16, np.float16, np.float32),
    "product<float, float, float>": (np.float32, np.float32, np.float32),
    "product<int8_t, int8_t, int32_t>": (np.int8, np.int8, np.int32),
    "product<fp8_e4m3fn_t, fp8_e5m2_t, float>": (float8_e4m3fn, float8_e5m2, np.float32),
}
SCALED = {
    "scaled<fp8_e5m2_t, fp8_e4m3fn_t>": (float8_e5m2, float8_e4m3fn),
    "scaled<fp4x2_e2m1_t, fp4x2_e2m1_t>": (float4_e2m1fn, float4_e2m1fn),
}
QUANTISED = {
    "quantised<fp8_e4m3fn_t>": (9, float8_e4m3fn),
    "quantised<half>": (17, np.float16),
    "quantised<bfloat16_t>": (19, bfloat16),
    "quantised<float>": (21, np.float32),
}
HIFLOAT8 = "product<hifloat8_t, hifloat8_t, float>"
KERNELS = Kernels(
    Path(__file__).with_name("cube_3510_kernels.asc").read_text(),
    [
        *PRODUCTS,
        *SCALED,
        *QUANTISED,
        HIFLOAT8,
        "quantised<hifloat8_t>",
        "into_ub<PIPE_MTE3>",
        "into_ub<PIPE_V>",
    ],
    ["--npu-arch=dav-3510"],
)
AS_STORED, BY_LOAD, BY_COPY, BY_3D = range(4)
A, B = matrix(32, 32), matrix(64, 32)
C = exact(A, B.T)


def run(name, *inputs, result, **options):
    return KERNELS.run(name, dict(enumerate(inputs)), {"c": result}, soc=SOC, **options)


def findings(ran):
    return [each.rule for each in faults_in(Evidence(ran.program, load_chip(SOC)))]


def laid_out(values, way):
    return stored(values if way == AS_STORED else values.T)


@pytest.mark.parametrize("way", [AS_STORED, BY_LOAD, BY_COPY, BY_3D])
@pytest.mark.parametrize("name", PRODUCTS)
def test_each_type_multiplies_however_it_reaches_l0(name, way):
    left, right, result = PRODUCTS[name]
    a, b = matrix(64, 96, dtype=left), matrix(32, 96, dtype=right)
    ran = run(name, laid_out(a, way), laid_out(b, way), 64, 32, 96, way, result=(result, (64, 32)))
    assert (ran["c"] == exact(a, b.T)).all()


def test_hifloat8_multiplies_as_its_codes_say():
    codes, values = np.array([0x00, 0x08, 0x88, 0x10, 0x18], np.uint8), np.array([0, 1, -1, 2, 0.5])
    a, b = np.arange(16 * 32).reshape(16, 32) % 5, np.arange(16 * 32).reshape(16, 32) // 7 % 5
    ran = run(HIFLOAT8, codes[a], codes[b], 16, 16, 32, AS_STORED, result=(np.float32, (16, 16)))
    assert (ran["c"] == values[a] @ values[b].T).all()


@pytest.mark.parametrize("way", [AS_STORED, BY_LOAD])
@pytest.mark.parametrize("name", SCALED)
def test_an_mx_product_scales_each_32_values(name, way):
    a, b = matrix(64, 192, dtype=SCALED[name][0]), matrix(128, 192, dtype=SCALED[name][1])
    scales = mx_scales(64, 192), mx_scales(128, 192)
    inputs = laid_out(a, way), laid_out(b, way), *scales, 64, 128, 192, way
    ran = run(name, *inputs, result=(np.float32, (64, 128)))
    assert (ran["c"] == scaled_by(a, scales[0]) @ scaled_by(b, scales[1]).T).all()
    operands = ran.program.operands
    assert operands["size_bytes"][operands["memory"] == Memory.L0A_MX].tolist() == [64 * 6] * 2
    assert not findings(ran)


@pytest.mark.parametrize("row_stride", [1, 2])
def test_fixpipe_writes_columns(row_stride):
    ran = run("by_columns", A, B, row_stride, result=(np.float32, (50, 32 // row_stride)))
    assert (ran["c"] == C[::row_stride, :50].T).all()


@pytest.mark.parametrize("name", QUANTISED)
def test_fixpipe_scales_floats(name):
    (mode, dtype), scale = QUANTISED[name], np.float32(1.3125)
    ran = run(name, A, B, mode, int(scale.view(np.uint32)), result=(dtype, (32, 64)))
    assert (ran["c"] == (C * scale).astype(np.float32).astype(dtype)).all()


@pytest.mark.parametrize(
    ("split", "parts"), [(0, (C[:0], C)), (1, (C[:16], C[16:])), (2, (C[:, :32], C[:, 32:]))]
)
def test_fixpipe_fills_the_ub_of_one_vector_core_or_of_both(split, parts):
    ran = run("into_ub<PIPE_MTE3>", A, B, split, result=(np.float32, (2, 2048)))
    for got, part in zip(ran["c"], parts, strict=True):
        assert (got == np.pad(part.ravel(), (0, 2048 - part.size))).all()
    assert not findings(ran)


def test_a_cross_core_wait_holds_only_its_pipe():
    ran = run("into_ub<PIPE_V>", A, B, 0, result=(np.float32, (2, 2048)))
    rows = ran.program.instructions
    assert rows["pipe"][rows["opcode"] == Opcode.WAIT_CROSS_CORE].tolist() == [Pipe.V]
    assert "race" in findings(ran)


def test_timing_only_records_the_same_instructions():
    full, quick = (
        run("into_ub<PIPE_MTE3>", A, B, 1, result=(np.float32, 4096), timing_only=skips).program
        for skips in (False, True)
    )
    assert (full.operands == quick.operands).all()
    assert (full.instructions["opcode"] == quick.instructions["opcode"]).all()


def test_data_passes_between_vector_cores_through_l1():
    x = matrix(256)
    ran = run("relay", x, result=(np.float16, 256))
    assert (ran["c"] == x).all()
    assert not findings(ran)


def test_small_rows_are_padded_to_four_elements():
    x = matrix(10, 3)
    ran = run("small_rows", x, result=np.ones((12, 4), np.float16))
    assert (ran["c"] == np.pad(x, ((0, 2), (0, 1)))).all()


def test_the_c_api_multiplies():
    a, b = matrix(32, 32, dtype=np.int8), matrix(32, 64, dtype=np.int8)
    assert (run("with_pointers", a, b, result=(np.int32, (64, 32)))["c"] == exact(a, b).T).all()


def test_the_bit_mode_forms_multiply():
    assert (run("in_bit_mode", A, B, result=(np.float32, (32, 64)))["c"] == C).all()


def test_a_copy_into_l1_pads_rows_and_loops_over_planes():
    x = matrix(6, 10)
    ran = run("padded_planes", x, result=(np.float16, (6, 16)))
    assert (ran["c"] == np.pad(x, ((0, 0), (2, 4)), constant_values=7)).all()
    assert not findings(ran)


def test_hybrid_rounding_differs_from_the_nearest_only_far_from_one():
    def codes(mode, value):
        a, b = np.eye(32, dtype=np.float16), np.full((64, 32), value, np.float16)
        word = int(np.float32(1).view(np.uint32))
        return set(run("quantised<hifloat8_t>", a, b, mode, word, result=(np.uint8, (32, 64)))["c"].ravel())

    nearest, hybrid = 11, 13
    assert codes(hybrid, 1.03125) == codes(nearest, 1)
    # From 16 to 32 the steps are 4. The bits dropped from 17 exceed its last bits, which are zeros.
    assert codes(hybrid, 17) == codes(nearest, 20) != codes(nearest, 17)


ABSENT = [
    "no path from L1 to GM",
    "no path from GM to L0A",
    "no Fill of L0A",
    "no LoadDataWithTranspose into L0A",
    "cannot multiply INT4",
    "multiple of 64",
    "__mix__(1, 2)",
    "no SetLoadDataBoundary",
]


@pytest.mark.parametrize("which", range(len(ABSENT)))
def test_what_the_chip_lacks_stops_the_run_at_its_line(which):
    fault = KERNELS.run("absent", {"x": A, "which": which}, soc=SOC, may_fault=True).fault
    assert ABSENT[which] in fault.message
    assert fault.stack.line.line == KERNELS.line_of(f"which == {which}")
