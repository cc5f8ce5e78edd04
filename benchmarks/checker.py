"""How long the checks take on a million instructions, and on ten million."""

import tempfile
import time
from pathlib import Path

from npulens.api.execution import execute_target
from npulens.api.target import Target
from npulens.checker import check_program
from npulens.chips import load_chip

TARGET_S_PER_MILLION = 3.0
INSTRUCTIONS_PER_TILE = 12
BLOCKS = 48

SOURCE = """
#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;
using E = HardEvent;
constexpr uint32_t kTile = 1024;

__global__ __vector__ void add(GM_ADDR x, GM_ADDR z) {
  GlobalTensor<half> in, out;
  in.SetGlobalBuffer((__gm__ half*)x);
  out.SetGlobalBuffer((__gm__ half*)z + GetBlockIdx() * TILES * kTile);
  LocalTensor<half> ub(TPosition::VECCALC, 0, 6 * kTile);
  for (uint32_t i = 0; i < TILES; ++i) {
    const uint32_t id = i % 2;
    const auto a = ub[id * kTile], b = ub[(2 + id) * kTile], sum = ub[(4 + id) * kTile];
    if (i >= 2) WaitFlag<E::V_MTE2>(id);
    DataCopy(a, in[i * kTile], kTile);
    DataCopy(b, in[(i + 1) * kTile], kTile);
    SetFlag<E::MTE2_V>(id);
    WaitFlag<E::MTE2_V>(id);
    if (i >= 2) WaitFlag<E::MTE3_V>(id);
    Add(sum, a, b, kTile);
    if (i + 2 < TILES) SetFlag<E::V_MTE2>(id);
    SetFlag<E::V_MTE3>(id);
    WaitFlag<E::V_MTE3>(id);
    DataCopy(out[i * kTile], sum, kTile);
    if (i + 2 < TILES) SetFlag<E::MTE3_V>(id);
  }
}

int main() {
  const size_t bytes = size_t(TILES + 1) * kTile * sizeof(half);
  uint8_t *x, *z;
  aclrtMalloc((void**)&x, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMalloc((void**)&z, bytes * BLOCKS, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemset(x, bytes, 0, bytes);
  add<<<BLOCKS, nullptr, nullptr>>>(x, z);
}
"""


def measure(instructions: int) -> tuple[int, float]:
    chip = load_chip("Ascend910B1")
    defines = {"BLOCKS": BLOCKS, "TILES": instructions // (BLOCKS * INSTRUCTIONS_PER_TILE)}
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "add.asc")
        source.write_text(SOURCE)
        (program,) = execute_target(Target.of(source, (), defines, ()), chip, timing_only=True).programs
    start = time.process_time()
    findings = check_program(program, chip)
    assert not findings, findings
    return len(program), time.process_time() - start


def main() -> None:
    measure(100_000)  # Loads the compiled loops.
    for size in (1_000_000, 10_000_000):
        count, seconds = measure(size)
        print(
            f"{count:>10,} instructions checked in {seconds:.2f} s of CPU: "
            f"{seconds / count * 1e6:.2f} s a million (target {TARGET_S_PER_MILLION:g} s)"
        )


if __name__ == "__main__":
    main()
