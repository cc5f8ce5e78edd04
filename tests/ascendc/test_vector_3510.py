"""The types and calls that dav-3510 adds to the basic vector API, against NumPy."""

import en_dtypes
import ml_dtypes
import numpy as np
import pytest
from kernels import compile_program
from vector_rig import DTYPES, Case, Rig, W, X, Y, Z, assert_same, random_case

from npulens.checker import check_program
from npulens.chips import load_chip
from npulens.errors import InputError
from npulens.program import Kind
from npulens.sim import schedule_program

SOC = "Ascend950PR_9589"
COUNT = 602
TYPES = DTYPES | {
    "uint64_t": np.uint64,
    "double": np.float64,
    "complex64": np.complex64,
    "fp8_e4m3fn_t": ml_dtypes.float8_e4m3fn,
    "fp8_e5m2_t": ml_dtypes.float8_e5m2,
    "hifloat8_t": en_dtypes.hifloat8,
}
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def quotient(a, b):
    exact = [
        abs(x) // abs(y) * (-1 if (x < 0) != (y < 0) else 1) if y else -1
        for x, y in zip(a.tolist(), b.tolist(), strict=True)
    ]
    return np.array([each % 2**64 for each in exact], np.uint64).astype(a.dtype)


def shifted_right(a, b):
    bits = 8 * a.itemsize
    return np.array(
        [x >> (y if 0 <= y < bits else bits) for x, y in zip(a.tolist(), b.tolist(), strict=True)], a.dtype
    )


# The call, with T for its type; the types; and what it gives for X, Y and the old Z.
ELEMENTWISE = {
    "Add(Z(T), X(T), Y(T), N)": ("int8_t uint16_t uint32_t int64_t bfloat16_t", lambda x, y, z: x + y),
    "Sub(Z(T), X(T), Y(T), N)": ("uint8_t uint64_t", lambda x, y, z: x - y),
    "Mul(Z(T), X(T), Y(T), N)": ("uint32_t uint64_t int64_t bfloat16_t", lambda x, y, z: x * y),
    "Div(Z(T), X(T), Y(T), N)": ("int16_t uint32_t int64_t", lambda x, y, z: quotient(x, y)),
    "Max(Z(T), X(T), Y(T), N)": ("int8_t uint32_t uint64_t", lambda x, y, z: np.maximum(x, y)),
    "And(Z(T), X(T), Y(T), N)": ("int8_t int32_t uint64_t", lambda x, y, z: x & y),
    "Abs(Z(T), X(T), N)": ("int8_t int32_t", lambda x, y, z: np.abs(x)),
    "Neg(Z(T), X(T), N)": ("int8_t int64_t half float", lambda x, y, z: -x),
    "Not(Z(T), X(T), N)": ("uint8_t float", lambda x, y, z: (~x.view(np.uint8)).view(x.dtype)),
    "MulAddDst(Z(T), X(T), Y(T), N)": ("int64_t", lambda x, y, z: x * y + z),
    "MulAddRelu(Z(T), X(T), Y(T), N)": ("int64_t", lambda x, y, z: np.maximum(x * z + y, 0)),
    "AbsSub(Z(T), X(T), Y(T), N)": ("half float", lambda x, y, z: np.abs(x - y)),
    "Prelu(Z(T), X(T), Y(T), N)": ("float", lambda x, y, z: np.where(np.signbit(x), x * y, x)),
    "Truncate<T, RoundMode::CAST_FLOOR>(Z(T), X(T), N)": ("half bfloat16_t", lambda x, y, z: np.floor(x)),
    "ShiftRight(Z(T), X(T), Y(T), N)": ("int8_t int32_t", lambda x, y, z: shifted_right(x, y)),
    "ShiftLeft(Z(T), X(T), 5, N)": ("uint8_t uint64_t", lambda x, y, z: x << 5),
    "ShiftLeft(Z(T), X(T), 40, N)": ("int16_t", lambda x, y, z: 0 * x),
    "Subs(Z(T), X(T), 3, N)": ("half int32_t", lambda x, y, z: x - 3),
    "Subs(Z(T), 3, X(T), N)": ("half int32_t", lambda x, y, z: 3 - x),
    "Adds(Z(T), X(T), Y(T)[7], N)": ("int8_t float", lambda x, y, z: x + y[7]),
    "Subs<BinaryDefaultType, true, kLeft>(Z(T), Y(T)[1], X(T), N)": ("int64_t", lambda x, y, z: y[1] - x),
    "Ors(Z(T), X(T), 0x101, N)": ("uint16_t", lambda x, y, z: x | 0x101),
    "Copy(Z(T), X(T), N)": ("int8_t int64_t", lambda x, y, z: x),
    "Duplicate(Z(T), Y(T)[3], N)": ("uint8_t half int64_t", lambda x, y, z: np.full_like(x, y[3])),
    "CreateVecIndex(Z(T), -5, N)": (
        "int8_t int64_t float",
        lambda x, y, z: np.arange(-5, COUNT - 5).astype(x.dtype),
    ),
    "Select(Z(T), W(uint8_t), X(T), Y(T), SELMODE::VSEL_TENSOR_TENSOR_MODE, N)": (
        "int8_t uint64_t",
        lambda x, y, z: np.where(filler_bits(), x, y),
    ),
    "Select(Z(T), W(uint8_t), 9, X(T), SELMODE::VSEL_TENSOR_SCALAR_MODE, N)": (
        "int32_t",
        lambda x, y, z: np.where(filler_bits(), 9, x),
    ),
    "NumericLimits<T>::Lowest(Z(T), N)": (
        "half bfloat16_t",
        lambda x, y, z: np.full_like(x, ml_dtypes.finfo(x.dtype).min),
    ),
    "NumericLimits<T>::Max(Z(T), N)": (
        "int8_t uint32_t",
        lambda x, y, z: np.full_like(x, np.iinfo(x.dtype).max),
    ),
}
CASTS = [
    ("fp8_e4m3fn_t", "float", "RINT"),
    ("fp8_e5m2_t", "float", "RINT"),
    ("hifloat8_t", "float", "ROUND"),
    ("float", "fp8_e4m3fn_t", "NONE"),
    ("half", "hifloat8_t", "NONE"),
    ("bfloat16_t", "half", "RINT"),
    ("half", "bfloat16_t", "RINT"),
    ("float", "double", "RINT"),
    ("double", "int64_t", "RINT"),
    ("int32_t", "int8_t", "NONE"),
    ("uint8_t", "int32_t", "NONE"),
    ("int16_t", "uint32_t", "NONE"),
]
COMPARED = ["int8_t", "uint32_t", "int64_t", "bfloat16_t"]
MOVED = ["uint8_t", "half", "int64_t"]
REDUCED = ["int16_t", "uint64_t", "float"]
SATURATED = "SetCtrlSpr<48, 48>(0); {}; SetCtrlSpr<48, 48>(1)"


def filler_bits():
    return np.unpackbits(Case("").before[W], bitorder="little")[:COUNT].astype(bool)


def typed(code, kind):
    return f"using T = {kind}; constexpr int N = {COUNT}; static constexpr BinaryConfig kLeft{{0}}; {code}"


RIG = Rig(
    {
        **{
            f"{call} {kind}": typed(call, kind)
            for call, (kinds, _) in ELEMENTWISE.items()
            for kind in kinds.split()
        },
        **{
            f"{to}({start})": f"Cast(Z({to}), X({start}), RoundMode::CAST_{mode}, {COUNT})"
            for to, start, mode in CASTS
        },
        **{
            f"compare {kind}": typed("Compare(Z(uint8_t), X(T), Y(T), CMPMODE::LT, N)", kind)
            for kind in COMPARED
        },
        **{
            f"compares {kind}": typed("Compares(Z(uint8_t), 4, X(T), CMPMODE::LT, N)", kind)
            for kind in COMPARED
        },
        **{f"interleave {kind}": typed("Interleave(Z(T), W(T), X(T), Y(T), N)", kind) for kind in MOVED},
        **{f"deinterleave {kind}": typed("DeInterleave(Z(T), W(T), X(T), N)", kind) for kind in MOVED},
        **{f"scatter {kind}": typed("Scatter(Z(T), X(T), Y(uint32_t), 0, N)", kind) for kind in MOVED},
        **{f"gather {kind}": typed("Gather(Z(T), X(T), Y(uint32_t), 0, N)", kind) for kind in MOVED},
        **{f"max {kind}": typed("ReduceMax(Z(T), X(T), X(T), N, true)", kind) for kind in REDUCED},
        "sum": typed("ReduceSum(Z(T), X(T), X(T), N)", "int64_t"),
        "repeat sums": "ReduceRepeat<ReduceType::SUM>(Z(int32_t), X(int16_t), 100, 4, 1, 1, 8)",
        "mull": typed("Mull(Z(T), W(T), X(T), Y(T), N)", "int32_t"),
        "exp sub": typed("ExpSub(Z(float), X(T), Y(T), N)", "half"),
        "muls cast": "MulsCast(Z(half), 0.5f, X(float), 4)",
        "complex": typed("Div(Z(T), X(T), Y(T), N); Abs(W(float), X(T), N)", "complex64"),
        "fp4": "Cast(Z(fp4x2_e2m1_t), X(bfloat16_t), RoundMode::CAST_RINT, 256);"
        "Cast(W(bfloat16_t), Z(fp4x2_e2m1_t), RoundMode::CAST_NONE, 256)",
        "saturated fp8": SATURATED.format("Cast(Z(fp8_e4m3fn_t), X(float), RoundMode::CAST_RINT, 4)"),
        "saturated half": SATURATED.format("Muls(Z(half), X(half), 2, 2)"),
        "saturated ints": "SetCtrlSpr<53, 53>(1); Add(Z(uint8_t), X(uint8_t), X(uint8_t), 2);"
        "ResetCtrlSpr<53, 53>()",
        "subnormals": "static constexpr SqrtConfig kExact{SqrtAlgo::PRECISION_0ULP_FTZ_FALSE};"
        "Sqrt(Z(float), X(float), 1); Sqrt<float, kExact>(W(float), X(float), 1)",
        "no such cast": "Cast(Z(fp8_e5m2_t), X(float), RoundMode::CAST_FLOOR, 8)",
    },
    SOC,
)


def case_of(name, *kinds):
    return random_case(np.random.default_rng(len(name)), name, (), *(TYPES[kind] for kind in kinds))


def sources(case, *kinds):
    return [case.values(area, TYPES[kind])[:COUNT] for area, kind in zip((X, Y, Z), kinds, strict=False)]


def with_results(case, results):
    values = case.values(Z, results.dtype)
    values[: len(results)] = results
    return case, values


def image_of(case):
    return RIG.images([case])[0]


def test_elementwise_calls():
    expectations = []
    for call, (kinds, oracle) in ELEMENTWISE.items():
        for kind in kinds.split():
            case = case_of(f"{call} {kind}", kind, kind, kind)
            expectations.append(
                with_results(case, oracle(*sources(case, kind, kind, kind)).astype(TYPES[kind]))
            )
    RIG.check(expectations)


def test_every_call_has_a_price_and_needs_no_barrier():
    names = [name for name in RIG.names if not name.startswith(("scatter", "gather", "no such"))]
    program, chip = RIG.launch([Case(name) for name in names]).program, load_chip(SOC)
    assert schedule_program(program, chip).duration_us > 0
    assert not [each for each in check_program(program, chip) if each.rule != "redundant-sync"]


def test_a_repeat_holds_256_bytes_of_any_type():
    program = RIG.launch(
        [Case("Add(Z(T), X(T), Y(T), N) int8_t"), Case("Add(Z(T), X(T), Y(T), N) int64_t")]
    ).program
    assert program.instructions["count"][program.kinds() == Kind.VECTOR].tolist() == [3, 19]


def test_casts():
    expectations = []
    for to, start, _ in CASTS:
        case = Case(f"{to}({start})")
        drawn = "uint8_t" if np.dtype(TYPES[start]).itemsize == 1 else start
        case.before[X] = case_of(case.call, drawn, drawn).before[X]
        values = case.values(X, TYPES[start])[:COUNT]
        if np.dtype(TYPES[to]).kind in "iu":
            values = values.astype(np.int64).clip(np.iinfo(TYPES[to]).min, np.iinfo(TYPES[to]).max)
        elif values.itemsize < 4:
            values = values.astype(np.float32)
        expectations.append(with_results(case, values.astype(TYPES[to])))
    RIG.check(expectations)


def test_fp4_packs_two_elements_into_a_byte():
    values = np.linspace(-7, 7, 256).astype(ml_dtypes.bfloat16)
    image = image_of(Case("fp4").fill(X, values))
    rounded = values.astype(np.float32).astype(ml_dtypes.float4_e2m1fn)
    assert (image[Z][:128] == rounded.view(np.uint8)[::2] | rounded.view(np.uint8)[1::2] << 4).all()
    assert (image[W].view(ml_dtypes.bfloat16)[:256].astype(np.float32) == rounded.astype(np.float32)).all()


@pytest.mark.parametrize(
    ("call", "given", "expected"),
    [
        (
            "saturated fp8",
            np.float32([1e9, -np.inf, np.nan, 3]),
            np.float32([448, -448, 0, 3]).astype(ml_dtypes.float8_e4m3fn),
        ),
        ("saturated half", np.float16([60000, 1]), np.float16([65504, 2])),
        ("saturated ints", np.uint8([200, 100]), np.uint8([255, 200])),
        ("muls cast", np.float32([4098, -4098, 3, 1]), np.float16([2050, -2050, 1.5, 0.5])),
    ],
)
def test_saturation_and_ties(call, given, expected):
    RIG.check([with_results(Case(call).fill(X, given), expected)])


def test_subnormals_are_zero_unless_a_config_keeps_them():
    image = image_of(Case("subnormals").fill(X, np.float32([2**-140]))).view(np.float32)
    assert (image[Z][0], image[W][0]) == (0, 2**-70)


@pytest.mark.parametrize("kind", COMPARED)
def test_comparisons_cover_the_whole_count(kind):
    pair, single = (case_of(f"{call} {kind}", kind, kind, kind) for call in ("compare", "compares"))
    RIG.check(
        [
            with_results(pair, np.packbits(np.less(*sources(pair, kind, kind)), bitorder="little")),
            with_results(single, np.packbits(sources(single, kind)[0] > 4, bitorder="little")),
        ]
    )


@pytest.mark.parametrize("kind", MOVED)
def test_moves(kind):
    cases = [
        case_of(f"{call} {kind}", kind, kind, kind)
        for call in ("interleave", "deinterleave", "scatter", "gather")
    ]
    places = np.random.default_rng(0).permutation(COUNT)
    for case in cases[2:]:
        case.fill(Y, (places * np.dtype(TYPES[kind]).itemsize).astype(np.uint32))
    woven, split, scattered, gathered = RIG.images(cases).view(TYPES[kind])[..., :COUNT]
    assert_same(np.r_[woven[Z], woven[W]], np.c_[woven[X], woven[Y]].ravel(), "Interleave")
    assert_same(np.c_[split[Z], split[W]].ravel()[:COUNT], split[X], "DeInterleave")
    assert_same(scattered[Z][places], scattered[X], "Scatter")
    assert_same(gathered[Z], gathered[X][places], "Gather")


@pytest.mark.parametrize("kind", REDUCED)
def test_an_extreme_needs_no_space_to_work_in(kind):
    values = np.random.default_rng(1).permutation(COUNT).astype(TYPES[kind])
    results = np.array([COUNT - 1, 0], values.dtype)
    results.view(f"u{values.itemsize}")[1] = values.argmax()
    RIG.check([with_results(Case(f"max {kind}").fill(X, values), results)])


def test_sums_of_integers():
    whole, rows = case_of("sum", "int64_t", "int64_t"), case_of("repeat sums", "int32_t", "int16_t")
    sums = rows.values(X, np.int16).reshape(-1, 128)[:4, :100].sum(axis=1, dtype=np.int32)
    RIG.check(
        [with_results(whole, sources(whole, "int64_t")[0].sum(keepdims=True)), with_results(rows, sums)]
    )


def test_a_long_product_has_both_halves():
    image = image_of(case_of("mull", "int32_t", "int32_t", "int32_t")).view(np.int32)[:, :COUNT]
    assert (np.c_[image[Z], image[W]].view(np.int64).ravel() == image[X].astype(np.int64) * image[Y]).all()


def test_exp_sub_works_in_float():
    x, y = np.random.default_rng(2).normal(0, 4, (2, COUNT)).astype(np.float16)
    expected = np.exp((x.astype(np.float32) - y).astype(np.float64)).astype(np.float32)
    RIG.check([with_results(Case("exp sub").fill(X, x).fill(Y, y), expected)], ulps=1)


def test_complex_numbers():
    x, y = np.random.default_rng(3).normal(0, 4, (2, 2 * COUNT)).astype(np.float32).view(np.complex64)
    image = image_of(Case("complex").fill(X, x).fill(Y, y))
    np.testing.assert_allclose(image[Z].view(np.complex64)[:COUNT], x / y, rtol=1e-6)
    np.testing.assert_allclose(image[W].view(np.float32)[:COUNT], np.abs(x), rtol=1e-6)


def test_a_cast_names_the_mode_that_it_has():
    assert RIG.fault("no such cast")[1].endswith("no mode CAST_FLOOR on dav-3510. Use CAST_RINT.")


def test_on_another_architecture_a_call_says_which_has_it():
    source = """__global__ __vector__ void run(AscendC::LocalTensor<float>* x) {
      AscendC::Prelu(x[0], x[1], x[2], 8);
      AscendC::Mutex::Lock<PIPE_V>(0);
      AscendC::Preloo(x[0]);
    }"""
    with pytest.raises(InputError) as raised:
        compile_program(source)
    for said in (
        "'Prelu' exists only on dav-3510",
        "'Mutex' exists only on dav-3510",
        "'Preloo' is not supported",
    ):
        assert said in str(raised.value)


def test_gather_mask_takes_no_type_of_8_bytes():
    source = """__global__ __vector__ void run(AscendC::LocalTensor<int64_t>* x, uint64_t* kept) {
      AscendC::GatherMask(x[0], x[1], 1, false, 0, {1, 1, 8, 0}, *kept);
    }"""
    with pytest.raises(InputError, match="GatherMask takes types of up to 4 bytes"):
        compile_program(source, ["--npu-arch=dav-3510"])
