"""From source to prediction for the 8192-cubed fp16 GEMM, with --timing-only."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

KERNEL = Path(__file__).parent.parent / "examples" / "cube_matmul.asc"
TARGET_BYTES = 2e9
RUNS = (
    ("the prediction and its files", ("--no-check", "--no-advice"), 8),
    ("with checks and advice", (), 20),
)


def predict(size: int, *flags: str) -> tuple[float, float, float, int]:
    """The predicted microseconds, and the wall seconds, CPU seconds and peak bytes that it took."""
    with tempfile.TemporaryDirectory() as output, tempfile.TemporaryFile() as printed:
        command = [
            sys.executable,
            "-m",
            "npulens",
            "run",
            KERNEL,
            "-D",
            f"SIZE={size}",
            "--timing-only",
            "--json",
            "--output",
            output,
            *flags,
        ]
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=printed)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            raise SystemExit("npulens run failed.")
        printed.seek(0)
        duration_us = json.load(printed)["launches"][0]["duration_us"]
    return duration_us, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024


def main() -> None:
    predict(2048)  # Fills the caches of the runtime and the scheduler.
    for title, flags, target_seconds in RUNS:
        duration_us, seconds, cpu_seconds, peak_bytes = predict(8192, *flags)
        print(f"{title}: {duration_us:.0f} us predicted")
        print(f"  time    {seconds:5.1f} s ({cpu_seconds:.1f} s of CPU)   target {target_seconds} or less")
        print(
            f"  memory  {peak_bytes / 1e9:5.2f} GB                  target {TARGET_BYTES / 1e9:.0f} or less"
        )


if __name__ == "__main__":
    main()
