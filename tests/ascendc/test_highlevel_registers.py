"""The high-level calls of dav-3510, which run as vector functions. No call here is given temporary space."""

import en_dtypes
import ml_dtypes
import numpy as np
import pytest
from formula_rig import Case, Gives, Rig
from ml_dtypes import bfloat16
from scipy import special

from npulens.program import Opcode

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

INTEGERS = {"int8_t": np.int8, "uint16_t": np.uint16, "int32_t": np.int32, "int64_t": np.int64}
TYPES = {**INTEGERS, "bfloat16_t": bfloat16, "float": np.float32}
SHAPE = "const uint32_t shape[] = {p[0], p[1], p[2]};"
OF_EACH_TYPE = {
    "choose": """Clamp(A(0), A(3), 2, A(4), p[0]); Where(A(1), A(3), 7, AS(bool, 5), p[0]);
        LogicalXor(AS(bool, 2), A(3), A(4), p[0])""",
    "reduce": f"""{SHAPE}
        ReduceMax<T, Pattern::Reduce::AR>(A(0), A(2), tmp(0), shape, p[2]);
        ReduceMin<T, Pattern::Reduce::RA>(A(1), A(2), tmp(0), shape, p[2])""",
    "broadcast": """const uint32_t to[] = {3, 5, 70}, from[] = {p[0], p[1], p[2]}; BroadcastTiling tiling;
        GetBroadcastTilingInfo<T>(3, to, from, false, tiling); Broadcast(A(0), A(1), to, from, &tiling)""",
    "sort": "Sort(A(0), AS(uint32_t, 1), A(2), p[0])",
}
CALLS = {
    **{f"{name} {kind}": code for name, code in OF_EACH_TYPE.items() for kind in TYPES},
    "mean float": f"{SHAPE} ReduceMean<T, Pattern::Reduce::AR>(A(0), A(1), tmp(0), shape, false)",
    "bits int64_t": """BitwiseAnd(A(0), A(3), A(4), p[0]); BitwiseNot(A(1), A(3), p[0]);
        LogicalOrs(AS(bool, 2), A(3), A(4), p[0]); Arange(A(5), 1ll << 40, -3, p[0])""",
    "classes half": "IsFinite(A(0), A(3), p[0]); IsNan(AS(bool, 1), A(3), p[0]); IsInf(A(2), A(3), p[0])",
    "maths float": """Fma(A(0), A(4), A(5), A(4), p[0]); Hypot(A(1), A(4), A(5), p[0]);
        Rint(A(2), A(4), p[0]);
        static constexpr FmodConfig exact{FmodAlgo::ITERATION_COMPENSATION};
        Fmod<T, false, exact>(A(3), A(4), A(5), p[0])""",
    "angles float": """SinCos(A(0), A(1), A(3), p[0]);
        static constexpr TanhConfig near_zero{TanhAlgo::SUBSECTION_COMPENSATION};
        Tanh<T, false, near_zero>(A(2), A(3), p[0])""",
    "algorithms float": """static constexpr AtanConfig fitted{AtanAlgo::POLYNOMIAL_APPROXIMATION};
        static constexpr ErfConfig pieces{ErfAlgo::SUBSECTION_POLYNOMIAL_APPROXIMATION};
        static constexpr PowerConfig doubled{PowerAlgo::DOUBLE_FLOAT_TECH};
        Atan<T, false, fitted>(A(0), A(3), p[0]); Erf<T, false, pieces>(A(1), A(3), p[0]);
        Power<T, false, doubled>(A(2), A(4), A(5), p[0])""",
    "transposed half": """static constexpr AscendAntiQuantConfig config{false, true};
        static constexpr auto policy = AscendAntiQuantPolicy::PER_GROUP;
        AscendAntiQuant<T, int8_t, T, config, policy>(
            A(0), AS(int8_t, 1), A(2), A(2), {p[0], p[1], p[0] * p[1], 32})""",
    "four-bit half": """AscendAntiQuant<fp4x2_e2m1_t, T, true>(
        A(0), AS(fp4x2_e2m1_t, 1), AS(fp8_e8m0_t, 2), p[1])""",
    "finished float": """static constexpr TopKConfig config;
        TopK<T, false, true, false, TopKMode::TOPK_NORMAL, config>(
            A(0), AS(int32_t, 1), A(2), {}, AS(bool, 3), 8, {}, {2, 32, 32})""",
    "configured float": """static constexpr SoftmaxConfig config{true, 2, 13};
        SoftMax<T, false, false, config>(A(0), A(1), tmp(0), {}, {2, 16})""",
    "power uint8_t": "Power(A(0), A(1), 3, p[0])",
    "softmax half": "SoftMax<T>(A(0), A(1), A(2), A(3), tmp(0), {}, {p[0], p[1], p[0], p[2]})",
    "random uint32_t": "PhiloxRandom<10>(A(0), {p[0], p[1]}, {p[2], p[3], p[4], p[5]}, {p[6], 3, 100})",
    "tokens int8_t": """static constexpr QuantizeConfig down{QuantizePolicy::PER_TOKEN, true,
            RoundMode::CAST_FLOOR};
        Quantize<down>(A(0), AS(float, 1), AS(float, 2), 0.25f, {p[0], p[1]})""",
    "groups fp8_e4m3fn_t": """static constexpr AscendQuantConfig config{true, 0};
        static constexpr auto policy = AscendQuantPolicy::PER_GROUP;
        AscendQuant<T, half, half, false, config, policy>(
            A(0), AS(half, 1), AS(half, 2), AS(half, 3), {p[0], p[1], p[0] * p[1], 32})""",
    "round-trip fp4x2_e2m1_t": """static constexpr QuantizeConfig in{QuantizePolicy::PER_GROUP, false};
        static constexpr AntiQuantizeConfig out{AntiQuantizePolicy::PER_GROUP, false};
        const auto narrow = tmp(p[0] * p[1] / 2).ReinterpretCast<T>();
        Quantize<in>(narrow, AS(half, 1), AS(half, 2), 0, {p[0], p[1], 32});
        AntiQuantize<out>(AS(half, 0), narrow, AS(fp8_e8m0_t, 3), 0, {p[0], p[1], 32})""",
    "channels half": """static constexpr DequantizeConfig config{DequantizePolicy::PER_CHANNEL};
        Dequantize<config>(A(0), AS(int32_t, 1), AS(uint64_t, 2), 0, {p[0], p[1]})""",
    "weights half": "AscendAntiQuant<hifloat8_t, T, true>(A(0), AS(hifloat8_t, 1), A(2), A(3), p[1])",
    "permute int8_t": """ConfusionTransposeTiling tiling;
        GetTransposeTilingInfo(TensorShape({p[0], p[1], p[2]}), 0, 1, p[3], tiling);
        Transpose(A(0), A(1), TransposeType(p[3]), tiling)""",
    "smallest int32_t": """static constexpr TopKConfig config{TopKAlgo::RADIX_SELECT, TopKOrder::SMALLEST};
        GetTopKMaxMinTmpSize(96, 3, 8, false, false, TopKMode::TOPK_NORMAL, false, ge::DT_INT32,
                             config, most, least);
        TopK<T, false, false, false, TopKMode::TOPK_NORMAL, config>(
            A(0), A(1), A(2), {}, {}, tmp(least), 8, {}, {3, 96, 90})""",
}
RIG = Rig(CALLS, soc="Ascend950PR_9589")
COUNT = 333


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def numbers(rng, dtype, shape):
    """Over an integer's whole range, and one in three is zero."""
    if dtype in INTEGERS.values():
        drawn = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)
    else:
        drawn = rng.normal(0, 9, shape).astype(dtype)
    return np.where(rng.random(shape) < 1 / 3, dtype(0), drawn)


def exactly(values):
    return Gives(values, values.dtype)


def test_clamp_where_and_logic_in_every_width(rng):
    cases = []
    for kind, dtype in TYPES.items():
        (x, y), flags = numbers(rng, dtype, (2, COUNT)), rng.random(COUNT) < 0.5
        results = [np.minimum(np.maximum(x, dtype(2)), y), np.where(flags, x, dtype(7)), (x != 0) ^ (y != 0)]
        cases.append(Case(f"choose {kind}", [*map(exactly, results), x, y, flags], [COUNT]))
    x, y = numbers(rng, np.int64, (2, COUNT))
    y[0] = 0
    sequence = exactly(2**40 - 3 * np.arange(COUNT))
    RIG.check([*cases, Case("bits int64_t", [*map(exactly, [x & y, ~x, x != 0]), x, y, sequence], [COUNT])])


def test_reductions_take_rows_padded_or_not(rng):
    cases = []
    for kind, dtype in TYPES.items():
        for shape in [(5, 7), (3, 256), (4, 301)]:
            x = numbers(rng, dtype, shape)
            cases.append(Case(f"reduce {kind}", [exactly(x.max(1)), exactly(x.min(0)), x], shape))
        padded = np.pad(x, [(0, 0), (0, -301 % (32 // x.itemsize))], constant_values=127)
        cases.append(Case(f"reduce {kind}", [exactly(x.max(1)), exactly(x.min(0)), padded], [*shape, True]))
    RIG.check(cases)


def test_broadcast_and_transpose_of_three_axes(rng):
    cases = []
    for kind, dtype in TYPES.items():
        for shape in [(3, 1, 70), (1, 5, 1), (3, 1, 1)]:
            x = numbers(rng, dtype, shape)
            cases.append(Case(f"broadcast {kind}", [exactly(np.broadcast_to(x, (3, 5, 70))), x], shape))
    x = numbers(rng, np.int8, (3, 70, 6))
    for kind, axes in {13: (0, 2, 1), 14: (1, 0, 2), 15: (2, 1, 0)}.items():
        cases.append(Case("permute int8_t", [exactly(x.transpose(axes)), x], [*x.shape, kind]))
    pairs = x[0].reshape(70, 3, 2).transpose(1, 0, 2)
    RIG.check([*cases, Case("permute int8_t", [exactly(pairs), x[0]], [1, 70, 6, 16])])


def test_sorting_is_stable_in_every_type(rng):
    cases = []
    for kind, dtype in TYPES.items():
        x = numbers(rng, dtype, COUNT)
        order = np.argsort(x, kind="stable")
        cases.append(Case(f"sort {kind}", [exactly(x[order]), Gives(order, np.uint32), x], [COUNT]))
    x = rng.integers(-(2**17), 2**17, (3, 96), np.int32)
    order = np.argsort(x[:, :90], kind="stable")[:, :8]
    RIG.check(
        [
            *cases,
            Case("smallest int32_t", [exactly(np.take_along_axis(x, order, 1)), Gives(order, np.int32), x]),
        ]
    )


def test_maths_over_the_whole_range_of_floats(rng):
    x = np.float32(rng.normal(size=COUNT) * 10.0 ** rng.integers(-6, 37, COUNT))
    y = np.float32(rng.uniform(1, 9, COUNT) * rng.choice([-1, 1], COUNT))
    a, b = x.astype(float), y.astype(float)
    halves, small = np.float16([0, -1, 65504, np.inf, -np.inf, np.nan, -np.nan]), np.arange(7, dtype=np.uint8)

    def floats(*results):
        return [Gives(each, np.float32) for each in results]

    classes = [np.float16(np.isfinite(halves)), np.isnan(halves), np.float16(np.isinf(halves))]
    RIG.check(
        [
            Case(
                "maths float",
                [*floats(a * b + a, np.hypot(a, b), np.rint(a), np.fmod(a, b)), x, y],
                [COUNT],
                tolerance={"rtol": 3e-7, "atol": 0},
            ),
            Case("angles float", [*floats(np.sin(a), np.cos(a), np.tanh(a)), x], [COUNT]),
            Case("classes half", [*map(exactly, classes), halves], [len(halves)]),
            Case("power uint8_t", [exactly(small**3), small], [len(small)]),
        ]
    )


def test_precise_algorithms_are_within_two_units_in_the_last_place(rng):
    count = 8000
    x = np.float32(rng.normal(size=count) * 10.0 ** rng.integers(-3, 2, count))
    bases = np.float32(np.exp(rng.uniform(-80, 80, count) / 10.0 ** rng.integers(0, 5, count)))
    exponents = np.float32(rng.uniform(-80, 80, count) / np.log(bases.astype(float)).clip(1e-3))
    exponents = np.where(bases < 1, np.float32(rng.uniform(-1, 1, count)), exponents)
    bases[:6], exponents[:6] = [0, np.inf, -2, -2, 2, 1], [2, -1, 3, 0.5, 200, np.inf]
    results = np.arctan(x.astype(float)), special.erf(x.astype(float)), bases.astype(float) ** exponents
    tensors = [*(Gives(each, np.float32) for each in results), x, bases, exponents]
    RIG.check([Case("algorithms float", tensors, [count], tolerance={"rtol": 2.4e-7, "atol": 0})])


def test_weights_in_groups_along_either_axis(rng):
    shape = rows, columns = 64, 128
    weights, scales = rng.integers(-99, 99, shape, np.int8), np.float16(rng.uniform(1, 2, (2, columns)))
    codes = rng.integers(0, 16, shape, np.uint8)
    powers = 2.0 ** rng.integers(-3, 4, (rows, columns // 32))
    four_bits = codes.view(ml_dtypes.float4_e2m1fn).astype(float) * powers.repeat(32, 1)
    packed = [codes[:, ::2] | codes[:, 1::2] << 4, powers.astype(ml_dtypes.float8_e8m0fnu)]
    down_columns = Gives(weights * scales.astype(float).repeat(32, 0), np.float16)
    RIG.check(
        [
            Case("transposed half", [down_columns, weights, scales], shape),
            Case("four-bit half", [Gives(four_bits, np.float16), *packed], shape),
        ]
    )


def test_a_config_keeps_finished_rows_and_gives_a_rows_length(rng):
    x = np.float32(rng.normal(size=(2, 32)))
    order = np.argsort(-x)[:, :8]
    best = [exactly(np.take_along_axis(x, order, 1)), exactly(np.int32([order[0], [32] * 8]))]
    rows = x[:, :16].copy()
    shares = Gives(np.exp(rows) / np.exp(rows[:, :13]).sum(1, keepdims=True), np.float32)
    RIG.check(
        [
            Case("finished float", [*best, x, np.array([False, True])]),
            Case("configured float", [shares, rows]),
        ]
    )


def test_softmax_is_one_vector_function(rng):
    x = np.float16(rng.normal(0, 3, (5, 208)))
    counted = x[:, :200].astype(float)
    most = counted.max(1, keepdims=True)
    total = np.exp(special.logsumexp(counted, 1, keepdims=True) - most)
    results = [np.exp(x - most) / total, total.repeat(16, 1), most.repeat(16, 1)]
    ran = RIG.check(
        [Case("softmax half", [*(Gives(each, np.float16) for each in results), x], [5, 208, 200])]
    )
    opcodes = ran.program.instructions["opcode"].tolist()
    assert opcodes.count(Opcode.SIMD_VF) == 1 and Opcode.VEXP not in opcodes


def philox(key, counter):
    a, b, c, d = (counter >> shift & 0xFFFFFFFF for shift in (0, 32, 64, 96))
    for turn in range(10):
        first, second = divmod(0xD2511F53 * a, 2**32), divmod(0xCD9E8D57 * c, 2**32)
        keys = [
            (word + turn * step) % 2**32 for word, step in zip(key, (0x9E3779B9, 0xBB67AE85), strict=True)
        ]
        a, b, c, d = second[0] ^ b ^ keys[0], second[1], first[0] ^ d ^ keys[1], first[1]
    return [a, b, c, d]


@pytest.mark.parametrize("stride", [100, 128])
def test_philox_carries_through_its_counter(stride):
    assert philox((0, 0), 0)[0] == 0x6627E8D5  # Random123's known answer.
    start = 2**96 - 30
    words = [philox((5, 6), start + row * stride // 4 + step) for row in range(3) for step in range(25)]
    RIG.check(
        [
            Case(
                "random uint32_t",
                [exactly(np.uint32(words))],
                [5, 6, 2**32 - 30, 2**32 - 1, 2**32 - 1, 0, stride],
            )
        ]
    )


def test_quantisation_by_each_policy(rng):
    shape = rows, columns = 40, 192
    x = np.float16(rng.normal(0, 20, shape))
    wide = np.float32(x)

    def factors(*shape):
        return np.float16(rng.uniform(0.5, 3, shape))

    by_row, by_column = np.float32(factors(rows, 1)), np.float32(factors(columns))
    tokens = np.floor(wide * by_row + 0.25).clip(-128, 127)
    scales, offsets = factors(2, 2, columns)
    groups = wide * scales.repeat(32, 0)[:rows] + offsets.repeat(32, 0)[:rows]
    powers = 2.0 ** rng.integers(2, 6, (rows, columns // 32))
    four_bits = (x / powers.repeat(32, 1)).astype(bfloat16).astype(ml_dtypes.float4_e2m1fn).astype(float)
    weights, sums = wide.astype(en_dtypes.hifloat8), np.int32(wide * 10)
    scale, offset = factors(2, rows, 1)
    tensors = {
        "tokens int8_t": [Gives(tokens, np.int8), wide, by_row],
        "groups fp8_e4m3fn_t": [Gives(groups, ml_dtypes.float8_e4m3fn), x, scales, offsets],
        "round-trip fp4x2_e2m1_t": [
            Gives(four_bits * powers.repeat(32, 1), np.float16),
            x,
            np.float16(1 / powers),
            powers.astype(ml_dtypes.float8_e8m0fnu),
        ],
        "channels half": [
            Gives(sums * by_column, np.float16),
            sums,
            np.uint64(by_column.view(np.uint32)) + 2**46,
        ],
        "weights half": [Gives((np.float32(weights) + offset) * scale, np.float16), weights, offset, scale],
    }
    program = RIG.check([Case(call, each, shape) for call, each in tensors.items()]).program
    assert {"Quantize", "AntiQuantize"} <= {stack.api for stack in program.stacks}


def test_a_broadcast_that_cannot_be_names_its_axis():
    x = np.zeros(3 * 5 * 70, np.int8)
    ran = RIG.launch([Case("broadcast int8_t", [x, x], [3, 2, 70])], may_fault=True)
    assert "axis 1 from 2 to 5" in ran.fault.message


def test_a_mean_of_rows_that_are_not_padded_is_refused():
    x = np.zeros(3 * 16, np.float32)
    ran = RIG.launch([Case("mean float", [x, x], [3, 10])], may_fault=True)
    assert "ReduceMean needs rows of 10 elements padded" in ran.fault.message
