"""Each family of the vendor compiler's vector intrinsics, name by name, against NumPy."""

import numpy as np
import pytest
from kernels import Kernels

F16, F32, I8, U8, I16, U16, I32, I64 = (
    np.dtype(code) for code in ("f2", "f4", "i1", "u1", "i2", "u2", "i4", "i8")
)
C_TYPES = {F16: "half", F32: "float", **{each: f"{each.name}_t" for each in (I8, U8, I16, U16, I32, I64)}}
TWO, THREE = "1, 1, 1, 8, 8", "1, 1, 1, 1, 8, 8, 8"


def relu(x):
    return np.maximum(x, 0)


def away(x):
    return np.trunc(x + np.copysign(0.5, x))


def bits(flags):
    return np.packbits(flags, bitorder="little")


# The call, on the result z and the sources a and b; z's type; the sources' type; and the first elements of z.
CASES = [
    *(
        (f"{name}(z, a, {TWO})", F32, F32, lambda a, b, z, value=value: value(a))
        for name, value in {"vabs": abs, "vexp": np.exp, "vrelu": relu, "vcopy": np.copy}.items()
    ),
    *(
        (f"{name}(z, b, {TWO})", F32, F32, lambda a, b, z, value=value: value(b))
        for name, value in {
            "vln": np.log,
            "vsqrt": np.sqrt,
            "vrec": np.reciprocal,
            "vrsqrt": lambda b: b**-0.5,
        }.items()
    ),
    *(
        (f"{name}(z, a, b, {THREE})", result, source, value)
        for name, result, source, value in [
            ("vsub", F32, F32, lambda a, b, z: a - b),
            ("vmul", F32, F32, lambda a, b, z: a * b),
            ("vdiv", F32, F32, lambda a, b, z: a / b),
            ("vmax", F32, F32, lambda a, b, z: np.maximum(a, b)),
            ("vmin", F32, F32, lambda a, b, z: np.minimum(a, b)),
            ("vand", I16, I16, lambda a, b, z: a & b),
            ("vor", I16, I16, lambda a, b, z: a | b),
            ("vmla", F32, F32, lambda a, b, z: a * b + z),
            ("vmadd", F32, F32, lambda a, b, z: a * z + b),
            ("vmaddrelu", F32, F32, lambda a, b, z: relu(a * z + b)),
            ("vaddrelu", F32, F32, lambda a, b, z: relu(a + b)),
            ("vsubrelu", F32, F32, lambda a, b, z: relu(a - b)),
            ("vaddreluconv_f322f16", F16, F32, lambda a, b, z: relu(a + b)),
            ("vaddreluconv_f162s8", I8, F16, lambda a, b, z: np.rint(relu(a + b))),
            ("vaddreluconv_s162s8", I8, I16, lambda a, b, z: relu(a + b)),
            ("vsubreluconv_f322f16", F16, F32, lambda a, b, z: relu(a - b)),
            ("vsubreluconv_f162s8", I8, F16, lambda a, b, z: np.rint(relu(a - b))),
            ("vsubreluconv_s162s8", I8, I16, lambda a, b, z: relu(a - b)),
            ("vmulconv_f162s8", I8, F16, lambda a, b, z: np.rint(a * b)),
            ("vmulconv_f162u8", U8, F16, lambda a, b, z: np.rint(relu(a * b))),
        ]
    ),
    *(
        (f"{name}(z, a, 2, {TWO})", dtype, dtype, value)
        for name, dtype, value in [
            ("vadds", F32, lambda a, b, z: a + 2),
            ("vmaxs", F32, lambda a, b, z: np.maximum(a, 2)),
            ("vmins", F32, lambda a, b, z: np.minimum(a, 2)),
            ("vlrelu", F32, lambda a, b, z: np.where(a < 0, 2 * a, a)),
            ("vaxpy", F32, lambda a, b, z: 2 * a + z),
            ("vshr", I32, lambda a, b, z: a >> 2),
            ("vshl", U16, lambda a, b, z: a << 2),
        ]
    ),
    *(
        (call, U8, F32, lambda a, b, z, value=value, other=other: bits(value(a, other(b))))
        for name, value in {
            "eq": np.equal,
            "ne": np.not_equal,
            "lt": np.less,
            "le": np.less_equal,
            "gt": np.greater,
            "ge": np.greater_equal,
        }.items()
        for call, other in [
            (f"vcmpv_{name}(z, a, b, {THREE})", np.copy),
            (f"vcmpvs_{name}(z, a, 2, {TWO})", lambda b: 2),
            (f"vcmp_{name}(a, b, {THREE}), get_cmpmask(z)", np.copy),
        ]
    ),
    *(
        (f"vconv_{name}{letter}(z, a, {TWO})", result, source, lambda a, b, z, value=value: value(a))
        for name, result, source in [("f322s32", I32, F32), ("f322f32", F32, F32), ("f162s8", I8, F16)]
        for letter, value in {"r": np.rint, "a": away, "f": np.floor, "c": np.ceil, "z": np.trunc}.items()
    ),
    *(
        (f"vconv_{name}(z, a, {TWO})", result, source, lambda a, b, z: a[: len(z)])
        for name, result, source in [
            *[("f162f32", F32, F16), ("s82f16", F16, I8), ("u82f16", F16, U8), ("s162f32", F32, I16)],
            *[("s322s16", I16, I32), ("s322s64", I64, I32), ("s642s32", I32, I64), ("s162f16", F16, I16)],
            *[("f322f16", F16, F32), ("f322f16o", F16, F32), ("s322f32", F32, I32), ("s642f32r", F32, I64)],
        ]
    ),
    (f"set_deqscale(half(0.5f)), vconv_deq(z, a, {TWO})", F16, I32, lambda a, b, z: a / 2),
    (f"vnot(z, a, {TWO})", I16, I16, lambda a, b, z: ~a),
    (f"vector_dup(z, 7, {TWO})", F32, F32, lambda a, b, z: np.full(64, 7)),
    (f"vcmp_lt(a, b, {THREE}), vsel(z, a, b, {THREE})", F32, F32, lambda a, b, z: np.minimum(a, b)),
    ("vcmax(z, a, 1, 1, 1, 8, ONLY_VALUE)", F32, F32, lambda a, b, z: [a.max()]),
    ("vcmin(z, a, 1, 1, 1, 8, ONLY_INDEX)", I32, F32, lambda a, b, z: [a.argmin()]),
    ("vcgadd(z, a, 1, 1, 1, 8)", F32, F32, lambda a, b, z: a.reshape(8, 8).sum(1)),
    ("vcgmax(z, a, 1, 1, 1, 8)", F32, F32, lambda a, b, z: a.reshape(8, 8).max(1)),
    ("vcgmin(z, a, 1, 1, 1, 8)", F32, F32, lambda a, b, z: a.reshape(8, 8).min(1)),
    ("vcpadd(z, a, 1, 1, 1, 8)", F32, F32, lambda a, b, z: a[::2] + a[1::2]),
    ("vbrcb(z, a, 1, 8, 1)", I32, I32, lambda a, b, z: a[:8].repeat(8)),
    ("vreducev2(z, a, b, 1, 1, 4, 8, 0)", I32, I32, lambda a, b, z: a[1::4]),
    (f"vshl(b, b, 2, {TWO}), vgather(z, b, 256, 8, 1)", I32, I32, lambda a, b, z: a[b]),
    (
        f"vshl(b, b, 5, {TWO}), vgatherb(z, b, 256, 8, 1, 1)",
        I32,
        I32,
        lambda a, b, z: a.reshape(8, 8)[b[:8]].ravel(),
    ),
]


def case_text(number, call, result, source):
    z, a, b = (f"(__ubuf__ {C_TYPES[dtype]}*){256 * i}" for i, dtype in enumerate((result, source, source)))
    return f"  if (number == {number}) [](auto* z, auto* a, auto* b) {{ {call}; }}({z}, {a}, {b});\n"


KERNELS = Kernels(f"""
__aicore__ void call(int number) {{
{"".join(case_text(number, *case[:3]) for number, case in enumerate(CASES))}}}

// Each row of `operands` holds one repeat each of z, a and b.
__global__ __vector__ void every_case(GM_ADDR operands) {{
  for (int number = 0; number < {len(CASES)}; ++number, operands += 768) {{
    copy_gm_to_ubuf((__ubuf__ void*)0, operands, 0, 1, 24, 0, 0);
    pipe_barrier(PIPE_ALL);
    call(number);
    pipe_barrier(PIPE_ALL);
    copy_ubuf_to_gm(operands, (__ubuf__ void*)0, 0, 1, 8, 0, 0);
    pipe_barrier(PIPE_ALL);
  }}
}}
""")


def operands_of(result, source):
    """Multiples of a half, so that there are ties and equal pairs. Those of b are from 1 to 7."""
    random = np.random.default_rng(3)
    z, a, b = (
        random.integers(lowest, 15, 256 // dtype.itemsize) / 2
        for lowest, dtype in [(0, result), (0 if source.kind == "u" else -14, source), (2, source)]
    )
    return z.astype(result), a.astype(source), b.astype(source)


@pytest.fixture(scope="module")
def results():
    rows = np.array([[each.view(U8) for each in operands_of(*case[1:3])] for case in CASES])
    return KERNELS.run("every_case", outputs={"operands": rows})["operands"][:, 0]


@pytest.mark.parametrize("number", range(len(CASES)), ids=[case[0] for case in CASES])
def test_values(results, number):
    _, result, source, value = CASES[number]
    z, a, b = operands_of(result, source)
    expected = value(a, b, z)
    np.testing.assert_allclose(results[number].view(result)[: len(expected)], expected, rtol=1e-6)
