"""A hundred small variants, when each needs a build and when none does, and two workers against one."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

KERNELS = Path(__file__).parent.parent / "validation" / "kernels"


def seconds_to_tune(parameter: str, jobs: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "add.asc")
        # The comment keeps an earlier run's builds from being reused.
        source.write_text(
            f"{(KERNELS / 'queue_add.asc').read_text()}\nconstexpr int BUILD = 0;  // {folder}\n"
        )
        blocks = "{BLOCKS}" if parameter.startswith("BLOCKS") else "8"
        command = [sys.executable, "-m", "npulens", "tune", source, f"-I{KERNELS}", f"--output={folder}"]
        command += [
            f"--param={parameter}",
            "--param=TILE=512,1024,2048,4096" if blocks != "8" else "--param=TILE=2048",
        ]
        command += [f"--jobs={jobs}", "--", f"blocks={blocks}", "tile={TILE}", "elements=409600"]
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start


def main() -> None:
    seconds_to_tune("BLOCKS=1", 1)  # The one-time builds.
    print(
        f"100 variants with one build: {seconds_to_tune('BLOCKS=1:25', 2):.1f} s on 2 workers (target 20 s)"
    )
    two = seconds_to_tune("BUILD=1:100", 2)
    print(f"100 variants with a build each: {two:.1f} s on 2 workers (target 100 s)")
    one = seconds_to_tune("BUILD=1:100", 1)
    print(f"two workers give {one / two:.2f} times the rate of one (target 1.7)")


if __name__ == "__main__":
    main()
