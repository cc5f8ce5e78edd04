"""An operator from source to result with `npulens run`, and a new shape on the same build from Python."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import npulens

EXAMPLE = Path(__file__).parent.parent / "examples" / "axpy"
SOURCE_TARGET_S, SHAPE_TARGET_S = 6.0, 0.3
REPEATS = 3


def seconds_from_source(folder: Path) -> float:
    """A copy in a new place shares no build with an earlier one."""
    shutil.copytree(EXAMPLE, folder)
    inputs = ["--input", "x=fp16[8,2048]", "--input", "y=fp16[8,2048]"]
    start = time.perf_counter()
    command = [sys.executable, "-m", "npulens", "run", folder, *inputs, "--output", folder]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def seconds_for_shape(rows: int) -> float:
    x = np.ones((rows, 2048), np.float16)
    start = time.perf_counter()
    npulens.launch(EXAMPLE, {"x": x, "y": x})
    return time.perf_counter() - start


def report(what: str, times: list[float], target_s: float) -> None:
    _warm_up, *kept = times
    print(f"{what}: {statistics.median(kept):.2f} s, median of {len(kept)} (target {target_s:g} s)")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        times = [seconds_from_source(Path(folder, str(copy))) for copy in range(REPEATS + 1)]
    report("operator, source to result", times, SOURCE_TARGET_S)
    report(
        "operator, new shape", [seconds_for_shape(8 + more) for more in range(REPEATS + 1)], SHAPE_TARGET_S
    )


if __name__ == "__main__":
    main()
