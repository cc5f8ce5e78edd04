"""Reductions, against trees of NumPy additions that round as the device does."""

import numpy as np
import pytest
from vector_rig import (
    BITS,
    COUNT,
    COUNTER,
    DTYPES,
    LEADING,
    REGISTER,
    Case,
    Rig,
    W,
    X,
    Z,
    in_every_form,
    random_forms,
)

from npulens.program import Kind

FLOATS = ["half", "float"]
PARTIAL = {
    "ReducePairElem": ["SUM"],
    "ReduceDataBlock": ["SUM", "MAX", "MIN"],
    "ReduceRepeat": ["SUM", "MAX", "MIN"],
}
VALUE_INDEX, INDEX_VALUE, VALUE, INDEX = range(4)


def partial_code(name, kind, ctype):
    arguments = f"Z({ctype}), X({ctype}), MASK, p[3], p[10], p[5], p[8]" + ", ReduceOrder(p[11])" * (
        name == "ReduceRepeat"
    )
    return in_every_form("", f"{name}<ReduceType::{kind}, {ctype}, {ctype}, SETS>({arguments})")


def whole_code(name, ctype):
    tensors, index = f"Z({ctype}), X({ctype}), W({ctype})", ", p[10]" * (name != "ReduceSum")
    return in_every_form(f"{name}({tensors}, p[1]{index})", f"{name}({tensors}, MASK, p[3], p[8]{index})")


RIG = Rig(
    {
        f"{name} {kind} {ctype}": partial_code(name, kind, ctype)
        for name, kinds in PARTIAL.items()
        for kind in kinds
        for ctype in FLOATS
    }
    | {
        f"{name} {ctype}": whole_code(name, ctype)
        for name in ("ReduceSum", "ReduceMax", "ReduceMin")
        for ctype in FLOATS
    }
    | {
        "older names": """const auto z = Z(float), x = X(float);
            WholeReduceSum(z, x, 10, 2, 1, 1, 8);
            WholeReduceMax(z[8], x, 10, 1, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE);
            WholeReduceMin(z[16], x, 10, 1, 1, 1, 8); BlockReduceSum(z[24], x, 1, 16, 1, 1, 8);
            BlockReduceMax(z[32], x, 1, 16, 1, 1, 8); BlockReduceMin(z[40], x, 1, 16, 1, 1, 8);
            PairReduceSum(z[48], x, 1, 4, 1, 1, 8); RepeatReduceSum(z[56], x, 2, 3, 0, 1, 1, 8)""",
        "registers": """float value, index; ReduceSum(W(float), X(float), W(float), p[0]);
            Z(float).SetValue(0, GetAccVal<float>());
            WholeReduceMax(W(float), X(float), 64, 4, 1, 1, 8); GetReduceMaxMinCount(value, index);
            Z(float).SetValue(1, value); Z(float).SetValue(2, index)""",
        "long": """const LocalTensor<float> x(TPosition::VECCALC, 4 * kArea, 20000);
            Duplicate(x, 1.f, 20000); x.SetValue(p[0], 5.f);
            ReduceSum(Z(float), x, W(float), 64, 300, 8); ReduceMax(Z(float)[2], x, x, 20000, true)""",
    }
)


def tree_sum(values):
    """Along the last axis."""
    values = np.pad(
        values,
        [(0, 0)] * (values.ndim - 1) + [(0, (1 << (values.shape[-1] - 1).bit_length()) - values.shape[-1])],
    )
    while values.shape[-1] > 1:
        values = values[..., ::2] + values[..., 1::2]
    return values[..., 0]


def random_sources(random, call, form, dtype, kind, *numbers):
    """The case, and its lanes with those outside the mask made harmless. Rounded values tie often."""
    x = random.normal(0, 9, 8192 // dtype.itemsize)
    case = Case(call, [*form.numbers, *numbers]).fill(
        X, (x if kind == "SUM" else x.round() + 0.5).astype(dtype)
    )
    neutral = {"SUM": 0, "MAX": -np.inf, "MIN": np.inf}[kind]
    return case, np.where(
        form.active, case.values(X, dtype)[form.places(X, dtype.itemsize)], dtype.type(neutral)
    )


@pytest.mark.parametrize("ctype", FLOATS)
@pytest.mark.parametrize(
    ("name", "kind"), [(name, kind) for name, kinds in PARTIAL.items() for kind in kinds]
)
def test_pairs_blocks_and_repeats(name, kind, ctype):
    random, dtype = np.random.default_rng(0), np.dtype(DTYPES[ctype])
    group = {
        "ReducePairElem": 2,
        "ReduceDataBlock": 32 // dtype.itemsize,
        "ReduceRepeat": 256 // dtype.itemsize,
    }[name]
    expectations = []
    for number, form in enumerate(
        random_forms(random, [dtype.itemsize], [LEADING, BITS, REGISTER, COUNTER], 4)
    ):
        stride, order = int(random.integers(1, 3)), number % 4
        case, lanes = random_sources(random, f"{name} {kind} {ctype}", form, dtype, kind, stride, order)
        groups = lanes.reshape(len(lanes), -1, group)
        results = {"SUM": tree_sum(groups), "MAX": groups.max(-1), "MIN": groups.min(-1)}[kind].view(
            f"u{dtype.itemsize}"
        )
        written = form.active.reshape(groups.shape).any(-1)
        if name == "ReduceRepeat" and kind != "SUM":
            index = (groups.argmax(-1) if kind == "MAX" else groups.argmin(-1)).astype(results.dtype)
            results = np.hstack(
                [[results, index], [index, results], [results], [index.astype(np.uint32)]][order]
            )
            written = np.ones(results.shape, bool)
        z = case.values(Z, results.dtype)
        repeat, place = np.nonzero(written)
        z[repeat * stride * results.shape[1] + place] = results[written]
        expectations.append((case, z))
    RIG.check(expectations)


@pytest.mark.parametrize("ctype", FLOATS)
def test_a_whole_sum_adds_repeats_in_order_for_a_count_and_as_a_tree_for_a_mask(ctype):
    random, dtype = np.random.default_rng(1), np.dtype(DTYPES[ctype])
    expectations = []
    for form in random_forms(random, [dtype.itemsize], [COUNT, LEADING, BITS], 5):
        form.block_strides[X] = 1
        case, lanes = random_sources(random, f"ReduceSum {ctype}", form, dtype, "SUM")
        z, sums = case.values(Z, dtype), tree_sum(lanes)
        z[0] = sum(sums, dtype.type(0)) if form.kind == COUNT else tree_sum(sums)
        expectations.append((case, z))
    RIG.check(expectations)


@pytest.mark.parametrize("ctype", FLOATS)
@pytest.mark.parametrize("kind", ["MAX", "MIN"])
def test_a_whole_extreme_and_its_first_place(kind, ctype):
    random, dtype = np.random.default_rng(2), np.dtype(DTYPES[ctype])
    expectations = []
    for number, form in enumerate(random_forms(random, [dtype.itemsize], [COUNT, LEADING, BITS], 6)):
        form.block_strides[X] = 1
        case, lanes = random_sources(random, f"Reduce{kind.title()} {ctype}", form, dtype, kind, number % 2)
        z, winner = case.values(Z, dtype), lanes.argmax() if kind == "MAX" else lanes.argmin()
        z[0] = lanes.flat[winner]
        if number % 2:
            z.view(f"u{dtype.itemsize}")[1] = form.places(X, dtype.itemsize).flat[winner]
        expectations.append((case, z))
    RIG.check(expectations)


def test_nan_wins_a_maximum():
    (image,) = RIG.images(
        [Case("ReduceMax float", [COUNT, 4, *[0] * 8, 1]).fill(X, np.float32([1, np.inf, np.nan, 2]))]
    )
    assert np.isnan(image[Z].view(np.float32)[0]) and image[Z].view(np.int32)[1] == 2


def test_more_than_two_rounds():
    ran = RIG.launch([Case("long", [17001])])
    z = ran["images"][0, Z]
    assert (z.view(np.float32)[0], z.view(np.float32)[2], z.view(np.int32)[3]) == (19204, 5, 17001)
    rows = ran.program.instructions[ran.program.kinds() == Kind.VECTOR]
    # 300 sums fill five repeats; 313 pairs of a value and an index fill nine and a part.
    assert rows["count"][1:].tolist() == [300, 5, 1, 313, 9, 1, 1]


def test_older_names():
    (image,) = RIG.images(
        [Case("older names").fill(Z, np.zeros(64, np.float32)).fill(X, np.arange(1, 129, dtype=np.float32))]
    )
    starts = image[Z].view(np.float32)[:64].reshape(8, 8)[:, :2].tolist()
    assert starts == [[55, 695], [10, 0], [1, 0], [36, 100], [8, 16], [1, 9], [3, 7], [6, 198]]


def test_result_registers():
    x = np.ones(256, np.float32)
    x[[130, 200]] = 7
    (image,) = RIG.images([Case("registers", [150]).fill(X, x)])
    assert image[Z].view(np.float32)[:2].tolist() == [156, 7] and image[Z].view(np.int32)[2] == 130
    assert image[W].view(np.float32)[4] == 7


def test_a_skipped_sum_is_not_handed_to_the_kernel():
    ran = RIG.launch([Case("registers", [2048])], timing_only=True, may_fault=True)
    assert ran.fault.rule == "needs-values"


def test_too_many_repeats():
    rule, message = RIG.fault("ReduceRepeat SUM float", LEADING, 64, 0, 256)
    assert rule == "bad-argument" and "repeatTime is 256" in message
