"""Time whole msKPP scripts with all outputs on: `python benchmarks/mskpp_speed.py [INSTRUCTIONS ...]`."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SCRIPT = """
import sys
from mskpp import Chip, Tensor, vadd

with Chip("Ascend910B1") as chip:
    chip.enable_trace()
    chip.enable_metrics()
    for _ in range(int(sys.argv[1]) // 4):
        gm_x = Tensor("GM", "FP16", [32, 48], format="ND")
        gm_y = Tensor("GM", "FP16", [32, 48], format="ND")
        gm_z = Tensor("GM", "FP16", [32, 48], format="ND")
        x, y, z = Tensor("UB"), Tensor("UB"), Tensor("UB")
        x.load(gm_x)
        y.load(gm_y)
        gm_z.load(vadd(x, y, z)()[0])
"""
TARGETS = {4: "0.7 s", 100_000: "1.3 s", 1_000_000: "12 s and 600 MB"}
WARM_UP_INSTRUCTIONS = 100_000


def measure(instructions: int) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.py").write_text(SCRIPT)
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, "model.py", str(instructions)], cwd=folder)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            sys.exit(f"The model of {instructions} instructions failed.")
        return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    measure(WARM_UP_INSTRUCTIONS)  # The scheduler is compiled once on each machine.
    for instructions in [int(word) for word in sys.argv[1:]] or TARGETS:
        wall_s, cpu_s, peak_mb = measure(instructions)
        figures = f"{wall_s:6.2f} s ({cpu_s:.2f} s of CPU), {peak_mb:4.0f} MB"
        target = f"   target {TARGETS[instructions]}" if instructions in TARGETS else ""
        print(f"{instructions:>9,} instructions: {figures}{target}")


if __name__ == "__main__":
    main()
