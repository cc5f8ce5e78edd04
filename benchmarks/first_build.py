"""The first run on a machine: the runtime, the precompiled headers and the Numba loops."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from edit_to_result import seconds_to_result

TARGET_S = 90.0

# Long enough for the scheduler to run compiled.
LONG_KERNEL = """
__global__ __vector__ void copies(GM_ADDR data) {
  AscendC::GlobalTensor<float> source;
  source.SetGlobalBuffer((__gm__ float*)data);
  AscendC::LocalTensor<float> tile(AscendC::TPosition::VECIN, 0, 64);
  for (int turn = 0; turn < 10000; ++turn) {
    AscendC::DataCopy(tile, source, 64);
    AscendC::PipeBarrier<PIPE_ALL>();
  }
}
int main() {
  void* data;
  aclrtMalloc(&data, 256, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemset(data, 256, 0, 256);
  copies<<<8, nullptr, nullptr>>>((GM_ADDR)data);
}
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        empty = {**os.environ, "NPULENS_CACHE": f"{folder}/cache", "NUMBA_CACHE_DIR": f"{folder}/numba"}
        small_s = seconds_to_result(folder, environment=empty)
        (folder / "long.asc").write_text(LONG_KERNEL)
        start = time.perf_counter()
        command = [sys.executable, "-m", "npulens", "run", "long.asc"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=empty, cwd=folder)
        long_s = time.perf_counter() - start
    print(
        f"first build: {small_s + long_s:.0f} s on {len(os.sched_getaffinity(0))} CPUs, of which "
        f"{small_s:.0f} s for a small kernel and {long_s:.0f} s for a long one (target {TARGET_S:g} s)"
    )


if __name__ == "__main__":
    main()
