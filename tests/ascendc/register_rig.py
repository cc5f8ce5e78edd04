"""Run a few lines of a vector function between two buffers of UB.

In a body, `x` points to the input and `z` to the output, as `T`. Registers `a` and `b` hold the first two
vectors of the input, `c` is spare, `all` is a full mask, and `some` has the first 20 lanes.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tests.kernels import Kernels, Ran

SOC = "Ascend950PR_9589"
BUFFER_BYTES = 2048
SOME = 20

_FRAME = """
#include "c_api/asc_simd.h"
#include "utils/debug/asc_dump.h"
using namespace AscendC;
using namespace AscendC::MicroAPI;
#define CASE(number, type) \\
  __simd_vf__ void Case##number(__ubuf__ type* x, __ubuf__ type* z) { \\
    using T = type; \\
    RegTensor<T> a, b, c; \\
    uint32_t count = 20; \\
    MaskReg m, all = CreateMask<T>(), some = UpdateMask<T>(count); \\
    LoadAlign(a, x); \\
    LoadAlign(b, x + 256 / sizeof(T));
template <class T> __aicore__ inline T* Pointer(void (*)(T*, T*), const LocalTensor<uint8_t>& tensor) {
  return (T*)tensor.GetPhyAddr();
}
%s
__global__ __vector__ void rig(int which, int control, GM_ADDR input, GM_ADDR output) {
  GlobalTensor<uint8_t> xGm, zGm;
  xGm.SetGlobalBuffer(input);
  zGm.SetGlobalBuffer(output);
  LocalTensor<uint8_t> x(TPosition::VECCALC, 0, 2048), z(TPosition::VECCALC, 2048, 2048);
  SetCtrlSpr<48, 60>(control);
  DataCopy(x, xGm, 2048);
  DataCopy(z, zGm, 2048);
  PipeBarrier<PIPE_ALL>();
  %s
  PipeBarrier<PIPE_ALL>();
  DataCopy(zGm, z, 2048);
}
"""
KEEPS_INFINITY = 1
"""Of the control register, counted from bit 48."""


class RegisterRig:
    def __init__(self, cases: Iterable[tuple[str, str]]) -> None:
        """Each case is an element type and a body."""
        self.cases = list(dict.fromkeys(cases))
        functions = "\n".join(f"CASE({n}, {type_}) {body} }}" for n, (type_, body) in enumerate(self.cases))
        calls = "\n".join(
            f"if (which == {n}) asc_vf_call<Case{n}>(Pointer(Case{n}, x), Pointer(Case{n}, z));"
            for n in range(len(self.cases))
        )
        self.kernels = Kernels(_FRAME % (functions, calls), flags=["--npu-arch=dav-3510"])

    def run(
        self, case: Sequence[Any], data: np.ndarray, control: int = KEEPS_INFINITY, **options: Any
    ) -> Ran:
        padded = np.frombuffer(data.tobytes().ljust(BUFFER_BYTES, b"\0"), np.uint8)
        inputs = {"which": self.cases.index((case[0], case[1])), "control": control, "x": padded}
        return self.kernels.run("rig", inputs, {"z": (np.uint8, BUFFER_BYTES)}, soc=SOC, **options)


def assert_starts_with(ran: Ran, expected: np.ndarray, relative: float = 0) -> None:
    """The rest of the output must be untouched."""
    found = ran["z"][: expected.nbytes].view(expected.dtype)
    if expected.dtype.kind in "iu":
        np.testing.assert_array_equal(found, expected)
    else:
        np.testing.assert_allclose(found.astype(complex), expected.astype(complex), rtol=relative)
    assert not ran["z"][expected.nbytes :].any()
