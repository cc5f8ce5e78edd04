"""The Matmul object on dav-3510, against NumPy."""

from pathlib import Path

import numpy as np
import pytest
from kernels import Kernels
from ml_dtypes import bfloat16, float4_e2m1fn, float8_e4m3fn
from small_matrices import exact, matrix, mx_scales, scaled_by, stored, tiling

from npulens.checker import Evidence, faults_in
from npulens.chips import load_chip
from npulens.program import Access, Memory, Opcode

SOC = "Ascend950PR_9589"
PRODUCTS = {
    "product<half, float>": (np.float16, np.float32),
    "product<float, float>": (np.float32, np.float32),
    "product<int8_t, int32_t>": (np.int8, np.int32),
}
SCALED = {"scaled<fp8_e4m3fn_t, CFG_NORM>": float8_e4m3fn, "scaled<fp4x2_e2m1_t, CFG_MDL>": float4_e2m1fn}
COLUMNS, GEMV = "product<half, float, COLUMNS>", "scaled<fp8_e4m3fn_t, CFG_MDL, CubeFormat::VECTOR>"
FP8_WITH_RELU = "product<fp8_e4m3fn_t, bfloat16_t, ND, kWithRelu>"
WHOLE = "tiles<float, MatmulPolicy, false>"
SPLITS = {
    "tiles<float, SplitMMatmulPolicy>": (np.float32, 0),
    "tiles<float, SplitNMatmulPolicy>": (np.float32, 1),
    "tiles<half, SplitMMatmulPolicy>": (np.float16, 0),
    "tiles<half, SplitNMatmulPolicy>": (np.float16, 1),
}
TWO_BANKS = "product<half, float, ND, kInTwoBanks>"
FROM_UB = {"from_ub<half, float>": (np.float16, np.float32), "from_ub<int8_t, int32_t>": (np.int8, np.int32)}
KERNELS = Kernels(
    Path(__file__).with_name("matmul_3510_kernels.asc").read_text(),
    [*PRODUCTS, *SCALED, *SPLITS, *FROM_UB, COLUMNS, GEMV, FP8_WITH_RELU, WHOLE, TWO_BANKS],
    ["--npu-arch=dav-3510"],
)


def run(name, *inputs, result):
    ran = KERNELS.run(name, dict(enumerate(inputs)), {"c": result}, soc=SOC)
    assert not faults_in(Evidence(ran.program, load_chip(SOC)))
    return ran


def laid_out(a, b, transposes):
    return stored(a.T if transposes & 1 else a), stored(b.T if transposes & 2 else b)


@pytest.mark.parametrize("transposes", range(4))
@pytest.mark.parametrize("name", PRODUCTS)
def test_ragged_products_in_each_orientation(name, transposes):
    (dtype, result), (m, n, k) = PRODUCTS[name], (75, 100, 150)
    a, b = matrix(m, k, dtype=dtype), matrix(k, n, dtype=dtype)
    plan = tiling(m, n, k, stepKa=2, depthA1=4)
    ran = run(name, *laid_out(a, b, transposes), plan, transposes, 0, result=(result, (m, n)))
    assert (ran["c"] == exact(a, b)).all()


def test_column_major_matrices():
    a, b = matrix(75, 150), matrix(150, 100)
    ran = run(COLUMNS, *laid_out(a, b, 3), tiling(75, 100, 150), 0, 0, result=(np.float32, (100, 75)))
    assert (ran["c"] == exact(a, b).T).all()


def test_an_fp8_product_is_scaled_and_rectified():
    a, b = matrix(40, 96, dtype=float8_e4m3fn), matrix(96, 72, dtype=float8_e4m3fn)
    word = int(np.float32(0.75).view(np.uint32))
    ran = run(FP8_WITH_RELU, a, b, tiling(40, 72, 96), 0, word, result=(bfloat16, (40, 72)))
    assert (ran["c"] == (0.75 * exact(a, b).clip(0)).astype(np.float32).astype(bfloat16)).all()


def run_scaled(name, dtype, m, n, k, transposes, **fields):
    a, b, bias = matrix(m, k, dtype=dtype), matrix(k, n, dtype=dtype), matrix(n, dtype=bfloat16)
    a_scales, b_scales = mx_scales(m, k), mx_scales(n, k)
    scales = (
        np.ascontiguousarray(each.reshape(len(each), -1, 2).swapaxes(0, 1)) if by_k else each
        for each, by_k in ((a_scales, transposes & 4), (b_scales, not transposes & 8))
    )
    plan = tiling(m, n, k, (64, 64, 128), **fields)
    ran = run(name, *laid_out(a, b, transposes), *scales, bias, plan, transposes, result=(np.float32, (m, n)))
    assert (ran["c"] == scaled_by(a, a_scales) @ scaled_by(b.T, b_scales).T + bias.astype(float)).all()
    return ran.program


@pytest.mark.parametrize("transposes", [0, 3, 6, 9, 12, 15])
@pytest.mark.parametrize("name", SCALED)
def test_mx_products_with_a_short_last_run_of_k(name, transposes):
    run_scaled(name, SCALED[name], 80, 100, 330, transposes, stepKb=2, depthB1=4)


def test_an_mx_product_of_one_row():
    run_scaled(GEMV, float8_e4m3fn, 1, 100, 330, 0, stepKa=2, depthA1=4)


def test_cached_scales_are_copied_less_often():
    def copies(factors):
        program = run_scaled(*list(SCALED.items())[1], 64, 64, 1024, 0, mxTypePara=factors)
        return (program.instructions["opcode"] == Opcode.COPY).sum()

    # Of 8 copies for each matrix's scales, 2 and 4 are left.
    assert copies(0x01010101) - copies(0x01010204) == 6 + 4


def run_tiles(name, dtype, elements):
    a, b = matrix(64, 48), matrix(48, 128)
    ran = run(name, a, b, tiling(64, 128, 48), elements, 4, result=(dtype, (2, 4, elements)))
    return ran, exact(a, b).reshape(2, 32, 2, 64).transpose(2, 0, 1, 3).reshape(4, 32, 64)


def test_tiles_go_straight_to_the_ub_of_the_core_that_asked():
    ran, tiles = run_tiles(WHOLE, np.float32, 32 * 64)
    assert (ran["c"] == tiles.reshape(4, -1)).all()
    rows = ran.program.instructions
    targets = ran.program.operands[rows["first_operand"][rows["opcode"] == Opcode.FIXPIPE]]
    assert (targets["memory"] == Memory.UB).all()
    assert sorted(targets["sub_block"]) == [0] * 4 + [1] * 4


@pytest.mark.parametrize("name", SPLITS)
def test_a_split_policy_gives_each_vector_core_half_of_each_tile(name):
    dtype, axis = SPLITS[name]
    ran, tiles = run_tiles(name, dtype, 16 * 64)
    assert (ran["c"] == np.reshape(np.split(tiles, 2, axis + 1), (2, 4, -1))).all()
    assert (ran.program.instructions["opcode"] == Opcode.MMAD).sum() == 4


def bytes_written_to(memory, program):
    operands = program.operands
    return operands["size_bytes"][(operands["memory"] == memory) & (operands["access"] != Access.READ)].sum()


def run_from_ub(name, m, n, k, transposes, own_l1_bytes=32):
    dtype, result = FROM_UB[name]
    a, b, bias = matrix(4, m, k, dtype=dtype), matrix(k, n, dtype=dtype), matrix(n, dtype=result)
    stored_a = np.ascontiguousarray(a.swapaxes(1, 2) if transposes & 1 else a)
    inputs = stored_a, stored(b.T if transposes & 2 else b), bias, tiling(m, n, k), transposes, own_l1_bytes
    ran = KERNELS.run(name, dict(enumerate(inputs)), {"c": (result, (2, m, n))}, soc=SOC)
    assert (ran["c"] == exact(a, b).reshape(2, 2, m, n).sum(1) + bias).all()
    return ran.program


@pytest.mark.parametrize("transposes", range(4))
@pytest.mark.parametrize("name", FROM_UB)
def test_inputs_in_ub_go_straight_to_l1(name, transposes):
    m, n, k = 27, 50, 150
    program = run_from_ub(name, m, n, k, transposes)
    assert not faults_in(Evidence(program, load_chip(SOC)))
    assert bytes_written_to(Memory.GM, program) == 2 * m * n * 4


def test_inputs_in_ub_go_through_gm_when_l1_has_no_room():
    m, n, k = 16, 16, 1024
    program = run_from_ub("from_ub<half, float>", m, n, k, 0, own_l1_bytes=200 << 10)
    assert bytes_written_to(Memory.GM, program) > 4 * m * k * 2


def test_a_batch_goes_straight_to_ub():
    a, b = matrix(6, 40, 48), matrix(48, 72)
    ran = run("batch_to_ub", a, b, tiling(40, 72, 48), result=(np.float32, (6, 40, 72)))
    assert (ran["c"] == exact(a, b)).all()
    assert bytes_written_to(Memory.GM, ran.program) == ran["c"].nbytes


def test_the_bank_option_puts_the_two_buffers_of_an_input_in_different_halves_of_l1():
    a, b = matrix(32, 256), matrix(256, 64)
    ran = run(TWO_BANKS, a, b, tiling(32, 64, 256, (32, 64, 64)), 0, 0, result=(np.float32, (32, 64)))
    assert (ran["c"] == exact(a, b)).all()
    operands = ran.program.operands
    written = operands[(operands["memory"] == Memory.L1) & (operands["access"] == Access.WRITE)]
    assert (written["address"] >> 18).tolist() == [0, 0, 1, 1] * 2
