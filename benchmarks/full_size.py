"""Two published workloads at full size: b4-dbuf with all its values, and the memory that add s2 takes."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

KERNELS = Path(__file__).parent.parent / "validation" / "kernels"
INSTRUCTIONS_PER_ROW = 24
"""Of add s2: two tiles of twelve."""


def measure(kernel: str, arguments: str, *flags: str) -> tuple[float, int]:
    """The wall seconds and the peak bytes of `npulens run`."""
    with tempfile.TemporaryDirectory() as output:
        command = [sys.executable, "-m", "npulens", "run", KERNELS / kernel, f"--output={output}", *flags]
        started = time.perf_counter()
        process = subprocess.Popen([*command, "--", *arguments.split()], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit("npulens run failed.")
        return time.perf_counter() - started, usage.ru_maxrss * 1024


def main() -> None:
    double_buffered = ("queue_add.asc", "blocks=8 tile=10240 adds=8 buffers=2", "--soc=Ascend910B4")
    seconds = min(measure(*double_buffered)[0] for _ in range(2))
    print(f"b4-dbuf, 84 million elements with values: {seconds:.1f} s (target 5 s)")
    # The slope between two sizes leaves out the interpreter. Both are past the page's limit of instructions.
    sizes = (65536, 131072)
    for title, flags in (("the prediction and its files", ("--no-check", "--no-advice")), ("all on", ())):
        small, large = (
            measure("static_add.asc", f"blocks=48 tile=4096 rows={rows}", "--timing-only", *flags)[1]
            for rows in sizes
        )
        slope = (large - small) / ((sizes[1] - sizes[0]) * INSTRUCTIONS_PER_ROW)
        print(f"add s2, {title}: {slope:.0f} bytes an instruction (target 200 for the prediction)")


if __name__ == "__main__":
    main()
