"""Comparing into bits and selecting by them, against NumPy."""

import operator

import numpy as np
import pytest
from vector_rig import (
    BINARY_STRIDES,
    COUNT,
    DTYPES,
    LEADING,
    UNARY_STRIDES,
    Case,
    Rig,
    W,
    X,
    Y,
    Z,
    bits_of,
    in_every_form,
    random_case,
    random_forms,
    random_values,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

RELATIONS = [operator.lt, operator.gt, operator.eq, operator.le, operator.ge, lambda x, y: (x < y) | (x > y)]
EQ = 2
SAME_BITS, OR_SCALAR, FRESH_BITS = range(3)


def calls_for(ctype):
    tensors, with_scalar = f"X({ctype}), Y({ctype})", f"X({ctype}), scalar<{ctype}>(p[11])"
    for name, sources, strides in (
        ("Compare", tensors, BINARY_STRIDES),
        ("CompareScalar", with_scalar, UNARY_STRIDES),
    ):
        start = f"{name}(Z(uint8_t), {sources}, CMPMODE(p[10])"
        yield f"{name} {ctype}", in_every_form(f"{start}, p[1])", f"{start}, MASK, {strides})")
    for name, sources in (("Select", tensors), ("Select scalar", with_scalar)) * (ctype != "int32_t"):
        operands = f"Z({ctype}), W(uint8_t), {sources}, SELMODE(p[10])"
        yield (
            f"{name} {ctype}",
            in_every_form(
                f"Select({operands}, p[1])",
                f"Select<{ctype}, uint8_t, SETS>({operands}, MASK, {BINARY_STRIDES})",
            ),
        )


RIG = Rig(
    {name: code for ctype in ("half", "float", "int32_t") for name, code in calls_for(ctype)}
    | {
        "through the register": """Compare(X(half), Y(half), CMPMODE::GT, 128, {}); GetCmpMask(W(uint8_t));
            Select<half, SELMODE::VSEL_CMPMASK_SPR>(Z(half), X(half), Y(half), 1, {})""",
        "address in the register": """auto bits = W(uint8_t); bits = X(float) > Y(float);
            Duplicate(Z(uint32_t), uint32_t(bits.GetPhyAddr()), 8); SetCmpMask(Z(int64_t));
            Select<float, SELMODE::VSEL_TENSOR_TENSOR_MODE>(Z(float), X(float), Y(float), 32, {})""",
        "scalar in the register": """Compares(W(uint8_t), X(float), 0.f, CMPMODE::GT, 2048);
            Duplicate(Z(float), 9.f, 8); SetCmpMask(Z(float));
            Select(Z(float), W(uint8_t), X(float), 32, {})""",
    }
)


@pytest.mark.parametrize("ctype", ["half", "float", "int32_t"])
@pytest.mark.parametrize("name", ["Compare", "CompareScalar"])
def test_compare_ignores_the_mask_and_a_ragged_end(name, ctype):
    random, dtype = np.random.default_rng(0), np.dtype(DTYPES[ctype])
    expectations = []
    for relation in [EQ] if ctype == "int32_t" else range(len(RELATIONS)):
        for form in random_forms(random, [dtype.itemsize], [COUNT, LEADING]):
            scalar = random_values(random, dtype, 1)[0]
            case = random_case(
                random, f"{name} {ctype}", [*form.numbers, relation, bits_of(scalar)], *[dtype] * 3
            )
            x, y = (case.values(area, dtype)[form.places(area, dtype.itemsize)] for area in (X, Y))
            truths = RELATIONS[relation](x, y if name == "Compare" else scalar)
            bits = np.packbits(truths[form.active.all(axis=1) | (form.kind != COUNT)], bitorder="little")
            z = case.values(Z, np.uint8)
            z[: len(bits)] = bits
            expectations.append((case, z))
    RIG.check(expectations)


@pytest.mark.parametrize("ctype", ["half", "float"])
@pytest.mark.parametrize("mode", [SAME_BITS, OR_SCALAR, FRESH_BITS])
def test_select(mode, ctype):
    random, dtype = np.random.default_rng(mode), np.dtype(DTYPES[ctype])
    expectations = []
    for form in random_forms(random, [dtype.itemsize]):
        scalar, call = random_values(random, dtype, 1)[0], "Select scalar" if mode == OR_SCALAR else "Select"
        case = random_case(
            random, f"{call} {ctype}", [*form.numbers, mode, bits_of(scalar)], *[dtype] * 3, np.uint8
        )
        repeat, lane = np.nonzero(form.active)
        bits = np.unpackbits(case.before[W], bitorder="little")[
            lane + (mode != SAME_BITS) * repeat * form.active.shape[1]
        ]
        x, y = form.take(X, case.values(X, dtype)), form.take(Y, case.values(Y, dtype))
        expectations.append(
            (case, form.put(case.values(Z, dtype), np.where(bits, x, scalar if mode == OR_SCALAR else y)))
        )
    RIG.check(expectations)


def test_the_compare_register():
    x, y = np.random.default_rng(3).normal(size=(2, 2048)).astype(np.float32)
    a, b = x.astype(np.float16), y.astype(np.float16)
    cases = [Case("through the register").fill(X, a).fill(Y, b)]
    cases += [Case(f"{held} in the register").fill(X, x).fill(Y, y) for held in ("address", "scalar")]
    bits, address, scalar = RIG.images(cases)
    assert (bits[Z].view(np.float16)[:128] == np.maximum(a, b)[:128]).all()
    assert (bits[W, :16] == np.packbits((a > b)[:128], bitorder="little")).all()
    assert (address[Z].view(np.float32) == np.maximum(x, y)).all()
    assert (scalar[Z].view(np.float32) == np.where(x > 0, x, 9)).all()


@pytest.mark.parametrize(
    ("call", "mode", "words"),
    [("Compare int32_t", 0, "EQ alone"), ("Select half", OR_SCALAR, "needs a scalar")],
)
def test_faults(call, mode, words):
    rule, message = RIG.fault(call, COUNT, 128, *[0] * 8, mode)
    assert rule == "bad-argument" and words in message
