"""Mmad with values, against NumPy's float32 matmul on one thread."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

TARGET_SHARE = 0.5
NUMPY_SIDE = 2048


def numpy_rate() -> float:
    """Multiply-adds per CPU second, at best."""
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    import numpy as np  # It reads those as it loads.

    a, b = np.random.default_rng(0).random((2, NUMPY_SIDE, NUMPY_SIDE), np.float32)
    seconds = []
    for _ in range(3):
        started = time.process_time()
        np.matmul(a, b)
        seconds.append(time.process_time() - started)
    return NUMPY_SIDE**3 / min(seconds)


def main() -> None:
    reference = numpy_rate()
    from npulens.toolchain.build import build

    with tempfile.TemporaryDirectory() as work:
        printed = subprocess.check_output(
            [build([Path(__file__).with_suffix(".asc")], Path(work))], text=True
        )
    print(f"NumPy  {2 * reference / 1e9:6.1f} GFLOP/s")
    for name, figure in map(str.split, printed.splitlines()):
        rate, share = 2 * float(figure) / 1e9, float(figure) / reference
        print(f"{name:6} {rate:6.1f} GFLOP/s   {share:.2f} of NumPy   target {TARGET_SHARE} or more")


if __name__ == "__main__":
    main()
