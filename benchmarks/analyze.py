"""Time `npulens analyze` on a board's folder of a 24-block mix kernel, from process start to exit.

python -m benchmarks.analyze
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from npulens.chips import load_chip
from npulens.formats.opprof import write_opprof
from npulens.profile.predicted import profile_of
from npulens.program import CoreKind, Memory, Opcode, Pipe
from npulens.sim import schedule_program
from tests.programs import ProgramBuilder, read, write

BLOCKS, TILE_BYTES, RUNS = 24, 8192, 5
TARGET_SECONDS = 0.7


def write_board_folder(folder: Path) -> None:
    """The eight CSVs and the .bin, with 72 rows in each table."""
    builder, chip = ProgramBuilder("fused"), load_chip("Ascend910B1")
    for block in range(BLOCKS):
        cores = [(builder.core(CoreKind.CUBE, block), Memory.L1)]
        cores += [(builder.core(CoreKind.VECTOR, block, sub_block), Memory.UB) for sub_block in range(2)]
        for core, memory in cores:
            source = read(Memory.GM, block * TILE_BYTES, TILE_BYTES)
            core.emit(Opcode.COPY, Pipe.MTE2, write(memory, 0, TILE_BYTES), source)
    program = builder.build()
    write_opprof(folder, [profile_of(program, schedule_program(program, chip), chip)])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_board_folder(Path(folder))
        command = [sys.executable, "-c", "from npulens.cli.main import main; main()", "analyze", folder]
        seconds = []
        for _ in range(RUNS):
            start = time.perf_counter()
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            seconds.append(time.perf_counter() - start)
    print(f"analyze, best of {RUNS}: {min(seconds):.2f} s (target {TARGET_SECONDS} s)")


if __name__ == "__main__":
    main()
