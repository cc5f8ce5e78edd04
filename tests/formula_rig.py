"""Run high-level calls, each on a core of its own, and hold them to a clean bill from the checker.

A call names its tensors `A(0)`, `A(1)`... in the type `T`, or `AS(type, 0)`, and its numbers `p[i]`.
Each tensor is exactly as long as its array, so the checker sees any step beyond it. `tmp(bytes)` is a
sharedTmpBuffer, and `ROOM(least, most)` picks the size that the case asks for.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from kernels import Kernels, Ran

from npulens.checker import check_program
from npulens.chips import load_chip

TENSORS, NUMBERS, AREA_BYTES = 10, 8, 40 << 10
LEAST, MIDDLE, MOST = range(3)
DTYPES = {"half": np.float16, "float": np.float32}

_SOURCE = """
#include "lib/math/kernel_operator_sin_intf.h"
#include "tiling/tiling_api.h"
using namespace AscendC;
constexpr uint32_t kTensors = %d, kNumbers = %d, kArea = %d;
struct Case { uint32_t call, room, p[kNumbers], bytes[kTensors], is_input[kTensors]; };
struct Tensors {
  LocalTensor<uint8_t> each[kTensors];
  uint32_t end = 0;
  LocalTensor<uint8_t> more(uint32_t bytes) {
    const uint32_t start = end, padded = AlignUp(bytes, 32);
    end += padded;
    return {TPosition::VECCALC, start, padded};
  }
};
#define AS(type, index) tensors.each[index].ReinterpretCast<type>()
#define A(index) AS(T, index)
#define tmp(bytes) tensors.more(bytes)
#define ROOM(least, most) (room == 0 ? least : room == 1 ? least + (most - least) / 3 : most)
void (*const calls[])(Tensors& tensors, const uint32_t* p, uint32_t room) = {
%s
};
__global__ __vector__ void run(Case* cases, GM_ADDR areas) {
  const Case& own = cases[GetBlockIdx()];
  GlobalTensor<uint8_t> gm;
  gm.SetGlobalBuffer(areas + GetBlockIdx() * kTensors * kArea);
  Tensors tensors;
  bool loads = false;
  for (uint32_t i = 0; i < kTensors && own.bytes[i]; ++i) {
    tensors.each[i] = tensors.more(own.bytes[i]);
    loads |= own.is_input[i];
    if (own.is_input[i])
      DataCopyPad(tensors.each[i], gm[i * kArea], DataCopyExtParams(1, own.bytes[i], 0, 0, 0), {});
  }
  TPipe pipe;
  TBuf<> taken;
  pipe.InitBuffer(taken, tensors.end);
  if (loads) PipeBarrier<PIPE_ALL>();
  calls[own.call](tensors, own.p, own.room);
  PipeBarrier<PIPE_ALL>();
  for (uint32_t i = 0; i < kTensors && own.bytes[i]; ++i)
    DataCopyPad(gm[i * kArea], tensors.each[i], DataCopyExtParams(1, own.bytes[i], 0, 0, 0));
}
"""


@dataclass(frozen=True)
class Gives:
    """A tensor that must end as `values`, and starts unwritten or as `start`."""

    values: np.ndarray
    dtype: Any
    start: np.ndarray | None = None


@dataclass(frozen=True)
class Case:
    """A plain array among the tensors is an input, which must stay as it is."""

    call: str
    tensors: Sequence[np.ndarray | Gives]
    numbers: Sequence[int] = ()
    room: int = MOST
    tolerance: Mapping[str, float] = field(default_factory=dict)


class Rig:
    def __init__(self, calls: Mapping[str, str], declarations: str = "", soc: str = "Ascend910B1") -> None:
        """A call's key ends in the type that `T` stands for."""
        self.names, self.soc = list(calls), soc
        lambdas = "\n".join(
            f"[](Tensors& tensors, const uint32_t* p, uint32_t room) {{ using T = {name.split()[-1]}; "
            f"uint32_t least, most; {declarations} {' '.join(code.split())}; }},"
            for name, code in calls.items()
        )
        self.kernels = Kernels(
            _SOURCE % (TENSORS, NUMBERS, AREA_BYTES, lambdas), flags=[f"--npu-arch={load_chip(soc).arch}"]
        )

    def launch(self, cases: Sequence[Case], **options: Any) -> Ran:
        table = np.zeros((len(cases), 2 + NUMBERS + 2 * TENSORS), np.uint32)
        areas = np.zeros((len(cases), TENSORS, AREA_BYTES), np.uint8)
        for row, own_areas, case in zip(table, areas, cases, strict=True):
            row[: 2 + len(case.numbers)] = [self.names.index(case.call), case.room, *case.numbers]
            sizes, is_input = row[2 + NUMBERS :].reshape(2, TENSORS)
            for index, tensor in enumerate(case.tensors):
                start = tensor.start if isinstance(tensor, Gives) else tensor
                is_input[index] = start is not None
                start = np.zeros(tensor.values.shape, tensor.dtype) if start is None else start
                sizes[index] = start.nbytes
                own_areas[index, : start.nbytes] = np.frombuffer(start.tobytes(), np.uint8)
        return self.kernels.run(
            "run", {"cases": table}, {"areas": areas}, blocks=len(cases), soc=self.soc, **options
        )

    def check(self, cases: Sequence[Case]) -> Ran:
        ran = self.launch(cases)
        for case, areas in zip(cases, ran["areas"], strict=True):
            for index, (tensor, area) in enumerate(zip(case.tensors, areas, strict=False)):
                what = f"tensor {index} of {case.call} {case.numbers}, room {case.room}"
                if isinstance(tensor, Gives):
                    _assert_close(area.view(tensor.dtype)[: tensor.values.size], tensor, case, what)
                else:
                    assert area[: tensor.nbytes].tobytes() == tensor.tobytes(), what
        findings = check_program(ran.program, load_chip(self.soc))
        assert not findings, [each.message for each in findings]
        return ran


def _assert_close(found: np.ndarray, expected: Gives, case: Case, what: str) -> None:
    with np.errstate(over="ignore"):
        wanted = expected.values.astype(expected.dtype).ravel()
    if wanted.dtype.kind in "iub" or found.itemsize == 1:
        assert found.tolist() == wanted.tolist(), what
        return
    default = {2: {"rtol": 1e-3, "atol": 1e-6}, 4: {"rtol": 2e-5, "atol": 2e-6}}[found.itemsize]
    tolerance = {**default, **case.tolerance}
    np.testing.assert_allclose(found.astype(float), wanted.astype(float), err_msg=what, **tolerance)
