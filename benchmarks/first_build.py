"""The first run on a machine: the runtime, the precompiled headers and the Numba loops."""

import os
import tempfile
from pathlib import Path

from benchmarks.edit_to_result import seconds_to_result

TARGET_S = 90.0


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        seconds = seconds_to_result(
            Path(folder), environment={**os.environ, "NPULENS_CACHE": f"{folder}/cache"}
        )
    print(f"first run: {seconds:.0f} s on {len(os.sched_getaffinity(0))} CPUs (target {TARGET_S:g} s)")


if __name__ == "__main__":
    main()
