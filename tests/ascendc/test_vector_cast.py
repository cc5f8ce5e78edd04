"""Conversions in every rounding mode, against a choice between the two nearest numbers of the target type."""

from fractions import Fraction
from math import floor

import numpy as np
import pytest
from kernels import compile_program
from vector_rig import (
    BINARY_STRIDES,
    COUNT,
    DTYPES,
    UNARY_STRIDES,
    Case,
    Rig,
    X,
    Y,
    Z,
    bits_of,
    in_every_form,
    random_case,
    random_forms,
    random_values,
)

from npulens.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

PLAIN, RINT, FLOOR, CEIL, ROUND, TRUNC, ODD = range(7)
ROUNDED = [RINT, FLOOR, CEIL, ROUND, TRUNC]
CASTS = {
    "half": {
        "float": [PLAIN],
        "int32_t": ROUNDED,
        "int16_t": ROUNDED,
        "int8_t": [PLAIN, *ROUNDED],
        "uint8_t": [PLAIN, *ROUNDED],
    },
    "float": {"half": [PLAIN, *ROUNDED, ODD]}
    | dict.fromkeys(["bfloat16_t", "float", "int64_t", "int32_t", "int16_t"], ROUNDED),
    "bfloat16_t": {"float": [PLAIN], "int32_t": ROUNDED},
    "int8_t": {"half": [PLAIN]},
    "uint8_t": {"half": [PLAIN]},
    "int16_t": {"half": [PLAIN, *ROUNDED], "float": [PLAIN]},
    "int32_t": {"float": [PLAIN, *ROUNDED], "int16_t": [PLAIN], "int64_t": [PLAIN]},
    "int64_t": {"float": ROUNDED, "int32_t": [PLAIN]},
}
PAIRS = [(target, source) for source, targets in CASTS.items() for target in targets]


def cast_code(target, source):
    operands = f"Z({target}), X({source}), RoundMode(p[10])"
    return in_every_form(
        f"Cast({operands}, p[1])", f"Cast<{target}, {source}, SETS>({operands}, MASK, {UNARY_STRIDES})"
    )


SUMS = "Z(half), X(int32_t), Y(int32_t)"
RIG = Rig(
    {
        f"{target}({source})": cast_code(target, source)
        for target, source in [*PAIRS, ("int4b_t", "half"), ("half", "int4b_t"), ("int8_t", "float")]
    }
    | {
        "in place": """Cast(Z(half), Z(float), RoundMode::CAST_NONE, 2000);
            Cast(Y(float), Y(half)[2048], RoundMode::CAST_NONE, 2048)""",
        "saturate": """SetSaturationFlag<SaturationMode::FLOAT>(true);
            Cast(Z(half), X(float), RoundMode::CAST_NONE, 8)""",
        "wrap": """SetSaturationFlag<SaturationMode::CAST>(false);
            Cast(Z(int8_t), X(half), RoundMode::CAST_NONE, 8)""",
        "scaled": "SetDeqScale(scalar<half>(p[0])); Cast(Z(half), X(int32_t), RoundMode::CAST_NONE, 2048)",
        "AddDeqRelu": "SetDeqScale(scalar<half>(p[10]));"
        + in_every_form(f"AddDeqRelu({SUMS}, p[1])", f"AddDeqRelu<SETS>({SUMS}, MASK, {BINARY_STRIDES})"),
        "one scale": """SetDeqScale(0.25f, -3, true);
            CastDeq<int8_t, int16_t, false, false>(Z(int8_t), X(int16_t), 256)""",
        "a scale a lane": """VdeqInfo info;
            for (int lane = 0; lane < 16; ++lane)
              info.vdeqScale[lane] = lane / 8.f, info.vdeqOffset[lane] = lane;
            SetDeqScale(W(uint64_t), info); CastDequant(Z(uint8_t), X(int16_t), 128, 2, {})""",
        "scalars": """const float x = scalar<float>(p[0]);
            const int64_t results[] = {
              Cast<float, int32_t, RoundMode::CAST_RINT>(x),
              ScalarCast<float, int32_t, RoundMode::CAST_ROUND>(x),
              Cast<float, int32_t, RoundMode::CAST_FLOOR>(x),
              Cast<float, half, RoundMode::CAST_ODD>(2048 - x).bits,
              int64_t(2 * ToFloat(ToBfloat16(x))), int64_t(Cast(Cast(257.f))),
              GetBitCount<1>(p[1]), ScalarGetCountOfValue<0>(p[1]), GetSFFValue<1>(p[1]),
              ScalarGetSFFValue<0>(p[1]),
              CountLeadingZero(p[1]), CountBitsCntSameAsSignBit(p[1])};
            for (int i = 0; i < 12; ++i) Z(int64_t).SetValue(i, results[i])""",
    }
)


def takes_upper(mode, value, lower, upper, lower_is_odd):
    """For a value between two neighbours, or on the lower."""
    lead = (value - lower) - (upper - value)
    choices = {
        FLOOR: False,
        CEIL: True,
        TRUNC: value < 0,
        ODD: not lower_is_odd,
        ROUND: lead > 0 or (lead == 0 and value > 0),
    }
    return value != lower and choices.get(mode, lead > 0 or (lead == 0 and lower_is_odd))


def round_to_multiple(value, step, mode):
    lower = floor(value / step)
    return (lower + takes_upper(mode, value, lower * step, (lower + 1) * step, lower % 2)) * step


def to_integer(value, mode, lowest, highest):
    if not np.isfinite(float(value)):
        return 0 if value != value else highest if value > 0 else lowest
    return min(max(round_to_multiple(Fraction(value), 1, mode), lowest), highest)


FORMATS = {"half": (10, -14, 15), "bfloat16_t": (7, -126, 127), "float": (23, -126, 127)}


def to_float(value, mode, target):
    if not np.isfinite(float(value)) or value == 0:
        return value
    fraction_bits, least_exponent, greatest_exponent = FORMATS[target]
    exact = Fraction(value)
    exponent = max(abs(exact.numerator).bit_length() - exact.denominator.bit_length(), least_exponent)
    size = abs(round_to_multiple(exact, Fraction(2) ** (exponent - fraction_bits), mode))
    if size >= 2 ** (greatest_exponent + 1):
        inwards = mode in (TRUNC, ODD, FLOOR if value > 0 else CEIL)
        size = (2 - 2.0**-fraction_bits) * 2.0**greatest_exponent if inwards else np.inf
    return np.copysign(float(size), float(value))


def converted(values, mode, target, source):
    numbers = values.astype(np.float64).tolist() if source in FORMATS else values.tolist()
    if target == source:
        whole = [
            each
            if not abs(each) < 2**23
            else np.copysign(to_integer(each, mode, -(2**23), 2**23), each + 0.0)
            for each in numbers
        ]
        return np.array(whole, np.float32)
    if target in FORMATS:
        return np.array([to_float(each, mode, target) for each in numbers], np.float64).astype(DTYPES[target])
    limits = np.iinfo(DTYPES[target])
    return np.array([to_integer(each, mode, limits.min, limits.max) for each in numbers], DTYPES[target])


@pytest.mark.parametrize(("target", "source"), PAIRS)
def test_every_mode_and_form(target, source):
    random = np.random.default_rng(PAIRS.index((target, source)))
    to, of = np.dtype(DTYPES[target]), np.dtype(DTYPES[source])
    pool = random_values(random, of, 400)
    if (
        of == np.float32
    ):  # Ties between halves, subnormal ones too, and between bfloats; the edge of overflow.
        pool[:100] = np.ldexp(random.integers(-4096, 4096, 100), random.integers(-27, 6, 100))
        pool[100:140] = np.ldexp(random.integers(-512, 512, 40), random.integers(-136, 119, 40))
        pool[140:146] = [65519.99, 65520, -65520, 65536, 2**31, -(2**31)]
    expectations = []
    for mode in CASTS[source][target]:
        answers = converted(pool, mode, target, source)
        for form in random_forms(random, [to.itemsize, of.itemsize], each=1):
            picks = random.integers(0, len(pool), 8192 // of.itemsize)
            case = Case(f"{target}({source})", [*form.numbers, mode]).fill(X, pool[picks])
            results = answers[picks[form.places(X, of.itemsize)[form.active]]]
            expectations.append((case, form.put(case.values(Z, to), results)))
    RIG.check(expectations)


def nibbles(data):
    return (np.stack([data << 4, data], axis=-1).astype(np.int8) >> 4).ravel()


def test_int4_packs_two_to_a_byte():
    random = np.random.default_rng(0)
    expectations = []
    for form in random_forms(random, [0.5, 2]):
        case = Case("int4b_t(half)", [*form.numbers, FLOOR]).fill(
            X, random.normal(0, 5, 4096).astype(np.float16)
        )
        small = nibbles(case.before[Z])
        small[form.places(Z, 0.5)[form.active]] = np.clip(
            np.floor(form.take(X, case.values(X, np.float16))), -8, 7
        )
        expectations.append((case, small[::2] & 15 | small[1::2] << 4))
    for form in random_forms(random, [2, 0.5]):
        case = random_case(random, "half(int4b_t)", [*form.numbers, PLAIN], np.float16, np.uint8)
        small = nibbles(case.before[X])[form.places(X, 0.5)[form.active]]
        expectations.append((case, form.put(case.values(Z, np.float16), small)))
    RIG.check(expectations)


def test_casts_in_place():
    floats = np.arange(2048, dtype=np.float32)
    case = Case("in place").fill(Z, floats).fill(Y, np.tile(floats, 2).astype(np.float16))
    (image,) = RIG.images([case])
    assert (image[Z].view(np.float16)[:2000] == floats[:2000]).all()
    assert (image[Y].view(np.float32) == floats).all()


def test_saturation_switches():
    saturated = Case("saturate").fill(X, np.float32([1e9, -np.inf, np.nan, 3]))
    wrapped = Case("wrap").fill(X, np.float16([130, -129, 256, 3]))
    images = RIG.images([saturated, wrapped])
    assert images[0, Z].view(np.float16)[:4].tolist() == [65504, -65504, 0, 3]
    assert images[1, Z].view(np.int8)[:4].tolist() == [-126, 127, 0, 3]


def test_int32_to_half_takes_the_scale():
    random = np.random.default_rng(1)
    scale = np.float16(0.013)
    case = random_case(random, "scaled", [bits_of(scale)], np.float16, np.int32)
    expected = case.values(Z, np.float16)
    expected[:2048] = case.values(X, np.int32).astype(np.float32) * np.float32(scale)
    expectations = [(case, expected)]
    for form in random_forms(random, [2, 4, 4]):
        scale = -scale
        case = random_case(
            random, "AddDeqRelu", [*form.numbers, bits_of(scale)], np.float16, np.int32, np.int32
        )
        sums = form.take(X, case.values(X, np.int32)) + form.take(Y, case.values(Y, np.int32))
        scaled = sums.astype(np.float32) * np.float32(scale)
        expectations.append((case, form.put(case.values(Z, np.float16), np.where(scaled > 0, scaled, 0))))
    RIG.check(expectations)


def test_dequantising_fills_half_of_each_block():
    x = np.random.default_rng(2).integers(-700, 700, (16, 16)).astype(np.int16)
    lower, upper = Case("one scale").fill(X, x), Case("a scale a lane").fill(X, x)
    signed, unsigned = lower.values(Z, np.int8), upper.values(Z, np.uint8)
    signed.reshape(-1, 32)[:16, :16] = np.clip(np.rint(x / 4) - 3, -128, 127)
    unsigned.reshape(-1, 32)[:16, 16:] = np.clip(np.rint(x * np.arange(16) / 8) + np.arange(16), 0, 255)
    RIG.check([(lower, signed), (upper, unsigned)])


def test_scalars():
    cases = [Case("scalars", [bits_of(np.float32(-2.5)), word]) for word in (0x0100_0000_0000_0020, -1)]
    some, all_ones = RIG.images(cases)[:, Z].view(np.int64)[:, :12].tolist()
    assert some == [-2, -3, -3, bits_of(np.float16(2050)), -5, 256, 2, 62, 5, 0, 7, 6]
    assert all_ones[6:] == [64, 0, 0, -1, 0, -1]


@pytest.mark.parametrize(
    ("call", "count", "mode", "words"),
    [
        ("float(half)", 8, RINT, "no mode CAST_RINT on dav-2201. Use CAST_NONE"),
        ("int32_t(float)", 8, PLAIN, "no mode CAST_NONE on dav-2201. Use CAST_RINT"),
        ("int8_t(float)", 8, RINT, "no Cast from FP32 to INT8"),
        ("int4b_t(half)", 7, RINT, "share a byte"),
    ],
)
def test_faults(call, count, mode, words):
    rule, message = RIG.fault(call, COUNT, count, *[0] * 8, mode)
    assert rule == "bad-argument" and words in message


def test_an_unsupported_type_names_the_call():
    source = """__global__ __vector__ void add() {
      AscendC::LocalTensor<bfloat16_t> x;
      AscendC::Add(x, x, x, 8);
    }
    int main() {}"""
    with pytest.raises(InputError, match=r"(?s)kernel.asc:3.*Add takes these types on dav-2201: half, float"):
        compile_program(source)
