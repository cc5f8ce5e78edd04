"""Vector calls with values, against NumPy's float16 add on the same tile."""

import subprocess
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np

from npulens.toolchain.build import build

TARGET_FACTOR = 10
TILE = 8192


def numpy_rate() -> float:
    """Elements per CPU second, at best."""
    y = np.arange(1, TILE + 1).astype(np.float16)
    x, z, calls = y / 1000, np.empty_like(y), 1000
    return TILE * calls / min(timeit.repeat(lambda: np.add(x, y, z), timer=time.process_time, number=calls))


def main() -> None:
    with tempfile.TemporaryDirectory() as work:
        executable = build([Path(__file__).with_suffix(".asc")], Path(work))
        printed = subprocess.check_output([executable], text=True)
    rates = {
        name: (float(half), float(single)) for name, half, single in map(str.split, printed.splitlines())
    }
    reference = numpy_rate()
    print(f"{'G elements/s':14}{'fp16':>7}{'fp32':>7}")
    for name, (half, single) in rates.items():
        print(f"{name:14}{half / 1e9:7.2f}{single / 1e9:7.2f}")
    print(f"{'NumPy add':14}{reference / 1e9:7.2f}")
    print(f"fp16 add is {rates['add'][0] / reference:.1f} times NumPy's; target {TARGET_FACTOR} or more")


if __name__ == "__main__":
    main()
