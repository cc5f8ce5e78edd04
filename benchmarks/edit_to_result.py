"""From saving a small kernel to its prediction: `npulens run` on an edited copy of examples/add.asc."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLE = Path(__file__).parent.parent / "examples" / "add.asc"
TARGET_S = 3.0
EDITS = 5


def seconds_to_result(folder: Path, edit: int = 0, environment: dict[str, str] | None = None) -> float:
    source = folder / "add.asc"
    source.write_text(f"{EXAMPLE.read_text()}\nint edit = {edit};\n")
    command = [sys.executable, "-m", "npulens", "run", source, "--output", folder]
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=environment)
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        _warm_up, *times = [seconds_to_result(Path(folder), edit) for edit in range(EDITS + 1)]
    print(f"edit to result: {statistics.median(times):.2f} s, median of {EDITS} (target {TARGET_S:g} s)")


if __name__ == "__main__":
    main()
