"""SIMT's maths and conversions, against NumPy, SciPy, ml_dtypes and en_dtypes."""

from pathlib import Path

import en_dtypes
import ml_dtypes
import numpy as np
import pytest
from kernels import Kernels
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SOURCE = Path(__file__).with_name("simt_maths.asc").read_text()
NAMES = [line[8:].split(",")[0] for line in SOURCE.splitlines() if line.startswith("COLUMNS(")]
KERNELS = Kernels(SOURCE, NAMES, flags=["--npu-arch=dav-3510"])


def columns(name, x, dtype, count):
    inputs = {"x": x, "count": len(x)}
    return KERNELS.run(name, inputs, {"y": (dtype, (len(x), count))}, soc="Ascend950PR_9589")["y"].T


def floats():
    """Of all sizes, half of them with so few bits that they are ties."""
    rng = np.random.default_rng(0)
    x = (rng.normal(size=4000) * 2.0 ** rng.integers(-28, 18, 4000)).astype(np.float32)
    x.view(np.uint32)[::2] &= 0xFFFFF000
    return x


def in_each_mode(x, dtype):
    """To nearest even, towards zero, down, up and to nearest away, for numbers within the type's range."""
    nearest = x.astype(dtype)
    down = np.where(nearest > x, np.nextafter(nearest, dtype(-np.inf)), nearest).astype(float)
    up = np.where(nearest < x, np.nextafter(nearest, dtype(np.inf)), nearest).astype(float)
    away = np.where(2 * x == down + up, np.where(x > 0, up, down), nearest.astype(float))
    return [nearest.astype(float), np.where(x > 0, down, up), down, up, away]


def test_floats_round_to_halves_in_each_mode():
    x = floats()
    *modes, odd, plain = columns("to_half", x, np.float32, 7)
    expected = in_each_mode(x, np.float16)
    assert_array_equal([*modes, plain], [*expected, expected[0]])
    down, up = expected[2:4]
    assert_array_equal(odd, np.where(down.astype(np.float16).view(np.uint16) % 2, down, up))


def test_floats_round_to_bfloats_in_each_mode():
    x = floats()
    assert_array_equal(columns("to_bfloat", x, np.float32, 5), in_each_mode(x, ml_dtypes.bfloat16))


def test_conversions_to_integers_round_and_saturate():
    x = np.float32([0.5, -0.5, 2.5, -3.7, 3e9, -np.inf, np.inf, np.nan])
    ends = [2**31 - 1, -(2**31), 2**31 - 1, 0]
    rounded = [[0, 0, 2, -4], [0, 0, 2, -3], [0, -1, 2, -4], [1, 0, 3, -3], [1, -1, 3, -4]]
    assert columns("to_int", x, np.int32, 5).tolist() == [row + ends for row in rounded]
    assert columns("to_unsigned", x, np.uint64, 2).tolist() == [
        [0, 0, 2, 0, 3 * 10**9, 0, 2**bits - 1, 0] for bits in (32, 64)
    ]


def test_a_long_integer_is_rounded_once():
    low, high = 2**60, 2**60 + 2**37
    x = np.int64([low + 2**36 + 1, low + 2**36, -low - 1])
    assert columns("from_long", x, np.float32, 5).T.tolist() == [
        [high, low, low, high, high],
        [low, low, low, high, high],
        [-low, -low, -high, -low, -low],
    ]


def test_eight_bit_pairs():
    x = floats()
    *nearest, hybrid = columns("to_fp8", x, np.float32, 4)
    types = [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2, en_dtypes.hifloat8]
    assert_array_equal(nearest, [x.astype(dtype).astype(np.float32) for dtype in types])
    # 17 is a quarter of the way from 16 to 20, and its last 14 bits are the threshold, in 16384ths.
    seventeens = (np.float32(17).view(np.uint32) + np.uint32([4000, 4200])).view(np.float32)
    assert columns("to_fp8", seventeens, np.float32, 4)[3].tolist() == [20, 16]
    precise = (abs(x) >= 1 / 8) & (abs(x) < 16)
    assert_array_equal(hybrid[precise], nearest[2][precise])


def test_saturation_is_for_the_calls_that_ask():
    largest = float(ml_dtypes.finfo(ml_dtypes.bfloat16).max)
    assert_array_equal(
        columns("saturating", np.float32([np.inf, -(2**20), np.nan]), np.float32, 4),
        [[65504, -65504, 0], [largest, -(2**20), 0], [32768, -32768, 0], [np.inf, -np.inf, np.nan]],
    )


def neighbours(x):
    return x[::-1], x[np.arange(len(x)) // 2]


def test_functions_of_halves_round_once():
    halves = np.random.default_rng(1).normal(0, 3, 500).astype(np.float16)
    halves[::50] = np.nan
    x = halves.astype(float)
    y, z = neighbours(x)
    expected = [x + y, x / y, x * y + z, np.maximum(x * y + z, 0), np.fmin(x, y), np.maximum(y, z), np.exp(y)]
    expected += [x**-0.5, np.floor(x), x <= y, ~(x > y), (x < y) | (x > y), ~(x > y) & (y > z), abs(x)]
    assert_array_equal(columns("of_halves", halves, np.float16, 14), np.float16(expected))


def test_special_functions():
    given = np.float32([*np.linspace(-1.5, 2.1, 300), 0, 1, -1, 2, 1e-6, 1e-30, 0.9999999, np.nan])
    x = given.astype(float)
    y, z = neighbours(x)
    turns, small, large = ((given * np.float32(factor)).astype(float) for factor in (9, 20, 40))
    expected = [
        special.erfinv(x),
        special.erfcinv(x),
        special.erfcx(small),
        special.ndtr(x),
        special.ndtri(x),
    ]
    expected += [special.sindg(turns * 180), special.cosdg(turns * 180), special.i0(large), special.i1(large)]
    expected += [1 / np.cbrt(x), (x * x + y * y + z * z) ** -0.5, np.nan_to_num(x.clip(0, 1))]
    assert_allclose(columns("special", given, np.float32, 12), np.float32(expected), rtol=3e-7)


def integer_results(x, y, z):
    u, v = x % 2**32, y % 2**32
    bits, octets = f"{u:032b}", (v << 32 | u).to_bytes(8, "little")

    def signed(value, width):
        return (value + 2 ** (width - 1)) % 2**width - 2 ** (width - 1)

    counts = [int(bits[::-1], 2), 32 - u.bit_length(), bits[::-1].find("1") + 1, bits.count("1")]
    products = [x * y >> 32, u * v >> 32, signed(signed(x, 24) * signed(y, 24), 32)]
    sums = [(x + y) // 2, (u + v + 1) // 2, (abs(x - y) + z) % 2**32]
    return [
        *counts,
        *products,
        *sums,
        int.from_bytes(bytes(octets[i] for i in (7, 1, 0, 4)), "little"),
        u // 7,
    ]


def test_integer_intrinsics():
    x = np.int32([0, -1, -(2**31), 2**31 - 1, *np.random.default_rng(2).integers(-(2**31), 2**31, 100)])
    rows = zip(*(each.tolist() for each in (x, *neighbours(x))), strict=True)
    assert columns("of_integers", x, np.int64, 12).T.tolist() == [integer_results(*row) for row in rows]
