"""A program that launches its kernel several times."""

import pytest

import npulens

THREADS = """
__global__ void work(float* x, int turns) {
  for (int i = 0; i < turns; ++i) x[threadIdx.x] = x[threadIdx.x] * 0.5f + 1;
}
#define LAUNCH work<<<1, 1024, 0, nullptr>>>
"""
REGISTERS = """
__simd_vf__ inline void climb(__ubuf__ float* tile, uint16_t turns) {
  using namespace AscendC::Reg;
  RegTensor<float> value;
  MaskReg all = CreateMask<float>();
  Duplicate(value, 0.0f);
  for (uint16_t i = 0; i < turns; ++i) Adds(value, value, 1.0f, all);
  StoreAlign(tile, value, all);
}
__global__ __vector__ void work(__gm__ float* x, int turns) {
  asc_vf_call<climb>((__ubuf__ float*)256, turns);
}
#define LAUNCH work<<<1, nullptr, nullptr>>>
"""
MAIN = """
int main() {
  float* x;
  aclrtMalloc((void**)&x, 4096, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemset(x, 4096, 0, 4096);
  for (int turns : {10, 10, 2000, 10}) LAUNCH(x, turns);
}
"""


@pytest.mark.parametrize("kernel", [THREADS, REGISTERS], ids=["threads", "registers"])
def test_launches_that_differ_only_inside_one_instruction_are_timed_apart(tmp_path, kernel):
    (source := tmp_path / "work.asc").write_text(f'#include "kernel_operator.h"\n{kernel}{MAIN}')
    result = npulens.run(source, npu_arch="dav-3510", output=None, advice=False)
    _, short, long, short_again = (launch.duration_us for launch in result.launches)
    assert long > 2 * short
    assert short_again == short
