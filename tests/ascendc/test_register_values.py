"""What the register API computes, against NumPy."""

from collections.abc import Callable
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
import pytest

from npulens.program.register_ops import RegisterOp
from tests.ascendc.register_rig import KEEPS_INFINITY, SOME, RegisterRig, assert_starts_with

DTYPES = {
    "half": np.float16,
    "float": np.float32,
    "bfloat16_t": ml_dtypes.bfloat16,
    "complex64": np.complex64,
    "fp8_e4m3fn_t": ml_dtypes.float8_e4m3fn,
    "fp8_e5m2_t": ml_dtypes.float8_e5m2,
    **{f"{sign}int{bits}_t": np.dtype(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)},
}
SATURATES_INTEGERS, CONTROL_DECIDES = 1 << 5, 1 << 12
STORE = " StoreAlign(z, c, all);"


class Case(NamedTuple):
    type: str
    body: str
    expected: Callable[[np.ndarray, np.ndarray], np.ndarray]
    relative: float = 0
    control: int = KEEPS_INFINITY
    scale: float = 4


def into_c(type_: str, call: str, expected: Callable[..., Any], **more: Any) -> Case:
    return Case(type_, call + ";" + STORE, lambda a, b: np.asarray(expected(a, b)).astype(a.dtype), **more)


def cast(
    to: str, source: str, trait: str, expected: Callable[..., Any], mask: str = "all", **more: Any
) -> Case:
    layout, saturation, rounding = trait.split()
    body = (
        f"static constexpr CastTrait trait{{RegLayout::{layout}, SatMode::{saturation}, "
        f"MaskMergeMode::ZEROING, RoundMode::{rounding}}}; RegTensor<{to}> d; "
        f"Cast<{to}, T, trait>(d, a, {mask}); StoreAlign(({to}*)z, d, CreateMask<{to}>());"
    )
    return Case(source, body, lambda a, _: expected(a), **more)


def on_pairs(type_: str, call: str, expected: Callable[..., Any], **more: Any) -> Case:
    body = (
        "RegTensor<T, RegTraitNumTwo> p, q; m = CreateMask<T, MaskPattern::ALL, RegTraitNumTwo>(); "
        f"LoadAlign(p, x); Duplicate(q, 7); {call}; StoreAlign(z, p, m);"
    )
    return Case(type_, body, lambda a, b: expected(np.r_[a, b]), **more)


def spread(values: np.ndarray, part: int, parts: int) -> np.ndarray:
    lanes = np.zeros(len(values) * parts, values.dtype)
    lanes[part::parts] = values
    return lanes


def first(values: np.ndarray, others: Any = 0) -> np.ndarray:
    return np.where(np.arange(len(values)) < SOME, values, others).astype(values.dtype)


def tree_sum(values: np.ndarray, groups: int = 1) -> np.ndarray:
    return values if len(values) == groups else tree_sum(values[::2] + values[1::2], groups)


def wide(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float64 if values.dtype.kind not in "iu" else np.int64)


def with_index(values: np.ndarray, index: Any) -> np.ndarray:
    return np.r_[values.view(f"u{values.itemsize}")[index], index].astype(f"u{values.itemsize}")


def toward_zero(a: np.ndarray) -> np.ndarray:
    nearest = a.astype(np.float32)
    return np.where(abs(nearest.astype(np.float64)) > abs(wide(a)), np.nextafter(nearest, 0), nearest)


def nibbles(codes: np.ndarray) -> np.ndarray:
    return (codes[::2] & 15 | codes[1::2] << 4).astype(np.uint8)


def quotient(a: np.ndarray, b: Any) -> np.ndarray:
    return abs(a) // abs(b) * np.sign(a) * np.sign(b)


CASES = [
    *(into_c(t, "Add(c, a, b, all)", np.add) for t in ("float", "half", "bfloat16_t", "int8_t", "uint64_t")),
    into_c("float", "Sub(c, a, b, some)", lambda a, b: first(a - b)),
    into_c(
        "int16_t",
        "Move(c, b); Max<T, MaskMergeMode::MERGING>(c, a, b, some)",
        lambda a, b: first(np.maximum(a, b), b),
    ),
    into_c("uint64_t", "Min(c, a, b, all)", np.minimum),
    into_c("int32_t", "Mul(c, a, b, all)", np.multiply),
    into_c("int32_t", "ShiftRights(b, b, 20, all); Div(c, a, b, all)", lambda a, b: quotient(a, b >> 20)),
    into_c("half", "Div(c, a, b, all)", np.divide),
    into_c("complex64", "Mul(c, a, b, all)", np.multiply, relative=1e-6),
    into_c("float", "Exp(c, a, all)", lambda a, _: np.exp(wide(a)), relative=2e-7),
    into_c("float", "Abs(a, a, all); Sqrt(c, a, all)", lambda a, _: np.sqrt(abs(a))),
    into_c("half", "Abs(a, a, all); Log10(c, a, all)", lambda a, _: np.log10(abs(wide(a))), relative=1e-3),
    into_c(
        "float",
        "Exp(c, a, all)",
        lambda a, _: np.where(a < -87.34, 0, np.exp(wide(a))),
        relative=2e-7,
        scale=30.0,
    ),
    into_c("float", "Duplicate(a, -100); Exp(c, a, all)", lambda a, _: 0 * a),
    into_c(
        "float",
        "static constexpr ExpSpecificMode mode{MaskMergeMode::ZEROING, ExpAlgo::PRECISION_1ULP_FTZ_FALSE}; "
        "Duplicate(a, -100); Exp<T, &mode>(c, a, all)",
        lambda a, _: np.exp(0 * wide(a) - 100),
    ),
    into_c("float", "Move(c, a); MulAddDst(c, a, b, all)", lambda a, b: wide(a) * b + a),
    into_c("half", "Move(c, a); FusedMulDstAdd(c, b, b, all)", lambda a, b: wide(a) * b + b),
    into_c("int64_t", "Move(c, b); Axpy(c, a, 3, all)", lambda a, b: 3 * a + b),
    into_c("half", "LeakyRelu(c, a, 0.25f, all)", lambda a, _: np.where(a > 0, a, a / 4)),
    into_c("float", "AbsSub(c, a, b, all)", lambda a, b: abs(a - b)),
    into_c(
        "half",
        "Muls(c, a, 30000, all)",
        lambda a, _: np.clip(wide(a) * 30000, -65504, 65504),
        control=CONTROL_DECIDES,
    ),
    into_c(
        "int16_t",
        "Add(c, a, b, all)",
        lambda a, b: np.clip(wide(a) + b, -32768, 32767),
        control=SATURATES_INTEGERS,
    ),
    into_c("uint16_t", "Not(c, a, all); Xor(c, c, b, some)", lambda a, b: first(~a ^ b)),
    into_c(
        "uint32_t",
        "RegTensor<int32_t> n; Arange(n, 0); ShiftLeft(c, a, n, all)",
        lambda a, _: a << np.arange(64, dtype=np.uint32),
    ),
    into_c("int32_t", "Mull(a, c, a, b, all)", lambda a, b: wide(a) * b >> 32),
    into_c("uint32_t", "Sub(m, c, a, b, all); AddC(m, c, a, a, m, all)", lambda a, b: a + a + (a >= b)),
    into_c("float", "Truncate<T, RoundMode::CAST_FLOOR>(c, a, all)", lambda a, _: np.floor(a)),
    into_c(
        "half",
        "Compare<T, CMPMODE::GE>(m, a, b, some); Select(c, a, b, m)",
        lambda a, b: first(np.maximum(a, b), b),
    ),
    into_c(
        "uint64_t",
        "CompareScalar<T, CMPMODE::LT>(m, a, 1ull << 63, all); Select(c, a, b, m)",
        lambda a, b: np.where(a < 2**63, a, b),
    ),
    into_c(
        "float",
        "Duplicate(c, NAN); Compare<T, CMPMODE::NE>(m, c, c, all); Select(c, a, b, m)",
        lambda a, _: a,
    ),
    into_c("half", "Duplicate(c, a, some)", lambda a, _: first(np.full_like(a, a[0]))),
    into_c("int8_t", "Arange<T, IndexOrder::DECREASE_ORDER>(c, 5)", lambda *_: np.arange(260, 4, -1)),
    into_c("half", "Reduce<ReduceType::SUM>(c, a, some)", lambda a, _: tree_sum(first(a))),
    into_c("float", "ReduceDataBlock<ReduceType::MIN>(c, a, all)", lambda a, _: a.reshape(8, 8).min(1)),
    into_c("float", "PairReduceElem(c, a, all)", lambda a, _: tree_sum(a, 32)),
    Case("float", "ReduceMax(c, a, some);" + STORE, lambda a, _: with_index(a, a[:SOME].argmax())),
    Case("int16_t", "ReduceMin(c, a, all);" + STORE, lambda a, _: with_index(a, a.argmin())),
    Case(
        "int16_t",
        "RegTensor<int32_t> d; Reduce(d, a, all); c = RegTensor<T>(d);" + STORE,
        lambda a, _: np.int32([a.sum()]),
    ),
    into_c("int16_t", "Interleave(a, c, a, b)", lambda a, b: np.c_[a, b].ravel()[128:]),
    into_c("float", "DeInterleave(a, c, a, b)", lambda a, b: np.r_[a, b][1::2]),
    into_c("uint16_t", "Gather(c, a, b)", lambda a, b: a[b % 128]),
    into_c("int32_t", "Compares<T, CMPMODE::GT>(m, a, 0, all); Squeeze(c, b, m)", lambda a, b: b[a > 0]),
    into_c(
        "int32_t",
        "Compares<T, CMPMODE::GT>(m, a, 0, all); Unsqueeze(c, m)",
        lambda a, _: np.cumsum(a > 0) - (a > 0),
    ),
    into_c(
        "uint16_t",
        "Pack<T, uint32_t, HighLowPart::HIGHEST>(c, (RegTensor<uint32_t>&)a)",
        lambda a, _: np.r_[np.zeros(64), a[::2]],
    ),
    into_c(
        "int16_t",
        "UnPack<T, int8_t, HighLowPart::HIGHEST>(c, (RegTensor<int8_t>&)a)",
        lambda a, _: a.view(np.int8)[128:],
    ),
    into_c(
        "uint16_t",
        "Move(c, b); asc_cumulative_histogram_bin1(c, vector_uint8_t(a), asc_create_mask_b8(PAT_ALL))",
        lambda a, b: b + np.bincount(a.view(np.uint8), minlength=256).cumsum()[128:],
    ),
    on_pairs("int64_t", "Div(p, p, q, m)", lambda x: quotient(x, 7)),
    on_pairs("complex64", "Add(p, p, q, m)", lambda x: x + np.complex64(7)),
    on_pairs("uint64_t", "Duplicate((RegTensor<uint32_t>&)p.reg[1], 0)", lambda x: x & 0xFFFFFFFF),
    cast(
        "half", "float", "ONE NO_SAT CAST_RINT", lambda a: spread(first(a.astype(np.float16)), 1, 2), "some"
    ),
    cast("float", "half", "ONE UNKNOWN UNKNOWN", lambda a: first(a)[1::2].astype(np.float32), "some"),
    cast("bfloat16_t", "float", "ZERO NO_SAT CAST_TRUNC", lambda a: a.view(np.uint32) >> 16),
    cast(
        "int8_t",
        "half",
        "ZERO SAT CAST_CEIL",
        lambda a: spread(np.clip(np.ceil(a), -128, 127).astype(np.int8), 0, 2),
        scale=100,
    ),
    cast("uint8_t", "int32_t", "TWO NO_SAT UNKNOWN", lambda a: spread(a.astype(np.uint8), 2, 4)),
    cast(
        "uint8_t",
        "int32_t",
        "TWO NO_SAT UNKNOWN",
        lambda a: spread(a.clip(0, 255).astype(np.uint8), 2, 4),
        control=CONTROL_DECIDES,
    ),
    cast("float", "int32_t", "UNKNOWN UNKNOWN CAST_TRUNC", toward_zero),
    cast("int64_t", "float", "ONE SAT CAST_RINT", lambda a: np.rint(a[1::2]).astype(np.int64), scale=1e12),
    cast(
        "fp8_e4m3fn_t",
        "float",
        "THREE SAT CAST_RINT",
        lambda a: spread(a.clip(-448, 448).astype(ml_dtypes.float8_e4m3fn), 3, 4),
        scale=300,
    ),
    cast("float", "fp8_e5m2_t", "TWO UNKNOWN UNKNOWN", lambda a: a[2::4].astype(np.float32)),
    cast("fp8_e8m0_t", "bfloat16_t", "ZERO UNKNOWN UNKNOWN", lambda a: a.view(np.uint16) >> 7 & 0xFF),
    cast(
        "fp4x2_e2m1_t",
        "bfloat16_t",
        "ONE UNKNOWN CAST_RINT",
        lambda a: spread(nibbles(a.astype(ml_dtypes.float4_e2m1fn).view(np.uint8)), 1, 4),
    ),
    cast(
        "int4x2_t",
        "half",
        "ZERO SAT CAST_RINT",
        lambda a: spread(nibbles(np.rint(a).clip(-8, 7).astype(np.int8)), 0, 4),
    ),
    Case(
        "int8_t",
        "vector_half d; asc_int4x22half_v2(d, vector_int4x2_t(a), all); asc_storealign((half*)z, d, all);",
        lambda a, _: np.c_[a[1::4] << 4 >> 4, a[1::4] >> 4].ravel().astype(np.float16),
    ),
    Case(
        "half",
        "vector_float d; asc_exp_sub_v2(d, a, b, all); asc_storealign((float*)z, d, all);",
        lambda a, b: np.exp(wide(a) - b)[1::2].astype(np.float32),
        relative=2e-6,
    ),
    Case(
        "float",
        "vector_half d; asc_muls(d, a, 3.0f, all); asc_storealign_pack(z, vector_float(d), all);",
        lambda a, _: (3 * a).astype(np.float16),
    ),
]
PRICED = on_pairs("int64_t", "Max<T, MaskMergeMode::MERGING>(p, p, q, m)", lambda x: np.maximum(x, 7))
RIG = RegisterRig((case.type, case.body) for case in [*CASES, PRICED])


def inputs_for(case: Case) -> np.ndarray:
    dtype = np.dtype(DTYPES[case.type])
    generator = np.random.default_rng(1)
    if dtype.kind in "iu":
        return np.frombuffer(generator.bytes(512), dtype)
    if dtype.kind == "c":
        return generator.normal(size=128).astype(np.float32).view(dtype)
    return generator.normal(0, case.scale, 512 // dtype.itemsize).astype(dtype)


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.type} {case.body[-90:]}")
def test_values(case: Case) -> None:
    data = inputs_for(case)
    with np.errstate(all="ignore"):
        expected = case.expected(*np.split(data, 2))
    assert_starts_with(RIG.run(case, data, case.control), expected, case.relative)


def test_a_pair_and_a_merge_reach_the_recorder() -> None:
    steps = RIG.run(PRICED, inputs_for(PRICED)).program.register_steps
    on_two = [RegisterOp(op).name for op in steps["op"][steps["registers"] == 2]]
    assert on_two == ["VLD", "VBR", "VMAX", "VMOV", "VST"]
