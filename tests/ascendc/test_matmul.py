"""The Matmul object and its tiler, against NumPy. Small integers keep every sum exact."""

import subprocess
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from kernels import Kernels, compile_program
from ml_dtypes import bfloat16
from small_matrices import RANDOM, TILING, exact, matrix, tiling

from npulens.checker import Evidence, faults_in
from npulens.chips import load_chip
from npulens.program import CoreKind, Memory, Mode, Opcode

NORM, MDL = "product<half, float, CFG_NORM>", "product<half, float, CFG_MDL>"
INT8, INT4 = "product<int8_t, int32_t, CFG_MDL>", "product<int4b_t, int32_t, CFG_NORM>"
FLOAT, DEQUANT = "product<float, float, kEager>", "product<int8_t, half, CFG_NORM>"
NZ = "product<bfloat16_t, float, CFG_MDL, NZ, half>"
LAYOUTS = {name: f"batched<LayoutMode::{name}>" for name in ("NORMAL", "BSNGD")}
KERNELS = Kernels(
    Path(__file__).with_name("matmul_kernels.asc").read_text(),
    [NORM, MDL, INT8, INT4, FLOAT, DEQUANT, NZ, *LAYOUTS.values()],
)
TRANSPOSE_A, TRANSPOSE_B, BIAS, SCALE, SCALES, ADD, TILE_BY_TILE = (1 << bit for bit in range(7))
WAYS = ["ALL", "LATER", "TILES", "BUFFERED", "ALL_TO_UB", "SCATTERED", "A_FROM_UB", "HALVES_OF_K"]


def run(kernel, inputs, c, **options):
    """Every run must also satisfy the checker, since users would be blamed for what it finds."""
    ran = KERNELS.run(kernel, {f"{i}": value for i, value in enumerate(inputs)}, {"c": c}, **options)
    if not ran.fault:
        findings = faults_in(Evidence(ran.program, load_chip("Ascend910B1")))
        assert [finding.message for finding in findings] == []
    return ran


def multiply(kernel, a, b, t, options=0, c=None, bias=np.zeros(1), scales=np.zeros(1), **rest):  # noqa: B008
    c = np.zeros((t["M"], t["N"]), np.float32) if c is None else c
    return run(kernel, [a, b, bias, scales, t, options], c, **rest)


def gm_reads(program):
    return program.operands[(program.operands["memory"] == Memory.GM) & (program.operands["access"] == 0)]


PLANS = [
    {"depthA1": 1, "depthB1": 1, "dbL0A": 1, "dbL0B": 1},
    {"stepKa": 2, "stepKb": 1, "depthA1": 4, "depthB1": 2, "dbL0C": 2, "iterateOrder": 1},
    {"stepM": 2, "stepN": 2, "stepKa": 5, "stepKb": 5, "depthA1": 10, "depthB1": 20},
    {"stepKa": 1, "stepKb": 3, "depthA1": 3, "depthB1": 3},
]


@pytest.mark.parametrize(("kernel", "dtype"), [(NORM, "f2"), (MDL, "f2"), (FLOAT, "f4"), (INT8, "i1")])
def test_ragged_shapes_transposes_and_l1_plans(kernel, dtype):
    shapes = [(70, 141, 259), (1, 17, 5), (33, 200, 64), (97, 65, 300), (49, 130, 130)]
    sums = np.int32 if dtype == "i1" else np.float32
    for turn, (transposes, plan) in enumerate(product(range(4), PLANS)):
        m, n, k = shapes[turn % len(shapes)]
        a, b, bias = matrix(m, k, dtype=dtype), matrix(k, n, dtype=dtype), matrix(n, dtype=sums)
        stored_a, stored_b = a.T if transposes & TRANSPOSE_A else a, b.T if transposes & TRANSPOSE_B else b
        options = transposes | BIAS | TILE_BY_TILE * (turn % 3 == 0)
        ran = multiply(kernel, stored_a, stored_b, tiling(m, n, k, **plan), options, (sums, (m, n)), bias)
        assert (ran["c"] == exact(a, b) + bias).all(), (m, n, k, transposes, plan)


@pytest.mark.parametrize("options", [0, TRANSPOSE_B])
def test_int4(options):
    def packed(values):
        return (values[:, ::2] & 15 | values[:, 1::2] << 4).astype(np.uint8)

    a, b = matrix(37, 202, dtype=np.int8), matrix(202, 150, dtype=np.int8)
    t = tiling(37, 150, 202, (32, 128, 128))
    ran = multiply(INT4, packed(a), packed(b.T if options else b), t, options, (np.int32, (37, 150)))
    assert (ran["c"] == exact(a, b)).all()


@pytest.mark.parametrize("options", [0, TRANSPOSE_A | TRANSPOSE_B])
def test_nz_matrices_with_a_half_bias(options):
    def nz(values):
        return values.reshape(len(values), -1, 16).swapaxes(0, 1)

    a, b, bias = matrix(80, 176, dtype=bfloat16), matrix(176, 112, dtype=bfloat16), matrix(112)
    stored = [nz(each.T if options else each) for each in (a, b)]
    ran = multiply(NZ, *stored, tiling(80, 112, 176, **PLANS[1]), options | BIAS, bias=bias)
    assert (ran["c"].ravel() == nz(exact(a, b) + bias).ravel()).all()


@pytest.mark.parametrize("option", [SCALE, SCALES])
def test_dequantisation(option):
    a, b = matrix(40, 70, dtype=np.int8), matrix(70, 150, dtype=np.int8)
    scales = np.exp2(RANDOM.integers(-3, 2, 150)).astype(np.float32)
    words = scales.view(np.uint32).astype(np.uint64)
    ran = multiply(DEQUANT, a, b, tiling(40, 150, 70), option, (np.float16, (40, 150)), scales=words)
    assert (ran["c"] == exact(a, b) * (scales if option == SCALES else scales[0])).all()


def test_atomic_add_from_every_core():
    a, b, start = matrix(40, 70), matrix(70, 90), matrix(40, 90, dtype=np.float32)
    ran = multiply(NORM, a, b, tiling(40, 90, 70), ADD, start, blocks=3)
    assert (ran["c"] == start + 3 * exact(a, b)).all()


def test_norm_copies_blocks_and_mdl_copies_runs_of_them():
    a, b = matrix(32, 512), matrix(512, 192)
    t = tiling(32, 192, 512, stepKa=8, depthA1=8, stepKb=4, depthB1=8)
    norm, mdl = (multiply(kernel, a, b, t).program for kernel in (NORM, MDL))
    assert (len(gm_reads(norm)), len(gm_reads(mdl))) == (8 + 3 * 8, 1 + 3 * 2)
    for program, unit_flagged in ((norm, True), (mdl, False)):
        assert gm_reads(program)["size_bytes"].sum() == a.nbytes + b.nbytes
        mmads = program.instructions[program.instructions["opcode"] == Opcode.MMAD]
        assert len(mmads) == 3 * 8 and (mmads["mode"] & Mode.UNIT_FLAG != 0).all() == unit_flagged


def serve(way, base=(32, 64, 64)):
    a, b = matrix(4 * 64, 160), matrix(160, 128)
    t = tiling(4 * 64, 128, 160, base, singleCoreM=64)
    inputs = [a, b, np.zeros(256 * 128, np.float32), t, WAYS.index(way)]
    return run("served", inputs, (np.float32, (256, 128)), blocks=2), exact(a, b)


@pytest.mark.parametrize("way", WAYS)
def test_served_from_the_vector_cores(way):
    ran, expected = serve(way, (64, 128, 64)) if way == "HALVES_OF_K" else serve(way)
    if way in ("TILES", "BUFFERED"):  # Each core's tiles, M first.
        expected = expected.reshape(4, 2, 32, 2, 64).transpose(0, 3, 1, 2, 4)
    assert (ran["c"].ravel() == expected.ravel()).all()


def test_the_cube_cores_work_belongs_to_the_vector_cores_line():
    program = serve("ALL")[0].program
    mmads = np.flatnonzero(program.instructions["opcode"] == Opcode.MMAD)
    assert set(program.cores["kind"][program.core_of()[mmads]]) == {CoreKind.CUBE}
    assert {program.stack_of(index).line.line for index in mmads} == {KERNELS.line_of("// Served.")}


def test_a_in_l1():
    a, b = matrix(96, 144), matrix(144, 70)
    ran = run("from_l1", [a, b, tiling(96, 70, 144, singleCoreM=48)], (np.float32, (96, 70)))
    assert (ran["c"] == exact(a, b)).all()


def test_two_masters():
    a, b = matrix(40, 70), matrix(70, 96)
    ran = run(
        "two_masters", [a, b, np.zeros(40 * 96, np.float32), tiling(40, 96, 70)], (np.float32, (40, 96))
    )
    assert (ran["c"] == exact(a, b)).all()


@pytest.mark.parametrize("kernel", ["chained", "chained_in_l1"])
def test_two_objects_share_the_chip(kernel):
    a, b = matrix(130, 260) % 2, matrix(260, 260)
    t = tiling(130, 260, 260, (128, 256, 64), stepKa=4, stepKb=4, depthA1=8, depthB1=8)
    ran = run(kernel, [a, b, np.zeros_like(a), t], (np.float32, (130, 260)))
    assert (ran["c"] == exact(exact(a, b), b)).all()


@pytest.mark.parametrize(("layout", "b_count"), [("NORMAL", 4), ("NORMAL", 2), ("BSNGD", 4)])
def test_batches(layout, b_count):
    a, b, bias = matrix(4, 37, 48), matrix(b_count, 70, 48), matrix(4, 1, 70, dtype=np.float32)
    expected = exact(a, b.repeat(4 // b_count, axis=0).swapaxes(1, 2)) + bias
    axes = {
        "AB": 1,
        "AS": 37,
        "AN": 1,
        "AG": 4,
        "AD": 48,
        "BB": 1,
        "BS": 70,
        "BN": 1,
        "BG": 4,
        "BD": 48,
        "CB": 1,
        "CS": 37,
        "CN": 1,
        "CG": 4,
        "CD": 70,
    }
    if layout == "BSNGD":
        a, b, expected = (each.swapaxes(0, 1) for each in (a, b, expected))
    t = tiling(37, 70, 48, **(axes if layout == "BSNGD" else {}))
    ran = run(LAYOUTS[layout], [a, b, bias, t, 4, b_count], (np.float32, expected.shape))
    assert (ran["c"] == expected).all()


@pytest.mark.parametrize(
    ("kernel", "fields", "rule", "words"),
    [
        (NORM, {"baseM": 256, "baseK": 256}, "capacity", "131072 bytes of L0A"),
        (NORM, {"baseM": 256, "baseN": 256}, "capacity", "262144 bytes of L0C"),
        (NORM, {"depthB1": 64}, "capacity", "Lower depthA1 or depthB1"),
        (NORM, {"baseK": 0}, "bad-argument", "positive baseK"),
        (NORM, {"baseM": 24}, "bad-argument", "baseM is 24"),
        (DEQUANT, {}, "bad-argument", "SetQuantScalar"),
    ],
)
def test_a_bad_tiling_or_type_names_the_users_line(kernel, fields, rule, words):
    fault = multiply(
        kernel, matrix(256, 256), matrix(256, 256), tiling(256, 256, 256, **fields), may_fault=True
    ).fault
    assert fault.rule == rule and words in fault.message
    assert fault.stack.line.line == KERNELS.line_of("bool(options & ADD)")


DATA_TYPES = {"f4": 0, "f2": 1, "i1": 2, "f8": 11}


@cache
def tiler():
    return compile_program(Path(__file__).with_name("matmul_tiler.asc").read_text())


def ask_tiler(m, n, k, cores=1, dtype="f2", base=(-1, -1, -1)):
    words = map(str, (m, n, k, cores, DATA_TYPES[dtype], *base))
    done = subprocess.run([tiler(), *words], capture_output=True, text=True, check=False)
    return done.stderr if done.returncode else np.array(done.stdout.split(), np.int32).view(TILING)[0]


def test_tilings_meet_the_documented_constraints():
    for _ in range(60):
        m, n, k = np.exp(RANDOM.uniform(0, 10, 3)).astype(int)
        cores, dtype = RANDOM.choice([1, 2, 20, 24, 48]), RANDOM.choice(["f4", "f2", "i1"])
        t, size = ask_tiler(m, n, k, cores, dtype), np.dtype(dtype).itemsize
        a_bytes, b_bytes = t["baseM"] * t["baseK"] * size, t["baseN"] * t["baseK"] * size
        assert t["usedCoreNum"] == -(-m // t["singleCoreM"]) * -(-n // t["singleCoreN"]) <= cores
        assert t["singleCoreK"] == k and not any(t[f"base{axis}"] % 16 for axis in "MNK")
        assert max(a_bytes * t["dbL0A"], b_bytes * t["dbL0B"]) <= 64 << 10
        assert t["baseM"] * t["baseN"] * 4 * t["dbL0C"] <= 128 << 10
        assert a_bytes * t["depthA1"] + b_bytes * t["depthB1"] <= 512 << 10
        for depth, step, step_k in (("depthA1", "stepM", "stepKa"), ("depthB1", "stepN", "stepKb")):
            assert t[depth] / (t[step] * t[step_k]) in (1, 2)
            assert t[step] == 1 or t[step_k] * t["baseK"] >= k


@pytest.mark.parametrize(("kernel", "dtype"), [(NORM, "f2"), (MDL, "f2"), (INT8, "i1"), (FLOAT, "f4")])
def test_the_tilers_own_choice_runs(kernel, dtype):
    a, b = matrix(301, 700, dtype=dtype), matrix(700, 523, dtype=dtype)
    c = (np.int32 if dtype == "i1" else np.float32, (301, 523))
    assert (
        multiply(kernel, a, b, np.array(ask_tiler(301, 523, 700, dtype=dtype)), c=c)["c"] == exact(a, b)
    ).all()


def test_vector_cores_are_used_in_pairs():
    assert ask_tiler(384, 128, 512, 24, base=(128, 128, -1))["usedCoreNum"] == 3
    assert ask_tiler(384, 128, 512, 48, base=(128, 128, -1))["usedCoreNum"] == 2


def test_a_large_product_fills_the_cores_with_the_recommended_block():
    t = ask_tiler(6144, 8192, 8192, 24)
    assert (t["usedCoreNum"], t["baseM"], t["baseN"], t["baseK"]) == (24, 128, 256, 64)


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        ({"base": (256, 256, -1)}, "262144 bytes of L0C"),
        ({"base": (24, 32, -1)}, "multiples of 16"),
        ({"dtype": "f8"}, "data type 11"),
        ({"cores": 0}, "at least one core"),
    ],
)
def test_a_request_that_cannot_be_met_says_why(request_, words):
    message = ask_tiler(512, 512, 512, **request_)
    assert words in message and "kernel.asc:15: GetTiling returns -1" in message


def test_the_example():
    source = (Path(__file__).parents[2] / "examples" / "fused_matmul.asc").read_text()
    done = subprocess.run([compile_program(source)], capture_output=True, text=True, check=True)
    assert done.stdout.startswith("0 of the 786432 values")
