"""An unaligned store is reported if its last bytes never reach UB."""

import numpy as np
import pytest
from kernels import Kernels

from npulens.checker import Evidence, faults_in
from npulens.chips import load_chip

CHIP = load_chip("Ascend950PR_9589")
KERNELS = Kernels(
    """
using namespace AscendC;
__simd_vf__ inline void Spread(__ubuf__ float* first, __ubuf__ float* second, bool finishes) {
  Reg::RegTensor<float> ones;
  Reg::UnalignRegForStore a, b;
  Reg::Duplicate(ones, 1.0f);
  for (uint16_t i = 0; i < 3; ++i) {
    Reg::StoreUnAlign(first, ones, a, 5);
    Reg::StoreUnAlign(first, ones, a, 2);
    Reg::StoreUnAlign(second, ones, b, 7);  // held
  }
  Reg::StoreUnAlignPost(first, a, 0);
  if (finishes) Reg::StoreUnAlignPost(second, b, 0);
}
__global__ __vector__ void fill(int finishes, __gm__ float* y) {
  __ubuf__ float first[64], second[64];
  asc_vf_call<Spread>(first, second, finishes);
  PipeBarrier<PIPE_ALL>();
  *y = second[20];
}
""",
    flags=["--npu-arch=dav-3510"],
)


@pytest.mark.parametrize("finishes", [0, 1])
def test_only_the_register_that_is_left_unfinished_is_reported(finishes):
    ran = KERNELS.run("fill", {"finishes": finishes}, {"y": (np.float32, 1)}, soc=CHIP.name)
    found = [(each.rule, each.stack.line.line) for each in faults_in(Evidence(ran.program, CHIP))]
    assert (ran["y"][0] == 1) == finishes
    assert found == [("unflushed-write", KERNELS.line_of("// held"))] * (not finishes)
