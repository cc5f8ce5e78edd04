"""The high-level element-wise functions and CumSum, against NumPy and SciPy in doubles."""

import numpy as np
import pytest
from formula_rig import DTYPES, LEAST, MIDDLE, MOST, Case, Gives, Rig
from ml_dtypes import bfloat16
from scipy import special

from npulens.program import Opcode

INF, NAN = np.inf, np.nan
ANY = [0, 1, -1, 0.5, -0.5, 1.5, 2.5, 1e-4, 65504, -65504]
ALL = [*ANY, INF, -INF, NAN]
COUNT = 1003


def gelu(x):
    return x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))) / 2


def faster_gelu_v2(x):
    return x * (np.sign(x) * (-0.1444 * (np.minimum(abs(x), 1.769) - 1.769) ** 2 + 0.5) + 0.5)


# The reference, the range of random arguments, and the edge values.
OF_ONE = {
    "Acos": (np.arccos, (-1, 1), [0, 1, -1, 0.5, -0.5, 2, NAN]),
    "Acosh": (np.arccosh, (1, 50), [1, 1.001, 65504, 0.5, INF]),
    "Asin": (np.arcsin, (-1, 1), [0, 1, -1, 0.5, -0.5, 1e-4, 2, NAN]),
    "Asinh": (np.arcsinh, (-50, 50), ALL),
    "Atan": (np.arctan, (-4, 4), ALL),
    "Atanh": (np.arctanh, (-0.99, 0.99), [0, 1, -1, 2]),
    "Ceil": (np.ceil, (-99, 99), ALL),
    "Cos": (np.cos, (-200, 200), ALL),
    "Cosh": (np.cosh, (-10, 10), [*ALL, 89]),
    "Digamma": (special.digamma, (0.01, 30), [1, -0.5, -2.25, -7.75, 1e-4, 65504, INF, NAN]),
    "Erf": (special.erf, (-5, 5), ALL),
    "Erfc": (special.erfc, (-4, 9), ALL),
    "Floor": (np.floor, (-99, 99), ALL),
    "Frac": (lambda x: np.modf(x)[0], (-99, 99), ANY),
    "Lgamma": (special.gammaln, (-6, 30), [*ANY, 2, INF, NAN]),
    "Log": (np.log, (0, 99), ALL),
    "Log10": (np.log10, (0, 99), ALL),
    "Log2": (np.log2, (0, 99), ALL),
    "Round": (np.rint, (-99, 99), ALL),
    "Sigmoid": (special.expit, (-9, 9), ALL),
    "Sign": (np.sign, (-2, 2), [*ANY, INF, -INF]),
    "Sin": (np.sin, (-200, 200), ALL),
    "Sinh": (np.sinh, (-10, 10), [*ALL, -89]),
    "Tan": (np.tan, (-200, 200), ALL),
    "Tanh": (np.tanh, (-12, 12), ALL),
    "Trunc": (np.trunc, (-99, 99), ALL),
}
SIZED = "Get{0}MaxMinTmpSize(TensorShape({{p[0]}}), sizeof(T), false, most, least);"
GELU_SIZED = "GetGeluMaxMinTmpSize(TensorShape({p[0]}), sizeof(T), most, least);"
POWER_SIZED = (
    "GetPowerMaxMinTmpSize(TensorShape({p[0]}), TensorShape({1}), INT, sizeof(T), false, most, least);"
)
TMP = "tmp(ROOM(least, most))"
# Of x and y, both between -4 and 4.
OTHERS = {
    f"{GELU_SIZED} Gelu<T, true>(A(0), A(1), {TMP}, p[0])": lambda x, y: gelu(x),
    f"{GELU_SIZED} FasterGeluV2<T, true>(A(0), A(1), {TMP}, p[0])": lambda x, y: faster_gelu_v2(x),
    "FasterGelu<T, true, true>(A(0), A(1), p[0])": lambda x, y: x * special.expit(1.702 * x),
    "Silu(A(0), A(1), p[0])": lambda x, y: x * special.expit(x),
    "Swish(A(0), A(1), p[0], T(0.5))": lambda x, y: x * special.expit(x / 2),
    f"{SIZED.format('GeGLU')} GeGLU(A(0), A(1), A(2), {TMP}, p[0])": lambda x, y: x * gelu(y),
    f"{SIZED.format('ReGlu')} ReGlu(A(0), A(1), A(2), {TMP}, p[0])": lambda x, y: x * np.maximum(y, 0),
    "SwiGLU(A(0), A(1), A(2), 2.f, p[0])": lambda x, y: x * y * special.expit(2 * y),
    f"{SIZED.format('Fmod')} Fmod(A(0), A(1), A(2), {TMP}, p[0])": np.fmod,
    f"{SIZED.format('Exp')} Exp<T, 12>(A(0), A(1), {TMP}, p[0])": lambda x, y: np.exp(x),
    "Exp<T, 1>(A(0), A(1), p[0])": lambda x, y: np.exp(np.floor(x)) * (1 + x % 1),
    "ClampMax(A(0), A(1), T(1.5), p[0])": lambda x, y: np.minimum(x, 1.5),
    "ClampMin(A(0), A(1), tmp(0), T(-1), p[0])": lambda x, y: np.maximum(x, -1),
    "Adds(A(0), A(2), T(0), p[0]); Axpy(A(0), A(1), T(3), tmp(512), p[0])": lambda x, y: 3 * x + y,
    "Power(A(0), A(1), T(3), p[0])": lambda x, y: x**3,
    "Power(A(0), T(2), A(1), p[0])": lambda x, y: 2**x,
}
CUMSUM = """static constexpr CumSumConfig config{%s, false, true};
  GetCumSumMaxMinTmpSize(TensorShape({p[0], p[1]}), sizeof(T), true, false, most, least);
  CumSum<T, config>(A(0), A(1), A(2), tmp(ROOM(least, most)), {p[0], p[1]})"""
FOR_FLOATS = {
    **{name: f"{SIZED.format(name)} {name}(A(0), A(1), {TMP}, p[0])" for name in OF_ONE},
    **{code: code for code in OTHERS},
    "Power": f"{POWER_SIZED.replace('INT', 'false')} Power(A(0), A(1), A(2), {TMP}, p[0])",
    "CumSum 0": CUMSUM % "false",
    "CumSum 1": CUMSUM % "true",
}
RIG = Rig(
    {
        **{f"{name} {T}": code for name, code in FOR_FLOATS.items() for T in DTYPES},
        "Power int32_t": f"{POWER_SIZED.replace('INT', 'true')} Power(A(0), A(1), A(2), {TMP}, p[0])",
        "Xor int16_t": "Xor(A(0), A(1), A(2))",
        "ReGlu bfloat16_t": "ReGlu(A(0), A(1), A(2), p[0])",
        "in place float": "Sin(A(0), A(0)); Atan(A(0), A(0), tmp(512)); Gelu(A(0), A(0), p[0])",
        "factors float": """uint32_t copies, extra; GetAsinTmpBufferFactorSize(4, copies, extra);
            Asin(A(0), A(1), tmp(copies * p[0] * 4 + extra), p[0])""",
        "undocumented half": """AscendCUtils::SetOverflow(0); AscendCUtils::SetMask<T>(min(p[0], 3));
            Muls<T, false>(A(0), A(0), T(max(2, 4u)), MASK_PLACEHOLDER, 1, {})""",
        "no room float": "Tanh(A(0), A(0), tmp(0u), p[0])",
    }
)
RANDOM = np.random.default_rng(5)


@pytest.fixture(autouse=True)
def _references_may_overflow():
    with np.errstate(all="ignore"):
        yield


def issued(ran, opcode):
    return int((ran.program.instructions["opcode"] == opcode).sum())


@pytest.mark.parametrize("T", DTYPES)
@pytest.mark.parametrize("room", [LEAST, MOST])
def test_functions_of_one_tensor(T, room):
    cases = []
    for name, (reference, bounds, edges) in OF_ONE.items():
        # Edge values go both into whole repeats and into the ragged end.
        x = np.r_[edges, RANDOM.uniform(*bounds, COUNT - 2 * len(edges)), edges].astype(DTYPES[T])
        tolerance = {"rtol": 2e-3, "atol": 2e-5} if T == "half" else {"atol": 0} if name == "Erf" else {}
        tensors = [Gives(reference(x.astype(float)), x.dtype), x]
        cases.append(Case(f"{name} {T}", tensors, [COUNT], room, tolerance))
    RIG.check(cases)


@pytest.mark.parametrize("T", DTYPES)
@pytest.mark.parametrize(("count", "room"), [(COUNT, LEAST), (COUNT, MOST), (1, MOST)])
def test_activations_and_functions_of_more(T, count, room):
    x, y = RANDOM.uniform(-4, 4, (2, count)).astype(DTYPES[T])
    tolerance = {"rtol": 3e-3} if T == "half" else {}
    RIG.check(
        [
            Case(
                f"{code} {T}",
                [Gives(f(x.astype(float), y.astype(float)), x.dtype), x, y],
                [count],
                room,
                tolerance,
            )
            for code, f in OTHERS.items()
        ]
    )


@pytest.mark.parametrize("T", DTYPES)
def test_power_of_every_pair_of_edge_values(T):
    values = np.array([0, 1, -1, 2, -2, 3, -3, 0.5, -0.5, 2.5, 8, INF, NAN], DTYPES[T])
    x, y = (each.ravel() for each in np.meshgrid(values, values))
    expected = Gives(x.astype(float) ** y.astype(float), x.dtype)
    RIG.check([Case(f"Power {T}", [expected, x, y], [x.size], room) for room in (LEAST, MOST)])


def test_integers_and_bfloat16():
    pairs = [
        (x, y) for x in range(-7, 8) for y in range(-3, 70) if abs(x) ** max(y, 0) < 2**31 and (x or y >= 0)
    ]
    bases, exponents = np.array(pairs, np.int32).T
    powers = np.array([int(x**y) for x, y in pairs])
    a, b = RANDOM.integers(-(2**15), 2**15, (2, 208), np.int16)
    u, v = RANDOM.integers(-9, 9, (2, 77)).astype(float)
    RIG.check(
        [
            Case("Power int32_t", [Gives(powers, np.int32), bases, exponents], [len(pairs)], LEAST),
            Case("Xor int16_t", [Gives(a ^ b, np.int16), a, b]),
            Case(
                "ReGlu bfloat16_t",
                [Gives(u * v * (v > 0), bfloat16), u.astype(bfloat16), v.astype(bfloat16)],
                [77],
            ),
        ]
    )


def test_a_call_may_overwrite_its_source():
    x = RANDOM.uniform(-9, 9, 1000).astype("f4")
    RIG.check([Case("in place float", [Gives(gelu(np.arctan(np.sin(x.astype(float)))), "f4", x)], [1000])])


@pytest.mark.parametrize("T", DTYPES)
@pytest.mark.parametrize("axis", [0, 1])
def test_cumsum(T, axis):
    cases = []
    for shape, room in [((1, 16), LEAST), ((37, 176), LEAST), ((70, 48), MIDDLE), ((32, 160), MOST)]:
        x = RANDOM.integers(-9, 10, shape).astype(DTYPES[T])
        sums = x.astype(float).cumsum(axis)
        cases.append(
            Case(f"CumSum {axis} {T}", [Gives(sums, x.dtype), Gives(sums[-1], x.dtype), x], shape, room)
        )
    RIG.check(cases)


def test_less_room_means_more_tiles():
    x = RANDOM.uniform(-1, 1, 1024).astype("f4")

    def tiles(call, room):
        case = Case(call, [Gives(np.arcsin(x), "f4", x), x], [x.size], room)
        return issued(RIG.check([case]), Opcode.VSQRT)

    assert tiles("Asin float", MOST) == tiles("factors float", MOST) == 1
    assert 1 < tiles("Asin float", MIDDLE) < tiles("Asin float", LEAST) <= 1024 // 64


def test_timing_only_issues_the_same_instructions():
    cases = [Case("Lgamma float", [np.ones(COUNT, "f4")] * 2, [COUNT])]
    full, skipping = (RIG.launch(cases, timing_only=skips).program for skips in (False, True))
    assert (full.instructions["opcode"] == skipping.instructions["opcode"]).all()


def test_too_little_room_names_the_call_and_its_line():
    fault = RIG.launch([Case("no room float", [np.ones(64, "f4")], [64])], may_fault=True).fault
    assert fault.rule == "capacity"
    assert fault.message.startswith("Tanh needs at least 32 bytes of temporary UB, but has 0.")
    assert fault.stack.line.line == RIG.kernels.line_of("tmp(0u)")


def test_names_that_the_manual_leaves_out():
    x = np.array([1, 6e4, -6e4, 5], "f2")
    RIG.check([Case("undocumented half", [Gives(np.array([4, 65504, -65504, 5]), "f2", x)], [4])])
