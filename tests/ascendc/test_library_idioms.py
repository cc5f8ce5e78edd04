"""What template libraries written for the vendor's compiler rely on."""

import numpy as np
from kernels import Kernels

from npulens.program import Opcode

KERNELS = Kernels("""
inline __gm__ struct OpSystemRunCfg g_opSystemRunCfg{0};

struct Resource {
  [host, aicore] ~Resource() {}
  AscendC::TPipe pipe;
};

__global__ __vector__ void intrinsics(__bf16* x, __fp16* y) {
  const Resource resource, copy = resource;
  set_flag(PIPE_MTE2, PIPE_V, EVENT_ID3);
  wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID3);
  pipe_barrier(PIPE_V);
  *y = *x;
}

__global__ __vector__ void divide(int64_t* x, int64_t* y) {
  y[0] = x[0] / x[1];
  y[1] = uint32_t(x[0]) % uint32_t(x[1]);
  y[2] = uint8_t(x[0]) % uint8_t(x[1]);
  y[3] = x[0] % x[x[0] + 20];
}
""")


def test_intrinsics_and_built_in_types():
    ran = KERNELS.run("intrinsics", {"x": np.uint16([0x4040])}, {"y": (np.float16, 1)})
    opcodes = ran.program.instructions["opcode"].tolist()
    assert ran["y"] == 3 and opcodes[1:4] == [Opcode.SET_FLAG, Opcode.WAIT_FLAG, Opcode.BARRIER]


def test_a_division_by_zero_does_not_trap():
    x = np.zeros(64, np.int64)
    x[0] = 7
    assert KERNELS.run("divide", {"x": x}, {"y": np.ones(4, np.int64)})["y"].tolist() == [0, 7, 7, 7]
