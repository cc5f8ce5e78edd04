"""Element-wise calls in every form, on random values, masks and strides, against NumPy."""

import numpy as np
import pytest
from vector_rig import (
    BINARY_STRIDES,
    COUNT,
    COUNTER,
    DTYPES,
    REGISTER,
    UNARY_STRIDES,
    Case,
    Rig,
    W,
    X,
    Y,
    Z,
    assert_same,
    bits_of,
    in_every_form,
    random_case,
    random_forms,
    random_values,
)

from npulens.program import NONE, Access, Kind, Mode, Opcode

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

FLOATS = ["half", "float"]
SIGNED = [*FLOATS, "int16_t", "int32_t"]
HALFWORDS = ["int16_t", "uint16_t"]
SHIFTED = [*HALFWORDS, "int32_t", "uint32_t"]


def precisely(function):
    return lambda x, y, z: function(x.astype(np.float64))


def maximum(x, y, z):
    return np.where(x == y, np.where(np.signbit(x), y, x), np.maximum(x, y))


def minimum(x, y, z):
    return np.where(x == y, np.where(np.signbit(x), x, y), np.minimum(x, y))


def relu(x):
    return np.where(x <= 0, 0, x)


def narrowed(x, z):
    if z.dtype == np.float16:
        return x
    return np.clip(np.rint(np.nan_to_num(x.astype(np.float64))), np.iinfo(z.dtype).min, np.iinfo(z.dtype).max)


def rectified_and_narrowed(function):
    def expected(x, y, z):
        result = function(x.astype(int) if x.dtype == np.int16 else x, y)
        return narrowed(np.where(result > 0, result, 0), z)

    return expected


def shift_left(x, y, z):
    sign = np.iinfo(x.dtype).min
    return (x.astype(np.int64) << int(y)) & ~sign | x & sign


def accumulated(x, y, z):
    return x.astype(z.dtype) * y.astype(z.dtype) + z


NARROWING = ["half, float", "int8_t, half", "int8_t, int16_t"]
UNARY = {
    "Abs": (FLOATS, lambda x, y, z: np.abs(x)),
    "Exp": (FLOATS, precisely(np.exp)),
    "Ln": (FLOATS, precisely(np.log)),
    "Sqrt": (FLOATS, precisely(np.sqrt)),
    "Rsqrt": (FLOATS, precisely(lambda x: 1 / np.sqrt(x))),
    "Reciprocal": (FLOATS, precisely(np.reciprocal)),
    "Relu": ([*FLOATS, "int32_t"], lambda x, y, z: relu(x)),
    "Not": (HALFWORDS, lambda x, y, z: ~x),
}
BINARY = {
    "Add": (SIGNED, lambda x, y, z: x + y),
    "Sub": (SIGNED, lambda x, y, z: x - y),
    "Mul": (SIGNED, lambda x, y, z: x * y),
    "Div": (FLOATS, lambda x, y, z: x / y),
    "Max": (SIGNED, maximum),
    "Min": (SIGNED, minimum),
    "And": (HALFWORDS, lambda x, y, z: x & y),
    "Or": (HALFWORDS, lambda x, y, z: x | y),
    "AddRelu": (SIGNED[:3], lambda x, y, z: relu(x + y)),
    "SubRelu": (SIGNED[:3], lambda x, y, z: relu(x - y)),
    "FusedMulAdd": (FLOATS, lambda x, y, z: x * z + y),
    "MulAddRelu": (FLOATS, lambda x, y, z: relu(x * z + y)),
    "FusedMulAddRelu": (["half"], lambda x, y, z: relu(x * z + y)),
    "MulAddDst": (["half, half", "float, float", "float, half"], accumulated),
    "MulCast": (["int8_t, half", "uint8_t, half"], lambda x, y, z: narrowed(x * y, z)),
    "AddReluCast": (NARROWING, rectified_and_narrowed(np.add)),
    "SubReluCast": (NARROWING, rectified_and_narrowed(np.subtract)),
}
SCALAR = {
    **{f"{name}s": BINARY[name] for name in ("Add", "Mul", "Max", "Min")},
    "LeakyRelu": (FLOATS, lambda x, y, z: np.where(np.signbit(x), x * y, x)),
    "ShiftLeft": (SHIFTED, shift_left),
    "ShiftRight": (SHIFTED, lambda x, y, z: x.astype(np.int64) >> int(y)),
    "Axpy": BINARY["MulAddDst"],
}
TABLE = UNARY | BINARY | SCALAR
ULPS = {"Exp": 1, "Ln": 1, "Rsqrt": 1}


def code_of(name, types):
    target, source = types.split(", ")[0], types.split(", ")[-1]
    second = f", Y({source})" if name in BINARY else f", scalar<{source}>(p[10])" * (name in SCALAR)
    operands = f"Z({target}), X({source}){second}"
    strides = BINARY_STRIDES if name in BINARY else UNARY_STRIDES
    return in_every_form(f"{name}({operands}, p[1])", f"{name}<{types}, SETS>({operands}, MASK, {strides})")


RIG = Rig(
    {
        f"{name}<{types}>": code_of(name, types)
        for name, (all_types, _) in TABLE.items()
        for types in all_types
    }
    | {
        "operators": """auto z = Z(float); auto bits = W(int32_t); z.SetSize(100); bits.SetSize(100);
            z = X(float) + Y(float); z = z * X(float); z = z - Y(float); z = z / X(float);
            bits = X(int32_t) & Y(int32_t); bits = bits | Z(int32_t)""",
        "rounding shift": "ShiftRight(Z(int16_t), X(int16_t), int16_t(5), 128, 1, {}, true)",
        "saturate floats": """SetSaturationFlag<SaturationMode::FLOAT>(true);
            Mul(Z(half), X(half), Y(half), 4096);
            W(int32_t).SetValue(0, GetSaturationFlag<SaturationMode::FLOAT>())""",
        "saturate integers": "SetCtrlSpr<53, 53>(1); Mul(Z(int32_t), X(int32_t), Y(int32_t), 2048)",
        "running sum": "Add(Z(float), X(float), Z(float), 64, 20, {1, 1, 1, 0, 8, 0})",
        "count from register": """SetMaskCount(); SetVectorMask<half>(0, 300);
            Adds<half, false>(Z(half), X(half), 1, 1)""",
        "count resets": """SetVectorMask<float>(3); Abs(Z(float), X(float), 8);
            Abs<float, false>(Z(float), X(float), MASK_PLACEHOLDER, 1, {})""",
        "mask stays": """Abs(W(float), X(float), 5, 1, {});
            Abs<float, false>(Z(float), X(float), MASK_PLACEHOLDER, 1, {})""",
        "at an offset": "Abs(Z(half)[p[0]], X(half), p[1])",
    }
)


def vector_rows(program):
    return np.flatnonzero(program.kinds() == Kind.VECTOR)


@pytest.mark.parametrize("name", TABLE)
def test_values_in_every_form(name):
    random = np.random.default_rng(list(TABLE).index(name))
    all_types, function = TABLE[name]
    expectations = []
    for types in all_types:
        target, source = (np.dtype(DTYPES[types.split(", ")[end]]) for end in (0, -1))
        for form in random_forms(random, [target.itemsize, source.itemsize, source.itemsize]):
            scalar = random_values(random, source, 1)[0]
            if name.startswith("Shift"):
                scalar = source.type(random.choice([0, 8 * source.itemsize, *random.integers(1, 16, 4)]))
            case = random_case(
                random, f"{name}<{types}>", [*form.numbers, bits_of(scalar)], target, source, source
            )
            x, y, z = (
                form.take(X, case.values(X, source)),
                form.take(Y, case.values(Y, source)),
                case.values(Z, target),
            )
            results = function(x, scalar if name in SCALAR else y, form.take(Z, z))
            expectations.append((case, form.put(z, results.astype(target))))
    RIG.check(expectations, ULPS.get(name, 0))


def test_operators_cover_the_destination():
    case = random_case(np.random.default_rng(0), "operators", (), *[np.float32] * 3)
    x, y, z = (case.values(area, np.float32) for area in (X, Y, Z))
    z[:100] = (((x + y) * x - y) / x)[:100]
    (image,) = RIG.images([case])
    assert_same(image[Z].view(np.float32), z, "arithmetic")
    assert (image[W, :400] == (image[X] & image[Y] | image[Z])[:400]).all()
    assert (image[W, 400:] == case.before[W, 400:]).all()


def test_a_rounding_shift_adds_the_last_bit_out():
    (image,) = RIG.images([Case("rounding shift").fill(X, np.int16([17, 15, 48, -17, -16, 32767]))])
    assert image[Z].view(np.int16)[:6].tolist() == [1, 0, 2, -1, 0, 1024]


def test_saturation_of_halves():
    case = random_case(np.random.default_rng(1), "saturate floats", (), *[np.float16] * 3)
    (image,) = RIG.images([case])
    expected = np.nan_to_num(case.values(X, np.float16) * case.values(Y, np.float16))
    assert_same(image[Z].view(np.float16), expected, "product")
    assert image[W].view(np.int32)[0] == 1


def test_saturation_of_integers():
    case = random_case(np.random.default_rng(2), "saturate integers", (), *[np.int32] * 3)
    product = case.values(X, np.int32).astype(np.int64) * case.values(Y, np.int32)
    RIG.check([(case, np.clip(product, -(2**31), 2**31 - 1).astype(np.int32))])


def test_a_repeat_sees_what_the_last_one_wrote():
    x = np.arange(2048, dtype=np.float32)
    expected = np.zeros_like(x)
    expected[:64] = x[:1280].reshape(20, 64).sum(axis=0)
    RIG.check([(Case("running sum").fill(Z, np.zeros_like(x)).fill(X, x), expected)])


@pytest.mark.parametrize(
    ("call", "dtype", "covered"),
    [
        ("count from register", np.float16, 300),
        ("count resets", np.float32, 64),
        ("mask stays", np.float32, 5),
    ],
)
def test_what_calls_leave_in_the_mask_register(call, dtype, covered):
    (image,) = RIG.images([Case(call).fill(Z, np.zeros(512, dtype)).fill(X, np.ones(512, dtype))])
    assert np.flatnonzero(image[Z].view(dtype)[:512]).tolist() == list(range(covered))


def touched(program, operand):
    """An operand's addresses, as npulens.program.layout defines them."""
    repeat, burst, byte = np.indices(
        [operand[name] for name in ("repeat_count", "burst_count", "burst_bytes")]
    )
    addresses = (
        int(operand["address"]) + repeat * operand["repeat_stride"] + burst * operand["burst_stride"] + byte
    )
    if operand["mask"] == NONE:
        return addresses.ravel()[: operand["size_bytes"]]
    used = np.unpackbits(program.masks["words"][operand["mask"]].view(np.uint8), bitorder="little")
    return addresses[used[burst * operand["burst_bytes"] + byte] == 1]


def test_operands_are_recorded_byte_for_byte():
    forms = list(random_forms(np.random.default_rng(3), [4, 2, 2], each=4))
    program = RIG.launch([Case("MulAddDst<float, half>", form.numbers) for form in forms]).program
    for form, index in zip(forms, vector_rows(program), strict=True):
        row, operands = program.instructions[index], program.operands_of(index)
        assert (row["opcode"], row["count"]) == (Opcode.VMLA, len(form.active))
        assert bool(row["mode"] & Mode.COUNTER_MASK) == (form.kind in (COUNT, COUNTER))
        assert bool(row["mode"] & Mode.SETS_MASK) == (form.kind < REGISTER)
        assert operands["access"].tolist() == [Access.WRITE, *[Access.READ] * 3]
        for operand, area, size in zip(operands, (Z, X, Y, Z), (4, 2, 2, 4), strict=True):
            starts = 8192 * area + size * form.places(area, size)[form.active]
            assert touched(program, operand).tolist() == (starts[:, None] + np.arange(size)).ravel().tolist()
            assert operand["size_bytes"] == size * form.active.sum()
        assert program.stack_of(index).api == "MulAddDst"


def test_an_empty_call_issues_no_vector_instruction():
    ran = RIG.launch([Case("at an offset", (0, 0)), Case("Abs<half>", (1, 0, 0, 4, 1, 1, 1, 8, 8, 8))])
    assert not vector_rows(ran.program).size
    assert (ran["images"] == 0x5A).all()


@pytest.mark.parametrize(
    ("call", "numbers", "rule", "words"),
    [
        ("at an offset", (8, 16), "misaligned", "The destination starts at byte 16"),
        ("at an offset", (0, -5), "bad-argument", "The count is -5"),
        ("at an offset", (0, 100_000), "out-of-bounds", "UB"),
        ("Abs<half>", (1, -1, 0, 1), "bad-argument", "The mask is -1"),
        ("ShiftLeft<int16_t>", (0, 16, *[0] * 8, 17), "bad-argument", "0 to 16 bits, not 17"),
    ],
)
def test_faults(call, numbers, rule, words):
    found, message = RIG.fault(call, *numbers)
    assert found == rule and words in message
