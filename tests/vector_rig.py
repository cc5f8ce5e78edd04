"""Run many vector calls in one launch, each on an image of UB of its own.

An image has four areas. A call names them as `Z(type)`, `X(type)`, `Y(type)` and `W(type)`, and its numbers
as `p[0]`, `p[1]`... A test works out the whole image that it expects, so a stray write fails it too.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import ml_dtypes
import numpy as np
from kernels import Kernels, Ran

from npulens.chips import load_chip

AREA_BYTES = 8192
Z, X, Y, W = range(4)
NUMBERS = 16
DTYPES = {
    "half": np.float16,
    "bfloat16_t": ml_dtypes.bfloat16,
    "float": np.float32,
    **{
        f"{name}_t": getattr(np, name)
        for name in ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64")
    },
}

_SOURCE = """
using namespace AscendC;
constexpr int kArea = %d, kNumbers = %d;
template <class T> __attribute__((noinline)) LocalTensor<T> area(int index) {
  return LocalTensor<uint8_t>(TPosition::VECCALC, index * kArea, kArea).ReinterpretCast<T>();
}
template <class T> T scalar(int64_t bits) { return *reinterpret_cast<T*>(&bits); }
#define Z(T) area<T>(0)
#define X(T) area<T>(1)
#define Y(T) area<T>(2)
#define W(T) area<T>(3)
void (*const calls[])(int64_t* p) = {
%s
};
__global__ __vector__ void run(int64_t* cases, int count, GM_ADDR images) {
  const LocalTensor<uint8_t> ub(TPosition::VECCALC, 0, 4 * kArea);
  GlobalTensor<uint8_t> image;
  for (int index = 0; index < count; ++index, cases += 1 + kNumbers) {
    image.SetGlobalBuffer(images + index * 4 * kArea);
    DataCopy(ub, image, 4 * kArea);
    PipeBarrier<PIPE_ALL>();
    calls[cases[0]](cases + 1);
    SetMaskNorm();
    ResetMask();
    PipeBarrier<PIPE_ALL>();
    DataCopy(image, ub, 4 * kArea);
    PipeBarrier<PIPE_ALL>();
  }
}
"""


@dataclass
class Case:
    call: str
    numbers: Sequence[int] = ()
    before: np.ndarray = field(default_factory=lambda: np.full((4, AREA_BYTES), 0x5A, np.uint8))

    def fill(self, area: int, values: np.ndarray) -> "Case":
        self.before[area].view(values.dtype)[: values.size] = values.ravel()
        return self

    def values(self, area: int, dtype: Any) -> np.ndarray:
        """A copy of an area, as it is before the call."""
        return self.before[area].view(dtype).copy()


class Rig:
    def __init__(self, calls: Mapping[str, str], soc: str = "Ascend910B1") -> None:
        self.names, self.soc = list(calls), soc
        lambdas = "\n".join(f"[](int64_t* p) {{ {code}; }}," for code in calls.values())
        flags = [f"--npu-arch={load_chip(soc).arch}"]
        self.kernels = Kernels(_SOURCE % (AREA_BYTES, NUMBERS, lambdas), flags=flags)

    def launch(self, cases: Sequence[Case], **options: Any) -> Ran:
        table = np.zeros((len(cases), 1 + NUMBERS), np.uint64)
        for row, case in zip(table, cases, strict=True):
            row[: 1 + len(case.numbers)] = [
                self.names.index(case.call),
                *(int(each) % 2**64 for each in case.numbers),
            ]
        images = np.stack([case.before for case in cases])
        return self.kernels.run(
            "run", {"cases": table, "count": len(cases)}, {"images": images}, soc=self.soc, **options
        )

    def images(self, cases: Sequence[Case]) -> np.ndarray:
        """Each case's image after its call."""
        return self.launch(cases)["images"]

    def check(self, expectations: Sequence[tuple[Case, np.ndarray]], ulps: int = 0) -> None:
        """Each call leaves the given values in Z, and X and Y as they were."""
        cases = [case for case, _ in expectations]
        for (case, expected), image in zip(expectations, self.images(cases), strict=True):
            assert_same(image[Z].view(expected.dtype), expected, f"{case.call} {case.numbers}", ulps)
            assert (image[X : Y + 1] == case.before[X : Y + 1]).all(), case.call

    def fault(self, call: str, *numbers: int) -> tuple[str, str]:
        """The rule and message of the fault that the call must end in."""
        fault = self.launch([Case(call, numbers)], may_fault=True).fault
        assert fault, f"{call} {numbers} ran"
        return fault.rule, fault.message


def assert_same(found: np.ndarray, expected: np.ndarray, what: str, ulps: int = 0) -> None:
    """Bit for bit, or within `ulps`, except that any NaN stands for any other."""
    bits = [each.view(f"i{each.itemsize}").astype(np.int64) for each in (found, expected)]
    with np.errstate(invalid="ignore"):
        both_nan = (found != found) & (expected != expected)
    wrong = np.flatnonzero((np.abs(bits[0] - bits[1]) > ulps) & ~both_nan)
    assert not wrong.size, f"{what}: at {wrong[:5]}, {found[wrong[:5]]} for {expected[wrong[:5]]}"


def random_values(random: np.random.Generator, dtype: Any, count: int | None = None) -> np.ndarray:
    """A mix of any bits at all, ordinary numbers, ties of rounding, and edge values."""
    dtype = np.dtype(dtype)
    count = count or AREA_BYTES // dtype.itemsize
    anything = np.frombuffer(random.bytes(count * dtype.itemsize), dtype)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        kinds = [anything >> random.integers(0, limits.bits, count).astype(dtype)]
        edges = [0, 1, limits.min, limits.max]
    else:
        largest = float(ml_dtypes.finfo(dtype).max)
        kinds = [
            (random.normal(0, 8, count)).astype(dtype),
            (random.integers(-600, 600, count) / 2).astype(dtype),
        ]
        edges = [0.0, -0.0, np.inf, -np.inf, np.nan, largest, -largest]
    kinds = [anything, *kinds, *kinds, random.choice(np.array(edges, dtype), count)]
    return np.stack(kinds)[random.integers(0, len(kinds), count), np.arange(count)]


def bits_of(value: np.generic) -> int:
    return int.from_bytes(np.array(value).tobytes(), "little")


COUNT, LEADING, BITS, REGISTER, COUNTER = range(5)


def in_every_form(by_count: str, by_mask: str) -> str:
    """Code that takes its form from `Form.numbers`. `by_mask` has MASK, and may have SETS for isSetMask."""
    sets, unset = (re.sub(r"\bSETS\b", word, by_mask) for word in ("true", "false"))
    return f"""
      uint64_t bits[] = {{uint64_t(p[1]), uint64_t(p[2])}};
      if (p[0] == {COUNTER}) SetMaskCount(), SetVectorMask<half, MaskMode::COUNTER>(p[1]);
      if (p[0] == {REGISTER}) SetVectorMask<half>(p[2], p[1]);
      if (p[0] == {COUNT}) {by_count or "(void)0"};
      else if (p[0] == {LEADING}) {sets.replace("MASK", "p[1]")};
      else if (p[0] == {BITS}) {sets.replace("MASK", "bits")};
      else {unset.replace("MASK", "MASK_PLACEHOLDER" if "SETS" in by_mask else "bits")}"""


UNARY_STRIDES = "p[3], {p[4], p[5], p[7], p[8]}"
BINARY_STRIDES = "p[3], {p[4], p[5], p[6], p[7], p[8], p[9]}"


@dataclass(frozen=True)
class Form:
    """Which lanes a call covers, and the strides of Z, X and Y in blocks."""

    kind: int
    mask: int
    active: np.ndarray
    """By repeat and lane."""
    block_strides: Sequence[int]
    repeat_strides: Sequence[int]

    @property
    def numbers(self) -> list[int]:
        repeats = 1 if self.kind == COUNTER else len(self.active)
        return [self.kind, self.mask, self.mask >> 64, repeats, *self.block_strides, *self.repeat_strides]

    def places(self, area: int, element_bytes: float) -> np.ndarray:
        """The element of an area that each lane of each repeat stands for."""
        repeat, lane = np.indices(self.active.shape)
        per_block = int(32 / element_bytes)
        block = repeat * self.repeat_strides[area] + lane // per_block * self.block_strides[area]
        return block * per_block + lane % per_block

    def take(self, area: int, values: np.ndarray) -> np.ndarray:
        return values[self.places(area, values.itemsize)[self.active]]

    def put(self, values: np.ndarray, results: np.ndarray) -> np.ndarray:
        values[self.places(Z, values.itemsize)[self.active]] = results
        return values


def random_forms(
    random: np.random.Generator,
    element_bytes: Sequence[float],
    kinds: Sequence[int] = range(5),
    each: int = 2,
) -> Iterator[Form]:
    """For operands with elements of these sizes. No two lanes share an element of Z."""
    lanes = int(256 / max(element_bytes))
    blocks = np.resize([int(lanes * size / 32) for size in element_bytes], 3)
    pair = 2 if min(element_bytes) < 1 else 1
    for kind in np.repeat(kinds, each).tolist():
        packed = kind == COUNT or random.random() < 0.3
        repeats = int(random.integers(1, 32 if packed else 9))
        block_strides = [1, 1, 1] if packed else [random.integers(1, 3), *random.integers(0, 3, 2)]
        repeat_strides = (
            blocks
            if packed
            else [blocks[0] * block_strides[0] + random.integers(3), *random.integers(0, 20, 2)]
        )
        repeat, lane = np.indices((repeats, lanes))
        length = int(random.choice([lanes, random.integers(1, lanes // pair) * pair]))
        if kind in (COUNT, COUNTER):
            mask = (repeats - 1) * lanes + length
            active = repeat * lanes + lane < mask
        elif kind == LEADING:
            mask, active = length, lane < length
        else:
            chosen = np.repeat(random.random(lanes // pair) < random.choice([0.1, 0.5, 0.95]), pair)
            chosen[-pair:] |= not chosen.any()
            mask, active = int.from_bytes(np.packbits(chosen, bitorder="little"), "little"), chosen[lane]
        yield Form(kind, mask, active, list(map(int, block_strides)), list(map(int, repeat_strides)))


def random_case(random: np.random.Generator, call: str, numbers: Sequence[int], *dtypes: Any) -> Case:
    """With random values of these types in Z, X and Y."""
    case = Case(call, numbers)
    for area, dtype in enumerate(dtypes):
        case.fill(area, random_values(random, dtype))
    return case
