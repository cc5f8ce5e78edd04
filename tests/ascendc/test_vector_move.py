"""Filling, copying, gathering, transposing and sorting, against NumPy's indexing."""

import numpy as np
import pytest
from kernels import Kernels
from vector_rig import (
    BITS,
    COUNT,
    DTYPES,
    LEADING,
    REGISTER,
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
)

from npulens.program import Kind, Mode

WORDS = ["uint16_t", "uint32_t"]
COUNTED = ["half", "float", "int16_t", "int32_t"]
PAIR = {"half": [("score", "f2"), ("", "u2"), ("index", "u4")], "float": [("score", "f4"), ("index", "u4")]}


def calls_for_words(ctype):
    z, x, value = f"Z({ctype})", f"X({ctype})", f"scalar<{ctype}>(p[10])"
    calls = {
        "Duplicate": in_every_form(
            f"Duplicate({z}, {value}, p[1])",
            f"Duplicate<{ctype}, SETS>({z}, {value}, MASK, p[3], p[4], p[7])",
        ),
        "Copy": in_every_form("", f"Copy<{ctype}, SETS>({z}, {x}, MASK, {UNARY_STRIDES})"),
        "Copy counted": f"SetMaskCount(); Copy({z}, {x}, p[0], 3, {{2, 1, 60, 30}})",
        "Brcb": f"Brcb({z}, {x}, 5, {{2, 17}})",
        "Gather": in_every_form(
            f"Gather({z}, {x}, Y(uint32_t), 64, p[1])", f"Gather({z}, {x}, Y(uint32_t), 64, MASK, p[3], p[7])"
        ),
        "Gatherb": f"Gatherb({z}, {x}, Y(uint32_t), 5, {{2, 17}})",
        "GatherMask": f"""uint64_t kept; const GatherMaskParams params{{2, 3, 40, 2}};
            if (p[0]) GatherMask({z}, {x}, p[0], p[1], p[1], params, kept);
            else GatherMask({z}, {x}, Y({ctype}), p[1], p[1], params, kept);
            W(uint64_t).SetValue(0, kept)""",
    }
    return {f"{name} {ctype}": code for name, code in calls.items()}


def calls_for_transposing(ctype):
    z, x = f"Z({ctype})", f"X({ctype})"
    return {
        f"images {ctype}": f"Transpose({z}, {x}, W(uint8_t), {{2, 3, 1, p[0], TransposeType(p[1])}})",
        f"lists {ctype}": f"""LocalTensor<{ctype}> to[16], from[16]; uint64_t addresses[32];
            for (int i = 0; i < 16; ++i) {{
              to[i] = {z}[i * 32 / sizeof({ctype})], from[i] = {x}[i * 128 / sizeof({ctype})];
              W(uint64_t).SetValue(i, addresses[i] = to[i].GetPhyAddr());
              W(uint64_t).SetValue(16 + i, addresses[16 + i] = from[i].GetPhyAddr());
            }}
            const TransDataTo5HDParams params{{false, true, p[1], 16, 1}};
            if (p[0] == 0) TransDataTo5HD(to, from, params);
            if (p[0] == 1) TransDataTo5HD<{ctype}>(addresses, addresses + 16, params);
            if (p[0] == 2) TransDataTo5HD<{ctype}>(W(uint64_t), W(uint64_t)[16], params)""",
    }


def calls_for_sorting(ctype):
    return {
        f"Sort32 {ctype}": f"Sort32(Z({ctype}), X({ctype}), Y(uint32_t), 9)",
        f"MrgSort {ctype}": f"""const auto x = X({ctype}); const int pair = 8 / sizeof({ctype});
            uint16_t lengths[] = {{p[0], p[1], p[2], p[3]}}, taken[4];
            MrgSort(Z({ctype}),
              {{x, x[pair * p[0]], x[pair * (p[0] + p[1])], x[pair * (p[0] + p[1] + p[2])]}},
                    {{lengths, p[4], p[5], p[6]}});
            GetMrgSortResult(taken[0], taken[1], taken[2], taken[3]);
            for (int i = 0; i < 4; ++i) W(uint16_t).SetValue(i, taken[i])""",
    }


CALLS = {
    "square": "Transpose(Z(half), Z(half))",
    "interpolate": """BilinearInterpolation(Z(half), X(half), Y(uint32_t), X(half),
              128, p[0], p[1], 1, 256, 2, W(uint8_t))""",
}
for each in COUNTED:
    start = f"CreateVecIndex(Z({each}), scalar<{each}>(p[10])"
    CALLS[f"CreateVecIndex {each}"] = in_every_form(f"{start}, p[1])", f"{start}, MASK, p[3], p[4], p[7])")
for make, ctypes in (
    (calls_for_words, WORDS),
    (calls_for_transposing, ["uint8_t", *WORDS]),
    (calls_for_sorting, PAIR),
):
    for each in ctypes:
        CALLS |= make(each)
RIG = Rig(CALLS)


@pytest.fixture(params=WORDS)
def word(request):
    return request.param, np.dtype(DTYPES[request.param]), np.random.default_rng(0)


def test_duplicate_and_copy(word):
    ctype, dtype, random = word
    expectations = []
    for form in random_forms(random, [dtype.itemsize]):
        case = Case(f"Duplicate {ctype}", [*form.numbers, 54321])
        expectations.append((case, form.put(case.values(Z, dtype), 54321)))
    for form in random_forms(random, [dtype.itemsize], [LEADING, BITS, REGISTER]):
        case = random_case(random, f"Copy {ctype}", form.numbers, dtype, dtype)
        expectations.append((case, form.put(case.values(Z, dtype), form.take(X, case.values(X, dtype)))))
    RIG.check(expectations)


def test_a_counted_copy_has_repeats_of_any_length(word):
    ctype, dtype, random = word
    case, per_block = random_case(random, f"Copy counted {ctype}", [203], dtype, dtype), 32 // dtype.itemsize
    repeat, (block, lane) = np.arange(3)[:, None], np.divmod(np.arange(203), per_block)
    z = case.values(Z, dtype)
    z[(60 * repeat + 2 * block) * per_block + lane] = case.values(X, dtype)[
        (30 * repeat + block) * per_block + lane
    ]
    RIG.check([(case, z)])


def test_brcb_and_gatherb_write_whole_blocks(word):
    ctype, dtype, random = word
    blocks, picks = (17 * np.arange(5)[:, None] + 2 * np.arange(8)).ravel(), random.integers(0, 256, 40)
    spread, gathered = (
        random_case(random, f"{name} {ctype}", (), dtype, dtype) for name in ("Brcb", "Gatherb")
    )
    gathered.fill(Y, 32 * picks.astype(np.uint32))
    filled, copied = spread.values(Z, dtype), gathered.values(Z, dtype)
    filled.reshape(256, -1)[blocks] = spread.values(X, dtype)[:40, None]
    copied.reshape(256, -1)[blocks] = gathered.values(X, dtype).reshape(256, -1)[picks]
    RIG.check([(spread, filled), (gathered, copied)])


def test_gather(word):
    ctype, dtype, random = word
    expectations = []
    for form in random_forms(random, [dtype.itemsize], [COUNT, LEADING, BITS], 4):
        if form.active.size > 2048:
            continue
        form.block_strides[Z] = 1
        picks = random.integers(0, 2000, form.active.shape)
        offsets = np.where(form.active, picks * dtype.itemsize, 2**32 - 1).astype(np.uint32)
        case = random_case(random, f"Gather {ctype}", form.numbers, dtype, dtype).fill(Y, offsets)
        results = case.values(X, dtype)[64 // dtype.itemsize + picks[form.active]]
        expectations.append((case, form.put(case.values(Z, dtype), results)))
    RIG.check(expectations)


@pytest.mark.parametrize(("offset", "rule"), [(6, "misaligned"), (200_000, "out-of-bounds")])
def test_gather_checks_its_offsets(offset, rule):
    case = Case("Gather uint32_t", [COUNT, 2]).fill(Y, np.uint32([0, offset]))
    assert RIG.launch([case], may_fault=True).fault.rule == rule


def test_gather_records_the_range_that_it_reaches():
    program = RIG.launch([Case("Gather uint32_t", [COUNT, 3]).fill(Y, np.uint32([40, 8, 100]))]).program
    (index,) = np.flatnonzero(program.kinds() == Kind.VECTOR)
    assert program.instructions["mode"][index] & Mode.INDEXED
    assert program.operands_of(index)[["address", "size_bytes"]].tolist() == [
        (0, 12),
        (8192 + 64 + 8, 96),
        (16384, 12),
    ]


def test_gather_mask(word):
    ctype, dtype, random = word
    per_block, fixed = 32 // dtype.itemsize, ["10", "01", "1000", "0100", "0010", "0001", "1"]
    cases = [
        random_case(random, f"GatherMask {ctype}", [pattern, length], *[dtype] * 3)
        for pattern in range(8)
        for length in (0, 141)
    ]
    for case, image in zip(cases, RIG.images(cases), strict=True):
        pattern, length = case.numbers
        repeat, lane = np.indices((3, length or 8 * per_block))
        if pattern:
            kept = np.array(list(fixed[pattern - 1]), int)[lane % len(fixed[pattern - 1])]
        else:
            kept = np.unpackbits(case.before[Y], bitorder="little")[2 * 256 * repeat + lane]
        packed = case.values(X, dtype)[
            (40 * repeat + 2 * (lane // per_block)) * per_block + lane % per_block
        ][kept == 1]
        assert image[W].view(np.uint64)[0] == len(packed)
        assert (image[Z].view(dtype) == np.concatenate([packed, case.values(Z, dtype)[len(packed) :]])).all()


@pytest.mark.parametrize("ctype", COUNTED)
def test_create_vec_index(ctype):
    dtype, expectations = np.dtype(DTYPES[ctype]), []
    for form in random_forms(np.random.default_rng(1), [dtype.itemsize], [COUNT, LEADING, BITS], 3):
        case = Case(f"CreateVecIndex {ctype}", [*form.numbers, bits_of(dtype.type(-7))])
        expectations.append((case, form.put(case.values(Z, dtype), np.flatnonzero(form.active) - 7)))
    RIG.check(expectations)


@pytest.mark.parametrize(("terms", "weight_per_block"), [(1, False), (3, False), (3, True)])
def test_bilinear_interpolation(terms, weight_per_block):
    random = np.random.default_rng(2)
    x, picks = random.integers(-9, 9, 4096).astype(np.float16), random.integers(0, 256, (2, terms, 8))
    case = Case("interpolate", [terms, weight_per_block]).fill(X, x).fill(Y, 32 * picks.astype(np.uint32))
    weights = (
        x[: picks.size].reshape(2, terms, 8, 1)
        if weight_per_block
        else x[: 2 * terms].reshape(2, terms, 1, 1)
    )
    (image,) = RIG.images([case])
    expected = (x.reshape(256, 16)[picks] * weights).sum(axis=1).reshape(2, 128)
    assert (image[Z].view(np.float16).reshape(-1, 256)[:2, :128] == expected).all()


def test_a_square_transposes_in_place():
    square = np.arange(256, dtype=np.float16).reshape(16, 16)
    (image,) = RIG.images([Case("square").fill(Z, square)])
    assert (image[Z].view(np.float16)[:256].reshape(16, 16) == square.T).all()


@pytest.mark.parametrize("ctype", ["uint8_t", *WORDS])
def test_transposing_images_and_lists(ctype):
    random, dtype, expectations = np.random.default_rng(3), np.dtype(DTYPES[ctype]), []
    pixels = 35 * 32 // dtype.itemsize
    for kind, shape in ((11, (2, 3, pixels)), (12, (2, pixels, 3))):
        case = random_case(random, f"images {ctype}", [pixels, kind], dtype, dtype)
        z = case.values(Z, dtype)
        z[: 6 * pixels] = case.values(X, dtype)[: 6 * pixels].reshape(shape).swapaxes(1, 2).ravel()
        expectations.append((case, z))
    for form, repeats in ((0, 4), (1, 3), (2, 2), (1, 1)):
        case = random_case(random, f"lists {ctype}", [form, repeats], dtype, dtype)
        z, rows = case.values(Z, dtype), case.before[X][:2048].view(dtype).reshape(16, 4, -1)
        for repeat in range(repeats) if repeats > 1 else [1]:
            if dtype.itemsize == 1:
                z.reshape(-1, 16, 32)[repeat, :, :16] = rows[:, repeat, 16:].T
            else:
                z.reshape(16, -1)[repeat] = rows[:, repeat].T.ravel()
        expectations.append((case, z))
    RIG.check(expectations)


def pairs_of(scores, ctype):
    pairs = np.zeros(scores.shape, PAIR[ctype])
    pairs["score"], pairs["index"] = scores, np.arange(scores.size).reshape(scores.shape)
    return pairs


def descending(pairs):
    return np.take_along_axis(pairs, np.argsort(-pairs["score"], kind="stable"), -1)


@pytest.mark.parametrize("ctype", PAIR)
def test_sort32_is_stable(ctype):
    pairs = pairs_of(np.random.default_rng(4).normal(0, 4, (9, 32)).round(), ctype)
    (image,) = RIG.images([Case(f"Sort32 {ctype}").fill(X, pairs["score"]).fill(Y, pairs["index"])])
    assert image[Z].view(pairs.dtype)[: pairs.size].tolist() == descending(pairs).ravel().tolist()


@pytest.mark.parametrize("ctype", PAIR)
@pytest.mark.parametrize(
    ("lengths", "stops", "repeats"),
    [([32] * 4, False, 3), ([70, 1, 33], False, 1), ([5, 90], False, 1), ([40, 9, 25, 60], True, 1)],
)
def test_merging(ctype, lengths, stops, repeats):
    random = np.random.default_rng(5)
    scores = [-np.sort(random.normal(0, 9, length).round()) for length in lengths * repeats]
    pairs = pairs_of(np.concatenate(scores), ctype).reshape(repeats, -1)
    numbers = [*[*lengths, 7, 7][:4], stops, 2 ** len(lengths) - 1, repeats]
    (image,) = RIG.images([Case(f"MrgSort {ctype}", numbers).fill(X, pairs)])
    expected, ends = descending(pairs).ravel(), np.cumsum(lengths)
    if stops:
        expected = expected[: np.flatnonzero(np.isin(expected["index"], ends - 1))[0] + 1]
        assert (
            image[W].view(np.uint16)[:4].tolist()
            == np.bincount(np.searchsorted(ends, expected["index"], "right")).tolist()
        )
    assert image[Z].view(pairs.dtype)[: len(expected)].tolist() == expected.tolist()
    assert (image[Z, expected.nbytes :] == 0x5A).all()


@pytest.mark.parametrize(
    ("call", "numbers", "words"),
    [
        ("MrgSort float", (1, 1, 1, 1, 0, 5, 1), "validBit is 5"),
        ("MrgSort float", (1, 4096, 0, 0, 0, 3, 1), "list 2 has 4096"),
        ("GatherMask uint16_t", (8, 0), "patterns 1 to 7, not 8"),
        ("images uint16_t", (10, 11), "it is 20 bytes"),
    ],
)
def test_faults(call, numbers, words):
    assert words in RIG.fault(call, *numbers)[1]


def test_a_cube_core_skips_vector_calls_only_in_a_mix_kernel():
    kernels = Kernels("""
    using namespace AscendC;
    __aicore__ void work() {
      const LocalTensor<float> x(TPosition::VECCALC, 0, 128);
      uint64_t kept;
      GatherMask(x, x, 1, false, 0, {1, 1, 8, 0}, kept);
      CreateVecIndex(x, 0.f, 128);
      ReduceMax(x, x, x, 128, true);
      Select(x, x, x, x, SELMODE::VSEL_TENSOR_TENSOR_MODE, 128);
    }
    __global__ __mix__(1, 2) void mixed() { work(); }
    __global__ __cube__ void cube() { work(); }
    """)
    program = kernels.run("mixed").program
    assert set(program.core_of()[program.kinds() == Kind.VECTOR]) == {1, 2}
    fault = kernels.run("cube", may_fault=True).fault
    assert (fault.rule, fault.stack.line.line) == ("wrong-core", kernels.line_of("GatherMask"))
